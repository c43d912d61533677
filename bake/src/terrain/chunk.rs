//! A terrain's chunks in a compact form, from which their meshes and ground heights are made.

use std::ops::Range;

use farfield_core::Bounds;
use farfield_core::ground::TerrainGrid;
use glam::{DVec2, FloatExt, USizeVec2, UVec2, Vec2, Vec3};
use serde::{Deserialize, Serialize};

use super::heightmap::temporary_file_error;
use super::{Heightmap, TerrainOptions};
use crate::workspace::codec::pods;
use crate::{InputError, MaterialId, Primitive, Scene};

/// Linear colours from the lowest ground to the highest.
const BANDS: [Vec3; 6] = [
    Vec3::new(0.16, 0.24, 0.07),
    Vec3::new(0.07, 0.16, 0.04),
    Vec3::new(0.05, 0.11, 0.04),
    Vec3::new(0.17, 0.15, 0.08),
    Vec3::new(0.26, 0.24, 0.22),
    Vec3::new(0.85, 0.87, 0.90),
];
const ROCK: Vec3 = Vec3::new(0.2, 0.18, 0.16);

/// The number of quantization steps across the largest chunk. It is a little under what the stored
/// meshes have, and both steps are powers of two, so storing a chunk moves none of its vertices.
const GRID_STEPS: f64 = 64_000.0;

/// The ends of the colours' range are rounded to between one and two times this many steps across it.
const COLOR_RANGE_STEPS: f32 = 16.0;

/// The most chunks that a terrain may have.
const MAX_CHUNKS: usize = 1 << 20;

/// What all the chunks of a terrain share. Whatever depends on the heights is rounded coarsely, so
/// that most changes to them leave it, and with it the other chunks, as they were.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Layout {
    /// The last column and row.
    last: [usize; 2],
    spacing: [f64; 2],
    height_scale: f32,
    /// Positions are multiples of this.
    step: f64,
    chunk_cells: usize,
    border_vertices: usize,
    /// The samples that get the first colour and the last, unless the terrain has textures.
    color_range: Option<[f32; 2]>,
}

/// A rectangle of a terrain's cells, with all that its mesh is made from.
#[derive(Serialize, Deserialize)]
pub(crate) struct TerrainChunk {
    layout: Layout,
    /// The column and row of its first sample.
    first: [usize; 2],
    /// Its samples, row by row, with one more on each side where the terrain has any.
    #[serde(with = "pods")]
    samples: Vec<f32>,
}

impl Layout {
    pub(super) fn new(map: &Heightmap, options: &TerrainOptions) -> Result<Self, InputError> {
        let (last, own) = (map.raster.size - 1, map.scale.spacing);
        let spacing = own * options.sample_metres.map_or(1.0, |metres| metres / own.y);
        let width = (spacing * last.as_dvec2()).max_element();
        let unit = map.scale.unit_share.map_or(1.0, |share| share * width);
        let has_textures = options.color.is_some() || !options.layers.is_empty();
        let mut layout = Self {
            last: last.into(),
            spacing: spacing.into(),
            height_scale: options.height_scale.unwrap_or(unit) as f32,
            step: 0.0,
            chunk_cells: options.chunk_cells,
            border_vertices: (options.border_vertices.unwrap_or(usize::MAX))
                .min(options.chunk_cells + 1),
            color_range: (!has_textures).then(|| rounded_range(map.lowest, map.highest)),
        };
        let tallest = map.lowest.abs().max(map.highest.abs()) * layout.height_scale;
        if ![tallest.into(), width / 2.0].iter().all(|&it| it <= Scene::MAX_COORDINATE) {
            let cause = format!("a height or its width is beyond {:e} m", Scene::MAX_COORDINATE);
            return Err(InputError::new("terrain", cause));
        } else if layout.chunk_counts().element_product() > MAX_CHUNKS {
            let cause = format!("it would have over {MAX_CHUNKS} chunks; give them more cells");
            return Err(InputError::new("terrain", cause));
        }
        let mut largest = 1e-20_f64;
        layout.for_each_chunk(map, |chunk| {
            let [min, max] = chunk.corners();
            largest = largest.max((max.as_dvec3() - min.as_dvec3()).max_element());
        })?;
        layout.step = (largest / GRID_STEPS).log2().ceil().exp2();
        Ok(layout)
    }

    /// Visits the chunks row by row. It holds the samples of one row of them at a time.
    pub(super) fn for_each_chunk(
        &self,
        map: &Heightmap,
        mut visit: impl FnMut(TerrainChunk),
    ) -> Result<(), InputError> {
        let firsts = |axis: usize| (0..self.last[axis]).step_by(self.chunk_cells);
        for row in firsts(1) {
            let band = map.raster.read(self.with_apron(row, 1)).map_err(temporary_file_error)?;
            for column in firsts(0) {
                let (rows, columns) = (band.chunks(self.last[0] + 1), self.with_apron(column, 0));
                let samples = Vec::from_iter(rows.map(|row| &row[columns.clone()])).concat();
                visit(TerrainChunk { layout: *self, first: [column, row], samples });
            }
        }
        Ok(())
    }

    /// The number of cells along X and Z.
    pub(super) fn cells(&self) -> USizeVec2 {
        self.last.into()
    }

    /// The terrain's lengths along X and Z.
    pub(super) fn metres(&self) -> Vec2 {
        (DVec2::from(self.spacing) * self.cells().as_dvec2()).as_vec2()
    }

    /// The numbers of the chunks that make up a rectangle of samples.
    pub(super) fn chunks_in(
        &self,
        first: USizeVec2,
        size: USizeVec2,
    ) -> impl Iterator<Item = usize> {
        let (side, across) = (self.chunk_cells, self.chunk_counts().x);
        let all = points((size - 1 + side - 1) / side).map(move |at| first / side + at);
        all.map(move |at| at.y * across + at.x)
    }

    fn chunk_counts(&self) -> USizeVec2 {
        (self.cells() + self.chunk_cells - 1) / self.chunk_cells
    }

    /// The quantized grid of a rectangle of samples, without its heights.
    pub(super) fn grid(&self, first: USizeVec2, last: USizeVec2) -> TerrainGrid {
        let lines = |axis: usize| {
            (first[axis]..=last[axis]).map(|at| self.quantized(self.line(at, axis))).collect()
        };
        let mut grid = TerrainGrid::default();
        (grid.xs, grid.zs) = (lines(0), lines(1));
        grid.chunk_cells = self.chunk_cells as u32;
        grid.border_vertices = self.border_vertices as u32;
        grid
    }

    /// The columns (axis 0) or rows (axis 1) that are kept for a chunk that starts at `first`.
    fn with_apron(&self, first: usize, axis: usize) -> Range<usize> {
        first.saturating_sub(1)..self.last[axis].min(first + self.chunk_cells + 1) + 1
    }

    /// The x of a column (axis 0) or the z of a row (axis 1).
    fn line(&self, at: usize, axis: usize) -> f32 {
        ((at as f64 - self.last[axis] as f64 / 2.0) * self.spacing[axis]) as f32
    }

    fn position(&self, at: USizeVec2, sample: f32) -> Vec3 {
        Vec3::new(self.line(at.x, 0), sample * self.height_scale, self.line(at.y, 1))
    }

    fn quantized(&self, coordinate: f32) -> f32 {
        ((f64::from(coordinate) / self.step + 0.5).floor() * self.step) as f32
    }
}

impl TerrainChunk {
    pub(crate) fn primitive(&self, material: MaterialId) -> Primitive {
        let (first, cells) = (self.first(), self.last() - self.first());
        let grid = self.layout.grid(first, self.last());
        let mut chunk = Primitive::new(Vec::new(), Vec::new(), material);
        for own in points(cells + 1) {
            let (at, normal) = (first + own, self.normal(first + own));
            chunk.positions.push(Vec3::new(grid.xs[own.x], self.height(at), grid.zs[own.y]));
            chunk.normals.push(normal);
            match self.layout.color_range {
                Some(range) => chunk.colors.push(color(self.sample(at), range, normal).extend(1.0)),
                None => chunk.uvs[0].push(at.as_vec2() / self.layout.cells().as_vec2()),
            }
        }
        let index = |at: UVec2| at.dot(UVec2::new(1, cells.x as u32 + 1));
        chunk.indices.extend(triangles(&grid, cells).flatten().map(index));
        chunk
    }

    pub(crate) fn triangle_count(&self) -> usize {
        let cells = self.last() - self.first();
        if self.layout.border_vertices > self.layout.chunk_cells {
            return 2 * cells.element_product();
        }
        triangles(&self.layout.grid(self.first(), self.last()), cells).count()
    }

    /// The box around the vertices of its primitive.
    pub(crate) fn bounds(&self) -> Bounds {
        let [min, max] = self.corners().map(|it| it.map(|at| self.layout.quantized(at)).as_dvec3());
        Bounds { min, max }
    }

    /// The column and row of each sample, and the quantized height at which it is drawn.
    pub(super) fn heights(&self) -> impl Iterator<Item = (USizeVec2, f32)> {
        let all = points(self.last() - self.first() + 1).map(|own| self.first() + own);
        all.map(|at| (at, self.height(at)))
    }

    /// The least and the greatest corner of its box, before quantizing.
    fn corners(&self) -> [Vec3; 2] {
        let (first, last) = (self.first(), self.last());
        let (mut low, mut high) = (f32::MAX, f32::MIN);
        for row in first.y..=last.y {
            for &sample in &self.samples[self.index(first.with_y(row))..][..=last.x - first.x] {
                (low, high) = (low.min(sample), high.max(sample));
            }
        }
        [self.layout.position(first, low), self.layout.position(last, high)]
    }

    fn first(&self) -> USizeVec2 {
        self.first.into()
    }

    fn last(&self) -> USizeVec2 {
        (self.first() + self.layout.chunk_cells).min(self.layout.cells())
    }

    fn index(&self, at: USizeVec2) -> usize {
        let [columns, rows] = [0, 1].map(|axis| self.layout.with_apron(self.first[axis], axis));
        (at.y - rows.start) * columns.len() + at.x - columns.start
    }

    fn sample(&self, at: USizeVec2) -> f32 {
        self.samples[self.index(at)]
    }

    fn height(&self, at: USizeVec2) -> f32 {
        self.layout.quantized(self.sample(at) * self.layout.height_scale)
    }

    fn normal(&self, at: USizeVec2) -> Vec3 {
        let position = |at| self.layout.position(at, self.sample(at));
        let across = |step: USizeVec2| {
            position((at + step).min(self.layout.cells())) - position(at.saturating_sub(step))
        };
        across(USizeVec2::Y).cross(across(USizeVec2::X)).normalize_or(Vec3::Y)
    }
}

/// The triangles of a chunk's grid, without those that thinning its border has left no area.
fn triangles(grid: &TerrainGrid, cells: USizeVec2) -> impl Iterator<Item = [UVec2; 3]> {
    let all = points(cells).flat_map(|cell| grid.triangles(cell.as_uvec2()));
    all.filter(|[a, b, c]| a != b && b != c && c != a)
}

fn rounded_range(low: f32, high: f32) -> [f32; 2] {
    let step = (high - low).log2().floor().exp2() / COLOR_RANGE_STEPS;
    [low, high].map(|end| if step.is_normal() { (end / step).round() * step } else { end })
}

fn color(sample: f32, [low, high]: [f32; 2], normal: Vec3) -> Vec3 {
    let share = if low < high { f32::inverse_lerp(low, high, sample).clamp(0.0, 1.0) } else { 0.0 };
    let band = share * (BANDS.len() - 1) as f32;
    let below = (band as usize).min(BANDS.len() - 2);
    // Slopes up to about 25° are covered with soil, and those from 45° are bare rock.
    let bare = f32::inverse_lerp(0.9, 0.7, normal.y).clamp(0.0, 1.0);
    BANDS[below].lerp(BANDS[below + 1], band - below as f32).lerp(ROCK, bare)
}

/// The points of a grid, row by row.
fn points(size: USizeVec2) -> impl Iterator<Item = USizeVec2> {
    (0..size.y).flat_map(move |y| (0..size.x).map(move |x| USizeVec2::new(x, y)))
}
