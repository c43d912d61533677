//! The clips that one unit blends, and their weights. `playback.glsl` does the same arithmetic.
//!
//! A unit has a *track* for its whole body, and may have a second one, its *overlay*, for a part.
//!
//! ```text
//! weight 1 ┬───────────────╮      ╭────────────   current: fades in
//!          │ frozen poses   ╲    ╱
//!          │ and previous    ╲  ╱
//!        0 ┴──────────────────╳──────────────► age
//! ```
//!
//! Two clips run, `current` and `previous`, and each may have a *partner* that is blended with it in
//! step. When a fade is interrupted, one of the two is frozen in its pose and fades out with the
//! other, so nothing jumps.

use bytemuck::{Pod, Zeroable};

use super::playback::{Playback, TICKS_PER_MILLISECOND};
use crate::ClipId;

/// The number of frozen poses in a track.
const FROZEN: usize = 6;

/// A second clip that runs at the same position as a playback's own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Partner {
    /// One more than the clip's id, or zero if there is no partner.
    clip: u16,
    share: u16,
}

impl Partner {
    pub(super) fn new(clip: ClipId, share: f32) -> Self {
        Self { clip: clip.0 as u16 + 1, share: pack_share(share) }
    }

    pub(super) fn clip(self) -> Option<ClipId> {
        self.clip.checked_sub(1).map(|clip| ClipId(clip.into()))
    }

    pub(super) fn share(self) -> f32 {
        unpack_share(self.share)
    }
}

fn pack_share(share: f32) -> u16 {
    (share * 65535.0 + 0.5) as u16
}

fn unpack_share(packed: u16) -> f32 {
    f32::from(packed) / 65535.0
}

/// A clip at one position, with its weight in a pose.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sample {
    pub(super) clip: ClipId,
    pub(super) normalized_time: f32,
    pub(super) weight: f32,
}

impl Sample {
    /// From the lowest bits up: the clip and the position in 12 bits each, and the weight in 8.
    fn pack(self) -> u32 {
        let [time, weight] =
            [self.normalized_time * 4095.0, self.weight * 255.0].map(|it| (it + 0.5) as u32);
        if weight == 0 { 0 } else { self.clip.0 | time << 12 | weight.min(255) << 24 }
    }

    fn unpack(bits: u32) -> Self {
        let [time, weight] = [bits >> 12 & 0xfff, bits >> 24].map(|it| it as f32);
        Self { clip: ClipId(bits & 0xfff), normalized_time: time / 4095.0, weight: weight / 255.0 }
    }
}

/// What a track has beyond two plain clips. Most have none of it. 40 bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Mix {
    /// Packed samples, with the weights that they had when the fade began. Zero ends the list.
    frozen: [u32; FROZEN],
    /// The partners of the current clip and of the previous one.
    pub(super) partners: [Partner; 2],
    /// The current partner's share at the track's start time, and the time that it takes to reach
    /// its own.
    share_at_start: u16,
    share_milliseconds: u16,
    /// How much of the fade had passed at the track's start time.
    pub(super) faded_milliseconds: u16,
    /// The weight that the previous clip lacked when the fade began.
    frozen_weight: u16,
}

/// 64 bytes, which `TrackRecord` in `farfield-vk` mirrors.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Track {
    /// The low bits of the tick from which the track's times count.
    pub(super) start: u32,
    pub(super) fade_milliseconds: u16,
    /// For an overlay, the joint from which it covers the body.
    pub(super) joint: u16,
    pub(super) current: Playback,
    pub(super) previous: Playback,
    pub(super) mix: Mix,
}

/// A [`Play`](super::Play) that has been checked against its character.
#[derive(Clone, Copy)]
pub(super) struct Cue {
    pub(super) playback: Playback,
    pub(super) partner: Partner,
    pub(super) fade_seconds: f32,
    pub(super) in_step: bool,
}

/// A running clip of a track.
#[derive(Clone, Copy)]
pub(super) struct Running {
    pub(super) playback: Playback,
    pub(super) partner: Partner,
    pub(super) weight: f32,
}

impl Running {
    /// Its own clip and its partner, each with its weight.
    pub(super) fn clips(self) -> impl Iterator<Item = (ClipId, f32)> {
        let (weight, share) = (self.weight, self.partner.share());
        let own = (!self.playback.is_silent()).then(|| (self.playback.clip(), 1.0 - share));
        let both = own.into_iter().chain(self.partner.clip().map(|clip| (clip, share)));
        both.map(move |(clip, share)| (clip, weight * share)).filter(|it| it.1 > 0.0)
    }

    fn samples(self, age: u64) -> impl Iterator<Item = Sample> {
        let normalized_time = self.playback.normalized_time(age);
        self.clips().map(move |(clip, weight)| Sample { clip, normalized_time, weight })
    }
}

fn ramp(ticks: u64, milliseconds: u16) -> f32 {
    let whole = u64::from(milliseconds) * TICKS_PER_MILLISECOND;
    if ticks >= whole { 1.0 } else { ticks as f32 / whole as f32 }
}

fn milliseconds(ticks: u64) -> u16 {
    ((ticks + TICKS_PER_MILLISECOND / 2) / TICKS_PER_MILLISECOND).try_into().unwrap_or(u16::MAX)
}

impl Track {
    /// A track that begins with a clip, and has none before it.
    pub(super) fn new(cue: Cue, now: u64) -> Self {
        let (current, previous) = (cue.playback, cue.playback.rewound());
        let mix = Mix { partners: [cue.partner, Partner::default()], ..Mix::default() };
        Self { start: now as u32, current, previous, mix, ..Self::zeroed() }
    }

    /// The number of ticks since the track's start time.
    pub(super) fn age(&self, now: u64) -> u64 {
        (now as u32).wrapping_sub(self.start).into()
    }

    /// The age from which the track returns to its previous clip, if it ever does.
    pub(super) fn return_age(&self) -> Option<u64> {
        self.current.end().filter(|_| self.current.returns())
    }

    /// The ages at which a fade begins or ends.
    pub(super) fn fade_edges(&self) -> impl Iterator<Item = u64> + use<> {
        let [fade, faded] = [self.fade_milliseconds, self.mix.faded_milliseconds]
            .map(|it| u64::from(it) * TICKS_PER_MILLISECOND);
        let returning = self.return_age().into_iter().flat_map(move |end| [end, end + fade]);
        returning.chain([fade.saturating_sub(faded)])
    }

    fn faded_in(&self, age: u64) -> f32 {
        let before = u64::from(self.mix.faded_milliseconds) * TICKS_PER_MILLISECOND;
        ramp(age + before, self.fade_milliseconds)
    }

    /// The current clip and the previous one.
    pub(super) fn running(&self, age: u64) -> [Running; 2] {
        let (faded_in, mix) = (self.faded_in(age), &self.mix);
        let since_end = self.return_age().and_then(|end| age.checked_sub(end));
        let weight =
            faded_in.min(1.0 - since_end.map_or(0.0, |it| ramp(it, self.fade_milliseconds)));
        let rest = 1.0 - weight - unpack_share(mix.frozen_weight) * (1.0 - faded_in);
        let [from, to] = [mix.share_at_start, mix.partners[0].share].map(unpack_share);
        let share = pack_share(from + (to - from) * ramp(age, mix.share_milliseconds));
        let partner = Partner { share, ..mix.partners[0] };
        [
            Running { playback: self.current, partner, weight },
            Running { playback: self.previous, partner: mix.partners[1], weight: rest.max(0.0) },
        ]
    }

    fn frozen(&self, age: u64) -> impl Iterator<Item = Sample> + use<> {
        let left = 1.0 - self.faded_in(age);
        let all = self.mix.frozen.into_iter().take_while(move |&bits| bits != 0 && left > 0.0);
        all.map(Sample::unpack).map(move |it| Sample { weight: it.weight * left, ..it })
    }

    /// All that makes up the pose. The weights sum to one, or to less in an overlay.
    pub(super) fn samples(&self, age: u64) -> impl Iterator<Item = Sample> + use<> {
        self.running(age).into_iter().flat_map(move |it| it.samples(age)).chain(self.frozen(age))
    }

    /// Starts a clip, and fades to it from the pose of this moment.
    pub(super) fn play(&mut self, cue: Cue, now: u64) {
        let (age, mut playback) = (self.age(now), cue.playback);
        let [current, previous] = self.running(age);
        // A clip that is played once must find the last looped or held clip when it ends. Otherwise
        // the clip that shows most goes on running.
        let keeps_previous = match (self.return_age(), playback.returns()) {
            _ if self.previous.was_returned_from() => false,
            (_, true) => self.current.returns(),
            (Some(end), false) if age >= end => true,
            (_, false) => previous.weight > current.weight && !self.previous.is_silent(),
        };
        let (kept, stopped) =
            if keeps_previous { (previous, current) } else { (current, previous) };
        let mut before = kept.playback.rebased(age);
        if cue.in_step && !before.is_silent() {
            playback = playback.at_place_of(before);
            before = if playback.returns() { before } else { before.following(playback) };
        }
        let fade_milliseconds = (cue.fade_seconds * 1e3).round() as u16;
        let mut mix = Mix { partners: [cue.partner, kept.partner], ..Mix::default() };
        if fade_milliseconds > 0 && kept.weight < 1.0 {
            mix.freeze(stopped.samples(age).chain(self.frozen(age)), kept.weight);
        } else if fade_milliseconds == 0 && !playback.returns() {
            mix.partners[1] = Partner::default();
        }
        let (start, current, previous) = (now as u32, playback, before);
        *self = Self { start, fade_milliseconds, current, previous, mix, ..*self };
    }

    /// Makes `now` the start time, without changing the pose. If the track has returned from a clip
    /// that it played once, the clip that it returned to becomes the current one. Returns the
    /// current clip's exact progress, of which its playback keeps only the high bits.
    pub(super) fn restart(&mut self, now: u64) -> u32 {
        let age = self.age(now);
        let ([current, previous], mix) = (self.running(age), self.mix);
        let progress = if self.return_age().is_some_and(|end| age >= end) {
            // The return goes on as a fade from all the rest.
            let (frozen, rest) = (self.frozen(age), 1.0 - previous.weight);
            self.mix = Mix { partners: [previous.partner, current.partner], ..Mix::default() };
            self.mix.faded_milliseconds =
                (f32::from(self.fade_milliseconds) * previous.weight).round() as u16;
            if rest > 0.0 {
                let frozen = frozen.map(|it| Sample { weight: it.weight / rest, ..it });
                self.mix.freeze(frozen, current.weight / rest);
            }
            (self.current, self.previous) = (previous.playback, current.playback.returned_from());
            previous.playback.progress(age)
        } else {
            self.mix.faded_milliseconds = mix.faded_milliseconds.saturating_add(milliseconds(age));
            self.mix.share_milliseconds = mix.share_milliseconds.saturating_sub(milliseconds(age));
            self.mix.share_at_start = current.partner.share;
            current.playback.progress(age)
        };
        self.rebase(age);
        if self.mix.faded_milliseconds >= self.fade_milliseconds {
            (self.mix.frozen, self.mix.frozen_weight) = Default::default();
            if !self.current.returns() {
                self.mix.partners[1] = Partner::default();
            }
        }
        progress
    }

    /// Moves the current partner's share to a new value over some time. The track must just have
    /// been [restarted](Self::restart).
    pub(super) fn shift_share(&mut self, share: f32, seconds: f32) {
        self.mix.share_at_start = self.running(0)[0].partner.share;
        self.mix.partners[0].share = pack_share(share);
        self.mix.share_milliseconds = (seconds * 1e3).round() as u16;
    }

    /// Moves the start time later. This changes the pose unless every fade has long ended.
    pub(super) fn rebase(&mut self, ticks: u64) {
        (self.current, self.previous) = (self.current.rebased(ticks), self.previous.rebased(ticks));
        self.start = self.start.wrapping_add(ticks as u32);
    }

    /// The same pose and the same future, without the clips that have faded out for good.
    pub(super) fn without_spent_clips(mut self, now: u64) -> Self {
        self.restart(now);
        if self.faded_in(0) == 1.0 && !self.current.returns() {
            self.previous = self.current.rewound();
        }
        self
    }

    /// The same track with other ids for its clips.
    pub(super) fn with_clips<E>(
        mut self,
        new_id: impl Fn(ClipId) -> Result<ClipId, E>,
    ) -> Result<Self, E> {
        for playback in [&mut self.current, &mut self.previous] {
            *playback = playback.of_clip(match playback.is_silent() {
                true => ClipId(0),
                false => new_id(playback.clip())?,
            });
        }
        for partner in &mut self.mix.partners {
            let Some(clip) = partner.clip() else { continue };
            *partner = Partner::new(new_id(clip)?, partner.share());
        }
        for bits in self.mix.frozen.iter_mut().filter(|bits| **bits != 0) {
            *bits = *bits & !0xfff | new_id(Sample::unpack(*bits).clip)?.0;
        }
        Ok(self)
    }
}

impl Mix {
    /// Stores the samples that stop running. If they are too many, the lightest give their weight to
    /// the most similar of the others.
    fn freeze(&mut self, samples: impl Iterator<Item = Sample>, running_weight: f32) {
        let none = Sample { clip: ClipId(0), normalized_time: 0.0, weight: 0.0 };
        let mut all = [none; FROZEN + 2];
        all.iter_mut().zip(samples).for_each(|(place, sample)| *place = sample);
        all.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        let (kept, dropped) = all.split_at_mut(FROZEN);
        for lost in dropped {
            let gap = |it: &Sample| {
                (it.normalized_time - lost.normalized_time).abs() + f32::from(it.clip != lost.clip)
            };
            if let Some(nearest) = kept.iter_mut().min_by(|a, b| gap(a).total_cmp(&gap(b))) {
                nearest.weight += lost.weight;
            }
        }
        kept.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        let mut weight = 1.0 - running_weight;
        for (bits, sample) in self.frozen.iter_mut().zip(kept) {
            *bits = sample.pack();
            // The running clip makes up for the rounding.
            weight += Sample::unpack(*bits).weight - sample.weight;
        }
        self.frozen_weight = pack_share(weight);
    }
}
