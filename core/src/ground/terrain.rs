//! One terrain in memory, and the triangle of it that lies at a point.

use std::hint::select_unpredictable;

use glam::{DVec2, DVec3, UVec2, Vec3Swizzles};

use super::spans::{Span, spans};
use super::{GridRange, Rect, TerrainGrid};
use crate::ObjectId;

pub(crate) struct Terrain {
    pub(super) object: ObjectId,
    pub(super) extent: Rect,
    /// The layout of the grid. Its `heights` are empty, because the heights are in `tiles`.
    pub(super) grid: TerrainGrid,
    /// The heights of each tile. A tile that was not read is empty.
    pub(super) tiles: Vec<Box<[f32]>>,
    tile_cells: u32,
    tiles_across: u32,
    pub(super) cells_per_metre: DVec2,
    pub(super) columns: Box<[Span]>,
    pub(super) rows: Box<[Span]>,
}

/// A terrain's surface at one point.
#[derive(Clone, Copy)]
pub(super) struct Surface {
    pub(super) height: f64,
    /// How fast the height rises along x and z.
    pub(super) slope: DVec2,
}

impl Terrain {
    /// The grid must have passed its check, and `tiles` must have an entry for each of
    /// [`TerrainGrid::tiles`].
    pub(crate) fn new(object: ObjectId, grid: TerrainGrid, tiles: Vec<Box<[f32]>>) -> Self {
        let (extent, tile_cells) = (grid.extent(), grid.tile_cells());
        let tiles_across = grid.cells().x.div_ceil(tile_cells);
        let cells_per_metre = grid.cells().as_dvec2() / (extent.max - extent.min);
        let [columns, rows] = spans(&grid);
        Self {
            object,
            extent,
            grid,
            tiles,
            tile_cells,
            tiles_across,
            cells_per_metre,
            columns,
            rows,
        }
    }

    /// The grid's layout, and the heights of each of its tiles.
    pub(crate) fn into_tiles(self) -> (TerrainGrid, Vec<Box<[f32]>>) {
        (self.grid, self.tiles)
    }

    /// The height and the slope at a point of the world.
    #[inline]
    pub(super) fn surface(&self, point: DVec2) -> Option<Surface> {
        if !self.extent.contains(point) {
            return None;
        }
        let (grid, origin) = (&self.grid, self.grid.origin);
        let guess = ((point - self.extent.min) * self.cells_per_metre).as_uvec2();
        let point = point - origin.xz();
        let (column, [west, east]) = cell_along(&grid.xs, point.x, guess.x);
        let (row, [north, south]) = cell_along(&grid.zs, point.y, guess.y);
        let cell = UVec2::new(column, row);

        let tile = cell / self.tile_cells;
        let (heights, first) =
            (&self.tiles[(tile.y * self.tiles_across + tile.x) as usize], tile * self.tile_cells);
        let columns = (grid.cells().x - first.x).min(self.tile_cells) + 1;
        let height = |at: UVec2| {
            heights.get((at - first).dot(UVec2::new(1, columns)) as usize).map(|&y| f64::from(y))
        };

        let is_thinned = grid.border_vertices <= grid.chunk_cells;
        if is_thinned && let Some(corners) = self.triangle_on_border(cell, point) {
            let [a, b, c] = corners.map(|at| Some(grid.sample_xz(at).extend(height(at)?)));
            let (a, b, c) = (a?, b?, c?);
            let normal = (b - a).cross(c - a);
            if normal.z != 0.0 {
                let slope = -normal.xy() / normal.z;
                return Some(Surface { height: origin.y + a.z + slope.dot(point - a.xy()), slope });
            }
        }
        // These are the same triangles as the grid's. Selecting one avoids a branch that would be
        // mispredicted half the time.
        let (nw, ne) = (height(cell)?, height(cell + UVec2::X)?);
        let (sw, se) = (height(cell + UVec2::Y)?, height(cell + 1)?);
        let corner = DVec2::new(west, north);
        let (size, offset) = (DVec2::new(east, south) - corner, point - corner);
        let (north_east, south_west) = (DVec2::new(ne - nw, se - ne), DVec2::new(se - sw, sw - nw));
        let rise = select_unpredictable(size.perp_dot(offset) < 0.0, north_east, south_west);
        // Rounding may leave a cell of a very steep terrain with no width.
        let slope = DVec2::select(size.cmpgt(DVec2::ZERO), rise / size, DVec2::ZERO);
        Some(Surface { height: origin.y + nw + slope.dot(offset), slope })
    }

    /// Finds the triangle at a point in a cell on a chunk's border. Where the border has dropped
    /// samples, that triangle may belong to another cell along the border. Returns `None` if the
    /// cell needs no special treatment.
    fn triangle_on_border(&self, cell: UVec2, point: DVec2) -> Option<[UVec2; 3]> {
        let grid = &self.grid;
        let GridRange { first, size: cells } = grid.chunk_of(cell);
        let on_edge = cell.cmpeq(first) | cell.cmpeq(first + cells - 1);
        if !on_edge.any() {
            return None;
        }
        let reach = grid.chunk_cells.div_ceil(grid.border_vertices - 1);
        // Rounding may leave a point on an edge just outside both triangles, so the best one wins.
        let mut best = (f64::NEG_INFINITY, None);
        for offset in
            (0..=2 * reach as i32).map(|at| if at % 2 == 0 { -at / 2 } else { at / 2 + 1 })
        {
            for (axis, _) in [(0, on_edge.y), (1, on_edge.x)].into_iter().filter(|side| side.1) {
                let mut other = cell;
                other[axis] = cell[axis].wrapping_add_signed(offset);
                if !(first[axis]..first[axis] + cells[axis]).contains(&other[axis]) {
                    continue;
                }
                for corners in grid.triangles(other) {
                    let share = min_barycentric(corners.map(|at| grid.sample_xz(at) - point));
                    if share >= 0.0 {
                        return Some(corners);
                    } else if share > best.0 {
                        best = (share, Some(corners));
                    }
                }
            }
        }
        best.1
    }
}

/// The cell that a coordinate lies in, and the grid lines on either side. The lines are rounded to
/// the mesh's quantization grid, so `guess` may be off by a cell.
#[inline]
fn cell_along(lines: &[f32], at: f64, guess: u32) -> (u32, [f64; 2]) {
    let (line, last) = (|index: usize| f64::from(lines[index]), lines.len() - 2);
    let mut cell = last.min(guess as usize);
    while cell < last && line(cell + 1) < at {
        cell += 1;
    }
    while cell > 0 && line(cell) > at {
        cell -= 1;
    }
    (cell as u32, [line(cell), line(cell + 1)])
}

/// The least barycentric coordinate of the origin in a triangle: negative outside it.
fn min_barycentric([a, b, c]: [DVec2; 3]) -> f64 {
    let (shares, area) =
        (DVec3::new(c.perp_dot(b), a.perp_dot(c), b.perp_dot(a)), (c - a).perp_dot(b - a));
    if area > 0.0 { shares.min_element() / area } else { f64::NEG_INFINITY }
}
