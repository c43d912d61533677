//! [Packs](super::packed) the positions and rotations of a whole group at once, with vectors.
//!
//! Everything here is inlined into one function for each instruction set, which a closure would
//! prevent.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, f64x8, u32x16};
use glam::{DVec3, Quat, Vec3};

use super::Unit;
use super::edit::GROUP;
use super::packed::{REMAINDER_STEPS, ROTATION_ONE, ROUNDING};
use crate::ground::PointBatch;

const LANES: usize = 16;

/// A group's transforms in their stored form, as a structure of arrays.
#[repr(align(64))]
pub(super) struct PackedBatch {
    positions: [[f32; GROUP]; 3],
    remainders: [u32; GROUP],
    /// The x and y of each rotation, in 16 bits each.
    rotations_xy: [u32; GROUP],
    /// The z of each rotation in the low 16 bits, and the sign of its w in the highest.
    rotations_zw: [u32; GROUP],
}

impl PackedBatch {
    /// Packs positions relative to `origin`.
    #[inline(always)]
    pub(super) fn new<S: Simd>(
        simd: S,
        positions: &PointBatch,
        origin: DVec3,
        rotations: &[Quat; GROUP],
    ) -> Self {
        let mut packed = Self {
            positions: [[0.0; GROUP]; 3],
            remainders: [0; GROUP],
            rotations_xy: [0; GROUP],
            rotations_zw: [0; GROUP],
        };
        for first in (0..GROUP).step_by(LANES) {
            let lanes = first..first + LANES;
            let mut steps = [u32x16::splat(simd, 0); 3];
            for (axis, values) in positions.axes().into_iter().enumerate() {
                let (rounded, remainder) =
                    split(simd, &values[lanes.clone()], origin[axis], REMAINDER_STEPS[axis]);
                rounded.store_slice(&mut packed.positions[axis][lanes.clone()]);
                steps[axis] = remainder;
            }
            let remainders = steps[0] & 0x3ff | (steps[1] & 0xf) << 10 | steps[2] << 14;
            remainders.store_slice(&mut packed.remainders[lanes.clone()]);

            let (xy, zw) = pack_rotations(simd, bytemuck::cast_slice(&rotations[lanes.clone()]));
            xy.store_slice(&mut packed.rotations_xy[lanes.clone()]);
            zw.store_slice(&mut packed.rotations_zw[lanes]);
        }
        packed
    }

    /// Gives a unit the transform in one lane.
    #[inline(always)]
    pub(super) fn place(&self, lane: usize, unit: &mut Unit) {
        let [x, y, z] = &self.positions;
        let [remainder @ .., _] = self.remainders[lane].to_le_bytes();
        let (xy, zw) = (self.rotations_xy[lane], self.rotations_zw[lane]);
        let rotation = [xy as i16, (xy >> 16) as i16, zw as i16];
        unit.place_packed(Vec3::new(x[lane], y[lane], z[lane]), remainder, rotation, zw >> 31 != 0);
    }
}

/// The nearest `f32` to each coordinate, and in the low bits the steps that remain.
#[inline(always)]
fn split<S: Simd>(simd: S, values: &[f64], origin: f64, steps: f32) -> (f32x16<S>, u32x16<S>) {
    let low = f64x8::from_slice(simd, &values[..LANES / 2]) - origin;
    let high = f64x8::from_slice(simd, &values[LANES / 2..]) - origin;
    let rounded = low.narrow(high);
    let (rounded_low, rounded_high) = rounded.widen();
    let power_of_two = f32x16::from_bits(rounded.to_bits() & 0x7f80_0000);
    let step = (power_of_two * (f32::EPSILON / steps)).max(f32::MIN_POSITIVE);
    let remaining = (low - rounded_low).narrow(high - rounded_high) / step;
    (rounded, (remaining.min(steps / 2.0 - 1.0) + ROUNDING).to_bits())
}

/// Packs sixteen quaternions, which are given number by number.
#[inline(always)]
fn pack_rotations<S: Simd>(simd: S, numbers: &[f32]) -> (u32x16<S>, u32x16<S>) {
    let mut pairs = [(f32x16::splat(simd, 0.0), f32x16::splat(simd, 0.0)); 2];
    for (pair, half) in pairs.iter_mut().zip(numbers.chunks_exact(2 * LANES)) {
        let (low, high) = half.split_at(LANES);
        *pair = f32x16::from_slice(simd, low).deinterleave(f32x16::from_slice(simd, high));
    }
    let ((x, z), (y, w)) =
        (pairs[0].0.deinterleave(pairs[1].0), pairs[0].1.deinterleave(pairs[1].1));
    let length = ((x * x + z * z) + (y * y + w * w)).sqrt();
    let scale = f32x16::splat(simd, ROTATION_ONE) / (length + w.abs());
    let (x, y, z) = (x * scale + ROUNDING, y * scale + ROUNDING, z * scale + ROUNDING);
    let sign = w.simd_lt(0.0).select(u32x16::splat(simd, 1 << 31), u32x16::splat(simd, 0));
    (x.to_bits() & 0xffff | y.to_bits() << 16, z.to_bits() & 0xffff | sign)
}
