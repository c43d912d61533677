//! The scene's colliders as the file stores them: bare triangles, with each distinct mesh once.

use ahash::AHashMap;
use farfield_core::file::{Collider, Colliders};
use glam::Vec3;

use crate::scene::Distinct;
use crate::{Primitive, Scene, WorkspaceError};

pub(super) fn gather(scene: &Scene, distinct: &Distinct) -> Result<Colliders, WorkspaceError> {
    let (mut all, mut numbers) = (Colliders::default(), AHashMap::new());
    for source in &scene.colliders {
        let (object, mesh) = (&scene.objects[source.object.index()], source.mesh.index());
        if object.collides {
            let next = all.meshes.len();
            let number = *numbers.entry(distinct.meshes[mesh]).or_insert(next);
            if number == next {
                let mut primitives = Vec::new();
                for shape in &scene.meshes[mesh].shapes {
                    primitives.extend(scene.workspace.get(shape.geometry)?.into_finest());
                }
                all.meshes.push(welded(&primitives));
            }
            let mut collider = Collider::new(source.object, number, source.world_from_mesh);
            (collider.world_from_object, collider.layers) = (object.world_from_mesh, object.layers);
            all.placed.push(collider);
        }
    }
    let passable = scene.drawn_objects().filter(|(_, object)| !object.collides);
    all.passable = passable.map(|(id, _)| id).collect();
    Ok(all)
}

/// A mesh's triangles, with one vertex at each position.
fn welded(primitives: &[Primitive]) -> (Vec<Vec3>, Vec<u32>) {
    let (mut vertices, mut numbers) = (Vec::new(), AHashMap::new());
    let corners = primitives.iter().flat_map(|primitive| {
        // Adding zero makes negative zero positive.
        primitive.indices.iter().map(|&index| primitive.positions[index as usize] + 0.0)
    });
    let number = |position: Vec3| {
        *numbers.entry(position.to_array().map(f32::to_bits)).or_insert_with(|| {
            vertices.push(position);
            vertices.len() as u32 - 1
        })
    };
    let indices = corners.map(number).collect();
    (vertices, indices)
}
