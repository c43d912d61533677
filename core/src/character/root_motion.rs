//! The travel and turning that were taken out of a clip.

use bytemuck::{Pod, Zeroable};
use glam::{Quat, Vec3};

use super::Clip;

/// A move in model space, and then a turn about the Y axis at the place that it reaches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct RootMotion {
    /// The move.
    pub travel: Vec3,
    /// The turn in radians, counter-clockwise from above. It may be more than a full circle.
    pub turn: f32,
}

impl RootMotion {
    /// The turn as a rotation.
    pub fn rotation(self) -> Quat {
        Quat::from_rotation_y(self.turn)
    }

    /// This motion, followed by another that starts where this one ends.
    pub(crate) fn then(self, next: Self) -> Self {
        Self { travel: self.travel + self.rotation() * next.travel, turn: self.turn + next.turn }
    }

    /// The motion that undoes this one.
    pub(crate) fn inverse(self) -> Self {
        Self { travel: self.rotation().inverse() * -self.travel, turn: -self.turn }
    }

    /// This motion, `times` times in a row.
    pub(crate) fn repeated(mut self, mut times: u64) -> Self {
        let mut all = Self::default();
        while times > 0 {
            all = if times % 2 == 1 { all.then(self) } else { all };
            (self, times) = (self.then(self), times / 2);
        }
        all
    }
}

impl Clip {
    /// The root motion of one whole play.
    pub fn whole_root_motion(&self) -> RootMotion {
        self.root_motion.last().copied().unwrap_or_default()
    }

    /// The root motion from the clip's start to a position in it, from 0 to 1.
    pub(crate) fn root_motion_at(&self, normalized_time: f64) -> RootMotion {
        let Some(last) = self.root_motion.len().checked_sub(2) else { return Default::default() };
        let place = normalized_time * (last + 1) as f64;
        let index = (place as usize).min(last);
        let ([from, to], share) =
            ([index, index + 1].map(|at| self.root_motion[at]), (place - index as f64) as f32);
        RootMotion {
            travel: from.travel.lerp(to.travel, share),
            turn: from.turn + (to.turn - from.turn) * share,
        }
    }

    /// The length of the path that the root takes in one play.
    pub(crate) fn root_distance(&self) -> f32 {
        self.root_motion.array_windows().map(|[from, to]| from.travel.distance(to.travel)).sum()
    }
}
