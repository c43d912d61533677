//! Terrain: a heightmap as one object in square chunks.
//!
//! The chunks are the pieces of a split mesh. A border between two chunks is the same in every LOD
//! and proxy until both chunks are in one proxy, so no two levels leave a crack between them.

mod blend;
mod chunk;
mod ground;
mod heightmap;
mod layer;
mod layer_file;
mod weights;

use farfield_core::ObjectId;
use farfield_core::asset::{Material, TextureSlot, TextureUse, Wrap};
use glam::{DAffine3, DVec3};

pub(crate) use self::blend::{LayerSet, Slice};
use self::chunk::Layout;
pub(crate) use self::chunk::TerrainChunk;
pub(crate) use self::ground::SceneTerrain;
pub use self::heightmap::Heightmap;
pub use self::layer::TerrainLayer;
pub use self::weights::WeightMap;
use crate::scene::{SceneMesh, Shape};
use crate::{Image, InputError, MeshId, Object, Scene};

/// The settings of [`Scene::add_terrain`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TerrainOptions {
    /// The distance between rows, in metres. The default is the true distance for a GeoTIFF or an
    /// SRTM tile, and otherwise 1.
    pub sample_metres: Option<f64>,
    /// The metres of one unit of height. The default is 1, except that the full range of a PNG, a
    /// raw file or a plain TIFF image is an eighth of the terrain's longer side. A GeoTIFF's heights
    /// are converted to metres before this applies.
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
        let layout = Layout::new(heightmap, options)?;
        self.add_all_or_nothing(|scene| {
            let mut material = Material::default();
            material.metallic = 0.0;
            if let Some(image) = &options.color {
                material
                    .set_texture(TextureSlot::BaseColor, stretched(scene.add_image(image.clone())));
            }
            let layers = (!options.layers.is_empty()).then(|| {
                let layers = LayerSet::new(&options.layers, layout.metres());
                layers.bake_into(&mut material, layout.cells().as_uvec2(), scene);
                layers
            });
            let material = scene.add_material(material)?;
            let mut shapes = Vec::new();
            layout.for_each_chunk(heightmap, |chunk| {
                shapes.push(Shape::of_chunk(chunk, &scene.workspace));
            })?;
            let mesh = MeshId(scene.meshes.len() as u32);
            scene.meshes.push(SceneMesh::of_chunks("Terrain", shapes, material));
            let object = scene.add_object(
                Object::new(mesh, DAffine3::from_translation(options.origin)).named("Terrain"),
            )?;
            scene.terrains.push(SceneTerrain { object, mesh, layout, origin: options.origin });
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
