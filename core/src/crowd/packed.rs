//! The compact forms of a unit's rotation, and of the part of its position that an `f32` lacks.
//! `playback.glsl` unpacks them in the same way.

use glam::{DVec3, IVec3, Quat, Vec3, Vec3A, Vec4};

/// The integer that stands for one in a packed rotation.
pub(super) const ROTATION_ONE: f32 = 32000.0;

/// The steps into which a remainder divides the gap between two `f32` values. X and Z have ten bits
/// and Y four, since worlds are far wider than they are high.
pub(super) const REMAINDER_STEPS: Vec3A = Vec3A::new(1024.0, 16.0, 1024.0);

/// Adding 1.5 × 2²³ to a float leaves the nearest integer in its low bits, with no branch to
/// saturate.
pub(super) const ROUNDING: f32 = 12_582_912.0;

/// Packs a rotation as its modified Rodrigues parameters, which are about as precise at every angle.
/// They lack the sign of the quaternion's `w`.
#[inline]
pub(super) fn pack_rotation(rotation: Quat) -> [i16; 3] {
    let all = Vec4::from(rotation);
    let biased = all * (ROTATION_ONE / (all.length() + all.w.abs())) + ROUNDING;
    biased.truncate().to_array().map(|x| x.to_bits() as i16)
}

#[inline]
pub(super) fn unpack_rotation(packed: [i16; 3], is_w_negative: bool) -> Quat {
    let parameters = Vec3::from(packed.map(f32::from)) / ROTATION_ONE;
    let square = parameters.length_squared();
    let w = if is_w_negative { square - 1.0 } else { 1.0 - square };
    Quat::from_vec4((parameters * 2.0).extend(w) / (1.0 + square))
}

/// The length of one step of a remainder, along each axis.
#[inline]
fn remainder_step(rounded: Vec3) -> Vec3A {
    let power_of_two = rounded.to_array().map(|x| f32::from_bits(x.to_bits() & 0x7f80_0000));
    Vec3A::from(power_of_two) * (f32::EPSILON / REMAINDER_STEPS)
}

/// Splits a position into the nearest `f32` position, and 24 bits for what remains.
#[inline]
pub(super) fn split_position(position: DVec3) -> (Vec3, [u8; 3]) {
    let rounded = position.as_vec3();
    let step = remainder_step(rounded).max(Vec3A::splat(f32::MIN_POSITIVE));
    let steps = (position - rounded.as_dvec3()).as_vec3a() / step;
    let biased = steps.min(REMAINDER_STEPS / 2.0 - 1.0) + ROUNDING;
    let [x, y, z] = biased.to_array().map(f32::to_bits);
    let [bytes @ .., _] = (x & 0x3ff | (y & 0xf) << 10 | z << 14).to_le_bytes();
    (rounded, bytes)
}

#[inline]
pub(super) fn join_position(rounded: Vec3, [a, b, c]: [u8; 3]) -> DVec3 {
    let bits = i32::from_le_bytes([a, b, c, 0]);
    let steps = IVec3::new(bits << 22 >> 22, bits << 18 >> 28, bits << 8 >> 22);
    rounded.as_dvec3() + (steps.as_vec3a() * remainder_step(rounded)).as_dvec3()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rotations_and_far_positions_come_back_closely() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut number = || rng.f64() * 2.0 - 1.0;
        for _ in 0..10_000 {
            let rotation = Quat::from_array([(); 4].map(|()| number() as f32)).normalize();
            let found = unpack_rotation(pack_rotation(rotation), rotation.w < 0.0);
            assert!(found.abs_diff_eq(rotation, 6e-5), "{rotation} became {found}");

            let position = DVec3::new(number() * 6e4, number() * 1e3, number() * 6e4);
            let (rounded, remainder) = split_position(position);
            assert!(join_position(rounded, remainder).abs_diff_eq(position, 4e-6), "{position}");
        }
        assert_eq!(split_position(DVec3::new(0.0, -2.5, 1e6)).1, [0; 3]);
    }
}
