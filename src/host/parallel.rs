//! Work in batches on several threads, whose results come back in the order of the input.

use std::collections::VecDeque;
use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::Scope;

/// How many jobs for each thread may be under way, which bounds the memory that they hold.
const JOBS_PER_THREAD: usize = 4;

/// The address space that a thread can take: its stack, and the arena that glibc reserves for it.
const THREAD_BYTES: usize = 72 << 20;

/// The number of threads to use when the user names none.
pub(crate) fn all_cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// How many threads are of use: four for each core, within a quarter of what `ulimit -v` allows.
fn most_threads() -> usize {
    (super::process::address_space() / 4 / THREAD_BYTES).min(4 * all_cores())
}

/// Items that are worked on together. A full batch should take a few hundred microseconds or more.
pub(crate) trait Batch: Default + Send {
    fn is_full(&self) -> bool;
}

/// Lends `feed` a pool of `threads` threads, counting the caller's, that runs `work` on each batch.
///
/// Each thread has a scratch value `S` of its own that lasts from batch to batch.
pub(crate) fn in_batches<S: Default, B: Batch, R: Send, T>(
    threads: usize,
    work: impl Fn(&mut S, B) -> R + Sync,
    feed: impl FnOnce(&mut Ordered<'_, S, B, R>) -> T,
) -> T {
    std::thread::scope(|scope| feed(&mut Ordered::new(scope, threads, &work)))
}

/// A job, and where its result goes.
type Task<J, R> = (J, SyncSender<R>);

/// A pool that runs `work` on each job. The caller's thread is one of its threads, and takes jobs
/// whenever it would otherwise wait.
///
/// A job should take a few hundred microseconds or more, so submit items in batches. Each thread
/// has a scratch value `S` of its own that lasts from job to job.
pub(crate) struct Ordered<'scope, S, J, R> {
    /// The batch to add items to.
    pub batch: J,
    work: &'scope (dyn Fn(&mut S, J) -> R + Sync),
    scratch: S,
    queue: Sender<Task<J, R>>,
    /// An idle worker holds the lock.
    tasks: Arc<Mutex<Receiver<Task<J, R>>>>,
    pending: VecDeque<Receiver<R>>,
    limit: usize,
}

impl<'scope, S: Default + 'scope, J: Default + Send + 'scope, R: Send + 'scope>
    Ordered<'scope, S, J, R>
{
    pub fn new(
        scope: &'scope Scope<'scope, '_>,
        threads: usize,
        work: &'scope (dyn Fn(&mut S, J) -> R + Sync),
    ) -> Self {
        let (queue, tasks) = mpsc::channel::<Task<J, R>>();
        let tasks = Arc::new(Mutex::new(tasks));
        let spawn = |_: &usize| {
            let tasks = Arc::clone(&tasks);
            let next = move || tasks.lock().unwrap_or_else(PoisonError::into_inner).recv();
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
        let workers = (1..threads.min(most_threads())).take_while(spawn).count();
        let limit = if workers == 0 { 0 } else { JOBS_PER_THREAD * (workers + 1) };
        Self {
            batch: J::default(),
            work,
            scratch: S::default(),
            queue,
            tasks,
            pending: VecDeque::new(),
            limit,
        }
    }

    /// Starts a job. If too many are under way, it waits for the oldest and returns its result.
    #[must_use]
    pub fn submit(&mut self, job: J) -> Option<R> {
        let (sender, result) = mpsc::sync_channel(1);
        self.queue.send((job, sender)).expect("the pool holds the other end");
        self.pending.push_back(result);
        if self.pending.len() > self.limit { self.wait() } else { None }
    }

    /// Waits for the oldest job under way. Call it until `None` before blocking on more input.
    pub fn wait(&mut self) -> Option<R> {
        let oldest = self.pending.pop_front()?;
        let next = || self.tasks.try_lock().ok()?.try_recv().ok();
        loop {
            if let Ok(result) = oldest.try_recv() {
                return Some(result);
            }
            let Some((job, result)) = next() else {
                return Some(oldest.recv().expect("a worker finishes the job that it takes"));
            };
            let _ = result.send((self.work)(&mut self.scratch, job));
        }
    }
}

impl<'scope, S: Default + 'scope, B: Batch + 'scope, R: Send + 'scope> Ordered<'scope, S, B, R> {
    /// Call this after adding an item, and with `pause` when the input pauses or ends.
    ///
    /// It starts the batch if that is full, and hands `deliver` the results that are due, in order.
    /// At a pause all are due, so flush the output next.
    #[inline]
    pub fn advance<E>(
        &mut self,
        pause: bool,
        mut deliver: impl FnMut(R) -> Result<(), E>,
    ) -> Result<(), E> {
        if pause || self.batch.is_full() {
            let batch = std::mem::take(&mut self.batch);
            self.submit(batch).map_or(Ok(()), &mut deliver)?;
        }
        while pause && let Some(result) = self.wait() {
            deliver(result)?;
        }
        Ok(())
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

    #[test]
    fn no_more_threads_work_than_were_asked_for_counting_the_callers() {
        let work = |(): &mut (), (): ()| {
            std::thread::sleep(std::time::Duration::from_micros(200));
            std::thread::current().id()
        };
        for threads in [1, 2, 3] {
            let mut seen = std::collections::HashSet::from([std::thread::current().id()]);
            std::thread::scope(|scope| {
                let mut pool = Ordered::new(scope, threads, &work);
                seen.extend((0..50).filter_map(|_| pool.submit(())));
            });
            assert!(seen.len() <= threads, "{} threads for {threads}", seen.len());
        }
    }
}
