//! A square of heights about the origin, which becomes a terrain.

use farfield_bake::{Heightmap, Image, InputError, Scene, TerrainOptions};
use farfield_core::glam::{FloatExt, IVec2, Vec2, Vec3, ivec2, vec2};

pub(super) const CHUNK_CELLS: i32 = 32;

/// A square grid of heights. Points are (x, z), in metres.
pub(crate) struct HeightGrid {
    /// Half the grid's side.
    pub reach: f32,
    /// The number of cells along a side.
    pub cells: i32,
    pub heights: Vec<f32>,
}

impl HeightGrid {
    pub(crate) fn new(reach: f32, cells: i32, height: impl Fn(Vec2) -> f32) -> Self {
        let spacing = 2.0 * reach / cells as f32;
        let samples = (0..=cells).flat_map(|z| (0..=cells).map(move |x| ivec2(x, z).as_vec2()));
        Self { reach, cells, heights: samples.map(|at| height(at * spacing - reach)).collect() }
    }

    pub(crate) fn spacing(&self) -> f32 {
        2.0 * self.reach / self.cells as f32
    }

    /// The y of the terrain's finest mesh at a point. Beyond the grid it is the height of the edge.
    pub(crate) fn height(&self, at: Vec2) -> f32 {
        let on_grid =
            ((at + self.reach) / self.spacing()).clamp(Vec2::ZERO, Vec2::splat(self.cells as f32));
        let cell = on_grid.as_ivec2().min(IVec2::splat(self.cells - 1));
        let within = on_grid - cell.as_vec2();
        let sample = |at: IVec2| self.heights[(at.y * (self.cells + 1) + at.x) as usize];
        // Each cell is split from its first corner to its last.
        let side = sample(cell + if within.x > within.y { IVec2::X } else { IVec2::Y });
        let along_edge = sample(cell).lerp(side, within.max_element());
        along_edge + (sample(cell + 1) - side) * within.min_element()
    }

    /// The corners of the triangles that [`height`](Self::height) follows, counter-clockwise from above.
    pub(crate) fn triangles(&self) -> impl Iterator<Item = [Vec2; 3]> {
        let cells = (0..self.cells.pow(2)).map(|cell| ivec2(cell % self.cells, cell / self.cells));
        let triangles = cells.flat_map(|cell| {
            [[cell, cell + IVec2::Y, cell + 1], [cell, cell + 1, cell + IVec2::X]]
        });
        triangles
            .map(|corners| corners.map(|corner| corner.as_vec2() * self.spacing() - self.reach))
    }

    /// The rise over the run, measured `run` metres to each side.
    pub(crate) fn slope(&self, at: Vec2, run: f32) -> f32 {
        let rise = |by: Vec2| self.height(at + by).max(0.0) - self.height(at - by).max(0.0);
        vec2(rise(Vec2::X * run), rise(Vec2::Y * run)).length() / (2.0 * run)
    }

    /// An image to stretch over it, of `side` texels each way, from the sRGB colour at each point.
    pub(crate) fn paint(
        &self,
        side: u32,
        color: impl Fn(Vec2) -> Vec3,
    ) -> Result<Image, InputError> {
        let metres = 2.0 * self.reach / side as f32;
        let texels = (0..side * side).map(|index| {
            let texel = ivec2((index % side) as i32, (index / side) as i32);
            let at = (texel.as_vec2() + 0.5) * metres - self.reach;
            (color(at) * 255.0).round().extend(255.0).as_u8vec4().to_array()
        });
        Image::new(side, side, texels.collect())
    }

    pub(crate) fn add_to(&self, scene: &mut Scene, color: Image) -> Result<(), InputError> {
        let side = self.cells as usize + 1;
        let mut options = TerrainOptions::default();
        options.sample_metres = Some(self.spacing().into());
        options.chunk_cells = CHUNK_CELLS as usize;
        options.color = Some(color);
        scene.add_terrain(&Heightmap::new(side, side, self.heights.clone())?, &options).map(drop)
    }
}
