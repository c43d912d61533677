//! Where objects are, even if their vertices rather than their transforms put them there.

use ahash::AHashMap;
use farfield_core::{Bounds, ObjectId};
use glam::DVec3;

use super::{MeshId, Scene};

/// The middle of each mesh that has been asked for.
#[derive(Default)]
pub(crate) struct Centres(AHashMap<MeshId, DVec3>);

impl Centres {
    /// Where the middle of the box around an object's mesh is in the world.
    pub(crate) fn of(&mut self, scene: &Scene, object: ObjectId) -> DVec3 {
        let object = &scene.objects[object.index()];
        let centre = self.0.entry(object.mesh).or_insert_with(|| {
            let primitives = scene.meshes[object.mesh.index()].primitives.iter();
            Bounds::around(primitives.flat_map(|it| &it.positions).map(|it| it.as_dvec3())).centre()
        });
        object.world_from_mesh.transform_point3(*centre)
    }
}
