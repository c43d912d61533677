//! A tile's content as binary glTF.

use std::collections::BTreeMap;

use farfield_core::AssetId;
use farfield_core::asset::Mesh;
use glam::DQuat;
use serde_json::{Map, Value, json};

use super::buffer::{Accessor, Buffer, Directory, Usage, View};
use super::decompose::{Decomposition, decompose};
use super::document::{Document, Mips};
use super::geometry::Geometry;
use super::instances::{self, Batch};
use super::materials;
use super::shared::SharedMeshes;
use super::tileset::{MeshKey, Placed};

const VERTEX_BUFFER: u32 = 34962;
const INDEX_BUFFER: u32 = 34963;
const MESHOPT: &str = "EXT_meshopt_compression";
const INSTANCING: &str = "EXT_mesh_gpu_instancing";

/// The buffer that holds some data.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    BinaryChunk,
    SharedFile(usize),
}

/// Adds each mesh, view and buffer to a document when it is first needed.
struct Writer<'a> {
    document: Document,
    meshes: &'a BTreeMap<AssetId, Mesh>,
    shared: &'a SharedMeshes,
    own: &'a Directory,
    own_meshes: &'a BTreeMap<MeshKey, Geometry>,
    known_meshes: BTreeMap<MeshKey, usize>,
    known_views: BTreeMap<(Place, usize), usize>,
    /// The buffer with no data in which compressed views say that they lie, and its length so far.
    fallback: Option<usize>,
    fallback_length: usize,
}

pub(super) fn write(
    content: &[Placed],
    mips: Mips,
    meshes: &BTreeMap<AssetId, Mesh>,
    shared: &SharedMeshes,
    is_instanced: bool,
) -> Vec<u8> {
    let (mut buffer, mut own_meshes) = (Buffer::new(is_instanced), BTreeMap::new());
    for key in content.iter().map(|it| it.mesh).filter(|it| !shared.meshes.contains_key(it)) {
        let store = || Geometry::new(&meshes[&key.id], key.lod, &mut buffer);
        own_meshes.entry(key).or_insert_with(store);
    }
    let (batches, single) = match is_instanced {
        true => instances::batches(content, &mut buffer),
        false => (Vec::new(), content.iter().collect()),
    };
    let (binary, own) = buffer.finish();
    let mut writer = Writer {
        document: Document::new(mips, binary),
        meshes,
        shared,
        own: &own,
        own_meshes: &own_meshes,
        known_meshes: BTreeMap::new(),
        known_views: BTreeMap::new(),
        fallback: None,
        fallback_length: 0,
    };
    let mut roots = Vec::from_iter(single.into_iter().map(|placed| writer.add_node(placed)));
    roots.extend(batches.iter().map(|batch| writer.add_batch(batch)));
    let Writer { mut document, fallback, fallback_length, .. } = writer;
    if let Some(index) = fallback {
        document.item("buffers", index)["byteLength"] = fallback_length.into();
        document.require(MESHOPT);
        document.require("KHR_mesh_quantization");
    }
    document.add("scenes", json!({"nodes": roots}));
    document.finish()
}

impl Writer<'_> {
    /// A glTF node cannot shear, so a sheared transform takes two nodes.
    fn add_node(&mut self, &Placed { mesh, world_from_mesh, object }: &Placed) -> usize {
        let mut node = json!({"mesh": self.mesh(mesh)});
        if let Some(object) = object {
            node["extras"] = json!({"object": object.0});
        }
        let Decomposition { first_turn, stretch, turn } = decompose(world_from_mesh.matrix3);
        if first_turn != DQuat::IDENTITY {
            node["rotation"] = json!(first_turn.to_array());
            node = json!({"children": [self.document.add("nodes", node)]});
        }
        (node["rotation"], node["scale"]) = (json!(turn.to_array()), json!(stretch.to_array()));
        node["translation"] = json!(world_from_mesh.translation.to_array());
        self.document.add("nodes", node)
    }

    fn add_batch(&mut self, batch: &Batch) -> usize {
        let objects = Vec::from_iter(batch.placed.iter().map(|it| it.object.map(|id| id.0)));
        let mut node = json!({
            "mesh": self.mesh(batch.mesh),
            "translation": batch.translation.to_array(),
            "extras": {"objects": objects},
        });
        if let Some(scale) = batch.scale {
            node["scale"] = json!(scale.to_array());
        }
        let attributes = self.add_attributes(Place::BinaryChunk, &batch.attributes);
        node["extensions"][INSTANCING] = json!({"attributes": attributes});
        self.document.require(INSTANCING);
        self.document.add("nodes", node)
    }

    fn mesh(&mut self, key: MeshKey) -> usize {
        if let Some(&index) = self.known_meshes.get(&key) {
            return index;
        }
        let (place, geometry) = match self.shared.meshes.get(&key) {
            Some((file, geometry)) => (Place::SharedFile(*file), geometry),
            None => (Place::BinaryChunk, &self.own_meshes[&key]),
        };
        let attributes = self.add_attributes(place, &geometry.attributes);
        let primitives = Vec::from_iter(geometry.parts.iter().map(|(material, indices)| {
            let material = &self.meshes[&key.id].materials[*material as usize];
            let material = materials::add(&mut self.document, material);
            let indices = self.add_accessor(place, indices);
            json!({"attributes": attributes, "indices": indices, "material": material})
        }));
        let index = self.document.add("meshes", json!({"primitives": primitives}));
        self.known_meshes.insert(key, index);
        index
    }

    fn add_attributes(&mut self, place: Place, all: &[(&str, Accessor)]) -> Map<String, Value> {
        all.iter().map(|(name, it)| ((*name).into(), self.add_accessor(place, it).into())).collect()
    }

    fn add_accessor(&mut self, place: Place, accessor: &Accessor) -> usize {
        let mut json = accessor.json.clone();
        json["bufferView"] = self.view(place, accessor.view).into();
        self.document.add("accessors", json)
    }

    fn view(&mut self, place: Place, number: usize) -> usize {
        if let Some(&index) = self.known_views.get(&(place, number)) {
            return index;
        }
        let (buffer, directory) = match place {
            Place::BinaryChunk => (0, self.own),
            Place::SharedFile(file) => {
                let (uri, directory) =
                    (format!("../{}", SharedMeshes::path(file)), &self.shared.files[file]);
                let buffer = json!({"uri": uri, "byteLength": directory.length});
                (self.document.add_once("buffers", buffer), directory)
            }
        };
        let view @ View { layout, bytes, .. } = &directory.views[number];
        let mut json =
            json!({"buffer": buffer, "byteOffset": bytes.start, "byteLength": bytes.len()});
        if directory.is_compressed {
            json = self.decompressed_view(view, json);
        }
        match layout.usage {
            Usage::Indices => json["target"] = INDEX_BUFFER.into(),
            Usage::Vertices => json["target"] = VERTEX_BUFFER.into(),
            Usage::Instances => {}
        }
        let index = self.document.add("bufferViews", json);
        self.known_views.insert((place, number), index);
        index
    }

    /// Returns a view of the fallback buffer, whose data is the `compressed` range of another.
    fn decompressed_view(&mut self, view: &View, mut compressed: Value) -> Value {
        let View { layout, count, .. } = *view;
        (compressed["count"], compressed["byteStride"]) = (count.into(), layout.stride.into());
        compressed["mode"] = layout.codec.mode().into();
        if let Some(filter) = layout.codec.filter() {
            compressed["filter"] = filter.into();
        }
        let buffer = *self.fallback.get_or_insert_with(|| {
            self.document.add("buffers", json!({"extensions": {MESHOPT: {"fallback": true}}}))
        });
        let (start, length) = (self.fallback_length, count * layout.stride);
        self.fallback_length += length.next_multiple_of(4);
        let mut json = json!({"buffer": buffer, "byteOffset": start, "byteLength": length});
        if layout.usage == Usage::Vertices {
            json["byteStride"] = layout.stride.into();
        }
        json["extensions"][MESHOPT] = compressed;
        json
    }
}
