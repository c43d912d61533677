//! Reads glTF 2.0 files into a [`Scene`] or a [`Rig`].
//!
//! The `gltf` crate supplies the JSON types only. Its loader refuses compressed and quantized
//! files, and keeps node transforms in single precision, which breaks a town far from the origin.

mod accessor;
mod animation;
mod clip;
mod clip_file;
mod collider_names;
mod colliders;
mod document;
mod draco;
mod extensions;
mod files;
mod geometry;
mod image;
mod inherited;
mod instancing;
mod items;
mod lights;
mod materials;
mod meshopt_view;
mod node_graph;
mod nodes;
mod objects;
mod options;
mod pose;
mod resources;
mod rig;
mod stable_ids;
mod visibility;
mod whole_numbers;

use std::collections::BTreeSet;
use std::path::Path;

use self::accessor::Accessors;
use self::document::Document;
pub(crate) use self::files::read_file;
use self::materials::Materials;
use self::node_graph::NodeGraph;
pub use self::options::{ImportOptions, ImportReport};
use self::resources::Resources;
use self::visibility::Visibility;
use crate::{ImportError, InputError, Rig, Scene};

/// The warnings of an import, sorted and without repeats.
type Warnings = BTreeSet<String>;

/// A parsed file, and what reading it has found so far.
struct Reader<'a> {
    document: &'a Document,
    graph: NodeGraph,
    visibility: Visibility,
    accessors: Accessors<'a>,
    materials: Materials<'a>,
    warnings: Warnings,
}

impl Scene {
    /// Adds the default scene of a `.gltf` or `.glb` file, in its rest pose.
    ///
    /// Each node with a mesh, each GPU instance and each LOD group becomes one object. The lights
    /// of `KHR_lights_punctual` come too. Invisible nodes and collision meshes become objects that
    /// are not [drawn](crate::Object::is_drawn), and collision meshes also become the
    /// [colliders](Self::add_collider) of the objects that they were made for.
    ///
    /// # Errors
    /// If the file or one that it names is missing, malformed or beyond the limits in
    /// `docs/import.md`, or if it has no triangle. The scene is then as it was.
    pub fn import_gltf(&mut self, path: impl AsRef<Path>) -> Result<ImportReport, ImportError> {
        self.import_gltf_with(path, &ImportOptions::default())
    }

    /// Like [`import_gltf`](Self::import_gltf), with options.
    ///
    /// # Errors
    /// As for `import_gltf`, or if the options fail their [check](ImportOptions::check).
    pub fn import_gltf_with(
        &mut self,
        path: impl AsRef<Path>,
        options: &ImportOptions,
    ) -> Result<ImportReport, ImportError> {
        self.add_all_or_nothing(|scene| {
            import(path.as_ref(), options, |reader| {
                let before = scene.objects.len();
                objects::import(reader, scene)?;
                Ok(scene.objects.len() - before)
            })
        })
    }
}

impl Rig {
    /// Reads the default scene of a `.gltf` or `.glb` file, with its skins and animations.
    ///
    /// Each node with a mesh and each LOD group becomes one mesh, under the node's name. Invisible
    /// nodes and collision meshes become meshes that are not [drawn](crate::RigMesh::is_drawn).
    ///
    /// # Errors
    /// If the file or one that it names is missing, malformed or beyond the limits in
    /// `docs/characters.md`, or if it has no triangle.
    pub fn import_gltf(path: impl AsRef<Path>) -> Result<(Self, ImportReport), ImportError> {
        Self::import_gltf_with(path, &ImportOptions::default())
    }

    /// Like [`import_gltf`](Self::import_gltf), with options.
    ///
    /// # Errors
    /// As for `import_gltf`, or if the options fail their [check](ImportOptions::check).
    pub fn import_gltf_with(
        path: impl AsRef<Path>,
        options: &ImportOptions,
    ) -> Result<(Self, ImportReport), ImportError> {
        let mut rig = Self::new();
        let report = import(path.as_ref(), options, |reader| {
            rig::import(reader, &mut rig)?;
            Ok(rig.meshes.len())
        })?;
        Ok((rig, report))
    }
}

/// Parses a file and calls `add`, which returns the number of things with triangles that it found.
fn import(
    path: &Path,
    options: &ImportOptions,
    add: impl FnOnce(&mut Reader) -> Result<usize, InputError>,
) -> Result<ImportReport, ImportError> {
    let read = || {
        let bytes = read_file(path).map_err(|cause| InputError::new("the file", cause))?;
        let (document, binary) = Document::parse(&bytes)?;
        let mut warnings =
            extensions::check(&document.extensions_used, &document.extensions_required)?;
        let resources = Resources::new(&document, binary, path.parent().unwrap_or(Path::new("")));
        let graph = NodeGraph::new(&document)?;
        let visibility = Visibility::new(&document, &graph, options, &mut warnings)?;
        let materials = Materials::new(&resources, options.shader_rules()?, &mut warnings);
        let accessors = Accessors::new(&resources);
        let mut reader =
            Reader { document: &document, graph, visibility, accessors, materials, warnings };
        if add(&mut reader)? == 0 {
            let cause = "it has nothing to draw; only triangles are baked, not points or lines";
            return Err(InputError::new("the scene", cause));
        }
        let Reader { graph, visibility, materials, mut warnings, .. } = reader;
        materials.report_missing(options.allow_missing_textures, &mut warnings)?;
        let warnings = warnings.into_iter().collect();
        Ok(ImportReport { warnings, ..visibility.report(&document, &graph) })
    };
    read().map_err(|cause| ImportError { path: path.to_owned(), cause })
}
