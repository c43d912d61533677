//! Reads glTF 2.0 files into a [`Scene`] or a [`Rig`].
//!
//! The `gltf` crate supplies the JSON types only. Its loader refuses compressed and quantized
//! files, and keeps node transforms in single precision, which breaks a town far from the origin.

mod accessor;
mod animation;
mod clip;
mod document;
mod draco;
mod geometry;
mod image;
mod instancing;
mod items;
mod lights;
mod materials;
mod meshopt_view;
mod node_graph;
mod nodes;
mod objects;
mod pose;
mod resources;
mod rig;

use std::collections::BTreeSet;
use std::path::Path;

use self::accessor::Accessors;
use self::document::Document;
use self::materials::Materials;
use self::objects::Importer;
use self::resources::Resources;
pub(crate) use self::resources::read_file;
use crate::{ImportError, InputError, Rig, Scene};

/// What an import found besides the scene itself.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ImportReport {
    /// What was skipped or will look different, one sentence each.
    pub warnings: Vec<String>,
}

/// The warnings of an import, sorted and without repeats.
type Warnings = BTreeSet<String>;

impl Scene {
    /// Adds the default scene of a `.gltf` or `.glb` file, in its rest pose.
    ///
    /// Each node with a mesh, each GPU instance and each LOD group becomes one object. The lights
    /// of `KHR_lights_punctual` come too.
    ///
    /// # Errors
    /// If the file or one that it names is missing, malformed or beyond the limits in
    /// `docs/baking.md`, or if it has no triangle to draw. The scene is then as it was.
    pub fn import_gltf(&mut self, path: impl AsRef<Path>) -> Result<ImportReport, ImportError> {
        self.add_all_or_nothing(|scene| {
            import(path.as_ref(), |resources, warnings| {
                let (accessors, materials) = (Accessors::new(resources), Materials::new(resources));
                let before = scene.objects.len();
                Importer::new(accessors, materials, scene, warnings)?.add_objects()?;
                Ok(scene.objects.len() - before)
            })
        })
    }
}

impl Rig {
    /// Reads the default scene of a `.gltf` or `.glb` file, with its skins and animations.
    ///
    /// Each node with a mesh and each LOD group becomes one mesh, under the node's name.
    ///
    /// # Errors
    /// If the file or one that it names is missing, malformed or beyond the limits in
    /// `docs/characters.md`, or if it has no triangle to draw.
    pub fn import_gltf(path: impl AsRef<Path>) -> Result<(Self, ImportReport), ImportError> {
        let (path, mut rig) = (path.as_ref(), Self::new());
        let report = import(path, |resources, warnings| {
            rig::import(resources, &mut rig, warnings)?;
            Ok(rig.meshes.len())
        })?;
        Ok((rig, report))
    }
}

/// Parses a file and calls `add`, which returns the number of things to draw that it found.
fn import(
    path: &Path,
    add: impl for<'a> FnOnce(&'a Resources<'a>, &mut Warnings) -> Result<usize, InputError>,
) -> Result<ImportReport, ImportError> {
    let read = || {
        let bytes = read_file(path).map_err(|cause| InputError::new("the file", cause))?;
        let (document, binary) = Document::parse(&bytes)?;
        let resources = Resources::new(&document, binary, path.parent().unwrap_or(Path::new("")));
        let mut warnings = document.unsupported_extensions();
        if add(&resources, &mut warnings)? == 0 {
            let cause = "it has nothing to draw; only triangles are baked, not points or lines";
            return Err(InputError::new("the scene", cause));
        }
        Ok(ImportReport { warnings: warnings.into_iter().collect() })
    };
    read().map_err(|cause| ImportError { path: path.to_owned(), cause })
}
