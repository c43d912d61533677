//! A character's joints as shaders find them.

use farfield_core::character::Character;

use crate::gpu::shared::rows;
use crate::scene::records::{JointRecord, NO_BONE};

/// The records of the joints, and the rank of each bone.
///
/// A joint's *rank* is its place in a depth-first walk, so the joints beneath one have a range of
/// ranks. A bone has the rank of the joint that moves it, or none that any range holds.
pub(super) fn joint_records(character: &Character) -> (Vec<JointRecord>, Vec<u32>) {
    let joints = &character.joints;
    // Parents come before their children.
    let mut sizes = vec![1; joints.len()];
    for (index, joint) in joints.iter().enumerate().rev() {
        joint.parent.inspect(|parent| sizes[parent.index()] += sizes[index]);
    }
    let (mut ranks, mut next_beneath, mut next_root) = (Vec::<u32>::new(), Vec::new(), 0);
    for (joint, size) in joints.iter().zip(&sizes) {
        let next = joint.parent.map_or(&mut next_root, |parent| &mut next_beneath[parent.index()]);
        let rank = std::mem::replace(next, *next + size);
        ranks.push(rank);
        next_beneath.push(rank + 1);
    }
    let records = joints.iter().zip(&ranks).zip(sizes).map(|((joint, rank), size)| JointRecord {
        rows: rows(joint.bind_from_joint),
        bone: joint.bone.into(),
        parent_bone: joint.parent.map_or(NO_BONE as u32, |it| joints[it.index()].bone.into()),
        covered: rank | (rank + size) << 16,
    });
    let of_bones =
        character.bone_joints.iter().map(|it| it.map_or(u32::MAX, |it| ranks[it.index()]));
    (records.collect(), of_bones.collect())
}
