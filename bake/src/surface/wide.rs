//! Four vectors at once, and the tests of rays and points against four triangles.

use std::ops::{Mul, Sub};

use glam::{Vec3, Vec4};

/// Four 3D vectors, as their X, Y and Z coordinates.
#[derive(Clone, Copy)]
pub(super) struct Vec3x4(pub(super) [Vec4; 3]);

impl Vec3x4 {
    pub(super) fn new(vectors: [Vec3; 4]) -> Self {
        Self([0, 1, 2].map(|axis| vectors.map(|vector| vector[axis]).into()))
    }

    pub(super) fn splat(vector: Vec3) -> Self {
        Self([Vec4::splat(vector.x), Vec4::splat(vector.y), Vec4::splat(vector.z)])
    }

    pub(super) fn zip(self, other: Self, combine: impl Fn(Vec4, Vec4) -> Vec4) -> Self {
        let (Self([x, y, z]), Self([u, v, w])) = (self, other);
        Self([combine(x, u), combine(y, v), combine(z, w)])
    }

    pub(super) fn dot(self, other: Self) -> Vec4 {
        let Self([x, y, z]) = self.zip(other, Vec4::mul);
        x + y + z
    }

    fn cross(self, other: Self) -> Self {
        let (Self([x, y, z]), Self([u, v, w])) = (self, other);
        Self([y * w - z * v, z * u - x * w, x * v - y * u])
    }
}

impl Sub for Vec3x4 {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.zip(other, Vec4::sub)
    }
}

/// The corners of four triangles.
pub(super) struct Triangles(pub(super) [Vec3x4; 3]);

/// Where a ray meets the planes of four triangles.
pub(super) struct Intersections {
    /// The distance along the ray, which is infinite where the ray misses the triangle.
    pub(super) distance: Vec4,
    /// The barycentric weights of the second and third corners.
    pub(super) barycentrics: [Vec4; 2],
    /// Above zero where the ray comes from the front.
    pub(super) facing: Vec4,
}

impl Triangles {
    /// Intersects a ray with the four triangles (Möller and Trumbore 1997).
    #[inline]
    pub(super) fn intersect(&self, origin: Vec3x4, direction: Vec3x4) -> Intersections {
        let [a, b, c] = self.0;
        let (one, two, offset) = (b - a, c - a, origin - a);
        let (across, up) = (direction.cross(two), offset.cross(one));
        let facing = one.dot(across);
        let (u, v, distance) =
            (offset.dot(across) / facing, direction.dot(up) / facing, two.dot(up) / facing);
        let inside = u.cmpge(Vec4::ZERO) & v.cmpge(Vec4::ZERO) & (u + v).cmple(Vec4::ONE);
        let distance = Vec4::select(inside & distance.cmpgt(Vec4::ZERO), distance, Vec4::INFINITY);
        Intersections { distance, barycentrics: [u, v], facing }
    }

    #[inline]
    pub(super) fn distance_squared(&self, point: Vec3x4) -> Vec4 {
        let [a, b, c] = self.0;
        let (normal, tiny) = ((b - a).cross(c - a), Vec4::splat(f32::MIN_POSITIVE));
        let length = normal.dot(normal).sqrt().max(tiny);
        let normal = normal.zip(normal, |coordinate, _| coordinate / length);
        let (mut to_edges, mut within_edges) = (Vec4::INFINITY, Vec4::INFINITY);
        for (from, to) in [(a, b), (b, c), (c, a)] {
            let (edge, offset) = (to - from, point - from);
            let along =
                (offset.dot(edge) / edge.dot(edge).max(tiny)).max(Vec4::ZERO).min(Vec4::ONE);
            let gap = offset.zip(edge, |offset, edge| offset - edge * along);
            to_edges = to_edges.min(gap.dot(gap));
            within_edges = within_edges.min(edge.cross(offset).dot(normal));
        }
        let height = (point - a).dot(normal);
        Vec4::select(within_edges.cmpgt(Vec4::ZERO), height * height, to_edges)
    }
}
