//! Meshes and images as a scene holds them: their bulk is in its workspace, and the scene keeps
//! what planning needs.

use farfield_core::Bounds;
use glam::{DVec3, Vec2, Vec3, Vec4};
use serde::{Deserialize, Serialize};

use super::{Image, MaterialId, Primitive, SourceMesh};
use crate::WorkspaceError;
use crate::terrain::TerrainChunk;
use crate::texture::PaletteTraits;
use crate::workspace::codec::pods;
use crate::workspace::{Digest, Handle, Workspace};

/// About what a triangle of a terrain's chunk takes in memory, with its half of a vertex.
const CHUNK_TRIANGLE_BYTES: usize = 33;

/// The levels of a mesh, the finest first, without their materials.
#[derive(Serialize, Deserialize)]
pub(crate) enum Geometry {
    Levels(Vec<Vec<Streams>>),
    /// One level of one primitive, in a fifteenth of the bytes.
    Chunk(TerrainChunk),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Streams {
    #[serde(with = "pods")]
    positions: Vec<Vec3>,
    #[serde(with = "pods")]
    normals: Vec<Vec3>,
    #[serde(with = "pods")]
    first_uvs: Vec<Vec2>,
    #[serde(with = "pods")]
    second_uvs: Vec<Vec2>,
    #[serde(with = "pods")]
    tangents: Vec<Vec4>,
    #[serde(with = "pods")]
    colors: Vec<Vec4>,
    #[serde(with = "pods")]
    indices: Vec<u32>,
}

impl Geometry {
    pub(crate) fn new(levels: impl IntoIterator<Item = Vec<Primitive>>) -> Self {
        let streams = |primitive: Primitive| {
            let Primitive { positions, normals, uvs, tangents, colors, indices, .. } = primitive;
            let [first_uvs, second_uvs] = uvs;
            Streams { positions, normals, first_uvs, second_uvs, tangents, colors, indices }
        };
        Self::Levels(
            levels.into_iter().map(|level| level.into_iter().map(streams).collect()).collect(),
        )
    }

    /// `material` is given the number of each primitive, counted through all levels.
    pub(crate) fn into_levels(
        self,
        mut material: impl FnMut(usize) -> MaterialId,
    ) -> Vec<Vec<Primitive>> {
        let levels = match self {
            Self::Levels(levels) => levels,
            Self::Chunk(chunk) => return vec![vec![chunk.primitive(material(0))]],
        };
        let mut count = 0;
        let mut primitive = |streams: Streams| {
            let Streams { positions, normals, tangents, colors, indices, .. } = streams;
            let (uvs, material) = ([streams.first_uvs, streams.second_uvs], material(count));
            count += 1;
            Primitive { positions, normals, uvs, tangents, colors, indices, material }
        };
        levels.into_iter().map(|level| level.into_iter().map(&mut primitive).collect()).collect()
    }

    /// The finest level, for work that needs no materials.
    pub(crate) fn into_finest(self) -> Vec<Primitive> {
        self.into_levels(|_| MaterialId(0)).swap_remove(0)
    }
}

/// A mesh, a chunk of a terrain or a piece of a split mesh.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Shape {
    pub(crate) geometry: Handle<Geometry>,
    /// The box around the triangles of the finest level.
    #[serde(with = "crate::workspace::codec::bounds")]
    pub(crate) bounds: Bounds,
    /// The triangles of the finest level.
    pub(crate) triangles: usize,
    /// The size of all levels in memory.
    pub(crate) bytes: usize,
}

impl Shape {
    /// `put` stores the geometry.
    pub(crate) fn new(levels: Vec<Vec<Primitive>>, put: impl FnOnce(Vec<u8>) -> Digest) -> Self {
        let corners = levels[0].iter().flat_map(|primitive| {
            primitive.indices.iter().map(|&index| primitive.positions[index as usize])
        });
        let bounds = bounds_of(corners);
        let triangles = levels[0].iter().map(|primitive| primitive.indices.len() / 3).sum();
        let bytes = crate::workspace::codec::encode(&Geometry::new(levels));
        Self { bytes: bytes.len(), geometry: Handle::new(put(bytes)), bounds, triangles }
    }

    pub(crate) fn of_chunk(chunk: TerrainChunk, workspace: &Workspace) -> Self {
        let (bounds, triangles) = (chunk.bounds(), chunk.triangle_count());
        let geometry = workspace.put(&Geometry::Chunk(chunk));
        Self { geometry, bounds, triangles, bytes: triangles * CHUNK_TRIANGLE_BYTES }
    }
}

fn bounds_of(points: impl Iterator<Item = Vec3>) -> Bounds {
    let ends = (glam::Vec3A::INFINITY, glam::Vec3A::NEG_INFINITY);
    let (min, max) = points.fold(ends, |(min, max), it| (min.min(it.into()), max.max(it.into())));
    Bounds { min: min.as_dvec3(), max: max.as_dvec3() }
}

#[derive(Clone, Debug)]
pub(crate) struct SceneMesh {
    pub(crate) name: String,
    /// The whole mesh or, if it `is_chunked`, each of its primitives.
    pub(crate) shapes: Vec<Shape>,
    pub(crate) is_chunked: bool,
    pub(crate) has_authored_lods: bool,
    /// The material of each primitive, through all levels.
    pub(crate) materials: Vec<MaterialId>,
    /// The box around the vertices of all levels.
    pub(crate) bounds: Bounds,
    /// The middle of the box around the vertices of the finest level.
    pub(crate) centre: DVec3,
}

impl SceneMesh {
    pub(super) fn new(mesh: SourceMesh, workspace: &Workspace) -> Self {
        let around = |level: &[Primitive]| {
            bounds_of(level.iter().flat_map(|primitive| &primitive.positions).copied())
        };
        let boxes = Vec::from_iter(mesh.levels().map(around));
        let materials = mesh.levels().flatten().map(|primitive| primitive.material).collect();
        let SourceMesh { name, primitives, authored_lods } = mesh;
        let has_authored_lods = !authored_lods.is_empty();
        let levels = [primitives].into_iter().chain(authored_lods).collect();
        let shapes = vec![Shape::new(levels, |bytes| workspace.put_bytes(bytes))];
        let (centre, bounds) =
            (boxes[0].centre(), boxes.into_iter().fold(Bounds::EMPTY, Bounds::union));
        Self { name, shapes, is_chunked: false, has_authored_lods, materials, bounds, centre }
    }

    /// A mesh that is already in pieces, whose borders must not move.
    pub(crate) fn of_chunks(name: &str, shapes: Vec<Shape>, material: MaterialId) -> Self {
        let bounds = shapes.iter().map(|shape| shape.bounds).fold(Bounds::EMPTY, Bounds::union);
        Self {
            name: name.into(),
            materials: vec![material; shapes.len()],
            shapes,
            is_chunked: true,
            has_authored_lods: false,
            bounds,
            centre: bounds.centre(),
        }
    }

    pub(crate) fn triangle_count(&self) -> usize {
        self.shapes.iter().map(|shape| shape.triangles).sum()
    }

    /// The materials of the primitives of one of the shapes.
    pub(crate) fn materials_of(&self, shape: usize) -> &[MaterialId] {
        if self.is_chunked { &self.materials[shape..=shape] } else { &self.materials }
    }
}

/// Two of these are equal if their images are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct SceneImage {
    texels: Digest,
    pub(crate) size: [u32; 2],
    pub(crate) traits: PaletteTraits,
}

impl SceneImage {
    pub(crate) fn new(image: Image, workspace: &Workspace) -> Self {
        let (size, traits) = ([image.width, image.height], PaletteTraits::of(&image));
        Self { texels: workspace.put_bytes(image.texels.into_flattened()), size, traits }
    }

    pub(crate) fn load(self, workspace: &Workspace) -> Result<Image, WorkspaceError> {
        Ok(Image::from_bytes(
            self.size,
            workspace.read(&workspace.blob(self.texels)?)?.into_owned(),
        ))
    }

    pub(crate) fn bytes(self) -> u64 {
        4 * u64::from(self.size[0]) * u64::from(self.size[1])
    }
}
