//! What proxies keep: shape, facing, mass and colour.

use std::f64::consts::PI;

use farfield_bake::{BakeOptions, Object, Scene};
use farfield_core::asset::{AlphaMode, TextureSlot};
use glam::{DAffine3, DQuat, DVec3, Vec3};

use crate::baked::{Baked, Triangle};
use crate::scenes::{
    ball, colored, grid, hash, image, lattice, material, mesh, options, orchard, place, square,
};

const MIDDLE: Vec3 = Vec3::splat(1.0 / 3.0);

fn area(triangles: &[Triangle]) -> f64 {
    triangles.iter().map(|triangle| triangle.area().length()).sum()
}

#[test]
fn each_level_is_simpler_and_within_its_error_of_the_source() {
    let (scene, centres) = (orchard(32, DVec3::ZERO), Vec::from_iter(lattice(32, 4.0)));
    let mut finer = (usize::MAX, 0.0);
    for levels in 1..=3 {
        let baked = Baked::new(
            &scene,
            &options(|options| {
                (options.merged_levels, options.partition.cell_objects, options.proxy_resolution) =
                    (Some(levels), 16, 12);
            }),
        );
        let proxies = baked.coarsest();
        assert_eq!(baked.report.levels.len(), levels as usize);
        assert!(proxies.len() < finer.0 && proxies[0].error > finer.1);
        finer = (proxies.len(), proxies[0].error);
        for triangle in &proxies {
            let to_source = |point: DVec3| {
                centres
                    .iter()
                    .map(|centre| (centre.distance(point) - 1.0).abs())
                    .fold(f64::MAX, f64::min)
            };
            assert!(
                triangle.points.into_iter().all(|point| to_source(point) <= triangle.error + 0.05)
            );
        }
        for point in
            centres.iter().step_by(7).flat_map(|&centre| [centre + DVec3::X, centre + DVec3::Y])
        {
            assert!(proxies.iter().any(|triangle| triangle.distance_to(point) <= triangle.error));
        }
    }
}

#[test]
fn a_far_forest_keeps_its_mass_and_colour() {
    let baked =
        Baked::new(&orchard(64, DVec3::ZERO), &options(|options| options.proxy_resolution = 16));
    let proxies = baked.coarsest();
    assert!(proxies.len() < 4096, "{} triangles", proxies.len());
    let from_above: f64 = proxies.iter().map(|triangle| triangle.area().y.max(0.0)).sum();
    assert!((0.6..1.15).contains(&(from_above / (4096.0 * PI))), "{from_above}");
    assert!(proxies.iter().all(|triangle| {
        baked.color(triangle, MIDDLE).truncate().abs_diff_eq(Vec3::new(0.1, 0.5, 0.2), 0.01)
    }));
}

#[test]
fn far_specks_are_one_quad_each_and_together_cover_as_much_as_their_boxes_from_any_side() {
    let mut scene = Scene::new();
    let grey = colored(&mut scene, Vec3::splat(0.5));
    let rock = mesh(&mut scene, ball(1.0, 8, grey));
    lattice(64, 16.0).for_each(|at| place(&mut scene, rock, at + 8.0));
    let baked = Baked::new(&scene, &options(|options| options.proxy_resolution = 51));
    // These proxies are 114 m wide, with an error of 2.2 m and 64 rocks each.
    let is_of_specks =
        |proxy: &Vec<Triangle>| proxy.len() == 2 * 64 && proxy[0].material.double_sided;
    let specks = Vec::from_iter(baked.proxies().into_iter().filter(is_of_specks).flatten());
    assert_eq!(specks.len(), 2 * 64 * 64);
    // A rock's box is a cube with the same surface.
    let side_area = area(&baked.objects(0)[0]) / 6.0;
    for direction in DVec3::AXES.into_iter().chain([DVec3::ONE.normalize()]) {
        let covered: f64 = specks.iter().map(|it| it.area().dot(direction).abs()).sum();
        let cubes = 64.0 * 64.0 * side_area * direction.element_sum();
        assert!((0.9..1.1).contains(&(covered / cubes)), "{covered} of {cubes}");
    }
}

#[test]
fn far_cut_outs_cover_as_much_as_their_leaves_and_have_their_colour() {
    let mut scene = Scene::new();
    let mut leaves = image(&mut scene, 32, |x, y| {
        if hash(x, y).is_multiple_of(4) { [0, 255, 0, 255] } else { [255, 0, 0, 0] }
    });
    leaves.sampler.magnify = farfield_core::asset::Filter::Nearest;
    let foliage = material(&mut scene, |material| {
        (material.alpha_mode, material.double_sided) = (AlphaMode::Mask(0.5), true);
        material.set_texture(TextureSlot::BaseColor, leaves);
    });
    let card = mesh(&mut scene, square(1.0, foliage));
    lattice(32, 3.0).for_each(|at| place(&mut scene, card, at));
    let baked = Baked::new(&scene, &options(|options| options.proxy_resolution = 8));
    let proxies = baked.coarsest();
    assert!((0.85..1.15).contains(&(area(&proxies) / 2.0 / 256.0)), "{}", area(&proxies));
    assert!(
        proxies
            .iter()
            .all(|triangle| baked.color(triangle, MIDDLE).truncate().abs_diff_eq(Vec3::Y, 0.01))
    );
}

#[test]
fn mirrored_and_squashed_objects_face_outwards() {
    let mut scene = Scene::new();
    let white = colored(&mut scene, Vec3::ONE);
    let ball = mesh(&mut scene, ball(1.0, 6, white));
    for at in lattice(16, 20.0) {
        let turn = DQuat::from_rotation_z(at.x);
        scene
            .add_object(Object::new(
                ball,
                DAffine3::from_scale_rotation_translation(DVec3::new(-6.0, 2.0, 4.0), turn, at),
            ))
            .unwrap();
    }
    let baked = Baked::new(&scene, &BakeOptions::default());
    let proxies = baked.coarsest();
    assert!(proxies.len() >= 256 * 8);
    for triangle in proxies {
        let outwards = triangle.centre() - (triangle.centre() / 20.0).round() * 20.0;
        let normal = triangle.mesh.vertices[triangle.corners[0]].normal().as_dvec3();
        assert!(
            triangle.area().dot(outwards) > 0.0 && triangle.area().normalize().dot(normal) > 0.6
        );
    }
}

#[test]
fn tiled_ground_welds_and_keeps_its_area_and_pattern() {
    let mut scene = Scene::new();
    let tiles = [Vec3::X, Vec3::Z].map(|color| {
        let material = colored(&mut scene, color);
        mesh(&mut scene, grid(2, material, |uv| Vec3::new(uv.x, 0.0, uv.y) * 10.0))
    });
    lattice(32, 10.0).for_each(|at| place(&mut scene, tiles[usize::from(at.x >= 100.0)], at));
    // Tiles keep two triangles each until they are within the error.
    for (resolution, most) in [(48, 2 * 32 * 32), (12, 199)] {
        let baked = Baked::new(&scene, &options(|options| options.proxy_resolution = resolution));
        let proxies = baked.coarsest();
        assert!(proxies.len() <= most, "{}", proxies.len());
        assert!((area(&proxies) / 102_400.0 - 1.0).abs() < 0.01, "{}", area(&proxies));
        for triangle in proxies {
            let expected = if triangle.centre().x < 100.0 { Vec3::X } else { Vec3::Z };
            assert!(baked.color(&triangle, MIDDLE).truncate().abs_diff_eq(expected, 0.01));
        }
    }
}

#[test]
fn small_objects_count_as_error_and_large_ones_stay_alone() {
    let mut scene = orchard(16, DVec3::ZERO);
    let white = colored(&mut scene, Vec3::ONE);
    let large = mesh(&mut scene, ball(3.0, 12, white));
    place(&mut scene, large, DVec3::splat(4.0));
    let baked = Baked::new(
        &scene,
        &options(|options| (options.min_object_metres, options.max_object_metres) = (2.5, 5.0)),
    );
    let alone =
        Vec::from_iter(baked.lists[0].objects().iter().map(|object| object.object().unwrap().0));
    assert_eq!(alone, [256]);
    let level = baked.report.levels[0];
    assert!(level.triangles == 0 && (level.max_error - 2.0).abs() < 0.01, "{level:?}");
}

#[test]
fn a_town_far_from_the_origin_gets_the_same_proxies() {
    let offset = DVec3::new(6_400_000.0, 0.0, 6_400_000.0);
    let [near, far] = [DVec3::ZERO, offset]
        .map(|offset| Baked::new(&orchard(24, offset), &BakeOptions::default()));
    let (near, far) = (near.coarsest(), far.coarsest());
    assert_eq!(near.len(), far.len());
    assert!(
        near.iter()
            .zip(&far)
            .all(|(near, far)| near.centre().distance(far.centre() - offset) < 0.02)
    );
}

#[test]
fn proxies_of_distinct_meshes_are_smaller_than_their_source() {
    let mut scene = Scene::new();
    for (seed, at) in lattice(8, 12.0).enumerate() {
        let noise = crate::scenes::textured(&mut scene, 128, |x, y| {
            [(hash(x + 128 * seed as u32, y) % 64 + x) as u8, 100, (2 * y) as u8, 255]
        });
        let own = mesh(&mut scene, ball(4.0 + seed as f32 / 64.0, 24, noise));
        place(&mut scene, own, at);
    }
    let baked = Baked::new(&scene, &options(|options| options.partition.cell_objects = 16));
    let (bytes, levels) = (baked.report.info.bytes, &baked.report.levels);
    assert!(
        levels.len() >= 2
            && bytes.proxy_meshes <= bytes.source_meshes
            && 2 * bytes.proxy_textures <= bytes.source_textures,
        "{:?}",
        baked.report
    );
    // Far away, nothing needs the source's textures to be in memory.
    let needs = baked.coarsest().into_iter().flat_map(|triangle| triangle.mesh.textures());
    assert!(needs.into_iter().all(|id| baked.textures[&id].shape.mips <= 3));
}
