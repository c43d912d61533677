//! A game server that learns which houses each of its players needs, with no file, baker or GPU.
//!
//! Run it with `cargo run -p farfield-core --example many_viewers`.

use farfield_core::glam::{DVec3, UVec2};
use farfield_core::select::{
    Forest, Node, PlacedForests, SelectError, SelectOptions, View, Viewer,
};
use farfield_core::{Bounds, Camera, NodeId, Placement, PlacementId};
use farfield_jobs::Jobs;

/// Villages stand in a square of this side, a kilometre apart.
const SIDE: u32 = 100;
const SPACING: f64 = 1000.0;

/// Each player walks east along a row of villages, this far in a tick.
const STRIDE: f64 = 50.0;
const TICKS: u32 = 30;

/// What the server would send.
#[derive(Debug, PartialEq)]
struct Message {
    tick: u32,
    player: usize,
    village: usize,
    /// Whether the player needs the village's house from now on, or may forget it.
    is_needed: bool,
}

fn main() -> Result<(), SelectError> {
    let mut messages = Vec::new();
    serve(|message| messages.push(message))?;
    println!("{} messages to {SIDE} players. Those to player 7:", messages.len());
    for Message { tick, village, is_needed, .. } in messages.iter().filter(|it| it.player == 7) {
        let order = if *is_needed { "load" } else { "forget" };
        println!("tick {tick}: {order} the house of village {village}");
    }
    Ok(())
}

fn serve(mut send: impl FnMut(Message)) -> Result<(), SelectError> {
    const HOUSE: NodeId = NodeId(1);
    // The last number is how far a node's proxy strays from what it stands for, in metres.
    let village = Forest::new(&[
        Node::new(None, Bounds::EMPTY, 1.0),
        Node::new(Some(NodeId(0)), Bounds { min: DVec3::ZERO, max: DVec3::splat(10.0) }, 0.25),
    ])?;
    // All placements share the one forest.
    let mut land = PlacedForests::new();
    let village = land.add_forest(village);
    for index in 0..SIDE * SIDE {
        let translation = DVec3::new((index % SIDE).into(), 0.0, (index / SIDE).into()) * SPACING;
        land.add_placement(village, Placement { translation, ..Placement::default() })?;
    }

    let (jobs, options) = (Jobs::default(), SelectOptions::default());
    let mut players = Vec::from_iter((0..SIDE).map(|_| Viewer::new()));
    for tick in 0..TICKS {
        for (row, player) in (0..SIDE).zip(&mut players) {
            let eye = DVec3::new(f64::from(tick) * STRIDE, 2.0, f64::from(row) * SPACING + 5.0);
            let camera = Camera::looking_at(eye, eye + DVec3::X, UVec2::new(1920, 1080));
            // A player may turn at any moment, so the view goes all around.
            player.set_views(&[View::around(&camera)])?;
        }
        land.select(&jobs, &mut players, &options)?;

        for (player, cut) in players.iter().map(Viewer::cut).enumerate() {
            let mut tell = |(village, node): (PlacementId, NodeId), is_needed| {
                if node == HOUSE {
                    send(Message { tick, player, village: village.index(), is_needed });
                }
            };
            cut.no_longer_opened().for_each(|left| tell(left, false));
            cut.newly_opened().for_each(|entered| tell(entered, true));
        }
    }
    Ok(())
}

/// A house opens within 1080 × 0.25 / (2 × 1.5 × tan 30°) = 156 m, and closes a little beyond.
#[test]
fn each_player_gets_the_houses_of_its_own_row_as_it_passes_them() {
    let mut messages = Vec::new();
    serve(|message| messages.push(message)).unwrap();
    assert_eq!(messages.len(), 4 * SIDE as usize);
    messages.retain(|message| message.player == 7);
    let expected = [(0, 700, true), (4, 700, false), (17, 701, true), (24, 701, false)];
    let message = |(tick, village, is_needed)| Message { tick, player: 7, village, is_needed };
    assert_eq!(messages, expected.map(message));
}
