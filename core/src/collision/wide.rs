//! Four vectors at once, for SIMD tests of four boxes or four triangles.

use std::ops::{Mul, Sub};

use glam::{Vec3, Vec4};

/// Four 3D vectors, as their X, Y and Z coordinates.
#[derive(Clone, Copy, Debug)]
pub struct Vec3x4(pub [Vec4; 3]);

impl Vec3x4 {
    /// One vector in each lane.
    #[inline]
    pub fn new([a, b, c, d]: [Vec3; 4]) -> Self {
        Self([
            Vec4::new(a.x, b.x, c.x, d.x),
            Vec4::new(a.y, b.y, c.y, d.y),
            Vec4::new(a.z, b.z, c.z, d.z),
        ])
    }

    /// The same vector in every lane.
    #[inline]
    pub fn splat(vector: Vec3) -> Self {
        Self([Vec4::splat(vector.x), Vec4::splat(vector.y), Vec4::splat(vector.z)])
    }

    /// Combines two sets of vectors, one coordinate at a time.
    #[inline]
    pub fn zip(self, other: Self, combine: impl Fn(Vec4, Vec4) -> Vec4) -> Self {
        let (Self([x, y, z]), Self([u, v, w])) = (self, other);
        Self([combine(x, u), combine(y, v), combine(z, w)])
    }

    /// The dot product in each lane.
    #[inline]
    pub fn dot(self, other: Self) -> Vec4 {
        let Self([x, y, z]) = self.zip(other, Vec4::mul);
        x + y + z
    }

    /// The cross product in each lane.
    #[inline]
    pub fn cross(self, other: Self) -> Self {
        let (Self([x, y, z]), Self([u, v, w])) = (self, other);
        Self([y * w - z * v, z * u - x * w, x * v - y * u])
    }

    #[inline]
    pub(super) fn lane(&self, lane: usize) -> Vec3 {
        let Self([x, y, z]) = self;
        Vec3::new(x[lane], y[lane], z[lane])
    }

    pub(super) fn set_lane(&mut self, lane: usize, vector: Vec3) {
        let Self([x, y, z]) = self;
        [x[lane], y[lane], z[lane]] = vector.into();
    }
}

impl Sub for Vec3x4 {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        self.zip(other, Vec4::sub)
    }
}

/// The indices of the lanes whose bits are set in a mask.
#[inline]
pub fn lanes(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then_some(mask.trailing_zeros() as usize % 4);
        mask &= mask.wrapping_sub(1);
        lane
    })
}
