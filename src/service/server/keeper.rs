//! The thread that keeps the published files and the metrics up to date.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use fgauth_core::error::Result;

use super::publish::Publisher;
use super::{Shared, Task, lock};
use crate::service::TICK;
use crate::service::metrics::Metrics;

const METRICS_EVERY: Duration = Duration::from_secs(1);

pub(super) struct Keeper {
    shared: Arc<Shared>,
    publisher: Option<Publisher>,
}

impl Keeper {
    /// Writes every file once, so that a bad path is found at the start.
    pub fn start(shared: Arc<Shared>) -> Result<Self> {
        let publisher = shared.settings.publish.as_deref().map(Publisher::new);
        let mut keeper = Self { shared, publisher };
        keeper.publish()?;
        keeper.save_metrics()?;
        Ok(keeper)
    }

    pub fn run(mut self) {
        let (shared, mut saved) = (Arc::clone(&self.shared), Instant::now());
        let mut is_last = false;
        while !is_last {
            std::thread::sleep(TICK);
            is_last = shared.stopping.load(Relaxed);
            if shared.watch(Task::Publishing, self.publish()).is_none() && !is_last {
                std::thread::sleep(5 * TICK);
            }
            if is_last || saved.elapsed() >= METRICS_EVERY {
                shared.watch(Task::Metrics, self.save_metrics());
                saved = Instant::now();
            }
        }
    }

    fn publish(&mut self) -> Result<()> {
        self.publisher.as_mut().map_or(Ok(()), |publisher| publisher.refresh(&self.shared))
    }

    fn save_metrics(&self) -> Result<()> {
        let Some(path) = &self.shared.settings.metrics else { return Ok(()) };
        let (counts, mut metrics) = (lock(&self.shared.counts).clone(), Metrics::default());
        let now = (self.shared.clock)().secs();
        metrics.one("server_updated_timestamp_seconds", "When this file was written.", now);
        metrics.one("server_keys_total", "Keys issued.", counts.keys);
        metrics.one("server_enrolments_total", "Stations enrolled.", counts.enrolments);
        metrics.by("code", "server_refusals_total", "Keys and requests refused.", counts.refusals);
        metrics.one("server_lost_records_total", "Log records dropped.", counts.lost_events);
        let failing = [("ledger", Task::Ledger), ("publishing", Task::Publishing)]
            .map(|(name, task)| (name, u8::from(counts.failing.contains(&task))));
        metrics.by("task", "server_failing", "1 if the last try failed.", failing);

        let connections = lock(&self.shared.connections);
        metrics.one("server_open_connections", "Connections now.", connections.count());
        metrics.one("server_connections_total", "Connections accepted.", connections.accepted);
        let dropped = [("evicted", connections.evicted), ("timed-out", connections.timed_out)];
        metrics.by("reason", "server_dropped_connections_total", "Connections cut off.", dropped);
        drop(connections);

        if let Some((number, due)) = self.publisher.as_ref().and_then(|publisher| publisher.last) {
            metrics.one("server_list_number", "The number of the published list.", number);
            let help = "When the published list is overdue.";
            metrics.one("server_list_next_update_timestamp_seconds", help, due.secs());
        }
        metrics.save(path)
    }
}
