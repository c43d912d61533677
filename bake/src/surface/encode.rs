//! Quantizes surfaces into a mesh of the world file.

use std::collections::BTreeMap;

use bytemuck::{Pod, Zeroable};
use farfield_core::Bounds;
use farfield_core::asset::{Lod, Material, Mesh, Part, Tangent, Vertex, VertexFinish};
use glam::{U16Vec3, Vec2, Vec3, Vec4};

use super::{Appearance, Corner, Finish, MaterialKey, Owners, Surface};
use crate::texture::Content;

/// Texture coordinates are rounded to this step, a sixteenth of a texel in the largest texture. The
/// low bits are then zero, and compress well.
const UV_STEP: f32 = 1.0 / 65_536.0;

/// A surface that stands in for another.
#[derive(Clone, Debug)]
pub(crate) struct Level {
    pub(crate) surface: Surface,
    /// How far it strays from the source.
    pub(crate) error: f32,
}

impl Level {
    pub(crate) fn triangles(&self) -> usize {
        self.surface.triangles.len()
    }
}

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Packed {
    vertex: Vertex,
    uvs: [Vec2; 2],
    tangent: Tangent,
    finish: VertexFinish,
    owners: Owners,
}

/// Makes a mesh on a grid whose step is at least `min_step`. `material` gives each part its
/// material, from its key and its mean finish.
///
/// Steps are powers of two and grids start on a step, so meshes with one step share one grid.
pub(crate) fn encode(
    levels: &[&Level],
    min_step: f32,
    material: impl Fn(MaterialKey, Finish) -> Material,
) -> Mesh {
    let bounds =
        levels.iter().map(|level| level.surface.bounds()).fold(Bounds::EMPTY, Bounds::union);
    let step = grid_step(bounds.size().max_element(), min_step);
    let origin = (bounds.min / step).floor() * step;
    let round = |uv: Vec2| {
        if uv == Vec2::ZERO { Vec2::ZERO } else { (uv / UV_STEP).round() * UV_STEP + 0.0 }
    };
    let pack = |corner: &Corner| {
        let cell = ((corner.position.as_dvec3() - origin) / step + 0.5).as_u16vec3();
        Packed {
            vertex: vertex(cell, corner),
            uvs: [round(corner.uvs[0]), round(corner.uvs[1])],
            tangent: Vec4::from(corner.tangent).into(),
            finish: VertexFinish::default(),
            owners: corner.owners,
        }
    };

    let mut mesh = Mesh::default();
    (mesh.grid_origin, mesh.grid_step) = (origin.as_vec3(), step as f32);
    let mut vertices = Vec::new();
    for &Level { surface, error } in levels {
        let first = vertices.len() as u32;
        vertices.extend(surface.corners.iter().map(pack));
        let mut parts = Vec::new();
        for (material_key, triangles) in by_material_key(surface) {
            let is_paint = material_key.material().is_none();
            let mean = if is_paint { mean_finish(surface, &triangles) } else { Finish::default() };
            let corners = triangles.as_flattened().iter().map(|&at| at as usize);
            let varies = || corners.clone().any(|at| !surface.corners[at].finish.is_like(mean));
            if is_paint && varies() {
                for at in corners {
                    vertices[first as usize + at].finish = surface.corners[at].finish.packed();
                }
            }
            let material = material(material_key, mean);
            let (first_index, index_count) =
                (mesh.indices.len() as u32, triangles.len() as u32 * 3);
            parts.push(Part {
                material: material_index(&mut mesh.materials, material),
                first_index,
                index_count,
            });
            mesh.indices.extend(triangles.as_flattened().iter().map(|at| first + at));
        }
        mesh.lods.push(Lod { error: *error, parts });
    }
    store_vertices(&mut mesh, &vertices);
    mesh
}

/// The step of the grid for a mesh whose longest side is `size`.
pub(crate) fn grid_step(size: f64, min_step: f32) -> f64 {
    (size / 65_534.0).max(min_step.into()).max(1e-30).log2().ceil().exp2()
}

pub(crate) fn vertex(cell: U16Vec3, corner: &Corner) -> Vertex {
    let colored = |color| Vertex::new(cell, corner.normal, Content::Blended.encode(color));
    let (color, light) = (Vec4::from(corner.color), corner.finish.light());
    if light == Vec3::ZERO {
        return colored(color);
    }
    // The colour makes up for what rounding does to the light.
    let stored = Vertex::default().with_light(light).light();
    let ratio = Vec3::select(stored.cmpgt(Vec3::ZERO), light / stored, Vec3::ONE);
    colored(color * ratio.clamp(Vec3::splat(0.85), Vec3::splat(1.15)).extend(1.0)).with_light(light)
}

/// Welds the vertices, and puts them and the triangles in the order that GPU and codec like best.
fn store_vertices(mesh: &mut Mesh, vertices: &[Packed]) {
    let (count, places) = meshopt::generate_vertex_remap(vertices, Some(&mesh.indices));
    let vertices = meshopt::remap_vertex_buffer(vertices, count, &places);
    mesh.indices.iter_mut().for_each(|at| *at = places[*at as usize]);
    for part in mesh.lods.iter().flat_map(|lod| &lod.parts) {
        let indices = &mut mesh.indices[part.first_index as usize..][..part.index_count as usize];
        meshopt::optimize_vertex_cache_in_place(indices, count);
    }
    let vertices = meshopt::optimize_vertex_fetch(&mut mesh.indices, &vertices);
    mesh.vertices = vertices.iter().map(|packed| packed.vertex).collect();
    mesh.uvs = [0, 1].map(|set| unless_zero(vertices.iter().map(|packed| packed.uvs[set])));
    mesh.tangents = unless_zero(vertices.iter().map(|packed| packed.tangent));
    mesh.finishes = unless_zero(vertices.iter().map(|packed| packed.finish));

    // Owners are numbered in order of first use, so that their indices compress to almost nothing.
    let mut places = ahash::AHashMap::new();
    for owners in unless_zero(vertices.iter().map(|packed| packed.owners)) {
        mesh.owner_indices.push(*places.entry(owners).or_insert_with(|| {
            mesh.owners.push(owners.objects());
            mesh.owners.len() as u32 - 1
        }));
    }
}

fn by_material_key(surface: &Surface) -> BTreeMap<MaterialKey, Vec<[u32; 3]>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for run in
        surface.triangles.chunk_by(|&a, &b| surface.material_key(a) == surface.material_key(b))
    {
        groups.entry(surface.material_key(run[0])).or_default().extend_from_slice(run);
    }
    groups
}

/// The area-weighted mean finish of some triangles. It is rounded, so that the levels of a mesh
/// share a material where they hardly differ.
fn mean_finish(surface: &Surface, triangles: &[[u32; 3]]) -> Finish {
    let mut sum = Appearance::default();
    for &triangle in triangles {
        sum += Appearance::of(&surface.corners[triangle[0] as usize])
            * surface.area_vector(triangle).length();
    }
    sum.mean().finish.rounded(64.0)
}

fn material_index(materials: &mut Vec<Material>, material: Material) -> u32 {
    let place = materials.iter().position(|known| *known == material).unwrap_or_else(|| {
        materials.push(material);
        materials.len() - 1
    });
    place as u32
}

pub(crate) fn unless_zero<T: Default + PartialEq>(
    stream: impl Iterator<Item = T> + Clone,
) -> Vec<T> {
    if stream.clone().all(|value| value == T::default()) { Vec::new() } else { stream.collect() }
}
