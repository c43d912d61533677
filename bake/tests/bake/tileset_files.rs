//! Writes small tilesets and their tiles.

use std::fs;
use std::path::PathBuf;

use farfield_bake::{ImportOptions, Scene, TilesetReport};
use glam::{DMat4, DVec3, Vec3};
use serde_json::{Value, json};
use tempfile::TempDir;

pub(crate) struct Folder(TempDir);

impl Folder {
    pub(crate) fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    /// Writes a `.glb` of one triangle, whose node is named like the file.
    pub(crate) fn write_model(&self, name: &str) {
        self.write(name, model(name, |_| {}));
    }

    pub(crate) fn write_tileset(&self, name: &str, root: Value) {
        self.write(name, tileset(root));
    }

    /// Imports `tileset.json`.
    pub(crate) fn import(&self) -> Result<(Scene, TilesetReport), String> {
        let mut scene = Scene::new();
        match scene.import_tileset(self.path("tileset.json"), &ImportOptions::default()) {
            Ok(report) => Ok((scene, report)),
            Err(error) => {
                assert!(scene.objects().is_empty() && error.files.contains(&error.path));
                Err(error.to_string())
            }
        }
    }

    pub(crate) fn imported_names(&self) -> Vec<String> {
        self.import().unwrap().0.objects().iter().map(|object| object.name.clone()).collect()
    }
}

pub(crate) fn tileset(mut root: Value) -> String {
    if root.get("boundingVolume").is_none() {
        root["boundingVolume"] = json!({"sphere": [0, 0, 0, 100]});
    }
    json!({"asset": {"version": "1.1"}, "geometricError": 100, "root": root}).to_string()
}

pub(crate) fn tile(uri: &str, error: f64, children: impl Into<Value>) -> Value {
    json!({"content": {"uri": uri}, "geometricError": error, "children": children.into()})
}

pub(crate) fn leaf(uri: &str) -> Value {
    tile(uri, 0.0, json!([]))
}

pub(crate) fn translation(by: DVec3) -> Value {
    json!(DMat4::from_translation(by).to_cols_array())
}

/// A `.glb` of one triangle.
pub(crate) fn model(name: &str, change: impl FnOnce(&mut Value)) -> Vec<u8> {
    glb(name, &[Vec3::ZERO, Vec3::X, Vec3::Y], change)
}

/// A `.glb` with one node, whose triangles have these corners.
pub(crate) fn glb(name: &str, corners: &[Vec3], change: impl FnOnce(&mut Value)) -> Vec<u8> {
    let data: &[u8] = bytemuck::cast_slice(corners);
    let mut json = json!({
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0, "name": name}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [{"bufferView": 0, "count": corners.len(), "componentType": 5126, "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": data.len()}],
        "buffers": [{"byteLength": data.len()}],
    });
    change(&mut json);
    let header = gltf::binary::Header { magic: *b"glTF", version: 2, length: 0 };
    let json = json.to_string().into_bytes().into();
    gltf::Glb { header, json, bin: Some(data.into()) }.to_vec().unwrap()
}

/// A tile of the older formats: its magic, version and length, more fields, and a body.
pub(crate) fn wrapped(magic: &[u8; 4], fields: &[usize], body: &[&[u8]]) -> Vec<u8> {
    let body = body.concat();
    let numbers = [&[1, 12 + 4 * fields.len() + body.len()], fields].concat();
    let header = numbers.iter().flat_map(|&number| (number as u32).to_le_bytes());
    magic.iter().copied().chain(header).chain(body).collect()
}

pub(crate) fn b3dm(features: &Value, glb: &[u8]) -> Vec<u8> {
    let (features, batches) = (features.to_string(), r#"{"height":[3]}"#);
    let body = [features.as_bytes(), batches.as_bytes(), glb];
    wrapped(b"b3dm", &[features.len(), 0, batches.len(), 0], &body)
}

/// `model` is a `.glb` or a URI.
pub(crate) fn i3dm(features: &Value, binary: &[u8], model: &[u8]) -> Vec<u8> {
    let (features, is_embedded) = (features.to_string(), model.starts_with(b"glTF"));
    let fields = [features.len(), binary.len(), 0, 0, is_embedded.into()];
    wrapped(b"i3dm", &fields, &[features.as_bytes(), binary, model])
}

pub(crate) fn binary_subtree(json: &Value, binary: &[u8]) -> Vec<u8> {
    let json = json.to_string();
    let lengths = [json.len(), binary.len()].map(|length| (length as u64).to_le_bytes());
    [b"subt\x01\0\0\0", lengths.as_flattened(), json.as_bytes(), binary].concat()
}
