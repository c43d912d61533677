//! A body of a few closed solids, one for each limb. Edge collapses this far would leave shards.

use std::f32::consts::{PI, TAU};

use farfield_core::character::Capsule;
use glam::{Vec2, Vec3};

use crate::character::body::{Deformation, SkinnedCorner, SkinnedSurface};
use crate::character::silhouette::{self, View};
use crate::character::skeleton::rigid_influences;
use crate::surface::Corner;

/// The most corners around one end of a solid.
const MAX_SIDES: u32 = 6;

/// Makes an antiprism for each capsule, in at most `triangles` triangles in all. That must allow at
/// least four for each capsule.
pub(super) fn solids(capsules: &[Capsule], triangles: usize, views: &[View]) -> SkinnedSurface {
    // With two corners at each end it is a tetrahedron, and each further pair adds four triangles.
    let mut sides = vec![2; capsules.len()];
    for _ in capsules.len()..triangles / 4 {
        let need = |at: usize| capsules[at].radius / (sides[at] - 1) as f32;
        let open = (0..sides.len()).filter(|&at| sides[at] < MAX_SIDES);
        let Some(thickest) = open.max_by(|&a, &b| need(a).total_cmp(&need(b))) else { break };
        sides[thickest] += 1;
    }
    let mut body = SkinnedSurface::default();
    capsules.iter().zip(sides).for_each(|(it, sides)| add_antiprism(&mut body, it, sides, views));
    body
}

/// Gives each corner of the solids the morph offsets of the nearest corner of the source.
///
/// Capsules do not morph, so they were fitted to the source's mean shape. That is where distances
/// are measured.
pub(super) fn morph_like(body: &mut SkinnedSurface, source: &SkinnedSurface, views: &[View]) {
    if source.deformations.iter().all(|it| it.morph == Default::default()) {
        return;
    }
    let mean_offset = |deformation: Deformation| {
        let offsets = views.iter().map(|view| view.morph_offset(deformation.morph.position));
        offsets.sum::<Vec3>() / views.len() as f32
    };
    let mean_shape =
        Vec::from_iter(source.vertices().map(|(point, it)| (point + mean_offset(it), it)));
    for (corner, own) in body.surface.corners.iter_mut().zip(&mut body.deformations) {
        // The bits of distances have the same order as the distances.
        let rank = |(point, other): &&(Vec3, Deformation)| {
            (
                other.main_bone() != own.main_bone(),
                point.distance_squared(corner.position).to_bits(),
            )
        };
        let (_, nearest) = *mean_shape.iter().min_by_key(rank).expect("the source has corners");
        own.morph.position = nearest.morph.position;
        corner.position -= mean_offset(nearest);
    }
}

fn add_antiprism(body: &mut SkinnedSurface, capsule: &Capsule, sides: u32, views: &[View]) {
    let axis = (capsule.ends[1] - capsule.ends[0]).normalize_or(Vec3::Y);
    let (across, first) = (axis.any_orthonormal_vector(), body.tinted.len() as u32);
    // A convex outline is as wide, on average, as a circle with the same perimeter.
    let widening = PI / (sides as f32 * (PI / sides as f32).sin());
    for (end, outward) in [-axis, axis].into_iter().enumerate() {
        let bone = capsule.bones[end];
        let radius =
            capsule.radius / silhouette::model_pixel(views) * silhouette::bind_pixel(views, bone);
        for side in 0..sides {
            let turn = Vec2::from_angle(TAU * (side as f32 + end as f32 / 2.0) / sides as f32);
            let offset = (across * turn.x + axis.cross(across) * turn.y) * widening + outward * 0.7;
            let (position, normal) = (capsule.ends[end] + offset * radius, offset.normalize());
            body.push(SkinnedCorner {
                corner: Corner { position, normal, ..Corner::default() },
                deformation: Deformation {
                    bones: rigid_influences(bone),
                    ..Deformation::default()
                },
                tinted: Vec3::ONE,
            });
        }
    }
    let (low, high) = (|at: u32| first + at % sides, |at: u32| first + sides + at % sides);
    let walls = (0..sides)
        .flat_map(|at| [[low(at), low(at + 1), high(at)], [high(at), low(at + 1), high(at + 1)]]);
    let lids = (1..sides - 1)
        .flat_map(|at| [[low(0), low(at + 1), low(at)], [high(0), high(at), high(at + 1)]]);
    body.surface.triangles.extend(walls.chain(lids));
}
