//! Lets `farfield-vk` keep a copy of a crowd. This is not part of the stable API, and changes
//! whenever the layout of units does.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use glam::Vec3A;
use half::f16;

use super::edit::{GROUP, Reader};
use super::side::SidePages;
use super::{Crowd, Unit, UnitId};
use crate::Bounds;
use crate::character::Character;

/// Copying this many unchanged units costs less than one more copy region.
const MAX_GAP: usize = 2;

/// The number of units that are copied at a time, which makes 16 KiB.
const COPY_RUN: usize = 256;

/// Identifies the state of a crowd that a copy holds. The default stands for an empty copy.
#[derive(Debug, Default)]
pub struct Version(pub(super) u64);

impl Version {
    /// A version that has never been used.
    pub(super) fn fresh() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// A clone gets the default version, because no renderer has a copy of a cloned crowd.
impl Clone for Version {
    fn clone(&self) -> Self {
        Self::default()
    }
}

/// One of a crowd's arrays of 64-byte records, which are all indexed by the units' slots.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Table {
    /// The units.
    Units,
    /// The rest of the units' main tracks, and their variants.
    Details,
    /// The units' overlays.
    Overlays,
}

impl Table {
    /// The tables, each at the index that is its number.
    pub const ALL: [Self; 3] = [Self::Units, Self::Details, Self::Overlays];

    /// A group's records in a side table, which are none if it has no page there.
    fn page(self, side: &SidePages) -> &[[u32; 16]] {
        match (self, &side.details.records, &side.overlays.records) {
            (Self::Details, Some(page), _) => bytemuck::cast_slice(&page[..]),
            (Self::Overlays, _, Some(page)) => bytemuck::cast_slice(&page[..]),
            _ => &[],
        }
    }
}

/// The number of units in a group. A group's slots are consecutive.
pub const GROUP_UNITS: usize = GROUP;

/// The range of positions and scales of the units that have been copied. It only grows.
#[derive(Debug)]
pub struct Extent {
    min: Vec3A,
    max: Vec3A,
    /// The largest scale of each character's units, as the bits of a half float. For positive
    /// values, the bits sort as the numbers do.
    scales: [u16; Crowd::MAX_CHARACTERS],
    /// Whether any unit is attached to another.
    pub has_attachments: bool,
}

impl Default for Extent {
    fn default() -> Self {
        Self {
            min: Vec3A::INFINITY,
            max: Vec3A::NEG_INFINITY,
            scales: [0; _],
            has_attachments: false,
        }
    }
}

impl Extent {
    /// Grows this extent to include another.
    pub fn include(&mut self, other: &Self) {
        (self.min, self.max) = (self.min.min(other.min), self.max.max(other.max));
        self.scales.iter_mut().zip(other.scales).for_each(|(own, other)| *own = other.max(*own));
        self.has_attachments |= other.has_attachments;
    }

    /// The largest scale of the units of each character slot.
    pub fn scales(&self) -> impl Iterator<Item = f32> {
        self.scales.iter().map(|&scale| f16::from_bits(scale).to_f32())
    }

    /// Copies units into `bytes`, which must have the same size, and grows the extent to include
    /// them.
    fn copy(&mut self, units: &[Unit], bytes: &mut [u8]) {
        // Copy in short runs, so that each run is still in the L1 cache when it is read again.
        for (units, bytes) in
            units.chunks(COPY_RUN).zip(bytes.chunks_mut(COPY_RUN * size_of::<Unit>()))
        {
            bytes.copy_from_slice(bytemuck::cast_slice(units));
            self.include_units(units);
        }
    }

    fn include_units(&mut self, units: &[Unit]) {
        let (mut min, mut max) = (self.min, self.max);
        for unit in units {
            let (position, largest) =
                (Vec3A::from(unit.position), &mut self.scales[usize::from(unit.character)]);
            if unit.attachment().is_some() {
                self.has_attachments = true;
            } else if unit.is_alive() && position.abs().cmplt(Vec3A::splat(1e9)).all() {
                (min, max) = (min.min(position), max.max(position));
            }
            if unit.scale > *largest && unit.scale <= f16::MAX.to_bits() {
                *largest = unit.scale;
            }
        }
        (self.min, self.max) = (min, max);
    }
}

/// A snapshot of which units a crowd had at some time, which needs no copy of their ids.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SlotSnapshot {
    removals: u32,
}

impl SlotSnapshot {
    /// The unit that was in a slot when the snapshot was taken, or `None` if it has been removed
    /// since.
    pub fn unit(self, crowd: &Crowd, slot: u32) -> Option<UnitId> {
        let id = UnitId { slot, generation: *crowd.generations.get(slot as usize)? };
        let age = |count: u32| crowd.removals.wrapping_sub(count);
        crowd.unit(id).filter(|_| age(id.generation) >= age(self.removals)).map(|_| id)
    }

    /// A bit for each slot whose unit has been removed since the snapshot was taken, in words of 32.
    /// There are no words if no unit has.
    pub fn removed_slots(self, crowd: &Crowd) -> impl Iterator<Item = u32> {
        let age = |count: u32| crowd.removals.wrapping_sub(count);
        let removals = age(self.removals);
        let generations = if removals == 0 { &[] } else { &crowd.generations[..] };
        generations.chunks(32).map(move |slots| {
            slots.iter().rfold(0, |word, &it| word << 1 | u32::from(age(it) < removals))
        })
    }
}

/// A renderer's access to a crowd's internal state.
pub struct Mirror<'a>(pub &'a mut Crowd);

impl Mirror<'_> {
    /// The unit in every slot. Free slots are all zeros.
    pub fn units(&self) -> &[Unit] {
        &self.0.units
    }

    /// The characters, indexed by the character slot that each unit stores.
    pub fn characters(&self) -> impl ExactSizeIterator<Item = Option<&Arc<Character>>> {
        self.0.character_table.slots.iter().map(|slot| slot.as_ref().map(|entry| &entry.character))
    }

    /// The number of units of each of the [`characters`](Self::characters).
    pub fn unit_counts(&self) -> impl Iterator<Item = usize> {
        self.0.character_table.slots.iter().map(|slot| slot.as_ref().map_or(0, |it| it.unit_count))
    }

    /// Takes a snapshot of which units the crowd has now.
    pub fn snapshot(&self) -> SlotSnapshot {
        SlotSnapshot { removals: self.0.removals }
    }

    /// Whether a unit that the crowd once had is still there. Unlike [`Crowd::unit`], it reads no
    /// unit, and so is quick for many.
    #[inline]
    pub fn still_has(&self, id: UnitId) -> bool {
        self.0.generations.get(id.index()) == Some(&id.generation)
    }

    /// The low bits of the clock, in ticks.
    pub fn now(&self) -> u32 {
        self.0.now() as u32
    }

    /// The fraction of the simulation step that remains, from 1 at its start to 0 at its end.
    pub fn lag(&self) -> f32 {
        self.0.lag()
    }

    /// The number of slots that a copy of a table needs.
    pub fn len(&self, table: Table) -> usize {
        let last = || self.0.sides.iter().rposition(|side| !table.page(side).is_empty());
        match table {
            Table::Units => self.0.units.len(),
            _ => last().map_or(0, |group| (group + 1) * GROUP),
        }
    }

    /// Copies a table's records into `bytes`, from the slot `first` on. Units are also added to
    /// `extent`.
    pub fn copy(&self, table: Table, first: usize, bytes: &mut [[u8; 64]], extent: &mut Extent) {
        if table == Table::Units {
            return extent.copy(&self.0.units[first..][..bytes.len()], bytes.as_flattened_mut());
        }
        for (slot, bytes) in (first..).zip(bytes) {
            let record = table.page(&self.0.sides[slot / GROUP]).get(slot % GROUP);
            *bytes = record.map_or([0; 64], |&record| bytemuck::cast(record));
        }
    }

    /// Replaces each table's `ranges` with the slots in which a copy differs from the crowd, and
    /// marks the copy as up to date. Returns true if the whole copy must be replaced.
    pub fn take_changes(
        &mut self,
        copy: &mut Version,
        ranges: &mut [Vec<Range<usize>>; 3],
    ) -> bool {
        // Versions are never reused, so a copy of another crowd is replaced whole.
        let (is_ours, count) = (copy.0 != 0 && copy.0 == self.0.version.0, self.0.units.len());
        *copy = Version::fresh();
        self.0.version.0 = copy.0;

        ranges.iter_mut().for_each(Vec::clear);
        let [units, details, overlays] = ranges;
        units.extend((!is_ours && count > 0).then_some(0..count));
        for (group, (dirty, side)) in self.0.dirty.iter_mut().zip(&mut self.0.sides).enumerate() {
            let changed = dirty.take_changed(Reader::Mirror);
            if is_ours {
                add_ranges(units, group, changed);
            } else {
                side.details.changed = if side.details.records.is_some() { !0 } else { 0 };
                side.overlays.changed = if side.overlays.records.is_some() { !0 } else { 0 };
            }
            // A side record changes only together with its unit.
            if changed != 0 || !is_ours {
                add_ranges(details, group, std::mem::take(&mut side.details.changed));
                add_ranges(overlays, group, std::mem::take(&mut side.overlays.changed));
            }
        }
        !is_ours
    }

    /// A box around the units of an extent. Its sides are rounded, so that it seldom changes.
    pub fn bounds(&self, extent: &Extent) -> Bounds {
        let reach = |(character, scale): (Option<&Arc<Character>>, f32)| {
            let Bounds { min, max } = character?.bounds;
            Some(min.abs().max(max.abs()).length() * f64::from(scale))
        };
        let reach = self.characters().zip(extent.scales()).filter_map(reach).fold(1e-3, f64::max);
        // The margin is twice the reach, to leave room for attached units.
        let (min, max) = (extent.min.as_dvec3() - 2.0 * reach, extent.max.as_dvec3() + 2.0 * reach);
        let grid = ((max - min) / 8.0).map(|side| side.log2().ceil().exp2());
        let origin = self.0.origin;
        Bounds {
            min: origin + (min / grid).floor() * grid,
            max: origin + (max / grid).ceil() * grid,
        }
    }
}

/// Appends the slots whose bits are set in a group's word.
fn add_ranges(ranges: &mut Vec<Range<usize>>, group: usize, mut bits: u64) {
    while bits != 0 {
        let first = bits.trailing_zeros();
        let start = group * GROUP + first as usize;
        let end = start + (bits >> first).trailing_ones() as usize;
        match ranges.last_mut() {
            Some(last) if start <= last.end + MAX_GAP => last.end = end,
            _ => ranges.push(start..end),
        }
        // The carry runs through the lowest run of ones, and clears it.
        bits &= bits.wrapping_add(1 << first);
    }
}
