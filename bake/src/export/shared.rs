//! The meshes that several tiles draw, which are stored once.

use std::collections::{BTreeMap, BTreeSet};

use farfield_core::AssetId;
use farfield_core::asset::Mesh;

use super::buffer::{Buffer, Directory};
use super::geometry::Geometry;
use super::tileset::{Content, MeshKey};
use super::{ExportError, Output};

/// Compressed meshes are put into one file until it would decompress to this size. A viewer
/// decompresses all of a file for a tile that draws any of it.
const FILE_BYTES: usize = 1 << 20;

#[derive(Default)]
pub(super) struct SharedMeshes {
    /// Each mesh's accessors, and the index of the file that they refer to.
    pub(super) meshes: BTreeMap<MeshKey, (usize, Geometry)>,
    pub(super) files: Vec<Directory>,
}

impl SharedMeshes {
    /// The path of a file within the export.
    pub(super) fn path(file: usize) -> String {
        format!("shared/{file}.bin")
    }

    pub(super) fn write(
        contents: &[Content],
        meshes: &BTreeMap<AssetId, Mesh>,
        is_compressed: bool,
        output: &mut Output,
    ) -> Result<Self, ExportError> {
        let (mut shared, mut keys) = (Self::default(), in_order_of_use(contents).peekable());
        while keys.peek().is_some() {
            let (file, mut buffer) = (shared.files.len(), Buffer::new(is_compressed));
            for key in keys.by_ref() {
                let geometry = Geometry::new(&meshes[&key.id], key.lod, &mut buffer);
                shared.meshes.insert(key, (file, geometry));
                if !is_compressed || buffer.decoded_bytes() >= FILE_BYTES {
                    break;
                }
            }
            let (bytes, directory) = buffer.finish();
            output.write(&Self::path(file), &bytes)?;
            shared.files.push(directory);
        }
        Ok(shared)
    }
}

/// The mesh LODs that more than one tile draws, in the order of the first tile that does, so that a
/// tile's meshes lie in few files.
fn in_order_of_use(contents: &[Content]) -> impl Iterator<Item = MeshKey> {
    let mut first_and_last = BTreeMap::new();
    for (tile, content) in contents.iter().enumerate() {
        for placed in &content.placed {
            first_and_last.entry(placed.mesh).or_insert((tile, tile)).1 = tile;
        }
    }
    let shared = first_and_last.into_iter().filter(|(_, (first, last))| first != last);
    BTreeSet::from_iter(shared.map(|(key, (first, _))| (first, key))).into_iter().map(|it| it.1)
}
