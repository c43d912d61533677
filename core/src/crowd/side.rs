//! What few units need, in two tables beside the units. A group gets a page of a table when one of
//! its units first needs it, and a unit's flags say whether its records there count.

use bytemuck::{Pod, Zeroable};

use super::Unit;
use super::edit::GROUP;
use super::track::{Mix, Track};

/// The rest of a unit's main track, and its variants. 64 bytes, which `UnitDetailRecord` in
/// `farfield-vk` mirrors.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Detail {
    pub(super) mix: Mix,
    pub(super) hidden_variants: u32,
    reserved: [u32; 5],
}

/// One group's records in one table.
#[derive(Clone, Debug)]
pub(super) struct Page<T> {
    pub(super) records: Option<Box<[T; GROUP]>>,
    /// The records that have changed since the last upload.
    pub(super) changed: u64,
}

impl<T> Default for Page<T> {
    fn default() -> Self {
        Self { records: None, changed: 0 }
    }
}

impl<T: Pod> Page<T> {
    pub(super) fn get(&self, slot: usize) -> T {
        self.records.as_ref().map_or(T::zeroed(), |records| records[slot % GROUP])
    }

    pub(super) fn get_mut(&mut self, slot: usize) -> &mut T {
        self.changed |= 1 << (slot % GROUP);
        &mut self.records.get_or_insert_with(bytemuck::zeroed_box)[slot % GROUP]
    }
}

/// Tells a unit's two tracks apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum TrackKind {
    Main,
    Overlay,
}

impl TrackKind {
    pub(super) const ALL: [Self; 2] = [Self::Main, Self::Overlay];
}

/// One group's pages. The methods take a unit of the group, with its slot.
#[derive(Clone, Debug, Default)]
pub(super) struct SidePages {
    pub(super) details: Page<Detail>,
    pub(super) overlays: Page<Track>,
}

impl SidePages {
    pub(super) fn main_track(&self, unit: &Unit, slot: usize) -> Track {
        let mut track = unit.plain_track();
        if unit.has(Unit::MIXED) {
            track.mix = self.details.get(slot).mix;
        }
        if unit.has(Unit::FADED_IN) {
            track.mix.faded_milliseconds = track.fade_milliseconds;
        }
        track
    }

    pub(super) fn track(&self, unit: &Unit, slot: usize, kind: TrackKind) -> Option<Track> {
        match kind {
            TrackKind::Main => unit.is_alive().then(|| self.main_track(unit, slot)),
            TrackKind::Overlay => unit.has(Unit::OVERLAID).then(|| self.overlays.get(slot)),
        }
    }

    pub(super) fn set_track(
        &mut self,
        unit: &mut Unit,
        slot: usize,
        kind: TrackKind,
        mut track: Track,
    ) {
        if kind == TrackKind::Overlay {
            unit.set(Unit::OVERLAID, true);
            return *self.overlays.get_mut(slot) = track;
        }
        unit.set_plain_track(&track);
        // A flag says this, so that a change of speed needs no record.
        unit.set(Unit::FADED_IN, track.mix.faded_milliseconds >= track.fade_milliseconds);
        if unit.has(Unit::FADED_IN) {
            track.mix.faded_milliseconds = 0;
        }
        unit.set(Unit::MIXED, track.mix != Mix::default());
        if unit.has(Unit::MIXED) && self.details.get(slot).mix != track.mix {
            self.details.get_mut(slot).mix = track.mix;
        }
    }

    /// A unit's detail, with zeros in the parts that do not count.
    pub(super) fn detail(&self, unit: &Unit, slot: usize) -> Detail {
        let mix = if unit.has(Unit::MIXED) { self.details.get(slot).mix } else { Mix::default() };
        Detail { mix, hidden_variants: !self.variants(unit, slot), ..Detail::zeroed() }
    }

    pub(super) fn variants(&self, unit: &Unit, slot: usize) -> u32 {
        if unit.has(Unit::HIDES_VARIANTS) { !self.details.get(slot).hidden_variants } else { !0 }
    }

    pub(super) fn set_variants(&mut self, unit: &mut Unit, slot: usize, variants: u32) {
        unit.set(Unit::HIDES_VARIANTS, variants != !0);
        if variants != !0 {
            self.details.get_mut(slot).hidden_variants = !variants;
        }
    }
}
