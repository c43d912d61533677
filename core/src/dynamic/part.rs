//! Triangles in memory, and their quantization into the mesh of a model.

use glam::{DVec3, Vec2, Vec3, Vec4};

use super::error::require;
use super::texture::to_srgb_bytes;
use super::{DynamicError, ModelTexture};
use crate::Bounds;
use crate::asset::{Lod, Material, Mesh, Part, Tangent, TextureSlot, Vertex};

/// No number of a part may be larger than this, so that products of a few stay finite.
const MAX_MAGNITUDE: f32 = 1e9;

/// Triangles of a [`Model`](super::Model) that share a material. Front faces wind
/// counter-clockwise.
///
/// Each optional stream is empty, or as long as [`positions`](Self::positions).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ModelPart {
    /// The vertex positions, in the model's own space.
    pub positions: Vec<Vec3>,
    /// Optional vertex normals. Without them each triangle is flat.
    pub normals: Vec<Vec3>,
    /// The first and second sets of texture coordinates, both optional.
    pub uvs: [Vec<Vec2>; 2],
    /// Optional tangents, with the bitangent's sign in `w`. If a normal texture needs them and there
    /// are none, they are worked out from the texture coordinates.
    pub tangents: Vec<Vec4>,
    /// Optional linear colour and alpha from 0 to 1, which multiply the material's.
    pub colors: Vec<Vec4>,
    /// Indices into the vertex streams, three for each triangle.
    pub indices: Vec<u32>,
    /// The material of all the triangles.
    pub material: Material<ModelTexture>,
}

/// A coarser level of detail of a [`Model`](super::Model).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ModelLod {
    /// How far the level strays from the finest, in the model's own units. The level is drawn from
    /// where an error of that size no longer shows.
    pub error: f32,
    /// The level's triangles. With none, the object vanishes.
    pub parts: Vec<ModelPart>,
}

impl ModelLod {
    /// A level with this error and these triangles.
    pub fn new(error: f32, parts: Vec<ModelPart>) -> Self {
        Self { error, parts }
    }
}

impl ModelPart {
    /// Triangles with no optional stream.
    pub fn new(positions: Vec<Vec3>, indices: Vec<u32>, material: Material<ModelTexture>) -> Self {
        let (normals, uvs, tangents, colors) = Default::default();
        Self { positions, normals, uvs, tangents, colors, indices, material }
    }

    /// A box around the origin. Each face shows a texture once, upright on the four sides.
    pub fn cuboid(size: Vec3, material: Material<ModelTexture>) -> Self {
        let mut part = Self::new(Vec::new(), Vec::new(), material);
        for normal in Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]) {
            let up = if normal.y == 0.0 { Vec3::Y } else { Vec3::NEG_Z };
            let first = part.positions.len() as u32;
            part.indices.extend([0, 1, 2, 0, 2, 3].map(|corner| first + corner));
            for uv in [Vec2::ZERO, Vec2::Y, Vec2::ONE, Vec2::X] {
                let corner = normal * 0.5 + up.cross(normal) * (uv.x - 0.5) + up * (0.5 - uv.y);
                part.positions.push(corner * size);
                part.normals.push(normal);
                part.uvs[0].push(uv);
            }
        }
        part
    }

    fn check(&self) -> Result<(), DynamicError> {
        let count = self.positions.len();
        let streams: [(usize, &[f32]); 6] = [
            (count, bytemuck::cast_slice(&self.positions)),
            (self.normals.len(), bytemuck::cast_slice(&self.normals)),
            (self.uvs[0].len(), bytemuck::cast_slice(&self.uvs[0])),
            (self.uvs[1].len(), bytemuck::cast_slice(&self.uvs[1])),
            (self.tangents.len(), bytemuck::cast_slice(&self.tangents)),
            (self.colors.len(), bytemuck::cast_slice(&self.colors)),
        ];
        for (length, numbers) in streams {
            require(length == 0 || length == count, "a part's vertex streams differ in length")?;
            let in_range = numbers.iter().all(|number| number.abs() <= MAX_MAGNITUDE);
            require(in_range, "a vertex holds something that is not a number, or is over 1e9")?;
        }
        require(
            self.indices.len().is_multiple_of(3)
                && self.indices.iter().all(|&index| (index as usize) < count),
            "a part's indices do not make triangles of its vertices",
        )?;
        let is_plain = !self.material.is_impostor && self.material.terrain_layers.is_empty();
        require(is_plain, "only the baker can make an impostor or terrain layers")
    }

    /// The number of vertices that the part has in a mesh.
    fn vertex_count(&self) -> usize {
        if self.normals.is_empty() { self.indices.len() } else { self.positions.len() }
    }

    /// The part with a normal for each triangle, and so with three vertices for each.
    fn flat_shaded(&self) -> Self {
        fn gather<T: Copy>(stream: &[T], indices: &[u32]) -> Vec<T> {
            indices.iter().filter_map(|&index| stream.get(index as usize).copied()).collect()
        }
        let positions = gather(&self.positions, &self.indices);
        let normal = |&[a, b, c]: &[Vec3; 3]| (b - a).as_dvec3().cross((c - a).as_dvec3());
        let normals = positions.as_chunks().0.iter().map(normal);
        Self {
            normals: normals.flat_map(|it| [it.normalize_or(DVec3::Y).as_vec3(); 3]).collect(),
            positions,
            uvs: self.uvs.each_ref().map(|set| gather(set, &self.indices)),
            tangents: gather(&self.tangents, &self.indices),
            colors: gather(&self.colors, &self.indices),
            indices: (0..self.indices.len() as u32).collect(),
            material: self.material.clone(),
        }
    }

    /// The part's own tangents, or those that its normal texture needs. It must have normals.
    fn needed_tangents(&self) -> Vec<Tangent> {
        let used = self.material.texture(TextureSlot::Normal).filter(|_| self.tangents.is_empty());
        let uvs = used.map(|used| &self.uvs[usize::from(used.second_uv_set)]);
        let Some(uvs) = uvs.filter(|uvs| !uvs.is_empty()) else {
            let unit = |it: &Vec4| it.truncate().normalize_or_zero().extend(it.w.signum()).into();
            return self.tangents.iter().map(unit).collect();
        };
        // For each vertex, the directions in which U and V grow on the triangles around it.
        let mut sums = vec![[Vec3::ZERO; 2]; self.positions.len()];
        for triangle in self.indices.as_chunks::<3>().0 {
            let [a, b, c] = triangle.map(|index| self.positions[index as usize]);
            let [from, to_b, to_c] = triangle.map(|index| uvs[index as usize]);
            let (ab, ac) = (to_b - from, to_c - from);
            let along = [(b - a) * ac.y - (c - a) * ab.y, (c - a) * ab.x - (b - a) * ac.x];
            let [u, v] = along.map(|it| it.normalize_or_zero() * ab.perp_dot(ac).signum());
            for &index in triangle {
                let [sum_u, sum_v] = &mut sums[index as usize];
                (*sum_u, *sum_v) = (*sum_u + u, *sum_v + v);
            }
        }
        let tangent = |([u, v], normal): ([Vec3; 2], &Vec3)| {
            let normal = normal.normalize_or(Vec3::Y);
            let tangent = u.reject_from_normalized(normal);
            let tangent = tangent.normalize_or(normal.any_orthonormal_vector());
            // The bitangent points up the texture, while V grows downwards.
            tangent.extend(-normal.cross(tangent).dot(v).signum()).into()
        };
        sums.into_iter().zip(&self.normals).map(tangent).collect()
    }

    /// Adds the part's vertices and indices to a mesh. It must have normals.
    fn append_to(&self, mesh: &mut Mesh) {
        let first = mesh.vertices.len();
        for (index, (&position, normal)) in self.positions.iter().zip(&self.normals).enumerate() {
            let cell = ((position - mesh.grid_origin) / mesh.grid_step).round().as_u16vec3();
            let color = self.colors.get(index).copied().map_or([255; 4], to_srgb_bytes);
            mesh.vertices.push(Vertex::new(cell, normal.normalize_or(Vec3::Y), color));
        }
        mesh.indices.extend(self.indices.iter().map(|index| first as u32 + index));
        let vertices = first..mesh.vertices.len();
        for (all, own) in mesh.uvs.iter_mut().zip(&self.uvs) {
            append_stream(all, own, vertices.clone());
        }
        append_stream(&mut mesh.tangents, &self.needed_tangents(), vertices);
    }
}

/// Adds a part's share of an optional stream. Once any part has the stream, all others get zeros.
fn append_stream<T: Copy + Default>(all: &mut Vec<T>, own: &[T], vertices: std::ops::Range<usize>) {
    if !(all.is_empty() && own.is_empty()) {
        all.resize(vertices.start, T::default());
        all.extend_from_slice(own);
        all.resize(vertices.end, T::default());
    }
}

/// Makes one mesh of all levels, and returns it with the materials that its parts refer to.
pub(super) fn encode(
    finest: &[ModelPart],
    coarser: &[ModelLod],
) -> Result<(Mesh, Vec<Material<ModelTexture>>), DynamicError> {
    let levels = [(0.0, finest)].into_iter().chain(coarser.iter().map(|it| (it.error, &*it.parts)));
    let all = levels.clone().flat_map(|(_, parts)| parts);
    require(finest.iter().any(|part| !part.indices.is_empty()), "it has no triangles")?;
    require(
        coarser.len() < Mesh::MAX_LODS
            && all.clone().count() <= Mesh::MAX_PARTS
            && all.clone().map(ModelPart::vertex_count).sum::<usize>() <= Mesh::MAX_VERTICES
            && all.clone().map(|part| part.indices.len()).sum::<usize>() <= Mesh::MAX_INDICES,
        "it has too many vertices, triangles, parts or LODs",
    )?;
    all.clone().try_for_each(ModelPart::check)?;

    // With a step that is a power of two, round coordinates are exact, so that models tile.
    let bounds = Bounds::around(all.flat_map(|part| &part.positions).map(|it| it.as_dvec3()));
    let step = (bounds.size().max_element() / 65_534.0).max(1e-12).log2().ceil().exp2();
    let grid_origin = ((bounds.min / step).floor() * step).as_vec3();
    let mut mesh = Mesh { grid_origin, grid_step: step as f32, ..Mesh::default() };
    let mut materials = Vec::new();
    for (error, parts) in levels {
        let mut lod = Lod { error, parts: Vec::new() };
        for part in parts.iter().filter(|part| !part.indices.is_empty()) {
            let known = materials.iter().position(|known| *known == part.material);
            let material = known.unwrap_or_else(|| {
                materials.push(part.material.clone());
                materials.len() - 1
            }) as u32;
            let (first_index, index_count) = (mesh.indices.len() as u32, part.indices.len() as u32);
            // Neighbouring parts with one material are drawn as one.
            match lod.parts.last_mut().filter(|last| last.material == material) {
                Some(last) => last.index_count += index_count,
                None => lod.parts.push(Part { material, first_index, index_count }),
            }
            match part.normals.is_empty() {
                true => part.flat_shaded().append_to(&mut mesh),
                false => part.append_to(&mut mesh),
            }
        }
        mesh.lods.push(lod);
    }
    Ok((mesh, materials))
}
