//! Crowds of animated units, whose animation costs the CPU nothing.
//!
//! A unit stores which clip it plays and when that clip started. The GPU computes the pose from the
//! clock.
//!
//! ```no_run
//! use std::time::Duration;
//!
//! use farfield_core::character::Character;
//! use farfield_core::crowd::{Crowd, Play, Spawn};
//! use farfield_core::glam::{Quat, Vec3};
//!
//! let knight = Character::open("knight.ffchar")?;
//! let run = knight.clip_named("Run").ok_or("it cannot run")?;
//! let mut crowd = Crowd::new();
//! let knight = crowd.add_character(knight)?;
//! let first = crowd.spawn(Spawn::new(knight, Vec3::ZERO))?;
//! if let Some(mut unit) = crowd.unit_mut(first) {
//!     unit.play(Play::looped(run).fading(0.2))?;
//! }
//!
//! // Each frame:
//! crowd.advance(Duration::from_millis(16));
//! crowd.write_all(&farfield_jobs::Jobs::default(), |unit| {
//!     unit.move_to(unit.position() + Vec3::Z * 0.05, Quat::IDENTITY);
//! });
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod character_table;
mod clock;
mod edit;
mod error;
mod events;
#[doc(hidden)]
pub mod mirror;
mod playback;
mod pose;
mod unit;

use std::collections::BTreeSet;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use bytemuck::Zeroable;
use character_table::CharacterTable;

pub use edit::UnitMut;
use edit::{DirtyBits, GROUP};
pub use error::CrowdError;
pub use events::ClipEvent;
use events::EventQueue;
use glam::DVec3;
pub use playback::{Play, Repeat};
pub use unit::{Spawn, Unit};

use crate::camera::is_rotation;
use crate::character::Character;

/// A handle to a unit of one [`Crowd`]. Once the unit is removed, the handle finds nothing, even if
/// its slot is reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct UnitId {
    slot: u32,
    generation: u32,
}

impl UnitId {
    /// The unit's slot, for indexing the game's own arrays. Slots count up from zero, and free ones
    /// are reused.
    #[inline]
    pub const fn index(self) -> usize {
        self.slot as usize
    }
}

/// A handle to a character of one [`Crowd`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CharacterId {
    slot: u8,
    generation: u32,
}

/// The slots of a unit and of its carrier. Attachments sort by carrier first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Attachment {
    carrier: u32,
    carried: u32,
}

/// Units of any number of characters, and their clock.
#[derive(Clone, Default)]
pub struct Crowd {
    /// The point that the units' positions are relative to. Keep units within a few kilometres of
    /// it.
    pub origin: DVec3,
    character_table: CharacterTable,
    units: Vec<Unit>,
    /// For each slot, the count of `removals` when it was last freed.
    generations: Vec<u32>,
    removals: u32,
    dirty: Vec<DirtyBits>,
    free_slots: Vec<u32>,
    attachments: BTreeSet<Attachment>,
    time: Duration,
    step: Range<Duration>,
    event_queue: EventQueue,
    version: mirror::Version,
}

impl Crowd {
    /// The most units that a crowd may have. They take 128 MiB, which every Vulkan device can bind.
    pub const MAX_UNITS: usize = 1 << 21;
    /// The most characters that a crowd may have.
    pub const MAX_CHARACTERS: usize = 256;
    /// The most carriers above an attached unit. Three allow a flag on a lance in the hand of a
    /// horse's rider.
    pub const MAX_CARRIERS: usize = 3;

    /// An empty crowd at the origin, at time zero.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a character, which is a kind of unit.
    ///
    /// # Errors
    /// If the character fails its [check](Character::check), or the crowd has no room for it.
    pub fn add_character(
        &mut self,
        character: impl Into<Arc<Character>>,
    ) -> Result<CharacterId, CrowdError> {
        self.character_table.add(character.into())
    }

    /// Removes a character with all its units, and returns whether it existed.
    pub fn remove_character(&mut self, id: CharacterId) -> bool {
        if self.character_table.find(id).is_err() {
            return false;
        }
        for slot in 0..self.units.len() {
            if self.units[slot].character == id.slot {
                self.remove(self.id_of(slot));
            }
        }
        self.character_table.slots[usize::from(id.slot)] = None;
        true
    }

    /// A character, or `None` if it has been removed.
    pub fn character(&self, id: CharacterId) -> Option<&Character> {
        Some(&self.character_table.find(id).ok()?.character)
    }

    /// Adds a unit.
    ///
    /// # Errors
    /// If the crowd is full, a number is out of range, or the character, clip, carrier or joint
    /// does not exist.
    pub fn spawn(&mut self, spawn: Spawn) -> Result<UnitId, CrowdError> {
        let playback = self.character_table.find(spawn.character)?.playback(&spawn.play)?;
        self.check(&spawn)?;
        let slot = self.take_slot()?;
        self.attachments.extend(
            spawn
                .attachment
                .map(|(carrier, _)| Attachment { carrier: carrier.slot, carried: slot as u32 }),
        );
        self.replace(slot, Unit::new(&spawn, playback, self.now()));
        self.character_table.entry_mut(spawn.character.slot).unit_count += 1;
        Ok(self.id_of(slot))
    }

    /// Removes a unit with all units that are attached to it, and returns whether it existed.
    pub fn remove(&mut self, id: UnitId) -> bool {
        let Some(unit) = self.unit(id) else { return false };
        if let Some((carrier, _)) = unit.attachment() {
            self.attachments.remove(&Attachment { carrier, carried: id.slot });
        }
        let [start, end] = [id.slot, id.slot + 1].map(|carrier| Attachment { carrier, carried: 0 });
        while let Some(&Attachment { carried, .. }) = self.attachments.range(start..end).next() {
            self.remove(self.id_of(carried as usize));
        }
        self.character_table.entry_mut(self.units[id.index()].character).unit_count -= 1;
        self.replace(id.index(), Unit::zeroed());
        self.removals = self.removals.wrapping_add(1);
        self.generations[id.index()] = self.removals;
        self.free_slots.push(id.slot);
        true
    }

    /// A unit, or `None` if it has been removed.
    pub fn unit(&self, id: UnitId) -> Option<&Unit> {
        let unit = self.units.get(id.index())?;
        (unit.is_alive() && self.generations[id.index()] == id.generation).then_some(unit)
    }

    /// Every unit, in the order of their slots.
    pub fn units(&self) -> impl Iterator<Item = (UnitId, &Unit)> {
        let living = self.units.iter().enumerate().filter(|(_, unit)| unit.is_alive());
        living.map(|(slot, unit)| (self.id_of(slot), unit))
    }

    /// The number of units.
    pub fn len(&self) -> usize {
        self.units.len() - self.free_slots.len()
    }

    /// Whether the crowd has no units.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    fn check(&self, spawn: &Spawn) -> Result<(), CrowdError> {
        let require = |holds: bool, range| holds.then_some(()).ok_or(CrowdError::OutOfRange(range));
        require(spawn.position.is_finite(), "a unit's position must be finite")?;
        require(is_rotation(spawn.rotation), "a unit's rotation must be of unit length")?;
        require(
            (1e-4..=65e3).contains(&spawn.scale),
            "a unit's scale must be from 0.0001 to 65,000",
        )?;
        let Some((carrier, joint)) = spawn.attachment else { return Ok(()) };
        let carrier = self.unit(carrier).ok_or(CrowdError::UnknownUnit)?;
        let joints = &self.character_table.entry(carrier.character).character.joints;
        joints.get(joint.index()).ok_or(CrowdError::UnknownJoint(joint))?;
        let next = |unit: &&Unit| Some(&self.units[unit.attachment()?.0 as usize]);
        let carriers = std::iter::successors(Some(carrier), next).count();
        require(carriers <= Self::MAX_CARRIERS, "attachments may be at most three deep")
    }

    fn take_slot(&mut self) -> Result<usize, CrowdError> {
        if let Some(slot) = self.free_slots.pop() {
            return Ok(slot as usize);
        }
        if self.units.len() == Self::MAX_UNITS {
            return Err(CrowdError::Full);
        }
        self.units.push(Unit::zeroed());
        self.generations.push(0);
        self.dirty.resize(self.units.len().div_ceil(GROUP), DirtyBits::default());
        Ok(self.units.len() - 1)
    }

    fn replace(&mut self, slot: usize, unit: Unit) {
        self.units[slot] = unit;
        let (dirty, bit) = (&mut self.dirty[slot / GROUP], 1 << (slot % GROUP));
        dirty.changed |= bit;
        dirty.restarted |= bit;
    }

    fn id_of(&self, slot: usize) -> UnitId {
        UnitId { slot: slot as u32, generation: self.generations[slot] }
    }
}

impl fmt::Debug for Crowd {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Crowd");
        fields.field("units", &self.len()).field("time", &self.time).finish_non_exhaustive()
    }
}
