//! Tells any number of readers which units have changed since each last asked.

use super::edit::{GROUP, Reader, set_slots};
use super::mirror::Version;
use super::{Crowd, UnitId};

/// What has happened to a unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum UnitChange {
    /// The unit is new to the reader.
    Spawned(UnitId),
    /// The unit has been written to. Its clips running on is no change.
    Changed(UnitId),
    /// The unit has been removed.
    Removed(UnitId),
}

/// What one reader knows of a crowd: see [`Crowd::changes_since`]. A new cursor knows no unit.
#[derive(Clone, Debug, Default)]
pub struct ChangeCursor {
    crowd: u64,
    stamp: u64,
    /// The generation of the unit that the reader knows in each slot.
    generations: Vec<Option<u32>>,
}

/// When each unit last changed, counted in calls of [`Crowd::changes_since`]. It is empty until the
/// first.
#[derive(Clone, Debug, Default)]
pub(super) struct ChangeLog {
    identity: Version,
    stamp: u64,
    of_slots: Vec<u64>,
    of_groups: Vec<u64>,
}

impl Crowd {
    /// Replaces `changes` with what has happened since the last call with this cursor, in the order
    /// of the units' slots. A unit that came and went in between is left out.
    ///
    /// Each reader, such as a game's own renderer or one client's connection, keeps its own cursor
    /// and asks at its own rate. None disturbs another, or Farfield's renderer. A cursor that last
    /// read another crowd is told that all of those units are removed.
    pub fn changes_since(&mut self, cursor: &mut ChangeCursor, changes: &mut Vec<UnitChange>) {
        let log = &mut self.change_log;
        log.stamp += 1;
        log.of_slots.resize(self.units.len(), 0);
        log.of_groups.resize(self.dirty.len(), 0);
        for (group, dirty) in self.dirty.iter_mut().enumerate() {
            for slot in set_slots(group, dirty.take_changed(Reader::Log)) {
                (log.of_slots[slot], log.of_groups[group]) = (log.stamp, log.stamp);
            }
        }

        changes.clear();
        if log.identity.0 == 0 {
            log.identity = Version::fresh();
        }
        let is_known = std::mem::replace(&mut cursor.crowd, log.identity.0) == log.identity.0;
        let last = std::mem::replace(&mut cursor.stamp, log.stamp);
        if !is_known {
            let known = (0..).zip(cursor.generations.drain(..));
            changes.extend(known.filter_map(|(slot, generation)| {
                Some(UnitChange::Removed(UnitId { slot, generation: generation? }))
            }));
        }
        cursor.generations.resize(self.units.len(), None);
        let (log, is_new) = (&self.change_log, |stamp: u64| stamp > last || !is_known);
        let groups = (0..log.of_groups.len()).filter(|&group| is_new(log.of_groups[group]));
        let slots = groups.flat_map(|it| it * GROUP..self.units.len().min((it + 1) * GROUP));
        for slot in slots.filter(|&slot| is_new(log.of_slots[slot])) {
            let now = self.units[slot].is_alive().then_some(self.generations[slot]);
            let before = std::mem::replace(&mut cursor.generations[slot], now);
            let id = |generation| UnitId { slot: slot as u32, generation };
            if before == now {
                changes.extend(now.map(id).map(UnitChange::Changed));
            } else {
                changes.extend(before.map(id).map(UnitChange::Removed));
                changes.extend(now.map(id).map(UnitChange::Spawned));
            }
        }
    }
}
