//! Keeps proxies exactly on the world's border, so that placements side by side meet.
//!
//! A proxy that reached beyond it would widen the world's bounds, and one that fell short of it
//! would leave a line of sky.

use farfield_core::Bounds;
use glam::{DAffine3, DVec3};

use crate::surface::{self, Level};

/// A proxy is stretched only along a side of at least this many grid steps, so that its normals
/// hardly change.
const MIN_STEPS: f64 = 64.0;

/// The transform and the quantization step with which a proxy is stored.
pub(super) struct Fit {
    pub(super) world_from_mesh: DAffine3,
    pub(super) step: f32,
}

/// Clamps levels, which are relative to `origin`, to the footprint of the `world`. If they reach
/// its border, they are stretched by less than a step so that their ends lie on their quantization
/// grid, and the returned transform undoes the stretch.
pub(super) fn fit(levels: &mut [Level], origin: DVec3, world: Bounds, min_step: f32) -> Fit {
    let all = levels.iter().map(|level| level.surface.bounds()).fold(Bounds::EMPTY, Bounds::union);
    let (mut scale, mut offset, mut step) = (DVec3::ONE, DVec3::ZERO, min_step);
    // The size is padded to leave room for the stretch.
    let stretched_step = surface::grid_step(all.size().max_element() * 1.0001, min_step);
    for axis in [0, 2] {
        let [first, last] = [world.min, world.max].map(|end| end[axis] - origin[axis]);
        let (low, high) = (all.min[axis].max(first), all.max[axis].min(last));
        if (low - first).min(last - high) > stretched_step
            || high - low < MIN_STEPS * stretched_step
        {
            continue;
        }
        let [grid_low, grid_high] =
            [low, high].map(|end| (end / stretched_step).round() * stretched_step);
        scale[axis] = (high - low) / (grid_high - grid_low);
        (offset[axis], step) = (low - grid_low * scale[axis], stretched_step as f32);
        for corner in levels.iter_mut().flat_map(|level| &mut level.surface.corners) {
            let within = f64::from(corner.position[axis]).clamp(low, high);
            corner.position[axis] = ((within - offset[axis]) / scale[axis]) as f32;
        }
    }
    let world_from_mesh = DAffine3::from_translation(origin + offset) * DAffine3::from_scale(scale);
    Fit { world_from_mesh, step }
}
