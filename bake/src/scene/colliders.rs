//! Meshes that collide in place of those that are drawn.

use farfield_core::ObjectId;
use glam::DAffine3;

use super::{MeshId, Scene};
use crate::InputError;

#[derive(Clone, Copy, Debug)]
pub(crate) struct SceneCollider {
    pub(crate) object: ObjectId,
    pub(crate) mesh: MeshId,
    pub(crate) world_from_mesh: DAffine3,
}

impl Scene {
    /// Makes an object [collide](farfield_core::collision) through a mesh instead of the one that
    /// it draws. It may have several. An object that is not [drawn](crate::Object::is_drawn) can
    /// have them too, and is then an invisible wall.
    ///
    /// # Errors
    /// If the object or the mesh is not of this scene, or the transform is not finite.
    pub fn add_collider(
        &mut self,
        object: ObjectId,
        mesh: MeshId,
        world_from_mesh: DAffine3,
    ) -> Result<(), InputError> {
        let refuse =
            |cause| InputError::new(format_args!("the collider of object {object}"), cause);
        if object.index() >= self.objects.len() {
            return Err(refuse("the scene has no such object".into()));
        }
        self.check_placed_mesh(mesh, world_from_mesh).map_err(refuse)?;
        self.colliders.push(SceneCollider { object, mesh, world_from_mesh });
        Ok(())
    }
}
