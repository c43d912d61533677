//! Rays and ground in baked worlds, and the colliders that replace drawn meshes.

use std::f32::consts::FRAC_PI_2;

use farfield_bake::{BakeOptions, Heightmap, ImportOptions, Object, Scene, TerrainOptions};
use farfield_core::collision::{CollisionError, CollisionScene, Ray, Target, Walkable};
use farfield_core::file::World;
use farfield_core::{Bounds, ObjectId, Placement};
use farfield_jobs::Jobs;
use glam::{DAffine3, DQuat, DVec3, Quat, Vec3, dvec3, vec3};
use serde_json::{Value, json};

use crate::baked::Baked;
use crate::gltf::{triangle, write_triangle_data};
use crate::scenes::{ball, colored, grid, hash, lattice, material, mesh, options, place, square};

pub(crate) fn world_of(scene: &Scene) -> World {
    world_with(scene, &options(|options| options.merged_levels = Some(0)))
}

fn world_with(scene: &Scene, options: &BakeOptions) -> World {
    World::from_source(Baked::new(scene, options).file).unwrap()
}

fn placed(world: &World, region: Bounds) -> CollisionScene {
    let (mut scene, read) =
        (CollisionScene::new(), world.read_collision_within(&Jobs::new(2), region));
    scene.add_placement(&read.unwrap(), Placement::default()).unwrap();
    scene
}

fn down(x: f64, z: f64) -> Ray {
    Ray::new(dvec3(x, 100.0, z), DVec3::NEG_Y)
}

/// A number from 0 to 1.
fn share(x: u32, y: u32) -> f64 {
    f64::from(hash(x, y)) / f64::from(1 << 24)
}

#[test]
fn each_placement_is_hit_where_it_stands_and_hides_its_own_objects() {
    let mut source = Scene::new();
    let grey = colored(&mut source, Vec3::ONE);
    let floor = mesh(&mut source, square(2.0, grey));
    place(&mut source, floor, DVec3::ZERO);
    let mirrored = DAffine3::from_translation(dvec3(2.0, 3.0, 0.0))
        * DAffine3::from_scale(dvec3(-1.0, 1.0, 1.0));
    let mut upper = Object::new(floor, mirrored);
    upper.layers = 2;
    let upper = source.add_object(upper).unwrap();
    let house = world_of(&source).read_collision(&Jobs::new(1)).unwrap();

    let (mut scene, far) = (CollisionScene::new(), dvec3(7e9, 50.0, -3e9));
    let first = scene.add_placement(&house, Placement::default()).unwrap();
    let turned =
        Placement { translation: far, rotation: Quat::from_rotation_y(FRAC_PI_2), scale: 4.0 };
    let second = scene.add_placement(&house, turned).unwrap();
    let (above, walkable) = (far + dvec3(7.0, 20.0, -1.0), Walkable::default());
    let foot = scene.ground_below(above, &walkable).unwrap();
    assert_eq!(foot.target, Target::Object(second, upper));
    assert!((foot.distance - 8.0).abs() < 1e-4 && foot.normal.abs_diff_eq(Vec3::Y, 1e-6));
    let ball = scene.cast(&Ray::new(above, DVec3::NEG_Y).with_radius(0.5)).unwrap();
    assert!((ball.distance - 7.5).abs() < 1e-4 && ball.position.distance(foot.position) < 1e-4);
    let height = |scene: &CollisionScene, ray| scene.cast(&ray).map(|hit| hit.position.y.round());
    assert_eq!(height(&scene, down(1.0, 1.0).in_layers(1)), Some(0.0));

    scene.set_hidden_in(second, upper, true).unwrap();
    scene.insert_placement(second, &house, turned).unwrap();
    assert_eq!(Vec::from_iter(scene.hidden_objects(second)), [upper]);
    let rays = [down(1.0, 1.0), down(above.x, above.z)];
    assert_eq!(rays.map(|ray| height(&scene, ray)), [Some(3.0), Some(50.0)]);
    assert_eq!(scene.shapes_within(Bounds::EVERYWHERE, u32::MAX).len(), 3);

    // The hidden floor comes back as a body, a metre higher.
    let mut body = scene.body_of(second, upper).unwrap();
    body.transform.translation.y += 1.0;
    scene.bodies_mut().add(body).unwrap();
    scene
        .move_placement(first, Placement { translation: DVec3::Y, ..Placement::default() })
        .unwrap();
    assert_eq!(rays.map(|ray| height(&scene, ray)), [Some(4.0), Some(63.0)]);

    let unknown = ObjectId(2);
    assert_eq!(
        scene.set_hidden_in(first, unknown, true),
        Err(CollisionError::UnknownObject(unknown))
    );
    assert!(scene.remove_placement(first) && scene.cast(&rays[0]).is_none());
    let stale = Err(CollisionError::UnknownPlacement);
    assert_eq!(scene.insert_placement(first, &house, turned), stale);
    let third = scene.add_placement(&house, Placement::default()).unwrap();
    assert_eq!(scene.set_hidden_in(first, upper, true), stale);
    assert_eq!(scene.insert_placement(first, &house, turned), stale);
    assert_eq!(Vec::from_iter(scene.placements()), [third, second]);

    // A scene that takes its ids from another may skip some, but cannot go back.
    let mut follower = CollisionScene::new();
    let outcomes = [first, third, first].map(|id| follower.insert_placement(id, &house, turned));
    assert_eq!(outcomes, [Ok(()), Ok(()), stale]);
    assert_eq!(Vec::from_iter(follower.placements()), [third]);
}

#[test]
fn a_region_gives_the_whole_worlds_answers_from_less_memory() {
    let mut source = Scene::new();
    let grey = colored(&mut source, Vec3::ONE);
    let tree = mesh(&mut source, ball(1.0, 8, grey));
    lattice(24, 4.0).for_each(|at| place(&mut source, tree, at));
    let world = world_with(&source, &options(|options| options.partition.cell_objects = 16));
    assert!(world.info().nodes > 4);
    let region = Bounds { min: dvec3(20.5, -2.0, 30.0), max: dvec3(40.0, 2.0, 43.5) };
    let (whole, part) = (placed(&world, Bounds::EVERYWHERE), placed(&world, region));

    let point = |at, salt: u32| {
        region.min + region.size() * DVec3::from([0, 1, 2].map(|axis| share(at, salt + axis)))
    };
    let rays = (0..300).map(|at| Ray::between(point(at, 0), point(at, 3)));
    let hits = rays.filter_map(|ray| {
        assert_eq!(whole.cast(&ray), part.cast(&ray));
        whole.cast(&ray)
    });
    let on_its_ball = hits.inspect(|hit| {
        let centre = lattice(24, 4.0).nth(hit.object().unwrap().index()).unwrap();
        assert!((0.9..1.001).contains(&hit.position.distance(centre)), "{hit:?}");
    });
    assert!(on_its_ball.count() > 100);
    let count = |scene: &CollisionScene| scene.shapes_within(Bounds::EVERYWHERE, 1).len();
    assert_eq!((count(&whole), count(&part)), (24 * 24, 6 * 4));
    let nowhere = placed(&world, Bounds::around([DVec3::splat(-50.0)]));
    assert_eq!((count(&nowhere), nowhere.cast(&down(0.0, 0.0))), (0, None));
}

#[test]
fn terrain_is_hit_at_its_drawn_triangles_however_borders_are_thinned() {
    for (cells, border) in [(64, None), (12, Some(5))] {
        let heights = (0..83 * 11).map(|at| 3.0 * share(at, 0) as f32).collect();
        let (mut source, mut terrain) = (Scene::new(), TerrainOptions::default());
        (terrain.chunk_cells, terrain.border_vertices) = (cells, border);
        (terrain.sample_metres, terrain.origin) = (Some(1.37), dvec3(5e6, 20.0, 0.0));
        source.add_terrain(&Heightmap::new(83, 11, heights).unwrap(), &terrain).unwrap();
        let baked = Baked::new(&source, &options(|options| options.merged_levels = Some(0)));
        let scene = placed(&World::from_source(baked.file.clone()).unwrap(), Bounds::EVERYWHERE);

        let pieces = baked.objects(0);
        for triangle in pieces.iter().flatten().filter(|triangle| triangle.area().y > 0.0) {
            for point in triangle.points.into_iter().chain([triangle.at(vec3(0.6, 0.3, 0.1))]) {
                let hit = scene.cast(&down(point.x, point.z)).unwrap();
                assert!(hit.position.distance(point) < 2e-3, "{point}: {hit:?}");
            }
        }
        let copied = scene.triangles_within(Bounds::EVERYWHERE, 1);
        assert_eq!(copied.triangles.len() as u64, source.triangle_count());
    }
}

#[test]
fn no_ray_passes_between_the_pieces_of_a_split_mesh() {
    let mut source = Scene::new();
    let grey = colored(&mut source, Vec3::ONE);
    let hills = grid(24, grey, |uv| vec3(uv.x, (uv.x * 9.0).sin() * uv.y / 20.0, uv.y) * 377.7);
    let turn = DQuat::from_rotation_y(0.7);
    let transform = DAffine3::from_rotation_translation(turn, dvec3(1234.567, 0.0, 7654.321));
    let hills = mesh(&mut source, hills);
    source.add_object(Object::new(hills, transform)).unwrap();
    let split = options(|it| (it.piece_triangles, it.merged_levels) = (64, Some(0)));
    let baked = Baked::new(&source, &split);
    let scene = placed(&World::from_source(baked.file.clone()).unwrap(), Bounds::EVERYWHERE);

    let pieces = baked.objects(0);
    assert!(pieces.len() >= 18);
    for (triangle, at) in pieces.iter().flatten().zip(0..) {
        let [a, b, c] = triangle.points;
        for point in [a, a.lerp(b, share(at, 0)), b.lerp(c, share(at, 1)), c.lerp(a, share(at, 2))]
        {
            let own = transform.inverse().transform_point3(point);
            if own.x.min(own.z) > 1.0 && own.x.max(own.z) < 376.0 {
                let slant = dvec3(share(at, 3) - 0.5, 1.0, share(at, 4) - 0.5);
                assert!(scene.is_blocked(&Ray::between(point + slant, point - slant)), "{point}");
            }
        }
    }
    let (world, _) = scene.placement(scene.placements().next().unwrap()).unwrap();
    let whole = world.body_of(ObjectId(0)).unwrap();
    assert_eq!(whole.shape.to_triangles().1.len(), 2 * 24 * 24);
    assert!(whole.transform.abs_diff_eq(transform, 1e-4));
}

#[test]
fn ground_has_no_cracks_between_tiles_and_takes_the_backs_of_double_sided_meshes() {
    let mut source = Scene::new();
    let plain = colored(&mut source, Vec3::ONE);
    let double = material(&mut source, |material| material.double_sided = true);
    // Quantizing makes this side 0.02 mm shorter.
    let tile = mesh(&mut source, square(3.30007, plain));
    lattice(3, 3.30007).for_each(|at| place(&mut source, tile, at));
    for (material, x) in [(plain, 20.0), (double, 30.0)] {
        let sheet = mesh(&mut source, grid(1, material, |uv| vec3(uv.y, 0.0, uv.x)));
        place(&mut source, sheet, DVec3::X * x);
    }
    let scene = placed(&world_of(&source), Bounds::EVERYWHERE);
    let is_ground = |x, z| scene.ground_below(dvec3(x, 0.0, z), &Walkable::default()).is_some();
    assert!((-50..50).map(|step| 3.30007 + f64::from(step) * 2e-6).all(|at| is_ground(at, at)));
    assert_eq!([9.91, 20.5, 30.5].map(|x| is_ground(x, 0.5)), [false, false, true]);
}

#[test]
fn colliders_replace_drawn_meshes_and_go_with_their_object() {
    let mut source = Scene::new();
    let grey = colored(&mut source, Vec3::ONE);
    let (floor, at) =
        (mesh(&mut source, square(2.0, grey)), |x, y| DAffine3::from_translation(dvec3(x, y, 0.0)));
    let [plain, table, grass, barrier] = [0, 1, 2, 3].map(|index| {
        let mut object = Object::new(floor, at(f64::from(index) * 10.0, 5.0));
        (object.collides, object.is_drawn) = (index != 2, index != 3);
        source.add_object(object).unwrap()
    });
    for (object, x, y) in [(table, 10.0, 1.0), (table, 13.0, 2.0), (barrier, 500.0, 3.0)] {
        source.add_collider(object, floor, at(x, y)).unwrap();
    }
    assert!(source.add_collider(ObjectId(4), floor, DAffine3::IDENTITY).is_err());
    assert!(source.add_collider(table, floor, DAffine3::NAN).is_err());

    let world = world_of(&source);
    let mut scene = placed(&world, Bounds::EVERYWHERE);
    let found = |scene: &CollisionScene, x| {
        scene.cast(&down(x, 1.0)).map(|hit| (hit.object().unwrap(), hit.position.y.round()))
    };
    let expected = [(plain, 5.0), (table, 1.0), (table, 2.0), (barrier, 3.0)].map(Some);
    assert_eq!([1.0, 11.0, 14.0, 501.0].map(|x| found(&scene, x)), expected);
    assert_eq!([21.0, 31.0].map(|x| found(&scene, x)), [None; 2]);
    let region = placed(&world, Bounds::around([dvec3(501.0, 3.0, 1.0)]));
    assert_eq!([501.0, 11.0].map(|x| found(&region, x)), [expected[3], None]);

    let placement = scene.placements().next().unwrap();
    let body = scene.body_of(placement, table).unwrap();
    let own = Bounds { min: dvec3(0.0, -4.0, 0.0), max: dvec3(5.0, -3.0, 2.0) };
    assert_eq!((body.transform, body.shape.bounds()), (at(10.0, 5.0), own));
    assert_eq!(scene.body_of(placement, grass), Err(CollisionError::NoShape(grass)));
    scene.set_hidden_in(placement, table, true).unwrap();
    assert_eq!([11.0, 14.0].map(|x| found(&scene, x)), [None; 2]);
}

/// Imports nodes that place one upright triangle. Those that are nobody's child are the roots.
pub(crate) fn import_nodes(nodes: Value, options: &ImportOptions) -> Scene {
    let mut scene = Scene::new();
    add_nodes(&mut scene, nodes, options);
    scene
}

/// Returns the warnings. Mesh 0 has a name, and mesh 1 has none.
pub(crate) fn add_nodes(scene: &mut Scene, nodes: Value, options: &ImportOptions) -> Vec<String> {
    let (folder, mut file) = (tempfile::tempdir().unwrap(), triangle());
    file["nodes"] = nodes;
    let nameless = json!({"primitives": file["meshes"][0]["primitives"]});
    file["meshes"].as_array_mut().unwrap().push(nameless);
    file.as_object_mut().unwrap().remove("scenes");
    write_triangle_data(folder.path());
    let path = folder.path().join("scene.gltf");
    std::fs::write(&path, file.to_string()).unwrap();
    scene.import_gltf_with(path, options).unwrap().warnings
}

/// For each shape that collides, its object's name and id and the X of its own origin.
fn owners(nodes: Value, options: &ImportOptions) -> Vec<String> {
    let source = import_nodes(nodes, options);
    let scene = placed(&world_of(&source), Bounds::EVERYWHERE);
    let mut found = Vec::from_iter(scene.shapes_within(Bounds::EVERYWHERE, 1).iter().map(|it| {
        let Target::Object(_, id) = it.target else { unreachable!() };
        (it.shape.bounds().transformed(it.transform).min.x.round() as i32, id)
    }));
    found.sort();
    let describe =
        |&(x, id): &(_, ObjectId)| format!("{x}: {} {id}", source.objects()[id.index()].name);
    found.iter().map(describe).collect()
}

fn node(name: &str, x: f64, children: &[usize]) -> Value {
    json!({"name": name, "mesh": 0, "translation": [x, 0, 0], "children": children})
}

#[test]
fn a_collision_mesh_goes_to_the_nearest_object_that_it_is_named_after() {
    let nodes = json!([
        node("Wall", 0.0, &[]),
        node("Wall", 20.0, &[]),
        node("Wall_01", 40.0, &[]),
        node("Crate", 60.0, &[]),
        node("Crate.001", 62.0, &[]),
        node("UCX_Wall_02", 21.0, &[]),
        node("UCX_Wall_03", 22.0, &[]),
        node("UBX_Wall_01", 41.0, &[]),
        node("Crate_collider.001", 59.0, &[]),
        node("Fence-colonly", 80.0, &[]),
    ]);
    let mut options = ImportOptions::default();
    let walls = ["0: Wall 0", "21: Wall 1", "22: Wall 1", "41: Wall_01 2"];
    let others = ["59: Crate.001 4", "60: Crate 3", "80: Fence-colonly 9"];
    assert_eq!(owners(nodes.clone(), &options), [&walls[..], &others].concat());
    options.exclude = vec!["Wall*".into()];
    assert_eq!(owners(nodes.clone(), &options), others);
    (options.exclude, options.draw_colliders) = (Vec::new(), true);
    assert_eq!(owners(nodes, &options).len(), 10);
}

#[test]
fn a_collision_mesh_with_no_namesake_goes_by_its_place_in_the_tree() {
    let invisible = json!({"KHR_node_visibility": {"visible": false}});
    let nodes = json!([
        node("House", 0.0, &[1, 3]),
        {"name": "Colliders", "children": [2], "extensions": invisible},
        node("Box", 1.0, &[]),
        node("Barrier-colonly", 2.0, &[]),
        {"name": "Prefab", "children": [5, 6]},
        node("Model", 10.0, &[]),
        node("Collider", 11.0, &[]),
        node("Hull_collision", 20.0, &[8]),
        node("Cart", 1.0, &[]),
        node("Oak_LOD0", 30.0, &[11]),
        node("Oak_LOD1", 30.0, &[]),
        node("UCX_Trunk", 1.0, &[]),
        {"name": "Meadow", "children": [13], "extras": {"farfield_collides": false}},
        node("Grass", 40.0, &[]),
        {"name": "Unused", "children": [15], "extensions": invisible},
        node("Ruin_collider", 50.0, &[]),
    ]);
    let expected = ["1: House 0", "2: Barrier-colonly 2", "11: Model 3", "20: Cart 6"];
    let found = owners(nodes, &ImportOptions::default());
    assert_eq!(found[..4], expected);
    assert!(found.len() == 5 && found[4].starts_with("31: Oak_LOD0"), "{found:?}");
}
