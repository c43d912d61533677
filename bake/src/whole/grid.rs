//! A regular grid of triangles over a world's footprint in X and Z. Points on it run from 0 to 1
//! each way.

use glam::{UVec2, Vec2};

#[derive(Clone, Copy)]
pub(super) struct Grid {
    /// The number of cells along X and Z.
    pub(super) cells: UVec2,
}

impl Grid {
    /// Makes a grid with roughly square cells, and `cells` of them along the longer of the
    /// footprint's `sides`.
    pub(super) fn over(sides: Vec2, cells: u32) -> Self {
        let exact = sides / sides.max_element() * cells as f32;
        // A footprint that is square but for a few overhangs gets a square grid.
        Self { cells: (exact - 0.1).ceil().as_uvec2().max(UVec2::ONE) }
    }

    pub(super) fn cell_count(self) -> usize {
        self.cells.element_product() as usize
    }

    pub(super) fn vertex_count(self) -> usize {
        (self.cells + 1).element_product() as usize
    }

    pub(super) fn cell_at(self, point: Vec2) -> usize {
        let cell = (point * self.cells.as_vec2()).as_uvec2().min(self.cells - 1);
        (cell.y * self.cells.x + cell.x) as usize
    }

    /// The point that lies at a share of a cell's sides.
    pub(super) fn point_in(self, cell: usize, share: Vec2) -> Vec2 {
        let first = UVec2::new(cell as u32 % self.cells.x, cell as u32 / self.cells.x);
        (first.as_vec2() + share) / self.cells.as_vec2()
    }

    pub(super) fn point_of(self, vertex: usize) -> Vec2 {
        let row = self.cells.x + 1;
        UVec2::new(vertex as u32 % row, vertex as u32 / row).as_vec2() / self.cells.as_vec2()
    }

    pub(super) fn is_on_border(self, vertex: usize) -> bool {
        let point = self.point_of(vertex);
        point.min_element() == 0.0 || point.max_element() == 1.0
    }

    /// A cell's vertices, counter-clockwise from above. Its diagonal starts at the first.
    pub(super) fn corners(self, cell: usize) -> [usize; 4] {
        let columns = self.cells.x as usize;
        let first = cell + cell / columns;
        [first, first + columns + 1, first + columns + 2, first + 1]
    }

    /// The vertices of the triangle that a point is in, each with its barycentric weight.
    pub(super) fn barycentrics(self, point: Vec2) -> [(usize, f32); 3] {
        let cell = self.cell_at(point);
        let within = (point - self.point_in(cell, Vec2::ZERO)) * self.cells.as_vec2();
        let (within, [a, b, c, d]) = (within.clamp(Vec2::ZERO, Vec2::ONE), self.corners(cell));
        let between = (if within.y > within.x { b } else { d }, (within.y - within.x).abs());
        [(a, 1.0 - within.max_element()), between, (c, within.min_element())]
    }

    /// Interpolates `values`, one for each vertex, at a point.
    pub(super) fn interpolate(self, values: &[f32], point: Vec2) -> f32 {
        self.barycentrics(point).into_iter().map(|(vertex, share)| values[vertex] * share).sum()
    }
}
