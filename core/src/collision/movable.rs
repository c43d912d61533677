//! Things with boxes that come, move and go, and can be queried between any two changes.
//!
//! They are kept in a few trees, each under half the size of the one before (Bentley and Saxe
//! 1980). A new thing is a tree of its own, which merges with its like. A move refits the boxes
//! above the thing, and a tree is rebuilt once its things have strayed far enough.

use std::collections::BTreeSet;

use super::box_tree::BoxTree;
use super::bvh::Parents;
use super::line::Line;
use crate::Bounds;

/// A slot, and how often it had been filled before. The key of a removed thing finds no other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Key {
    pub(super) index: u32,
    pub(super) generation: u32,
}

#[derive(Clone, Debug)]
pub(super) struct Movable<T> {
    slots: Vec<Slot<T>>,
    /// The indices of the empty slots.
    free: BTreeSet<u32>,
    trees: Vec<Tree>,
}

#[derive(Clone, Debug)]
struct Slot<T> {
    generation: u32,
    entry: Option<Entry<T>>,
}

#[derive(Clone, Debug)]
struct Entry<T> {
    value: T,
    bounds: Bounds,
    tree: u32,
    leaf: u32,
}

#[derive(Clone, Debug)]
struct Tree {
    boxes: BoxTree,
    parents: Parents,
    /// The slot of each leaf, until its thing is removed.
    slots: Vec<Option<u32>>,
    /// An estimate of how many leaves are empty, or have left their neighbours.
    disorder: f64,
}

impl<T> Default for Movable<T> {
    fn default() -> Self {
        Self { slots: Vec::new(), free: BTreeSet::new(), trees: Vec::new() }
    }
}

impl<T> Movable<T> {
    pub(super) fn len(&self) -> usize {
        self.slots.len() - self.free.len()
    }

    /// The key that the next thing should get.
    pub(super) fn vacant_key(&self) -> Key {
        let index = self.free.first().copied().unwrap_or(self.slots.len() as u32);
        Key { index, generation: self.slots.get(index as usize).map_or(0, |it| it.generation) }
    }

    /// Whether the key's thing has been removed, or a later thing has had its slot.
    pub(super) fn is_stale(&self, key: Key) -> bool {
        // Generations wrap around, so the sign of their difference says which is the later.
        let is_later = |slot: &Slot<T>| slot.generation.wrapping_sub(key.generation) as i32 > 0;
        self.slots.get(key.index as usize).is_some_and(is_later)
    }

    /// Adds a thing, in place of any other in the key's slot.
    pub(super) fn insert(&mut self, key: Key, value: T, bounds: Bounds) {
        while self.slots.len() <= key.index as usize {
            self.free.insert(self.slots.len() as u32);
            self.slots.push(Slot { generation: 0, entry: None });
        }
        self.remove(Key { generation: self.slots[key.index as usize].generation, ..key });
        self.free.remove(&key.index);
        let entry = Some(Entry { value, bounds, tree: 0, leaf: 0 });
        self.slots[key.index as usize] = Slot { generation: key.generation, entry };

        let mut merged = vec![key.index];
        while let Some(last) = self.trees.pop_if(|last| last.slots.len() <= 2 * merged.len()) {
            merged.extend(last.slots.into_iter().flatten());
        }
        let tree = self.build(self.trees.len(), &merged);
        self.trees.push(tree);
    }

    pub(super) fn remove(&mut self, key: Key) -> Option<T> {
        self.get(key)?;
        let slot = &mut self.slots[key.index as usize];
        let Entry { value, tree, leaf, .. } = slot.entry.take()?;
        slot.generation = slot.generation.wrapping_add(1);
        self.free.insert(key.index);
        self.trees[tree as usize].slots[leaf as usize] = None;
        self.refit(tree as usize, leaf as usize, None, 1.0);
        Some(value)
    }

    /// Gives a thing a new box, if it exists.
    pub(super) fn set_bounds(&mut self, key: Key, bounds: Bounds) {
        let Some(entry) = self.entry_mut(key) else { return };
        let moved = std::mem::replace(&mut entry.bounds, bounds).centre().distance(bounds.centre());
        let (tree, leaf) = (entry.tree as usize, entry.leaf as usize);
        // Things mostly lie on the ground, so this is a few times the distance between neighbours.
        let Tree { boxes, slots, .. } = &self.trees[tree];
        let far = 8.0 * f64::from(boxes.reach()) / (slots.len() as f64).sqrt();
        self.refit(tree, leaf, Some(bounds), (moved / far).min(1.0));
    }

    pub(super) fn get(&self, key: Key) -> Option<&T> {
        let slot = self.slots.get(key.index as usize).filter(|it| it.generation == key.generation);
        Some(&slot?.entry.as_ref()?.value)
    }

    pub(super) fn get_mut(&mut self, key: Key) -> Option<&mut T> {
        Some(&mut self.entry_mut(key)?.value)
    }

    /// The things in the order of their slots.
    pub(super) fn iter(&self) -> impl Iterator<Item = (Key, &T)> {
        (0..self.slots.len() as u32).filter_map(|index| self.at(index))
    }

    /// As [`BoxTree::cast`].
    #[inline]
    pub(super) fn cast(
        &self,
        line: &Line,
        limit: f64,
        mut visit: impl FnMut(Key, &T, f64) -> f64,
    ) -> f64 {
        self.trees.iter().fold(limit, |limit, tree| {
            tree.boxes.cast(line, limit, |leaf, limit| {
                let thing = tree.slots[leaf].filter(|_| limit >= 0.0).and_then(|it| self.at(it));
                thing.map_or(limit, |(key, value)| visit(key, value, limit))
            })
        })
    }

    /// The things whose boxes overlap a region, in the order of their slots.
    pub(super) fn overlapping(&self, region: Bounds) -> impl Iterator<Item = (Key, &T)> {
        let mut found = Vec::new();
        for tree in &self.trees {
            tree.boxes.overlapping(region, |leaf| found.extend(tree.slots[leaf]));
        }
        found.retain(|&index| self.bounds_at(index).overlaps(region));
        found.sort_unstable();
        found.into_iter().filter_map(|index| self.at(index))
    }

    #[inline]
    fn at(&self, index: u32) -> Option<(Key, &T)> {
        let Slot { generation, entry } = &self.slots[index as usize];
        Some((Key { index, generation: *generation }, &entry.as_ref()?.value))
    }

    fn bounds_at(&self, index: u32) -> Bounds {
        self.slots[index as usize].entry.as_ref().expect("trees list only full slots").bounds
    }

    fn entry_mut(&mut self, key: Key) -> Option<&mut Entry<T>> {
        let slot = self.slots.get_mut(key.index as usize)?;
        slot.entry.as_mut().filter(|_| slot.generation == key.generation)
    }

    fn refit(&mut self, number: usize, leaf: usize, bounds: Option<Bounds>, disorder: f64) {
        let tree = &mut self.trees[number];
        tree.boxes.refit(&tree.parents, leaf, bounds);
        tree.disorder += disorder;
        if tree.disorder > (tree.slots.len() / 2 + 8) as f64 {
            let slots = Vec::from_iter(tree.slots.iter().flatten().copied());
            self.trees[number] = self.build(number, &slots);
        }
    }

    /// Builds a tree over full slots, which will have this number.
    fn build(&mut self, number: usize, slots: &[u32]) -> Tree {
        let (boxes, order) = BoxTree::new(slots.iter().map(|&index| self.bounds_at(index)));
        let in_order = order.iter().map(|&at| slots[at as usize]);
        for (index, leaf) in in_order.clone().zip(0..) {
            let entry = self.slots[index as usize].entry.as_mut().expect("the slots are full");
            (entry.tree, entry.leaf) = (number as u32, leaf);
        }
        Tree { parents: boxes.parents(), boxes, slots: in_order.map(Some).collect(), disorder: 0.0 }
    }
}
