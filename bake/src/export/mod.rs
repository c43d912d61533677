//! Writes a world as 3D Tiles 1.1.
//!
//! ```text
//! tileset.json    tiles/N.glb    shared/N.bin, shared/TEXTURE-MIP.png
//! ```
//!
//! Meshes that several tiles draw, and all textures, are stored once in `shared`.

mod buffer;
mod compression;
mod decompose;
mod document;
mod geometry;
mod glb;
mod instances;
mod materials;
mod mips;
mod shared;
mod tileset;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use farfield_core::asset::Asset;
use farfield_core::file::{FileError, World};
use glam::{DMat4, DVec3};
use serde_json::{Value, json};

use self::mips::MipChooser;
use self::shared::SharedMeshes;
use self::tileset::Tileset;
use crate::ellipsoid::earth_from_local;

pub(crate) const GENERATOR: &str = "Farfield";

/// How a world is exported.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ExportOptions {
    /// Where on the WGS 84 ellipsoid the world's origin goes: degrees of latitude and longitude,
    /// and metres of height. +X is then east and -Z north. By default the tileset is not
    /// georeferenced.
    pub location: Option<[f64; 3]>,
    /// Multiplies geometric errors. Viewers accept an error of 16 pixels unless told otherwise, and
    /// the default scale of 8 turns that into two pixels.
    pub error_scale: f64,
    /// Whether the copies of a mesh in a tile are GPU instances, and all meshes are compressed. A
    /// viewer then needs `EXT_mesh_gpu_instancing`, `EXT_meshopt_compression` and
    /// `KHR_mesh_quantization`. It is off by default.
    pub instanced: bool,
}

impl Default for ExportOptions {
    fn default() -> Self {
        Self { location: None, error_scale: 8.0, instanced: false }
    }
}

/// What an export wrote.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ExportReport {
    /// The number of tiles that have content.
    pub tiles: usize,
    /// The total size of all files written.
    pub bytes: u64,
    /// What will look different, one sentence each.
    pub warnings: Vec<String>,
}

/// Why an export failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ExportError {
    /// An option is out of range. The text states the range.
    #[error("{0}")]
    Options(&'static str),
    /// The world cannot be read.
    #[error(transparent)]
    World(#[from] FileError),
    /// A file cannot be written, or would replace another program's tileset.
    #[error("cannot write {}: {cause}", path.display())]
    Write {
        /// The file.
        path: PathBuf,
        /// The reason that the file cannot be written.
        cause: io::Error,
    },
}

/// Writes `tileset.json` and its content into a folder, replacing any earlier export there.
///
/// # Errors
/// If an option is out of range, the world is damaged, or the folder cannot be written or holds
/// another program's tileset.
pub fn export_tiles(
    world: &World,
    options: &ExportOptions,
    folder: impl AsRef<Path>,
) -> Result<ExportReport, ExportError> {
    options.check()?;
    let nodes = world.read_nodes()?;
    let mut output = Output::new(folder.as_ref())?;
    let (mut meshes, mut lists, mut textures) = (BTreeMap::new(), BTreeMap::new(), BTreeMap::new());
    world.read_assets(|id, asset| match asset {
        Asset::Mesh(mesh) => _ = meshes.insert(id, mesh),
        Asset::Instances(list) => _ = lists.insert(id, list),
        Asset::Texture(texture) => _ = textures.insert(id, texture),
        _ => {}
    })?;

    let mut tileset = Tileset::new(&meshes, options);
    let mut root = tileset.root(&nodes, &lists)?;
    let shared = SharedMeshes::write(&tileset.contents, &meshes, options.instanced, &mut output)?;
    let (mut chooser, mut images) = (MipChooser::new(&meshes, &textures)?, BTreeSet::new());
    for (index, content) in tileset.contents.iter().enumerate() {
        let mips = chooser.choose(content);
        images.extend(mips.clone());
        let glb = glb::write(&content.placed, mips, &meshes, &shared, options.instanced);
        output.write(&format!("tiles/{index}.glb"), &glb)?;
    }
    for (id, mip) in images {
        output.write(&format!("shared/{id}-{mip}.png"), &materials::png(&textures[&id], mip))?;
    }
    if let Some(location) = options.location {
        root["transform"] = json!(DMat4::from(earth_from_local(location)).to_cols_array());
    }
    let extras = json!({"generator": GENERATOR, "errorScale": options.error_scale});
    let asset = json!({"version": "1.1", "extras": extras});
    let all = json!({"asset": asset, "geometricError": root["geometricError"], "root": root});
    output.write("tileset.json", all.to_string().as_bytes())?;

    let materials = || meshes.values().flat_map(|it| &it.materials);
    let warnings = [
        (materials().any(|it| it.is_lightmapped()), "the world's lightmaps are left out"),
        (!world.lights().is_empty(), "the world's lights are left out"),
        (
            materials().any(|it| !it.terrain_layers.is_empty()),
            "the terrain's layers do not tile up close: every tile shows their baked blend",
        ),
    ];
    let warnings = warnings.into_iter().filter(|(has, _)| *has).map(|it| it.1.into()).collect();
    Ok(ExportReport { tiles: tileset.contents.len(), bytes: output.bytes, warnings })
}

impl ExportOptions {
    /// Checks the options, as [`export_tiles`] does.
    ///
    /// # Errors
    /// Describes the first option that is out of range.
    pub fn check(&self) -> Result<(), ExportError> {
        let place = DVec3::from(self.location.unwrap_or_default());
        if !place.abs().cmple(DVec3::new(90.0, 360.0, 1e9)).all() {
            Err(ExportError::Options(
                "a location is within ±90° latitude, ±360° longitude and ±1e9 m",
            ))
        } else if !(1e-6..=1e6).contains(&self.error_scale) {
            Err(ExportError::Options("the error scale must be from 1e-6 to 1e6"))
        } else {
            Ok(())
        }
    }
}

struct Output<'a> {
    folder: &'a Path,
    bytes: u64,
}

impl<'a> Output<'a> {
    /// Removes an earlier `tileset.json`, so that an export that fails leaves no mix of two.
    fn new(folder: &'a Path) -> Result<Self, ExportError> {
        let path = folder.join("tileset.json");
        let prepare = || {
            if path.exists() {
                let old = serde_json::from_slice::<Value>(&fs::read(&path)?).unwrap_or_default();
                if old["asset"]["extras"]["generator"] != GENERATOR {
                    return Err(io::Error::other(
                        "another program wrote it; choose another folder",
                    ));
                }
                fs::remove_file(&path)?;
            }
            ["tiles", "shared"].iter().try_for_each(|name| fs::create_dir_all(folder.join(name)))
        };
        prepare().map_err(|cause| ExportError::Write { path: path.clone(), cause })?;
        Ok(Self { folder, bytes: 0 })
    }

    fn write(&mut self, name: &str, bytes: &[u8]) -> Result<(), ExportError> {
        let path = self.folder.join(name);
        self.bytes += bytes.len() as u64;
        fs::write(&path, bytes).map_err(|cause| ExportError::Write { path, cause })
    }
}
