//! How the objects of a scene use each mesh.

use farfield_core::Bounds;
use glam::{DAffine3, Vec3};

use crate::scene::Distinct;
use crate::surface::Layer;
use crate::{InputError, Scene};

/// The widest world, in metres. Beyond it, the squared areas of a proxy's triangles would overflow.
const MAX_WORLD_SIZE: f64 = 1e9;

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

/// Returns how each mesh is used, without its layer. Fails if the scene is too wide.
pub(super) fn find(scene: &Scene, distinct: &Distinct) -> Result<Vec<Usage>, InputError> {
    let (mut usages, mut world) = (vec![Usage::default(); scene.meshes.len()], Bounds::EMPTY);
    for (id, object) in scene.drawn_objects() {
        let usage = &mut usages[distinct.meshes[object.mesh.index()].index()];
        *usage =
            Usage { count: usage.count + 1, world_from_mesh: object.world_from_mesh, ..*usage };
        let own = scene.meshes[object.mesh.index()].bounds;
        world = world.union(own.transformed(object.world_from_mesh));
        if world.size().max(own.size()).max_element() > MAX_WORLD_SIZE {
            let cause =
                format!("with it the scene is over {MAX_WORLD_SIZE:e} m wide; move or shrink it");
            return Err(InputError::new(format_args!("object {id} {:?}", object.name), cause));
        }
    }
    Ok(usages)
}

/// The meshes that objects place, without their copies.
pub(super) fn placed(usages: &[Usage]) -> impl Iterator<Item = usize> {
    (0..usages.len()).filter(|&mesh| usages[mesh].count > 0)
}
