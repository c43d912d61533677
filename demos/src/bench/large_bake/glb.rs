//! Writes generated meshes as a `.glb`, so that a benchmark reads files as a user's bake does.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use farfield_bake::Primitive;
use farfield_core::Bounds;
use farfield_core::glam::DVec3;
use serde_json::{Value, json};

const FLOAT: u32 = 5126;
const UNSIGNED_INT: u32 = 5125;

/// Meshes that are each placed once, and share one material.
#[derive(Default)]
pub(super) struct Glb {
    binary: Vec<u8>,
    views: Vec<Value>,
    accessors: Vec<Value>,
    meshes: Vec<Value>,
    nodes: Vec<Value>,
}

impl Glb {
    /// Takes a mesh's positions and normals, and its texture coordinates if it has any.
    pub(super) fn place(&mut self, mesh: &Primitive, at: DVec3) {
        let bounds = Bounds::around(mesh.positions.iter().map(|point| point.as_dvec3()));
        let mut attributes = json!({});
        for (name, points) in [("NORMAL", &mesh.normals), ("POSITION", &mesh.positions)] {
            let numbers = points.iter().flat_map(|point| point.to_array().map(f32::to_le_bytes));
            attributes[name] = self.accessor(numbers, points.len(), "VEC3", FLOAT).into();
        }
        let positions = self.accessors.len() - 1;
        self.accessors[positions]["min"] = json!(bounds.min.to_array());
        self.accessors[positions]["max"] = json!(bounds.max.to_array());
        if let [uvs @ [_, ..], _] = mesh.uvs.each_ref().map(Vec::as_slice) {
            let numbers = uvs.iter().flat_map(|uv| uv.to_array().map(f32::to_le_bytes));
            attributes["TEXCOORD_0"] = self.accessor(numbers, uvs.len(), "VEC2", FLOAT).into();
        }
        let numbers = mesh.indices.iter().map(|index| index.to_le_bytes());
        let indices = self.accessor(numbers, mesh.indices.len(), "SCALAR", UNSIGNED_INT);
        self.nodes.push(json!({"mesh": self.meshes.len(), "translation": at.to_array()}));
        self.meshes.push(
            json!({"primitives": [{"attributes": attributes, "indices": indices, "material": 0}]}),
        );
    }

    /// `png` is the material's base colour.
    pub(super) fn save(mut self, png: Option<&[u8]>, path: &Path) -> anyhow::Result<()> {
        let mut document = json!({
            "asset": {"version": "2.0"},
            "scenes": [{"nodes": Vec::from_iter(0..self.nodes.len())}],
            "materials": [{"pbrMetallicRoughness": {"metallicFactor": 0}}],
        });
        if let Some(png) = png {
            let start = self.binary.len();
            self.binary.extend(png);
            document["images"] = json!([{"bufferView": self.view(start), "mimeType": "image/png"}]);
            document["textures"] = json!([{"source": 0}]);
            document["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"] =
                json!({"index": 0});
        }
        let Self { mut binary, views, accessors, meshes, nodes } = self;
        document["buffers"] = json!([{"byteLength": binary.len()}]);
        for (name, list) in
            [("bufferViews", views), ("accessors", accessors), ("meshes", meshes), ("nodes", nodes)]
        {
            document[name] = list.into();
        }
        let mut text = serde_json::to_vec(&document)?;
        text.resize(text.len().next_multiple_of(4), b' ');
        binary.resize(binary.len().next_multiple_of(4), 0);

        let mut file = BufWriter::new(File::create(path)?);
        let length = u32::try_from(28 + text.len() + binary.len())?;
        file.write_all([*b"glTF", 2_u32.to_le_bytes(), length.to_le_bytes()].as_flattened())?;
        for (kind, chunk) in [(*b"JSON", text), (*b"BIN\0", binary)] {
            file.write_all([(chunk.len() as u32).to_le_bytes(), kind].as_flattened())?;
            file.write_all(&chunk)?;
        }
        Ok(file.into_inner()?.sync_all()?)
    }

    fn accessor(
        &mut self,
        numbers: impl Iterator<Item = [u8; 4]>,
        count: usize,
        kind: &str,
        component: u32,
    ) -> usize {
        let start = self.binary.len();
        self.binary.extend(numbers.flatten());
        let view = self.view(start);
        self.accessors.push(
            json!({"bufferView": view, "count": count, "type": kind, "componentType": component}),
        );
        self.accessors.len() - 1
    }

    /// Adds a view of the bytes from `start` on.
    fn view(&mut self, start: usize) -> usize {
        self.views.push(
            json!({"buffer": 0, "byteOffset": start, "byteLength": self.binary.len() - start}),
        );
        self.views.len() - 1
    }
}
