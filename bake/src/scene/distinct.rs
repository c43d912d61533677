//! Finds the copies that exporters make, so that each is worked on once and stays instanced.

use std::hash::Hash;

use ahash::AHashMap;

use super::{Object, Scene};
use crate::{MaterialId, MeshId};

/// For each material and mesh of a scene, the id of the first one that is equal to it.
pub(crate) struct Distinct {
    pub(crate) materials: Vec<MaterialId>,
    pub(crate) meshes: Vec<MeshId>,
}

impl Distinct {
    pub(crate) fn new(scene: &Scene) -> Self {
        // Materials are compared by their debug text, because floats do not hash and that text is
        // exact.
        let descriptions = scene.materials.iter().map(|material| {
            format!("{:?}", material.map_textures(|_, image| scene.images[image.index()]))
        });
        // Terrains with the same blend may still differ in their layers.
        let layer_set = |index| scene.layer_sets.iter().position(|(id, _)| id.index() == index);
        let materials = firsts(descriptions.zip((0..).map(layer_set)), MaterialId);
        let contents = scene.meshes.iter().map(|mesh| {
            let shapes = Vec::from_iter(mesh.shapes.iter().map(|shape| shape.geometry));
            (
                shapes,
                mesh.is_chunked,
                Vec::from_iter(mesh.materials.iter().map(|it| materials[it.index()])),
            )
        });
        let meshes = firsts(contents, MeshId);
        Self { materials, meshes }
    }

    /// The index of the first mesh that is equal to an object's.
    pub(crate) fn mesh_of(&self, object: &Object) -> usize {
        self.meshes[object.mesh.index()].index()
    }
}

fn firsts<K: Eq + Hash, Id>(items: impl IntoIterator<Item = K>, id: fn(u32) -> Id) -> Vec<Id> {
    let mut seen = AHashMap::new();
    items.into_iter().zip(0..).map(|(item, index)| id(*seen.entry(item).or_insert(index))).collect()
}
