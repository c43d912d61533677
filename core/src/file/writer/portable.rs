//! Assets and materials as plain bytes, which the baker keeps in its cache. They are no part of the
//! file format, and only the same release reads them.
//!
//! A mesh is packed before its textures have their ids. The records that name them are left
//! uncompressed at the end of its chunk, so that filling them in compresses nothing again.

use std::slice;

use bytemuck::{Pod, Zeroable};
use glam::DVec3;

use super::PackedAsset;
use super::packed::MeshSummary;
use crate::asset::{Asset, Material};
use crate::file::asset_codec::{self, FootprintRecord};
use crate::file::chunk::PackedChunk;
use crate::file::sections::{SectionWriter, Sections};
use crate::file::{FileError, material_codec, version};
use crate::{AssetId, Bounds};

/// Checks and compresses an asset. A mesh may number its textures in any way.
///
/// # Errors
/// If the asset is inconsistent or is beyond the format's limits.
pub fn pack(asset: &Asset) -> Result<Vec<u8>, FileError> {
    let content = asset_codec::encode(asset)?;
    let (body, uses) = Sections(&content).without(material_codec::TEXTURE_USES)?;
    let chunk = PackedChunk::unfinished(&body, uses.len())?;
    let mesh = MeshSummary::of(asset).map(|mesh| MeshRecord {
        bounds: [mesh.bounds.min, mesh.bounds.max],
        second_lod_error: mesh.second_lod_error.unwrap_or(0.0).into(),
    });
    let sections = SectionWriter::default()
        .one(b"FOOT", FootprintRecord::from(asset.footprint()))
        .one(b"VERS", version::of_asset(asset))
        .list(b"MESH", mesh.as_slice())
        .list(b"TAIL", uses)
        .one(b"SIZE", chunk.content_bytes)
        .list(b"DATA", &chunk.stored);
    Ok(sections.finish())
}

/// Makes what [`pack`] returned ready to write. `rename` gives each texture of a mesh its id.
///
/// # Errors
/// If the bytes are not from `pack`.
pub fn unpack(bytes: &[u8], rename: impl Fn(AssetId) -> AssetId) -> Result<PackedAsset, FileError> {
    let sections = Sections(bytes);
    let (uses, textures) =
        material_codec::rename_textures(Sections(sections.bytes(b"TAIL")?), rename)?;
    let chunk =
        PackedChunk { stored: sections.list(b"DATA")?, content_bytes: sections.one(b"SIZE")? };
    let mesh = sections.list::<MeshRecord>(b"MESH")?.first().map(|record| MeshSummary {
        bounds: Bounds { min: record.bounds[0], max: record.bounds[1] },
        second_lod_error: Some(record.second_lod_error as f32).filter(|&error| error > 0.0),
        textures,
    });
    let footprint = sections.one::<FootprintRecord>(b"FOOT")?.try_into()?;
    Ok(PackedAsset { chunk: chunk.finish(&uses), footprint, mesh, version: sections.one(b"VERS")? })
}

/// A material as bytes.
pub fn encode_material(material: &Material) -> Vec<u8> {
    material_codec::encode(slice::from_ref(material)).finish()
}

/// Undoes [`encode_material`].
///
/// # Errors
/// If the bytes are not from that function.
pub fn decode_material(bytes: &[u8]) -> Result<Material, FileError> {
    Ok(material_codec::decode(Sections(bytes), 1)?.swap_remove(0))
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct MeshRecord {
    bounds: [DVec3; 2],
    second_lod_error: f64,
}
