//! Makes everything cheap from afar: once a thing is at most 64 pixels wide, it has at most two
//! triangles for each pixel that it covers, and 200 more.
//!
//! Most chains keep that budget anyway. In one that does not, errors are understated just enough
//! for each level to take over in time.

use farfield_core::Bounds;
use glam::Vec3;

use super::reference::ReferenceMesh;
use crate::surface::{Level, MaterialTable, Surface};

/// The pixels that a level's error may span under the default options of selection.
const ERROR_PIXELS: f32 = 1.5;

/// The budget holds up to this width. It is over 64, since detail is chosen for a thing's nearest
/// point and not for its middle.
const MAX_PIXELS_WIDE: f32 = 100.0;

/// A tall thing counts as at least this share of its height wide.
const MIN_WIDTH_SHARE: f32 = 0.25;

const TRIANGLES_PER_PIXEL: f32 = 2.0;

/// The triangles that are allowed at any distance.
pub(crate) const FREE_TRIANGLES: usize = 200;

/// The budget holds in views in which a thing covers this share of what it does on average.
const COVERAGE_SHARE: f32 = 0.6;

/// The triangles that one thing may have at each error.
#[derive(Clone, Copy)]
pub(crate) struct Budget {
    /// Levels with less error are shown only while the thing is large on screen.
    pub(crate) least_error: f32,
    /// The triangles beyond the free ones, times the square of the error.
    scale: f32,
    free: usize,
}

impl Budget {
    pub(super) fn of(reference: &ReferenceMesh, up: Vec3) -> Self {
        let area = reference.touched_area(reference.size / MAX_PIXELS_WIDE) * COVERAGE_SHARE;
        Self {
            least_error: Self::least_error(reference.source.bounds(), up),
            ..Self::for_area(area)
        }
    }

    /// The budget of a surface.
    pub(crate) fn of_surface(source: &Surface, material_table: &MaterialTable) -> Self {
        Self::of(&ReferenceMesh::with_effort(source, material_table, 4), Vec3::Y)
    }

    /// The budget, at any width, of a thing that covers this area of a picture.
    pub(crate) fn for_area(area: f32) -> Self {
        Self {
            least_error: 0.0,
            free: FREE_TRIANGLES,
            scale: TRIANGLES_PER_PIXEL * area * ERROR_PIXELS.powi(2),
        }
    }

    /// The budget with so many times the triangles.
    pub(super) fn times(self, factor: usize) -> Self {
        Self { scale: self.scale * factor as f32, free: self.free * factor, ..self }
    }

    /// The error from which the budget holds for a thing with these bounds. `up` is an axis.
    pub(crate) fn least_error(bounds: Bounds, up: Vec3) -> f32 {
        let size = bounds.size().as_vec3();
        let width =
            (size * (1.0 - up.abs())).max_element().max(size.max_element() * MIN_WIDTH_SHARE);
        width * ERROR_PIXELS / MAX_PIXELS_WIDE
    }

    /// The largest error that the level after one of so many triangles may have.
    pub(crate) fn max_error_after(self, triangles: usize) -> f32 {
        let excess = triangles.saturating_sub(self.free) as f32;
        if excess == 0.0 {
            f32::INFINITY
        } else {
            (self.scale / excess).sqrt().max(self.least_error)
        }
    }

    /// Whether levels, after one of `triangles`, can keep the budget with errors that are
    /// understated at most so many times.
    pub(crate) fn is_in_reach(
        self,
        mut triangles: usize,
        levels: &[Level],
        understatement: f32,
    ) -> bool {
        let is_in_time = |level: &Level| {
            level.error / understatement
                <= self.max_error_after(std::mem::replace(&mut triangles, level.triangles()))
        };
        levels.iter().all(is_in_time) && triangles <= self.free
    }

    /// Lowers the errors of levels that would take over too late after one of `triangles`, and drops
    /// those that would then never be shown.
    pub(crate) fn enforce(self, mut triangles: usize, levels: &mut Vec<Level>) {
        for level in levels.iter_mut() {
            level.error = level.error.min(self.max_error_after(triangles));
            triangles = level.triangles();
        }
        levels.reverse();
        levels.dedup_by(|finer, coarser| finer.error >= coarser.error);
        levels.reverse();
    }

    /// The triangle counts of a chain that would keep the budget, from fine to coarse.
    pub(super) fn goals(self) -> impl Iterator<Item = usize> {
        let allowed = move |times: f32| {
            let error = self.least_error * times;
            self.free + (self.scale / (error * error)) as usize
        };
        [1.4, 2.0, 3.0, 5.0]
            .map(allowed)
            .into_iter()
            .chain([1, 4, 16].map(|less| FREE_TRIANGLES / less))
    }
}
