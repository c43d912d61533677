//! Computes the position in a clip from the clock alone. `playback.glsl` does the same arithmetic.
//!
//! Progress is a 32-bit fraction of the clip, and grows by a whole number each tick. So a loop
//! wraps exactly, and is as smooth after days as at its start.

use bytemuck::{Pod, Zeroable};

use crate::ClipId;
use crate::character::{Clip, RootMotion};

/// The resolution of a crowd's clock.
pub(super) const TICKS_PER_SECOND: u64 = 10_000;
pub(super) const TICKS_PER_MILLISECOND: u64 = TICKS_PER_SECOND / 1000;

/// What happens at a clip's end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Repeat {
    /// The clip starts again.
    #[default]
    Loop,
    /// The unit fades back to the last looped or held clip, which has kept running meanwhile. If
    /// there is no such clip, the unit returns to this clip's first frame.
    Once,
    /// The unit holds the clip's last frame.
    Hold,
}

/// How to play a clip.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Play {
    /// The clip to play, which is one of the unit's character's clips.
    pub clip: ClipId,
    /// What happens at the clip's end.
    pub repeat: Repeat,
    /// The playback speed, which is 1 by default. At zero the clip stands still, and below zero it
    /// plays backwards from its end.
    pub speed: f32,
    /// The seconds of the clip that count as already played. Giving units different values keeps
    /// them out of step with each other.
    pub skip_seconds: f32,
    /// The duration of the cross-fade from the previous clip, up to 65 seconds.
    pub fade_seconds: f32,
    /// A second clip and its share, from 0 to 1. The two are always at the same fraction of their
    /// lengths, and one play takes a time between theirs. Only the first clip has events.
    pub blend: Option<(ClipId, f32)>,
    /// Starts the clip at the fraction of its length that the clip before has reached, in place of
    /// `skip_seconds`, and keeps that clip in step during the fade.
    pub is_in_step: bool,
}

impl Play {
    /// Loops a clip from its start.
    pub fn looped(clip: ClipId) -> Self {
        let (skip_seconds, fade_seconds, blend, is_in_step) = Default::default();
        let (repeat, speed) = (Repeat::Loop, 1.0);
        Self { clip, repeat, speed, skip_seconds, fade_seconds, blend, is_in_step }
    }

    /// Plays a clip once, then returns to the previous clip: see [`Repeat::Once`].
    pub fn once(clip: ClipId) -> Self {
        Self { repeat: Repeat::Once, ..Self::looped(clip) }
    }

    /// Plays a clip, and stays at its end.
    pub fn held(clip: ClipId) -> Self {
        Self { repeat: Repeat::Hold, ..Self::looped(clip) }
    }

    /// Returns a copy with [`speed`](Self::speed) set.
    #[must_use]
    pub fn at_speed(self, speed: f32) -> Self {
        Self { speed, ..self }
    }

    /// Returns a copy with [`skip_seconds`](Self::skip_seconds) set.
    #[must_use]
    pub fn skipping(self, skip_seconds: f32) -> Self {
        Self { skip_seconds, ..self }
    }

    /// Returns a copy with [`fade_seconds`](Self::fade_seconds) set.
    #[must_use]
    pub fn fading(self, fade_seconds: f32) -> Self {
        Self { fade_seconds, ..self }
    }

    /// Returns a copy with [`blend`](Self::blend) set. A walk with a share of a run makes a jog.
    #[must_use]
    pub fn blending(self, other: ClipId, share: f32) -> Self {
        Self { blend: Some((other, share)), ..self }
    }

    /// Returns a copy with [`is_in_step`](Self::is_in_step) set.
    #[must_use]
    pub fn in_step(self) -> Self {
        Self { is_in_step: true, ..self }
    }
}

/// The amount of progress in one whole clip.
pub(super) const WHOLE_CLIP: f64 = (1_u64 << 32) as f64;

/// A clip being played. Times are ticks since its track's start time. 8 bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Playback {
    /// The clip's id in the low 12 bits, and the flags above them.
    bits: u16,
    /// The high 16 bits of the progress at time zero.
    phase: u16,
    /// The progress that is made in each tick.
    rate: u32,
}

impl Playback {
    const CLIP: u16 = 0xfff;
    const ENDS: u16 = 1 << 12;
    const RETURNS: u16 = 1 << 13;
    const BACKWARDS: u16 = 1 << 14;
    const SILENT: u16 = 1 << 15;

    /// Plays no clip, so that an overlay lets the body show.
    pub(super) const SILENCE: Self = Self { bits: Self::SILENT, phase: 0, rate: 0 };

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
            rate: (rate * WHOLE_CLIP).round() as u32,
        }
    }

    pub(super) fn clip(self) -> ClipId {
        ClipId((self.bits & Self::CLIP).into())
    }

    pub(super) fn returns(self) -> bool {
        self.repeat() == Repeat::Once
    }

    pub(super) fn ends(self) -> bool {
        self.bits & Self::ENDS != 0
    }

    pub(super) fn is_silent(self) -> bool {
        self.bits & Self::SILENT != 0
    }

    pub(super) fn repeat(self) -> Repeat {
        match (self.ends(), self.bits & Self::RETURNS != 0) {
            (false, _) => Repeat::Loop,
            (true, false) => Repeat::Hold,
            (true, true) => Repeat::Once,
        }
    }

    /// How often the clip is played in a second. It is negative if the clip plays backwards.
    pub(super) fn plays_per_second(self) -> f32 {
        let plays = (f64::from(self.rate) * TICKS_PER_SECOND as f64 / WHOLE_CLIP) as f32;
        if self.bits & Self::BACKWARDS == 0 { plays } else { -plays }
    }

    pub(super) fn runs_same_way(self, other: Self) -> bool {
        (self.bits ^ other.bits) & Self::BACKWARDS == 0
    }

    pub(super) fn of_clip(self, clip: ClipId) -> Self {
        Self { bits: self.bits & !Self::CLIP | clip.0 as u16, ..self }
    }

    /// The same playback at another number of plays in a second. If that changes its direction, it
    /// needs a new [place](Self::at_place).
    pub(super) fn at_rate(self, plays: f32) -> Self {
        // A clip of no length has an infinite rate, and nothing to play.
        if !plays.is_finite() {
            return self;
        }
        let rate = (f64::from(plays.abs()) / TICKS_PER_SECOND as f64 * WHOLE_CLIP).round() as u32;
        let is_turned = plays != 0.0 && (plays < 0.0) != (self.bits & Self::BACKWARDS != 0);
        Self { bits: self.bits ^ if is_turned { Self::BACKWARDS } else { 0 }, rate, ..self }
    }

    /// The same playback, starting as near to a position in the clip as its 16 bits allow. The
    /// `markers` up to that position stay behind it, and the others ahead, so that none is reported
    /// twice or skipped.
    pub(super) fn at_place(self, place: u32, markers: impl Iterator<Item = u32> + Clone) -> Self {
        let exact = self.apply_direction(place);
        let below = (exact >> 16) as u16;
        let above = if self.ends() { below.saturating_add(1) } else { below.wrapping_add(1) };
        let phases = if exact & 0x8000 == 0 { [below, above] } else { [above, below] };
        let ahead = |progress: u32| progress.wrapping_sub(exact) as i32;
        let keeps_sides = |&phase: &u16| {
            let mut gaps = markers.clone().map(|marker| ahead(self.apply_direction(marker)));
            gaps.all(|gap| (gap <= 0) == (gap < ahead(u32::from(phase) << 16)))
        };
        Self { phase: phases.into_iter().find(keeps_sides).unwrap_or(phases[0]), ..self }
    }

    /// The same playback, starting where another one does.
    pub(super) fn at_place_of(self, other: Self) -> Self {
        Self { phase: if self.runs_same_way(other) { other.phase } else { !other.phase }, ..self }
    }

    /// This playback's clip in step with another playback, if both loop.
    pub(super) fn following(self, leader: Self) -> Self {
        let can_follow = !(self.ends() || leader.ends() || self.was_returned_from());
        if can_follow { leader.of_clip(self.clip()) } else { self }
    }

    /// A playback that stays on this clip's last frame, and tells that the clip was played once.
    pub(super) fn returned_from(self) -> Self {
        Self { bits: self.bits & !Self::ENDS, phase: u16::MAX, rate: 0 }
    }

    pub(super) fn was_returned_from(self) -> bool {
        self.bits & (Self::ENDS | Self::RETURNS) == Self::RETURNS
    }

    /// The root motion of a clip that plays in this way between two times.
    pub(super) fn root_motion(self, clip: &Clip, from: u64, to: u64) -> RootMotion {
        let [start, end] = [from, to].map(|ticks| {
            clip.root_motion_at(f64::from(self.apply_direction(self.progress(ticks))) / WHOLE_CLIP)
        });
        let loops = (self.travelled(to) >> 32) - (self.travelled(from) >> 32);
        let whole = clip.whole_root_motion();
        let whole = if self.bits & Self::BACKWARDS == 0 { whole } else { whole.inverse() };
        let between = whole.repeated(if self.ends() { 0 } else { loops as u64 });
        start.inverse().then(between).then(end)
    }

    /// A playback that stays on this clip's first frame for ever.
    pub(super) fn rewound(self) -> Self {
        Self { bits: self.bits & (Self::CLIP | Self::BACKWARDS | Self::SILENT), phase: 0, rate: 0 }
    }

    /// The same playback with time zero moved `ticks` later. This is exact for multiples of 65,536
    /// ticks.
    pub(super) fn rebased(self, ticks: u64) -> Self {
        Self { phase: (self.progress(ticks) >> 16) as u16, ..self }
    }

    /// The first tick after the clip's end, or `None` if the playback never ends.
    pub(super) fn end(self) -> Option<u64> {
        let last = (!(u32::from(self.phase) << 16)).checked_div(self.rate)?;
        self.ends().then_some(u64::from(last) + 1)
    }

    /// The position in the clip at a time, from 0 at the first frame to 1 at the last.
    pub(super) fn normalized_time(self, ticks: u64) -> f32 {
        (f64::from(self.apply_direction(self.progress(ticks))) / WHOLE_CLIP) as f32
    }

    /// The first tick, from `ticks` on, in which the playback crosses a position in the clip.
    pub(super) fn next_crossing(self, place: u32, ticks: u64) -> Option<u64> {
        let (start, place) = (self.travelled(0), self.apply_direction(place));
        let unpassed = ticks.checked_sub(1).map_or(start, |before| self.travelled(before) + 1);
        let goal = unpassed + u128::from(place.wrapping_sub(unpassed as u32));
        if self.ends() && goal > u32::MAX.into() {
            return None;
        }
        match (goal - start, self.rate) {
            (0, _) => Some(0),
            (_, 0) => None,
            (way, rate) => way.div_ceil(rate.into()).try_into().ok(),
        }
    }

    /// The number of ticks in one loop, or `None` if the clip does not loop or stands still.
    pub(super) fn period(self) -> Option<u64> {
        (1_u64 << 32).checked_div(self.rate.into()).filter(|_| !self.ends())
    }

    fn travelled(self, ticks: u64) -> u128 {
        (u128::from(self.phase) << 16) + u128::from(ticks) * u128::from(self.rate)
    }

    pub(super) fn progress(self, ticks: u64) -> u32 {
        let travelled = self.travelled(ticks);
        if self.ends() { travelled.min(u32::MAX.into()) as u32 } else { travelled as u32 }
    }

    /// Converts progress to a position in the clip, or the reverse. The two differ only when the
    /// clip plays backwards.
    pub(super) fn apply_direction(self, progress: u32) -> u32 {
        if self.bits & Self::BACKWARDS == 0 { progress } else { !progress }
    }
}
