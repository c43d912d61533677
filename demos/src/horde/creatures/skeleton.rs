//! A creature's skeleton and keys, as a traditional animation system holds them.

use farfield_bake::Transform;
use farfield_core::glam::Vec3;

use super::KEYS_PER_SECOND;
use super::pose::Pose;
use crate::horde::Breed;

/// Joints, with parents first, and one clip.
pub(crate) struct Skeleton {
    pub names: Vec<String>,
    pub parents: Vec<Option<usize>>,
    pub seconds: f32,
    /// The keys, evenly spaced from the clip's start to its end. Each holds every joint's transform
    /// relative to its parent.
    pub keys: Vec<Vec<Transform>>,
}

impl Breed {
    /// The breed's skeleton, with the clip that its [character](Self::character) calls `run`.
    pub(crate) fn running_skeleton(self) -> Skeleton {
        let creature = self.creature();
        let (figure, [_, gait]) = (creature.figure(), creature.gaits());
        let last = (gait.seconds * KEYS_PER_SECOND).round();
        let key = |key: u32| {
            let mut pose = Pose::at_rest(figure);
            creature.go(&mut pose, key as f32 / last, gait, 1.0);
            Vec::from_iter(figure.bones.iter().zip(&pose.rotations).map(|(bone, &rotation)| {
                let from = bone.parent.map_or(-pose.shift, |parent| figure.origin(parent));
                Transform { translation: bone.origin - from, rotation, scale: Vec3::ONE }
            }))
        };
        Skeleton {
            names: figure.bones.iter().map(|bone| bone.name.clone()).collect(),
            parents: figure.bones.iter().map(|bone| bone.parent.map(|parent| parent.0)).collect(),
            seconds: gait.seconds,
            keys: (0..=last as u32).map(key).collect(),
        }
    }
}
