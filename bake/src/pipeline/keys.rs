//! What each object's key is made from.

use farfield_core::ObjectId;
use farfield_core::file::KeySource;

use crate::{Object, Scene};

/// A source depends on no other object, so that every bake can find the keys of earlier ones.
pub(super) fn sources(scene: &Scene) -> Vec<KeySource> {
    let source = |(object, id): (&Object, ObjectId)| {
        let scope = match (object.name.as_str(), scene.meshes[object.mesh.index()].name.as_str()) {
            ("", "") => object.key_scope.join_nameless(),
            ("", mesh_name) => object.key_scope.join(mesh_name),
            _ => object.key_scope,
        };
        let source = KeySource::new(scope, object.world_from_mesh.translation, scene.centre_of(id));
        match &object.stable_id {
            Some(id) if object.inherits_id => source.with_inherited_id(id),
            Some(id) => source.with_own_id(id),
            None => source,
        }
    };
    scene.objects.iter().zip((0..).map(ObjectId)).map(source).collect()
}
