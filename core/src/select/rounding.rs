//! Boxes in `f64`, checked and rounded outwards to the `f32` of a block.

use glam::{DVec3, Vec3};

use crate::Bounds;
use crate::camera::is_point;
use crate::file::block::NodeRecord;

pub(super) fn is_box(bounds: Bounds) -> bool {
    bounds.is_valid() && is_point(bounds.min) && is_point(bounds.max)
}

/// A node record that holds only a box, which is made relative to `origin` and rounded outwards.
pub(super) fn record_of(bounds: Bounds, origin: DVec3) -> NodeRecord {
    let (min, max) = (-rounded_up(origin - bounds.min), rounded_up(bounds.max - origin));
    NodeRecord { min, max, ..bytemuck::Zeroable::zeroed() }
}

pub(super) fn rounded_up(point: DVec3) -> Vec3 {
    let round = |exact: f64| {
        let nearest = exact as f32;
        if f64::from(nearest) < exact { nearest.next_up() } else { nearest }
    };
    Vec3::from_array(point.to_array().map(round))
}
