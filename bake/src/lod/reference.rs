//! The source mesh that LODs are measured against, sampled by rays from outside, which is where the
//! camera is whenever a LOD is shown.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3, Vec4Swizzles};

use crate::sampling::quasi_random;
use crate::surface::{Appearance, Bvh, Corner, Hit, MaterialTable, Ray, Surface};

/// Rays are cast until this many times `effort + 2` have hit the mesh.
const HITS: usize = 64;

/// The most rays that are spent for each wanted hit, which matters for a thin mesh.
const MAX_RAYS_PER_HIT: usize = 24;

/// A level must cover this share of the pixels that its source does, over all directions.
const COVERAGE: std::ops::RangeInclusive<f32> = 0.9..=1.12;

/// Maps the unit square evenly onto the unit disc across an axis.
pub(super) fn on_disc(square: Vec2, axis: Vec3) -> Vec3 {
    let (point, (x, y)) =
        (Vec2::from_angle(square.y * TAU) * square.x.sqrt(), axis.any_orthonormal_pair());
    x * point.x + y * point.y
}

/// A point of the source that can be seen.
#[derive(Clone, Copy)]
pub(super) struct Sample {
    pub(super) point: Vec3,
    /// The normal of the point's triangle, on the side that is seen.
    pub(super) normal: Vec3,
    /// The appearance, weighted by the area that the sample stands for, which may be zero.
    pub(super) look: Appearance,
}

pub(super) struct ReferenceMesh<'a> {
    pub(super) source: &'a Surface,
    pub(super) size: f32,
    /// Scales the number of rays and candidates. It runs from 1, for a small mesh that is placed
    /// once, to 16.
    pub(super) effort: usize,
    material_table: &'a MaterialTable<'a>,
    bvh: Bvh,
    /// Rays from all directions, spread evenly over the bounding sphere.
    rays: Vec<Ray>,
    hits: usize,
    pub(super) samples: Vec<Sample>,
}

impl<'a> ReferenceMesh<'a> {
    pub(super) fn new(source: &'a Surface, material_table: &'a MaterialTable, uses: usize) -> Self {
        let (bvh, bounds) = (Bvh::new(source), source.bounds());
        let effort = (uses + source.triangles.len() / 256).isqrt().clamp(1, 16);
        let (rays, samples, size) = (Vec::new(), Vec::new(), source.size());
        let mut reference =
            Self { source, size, effort, material_table, bvh, rays, hits: 0, samples };
        reference
            .look_from_all_sides(bounds.centre().as_vec3(), bounds.size().length() as f32 / 2.0);
        reference.find_seen_corners();
        reference
    }

    /// What a ray sees of the source.
    pub(super) fn look_along(&self, ray: Ray) -> Option<(Appearance, Hit)> {
        self.trace(self.source, &self.bvh, ray).map(|hit| (self.look_at(hit), hit))
    }

    /// A corner of the source's own material that shows the spot which was hit.
    pub(super) fn corner_at(&self, hit: Hit) -> Corner {
        self.material_table.point_on(self.source, hit.triangle, hit.barycentrics).corner()
    }

    /// Whether a level covers about as many pixels as the source, so that many copies together look
    /// as dense.
    pub(super) fn keeps_coverage(&self, level: &Surface) -> bool {
        let bvh = Bvh::new(level);
        COVERAGE.contains(&self.coverage(|ray| self.trace(level, &bvh, ray).is_some()))
    }

    /// Grows or shrinks a bare shape, within the source's bounds, towards the source's coverage.
    pub(super) fn match_coverage(&self, shape: &mut Surface) {
        let (bvh, bounds) = (Bvh::new(shape), self.source.bounds());
        let coverage = self.coverage(|ray| bvh.blocks(ray));
        if (coverage - 1.0).abs() > 0.04 && coverage > 0.5 {
            let centre = shape.bounds().centre().as_vec3();
            for corner in &mut shape.corners {
                let scaled = centre + (corner.position - centre) / coverage.sqrt();
                corner.position = scaled.clamp(bounds.min.as_vec3(), bounds.max.as_vec3());
            }
        }
    }

    /// How far apart the source and a level are at worst, or `at_least` if that is more.
    pub(super) fn distance(&self, level: &Surface, at_least: f32) -> f32 {
        let corners = self.source.corners.iter().map(|corner| corner.position);
        self.visible_distance(level, Bvh::new(level).farthest(corners, at_least))
    }

    /// Like [`distance`](Self::distance), without the parts of the source that are hidden.
    pub(super) fn visible_distance(&self, level: &Surface, at_least: f32) -> f32 {
        self.bvh.farthest(level.sample_points(), self.missed_by(level, at_least))
    }

    /// How far the visible source is from a level at worst, or `at_least` if that is more.
    pub(super) fn missed_by(&self, level: &Surface, at_least: f32) -> f32 {
        Bvh::new(level).farthest(self.samples.iter().map(|sample| sample.point), at_least)
    }

    /// The grid that the source is worth remeshing on, if any.
    pub(super) fn remesh_resolution(&self) -> Option<u32> {
        (self.source.triangles.len() >= 48 && self.hits > 0)
            .then_some(8 + 2 * self.effort.min(12) as u32)
    }

    /// The ratio of triangles between one painted candidate and the one before it.
    pub(super) fn step_share(&self) -> f32 {
        if self.effort < 4 { 0.4 } else { 0.7 }
    }

    fn coverage(&self, hits: impl Fn(Ray) -> bool) -> f32 {
        self.rays.iter().filter(|&&ray| hits(ray)).count() as f32 / self.hits as f32
    }

    fn look_from_all_sides(&mut self, centre: Vec3, radius: f32) {
        let wanted = HITS * (self.effort + 2);
        while self.hits < wanted && self.rays.len() < wanted * MAX_RAYS_PER_HIT {
            let square = quasi_random(self.rays.len());
            let (height, turn) = (square.x * 2.0 - 1.0, Vec2::from_angle(square.y * TAU));
            let direction = (turn * (1.0 - height * height).sqrt()).extend(height);
            let ray = Ray {
                origin: centre + (on_disc(square.zw(), direction) - direction) * radius,
                direction,
            };
            self.rays.push(ray);
            if let Some(hit) = self.trace(self.source, &self.bvh, ray) {
                let point = ray.origin + direction * hit.distance;
                let front = self.source.area_vector(hit.triangle).normalize_or_zero();
                let normal = if hit.from_front { front } else { -front };
                self.samples.push(Sample { point, normal, look: self.look_at(hit) });
                self.hits += 1;
            }
        }
        // A convex body has four times the area of its mean shadow (Cauchy).
        let area = 4.0 * PI * radius * radius / self.rays.len() as f32;
        self.samples.iter_mut().for_each(|sample| sample.look = sample.look * area);
    }

    /// Adds the corners that rays from all sides would miss, such as the tip of a mast.
    fn find_seen_corners(&mut self) {
        for (index, corner) in self.source.corners.iter().enumerate() {
            let origin = corner.position + corner.normal * (self.size * 1e-3);
            let escapes = |attempt: usize| {
                let direction =
                    corner.normal + on_disc(quasi_random(index + attempt).xy(), corner.normal);
                !self.bvh.blocks(Ray { origin, direction })
            };
            if (0..2).any(escapes) {
                self.samples.push(Sample {
                    point: corner.position,
                    normal: corner.normal,
                    look: Appearance::default(),
                });
            }
        }
    }

    /// Returns the first hit that a renderer would draw. A transparent surface stops a ray with a
    /// probability equal to its opacity.
    pub(super) fn trace(&self, surface: &Surface, bvh: &Bvh, ray: Ray) -> Option<Hit> {
        bvh.cast(ray, |hit| {
            let spot = self.material_table.point_on(surface, hit.triangle, hit.barycentrics);
            let chance = || quasi_random(ray.direction.x.to_bits() as usize).x;
            (hit.from_front || spot.is_double_sided()) && spot.opacity() > chance()
        })
    }

    fn look_at(&self, hit: Hit) -> Appearance {
        let look = self.material_table.point_on(self.source, hit.triangle, hit.barycentrics).look();
        Appearance { normal: if hit.from_front { look.normal } else { -look.normal }, ..look }
    }
}
