//! Freezes morphed and skinned primitives in the pose that their file rests in.

use glam::{DAffine3, DMat4, Mat4, Vec3};
use gltf::json::Index;

use super::accessor::Numbers;
use super::geometry::Geometry;
use super::items::lookup;
use super::resources::Resources;
use crate::scene::normal_matrix;
use crate::{InputError, Primitive};

/// Adds each morph target by its default weight.
pub(super) fn morph(
    primitive: &mut Primitive,
    geometry: &Geometry,
    weights: &[f32],
    resources: &Resources,
) -> Result<(), InputError> {
    let targets = geometry.source.targets.iter().flatten().zip(weights);
    for (target, &weight) in targets.filter(|(_, weight)| **weight != 0.0) {
        let streams = [
            (target.positions, &mut primitive.positions),
            (target.normals, &mut primitive.normals),
        ];
        for (accessor, values) in streams {
            let Some(accessor) = accessor else { continue };
            let offsets: Vec<Vec3> = geometry.gather(accessor.value(), [0.0; 3], resources)?;
            values.iter_mut().zip(offsets).for_each(|(value, offset)| *value += offset * weight);
        }
    }
    Ok(())
}

/// A skin in its rest pose, relative to its first joint so that single precision is enough.
pub(super) struct PosedSkin {
    pub(super) world_from_posed: DAffine3,
    posed_from_mesh: Vec<Mat4>,
}

impl PosedSkin {
    pub(super) fn read(
        index: usize,
        world_from_nodes: &[DAffine3],
        resources: &Resources,
    ) -> Result<Self, InputError> {
        let place =
            |(node, bind): (usize, Mat4)| DMat4::from(world_from_nodes[node]) * bind.as_dmat4();
        let joints = Vec::from_iter(joints(index, resources)?.into_iter().map(place));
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
        resources: &Resources,
    ) -> Result<(), InputError> {
        for (vertex, weights) in geometry.joint_weights(resources)?.into_iter().enumerate() {
            // The weights need not sum to one.
            let (mut blend, sum) = (Mat4::ZERO, weights.iter().map(|it| it.1).sum::<f32>());
            for (joint, weight) in weights {
                blend += *lookup(&self.posed_from_mesh, "joint", joint)? * (weight / sum);
            }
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
}

/// Each joint's node, and the transform from the mesh's space to it.
pub(super) fn joints(skin: usize, resources: &Resources) -> Result<Vec<(usize, Mat4)>, InputError> {
    let document = resources.document;
    let skin = lookup(&document.skins, "skin", skin)?;
    let binds =
        skin.inverse_bind_matrices.map(|binds| resources.numbers(binds.value())).transpose()?;
    let joint = |(joint, node): (usize, &Index<_>)| {
        lookup(&document.nodes, "node", node.value())?;
        let bind = binds.as_ref().filter(|binds| joint < binds.len());
        let read = |binds: &Numbers| Mat4::from_cols_array(&binds.get(joint, [0.0; 16]));
        Ok((node.value(), bind.map_or(Mat4::IDENTITY, read)))
    };
    skin.joints.iter().enumerate().map(joint).collect()
}
