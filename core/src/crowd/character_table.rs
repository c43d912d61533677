//! The characters of a crowd.

use std::sync::Arc;

use super::playback::Playback;
use super::track::{Cue, Partner};
use super::{CharacterId, CrowdError, Play};
use crate::ClipId;
use crate::character::{Character, Clip};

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
    /// The length of each clip's root path.
    pub(super) root_distances: Vec<f32>,
    /// For each bone, whether it holds a morph target's weight.
    pub(super) weight_bones: Vec<bool>,
}

impl CharacterEntry {
    pub(super) fn cue(&self, play: &Play) -> Result<Cue, CrowdError> {
        let (other, share) = play.blend.unzip();
        for clip in [play.clip].into_iter().chain(other) {
            self.character.clips.get(clip.index()).ok_or(CrowdError::UnknownClip(clip))?;
        }
        if ![play.speed, play.skip_seconds, play.fade_seconds].iter().all(|it| it.is_finite()) {
            return Err(CrowdError::OutOfRange("a clip's speed, skip and fade must be finite"));
        } else if share.is_some_and(|share| !(0.0..=1.0).contains(&share)) {
            return Err(CrowdError::OutOfRange("a blend's share must be from 0 to 1"));
        }
        let partner = play.blend.map(|(clip, share)| Partner::new(clip, share)).unwrap_or_default();
        let playback = Playback::new(play, self.cycle_seconds(play.clip, partner));
        Ok(Cue { playback, partner, fade_seconds: play.fade_seconds, in_step: play.is_in_step })
    }

    /// The time that one play of a clip and its partner takes at a speed of one.
    pub(super) fn cycle_seconds(&self, clip: ClipId, partner: Partner) -> f32 {
        let [own, other] = [clip, partner.clip().unwrap_or(clip)]
            .map(|clip| self.character.clips[clip.index()].seconds);
        own + (other - own) * partner.share()
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct CharacterTable {
    pub(super) slots: Vec<Option<CharacterEntry>>,
    /// The number of characters that have ever been added.
    pub(super) added: u32,
}

impl CharacterTable {
    pub(super) fn add(&mut self, character: Arc<Character>) -> Result<CharacterId, CrowdError> {
        character.check().map_err(CrowdError::BadCharacter)?;
        let slot = self.slots.iter().position(Option::is_none).unwrap_or(self.slots.len());
        let slot = slot.try_into().map_err(|_| CrowdError::TooManyCharacters)?;
        let id = CharacterId { slot, generation: self.added.wrapping_add(1) };
        self.insert(id, character)?;
        self.added = id.generation;
        Ok(id)
    }

    /// Puts a character that has passed its check into a free slot.
    pub(super) fn insert(
        &mut self,
        id: CharacterId,
        character: Arc<Character>,
    ) -> Result<&mut CharacterEntry, CrowdError> {
        let others = self.slots.iter().flatten().map(|entry| entry.character.poses.len());
        if others.sum::<usize>() + character.poses.len() > Character::MAX_MATRICES {
            return Err(CrowdError::TooManyCharacters);
        }
        let mut weight_bones = vec![false; character.bones as usize];
        character.morphs.offsets.iter().for_each(|it| weight_bones[usize::from(it.bone())] = true);
        let (slot, clips) = (usize::from(id.slot), &character.clips);
        self.slots.resize(self.slots.len().max(slot + 1), None);
        Ok(self.slots[slot].insert(CharacterEntry {
            id,
            markers: vec![Vec::new(); clips.len()],
            unit_count: 0,
            root_distances: clips.iter().map(Clip::root_distance).collect(),
            weight_bones,
            character,
        }))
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
