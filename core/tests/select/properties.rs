//! What holds for every forest.

use std::collections::BTreeSet;

use farfield_core::glam::{DVec3, Quat, UVec2};
use farfield_core::select::reference::{
    RecursiveCut, RecursiveSelector, divide_selector, selectors_by_width,
};
use farfield_core::select::{Cut, Forest, Node, SelectOptions, Selector, View};
use farfield_core::{Bounds, Camera, NodeId, Placement};
use farfield_jobs::Jobs;

use crate::random::{Dice, sees};
use crate::sorted;

/// Every list of a cut, in the cut's order.
pub(crate) fn lists(cut: &Cut) -> [Vec<NodeId>; 7] {
    [
        cut.proxies().collect(),
        cut.opened().collect(),
        cut.wanted().collect(),
        cut.shown().collect(),
        cut.hidden().collect(),
        cut.newly_opened().collect(),
        cut.no_longer_opened().collect(),
    ]
}

pub(crate) fn assert_equals_oracle(cut: &Cut, now: &RecursiveCut, before: &RecursiveCut) {
    let minus = |these: &[NodeId], others: &[NodeId]| {
        let others = BTreeSet::from_iter(others);
        Vec::from_iter(these.iter().copied().filter(|node| !others.contains(node)))
    };
    let expected = [
        now.proxies.clone(),
        now.opened.clone(),
        now.wanted.clone(),
        minus(&now.proxies, &before.proxies),
        minus(&before.proxies, &now.proxies),
        minus(&now.opened, &before.opened),
        minus(&before.opened, &now.opened),
    ];
    assert_eq!(lists(cut).map(sorted), expected.map(sorted));
    let mut appended = Vec::new();
    cut.append_proxies(&mut appended);
    cut.append_opened(&mut appended);
    assert!(cut.proxies().chain(cut.opened()).eq(appended));
    if let Some(lists) = cut.lists() {
        assert!(lists.clone().flat_map(|it| it.proxies).copied().eq(cut.proxies()));
        assert!(lists.clone().flat_map(|it| it.opened).copied().eq(cut.opened()));
        assert!(lists.flat_map(|it| it.wanted).copied().eq(cut.wanted()));
    }
    let stats = cut.stats();
    assert_eq!(
        [stats.tested, stats.proxies, stats.opened, stats.wanted].map(|count| count as usize),
        [now.tested as usize, now.proxies.len(), now.opened.len(), now.wanted.len()]
    );
}

/// Flies random views through a forest while its residency changes, and returns the most nodes
/// that a frame tested.
fn fly(dice: &mut Dice, mut forest: Forest, middle: DVec3, teams: &[Jobs]) -> u32 {
    let (placement, mut options) = (dice.placement(middle), dice.options());
    let mut cameras = Vec::from_iter((0..dice.pick(&[0, 1, 1, 1, 2])).map(|_| dice.camera(middle)));
    let shadows = Vec::from_iter((0..dice.pick(&[0, 0, 1, 4])).map(|_| dice.shadow(middle)));
    let view = if dice.one_in(5) { View::around } else { View::camera };
    let mut selectors = selectors_by_width();
    selectors.extend(selectors_by_width());
    let mut oracle = RecursiveSelector::new(&forest);
    let (mut before, mut most) = (RecursiveCut::default(), 0);
    for frame in 0..6 {
        cameras.iter_mut().for_each(|camera| camera.eye += dice.point(200.0));
        options.bias *= dice.between(0.8, 1.2);
        for _ in 0..forest.len() / 50 {
            let (node, resident) = (NodeId(dice.below(forest.len()) as u32), dice.one_in(2));
            forest.set_resident(node, resident);
            oracle.set_resident(node, resident);
        }
        let views = Vec::from_iter(cameras.iter().map(view).chain(shadows.iter().copied()));
        let now = oracle.select(&placement, &views, &options).unwrap().clone();
        for (index, (_, selector)) in selectors.iter_mut().enumerate() {
            let jobs = &teams[(index + frame) % teams.len()];
            divide_selector(selector, jobs.threads());
            selector.select(jobs, &forest, &placement, &views, &options).unwrap();
        }
        let first = selectors[0].1.cut();
        assert_equals_oracle(first, &now, &before);
        let expected = (lists(first), first.stats());
        for (width, selector) in &selectors {
            assert!((lists(selector.cut()), selector.cut().stats()) == expected, "{width} differs");
        }
        (most, before) = (most.max(now.tested), now);
    }
    most
}

/// Without this, the tests of every width could pass with no vector code.
#[test]
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
fn the_widths_include_the_one_that_every_such_processor_has() {
    let expected = if cfg!(target_arch = "aarch64") { "NEON" } else { "SSE2" };
    assert_eq!(selectors_by_width().last().map(|(name, _)| *name), Some(expected));
}

#[test]
fn the_cut_equals_the_oracles_at_every_width_and_thread_count() {
    let teams = [1, 2, 64].map(Jobs::new);
    let mut tested = 0;
    for seed in 0..600 {
        let mut dice = Dice::new(seed);
        let middle = dice.pick(&[DVec3::ZERO, DVec3::splat(6.4e6)]);
        let count = dice.pick(&[0, 1, 2, 16, 17, 64, 65, 700, 3000, 12_000]);
        let forest = Forest::new(&dice.nodes(count, middle)).unwrap();
        tested += fly(&mut dice, forest, middle, &teams);
    }
    assert!(tested > 100_000, "the cameras saw only {tested} nodes");
}

#[test]
fn a_cut_large_enough_for_many_threads_equals_the_oracles() {
    let forest = Forest::new(&Dice::new(1).grove(1000)).unwrap();
    let mut oracle = RecursiveSelector::new(&forest);
    let mut runs = [1, 2, 64].map(|threads| (Jobs::new(threads), Selector::new()));
    let mut before = RecursiveCut::default();
    for x in [0.0, 300.0, 500.0] {
        let camera = Camera::looking_at(DVec3::new(x, 0.0, 9.0), DVec3::ZERO, UVec2::splat(9000));
        let (views, options) = ([View::around(&camera)], SelectOptions::default());
        let now = oracle.select(&Placement::default(), &views, &options).unwrap().clone();
        let cuts = runs.each_mut().map(|(jobs, selector)| {
            divide_selector(selector, jobs.threads());
            selector.select(jobs, &forest, &Placement::default(), &views, &options).unwrap()
        });
        assert!(now.tested > 200_000, "only {} nodes were tested", now.tested);
        assert_equals_oracle(cuts[2], &now, &before);
        assert!(lists(cuts[0]) == lists(cuts[1]) && lists(cuts[0]) == lists(cuts[2]));
        before = now;
    }
}

#[test]
fn every_object_in_sight_has_exactly_one_owner_and_parents_come_first() {
    for seed in 0..100 {
        let mut dice = Dice::new(seed);
        let nodes = dice.nodes(3000, DVec3::ZERO);
        let mut forest = Forest::new(&nodes).unwrap();
        (0..60).for_each(|_| forest.set_resident(NodeId(dice.below(3000) as u32), false));
        let (camera, mut options) = (dice.camera(DVec3::ZERO), dice.options());
        options.cull_fraction = 0.0;
        let (mut selector, views) = (Selector::new(), [View::camera(&camera)]);
        let cut =
            selector.select(&Jobs::new(1), &forest, &<_>::default(), &views, &options).unwrap();
        let (proxies, mut opened) = (BTreeSet::from_iter(cut.proxies()), BTreeSet::new());
        for node in cut.opened() {
            assert!(nodes[node.index()].parent.is_none_or(|parent| opened.contains(&parent)));
            assert!(forest.is_resident(node) && opened.insert(node));
        }
        // Each node stands for an object of its own at its centre.
        for (id, node) in (0..).map(NodeId).zip(&nodes) {
            let lineage = std::iter::successors(Some(id), |id| nodes[id.index()].parent);
            let owners =
                lineage.filter(|id| proxies.contains(id)).count() + opened.contains(&id) as usize;
            let seen = node.layers & camera.layers != 0 && sees(&camera, node.bounds.centre());
            assert!(owners <= 1 && (owners == 1 || !seen), "seed {seed}: {id} has {owners} owners");
        }
    }
}

#[test]
fn a_cut_that_is_kept_for_a_small_move_and_turn_still_covers_the_view() {
    let (jobs, placement, mut kept) = (Jobs::new(1), Placement::default(), 0);
    for seed in 0..200 {
        let mut dice = Dice::new(seed);
        let nodes = dice.nodes(2000, DVec3::ZERO);
        let forest = Forest::new(&nodes).unwrap();
        let (mut camera, mut selector) = (dice.camera(DVec3::ZERO), Selector::new());
        let mut lazy = SelectOptions::default();
        lazy.full_detail = true;
        (lazy.reevaluate_metres, lazy.reevaluate_radians) = (100.0, 0.3);
        selector.select(&jobs, &forest, &placement, &[View::camera(&camera)], &lazy).unwrap();

        camera.eye += dice.point(1.0).normalize() * 99.0;
        camera.orientation *= Quat::from_axis_angle(dice.point(1.0).normalize().as_vec3(), 0.29);
        let views = [View::camera(&camera)];
        let cut = selector.select(&jobs, &forest, &placement, &views, &lazy).unwrap();
        kept += usize::from(!cut.changed());
        let opened = BTreeSet::from_iter(cut.opened());
        for (id, node) in (0..).map(NodeId).zip(nodes) {
            let seen = node.layers & camera.layers != 0 && sees(&camera, node.bounds.centre());
            assert!(!seen || opened.contains(&id), "seed {seed}: node {id} is missing");
        }
    }
    assert!(kept > 100, "only {kept} cuts were kept");
}

#[test]
fn a_steady_frame_allocates_nothing_and_memory_is_reported_truly() {
    for count in [20_000, 200_000] {
        let nodes = Dice::new(2).grove(count / 400);
        let (jobs, mut options) = (Jobs::new(1), SelectOptions::default());
        options.bias = 9.0;
        let mut held = None;
        let frame = |(forest, selector): &mut (Forest, Selector), x| {
            let camera = Camera::looking_at(DVec3::X * x, DVec3::Y, UVec2::splat(1000));
            let views = [View::around(&camera), View::shadow(DVec3::ZERO, &[], 1)];
            let cut = selector.select(&jobs, forest, &Placement::default(), &views, &options);
            assert!(cut.is_ok_and(|cut| cut.changed() && cut.stats().tested as usize > count / 2));
        };
        let built = allocation_counter::measure(|| {
            let held = held.insert((Forest::new(&nodes).unwrap(), Selector::new()));
            [1.0, 50.0].into_iter().for_each(|x| frame(held, x));
        });
        let mut held = held.unwrap();
        let steady = allocation_counter::measure(|| {
            [1.0, 50.0].into_iter().for_each(|x| frame(&mut held, x))
        });
        assert_eq!(steady.count_total, 0);
        let (bytes, reported) =
            (built.bytes_current as usize, held.0.memory_bytes() + held.1.memory_bytes());
        assert!(bytes.abs_diff(reported) < bytes / 100, "{reported} of {bytes} bytes are reported");
    }
}

#[test]
fn a_chain_100_000_deep_needs_no_stack() {
    let cube = Bounds { min: DVec3::ZERO, max: DVec3::ONE };
    let link = |depth: u32| Node::new(depth.checked_sub(1).map(NodeId), cube, 1.0);
    let mut forest = Forest::new(&Vec::from_iter((0..100_000).map(link))).unwrap();
    forest.set_resident(NodeId(99_990), false);
    let views =
        [View::camera(&Camera::looking_at(DVec3::splat(9.0), DVec3::ZERO, UVec2::splat(99)))];
    let (placement, options) = (Placement::default(), SelectOptions::default());
    let mut selector = Selector::new();
    let cut = selector.select(&Jobs::new(2), &forest, &placement, &views, &options).unwrap();
    assert!(cut.opened().eq((0..99_990).map(NodeId)) && cut.proxies().eq([NodeId(99_990)]));

    let recurse = move || {
        RecursiveSelector::new(&forest).select(&placement, &views, &options).unwrap().clone()
    };
    let oracle = std::thread::Builder::new().stack_size(512 << 20).spawn(recurse).unwrap();
    assert_equals_oracle(cut, &oracle.join().unwrap(), &RecursiveCut::default());
}

#[test]
fn a_forest_tells_each_nodes_children_and_a_box_around_all_beneath_it() {
    for seed in 0..4 {
        let nodes = Dice::new(seed).nodes(3000, DVec3::new(4e6, 0.0, -7e6));
        let forest = Forest::new(&nodes).unwrap();
        let mut children = vec![Vec::new(); nodes.len()];
        let mut boxes = Vec::from_iter(nodes.iter().map(|node| node.bounds));
        for (id, node) in (0..).map(NodeId).zip(&nodes) {
            node.parent.iter().for_each(|parent| children[parent.index()].push(id));
            for above in std::iter::successors(node.parent, |above| nodes[above.index()].parent) {
                boxes[above.index()] = boxes[above.index()].union(node.bounds);
            }
        }
        for (id, (children, bounds)) in (0..).map(NodeId).zip(children.into_iter().zip(boxes)) {
            assert_eq!(sorted(forest.children(id)), sorted(children));
            let Bounds { min, max } = forest.bounds(id).unwrap();
            assert!(min.abs_diff_eq(bounds.min, 1e-3) && max.abs_diff_eq(bounds.max, 1e-3));
        }
    }
}
