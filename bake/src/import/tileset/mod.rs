//! Reads 3D Tiles 1.0 and 1.1 into a [`Scene`].

mod content;
mod feature_table;
mod file;
mod implicit;
mod origin;
mod report;
mod schema;
mod tree;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use farfield_core::ObjectId;
use glam::{DAffine3, DVec3};

use self::content::ContentReader;
pub(super) use self::origin::has_earths_axes;
use self::report::Findings;
pub use self::report::TilesetReport;
use self::tree::{Tile, Tileset};
use super::require_triangles;
use crate::scene::AuthoredNode;
use crate::{ImportError, ImportOptions, Scene};

impl Scene {
    /// Adds a 3D Tiles tileset from its `tileset.json`, with the tilesets that it links to.
    ///
    /// The finest content becomes objects, as by [`import_gltf`](Self::import_gltf). The content
    /// that it replaces becomes the world's proxies where it is sound, which the bake
    /// [reports](crate::BakeReport::kept_tiles).
    ///
    /// A tileset on the Earth is moved to the origin and turned upright, and the report tells where
    /// that is. Later tilesets keep the first one's origin.
    ///
    /// # Errors
    /// If a file is missing, malformed, remote or beyond the limits in `docs/tilesets.md`, or if
    /// the tileset has a point cloud or no triangle. The scene is then as it was.
    pub fn import_tileset(
        &mut self,
        path: impl AsRef<Path>,
        options: &ImportOptions,
    ) -> Result<TilesetReport, ImportError> {
        let (path, mut files, location) = (path.as_ref(), BTreeSet::new(), self.location);
        match self.add_all_or_nothing(|scene| import(path, options, &mut files, scene)) {
            Ok(mut report) => {
                report.content.files = files.into_iter().collect();
                Ok(report)
            }
            Err(mut error) => {
                self.location = location;
                files.extend(error.files.drain(..));
                Err(ImportError { files: files.into_iter().collect(), ..error })
            }
        }
    }
}

fn import(
    path: &Path,
    options: &ImportOptions,
    files: &mut BTreeSet<PathBuf>,
    scene: &mut Scene,
) -> Result<TilesetReport, ImportError> {
    let tileset = Tileset::read(path, files)?;
    let own_location = origin::location(&tileset, |tile| place_of(tile, options, files))?;
    let location = own_location.map(|own| scene.location.unwrap_or(own));
    scene.location = scene.location.or(location);
    let world_from_tileset = origin::world_from_tileset(location);
    let mut reader =
        ContentReader { options, world_from_tileset, files, findings: Findings::default() };
    let before = scene.objects.len();
    add_branch(&tileset.root, &mut reader, scene)?;
    require_triangles(scene.objects.len() - before).map_err(|it| ImportError::new(path, it))?;
    let content = reader.findings.finish(path.parent().unwrap_or(Path::new("")));
    Ok(TilesetReport { content, location })
}

/// Adds the finest content as objects, and the content that it replaces as authored nodes.
fn add_branch(
    tile: &Tile,
    reader: &mut ContentReader,
    scene: &mut Scene,
) -> Result<(), ImportError> {
    if !tile.is_replaced() {
        reader.add(tile, scene)?;
    }
    let (first_object, first_node) = (scene.objects.len(), scene.authored_nodes.len());
    tile.children.iter().try_for_each(|child| add_branch(child, reader, scene))?;
    if let Some(model) = tile.models.first()
        && tile.is_replaced()
        && !reader.options.finest_tiles_only
    {
        let mut node = AuthoredNode {
            name: model.path.display().to_string(),
            objects: first_object..scene.objects.len(),
            descendants: scene.authored_nodes.len() - first_node,
            content: Vec::new(),
            error: tile.error,
            error_beneath: tile.error_beneath(),
        };
        if node.has_falling_error() {
            node.content = reader.add_coarse(tile, scene);
        }
        scene.authored_nodes.push(node);
    }
    Ok(())
}

/// Where the first object of a tile's content is, in the tileset's coordinates.
fn place_of(
    tile: &Tile,
    options: &ImportOptions,
    files: &mut BTreeSet<PathBuf>,
) -> Result<Option<DVec3>, ImportError> {
    let (mut scene, world_from_tileset) = (Scene::new(), DAffine3::IDENTITY);
    ContentReader { options, world_from_tileset, files, findings: Findings::default() }
        .add(tile, &mut scene)?;
    Ok((!scene.objects.is_empty()).then(|| scene.centre_of(ObjectId(0))))
}
