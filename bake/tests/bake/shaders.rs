//! The name of a game's shader, through the bake.

use farfield_bake::{BakeOptions, Batcher, Scene};
use glam::DVec3;

use crate::baked::Baked;
use crate::scenes::*;

#[test]
fn every_lod_keeps_its_shader_and_its_coordinates_and_an_atlas_keeps_shaders_apart() {
    let mut scene = Scene::new();
    for (shader, y) in [(Some("wind"), 0.0), (None, 3.0)] {
        let material = material(&mut scene, |it| it.shader = shader.map(Into::into));
        let ball = mesh(&mut scene, ball(1.0, 12, material));
        lattice(12, 4.0).for_each(|at| place(&mut scene, ball, at + DVec3::Y * y));
    }
    let baked = Baked::new(&scene, &BakeOptions::default());
    let is_shaded = |it: &farfield_core::asset::Material| it.shader.as_deref() == Some("wind");
    let mut chains = baked.meshes.values().filter(|it| it.lods.len() > 2 && it.owners.is_empty());
    let shaded = chains.find(|mesh| mesh.materials.iter().any(is_shaded)).unwrap();
    assert!(shaded.materials.iter().all(is_shaded));
    // The ball is 2 m wide.
    let near = shaded.lods.iter().filter(|lod| lod.error < 2.0 / 16.0).flat_map(|lod| &lod.parts);
    for part in near {
        let indices = &shaded.indices[part.first_index as usize..][..part.index_count as usize];
        let mut uvs =
            indices.as_chunks().0.iter().map(|it| it.map(|at| shaded.uvs[0][at as usize]));
        assert!(uvs.all(|[a, b, c]| a != b || a != c));
    }

    let baked = Baked::new(&scene, &options(|options| options.batcher = Batcher::Atlas));
    let triangles = Vec::from_iter(baked.proxies().into_iter().flatten());
    let with_shader = Vec::from_iter(triangles.iter().filter(|it| is_shaded(it.material)));
    assert!(!with_shader.is_empty());
    assert!(with_shader.iter().all(|it| it.points.iter().all(|point| point.y < 1.6)));
}

#[test]
fn a_shaders_name_cannot_be_empty_or_long() {
    for name in [String::new(), "x".repeat(65)] {
        let mut material = farfield_core::asset::Material::default();
        material.shader = Some(name);
        assert!(Scene::new().add_material(material).unwrap_err().to_string().contains("1 to 64"));
    }
}
