//! Ground made of many objects lets nothing through, at any level.

use std::f32::consts::TAU;

use farfield_bake::{BakeOptions, MaterialId, Object, Primitive, Scene, SourceMesh};
use glam::{DAffine3, DVec3, Quat, Vec2, Vec3};

use crate::baked::{Baked, Triangle, assert_no_cracks};
use crate::scenes::{ball, colored, grid, hash, lattice, mesh, options, place};

/// How many of 1,000 slanted rays come through the ground between `from` and `to` along X and Z.
fn leaks(triangles: &[Triangle], from: f64, to: f64) -> usize {
    let leaks = |&ray: &u32| {
        let [x, z, u, v] = [1, 2, 3, 4].map(|salt| f64::from(hash(ray, salt)) / 16_777_216.0);
        let point = DVec3::new(from + x * (to - from), 0.0, from + z * (to - from));
        !triangles.iter().any(|triangle| triangle.stops(point, DVec3::new(u - 0.5, -0.7, v - 0.5)))
    };
    (0..1000).filter(leaks).count()
}

/// Checks each LOD, and the proxies of each level.
fn assert_tight(scene: &Scene, proxy_resolution: u32, from: f64, to: f64) {
    for levels in [1, 3] {
        let baked = Baked::new(
            scene,
            &options(|options| {
                (options.merged_levels, options.partition.cell_objects) = (Some(levels), 8);
                options.proxy_resolution = proxy_resolution;
            }),
        );
        // Each proxy is on a grid of its own, which may leave a hairline.
        assert!(leaks(&baked.coarsest(), from, to) <= 2, "{levels} levels");
        for lod in (1..baked.source().lods.len()).filter(|_| levels == 1) {
            let objects = Vec::from_iter(baked.objects(lod).into_iter().flatten());
            assert_eq!(leaks(&objects, from, to), 0, "LOD {lod}");
        }
    }
}

/// A slab of 10 by 10 m with bevelled sides, and a dome on it.
fn plot(material: MaterialId) -> Vec<Primitive> {
    let slab = grid(3, material, |uv| {
        let along = |at: f32| [-5.0, -4.6, 4.6, 5.0][(at * 3.0).round() as usize];
        let is_rim = (uv - 0.5).abs().max_element() > 0.4;
        Vec3::new(along(uv.x), if is_rim { 0.0 } else { 0.5 }, along(uv.y))
    });
    let mut dome = ball(3.0, 10, material);
    dome.positions.iter_mut().for_each(|point| point.y += 3.2);
    vec![slab, dome]
}

#[test]
fn the_tiles_of_a_kit_keep_their_floor_whichever_axis_is_up() {
    for turn in [Quat::IDENTITY, Quat::from_rotation_x(TAU / 4.0)] {
        let mut scene = Scene::new();
        let mut parts = plot(colored(&mut scene, Vec3::ONE));
        parts.iter_mut().flat_map(|part| &mut part.positions).for_each(|at| *at = turn * *at);
        let plot = scene.add_mesh(SourceMesh::new("", parts)).unwrap();
        for at in lattice(12, 10.0) {
            let upright = DAffine3::from_rotation_translation(turn.inverse().as_dquat(), at);
            scene.add_object(Object::new(plot, upright)).unwrap();
        }
        assert_tight(&scene, 12, 0.0, 110.0);
    }
}

#[test]
fn the_proxies_of_hexagons_keep_their_outlines() {
    let mut scene = Scene::new();
    let corner = |at: u8| Vec2::from_angle(f32::from(at) * TAU / 6.0) * 6.0;
    let points = (0..6).map(corner).map(|at| Vec3::new(at.x, 0.0, -at.y)).collect();
    let white = colored(&mut scene, Vec3::ONE);
    let hexagon =
        mesh(&mut scene, Primitive::new(points, vec![0, 1, 2, 0, 2, 3, 0, 3, 4, 0, 4, 5], white));
    for at in lattice(24, 1.0) {
        let z = (at.z + at.x % 2.0 / 2.0) * 108.0_f64.sqrt();
        place(&mut scene, hexagon, DVec3::new(at.x * 9.0, 0.0, z));
    }
    assert_tight(&scene, 12, 10.0, 200.0);
}

#[test]
fn ground_that_was_exported_in_chunks_has_no_cracks() {
    let mut scene = Scene::new();
    let white = colored(&mut scene, Vec3::ONE);
    for first in lattice(8, 16.0).map(|at| at - DVec3::new(64.0, 0.0, 64.0)) {
        let chunk = grid(16, white, |uv| {
            let (x, z) = (first.x as f32 + uv.x * 16.0, first.z as f32 + uv.y * 16.0);
            Vec3::new(uv.x * 16.0, (x / 9.0).sin() * (z / 13.0).cos() * 4.0, uv.y * 16.0)
        });
        let chunk = mesh(&mut scene, chunk);
        place(&mut scene, chunk, first);
    }
    let small_cells = |options: &mut BakeOptions| options.partition.cell_objects = 4;
    let baked = Baked::new(&scene, &options(small_cells));
    assert_no_cracks(&baked, 64.0);
    assert!(baked.coarsest().len() < 128 * 128 * 2 / 10);
}
