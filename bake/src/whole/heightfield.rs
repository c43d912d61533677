//! The ground and the low things on it as one painted grid of heights, which fills the world's
//! footprint.
//!
//! Where the world has gaps, the paint lets as much through as they do.

use std::cell::OnceCell;

use glam::{Vec2, Vec3};

use super::grid::Grid;
use super::ground::{GROUND_CELLS, Ground};
use super::samples::Sample;
use super::walls::{WallSpace, Walls};
use crate::surface::{Appearance, Corner, Level, Owners, Surface};

/// The grids to try, by their number of cells along the footprint's longer side.
const CELLS: [u32; 12] = [1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, GROUND_CELLS];

/// A cell is at most this many errors wide, since it is hidden and picked as one.
const MAX_CELL_ERRORS: f32 = 8.0;

/// A cell is opaque if its objects cover this share of it from above.
const MIN_OPAQUE_SHARE: f32 = 0.9;

/// The contrast of a gap, where a step from black to white is one.
const GAP_CONTRAST: f32 = 0.5;

/// A border whose heights differ by less than this share of the error is drawn level.
const LEVEL_SHARE: f32 = 1.0 / 8.0;

/// See-through paint floats by this share of the error or of the room above it, clear of any ground
/// that the world is placed on.
const LIFT_SHARE: f32 = 1.0 / 16.0;

pub(super) struct Heightfield<'a> {
    ground: &'a Ground,
    samples: &'a [Sample],
    /// The error that it aims at.
    limit: f32,
    grid: Grid,
    /// The height of each vertex.
    heights: Vec<f32>,
    /// The samples in each cell.
    samples_in: Vec<Vec<&'a Sample>>,
    /// The height of the border's lowest point.
    lowest: f32,
    blur: OnceCell<f32>,
}

/// A weighted sum of samples.
#[derive(Clone, Copy, Default)]
struct PaintSum {
    look: Appearance,
    /// The total weight, including the rays that met nothing.
    rays: f32,
}

impl<'a> Heightfield<'a> {
    /// Makes the coarsest heightfield that is within `limit`, or else one with cells about that
    /// wide. Its heights may take half of the limit. The rest is for the things on it, which are up
    /// to `reach` from the ground. Its [blur](Self::blur) counts `blur_weight` times.
    pub(super) fn level(
        ground: &'a Ground,
        samples: &'a [Sample],
        limit: f32,
        reach: f32,
        blur_weight: f32,
    ) -> Level {
        let errors = ground.sides().max_element() / limit;
        let first = CELLS.partition_point(|&cells| (cells as f32) < errors / MAX_CELL_ERRORS - 0.1);
        let mut heightfields =
            CELLS[first..].iter().map(|&cells| Self::new(ground, samples, limit, cells));
        let is_finest = |heightfield: &Self| {
            heightfield.grid.cells.max_element() as f32 >= errors.min(GROUND_CELLS as f32)
        };
        let fits = |heightfield: &Self| {
            // Tiles that are just over the limit cost far less as error than as cells of their own.
            heightfield.shared_width() <= 2.0 * limit
                && heightfield.misfit() <= limit / 2.0
                && heightfield.blur() * blur_weight <= limit
        };
        let heightfield =
            heightfields.find(|it| is_finest(it) || fits(it)).expect("the last grid is the finest");
        let (surface, skirt_error) = heightfield.surface();
        let distance = reach.max(ground.error) + heightfield.misfit();
        let blur = heightfield.blur() * blur_weight;
        let error = [distance, skirt_error, blur, heightfield.shared_width()]
            .into_iter()
            .fold(limit, f32::max);
        Level { surface, error }
    }

    fn new(ground: &'a Ground, samples: &'a [Sample], limit: f32, cells: u32) -> Self {
        let grid = Grid::over(ground.sides(), cells);
        let lowest = ground.border().map(|(_, height)| height).fold(f32::MAX, f32::min);
        // At its lowest, a level border is hidden behind that of any nearer neighbour.
        let is_level = ground.border().all(|(_, height)| height - lowest <= limit * LEVEL_SHARE);
        let height = |vertex: usize| {
            if is_level && grid.is_on_border(vertex) {
                lowest
            } else {
                ground.height_at(grid.point_of(vertex))
            }
        };
        let mut samples_in = vec![Vec::new(); grid.cell_count()];
        samples.iter().for_each(|sample| samples_in[grid.cell_at(sample.point)].push(sample));
        let heights = (0..grid.vertex_count()).map(height).collect();
        Self { ground, samples, limit, grid, heights, samples_in, lowest, blur: OnceCell::new() }
    }

    fn cell_sides(&self) -> Vec2 {
        self.ground.sides() / self.grid.cells.as_vec2()
    }

    /// The largest vertical distance from the heightfield to some points with heights.
    fn gap_to(&self, heights: impl Iterator<Item = (Vec2, f32)>) -> f32 {
        let gaps =
            heights.map(|(point, height)| self.grid.interpolate(&self.heights, point) - height);
        gaps.map(f32::abs).fold(0.0, f32::max)
    }

    fn misfit(&self) -> f32 {
        let points = (0..).map(|vertex| self.ground.grid.point_of(vertex));
        self.gap_to(points.zip(self.ground.heights.iter().copied()))
    }

    /// The detail that the paint loses: the largest contrast times width, over squares of ever
    /// greater width.
    fn blur(&self) -> f32 {
        *self.blur.get_or_init(|| self.measure_blur())
    }

    fn measure_blur(&self) -> f32 {
        let side = self.ground.sides().max_element();
        let (mut across, mut worst) = ((side / self.limit / 2.0) as u32, 0.0_f32);
        if across < self.grid.cells.max_element() {
            return 0.0;
        }
        let paints =
            Vec::from_iter(self.paints(|_| 1.0).iter().map(|it| it.look.mean() * it.opacity()));
        let shown = Vec::from_iter(self.samples.iter().map(|sample| {
            let mut shown = Appearance::default();
            for (vertex, share) in self.grid.barycentrics(sample.point) {
                shown += paints[vertex] * share;
            }
            shown
        }));
        while across >= self.grid.cells.max_element() {
            let squares = Grid::over(self.ground.sides(), across);
            let mut sums = vec![[PaintSum::default(); 2]; squares.cell_count()];
            for (sample, &shown) in self.samples.iter().zip(&shown) {
                let [source, heightfield] = &mut sums[squares.cell_at(sample.point)];
                source.add(sample.flat_look(), 1.0);
                heightfield.add(shown, 1.0);
            }
            let contrast = sums.iter().map(|[a, b]| a.contrast(b)).fold(0.0, f32::max);
            (worst, across) = (worst.max(contrast * side / across as f32), across / 2);
        }
        worst
    }

    /// The objects that a cell stands for. If any are larger than the error, only those count.
    fn owners(&self, cell: usize) -> Owners {
        let all = self.samples_in[cell].iter().map(|sample| sample.owner);
        let large = all.clone().filter(|owner| owner.size() > self.limit).reduce(Owners::union);
        large.unwrap_or_else(|| all.fold(Owners::default(), Owners::union))
    }

    /// How much of a hidden object may be left in a cell that it shares.
    fn shared_width(&self) -> f32 {
        let sizes = (0..self.grid.cell_count()).map(|cell| self.owners(cell).shared_size());
        sizes.fold(0.0, f32::max).min(self.cell_sides().max_element())
    }

    /// Returns the paint of each vertex. Interpolated across the triangles, the paints have the
    /// samples' mean.
    fn paints(&self, weight: impl Fn(&Sample) -> f32) -> Vec<PaintSum> {
        let mut paints = vec![PaintSum::default(); self.grid.vertex_count()];
        for sample in self.samples {
            let (look, weight) = (sample.flat_look(), weight(sample));
            for (vertex, share) in self.grid.barycentrics(sample.point) {
                paints[vertex].add(look, share * weight);
            }
        }
        paints
    }

    /// Returns whether each cell is opaque.
    fn opaque_cells(&self) -> Vec<bool> {
        let mut surplus = vec![0.0; self.grid.cell_count()];
        for (fine, &is_covered) in self.ground.covered.iter().enumerate() {
            let cell = self.grid.cell_at(self.ground.grid.point_in(fine, Vec2::splat(0.5)));
            surplus[cell] += f32::from(is_covered) - MIN_OPAQUE_SHARE;
        }
        surplus.into_iter().map(|surplus| surplus >= 0.0).collect()
    }

    /// The vertices' heights, with those of see-through cells lifted.
    fn lifted_heights(&self, opaque: &[bool]) -> Vec<f32> {
        let lift = |&height: &f32| {
            height + (self.ground.half_size.y - height).min(self.limit) * LIFT_SHARE
        };
        let mut heights = Vec::from_iter(self.heights.iter().map(lift));
        let cells = (0..opaque.len()).filter(|&cell| opaque[cell]);
        cells
            .flat_map(|cell| self.grid.corners(cell))
            .for_each(|at| heights[at] = self.heights[at]);
        heights
    }

    /// Returns the heightfield's triangles, and how far its skirts are from the source.
    fn surface(&self) -> (Surface, f32) {
        let (grid, opaque) = (self.grid, self.opaque_cells());
        let heights = self.lifted_heights(&opaque);
        let walls = Vec::from_iter(self.samples_in.iter().enumerate().map(|(cell, samples)| {
            let highest =
                grid.corners(cell).map(|at| heights[at]).into_iter().fold(f32::MIN, f32::max);
            let height = (self.ground.half_size.y - highest).min(self.limit / 2.0);
            Walls::new(samples, WallSpace { sides: self.cell_sides(), height, error: self.limit })
        }));
        let paints = self.paints(|sample| 1.0 - walls[grid.cell_at(sample.point)].share_of(sample));
        // A finer neighbour's border is within half the limit of the source's.
        let border_gap = self.gap_to(self.ground.border());
        let (depth, mut skirt_error) = (border_gap + self.limit / 2.0, 0.0_f32);

        let mut surface = Surface::default();
        for (cell, walls) in walls.iter().enumerate() {
            let (owners, vertices) = (self.owners(cell), grid.corners(cell));
            if owners == Owners::default() {
                continue;
            }
            let mut mean = Appearance::default();
            self.samples_in[cell].iter().for_each(|sample| mean += sample.flat_look());
            let material_key =
                if opaque[cell] { mean.material_key() } else { mean.material_key().see_through() };
            let corners = vertices.map(|vertex| {
                let (paint, point) = (paints[vertex], grid.point_of(vertex));
                let look = if paint.look.weight > 0.0 { paint.look } else { mean };
                let mut corner =
                    look.corner(self.ground.position(point, heights[vertex]), material_key);
                corner.color[3] = if opaque[cell] { 1.0 } else { paint.opacity() };
                Corner { owners, ..corner }
            });
            surface.add_quad(corners);
            walls.add_to(&mut surface, cell, |share| {
                let point = grid.point_in(cell, share);
                self.ground.position(point, grid.interpolate(&heights, point))
            });
            for ends in [[0, 1], [1, 2], [2, 3], [3, 0]].into_iter().filter(|_| opaque[cell]) {
                let middle =
                    grid.point_of(vertices[ends[0]]).midpoint(grid.point_of(vertices[ends[1]]));
                if middle.min_element() == 0.0 || middle.max_element() == 1.0 {
                    let hangs = self.add_skirt(&mut surface, ends.map(|at| corners[at]), depth);
                    skirt_error = skirt_error.max(hangs + border_gap);
                }
            }
        }
        (surface, skirt_error)
    }

    /// Closes the gap to a neighbour whose border is lower. Returns how far the skirt hangs.
    fn add_skirt(&self, surface: &mut Surface, [from, to]: [Corner; 2], depth: f32) -> f32 {
        let drop = |corner: Corner| (corner.position.y - self.lowest).clamp(0.0, depth);
        let beneath = |corner: Corner| Corner {
            position: corner.position - Vec3::Y * drop(corner),
            ..corner
        };
        let hangs = drop(from).max(drop(to));
        if hangs > 0.0 {
            surface.add_quad([to, from, beneath(from), beneath(to)]);
        }
        hangs
    }
}

impl PaintSum {
    #[inline]
    fn add(&mut self, look: Appearance, weight: f32) {
        self.look += look * weight;
        self.rays += weight;
    }

    fn opacity(&self) -> f32 {
        (self.look.weight / self.rays.max(f32::MIN_POSITIVE)).min(1.0)
    }

    fn contrast(&self, other: &Self) -> f32 {
        let both = self.opacity().min(other.opacity());
        let colors = self.look.mean().contrast_squared(other.look.mean()).sqrt() * both;
        colors.hypot((self.opacity() - other.opacity()) * GAP_CONTRAST)
    }
}
