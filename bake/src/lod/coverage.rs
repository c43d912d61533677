//! Compares the pixels that a level covers with those that its source does, over all directions.

use super::reference::ReferenceMesh;
use crate::surface::{Bvh, Ray, Surface};

/// A level must cover this share of the pixels that its source does, over all directions.
pub(super) const COVERAGE: std::ops::RangeInclusive<f32> = 0.9..=1.12;

/// A shape that covers no more than this share is not scaled up to match.
const MIN_SCALED_COVERAGE: f32 = 0.5;

/// Coverage is measured with the first rays, up to this many hits. That gets it right to about 1%.
const COVERAGE_HITS: usize = 768;

impl ReferenceMesh<'_> {
    /// Whether a level covers about as many pixels as the source, so that many copies together look
    /// as dense.
    pub(super) fn keeps_coverage(&self, level: &Surface) -> bool {
        COVERAGE.contains(&self.coverage_of(level))
    }

    /// The pixels that a level covers over all directions, as a share of the source's.
    pub(super) fn coverage_of(&self, level: &Surface) -> f32 {
        let bvh = Bvh::for_rays(level, self.rays.len());
        self.coverage(|ray| self.stops(level, &bvh, ray))
    }

    /// Grows or shrinks a bare shape towards the source's coverage. Returns false if it still covers
    /// too little, which painting cannot mend.
    #[must_use]
    pub(super) fn match_coverage(&self, shape: &mut Surface, stays_in_bounds: bool) -> bool {
        let coverage_of = |shape: &Surface| {
            let bvh = Bvh::for_rays(shape, self.rays.len());
            self.coverage(|ray| bvh.blocks(ray))
        };
        // At best, both sides of every triangle are seen.
        if 2.0 * shape.area() <= MIN_SCALED_COVERAGE * self.hits as f32 * self.ray_area {
            return false;
        }
        let (coverage, bounds) = (coverage_of(shape), self.source.bounds());
        if coverage <= MIN_SCALED_COVERAGE {
            return false;
        } else if (coverage - 1.0).abs() > 0.02 {
            let centre = shape.bounds().centre().as_vec3();
            for corner in &mut shape.corners {
                let scaled = centre + (corner.position - centre) / coverage.sqrt();
                let clamped = scaled.clamp(bounds.min.as_vec3(), bounds.max.as_vec3());
                corner.position = if stays_in_bounds { clamped } else { scaled };
            }
        }
        coverage >= *COVERAGE.start() || !stays_in_bounds || coverage_of(shape) >= *COVERAGE.start()
    }

    /// The rays that `hits` accepts, as a share of those that hit the source.
    pub(super) fn coverage(&self, hits: impl Fn(Ray) -> bool) -> f32 {
        let last = self.ray_samples.iter().position(|&sample| sample == Some(COVERAGE_HITS));
        let rays = &self.rays[..last.unwrap_or(self.rays.len())];
        rays.iter().filter(|&&ray| hits(ray)).count() as f32 / self.hits.min(COVERAGE_HITS) as f32
    }
}
