//! How meshes, materials and instances lie in the data pool.

use std::array;

use farfield_core::asset::{
    AlphaMode, Instance, LightmapEncoding, Material, Mesh, MeshShape, TextureUse,
};

use super::bins::Slot;
use super::pools::TextureLayer;
use super::records::{
    InstanceRecord, MaterialRecord, MeshRecord, NO_LAYER, PartRecord, TextureRecord,
};
use crate::gpu::shared::{address, rows};

/// The alignment that shaders assume of every address.
pub(crate) const ALIGNMENT: u64 = 16;

/// A material whose textures are identified by their pages and layers.
pub(super) type PlacedMaterial = Material<TextureLayer>;

const _: () = assert!(super::records::IMPOSTOR_FRAMES == PlacedMaterial::IMPOSTOR_FRAMES as usize);

/// The room that a mesh takes in the data pool.
pub(super) fn mesh_bytes(shape: MeshShape) -> u64 {
    // Both sets of UVs, the tangents, the finishes and the owners' indices may each need padding
    // after them.
    (streams_start(shape) + u64::from(shape.vertex_bytes)).next_multiple_of(ALIGNMENT)
        + 4 * ALIGNMENT
}

fn materials_start(shape: MeshShape) -> u64 {
    (size_of::<MeshRecord>() + shape.parts as usize * size_of::<PartRecord>()) as u64
}

fn streams_start(shape: MeshShape) -> u64 {
    materials_start(shape) + u64::from(shape.materials) * size_of::<MaterialRecord>() as u64
}

/// The vertices, both sets of UVs, the tangents, the finishes, the owners' indices and the owners,
/// each with its offset from the mesh's start.
pub(super) fn streams(mesh: &Mesh) -> [(u64, &[u8]); 7] {
    let mut next = streams_start(mesh.shape());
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

/// Where a mesh, its indices and its textures are in the pools, and which slots its parts have.
pub(super) struct MeshAddresses<'a> {
    pub(super) address: u64,
    pub(super) first_index: u32,
    pub(super) materials: &'a [PlacedMaterial],
    /// One slot for each part.
    pub(super) slots: &'a [Slot],
}

/// The records that come before a mesh's streams.
pub(super) fn mesh_records(mesh: &Mesh, addresses: MeshAddresses) -> Vec<u8> {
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
        parts: address(addresses.address + size_of::<MeshRecord>() as u64),
        ..MeshRecord::default()
    };
    let [vertices, first_uvs, second_uvs, tangents, finishes, owner_indices, owners] =
        streams(mesh)
            .map(|(at, bytes)| address(if bytes.is_empty() { 0 } else { addresses.address + at }));
    let materials = addresses.address + materials_start(mesh.shape());

    let mut records = bytemuck::bytes_of(&header).to_vec();
    for (part, slot) in mesh.parts().zip(addresses.slots) {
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
            let cell = (bounds.centre().as_vec3() - mesh.grid_origin) / mesh.grid_step;
            let [x, y, z] = cell.round().as_uvec3().to_array();
            record.impostor_centre = [x | y << 16, z];
        }
        records.extend(bytemuck::bytes_of(&record));
    }
    records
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
        textures: material.textures.map(|used| used.map_or(empty, texture)),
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
