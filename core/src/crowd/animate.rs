//! Tells a unit what to play, and how fast.

use super::playback::Playback;
use super::side::TrackKind;
use super::track::{Cue, Partner, Track};
use super::{CrowdError, Play, Unit, UnitMut};
use crate::{ClipId, JointId};

/// The time over which [`UnitMut::match_speed`] shifts a blend, so that a simulation of ten steps a
/// second changes it smoothly.
const MATCH_SECONDS: f32 = 0.15;

fn require_finite(number: f32) -> Result<(), CrowdError> {
    let error = CrowdError::OutOfRange("a speed, a share or a time must be finite");
    number.is_finite().then_some(()).ok_or(error)
}

impl UnitMut<'_> {
    /// Starts a clip now. Its fade begins at the pose of this moment, also in the middle of another
    /// fade.
    ///
    /// # Errors
    /// If the unit's character has no such clip, or a number in `play` is not finite.
    pub fn play(&mut self, play: Play) -> Result<(), CrowdError> {
        let (cue, mut track) = (self.entry().cue(&play)?, self.main_track());
        track.play(cue, self.context.now);
        self.set_track(TrackKind::Main, track);
        Ok(())
    }

    /// Starts an *overlay*: a clip that moves one joint and all beneath it, while the rest of the
    /// body goes on as it was. The joint stays where its parent carries it. A clip that is played
    /// [once](Play::once) gives the joints back when it ends, unless another overlay played before.
    ///
    /// A unit has one overlay. Clips fade on it as they do on the whole body, but a change of
    /// `joint` is not faded.
    ///
    /// # Errors
    /// As for [`play`](Self::play), or if there is no such joint, or the character was baked
    /// without its skeleton's tree.
    pub fn play_over(&mut self, joint: JointId, play: Play) -> Result<(), CrowdError> {
        let (character, now) = (&self.entry().character, self.context.now);
        character.joints.get(joint.index()).ok_or(CrowdError::UnknownJoint(joint))?;
        if character.bone_joints.is_empty() {
            return Err(CrowdError::BadCharacter("an overlay needs its joint tree; bake it again"));
        }
        let mut track = self.overlay().unwrap_or_else(|| Track::new(silence(0.0), now));
        track.joint = joint.0 as u16;
        track.play(self.entry().cue(&play)?, now);
        self.set_track(TrackKind::Overlay, track);
        Ok(())
    }

    /// Fades the [overlay](Self::play_over) out, if there is one.
    pub fn stop_overlay(&mut self, fade_seconds: f32) {
        let Some(mut track) = self.overlay() else { return };
        track.play(silence(fade_seconds), self.context.now);
        self.set_track(TrackKind::Overlay, track);
        self.changed().set(Unit::OVERLAID, track.fade_milliseconds > 0);
    }

    /// Changes the [speed](Play::speed) of the clip that is [playing](Self::playing), from where it
    /// is now. A fade goes on undisturbed.
    ///
    /// # Errors
    /// If the speed is not finite.
    pub fn set_speed(&mut self, speed: f32) -> Result<(), CrowdError> {
        require_finite(speed)?;
        self.retime(|this, track| (speed / this.cycle_seconds(track), None));
        Ok(())
    }

    /// Moves the share of a [blend](Play::blending)'s second clip to a new value, from 0 to 1, over
    /// some seconds. It does nothing if the clip that is playing has no blend.
    ///
    /// # Errors
    /// If a number is not finite.
    pub fn set_blend(&mut self, share: f32, seconds: f32) -> Result<(), CrowdError> {
        require_finite(share).and(require_finite(seconds))?;
        let share = share.clamp(0.0, 1.0);
        self.retime(|this, track| {
            let (clip, plays) = (track.current.clip(), track.current.plays_per_second());
            let Some(partner) = track.mix.partners[0].clip() else { return (plays, None) };
            let after = this.entry().cycle_seconds(clip, Partner::new(partner, share));
            (plays * this.cycle_seconds(track) / after, Some((share, seconds)))
        });
        Ok(())
    }

    /// Sets the speed of the clip that is playing so that its [root motion] covers this many metres
    /// a second, at the unit's scale. Feet then do not slide. In a [blend](Play::blending), it also
    /// picks the share whose own pace is nearest. It does nothing if the clips do not travel.
    ///
    /// [root motion]: crate::character::Clip::root_motion
    ///
    /// # Errors
    /// If the speed is not finite.
    pub fn match_speed(&mut self, metres_per_second: f32) -> Result<(), CrowdError> {
        require_finite(metres_per_second)?;
        let (entry, wanted) = (self.entry(), metres_per_second / self.scale());
        let stride = |clip: ClipId| Stride {
            distance: entry.root_distances[clip.index()],
            seconds: entry.character.clips[clip.index()].seconds,
        };
        self.retime(|_, track| {
            let own = stride(track.current.clip());
            let other = track.mix.partners[0].clip().map(stride);
            if own.distance == 0.0 && other.is_none_or(|other| other.distance == 0.0) {
                return (track.current.plays_per_second(), None);
            }
            let share = other.map(|other| own.share_for(wanted.abs(), other));
            let blend = other.zip(share).map_or(own, |(other, share)| own.blend(other, share));
            // A blend that has come down to its idle plays that at its own pace.
            let plays =
                if blend.distance > 0.0 { wanted / blend.distance } else { 1.0 / blend.seconds };
            let plays = Some(plays).filter(|it| it.is_finite());
            let share = share.map(|share| (share, MATCH_SECONDS));
            (plays.unwrap_or(track.current.plays_per_second()), share)
        });
        Ok(())
    }

    /// Gives the playing clip what `choose` returns: its plays in a second, and perhaps its
    /// partner's share with the seconds in which to reach it. If that is no change, the unit stays
    /// clean.
    fn retime(&mut self, choose: impl FnOnce(&Self, &Track) -> (f32, Option<(f32, f32)>)) {
        let (before, now) = (self.main_track(), self.context.now);
        let mut track = before;
        let progress = track.restart(now);
        let (plays, share) = choose(self, &track);
        let (old, partner) = (track.current, track.mix.partners[0]);
        let share = share.filter(|it| (it.0 - partner.share()).abs() > 1e-3);
        let new = old.at_rate(plays);
        let has_ended = old.ends() && progress == u32::MAX && old.runs_same_way(new);
        if share.is_none() && (new == old || has_ended) {
            return;
        }
        // No marker has been reported yet in a clip that was started since the clock last advanced.
        let is_fresh = self.dirty.restarted[0] & self.bit() != 0 && before.age(now) == 0;
        let markers = if is_fresh { &[][..] } else { &self.entry().markers[old.clip().index()] };
        let place = old.apply_direction(progress);
        track.current = new.at_place(place, markers.iter().map(|marker| marker.place));
        if track.previous == track.previous.following(old) && !old.returns() {
            track.previous = track.previous.following(track.current);
        }
        if let Some((share, seconds)) = share {
            track.shift_share(share, seconds);
        }
        self.set_track(TrackKind::Main, track);
    }

    fn cycle_seconds(&self, track: &Track) -> f32 {
        self.entry().cycle_seconds(track.current.clip(), track.mix.partners[0])
    }

    fn set_track(&mut self, kind: TrackKind, track: Track) {
        self.dirty.restarted[kind as usize] |= self.bit();
        self.changed();
        self.side.set_track(self.unit, self.id.index(), kind, track);
    }
}

fn silence(fade_seconds: f32) -> Cue {
    Cue { playback: Playback::SILENCE, partner: Partner::default(), fade_seconds, in_step: false }
}

/// How far one play of a clip travels in model space, and how long it takes.
#[derive(Clone, Copy)]
struct Stride {
    distance: f32,
    seconds: f32,
}

impl Stride {
    fn blend(self, other: Self, share: f32) -> Self {
        let mix = |own: f32, other: f32| own * (1.0 - share) + other * share;
        Self {
            distance: mix(self.distance, other.distance),
            seconds: mix(self.seconds, other.seconds),
        }
    }

    /// The share of `other` at which a blend of the two has this speed, or comes nearest to it.
    fn share_for(self, speed: f32, other: Self) -> f32 {
        let [short, over] = [self, other].map(|it| speed * it.seconds - it.distance);
        match short * over < 0.0 {
            true => short / (short - over),
            false => f32::from((over / other.seconds).abs() < (short / self.seconds).abs()),
        }
    }
}
