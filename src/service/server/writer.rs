//! The one thread that changes the ledger. It commits all the keys that were asked for while its
//! last commit ran, so one sync serves many stations and nobody waits for a timer.

use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Weak};

use fgauth_core::error::Error;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};

use super::{Shared, Task};
use crate::pkg::{Ask, Enrolled, Grant, Publication, Refusal, StationKey, TokenSecret, Unlocked};
use crate::service::wire::{Denial, PATIENCE};

/// The keys that may be waiting or under way. They take well under a second, which is as long as a
/// revocation may wait for its list.
const MAX_QUEUED: usize = 2048;

type Outcomes = Vec<Result<Grant, Refusal>>;

/// Where an answer goes. If it is dropped, the client gets a 503.
pub(super) struct Waiter<T> {
    answer: oneshot::Sender<T>,
    _room: OwnedSemaphorePermit,
}

pub(super) enum Job {
    Issue(Vec<Ask>, Waiter<Outcomes>),
    Enrol(TokenSecret, StationKey, Waiter<Result<Enrolled, Refusal>>),
    Publish(oneshot::Sender<Result<Publication, Error>>),
}

pub(super) struct Queue {
    jobs: Sender<Job>,
    room: Arc<Semaphore>,
}

impl Queue {
    pub fn new() -> (Self, Receiver<Job>) {
        let (jobs, taken) = mpsc::channel();
        (Self { jobs, room: Semaphore::new(MAX_QUEUED).into() }, taken)
    }

    pub async fn issue(&self, asks: Vec<Ask>) -> Result<Outcomes, Denial> {
        self.submit(asks.len(), |waiter| Job::Issue(asks, waiter)).await
    }

    pub async fn enrol(
        &self,
        token: TokenSecret,
        key: StationKey,
    ) -> Result<Result<Enrolled, Refusal>, Denial> {
        self.submit(1, |waiter| Job::Enrol(token, key, waiter)).await
    }

    /// Has the next list signed. It blocks, and there is always room for it.
    pub fn publication(&self) -> Result<Publication, Error> {
        let (answer, answered) = oneshot::channel();
        let _ = self.jobs.send(Job::Publish(answer));
        answered.blocking_recv().map_err(|_| Error::input("the ledger's writer has ended"))?
    }

    async fn submit<T>(
        &self,
        size: usize,
        job: impl FnOnce(Waiter<T>) -> Job,
    ) -> Result<T, Denial> {
        let room = Arc::clone(&self.room).try_acquire_many_owned(size as u32);
        let (answer, answered) = oneshot::channel();
        let waiter = Waiter { answer, _room: room.map_err(|_| Denial::Unavailable)? };
        self.jobs.send(job(waiter)).map_err(|_| Denial::Unavailable)?;
        match tokio::time::timeout(PATIENCE, answered).await {
            Ok(Ok(answer)) => Ok(answer),
            _ => Err(Denial::Unavailable),
        }
    }
}

/// Works until the server is gone.
pub(super) fn run(mut pkg: Unlocked, jobs: &Receiver<Job>, shared: &Weak<Shared>) {
    while let Ok(first) = jobs.recv()
        && let Some(shared) = shared.upgrade()
    {
        let queued: Vec<_> = std::iter::once(first).chain(jobs.try_iter()).collect();
        let (mut asks, mut waiters) = (Vec::new(), Vec::new());
        for job in queued {
            match job {
                Job::Issue(_, waiter) if waiter.answer.is_closed() => {}
                Job::Issue(more, waiter) => {
                    waiters.push((more.len(), waiter));
                    asks.extend(more);
                }
                Job::Enrol(token, key, waiter) => {
                    let enrolled = pkg.enrol(&token, key, (shared.clock)()).map_err(Error::from);
                    if let Ok(Err(refusal)) = enrolled {
                        // It may have written nothing, so it says nothing of the ledger's health.
                        let _ = waiter.answer.send(Err(refusal));
                    } else if let Some(enrolled) = shared.watch(Task::Ledger, enrolled) {
                        let _ = waiter.answer.send(enrolled);
                    }
                }
                Job::Publish(answer) => {
                    let now = (shared.clock)();
                    let next_update = now.whole_secs() + shared.settings.next_update;
                    let _ = answer.send(pkg.publication(next_update, now).map_err(Error::from));
                }
            }
        }
        if asks.is_empty() {
            continue;
        }
        let (settings, now) = (&shared.settings, (shared.clock)());
        let issued = pkg.issue_to_stations(&asks, Some(settings.lifetime), &settings.policy, now);
        if let Some(outcomes) = shared.watch(Task::Ledger, issued.map_err(Error::from)) {
            let mut outcomes = outcomes.into_iter();
            for (count, waiter) in waiters {
                let _ = waiter.answer.send(outcomes.by_ref().take(count).collect());
            }
        }
    }
}
