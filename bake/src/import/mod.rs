//! Reads glTF 2.0 files into a [`Scene`].
//!
//! The `gltf` crate supplies the JSON types only. Its loader refuses compressed and quantized
//! files, and keeps node transforms in single precision, which breaks a town far from the origin.

mod accessor;
mod document;
mod draco;
mod geometry;
mod image;
mod materials;
mod meshopt_view;
mod nodes;
mod objects;
mod pose;
mod resources;

use std::collections::BTreeSet;
use std::path::Path;

use self::accessor::Accessors;
use self::document::Document;
use self::materials::Materials;
use self::objects::Importer;
use self::resources::Resources;
pub(crate) use self::resources::read_file;
use crate::{ImportError, InputError, Scene};

/// What an import found besides the scene itself.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ImportReport {
    /// What was skipped or will look different, one sentence each.
    pub warnings: Vec<String>,
}

/// Sorted and without repeats.
type Warnings = BTreeSet<String>;

impl Scene {
    /// Adds the default scene of a `.gltf` or `.glb` file, in its rest pose.
    ///
    /// Each node with a mesh, each GPU instance and each LOD group becomes one object.
    ///
    /// # Errors
    /// If the file or one that it names is missing, malformed or beyond the limits in
    /// `docs/baking.md`, or if it has no triangle to draw. The scene is then as it was.
    pub fn import_gltf(&mut self, path: impl AsRef<Path>) -> Result<ImportReport, ImportError> {
        let path = path.as_ref();
        self.add_all_or_nothing(|scene| import(scene, path))
            .map_err(|cause| ImportError { path: path.to_owned(), cause })
    }
}

fn import(scene: &mut Scene, path: &Path) -> Result<ImportReport, InputError> {
    let bytes = read_file(path).map_err(|cause| InputError::new("the file", cause))?;
    let (document, binary) = Document::parse(&bytes)?;
    let resources = Resources::new(&document, binary, path.parent().unwrap_or(Path::new("")));
    let objects_before = scene.objects.len();
    let mut warnings = document.unsupported_extensions();
    let materials = Materials::new(&resources);
    Importer::new(Accessors::new(&resources), materials, scene, &mut warnings)?.add_objects()?;
    if scene.objects.len() == objects_before {
        let cause = "it has nothing to draw; only triangles are baked, not points or lines";
        return Err(InputError::new("the scene", cause));
    }
    Ok(ImportReport { warnings: warnings.into_iter().collect() })
}
