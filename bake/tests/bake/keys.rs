//! Keys that find an object again after its scene was edited.

use std::collections::BTreeSet;

use farfield_bake::{ImportOptions, Object, Scene};
use farfield_core::ObjectId;
use farfield_core::file::{ObjectKey, ObjectKeys};
use glam::{DAffine3, DVec3, Vec3};
use serde_json::{Value, json};

use crate::collision::{add_nodes, import_nodes, world_of};
use crate::scenes::{colored, grid, mesh, square};

fn keys_of(scene: &Scene) -> ObjectKeys {
    let keys = world_of(scene).read_keys().unwrap();
    let all = (0..scene.objects().len() as u32).map(|id| keys.key(ObjectId(id)).unwrap());
    assert_eq!(BTreeSet::from_iter(all).len(), scene.objects().len());
    keys
}

/// For each object of the first scene, the object of the second that its key finds.
fn survivors(before: &Scene, after: &Scene) -> Vec<Option<u32>> {
    let (old, new) = (keys_of(before), keys_of(after));
    let find = |id| {
        let key = old.key(ObjectId(id)).unwrap();
        assert_eq!(old.object(key), Some(ObjectId(id)));
        Some(new.object(key.to_string().parse().unwrap())?.0)
    };
    (0..before.objects().len() as u32).map(find).collect()
}

/// A name that starts with `#` is an id.
fn scene_of(objects: &[(&str, f64)]) -> Scene {
    let mut scene = Scene::new();
    let grey = colored(&mut scene, Vec3::ONE);
    let floor = mesh(&mut scene, square(1.0, grey));
    for (index, &(name, x)) in objects.iter().enumerate() {
        let mut object = Object::new(floor, DAffine3::from_translation(DVec3::X * x)).named(name);
        if let Some(id) = name.strip_prefix('#') {
            (object.stable_id, object.name) = (Some(id.into()), format!("renamed {index}"));
        }
        scene.add_object(object).unwrap();
    }
    scene
}

#[test]
fn unique_names_and_ids_survive_moves_and_namesakes_survive_each_other() {
    let before = scene_of(&[
        ("Gate", 0.0),
        ("#keep", 1.0),
        ("Tree", 2.0),
        ("Tree", 3.0),
        ("Tree", 4.0),
        ("", 5.0),
        ("", 6.0),
        ("Hut", 7.0),
        ("Hut", 8.0),
        ("Well", 9.0),
    ]);
    let after = scene_of(&[
        ("Mill", 9.0),
        ("Hut", 8.0),
        ("", 6.0),
        ("Tree", 4.000_01),
        ("Tree", 30.0),
        ("Tree", 1.999_99),
        ("#keep", -50.0),
        ("Gate", 70.0),
    ]);
    let expected = [Some(7), Some(6), Some(5), None, Some(3), None, Some(2), None, Some(1), None];
    assert_eq!(survivors(&before, &after), expected);
    assert_eq!(keys_of(&after).object(ObjectKey::of_id("keep")), Some(ObjectId(6)));
    assert_eq!(keys_of(&after).key(ObjectId(7)), keys_of(&before).key(ObjectId(0)));
}

#[test]
fn objects_that_are_alike_in_every_way_go_by_their_order() {
    let twins = scene_of(&[("Tree", 1.0), ("#a", 1.0), ("Tree", 1.0), ("#a", 2.0)]);
    assert_eq!(survivors(&twins, &twins), [0, 1, 2, 3].map(Some));
}

#[test]
fn namesakes_at_one_origin_are_told_apart_by_their_vertices() {
    let flattened = |places: &[f32]| {
        let mut scene = Scene::new();
        let grey = colored(&mut scene, Vec3::ONE);
        for &x in places {
            let rock = mesh(&mut scene, grid(1, grey, |uv| (uv - 0.5).extend(x)));
            scene.add_object(Object::new(rock, DAffine3::IDENTITY)).unwrap();
        }
        scene
    };
    let found = survivors(&flattened(&[1.0, 2.0, 3.0]), &flattened(&[3.0, 1.0]));
    assert_eq!(found, [Some(1), None, Some(0)]);
    // The first rock's middle is the origin, which the survivor now goes by.
    let (both, one) = (flattened(&[0.0, 2.0]), flattened(&[2.0]));
    assert_eq!(survivors(&both, &one), [None, Some(0)]);
    // An origin that two have come to share finds neither.
    assert_eq!(survivors(&one, &both), [None]);
}

#[test]
fn a_nameless_child_leaves_its_parent_its_key() {
    let import = |children: &[usize], x: f64| {
        let nodes = json!([
            {"name": "Inn", "mesh": 0, "children": children, "translation": [x, 0, 0]},
            {"mesh": 1, "children": [2], "extras": {"farfield_id": "gate"}},
            {"mesh": 1},
            {"mesh": 1},
        ]);
        import_nodes(nodes, &ImportOptions::default())
    };
    let (alone, parent) = (import(&[], 0.0), import(&[3], 5.0));
    assert_eq!(survivors(&alone, &parent), [Some(0), Some(2), Some(3), None]);
    assert_eq!(keys_of(&parent).key(ObjectId(2)), Some(ObjectKey::of_id("gate")));
}

#[test]
fn an_empty_nodes_id_goes_to_the_only_object_beneath_it() {
    let import = |children: &[usize]| {
        let nodes = json!([
            {"name": "Gate", "children": children, "extras": {"farfield_id": "gate"}},
            {"name": "Gate_LOD0", "mesh": 0},
            {"name": "Gate_LOD1", "mesh": 0},
            {"name": "UCX_Gate", "mesh": 0},
            {"name": "Torch", "mesh": 0},
        ]);
        let mut scene = Scene::new();
        let warnings = add_nodes(&mut scene, nodes, &ImportOptions::default());
        let gate = scene.objects().iter().position(|it| it.name == "Gate_LOD0").unwrap();
        (keys_of(&scene), ObjectId(gate as u32), warnings)
    };
    let (alone, gate, warnings) = import(&[1, 2, 3]);
    assert_eq!((alone.key(gate), warnings), (Some(ObjectKey::of_id("gate")), Vec::new()));

    let (shared, earlier_gate, warnings) = import(&[1, 2, 3, 4]);
    assert_eq!(shared.object(ObjectKey::of_id("gate")), None);
    assert!(matches!(&warnings[..], [it] if it.contains(r#"node 0 "Gate" names no object"#)));
    assert_eq!(alone.object(shared.key(earlier_gate).unwrap()), Some(gate));
}

#[test]
fn a_repeated_id_gets_a_warning_that_names_its_nodes() {
    let node = |name, id| json!({"name": name, "mesh": 0, "extras": {"farfield_id": id}});
    let (mut scene, options) = (Scene::new(), ImportOptions::default());
    let nodes = json!([node("Hut", "a"), node("Well", "b"), node("Hut.001", "a")]);
    let warnings = add_nodes(&mut scene, nodes, &options);
    let expected = r#""a" of node 0 "Hut" and node 2 "Hut.001" names 2 objects"#;
    assert!(matches!(&warnings[..], [it] if it.contains(expected)), "{warnings:?}");

    let warnings = add_nodes(&mut scene, json!([node("Mill", "b")]), &options);
    let expected = r#""b" of node 0 "Mill" names 2 objects, counting those from before"#;
    assert!(matches!(&warnings[..], [it] if it.contains(expected)), "{warnings:?}");
}

#[test]
fn imported_objects_go_by_their_paths_which_start_anew_at_an_id() {
    let import = |nodes: Value| import_nodes(nodes, &ImportOptions::default());
    let before = import(json!([
        {"name": "Inn", "children": [1, 2]},
        {"name": "Door", "mesh": 0},
        {"mesh": 0},
        {"name": "Barn", "children": [4], "extras": {"farfield_id": 17}},
        {"name": "Door", "mesh": 0},
        {"name": "Door", "mesh": 0, "extras": {"farfield_id": "north gate"}},
    ]));
    let after = import(json!([
        {"name": "Walls", "children": [1, 2], "extras": "a note"},
        {"name": "Gate", "mesh": 0, "extras": {"farfield_id": "north gate"}},
        {"name": "Stable", "children": [3], "extras": {"farfield_id": 17}},
        {"name": "Door", "mesh": 0},
        {"name": "Inn (1)", "children": [5]},
        {"name": "Door", "mesh": 0},
        {"name": "Inn", "children": [7, 8], "translation": [90, 0, 0]},
        {"mesh": 0},
        {"name": "Door", "mesh": 0},
    ]));
    assert_eq!(survivors(&before, &after), [4, 3, 1, 0].map(Some));
}

/// Saved games hold these numbers, so they can never change. They come from Python's `xxhash`.
#[test]
fn keys_are_the_documented_hashes() {
    let keys = keys_of(&scene_of(&[("Gate", 0.0), ("#keep", 1.0), ("Tree", 2.0), ("Tree", -3.0)]));
    let found = [0, 1, 2, 3].map(|id| keys.key(ObjectId(id)).unwrap().to_string());
    assert_eq!(
        found,
        ["69447664999785b2", "46117405e5f6bd85", "7cca2789adda7568", "07420ea70ee8f4f6"]
    );
}
