//! The ground under 64 points at once.
//!
//! Each terrain near the points takes three passes: vectors find the cells, scalar loops load
//! their corners, and vectors interpolate. No load waits for another point's, so cache misses
//! overlap. The few points that need more than that go through [`Ground::at`].
//!
//! Each lane does the arithmetic of `at` in the same order, with no fused multiply-add, so the
//! result is the same at every vector width. Everything here is inlined into one function for each
//! instruction set, which a closure would prevent.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16, f64x8, mask64x8};
use glam::{DVec2, DVec3};

use super::{Ground, Rect, Terrain};
use crate::select::prefetch::prefetch;

/// The most points in a batch, which is one for each bit of a mask.
const BATCH: usize = 64;
const LANES: usize = 8;

/// A batch that is spread over more squares of the index than this has so few points on each
/// terrain that it is quicker to ask for them one by one.
const MAX_SQUARES: u32 = 144;

/// Adding this to a whole number leaves that number in the low bits of the sum. Unlike a
/// conversion, it is one instruction on every processor.
const INTEGER_IN_LOW_BITS: f64 = (1_u64 << 52) as f64;

/// Points as a structure of arrays.
#[repr(align(64))]
pub(crate) struct PointBatch {
    x: [f64; BATCH],
    y: [f64; BATCH],
    z: [f64; BATCH],
}

impl PointBatch {
    #[inline]
    pub(crate) fn new() -> Self {
        Self { x: [0.0; BATCH], y: [0.0; BATCH], z: [0.0; BATCH] }
    }

    #[inline]
    pub(crate) fn axes(&self) -> [&[f64; BATCH]; 3] {
        [&self.x, &self.y, &self.z]
    }

    #[inline]
    pub(crate) fn get(&self, lane: usize) -> DVec3 {
        DVec3::new(self.x[lane], self.y[lane], self.z[lane])
    }

    #[inline]
    pub(crate) fn set(&mut self, lane: usize, point: DVec3) {
        (self.x[lane], self.y[lane], self.z[lane]) = point.into();
    }
}

/// The progress of one batch, in the world's own space.
#[repr(align(64))]
struct Search {
    x: [f64; BATCH],
    z: [f64; BATCH],
    /// The highest ground so far.
    heights: [f64; BATCH],
    /// The points that are finite and within the region that was read.
    wanted: u64,
    found: u64,
    /// The points that need [`Ground::at`].
    irregular: u64,
}

/// The cell under each point. Each array holds a pair of values for each point.
#[repr(align(64))]
struct Cells {
    west_east: [[f32; 2]; BATCH],
    north_south: [[f32; 2]; BATCH],
    northern_heights: [[f32; 2]; BATCH],
    southern_heights: [[f32; 2]; BATCH],
}

impl Ground {
    /// Moves each point to the position that [`at`](Self::at) gives for it, bit for bit, but several
    /// times as fast. A point with no ground stays as it is, and `on_miss` is called with its index.
    ///
    /// The points may be in any order. Give each thread some hundreds at a time.
    pub fn project_all(&self, points: &mut [DVec3], mut on_miss: impl FnMut(usize)) {
        self.project_all_with(Level::new(), points, &mut on_miss);
    }

    pub(super) fn project_all_with(
        &self,
        level: Level,
        points: &mut [DVec3],
        on_miss: &mut dyn FnMut(usize),
    ) {
        let mut batch = PointBatch::new();
        for (first, points) in (0..).step_by(BATCH).zip(points.chunks_mut(BATCH)) {
            (0..BATCH).zip(&*points).for_each(|(lane, &point)| batch.set(lane, point));
            let lanes = u64::MAX >> (BATCH - points.len());
            let found = self.project_batch_with(level, &mut batch, lanes);
            (0..BATCH).zip(points).for_each(|(lane, point)| *point = batch.get(lane));
            set_lanes(lanes & !found).for_each(|lane| on_miss(first + lane));
        }
    }

    /// Like [`project_all`](Self::project_all), for the points of a batch whose bits are set.
    pub(crate) fn project_batch(&self, points: &mut PointBatch, lanes: u64) {
        self.project_batch_with(Level::new(), points, lanes);
    }

    fn project_batch_with(&self, level: Level, points: &mut PointBatch, lanes: u64) -> u64 {
        dispatch!(level, simd => self.project(simd, points, lanes))
    }

    /// Moves the points in `lanes` to the ground, and returns those that have any.
    #[inline(always)]
    fn project<S: Simd>(&self, simd: S, points: &mut PointBatch, lanes: u64) -> u64 {
        let mut search = Search {
            x: [0.0; BATCH],
            z: [0.0; BATCH],
            heights: [f64::NEG_INFINITY; BATCH],
            wanted: 0,
            found: 0,
            irregular: 0,
        };
        let around = self.begin_search(simd, points, lanes, &mut search);
        if search.wanted == 0 {
            return 0;
        }
        self.search_terrains(simd, around, &mut search);
        let mut found = search.found & !search.irregular;
        self.move_to_heights(simd, points, &search.heights, found);
        for lane in set_lanes(search.irregular) {
            if let Some(foot) = self.at(points.get(lane)) {
                points.set(lane, foot.position);
                found |= 1 << lane;
            }
        }
        found
    }

    /// Takes the points to the world's own space, and returns a rectangle around the wanted ones.
    #[inline(always)]
    fn begin_search<S: Simd>(
        &self,
        simd: S,
        points: &PointBatch,
        lanes: u64,
        search: &mut Search,
    ) -> Rect {
        let (from, matrix) = (self.translation, self.own_from_placed);
        let mut least = [f64x8::splat(simd, f64::INFINITY); 2];
        let mut most = [f64x8::splat(simd, f64::NEG_INFINITY); 2];
        for first in (0..BATCH).step_by(LANES) {
            let placed = [
                load(simd, &points.x, first) - from.x,
                load(simd, &points.y, first) - from.y,
                load(simd, &points.z, first) - from.z,
            ];
            let x = dot(placed, matrix.row(0));
            let (y, z) = (dot(placed, matrix.row(1)), dot(placed, matrix.row(2)));
            let is_wanted = x.is_finite()
                & y.is_finite()
                & z.is_finite()
                & contains(self.lookup.region, x, z)
                & mask64x8::from_bitmask(simd, lanes >> first & 0xff);
            search.wanted |= is_wanted.to_bitmask() << first;
            for (axis, value) in [x, z].into_iter().enumerate() {
                least[axis] = is_wanted.select(least[axis].min(value), least[axis]);
                most[axis] = is_wanted.select(most[axis].max(value), most[axis]);
            }
            store(x, &mut search.x, first);
            store(z, &mut search.z, first);
        }
        Rect {
            min: DVec2::new(least[0].reduce_min(), least[1].reduce_min()),
            max: DVec2::new(most[0].reduce_max(), most[1].reduce_max()),
        }
    }

    /// Searches each terrain that reaches into a rectangle.
    #[inline(always)]
    fn search_terrains<S: Simd>(&self, simd: S, around: Rect, search: &mut Search) {
        let lookup = &*self.lookup;
        let (first, last) = (lookup.square(around.min), lookup.square(around.max));
        if (last.saturating_sub(first) + 1).element_product() > MAX_SQUARES {
            search.irregular = search.wanted;
            return;
        }
        for row in first.y..last.y + 1 {
            for column in first.x..last.x + 1 {
                for &index in &lookup.squares[(row * lookup.squares_across + column) as usize] {
                    let terrain = &lookup.terrains[index as usize];
                    // A terrain is listed in several squares, and is searched in the first of them.
                    let square = lookup.square(terrain.extent.min).max(first);
                    if (square.x, square.y) == (column, row) && terrain.extent.intersects(around) {
                        search.add(simd, terrain);
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn move_to_heights<S: Simd>(
        &self,
        simd: S,
        points: &mut PointBatch,
        heights: &[f64; BATCH],
        lanes: u64,
    ) {
        let up = self.rotation.y_axis;
        for first in (0..BATCH).step_by(LANES) {
            let is_moved = mask64x8::from_bitmask(simd, lanes >> first & 0xff);
            let PointBatch { x, y, z } = points;
            let point = [load(simd, x, first), load(simd, y, first), load(simd, z, first)];
            let own_height = dot(point, up);
            let height = load(simd, heights, first) * self.scale + up.dot(self.translation);
            for (axis, values) in [x, y, z].into_iter().enumerate() {
                let moved = point[axis] - own_height * up[axis] + height * up[axis];
                store(is_moved.select(moved, point[axis]), values, first);
            }
        }
    }
}

impl Search {
    /// Raises the heights to those of one more terrain.
    #[inline(always)]
    fn add<S: Simd>(&mut self, simd: S, terrain: &Terrain) {
        let (corner, per_metre) = (terrain.extent.min, terrain.cells_per_metre);
        let (mut columns, mut rows, mut inside) = ([0.0; BATCH], [0.0; BATCH], 0);
        for first in (0..BATCH).step_by(LANES) {
            let (x, z) = (load(simd, &self.x, first), load(simd, &self.z, first));
            inside |= contains(terrain.extent, x, z).to_bitmask() << first;
            let (column, row) = ((x - corner.x) * per_metre.x, (z - corner.y) * per_metre.y);
            store(column.floor() + INTEGER_IN_LOW_BITS, &mut columns, first);
            store(row.floor() + INTEGER_IN_LOW_BITS, &mut rows, first);
        }
        inside &= self.wanted;

        // A point whose cell cannot be loaded is left with these lines, and is not between them.
        let mut cells = Cells {
            west_east: [[f32::NAN; 2]; BATCH],
            north_south: [[0.0; 2]; BATCH],
            northern_heights: [[0.0; 2]; BATCH],
            southern_heights: [[0.0; 2]; BATCH],
        };
        // Every cell's heights are asked for before any is read, since most are not in the cache.
        let mut runs: [&[f32]; BATCH] = [&[]; BATCH];
        for lane in set_lanes(inside) {
            let (column, row) = (columns[lane].to_bits() as u32, rows[lane].to_bits() as u32);
            if let Some((lines, run)) = cell(terrain, column as usize, row as usize) {
                prefetch(simd, run, 0);
                prefetch(simd, run, run.len() - 1);
                ([cells.west_east[lane], cells.north_south[lane]], runs[lane]) = (lines, run);
            }
        }
        for lane in set_lanes(inside) {
            if let (Some(northern), Some(southern)) =
                (runs[lane].first_chunk(), runs[lane].last_chunk())
            {
                (cells.northern_heights[lane], cells.southern_heights[lane]) =
                    (*northern, *southern);
            }
        }

        let mut regular = 0;
        for first in (0..BATCH).step_by(LANES) {
            if inside >> first & 0xff != 0 {
                regular |= self.interpolate(simd, terrain.grid.origin, &cells, first) << first;
            }
        }
        self.found |= regular;
        self.irregular |= inside & !regular;
    }

    /// Raises the heights of one vector of points to those in their cells. Returns the lanes whose
    /// points are in the cells that were loaded for them.
    #[inline(always)]
    fn interpolate<S: Simd>(&mut self, simd: S, origin: DVec3, cells: &Cells, first: usize) -> u64 {
        let (x, z) = (load(simd, &self.x, first) - origin.x, load(simd, &self.z, first) - origin.z);
        let (west, east) = load_pairs(simd, &cells.west_east, first);
        let (north, south) = load_pairs(simd, &cells.north_south, first);
        let (nw, ne) = load_pairs(simd, &cells.northern_heights, first);
        let (sw, se) = load_pairs(simd, &cells.southern_heights, first);
        let is_in_cell = west.simd_le(x) & x.simd_le(east) & north.simd_le(z) & z.simd_le(south);

        let (width, depth, x, z) = (east - west, south - north, x - west, z - north);
        let is_north_east = (width * z - depth * x).simd_lt(0.0);
        let slope_x = is_north_east.select(ne - nw, se - sw) / width;
        let slope_z = is_north_east.select(se - ne, sw - nw) / depth;
        let height = nw + origin.y + (slope_x * x + slope_z * z);
        let highest = load(simd, &self.heights, first);
        let is_higher = is_in_cell & height.simd_gt(highest);
        store(is_higher.select(height, highest), &mut self.heights, first);
        is_in_cell.to_bitmask()
    }
}

/// A cell's grid lines along x and z, and the run of heights from its north-western corner to its
/// south-eastern one. Returns `None` if the cell is beyond the grid, or in a tile that was not read.
#[inline(always)]
fn cell(terrain: &Terrain, column: usize, row: usize) -> Option<([[f32; 2]; 2], &[f32])> {
    let (column, row) = (terrain.columns.get(column)?, terrain.rows.get(row)?);
    let heights = terrain.tiles.get((column.tile + row.tile) as usize)?;
    let stride = usize::from(column.tile_samples);
    let first = usize::from(row.within_tile) * stride + usize::from(column.within_tile);
    Some(([column.lines, row.lines], heights.get(first..first + stride + 2)?))
}

/// The lanes whose bits are set, in rising order.
#[inline(always)]
fn set_lanes(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(lane)
    })
}

#[inline(always)]
fn load<S: Simd>(simd: S, values: &[f64; BATCH], first: usize) -> f64x8<S> {
    f64x8::from_slice(simd, &values[first..first + LANES])
}

#[inline(always)]
fn store<S: Simd>(vector: f64x8<S>, values: &mut [f64; BATCH], first: usize) {
    vector.store_slice(&mut values[first..first + LANES]);
}

/// The first values of a vector of pairs, and the second ones.
#[inline(always)]
fn load_pairs<S: Simd>(simd: S, pairs: &[[f32; 2]; BATCH], first: usize) -> (f64x8<S>, f64x8<S>) {
    let (low, high) = f32x16::from_slice(simd, pairs[first..first + LANES].as_flattened()).widen();
    low.deinterleave(high)
}

#[inline(always)]
fn dot<S: Simd>([x, y, z]: [f64x8<S>; 3], with: DVec3) -> f64x8<S> {
    x * with.x + y * with.y + z * with.z
}

#[inline(always)]
fn contains<S: Simd>(rect: Rect, x: f64x8<S>, z: f64x8<S>) -> mask64x8<S> {
    x.simd_ge(rect.min.x) & x.simd_le(rect.max.x) & z.simd_ge(rect.min.y) & z.simd_le(rect.max.y)
}
