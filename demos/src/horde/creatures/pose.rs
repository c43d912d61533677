//! Poses as functions of time: turned joints, legs that reach for the ground, and eased keys.

use std::f32::consts::{PI, TAU};
use std::ops::{Add, Mul};

use farfield_core::glam::{EulerRot, Mat3, Quat, Vec3, vec3};

use super::figure::{Figure, Joint};

pub(super) struct Pose<'a> {
    figure: &'a Figure,
    /// The root's offset from where it rests.
    pub(super) shift: Vec3,
    /// The rotation of each joint, relative to its parent.
    pub(super) rotations: Vec<Quat>,
}

impl<'a> Pose<'a> {
    pub(super) fn at_rest(figure: &'a Figure) -> Self {
        Self { figure, shift: Vec3::ZERO, rotations: vec![Quat::IDENTITY; figure.bones.len()] }
    }

    /// Rotates a joint, in degrees about x, y and z. A positive x bows a spine and swings a limb
    /// back, and a positive z swings a limb towards +x.
    pub(super) fn turn(&mut self, joint: Joint, degrees: impl Into<Vec3>) {
        let radians = degrees.into() * (PI / 180.0);
        self.rotations[joint.0] = Quat::from_euler(EulerRot::YXZ, radians.y, radians.x, radians.z);
    }

    /// A joint's position and rotation in the figure's space.
    pub(super) fn placement(&self, joint: Joint) -> (Vec3, Quat) {
        let (bone, own) = (&self.figure.bones[joint.0], self.rotations[joint.0]);
        let Some(parent) = bone.parent else { return (bone.origin + self.shift, own) };
        let (position, rotation) = self.placement(parent);
        (position + rotation * (bone.origin - self.figure.origin(parent)), rotation * own)
    }

    /// Two-bone inverse kinematics: bends a limb the way it is bent at rest, so that its end lies
    /// `offset` from where it rests, and is level except for `pitch` degrees. The body must be
    /// posed first.
    pub(super) fn plant(&mut self, limb: [Joint; 3], offset: Vec3, pitch: f32) {
        self.reach(limb, offset, pitch, None);
    }

    /// Like [`plant`](Self::plant), but the middle joint bends towards a direction, if one is given.
    pub(super) fn reach(&mut self, limb: [Joint; 3], offset: Vec3, pitch: f32, bend: Option<Vec3>) {
        let [root, middle, end] = limb.map(|joint| self.figure.origin(joint));
        let (upper, lower) = (middle - root, end - middle);
        let rest_hinge = upper.cross(lower).normalize();
        self.rotations[limb[0].0] = Quat::IDENTITY;
        let (from, body) = self.placement(limb[0]);

        let (way, distance) = (end + offset - from).normalize_and_length();
        let distance = distance.min(0.995 * (upper.length() + lower.length()));
        let hinge =
            bend.map_or((body * rest_hinge).reject_from(way), |it| it.cross(way)).normalize();
        let along = (distance + (upper.length_squared() - lower.length_squared()) / distance) / 2.0;
        let aside = (upper.length_squared() - along * along).max(0.0).sqrt();
        let knee = way * along + way.cross(hinge) * aside;

        let frame = |bone: Vec3, hinge: Vec3| {
            Quat::from_mat3(&Mat3::from_cols(bone, hinge, bone.cross(hinge)))
        };
        let rotation_between = |rest: Vec3, posed: Vec3| {
            frame(posed.normalize(), hinge) * frame(rest.normalize(), rest_hinge).inverse()
        };
        let foot = Quat::from_rotation_x(pitch.to_radians());
        let chain = [
            body,
            rotation_between(upper, knee),
            rotation_between(lower, way * distance - knee),
            foot,
        ];
        for (joint, pair) in limb.iter().zip(chain.windows(2)) {
            self.rotations[joint.0] = (pair[0].inverse() * pair[1]).normalize();
        }
    }

    /// Puts a foot where it is at a phase of a gait. It lands at phase 0.
    pub(super) fn tread(&mut self, limb: [Joint; 3], gait: Gait, phase: f32) {
        let phase = phase.rem_euclid(1.0);
        if phase < gait.stance {
            return self.plant(limb, Vec3::Z * gait.sweep * (0.5 - phase / gait.stance), 0.0);
        }
        let swing = (phase - gait.stance) / (1.0 - gait.stance);
        // The foot trails on leaving the ground and overreaches before landing, as its speed
        // carries it.
        let forward = ease(swing) - 0.5 - 0.22 * wave(swing);
        let lift = (PI * swing.powf(0.75)).sin();
        let pitch = 220.0 * gait.lift * lift * (1.0 - 1.4 * swing);
        self.plant(limb, vec3(0.0, gait.lift * lift, gait.sweep * forward), pitch);
    }
}

/// How feet go through one cycle.
#[derive(Clone, Copy)]
pub(super) struct Gait {
    pub(super) seconds: f32,
    /// The share of the cycle that a foot is on the ground.
    pub(super) stance: f32,
    /// How far a foot moves back while it is on the ground. `lift` is how high it is then raised.
    pub(super) sweep: f32,
    pub(super) lift: f32,
}

impl Gait {
    /// How far the body travels in one cycle, if the feet do not slip.
    pub(super) fn stride(self) -> f32 {
        self.sweep / self.stance
    }
}

/// A sine with a period of one.
pub(super) fn wave(phase: f32) -> f32 {
    (phase * TAU).sin()
}

fn ease(share: f32) -> f32 {
    share * share * (3.0 - 2.0 * share)
}

/// Eases from each value to the next, at the times that go with them.
pub(super) fn keyed<T, const N: usize>(time: f32, times: [f32; N], values: [T; N]) -> T
where
    T: Copy + Add<Output = T> + Mul<f32, Output = T>,
{
    let next = times.partition_point(|&key| key <= time).clamp(1, N - 1);
    let share = ease(((time - times[next - 1]) / (times[next] - times[next - 1])).clamp(0.0, 1.0));
    values[next - 1] * (1.0 - share) + values[next] * share
}
