//! How the objects of a scene use each mesh.

use glam::{DAffine3, Vec3};

use crate::surface::Layer;

/// How objects place a mesh. Uses of identical meshes all count for the first of them.
#[derive(Clone, Copy, Default)]
pub(super) struct Usage {
    pub(super) count: usize,
    /// The transform of the last object that places the mesh.
    pub(super) world_from_mesh: DAffine3,
    pub(super) layer: Layer,
}

impl Usage {
    /// The axis of the mesh that is nearest to the world's up.
    pub(super) fn up(self) -> Vec3 {
        let rise = self.world_from_mesh.matrix3.row(1);
        let axis = rise.abs().max_position();
        Vec3::AXES[axis] * rise[axis].signum() as f32
    }
}
