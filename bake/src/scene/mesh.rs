//! Source meshes in full precision.

use farfield_core::asset::Mesh;
use glam::{Affine3A, Mat3, Vec2, Vec3, Vec4};

use super::{MaterialId, Scene};
use crate::InputError;

/// Triangles that share a material. Front faces wind counter-clockwise.
///
/// Each optional stream is empty, or as long as [`positions`](Self::positions). Vertices need not
/// be welded.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Primitive {
    /// The vertex positions, in the mesh's own space.
    pub positions: Vec<Vec3>,
    /// Optional vertex normals. Without them each triangle is flat.
    pub normals: Vec<Vec3>,
    /// The first and second sets of texture coordinates, both optional.
    pub uvs: [Vec<Vec2>; 2],
    /// Optional tangents, with the bitangent's sign in `w`. If a normal texture needs them and
    /// there are none, MikkTSpace's are generated.
    pub tangents: Vec<Vec4>,
    /// Optional linear colour and alpha from 0 to 1, which multiply the material's.
    pub colors: Vec<Vec4>,
    /// Indices into the vertex streams, three for each triangle.
    pub indices: Vec<u32>,
    /// The material of all the triangles.
    pub material: MaterialId,
}

/// One vertex attribute of a primitive.
struct Stream<'a> {
    /// What error messages call the attribute.
    name: &'static str,
    /// How many numbers each vertex has.
    width: usize,
    numbers: &'a [f32],
}

impl Primitive {
    /// Triangles with no optional stream.
    pub fn new(positions: Vec<Vec3>, indices: Vec<u32>, material: MaterialId) -> Self {
        let (normals, uvs, tangents, colors) = Default::default();
        Self { positions, normals, uvs, tangents, colors, indices, material }
    }

    pub(crate) fn triangles(&self) -> impl Iterator<Item = [Vec3; 3]> + Clone {
        self.indices.as_chunks::<3>().0.iter().map(|it| it.map(|at| self.positions[at as usize]))
    }

    /// Some of the vertices, with `indices` into that list.
    pub(crate) fn with_vertices(&self, vertices: &[u32], indices: Vec<u32>) -> Self {
        fn pick<T: Copy>(stream: &[T], vertices: &[u32]) -> Vec<T> {
            let vertices = if stream.is_empty() { &[] } else { vertices };
            vertices.iter().map(|&at| stream[at as usize]).collect()
        }
        Self {
            positions: pick(&self.positions, vertices),
            normals: pick(&self.normals, vertices),
            uvs: self.uvs.each_ref().map(|uvs| pick(uvs, vertices)),
            tangents: pick(&self.tangents, vertices),
            colors: pick(&self.colors, vertices),
            indices,
            material: self.material,
        }
    }

    /// Moves the triangles, which keep their front faces.
    pub(crate) fn transform(&mut self, transform: Affine3A) {
        let (for_normals, sign) =
            (normal_matrix(transform.matrix3.into()), transform.matrix3.determinant().signum());
        self.positions.iter_mut().for_each(|point| *point = transform.transform_point3(*point));
        self.normals
            .iter_mut()
            .for_each(|normal| *normal = (for_normals * *normal).normalize_or_zero());
        for tangent in &mut self.tangents {
            *tangent = transform.transform_vector3(tangent.truncate()).extend(tangent.w * sign);
        }
        if sign < 0.0 {
            self.indices.chunks_exact_mut(3).for_each(|triangle| triangle.swap(1, 2));
        }
    }

    /// Returns the vertex streams as flat slices of numbers.
    fn streams(&self) -> [Stream<'_>; 6] {
        let stream = |name, width, numbers| Stream { name, width, numbers };
        [
            stream("position", 3, bytemuck::cast_slice(&self.positions)),
            stream("normal", 3, bytemuck::cast_slice(&self.normals)),
            stream("texture coordinate", 2, bytemuck::cast_slice(&self.uvs[0])),
            stream("second texture coordinate", 2, bytemuck::cast_slice(&self.uvs[1])),
            stream("tangent", 4, bytemuck::cast_slice(&self.tangents)),
            stream("colour", 4, bytemuck::cast_slice(&self.colors)),
        ]
    }

    pub(crate) fn check(&self, material_count: usize) -> Result<(), String> {
        let count = self.positions.len();
        for Stream { name, width, numbers } in self.streams() {
            if !numbers.is_empty() && numbers.len() != count * width {
                return Err(format!(
                    "it has {count} positions and {} {name}s",
                    numbers.len() / width
                ));
            }
            let in_range = |number: &f32| f64::from(number.abs()) <= Scene::MAX_COORDINATE;
            if let Some(at) = numbers.iter().position(|number| !in_range(number)) {
                return Err(format!("the {name} of vertex {} holds {:e}", at / width, numbers[at]));
            }
        }
        if !self.indices.len().is_multiple_of(3) {
            Err(format!("its {} indices do not make whole triangles", self.indices.len()))
        } else if let Some(index) = self.indices.iter().find(|&&index| index as usize >= count) {
            Err(format!("index {index} is out of range: there are {count} vertices"))
        } else if self.material.index() >= material_count {
            Err("its material belongs to another scene".into())
        } else {
            Ok(())
        }
    }
}

/// A mesh that objects place, with its author's LODs if it has any.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SourceMesh {
    /// The name that error messages give the mesh.
    pub name: String,
    /// The mesh at its finest.
    pub primitives: Vec<Primitive>,
    /// The author's coarser levels, from fine to coarse. The baker measures their errors. Without
    /// any, it generates a chain.
    pub authored_lods: Vec<Vec<Primitive>>,
}

impl SourceMesh {
    /// The most triangles that one level of a mesh may have.
    pub const MAX_TRIANGLES: usize = 1 << 25;

    /// The most materials that a mesh may use.
    pub const MAX_MATERIALS: usize = Mesh::MAX_PARTS / Mesh::MAX_LODS / 2;

    /// A mesh whose LODs the baker generates.
    pub fn new(name: impl Into<String>, primitives: Vec<Primitive>) -> Self {
        Self { name: name.into(), primitives, authored_lods: Vec::new() }
    }

    /// The triangles of its finest level.
    pub fn triangle_count(&self) -> usize {
        triangle_count(&self.primitives)
    }

    pub(crate) fn levels(&self) -> impl Iterator<Item = &[Primitive]> {
        [&self.primitives].into_iter().chain(&self.authored_lods).map(Vec::as_slice)
    }

    pub(super) fn check(&self, material_count: usize) -> Result<(), InputError> {
        let item = format!("mesh {:?}", self.name);
        for (level, primitives) in self.levels().enumerate() {
            let item = if level == 0 { item.clone() } else { format!("{item}, LOD {level}") };
            for (index, primitive) in primitives.iter().enumerate() {
                primitive.check(material_count).map_err(|cause| {
                    InputError::new(format_args!("{item}, primitive {index}"), cause)
                })?;
            }
        }
        self.check_limits().map_err(|cause| InputError::new(item, cause))
    }

    fn check_limits(&self) -> Result<(), String> {
        let mut materials = Vec::from_iter(self.levels().flatten().map(|each| each.material));
        materials.sort_unstable();
        materials.dedup();
        if self.triangle_count() == 0 {
            Err("it has no triangles".into())
        } else if self.levels().any(|level| triangle_count(level) > Self::MAX_TRIANGLES) {
            Err(format!("it has more than {} triangles; split it", Self::MAX_TRIANGLES))
        } else if materials.len() > Self::MAX_MATERIALS {
            Err(format!("it uses more than {} materials; split it", Self::MAX_MATERIALS))
        } else if self.authored_lods.len() >= Mesh::MAX_LODS {
            Err(format!("it has more than {} LODs", Mesh::MAX_LODS))
        } else {
            Ok(())
        }
    }
}

/// Returns the matrix that transforms normals as `linear` transforms points, up to their length.
/// Unlike the inverse transpose, it exists for a transform that flattens.
pub(crate) fn normal_matrix(linear: Mat3) -> Mat3 {
    let Mat3 { x_axis: x, y_axis: y, z_axis: z } = linear;
    Mat3::from_cols(y.cross(z), z.cross(x), x.cross(y)) * linear.determinant().signum()
}

fn triangle_count(primitives: &[Primitive]) -> usize {
    primitives.iter().map(|primitive| primitive.indices.len() / 3).sum()
}
