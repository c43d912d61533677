//! What each object's key is made from.

use ahash::AHashMap;
use farfield_core::ObjectId;
use farfield_core::file::KeySource;
use glam::DVec3;

use crate::scene::Centres;
use crate::{Object, Scene};

/// An object's origin tells it from its namesakes, since that survives changes to its mesh. Where
/// namesakes share their origin, their vertices are what places them, so their middles are used.
pub(super) fn sources(scene: &Scene) -> Vec<KeySource> {
    let source = |object: &Object, position: DVec3| match &object.stable_id {
        Some(id) => KeySource::with_id(id, position),
        None if object.name.is_empty() => {
            let mesh = &scene.meshes[object.mesh.index()];
            KeySource::named(object.key_scope.join(&mesh.name), position)
        }
        None => KeySource::named(object.key_scope, position),
    };
    let by_origin = scene.objects.iter().map(|object| {
        let name = if object.stable_id.is_some() { "" } else { object.name.as_str() };
        (source(object, object.world_from_mesh.translation), name)
    });
    let mut counts = AHashMap::<_, u32>::new();
    by_origin.clone().for_each(|it| *counts.entry(it).or_default() += 1);
    let mut centres = Centres::default();
    let choose = |(by_origin, id): ((KeySource, &str), ObjectId)| match counts[&by_origin] {
        1 => by_origin.0,
        _ => source(&scene.objects[id.index()], centres.of(scene, id)),
    };
    by_origin.zip((0..).map(ObjectId)).map(choose).collect()
}
