//! Sources that fail, and the threads that read them.

use farfield_core::Placement;
use farfield_core::stream::{Loader, MemoryStore, StreamMode, Streamer};
use farfield_jobs::Jobs;

use crate::land::*;
use crate::simulation::*;

#[test]
fn a_bad_chunk_is_retried_ever_later_then_reported_once_while_the_rest_streams_on() {
    let cases = [("fails its checksum", false), ("cut short", true)];
    let modes = [StreamMode::LoadThenUnload, StreamMode::UnloadAtOnce];
    for ((cause, truncated), mode) in
        cases.into_iter().flat_map(|case| modes.map(|mode| (case, mode)))
    {
        let (land, camera) = (Land::new(3, false), [standing(5.0, 5.0)]);
        let (mut game, byte) = (Simulation::new(&land, 12), land.tiles[land.tile_at(5.0, 5.0)].1);
        match &mut *land.faults.lock() {
            faults if truncated => faults.missing = byte..byte + 1,
            faults => faults.corrupt = byte..byte + 1,
        }
        game.latency = 1..=1;
        game.set(|options| options.mode = mode);
        game.settle(&camera);
        game.assert_quiet(&camera);

        assert_eq!((game.owner(5.0, 5.0), game.owner(5.0, -5.0)), (Owner::Proxy(1), Owner::Itself));
        assert!(
            matches!(&game.failures[..], [only] if only.to_string().contains(cause)),
            "{:?}",
            game.failures
        );
        let pauses = game.read_frames.array_windows().map(|[before, after]| after - before);
        let quarter_seconds: Vec<_> =
            pauses.filter(|&frames| frames > 5).map(|frames| (frames + 5) / 15).collect();
        assert_eq!(quarter_seconds, [1, 4, 16]);
    }
}

#[test]
fn a_source_that_comes_back_in_time_loses_nothing() {
    let (land, camera) = (Land::new(3, false), [standing(5.0, 5.0)]);
    let mut game = Simulation::new(&land, 13);
    land.faults.lock().offline = true;
    (0..60).for_each(|_| game.frame(&camera));
    assert_eq!(game.owner(5.0, 5.0), Owner::Nothing);
    land.faults.lock().offline = false;
    game.settle(&camera);
    assert_eq!((game.owner(5.0, 5.0), game.failures.len()), (Owner::Itself, 0));
}

#[test]
fn a_source_that_dies_or_panics_leaves_what_is_loaded() {
    for panics in [false, true] {
        let land = Land::new(3, false);
        let mut game = Simulation::new(&land, 14);
        game.settle(&[standing(0.0, 1e4)]);
        let mut faults = land.faults.lock();
        (faults.offline, faults.panics) = (!panics, panics);
        drop(faults);
        game.settle(&[standing(5.0, 5.0)]);
        assert_eq!((game.owner(5.0, 5.0), game.failures.len()), (Owner::Proxy(16), 4));

        *land.faults.lock() = Faults::default();
        game.streamer.retry_failures();
        game.settle(&[standing(5.0, 5.0)]);
        assert_eq!((game.owner(5.0, 5.0), game.stats().failed_loads), (Owner::Itself, 16));
    }
}

#[test]
fn the_loader_never_reads_on_the_thread_of_the_frame() {
    let (land, jobs) = (Land::new(3, false), Jobs::new(1));
    let (mut streamer, mut store, mut loader) =
        (Streamer::new(&jobs), MemoryStore::default(), Loader::new(&jobs));
    streamer.add_world(land.open(), Placement::default(), &store).unwrap();
    land.faults.lock().readers.clear();
    while !streamer.is_settled() {
        loader.wait(&mut streamer);
        streamer.update(&[standing(5.0, 5.0)], FRAME_SECONDS, &mut store).unwrap();
        loader.start(&mut streamer);
    }
    assert!(streamer.stats().loads > 10);
    assert!(!land.faults.lock().readers.contains(&std::thread::current().id()));
}
