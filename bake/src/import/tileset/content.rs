//! A tile's content: glTF, alone or wrapped in a `.b3dm`, an `.i3dm` or a `.cmpt`.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::PathBuf;

use glam::{DAffine3, DVec3};

use super::feature_table::FeatureTable;
use super::file::{Resource, TileFile};
use super::report::Findings;
use super::tree::{Setting, Tile};
use crate::import::document::Document;
use crate::{ImportError, ImportOptions, MeshId, Object, Scene};

/// How deep composite tiles may be nested.
const MAX_NESTING: usize = 16;

pub(super) struct ContentReader<'a> {
    pub(super) options: &'a ImportOptions,
    pub(super) world_from_tileset: DAffine3,
    pub(super) files: &'a mut BTreeSet<PathBuf>,
    pub(super) findings: Findings,
}

impl ContentReader<'_> {
    /// Adds the objects of a tile's own content.
    pub(super) fn add(&mut self, tile: &Tile, scene: &mut Scene) -> Result<(), ImportError> {
        for model in &tile.models {
            let file = model.open(self.files)?;
            self.add_part(&file, file.whole(), &tile.setting, 0, scene)?;
        }
        Ok(())
    }

    /// Adds the meshes of a replaced tile's content, and returns them with their transforms. The
    /// baker can do without them, so content that cannot be read is only worth a warning.
    pub(super) fn add_coarse(&mut self, tile: &Tile, scene: &mut Scene) -> Vec<(MeshId, DAffine3)> {
        let (objects, colliders, lights) =
            (scene.objects.len(), scene.colliders.len(), scene.lights.len());
        if let Err(error) = scene.add_all_or_nothing(|scene| self.add(tile, scene)) {
            self.findings.warn(&error.path, format!("coarse content is left out: {}", error.cause));
            self.files.extend(error.files);
        }
        scene.colliders.truncate(colliders);
        scene.lights.truncate(lights);
        let drawn = scene.objects.drain(objects..).filter(|object| object.is_drawn);
        drawn.map(|object| (object.mesh, object.world_from_mesh)).collect()
    }

    fn add_part(
        &mut self,
        file: &TileFile,
        mut part: Range<u64>,
        setting: &Setting,
        nesting: usize,
        scene: &mut Scene,
    ) -> Result<(), ImportError> {
        let world_from_tile = self.world_from_tileset * setting.tileset_from_tile;
        match &file.magic(&part) {
            b"b3dm" => {
                let mut body = split_tile(file, &mut part)?;
                let lengths = file.field(&mut body)?;
                let centre = FeatureTable::read(file, &mut body, lengths)?.centre()?;
                self.add_gltf(file, body, world_from_tile * centre, setting, scene)
            }
            b"i3dm" => self.add_instances(file, split_tile(file, &mut part)?, setting, scene),
            b"cmpt" if nesting < MAX_NESTING => {
                let mut body = split_tile(file, &mut part)?;
                for _ in 0..file.field::<u32>(&mut body)? {
                    let start = body.start;
                    let inner = start..split_tile(file, &mut body)?.end;
                    self.add_part(file, inner, setting, nesting + 1, scene)?;
                }
                Ok(())
            }
            b"cmpt" => Err(file.fault("the tile", "its composite tiles are nested too deeply")),
            b"pnts" => Err(file.fault(
                "the tile",
                "it is a point cloud, and only triangles are baked; make a mesh of it first",
            )),
            b"vctr" | b"geom" | b"voxl" => {
                Err(file.fault("the tile", "it holds vectors or voxels; only triangles are baked"))
            }
            _ => self.add_gltf(file, part, world_from_tile, setting, scene),
        }
    }

    /// Imports an `.i3dm`'s model once, and then copies its objects.
    fn add_instances(
        &mut self,
        file: &TileFile,
        mut body: Range<u64>,
        setting: &Setting,
        scene: &mut Scene,
    ) -> Result<(), ImportError> {
        let (lengths, is_embedded) = (file.field(&mut body)?, file.field::<u32>(&mut body)? != 0);
        let table = FeatureTable::read(file, &mut body, lengths)?;
        let instances = table.instances(setting.tileset_from_tile)?;
        let (objects, colliders, lights) =
            (scene.objects.len(), scene.colliders.len(), scene.lights.len());
        if is_embedded {
            self.add_gltf(file, body, DAffine3::IDENTITY, setting, scene)?;
        } else {
            let uri = String::from_utf8_lossy(&file.read(body)?).into_owned();
            let model = Resource::new(&file.path, uri.trim_end_matches([' ', '\0']))?;
            let model = model.open(self.files)?;
            self.add_gltf(&model, model.whole(), DAffine3::IDENTITY, setting, scene)?;
        }
        if (scene.colliders.len(), scene.lights.len()) != (colliders, lights) {
            self.findings.warn(&file.path, "an instanced model loses its lights and colliders");
            scene.colliders.truncate(colliders);
            scene.lights.truncate(lights);
        }
        let (model, world_from_tile) =
            (scene.objects.split_off(objects), self.world_from_tileset * setting.tileset_from_tile);
        for tile_from_model in instances {
            for object in &model {
                let world_from_mesh = world_from_tile * tile_from_model * object.world_from_mesh;
                (scene.add_object(Object { world_from_mesh, ..object.clone() }))
                    .map_err(|cause| ImportError::new(&file.path, cause))?;
            }
        }
        Ok(())
    }

    /// `world_from_model` applies once the model has been turned to have Z up.
    fn add_gltf(
        &mut self,
        file: &TileFile,
        part: Range<u64>,
        world_from_model: DAffine3,
        setting: &Setting,
        scene: &mut Scene,
    ) -> Result<(), ImportError> {
        let world_from_roots = |document: &Document| {
            let centre = DAffine3::from_translation(rtc_centre(document).unwrap_or_default());
            world_from_model * centre * setting.up_axis.to_z_up()
        };
        let content = file.gltf(part)?;
        let (_, mut report) =
            scene.import_gltf_content(&file.path, content, self.options, world_from_roots)?;
        self.files.extend(report.files.drain(..));
        self.findings.add(&file.path, report);
        Ok(())
    }
}

/// Splits off a tile that starts with its magic, version and length, and returns what follows those.
fn split_tile(file: &TileFile, rest: &mut Range<u64>) -> Result<Range<u64>, ImportError> {
    let [_magic, _version, length] = file.field::<[u32; 3]>(&mut rest.clone())?;
    let mut tile = file.split(rest, length.into())?;
    file.split(&mut tile, 12)?;
    Ok(tile)
}

/// The centre of `CESIUM_RTC`, which is in the tile's coordinates and not the model's.
fn rtc_centre(document: &Document) -> Option<DVec3> {
    let centre = document.extensions.as_ref()?.get("CESIUM_RTC")?.get("center")?;
    serde_json::from_value::<[f64; 3]>(centre.clone()).ok().map(DVec3::from)
}
