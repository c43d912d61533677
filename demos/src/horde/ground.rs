//! The battlefield as square metres: how high each is, and whether a unit may stand on it.

use std::ops::Range;

use farfield_core::glam::{IVec2, Vec2, Vec3, Vec3Swizzles};
use farfield_jobs::Jobs;

/// What is in the way at these heights blocks a unit. Anything lower is a floor.
pub(super) const BODY: Range<f32> = 0.4..1.6;
/// A floor that is this far below the roads is a river's bank.
const DEEPEST_FLOOR: f32 = -0.2;

/// A square of cells, a metre each, centred on the origin.
#[derive(Clone, Copy, Debug)]
pub(super) struct Lattice {
    half_side: i32,
}

impl Lattice {
    pub(super) fn new(reach: f32) -> Self {
        Self { half_side: reach.ceil() as i32 + 1 }
    }

    pub(super) fn side(self) -> usize {
        2 * self.half_side as usize
    }

    pub(super) fn len(self) -> usize {
        self.side().pow(2)
    }

    /// The cell under a point, or the nearest on the border.
    #[inline]
    pub(super) fn index(self, point: Vec2) -> usize {
        let last = Vec2::splat((self.side() - 1) as f32);
        let cell = (point + self.half_side as f32).clamp(Vec2::ZERO, last).as_ivec2();
        cell.y as usize * self.side() + cell.x as usize
    }

    pub(super) fn centre(self, index: usize) -> Vec2 {
        let cell = IVec2::new((index % self.side()) as i32, (index / self.side()) as i32);
        (cell - self.half_side).as_vec2() + 0.5
    }

    fn is_border(self, index: usize) -> bool {
        self.centre(index).abs().max_element() > (self.half_side - 1) as f32
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Plot {
    height: f32,
    /// Whether a triangle or a hill gave the height, and not the bare basin.
    is_built: bool,
    is_wet: bool,
    is_walled: bool,
}

/// The land, and what has been put on it. Its border is closed.
pub(super) struct Ground {
    pub(super) lattice: Lattice,
    plots: Vec<Plot>,
}

impl Ground {
    pub(super) fn new(reach: f32, jobs: &Jobs, height: impl Fn(Vec2) -> f32 + Sync) -> Self {
        let lattice = Lattice::new(reach);
        let mut plots = vec![Plot::default(); lattice.len()];
        jobs.with_min_batch(4096).for_each_mut(&mut plots, |index, plot| {
            plot.height = height(lattice.centre(index));
            plot.is_built = plot.height > 0.0;
            plot.is_walled = lattice.is_border(index);
        });
        Self { lattice, plots }
    }

    /// Adds a triangle of something that stands in the basin. Only the shell of a
    /// building is closed, which is enough: no path leads inside.
    pub(super) fn add(&mut self, corners: [Vec3; 3], is_water: bool) {
        let [least, most] =
            [Vec3::min, Vec3::max].map(|pick| pick(pick(corners[0], corners[1]), corners[2]).xz());
        if least.max(-most).max_element() > (self.lattice.half_side - 1) as f32 {
            return;
        }
        let [low, middle, high] = {
            let mut sorted = corners;
            sorted.sort_by(|a, b| a.y.total_cmp(&b.y));
            sorted
        };
        if high.y < BODY.start {
            return self.add_floor(corners, is_water);
        }
        // Its slices at the knee, the waist and the head, or at its own height if it is thin.
        for share in [0.0, 0.5, 1.0] {
            let y = (BODY.start + share * (BODY.end - BODY.start)).max(low.y).min(high.y);
            let on = |from: Vec3, to: Vec3| {
                from.lerp(to, (y - from.y) / (to.y - from.y).max(f32::EPSILON)).xz()
            };
            if y <= BODY.end {
                let across = if y < middle.y { on(low, middle) } else { on(middle, high) };
                self.add_wall(on(low, high), across);
            }
        }
    }

    fn add_wall(&mut self, from: Vec2, to: Vec2) {
        let samples = (from.distance(to) * 4.0).ceil().max(1.0);
        for sample in 0..=samples as u32 {
            self.plots[self.lattice.index(from.lerp(to, sample as f32 / samples))].is_walled = true;
        }
    }

    /// The highest floor counts, so a bridge hides the river.
    fn add_floor(&mut self, corners: [Vec3; 3], is_water: bool) {
        let [a, b, c] = corners.map(Vec3::xz);
        let area = (c - a).perp_dot(b - a);
        if area <= 0.0 {
            return;
        }
        let [first, last] = [a.min(b).min(c), a.max(b).max(c)].map(|at| self.lattice.index(at));
        let side = self.lattice.side();
        for row in (first..=last).step_by(side) {
            let start = self.lattice.centre(row);
            for column in 0..=last % side - first % side {
                let at = start + Vec2::X * column as f32;
                let facing = |from: Vec2, to: Vec2| (at - from).perp_dot(to - from) / area;
                let weights = Vec3::new(facing(b, c), facing(c, a), facing(a, b));
                let height = weights.dot(corners.map(|corner| corner.y).into());
                let plot = &mut self.plots[row + column];
                if weights.min_element() > -1e-4 && (!plot.is_built || height > plot.height) {
                    let is_wet = is_water || height < DEEPEST_FLOOR;
                    *plot = Plot { height, is_built: true, is_wet, ..*plot };
                }
            }
        }
    }

    pub(super) fn height(&self, index: usize) -> f32 {
        self.plots[index].height
    }

    /// Floors are sampled at the cells' centres, so a cell beside water may be partly wet.
    pub(super) fn is_open(&self, index: usize) -> bool {
        let side = self.lattice.side();
        !self.plots[index].is_walled
            && [index - side, index, index + side]
                .iter()
                .all(|row| self.plots[row - 1..=row + 1].iter().all(|plot| !plot.is_wet))
    }
}
