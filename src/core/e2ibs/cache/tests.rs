//! Who gets a table and who keeps it, under a policy small enough to fill.

use super::*;

/// Room for six keys' smallest tables, or for about two of the largest.
const SMALL: Policy = Policy {
    generator: [
        tier(Layout::for_s(2), 4),
        tier(Layout::for_s(3), 100),
        tier(Layout::for_s(4), 400),
    ],
    key: [tier(Layout::for_h(2), 4), tier(Layout::for_h(3), 40), tier(Layout::for_h(4), 80)],
    room: [6 * UNIT, 6 * UNIT, 6 * UNIT],
    keys: 32,
    points: usize::MAX,
    trial: 4,
    grace: 0,
};
const UNIT: usize = Layout::for_h(2).bytes();

const fn tier(layout: Layout, price: u64) -> Tier {
    Tier { layout, price }
}

impl Cache {
    /// How many tiers G has climbed, and each key if it is remembered.
    pub fn levels(&self, names: &[KeyName]) -> (usize, Vec<Option<usize>>) {
        let state = self.lock();
        let level = |name| state.records.get(name).map(|record| record.progress.level);
        (state.progress.level, names.iter().map(level).collect())
    }

    /// One batch in which `count` signatures verify under each of these keys.
    fn see(&self, keys: impl IntoIterator<Item = u32>, count: u64) {
        let (names, key) = (names(keys), Key::new(Projective::IDENTITY));
        self.generator(count * names.len() as u64);
        self.credit(names.iter().map(|name| (name, key.clone(), count)).collect());
        let state = self.lock();
        assert!(state.leased.load(Relaxed) <= self.policy.room[0]);
        assert!(state.records.len() <= self.policy.keys);
    }

    fn level(&self, key: u32) -> Option<usize> {
        self.levels(&names([key])).1[0]
    }
}

fn names(keys: impl IntoIterator<Item = u32>) -> Vec<KeyName> {
    let name = |key| ([0; 32], std::array::from_fn(|i| u128::from(key).to_le_bytes()[i]), [0; 32]);
    keys.into_iter().map(name).collect()
}

#[test]
fn the_default_policy_fits_32_mb() {
    let Policy { generator, key, room, keys, .. } = Policy::DEFAULT;
    // While the last table of G is built, the one before is in use.
    let of_generator = generator[1].layout.bytes() + generator[2].layout.bytes();
    // A batch adds at most 512 keys before any is forgotten. The map may be three quarters empty.
    let of_records = (keys + 512) * (size_of::<Record>() + 16 + 4 * size_of::<(KeyName, usize)>());
    assert!(of_generator + room.iter().max().unwrap() + of_records <= 32_000_000);
    assert!(room[0] / key[0].layout.bytes() < keys / 2);
}

#[test]
fn each_table_comes_with_the_signature_that_pays_for_it() {
    let cache = Cache::new(Unit::WORDS, SMALL);
    let mut steps = vec![(0, 0, 0)];
    for seen in 1..=600 {
        cache.see([1], 1);
        let (generator, key) = (cache.levels(&[]).0, cache.level(1).unwrap());
        if steps.last().is_some_and(|last| (last.1, last.2) != (generator, key)) {
            steps.push((seen, generator, key));
        }
    }
    assert_eq!(steps[1..], [(4, 1, 1), (44, 1, 2), (104, 2, 2), (124, 2, 3), (504, 3, 3)]);
}

#[test]
fn a_flood_of_one_off_keys_earns_and_evicts_nothing() {
    let cache = Cache::new(Unit::WORDS, SMALL);
    cache.see(0..6, 4);
    for batch in 1..200 {
        cache.see(batch * 10..batch * 10 + 10, 1);
    }
    assert_eq!(cache.levels(&names(0..6)).1, [Some(1); 6]);
    assert_eq!(cache.lock().leased.load(Relaxed), 6 * UNIT);
}

#[test]
fn a_flood_of_replays_evicts_no_table_that_is_still_in_use() {
    let cache = Cache::new(Unit::WORDS, Policy { grace: 1000, ..SMALL });
    cache.see(0..6, 4);
    for round in 1..6 {
        // Between two broadcasts of the cells, each of these keys earns a table many times over.
        for key in round * 10..round * 10 + 9 {
            cache.see([key], 100);
        }
        assert_eq!(cache.levels(&names(0..6)).1, [Some(1); 6], "round {round}");
        cache.see(0..6, 1);
    }
    // Once one falls silent, its table goes and no other.
    for _ in 0..11 {
        cache.see([100], 100);
        cache.see(1..6, 1);
    }
    assert_eq!(cache.levels(&names([0, 1, 2, 3, 4, 5, 100])).1, [0, 1, 1, 1, 1, 1, 1].map(Some));
}

#[test]
fn a_cell_earns_its_table_amid_a_flood_of_one_off_keys() {
    let cache = Cache::new(Unit::WORDS, SMALL);
    cache.see([0], 2);
    for round in 1..3 {
        for batch in round * 100..round * 100 + 20 {
            cache.see(batch * 10..batch * 10 + 10, 1);
        }
        cache.see([0], 1);
    }
    assert_eq!(cache.level(0), Some(1));
}

#[test]
fn keys_that_have_rolled_make_room_for_their_successors() {
    let cache = Cache::new(Unit::WORDS, SMALL);
    for generation in 0..10 {
        let keys = generation * 2..generation * 2 + 2;
        for _ in 0..20 {
            cache.see(keys.clone(), 16);
        }
        assert_eq!(cache.levels(&names(keys)).1, [Some(3); 2], "generation {generation}");
    }
    assert_eq!(cache.level(0), Some(0));
}

#[test]
fn more_busy_keys_than_fit_do_not_take_tables_from_each_other() {
    let cache = Cache::new(Unit::WORDS, SMALL);
    for round in 0..200 {
        (0..10).for_each(|key| cache.see([key], 1));
        if round >= 4 {
            let levels = cache.levels(&names(0..10)).1;
            assert_eq!(levels, [1, 1, 1, 1, 1, 1, 0, 0, 0, 0].map(Some), "round {round}");
        }
    }
}

#[test]
fn an_evicted_table_counts_until_its_last_user_is_done() {
    let cache = Cache::new(Unit::WORDS, SMALL);
    cache.see(0..6, 4);
    let held = cache.look_up(&names(0..6));
    cache.see([6], PATIENCE);
    assert_eq!(cache.level(6), Some(0));
    drop(held);
    cache.see([6], 4);
    assert_eq!(cache.level(6), Some(1));
}

#[test]
fn any_batch_builds_the_tables_that_another_has_ordered() {
    let cache = Cache::new(Unit::WORDS, SMALL);
    cache.see([0], 4);
    let (earners, key) = (names(1..4), Key::new(Projective::IDENTITY));
    cache.order(earners.iter().map(|name| (name, key.clone(), 4)).collect());
    assert_eq!(cache.levels(&earners).1, [Some(0); 3]);
    // Signatures that verify meanwhile order no second table.
    cache.see([1], 4);
    assert_eq!(cache.levels(&earners).1, [Some(1); 3]);
    assert_eq!(cache.lock().leased.load(Relaxed), 4 * UNIT);
}
