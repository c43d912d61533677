//! A terrain's samples and the triangles between them, which the baker and the queries share.

use glam::{DVec2, DVec3, UVec2, Vec3Swizzles};

use super::Rect;
use crate::camera::is_point;

/// A tile is the smallest square of whole chunks that has at least this many cells a side, which
/// makes it worth a read of its own.
const MIN_TILE_CELLS: u32 = 64;

/// The finest surface of a terrain, for
/// [`WorldWriter::add_terrain`](crate::file::WorldWriter::add_terrain).
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct TerrainGrid {
    /// The point of the world that the samples are measured from.
    pub origin: DVec3,
    /// The x of each of 2 to 32,769 columns, in rising order and about evenly apart.
    pub xs: Vec<f32>,
    /// The z of each of 2 to 32,769 rows, in rising order and about evenly apart.
    pub zs: Vec<f32>,
    /// The y of each sample, row after row.
    pub heights: Vec<f32>,
    /// The number of cells along the side of a chunk, from 1 to 512.
    pub chunk_cells: u32,
    /// The most samples that are kept along the border of a chunk on each side, which is at least
    /// 2. A triangle's corner at a dropped sample moves to the nearest sample that is kept.
    pub border_vertices: u32,
}

/// A rectangle of cells or of samples, in columns and rows.
#[derive(Clone, Copy)]
pub(crate) struct GridRange {
    pub(crate) first: UVec2,
    pub(crate) size: UVec2,
}

impl TerrainGrid {
    /// The most samples along a side. Up to here, `f32` holds the quantized positions of chunks of
    /// 64 cells exactly.
    pub const MAX_SIDE: usize = 32_769;

    /// The two triangles of a cell, as the column and row of each corner, counter-clockwise from
    /// above. On a chunk's border they may reach beyond the cell, or have a corner twice.
    ///
    /// # Panics
    /// If the cell is not in the grid, or a field is out of its range.
    pub fn triangles(&self, cell: UVec2) -> [[UVec2; 3]; 2] {
        let GridRange { first, size: cells } = self.chunk_of(cell);
        let kept = |at: u32, cells: u32| {
            let spans = cells.min(self.border_vertices - 1);
            (at * spans + cells / 2) / cells * cells / spans
        };
        let [nw, ne, sw, se] = [UVec2::ZERO, UVec2::X, UVec2::Y, UVec2::ONE].map(|step| {
            let at = cell - first + step;
            let on_edge = at.cmpeq(UVec2::ZERO) | at.cmpeq(cells);
            let x = if on_edge.y { kept(at.x, cells.x) } else { at.x };
            first + UVec2::new(x, if on_edge.x { kept(at.y, cells.y) } else { at.y })
        });
        [[nw, sw, se], [nw, se, ne]]
    }

    /// Checks every field but the heights.
    pub(crate) fn check_layout(&self) -> Result<(), &'static str> {
        let is_axis = |lines: &[f32]| {
            (2..=Self::MAX_SIDE).contains(&lines.len())
                && lines.is_sorted()
                && (lines[lines.len() - 1] - lines[0]).is_finite()
        };
        let holds = is_axis(&self.xs)
            && is_axis(&self.zs)
            && is_point(self.origin)
            && (1..=512).contains(&self.chunk_cells)
            && self.border_vertices >= 2;
        holds.then_some(()).ok_or("a terrain's grid is out of order or out of range")
    }

    #[inline]
    pub(super) fn cells(&self) -> UVec2 {
        UVec2::new(self.xs.len() as u32, self.zs.len() as u32) - 1
    }

    /// The first cell and the size of the chunk that a cell is in.
    pub(super) fn chunk_of(&self, cell: UVec2) -> GridRange {
        let first = cell - cell % self.chunk_cells;
        GridRange { first, size: (self.cells() - first).min(UVec2::splat(self.chunk_cells)) }
    }

    /// A sample's x and z, relative to the origin.
    pub(crate) fn sample_xz(&self, at: UVec2) -> DVec2 {
        DVec2::new(self.xs[at.x as usize].into(), self.zs[at.y as usize].into())
    }

    /// The rectangle that the grid covers in the world, seen from above.
    pub(crate) fn extent(&self) -> Rect {
        let [min, max] =
            [UVec2::ZERO, self.cells()].map(|at| self.origin.xz() + self.sample_xz(at));
        Rect { min, max }
    }

    pub(super) fn tile_cells(&self) -> u32 {
        MIN_TILE_CELLS.next_multiple_of(self.chunk_cells)
    }

    /// The first sample and the number of samples of each tile, row after row. Neighbours share
    /// their edges.
    pub(crate) fn tiles(&self) -> impl Iterator<Item = GridRange> + use<> {
        let (cells, side) = (self.cells(), self.tile_cells());
        let starts = move |cells: u32| (0..cells).step_by(side as usize);
        let firsts = starts(cells.y).flat_map(move |y| starts(cells.x).map(move |x| [x, y].into()));
        firsts.map(move |first: UVec2| GridRange {
            first,
            size: (cells - first).min(UVec2::splat(side)) + 1,
        })
    }
}
