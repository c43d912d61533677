//! Quantizes a character's levels into one mesh.

use std::collections::BTreeMap;

use bytemuck::{Pod, Zeroable};
use farfield_core::Bounds;
use farfield_core::asset::{Lod, Material, Mesh, Part, Tangent, Vertex, VertexFinish};
use farfield_core::character::{Character, Influences, VertexStyle};
use glam::{Vec2, Vec3, Vec4};

use super::lod::{JoinedLevel, Paint};
use super::morphs::{CornerMorph, MorphTable};
use crate::surface::{self, Corner, Finish, MaterialKey, unless_zero};

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Packed {
    vertex: Vertex,
    uvs: [Vec2; 2],
    tangent: Tangent,
    finish: VertexFinish,
    influences: Influences,
    morph: CornerMorph,
    style: VertexStyle,
}

/// Gives a character a mesh in which each level is a LOD with its own range of vertices, and each
/// vertex's bone weights, morph offsets and style.
pub(super) fn encode(
    character: &mut Character,
    levels: &[JoinedLevel],
    morphs: &MorphTable,
    material: impl Fn(MaterialKey) -> Material,
) {
    let bounds = levels.iter().map(|level| level.body.surface.bounds());
    let bounds = bounds.fold(Bounds::EMPTY, Bounds::union);
    let (mut mesh, mut vertices) = (Mesh::default(), Vec::new());
    mesh.grid_origin = bounds.min.as_vec3();
    mesh.grid_step = (bounds.size().max_element() / 65_535.0).max(1e-30) as f32;
    for JoinedLevel { body, variants, error } in levels {
        let keys = body.surface.material_keys().into_iter();
        let materials = BTreeMap::from_iter(keys.map(|key| (key, untinted(material(key)))));
        let is_unlike_material = |corner: &Corner| {
            let Material { emission, metallic, roughness, .. } = materials[&corner.material_key].0;
            let own = Finish { emission, metallic, roughness, ..Finish::default() };
            corner.material_key.material().is_none() && !corner.finish.is_like(own)
        };
        let has_finishes = body.surface.corners.iter().any(is_unlike_material);
        let packed = Vec::from_iter(body.surface.corners.iter().enumerate().map(|(at, corner)| {
            let has_finish = has_finishes && corner.material_key.material().is_none();
            let tinted = (body.tinted[at] * 255.0).round().as_u8vec3().into();
            Packed {
                finish: if has_finish { corner.finish.packed() } else { VertexFinish::default() },
                influences: body.deformations[at].bones,
                morph: body.deformations[at].morph,
                style: VertexStyle { tinted, variant: variants[at] },
                ..pack(&mesh, corner, materials[&corner.material_key].1)
            }
        }));
        let (count, places) = meshopt::generate_vertex_remap(&packed, Some(body.surface.indices()));
        let mut groups = BTreeMap::<MaterialKey, Vec<u32>>::new();
        for &triangle in &body.surface.triangles {
            let welded = triangle.map(|corner| places[corner as usize]);
            groups.entry(body.surface.material_key(triangle)).or_default().extend(welded);
        }
        let mut by_material = BTreeMap::<u32, Vec<u32>>::new();
        for (key, indices) in groups {
            by_material
                .entry(material_index(&mut mesh.materials, materials[&key].0.clone()))
                .or_default()
                .extend(indices);
        }
        let (start, mut parts) = (mesh.indices.len(), Vec::new());
        for (material, indices) in by_material {
            let (first_index, index_count) = (mesh.indices.len() as u32, indices.len() as u32);
            parts.push(Part { material, first_index, index_count });
            mesh.indices.extend(meshopt::optimize_vertex_cache(&indices, count));
        }
        let (first, indices) = (vertices.len() as u32, &mut mesh.indices[start..]);
        let welded = meshopt::remap_vertex_buffer(&packed, count, &places);
        vertices.extend(meshopt::optimize_vertex_fetch(indices, &welded));
        indices.iter_mut().for_each(|index| *index += first);
        mesh.lods.push(Lod { error: *error, parts });
    }
    mesh.vertices = vertices.iter().map(|packed| packed.vertex).collect();
    mesh.uvs = [0, 1].map(|set| unless_zero(vertices.iter().map(|packed| packed.uvs[set])));
    mesh.tangents = unless_zero(vertices.iter().map(|packed| packed.tangent));
    mesh.finishes = unless_zero(vertices.iter().map(|packed| packed.finish));
    character.mesh = mesh;
    character.influences = vertices.iter().map(|packed| packed.influences).collect();
    character.styles = unless_zero(vertices.iter().map(|packed| packed.style));
    if vertices.iter().any(|packed| packed.morph != CornerMorph::default()) {
        character.morphs.starts.push(0);
        for packed in &vertices {
            character.morphs.offsets.extend(morphs.packed(packed.morph));
            character.morphs.starts.push(character.morphs.offsets.len() as u32);
        }
    }
}

fn pack(mesh: &Mesh, corner: &Corner, tint: Vec4) -> Packed {
    let cell = ((corner.position - mesh.grid_origin) / mesh.grid_step + 0.5).as_u16vec3();
    let vertex = surface::vertex(
        cell,
        &Corner { color: (Vec4::from(corner.color) * tint).into(), ..*corner },
    );
    Packed {
        vertex,
        uvs: corner.uvs,
        tangent: Vec4::from(corner.tangent).into(),
        ..Packed::default()
    }
}

/// Splits a material into a white one and a tint for the vertices, so that materials which differ
/// only in colour share a draw.
fn untinted(mut material: Material) -> (Material, Vec4) {
    let tint = material.base_color.truncate();
    let fits = tint.cmpge(Vec3::ZERO).all() && tint.cmple(Vec3::ONE).all();
    if fits {
        material.base_color = Vec3::ONE.extend(material.base_color.w);
    }
    (material, if fits { tint.extend(1.0) } else { Vec4::ONE })
}

/// Returns a material's index, and adds the material if it is new. Metalness and roughness are
/// compared as rounded as those of paint are, so that paint can share a source material.
fn material_index(materials: &mut Vec<Material>, material: Material) -> u32 {
    let rounded = |material: &Material| {
        let mut material = material.clone();
        for factor in [&mut material.metallic, &mut material.roughness] {
            *factor = (*factor * Paint::FINISH_STEPS).round();
        }
        material
    };
    let is_same = |known: &Material| rounded(known) == rounded(&material);
    let place = materials.iter().position(is_same).unwrap_or(materials.len());
    materials.resize(materials.len().max(place + 1), material);
    place as u32
}
