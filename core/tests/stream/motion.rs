//! What loads as the camera moves, and in what order.

use farfield_core::select::Hysteresis;
use farfield_core::stream::{PriorityWeights, StreamEvent};
use farfield_core::{Camera, NodeId};
use glam::{DVec3, Quat};

use crate::land::*;
use crate::simulation::*;

fn with_hysteresis(hysteresis: Hysteresis) -> Simulation {
    let mut game = Simulation::new(&Land::new(1, false), 1);
    let mut select = *game.streamer.select_options();
    select.hysteresis = hysteresis;
    game.streamer.set_select_options(select).unwrap();
    game
}

/// Above the middle of a tile, which opens within 10 m. Its neighbours are 5 m farther to the side.
fn hovering(height: f64) -> [Camera; 1] {
    [Camera::looking_at(DVec3::new(5.0, height, 5.0), DVec3::new(5.0, 0.0, 5.0), [100, 100].into())]
}

fn pace(game: &mut Simulation, low: f64, high: f64) {
    for frame in 0..200 {
        game.frame(&hovering(if frame / 20 % 2 == 0 { low } else { high }));
    }
}

#[test]
fn pacing_inside_the_band_loads_nothing_after_the_first_time() {
    for band in [Hysteresis::Metres(2.0), Hysteresis::Fraction(0.2)] {
        let mut game = with_hysteresis(band);
        pace(&mut game, 9.5, 11.9);
        assert_eq!((game.stats().loads, game.stats().evictions), (2, 0), "the root and one tile");
        pace(&mut game, 9.5, 12.1);
        assert_eq!((game.stats().loads, game.stats().evictions), (6, 5));
    }
}

#[test]
fn a_load_survives_the_camera_backing_into_the_band_before_it_is_in() {
    let mut game = with_hysteresis(Hysteresis::Metres(2.0));
    game.settle(&hovering(11.0));
    game.latency = 5..=5;
    (0..40).for_each(|frame| game.frame(&hovering([9.5, 11.0][frame % 2])));
    assert_eq!((game.stats().loads, game.stats().cancellations), (2, 0));
}

#[test]
fn the_unload_delay_outlasts_a_short_absence() {
    let mut game = with_hysteresis(Hysteresis::Metres(0.0));
    game.set(|options| options.unload_delay_seconds = 0.5);
    pace(&mut game, 9.5, 50.0);
    assert_eq!((game.stats().loads, game.stats().evictions), (2, 0));
    (0..11).for_each(|_| game.frame(&hovering(50.0)));
    assert_eq!(game.stats().evictions, 1);
}

#[test]
fn a_fast_retreat_shows_proxies_at_once() {
    let mut game = Simulation::new(&Land::new(5, true), 2);
    game.settle(&hovering(2.0));
    assert_eq!(game.owner(5.0, 5.0), Owner::Itself);
    game.frame(&hovering(5000.0));
    assert_eq!((game.owner(5.0, 5.0), game.stats().resident_nodes), (Owner::Proxy(256), 1));
}

#[test]
fn a_half_turn_finds_its_detail_loaded() {
    let (mut game, mut camera) = (Simulation::new(&Land::new(5, true), 3), standing(5.0, 5.0));
    game.settle(&[camera]);
    camera.orientation = Quat::from_rotation_y(std::f32::consts::PI);
    game.assert_quiet(&[camera]);
    assert_eq!(game.owner(5.0, 15.0), Owner::Itself);
}

#[test]
fn after_a_teleport_with_a_hundred_requests_waiting_the_next_load_is_for_the_new_place() {
    let mut game = Simulation::new(&Land::new(6, false), 4);
    let sharp = |x, z| {
        let mut camera = standing(x, z);
        camera.viewport *= 5;
        [camera]
    };
    let (old, new) = (sharp(-200.0, -200.0), sharp(300.0, 300.0));
    game.set(|options| options.max_loads = 4);
    while game.stats().waiting_nodes < 100 {
        game.frame(&old);
        assert!(!game.streamer.is_settled());
    }
    let mut needed_there = Simulation::new(&Land::new(6, false), 4);
    needed_there.settle(&new);

    let (loads, before) = (game.stats().loads, game.resident.clone());
    game.latency = 3..=3;
    (0..2).for_each(|_| game.frame(&new));
    let arrived_anyway = game.stats().loads - loads;
    assert!(game.stats().cancellations > 0 && game.stats().loading_nodes == 4);
    while game.stats().loads == loads + arrived_anyway {
        game.frame(&new);
    }
    let first: Vec<_> = game.resident.difference(&before).collect();
    assert!(
        !first.is_empty() && first.iter().all(|node| needed_there.resident.contains(node)),
        "{first:?}"
    );
}

/// Which of the four tiles around the origin loads first, by one weight alone. The camera comes
/// from `from` and looks along +X.
fn first_tile(from: [f64; 2], to: [f64; 2], weigh: impl FnOnce(&mut PriorityWeights)) -> [f64; 2] {
    let camera = |[x, z]: [f64; 2]| {
        let mut camera = Camera::looking_at(
            DVec3::new(x, 0.0, z),
            DVec3::new(x + 1.0, 0.0, z),
            [1, 2000].into(),
        );
        camera.projection = farfield_core::Projection::Perspective { fov_y: 0.1, near: 0.1 };
        [camera]
    };
    let mut game = Simulation::new(&Land::new(1, false), 5);
    game.latency = 1..=1;
    game.set(|options| {
        let weights = &mut options.weights;
        (weights.error, weights.distance, weights.depth, weights.angle, weights.motion) =
            Default::default();
        weigh(weights);
        options.max_loads = 1;
    });
    game.frame(&camera(from));
    (0..2).for_each(|_| game.frame(&camera(to)));
    assert!(matches!(game.streamer.events(), [StreamEvent::Loaded(_, NodeId(1..))]));
    let tiles = [[-5.0, -5.0], [-5.0, 5.0], [5.0, -5.0], [5.0, 5.0]];
    tiles.into_iter().find(|&[x, z]| game.owner(x, z) == Owner::Itself).unwrap()
}

#[test]
fn each_weight_decides_the_order_on_its_own() {
    let still = [15.0, 12.0];
    assert_eq!(first_tile(still, still, |weights| weights.error = 1.0), [5.0, 5.0]);
    assert_eq!(first_tile(still, still, |weights| weights.distance = 1.0), [5.0, 5.0]);
    assert_eq!(first_tile(still, still, |weights| weights.distance = -1.0), [-5.0, -5.0]);
    assert_eq!(first_tile([-30.0, 20.0], [-30.0, 20.0], |weights| weights.angle = 1.0), [5.0, 5.0]);
    assert_eq!(
        first_tile([12.01, -2.0], [12.0, -2.0], |weights| weights.motion = 1.0),
        [5.0, -5.0]
    );
}

#[test]
fn a_preloaded_place_is_in_full_detail_in_the_first_frame() {
    let mut game = Simulation::new(&Land::new(5, true), 6);
    let (here, there) = ([standing(-100.0, -100.0)], [standing(125.0, 125.0)]);
    game.settle(&here);
    game.streamer.set_preload(Some(there[0])).unwrap();
    while !game.streamer.is_preloaded() {
        game.frame(&here);
        assert_eq!(game.owner(-95.0, -95.0), Owner::Itself);
    }
    let reads = game.read_frames.len();
    game.streamer.set_preload(None).unwrap();
    game.frame(&there);
    assert_eq!((game.owner(125.0, 125.0), game.read_frames.len()), (Owner::Itself, reads));
}

#[test]
fn chunks_that_are_neighbours_in_the_file_share_a_read() {
    let mut game = Simulation::new(&Land::new(1, false), 16);
    game.settle(&hovering(1e3));
    let before = game.read_frames.len();
    game.settle(&hovering(9.5));
    assert_eq!(game.read_frames.len() - before, 2, "a tile's texture and mesh, and its list");
}
