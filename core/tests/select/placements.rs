//! Many placements and many viewers: each pair has the cut that it would have alone.

use std::collections::{BTreeMap, BTreeSet};

use farfield_core::glam::{DVec3, Quat, UVec2};
use farfield_core::select::reference::divide_viewer;
use farfield_core::select::*;
use farfield_core::{Bounds, Camera, NodeId, Placement, PlacementId};
use farfield_jobs::Jobs;

use crate::random::Dice;

type Nodes = BTreeSet<(PlacementId, NodeId)>;

fn set(nodes: impl Iterator<Item = (PlacementId, NodeId)> + Clone) -> Nodes {
    let set = Nodes::from_iter(nodes.clone());
    assert_eq!(set.len(), nodes.count(), "a node is listed twice");
    set
}

/// A viewer, and a selector for each placement that says what it should find.
#[derive(Default)]
struct Witness {
    alone: BTreeMap<PlacementId, Selector>,
    /// The proxies and the opened nodes of the last call.
    before: [Nodes; 2],
}

impl Witness {
    fn check(
        &mut self,
        land: &PlacedForests,
        cut: &PlacedCut,
        views: &[View],
        options: SelectOptions,
    ) {
        let ([mut proxies, mut opened, mut wanted], jobs) = (<[Nodes; 3]>::default(), Jobs::new(1));
        let mut from_scratch = options;
        from_scratch.coherence = false;
        self.alone.retain(|&id, selector| {
            let Some((forest, placement)) = land.placement(id) else { return false };
            let forest = land.forest(forest).unwrap();
            let cut = selector.select(&jobs, forest, placement, views, &from_scratch).unwrap();
            proxies.extend(cut.proxies().map(|node| (id, node)));
            opened.extend(cut.opened().map(|node| (id, node)));
            wanted.extend(cut.wanted().map(|node| (id, node)));
            true
        });
        assert!(set(cut.proxies()) == proxies && set(cut.opened()) == opened);
        assert!(set(cut.wanted()) == wanted);
        let [old_proxies, old_opened] = &self.before;
        assert!(set(cut.shown()) == &proxies - old_proxies);
        assert!(set(cut.hidden()) == old_proxies - &proxies);
        assert!(set(cut.newly_opened()) == &opened - old_opened);
        assert!(set(cut.no_longer_opened()) == old_opened - &opened);
        assert_eq!(cut.stats().proxies as usize, proxies.len());
        if options.list_ids {
            let lists = cut.lists().unwrap();
            let listed =
                lists.flat_map(|it| it.proxies.iter().map(move |&node| (it.placement, node)));
            assert!(listed.eq(cut.proxies()));
        }
        self.before = [proxies, opened];
    }
}

fn scattered(dice: &mut Dice, middle: DVec3) -> Placement {
    let (rotation, scale) = (dice.rotation(), dice.pick(&[0.002, 0.02, 0.1, 0.5]));
    Placement { translation: middle + dice.point(9000.0), rotation, scale }
}

#[test]
fn each_viewer_has_in_each_placement_the_cut_of_a_lone_selector() {
    let (jobs, mut tested, mut retested) = (Jobs::new(3), 0, 0);
    for seed in 0..24 {
        let (mut dice, mut land) = (Dice::new(seed), PlacedForests::new());
        let middle = dice.pick(&[DVec3::ZERO, DVec3::splat(6.4e6)]);
        let forests = [0, 1, 20, 300, 900].map(|count| {
            let mut nodes = dice.nodes(count, DVec3::ZERO);
            // As in a baked world, where the root has no proxy.
            let roots = nodes.iter_mut().filter(|node| node.parent.is_none() && count > 20);
            roots.for_each(|root| root.error = f32::INFINITY);
            land.add_forest(Forest::new(&nodes).unwrap())
        });
        let mut cameras = [(); 3].map(|()| dice.camera(middle));
        let (mut options, shadow) = (dice.options(), dice.shadow(middle));
        options.full_detail &= seed < 4;
        let (mut viewers, mut witnesses) = (<[Viewer; 3]>::default(), <[Witness; 3]>::default());
        let mut ids = Vec::new();
        for frame in 0..14 {
            // Enough to have the placements sorted anew, with viewers that have seen them before.
            for _ in 0..if frame == 0 { 200 } else { dice.pick(&[0, 0, 1, 70]) } {
                let id =
                    land.add_placement(dice.pick(&forests), scattered(&mut dice, middle)).unwrap();
                witnesses.iter_mut().for_each(|it| _ = it.alone.insert(id, Selector::new()));
                ids.push(id);
            }
            for _ in 0..dice.pick(&[0, 0, 2, 150]) {
                let id = dice.pick(&ids);
                match dice.one_in(5) {
                    true => _ = land.remove_placement(id),
                    false => _ = land.move_placement(id, scattered(&mut dice, middle)),
                }
            }
            if let Some((id, node)) = viewers[0].cut().opened().next().filter(|_| dice.one_in(3)) {
                land.placement(id)
                    .map(|it| it.0)
                    .inspect(|&it| land.set_resident(it, node, false).unwrap());
            }
            options.list_ids ^= dice.one_in(6);
            cameras.iter_mut().for_each(|camera| camera.eye += dice.point(5.0));
            let views = [
                vec![View::around(&cameras[0])],
                vec![View::camera(&cameras[1]), shadow],
                vec![View::camera(&cameras[2]), View::camera(&cameras[0])],
            ];
            for (viewer, views) in viewers.iter_mut().zip(&views) {
                viewer.set_views(views).unwrap();
                divide_viewer(viewer, dice.pick(&[1, 1, 4]));
            }
            retested += land.select(&jobs, &mut viewers, &options).unwrap().retested;
            for ((viewer, witness), views) in viewers.iter().zip(&mut witnesses).zip(&views) {
                witness.check(&land, viewer.cut(), views, options);
                tested += u64::from(viewer.cut().stats().tested);
            }
        }
    }
    assert!(tested > 500_000 && retested < tested * 9 / 10, "{retested} of {tested}");
}

/// A square of houses, 10 m apart. Each opens within 62 m at 1,080 lines.
fn suburb(side: u32) -> (PlacedForests, ForestId) {
    let (mut land, bounds) =
        (PlacedForests::new(), Bounds { min: DVec3::ZERO, max: DVec3::splat(8.0) });
    let house = [Node::new(None, bounds, 0.1), Node::new(Some(NodeId(0)), bounds, 0.0)];
    let house = land.add_forest(Forest::new(&house).unwrap());
    for plot in 0..side * side {
        let translation = DVec3::new((plot % side).into(), 0.0, (plot / side).into()) * 10.0;
        land.add_placement(house, Placement { translation, ..Placement::default() }).unwrap();
    }
    (land, house)
}

fn around(x: f64) -> [View; 1] {
    [View::around(&Camera::looking_at(DVec3::new(x, 2.0, 0.0), DVec3::NEG_ONE, UVec2::splat(1080)))]
}

#[test]
fn the_most_placements_can_be_selected_and_only_the_near_ones_are_walked() {
    let ((mut land, house), mut viewers) = (suburb(1024), [Viewer::new()]);
    let one_more = land.add_placement(house, Placement::default());
    assert_eq!((land.placement_count(), one_more), (1 << 20, Err(SelectError::TooManyPlacements)));
    assert!(land.memory_bytes() < 160 << 20, "{} bytes", land.memory_bytes());

    let mut options = SelectOptions::default();
    options.cull_fraction = 0.0;
    viewers[0].set_views(&around(0.0)).unwrap();
    let selection_cost = land.select(&Jobs::new(1), &mut viewers, &options).unwrap();
    let plots = (0..7_u32).flat_map(|x| (0..7).map(move |z| x * x + z * z));
    let near = plots.filter(|&squared| f64::from(squared).sqrt() * 10.0 < 62.35).count() as u32;
    assert_eq!(
        (viewers[0].cut().stats().opened, viewers[0].cut().stats().proxies),
        (near, 1 << 20)
    );
    assert!(selection_cost.retested < 4 * u64::from(near), "{selection_cost:?}");
}

#[test]
fn a_steady_call_on_one_thread_allocates_nothing_for_any_number_of_placements_and_viewers() {
    for (side, count) in [(4, 2), (64, 40)] {
        let ((mut land, _), jobs, mut options) =
            (suburb(side), Jobs::new(1), SelectOptions::default());
        options.list_ids = true;
        let mut viewers = Vec::from_iter((0..count).map(|_| Viewer::new()));
        let mut pace = || {
            for step in [0.0, 30.0] {
                for (x, viewer) in (0..).zip(&mut viewers) {
                    viewer.set_views(&around(f64::from(x) * 10.0 + step)).unwrap();
                }
                assert!(land.select(&jobs, &mut viewers, &options).unwrap().retested > 0);
            }
        };
        (0..2).for_each(|_| pace());
        assert_eq!(allocation_counter::measure(pace).count_total, 0);
    }
}

#[test]
fn on_two_threads_a_steady_call_allocates_only_for_its_one_loop() {
    let ((mut land, _), jobs, options) = (suburb(64), Jobs::new(2), SelectOptions::default());
    let mut viewers = Vec::from_iter((0..200).map(|_| Viewer::new()));
    let allocations = [0.0, 30.0, 0.0, 30.0, 0.0].map(|step| {
        for (x, viewer) in (0..).zip(&mut viewers) {
            divide_viewer(viewer, 1);
            viewer.set_views(&around(f64::from(x) * 3.0 + step)).unwrap();
        }
        allocation_counter::measure(|| _ = land.select(&jobs, &mut viewers, &options).unwrap())
    });
    assert!(allocations[0].count_total > 20 && allocations[4].count_total < 20, "{allocations:?}");
}

#[test]
fn a_refused_call_leaves_the_cut_as_it_was_with_nothing_entered_or_left() {
    let house = Node::new(None, Bounds { min: DVec3::ZERO, max: DVec3::ONE }, 0.0);
    let (mut land, jobs, mut options) =
        (PlacedForests::new(), Jobs::new(2), SelectOptions::default());
    options.cull_fraction = 0.0;
    // 1,100 placements of these are a little more than a cut may hold.
    let forest = land.add_forest(Forest::new(&vec![house; 1 << 16]).unwrap());
    let place =
        |land: &mut PlacedForests| land.add_placement(forest, Placement::default()).unwrap();
    let mut viewers = [Viewer::new()];
    viewers[0].set_views(&around(0.0)).unwrap();
    let mut select = |land: &mut PlacedForests, options| {
        let error = land.select(&jobs, &mut viewers, &options).err();
        (error, viewers[0].cut().proxies().count() >> 16, viewers[0].cut().shown().count() >> 16)
    };
    place(&mut land);
    assert_eq!(select(&mut land, options), (None, 1, 1));
    let mut wrong = options;
    wrong.bias = -1.0;
    assert!(matches!(select(&mut land, wrong), (Some(SelectError::Options(_)), 1, 0)));

    let more = Vec::from_iter((0..1100).map(|_| place(&mut land)));
    assert_eq!(
        [(); 2].map(|()| select(&mut land, options)),
        [(Some(SelectError::CutTooLarge), 1, 0); 2]
    );
    more[2..].iter().for_each(|&id| _ = land.remove_placement(id));
    assert_eq!(select(&mut land, options), (None, 3, 2));
}

#[test]
fn what_was_removed_has_left_and_its_id_names_nothing() {
    let ((mut land, house), jobs, options) = (suburb(1), Jobs::new(1), SelectOptions::default());
    let mut viewers = [Viewer::new()];
    viewers[0].set_views(&around(0.0)).unwrap();
    land.select(&jobs, &mut viewers, &options).unwrap();
    let (old, _) = viewers[0].cut().newly_opened().next().unwrap();

    assert!(land.remove_placement(old) && !land.remove_placement(old));
    let new = land.add_placement(house, Placement::default()).unwrap();
    assert_eq!((new.index(), land.placement(old)), (old.index(), None));
    assert_eq!(land.move_placement(old, Placement::default()), Err(SelectError::UnknownPlacement));
    land.select(&jobs, &mut viewers, &options).unwrap();
    assert!(viewers[0].cut().no_longer_opened().eq([(old, NodeId(0))]));
    assert!(viewers[0].cut().newly_opened().eq([(new, NodeId(0))]));

    assert!(land.remove_forest(house).is_some());
    assert_eq!(land.add_placement(house, Placement::default()), Err(SelectError::UnknownForest));
    land.select(&jobs, &mut viewers, &options).unwrap();
    assert!(viewers[0].cut().hidden().eq([(new, NodeId(1))]));
}

#[test]
fn degenerate_input_is_refused_and_changes_nothing() {
    let ((mut land, house), mut viewers) = (suburb(1), [Viewer::new()]);
    let bad = Placement { rotation: Quat::NAN, ..Placement::default() };
    assert_eq!(land.add_placement(house, bad), Err(SelectError::Placement));
    assert!(matches!(land.set_resident(house, NodeId(2), true), Err(SelectError::Node(..))));
    viewers[0].set_views(&around(0.0)).unwrap();
    assert!(viewers[0].set_views(&around(f64::NAN)).is_err());
    let (jobs, mut options) = (Jobs::new(1), SelectOptions::default());
    land.select(&jobs, &mut viewers, &options).unwrap();
    options.bias = 0.0;
    assert!(matches!(land.select(&jobs, &mut viewers, &options), Err(SelectError::Options(_))));
    assert_eq!((land.placement_count(), viewers[0].cut().stats().opened), (1, 1));
}
