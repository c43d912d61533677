//! An asset that is encoded and ready to be written.

use crate::asset::{Asset, Footprint};
use crate::file::chunk::PackedChunk;
use crate::file::{FileError, asset_codec, version};
use crate::{AssetId, Bounds};

/// An asset, checked and compressed. Packing is the costly part of writing, and can be done on any
/// thread.
#[derive(Clone, Debug)]
pub struct PackedAsset {
    pub(super) chunk: PackedChunk,
    pub(super) footprint: Footprint,
    pub(super) mesh: Option<MeshSummary>,
    /// The earliest format version that holds the asset.
    pub(super) version: u32,
}

/// What the index needs to know about a mesh.
#[derive(Clone, Debug)]
pub(super) struct MeshSummary {
    pub(super) bounds: Bounds,
    /// The error of the mesh's first LOD whose error is above zero.
    pub(super) second_lod_error: Option<f32>,
    pub(super) textures: Vec<AssetId>,
}

impl MeshSummary {
    pub(super) fn of(asset: &Asset) -> Option<Self> {
        let Asset::Mesh(mesh) = asset else { return None };
        Some(Self {
            bounds: mesh.bounds(),
            second_lod_error: mesh.lods.iter().map(|lod| lod.error).find(|&error| error > 0.0),
            textures: mesh.textures().collect(),
        })
    }
}

impl PackedAsset {
    /// Packs a mesh or a texture.
    ///
    /// # Errors
    /// If the asset is inconsistent or is beyond the format's limits.
    pub fn new(asset: &Asset) -> Result<Self, FileError> {
        let chunk = PackedChunk::new(&asset_codec::encode(asset)?)?;
        let mesh = MeshSummary::of(asset);
        Ok(Self { chunk, footprint: asset.footprint(), mesh, version: version::of_asset(asset) })
    }

    /// The number of bytes that the asset takes in the file.
    pub fn stored_bytes(&self) -> usize {
        self.chunk.stored.len()
    }
}
