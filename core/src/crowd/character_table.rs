//! The characters of a crowd.

use std::sync::Arc;

use super::playback::Playback;
use super::{CharacterId, Crowd, CrowdError, Play};
use crate::character::Character;

/// A point in a clip at which an event is reported.
#[derive(Clone, Copy, Debug)]
pub(super) struct Marker {
    /// The position in the clip, as a 32-bit fraction of its length.
    pub(super) place: u32,
    pub(super) tag: u32,
}

#[derive(Clone, Debug)]
pub(super) struct CharacterEntry {
    pub(super) id: CharacterId,
    pub(super) character: Arc<Character>,
    /// The event markers of each clip.
    pub(super) markers: Vec<Vec<Marker>>,
    pub(super) unit_count: usize,
}

impl CharacterEntry {
    pub(super) fn playback(&self, play: &Play) -> Result<Playback, CrowdError> {
        let clip = self.character.clips.get(play.clip.index());
        let clip = clip.ok_or(CrowdError::UnknownClip(play.clip))?;
        if ![play.speed, play.skip_seconds, play.fade_seconds].iter().all(|it| it.is_finite()) {
            return Err(CrowdError::OutOfRange("a clip's speed, skip and fade must be finite"));
        }
        Ok(Playback::new(play, clip.seconds))
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct CharacterTable {
    pub(super) slots: Vec<Option<CharacterEntry>>,
    added: u32,
}

impl CharacterTable {
    pub(super) fn add(&mut self, character: Arc<Character>) -> Result<CharacterId, CrowdError> {
        character.check().map_err(CrowdError::BadCharacter)?;
        let slot = self.slots.iter().position(Option::is_none).unwrap_or(self.slots.len());
        let others = self.slots.iter().flatten().map(|entry| entry.character.poses.len());
        if slot == Crowd::MAX_CHARACTERS
            || others.sum::<usize>() + character.poses.len() > Character::MAX_MATRICES
        {
            return Err(CrowdError::TooManyCharacters);
        }
        self.added = self.added.wrapping_add(1);
        let id = CharacterId { slot: slot as u8, generation: self.added };
        let markers = vec![Vec::new(); character.clips.len()];
        self.slots.resize(self.slots.len().max(slot + 1), None);
        self.slots[slot] = Some(CharacterEntry { id, character, markers, unit_count: 0 });
        Ok(id)
    }

    pub(super) fn find(&self, id: CharacterId) -> Result<&CharacterEntry, CrowdError> {
        let entry = self.slots.get(usize::from(id.slot)).and_then(Option::as_ref);
        entry.filter(|entry| entry.id == id).ok_or(CrowdError::UnknownCharacter)
    }

    /// The character in a slot, which must be that of a living unit.
    pub(super) fn entry(&self, slot: u8) -> &CharacterEntry {
        self.slots[usize::from(slot)].as_ref().expect("units are removed with their character")
    }

    /// Like [`entry`](Self::entry).
    pub(super) fn entry_mut(&mut self, slot: u8) -> &mut CharacterEntry {
        self.slots[usize::from(slot)].as_mut().expect("units are removed with their character")
    }
}
