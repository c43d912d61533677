//! A glTF file that is being written.

use std::collections::BTreeMap;

use farfield_core::AssetId;
use serde_json::{Value, json};

use super::GENERATOR;

/// The mipmap that a tile needs of each of its textures.
pub(super) type Mips = BTreeMap<AssetId, u32>;

/// The arrays of a glTF file, by their names, and its binary chunk.
pub(super) struct Document {
    arrays: BTreeMap<&'static str, Vec<Value>>,
    binary: Vec<u8>,
    pub(super) mips: Mips,
}

impl Document {
    /// The binary chunk, unless it is empty, is the first buffer.
    pub(super) fn new(mips: Mips, binary: Vec<u8>) -> Self {
        let buffer = (!binary.is_empty()).then(|| vec![json!({"byteLength": binary.len()})]);
        Self { arrays: buffer.map(|it| ("buffers", it)).into_iter().collect(), binary, mips }
    }

    pub(super) fn item(&mut self, array: &'static str, index: usize) -> &mut Value {
        &mut self.arrays.entry(array).or_default()[index]
    }

    /// Lists an extension without which the file cannot be drawn.
    pub(super) fn require(&mut self, name: &str) {
        self.add_once("extensionsUsed", name.into());
        self.add_once("extensionsRequired", name.into());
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
        let header = gltf::binary::Header { magic: *b"glTF", version: 2, length: 0 };
        let glb = gltf::Glb {
            header,
            json: json.to_string().into_bytes().into(),
            bin: binary.map(Into::into),
        };
        glb.to_vec().expect("memory takes any bytes")
    }
}
