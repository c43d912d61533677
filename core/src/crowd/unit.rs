//! One unit's record, which the GPU reads as it is.

use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, Quat, Vec3, Vec4};
use half::f16;

use super::playback::{Playback, TICKS_PER_SECOND};
use super::{CharacterId, Play, UnitId};
use crate::{ClipId, JointId};

/// A unit to spawn. Start with [`new`](Self::new) and set the fields.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Spawn {
    /// The character that the unit is an instance of.
    pub character: CharacterId,
    /// The position, in metres from the crowd's origin.
    pub position: Vec3,
    /// The rotation of the character's model space.
    pub rotation: Quat,
    /// The scale, in metres for each unit of model space, from 0.0001 to 65,000. It is stored to
    /// within 0.05%.
    pub scale: f32,
    /// An sRGB colour that multiplies the materials' colours.
    pub tint: [u8; 3],
    /// One bit for each layer that the unit is in. A unit in no layer is not drawn.
    pub layers: u32,
    /// The clip that the unit starts with, and how it is played.
    pub play: Play,
    /// Another unit, the carrier, and the joint of it to attach this unit to. The position,
    /// rotation and scale are then relative to that joint, and this unit is removed with its
    /// carrier.
    pub attachment: Option<(UnitId, JointId)>,
}

impl Spawn {
    /// An untinted unit in the first layer, which loops its character's first clip.
    pub fn new(character: CharacterId, position: Vec3) -> Self {
        Self {
            character,
            position,
            rotation: Quat::IDENTITY,
            scale: 1.0,
            tint: [255; 3],
            layers: 1,
            play: Play::looped(ClipId(0)),
            attachment: None,
        }
    }
}

/// A unit's state. 64 bytes, in a private layout that `UnitRecord` in `farfield-vk` mirrors.
///
/// ```text
/// position 12 │ character, flags, fade 4 │ rotation 8 │ offset to start 6, scale 2
/// rotation to start 4 │ tint 4 │ layers 4 │ start 4 │ current clip 8 │ previous clip 8
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Unit {
    pub(super) position: Vec3,
    pub(super) character: u8,
    flags: u8,
    fade_milliseconds: u16,
    rotation: [i16; 4],
    /// The offset from the position to where the unit was when the step began, as half floats. For
    /// an attached unit, the first element is the joint instead.
    offset_to_start: [u16; 3],
    pub(super) scale: u16,
    /// The rotation back to the unit's orientation when the step began, as a quaternion's x, y and
    /// z in 10 bits each. For an attached unit, this is the carrier's slot instead.
    rotation_to_start: u32,
    pub(super) tint: [u8; 3],
    reserved: u8,
    pub(super) layers: u32,
    /// The low bits of the tick at which the current clip began.
    start: u32,
    pub(super) current: Playback,
    pub(super) previous: Playback,
}

impl Unit {
    const ALIVE: u8 = 1;
    const ATTACHED: u8 = 2;

    /// The position that was last set, relative to the crowd's origin or to the joint that the unit
    /// is attached to.
    pub fn position(&self) -> Vec3 {
        self.position
    }

    /// The rotation that was last set.
    pub fn rotation(&self) -> Quat {
        Quat::from_vec4(Vec4::from(self.rotation.map(f32::from)).normalize_or(Vec4::W))
    }

    /// The unit's uniform scale.
    pub fn scale(&self) -> f32 {
        f16::from_bits(self.scale).to_f32()
    }

    /// The unit's sRGB tint.
    pub fn tint(&self) -> [u8; 3] {
        self.tint
    }

    /// One bit for each layer that the unit is in.
    pub fn layers(&self) -> u32 {
        self.layers
    }

    /// The clip that the unit was last told to play.
    pub fn clip(&self) -> ClipId {
        self.current.clip()
    }

    pub(super) fn new(spawn: &Spawn, playback: Playback, now: u64) -> Self {
        let mut unit = Self {
            position: spawn.position,
            character: spawn.character.slot,
            flags: Self::ALIVE,
            tint: spawn.tint,
            layers: spawn.layers,
            start: now as u32,
            current: playback,
            previous: playback.rewound(),
            ..Self::zeroed()
        };
        unit.set_rotation(spawn.rotation);
        unit.set_scale(spawn.scale);
        if let Some((carrier, joint)) = spawn.attachment {
            unit.flags |= Self::ATTACHED;
            (unit.rotation_to_start, unit.offset_to_start[0]) = (carrier.slot, joint.0 as u16);
        }
        unit
    }

    #[inline]
    pub(super) fn is_alive(&self) -> bool {
        self.flags & Self::ALIVE != 0
    }

    /// The carrier's slot and the joint, if the unit is attached.
    #[inline]
    pub(super) fn attachment(&self) -> Option<(u32, JointId)> {
        (self.flags & Self::ATTACHED != 0)
            .then(|| (self.rotation_to_start, JointId(self.offset_to_start[0].into())))
    }

    #[inline]
    pub(super) fn set_rotation(&mut self, rotation: Quat) {
        // Adding 1.5 × 2²³ leaves the nearest integer in the low bits, with no branch to saturate.
        let biased = Vec4::from(rotation) * 32000.0 + 12_582_912.0;
        self.rotation = biased.to_array().map(|x| x.to_bits() as i16);
    }

    pub(super) fn set_scale(&mut self, scale: f32) {
        self.scale = f16::from_f32(scale).to_bits();
    }

    /// Moves the unit, and remembers where it was when the step began. The unit must not be
    /// attached.
    pub(super) fn interpolate_to(&mut self, position: Vec3, rotation: Quat) {
        let (from, from_rotation) = self.interpolated(1.0);
        let offset_to_start = (from - position).to_array().map(f16::from_f32);
        self.offset_to_start =
            offset_to_start.map(|way| if way.is_finite() { way.to_bits() } else { 0 });
        let rotation_to_start = rotation.conjugate() * from_rotation;
        let [x, y, z] = (rotation_to_start.xyz() * 511_f32.copysign(rotation_to_start.w))
            .round()
            .as_ivec3()
            .to_array();
        self.rotation_to_start = (x & 0x3ff | (y & 0x3ff) << 10 | (z & 0x3ff) << 20) as u32;
        self.position = position;
        self.set_rotation(rotation);
    }

    #[inline]
    pub(super) fn stop_interpolating(&mut self) {
        if self.attachment().is_none() {
            (self.offset_to_start, self.rotation_to_start) = ([0; 3], 0);
        }
    }

    /// The unit's position and rotation when the fraction `lag` of the step remains.
    fn interpolated(&self, lag: f32) -> (Vec3, Quat) {
        if self.attachment().is_some()
            || (self.offset_to_start, self.rotation_to_start) == ([0; 3], 0)
        {
            return (self.position, self.rotation());
        }
        let offset_to_start =
            Vec3::from(self.offset_to_start.map(|way| f16::from_bits(way).to_f32()));
        let axis =
            Vec3::from([22, 12, 2].map(|up| ((self.rotation_to_start << up) as i32 >> 22) as f32))
                / 511.0;
        let rotation_to_start = axis.extend((1.0 - axis.length_squared()).max(0.0).sqrt());
        let rotation_to_start = Quat::from_vec4(Vec4::W.lerp(rotation_to_start, lag).normalize());
        (self.position + offset_to_start * lag, self.rotation() * rotation_to_start)
    }

    /// The transform from the unit's model space to the crowd's space, or to its joint's space if
    /// it is attached.
    pub(super) fn transform(&self, lag: f32) -> Affine3A {
        let (position, rotation) = self.interpolated(lag);
        Affine3A::from_scale_rotation_translation(Vec3::splat(self.scale()), rotation, position)
    }

    /// The number of ticks since the current clip began.
    pub(super) fn age(&self, now: u64) -> u64 {
        (now as u32).wrapping_sub(self.start).into()
    }

    pub(super) fn play(&mut self, playback: Playback, fade_seconds: f32, now: u64) {
        let age = self.age(now);
        let is_over = self.current.end().is_some_and(|end| age >= end);
        let skips_current = self.current.returns() && (is_over || playback.returns());
        self.previous = if skips_current { self.previous } else { self.current }.rebased(age);
        (self.current, self.start) = (playback, now as u32);
        self.fade_milliseconds = (fade_seconds * 1e3).round() as u16;
    }

    /// Moves the unit's start time later, without changing its pose.
    pub(super) fn rebase(&mut self, ticks: u64) {
        (self.current, self.previous) = (self.current.rebased(ticks), self.previous.rebased(ticks));
        self.start = self.start.wrapping_add(ticks as u32);
    }

    /// The blend weight of the current clip. The previous clip has the rest.
    pub(super) fn weight(&self, age: u64) -> f32 {
        let fade = u64::from(self.fade_milliseconds) * TICKS_PER_SECOND / 1000;
        let ramp = |ticks: u64| if ticks >= fade { 1.0 } else { ticks as f32 / fade as f32 };
        let end = self.current.end().filter(|_| self.current.returns());
        ramp(age).min(1.0 - end.and_then(|end| age.checked_sub(end)).map_or(0.0, ramp))
    }
}
