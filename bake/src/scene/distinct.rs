//! Finds the copies that exporters make, so that each is worked on once and stays instanced.

use std::hash::Hash;

use ahash::AHashMap;

use super::{Primitive, Scene};
use crate::{ImageId, MaterialId, MeshId};

/// For each image, material and mesh of a scene, the id of the first one that is equal to it.
pub(crate) struct Distinct {
    pub(crate) images: Vec<ImageId>,
    pub(crate) materials: Vec<MaterialId>,
    pub(crate) meshes: Vec<MeshId>,
}

impl Distinct {
    pub(crate) fn new(scene: &Scene) -> Self {
        let images = firsts(&scene.images, ImageId);
        // Materials are compared by their debug text, because floats do not hash and that text is
        // exact.
        let descriptions = scene.materials.iter().map(|material| {
            format!("{:?}", material.map_textures(|_, image| images[image.index()]))
        });
        // Terrains with the same blend may still differ in their layers.
        let layer_set = |index| scene.layer_sets.iter().position(|(id, _)| id.index() == index);
        let materials = firsts(descriptions.zip((0..).map(layer_set)), MaterialId);
        let contents = scene.meshes.iter().map(|mesh| {
            let level = |level| {
                Vec::from_iter(<[_]>::iter(level).map(|primitive| content(primitive, &materials)))
            };
            Vec::from_iter(mesh.levels().map(level))
        });
        let meshes = firsts(contents, MeshId);
        Self { images, materials, meshes }
    }
}

fn content<'a>(
    primitive: &'a Primitive,
    materials: &[MaterialId],
) -> (MaterialId, &'a [u32], [&'a [u32]; 6]) {
    let streams = primitive.streams().map(|stream| bytemuck::cast_slice(stream.numbers));
    (materials[primitive.material.index()], &primitive.indices, streams)
}

fn firsts<K: Eq + Hash, Id>(items: impl IntoIterator<Item = K>, id: fn(u32) -> Id) -> Vec<Id> {
    let mut seen = AHashMap::new();
    items.into_iter().zip(0..).map(|(item, index)| id(*seen.entry(item).or_insert(index))).collect()
}
