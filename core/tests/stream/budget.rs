//! What happens when not everything fits.

use farfield_core::stream::{Store, StreamError};
use glam::DVec3;

use crate::land::*;
use crate::simulation::*;

/// A budget that leaves the store this many textures, with their meshes and lists. An eighth of
/// it is for loads under way.
fn room_for(textures: u64) -> u64 {
    textures * (TEXTURE_BYTES + 200) * 8 / 7
}

fn with_budget(land: &Land, budget_bytes: u64) -> Simulation {
    let mut game = Simulation::new(land, 7);
    game.set(|options| options.budget_bytes = budget_bytes);
    game
}

#[test]
fn with_room_for_three_of_four_siblings_a_still_camera_settles() {
    // The root's 4 proxies, and 4 more for each of its children that opens.
    let mut game = with_budget(&Land::new(2, false), room_for(4 + 3 * 4 + 1));
    let camera =
        [farfield_core::Camera::looking_at(DVec3::Y * 15.0, DVec3::ZERO, [100, 100].into())];
    game.settle(&camera);
    game.assert_quiet(&camera);
    let stats = game.stats();
    assert_eq!((stats.resident_nodes, stats.starved_nodes, stats.evictions), (4, 1, 0));
}

#[test]
fn with_the_budget_full_moving_elsewhere_brings_detail_there() {
    let mut game = with_budget(&Land::new(5, false), room_for(40));
    game.set(|options| options.unload_delay_seconds = f32::INFINITY);
    for [x, z] in [[-105.0, -105.0], [105.0, 95.0], [-105.0, 105.0]] {
        game.settle(&[standing(x, z)]);
        game.assert_quiet(&[standing(x, z)]);
        assert!(game.stats().starved_nodes > 0);
        assert_eq!(game.owner(x, z), Owner::Itself);
    }
}

#[test]
fn with_cross_fades_detail_stays_in_memory_until_it_has_faded_out_even_if_the_budget_is_full() {
    let mut game = with_budget(&Land::new(5, false), room_for(40));
    game.set(|options| options.cross_fade_seconds = 15.0 * FRAME_SECONDS);
    let (jobs, mut selector) =
        (farfield_jobs::Jobs::new(1), farfield_core::select::Selector::new());
    let mut last_open = std::collections::BTreeMap::new();
    for step in 0..900 {
        let camera = standing(f64::from(step) * 0.2 - 90.0, 5.0);
        game.frame(&[camera]);
        let world = game.streamer.worlds().next().unwrap();
        let (views, options) =
            ([farfield_core::select::View::camera(&camera)], game.streamer.select_options());
        let cut = selector.select(&jobs, world.forest(), &Default::default(), &views, options);
        last_open.extend(cut.unwrap().opened().map(|node| (node, step)));
        last_open.retain(|_, then| step - *then < 14);
        assert!(
            last_open.keys().all(|&node| game.resident.contains(&(world.id(), node))),
            "in step {step}"
        );
    }
    game.settle(&[standing(105.0, 95.0)]);
    assert!(game.stats().evictions > 20 && game.stats().starved_nodes > 0, "{:?}", game.stats());
    assert_eq!((game.owner(105.0, 95.0), game.hole_frames), (Owner::Itself, 0));
}

#[test]
fn under_pressure_detail_goes_first_behind_the_camera() {
    let (mut game, camera) = (Simulation::new(&Land::new(3, false), 8), [standing(5.0, 0.0)]);
    let coarseness_ahead_and_behind = |game: &Simulation| {
        let tiles = |x: i32, z: i32| match game.owner(x.into(), z.into()) {
            Owner::Proxy(tiles) => tiles,
            _ => 0,
        };
        let row = |z| (-35..40).step_by(10).map(|x| tiles(x, z)).sum::<usize>();
        [-1, 1].map(|side| row(5 * side) + row(15 * side) + row(25 * side))
    };
    game.settle(&camera);
    let before = coarseness_ahead_and_behind(&game);
    assert_eq!(before[0], before[1]);
    let held = game.store.held_bytes();
    game.set(|options| options.budget_bytes = held * 3 / 4 * 8 / 7);
    game.settle(&camera);
    let [ahead, behind] = coarseness_ahead_and_behind(&game);
    assert!(behind > ahead && game.stats().starved_nodes > 0, "{ahead} {behind}");
    assert_eq!(game.owner(5.0, -5.0), Owner::Itself);
}

#[test]
fn after_a_cut_usage_falls_until_it_fits_and_detail_returns_with_the_budget() {
    let (mut game, camera) = (Simulation::new(&Land::new(5, true), 9), [standing(5.0, 5.0)]);
    while game.stats().resident_nodes < 30 {
        game.frame(&camera);
    }
    assert!(game.stats().used_bytes > 3 * room_for(50) && game.stats().loading_nodes > 0);
    game.set(|options| options.budget_bytes = room_for(50));
    (0..10).for_each(|_| game.frame(&camera));
    assert!(game.stats().used_bytes <= room_for(50));

    game.set(|options| options.budget_bytes = 1 << 30);
    game.settle(&camera);
    assert_eq!((game.owner(5.0, 15.0), game.stats().starved_nodes), (Owner::Itself, 0));
}

#[test]
fn a_budget_below_the_coarsest_level_names_the_least_that_works() {
    let land = Land::new(3, true);
    let mut game = Simulation::new(&land, 10);
    let error = game.try_set(|options| options.budget_bytes = 1000).unwrap_err();
    let StreamError::BudgetTooSmall { minimum_bytes, .. } = error else { panic!("{error}") };
    assert!(error.to_string().contains(&minimum_bytes.to_string()));
    assert!(game.try_set(|options| options.budget_bytes = minimum_bytes - 1).is_err());

    game.set(|options| options.budget_bytes = minimum_bytes);
    game.settle(&[standing(5.0, 5.0)]);
    assert!(matches!(game.owner(5.0, 5.0), Owner::Proxy(_)));
    assert!(matches!(game.add(&land, DVec3::ZERO), Err(StreamError::BudgetTooSmall { .. })));
}

#[test]
fn a_world_whose_camera_is_still_keeps_its_detail_beside_a_busy_one() {
    let land = Land::new(4, false);
    let mut game = with_budget(&land, room_for(120));
    let other = game.add(&land, DVec3::X * 1e4).unwrap();
    let still = standing(5.0, 5.0);
    game.settle(&[still]);
    for frame in 0..400 {
        game.frame(&[still, standing(1e4 + f64::from(frame % 150) - 75.0, 5.0)]);
        assert_eq!([game.owner(5.0, 5.0), game.owner(5.0, -5.0)], [Owner::Itself; 2]);
    }
    game.settle(&[still, standing(1e4 + 25.0, 5.0)]);
    assert!(game.stats().starved_nodes > 0 && game.stats().evictions > 20);
    assert_eq!(game.owner_in(game.first_placement(other), 25.0, 5.0), Owner::Itself);
}

#[test]
fn a_bias_gives_one_of_two_equal_worlds_the_budget() {
    for (bias, first, second) in
        [(20.0, Owner::Proxy(16), Owner::Itself), (-20.0, Owner::Itself, Owner::Proxy(16))]
    {
        let land = Land::new(3, false);
        let mut game = with_budget(&land, room_for(24));
        let other = game.add(&land, DVec3::ZERO).unwrap();
        game.streamer.set_priority_bias(other, bias).unwrap();
        game.settle(&[standing(25.0, 25.0)]);
        assert_eq!(
            (game.owner(25.0, 25.0), game.owner_in(game.first_placement(other), 25.0, 25.0)),
            (first, second)
        );
    }
}

#[test]
fn a_camera_that_sways_under_a_full_budget_comes_to_load_nothing() {
    let mut game = with_budget(&Land::new(5, false), room_for(60));
    let sway = |game: &mut Simulation| {
        (0..300).for_each(|frame| {
            game.frame(&[standing(3.0, 2.0 + (f64::from(frame) / 3.0).sin() * 0.5)])
        });
        game.stats().loads
    };
    assert_eq!(sway(&mut game), sway(&mut game));
    assert!(game.stats().starved_nodes > 0);
}
