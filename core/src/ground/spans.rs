//! Tables of a terrain's columns and rows, which take a batch from a cell to its heights with no
//! search and no division.

use super::TerrainGrid;

/// One column of cells, or one row.
#[derive(Clone, Copy)]
pub(super) struct Span {
    /// The grid lines on either side. They are NaN if the cells have no width or lie on a thinned
    /// border, so that no point is between them and each takes the general query.
    pub(super) lines: [f32; 2],
    /// A column's and a row's add up to the index of the cell's tile.
    pub(super) tile: u32,
    /// The column or row within the tile.
    pub(super) within_tile: u16,
    /// The number of the tile's samples along this axis.
    pub(super) tile_samples: u16,
}

/// The columns and the rows of a grid that has passed its check.
pub(super) fn spans(grid: &TerrainGrid) -> [Box<[Span]>; 2] {
    let (tile_cells, chunk_cells) = (grid.tile_cells(), grid.chunk_cells);
    let is_thinned = grid.border_vertices <= chunk_cells;
    let along = |lines: &[f32], tile_stride: u32| {
        let cells = lines.len() as u32 - 1;
        let span = |(cell, pair): (u32, &[f32])| {
            let in_chunk = cell % chunk_cells;
            let on_border = in_chunk == 0 || in_chunk == chunk_cells - 1 || cell == cells - 1;
            let is_plain = pair[0] < pair[1] && !(is_thinned && on_border);
            let (tile, within_tile) = (cell / tile_cells, cell % tile_cells);
            Span {
                lines: if is_plain { [pair[0], pair[1]] } else { [f32::NAN; 2] },
                tile: tile * tile_stride,
                within_tile: within_tile as u16,
                tile_samples: (cells - tile * tile_cells).min(tile_cells) as u16 + 1,
            }
        };
        (0..).zip(lines.windows(2)).map(span).collect()
    };
    [along(&grid.xs, 1), along(&grid.zs, grid.cells().x.div_ceil(tile_cells))]
}
