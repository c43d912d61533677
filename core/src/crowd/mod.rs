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

mod animate;
mod batches;
mod changes;
mod character_table;
mod clock;
mod edit;
mod error;
mod events;
#[doc(hidden)]
pub mod mirror;
mod on_ground;
mod packed;
mod packed_batch;
mod playback;
mod playing;
mod pose;
mod saved;
mod side;
mod track;
mod unit;

use std::collections::BTreeSet;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use bytemuck::Zeroable;
use changes::ChangeLog;
pub use changes::{ChangeCursor, UnitChange};
use character_table::CharacterTable;
pub use edit::UnitMut;
use edit::{DirtyBits, GROUP};
pub use error::CrowdError;
pub use events::ClipEvent;
use events::EventQueue;
use glam::DVec3;
pub use playback::{Play, Repeat};
pub use playing::Playing;
pub use saved::RestoreError;
use side::{SidePages, TrackKind};
use track::Track;
pub use unit::{Spawn, Unit};

use crate::JointId;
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

    /// The handle as a number, for a saved game or a network message.
    pub const fn to_bits(self) -> u64 {
        (self.generation as u64) << 32 | self.slot as u64
    }

    /// The handle that [`to_bits`](Self::to_bits) made this number from.
    pub const fn from_bits(bits: u64) -> Self {
        Self { slot: bits as u32, generation: (bits >> 32) as u32 }
    }
}

/// A handle to a character of one [`Crowd`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CharacterId {
    slot: u8,
    generation: u32,
}

impl CharacterId {
    /// The handle as a number, for a saved game or a network message.
    pub const fn to_bits(self) -> u64 {
        (self.generation as u64) << 32 | self.slot as u64
    }

    /// The handle that [`to_bits`](Self::to_bits) made this number from.
    pub const fn from_bits(bits: u64) -> Self {
        Self { slot: bits as u8, generation: (bits >> 32) as u32 }
    }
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
    /// The point that the units' positions are relative to. A unit that is more than a kilometre or
    /// two from it needs a [precise position](Unit::precise_position).
    pub origin: DVec3,
    character_table: CharacterTable,
    units: Vec<Unit>,
    /// For each slot, the count of `removals` when it was last freed.
    generations: Vec<u32>,
    removals: u32,
    /// This and `sides` have an element for each group of units.
    dirty: Vec<DirtyBits>,
    sides: Vec<SidePages>,
    free_slots: Vec<u32>,
    attachments: BTreeSet<Attachment>,
    time: Duration,
    step: Range<Duration>,
    event_queue: EventQueue,
    version: mirror::Version,
    change_log: ChangeLog,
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

    /// Every character, in the order in which they were added.
    pub fn characters(&self) -> impl Iterator<Item = (CharacterId, &Arc<Character>)> {
        let mut entries = Vec::from_iter(self.character_table.slots.iter().flatten());
        entries.sort_by_key(|entry| entry.id.generation);
        entries.into_iter().map(|entry| (entry.id, &entry.character))
    }

    /// Adds a unit.
    ///
    /// # Errors
    /// If the crowd is full, a number is out of range, or the character, clip, carrier or joint
    /// does not exist.
    pub fn spawn(&mut self, spawn: Spawn) -> Result<UnitId, CrowdError> {
        let cue = self.character_table.find(spawn.character)?.cue(&spawn.play)?;
        self.check(&spawn)?;
        let slot = self.take_slot()?;
        self.attachments.extend(
            spawn
                .attachment
                .map(|(carrier, _)| Attachment { carrier: carrier.slot, carried: slot as u32 }),
        );
        let (mut unit, track) = (Unit::new(&spawn), Track::new(cue, self.now()));
        let side = &mut self.sides[slot / GROUP];
        side.set_track(&mut unit, slot, TrackKind::Main, track);
        side.set_variants(&mut unit, slot, spawn.variants);
        self.replace(slot, unit);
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

    /// A unit's character, or `None` if the unit has been removed.
    pub fn character_of(&self, id: UnitId) -> Option<CharacterId> {
        Some(self.character_table.entry(self.unit(id)?.character).id)
    }

    /// The carrier and the joint that a unit is [attached](Spawn::attachment) to, if it is.
    pub fn attachment_of(&self, id: UnitId) -> Option<(UnitId, JointId)> {
        let (carrier, joint) = self.unit(id)?.attachment()?;
        Some((self.id_of(carrier as usize), joint))
    }

    /// The [variant meshes](Spawn::variants) that a unit shows, or `None` if it has been removed.
    pub fn variants_of(&self, id: UnitId) -> Option<u32> {
        let unit = self.unit(id)?;
        Some(self.sides[id.index() / GROUP].variants(unit, id.index()))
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
        let position = spawn.precise_position.map_or(spawn.position, DVec3::as_vec3);
        require(position.is_finite(), "a unit's position must be finite")?;
        require(is_rotation(spawn.rotation), "a unit's rotation must be of unit length")?;
        require(
            (1e-4..=65e3).contains(&spawn.scale),
            "a unit's scale must be from 0.0001 to 65,000",
        )?;
        let Some((carrier, joint)) = spawn.attachment else { return Ok(()) };
        let character = self.unit(carrier).ok_or(CrowdError::UnknownUnit)?.character;
        let joints = &self.character_table.entry(character).character.joints;
        joints.get(joint.index()).ok_or(CrowdError::UnknownJoint(joint))?;
        let carriers = self.depth_on(carrier.slot);
        require(carriers <= Self::MAX_CARRIERS, "attachments may be at most three deep")
    }

    /// The number of carriers above a unit that is attached to this one. It stops counting once
    /// they are too many.
    fn depth_on(&self, carrier: u32) -> usize {
        let next = |&slot: &u32| Some(self.units[slot as usize].attachment()?.0);
        std::iter::successors(Some(carrier), next).take(Self::MAX_CARRIERS + 1).count()
    }

    fn track(&self, slot: usize, kind: TrackKind) -> Option<Track> {
        self.sides[slot / GROUP].track(&self.units[slot], slot, kind)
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
        self.sides.resize_with(self.dirty.len(), SidePages::default);
        Ok(self.units.len() - 1)
    }

    fn replace(&mut self, slot: usize, unit: Unit) {
        self.units[slot] = unit;
        let (dirty, bit) = (&mut self.dirty[slot / GROUP], 1 << (slot % GROUP));
        dirty.changed |= bit;
        dirty.restarted = dirty.restarted.map(|bits| bits | bit);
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
