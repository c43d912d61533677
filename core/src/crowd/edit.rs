//! Changes units, one at a time or in parallel, and records each change in a dirty bit.

use std::ops::Deref;
use std::time::Duration;

use farfield_jobs::Jobs;
use glam::{DVec3, Quat, Vec3};

use super::batches::Group;
use super::character_table::{CharacterEntry, CharacterTable};
use super::packed::split_position;
use super::side::{SidePages, TrackKind};
use super::track::Track;
use super::{Crowd, Unit, UnitId};

/// The number of units that share one [`DirtyBits`].
pub(super) const GROUP: usize = 64;

/// The dirty flags of a group of units, with one bit for each unit.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct DirtyBits {
    /// The units that have changed since any [`Reader`] last asked.
    pub(super) changed: u64,
    /// For each reader, the units that changed before that, and of which it has not been told.
    pub(super) untold: [u64; 2],
    /// The units that have been given an interpolated move since the step began.
    pub(super) interpolating: u64,
    /// For each kind of track, the units in which it has been changed, or that have been spawned or
    /// removed, since the clock last advanced.
    pub(super) restarted: [u64; 2],
}

/// Who takes the changes: the renderer's copy of the crowd, or the log behind the game's cursors.
#[derive(Clone, Copy)]
pub(super) enum Reader {
    Mirror,
    Log,
}

impl DirtyBits {
    pub(super) fn take_changed(&mut self, reader: Reader) -> u64 {
        let changed = std::mem::take(&mut self.changed);
        self.untold = self.untold.map(|bits| bits | changed);
        std::mem::take(&mut self.untold[reader as usize])
    }
}

/// The slots whose bits are set in a group's word.
pub(super) fn set_slots(group: usize, mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(group * GROUP + bit)
    })
}

/// A local copy of some dirty bits. It is written back even if the game's closure panics, so that
/// no change is lost.
struct WriteBackOnDrop<'a> {
    dirty: DirtyBits,
    kept: &'a mut DirtyBits,
}

impl Drop for WriteBackOnDrop<'_> {
    #[inline]
    fn drop(&mut self) {
        *self.kept = self.dirty;
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Context<'a> {
    pub(super) character_table: &'a CharacterTable,
    pub(super) time: Duration,
    pub(super) now: u64,
    pub(super) is_stepping: bool,
}

/// A unit that can be changed. Only what is changed is uploaded.
///
/// The transform is not validated, because that would cost as much as writing it. A unit whose
/// transform is not finite is not drawn.
#[derive(Debug)]
pub struct UnitMut<'a> {
    pub(super) id: UnitId,
    pub(super) unit: &'a mut Unit,
    pub(super) dirty: &'a mut DirtyBits,
    pub(super) side: &'a mut SidePages,
    pub(super) context: Context<'a>,
}

impl Deref for UnitMut<'_> {
    type Target = Unit;

    fn deref(&self) -> &Unit {
        self.unit
    }
}

impl<'a> UnitMut<'a> {
    /// The unit's handle.
    #[inline]
    pub fn id(&self) -> UnitId {
        self.id
    }

    /// Moves the unit. If a [step](Crowd::begin_step) has begun and the unit is not attached, it
    /// moves smoothly over that step. Otherwise it moves at once. The rotation must be of unit
    /// length.
    #[inline]
    pub fn move_to(&mut self, position: Vec3, rotation: Quat) {
        self.move_to_split((position, [0; 3]), rotation);
    }

    /// Like [`move_to`](Self::move_to), for a unit that may be kilometres from the crowd's origin.
    /// Add its moves to its [`precise_position`](Unit::precise_position).
    #[inline]
    pub fn move_to_precise(&mut self, position: DVec3, rotation: Quat) {
        self.move_to_split(split_position(position), rotation);
    }

    /// Moves the unit at once, with no interpolation.
    #[inline]
    pub fn teleport(&mut self, position: Vec3, rotation: Quat) {
        self.teleport_split((position, [0; 3]), rotation);
    }

    /// Like [`teleport`](Self::teleport), for a unit that may be kilometres from the crowd's origin.
    #[inline]
    pub fn teleport_precise(&mut self, position: DVec3, rotation: Quat) {
        self.teleport_split(split_position(position), rotation);
    }

    #[inline]
    fn move_to_split(&mut self, (position, remainder): (Vec3, [u8; 3]), rotation: Quat) {
        if self.context.is_stepping && self.attachment().is_none() {
            self.dirty.interpolating |= self.bit();
            self.changed().interpolate_to(position, remainder, rotation);
        } else {
            self.teleport_split((position, remainder), rotation);
        }
    }

    #[inline]
    fn teleport_split(&mut self, (position, remainder): (Vec3, [u8; 3]), rotation: Quat) {
        let unit = self.changed();
        unit.place(position, remainder, rotation);
        unit.stop_interpolating();
    }

    /// Resizes the unit at once: see [`Spawn::scale`](super::Spawn::scale). A unit with a scale of
    /// zero or less is not drawn.
    pub fn set_scale(&mut self, scale: f32) {
        self.changed().set_scale(scale);
    }

    /// Sets the unit's [tint](super::Spawn::tint).
    pub fn set_tint(&mut self, tint: [u8; 3]) {
        self.changed().tint = tint;
    }

    /// Sets the layers that the unit is in, with one bit for each layer.
    pub fn set_layers(&mut self, layers: u32) {
        self.changed().layers = layers;
    }

    /// Sets whether the unit casts shadows.
    pub fn set_casts_shadow(&mut self, casts_shadow: bool) {
        self.changed().set(Unit::SHADOWLESS, !casts_shadow);
    }

    /// The [variant meshes](super::Spawn::variants) that the unit shows.
    pub fn variants(&self) -> u32 {
        self.side.variants(self.unit, self.id.index())
    }

    /// Chooses the [variant meshes](super::Spawn::variants) that the unit shows.
    pub fn set_variants(&mut self, variants: u32) {
        self.changed();
        self.side.set_variants(self.unit, self.id.index(), variants);
    }

    pub(super) fn entry(&self) -> &'a CharacterEntry {
        self.context.character_table.entry(self.character)
    }

    pub(super) fn main_track(&self) -> Track {
        self.side.main_track(self.unit, self.id.index())
    }

    pub(super) fn overlay(&self) -> Option<Track> {
        self.side.track(self.unit, self.id.index(), TrackKind::Overlay)
    }

    #[inline]
    pub(super) fn bit(&self) -> u64 {
        1 << (self.id.index() % GROUP)
    }

    #[inline]
    pub(super) fn changed(&mut self) -> &mut Unit {
        self.dirty.changed |= self.bit();
        self.unit
    }
}

impl Crowd {
    /// Gives write access to a unit, or `None` if it has been removed.
    pub fn unit_mut(&mut self, id: UnitId) -> Option<UnitMut<'_>> {
        self.unit(id)?;
        let context = Context {
            character_table: &self.character_table,
            time: self.time,
            now: self.now(),
            is_stepping: self.is_stepping(),
        };
        let (unit, dirty) = (&mut self.units[id.index()], &mut self.dirty[id.index() / GROUP]);
        Some(UnitMut { id, unit, dirty, side: &mut self.sides[id.index() / GROUP], context })
    }

    /// Calls `write` for every unit, in parallel. Use [`UnitId::index`] to look up the game's own
    /// data for a unit.
    pub fn write_all(&mut self, jobs: &Jobs, write: impl Fn(&mut UnitMut) + Sync) {
        jobs.with_min_batch(8).for_each_mut(&mut self.batches(), |_, batch| {
            for Group { first_slot, units, generations, dirty, side, context } in batch.groups() {
                // A local copy of the dirty bits can stay in registers.
                let mut dirty = WriteBackOnDrop { dirty: *dirty, kept: dirty };
                for ((slot, unit), &generation) in (first_slot as u32..).zip(units).zip(generations)
                {
                    if unit.is_alive() {
                        let id = UnitId { slot, generation };
                        write(&mut UnitMut { id, unit, dirty: &mut dirty.dirty, side, context });
                    }
                }
            }
        });
    }
}
