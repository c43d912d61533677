//! Finds where a simplified [layer](super::layers) is on the wrong side of its source.

use glam::Vec3;

use super::{Bvh, Hit, Ray, Surface};

/// A surface that another must stay on one side of.
pub(super) struct Limit<'a> {
    surface: &'a Surface,
    bvh: &'a Bvh,
    /// It is 1 if the other belongs in front, and -1 if behind.
    side: f32,
    /// The length of the rays.
    reach: f32,
    /// A point near each corner, with the normal there.
    spots: Vec<(Vec3, Vec3)>,
}

impl<'a> Limit<'a> {
    pub(super) fn new(surface: &'a Surface, bvh: &'a Bvh, side: f32, reach: f32) -> Self {
        let (mut is_tested, mut spots) = (vec![false; surface.corners.len()], Vec::new());
        for &triangle in &surface.triangles {
            for corner in triangle.map(|corner| corner as usize) {
                if !std::mem::replace(&mut is_tested[corner], true) {
                    let point =
                        inside(surface.corners[corner].position, surface.centroid(triangle));
                    spots.push((point, surface.area_vector(triangle).normalize_or_zero()));
                }
            }
        }
        Self { surface, bvh, side, reach, spots }
    }

    /// Those of the `triangles` of `other` that are on the wrong side somewhere, each with how far.
    /// `bvh` holds just these triangles.
    pub(super) fn crossings(
        &self,
        other: &Surface,
        triangles: &[[u32; 3]],
        bvh: &Bvh,
    ) -> Vec<([u32; 3], f32)> {
        let mut crossings = Vec::new();
        for &(origin, normal) in &self.spots {
            let hit = self.cast(other, bvh, Ray { origin, direction: normal * -self.side }, normal);
            let hit = hit.filter(|_| !self.is_hidden(origin, normal));
            crossings.extend(hit.map(|hit| (hit.triangle, hit.distance)));
        }
        for &triangle in triangles {
            let ([a, b, c], normal) =
                (other.points(triangle), other.area_vector(triangle).normalize_or_zero());
            for point in [a.midpoint(b), b.midpoint(c), c.midpoint(a)] {
                let origin = inside(point, (a + b + c) / 3.0);
                let ray = Ray { origin, direction: normal * self.side };
                let hit = self.cast(self.surface, self.bvh, ray, normal);
                let hit = hit.filter(|_| !self.is_hidden(origin, normal));
                crossings.extend(hit.map(|hit| (triangle, hit.distance)));
            }
        }
        crossings
    }

    /// The nearest hit on a triangle that faces the same way as `normal`.
    fn cast(&self, surface: &Surface, bvh: &Bvh, ray: Ray, normal: Vec3) -> Option<Hit> {
        bvh.cast_within(ray, self.reach, |hit| {
            hit.distance > self.reach * 1e-3 && surface.area_vector(hit.triangle).dot(normal) > 0.0
        })
    }

    /// Whether a point of a base is inside a body, where it has no say.
    fn is_hidden(&self, origin: Vec3, normal: Vec3) -> bool {
        let outwards = Ray { origin, direction: normal };
        self.side < 0.0 && self.cast(self.surface, self.bvh, outwards, normal).is_some()
    }
}

/// Moves a point on the edge of a triangle towards its `middle`, so that a ray cannot slip past.
fn inside(point: Vec3, middle: Vec3) -> Vec3 {
    point.lerp(middle, 0.02)
}
