//! Changes units, one at a time or in parallel, and records each change in a dirty bit.

use std::ops::Deref;

use farfield_jobs::Jobs;
use glam::{Quat, Vec3};

use super::character_table::CharacterTable;
use super::{Crowd, CrowdError, Play, Unit, UnitId};

/// The number of units that share one [`DirtyBits`].
pub(super) const GROUP: usize = 64;

/// The number of units that one job writes at a time. Moving them takes about five microseconds.
const BATCH: usize = 16 * GROUP;

/// The dirty flags of a group of units, with one bit for each unit.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct DirtyBits {
    /// The units that have changed since the last upload.
    pub(super) changed: u64,
    /// The units that have been given an interpolated move since the step began.
    pub(super) interpolating: u64,
    /// The units that have started a clip, or been spawned or removed, since the clock last
    /// advanced.
    pub(super) restarted: u64,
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
struct Context<'a> {
    character_table: &'a CharacterTable,
    now: u64,
    is_stepping: bool,
}

/// A unit that can be changed. Only what is changed is uploaded.
///
/// The transform is not validated, because that would cost as much as writing it. A unit whose
/// transform is not finite is not drawn.
#[derive(Debug)]
pub struct UnitMut<'a> {
    id: UnitId,
    unit: &'a mut Unit,
    dirty: &'a mut DirtyBits,
    context: Context<'a>,
}

impl Deref for UnitMut<'_> {
    type Target = Unit;

    fn deref(&self) -> &Unit {
        self.unit
    }
}

impl UnitMut<'_> {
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
        if self.context.is_stepping && self.attachment().is_none() {
            self.dirty.interpolating |= self.bit();
            self.changed().interpolate_to(position, rotation);
        } else {
            self.teleport(position, rotation);
        }
    }

    /// Moves the unit at once, with no interpolation.
    #[inline]
    pub fn teleport(&mut self, position: Vec3, rotation: Quat) {
        let unit = self.changed();
        unit.position = position;
        unit.set_rotation(rotation);
        unit.stop_interpolating();
    }

    /// Resizes the unit at once: see [`Spawn::scale`](super::Spawn::scale). A unit with a scale of
    /// zero or less is not drawn.
    pub fn set_scale(&mut self, scale: f32) {
        self.changed().set_scale(scale);
    }

    /// Sets the sRGB colour that multiplies the colours of the unit's materials.
    pub fn set_tint(&mut self, tint: [u8; 3]) {
        self.changed().tint = tint;
    }

    /// Sets the layers that the unit is in, with one bit for each layer.
    pub fn set_layers(&mut self, layers: u32) {
        self.changed().layers = layers;
    }

    /// Starts a clip now. A unit blends two clips at most, so a fade that is under way ends.
    ///
    /// # Errors
    /// If the unit's character has no such clip, or a number in `play` is not finite.
    pub fn play(&mut self, play: Play) -> Result<(), CrowdError> {
        let Context { character_table, now, .. } = self.context;
        let playback = character_table.entry(self.character).playback(&play)?;
        self.dirty.restarted |= self.bit();
        self.changed().play(playback, play.fade_seconds, now);
        Ok(())
    }

    #[inline]
    fn bit(&self) -> u64 {
        1 << (self.id.index() % GROUP)
    }

    #[inline]
    fn changed(&mut self) -> &mut Unit {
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
            now: self.now(),
            is_stepping: self.is_stepping(),
        };
        let (unit, dirty) = (&mut self.units[id.index()], &mut self.dirty[id.index() / GROUP]);
        Some(UnitMut { id, unit, dirty, context })
    }

    /// Calls `write` for every unit, in parallel. Use [`UnitId::index`] to look up the game's own
    /// data for a unit.
    pub fn write_all(&mut self, jobs: &Jobs, write: impl Fn(&mut UnitMut) + Sync) {
        let context = Context {
            character_table: &self.character_table,
            now: self.now(),
            is_stepping: self.is_stepping(),
        };
        let generations = &self.generations;
        let mut batches =
            Vec::from_iter(self.units.chunks_mut(BATCH).zip(self.dirty.chunks_mut(BATCH / GROUP)));
        jobs.with_min_batch(8).for_each_mut(&mut batches, |batch, (units, dirty)| {
            let groups = units.chunks_mut(GROUP).zip(dirty.iter_mut());
            for (first, (units, stored_dirty)) in (batch * BATCH..).step_by(GROUP).zip(groups) {
                // A local copy of the dirty bits can stay in registers.
                let mut dirty = WriteBackOnDrop { dirty: *stored_dirty, kept: stored_dirty };
                for ((slot, unit), &generation) in
                    (first as u32..).zip(units).zip(&generations[first..])
                {
                    if unit.is_alive() {
                        let id = UnitId { slot, generation };
                        write(&mut UnitMut { id, unit, dirty: &mut dirty.dirty, context });
                    }
                }
            }
        });
    }
}
