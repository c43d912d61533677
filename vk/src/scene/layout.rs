//! How meshes, materials and instances lie in the pools.

use std::array;

use farfield_core::AssetId;
use farfield_core::asset::{
    AlphaMode, Instance, LightmapEncoding, Material, Mesh, MeshShape, Part, TextureUse,
};
use glam::Vec3;

use super::bins::Slot;
use super::pools::{PoolAllocation, Pools, TextureLayer};
use super::records::{
    InstanceRecord, MaterialRecord, MeshRecord, NO_LAYER, PartRecord, TextureRecord,
};
use super::staging::Upload;
use super::terrain_layers::terrain_record;
use crate::gpu::shared::{address, rows};

/// The alignment that shaders assume of every address.
pub(crate) const ALIGNMENT: u64 = 16;

/// A material whose textures are identified by their pages and layers.
pub(super) type PlacedMaterial = Material<TextureLayer>;

const _: () = assert!(super::records::IMPOSTOR_FRAMES == PlacedMaterial::IMPOSTOR_FRAMES as usize);

/// The room that a mesh's records take.
pub(super) fn record_bytes(shape: MeshShape) -> u64 {
    materials_start(shape.parts as usize)
        + u64::from(shape.materials) * size_of::<MaterialRecord>() as u64
}

/// The room that a mesh's [streams] take.
pub(super) fn stream_bytes(shape: MeshShape) -> u64 {
    // Both sets of UVs, the tangents, the finishes and the owners' indices may each need padding
    // after them.
    u64::from(shape.vertex_bytes).next_multiple_of(ALIGNMENT) + 4 * ALIGNMENT
}

fn materials_start(parts: usize) -> u64 {
    (size_of::<MeshRecord>() + parts * size_of::<PartRecord>()) as u64
}

/// The vertices, both sets of UVs, the tangents, the finishes, the owners' indices and the owners,
/// each with its offset from the first.
fn streams(mesh: &Mesh) -> [(u64, &[u8]); 7] {
    let mut next = 0;
    let streams: [&[u8]; 7] = [
        bytemuck::cast_slice(&mesh.vertices),
        bytemuck::cast_slice(&mesh.uvs[0]),
        bytemuck::cast_slice(&mesh.uvs[1]),
        bytemuck::cast_slice(&mesh.tangents),
        bytemuck::cast_slice(&mesh.finishes),
        bytemuck::cast_slice(&mesh.owner_indices),
        bytemuck::cast_slice(&mesh.owners),
    ];
    streams.map(|bytes| {
        let at = next;
        next = (at + bytes.len() as u64).next_multiple_of(ALIGNMENT);
        (at, bytes)
    })
}

/// Sends a mesh's records, streams and indices to their three allocations.
pub(super) fn upload_mesh(
    upload: &mut Upload,
    mesh: &Mesh,
    records: &[u8],
    allocations: &[PoolAllocation],
    pools: &Pools,
) {
    let mut send = |bytes: &[u8], to: &PoolAllocation, at: u64| {
        upload.bytes(bytes, pools.buffer(to.page), to.range.start + at);
    };
    send(records, &allocations[0], 0);
    for (at, stream) in streams(mesh) {
        send(stream, &allocations[1], at);
    }
    send(bytemuck::cast_slice(&mesh.indices), &allocations[2], 0);
}

/// Where a mesh and its textures are in the pools, and which slots its parts have.
pub(super) struct MeshAddresses<'a> {
    records: u64,
    streams: u64,
    first_index: u32,
    materials: &'a [PlacedMaterial],
    /// One slot for each part.
    slots: &'a [Slot],
}

impl<'a> MeshAddresses<'a> {
    /// `allocations` are those of the mesh's records, streams and indices.
    pub(super) fn new(
        allocations: &[PoolAllocation],
        pools: &Pools,
        materials: &'a [PlacedMaterial],
        slots: &'a [Slot],
    ) -> Self {
        let [records, streams] = [0, 1].map(|index| pools.address(&allocations[index]));
        let first_index = (allocations[2].range.start / 4) as u32;
        Self { records, streams, first_index, materials, slots }
    }
}

/// What it takes to write a mesh's records, without its vertices and indices.
pub(super) struct MeshLayout {
    header: MeshRecord,
    /// The offset of each stream that the mesh has.
    streams: [Option<u64>; 7],
    pub(super) parts: Vec<Part>,
    pub(super) materials: Vec<Material>,
}

impl MeshLayout {
    pub(super) fn new(mesh: &Mesh) -> Self {
        let bounds = mesh.bounds();
        let header = MeshRecord {
            grid_origin: mesh.grid_origin.into(),
            grid_step: mesh.grid_step,
            centre: bounds.centre().as_vec3().into(),
            half_size: (bounds.size() / 2.0).as_vec3().into(),
            lod_count: mesh.lods.len() as u32,
            lod_errors: array::from_fn(|lod| mesh.lods.get(lod).map_or(0.0, |lod| lod.error)),
            lod_parts: array::from_fn(|lod| {
                mesh.lods.iter().take(lod).map(|finer| finer.parts.len() as u32).sum()
            }),
            ..MeshRecord::default()
        };
        Self {
            header,
            streams: streams(mesh).map(|(at, bytes)| (!bytes.is_empty()).then_some(at)),
            parts: mesh.parts().copied().collect(),
            materials: mesh.materials.clone(),
        }
    }

    /// The textures of its materials. One may appear more than once.
    pub(super) fn textures(&self) -> impl Iterator<Item = AssetId> {
        let uses = self.materials.iter().flat_map(|material| material.textures.iter().flatten());
        uses.map(|used| used.texture)
    }

    /// The records of the mesh, its parts and its materials.
    pub(super) fn records(&self, addresses: MeshAddresses) -> Vec<u8> {
        let parts = address(addresses.records + size_of::<MeshRecord>() as u64);
        let header = MeshRecord { parts, ..self.header };
        let [vertices, first_uvs, second_uvs, tangents, finishes, owner_indices, owners] =
            self.streams.map(|at| address(at.map_or(0, |at| addresses.streams + at)));
        let materials = addresses.records + materials_start(self.parts.len());

        let mut records = bytemuck::bytes_of(&header).to_vec();
        for (part, slot) in self.parts.iter().zip(addresses.slots) {
            let material = u64::from(part.material) * size_of::<MaterialRecord>() as u64;
            records.extend(bytemuck::bytes_of(&PartRecord {
                vertices,
                material: address(materials + material),
                uvs: [first_uvs, second_uvs],
                tangents,
                finishes,
                owner_indices,
                owners,
                first_index: addresses.first_index + part.first_index,
                index_count: part.index_count,
                bin: slot.bin,
                slot: slot.slot,
            }));
        }
        for material in addresses.materials {
            let mut record = material_record(&material.map_textures(|_, texture| texture.layer));
            if material.is_impostor {
                let cell =
                    (Vec3::from(header.centre) - Vec3::from(header.grid_origin)) / header.grid_step;
                let [x, y, z] = cell.round().as_uvec3().to_array();
                record.impostor_centre = [x | y << 16, z];
            }
            records.extend(bytemuck::bytes_of(&record));
        }
        records
    }
}

/// The record of a material whose textures are identified by their layers.
pub(crate) fn material_record(material: &Material<u32>) -> MaterialRecord {
    let empty = TextureRecord { layer: NO_LAYER as u32, ..TextureRecord::default() };
    let texture = |used: TextureUse<u32>| {
        let [u_axis, v_axis, offset] = used.uv_transform.to_cols_array_2d();
        TextureRecord {
            u_axis,
            v_axis,
            offset,
            layer: used.texture,
            uv_set: used.second_uv_set.into(),
        }
    };
    MaterialRecord {
        base_color: material.base_color.into(),
        emission: material.emission.into(),
        roughness: material.roughness.clamp(0.0, 1.0),
        metallic: material.metallic.clamp(0.0, 1.0),
        alpha_cutoff: if let AlphaMode::Mask(cutoff) = material.alpha_mode { cutoff } else { 0.0 },
        normal_scale: material.normal_scale,
        occlusion_strength: material.occlusion_strength,
        lightmap_exponent: match material.lightmap_encoding {
            LightmapEncoding::Rgbm => LightmapEncoding::RGBM_EXPONENT,
            _ => 0.0,
        },
        lightmap_scale: material.lightmap_scale(),
        textures: terrain_record(material)
            .unwrap_or_else(|| material.textures.map(|used| used.map_or(empty, texture))),
        ..MaterialRecord::default()
    }
}

/// The record of an instance whose mesh is at the address `mesh`. An instance without a mesh is in
/// no layer, so it is never drawn.
pub(super) fn instance_record(instance: &Instance, mesh: Option<u64>) -> InstanceRecord {
    InstanceRecord {
        rows: rows(instance.origin_from_mesh()),
        mesh: address(mesh.unwrap_or(0)),
        layers: mesh.map_or(0, |_| instance.layers()),
        object: instance.object().map_or(u32::MAX, |object| object.index() as u32),
    }
}
