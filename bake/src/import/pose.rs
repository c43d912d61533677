//! Freezes morphed and skinned primitives in the pose that their file rests in.

use glam::{DAffine3, DMat4, Mat4, Vec3, Vec4};
use gltf::json::mesh::Semantic;

use super::accessor::Accessors;
use super::document::lookup;
use super::geometry::Geometry;
use crate::scene::normal_matrix;
use crate::{InputError, Primitive};

/// Adds each morph target by its default weight.
pub(super) fn morph(
    primitive: &mut Primitive,
    geometry: &Geometry,
    weights: &[f32],
    accessors: &mut Accessors,
) -> Result<(), InputError> {
    let targets = geometry.source.targets.iter().flatten().zip(weights);
    for (target, &weight) in targets.filter(|(_, weight)| **weight != 0.0) {
        let streams = [
            (target.positions, &mut primitive.positions),
            (target.normals, &mut primitive.normals),
        ];
        for (accessor, values) in streams {
            let Some(accessor) = accessor else { continue };
            let offsets: Vec<Vec3> =
                geometry.gather(&accessors.numbers(accessor.value())?, [0.0; 3])?;
            values.iter_mut().zip(offsets).for_each(|(value, offset)| *value += offset * weight);
        }
    }
    Ok(())
}

/// A skin in its rest pose, relative to its first joint so that single precision is enough.
pub(super) struct Skin {
    pub(super) world_from_posed: DAffine3,
    posed_from_mesh: Vec<Mat4>,
}

impl Skin {
    pub(super) fn read(
        index: usize,
        world_from_nodes: &[DAffine3],
        accessors: &mut Accessors,
    ) -> Result<Self, InputError> {
        let skin = lookup(&accessors.resources.document.skins, "skin", index)?;
        let binds =
            skin.inverse_bind_matrices.map(|binds| accessors.numbers(binds.value())).transpose()?;
        let mut joints = Vec::new();
        for (joint, node) in skin.joints.iter().enumerate() {
            let bind = binds.as_ref().filter(|binds| joint < binds.len());
            let joint_from_mesh = bind.map_or(Mat4::IDENTITY, |binds| {
                Mat4::from_cols_array(&binds.get(joint, [0.0; 16]))
            });
            joints.push(
                DMat4::from(*lookup(world_from_nodes, "node", node.value())?)
                    * joint_from_mesh.as_dmat4(),
            );
        }
        let origin = joints.first().map(|joint| joint.w_axis.truncate()).unwrap_or_default();
        let relative = |joint: DMat4| (DMat4::from_translation(-origin) * joint).as_mat4();
        let posed_from_mesh = joints.into_iter().map(relative).collect();
        Ok(Self { world_from_posed: DAffine3::from_translation(origin), posed_from_mesh })
    }

    /// Moves each vertex by its joints.
    pub(super) fn pose(
        &self,
        primitive: &mut Primitive,
        geometry: &Geometry,
        accessors: &mut Accessors,
    ) -> Result<(), InputError> {
        let blends = self.blends(primitive.positions.len(), geometry, accessors)?;
        for (vertex, blend) in blends.into_iter().enumerate() {
            // The weights need not sum to one, and their sum is in the corner of the matrix.
            let Some(blend) = (blend.w_axis.w > 0.0).then(|| blend / blend.w_axis.w) else {
                continue;
            };
            primitive.positions[vertex] = blend.transform_point3(primitive.positions[vertex]);
            if let Some(normal) = primitive.normals.get_mut(vertex) {
                *normal = normal_matrix(glam::Mat3::from_mat4(blend)) * *normal;
            }
            if let Some(tangent) = primitive.tangents.get_mut(vertex) {
                *tangent = blend.transform_vector3(tangent.truncate()).extend(tangent.w);
            }
        }
        Ok(())
    }

    fn blends(
        &self,
        count: usize,
        geometry: &Geometry,
        accessors: &mut Accessors,
    ) -> Result<Vec<Mat4>, InputError> {
        let mut blends = vec![Mat4::ZERO; count];
        for set in 0.. {
            let joints: Vec<[f32; 4]> =
                geometry.stream(Semantic::Joints(set), [0.0; 4], accessors)?;
            let weights: Vec<Vec4> =
                geometry.stream(Semantic::Weights(set), [0.0; 4], accessors)?;
            if joints.is_empty() {
                break;
            }
            for ((blend, joints), weights) in blends.iter_mut().zip(joints).zip(weights) {
                let influences = joints.into_iter().zip(weights.to_array());
                for (joint, weight) in influences.filter(|(_, weight)| *weight > 0.0) {
                    *blend += *lookup(&self.posed_from_mesh, "joint", joint as usize)? * weight;
                }
            }
        }
        Ok(blends)
    }
}
