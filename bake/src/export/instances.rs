//! Copies of a mesh as one node, under `EXT_mesh_gpu_instancing`.

use std::collections::BTreeMap;

use glam::{DAffine3, DQuat, DVec3};

use super::buffer::{Accessor, Buffer};
use super::decompose::{Decomposition, decompose};
use super::tileset::{MeshKey, Placed};

const MIRROR: DVec3 = DVec3::new(-1.0, 1.0, 1.0);

/// The instances of one node.
pub(super) struct Batch<'a> {
    pub(super) mesh: MeshKey,
    pub(super) placed: Vec<&'a Placed>,
    /// The node's own transform is a translation to the first instance, since those of the
    /// instances are only `f32`.
    pub(super) translation: DVec3,
    /// Whether the node mirrors. Viewers choose the winding for a whole node, so no instance may.
    pub(super) scale: Option<DVec3>,
    pub(super) attributes: [(&'static str, Accessor); 3],
}

/// Returns the batches of a tile, and what needs a node of its own: a mesh that is placed once, and
/// a copy that is sheared, which an instance cannot be.
pub(super) fn batches<'a>(
    content: &'a [Placed],
    buffer: &mut Buffer,
) -> (Vec<Batch<'a>>, Vec<&'a Placed>) {
    let (mut groups, mut single) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
    for placed in content {
        let linear = placed.world_from_mesh.matrix3;
        if decompose(linear).first_turn == DQuat::IDENTITY {
            groups.entry((placed.mesh, linear.determinant() < 0.0)).or_default().push(placed);
        } else {
            single.push(placed);
        }
    }
    let mut batches = Vec::new();
    for ((_, is_mirrored), group) in groups {
        match group[..] {
            [only] => single.push(only),
            _ => batches.push(Batch::new(group, is_mirrored.then_some(MIRROR), buffer)),
        }
    }
    (batches, single)
}

impl<'a> Batch<'a> {
    fn new(placed: Vec<&'a Placed>, scale: Option<DVec3>, buffer: &mut Buffer) -> Self {
        let (mesh, translation) = (placed[0].mesh, placed[0].world_from_mesh.translation);
        let node_from_world = DAffine3::from_scale(scale.unwrap_or(DVec3::ONE))
            * DAffine3::from_translation(-translation);
        let (mut translations, mut rotations, mut scales) = (Vec::new(), Vec::new(), Vec::new());
        for node_from_mesh in placed.iter().map(|it| node_from_world * it.world_from_mesh) {
            let Decomposition { stretch, turn, .. } = decompose(node_from_mesh.matrix3);
            translations.push(node_from_mesh.translation.as_vec3().to_array());
            rotations.push(turn.as_quat().to_array());
            scales.push(stretch.as_vec3().to_array());
        }
        let attributes = [
            ("TRANSLATION", buffer.add_instances(&translations)),
            ("ROTATION", buffer.add_instances(&rotations)),
            ("SCALE", buffer.add_instances(&scales)),
        ];
        Self { mesh, placed, translation, scale, attributes }
    }
}
