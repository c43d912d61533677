//! Casts rays at a surface and measures distances to it, through the runtime's bounding volume
//! hierarchy.

use farfield_core::collision::bvh::{self, Aabb, BoxRay, Node, Vec3x4, lanes};
use glam::{Vec3, Vec4};

use super::Surface;
use super::wide::{Intersections, Triangles};

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct Ray {
    pub(crate) origin: Vec3,
    pub(crate) direction: Vec3,
}

/// Where a ray meets a triangle.
#[derive(Clone, Copy)]
pub(crate) struct Hit {
    pub(crate) triangle: [u32; 3],
    /// Barycentric coordinates.
    pub(crate) barycentrics: Vec3,
    pub(crate) distance: f32,
    pub(crate) from_front: bool,
}

/// A surface's triangles in a tree, four to a leaf so that each leaf takes one SIMD test.
pub(crate) struct Bvh {
    tree: bvh::Bvh,
    leaves: Vec<Leaf>,
}

/// Four triangles. A leaf with fewer repeats them.
struct Leaf {
    triangles: Triangles,
    corners: [[u32; 3]; 4],
}

impl Bvh {
    pub(crate) fn new(surface: &Surface) -> Self {
        let boxes = surface.triangles.iter().map(|&it| Aabb::of_triangle(surface.points(it)));
        let (tree, order) = bvh::Bvh::new(boxes, 4);
        let leaf = |indices: &[u32]| {
            let corners =
                [0, 1, 2, 3].map(|lane| surface.triangles[indices[lane % indices.len()] as usize]);
            let points = [0, 1, 2].map(|corner| {
                Vec3x4::new(corners.map(|triangle| surface.points(triangle)[corner]))
            });
            Leaf { triangles: Triangles(points), corners }
        };
        Self { tree, leaves: order.chunks(4).map(leaf).collect() }
    }

    /// The nearest hit that `stops` the ray.
    pub(crate) fn cast(&self, ray: Ray, stops: impl Fn(&Hit) -> bool) -> Option<Hit> {
        self.cast_within(ray, f32::INFINITY, stops)
    }

    /// Like [`cast`](Self::cast), no farther than `reach`.
    pub(crate) fn cast_within(
        &self,
        ray: Ray,
        reach: f32,
        stops: impl Fn(&Hit) -> bool,
    ) -> Option<Hit> {
        self.cast_until(ray, reach, 0.0, stops)
    }

    /// Whether the ray meets anything.
    pub(crate) fn blocks(&self, ray: Ray) -> bool {
        self.cast_until(ray, f32::INFINITY, f32::MAX, |_| true).is_some()
    }

    /// The distance from the farthest of the points to the surface, or `at_least` if that is more.
    pub(crate) fn farthest(&self, points: impl IntoIterator<Item = Vec3>, at_least: f32) -> f32 {
        let farther = |most: f32, point: Vec3| {
            let point = Vec3x4::splat(point);
            let to_boxes = |node: &Node| node.distances_squared(point);
            let nearer = |leaf: usize, best: f32| {
                best.min(self.leaves[leaf].triangles.distance_squared(point).min_element())
            };
            // For most points the search ends early, at a triangle that is nearer than the farthest
            // distance so far.
            most.max(self.tree.search(f32::INFINITY, most, to_boxes, nearer))
        };
        points.into_iter().fold(at_least * at_least, farther).sqrt()
    }

    fn cast_until(
        &self,
        ray: Ray,
        reach: f32,
        enough: f32,
        stops: impl Fn(&Hit) -> bool,
    ) -> Option<Hit> {
        let (origin, direction) = (Vec3x4::splat(ray.origin), Vec3x4::splat(ray.direction));
        let boxes = BoxRay::new(ray.origin, ray.direction, Vec3::ZERO);
        let mut nearest = None;
        let nearer = |leaf: usize, mut best: f32| {
            let leaf = &self.leaves[leaf];
            let Intersections { distance, barycentrics: [u, v], facing } =
                leaf.triangles.intersect(origin, direction);
            for lane in lanes(distance.cmplt(Vec4::splat(best)).bitmask()) {
                let barycentrics = Vec3::new(1.0 - u[lane] - v[lane], u[lane], v[lane]);
                let hit = Hit {
                    triangle: leaf.corners[lane],
                    barycentrics,
                    distance: distance[lane],
                    from_front: facing[lane] > 0.0,
                };
                if hit.distance < best && stops(&hit) {
                    (best, nearest) = (hit.distance, Some(hit));
                }
            }
            best
        };
        self.tree.search(reach, enough, |node| node.entries(&boxes), nearer);
        nearest
    }
}

impl Surface {
    /// The corners, and the middles of the edges and triangles.
    pub(crate) fn sample_points(&self) -> impl Iterator<Item = Vec3> {
        let middles = self.triangles.iter().flat_map(|&triangle| {
            let [a, b, c] = self.points(triangle);
            [(a + b + c) / 3.0, a.midpoint(b), b.midpoint(c), c.midpoint(a)]
        });
        middles.chain(self.corners.iter().map(|corner| corner.position))
    }
}
