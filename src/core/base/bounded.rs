//! A map that cannot be flooded.

use std::hash::Hash;

use foldhash::HashMap;

/// Keeps the entries used most recently: at least `capacity` of them, and at most twice that.
pub struct Recent<K, V> {
    young: HashMap<K, V>,
    old: HashMap<K, V>,
    capacity: usize,
}

impl<K: Hash + Eq, V> Recent<K, V> {
    pub fn new(capacity: usize) -> Self {
        Self { young: HashMap::default(), old: HashMap::default(), capacity }
    }

    /// A map that has all its memory from the start, and so never allocates.
    pub fn reserved(capacity: usize) -> Self {
        let map = || HashMap::with_capacity_and_hasher(capacity, Default::default());
        Self { young: map(), old: map(), capacity }
    }

    pub fn clear(&mut self) {
        self.young.clear();
        self.old.clear();
    }

    pub fn get(&self, key: &K) -> Option<&V> {
        self.young.get(key).or_else(|| self.old.get(key))
    }

    /// In no particular order.
    pub fn iter(&self) -> impl Iterator<Item = (&K, &V)> {
        self.old.iter().chain(&self.young)
    }

    /// The entry for `key`, made if there is none. This counts as a use.
    pub fn entry(&mut self, key: K, make: impl FnOnce() -> V) -> &mut V {
        if self.young.len() >= self.capacity && !self.young.contains_key(&key) {
            let kept = self.old.remove(&key);
            std::mem::swap(&mut self.young, &mut self.old);
            self.young.clear();
            return self.young.entry(key).or_insert(kept.unwrap_or_else(make));
        }
        let old = &mut self.old;
        self.young.entry(key).or_insert_with_key(|key| old.remove(key).unwrap_or_else(make))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_stays_in_use_outlasts_a_flood() {
        let mut map = Recent::new(10);
        for key in 1..1000 {
            map.entry(key, || 0);
            if key % 9 == 0 {
                *map.entry(0, || 0) += 1;
            }
        }
        assert_eq!(map.get(&0), Some(&111));
        assert!(map.young.len() + map.old.len() <= 20);
    }
}
