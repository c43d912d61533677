//! Keeps the bytes that were used last, in as little memory as their reuse needs.

use std::hash::Hash;
use std::mem;
use std::rc::Rc;

use ahash::{AHashMap, AHashSet};

/// A generation's size at first, which is enough for a file that is read from start to end.
const FIRST_GENERATION_BYTES: usize = 2 << 20;

/// The size up to which a generation grows while items keep being loaded again.
const MAX_GENERATION_BYTES: usize = 64 << 20;

/// A cache of two generations. When the newer is full, the older is dropped.
pub(super) struct Cache<K> {
    newer: AHashMap<K, Rc<Vec<u8>>>,
    older: AHashMap<K, Rc<Vec<u8>>>,
    newer_bytes: usize,
    generation_bytes: usize,
    /// Every key that has been loaded.
    loaded: AHashSet<K>,
}

impl<K> Default for Cache<K> {
    fn default() -> Self {
        let (newer, older, loaded) = Default::default();
        Self { newer, older, newer_bytes: 0, generation_bytes: FIRST_GENERATION_BYTES, loaded }
    }
}

impl<K: Copy + Eq + Hash> Cache<K> {
    pub(super) fn get(&mut self, key: K) -> Option<Rc<Vec<u8>>> {
        if let Some(bytes) = self.newer.get(&key) {
            return Some(bytes.clone());
        }
        let bytes = self.older.remove(&key)?;
        Some(self.insert(key, bytes))
    }

    /// Records that an item had to be loaded, and grows if that was not the first time. Returns
    /// false if it cannot grow by so much, so that the item would likely be dropped too early again.
    pub(super) fn grow_if_reloaded(&mut self, key: K, bytes: usize) -> bool {
        let wanted = self.generation_bytes + if self.loaded.insert(key) { 0 } else { bytes };
        if wanted <= MAX_GENERATION_BYTES {
            self.generation_bytes = wanted;
        }
        wanted <= MAX_GENERATION_BYTES
    }

    /// Adds an item of any size.
    pub(super) fn insert(&mut self, key: K, bytes: Rc<Vec<u8>>) -> Rc<Vec<u8>> {
        if self.newer_bytes + bytes.len() > self.generation_bytes {
            mem::swap(&mut self.newer, &mut self.older);
            self.newer.clear();
            self.newer_bytes = 0;
        }
        self.newer_bytes += bytes.len();
        self.newer.insert(key, bytes.clone());
        bytes
    }
}
