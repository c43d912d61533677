//! Terrain: a heightmap as one object in square chunks.
//!
//! The chunks are the pieces of a split mesh. A border between two chunks is the same in every LOD
//! and proxy until both chunks are in one proxy, so no two levels leave a crack between them.

mod blend;
mod heightmap;
mod layer;
mod layer_file;
mod weights;

use farfield_core::asset::{Material, TextureSlot, TextureUse, Wrap};
use farfield_core::ground::TerrainGrid;
use farfield_core::{Bounds, ObjectId};
use glam::{DAffine3, DVec2, DVec3, FloatExt, USizeVec2, UVec2, Vec2, Vec3};

pub(crate) use self::blend::{LayerSet, Slice};
pub use self::heightmap::Heightmap;
pub use self::layer::TerrainLayer;
pub use self::weights::WeightMap;
use crate::{Image, InputError, MaterialId, Object, Primitive, Scene, SourceMesh};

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

/// The settings of [`Scene::add_terrain`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TerrainOptions {
    /// The distance between rows, in metres. The default is the true distance for an SRTM tile, and
    /// otherwise 1.
    pub sample_metres: Option<f64>,
    /// The metres of one unit of height. The default is 1, except that the full range of a PNG or
    /// raw file is an eighth of the terrain's longer side.
    pub height_scale: Option<f64>,
    /// The cells along a chunk's side, from 4 to 512. The default is 64.
    pub chunk_cells: usize,
    /// The most vertices along a chunk's side, from 2. Fewer make far chunks cheaper and near
    /// borders coarser. The default is every sample.
    pub border_vertices: Option<usize>,
    /// An image that is stretched over the terrain with north at the top. By default, height and
    /// slope give the colour.
    pub color: Option<Image>,
    /// Up to eight kinds of ground, which tile the terrain up close and are baked into what is
    /// drawn from afar. They take the place of [`color`](Self::color).
    pub layers: Vec<TerrainLayer>,
    /// Where the terrain's middle is, at a height of zero.
    pub origin: DVec3,
}

impl Default for TerrainOptions {
    fn default() -> Self {
        Self {
            sample_metres: None,
            height_scale: None,
            chunk_cells: 64,
            border_vertices: None,
            color: None,
            layers: Vec::new(),
            origin: DVec3::ZERO,
        }
    }
}

impl TerrainOptions {
    /// Checks the options, as [`Scene::add_terrain`] does.
    ///
    /// # Errors
    /// Describes the first option that is out of range.
    pub fn check(&self) -> Result<(), InputError> {
        let require = |holds: bool, range| {
            holds.then_some(()).ok_or_else(|| InputError::new("terrain", range))
        };
        let scales = [self.sample_metres, self.height_scale];
        require(
            scales.iter().flatten().all(|scale| scale.is_finite() && *scale > 0.0),
            "its scales must be above zero",
        )?;
        require(
            (4..=512).contains(&self.chunk_cells),
            "a chunk must have from 4 to 512 cells a side",
        )?;
        require(
            self.border_vertices.is_none_or(|count| count >= 2),
            "a border needs at least 2 vertices",
        )?;
        require(
            self.color.is_none() || self.layers.is_empty(),
            "it may have layers or a colour image, but not both",
        )?;
        TerrainLayer::check_all(&self.layers)
    }
}

impl Scene {
    /// Adds a heightmap as one object named `Terrain`, whose heights a game can then
    /// [read](farfield_core::file::World::read_ground).
    ///
    /// # Errors
    /// If an option is out of range or a height is infinite. The scene is then as it was.
    pub fn add_terrain(
        &mut self,
        heightmap: &Heightmap,
        options: &TerrainOptions,
    ) -> Result<ObjectId, InputError> {
        options.check()?;
        self.add_all_or_nothing(|scene| {
            let mut material = Material::default();
            material.metallic = 0.0;
            if let Some(image) = &options.color {
                material
                    .set_texture(TextureSlot::BaseColor, stretched(scene.add_image(image.clone())));
            }
            let ground = Ground::new(heightmap, options);
            let layers = (!options.layers.is_empty()).then(|| {
                let metres = (ground.spacing * ground.last.as_dvec2()).as_vec2();
                let layers = LayerSet::new(&options.layers, metres);
                layers.bake_into(&mut material, ground.last.as_uvec2(), scene);
                layers
            });
            let material = scene.add_material(material)?;
            let surface = ground.surface();
            let chunks =
                ground.chunks().map(|chunk| ground.chunk(chunk, &surface, material)).collect();
            let mesh = scene
                .add_mesh(SourceMesh { is_chunked: true, ..SourceMesh::new("Terrain", chunks) })?;
            let object = scene.add_object(
                Object::new(mesh, DAffine3::from_translation(options.origin)).named("Terrain"),
            )?;
            scene.terrains.push((object, surface));
            scene.layer_sets.extend(layers.map(|layers| (material, layers)));
            Ok(object)
        })
    }
}

/// The use of a texture that is stretched over a whole terrain.
pub(crate) fn stretched<T>(texture: T) -> TextureUse<T> {
    let mut used = TextureUse::new(texture);
    used.sampler.wrap = [Wrap::Clamp; 2];
    used
}

/// A heightmap at its scale.
struct Ground<'a> {
    map: &'a Heightmap,
    options: &'a TerrainOptions,
    /// The last column and row.
    last: USizeVec2,
    spacing: DVec2,
    height_scale: f32,
    /// The lowest of the heightmap's samples.
    lowest: f32,
    /// The highest of the heightmap's samples.
    highest: f32,
}

/// A rectangle of the heightmap's cells.
#[derive(Clone, Copy)]
struct Chunk {
    /// The column and row of its first sample.
    first: USizeVec2,
    /// The number of its cells along X and Z.
    cells: USizeVec2,
}

impl<'a> Ground<'a> {
    fn new(map: &'a Heightmap, options: &'a TerrainOptions) -> Self {
        let last = USizeVec2::new(map.columns, map.rows) - 1;
        let spacing =
            map.spacing * options.sample_metres.map_or(1.0, |metres| metres / map.spacing.y);
        let unit =
            map.unit_share.map_or(1.0, |share| share * (spacing * last.as_dvec2()).max_element());
        let (lowest, highest) = map
            .heights
            .iter()
            .fold((f32::MAX, f32::MIN), |(low, high), &height| (low.min(height), high.max(height)));
        Self {
            map,
            options,
            last,
            spacing,
            height_scale: options.height_scale.unwrap_or(unit) as f32,
            lowest,
            highest,
        }
    }

    /// Returns the chunks, row by row.
    fn chunks(&self) -> impl Iterator<Item = Chunk> {
        let side = self.options.chunk_cells;
        let firsts = grid((self.last + side - 1) / side).map(move |chunk| chunk * side);
        firsts.map(move |first| Chunk {
            first,
            cells: (self.last - first).min(USizeVec2::splat(side)),
        })
    }

    /// Returns the samples at the quantized positions at which they will be drawn.
    fn surface(&self) -> TerrainGrid {
        let sizes = self.chunks().map(|Chunk { first, cells }| {
            let points = grid(cells + 1).map(|at| self.position(first + at).as_dvec3());
            Bounds::around(points).size().max_element()
        });
        let step = (sizes.fold(1e-20, f64::max) / GRID_STEPS).log2().ceil().exp2();
        let snapped = |size: USizeVec2, axis: usize| {
            let steps = grid(size).map(|at| f64::from(self.position(at)[axis]) / step);
            steps.map(|steps| ((steps + 0.5).floor() * step) as f32).collect()
        };
        let (mut surface, size) = (TerrainGrid::default(), self.last + 1);
        surface.origin = self.options.origin;
        (surface.xs, surface.zs) = (snapped(size.with_y(1), 0), snapped(size.with_x(1), 2));
        surface.heights = snapped(size, 1);
        let cells = self.options.chunk_cells;
        surface.chunk_cells = cells as u32;
        surface.border_vertices =
            self.options.border_vertices.unwrap_or(usize::MAX).min(cells + 1) as u32;
        surface
    }

    fn chunk(
        &self,
        Chunk { first, cells }: Chunk,
        surface: &TerrainGrid,
        material: MaterialId,
    ) -> Primitive {
        let mut chunk = Primitive::new(Vec::new(), Vec::new(), material);
        for at in grid(cells + 1).map(|at| first + at) {
            let height = surface.heights[at.y * self.map.columns + at.x];
            chunk.positions.push(Vec3::new(surface.xs[at.x], height, surface.zs[at.y]));
            chunk.normals.push(self.normal(at));
            if self.options.color.is_some() || !self.options.layers.is_empty() {
                chunk.uvs[0].push(at.as_vec2() / self.last.as_vec2());
            } else {
                chunk.colors.push(self.color(at).extend(1.0));
            }
        }
        let index = |at: UVec2| (at - first.as_uvec2()).dot(UVec2::new(1, cells.x as u32 + 1));
        let triangles = grid(cells).flat_map(|cell| surface.triangles((first + cell).as_uvec2()));
        let whole = triangles.filter(|[a, b, c]| a != b && b != c && c != a);
        chunk.indices.extend(whole.flatten().map(index));
        chunk
    }

    fn sample(&self, at: USizeVec2) -> f32 {
        self.map.heights[at.y * self.map.columns + at.x]
    }

    fn position(&self, at: USizeVec2) -> Vec3 {
        let Vec2 { x, y: z } =
            ((at.as_dvec2() - self.last.as_dvec2() / 2.0) * self.spacing).as_vec2();
        Vec3::new(x, self.sample(at) * self.height_scale, z)
    }

    fn normal(&self, at: USizeVec2) -> Vec3 {
        let across = |step: USizeVec2| {
            self.position((at + step).min(self.last)) - self.position(at.saturating_sub(step))
        };
        across(USizeVec2::Y).cross(across(USizeVec2::X)).normalize_or(Vec3::Y)
    }

    fn color(&self, at: USizeVec2) -> Vec3 {
        let (low, high) = (self.lowest, self.highest);
        let band = ((self.sample(at) - low) / (high - low)).max(0.0) * (BANDS.len() - 1) as f32;
        let below = (band as usize).min(BANDS.len() - 2);
        // Slopes up to about 25° are covered with soil, and those from 45° are bare rock.
        let bare = f32::inverse_lerp(0.9, 0.7, self.normal(at).y).clamp(0.0, 1.0);
        BANDS[below].lerp(BANDS[below + 1], band - below as f32).lerp(ROCK, bare)
    }
}

/// The points of a grid, row by row.
fn grid(size: USizeVec2) -> impl Iterator<Item = USizeVec2> {
    (0..size.y).flat_map(move |y| (0..size.x).map(move |x| USizeVec2::new(x, y)))
}
