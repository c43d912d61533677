//! Saves a crowd, and restores it for characters that may have been baked again since.

use std::sync::Arc;

use super::character_table::{CharacterEntry, Marker};
use super::clock::END;
use super::edit::{DirtyBits, GROUP};
use super::side::{Detail, SidePages, TrackKind};
use super::track::Track;
use super::{Attachment, CharacterId, Crowd, CrowdError, Unit};
use crate::character::Character;
use crate::file::crowd::{MarkerRecord, SavedCharacter, SavedCrowd};
use crate::file::{FileError, Source};
use crate::{ClipId, JointId};

/// Why a saved crowd could not be restored.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RestoreError {
    /// The bytes cannot be read, are not a saved crowd, are damaged, or come from a later release.
    #[error(transparent)]
    File(#[from] FileError),
    /// A crowd refuses one of the characters.
    #[error(transparent)]
    Character(#[from] CrowdError),
    /// The characters are not those that the crowd was saved with. The message says what is lacking.
    #[error("the saved crowd does not fit its characters: {0}")]
    Mismatch(String),
}

fn require(holds: bool, otherwise: &'static str) -> Result<(), RestoreError> {
    holds.then_some(()).ok_or(FileError::Damaged(otherwise).into())
}

impl Crowd {
    /// Encodes the whole crowd but for its characters' meshes and clips: units, handles, events,
    /// clock and origin. Every later release can [restore](Self::restore) it.
    ///
    /// # Errors
    /// If compressing fails.
    pub fn to_bytes(&self) -> Result<Vec<u8>, FileError> {
        let with = |flags| (0..self.units.len()).filter(move |&slot| self.units[slot].has(flags));
        let details = with(Unit::MIXED | Unit::HIDES_VARIANTS);
        let details = details.map(|slot| self.sides[slot / GROUP].detail(&self.units[slot], slot));
        let overlays = with(Unit::OVERLAID).map(|slot| self.sides[slot / GROUP].overlays.get(slot));
        let entries = self.characters().map(|(id, _)| self.character_table.entry(id.slot));
        let flags = |it: &DirtyBits| [it.interpolating, it.restarted[0], it.restarted[1]];
        let saved = SavedCrowd {
            origin: self.origin,
            times: [self.time, self.step.start, self.step.end],
            removals: self.removals,
            added_characters: self.character_table.added,
            characters: entries.map(describe).collect(),
            units: bytemuck::pod_collect_to_vec(&self.units),
            generations: self.generations.clone(),
            free_slots: self.free_slots.clone(),
            group_flags: self.dirty.iter().map(flags).collect(),
            details: details.map(bytemuck::cast).collect(),
            overlays: overlays.map(bytemuck::cast).collect(),
        };
        saved.to_bytes()
    }

    /// Restores what [`to_bytes`](Self::to_bytes) saved. Every handle finds what it found then, and
    /// the crowd goes on exactly as the saved one would have.
    ///
    /// `characters` are those that the crowd had, in the order in which they were added. They may
    /// have been baked again: clips, joints and variant meshes are found by their names.
    ///
    /// # Errors
    /// If the source is not a whole saved crowd, or the characters lack something that it uses.
    pub fn restore(
        source: &impl Source,
        characters: impl IntoIterator<Item = impl Into<Arc<Character>>>,
    ) -> Result<Self, RestoreError> {
        let saved = SavedCrowd::from_source(source)?;
        let [time, start, end] = saved.times;
        require(time <= END, "a crowd's clock is out of range")?;
        let mut crowd = Self { time, step: start..end, removals: saved.removals, ..Self::new() };
        (crowd.origin, crowd.character_table.added) = (saved.origin, saved.added_characters);
        let renames = crowd.restore_characters(&saved, characters.into_iter().map(Into::into))?;
        crowd.restore_units(&saved, &renames)?;
        crowd.restore_slots(saved)?;
        crowd.requeue_events();
        Ok(crowd)
    }

    /// Returns the renames of each character slot.
    fn restore_characters<'a>(
        &mut self,
        saved: &'a SavedCrowd,
        given: impl Iterator<Item = Arc<Character>>,
    ) -> Result<Vec<Option<Renames<'a>>>, RestoreError> {
        let given = Vec::from_iter(given);
        if given.len() != saved.characters.len() {
            let (had, has) = (saved.characters.len(), given.len());
            return Err(RestoreError::Mismatch(format!("it had {had}, and was given {has}")));
        }
        let mut all = Vec::from_iter((0..Self::MAX_CHARACTERS).map(|_| None));
        for (number, (old, character)) in saved.characters.iter().zip(given).enumerate() {
            let id = CharacterId { slot: old.slot, generation: old.generation };
            require(all[usize::from(id.slot)].is_none(), "two characters have one slot")?;
            character.check().map_err(CrowdError::BadCharacter)?;
            let renames = Renames::new(number, old, &character);
            let entry = self.character_table.insert(id, character)?;
            for &MarkerRecord { clip, place, tag } in &old.markers {
                let clip = renames.clip(ClipId(clip))?;
                entry.markers[clip.index()].push(Marker { place, tag });
            }
            all[usize::from(id.slot)] = Some(renames);
        }
        Ok(all)
    }

    fn restore_units(
        &mut self,
        saved: &SavedCrowd,
        renames: &[Option<Renames>],
    ) -> Result<(), RestoreError> {
        let (mut details, mut overlays) = (saved.details.iter(), saved.overlays.iter());
        let (missing, now) = (|| FileError::Damaged("a unit lacks a record"), self.now());
        self.units = bytemuck::pod_collect_to_vec(&saved.units);
        self.sides = vec![SidePages::default(); self.units.len().div_ceil(GROUP)];
        for (slot, unit) in self.units.iter_mut().enumerate() {
            if !unit.is_alive() {
                require(saved.units[slot] == [0; 16], "a free slot is not empty")?;
                continue;
            }
            let side = &mut self.sides[slot / GROUP];
            let renames = renames[usize::from(unit.character)].as_ref().ok_or_else(missing)?;
            let entry = self.character_table.entry_mut(unit.character);
            entry.unit_count += 1;
            if unit.has(Unit::MIXED | Unit::HIDES_VARIANTS) {
                let detail: Detail = bytemuck::cast(*details.next().ok_or_else(missing)?);
                *side.details.get_mut(slot) = detail;
                side.set_variants(unit, slot, renames.variants(side.variants(unit, slot)));
            }
            if unit.has(Unit::OVERLAID) {
                let mut overlay: Track = bytemuck::cast(*overlays.next().ok_or_else(missing)?);
                overlay.joint = renames.joint(JointId(overlay.joint.into()))?.0 as u16;
                if entry.character.bone_joints.is_empty() {
                    return Err(renames.lacks("joint tree for an overlay"));
                }
                *side.overlays.get_mut(slot) = overlay;
            }
            for kind in TrackKind::ALL {
                let Some(track) = side.track(unit, slot, kind) else { continue };
                let is_silent = track.current.is_silent() || track.previous.is_silent();
                let is_sound = track.age(now) <= now && (kind == TrackKind::Overlay || !is_silent);
                require(is_sound, "a unit's clips are out of range")?;
                let renamed = |track: Track| track.with_clips(|clip| renames.clip(clip));
                let track = renamed(track).or_else(|_| renamed(track.without_spent_clips(now)))?;
                side.set_track(unit, slot, kind, track);
            }
        }
        for slot in 0..self.units.len() {
            let Some((carrier, joint)) = self.units[slot].attachment() else { continue };
            let bearer = self.units.get(carrier as usize).filter(|it| it.is_alive());
            let renames = bearer.and_then(|it| renames[usize::from(it.character)].as_ref());
            self.units[slot].attach(carrier, renames.ok_or_else(missing)?.joint(joint)?);
            self.attachments.insert(Attachment { carrier, carried: slot as u32 });
        }
        let is_shallow = |it: &Attachment| self.depth_on(it.carrier) <= Self::MAX_CARRIERS;
        require(self.attachments.iter().all(is_shallow), "attachments are too deep")
    }

    fn restore_slots(&mut self, saved: SavedCrowd) -> Result<(), RestoreError> {
        let mut listed = saved.free_slots.clone();
        listed.sort_unstable();
        let free = (0..).zip(&self.units).filter(|(_, unit)| !unit.is_alive());
        let are_free = free.map(|(slot, _)| slot).eq(listed);
        let is_whole = saved.generations.len() == self.units.len()
            && saved.group_flags.len() == self.sides.len();
        require(are_free && is_whole, "a crowd's slots contradict each other")?;
        for (group, [interpolating, main, overlay]) in saved.group_flags.into_iter().enumerate() {
            let used = !0 >> (GROUP * (group + 1)).saturating_sub(self.units.len());
            require((interpolating | main | overlay) & !used == 0, "a flag has no slot")?;
            let restarted = [main, overlay];
            self.dirty.push(DirtyBits { interpolating, restarted, ..DirtyBits::default() });
        }
        (self.generations, self.free_slots) = (saved.generations, saved.free_slots);
        Ok(())
    }
}

/// The names of a character's clips, joints and variants.
fn names(character: &Character) -> [Vec<String>; 3] {
    [
        character.clips.iter().map(|clip| clip.name.clone()).collect(),
        character.joints.iter().map(|joint| joint.name.clone()).collect(),
        character.variants.clone(),
    ]
}

fn describe(entry: &CharacterEntry) -> SavedCharacter {
    let markers = (0..).zip(&entry.markers).flat_map(|(clip, markers)| {
        markers.iter().map(move |&Marker { place, tag }| MarkerRecord { clip, place, tag })
    });
    let CharacterId { slot, generation } = entry.id;
    SavedCharacter { slot, generation, names: names(&entry.character), markers: markers.collect() }
}

/// Where the clips, joints and variants of a saved character are in today's.
struct Renames<'a> {
    /// The character's place in the order in which they were added.
    number: usize,
    old_names: &'a [Vec<String>; 3],
    new_indices: [Vec<Option<u32>>; 3],
    has_same_variants: bool,
}

impl<'a> Renames<'a> {
    fn new(number: usize, old: &'a SavedCharacter, character: &Character) -> Self {
        let new = names(character);
        let new_indices = [0, 1, 2].map(|kind| {
            let find = |(index, name): (usize, &String)| match new[kind].get(index) == Some(name) {
                true => Some(index as u32),
                false => new[kind].iter().position(|it| it == name).map(|it| it as u32),
            };
            old.names[kind].iter().enumerate().map(find).collect()
        });
        Self {
            number,
            old_names: &old.names,
            new_indices,
            has_same_variants: new[2] == old.names[2],
        }
    }

    fn lacks(&self, what: &str) -> RestoreError {
        RestoreError::Mismatch(format!("character {} has no {what}", self.number))
    }

    fn find(&self, kind: usize, word: &str, old: usize) -> Result<u32, RestoreError> {
        require(old < self.old_names[kind].len(), "a unit has an unknown clip or joint")?;
        let lacks = || self.lacks(&format!("{word} named {:?}", self.old_names[kind][old]));
        self.new_indices[kind][old].ok_or_else(lacks)
    }

    fn clip(&self, old: ClipId) -> Result<ClipId, RestoreError> {
        self.find(0, "clip", old.index()).map(ClipId)
    }

    fn joint(&self, old: JointId) -> Result<JointId, RestoreError> {
        self.find(1, "joint", old.index()).map(JointId)
    }

    /// A unit that shows only some variants does not show those that are new.
    fn variants(&self, old: u32) -> u32 {
        let shown = (0..u32::BITS).zip(&self.new_indices[2]).filter(|(bit, _)| old >> bit & 1 != 0);
        let known = shown.filter_map(|(_, &new)| new).fold(0, |all, new| all | 1 << new);
        if self.has_same_variants || old == !0 { old } else { known }
    }
}
