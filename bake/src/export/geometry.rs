//! One LOD of a mesh as glTF accessors, with only the vertices that it uses.

use std::collections::BTreeMap;

use farfield_core::asset::{Mesh, TextureSlot};
use glam::{Vec2, Vec4};

use super::buffer::{Accessor, Buffer};
use crate::texture::Content;

pub(super) struct Geometry {
    /// Each attribute's name and accessor.
    pub(super) attributes: Vec<(&'static str, Accessor)>,
    /// The material of each part, and its indices.
    pub(super) parts: Vec<(u32, Accessor)>,
}

impl Geometry {
    /// Appends the LOD's indices and vertices to a buffer.
    pub(super) fn new(mesh: &Mesh, lod: usize, buffer: &mut Buffer) -> Self {
        let (mut places, mut used) = (BTreeMap::new(), Vec::new());
        let parts = mesh.lods[lod].parts.iter().filter(|part| part.index_count > 0);
        let stored_parts = Vec::from_iter(parts.clone().map(|part| {
            let old = &mesh.indices[part.first_index as usize..][..part.index_count as usize];
            let indices = Vec::from_iter(old.iter().map(|&index| {
                *places.entry(index).or_insert_with(|| {
                    used.push(index as usize);
                    used.len() as u32 - 1
                })
            }));
            (part.material, buffer.add_indices(&indices))
        }));

        let vertices = used.iter().map(|&index| &mesh.vertices[index]);
        let positions = Vec::from_iter(vertices.clone().map(|vertex| mesh.position(vertex)));
        let normals = Vec::from_iter(vertices.clone().map(|vertex| vertex.normal()));
        let mut attributes = vec![
            ("POSITION", buffer.add_positions(&positions)),
            ("NORMAL", buffer.add_normals(&normals)),
        ];
        if vertices.clone().any(|vertex| vertex.color() != [255; 4]) {
            let colors = Vec::from_iter(vertices.map(|it| Content::Blended.decode(it.color())));
            let is_proxy = !mesh.owners.is_empty();
            attributes.push(("COLOR_0", buffer.add_colors(&colors, is_proxy)));
        }

        let materials = parts.map(|part| &mesh.materials[part.material as usize]);
        let mut textures = materials.flat_map(super::materials::textures);
        let sets = textures
            .clone()
            .map(|(_, used)| 1 + usize::from(used.second_uv_set))
            .max()
            .unwrap_or(0);
        for (name, set) in ["TEXCOORD_0", "TEXCOORD_1"].into_iter().zip(&mesh.uvs).take(sets) {
            let uvs = used.iter().map(|&index| set.get(index).copied().unwrap_or(Vec2::ZERO));
            attributes.push((name, buffer.add_uvs(&Vec::from_iter(uvs))));
        }
        if textures.any(|(slot, _)| slot == TextureSlot::Normal) {
            let tangents = used.iter().map(|&index| {
                let tangent = mesh.tangents.get(index).map_or(Vec4::ZERO, |&it| it.into());
                let along = tangent
                    .truncate()
                    .normalize_or(mesh.vertices[index].normal().any_orthonormal_vector());
                along.extend(tangent.w.signum())
            });
            attributes.push(("TANGENT", buffer.add_tangents(&Vec::from_iter(tangents))));
        }
        Self { attributes, parts: stored_parts }
    }
}
