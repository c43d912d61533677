//! The source mesh that LODs are measured against, sampled by rays from outside, which is where the
//! camera is whenever a LOD is shown.

use std::collections::BTreeSet;
use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3, Vec4Swizzles};

use crate::aggregate::Aggregate;
use crate::sampling::quasi_random;
use crate::surface::{Appearance, Bvh, Corner, Hit, Marks, MaterialTable, Owners, Ray, Surface};

/// Rays are cast until this many times `effort + 2` have hit the mesh.
const HITS: usize = 64;

/// A source with small marks gets this many times the rays for its aggregate.
pub(super) const MARK_RAYS: usize = 16;

const THOROUGH_EFFORT: usize = 64;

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
    pub(super) owners: Owners,
    /// The triangle, for a point that a ray has hit.
    triangle: Option<[u32; 3]>,
}

pub(super) struct ReferenceMesh<'a> {
    pub(super) source: &'a Surface,
    pub(super) size: f32,
    /// Scales the number of rays and candidates. It runs from 1, for a small mesh that is placed
    /// once, to 16, unless the reference is thorough.
    pub(super) effort: usize,
    pub(super) material_table: &'a MaterialTable,
    bvh: Bvh,
    /// The bounding sphere.
    centre: Vec3,
    radius: f32,
    /// The first of the rays from all directions.
    rays: Vec<Ray>,
    /// The index of each ray's sample, if it hit the source.
    ray_samples: Vec<Option<usize>>,
    /// The area of surface that each ray stands for.
    ray_area: f32,
    hits: usize,
    pub(super) samples: Vec<Sample>,
    pub(super) marks: Marks,
    /// The sum of all that can be seen of the source.
    pub(super) aggregate: Aggregate,
}

impl<'a> ReferenceMesh<'a> {
    pub(super) fn new(source: &'a Surface, material_table: &'a MaterialTable, uses: usize) -> Self {
        let effort = (uses + source.triangles.len() / 256).isqrt().clamp(1, 16);
        let mut reference = Self::with_effort(source, material_table, effort);
        reference.find_seen_corners();
        reference
    }

    /// A reference with enough samples to stand for the source on their own.
    pub(super) fn thorough(source: &'a Surface, material_table: &'a MaterialTable) -> Self {
        Self::with_effort(source, material_table, THOROUGH_EFFORT)
    }

    pub(super) fn with_effort(
        source: &'a Surface,
        material_table: &'a MaterialTable,
        effort: usize,
    ) -> Self {
        let (bvh, bounds) = (Bvh::new(source), source.bounds());
        let (rays, samples, size) = (Vec::new(), Vec::new(), source.size());
        let (marks, aggregate) = (Marks::of(source, material_table), Aggregate::empty(bounds));
        let mut reference = Self {
            source,
            size,
            effort,
            material_table,
            bvh,
            rays,
            centre: bounds.centre().as_vec3(),
            radius: bounds.size().length() as f32 / 2.0,
            ray_samples: Vec::new(),
            ray_area: 0.0,
            hits: 0,
            samples,
            marks,
            aggregate,
        };
        reference.look_from_all_sides();
        reference
    }

    /// The triangles that rays have hit, if they are far fewer than all and cover as much. Rays are
    /// slow among many surfaces that pass through each other.
    pub(super) fn outside(&self) -> Option<Surface> {
        let seen = BTreeSet::from_iter(self.samples.iter().filter_map(|sample| sample.triangle));
        let outside = self.source.subset(seen);
        let is_few = outside.triangles.len() * 4 < self.source.triangles.len();
        (is_few && self.is_solid(&outside)).then_some(outside)
    }

    /// Whether a surface also stops the rays that found it when they come from the other side.
    fn is_solid(&self, surface: &Surface) -> bool {
        let bvh = Bvh::new(surface);
        let reversed = |ray: Ray| Ray {
            origin: ray.origin + ray.direction * 4.0 * self.size,
            direction: -ray.direction,
        };
        self.coverage(|ray| self.trace(surface, &bvh, reversed(ray)).is_some()) > 0.97
    }

    /// What a ray sees of the source.
    pub(super) fn look_along(&self, ray: Ray) -> Option<(Appearance, Hit)> {
        self.trace(self.source, &self.bvh, ray).map(|hit| (self.look_at(self.source, hit), hit))
    }

    /// A corner of the source's own material that shows the spot which was hit.
    pub(super) fn corner_at(&self, hit: Hit) -> Corner {
        self.material_table.point_on(self.source, hit.triangle, hit.barycentrics).corner()
    }

    /// Whether a level covers about as many pixels as the source, so that many copies together look
    /// as dense.
    pub(super) fn keeps_coverage(&self, level: &Surface) -> bool {
        COVERAGE.contains(&self.coverage_of(level))
    }

    /// The pixels that a level covers over all directions, as a share of the source's.
    pub(super) fn coverage_of(&self, level: &Surface) -> f32 {
        let bvh = Bvh::new(level);
        self.coverage(|ray| self.trace(level, &bvh, ray).is_some())
    }

    /// The sum of the squared contrasts between what each ray sees of a level and of the source.
    pub(super) fn difference(&self, level: &Surface) -> f32 {
        let bvh = Bvh::new(level);
        let contrast =
            |(&ray, sample): (&Ray, &Option<usize>)| match (self.trace(level, &bvh, ray), sample) {
                (Some(hit), &Some(at)) => {
                    self.look_at(level, hit).contrast_squared(self.samples[at].look.mean())
                }
                (None, None) => 0.0,
                _ => Appearance::OUTLINE_CONTRAST.powi(2),
            };
        self.rays.iter().zip(&self.ray_samples).map(contrast).sum()
    }

    /// The sum of all that can be seen of a level, from `times` as many rays as usual.
    pub(super) fn total_look(&self, level: &Surface, times: usize) -> Appearance {
        let (bvh, mut seen) = (Bvh::new(level), Appearance::default());
        let hits =
            (0..self.rays.len() * times).filter_map(|at| self.trace(level, &bvh, self.ray(at)));
        hits.for_each(|hit| seen += self.look_at(level, hit));
        seen * (self.ray_area / times as f32)
    }

    /// The area of the pixels that the source touches, on average over the directions that it faces, in pictures
    /// with four samples in each `pixel`.
    pub(super) fn touched_area(&self, pixel: f32) -> f32 {
        let touches = |ray: &&Ray| {
            let around = (0..4).map(|at| on_disc(Vec2::new(0.2, at as f32 / 4.0), ray.direction));
            around
                .map(|offset| Ray { origin: ray.origin + offset * pixel, ..**ray })
                .any(|it| self.trace(self.source, &self.bvh, it).is_some())
        };
        // Ground cannot be seen from beneath, so only the better of two opposite sides counts.
        let sum =
            self.samples.iter().map(|sample| sample.normal * sample.look.weight).sum::<Vec3>();
        let faces_front = |ray: &&Ray| ray.direction.dot(sum.normalize_or(Vec3::Y)) < 0.0;
        self.rays.iter().filter(faces_front).filter(touches).count() as f32 * self.ray_area / 2.0
    }

    /// Gives each triangle of a new shape the owners of the source's nearest visible point.
    pub(super) fn with_owners(&self, level: &Surface) -> Surface {
        let seen = &self.samples[..self.hits.max(self.samples.len().min(1))];
        let corners = level.triangles.iter().flat_map(|&triangle| {
            let gap = |sample: &&Sample| sample.point.distance_squared(level.centroid(triangle));
            let nearest = seen.iter().min_by(|a, b| gap(a).total_cmp(&gap(b)));
            let owners = nearest.map_or_else(|| self.source.owners(), |sample| sample.owners);
            triangle.map(|at| Corner { owners, ..level.corners[at as usize] })
        });
        Surface::from_corners(corners.collect())
    }

    /// Grows or shrinks a bare shape towards the source's coverage.
    pub(super) fn match_coverage(&self, shape: &mut Surface, stays_in_bounds: bool) {
        let (bvh, bounds) = (Bvh::new(shape), self.source.bounds());
        let coverage = self.coverage(|ray| bvh.blocks(ray));
        if (coverage - 1.0).abs() > 0.02 && coverage > 0.5 {
            let centre = shape.bounds().centre().as_vec3();
            for corner in &mut shape.corners {
                let scaled = centre + (corner.position - centre) / coverage.sqrt();
                let clamped = scaled.clamp(bounds.min.as_vec3(), bounds.max.as_vec3());
                corner.position = if stays_in_bounds { clamped } else { scaled };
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

    /// One of a sequence of rays from all directions, spread evenly over the bounding sphere.
    fn ray(&self, index: usize) -> Ray {
        let square = quasi_random(index);
        let (height, turn) = (square.x * 2.0 - 1.0, Vec2::from_angle(square.y * TAU));
        let direction = (turn * (1.0 - height * height).sqrt()).extend(height);
        Ray {
            origin: self.centre + (on_disc(square.zw(), direction) - direction) * self.radius,
            direction,
        }
    }

    fn look_from_all_sides(&mut self) {
        let wanted = HITS * (self.effort + 2);
        while self.samples.len() < wanted && self.rays.len() < wanted * MAX_RAYS_PER_HIT {
            let ray = self.ray(self.rays.len());
            let sample = self.sample(ray);
            self.ray_samples.push(sample.map(|_| self.samples.len()));
            self.samples.extend(sample);
            self.rays.push(ray);
        }
        self.hits = self.samples.len();
        let is_marked = self.effort < THOROUGH_EFFORT && self.marks.has_small_marks();
        let all_rays = self.rays.len() * if is_marked { MARK_RAYS } else { 1 };
        let more =
            Vec::from_iter((self.rays.len()..all_rays).filter_map(|at| self.sample(self.ray(at))));
        // A convex body has four times the area of its mean shadow (Cauchy).
        let area = 4.0 * PI * self.radius * self.radius;
        for sample in self.samples.iter().chain(&more) {
            self.aggregate.add(sample.point, sample.normal, sample.look * (area / all_rays as f32));
        }
        self.ray_area = area / self.rays.len() as f32;
        self.samples.iter_mut().for_each(|sample| sample.look = sample.look * self.ray_area);
    }

    fn sample(&self, ray: Ray) -> Option<Sample> {
        let hit = self.trace(self.source, &self.bvh, ray)?;
        let front = self.source.area_vector(hit.triangle).normalize_or_zero();
        Some(Sample {
            point: ray.origin + ray.direction * hit.distance,
            normal: if hit.from_front { front } else { -front },
            look: self.look_at(self.source, hit),
            owners: self.source.corners[hit.triangle[0] as usize].owners,
            triangle: Some(hit.triangle),
        })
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
                    owners: corner.owners,
                    triangle: None,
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

    fn look_at(&self, surface: &Surface, hit: Hit) -> Appearance {
        let look = self.material_table.point_on(surface, hit.triangle, hit.barycentrics).look();
        Appearance { normal: if hit.from_front { look.normal } else { -look.normal }, ..look }
    }
}
