//! How far each bone and each morph target reaches. That tells roughly where a pose puts a body,
//! without skinning it.

use std::collections::BTreeMap;

use farfield_core::Bounds;
use glam::{Affine3A, Vec3};

use super::body::{self, Deformation, SkinnedSurface};
use super::morphs::MorphTable;

pub(super) struct Reach {
    /// For each bone, the box in bind space around the vertices that it moves, if there are any. It
    /// allows for any one morph target at a weight of one.
    pub(super) bones: Vec<Option<Bounds>>,
    pub(super) targets: Vec<TargetReach>,
}

/// The longest offset of a morph target.
#[derive(Clone, Copy)]
pub(super) struct TargetReach {
    weight_bone: u16,
    /// The main bone of the offset's vertex.
    carrier: u16,
    offset: Vec3,
}

impl Reach {
    pub(super) fn new(bodies: &[&SkinnedSurface], morphs: &MorphTable, bones: usize) -> Self {
        let vertices = || bodies.iter().flat_map(|body| body.vertices());
        let offsets = |it: Deformation| morphs.list(it.morph.position).iter();
        let points = vertices().flat_map(|(point, deformation)| {
            let morphed = offsets(deformation).map(move |(_, offset)| point + offset);
            morphed.chain([point]).map(move |point| (point, deformation.bones))
        });
        let mut targets = BTreeMap::new();
        for (_, deformation) in vertices() {
            for &(weight_bone, offset) in offsets(deformation) {
                let own = TargetReach { weight_bone, carrier: deformation.main_bone(), offset };
                let longest = targets.entry(weight_bone).or_insert(own);
                if offset.length_squared() > longest.offset.length_squared() {
                    *longest = own;
                }
            }
        }
        Self { bones: body::bone_bounds(points, bones), targets: targets.into_values().collect() }
    }

    /// The box in model space of each bone that moves vertices.
    pub(super) fn boxes(&self, pose: &[Affine3A]) -> impl Iterator<Item = Bounds> + Clone {
        let pairs = self.bones.iter().zip(pose);
        pairs.filter_map(|(reach, bone)| Some((*reach)?.transformed(bone.as_daffine3())))
    }

    /// The diagonal of the box around a pose.
    pub(super) fn size(&self, pose: &[Affine3A]) -> f64 {
        self.boxes(pose).fold(Bounds::EMPTY, Bounds::union).size().length()
    }
}

impl TargetReach {
    pub(super) fn weight(self, pose: &[Affine3A]) -> f32 {
        pose[usize::from(self.weight_bone)].translation.x
    }

    /// The offset's length in model space, at a weight of one.
    pub(super) fn length(self, pose: &[Affine3A]) -> f32 {
        pose[usize::from(self.carrier)].transform_vector3(self.offset).length()
    }
}
