//! Long runs in which everything changes at random.

use farfield_core::stream::{Store, StreamMode};
use farfield_core::{Camera, Placement};
use glam::{DVec3, Quat, Vec3};

use crate::land::*;
use crate::simulation::*;

/// Plays for at least `frames`, and returns how many it played.
fn play(land: &Land, seed: u64, frames: u64) -> u64 {
    let mut game = Simulation::new(land, seed);
    let mut rng = game.rng.fork();
    let (mut cameras, mut velocity, mut second) = (vec![standing(0.0, 0.0)], DVec3::ZERO, None);
    let mut shared = None;
    game.set(|options| options.stream_mipmaps = true);
    let modes = [StreamMode::LoadThenUnload, StreamMode::UnloadAtOnce, StreamMode::AllResident];
    let point = |rng: &mut fastrand::Rng| {
        DVec3::new(rng.f64() - 0.5, rng.f64().powi(6), rng.f64() - 0.5) * 200.0
    };
    while game.frames < frames {
        let camera: &mut Camera = &mut cameras[0];
        match rng.u32(..400) {
            0..4 => camera.eye = point(&mut rng),
            4..12 => camera.orientation = Quat::from_axis_angle(Vec3::Y, rng.f32() * 7.0),
            12..20 => velocity = (point(&mut rng) - camera.eye) / 100.0,
            // One that is too small for the worlds is refused, and changes nothing.
            20..24 => {
                _ = game.try_set(|options| {
                    options.budget_bytes = (2e4 * 100_f64.powf(rng.f64())) as u64
                })
            }
            24 if seed % 2 == 1 => game.set(|options| options.mode = rng.choice(modes).unwrap()),
            25 => game.set(|options| options.max_loads = rng.u32(1..40)),
            26 => game.set(|options| options.upload_bytes_per_frame = rng.u64(32 << 10..200 << 10)),
            27 => game.set(|options| options.unload_delay_seconds = rng.f32() * rng.f32()),
            28 => game.latency = 1..=rng.u64(1..30),
            29 => game.failure_rate = rng.choice([0.0, 0.01, 0.1]).unwrap(),
            30 => game
                .streamer
                .set_preload(rng.bool().then(|| standing(rng.f64() * 80.0, 0.0)))
                .unwrap(),
            31 => cameras.resize(rng.usize(1..=2), standing(rng.f64() * -80.0, 30.0)),
            32 => match second.take() {
                Some(world) => game.remove(world),
                None => second = game.add(land, point(&mut rng)).ok(),
            },
            34 | 35 => match shared.take() {
                Some(placement) if rng.bool() => _ = game.streamer.remove_placement(placement),
                Some(placement) => {
                    let to =
                        Placement { translation: point(&mut rng) * 3.0, ..Placement::default() };
                    shared =
                        game.streamer.move_placement(placement, to).is_ok().then_some(placement);
                }
                None => {
                    let world = game.streamer.worlds().last().unwrap().id();
                    shared = Some(game.place(world, point(&mut rng) * 3.0));
                }
            },
            36 | 37 if seed % 4 >= 2 => {
                game.set(|options| options.cross_fade_seconds = rng.f32() * 0.5)
            }
            38 => game.set(|options| options.stream_mipmaps = rng.u8(..4) > 0),
            33 => {
                (game.failure_rate, velocity) = (0.0, DVec3::ZERO);
                // The unload delay must run out, and may make room for more.
                (0..60).for_each(|_| game.frame(&cameras));
                game.settle(&cameras);
                game.assert_quiet(&cameras);
            }
            _ => {}
        }
        cameras[0].eye += velocity;
        game.frame(&cameras);
    }
    let worlds: Vec<_> = game.streamer.worlds().map(|world| world.id()).collect();
    worlds.into_iter().for_each(|world| game.remove(world));
    (0..30).for_each(|_| game.frame(&cameras));
    assert_eq!((game.store.held_bytes(), game.stats().used_bytes), (0, 0));
    game.frames
}

fn play_for(frames: u64) {
    let (lands, mut played) = ([Land::new(4, true), Land::with_mipmaps(3, 256)], 0);
    for seed in 0.. {
        println!("seed {seed}");
        played += play(&lands[seed as usize / 4 % 2], seed, 2000);
        if played >= frames {
            break;
        }
    }
}

#[test]
fn the_promises_hold_through_random_play() {
    play_for(40_000);
}

#[test]
#[ignore = "takes a minute or two"]
fn the_promises_hold_through_a_million_frames() {
    play_for(1_000_000);
}

#[test]
fn the_same_seed_gives_the_same_run() {
    let land = Land::new(4, true);
    let [first, second] = [(); 2].map(|()| {
        let mut game = Simulation::new(&land, 15);
        game.set(|options| options.budget_bytes = 300_000);
        (0..300).for_each(|step| game.frame(&[standing(f64::from(step % 150) - 75.0, 5.0)]));
        (game.stats(), game.read_frames, game.resident)
    });
    assert!(first == second && first.0.evictions > 10, "{:?} {:?}", first.0, second.0);
}
