//! What an expert would run in place of a bake: meshoptimizer's plain LOD chain for each distinct mesh.
//! It makes no proxies, measures no errors and leaves textures alone.

use farfield_bake::Primitive;
use farfield_core::glam::{Vec2, Vec3, Vec4};
use meshopt::{SimplifyOptions, VertexDataAdapter};

/// A position, a normal, a colour and texture coordinates.
type Vertex = [f32; 12];

/// A chain ends at a level that keeps more than this share of the triangles before it.
const MAX_KEPT_SHARE: f32 = 0.8;

/// A chain ends at this error, as a share of the mesh's size.
const MAX_ERROR: f32 = 0.5;

/// Welds a mesh, simplifies it by halves with its attributes, and optimises, quantizes and encodes
/// all levels. Returns the number of encoded bytes.
pub(super) fn plain_chain(mesh: &Primitive) -> meshopt::Result<usize> {
    let vertex = |at: usize| -> Vertex {
        let ([x, y, z], [u, v, w]) =
            (mesh.positions[at].into(), mesh.normals.get(at).unwrap_or(&Vec3::ZERO).to_array());
        let [red, green, blue, alpha] = mesh.colors.get(at).unwrap_or(&Vec4::ONE).to_array();
        let uv = mesh.uvs[0].get(at).unwrap_or(&Vec2::ZERO);
        [x, y, z, u, v, w, red, green, blue, alpha, uv.x, uv.y]
    };
    let vertices = Vec::from_iter((0..mesh.positions.len()).map(vertex));
    let (count, places) = meshopt::generate_vertex_remap(&vertices, Some(&mesh.indices));
    let vertices = meshopt::remap_vertex_buffer(&vertices, count, &places);
    let mut level = meshopt::remap_index_buffer(Some(&mesh.indices), count, &places);

    let positions =
        VertexDataAdapter::new(meshopt::typed_to_bytes(&vertices), size_of::<Vertex>(), 0)?;
    let attributes = Vec::from_iter(vertices.iter().flat_map(|vertex| &vertex[3..]).copied());
    let [normal, color, uv] = [mesh.normals.len(), mesh.colors.len(), mesh.uvs[0].len()]
        .map(|count| if count > 0 { 0.5 } else { 0.0 });
    let weights = [normal, normal, normal, color, color, color, 0.0, uv, uv];
    let (mut indices, locks) = (Vec::new(), vec![meshopt::SimplifyVertex::None; count]);
    loop {
        indices.extend(meshopt::optimize_vertex_cache(&level, count));
        let coarser = meshopt::simplify_with_attributes_and_locks(
            &level,
            &positions,
            &attributes,
            &weights,
            size_of_val(&weights),
            &locks,
            level.len() / 6 * 3,
            MAX_ERROR,
            SimplifyOptions::Sparse | SimplifyOptions::Permissive,
            None,
        );
        if coarser.is_empty() || coarser.len() as f32 > level.len() as f32 * MAX_KEPT_SHARE {
            break;
        }
        level = coarser;
    }

    let vertices = meshopt::optimize_vertex_fetch(&mut indices, &vertices);
    let halves = |vertex: &Vertex| vertex.map(meshopt::quantize_half);
    let vertices = meshopt::encode_vertex_buffer(&Vec::from_iter(vertices.iter().map(halves)))?;
    Ok(vertices.len() + meshopt::encode_index_buffer(&indices, count)?.len())
}
