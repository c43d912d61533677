//! Encodes assets as the content of chunks, and decodes them.

use bytemuck::{Pod, Zeroable};
use glam::DVec3;

use super::codes::{code_of, from_code};
use super::error::require;
use super::sections::{SectionWriter, Sections, Tag};
use super::{FileError, MAX_NODE_INSTANCES, material_codec};
use crate::asset::{
    Asset, Footprint, Instance, InstanceList, Lod, Mesh, MeshShape, Part, Texture, TextureArray,
    TextureFormat, TextureShape,
};

// A format's code in the file is its position in this list.
const FORMATS: [TextureFormat; 5] = {
    use TextureFormat::{Bc1, Bc3, Bc5, Bc7, Rgba8};
    [Rgba8, Bc1, Bc3, Bc5, Bc7]
};

/// A [`Footprint`] in the index: a kind and four sizes. The upper half of an array's kind is its
/// number of slices. 20 bytes.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct FootprintRecord([u32; 5]);

impl From<Footprint> for FootprintRecord {
    fn from(footprint: Footprint) -> Self {
        let texture = |kind, TextureShape { format, srgb, width, height, mips }| {
            [kind, u32::from(code_of(&FORMATS, format)) * 2 + u32::from(srgb), width, height, mips]
        };
        Self(match footprint {
            Footprint::Mesh(MeshShape { vertex_bytes, indices, parts, materials }) => {
                [0, vertex_bytes, indices, parts, materials]
            }
            Footprint::Texture(shape) => texture(1, shape),
            Footprint::Instances(count) => [2, count, 0, 0, 0],
            Footprint::TextureArray(shape, slices) => texture(3 | slices << 16, shape),
        })
    }
}

impl TryFrom<FootprintRecord> for Footprint {
    type Error = FileError;

    fn try_from(record: FootprintRecord) -> Result<Self, FileError> {
        const MAX_VERTEX_BYTES: usize = 64 * Mesh::MAX_VERTICES;
        let texture_shape = || {
            let [_, format, width, height, mips] = record.0;
            let (format, srgb) = (from_code(&FORMATS, format / 2)?, format % 2 == 1);
            let shape = TextureShape { format, srgb, width, height, mips };
            shape.check().map(|()| shape).map_err(FileError::Damaged)
        };
        match record.0 {
            [0, vertex_bytes, indices, parts, materials]
                if (1..=MAX_VERTEX_BYTES).contains(&(vertex_bytes as usize))
                    && (1..=Mesh::MAX_INDICES).contains(&(indices as usize))
                    && parts.max(materials) as usize <= Mesh::MAX_PARTS =>
            {
                Ok(Self::Mesh(MeshShape { vertex_bytes, indices, parts, materials }))
            }
            [1, ..] => texture_shape().map(Self::Texture),
            [2, count, ..] if count as usize <= MAX_NODE_INSTANCES => Ok(Self::Instances(count)),
            [kind, ..]
                if kind & 0xffff == 3
                    && (1..=TextureArray::MAX_SLICES).contains(&(kind as usize >> 16)) =>
            {
                Ok(Self::TextureArray(texture_shape()?, kind >> 16))
            }
            _ => Err(FileError::Damaged("an asset's kind or size is impossible")),
        }
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct MeshHeader {
    grid_origin: [f32; 3],
    grid_step: f32,
    vertices: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct LodRecord {
    error: f32,
    parts: u32,
}

pub(super) fn encode(asset: &Asset) -> Result<Vec<u8>, FileError> {
    let sections = match asset {
        Asset::Mesh(mesh) => {
            mesh.check().map_err(FileError::Unwritable)?;
            encode_mesh(mesh).map_err(|_| FileError::Unwritable("a mesh cannot be encoded"))?
        }
        Asset::Texture(texture) => {
            texture.check().map_err(FileError::Unwritable)?;
            SectionWriter::default().list(b"TEXL", &texture.texels)
        }
        Asset::TextureArray(array) => {
            let slices = Vec::from_iter(array.slices().iter().map(|slice| &slice.texels[..]));
            SectionWriter::default().list(b"TEXL", &slices.concat())
        }
        Asset::Instances(list) => {
            check_instances(list).map_err(FileError::Unwritable)?;
            // meshopt's codec exploits similarities between neighbouring records that zstd alone
            // misses.
            let instances = encode_stream(&list.instances)
                .map_err(|_| FileError::Unwritable("instances cannot be encoded"))?;
            SectionWriter::default()
                .one(b"ORIG", list.origin)
                .one(b"OBJS", list.object_count)
                .list(b"INST", &instances)
        }
    };
    Ok(sections.finish())
}

/// Decodes an asset, which then has exactly the footprint that was reserved for it.
pub(super) fn decode(content: Sections, footprint: Footprint) -> Result<Asset, FileError> {
    let asset = match footprint {
        Footprint::Mesh(shape) => {
            let mesh = decode_mesh(content, shape)?;
            mesh.check().map_err(FileError::Damaged)?;
            Asset::Mesh(mesh)
        }
        Footprint::Texture(shape) => {
            let texture = Texture { shape, texels: content.list(b"TEXL")? };
            texture.check().map_err(FileError::Damaged)?;
            Asset::Texture(texture)
        }
        Footprint::TextureArray(shape, _) => {
            let texels = content.bytes(b"TEXL")?;
            require(
                texels.len() as u64 == footprint.bytes(),
                "an array's size differs from the index",
            )?;
            let slices = texels.chunks(shape.bytes() as usize);
            let slices = slices.map(|texels| Texture { shape, texels: texels.to_vec() });
            Asset::TextureArray(TextureArray::new(slices.collect()).map_err(FileError::Damaged)?)
        }
        Footprint::Instances(count) => {
            let list = InstanceList {
                origin: content.one::<DVec3>(b"ORIG")?,
                object_count: content.one(b"OBJS")?,
                instances: decode_stream::<Instance>(content, b"INST", count)?,
            };
            check_instances(&list).map_err(FileError::Damaged)?;
            Asset::Instances(list)
        }
    };
    require(asset.footprint() == footprint, "an asset's size differs from the index")?;
    Ok(asset)
}

fn check_instances(list: &InstanceList) -> Result<(), &'static str> {
    let count = list.instances.len();
    if count > MAX_NODE_INSTANCES || list.object_count as usize > count {
        return Err("a node has too many objects");
    }
    let finite = |instance: &Instance| instance.origin_from_mesh().is_finite();
    let all_finite = list.origin.is_finite() && list.instances.iter().all(finite);
    all_finite.then_some(()).ok_or("a transform is not finite")
}

pub(super) fn encode_stream<T: Pod>(records: &[T]) -> meshopt::Result<Vec<u8>> {
    if records.is_empty() {
        return Ok(Vec::new());
    }
    meshopt::encode_vertex_buffer_level(records, 2, Some(1))
}

pub(super) fn decode_stream<T: Pod>(
    content: Sections,
    tag: Tag,
    count: u32,
) -> Result<Vec<T>, FileError> {
    /// meshopt's decoder requires `Default`. This supplies it for any plain record, as all zeros.
    #[derive(Clone, Copy)]
    #[repr(transparent)]
    struct Zeroed<T>(T);
    impl<T: Pod> Default for Zeroed<T> {
        fn default() -> Self {
            Self(T::zeroed())
        }
    }
    /// The codec never compresses by more than this factor.
    const MAX_RATIO: usize = 1024;
    match content.bytes(tag)? {
        [] => Ok(Vec::new()),
        encoded if count as usize * size_of::<T>() > encoded.len() * MAX_RATIO => {
            Err(FileError::Damaged("a vertex or instance stream is too short"))
        }
        encoded => meshopt::decode_vertex_buffer::<Zeroed<T>>(encoded, count as usize)
            .map(|records| records.into_iter().map(|record| record.0).collect())
            .map_err(|_| FileError::Damaged("a vertex or instance stream cannot be decoded")),
    }
}

fn encode_mesh(mesh: &Mesh) -> meshopt::Result<SectionWriter> {
    let header = MeshHeader {
        grid_origin: mesh.grid_origin.into(),
        grid_step: mesh.grid_step,
        vertices: mesh.vertices.len() as u32,
    };
    let lod = |lod: &Lod| LodRecord { error: lod.error, parts: lod.parts.len() as u32 };
    Ok(material_codec::encode(&mesh.materials)
        .one(b"MESH", header)
        .list(b"LODS", &Vec::from_iter(mesh.lods.iter().map(lod)))
        .list(b"PART", &Vec::from_iter(mesh.parts().copied()))
        .list(b"INDX", &meshopt::encode_index_buffer(&mesh.indices, mesh.vertices.len())?)
        .list(b"VERT", &encode_stream(&mesh.vertices)?)
        .list(b"UV_0", &encode_stream(&mesh.uvs[0])?)
        .list(b"UV_1", &encode_stream(&mesh.uvs[1])?)
        .list(b"TANG", &encode_stream(&mesh.tangents)?)
        .list(b"FINI", &encode_stream(&mesh.finishes)?)
        .list(b"OWNI", &encode_stream(&mesh.owner_indices)?)
        .list(b"OWNS", &mesh.owners))
}

fn decode_mesh(content: Sections, shape: MeshShape) -> Result<Mesh, FileError> {
    let MeshHeader { grid_origin, grid_step, vertices } = content.one(b"MESH")?;
    let (lods, parts) = (content.list::<LodRecord>(b"LODS")?, content.list::<Part>(b"PART")?);
    let materials = material_codec::decode(content, shape.materials as usize)?;
    require(
        vertices <= shape.vertex_bytes / 16
            && shape.indices.is_multiple_of(3)
            && shape.indices as usize / 3 <= content.bytes(b"INDX")?.len()
            && lods.len() <= Mesh::MAX_LODS,
        "a mesh's size differs from the index",
    )?;
    let mut parts = parts.into_iter();
    let lod = |lod: LodRecord| Lod {
        error: lod.error,
        parts: parts.by_ref().take(lod.parts as usize).collect(),
    };
    Ok(Mesh {
        grid_origin: grid_origin.into(),
        grid_step,
        vertices: decode_stream(content, b"VERT", vertices)?,
        uvs: [
            decode_stream(content, b"UV_0", vertices)?,
            decode_stream(content, b"UV_1", vertices)?,
        ],
        tangents: decode_stream(content, b"TANG", vertices)?,
        finishes: decode_stream(content, b"FINI", vertices)?,
        owner_indices: decode_stream(content, b"OWNI", vertices)?,
        owners: content.list(b"OWNS")?,
        indices: meshopt::decode_index_buffer(content.bytes(b"INDX")?, shape.indices as usize)
            .map_err(|_| FileError::Damaged("a mesh's triangles cannot be decoded"))?,
        materials,
        lods: lods.into_iter().map(lod).collect(),
    })
}
