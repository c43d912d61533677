//! Results that are reused from frame to frame are the ones that a test would give.

use farfield_core::glam::{DVec3, Quat, UVec2};
use farfield_core::select::reference::{RecursiveCut, RecursiveSelector, divide_selector};
use farfield_core::select::{Forest, Node, SelectOptions, Selector, View};
use farfield_core::{Bounds, Camera, NodeId, Placement, Projection};
use farfield_jobs::Jobs;

use crate::properties::{assert_equals_oracle, lists};
use crate::random::Dice;

#[test]
fn a_slow_flight_with_every_kind_of_change_keeps_the_oracles_cut() {
    let (jobs, mut tested, mut retested) = (Jobs::new(2), 0, 0);
    for seed in 0..60 {
        let mut dice = Dice::new(seed);
        let middle = dice.pick(&[DVec3::ZERO, DVec3::splat(6.4e6)]);
        let mut nodes = dice.villages(middle);
        if seed % 6 == 0 {
            // A top block so large that jobs share it out.
            (0..150).for_each(|_| dice.add_village(&mut nodes, 60, None, middle));
        }
        let mut forest = Forest::new(&nodes).unwrap();
        let (mut placement, mut options) = (dice.placement(middle), dice.options());
        let mut cameras = Vec::from_iter((0..dice.pick(&[1, 1, 2])).map(|_| dice.camera(middle)));
        let shadows = Vec::from_iter((0..dice.pick(&[0, 0, 2])).map(|_| dice.shadow(middle)));
        let (view, speed) = (dice.pick(&[View::around, View::camera]), dice.pick(&[0.1, 1.0, 8.0]));
        let (mut velocity, mut oracle) = (dice.point(speed), RecursiveSelector::new(&forest));
        let (mut selectors, mut before) =
            ([(); 2].map(|()| Selector::new()), RecursiveCut::default());
        for _ in 0..80 {
            let node = NodeId(dice.below(forest.len()) as u32);
            match dice.below(100) {
                0 => cameras[0] = dice.camera(middle),
                1 => cameras[0].projection = Projection::Perspective { fov_y: 0.5, near: 1.0 },
                2 => cameras[0].layers ^= 1,
                3 => options = dice.options(),
                4 => placement.translation += dice.point(30.0),
                5 => options.list_ids ^= true,
                6..12 => velocity = dice.point(speed),
                12..40 => {
                    let node =
                        dice.pick(&[before.opened.last(), before.wanted.first()]).unwrap_or(&node);
                    oracle.set_resident(*node, !forest.is_resident(*node));
                    forest.set_resident(*node, !forest.is_resident(*node));
                }
                _ => {}
            }
            let last = cameras.len() - 1;
            cameras[last].eye += velocity;
            cameras[0].orientation *= Quat::from_rotation_y(0.01);
            let views = Vec::from_iter(cameras.iter().map(view).chain(shadows.iter().copied()));
            let now = oracle.select(&placement, &views, &options).unwrap().clone();

            divide_selector(&mut selectors[0], 1);
            divide_selector(&mut selectors[1], dice.pick(&[3, 3, 3, 3, 1, 16]));
            let [whole, divided] = selectors
                .each_mut()
                .map(|it| it.select(&jobs, &forest, &placement, &views, &options).unwrap());
            assert_equals_oracle(divided, &now, &before);
            assert!(lists(whole) == lists(divided), "seed {seed}");
            assert_eq!(divided.lists().is_some(), options.list_ids);
            tested += u64::from(now.tested);
            retested += selectors[0].selection_cost().retested;
            before = now;
        }
    }
    assert!(tested > 1_000_000 && retested < tested * 3 / 4, "{retested} of {tested}");
}

#[test]
fn nothing_is_tested_again_until_the_camera_could_have_reached_a_threshold() {
    // At 1,080 lines and 60°, an error of 1 m opens within 623.5 m of this box.
    let bounds = Bounds { min: DVec3::splat(-100.0), max: DVec3::splat(100.0) };
    let forest = Forest::new(&[Node::new(None, bounds, 1.0)]).unwrap();
    for coherence in [true, false] {
        let (mut selector, mut options) = (Selector::new(), SelectOptions::default());
        options.coherence = coherence;
        let mut tested_at = Vec::new();
        for metres in (610..=660).rev() {
            let eye = DVec3::Z * f64::from(100 + metres);
            let views = [View::camera(&Camera::looking_at(eye, DVec3::ZERO, UVec2::splat(1080)))];
            let cut =
                selector.select(&Jobs::new(1), &forest, &Placement::default(), &views, &options);
            assert_eq!(cut.unwrap().stats().opened, u32::from(metres <= 623));
            tested_at.extend((selector.selection_cost().retested > 0).then_some(metres));
        }
        // The first frame cannot know that the camera is slow.
        let expected = if coherence { vec![660, 659, 623] } else { (610..=660).rev().collect() };
        assert_eq!(tested_at, expected);
    }
}
