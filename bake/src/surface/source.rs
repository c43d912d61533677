//! Surfaces from the scene's primitives, with missing normals and tangents filled in.

use ahash::AHashMap;
use farfield_core::asset::TextureSlot;
use glam::{Vec2, Vec3, Vec4};

use super::{Corner, MaterialTable, Surface};
use crate::Primitive;

impl Surface {
    pub(crate) fn from_primitives(
        primitives: &[Primitive],
        material_table: &MaterialTable,
    ) -> Self {
        let mut all = Self::default();
        for primitive in primitives.iter().filter(|primitive| !primitive.indices.is_empty()) {
            let (first, surface) =
                (all.corners.len() as u32, Self::from_primitive(primitive, material_table));
            all.corners.extend(surface.corners);
            all.triangles
                .extend(surface.triangles.iter().map(|triangle| triangle.map(|at| first + at)));
        }
        all.welded()
    }

    fn from_primitive(primitive: &Primitive, material_table: &MaterialTable) -> Self {
        let material_key = material_table.material_key(primitive.material);
        let material = material_table.material(material_key).expect("a primitive is not painted");
        let reads = [false, true].map(|second| {
            material.textures.iter().flatten().any(|used| used.second_uv_set == second)
                || material.shader.is_some() && !second
        });
        let normal_texture = material.texture(TextureSlot::Normal);
        let corner = |(at, &position): (usize, &Vec3)| {
            let uv = |set: usize| {
                primitive.uvs[set].get(at).copied().filter(|_| reads[set]).unwrap_or_default()
            };
            let tangent =
                normal_texture.and(primitive.tangents.get(at)).map_or(Vec4::ZERO, |tangent| {
                    tangent.truncate().normalize_or_zero().extend(tangent.w.signum())
                });
            Corner {
                position,
                normal: primitive
                    .normals
                    .get(at)
                    .map_or(Vec3::ZERO, |normal| normal.normalize_or_zero()),
                color: primitive
                    .colors
                    .get(at)
                    .map_or(Vec4::ONE, |color| color.clamp(Vec4::ZERO, Vec4::ONE))
                    .into(),
                uvs: [uv(0), uv(1)],
                tangent: tangent.into(),
                material_key,
                ..Corner::default()
            }
        };
        let corners = primitive.positions.iter().enumerate().map(corner).collect();
        let mut surface = Self { corners, triangles: primitive.indices.as_chunks().0.to_vec() };
        if surface.corners.iter().any(|corner| corner.normal == Vec3::ZERO) {
            surface = surface.with_flat_normals();
        }
        match normal_texture {
            Some(used) if primitive.tangents.is_empty() => {
                surface.with_tangents(used.second_uv_set.into())
            }
            _ => surface,
        }
    }

    /// Gives each corner that has no normal its triangle's.
    fn with_flat_normals(&self) -> Self {
        let corners = self.triangles.iter().flat_map(|&triangle| {
            let flat = self.area_vector(triangle).normalize_or(Vec3::Y) + 0.0;
            triangle
                .map(|at| self.corners[at as usize])
                .map(|corner| Corner { normal: corner.normal.normalize_or(flat), ..corner })
        });
        Self::from_corners(corners.collect())
    }

    /// Adds MikkTSpace's tangents for a set of texture coordinates.
    fn with_tangents(&self, set: usize) -> Self {
        let positions = Vec::from_iter(self.corners.iter().map(|corner| corner.position));
        let normals = self.corners.iter().map(|corner| corner.normal);
        let uvs = self.corners.iter().map(|corner| corner.uvs[set]);
        let tangents = corner_tangents(self.indices(), &positions, normals, uvs);
        let corners = self
            .indices()
            .iter()
            .zip(tangents)
            .map(|(&at, tangent)| Corner { tangent, ..self.corners[at as usize] });
        Self::from_corners(corners.collect())
    }
}

/// Gives a smooth primitive that lacks tangents those for a set of texture coordinates. A vertex
/// whose corners get different ones is split.
pub(crate) fn add_tangents(primitive: &mut Primitive, set: usize) {
    let Primitive { positions, normals, uvs, indices, .. } = &*primitive;
    if !primitive.tangents.is_empty() || normals.is_empty() || uvs[set].is_empty() {
        return;
    }
    let normals = normals.iter().map(|normal| normal.normalize_or_zero());
    let corners = corner_tangents(indices, positions, normals, uvs[set].iter().copied());
    let (mut vertices, mut copies) = (Vec::from_iter(0..positions.len() as u32), AHashMap::new());
    let mut tangents = vec![None; vertices.len()];
    let indices = Vec::from_iter(indices.iter().zip(corners).map(|(&vertex, tangent)| {
        if *tangents[vertex as usize].get_or_insert(tangent) == tangent {
            return vertex;
        }
        *copies.entry((vertex, tangent.map(f32::to_bits))).or_insert_with(|| {
            vertices.push(vertex);
            tangents.push(Some(tangent));
            vertices.len() as u32 - 1
        })
    }));
    *primitive = primitive.with_vertices(&vertices, indices);
    primitive.tangents = tangents.into_iter().map(|it| it.unwrap_or_default().into()).collect();
}

/// MikkTSpace's tangent for each index.
fn corner_tangents(
    indices: &[u32],
    positions: &[Vec3],
    normals: impl Iterator<Item = Vec3>,
    uvs: impl Iterator<Item = Vec2>,
) -> Vec<[f32; 4]> {
    let normals = Vec::from_iter(normals.map(<[f32; 3]>::from));
    // In glTF, V runs down the image and a normal texture's green points up it.
    let uvs = Vec::from_iter(uvs.map(|uv| [uv.x, -uv.y]));
    let (positions, options) =
        (bytemuck::cast_slice(positions), meshopt::TangentOptions::Compatible);
    meshopt::generate_tangents(Some(indices), positions, &normals, &uvs, options)
}
