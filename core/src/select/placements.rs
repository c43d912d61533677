//! The placements of some forests, stored in the leaf order of a bounding volume hierarchy.
//!
//! A placement's *slot* is its index in that order. Whenever new slots complete a branch of the
//! tree, that branch is sorted by position. After many removals or long moves, all slots are sorted
//! again.

use std::ops::Range;
use std::sync::Arc;

use ahash::AHashMap;
use fearless_simd::Level;
use glam::DVec3;

use super::SelectError;
use super::bvh::{BvhQuery, PlacementBvh};
use super::coarsest::{CoarsestCut, Lengths};
use super::forest::{self, Forest};
use super::mask::LANES;
use super::options::SelectOptions;
use super::placed_view::WorldView;
use super::stored_cut::Numberings;
use super::view::View;
use crate::{Bounds, Placement, PlacementId};

/// Fewer slots than this are not worth sorting.
const SORTED_SLOTS: usize = LANES * LANES;

/// Identifies a set of placements and its state, so that a viewer can tell whether the placements
/// or their forests have changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Version {
    pub(super) identity: u64,
    /// Counts changes of any kind.
    pub(super) changes: u64,
    /// Counts the times that placements have changed their slots.
    pub(super) sorts: u64,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry {
    pub(crate) id: PlacementId,
    pub(crate) forest: u32,
    pub(crate) placement: Placement,
    /// The change count at the time when the placement was added or last moved.
    pub(super) moved_at: u64,
}

#[derive(Clone, Copy, Debug)]
struct IdEntry {
    generation: u32,
    /// The placement's slot, or `None` if the id's index is free.
    slot: Option<u32>,
}

/// What the placements need to know about a forest, which they do not own.
#[derive(Debug)]
struct ForestSummary {
    bounds: Bounds,
    placements: usize,
    version: forest::Version,
    coarsest: CoarsestCut,
}

#[derive(Debug)]
pub(crate) struct Placements {
    pub(super) version: Version,
    /// The placement in each slot, or `None` where one has been removed.
    slots: Vec<Option<Entry>>,
    /// The current generation and slot for each index of a [`PlacementId`].
    ids: Vec<IdEntry>,
    free_ids: Vec<u32>,
    pub(super) tree: PlacementBvh,
    /// An estimate of how many slots are empty or have moved far since they were sorted.
    disorder: f64,
    forests: AHashMap<u32, ForestSummary>,
    forests_added: u32,
    pub(super) numberings: Numberings,
    /// The longest lengths in any forest's coarsest cut, as fractions of that forest's diagonal.
    pub(super) relative_lengths: Lengths,
}

impl Default for Placements {
    fn default() -> Self {
        Self {
            version: Version { identity: forest::new_identity(), changes: 0, sorts: 0 },
            slots: Vec::new(),
            ids: Vec::new(),
            free_ids: Vec::new(),
            tree: PlacementBvh::default(),
            disorder: 0.0,
            forests: AHashMap::new(),
            forests_added: 0,
            numberings: Numberings::default(),
            relative_lengths: Lengths::default(),
        }
    }
}

impl Placements {
    /// Registers a forest and returns its index. Indices count from zero and are never reused.
    pub(crate) fn add_forest(&mut self, forest: &Forest) -> u32 {
        let index = self.forests_added;
        self.forests_added += 1;
        if let Some(ids) = &forest.ids {
            Arc::make_mut(&mut self.numberings).insert(index, ids.clone());
        }
        self.refresh(index, forest);
        index
    }

    /// Removes a forest and all its placements.
    pub(crate) fn remove_forest(&mut self, forest: u32) {
        let own = self.iter().filter(|it| it.forest == forest).take(self.count_of(forest));
        Vec::from_iter(own.map(|it| it.id)).into_iter().for_each(|id| _ = self.remove(id));
        if self.numberings.contains_key(&forest) {
            Arc::make_mut(&mut self.numberings).remove(&forest);
        }
        self.forests.remove(&forest);
    }

    /// Picks up a forest's changes of residency. This must be called before selecting.
    pub(crate) fn refresh(&mut self, index: u32, forest: &Forest) {
        let known = self.forests.get_mut(&index);
        self.version.changes +=
            u64::from(known.as_ref().is_none_or(|it| it.version != forest.version));
        match known {
            Some(known) if known.version.root_changes == forest.version.root_changes => {
                known.version = forest.version;
            }
            _ => {
                let (bounds, coarsest) = (forest.outer_bounds(), CoarsestCut::new(forest));
                let per_diagonal = bounds.size().length().recip() as f32;
                self.relative_lengths = self.relative_lengths.max(coarsest.lengths, per_diagonal);
                let placements = known.as_ref().map_or(0, |known| known.placements);
                let summary =
                    ForestSummary { bounds, placements, version: forest.version, coarsest };
                self.forests.insert(index, summary);
            }
        }
    }

    /// Checks that a placement can be added.
    pub(crate) fn check_room(&self, placement: &Placement) -> Result<(), SelectError> {
        placement.check()?;
        (self.len() < PlacementId::MAX).then_some(()).ok_or(SelectError::TooManyPlacements)
    }

    pub(crate) fn add(
        &mut self,
        forest: u32,
        placement: Placement,
    ) -> Result<PlacementId, SelectError> {
        self.check_room(&placement)?;
        let index = self.free_ids.pop().unwrap_or_else(|| {
            self.ids.push(IdEntry { generation: 0, slot: None });
            self.ids.len() as u32 - 1
        });
        let id = PlacementId { index, generation: self.ids[index as usize].generation };
        self.version.changes += 1;
        self.summary_mut(forest).placements += 1;
        self.slots.push(Some(Entry { id, forest, placement, moved_at: self.version.changes }));

        let count = self.slots.len();
        let branch = LANES.pow(count.trailing_zeros() / LANES.ilog2());
        match branch >= SORTED_SLOTS {
            true => self.sort(count - branch..count),
            false => self.refresh_slots(count - 1..count),
        }
        Ok(id)
    }

    pub(crate) fn set(&mut self, id: PlacementId, placement: Placement) -> Result<(), SelectError> {
        placement.check()?;
        let slot = self.slot_of(id).ok_or(SelectError::UnknownPlacement)? as usize;
        let old = self.slots[slot].expect("an id names a slot in use");
        if old.placement != placement {
            self.version.changes += 1;
            self.slots[slot] = Some(Entry { placement, moved_at: self.version.changes, ..old });
            let size = self.summary(old.forest).bounds.size().length() * f64::from(placement.scale);
            let sizes = placement.translation.distance(old.placement.translation) / size;
            self.slot_changed(slot, (sizes / LANES as f64).min(1.0));
        }
        Ok(())
    }

    pub(crate) fn remove(&mut self, id: PlacementId) -> Option<Entry> {
        let slot = self.slot_of(id)? as usize;
        let entry = self.slots[slot].take()?;
        self.ids[id.index()] = IdEntry { generation: id.generation.wrapping_add(1), slot: None };
        self.free_ids.push(id.index);
        self.version.changes += 1;
        self.summary_mut(entry.forest).placements -= 1;
        self.slot_changed(slot, 1.0);
        Some(entry)
    }

    pub(crate) fn get(&self, id: PlacementId) -> Option<&Entry> {
        self.slots[self.slot_of(id)? as usize].as_ref()
    }

    /// All placements, in the order of their slots.
    pub(crate) fn iter(&self) -> impl Iterator<Item = &Entry> {
        self.slots.iter().flatten()
    }

    pub(crate) fn len(&self) -> usize {
        self.ids.len() - self.free_ids.len()
    }

    pub(crate) fn count_of(&self, forest: u32) -> usize {
        self.summary(forest).placements
    }

    /// A box a little larger than all placements, which is not valid if there are none.
    pub(crate) fn bounds(&self) -> Bounds {
        self.tree.bounds()
    }

    /// Calls `visit` for each placement in which something of the query's length may be visible.
    /// The second argument is the longest length, in metres, that is within the accepted error at
    /// that placement.
    pub(crate) fn near(&self, query: &NearQuery<'_>, mut visit: impl FnMut(&Entry, f32)) {
        let search = BvhQuery {
            level: Level::new(),
            views: &[WorldView::new(&query.view, query.options)],
            overhang: query.overhang,
            least_length: Some(query.length),
        };
        self.tree.search(&search, 0..u64::MAX, &mut |found| {
            visit(self.entry(found.slot), found.tolerance);
        });
    }

    pub(crate) fn slot_of(&self, id: PlacementId) -> Option<u32> {
        self.ids.get(id.index()).filter(|entry| entry.generation == id.generation)?.slot
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        let forests = self.forests.values();
        self.slots.capacity() * size_of::<Option<Entry>>()
            + self.ids.capacity() * size_of::<IdEntry>()
            + self.free_ids.capacity() * size_of::<u32>()
            + self.tree.heap_bytes()
            + forests.map(|it| size_of_val(it) + it.coarsest.cut.heap_bytes()).sum::<usize>()
    }

    pub(super) fn entry(&self, slot: u32) -> &Entry {
        self.slots[slot as usize].as_ref().expect("an empty slot has no box")
    }

    pub(super) fn coarsest(&self, forest: u32) -> &CoarsestCut {
        &self.summary(forest).coarsest
    }

    fn summary(&self, forest: u32) -> &ForestSummary {
        self.forests.get(&forest).expect("a forest outlasts its placements")
    }

    fn summary_mut(&mut self, forest: u32) -> &mut ForestSummary {
        self.forests.get_mut(&forest).expect("a forest outlasts its placements")
    }

    fn bounds_of(&self, entry: &Entry) -> Bounds {
        self.summary(entry.forest).bounds.transformed(entry.placement.to_affine())
    }

    /// Updates the tree after a change to one slot, and sorts all slots again once enough disorder
    /// has built up.
    fn slot_changed(&mut self, slot: usize, disorder: f64) {
        self.disorder += disorder;
        if self.disorder < (self.slots.len() / 4 + SORTED_SLOTS) as f64 {
            return self.refresh_slots(slot..slot + 1);
        }
        self.slots.retain(Option::is_some);
        (self.tree, self.disorder) = Default::default();
        self.sort(0..self.slots.len());
    }

    fn sort(&mut self, slots: Range<usize>) {
        let centre =
            |slot: usize| Some((self.bounds_of(self.slots[slot].as_ref()?).centre(), slot));
        let mut order = Vec::from_iter(slots.clone().filter_map(centre));
        halve_by_position(&mut order);
        let sorted = Vec::from_iter(order.iter().map(|&(_, slot)| self.slots[slot]));
        self.slots[slots.clone()].fill(None);
        self.slots[slots.clone()][..sorted.len()].copy_from_slice(&sorted);
        self.version.sorts += 1;
        self.refresh_slots(slots);
    }

    /// Brings the ids and the boxes of some slots up to date.
    fn refresh_slots(&mut self, slots: Range<usize>) {
        for (slot, entry) in (slots.start as u32..).zip(&self.slots[slots.clone()]) {
            entry.iter().for_each(|entry| self.ids[entry.id.index()].slot = Some(slot));
        }
        let mut tree = std::mem::take(&mut self.tree);
        let entries = self.slots[slots.clone()].iter();
        tree.set(slots.start, entries.map(|entry| Some(self.bounds_of(entry.as_ref()?))));
        self.tree = tree;
    }
}

/// The inputs of [`Placements::near`]. The view and the options must have been checked.
pub(crate) struct NearQuery<'a> {
    pub(crate) view: View,
    pub(crate) options: &'a SelectOptions,
    /// The length of the things that are looked for, as a fraction of their forest's diagonal.
    pub(crate) length: f32,
    /// How far those things stick out of their forest's box, as a fraction of its diagonal.
    pub(crate) overhang: f32,
}

/// Orders points so that each aligned run of 16, 32, 64 and so on lies in a box of its own.
fn halve_by_position(points: &mut [(DVec3, usize)]) {
    if points.len() > LANES {
        let axis = Bounds::around(points.iter().map(|point| point.0)).size().max_position();
        let half = points.len().next_power_of_two() / 2;
        points.select_nth_unstable_by(half, |a, b| a.0[axis].total_cmp(&b.0[axis]));
        let (first, second) = points.split_at_mut(half);
        [first, second].into_iter().for_each(halve_by_position);
    }
}
