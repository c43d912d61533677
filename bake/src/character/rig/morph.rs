//! Morph targets as their authors model them.

use glam::{Affine3A, Vec3};

use super::RigNodeId;
use crate::scene::normal_matrix;
use crate::{Primitive, Scene};

/// The largest weight that a target may have at rest.
const MAX_WEIGHT: f32 = 1e6;

/// Another shape of a primitive, as offsets that are added by a weight before it is skinned.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct MorphTarget {
    /// The node whose [weight channels](crate::Channel::weight) animate the target. Targets with
    /// the same node and index share one weight.
    pub node: RigNodeId,
    /// The weight in a clip that has no channel for it.
    pub weight: f32,
    /// The offset of each vertex's position, or none.
    pub positions: Vec<Vec3>,
    /// The offset of each vertex's normal, or none. A primitive without normals needs none.
    pub normals: Vec<Vec3>,
}

impl MorphTarget {
    /// A target that moves positions only, with a weight of zero at rest.
    pub fn new(node: RigNodeId, positions: Vec<Vec3>) -> Self {
        Self { node, weight: 0.0, positions, normals: Vec::new() }
    }

    /// Adds the target to its primitive, by its weight at rest.
    pub(crate) fn fold_into(&self, primitive: &mut Primitive) {
        let streams =
            [(&mut primitive.positions, &self.positions), (&mut primitive.normals, &self.normals)];
        for (values, offsets) in streams.into_iter().filter(|_| self.weight != 0.0) {
            values
                .iter_mut()
                .zip(offsets)
                .for_each(|(value, offset)| *value += offset * self.weight);
        }
    }

    /// Moves a primitive together with its targets.
    pub(crate) fn transform(primitive: &mut Primitive, targets: &mut [Self], transform: Affine3A) {
        let for_normals = normal_matrix(transform.matrix3.into());
        for target in targets {
            target.positions.iter_mut().for_each(|it| *it = transform.transform_vector3(*it));
            // An offset shrinks as its normal does when that is brought back to unit length.
            for (offset, &normal) in target.normals.iter_mut().zip(&primitive.normals) {
                let moved = for_normals * *offset / (for_normals * normal).length();
                *offset = if moved.is_finite() { moved } else { Vec3::ZERO };
            }
        }
        primitive.transform(transform);
    }

    pub(super) fn check(&self, vertices: usize, nodes: usize) -> Result<(), String> {
        let counts = [self.positions.len(), self.normals.len()];
        let in_range = |it: &Vec3| {
            it.is_finite() && f64::from(it.abs().max_element()) <= Scene::MAX_COORDINATE
        };
        if let Some(count) = counts.into_iter().find(|&count| count != 0 && count != vertices) {
            Err(format!("it has {count} offsets for {vertices} positions"))
        } else if !self.positions.iter().chain(&self.normals).all(in_range) {
            Err("an offset is too long or not a number".into())
        } else if !(-MAX_WEIGHT..=MAX_WEIGHT).contains(&self.weight) {
            Err(format!("its weight is {:e}", self.weight))
        } else if self.node.index() >= nodes {
            Err("its node belongs to another rig".into())
        } else {
            Ok(())
        }
    }
}
