//! A glTF file that is being written.

use std::collections::BTreeMap;

use farfield_core::AssetId;
use serde_json::{Value, json};

use super::GENERATOR;

/// The mipmap that a tile needs of each of its textures.
pub(super) type Mips = BTreeMap<AssetId, u32>;

/// The arrays of a glTF file, by their names, and its binary chunk.
#[derive(Default)]
pub(super) struct Document {
    arrays: BTreeMap<&'static str, Vec<Value>>,
    pub(super) binary: Vec<u8>,
    pub(super) mips: Mips,
}

impl Document {
    pub(super) fn new(mips: Mips) -> Self {
        Self { mips, ..Self::default() }
    }

    /// Returns the index of an equal item, which it adds if there is none.
    pub(super) fn add_once(&mut self, array: &'static str, item: Value) -> usize {
        let known = self.arrays.get(array).and_then(|all| all.iter().position(|it| *it == item));
        known.unwrap_or_else(|| self.add(array, item))
    }

    /// Gives an item an extension.
    pub(super) fn extend(&mut self, item: &mut Value, name: &str, extension: Value) {
        item["extensions"][name] = extension;
        self.add_once("extensionsUsed", name.into());
    }

    pub(super) fn add(&mut self, array: &'static str, item: Value) -> usize {
        let all = self.arrays.entry(array).or_default();
        all.push(item);
        all.len() - 1
    }

    pub(super) fn finish(self) -> Vec<u8> {
        let mut json = json!(self.arrays);
        (json["asset"], json["scene"]) =
            (json!({"version": "2.0", "generator": GENERATOR}), json!(0));
        let binary = Some(self.binary).filter(|bytes| !bytes.is_empty());
        if let Some(bytes) = &binary {
            json["buffers"][0]["byteLength"] = bytes.len().into();
        }
        let header = gltf::binary::Header { magic: *b"glTF", version: 2, length: 0 };
        let glb = gltf::Glb {
            header,
            json: json.to_string().into_bytes().into(),
            bin: binary.map(Into::into),
        };
        glb.to_vec().expect("memory takes any bytes")
    }
}
