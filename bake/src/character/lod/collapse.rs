//! Edge collapses that keep skin weights, and the vertices that joints need to bend.

use glam::{Vec3, Vec4};
use meshopt::{SimplifyOptions, SimplifyVertex, VertexDataAdapter};

use crate::character::body::SkinnedSurface;
use crate::character::silhouette::{SIDE, View};
use crate::surface::{Appearance, Corner};

/// A vertex's positions in this many poses are given to the simplifier as attributes. On a rigid
/// part they are linear in the bind position and cost little, but across a joint they are not.
const POSES: usize = 4;

/// The cost of a vertex moving by the whole picture's width in one pose, where a change from black
/// to white costs one.
const POSE_WEIGHT: f32 = 6.0;

/// Simplifies a body without moving its corners. Also returns an estimate of the error, in bind
/// space.
pub(super) fn collapse(
    body: &SkinnedSurface,
    triangles: usize,
    views: &[View],
) -> (SkinnedSurface, f32) {
    let (normal, color) = (Appearance::NORMAL_CONTRAST, 3.0_f32.sqrt().recip());
    let (uv, pose) = (body.surface.uv_weight(), POSE_WEIGHT / SIDE as f32);
    // A tint may be any colour, so the edge of the tinted parts counts as that of black on white.
    let tints = if body.tinted.iter().all(|share| *share == body.tinted[0]) { 0 } else { 3 };
    let weights =
        [&[normal; 3][..], &[color; 4], &[uv; 2], &[pose; 3 * POSES], &[color; 3][..tints]]
            .concat();
    let mut attributes = Vec::with_capacity(weights.len() * body.tinted.len());
    for (at, corner) in body.surface.corners.iter().enumerate() {
        let Corner { position, normal, color, uvs, .. } = *corner;
        attributes.extend(normal.to_array());
        attributes.extend(Vec4::from(color).map(f32::sqrt).to_array());
        attributes.extend(uvs[0].to_array());
        for view in &views[..POSES] {
            attributes.extend(view.place_point(position, body.deformations[at]).to_array());
        }
        attributes.extend(&body.tinted[at].to_array()[..tints]);
    }
    let (points, mut locks) = (body.weld_points(), body.surface.vertex_locks());
    for (at, first) in body.surface.position_ids().into_iter().enumerate() {
        if body.tinted[at] != body.tinted[first as usize] {
            locks[at] |= SimplifyVertex::Protect;
        }
    }
    let simplify = |locks: &[SimplifyVertex]| {
        let mut error = 0.0;
        let indices = meshopt::simplify_with_attributes_and_locks(
            body.surface.indices(),
            &VertexDataAdapter::new(bytemuck::cast_slice(&points), size_of::<Vec3>(), 0)
                .expect("points are positions"),
            &attributes,
            &weights,
            size_of_val(&weights[..]),
            locks,
            triangles * 3,
            body.surface.size() / 2.0,
            SimplifyOptions::ErrorAbsolute
                | SimplifyOptions::Permissive
                | SimplifyOptions::ErrorClamped
                | if locks.contains(&SimplifyVertex::Lock) {
                    SimplifyOptions::None
                } else {
                    SimplifyOptions::Prune
                },
            Some(&mut error),
        );
        (indices, error)
    };
    let (mut indices, mut error) = simplify(&locks);
    let held =
        body.surface.ends_of_thinned_parts(&body.weld_ids(), indices.as_chunks().0, triangles / 2);
    if !held.is_empty() {
        held.iter().for_each(|&corner| locks[corner as usize] = SimplifyVertex::Lock);
        (indices, error) = simplify(&locks);
    }
    (SkinnedSurface::from_corners(indices.into_iter().map(|at| body.corner(at))), error)
}
