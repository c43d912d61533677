//! What a unit is playing now, and how far that moves it.

use std::time::Duration;

use super::character_table::CharacterEntry;
use super::clock::ticks;
use super::side::TrackKind;
use super::track::Track;
use super::{Crowd, Repeat, UnitId, UnitMut};
use crate::ClipId;
use crate::character::{Character, RootMotion};

/// The clip that a unit plays at this moment.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Playing {
    /// The clip that was last started or, once a clip that was played [once](Repeat::Once) has
    /// ended, the clip that the unit returned to.
    pub clip: ClipId,
    /// What happens at that clip's end.
    pub repeat: Repeat,
    /// The position in the clip, in seconds from its first frame.
    pub seconds: f32,
    /// The position in the clip, from 0 at its first frame to 1 at its last.
    pub normalized_time: f32,
    /// The [speed](super::Play::speed) of the clip.
    pub speed: f32,
    /// How far the clip has faded in, from 0 to 1.
    pub weight: f32,
    /// The clip that is [blended](super::Play::blending) with it, and that clip's share now.
    pub blend: Option<(ClipId, f32)>,
    /// Whether the clip that was last started has reached its end. A looped clip never does.
    pub is_finished: bool,
}

impl Playing {
    /// `None` for an overlay that has been stopped, or has returned to no clip.
    fn of(track: &Track, entry: &CharacterEntry, now: u64) -> Option<Self> {
        let age = track.age(now);
        let has_ended = track.current.end().is_some_and(|end| age >= end);
        let which = usize::from(has_ended && track.current.returns());
        let running = track.running(age)[which];
        let playback = Some(running.playback).filter(|it| !it.is_silent())?;
        let (clip, normalized_time) = (playback.clip(), playback.normalized_time(age));
        Some(Self {
            clip,
            repeat: playback.repeat(),
            seconds: normalized_time * entry.character.clips[clip.index()].seconds,
            normalized_time,
            speed: playback.plays_per_second()
                * entry.cycle_seconds(clip, track.mix.partners[which]),
            weight: running.weight,
            blend: running.partner.clip().map(|clip| (clip, running.partner.share())),
            is_finished: has_ended || track.previous.was_returned_from(),
        })
    }
}

/// The motion of a track's running clips between two of its ages, each by its weight.
fn root_motion(track: &Track, character: &Character, [from, to]: [u64; 2]) -> RootMotion {
    let (mut all, mut start) = (RootMotion::default(), from);
    while start < to {
        // Weights change steadily between two edges, so those in the middle are their means.
        let end = track.fade_edges().filter(|&edge| edge > start).fold(to, u64::min);
        let mut sum = RootMotion::default();
        for running in track.running(start.midpoint(end)) {
            for (clip, weight) in running.clips() {
                let own = running.playback.root_motion(&character.clips[clip.index()], start, end);
                (sum.travel, sum.turn) =
                    (sum.travel + own.travel * weight, sum.turn + own.turn * weight);
            }
        }
        (all, start) = (all.then(sum), end);
    }
    all
}

impl Crowd {
    /// What a unit plays now, or `None` if it has been removed.
    pub fn playing(&self, id: UnitId) -> Option<Playing> {
        self.playing_on(id, TrackKind::Main)
    }

    /// What a unit plays [over](UnitMut::play_over) a part of its body now. It is `None` once the
    /// overlay has been stopped, or has ended and returned to no clip.
    pub fn playing_over(&self, id: UnitId) -> Option<Playing> {
        self.playing_on(id, TrackKind::Overlay)
    }

    fn playing_on(&self, id: UnitId, kind: TrackKind) -> Option<Playing> {
        let entry = self.character_table.entry(self.unit(id)?.character);
        Playing::of(&self.track(id.index(), kind)?, entry, self.now())
    }
}

impl UnitMut<'_> {
    /// What the unit plays now.
    pub fn playing(&self) -> Playing {
        Playing::of(&self.main_track(), self.entry(), self.context.now)
            .expect("only an overlay can be silent")
    }

    /// Like [`Crowd::playing_over`].
    pub fn playing_over(&self) -> Option<Playing> {
        Playing::of(&self.overlay()?, self.entry(), self.context.now)
    }

    /// The [root motion](crate::character::Clip::root_motion) that the unit's clips will make in the
    /// coming `span` of the crowd's time, in model space. It follows fades, blends and loops. An
    /// overlay has no part in it.
    pub fn root_motion(&self, span: Duration) -> RootMotion {
        let (track, context) = (self.main_track(), &self.context);
        let (age, end) = (track.age(context.now), context.time.saturating_add(span));
        root_motion(&track, &self.entry().character, [age, age + (ticks(end) - context.now)])
    }

    /// [Moves](Self::move_to) and turns the unit by its [`root_motion`](Self::root_motion). Call it
    /// before the crowd advances by `span`, or after beginning a step of that length.
    pub fn move_by_root_motion(&mut self, span: Duration) {
        let (motion, rotation) = (self.root_motion(span), self.rotation());
        if motion != RootMotion::default() {
            let travel = (rotation * motion.travel * self.scale()).as_dvec3();
            self.move_to_precise(self.precise_position() + travel, rotation * motion.rotation());
        }
    }
}
