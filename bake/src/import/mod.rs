//! Reads glTF 2.0 files into a [`Scene`] or a [`Rig`].
//!
//! The `gltf` crate supplies the JSON types only. Its loader refuses compressed and quantized
//! files, and keeps node transforms in single precision, which breaks a town far from the origin.

mod accessor;
mod animation;
mod cache;
mod clip;
mod clip_file;
mod collider_names;
mod colliders;
mod document;
mod draco;
mod elements;
mod extensions;
mod files;
mod geometry;
mod glb;
mod image;
mod inherited;
mod instancing;
mod items;
mod layout;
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
mod storage;
mod tileset;
mod used_vertices;
mod visibility;
mod whole_numbers;

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;

use glam::DAffine3;

use self::document::Document;
pub(crate) use self::files::{open_file, read_file};
use self::materials::Materials;
use self::node_graph::NodeGraph;
pub use self::options::{ImportOptions, ImportReport};
use self::resources::Resources;
use self::storage::Storage;
pub use self::tileset::TilesetReport;
use self::visibility::Visibility;
use crate::{ImportError, InputError, Rig, Scene};

/// The warnings of an import, sorted and without repeats.
type Warnings = BTreeSet<String>;

/// A parsed file, and what reading it has found so far.
struct Reader<'a> {
    document: &'a Document,
    graph: NodeGraph,
    visibility: Visibility,
    resources: &'a Resources<'a>,
    materials: Materials<'a>,
    warnings: Warnings,
}

/// Where the bytes of a `.gltf` or a `.glb` are.
enum Content {
    /// They are the whole file.
    File,
    /// They are a part of the file, as in a `.b3dm` tile.
    Range(Range<u64>),
    /// They have already been read from the file, and perhaps decompressed.
    Bytes(Vec<u8>),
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
                require_triangles(scene.objects.len() - before)
            })
        })
    }

    /// Adds a glTF's default scene beneath a transform, which may depend on the document. Its URIs
    /// are relative to the folder of `path`.
    ///
    /// Returns the indices of the objects that were added, of which there are none if it has
    /// nothing to draw. After an error, the caller must take back what was added.
    fn import_gltf_content(
        &mut self,
        path: &Path,
        content: Content,
        options: &ImportOptions,
        world_from_roots: impl FnOnce(&Document) -> DAffine3,
    ) -> Result<(Range<usize>, ImportReport), ImportError> {
        let before = self.objects.len();
        let add = |reader: &mut Reader| objects::import(reader, self);
        let report = import_content(path, content, options, world_from_roots, add)?;
        Ok((before..self.objects.len(), report))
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
            require_triangles(rig.meshes.len())
        })?;
        Ok((rig, report))
    }
}

/// Fails if a file gave no objects or meshes.
fn require_triangles(added: usize) -> Result<(), InputError> {
    let cause = "it has nothing to draw; only triangles are baked, not points or lines";
    if added == 0 { Err(InputError::new("the scene", cause)) } else { Ok(()) }
}

/// Parses a whole file and calls `add`.
fn import(
    path: &Path,
    options: &ImportOptions,
    add: impl FnOnce(&mut Reader) -> Result<(), InputError>,
) -> Result<ImportReport, ImportError> {
    import_content(path, Content::File, options, |_| DAffine3::IDENTITY, add)
}

fn import_content(
    path: &Path,
    content: Content,
    options: &ImportOptions,
    world_from_roots: impl FnOnce(&Document) -> DAffine3,
    add: impl FnOnce(&mut Reader) -> Result<(), InputError>,
) -> Result<ImportReport, ImportError> {
    let storage = Storage::default();
    let read = || {
        let whole = || storage.open(path).map_err(|cause| InputError::new("the file", cause));
        let file = match content {
            Content::File => whole()?,
            Content::Range(Range { start, end }) => (whole()?
                .part(start, end.saturating_sub(start)))
            .map_err(|cause| InputError::new("the file is cut short", cause))?,
            Content::Bytes(bytes) => storage.adopt(path, bytes),
        };
        let (json, binary) = glb::split(file, &storage)?;
        let document = Document::parse(storage.read_all(&json)?)?;
        let mut warnings =
            extensions::check(&document.extensions_used, &document.extensions_required)?;
        let folder = path.parent().unwrap_or(Path::new(""));
        let resources = &Resources::new(&document, &storage, binary, folder);
        let graph = NodeGraph::new(&document, world_from_roots(&document))?;
        let visibility = Visibility::new(&document, &graph, options, &mut warnings)?;
        let materials = Materials::new(resources, options.shader_rules()?, &mut warnings);
        let mut reader =
            Reader { document: &document, graph, visibility, resources, materials, warnings };
        add(&mut reader)?;
        let Reader { graph, visibility, materials, mut warnings, .. } = reader;
        materials.report_missing(options.allow_missing_textures, &mut warnings)?;
        let warnings = warnings.into_iter().collect();
        Ok(ImportReport { warnings, ..visibility.report(&document, &graph) })
    };
    let (outcome, files) = (read(), storage.paths());
    match outcome {
        Ok(report) => Ok(ImportReport { files, ..report }),
        Err(cause) => Err(ImportError { files, ..ImportError::new(path, cause) }),
    }
}
