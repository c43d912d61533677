//! A bake from start to end: textures, meshes, proxies, index.
//!
//! Each stage works in parallel on batches of items and stores the results in the items' order,
//! so the file does not depend on threads or timing.

mod border;
mod colliders;
mod keys;
mod layers;
mod meshes;
mod nodes;
mod pack;
mod seams;
mod terrain_layers;
mod top;
mod usage;

use std::fs::File;
use std::io::BufWriter;
use std::path::Path;

use farfield_core::asset::{Asset, Material};
use farfield_core::file::{FileError, ObjectInfo, PackedAsset, Role, WorldWriter};
use farfield_core::{AssetId, Bounds, ObjectId};
use farfield_jobs::Jobs;

use self::nodes::Tree;
use self::terrain_layers::StoredLayerSets;
use crate::report::ProgressCounter;
use crate::save::save;
use crate::scene::Distinct;
use crate::surface::{Finish, MaterialKey, MaterialTable};
use crate::texture::Storage;
use crate::{BakeError, BakeOptions, BakeReport, InputError, Progress, Scene, Stage};

/// The most items whose results wait in memory at once.
const BATCH: usize = 256;

type Writer<'a> = WorldWriter<BufWriter<&'a File>>;

/// Bakes a scene into a world file. `progress` is called from any thread, one call at a time.
///
/// The same scene and options give the same bytes, whatever the number of threads. The file appears
/// at `path` only once it is whole, so a bake that fails or is killed leaves an earlier one as it was.
///
/// # Errors
/// If an option is out of range, the scene has no objects or is over a million kilometres wide, or
/// the file cannot be written.
pub fn bake(
    scene: &Scene,
    options: &BakeOptions,
    jobs: &Jobs,
    path: impl AsRef<Path>,
    progress: impl Fn(Progress) + Sync,
) -> Result<BakeReport, BakeError> {
    options.check()?;
    if scene.objects.is_empty() {
        return Err(InputError::new("the scene", "it has nothing to draw").into());
    } else if scene.drawn_objects().next().is_none() {
        let cause =
            "it has nothing to draw: every object is invisible, excluded or a collision mesh";
        return Err(InputError::new("the scene", cause).into());
    }
    save(path.as_ref(), |file| {
        write(scene, options, jobs, WorldWriter::new(BufWriter::new(file))?, &progress)
    })
}

fn write(
    scene: &Scene,
    options: &BakeOptions,
    jobs: &Jobs,
    mut writer: Writer,
    progress: &(dyn Fn(Progress) + Sync),
) -> Result<BakeReport, BakeError> {
    let distinct = Distinct::new(scene);
    let usages = meshes::usages(scene, &distinct, jobs)?;
    let placed = scene.meshes.iter().zip(&usages).filter(|(_, usage)| usage.count > 0);
    let primitives = placed.flat_map(|(mesh, _)| mesh.levels().flatten());
    let material_table = MaterialTable::new(scene, &distinct, primitives);
    let (textures, bounds) = (Vec::new(), Bounds::EMPTY);
    let layer_sets = StoredLayerSets::new();
    let mut baker =
        Baker { scene, options, jobs, progress, material_table, textures, layer_sets, bounds };

    baker.mark_terrain_blends();
    baker.store_textures(&mut writer)?;
    baker.store_terrain_layers(&mut writer)?;
    let pieces = baker.store_meshes(&usages, &mut writer)?;
    let Tree { mut hierarchy, levels, whole_world, .. } =
        baker.store_proxies(&distinct, &pieces, &mut writer)?;

    let counter = ProgressCounter::start(Stage::Index, 1, progress);
    hierarchy.objects = scene
        .objects
        .iter()
        .map(|object| ObjectInfo::new(&object.name, object.user_data))
        .collect();
    let ids = (0..).map(ObjectId).zip(&scene.objects);
    hierarchy.undrawn = ids.filter(|(_, object)| !object.is_drawn).map(|(id, _)| id).collect();
    hierarchy.key_sources = keys::sources(scene);
    hierarchy.colliders = colliders::gather(scene, &distinct);
    scene.lights.iter().try_for_each(|light| writer.add_light(light.clone()))?;
    scene.terrains.iter().try_for_each(|(object, grid)| writer.add_terrain(*object, grid))?;
    hierarchy.source_triangles = scene.triangle_count();
    Ok(BakeReport { info: counter.count(writer.finish(&hierarchy)?), levels, whole_world })
}

/// What all stages share.
struct Baker<'a> {
    scene: &'a Scene,
    options: &'a BakeOptions,
    jobs: &'a Jobs,
    progress: &'a (dyn Fn(Progress) + Sync),
    material_table: MaterialTable<'a>,
    /// The stored form of each of the material table's textures.
    textures: Vec<StoredTexture>,
    layer_sets: StoredLayerSets,
    /// The box around all objects, which is set once they are placed.
    bounds: Bounds,
}

struct StoredTexture {
    id: AssetId,
    bytes: usize,
}

impl Baker<'_> {
    fn storage(&self) -> Storage {
        Storage {
            compression: self.options.compression,
            max_side: self.options.max_texture_side,
            max_mips: u32::MAX,
        }
    }

    fn store_textures(&mut self, writer: &mut Writer) -> Result<(), FileError> {
        let (counter, storage) = (
            ProgressCounter::start(
                Stage::Textures,
                self.material_table.textures.len(),
                self.progress,
            ),
            self.storage(),
        );
        for batch in self.material_table.textures.chunks(BATCH) {
            let packed = self.jobs.map(batch, |texture| {
                counter.count(PackedAsset::new(&Asset::Texture(storage.encode_source(texture))))
            });
            for texture in packed {
                let texture = texture?;
                let bytes = texture.stored_bytes();
                self.textures.push(StoredTexture { id: writer.add(texture, Role::Source)?, bytes });
            }
        }
        Ok(())
    }

    /// The material that the file gets for a key.
    fn material(&self, material_key: MaterialKey, finish: Finish) -> Material {
        match self.material_table.material(material_key) {
            Some(material) => material.map_textures(|_, &texture| self.textures[texture].id),
            None => material_key.paint(finish),
        }
    }
}
