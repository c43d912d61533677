//! Lends a crowd's units to parallel jobs: a batch to each job, and a group at a time within it.

use super::edit::{Context, DirtyBits, GROUP};
use super::side::SidePages;
use super::{Crowd, Unit};

/// The number of groups that one job writes at a time. Moving them takes about five microseconds.
const BATCH_GROUPS: usize = 16;

/// Consecutive groups, of which only a crowd's last may be short.
pub(super) struct Batch<'a> {
    first_slot: usize,
    units: &'a mut [Unit],
    generations: &'a [u32],
    dirty: &'a mut [DirtyBits],
    sides: &'a mut [SidePages],
    context: Context<'a>,
}

/// The units of one group, and what changing them needs.
pub(super) struct Group<'a> {
    pub(super) first_slot: usize,
    pub(super) units: &'a mut [Unit],
    pub(super) generations: &'a [u32],
    pub(super) dirty: &'a mut DirtyBits,
    pub(super) side: &'a mut SidePages,
    pub(super) context: Context<'a>,
}

impl Crowd {
    pub(super) fn batches(&mut self) -> Vec<Batch<'_>> {
        let context = Context {
            character_table: &self.character_table,
            time: self.time,
            now: self.now(),
            is_stepping: self.is_stepping(),
        };
        let slots = BATCH_GROUPS * GROUP;
        let units = self.units.chunks_mut(slots).zip(self.generations.chunks(slots));
        let groups = self.dirty.chunks_mut(BATCH_GROUPS).zip(self.sides.chunks_mut(BATCH_GROUPS));
        let all = (0..).step_by(slots).zip(units.zip(groups));
        Vec::from_iter(all.map(|(first_slot, ((units, generations), (dirty, sides)))| Batch {
            first_slot,
            units,
            generations,
            dirty,
            sides,
            context,
        }))
    }
}

impl Batch<'_> {
    #[inline]
    pub(super) fn groups(&mut self) -> impl Iterator<Item = Group<'_>> {
        let context = self.context;
        let units = self.units.chunks_mut(GROUP).zip(self.generations.chunks(GROUP));
        let groups = self.dirty.iter_mut().zip(self.sides.iter_mut());
        let all = (self.first_slot..).step_by(GROUP).zip(units.zip(groups));
        all.map(move |(first_slot, ((units, generations), (dirty, side)))| Group {
            first_slot,
            units,
            generations,
            dirty,
            side,
            context,
        })
    }
}
