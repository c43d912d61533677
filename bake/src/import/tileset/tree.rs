//! The tiles of a tileset and of the tilesets that it links to, as one tree.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use glam::DAffine3;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::file::{Resource, TileFile, fault};
use super::implicit;
use super::schema::{Extent, Refine, TileJson, TilesetJson, UpAxis, largest_scale};
use crate::ImportError;

/// The most tiles that a tileset may have, with those that it links to.
const MAX_TILES: usize = 1 << 21;

/// The most levels that the tree may have. Reading it and walking it recurse.
const MAX_LEVELS: usize = 256;

/// Extensions of tilesets that change nothing about what is read.
const HARMLESS_EXTENSIONS: [&str; 2] = ["3DTILES_content_gltf", "3DTILES_metadata"];

/// A file with one of these extensions is not opened to see whether it is a tileset.
const MODEL_EXTENSIONS: [&str; 6] = ["b3dm", "cmpt", "glb", "gltf", "i3dm", "pnts"];

/// What a tile passes on to its children, unless they say otherwise.
#[derive(Clone, Copy)]
pub(super) struct Setting {
    pub(super) tileset_from_tile: DAffine3,
    pub(super) refine: Refine,
    pub(super) up_axis: UpAxis,
    /// What the stated errors have been multiplied by.
    error_scale: f64,
}

pub(super) struct Tile {
    pub(super) setting: Setting,
    /// Its geometric error, in metres.
    pub(super) error: f64,
    /// Its content, other than tilesets, whose roots are among its children.
    pub(super) models: Vec<Resource>,
    pub(super) children: Vec<Tile>,
}

impl Tile {
    /// Leaves out the children that have no content at any level, so that a tile is replaced only
    /// by something.
    pub(super) fn new(
        setting: Setting,
        stated_error: f64,
        models: Vec<Resource>,
        mut children: Vec<Self>,
    ) -> Self {
        children.retain(|child| !child.models.is_empty() || !child.children.is_empty());
        let error = stated_error * largest_scale(setting.tileset_from_tile) / setting.error_scale;
        Self { setting, error, models, children }
    }

    /// The largest error of the nearest content beneath it.
    pub(super) fn error_beneath(&self) -> f64 {
        let of = |child: &Self| {
            if child.models.is_empty() { child.error_beneath() } else { child.error }
        };
        self.children.iter().map(of).fold(0.0, f64::max)
    }

    /// Whether its content is a coarser form of what lies beneath it.
    pub(super) fn is_replaced(&self) -> bool {
        self.setting.refine == Refine::Replace && !self.children.is_empty()
    }
}

pub(super) struct Tileset {
    pub(super) root: Tile,
    pub(super) extent: Option<Extent>,
}

/// Reads tilesets and subtrees, but no model.
pub(super) struct TreeReader<'a> {
    pub(super) files: &'a mut BTreeSet<PathBuf>,
    /// The real paths of the tilesets that lead to the tile that is being read.
    open: Vec<PathBuf>,
    tiles: usize,
}

impl Tileset {
    pub(super) fn read(path: &Path, files: &mut BTreeSet<PathBuf>) -> Result<Self, ImportError> {
        let (resource, mut reader) =
            (Resource::at(path), TreeReader { files, open: Vec::new(), tiles: 0 });
        let tileset_from_tile = DAffine3::IDENTITY;
        let top = Setting {
            tileset_from_tile,
            refine: Refine::Replace,
            up_axis: UpAxis::Y,
            error_scale: 1.0,
        };
        let file = resource.open(reader.files)?;
        reader.tileset(&resource, file, top, 0)
    }
}

impl TreeReader<'_> {
    /// Counts a tile of the tileset at `path`, and fails if that is one too many or too deep.
    pub(super) fn count_tile(&mut self, path: &Path, level: usize) -> Result<(), ImportError> {
        self.tiles += 1;
        let refuse = |most, what| {
            let cause = format!("it has more than {most} {what}; bake a part of it");
            Err(fault(path, "the tileset", cause))
        };
        if self.tiles > MAX_TILES {
            refuse(MAX_TILES, "tiles")
        } else if level >= MAX_LEVELS {
            refuse(MAX_LEVELS, "levels")
        } else {
            Ok(())
        }
    }

    fn tileset(
        &mut self,
        resource: &Resource,
        file: TileFile,
        above: Setting,
        level: usize,
    ) -> Result<Tileset, ImportError> {
        let TilesetJson { asset, root, extensions_required } =
            file.json(file.whole(), "a 3D Tiles tileset")?;
        let path = &resource.path;
        drop(file);
        if !["0.0", "1.0", "1.1"].contains(&&*asset.version) {
            let cause = format!("it is 3D Tiles {}, not 1.0 or 1.1", asset.version);
            return Err(fault(path, "the tileset", cause));
        }
        if let Some(name) =
            extensions_required.iter().find(|it| !HARMLESS_EXTENSIONS.contains(&&***it))
        {
            let cause = "the tileset requires it, and Farfield cannot read it; \
                upgrade the tileset to plain 3D Tiles 1.1";
            return Err(fault(path, format_args!("extension {name:?}"), cause));
        }
        let real = path.canonicalize().unwrap_or_else(|_| path.clone());
        if !resource.is_embedded() && self.open.contains(&real) {
            let last = self.open.last().unwrap_or(&real).display();
            let cause = format!("it contains itself, through a link in {last}");
            return Err(fault(path, "the tileset", cause));
        }
        self.open.push(real);
        let up_axis = asset.gltf_up_axis.unwrap_or(above.up_axis);
        let above = Setting { up_axis, error_scale: asset.error_scale(), ..above };
        let tile = self.tile(path, &root, above, level)?;
        self.open.pop();
        let extent = root.bounding_volume.and_then(|it| it.extent(tile.setting.tileset_from_tile));
        Ok(Tileset { root: tile, extent })
    }

    fn tile(
        &mut self,
        path: &Path,
        json: &TileJson,
        above: Setting,
        level: usize,
    ) -> Result<Tile, ImportError> {
        let tileset_from_tile = above.tileset_from_tile * json.parent_from_tile();
        let setting =
            Setting { tileset_from_tile, refine: json.refine.unwrap_or(above.refine), ..above };
        if let Some(tiling) = &json.implicit_tiling {
            return implicit::read(self, path, json, tiling, setting);
        }
        self.count_tile(path, level)?;
        let (mut models, mut children) = (Vec::new(), Vec::new());
        for uri in json.content_uris() {
            let resource = Resource::new(path, uri)?;
            match self.open_if_tileset(&resource)? {
                Some(file) => {
                    children.push(self.tileset(&resource, file, setting, level + 1)?.root)
                }
                None => models.push(resource),
            }
        }
        for child in &json.children {
            children.push(self.tile(path, child, setting, level + 1)?);
        }
        Ok(Tile::new(setting, json.geometric_error, models, children))
    }

    /// A file's name need not tell its format, and both tilesets and glTF may be JSON.
    fn open_if_tileset(&mut self, resource: &Resource) -> Result<Option<TileFile>, ImportError> {
        #[derive(Deserialize)]
        struct Keys {
            root: Option<IgnoredAny>,
        }
        let is_named = |name: &&str| resource.path.extension().is_some_and(|it| it == *name);
        if MODEL_EXTENSIONS.iter().any(is_named) {
            return Ok(None);
        }
        let file = resource.open(self.files)?;
        if file.magic(&file.whole()).iter().all(u8::is_ascii_alphanumeric) {
            return Ok(None);
        }
        let keys: Keys = file.json(file.whole(), "a tileset or a tile's content")?;
        Ok(keys.root.map(|_| file))
    }
}
