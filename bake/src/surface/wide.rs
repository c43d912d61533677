//! The tests of rays and points against four triangles at once.

use farfield_core::collision::bvh::Vec3x4;
use glam::Vec4;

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
