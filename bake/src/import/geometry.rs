//! A glTF primitive as a list of triangles.

use std::collections::BTreeMap;

use glam::{Vec2, Vec3, Vec4};
use gltf::json::mesh::{self, Mode, Semantic};
use gltf::json::validation::Checked;

use super::accessor::{Accessors, Numbers};
use super::draco;
use super::items::known;
use crate::{InputError, MaterialId, Primitive};

/// The warning for a mesh with a primitive that [`Geometry::read`] skips.
pub(super) const SKIPPED: &str = "has points, lines or an empty primitive, which are skipped";

/// The triangles of a primitive, and the attributes of the vertices that they use.
pub(super) struct Geometry<'a> {
    pub(super) source: &'a mesh::Primitive,
    decompressed: BTreeMap<Semantic, Numbers>,
    vertex_count: usize,
    /// Exporters may give all primitives one set of vertices, of which each uses a few.
    used_vertices: Vec<u32>,
    /// Three for each triangle, as indices into `used_vertices`.
    indices: Vec<u32>,
}

impl<'a> Geometry<'a> {
    /// Reads the triangles, or returns `None` for points, lines and a primitive without positions.
    pub(super) fn read(
        source: &'a mesh::Primitive,
        accessors: &mut Accessors,
    ) -> Result<Option<Self>, InputError> {
        let mode = known(source.mode, "mode")?;
        if !matches!(mode, Mode::Triangles | Mode::TriangleStrip | Mode::TriangleFan) {
            return Ok(None);
        }
        let (compressed_indices, decompressed) = draco::decode(source, accessors.resources)?
            .map(|decoded| (decoded.indices, decoded.attributes))
            .unzip();
        let (decompressed, used_vertices, indices) =
            (decompressed.unwrap_or_default(), vec![], vec![]);
        let mut geometry = Self { source, decompressed, vertex_count: 0, used_vertices, indices };
        let Some(positions) = geometry.attribute(Semantic::Positions, accessors)? else {
            return Ok(None);
        };
        geometry.vertex_count = positions.len();
        geometry.indices = match (compressed_indices, source.indices) {
            (Some(indices), _) => indices,
            (None, Some(accessor)) => triangle_list(mode, accessors.indices(accessor.value())?),
            (None, None) => triangle_list(mode, (0..positions.len() as u32).collect()),
        };
        geometry.keep_used_vertices()?;
        accessors.resources.reserve(geometry.indices.len(), size_of::<u32>())?;
        Ok((!geometry.indices.is_empty()).then_some(geometry))
    }

    /// The triangles with the attributes that a world keeps.
    pub(super) fn primitive(
        &self,
        material: MaterialId,
        uv_sets: [u32; 2],
        accessors: &mut Accessors,
    ) -> Result<Primitive, InputError> {
        let positions = self.stream::<Vec3, 3>(Semantic::Positions, [0.0; 3], accessors)?;
        let mut primitive = Primitive::new(positions, self.indices.clone(), material);
        primitive.normals = self.stream::<Vec3, 3>(Semantic::Normals, [0.0; 3], accessors)?;
        primitive.colors = self.stream::<Vec4, 4>(Semantic::Colors(0), [1.0; 4], accessors)?;
        // The specification has tangents ignored where the normals are missing.
        if !primitive.normals.is_empty() {
            primitive.tangents = self.stream::<Vec4, 4>(Semantic::Tangents, [1.0; 4], accessors)?;
        }
        for (uvs, set) in primitive.uvs.iter_mut().zip(uv_sets) {
            *uvs = self.stream::<Vec2, 2>(Semantic::TexCoords(set), [0.0; 2], accessors)?;
        }
        Ok(primitive)
    }

    /// For each vertex, the skin's joints that have a weight above zero. Nothing if it has no joints.
    ///
    /// A vertex without weight follows the first joint that it lists.
    pub(super) fn joint_weights(
        &self,
        accessors: &mut Accessors,
    ) -> Result<Vec<Vec<(usize, f32)>>, InputError> {
        let (mut vertices, mut firsts) = (Vec::<Vec<_>>::new(), Vec::new());
        for set in 0.. {
            let joints: Vec<[f32; 4]> = self.stream(Semantic::Joints(set), [0.0; 4], accessors)?;
            let weights: Vec<[f32; 4]> =
                self.stream(Semantic::Weights(set), [0.0; 4], accessors)?;
            if joints.is_empty() {
                break;
            } else if set == 0 {
                firsts = joints.iter().map(|joints| joints[0] as usize).collect();
                vertices.resize(joints.len(), Vec::new());
            }
            for ((vertex, joints), weights) in vertices.iter_mut().zip(joints).zip(weights) {
                let pairs = joints.into_iter().map(|joint| joint as usize).zip(weights);
                vertex.extend(pairs.filter(|(_, weight)| *weight > 0.0));
            }
        }
        let weightless = vertices.iter_mut().zip(firsts).filter(|(vertex, _)| vertex.is_empty());
        weightless.for_each(|(vertex, first)| vertex.push((first, 1.0)));
        Ok(vertices)
    }

    /// An attribute of the used vertices, or nothing if the primitive lacks it.
    pub(super) fn stream<T: From<[f32; N]>, const N: usize>(
        &self,
        semantic: Semantic,
        defaults: [f32; N],
        accessors: &mut Accessors,
    ) -> Result<Vec<T>, InputError> {
        let Some(numbers) = self.attribute(semantic.clone(), accessors)? else {
            return Ok(Vec::new());
        };
        accessors.resources.reserve(self.used_vertices.len(), size_of::<T>())?;
        self.gather(&numbers, defaults).map_err(|error| error.within(semantic.to_string()))
    }

    /// Picks the used vertices' elements.
    pub(super) fn gather<T: From<[f32; N]>, const N: usize>(
        &self,
        numbers: &Numbers,
        defaults: [f32; N],
    ) -> Result<Vec<T>, InputError> {
        if numbers.len() < self.vertex_count {
            let cause = format!("{} elements for {} vertices", numbers.len(), self.vertex_count);
            return Err(InputError::new("count", cause));
        }
        Ok(self
            .used_vertices
            .iter()
            .map(|&vertex| numbers.get(vertex as usize, defaults).into())
            .collect())
    }

    fn attribute(
        &self,
        semantic: Semantic,
        accessors: &mut Accessors,
    ) -> Result<Option<Numbers>, InputError> {
        if let Some(numbers) = self.decompressed.get(&semantic) {
            return Ok(Some(numbers.clone()));
        }
        let accessor = self.source.attributes.get(&Checked::Valid(semantic.clone()));
        let numbers = accessor.map(|accessor| accessors.numbers(accessor.value())).transpose();
        numbers.map_err(|error| error.within(semantic.to_string()))
    }

    fn keep_used_vertices(&mut self) -> Result<(), InputError> {
        let count = self.vertex_count;
        if let Some(index) = self.indices.iter().find(|&&index| index as usize >= count) {
            let cause = format!("it is out of range: there are {count} vertices");
            return Err(InputError::new(format_args!("index {index}"), cause));
        }
        let mut places = vec![0_u32; count];
        for index in &mut self.indices {
            let place = &mut places[*index as usize];
            if *place == 0 {
                self.used_vertices.push(*index);
                *place = self.used_vertices.len() as u32;
            }
            *index = *place - 1;
        }
        Ok(())
    }
}

/// Unrolls strips and fans in the order of the specification, section 3.7.2.1.
fn triangle_list(mode: Mode, mut indices: Vec<u32>) -> Vec<u32> {
    let steps = 0..indices.len().saturating_sub(2);
    match mode {
        Mode::TriangleStrip => {
            steps.flat_map(|i| [i, i + 1 + i % 2, i + 2 - i % 2].map(|at| indices[at])).collect()
        }
        Mode::TriangleFan => steps.flat_map(|i| [i + 1, i + 2, 0].map(|at| indices[at])).collect(),
        _ => {
            indices.truncate(indices.len() / 3 * 3);
            indices
        }
    }
}
