//! Quantized triangle meshes with their LOD chains.

use bytemuck::{Pod, Zeroable};
use glam::{U16Vec3, Vec2, Vec3, Vec3Swizzles, Vec4};

use super::{Material, MeshShape, ShaderVariant};
use crate::{AssetId, Bounds, ObjectId};

/// The attributes that every vertex has. 16 bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(C)]
pub struct Vertex {
    cell: [u16; 3],
    /// Baked light, with four bits each for red, green, blue and their shared exponent.
    light: u16,
    /// The normal in octahedral encoding, as two signed normalized integers.
    normal: [i16; 2],
    color: [u8; 4],
}

impl Vertex {
    /// A vertex on a `cell` of its mesh's grid, with a unit `normal` and an sRGB `color` whose
    /// alpha is linear.
    pub fn new(cell: U16Vec3, normal: Vec3, color: [u8; 4]) -> Self {
        // Twelve bits keep the normal within 0.05°, and the four zero bits beneath them compress
        // well.
        let normal = octahedral_encode(normal).to_array().map(|x| (x * 2047.0).round() as i16 * 16);
        Self { cell: cell.to_array(), light: 0, normal, color }
    }

    /// Returns the vertex with baked light. Each channel may be up to 60, and is stored to within
    /// 1/15 of the brightest channel. See
    /// [`LightmapEncoding::Vertices`](super::LightmapEncoding::Vertices).
    #[must_use]
    pub fn with_light(self, light: Vec3) -> Self {
        let exponent = ((light.max_element() / 15.0).log2().ceil() + 13.0).clamp(0.0, 15.0);
        let steps = (light / (exponent - 13.0).exp2()).round().as_u16vec3().min(U16Vec3::splat(15));
        Self { light: steps.x | steps.y << 4 | steps.z << 8 | (exponent as u16) << 12, ..self }
    }

    /// The vertex's baked light, which is black unless it was set by
    /// [`with_light`](Self::with_light).
    pub fn light(&self) -> Vec3 {
        let [red, green, blue, exponent] = [0, 4, 8, 12].map(|at| f32::from(self.light >> at & 15));
        Vec3::new(red, green, blue) * (exponent - 13.0).exp2()
    }

    /// The vertex's quantized position on the mesh's grid: see [`Mesh::position`].
    pub fn cell(&self) -> U16Vec3 {
        self.cell.into()
    }

    /// The vertex's unit normal.
    pub fn normal(&self) -> Vec3 {
        let folded = Vec2::from(self.normal.map(|x| f32::from(x) / 32767.0));
        let z = 1.0 - folded.abs().element_sum();
        (folded + folded.signum() * z.min(0.0)).extend(z).normalize()
    }

    /// The vertex's sRGB colour and linear alpha, which multiply the material's.
    pub fn color(&self) -> [u8; 4] {
        self.color
    }
}

/// Maps a direction onto an octahedron, and that onto a square (Cigolle et al. 2014).
fn octahedral_encode(direction: Vec3) -> Vec2 {
    let point = direction / direction.abs().element_sum().max(f32::MIN_POSITIVE);
    if point.z < 0.0 { (1.0 - point.yx().abs()) * point.xy().signum() } else { point.xy() }
}

/// A tangent and the bitangent's sign, as four signed normalized bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct Tangent([i8; 4]);

impl From<Vec4> for Tangent {
    fn from(tangent: Vec4) -> Self {
        Self(tangent.to_array().map(|x| (x * 127.0).round() as i8))
    }
}

impl From<Tangent> for Vec4 {
    fn from(tangent: Tangent) -> Self {
        tangent.0.map(|x| f32::from(x) / 127.0).into()
    }
}

/// A vertex's own emission, metalness and roughness, which replace the factors of its material.
/// The default value replaces nothing. 8 bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(C)]
pub struct VertexFinish {
    /// The upper half of each channel's `f32`.
    emission: [u16; 3],
    metallic: u8,
    /// It is zero only in the default value.
    roughness: u8,
}

impl VertexFinish {
    /// A finish with a linear `emission`, which is stored to within 0.4%, and two factors from 0
    /// to 1.
    pub fn new(emission: Vec3, metallic: f32, roughness: f32) -> Self {
        let upper_half = |light: f32| ((light.clamp(0.0, 1e30).to_bits() + 0x8000) >> 16) as u16;
        Self {
            emission: emission.to_array().map(upper_half),
            metallic: (metallic * 255.0).round() as u8,
            roughness: ((roughness * 255.0).round() as u8).max(1),
        }
    }

    /// The vertex's linear emission, or `None` if its material's applies.
    pub fn emission(&self) -> Option<Vec3> {
        let emission = self.emission.map(|half| f32::from_bits(u32::from(half) << 16));
        (self.roughness > 0).then_some(emission.into())
    }

    /// The vertex's metalness, or `None` if its material's applies.
    pub fn metallic(&self) -> Option<f32> {
        (self.roughness > 0).then_some(f32::from(self.metallic) / 255.0)
    }

    /// The vertex's roughness, or `None` if its material's applies.
    pub fn roughness(&self) -> Option<f32> {
        (self.roughness > 0).then_some(f32::from(self.roughness) / 255.0)
    }
}

/// The triangles of one LOD that share a material.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Part {
    /// An index into [`Mesh::materials`].
    pub material: u32,
    /// The index in [`Mesh::indices`] at which the part's triangles start.
    pub first_index: u32,
    /// The number of indices, which is three for each triangle.
    pub index_count: u32,
}

/// One level of detail of a mesh.
#[derive(Clone, Debug, PartialEq)]
pub struct Lod {
    /// The level's geometric error, in the mesh's own units. It never decreases along the chain.
    pub error: f32,
    /// The level's triangles, by material. A level with no parts makes the object vanish.
    pub parts: Vec<Part>,
}

impl Lod {
    /// The number of triangles in all parts.
    pub fn triangles(&self) -> u64 {
        self.parts.iter().map(|part| u64::from(part.index_count / 3)).sum()
    }
}

/// A triangle mesh with its LOD chain. Front faces wind counter-clockwise.
///
/// Each optional stream is empty, or as long as [`vertices`](Self::vertices).
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Mesh {
    /// The position of the grid's cell (0, 0, 0).
    pub grid_origin: Vec3,
    /// The side of a cell of the grid.
    pub grid_step: f32,
    /// The vertices of all LODs.
    pub vertices: Vec<Vertex>,
    /// The first and second sets of texture coordinates. A missing set reads as zero.
    pub uvs: [Vec<Vec2>; 2],
    /// The tangents. Normal textures have no effect without them.
    pub tangents: Vec<Tangent>,
    /// The finishes, where they vary within a part. The part's material then holds their mean.
    pub finishes: Vec<VertexFinish>,
    /// In a proxy, each vertex's index into [`owners`](Self::owners). All three vertices of a
    /// triangle have the same index.
    pub owner_indices: Vec<u32>,
    /// The objects that a proxy's triangles stand for. A triangle is hidden once all its owners are
    /// hidden.
    ///
    /// An object that is larger than the proxy's error has triangles of its own, and fills every
    /// element of their entry. Smaller objects may share triangles, whose entry then lists the
    /// largest of them.
    pub owners: Vec<[ObjectId; Self::OWNERS]>,
    /// The triangles of all LODs.
    pub indices: Vec<u32>,
    /// The materials that the parts refer to.
    pub materials: Vec<Material>,
    /// The LODs, from the source mesh to the coarsest. A proxy has only one, unless it stands for a
    /// whole world.
    pub lods: Vec<Lod>,
}

impl Mesh {
    /// The most vertices that a mesh may have.
    pub const MAX_VERTICES: usize = 1 << 22;
    /// The most indices that a mesh may have, over all LODs.
    pub const MAX_INDICES: usize = 3 << 23;
    /// The most parts that a mesh may have over all LODs, and the most materials.
    pub const MAX_PARTS: usize = 1 << 12;
    /// The most LODs that a mesh may have.
    pub const MAX_LODS: usize = 8;
    /// The number of objects in each entry of [`owners`](Self::owners). An entry may repeat an
    /// object.
    pub const OWNERS: usize = 4;

    /// Where a vertex is, in the mesh's own space.
    pub fn position(&self, vertex: &Vertex) -> Vec3 {
        self.grid_origin + vertex.cell().as_vec3() * self.grid_step
    }

    /// The box around all vertices, in the mesh's own space.
    pub fn bounds(&self) -> Bounds {
        Bounds::around(self.vertices.iter().map(|vertex| self.position(vertex).as_dvec3()))
    }

    /// The textures that the mesh's materials use. A texture may appear more than once.
    pub fn textures(&self) -> impl Iterator<Item = AssetId> {
        let uses = self.materials.iter().flat_map(|material| material.textures.iter().flatten());
        uses.map(|used| used.texture)
    }

    /// The parts of all LODs, the finest first.
    pub fn parts(&self) -> impl Iterator<Item = &Part> {
        self.lods.iter().flat_map(|lod| &lod.parts)
    }

    /// The sizes of the mesh's arrays.
    pub fn shape(&self) -> MeshShape {
        let vertex_bytes = size_of_val(&self.vertices[..])
            + self.uvs.iter().map(|set| size_of_val(&set[..])).sum::<usize>()
            + size_of_val(&self.tangents[..])
            + size_of_val(&self.finishes[..])
            + size_of_val(&self.owner_indices[..])
            + size_of_val(&self.owners[..]);
        MeshShape {
            vertex_bytes: vertex_bytes as u32,
            indices: self.indices.len() as u32,
            parts: self.parts().count() as u32,
            materials: self.materials.len() as u32,
        }
    }

    /// Checks the limits, and that drawing the mesh reads nothing outside its own arrays.
    ///
    /// # Errors
    /// A description of the first rule that the mesh breaks.
    pub fn check(&self) -> Result<(), &'static str> {
        let require = |holds: bool, rule| holds.then_some(()).ok_or(rule);
        let (vertices, indices) = (self.vertices.len(), self.indices.len());
        require(
            (1..=Self::MAX_VERTICES).contains(&vertices)
                && (1..=Self::MAX_INDICES).contains(&indices)
                && (1..=Self::MAX_LODS).contains(&self.lods.len())
                && self.parts().count().max(self.materials.len()) <= Self::MAX_PARTS,
            "a mesh is empty, or has too many vertices, triangles, parts or LODs",
        )?;
        let streams = [
            self.uvs[0].len(),
            self.uvs[1].len(),
            self.tangents.len(),
            self.finishes.len(),
            self.owner_indices.len(),
        ];
        require(
            streams.iter().all(|&length| length == 0 || length == vertices),
            "a mesh's vertex streams differ in length",
        )?;
        require(
            self.owners.len() <= self.owner_indices.len()
                && self.owner_indices.iter().all(|&index| (index as usize) < self.owners.len()),
            "a proxy's vertices do not match its owners",
        )?;
        require(
            self.grid_origin.is_finite() && self.grid_step.is_finite() && self.grid_step > 0.0,
            "a mesh's grid is not finite",
        )?;
        require(
            indices % 3 == 0 && self.indices.iter().all(|&index| (index as usize) < vertices),
            "a mesh's indices do not make triangles of its vertices",
        )?;
        require(
            self.lods.iter().all(|lod| lod.error >= 0.0)
                && self.lods.is_sorted_by(|finer, coarser| finer.error <= coarser.error),
            "a mesh's LOD errors are negative or out of order",
        )?;
        require(
            self.materials.iter().all(|material| material.variants.len() <= ShaderVariant::MAX),
            "a material has more than four variants",
        )?;
        require(
            self.materials.iter().all(Material::has_valid_shader),
            "the name of a material's shader is empty or too long",
        )?;
        self.materials.iter().try_for_each(Material::check_terrain_layers)?;
        let inside = |part: &Part| {
            (part.material as usize) < self.materials.len()
                && part.first_index.is_multiple_of(3)
                && part.index_count.is_multiple_of(3)
                && part.first_index as usize + part.index_count as usize <= indices
        };
        require(self.parts().all(inside), "a mesh's part lies outside its triangles or materials")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_finish_survives_packing_even_if_it_is_all_zero() {
        let lamp = VertexFinish::new(Vec3::new(300.0, 0.7, 0.001), 0.2, 0.6);
        let ratio = lamp.emission().unwrap() / Vec3::new(300.0, 0.7, 0.001);
        assert!(ratio.abs_diff_eq(Vec3::ONE, 0.004), "{ratio}");
        assert_eq!((lamp.metallic(), lamp.roughness()), (Some(0.2), Some(0.6)));
        assert_eq!(VertexFinish::new(Vec3::ZERO, 0.0, 0.0).emission(), Some(Vec3::ZERO));
        assert_eq!(VertexFinish::default().emission(), None);
    }

    #[test]
    fn normals_survive_packing_in_every_octant() {
        let steps = [-1.0, -0.3, 0.0, 0.7, 1.0];
        for [x, y, z] in (0..125).map(|i| [i % 5, i / 5 % 5, i / 25].map(|step| steps[step])) {
            let Some(normal) = Vec3::new(x, y, z).try_normalize() else { continue };
            let unpacked = Vertex::new(U16Vec3::ZERO, normal, [0; 4]).normal();
            assert!(unpacked.distance(normal) < 0.002, "{normal} became {unpacked}");
        }
    }
}
