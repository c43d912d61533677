//! Where a clip has got to, from the clock alone. `playback.glsl` does the same sums.
//!
//! Progress is a 32-bit fraction of the clip, and grows by a whole number each tick. So a loop
//! wraps exactly, and is as smooth after days as at its start.

use bytemuck::{Pod, Zeroable};

use super::TICKS_PER_SECOND;
use crate::ClipId;

/// What happens at a clip's end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Repeat {
    /// It starts again.
    #[default]
    Loop,
    /// The unit fades back to the last looped or held clip, which has run on meanwhile. With none,
    /// it returns to this clip's first frame.
    Once,
    /// The last frame stays.
    Hold,
}

/// How to play a clip.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Play {
    /// One of the unit's character's.
    pub clip: ClipId,
    /// What happens at its end.
    pub repeat: Repeat,
    /// 1 by default. Zero stands still, and below zero it plays from its end backwards.
    pub speed: f32,
    /// The seconds of the clip that count as played already, which moves its start time back.
    /// Different values keep a crowd out of step.
    pub skip_seconds: f32,
    /// How long it cross-fades from the clip before, up to 65 seconds.
    pub fade_seconds: f32,
}

impl Play {
    /// Loops a clip from its start.
    pub fn looped(clip: ClipId) -> Self {
        Self { clip, repeat: Repeat::Loop, speed: 1.0, skip_seconds: 0.0, fade_seconds: 0.0 }
    }

    /// Plays a clip, then returns: see [`Repeat::Once`].
    pub fn once(clip: ClipId) -> Self {
        Self { repeat: Repeat::Once, ..Self::looped(clip) }
    }

    /// Plays a clip, and stays at its end.
    pub fn held(clip: ClipId) -> Self {
        Self { repeat: Repeat::Hold, ..Self::looped(clip) }
    }

    /// The same, at another [`speed`](Self::speed).
    #[must_use]
    pub fn at_speed(self, speed: f32) -> Self {
        Self { speed, ..self }
    }

    /// The same, with other [`skip_seconds`](Self::skip_seconds).
    #[must_use]
    pub fn skipping(self, skip_seconds: f32) -> Self {
        Self { skip_seconds, ..self }
    }

    /// The same, with other [`fade_seconds`](Self::fade_seconds).
    #[must_use]
    pub fn fading(self, fade_seconds: f32) -> Self {
        Self { fade_seconds, ..self }
    }
}

/// The progress of a whole clip.
pub(super) const CYCLE: f64 = (1_u64 << 32) as f64;

/// A clip being played. Times are ticks since its unit's start time. 8 bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Playback {
    /// The clip, beneath the flags.
    bits: u16,
    /// The top of the progress at time zero.
    phase: u16,
    /// The progress in a tick.
    rate: u32,
}

impl Playback {
    const CLIP: u16 = 0xfff;
    const ENDS: u16 = 1 << 12;
    const RETURNS: u16 = 1 << 13;
    const BACKWARDS: u16 = 1 << 14;

    pub(super) fn new(play: &Play, clip_seconds: f32) -> Self {
        let flags = match play.repeat {
            Repeat::Loop => 0,
            Repeat::Once => Self::ENDS | Self::RETURNS,
            Repeat::Hold => Self::ENDS,
        };
        let bits = play.clip.0 as u16 | flags | if play.speed < 0.0 { Self::BACKWARDS } else { 0 };
        let seconds = f64::from(clip_seconds);
        let skipped = f64::from(play.skip_seconds) / seconds;
        let rate = f64::from(play.speed.abs()) / (seconds * TICKS_PER_SECOND as f64);
        let (skipped, rate) = match play.repeat {
            Repeat::Loop if seconds == 0.0 => (0.0, 0.0),
            Repeat::Loop => (skipped.rem_euclid(1.0), rate),
            _ => (skipped, rate),
        };
        // The casts saturate.
        Self {
            bits,
            phase: (skipped * 65536.0).round() as u16,
            rate: (rate * CYCLE).round() as u32,
        }
    }

    pub(super) fn clip(self) -> ClipId {
        ClipId((self.bits & Self::CLIP).into())
    }

    pub(super) fn returns(self) -> bool {
        self.bits & Self::RETURNS != 0
    }

    /// Its first frame, for ever.
    pub(super) fn rewound(self) -> Self {
        Self { bits: self.bits & (Self::CLIP | Self::BACKWARDS), phase: 0, rate: 0 }
    }

    /// The same, with time zero moved later. That is exact for multiples of 65,536 ticks.
    pub(super) fn rebased(self, ticks: u64) -> Self {
        Self { phase: (self.progress(ticks) >> 16) as u16, ..self }
    }

    /// The first tick past its end, if it has one.
    pub(super) fn end(self) -> Option<u64> {
        let last = (!(u32::from(self.phase) << 16)).checked_div(self.rate)?;
        (self.bits & Self::ENDS != 0).then_some(u64::from(last) + 1)
    }

    /// From 0 at the clip's first frame to 1 at its last.
    pub(super) fn share(self, ticks: u64) -> f32 {
        (f64::from(self.directed(self.progress(ticks))) / CYCLE) as f32
    }

    /// The first tick, from `ticks` on, in which it passes a place in the clip.
    pub(super) fn next_passing(self, place: u32, ticks: u64) -> Option<u64> {
        let (start, place) = (self.travelled(0), self.directed(place));
        let unpassed = ticks.checked_sub(1).map_or(start, |before| self.travelled(before) + 1);
        let goal = unpassed + u128::from(place.wrapping_sub(unpassed as u32));
        if self.bits & Self::ENDS != 0 && goal > u32::MAX.into() {
            return None;
        }
        match (goal - start, self.rate) {
            (0, _) => Some(0),
            (_, 0) => None,
            (way, rate) => way.div_ceil(rate.into()).try_into().ok(),
        }
    }

    /// The ticks of one loop.
    pub(super) fn period(self) -> Option<u64> {
        (1_u64 << 32).checked_div(self.rate.into()).filter(|_| self.bits & Self::ENDS == 0)
    }

    fn travelled(self, ticks: u64) -> u128 {
        (u128::from(self.phase) << 16) + u128::from(ticks) * u128::from(self.rate)
    }

    fn progress(self, ticks: u64) -> u32 {
        let travelled = self.travelled(ticks);
        if self.bits & Self::ENDS == 0 {
            travelled as u32
        } else {
            travelled.min(u32::MAX.into()) as u32
        }
    }

    /// Between progress and a place in the clip, either way.
    fn directed(self, progress: u32) -> u32 {
        if self.bits & Self::BACKWARDS == 0 { progress } else { !progress }
    }
}
