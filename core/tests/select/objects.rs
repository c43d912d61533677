//! The list of visible objects, against the rule for one object worked out in `f64`.

use std::collections::{BTreeMap, BTreeSet};

use farfield_core::glam::{DVec3, UVec2};
use farfield_core::select::reference::selectors_by_width;
use farfield_core::select::{
    Forest, Metric, Node, Object, ObjectTable, Policy, SelectError, SelectOptions, Selector, View,
    VisibleObjects,
};
use farfield_core::{Bounds, Camera, NodeId, ObjectId, Placement, Projection};
use farfield_jobs::Jobs;

use crate::random::{Dice, corners, may_see, sees};

/// A random forest, and each object with its node.
fn town(dice: &mut Dice, count: usize) -> (Forest, ObjectTable, Vec<(NodeId, Object)>) {
    let (mut nodes, mut table) = (dice.nodes(count, DVec3::ZERO), ObjectTable::new());
    let mut all = Vec::new();
    for (id, node) in (0..).map(NodeId).zip(&mut nodes) {
        (node.object_error, node.object_size) = (0.0, 0.0);
        let (first, centre) = (all.len(), node.bounds.centre());
        for _ in 0..dice.pick(&[0, 1, 16, 17, 50]) {
            let min = centre + dice.point(40.0);
            let bounds = Bounds { min, max: min + dice.point(20.0).abs() };
            let (lods, error) = (dice.below(8), dice.between(0.01, 1.0));
            let mut object = Object::new(ObjectId(all.len() as u32), bounds)
                .with_lod_errors((1..=lods).map(|lod| error * lod as f32));
            object.layers = dice.pick(&[1, 1, 2]);
            node.include(&object);
            all.push((id, object));
        }
        table.insert(id, &Vec::from_iter(all[first..].iter().map(|held| held.1))).unwrap();
    }
    (Forest::new(&nodes).unwrap(), table, all)
}

/// An object's LOD, or `None` if it vanishes. `nudge` moves it a little nearer or farther.
fn lod(
    object: &Object,
    camera: &Camera,
    placement: &Placement,
    options: &SelectOptions,
    nudge: f64,
) -> Option<u8> {
    let (detail, scale) = (options.object_detail(camera), f64::from(placement.scale));
    let centre = placement.to_affine().transform_point3(object.bounds.centre());
    let across = object.bounds.size().length() * scale;
    let to_sphere = (centre.distance(camera.eye) * (1.0 + nudge) - across / 2.0).max(0.0);
    let distance = if detail.by_distance { to_sphere } else { 1.0 + nudge };
    let will_do = |error: &&f32| distance >= f64::from(**error * detail.lod_factor) * scale;
    let lod = object.lod_errors().iter().filter(will_do).count() as u8;
    (distance <= across * f64::from(detail.cull_factor)).then_some(lod)
}

#[test]
fn the_list_follows_the_rule_for_one_object_at_every_width() {
    let (jobs, mut checked) = (Jobs::new(1), BTreeMap::<Option<u8>, u32>::new());
    for seed in 0..150 {
        let mut dice = Dice::new(seed);
        let (forest, table, objects) = town(&mut dice, 100);
        let (camera, mut options) = (dice.camera(DVec3::ZERO), dice.options());
        options.cull_fraction = dice.pick(&[0.0, 0.01]);
        let (placement, view) = (dice.placement(DVec3::ZERO), View::camera(&camera));
        let lists = selectors_by_width().into_iter().map(|(_, mut selector)| {
            let cut = selector.select(&jobs, &forest, &placement, &[view], &options).unwrap();
            let (opened, mut visible) = (BTreeSet::from_iter(cut.opened()), VisibleObjects::new());
            visible.update(&jobs, &selector, &table, &view).unwrap();
            let list = BTreeMap::from_iter(visible.iter().map(|object| (object.id, object.lod)));
            assert_eq!(list.len(), visible.len());
            (opened, list)
        });
        let lists = Vec::from_iter(lists);
        assert!(lists.iter().all(|list| *list == lists[0]), "seed {seed}: widths differ");

        let (opened, list) = &lists[0];
        for (node, object) in &objects {
            let (listed, corners) =
                (list.get(&object.id).copied(), corners(object.bounds, &placement));
            if !opened.contains(node)
                || object.layers & camera.layers == 0
                || !may_see(&camera, corners)
            {
                assert_eq!(listed, None, "seed {seed}: {object:?}");
            } else if corners.iter().any(|&corner| sees(&camera, corner)) {
                let expected =
                    [-1e-4, 1e-4].map(|by| lod(object, &camera, &placement, &options, by));
                assert!(expected.contains(&listed), "seed {seed}: {object:?} has {listed:?}");
                *checked.entry(listed).or_default() += 1;
            }
        }
    }
    assert!(checked.len() == 9 && checked.values().all(|&count| count > 50), "{checked:?}");
}

#[test]
fn bottom_up_opens_every_node_with_an_object_that_needs_its_finest_lod() {
    let (jobs, mut needy) = (Jobs::new(1), 0);
    for seed in 0..150 {
        let mut dice = Dice::new(seed);
        let (forest, _, objects) = town(&mut dice, 200);
        let (mut camera, mut options) = (dice.camera(DVec3::ZERO), dice.options());
        (camera.layers, options.policy, options.cull_fraction) = (u32::MAX, Policy::BottomUp, 0.0);
        let (placement, mut selector) = (dice.placement(DVec3::ZERO), Selector::new());
        let cut = selector.select(&jobs, &forest, &placement, &[View::around(&camera)], &options);
        let opened = BTreeSet::from_iter(cut.unwrap().opened());
        for (node, object) in objects.iter().filter(|held| !held.1.lod_errors().is_empty()) {
            if lod(object, &camera, &placement, &options, 0.0) == Some(0) {
                assert!(opened.contains(node), "seed {seed}: node {node} hides {object:?}");
                needy += 1;
            }
        }
    }
    assert!(needy > 10_000, "only {needy} objects needed their finest LOD");
}

#[test]
fn a_long_list_has_the_same_order_on_any_threads() {
    let (forest, table, objects) = town(&mut Dice::new(3), 8000);
    let view = View::around(&Camera::looking_at(DVec3::ZERO, DVec3::X, UVec2::ONE));
    let (mut options, mut selector) = (SelectOptions::default(), Selector::new());
    options.full_detail = true;
    selector.select(&Jobs::new(1), &forest, &Placement::default(), &[view], &options).unwrap();
    let order = BTreeMap::from_iter(selector.cut().opened().zip(0..));
    let mut expected =
        Vec::from_iter(objects.iter().map(|(node, object)| (order[node], object.id)));
    expected.sort_unstable();

    let mut visible = VisibleObjects::new();
    for threads in [1, 2, 64] {
        visible.update(&Jobs::new(threads), &selector, &table, &view).unwrap();
        assert!(visible.iter().map(|object| object.id).eq(expected.iter().map(|entry| entry.1)));
        assert!(visible.iter().all(|object| object.lod == 0));
    }
}

#[test]
fn lod_heights_switch_as_stated_and_a_shadow_takes_the_nearest_cameras_lod() {
    // A rod of 2 m fills a half, a tenth and a hundredth of a 90° view at 2, 10 and 100 m.
    let rod = Object::new(ObjectId(9), Bounds { min: DVec3::NEG_Y, max: DVec3::Y });
    let (mut node, mut table) = (Node::new(None, Bounds::EMPTY, f32::INFINITY), ObjectTable::new());
    node.include(&rod);
    table.insert(NodeId(0), &[rod.with_lod_heights([0.5, 0.1])]).unwrap();
    let (forest, mut options) = (Forest::new(&[node]).unwrap(), SelectOptions::default());
    (options.metric, options.cull_fraction) = (Metric::RelativeHeight { fraction: 0.5 }, 0.01);
    let from = |to_sphere: f64| {
        let mut camera = Camera::looking_at(DVec3::Z * (to_sphere + 1.0), DVec3::ZERO, UVec2::ONE);
        camera.projection = Projection::Perspective { fov_y: 90_f32.to_radians(), near: 0.1 };
        View::camera(&camera)
    };
    let cameras = [1.9, 2.1, 9.9, 10.1, 99.0, 101.0].map(from);
    let (jobs, mut selector, mut visible) = (Jobs::new(1), Selector::new(), VisibleObjects::new());
    let mut lod = |views: &[View], view: View| {
        selector.select(&jobs, &forest, &Placement::default(), views, &options).unwrap();
        visible.update(&jobs, &selector, &table, &view).unwrap();
        visible.iter().next().map(|object| object.lod)
    };
    let lods = cameras.map(|view| lod(&cameras, view));
    assert_eq!(lods, [Some(0), Some(1), Some(1), Some(2), Some(2), None]);
    assert_eq!(lod(&cameras[2..], View::shadow(DVec3::ZERO, &[], 1)), Some(1));
}

#[test]
fn a_bad_object_is_named() {
    let good = Object::new(ObjectId(5), Bounds { min: DVec3::ZERO, max: DVec3::ONE });
    let faults = [
        Object::new(ObjectId(5), Bounds::EMPTY),
        good.with_lod_errors([2.0, 1.0]),
        good.with_lod_errors([f32::NAN]),
        good.with_lod_errors([1.0; 8]),
        good.with_lod_heights([-0.5]),
    ];
    for object in faults {
        let result = ObjectTable::new().insert(NodeId(0), &[object]);
        assert!(matches!(result, Err(SelectError::Object(ObjectId(5), _))), "{object:?}");
    }
}
