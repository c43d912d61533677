//! A tile of a terrain's heights as a source of triangles, which takes a fraction of the memory that
//! a mesh of them would.

use std::sync::Arc;

use glam::{DVec3, UVec2, Vec3};

use super::bvh::{Aabb, Bvh};
use crate::Bounds;
use crate::ground::{GridRange, TerrainGrid};

/// The cells along the side of the block that a leaf of the tree holds.
const BLOCK_CELLS: u32 = 4;

/// A vertex's number has its column in this many low bits, and its row above them.
const COLUMN_BITS: u32 = 16;

pub(crate) struct HeightTile {
    /// The whole terrain's layout, without its heights.
    grid: Arc<TerrainGrid>,
    samples: GridRange,
    heights: Box<[f32]>,
    /// What is taken from each position, to bring the tile's middle to the origin.
    centre: Vec3,
    /// For each leaf, the number of the vertex at the first corner of its block.
    blocks: Vec<u32>,
}

impl HeightTile {
    /// `samples` must be one of the grid's tiles, with a height for each.
    pub(crate) fn new(grid: Arc<TerrainGrid>, samples: GridRange, heights: Box<[f32]>) -> Self {
        Self { grid, samples, heights, centre: Vec3::ZERO, blocks: Vec::new() }
    }

    /// Moves the vertices around the origin and sorts the blocks into a tree. Returns the tree,
    /// and the tile's box in the terrain's space.
    pub(super) fn build(&mut self) -> (Bvh, Bounds) {
        let GridRange { size, .. } = self.samples;
        let numbers = (0..size.y).flat_map(|y| (0..size.x).map(move |x| number(UVec2::new(x, y))));
        let bounds = Bounds::around(numbers.map(|vertex| self.vertex(vertex).as_dvec3()));
        self.centre = bounds.centre().as_vec3();

        let starts = |samples: u32| (0..samples - 1).step_by(BLOCK_CELLS as usize);
        let blocks = Vec::from_iter(
            starts(size.y).flat_map(|y| starts(size.x).map(move |x| number(UVec2::new(x, y)))),
        );
        let boxes = blocks.iter().map(|&block| {
            let mut all = Aabb::of_triangle([self.vertex(block); 3]);
            self.packets_of_block(block, |triangles| {
                let boxes = triangles.map(|it| Aabb::of_triangle(it.map(|at| self.vertex(at))));
                all = boxes.into_iter().fold(all, Aabb::union);
            });
            all
        });
        let (bvh, order) = Bvh::new(boxes, 1);
        self.blocks = order.iter().map(|&block| blocks[block as usize]).collect();
        (bvh, bounds)
    }

    pub(super) fn centre(&self) -> DVec3 {
        self.centre.as_dvec3()
    }

    #[inline]
    pub(super) fn vertex(&self, vertex: u32) -> Vec3 {
        let (at, GridRange { first, size }) = (column_and_row(vertex), self.samples);
        let height = self.heights[(at.y * size.x + at.x) as usize];
        let (column, row) = ((first.x + at.x) as usize, (first.y + at.y) as usize);
        Vec3::new(self.grid.xs[column], height, self.grid.zs[row]) - self.centre
    }

    /// Visits a leaf's triangles, four at a time. Some may be repeated or have no area.
    #[inline]
    pub(super) fn packets(&self, leaf: usize, visit: impl FnMut([[u32; 3]; 4])) {
        self.packets_of_block(self.blocks[leaf], visit);
    }

    #[inline(never)]
    fn packets_of_block(&self, block: u32, mut visit: impl FnMut([[u32; 3]; 4])) {
        let first = column_and_row(block);
        let end = (first + BLOCK_CELLS).min(self.samples.size - 1);
        for y in first.y..end.y {
            for x in (first.x..end.x).step_by(2) {
                let [a, b] = self.triangles(UVec2::new(x, y));
                let [c, d] = self.triangles(UVec2::new((x + 1).min(end.x - 1), y));
                visit([a, b, c, d]);
            }
        }
    }

    #[inline]
    fn triangles(&self, cell: UVec2) -> [[u32; 3]; 2] {
        if self.grid.border_vertices <= self.grid.chunk_cells {
            // A tile is made of whole chunks, so corners that move along a border stay in it.
            let first = self.samples.first;
            return self.grid.triangles(first + cell).map(|it| it.map(|at| number(at - first)));
        }
        let (north_west, south_west) = (number(cell), number(cell + UVec2::Y));
        [[north_west, south_west, south_west + 1], [north_west, south_west + 1, north_west + 1]]
    }

    pub(super) fn memory_bytes(&self) -> usize {
        size_of_val(&*self.heights) + size_of_val(&self.blocks[..])
    }
}

#[inline]
fn number(at: UVec2) -> u32 {
    at.y << COLUMN_BITS | at.x
}

#[inline]
fn column_and_row(vertex: u32) -> UVec2 {
    UVec2::new(vertex & ((1 << COLUMN_BITS) - 1), vertex >> COLUMN_BITS)
}
