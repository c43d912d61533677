//! A mesh as it is seen from outside, which is where the camera is whenever a LOD is shown.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3, Vec4, Vec4Swizzles};

use crate::proxy::Grain;
use crate::surface::{Bvh, Hit, Look, Palette, Ray, Surface};

/// The rays that should hit a mesh that is placed once.
const HITS: usize = 128;

/// How many more rays than that may be spent on a thin mesh.
const MAX_RAYS_PER_HIT: usize = 24;

/// A level must cover this share of the pixels that its source does, over all directions.
const COVERAGE: std::ops::RangeInclusive<f32> = 0.9..=1.12;

/// The `index`th of a sequence of points that fills the unit hypercube evenly (Roberts 2018).
pub(super) fn scattered(index: usize) -> Vec4 {
    const STEPS: [u32; 4] = [0xdb4f_0b91, 0xbbe0_5633, 0xa0f2_ec76, 0x89e1_8285];
    STEPS
        .map(|step| {
            (step.wrapping_mul(index as u32).wrapping_add(1 << 31) >> 8) as f32 / 16_777_216.0
        })
        .into()
}

/// Maps the unit square evenly onto the unit disc across an axis.
pub(super) fn on_disc(square: Vec2, axis: Vec3) -> Vec3 {
    let (point, (x, y)) =
        (Vec2::from_angle(square.y * TAU) * square.x.sqrt(), axis.any_orthonormal_pair());
    x * point.x + y * point.y
}

pub(super) struct Survey<'a> {
    pub(super) source: &'a Surface,
    pub(super) size: f32,
    pub(super) grain: Grain,
    /// From 1 for a small mesh that is placed once, to 16.
    pub(super) care: usize,
    palette: &'a Palette<'a>,
    bvh: Bvh,
    /// From all directions, evenly over the bounding sphere.
    rays: Vec<Ray>,
    hits: usize,
    /// Points of the source that can be seen.
    pub(super) seen: Vec<Vec3>,
}

impl<'a> Survey<'a> {
    pub(super) fn new(source: &'a Surface, palette: &'a Palette, uses: usize) -> Self {
        let (bvh, bounds) = (Bvh::new(source), source.bounds());
        let care = (uses + source.triangles.len() / 256).isqrt().clamp(1, 16);
        let (rays, seen, size) = (Vec::new(), Vec::new(), source.size());
        let mut survey = Self {
            source,
            size,
            grain: Grain::empty(bounds),
            care,
            palette,
            bvh,
            rays,
            hits: 0,
            seen,
        };
        survey.look_from_all_sides(bounds.centre().as_vec3(), bounds.size().length() as f32 / 2.0);
        survey.find_seen_corners();
        survey
    }

    /// What a ray sees of the source.
    pub(super) fn look_along(&self, ray: Ray) -> Option<Look> {
        self.trace(self.source, &self.bvh, ray).map(|hit| self.look_at(hit))
    }

    /// Whether a level covers about as many pixels as the source, so that crowds keep their mass.
    pub(super) fn has_the_mass(&self, level: &Surface) -> bool {
        let bvh = Bvh::new(level);
        let hits = self.rays.iter().filter(|&&ray| self.trace(level, &bvh, ray).is_some()).count();
        COVERAGE.contains(&(hits as f32 / self.hits as f32))
    }

    /// How far apart the source and a level are at worst, or `at_least` if that is more.
    pub(super) fn distance(&self, level: &Surface, at_least: f32) -> f32 {
        let points = self
            .source
            .corners
            .iter()
            .map(|corner| corner.position)
            .chain(self.seen.iter().copied());
        self.distance_from(points, level, at_least)
    }

    /// Like [`distance`](Self::distance), with only these points of the source.
    pub(super) fn distance_from(
        &self,
        points: impl Iterator<Item = Vec3>,
        level: &Surface,
        at_least: f32,
    ) -> f32 {
        self.bvh.farthest(level.landmarks(), Bvh::new(level).farthest(points, at_least))
    }

    /// The grid that the source is worth remeshing on, if any.
    pub(super) fn remesh_resolution(&self) -> Option<u32> {
        (self.source.triangles.len() >= 48 && self.hits > 0)
            .then_some(8 + 2 * self.care.min(12) as u32)
    }

    /// The share of its triangles that each painted candidate passes on to the next.
    pub(super) fn step_share(&self) -> f32 {
        if self.care < 4 { 0.4 } else { 0.7 }
    }

    fn look_from_all_sides(&mut self, centre: Vec3, radius: f32) {
        while self.hits < HITS * self.care && self.rays.len() < HITS * self.care * MAX_RAYS_PER_HIT
        {
            let square = scattered(self.rays.len());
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
                self.grain.add(
                    point,
                    if hit.from_front { front } else { -front },
                    self.look_at(hit),
                );
                self.seen.push(point);
                self.hits += 1;
            }
        }
        // A convex body has four times the area of its mean shadow (Cauchy).
        self.grain.scale_areas(4.0 * PI * radius * radius / self.rays.len() as f32);
    }

    /// Adds the corners that rays from all sides would miss, such as the tip of a mast.
    fn find_seen_corners(&mut self) {
        for (index, corner) in self.source.corners.iter().enumerate() {
            let origin = corner.position + corner.normal * (self.size * 1e-3);
            let escapes = |attempt: usize| {
                let direction =
                    corner.normal + on_disc(scattered(index + attempt).xy(), corner.normal);
                self.bvh.cast(Ray { origin, direction }, |_| true).is_none()
            };
            if (0..2).any(escapes) {
                self.seen.push(corner.position);
            }
        }
    }

    /// The first hit that a renderer would draw. Glass stops as many rays as it is opaque.
    fn trace(&self, surface: &Surface, bvh: &Bvh, ray: Ray) -> Option<Hit> {
        bvh.cast(ray, |hit| {
            let spot = self.palette.spot(surface, hit.triangle, hit.shares);
            let chance = || scattered(ray.direction.x.to_bits() as usize).x;
            (hit.from_front || spot.is_double_sided()) && spot.opacity() > chance()
        })
    }

    fn look_at(&self, hit: Hit) -> Look {
        let look = self.palette.spot(self.source, hit.triangle, hit.shares).look();
        Look { normal: if hit.from_front { look.normal } else { -look.normal }, ..look }
    }
}
