//! Work on several threads whose results come back in the order of submission.

use std::collections::VecDeque;
use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::Scope;

/// How many jobs for each thread may be under way, which bounds the memory that they hold.
const JOBS_PER_THREAD: usize = 4;

/// The number of threads to use when the user names none.
pub(crate) fn all_cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// A pool that runs `work` on each job. With one thread, jobs run on the caller's.
///
/// A job should take a few hundred microseconds or more, so submit items in batches. Each thread
/// has a scratch value `S` of its own that lasts from job to job.
pub(crate) struct Ordered<'scope, S, J, R> {
    work: &'scope (dyn Fn(&mut S, J) -> R + Sync),
    scratch: S,
    queue: Option<Sender<(J, SyncSender<R>)>>,
    pending: VecDeque<Receiver<R>>,
    limit: usize,
}

impl<'scope, S: Default + 'scope, J: Send + 'scope, R: Send + 'scope> Ordered<'scope, S, J, R> {
    pub fn new(
        scope: &'scope Scope<'scope, '_>,
        threads: usize,
        work: &'scope (dyn Fn(&mut S, J) -> R + Sync),
    ) -> Self {
        let (queue, jobs) = mpsc::channel::<(J, SyncSender<R>)>();
        let jobs = Arc::new(Mutex::new(jobs));
        let spawn = |_: &usize| {
            let jobs = Arc::clone(&jobs);
            let next = move || jobs.lock().unwrap_or_else(PoisonError::into_inner).recv();
            let worker = move || {
                let mut scratch = S::default();
                while let Ok((job, result)) = next() {
                    // Nobody listens if the caller has given up.
                    let _ = result.send(work(&mut scratch, job));
                }
            };
            std::thread::Builder::new().spawn_scoped(scope, worker).is_ok()
        };
        // If the system grants fewer threads, the work is only slower.
        let started = if threads > 1 { (0..threads).take_while(spawn).count() } else { 0 };
        Self {
            work,
            scratch: S::default(),
            queue: (started > 0).then_some(queue),
            pending: VecDeque::new(),
            limit: JOBS_PER_THREAD * started,
        }
    }

    /// Starts a job. If too many are under way, it waits for the oldest and returns its result.
    #[must_use]
    pub fn submit(&mut self, job: J) -> Option<R> {
        let Some(queue) = &self.queue else {
            return Some((self.work)(&mut self.scratch, job));
        };
        let (sender, result) = mpsc::sync_channel(1);
        queue.send((job, sender)).expect("the workers outlive the pool");
        self.pending.push_back(result);
        if self.pending.len() > self.limit { self.wait() } else { None }
    }

    /// Waits for the oldest job under way. Call it until `None` before blocking on more input.
    pub fn wait(&mut self) -> Option<R> {
        Some(self.pending.pop_front()?.recv().expect("a worker finishes the job that it takes"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_keep_their_order_on_any_number_of_threads() {
        let work = |(): &mut (), job: u64| {
            std::thread::sleep(std::time::Duration::from_micros(job * 7 % 5 * 100));
            job * job
        };
        for threads in [1, 2, 7] {
            let results = std::thread::scope(|scope| {
                let mut pool = Ordered::new(scope, threads, &work);
                let mut results: Vec<_> = (0..100).filter_map(|job| pool.submit(job)).collect();
                results.extend(std::iter::from_fn(|| pool.wait()));
                results
            });
            assert_eq!(results, (0..100).map(|n| n * n).collect::<Vec<_>>());
        }
    }
}
