//! Finds the box around all LODs of a character, in all its poses and their blends.

use std::collections::BTreeMap;

use ahash::AHashSet;
use farfield_core::Bounds;
use farfield_core::character::{Character, Influences, MorphOffset};
use glam::{Affine3A, BVec3, DVec3, Vec3};

use super::frames::Frames;
use super::{body, morphs};

/// The box around every vertex in every frame.
///
/// A skinned vertex lies between the positions that each of its bones would give it alone. So a
/// frame needs to skin only the vertices of bones whose boxes reach outside the result so far.
pub(super) fn bounds(character: &Character, frames: &Frames) -> Bounds {
    let vertices = extreme_vertices(character, frames);
    let bone_bounds = body::bone_bounds(vertices.iter().copied(), frames.bones);
    let mut moved = vec![Vec::<(Vec3, Influences)>::new(); frames.bones];
    for vertex in vertices {
        vertex.1.iter().for_each(|(bone, _)| moved[usize::from(bone)].push(vertex));
    }
    let mut all = Bounds::EMPTY;
    for pose in frames.poses() {
        for ((reach, moved), bone) in bone_bounds.iter().zip(&moved).zip(pose) {
            if reach.is_some_and(|reach| all.union(reach.transformed(bone.as_daffine3())) != all) {
                let skin = |&(point, bones): &_| body::skin(point, bones, pose).as_dvec3();
                all = all.union(Bounds::around(moved.iter().map(skin)));
            }
        }
    }
    // The margin allows for the GPU rounding differently.
    let margin = DVec3::splat(all.min.abs().max(all.max.abs()).max_element() * 1e-5);
    Bounds { min: all.min - margin, max: all.max + margin }
}

/// The vertices in bind space. One that morphs gives the corners of the box in which it can be,
/// since a blend pairs the weights of one frame with the bones of another.
fn extreme_vertices(character: &Character, frames: &Frames) -> Vec<(Vec3, Influences)> {
    let (mut points, poses) = (Vec::new(), poses_with_distinct_weights(character, frames));
    for (at, (vertex, &bones)) in
        character.mesh.vertices.iter().zip(&character.influences).enumerate()
    {
        // An overlay can give the targets of each joint the weights of a different frame.
        let mut by_joint = BTreeMap::<_, Vec<_>>::new();
        for offset in character.morphs.of_vertex(at) {
            let joint = character.bone_joints[usize::from(offset.bone())];
            by_joint.entry(joint).or_default().push((offset.bone(), offset.position()));
        }
        let [mut low, mut high] = [character.mesh.position(vertex); 2];
        for offsets in by_joint.values() {
            let sums =
                Bounds::around(poses.iter().map(|pose| morphs::sum(offsets, pose).as_dvec3()));
            (low, high) = (low + sums.min.as_vec3(), high + sums.max.as_vec3());
        }
        let corner = |bits: u8| {
            Vec3::select(BVec3::from_array([1, 2, 4].map(|bit| bits & bit != 0)), high, low)
        };
        points.extend((0..if low == high { 1 } else { 8 }).map(|bits| (corner(bits), bones)));
    }
    points
}

fn poses_with_distinct_weights<'a>(
    character: &Character,
    frames: &'a Frames,
) -> Vec<&'a [Affine3A]> {
    let bones = AHashSet::from_iter(character.morphs.offsets.iter().map(MorphOffset::bone));
    let weights = |pose: &[Affine3A]| {
        Vec::from_iter(bones.iter().map(|&bone| pose[usize::from(bone)].translation.x.to_bits()))
    };
    let mut seen = AHashSet::new();
    frames.poses().filter(|pose| seen.insert(weights(pose))).collect()
}
