//! Rectangles as seen from above.

use bytemuck::{Pod, Zeroable};
use glam::DVec2;

/// A range of x and of z, including its edges. A rectangle with a NaN coordinate contains nothing.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Rect {
    pub(crate) min: DVec2,
    pub(crate) max: DVec2,
}

impl Rect {
    pub(super) const EMPTY: Self = Self { min: DVec2::INFINITY, max: DVec2::NEG_INFINITY };

    #[inline]
    pub(super) fn contains(self, point: DVec2) -> bool {
        (self.min.cmple(point) & point.cmple(self.max)).all()
    }

    pub(crate) fn intersects(self, other: Self) -> bool {
        (self.min.cmple(other.max) & other.min.cmple(self.max)).all()
    }

    pub(super) fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }
}
