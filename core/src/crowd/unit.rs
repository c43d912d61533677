//! One unit's record, which the GPU reads as it is.

use bytemuck::{Pod, Zeroable};
use glam::{DAffine3, DVec3, Quat, Vec3, Vec4};
use half::f16;

use super::packed::{join_position, pack_rotation, split_position, unpack_rotation};
use super::playback::Playback;
use super::track::Track;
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
    /// An sRGB colour that multiplies the materials' colours, where the character
    /// [takes a tint](crate::character::Character::styles).
    pub tint: [u8; 3],
    /// One bit for each layer that the unit is in. A unit in no layer is not drawn.
    pub layers: u32,
    /// The clip that the unit starts with, and how it is played.
    pub play: Play,
    /// Another unit, the carrier, and the joint of it to attach this unit to. The position,
    /// rotation and scale are then relative to that joint, and this unit is removed with its
    /// carrier.
    pub attachment: Option<(UnitId, JointId)>,
    /// A position that replaces `position`, for a unit that is kilometres from the crowd's origin.
    pub precise_position: Option<DVec3>,
    /// One bit for each [variant mesh](crate::character::Character::variant_named) that the unit
    /// shows. By default it shows all.
    pub variants: u32,
    /// Whether the unit casts shadows, as it does by default.
    pub casts_shadow: bool,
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
            precise_position: None,
            variants: !0,
            casts_shadow: true,
        }
    }

    /// Like [`new`](Self::new), with a [`precise_position`](Self::precise_position).
    pub fn precise(character: CharacterId, position: DVec3) -> Self {
        Self { precise_position: Some(position), ..Self::new(character, position.as_vec3()) }
    }
}

/// A unit's state. 64 bytes, in a private layout that `UnitRecord` in `farfield-vk` mirrors, and that
/// saved crowds hold.
///
/// ```text
/// position 12 │ remainder 3, flags 1 │ rotation 6, fade 2 │ offset to start 6, scale 2
/// rotation to start 4 │ tint 3, character 1 │ layers 4 │ start 4 │ current clip 8 │ previous clip 8
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Unit {
    pub(super) position: Vec3,
    /// What `position` lacks of a precise position.
    remainder: [u8; 3],
    flags: u8,
    rotation: [i16; 3],
    fade_milliseconds: u16,
    /// The offset from the position to where the unit was when the step began, as half floats. For
    /// an attached unit, the first element is the joint instead.
    offset_to_start: [u16; 3],
    pub(super) scale: u16,
    /// The rotation back to the unit's orientation when the step began, as a quaternion's x, y and
    /// z in 10 bits each. For an attached unit, this is the carrier's slot instead.
    rotation_to_start: u32,
    pub(super) tint: [u8; 3],
    pub(super) character: u8,
    pub(super) layers: u32,
    /// This and the two playbacks are those of the unit's main [`Track`].
    start: u32,
    current: Playback,
    previous: Playback,
}

impl Unit {
    const ALIVE: u8 = 1;
    const ATTACHED: u8 = 2;
    const NEGATIVE_W: u8 = 4;
    pub(super) const SHADOWLESS: u8 = 8;
    /// The fade had ended at the main track's start time.
    pub(super) const FADED_IN: u8 = 16;
    /// This and the next two flags say which of the unit's [side records](super::side) count.
    pub(super) const MIXED: u8 = 32;
    pub(super) const OVERLAID: u8 = 64;
    pub(super) const HIDES_VARIANTS: u8 = 128;

    /// The position that was last set, relative to the crowd's origin or to the joint that the unit
    /// is attached to.
    pub fn position(&self) -> Vec3 {
        self.position
    }

    /// Like [`position`](Self::position), and a thousand times as precise along X and Z: to four
    /// micrometres within 65 km of the crowd's origin.
    #[inline]
    pub fn precise_position(&self) -> DVec3 {
        join_position(self.position, self.remainder)
    }

    /// The rotation that was last set.
    #[inline]
    pub fn rotation(&self) -> Quat {
        unpack_rotation(self.rotation, self.has(Self::NEGATIVE_W))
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

    /// Whether the unit casts shadows.
    pub fn casts_shadow(&self) -> bool {
        !self.has(Self::SHADOWLESS)
    }

    /// The clip that the unit was last told to play. [`Crowd::playing`](super::Crowd::playing) says
    /// what it plays now.
    pub fn clip(&self) -> ClipId {
        if self.previous.was_returned_from() { self.previous } else { self.current }.clip()
    }

    /// A unit with neither clips nor variants.
    pub(super) fn new(spawn: &Spawn) -> Self {
        let (position, remainder) =
            spawn.precise_position.map_or((spawn.position, [0; 3]), split_position);
        let Spawn { tint, layers, .. } = *spawn;
        let (character, flags) = (spawn.character.slot, Self::ALIVE);
        let mut unit = Self { character, flags, tint, layers, ..Self::zeroed() };
        unit.place(position, remainder, spawn.rotation);
        unit.set_scale(spawn.scale);
        unit.set(Self::SHADOWLESS, !spawn.casts_shadow);
        if let Some((carrier, joint)) = spawn.attachment {
            unit.attach(carrier.slot, joint);
        }
        unit
    }

    /// Whether any of these flags is set.
    #[inline]
    pub(super) fn has(&self, flags: u8) -> bool {
        self.flags & flags != 0
    }

    #[inline]
    pub(super) fn set(&mut self, flag: u8, is_on: bool) {
        self.flags = self.flags & !flag | if is_on { flag } else { 0 };
    }

    #[inline]
    pub(super) fn is_alive(&self) -> bool {
        self.has(Self::ALIVE)
    }

    pub(super) fn attach(&mut self, carrier: u32, joint: JointId) {
        self.set(Self::ATTACHED, true);
        (self.rotation_to_start, self.offset_to_start[0]) = (carrier, joint.0 as u16);
    }

    /// The carrier's slot and the joint, if the unit is attached.
    #[inline]
    pub(super) fn attachment(&self) -> Option<(u32, JointId)> {
        self.has(Self::ATTACHED)
            .then(|| (self.rotation_to_start, JointId(self.offset_to_start[0].into())))
    }

    #[inline]
    pub(super) fn place(&mut self, position: Vec3, remainder: [u8; 3], rotation: Quat) {
        self.place_packed(position, remainder, pack_rotation(rotation), rotation.w < 0.0);
    }

    #[inline]
    pub(super) fn place_packed(
        &mut self,
        position: Vec3,
        remainder: [u8; 3],
        rotation: [i16; 3],
        is_w_negative: bool,
    ) {
        (self.position, self.remainder, self.rotation) = (position, remainder, rotation);
        self.set(Self::NEGATIVE_W, is_w_negative);
    }

    pub(super) fn set_scale(&mut self, scale: f32) {
        self.scale = f16::from_f32(scale).to_bits();
    }

    /// Moves the unit, and remembers where it was when the step began. The unit must not be
    /// attached.
    pub(super) fn interpolate_to(&mut self, position: Vec3, remainder: [u8; 3], rotation: Quat) {
        let (from, from_rotation) = self.interpolated(1.0);
        let offset_to_start =
            (from - join_position(position, remainder)).as_vec3().to_array().map(f16::from_f32);
        self.offset_to_start =
            offset_to_start.map(|way| if way.is_finite() { way.to_bits() } else { 0 });
        let rotation_to_start = rotation.conjugate() * from_rotation;
        let [x, y, z] = (rotation_to_start.xyz() * 511_f32.copysign(rotation_to_start.w))
            .round()
            .as_ivec3()
            .to_array();
        self.rotation_to_start = (x & 0x3ff | (y & 0x3ff) << 10 | (z & 0x3ff) << 20) as u32;
        self.place(position, remainder, rotation);
    }

    #[inline]
    pub(super) fn stop_interpolating(&mut self) {
        if self.attachment().is_none() {
            (self.offset_to_start, self.rotation_to_start) = ([0; 3], 0);
        }
    }

    /// The unit's position and rotation when the fraction `lag` of the step remains.
    fn interpolated(&self, lag: f32) -> (DVec3, Quat) {
        if self.attachment().is_some()
            || (self.offset_to_start, self.rotation_to_start) == ([0; 3], 0)
        {
            return (self.precise_position(), self.rotation());
        }
        let offset_to_start =
            Vec3::from(self.offset_to_start.map(|way| f16::from_bits(way).to_f32()));
        let axis =
            Vec3::from([22, 12, 2].map(|up| ((self.rotation_to_start << up) as i32 >> 22) as f32))
                / 511.0;
        let rotation_to_start = axis.extend((1.0 - axis.length_squared()).max(0.0).sqrt());
        let rotation_to_start = Quat::from_vec4(Vec4::W.lerp(rotation_to_start, lag).normalize());
        (
            self.precise_position() + (offset_to_start * lag).as_dvec3(),
            self.rotation() * rotation_to_start,
        )
    }

    /// The transform from the unit's model space to the crowd's space, or to its joint's space if
    /// it is attached.
    pub(super) fn transform(&self, lag: f32) -> DAffine3 {
        let ((position, rotation), scale) = (self.interpolated(lag), f64::from(self.scale()));
        let rotation = rotation.as_dquat().normalize();
        DAffine3::from_scale_rotation_translation(DVec3::splat(scale), rotation, position)
    }

    /// The unit's main track, without its mix.
    pub(super) fn plain_track(&self) -> Track {
        let Self { start, fade_milliseconds, current, previous, .. } = *self;
        Track { start, fade_milliseconds, current, previous, ..Track::zeroed() }
    }

    pub(super) fn set_plain_track(&mut self, track: &Track) {
        let Track { start, fade_milliseconds, current, previous, .. } = *track;
        *self = Self { start, fade_milliseconds, current, previous, ..*self };
    }
}
