//! The node that stands for a whole world, and what each of its LODs keeps.

use std::f32::consts::TAU;

use farfield_bake::{BakeOptions, Heightmap, MaterialId, Primitive, Scene, TerrainOptions};
use farfield_core::asset::AlphaMode;
use farfield_core::{Bounds, ObjectId};
use glam::{DVec3, Vec2, Vec3, Vec4};

use crate::baked::{Baked, Triangle};
use crate::owners::owners;
use crate::scenes::{
    ball, colored, hash, lattice, mesh, options, orchard, place, square, textured,
};

/// Not a round number, so that the border is on no grid by luck.
const PLOT: f64 = 10.013;
const PLOTS: u32 = 40;
const SIDE: f64 = PLOT * PLOTS as f64;
const GROUND_HEIGHT: f64 = 2.0;

/// Upright sides around the origin, from y = 0 up.
fn walls(width: f32, height: f32, material: MaterialId) -> Primitive {
    let mut walls = Primitive::new(Vec::new(), Vec::new(), material);
    for (side, turn) in (0..).zip([Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y]) {
        for (along, y) in [(-1.0, 0.0), (-1.0, height), (1.0, height), (1.0, 0.0)] {
            let at = turn.rotate(Vec2::new(1.0, along)) * width / 2.0;
            walls.positions.push(Vec3::new(at.x, y, at.y));
        }
        walls.indices.extend([0, 1, 2, 0, 2, 3].map(|at| 4 * side + at));
    }
    walls
}

fn add_house(scene: &mut Scene, width: f32, height: f32) -> farfield_bake::MeshId {
    let [red, blue] = [Vec3::X, Vec3::Z].map(|color| colored(scene, color * 0.8));
    let mut roof = square(width, blue);
    roof.positions.iter_mut().for_each(|at| *at += Vec3::new(-width / 2.0, height, -width / 2.0));
    scene
        .add_mesh(farfield_bake::SourceMesh::new("", vec![walls(width, height, red), roof]))
        .unwrap()
}

/// Houses with red walls and blue roofs on half of the plots, and green tiles on all or none.
fn town(has_tiles: bool) -> Scene {
    let mut scene = Scene::new();
    let grass = textured(&mut scene, 4, |_, _| [0, 200, 0, 255]);
    let (tile, house) =
        (mesh(&mut scene, square(PLOT as f32, grass)), add_house(&mut scene, 6.0, 6.0));
    for (plot, at) in (0..).zip(lattice(PLOTS, PLOT)) {
        if has_tiles {
            place(&mut scene, tile, at + DVec3::Y * GROUND_HEIGHT);
        }
        if hash(plot, 1).is_multiple_of(2) {
            place(&mut scene, house, at + DVec3::new(5.0, GROUND_HEIGHT, 5.0));
        }
    }
    scene
}

/// Hills of 256 m a side around the origin, whose opposite borders are alike.
fn hills() -> Scene {
    let wave = |at: usize, waves: f32| (at as f32 / 128.0 * TAU * waves + 1.0).sin();
    let height = |at: usize| wave(at % 129, 2.0) * 9.0 + wave(at / 129, 3.0) * 6.0;
    let (mut scene, mut terrain) = (Scene::new(), TerrainOptions::default());
    (terrain.sample_metres, terrain.chunk_cells) = (Some(2.0), 32);
    let heights = Heightmap::new(129, 129, (0..129 * 129).map(height).collect()).unwrap();
    scene.add_terrain(&heights, &terrain).unwrap();
    scene
}

fn source(baked: &Baked) -> Vec<Triangle<'_>> {
    baked.objects(0).into_iter().flatten().collect()
}

fn bounds(triangles: &[Triangle]) -> Bounds {
    Bounds::around(triangles.iter().flat_map(|triangle| triangle.points))
}

fn random(index: u32, salt: u32) -> f64 {
    f64::from(hash(index, salt)) / 16_777_216.0
}

/// The mean colour of the middle of a town from all around, times how much it covers, and that.
/// A level face gets twice the light of an upright one.
fn picture(baked: &Baked, triangles: &[Triangle], degrees_down: f64) -> Vec4 {
    const RAYS: u32 = 1500;
    let seen = |ray: u32| {
        let point = DVec3::new(0.2 + 0.6 * random(ray, 1), 0.0, 0.2 + 0.6 * random(ray, 2)) * SIDE;
        let (sine, cosine) = (random(ray, 3) * f64::from(TAU)).sin_cos();
        let direction = DVec3::new(cosine, -degrees_down.to_radians().tan(), sine);
        let is_met = |it: &&Triangle| {
            it.stops(point, direction) || it.material.double_sided && it.stops(point, -direction)
        };
        let depth =
            |it: &Triangle| (it.points[0] - point).dot(it.area()) / direction.dot(it.area());
        let mut hits = Vec::from_iter(triangles.iter().filter(is_met));
        hits.sort_by(|a, b| depth(b).total_cmp(&depth(a)));
        hits.into_iter().fold(Vec4::ZERO, |behind, hit| {
            let color = baked.color(hit, Vec3::splat(1.0 / 3.0));
            let light = (1.0 + hit.mesh.vertices[hit.corners[0]].normal().y) / 2.0;
            let alpha = if hit.material.alpha_mode == AlphaMode::Blend { color.w } else { 1.0 };
            behind.lerp((color * light).with_w(1.0), alpha)
        })
    };
    (0..RAYS).map(seen).sum::<Vec4>() / RAYS as f32
}

#[test]
fn the_lods_reach_down_to_a_dozen_triangles_and_need_no_texture() {
    for (scene, most_materials) in
        [(town(true), 2), (town(false), 2), (hills(), 1), (orchard(48, DVec3::ZERO), 2)]
    {
        let baked = Baked::new(&scene, &BakeOptions::default());
        let (lods, size) =
            (&baked.report.whole_world, baked.report.info.bounds.size().max_element() as f32);
        // An error is 1.5 pixels wide, so the world is then 3.
        let at_three_pixels = lods.iter().rfind(|lod| lod.error <= size / 2.0).unwrap();
        assert!(at_three_pixels.triangles <= 12 && lods.len() >= 4, "{lods:?}");
        assert!(lods.iter().all(|lod| lod.materials <= most_materials), "{lods:?}");
        assert!(lods[0].error >= size / 96.0, "it would show in the overview: {lods:?}");
        // No more than a grid whose cells are as wide as the error.
        let most = |error: f32| 12_f32.max(2.0 * (size / error).ceil().powi(2));
        assert!(lods.iter().all(|lod| lod.triangles as f32 <= most(lod.error)), "{lods:?}");
        assert_eq!(baked.whole_world()[0][0].mesh.textures().count(), 0);
    }
}

#[test]
fn each_lod_is_within_its_error_of_the_source_and_the_source_of_it() {
    let mut with_tower = town(true);
    let tower = add_house(&mut with_tower, 12.0, 90.0);
    place(&mut with_tower, tower, DVec3::new(100.0, GROUND_HEIGHT, 250.0));
    for scene in [with_tower, hills()] {
        let baked = Baked::new(&scene, &BakeOptions::default());
        let source = source(&baked);
        let highest = source.iter().flat_map(|it| it.points).max_by(|a, b| a.y.total_cmp(&b.y));
        let points = Vec::from_iter(source.iter().step_by(41).map(Triangle::centre).chain(highest));
        for lod in baked.whole_world() {
            let error = lod[0].error;
            let is_near =
                |to: &[Triangle], point| to.iter().any(|it| it.distance_to(point) <= error);
            assert!(points.iter().all(|&point| is_near(&lod, point)), "{error}");
            let some = lod.iter().step_by(lod.len().div_ceil(40));
            assert!(
                some.flat_map(|it| [it.centre(), it.points[2]]).all(|at| is_near(&source, at)),
                "{error}"
            );
        }
    }
}

#[test]
fn tiles_keep_their_full_rectangle_at_its_height_and_no_proxy_widens_it() {
    let baked = Baked::new(&town(true), &BakeOptions::default());
    let ground = bounds(&source(&baked));
    let has_the_plan = |other: Bounds| {
        [other.min - ground.min, other.max - ground.max]
            .iter()
            .all(|it| it.with_y(0.0).length() < 1e-3)
    };
    assert!(has_the_plan(baked.report.info.bounds), "{:?}", baked.report.info.bounds);
    assert!(has_the_plan(bounds(&baked.coarsest())), "{:?}", bounds(&baked.coarsest()));
    for mut lod in baked.whole_world() {
        lod.retain(|it| it.points.iter().all(|point| (point.y - GROUND_HEIGHT).abs() < 0.01));
        assert!(
            has_the_plan(bounds(&lod))
                && lod.iter().all(|it| it.material.alpha_mode == AlphaMode::Opaque)
        );
        let area: f64 = lod.iter().map(|triangle| triangle.area().y).sum();
        assert!((area / (ground.size().x * ground.size().z) - 1.0).abs() < 1e-5, "{area}");
    }
}

#[test]
fn no_sky_shows_between_hills_and_a_farther_placement_at_a_coarser_lod() {
    let baked = Baked::new(&hills(), &BakeOptions::default());
    assert!(
        (baked.report.info.bounds.size().x - 256.0).abs() < 0.01,
        "{:?}",
        baked.report.info.bounds
    );
    let levels = Vec::from_iter([source(&baked)].into_iter().chain(baked.whole_world()));
    for (pair, ray) in levels.windows(2).flat_map(|pair| (0..400).map(move |ray| (pair, ray))) {
        // A point in the plane between the two, and a ray that comes down to it over the nearer.
        let outward = [DVec3::X, DVec3::Z, DVec3::NEG_X, DVec3::NEG_Z][ray as usize % 4];
        let along = outward.cross(DVec3::Y) * (random(ray, 1) - 0.5) * 250.0;
        let point = outward * 128.0 + along + DVec3::Y * (random(ray, 2) - 0.5) * 30.0;
        let direction = outward - DVec3::Y * 2.0;
        let stops = |lod: &[Triangle], point| lod.iter().any(|it| it.stops(point, direction));
        assert!(
            stops(&pair[1], point - outward * 256.0) || stops(&pair[0], point),
            "{point}, {}",
            pair[1][0].error
        );
    }
}

#[test]
fn each_lod_has_the_colour_and_mass_of_the_town_with_or_without_ground() {
    for has_tiles in [true, false] {
        let baked = Baked::new(&town(has_tiles), &BakeOptions::default());
        let (source, lods) = (source(&baked), baked.whole_world());
        let [slanted, low] = [35.0, 15.0].map(|degrees| picture(&baked, &source, degrees));
        for lod in &lods {
            let seen = picture(&baked, lod, 35.0);
            assert!(seen.abs_diff_eq(slanted, 0.05), "{seen} for {slanted} at {}", lod[0].error);
        }
        // From low down, the walls hide much of the rest.
        let seen = picture(&baked, &lods[0], 15.0);
        assert!(
            low.x > slanted.x + 0.08 && seen.distance(low) < slanted.distance(low) / 2.0,
            "{seen}, {low}, {slanted}"
        );
    }
}

#[test]
fn colours_stay_where_they_belong() {
    let mut scene = Scene::new();
    let tiles = [Vec3::X, Vec3::Z].map(|color| {
        let material = colored(&mut scene, color);
        mesh(&mut scene, square(4.0, material))
    });
    lattice(64, 4.0).for_each(|at| place(&mut scene, tiles[usize::from(at.x >= 100.0)], at));
    let baked = Baked::new(&scene, &BakeOptions::default());
    for triangle in baked.whole_world().iter().flatten() {
        let (color, beyond) =
            (baked.color(triangle, Vec3::splat(1.0 / 3.0)), triangle.centre().x - 100.0);
        let own = if beyond < 0.0 { color.x } else { color.z };
        assert!(
            own > 0.8 || beyond.abs() < 2.0 * triangle.error,
            "{color} at {beyond}, {}",
            triangle.error
        );
    }
}

/// The most that a LOD's error can be. The triangle budget understates that of a flat world's finer
/// LODs, which here are those under 20 m, by up to three times.
fn greatest_error(lod: &[Triangle]) -> f64 {
    lod[0].error * if lod[0].error < 20.0 { 3.0 } else { 1.0 }
}

#[test]
fn each_lod_names_nearby_objects_and_keeps_those_apart_that_are_longer_than_its_error() {
    let mut scene = town(true);
    let (tower, foot) =
        (ObjectId(scene.objects().len() as u32), DVec3::new(100.0, GROUND_HEIGHT, 250.0));
    let tall = add_house(&mut scene, 12.0, 90.0);
    place(&mut scene, tall, foot);
    let baked = Baked::new(&scene, &BakeOptions::default());
    for lod in baked.whole_world() {
        let error = greatest_error(&lod);
        for triangle in &lod {
            let named = owners(triangle);
            for at in named.iter().map(|id| scene.objects()[id.index()].world_from_mesh.translation)
            {
                let away = (triangle.centre() - at).with_y(0.0).abs().max_element();
                assert!(away <= 8.0 * error + PLOT, "{away} at {error}");
            }
            let is_high = triangle.points.iter().any(|point| point.y > GROUND_HEIGHT + error);
            assert!(
                error >= 90.0 || named == [tower].into() || !(is_high || named.contains(&tower))
            );
        }
        assert!(error >= 90.0 || lod.iter().any(|triangle| owners(triangle) == [tower].into()));
    }
}

#[test]
fn a_world_that_is_not_flat_keeps_its_shape_and_colour() {
    let mut scene = Scene::new();
    let green = colored(&mut scene, Vec3::new(0.1, 0.5, 0.2));
    let rock = mesh(&mut scene, ball(2.0, 8, green));
    for index in 0..2000 {
        place(&mut scene, rock, DVec3::from([1, 2, 3].map(|salt| random(index, salt))) * 200.0);
    }
    let baked = Baked::new(&scene, &BakeOptions::default());
    let lods = baked.whole_world();
    assert!(lods.len() >= 2 && lods.last().unwrap().len() <= 24, "{:?}", baked.report);
    for lod in &lods {
        // So sparse a world keeps its budget only with boxes that stand for many rocks each.
        let error = if lod.len() > 200 { 200.0 / (lod.len() as f64 / 12.0).cbrt() } else { 200.0 };
        for rock in scene.objects().iter().step_by(50).map(|it| it.world_from_mesh.translation) {
            assert!(lod.iter().any(|it| it.distance_to(rock) <= error + 2.0), "{rock} at {error}");
        }
        let is_green = |it: &Triangle| {
            baked
                .color(it, Vec3::X)
                .truncate()
                .normalize()
                .abs_diff_eq(Vec3::new(0.1, 0.5, 0.2).normalize(), 0.02)
        };
        assert!(lod.iter().all(is_green));
    }
}

#[test]
fn there_is_no_node_where_it_would_not_pay_or_the_options_forbid_it() {
    for per_side in [1, 2] {
        let baked = Baked::new(&orchard(per_side, DVec3::ZERO), &BakeOptions::default());
        assert!(baked.report.levels.is_empty() && baked.report.info.nodes == 1);
    }
    let scene = orchard(32, DVec3::ZERO);
    let levels = Baked::new(&scene, &BakeOptions::default()).report.levels.len() as u32;
    for most in [levels - 1, levels] {
        let report =
            Baked::new(&scene, &options(|options| options.merged_levels = Some(most))).report;
        assert_eq!(
            (report.levels.len() as u32, report.whole_world.is_empty()),
            (most, most < levels)
        );
    }
    let report = Baked::new(&scene, &options(|options| options.whole_world = false)).report;
    assert_eq!((report.levels.len() as u32, report.whole_world.len()), (levels - 1, 0));
}

#[test]
fn an_object_that_is_never_merged_stays_beside_the_node() {
    let mut scene = town(true);
    let tower = add_house(&mut scene, 12.0, 90.0);
    place(&mut scene, tower, DVec3::new(100.0, GROUND_HEIGHT, 250.0));
    let baked = Baked::new(&scene, &options(|options| options.max_object_metres = 50.0));
    assert_eq!(baked.lists[0].objects().len(), 1);
    assert!(baked.whole_world().iter().all(|lod| bounds(lod).max.y < GROUND_HEIGHT + 6.1));
}
