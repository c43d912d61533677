//! Each rule on a few hand-built nodes.
//!
//! The camera's field of view is 90° and its picture 1,000 pixels high, so a metre at a distance of
//! `d` covers `500 / d` pixels. With a threshold of 1 pixel, an error of 1 m opens within 500 m.

use std::f32::consts::FRAC_PI_2;

use farfield_core::glam::{DVec3, Quat, UVec2, Vec4};
use farfield_core::select::{
    Cut, Forest, Hysteresis, Metric, Node, Object, Policy, SelectError, SelectOptions, Selector,
    View,
};
use farfield_core::{Bounds, Camera, NodeId, ObjectId, Placement, Projection};
use farfield_jobs::Jobs;

use crate::sorted;

/// A cube with sides of 10 m, whose front face is centred on `(x, 0, 0)`.
fn cube(parent: Option<u32>, x: f64, error: f32) -> Node {
    let min = DVec3::new(x - 5.0, -5.0, -10.0);
    Node::new(parent.map(NodeId), Bounds { min, max: min + 10.0 }, error)
}

/// Looks down -Z, from in front of the origin.
fn at(distance: f64) -> Camera {
    let mut camera = Camera::looking_at(DVec3::ZERO, DVec3::NEG_Z, UVec2::splat(1000));
    camera.projection = Projection::Perspective { fov_y: FRAC_PI_2, near: 0.1 };
    camera.eye.z = distance;
    camera
}

fn orthographic(height: f32) -> Camera {
    let mut camera = at(9000.0);
    camera.projection = Projection::Orthographic { height, near: 0.0, far: 1e4 };
    camera
}

fn turned(mut camera: Camera, radians: f32) -> Camera {
    camera.orientation = Quat::from_rotation_y(radians);
    camera
}

struct Rig {
    forest: Forest,
    selector: Selector,
    placement: Placement,
    options: SelectOptions,
}

impl Rig {
    fn new(nodes: &[Node]) -> Self {
        let mut options = SelectOptions::default();
        options.metric = Metric::ScreenError { pixels: 1.0 };
        options.hysteresis = Hysteresis::Fraction(0.0);
        let (selector, placement) = Default::default();
        Self { forest: Forest::new(nodes).unwrap(), selector, placement, options }
    }

    fn one_node() -> Self {
        Self::new(&[cube(None, 0.0, 1.0)])
    }

    fn select(&mut self, views: &[View]) -> Result<&Cut, SelectError> {
        self.selector.select(&Jobs::new(1), &self.forest, &self.placement, views, &self.options)
    }

    fn look(&mut self, camera: Camera) -> &Cut {
        self.select(&[View::camera(&camera)]).unwrap()
    }

    /// The opened nodes, and the proxies.
    fn cut(&mut self, views: &[View]) -> (Vec<u32>, Vec<u32>) {
        let cut = self.select(views).unwrap();
        (sorted(cut.opened()), sorted(cut.proxies()))
    }

    /// Whether node 0 is open for each camera in turn.
    fn opens<const N: usize>(&mut self, cameras: [Camera; N]) -> [bool; N] {
        cameras.map(|camera| self.look(camera).opened().any(|node| node == NodeId(0)))
    }
}

#[test]
fn an_empty_forest_has_an_empty_cut() {
    assert_eq!(Rig::new(&[]).cut(&[View::camera(&at(1.0))]), (vec![], vec![]));
}

#[test]
fn screen_error_goes_by_the_nearest_point_and_bias_multiplies_the_distance() {
    let mut rig = Rig::one_node();
    assert_eq!(rig.opens([501.0, 499.0].map(at)), [false, true]);
    rig.options.bias = 3.0;
    assert_eq!(rig.opens([1501.0, 1499.0].map(at)), [false, true]);
}

#[test]
fn relative_height_goes_by_the_centre() {
    // 10 m fill a tenth of the picture at 50 m, and the centre is 5 m behind the face.
    let mut rig = Rig::one_node();
    rig.options.metric = Metric::RelativeHeight { fraction: 0.1 };
    assert_eq!(rig.opens([45.1, 44.9].map(at)), [false, true]);
    assert_eq!(rig.opens([101.0, 99.0].map(orthographic)), [false, true]);
}

#[test]
fn hysteresis_keeps_a_node_open_and_never_opens_one() {
    let mut rig = Rig::one_node();
    for (hysteresis, end) in [(Hysteresis::Fraction(0.2), 600.0), (Hysteresis::Metres(7.0), 507.0)]
    {
        rig.options.hysteresis = hysteresis;
        let path = [501.0, 499.0, end - 1.0, end + 1.0, end - 1.0];
        assert_eq!(rig.opens(path.map(at)), [false, true, true, false, false]);
    }
    // A metre covers one pixel in a picture 1,000 m high, at any distance.
    rig.options.hysteresis = Hysteresis::Fraction(0.2);
    let heights = [1001.0, 999.0, 1199.0, 1201.0];
    assert_eq!(rig.opens(heights.map(orthographic)), [false, true, true, false]);
}

#[test]
fn a_small_root_vanishes_and_a_small_child_does_not() {
    let speck = Node::new(Some(NodeId(0)), Bounds::around([DVec3::ZERO]), 0.0);
    let mut rig = Rig::new(&[cube(None, 0.0, 9.0), speck]);
    rig.options.cull_fraction = 0.01;
    assert_eq!(rig.cut(&[View::camera(&at(499.0))]), (vec![0], vec![1]));
    assert_eq!(rig.cut(&[View::camera(&at(501.0))]), (vec![], vec![]));
}

#[test]
fn a_camera_inside_a_node_opens_it_unless_its_proxy_is_exact() {
    let mut rig = Rig::new(&[cube(None, 0.0, 1e-6), cube(None, 0.0, 0.0)]);
    assert_eq!(rig.cut(&[View::camera(&at(-5.0))]), (vec![0], vec![1]));
}

#[test]
fn a_child_with_more_error_than_its_parent_waits_for_the_parent() {
    let mut rig = Rig::new(&[cube(None, 0.0, 1.0), cube(Some(0), 0.0, 5.0)]);
    assert_eq!(rig.cut(&[View::camera(&at(600.0))]), (vec![], vec![0]));
    assert_eq!(rig.cut(&[View::camera(&at(400.0))]), (vec![0, 1], vec![]));
}

#[test]
fn an_empty_proxy_owns_its_objects_from_afar_and_a_missing_one_never_does() {
    // An empty proxy is off by the size of what it leaves out.
    let (missing, empty) = (cube(None, 0.0, f32::INFINITY), cube(Some(0), 0.0, 10.0));
    let mut rig = Rig::new(&[missing, empty]);
    assert_eq!(rig.cut(&[View::camera(&at(5001.0))]), (vec![0], vec![1]));
    assert_eq!(rig.cut(&[View::camera(&at(4999.0))]), (vec![0, 1], vec![]));
}

#[test]
fn a_node_that_is_not_resident_keeps_its_proxy_and_is_wanted() {
    let mut rig = Rig::new(&[cube(None, 0.0, 1.0), cube(Some(0), 0.0, 0.0)]);
    rig.forest.set_resident(NodeId(0), false);
    let cut = rig.look(at(100.0));
    assert!(cut.proxies().eq([NodeId(0)]) && cut.wanted().eq([NodeId(0)]));
    rig.forest.set_resident(NodeId(0), true);
    let cut = rig.look(at(100.0));
    assert!(cut.shown().eq([NodeId(1)]) && cut.hidden().eq([NodeId(0)]));
    assert_eq!(cut.wanted().count(), 0);
}

#[test]
fn bottom_up_opens_the_ancestors_of_a_leaf_whatever_their_own_error() {
    let mut nodes = [cube(None, 0.0, 0.0), cube(Some(0), 0.0, 0.0), cube(Some(1), 0.0, 0.0)];
    nodes[2].object_error = 0.5;
    let mut rig = Rig::new(&nodes);
    assert_eq!(rig.opens([at(249.0)]), [false]);
    rig.options.policy = Policy::BottomUp;
    assert_eq!(rig.cut(&[View::camera(&at(251.0))]), (vec![], vec![0]));
    assert_eq!(rig.cut(&[View::camera(&at(249.0))]), (vec![0, 1, 2], vec![]));
}

#[test]
fn bottom_up_opens_for_a_tower_with_one_lod_beside_a_bench_with_two() {
    let mut nodes = [cube(None, 0.0, 4.0), cube(Some(0), 0.0, 1.0)];
    let tower = Object::new(ObjectId(0), nodes[1].bounds);
    nodes[1].include(&tower);
    nodes[1].include(&tower.with_lod_errors([0.01]));
    let mut rig = Rig::new(&nodes);
    rig.options.policy = Policy::BottomUp;
    assert_eq!(rig.cut(&[View::camera(&at(499.0))]), (vec![0, 1], vec![]));
    assert_eq!(rig.cut(&[View::camera(&at(515.0))]), (vec![], vec![0]));
}

#[test]
fn only_the_cameras_that_see_a_node_set_its_detail() {
    let (far, near) = (View::camera(&at(900.0)), View::camera(&at(100.0)));
    let looking_away = View::camera(&turned(at(100.0), 3.0));
    let mut rig = Rig::one_node();
    assert_eq!(rig.cut(&[far, near]), (vec![0], vec![]));
    assert_eq!(rig.cut(&[far, looking_away]), (vec![], vec![0]));
    assert_eq!(rig.cut(&[looking_away]), (vec![], vec![]));
}

#[test]
fn a_caster_behind_the_camera_has_the_cameras_detail() {
    let mut rig = Rig::new(&[cube(None, 0.0, 1.0), cube(None, 0.0, 0.1), cube(None, -50.0, 1.0)]);
    let right_half = View::shadow(DVec3::ZERO, &[Vec4::X], u32::MAX);
    assert_eq!(rig.cut(&[View::camera(&turned(at(100.0), 3.0)), right_half]), (vec![0], vec![1]));
}

#[test]
fn a_shadow_planes_normal_may_have_any_length() {
    let mut rig = Rig::new(&[cube(None, 0.0, 1.0), cube(None, 50.0, 1.0)]);
    for length in [1e-30, 1.0, 1e30] {
        let beyond_20_m = View::shadow(DVec3::ZERO, &[Vec4::new(1.0, 0.0, 0.0, -20.0) * length], 1);
        assert_eq!(rig.cut(&[beyond_20_m]), (vec![], vec![1]), "{length}");
    }
}

#[test]
fn a_camera_reaches_only_its_layers() {
    let mut nodes = [cube(None, 0.0, 1.0), cube(Some(0), 0.0, 0.0), cube(Some(0), 0.0, 0.0)];
    nodes[2].layers = 2;
    let (mut rig, mut camera) = (Rig::new(&nodes), at(100.0));
    for (layers, opened, proxies) in
        [(1, vec![0], vec![1]), (2, vec![0], vec![2]), (4, vec![], vec![])]
    {
        camera.layers = layers;
        assert_eq!(rig.cut(&[View::camera(&camera)]), (opened, proxies));
    }
}

#[test]
fn a_placement_moves_turns_and_scales_the_world() {
    // Doubled, the error is 2 m. Turned about, the back face is in front, 20 m from the origin.
    let mut rig = Rig::one_node();
    let (translation, rotation) = (DVec3::Z * 6.4e6, Quat::from_rotation_y(2.0 * FRAC_PI_2));
    rig.placement = Placement { translation, rotation, scale: 2.0 };
    assert_eq!(rig.opens([1020.1, 1019.9].map(|z| at(6.4e6 + z))), [false, true]);
    rig.placement.translation = DVec3::ZERO;
    assert_eq!(rig.opens([2001.0, 1999.0].map(orthographic)), [false, true]);
}

#[test]
fn unchanged_input_takes_no_work_and_any_change_counts() {
    let mut rig = Rig::one_node();
    let changes: [fn(&mut Rig); 4] = [
        |_| {},
        |rig| rig.options.bias = 0.9,
        |rig| rig.placement.translation.x = 1.0,
        |rig| rig.forest.set_resident(NodeId(0), false),
    ];
    for change in changes {
        change(&mut rig);
        assert!(rig.look(at(600.0)).changed());
        let kept = rig.look(at(600.0));
        assert!(!kept.changed() && kept.shown().count() == 0 && kept.proxies().eq([NodeId(0)]));
    }
}

#[test]
fn re_evaluation_waits_for_a_move_or_a_turn_but_not_for_a_zoom_or_the_bias() {
    let mut rig = Rig::one_node();
    (rig.options.reevaluate_metres, rig.options.reevaluate_radians) = (10.0, 0.1);
    assert_eq!(rig.opens([505.0, 501.0, 496.0, 494.0].map(at)), [false, false, false, true]);
    let mut camera = at(494.0);
    assert_eq!([0.09, 0.11].map(|turn| rig.look(turned(camera, turn)).changed()), [false, true]);

    camera = turned(camera, 0.11);
    camera.projection = Projection::Perspective { fov_y: FRAC_PI_2 + 0.001, near: 0.1 };
    assert!(rig.look(camera).changed());
    rig.options.bias = 1.001;
    assert!(rig.look(camera).changed());
}

#[test]
fn degenerate_input_is_an_error_and_leaves_the_cut() {
    let mut rig = Rig::one_node();
    rig.look(at(100.0));
    let faults: [fn(&mut Camera); 9] = [
        |camera| camera.eye.x = f64::NAN,
        |camera| camera.eye.x = 1e300,
        |camera| camera.orientation = Quat::NAN,
        |camera| *camera = Camera::looking_at(DVec3::ONE, DVec3::ONE, camera.viewport),
        |camera| camera.viewport.y = 0,
        |camera| camera.projection = Projection::Perspective { fov_y: 60.0, near: 0.1 },
        |camera| camera.projection = Projection::Perspective { fov_y: 1.0, near: 0.0 },
        |camera| *camera = orthographic(0.0),
        |camera| camera.projection = Projection::Orthographic { height: 1.0, near: 2.0, far: 2.0 },
    ];
    for fault in faults {
        let mut camera = at(900.0);
        fault(&mut camera);
        let result = rig.select(&[View::camera(&camera)]);
        assert!(matches!(result, Err(SelectError::Camera(_))), "{camera:?}");
    }
    for planes in [&[Vec4::W][..], &[Vec4::NAN], &[Vec4::X; 7]] {
        let result = rig.select(&[View::shadow(DVec3::ZERO, planes, 1)]);
        assert_eq!(result.err(), Some(SelectError::ShadowView));
    }
    rig.options.bias = f32::NAN;
    assert!(matches!(rig.select(&[]), Err(SelectError::Options(_))));
    rig.placement.scale = 0.0;
    assert_eq!(rig.select(&[]).err(), Some(SelectError::Placement));
    assert!(rig.selector.cut().opened().eq([NodeId(0)]));
}

#[test]
fn a_bad_node_is_named() {
    let faults = [
        cube(Some(7), 0.0, 1.0),
        cube(Some(1), 0.0, 1.0),
        cube(None, f64::NAN, 1.0),
        cube(None, 1e30, 1.0),
        cube(None, 0.0, f32::NAN),
        cube(None, 0.0, -1.0),
        Node::new(None, Bounds::EMPTY, 1.0),
    ];
    for node in faults {
        let result = Forest::new(&[cube(None, 0.0, 1.0), node]);
        assert!(matches!(result, Err(SelectError::Node(NodeId(1), _))), "{node:?}");
    }
}
