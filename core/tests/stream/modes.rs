//! What each mode keeps in memory.

use farfield_core::stream::{Store, StreamMode};

use crate::land::*;
use crate::simulation::*;

fn walked(mode: StreamMode) -> Simulation {
    let mut game = Simulation::new(&Land::new(4, false), 11);
    game.set(|options| options.mode = mode);
    (0..300).for_each(|step| game.frame(&[standing(f64::from(step) / 3.0 - 55.0, 5.0)]));
    game.settle(&[standing(45.0, 5.0)]);
    game
}

#[test]
fn all_resident_loads_every_node_once() {
    let stats = walked(StreamMode::AllResident).stats();
    assert_eq!((stats.loads, stats.evictions), (1 + 4 + 16 + 64 + 256, 0));
}

#[test]
fn unloading_at_once_trades_counted_gaps_for_the_proxies_of_open_nodes() {
    let [patient, at_once] = [StreamMode::LoadThenUnload, StreamMode::UnloadAtOnce].map(walked);
    assert!(patient.hole_frames == 0 && at_once.hole_frames > 0);
    assert!(at_once.stats().peak_bytes < patient.stats().peak_bytes);

    // Only the root and its four children keep their proxies, or have none.
    assert_eq!(patient.resident, at_once.resident);
    let dropped = patient.resident.iter().filter(|(_, node)| node.0 != 0).count() as u64 - 4;
    let saved = (patient.store.held_bytes() - patient.store.draining_bytes())
        - (at_once.store.held_bytes() - at_once.store.draining_bytes());
    assert_eq!((saved / (TEXTURE_BYTES + 60), at_once.stats().gap_nodes), (dropped, 0));
}

#[test]
fn dropped_proxies_return_when_the_mode_changes() {
    let mut game = walked(StreamMode::UnloadAtOnce);
    game.set(|options| options.mode = StreamMode::LoadThenUnload);
    game.settle(&[standing(45.0, 5.0)]);
    let holes = game.hole_frames;
    game.settle(&[standing(-45.0, -45.0)]);
    assert_eq!(game.hole_frames, holes);
}
