//! Work in batches on several threads, whose results come back in the order of the input.

use std::collections::VecDeque;
use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::sync::{Mutex, PoisonError};

/// How many batches for each thread may be under way, which bounds the memory that they hold.
const BATCHES_PER_THREAD: usize = 4;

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

/// A batch, and where its result goes.
type Task<B, R> = (B, SyncSender<R>);

/// Threads that work on batches. The caller's is one of them, and takes a batch whenever it would
/// otherwise wait.
pub(crate) struct Pool<'a, S, B, R> {
    /// The batch to add items to.
    pub batch: B,
    work: &'a (dyn Fn(&mut S, B) -> R + Sync),
    scratch: S,
    queue: Sender<Task<B, R>>,
    /// An idle worker holds the lock.
    tasks: &'a Mutex<Receiver<Task<B, R>>>,
    pending: VecDeque<Receiver<R>>,
    /// How many batches may be under way.
    limit: usize,
}

/// Lends `feed` a pool of up to `threads` threads, counting the caller's, that runs `work` on each
/// batch. Each thread has a scratch value `S` of its own that lasts from batch to batch.
pub(crate) fn in_batches<S: Default, B: Batch, R: Send, T>(
    threads: usize,
    work: impl Fn(&mut S, B) -> R + Sync,
    feed: impl FnOnce(&mut Pool<'_, S, B, R>) -> T,
) -> T {
    let (queue, tasks) = mpsc::channel::<Task<B, R>>();
    let (tasks, work) = (&Mutex::new(tasks), &work);
    let next = || tasks.lock().unwrap_or_else(PoisonError::into_inner).recv();
    let worker = || {
        let mut scratch = S::default();
        while let Ok((batch, result)) = next() {
            // Nobody listens if the caller has given up.
            let _ = result.send(work(&mut scratch, batch));
        }
    };
    std::thread::scope(|scope| {
        // If the system grants fewer threads, the work is only slower.
        let spawn = |_: &usize| std::thread::Builder::new().spawn_scoped(scope, worker).is_ok();
        let workers = (1..threads.min(most_threads())).take_while(spawn).count();
        let limit = if workers == 0 { 0 } else { BATCHES_PER_THREAD * (workers + 1) };
        let (batch, scratch, pending) = Default::default();
        feed(&mut Pool { batch, work, scratch, queue, tasks, pending, limit })
    })
}

impl<S, B: Batch, R> Pool<'_, S, B, R> {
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
        if !pause && !self.batch.is_full() {
            return Ok(());
        }
        let (sender, result) = mpsc::sync_channel(1);
        self.queue.send((std::mem::take(&mut self.batch), sender)).expect("the other end is held");
        self.pending.push_back(result);
        let due = self.pending.len().saturating_sub(if pause { 0 } else { self.limit });
        (0..due).try_for_each(|_| deliver(self.oldest()))
    }

    /// Waits for the oldest batch under way.
    fn oldest(&mut self) -> R {
        let oldest = self.pending.pop_front().expect("one is under way");
        let next = || self.tasks.try_lock().ok()?.try_recv().ok();
        loop {
            if let Ok(result) = oldest.try_recv() {
                return result;
            }
            let Some((batch, result)) = next() else {
                return oldest.recv().expect("a worker finishes the batch that it takes");
            };
            let _ = result.send((self.work)(&mut self.scratch, batch));
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[derive(Default)]
    struct Numbers(Vec<u64>);

    impl Batch for Numbers {
        fn is_full(&self) -> bool {
            self.0.len() == 3
        }
    }

    #[test]
    fn all_is_delivered_in_order_at_each_pause_by_no_more_threads_than_were_asked_for() {
        let work = |(): &mut (), Numbers(batch)| {
            let micros = batch.iter().sum::<u64>() * 7 % 5 * 100;
            std::thread::sleep(std::time::Duration::from_micros(micros));
            (batch, std::thread::current().id())
        };
        for threads in [1, 2, 7] {
            let (mut done, mut seen) = (Vec::new(), HashSet::from([std::thread::current().id()]));
            in_batches(threads, work, |pool| {
                for number in 1..=400 {
                    let pause = number % 200 == 0;
                    pool.batch.0.push(number);
                    let Ok(()) = pool.advance(pause, |(batch, thread)| {
                        done.extend(batch);
                        seen.insert(thread);
                        Ok::<_, std::convert::Infallible>(())
                    });
                    assert!(!pause || done == Vec::from_iter(1..=number));
                }
            });
            assert!(seen.len() <= threads, "{} threads for {threads}", seen.len());
        }
    }
}
