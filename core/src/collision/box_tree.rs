//! A tree over boxes in double precision, such as those of a world's objects.

use glam::{DVec3, Vec3};

use super::bvh::{Aabb, BoxRay, Bvh, Parents};
use super::line::{Line, ROUNDING};
use crate::Bounds;

/// A tree with one box in each leaf. It keeps the boxes in single precision around their common
/// centre, and pads each query by what that may lose. A leaf may therefore be visited needlessly,
/// but is never missed.
#[derive(Clone, Debug)]
pub(super) struct BoxTree {
    bvh: Bvh,
    centre: DVec3,
    /// No box reaches farther from the centre than this.
    reach: f32,
}

impl BoxTree {
    /// Returns the tree, and for each of its leaves the index of the box.
    pub(super) fn new(boxes: impl Iterator<Item = Bounds> + Clone) -> (Self, Vec<u32>) {
        let all = boxes.clone().reduce(Bounds::union);
        let centre = all.map_or(DVec3::ZERO, Bounds::centre);
        let reach = all.map_or(0.0, |all| reach_of(all, centre));
        let (bvh, order) = Bvh::new(boxes.map(|bounds| relative(bounds, centre)), 1);
        (Self { bvh, centre, reach }, order)
    }

    /// Visits the leaves that a line may touch within `limit`, the nearest first. `visit` gets the
    /// limit so far and returns the new one, and so does this function.
    #[inline]
    pub(super) fn cast(
        &self,
        line: &Line,
        mut limit: f64,
        mut visit: impl FnMut(usize, f64) -> f64,
    ) -> f64 {
        let near = line.approach(self.centre, self.reach);
        let radius = line.radius as f32;
        let margin = 4.0 * ROUNDING * (self.reach + radius) + f32::MIN_POSITIVE;
        let padding = Vec3::splat(radius + margin);
        let ray = BoxRay::new(near.origin.into(), line.direction.as_vec3(), padding);
        let first_limit = near.limit(limit, margin);
        let improve = |leaf, _| {
            limit = visit(leaf, limit);
            near.limit(limit, margin)
        };
        self.bvh.search(first_limit, 0.0, |node| node.entries(&ray), improve);
        limit
    }

    /// Visits the leaves that may overlap a region.
    pub(super) fn overlapping(&self, region: Bounds, visit: impl FnMut(usize)) {
        self.bvh.overlapping(relative(region, self.centre), visit);
    }

    pub(super) fn parents(&self) -> Parents {
        self.bvh.parents()
    }

    /// Gives a leaf a new box, or removes it for good.
    pub(super) fn refit(&mut self, parents: &Parents, leaf: usize, bounds: Option<Bounds>) {
        self.reach = self.reach.max(bounds.map_or(0.0, |bounds| reach_of(bounds, self.centre)));
        self.bvh.refit(parents, leaf, bounds.map(|bounds| relative(bounds, self.centre)));
    }

    pub(super) fn reach(&self) -> f32 {
        self.reach
    }

    pub(super) fn memory_bytes(&self) -> usize {
        self.bvh.memory_bytes()
    }
}

fn reach_of(bounds: Bounds, centre: DVec3) -> f32 {
    ((bounds.max - centre).max(centre - bounds.min).length() as f32).next_up()
}

/// Rounding keeps the order of numbers, so boxes that overlap still do so afterwards.
pub(super) fn relative(bounds: Bounds, centre: DVec3) -> Aabb {
    Aabb { min: (bounds.min - centre).as_vec3a(), max: (bounds.max - centre).as_vec3a() }
}
