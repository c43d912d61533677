//! Placements of one world share what is in memory, and each has its own cut.

use farfield_core::select::{SelectError, View, Viewer};
use farfield_core::stream::{Drawn, StreamError, StreamMode};
use farfield_core::{NodeId, Placement};
use farfield_jobs::Jobs;
use glam::DVec3;

use crate::land::*;
use crate::simulation::*;

/// The land of four levels is this wide.
const SIDE: f64 = 160.0;

#[test]
fn far_placements_cost_no_memory_and_a_node_is_kept_while_any_placement_needs_it() {
    let (land, here) = (Land::new(4, false), [standing(-45.0, 5.0)]);
    let mut game = Simulation::new(&land, 1);
    game.settle(&here);
    let (world, alone) = (game.streamer.worlds().next().unwrap().id(), game.resident.clone());
    let far = Vec::from_iter(
        (1..=30).map(|row| game.place(world, DVec3::Z * 3.0 * SIDE * f64::from(row))),
    );
    game.assert_quiet(&here);
    assert_eq!((game.stats().placements, game.stats().placed_objects), (31, 31 * 256));

    // The second camera stands at another point of another placement.
    let both = [here[0], standing(45.0, 5.0 + 30.0 * SIDE)];
    game.settle(&both);
    assert!(game.resident.is_superset(&alone) && game.resident.len() > alone.len());
    assert_eq!(
        (game.owner(-45.0, 5.0), game.owner_in(far[9], 45.0, 5.0)),
        (Owner::Itself, Owner::Itself)
    );
    assert!(
        game.owner(45.0, 5.0) != Owner::Itself
            && game.owner_in(far[9], -45.0, 5.0) != Owner::Itself
    );

    assert!(game.streamer.remove_placement(far[9]));
    game.settle(&both);
    assert_eq!((&game.resident, game.hole_frames), (&alone, 0));
}

#[test]
fn under_pressure_a_node_ranks_by_the_placement_that_needs_it_most() {
    let land = Land::new(4, false);
    // The camera is over the first placement, or over the last with the others all around.
    let owners = [0.0, 1.0].map(|shift| {
        let mut game = Simulation::new(&land, 2);
        game.set(|options| options.budget_bytes = 300_000);
        let world = game.streamer.worlds().next().unwrap().id();
        let others = [(2.0, 0.0), (1.0, 1.0), (1.0, -1.0), (1.0, 0.0)];
        let [.., last] = others.map(|(x, z)| game.place(world, DVec3::new(x, 0.0, z) * SIDE));
        game.settle(&[standing(shift * SIDE + 35.0, -35.0)]);
        game.settle(&[standing(shift * SIDE - 35.0, 35.0)]);
        assert!(game.stats().starved_nodes > 0 && game.hole_frames == 0);
        if shift == 0.0 { game.owner(-35.0, 35.0) } else { game.owner_in(last, -35.0, 35.0) }
    });
    assert_eq!(owners, [Owner::Itself, Owner::Itself]);
}

#[test]
fn unloading_at_once_keeps_the_proxies_that_another_placement_draws() {
    let (land, here) = (Land::new(4, false), [standing(-45.0, 5.0)]);
    let [usual, at_once] = [StreamMode::LoadThenUnload, StreamMode::UnloadAtOnce].map(|mode| {
        let mut game = Simulation::new(&land, 5);
        game.set(|options| options.mode = mode);
        // What was dropped while there was one placement comes back.
        game.settle(&here);
        let world = game.streamer.worlds().next().unwrap().id();
        let other = game.place(world, DVec3::Z * 1.5 * SIDE);
        game.settle(&here);
        let (owner, holes) = (game.owner_in(other, -45.0, 5.0), game.hole_frames);
        game.settle(&[standing(45.0, 5.0)]);
        (owner, game.hole_frames - holes)
    });
    assert!(usual.0 != Owner::Itself && usual == at_once, "{usual:?}, {at_once:?}");
}

#[test]
fn all_resident_loads_each_node_once_however_often_it_is_placed() {
    let mut game = Simulation::new(&Land::new(3, false), 3);
    let world = game.streamer.worlds().next().unwrap().id();
    (1..50).for_each(|row| _ = game.place(world, DVec3::Z * SIDE * f64::from(row)));
    game.set(|options| options.mode = StreamMode::AllResident);
    game.settle(&[standing(0.0, 0.0)]);
    game.settle(&[standing(0.0, 20.0 * SIDE)]);
    assert_eq!((game.stats().loads, game.stats().evictions), (1 + 4 + 16 + 64, 0));
}

#[test]
fn a_viewer_draws_only_what_is_resident_and_a_world_outlasts_its_placements() {
    let (mut game, camera) = (Simulation::new(&Land::new(4, false), 4), standing(0.0, 0.0));
    let (world, first) =
        game.streamer.worlds().map(|it| (it.id(), it.first_placement())).next().unwrap();
    let far = game.place(world, DVec3::X * 50.0 * SIDE);
    let (mut viewers, mut options) = ([Viewer::new()], *game.streamer.select_options());
    options.list_ids = true;
    viewers[0].set_views(&[View::around(&camera)]).unwrap();
    while !game.streamer.is_settled() {
        game.frame(&[camera]);
        game.streamer.select(&Jobs::new(1), &mut viewers, &options).unwrap();
        let world = game.streamer.world(world).unwrap();
        let mut drawn = viewers[0].cut().lists().unwrap().flat_map(|lists| world.drawn_of(lists));
        assert!(drawn.all(|drawn| drawn != Drawn::Hole));
    }
    let in_far = viewers[0].cut().proxies().filter(|&(placement, _)| placement == far);
    assert!(in_far.map(|(_, node)| node).eq((1..=4).map(NodeId)));

    assert!(game.streamer.remove_placement(first) && game.streamer.remove_placement(far));
    game.settle(&[camera]);
    assert_eq!((game.stats().resident_nodes, game.stats().placements), (1, 0));
    let moved = game.streamer.set_placement(world, Placement::default());
    assert!(matches!(moved, Err(StreamError::Select(SelectError::UnknownPlacement))));
    game.remove(world);
    let placed = game.streamer.add_placement(world, Placement::default());
    assert!(matches!(placed, Err(StreamError::UnknownWorld)));
}
