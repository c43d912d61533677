//! One LOD of a mesh as glTF accessors, with only the vertices that it uses.

use std::collections::BTreeMap;

use bytemuck::Pod;
use farfield_core::asset::{Mesh, TextureSlot};
use glam::{Vec2, Vec3, Vec4};
use serde_json::{Value, json};

use crate::texture::Content;

const UNSIGNED_SHORT: u32 = 5123;
const UNSIGNED_INT: u32 = 5125;
const FLOAT: u32 = 5126;

#[derive(Default)]
pub(super) struct Geometry {
    pub(super) bytes: Vec<u8>,
    /// Each attribute's name and accessor. The accessors have no buffer view yet.
    pub(super) attributes: Vec<(&'static str, Accessor)>,
    /// The material of each part, and its indices.
    pub(super) parts: Vec<(u32, Accessor)>,
}

pub(super) struct Accessor {
    pub(super) json: Value,
    pub(super) bytes: std::ops::Range<usize>,
}

impl Geometry {
    pub(super) fn new(mesh: &Mesh, lod: usize) -> Self {
        let (mut geometry, mut places, mut used) = (Self::default(), BTreeMap::new(), Vec::new());
        let parts = mesh.lods[lod].parts.iter().filter(|part| part.index_count > 0);
        for part in parts.clone() {
            let old = &mesh.indices[part.first_index as usize..][..part.index_count as usize];
            let indices = old.iter().map(|&index| {
                *places.entry(index).or_insert_with(|| {
                    used.push(index as usize);
                    used.len() as u32 - 1
                })
            });
            let accessor = geometry.append(indices, UNSIGNED_INT, "SCALAR");
            geometry.parts.push((part.material, accessor));
        }

        let vertices = used.iter().map(|&index| &mesh.vertices[index]);
        let positions = vertices.clone().map(|vertex| mesh.position(vertex));
        let [min, max] = [Vec3::min, Vec3::max].map(|pick| positions.clone().reduce(pick));
        let json = geometry.attribute("POSITION", positions, FLOAT, "VEC3");
        [json["min"], json["max"]] = [min, max].map(|it| json!(it.unwrap_or_default().to_array()));
        geometry.attribute("NORMAL", vertices.clone().map(|vertex| vertex.normal()), FLOAT, "VEC3");
        if vertices.clone().any(|vertex| vertex.color() != [255; 4]) {
            let colors = vertices
                .map(|it| (Content::Blended.decode(it.color()) * 65535.0).round().as_u16vec4());
            geometry.attribute("COLOR_0", colors, UNSIGNED_SHORT, "VEC4")["normalized"] =
                json!(true);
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
            geometry.attribute(name, uvs, FLOAT, "VEC2");
        }
        if textures.any(|(slot, _)| slot == TextureSlot::Normal) {
            let tangents = used.iter().map(|&index| {
                let tangent = mesh.tangents.get(index).map_or(Vec4::ZERO, |&it| it.into());
                let along = tangent
                    .truncate()
                    .normalize_or(mesh.vertices[index].normal().any_orthonormal_vector());
                along.extend(tangent.w.signum())
            });
            geometry.attribute("TANGENT", tangents, FLOAT, "VEC4");
        }
        geometry
    }

    fn attribute<T: Pod>(
        &mut self,
        name: &'static str,
        values: impl Iterator<Item = T>,
        component: u32,
        kind: &str,
    ) -> &mut Value {
        let accessor = self.append(values, component, kind);
        &mut self.attributes.push_mut((name, accessor)).1.json
    }

    fn append<T: Pod>(
        &mut self,
        values: impl Iterator<Item = T>,
        component: u32,
        kind: &str,
    ) -> Accessor {
        let start = self.bytes.len();
        values.for_each(|value| self.bytes.extend_from_slice(bytemuck::bytes_of(&value)));
        let bytes = start..self.bytes.len();
        let count = bytes.len() / size_of::<T>();
        Accessor { json: json!({"componentType": component, "type": kind, "count": count}), bytes }
    }
}
