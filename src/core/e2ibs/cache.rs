//! Which points have earned a table, within a fixed amount of memory.
//!
//! A table is built once the signatures verified without it have cost about half as much extra as
//! it does. Signatures that fail count towards the tables of G, which take no key's room. They are
//! not otherwise reported here, so they earn no key anything, and evict nothing.
//!
//! A batch holds the lock for work in proportion to its distinct keys. Tables are built outside it,
//! by every thread that ends a batch while some are on order. So a thread neither stalls the batches
//! behind its own, nor goes on the slow way under keys whose tables another has yet to begin.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;

use super::{Commitment, Identity};
use crate::fourq::vartime::{Addend, Base, Layout, Projective, Table, Unit};

/// What decides a public key: C, U and the digest D.
pub(super) type KeyName = (Commitment, Identity, [u8; 32]);

/// One size of table.
#[derive(Clone, Copy)]
pub(super) struct Tier {
    pub layout: Layout,
    /// How many signatures earn it at the tier below.
    pub price: u64,
}

/// The sizes of table, from the smallest, and the bounds on memory.
#[derive(Clone, Copy)]
pub(super) struct Policy {
    pub generator: [Tier; 3],
    pub key: [Tier; 3],
    /// The bytes of key tables up to which each tier is granted. Large tables stop short of the
    /// whole, so that they leave room for the small tables of new keys, which save the most.
    pub room: [usize; 3],
    /// How many keys are remembered. It is well above the number of tables that fit.
    pub keys: usize,
    /// The most public points that parameters may have, for all of them to be kept decoded.
    pub points: usize,
    /// How many of a batch's signatures go first under a key with no table. They may earn it one,
    /// which then serves the rest.
    pub trial: u64,
    /// A table is safe until this many signatures, of any keys, have verified since its last use.
    /// So it outlasts a burst of replayed signatures between two of its cell's broadcasts.
    pub grace: u64,
}

impl Policy {
    /// 32 MB in all: 9.6 for the last two tables of G, 17.5 for those of keys, 2.5 for `keys`, and
    /// the rest for gaps in the heap.
    pub const DEFAULT: Self = Self {
        generator: [
            Tier { layout: Layout::for_s(7), price: 256 },
            Tier { layout: Layout::for_s(10), price: 2048 },
            Tier { layout: Layout::for_s(13), price: 20_000 },
        ],
        key: [
            Tier { layout: Layout::for_h(4), price: 8 },
            Tier { layout: Layout::for_h(7), price: 192 },
            Tier { layout: Layout::for_h(10), price: 2048 },
        ],
        room: [17_500_000, 16_500_000, 15_500_000],
        keys: 4096,
        points: usize::MAX,
        trial: 8,
        grace: 32_768,
    };

    /// The default, cut down to `bytes`: half for G, a quarter for the tables of keys, an eighth
    /// for remembering keys, and the rest for decoded points.
    pub fn within(bytes: usize) -> Self {
        const RECORD_BYTES: usize = 640;
        let mut policy = Self::DEFAULT;
        let mut replaced = 0;
        for tier in &mut policy.generator {
            if replaced + tier.layout.bytes() > bytes / 2 {
                tier.price = u64::MAX;
            }
            replaced = tier.layout.bytes();
        }
        let most = policy.room[0].min(bytes / 4);
        policy.room = policy
            .room
            .map(|room| (room as u64 * most as u64 / Self::DEFAULT.room[0] as u64) as usize);
        policy.keys = policy.keys.min(bytes / 8 / RECORD_BYTES);
        policy.points = bytes / 8 / size_of::<Option<Addend>>();
        // With room for few tables, a new key cannot wait as long for one.
        policy.grace = policy.grace * policy.keys as u64 / Self::DEFAULT.keys as u64;
        policy
    }
}

/// A key evicts only tables that lay unused while at least this many of its signatures verified.
/// So keys that are all in use do not take tables from each other in turns.
const PATIENCE: u64 = 32;

/// Bytes counted against the room for key tables, until this is dropped.
struct Lease(usize, Arc<AtomicUsize>);

impl Drop for Lease {
    fn drop(&mut self) {
        self.1.fetch_sub(self.0, Relaxed);
    }
}

/// A public key X, with its table if it has one.
#[derive(Clone)]
pub(super) struct Key {
    x: Projective,
    /// The lease lasts as long as the table, which a batch may hold past its eviction.
    table: Option<Arc<(Table, Lease)>>,
}

impl Key {
    pub fn new(x: Projective) -> Self {
        Self { x, table: None }
    }

    pub fn base(&self) -> Base<'_> {
        self.table.as_ref().map_or(Base::Point(&self.x), |table| Base::Table(&table.0))
    }
}

/// A point's way up the tiers.
#[derive(Default)]
struct Progress {
    /// How many tiers it has climbed.
    level: usize,
    /// The signatures verified towards the next.
    credit: u64,
    building: bool,
}

impl Progress {
    /// The next tier, if it is paid for and no thread is building it.
    fn earned(&self, tiers: &[Tier]) -> Option<Layout> {
        let next = tiers.get(self.level)?;
        (!self.building && self.credit >= next.price).then_some(next.layout)
    }

    fn climb(&mut self) {
        *self = Self { level: self.level + 1, ..Self::default() };
    }
}

struct Record {
    key: Key,
    progress: Progress,
    /// The time at which its credit began.
    since: u64,
    /// The last time at which one of its signatures verified.
    used: u64,
}

/// A key's table that has its memory, and that no thread has begun.
struct Order {
    name: KeyName,
    x: Projective,
    layout: Layout,
    lease: Lease,
}

#[derive(Default)]
struct State {
    /// The number of signatures that have verified, which is the only clock.
    now: u64,
    generator: Option<Arc<Table>>,
    progress: Progress,
    /// Boxed, since most of a map's places may be empty.
    records: HashMap<KeyName, Box<Record>>,
    leased: Arc<AtomicUsize>,
    orders: Vec<Order>,
}

/// The tables of G and of keys, for all threads.
pub(super) struct Cache {
    unit: Unit,
    policy: Policy,
    state: Mutex<State>,
}

impl Cache {
    pub fn new(unit: Unit, policy: Policy) -> Self {
        Self { unit, policy, state: Mutex::default() }
    }

    /// The table of G for `count` more signatures, good or not, which may earn it a larger one.
    pub fn generator(&self, count: u64) -> Option<Arc<Table>> {
        let mut state = self.lock();
        state.progress.credit += count;
        if let Some(layout) = state.progress.earned(&self.policy.generator) {
            state.progress.building = true;
            // Other threads wait for the first table, which takes less time than doing without.
            let held = state.generator.is_none().then_some(state);
            let table = Arc::new(Table::of_generator(self.unit, layout));
            state = held.unwrap_or_else(|| self.lock());
            state.generator = Some(table);
            state.progress.climb();
        }
        state.generator.clone()
    }

    /// Each of these keys that is remembered.
    pub fn look_up(&self, names: &[KeyName]) -> Vec<Option<Key>> {
        let state = self.lock();
        names.iter().map(|name| state.records.get(name).map(|record| record.key.clone())).collect()
    }

    /// Counts the signatures that verified under each key, and builds the tables that they earn.
    pub fn credit(&self, verified: Vec<(&KeyName, Key, u64)>) {
        self.order(verified);
        let next = || self.lock().orders.pop();
        while let Some(Order { name, x, layout, lease }) = next() {
            let table = Arc::new((Table::new(self.unit, &x, layout), lease));
            if let Some(record) = self.lock().records.get_mut(&name) {
                record.key.table = Some(table);
                record.progress.climb();
            }
        }
    }

    /// Orders the tables that these signatures earn their keys.
    fn order(&self, verified: Vec<(&KeyName, Key, u64)>) {
        let mut state = self.lock();
        state.now += verified.iter().map(|(_, _, count)| count).sum::<u64>();
        // All of the batch counts as used before any of it evicts.
        let mut earners = Vec::new();
        for (name, key, count) in verified {
            if state.count(name, key.x, count).earned(&self.policy.key).is_some() {
                earners.push(name);
            }
        }
        if state.records.len() > self.policy.keys {
            state.forget_half();
        }
        // A key's table saves no doubling until G has one too.
        if state.generator.is_some() {
            for name in earners {
                let order = state.grant(name, &self.policy);
                state.orders.extend(order);
            }
        }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn count(&mut self, name: &KeyName, x: Projective, count: u64) -> &Progress {
        let new = || Record { key: Key::new(x), progress: Progress::default(), since: 0, used: 0 };
        let record = self.records.entry(*name).or_insert_with(|| Box::new(new()));
        if record.progress.credit == 0 {
            record.since = self.now;
        }
        record.used = self.now;
        record.progress.credit += count;
        &record.progress
    }

    /// Forgets half of the keys that have no table: those seen once, and then the least recent. So
    /// a cell can earn its table amid a flood of new keys.
    fn forget_half(&mut self) {
        let bare = |record: &Record| record.key.table.is_none() && !record.progress.building;
        let worth = |record: &Record| (record.progress.credit > 1, record.used);
        let candidates = self.records.values().filter(|record| bare(record));
        let mut worths: Vec<_> = candidates.map(|record| worth(record)).collect();
        worths.sort_unstable();
        let median = worths.get(worths.len() / 2).copied();
        self.records.retain(|_, record| !bare(record) || Some(worth(record)) > median);
    }

    /// Sets memory aside for the table that this key has earned, if there is room or it can be made.
    fn grant(&mut self, name: &KeyName, policy: &Policy) -> Option<Order> {
        let Record { progress, since, .. } = &**self.records.get(name)?;
        let layout = progress.earned(&policy.key)?;
        let most = policy.room[progress.level].checked_sub(layout.bytes())?;
        let patient = progress.credit >= PATIENCE;
        if patient {
            self.evict((*since).min(self.now.saturating_sub(policy.grace)), most, policy);
        }
        let record = self.records.get_mut(name)?;
        if self.leased.load(Relaxed) > most {
            // It earns the table afresh, so that the search for room stays rare and looks less far back.
            if patient {
                record.progress.credit = 0;
            }
            return None;
        }
        record.progress.building = true;
        self.leased.fetch_add(layout.bytes(), Relaxed);
        let lease = Lease(layout.bytes(), Arc::clone(&self.leased));
        Some(Order { name: *name, x: record.key.x, layout, lease })
    }

    /// Drops the oldest tables unused since that time, if that leaves at most `most` bytes.
    fn evict(&mut self, since: u64, most: usize, policy: &Policy) {
        let excess = self.leased.load(Relaxed).saturating_sub(most);
        if excess == 0 {
            return;
        }
        let is_idle = |record: &&mut Box<Record>| {
            record.used < since && record.key.table.is_some() && !record.progress.building
        };
        let mut idle: Vec<_> = self.records.values_mut().filter(is_idle).collect();
        idle.sort_unstable_by_key(|record| record.used);
        let mut freed = 0;
        let enough = idle.iter().position(|record| {
            freed += policy.key[record.progress.level - 1].layout.bytes();
            freed >= excess
        });
        for record in idle.into_iter().take(enough.map_or(0, |last| last + 1)) {
            (record.key.table, record.progress) = (None, Progress::default());
        }
    }
}

#[cfg(test)]
mod tests;
