//! Streaming into GPU memory.

use farfield_core::Placement;
use farfield_core::asset::TextureSlot;
use farfield_core::file::World;
use farfield_core::stream::{StreamError, StreamMode, StreamOptions};
use farfield_vk::Error;
use glam::DVec3;

use crate::studio::*;
use crate::worlds::*;

/// Each tile has its own colour, without any blue.
fn tile_color(centre: DVec3) -> [u8; 3] {
    [(centre.x + 100.0) as u8, (centre.z + 100.0) as u8, 0]
}

/// 256 tiles, each with a texture of 64 KiB.
fn heavy_tiles() -> World {
    tiles(4, |world, centre| {
        let [red, green, blue] = tile_color(centre);
        world.textured(
            unlit([1.0; 3]),
            TextureSlot::BaseColor,
            texture(128, |_, _| [red, green, blue, 255]),
        )
    })
}

fn set_budget(studio: &mut Studio, budget_bytes: u64) -> Result<(), Error> {
    let mut options = StreamOptions::default();
    options.budget_bytes = budget_bytes;
    studio.scene.set_stream_options(options)
}

fn above(x: f64, z: f64) -> farfield_core::Camera {
    camera([x, 6.0, z], [x, 0.0, z])
}

#[test]
fn under_a_tight_budget_memory_is_reused_and_the_ground_is_never_missing_or_stale() {
    const BUDGET: u64 = 1 << 20;
    let mut studio = Studio::of(heavy_tiles());
    set_budget(&mut studio, BUDGET).unwrap();
    studio.shoot(&above(-75.0, -75.0));
    let mut in_detail = 0;
    for frame in 0..150 {
        let along = f64::from(frame) - 74.5;
        studio.step(&above(along, along));
        if frame % 5 == 2 {
            let found = studio.picture(&above(along, along)).at([along, 0.0, along]);
            let centre = ((along / TILE_METRES).floor() + 0.5) * TILE_METRES;
            in_detail += u32::from(found[2] == 0);
            assert_color(
                found,
                if found[2] == 0 { tile_color(DVec3::splat(centre)) } else { [0, 0, 188] },
            );
        }
    }
    let last = studio.shoot(&above(25.0, -35.0));
    assert_color(last.at([25.0, 0.0, -35.0]), [125, 65, 0]);
    let stats = *studio.scene.streamer().stats();
    assert!(
        stats.peak_bytes <= BUDGET && stats.evictions > 20 && stats.starved_nodes > 0,
        "{stats:?}"
    );
    assert!(in_detail > 5 && last.stats.hole_frames == 0, "{in_detail}");
    studio.close();
}

#[test]
fn cutting_the_budget_gives_memory_back_to_the_device() {
    let (mut studio, camera) = (Studio::of(heavy_tiles()), above(5.0, 5.0));
    set_budget(&mut studio, 16 << 20).unwrap();
    studio.shoot(&camera);
    let held = |studio: &Studio| {
        (studio.scene.streamer().stats().used_bytes, studio.gpu.stats().device_bytes)
    };
    let before = held(&studio);

    set_budget(&mut studio, 1 << 20).unwrap();
    let mut last = before.0;
    while last > 1 << 20 {
        studio.step(&camera);
        assert!(held(&studio).0 <= std::mem::replace(&mut last, held(&studio).0));
    }
    assert_color(studio.shoot(&camera).at([5.0, 0.0, 5.0]), [105, 105, 0]);
    let after = held(&studio);
    assert!(
        before.0 > 3 << 20 && before.1 - after.1 > (before.0 - after.0) * 3 / 4,
        "{before:?} {after:?}"
    );
    studio.close();
}

#[test]
fn the_least_budget_that_the_error_names_draws_the_coarsest_level() {
    let mut studio = Studio::of(heavy_tiles());
    let Err(Error::Stream(StreamError::BudgetTooSmall { minimum_bytes, .. })) =
        set_budget(&mut studio, 1000)
    else {
        panic!("1000 bytes were accepted");
    };
    assert!(set_budget(&mut studio, minimum_bytes - 1).is_err());
    set_budget(&mut studio, minimum_bytes).unwrap();
    assert_color(studio.shoot(&above(5.0, 5.0)).at([5.0, 0.0, 5.0]), [0, 0, 188]);
    assert!(studio.scene.streamer().stats().peak_bytes <= minimum_bytes);
    studio.close();
}

#[test]
fn a_large_texture_is_spread_over_frames_and_arrives_whole() {
    let mut world = Builder::new();
    let ramps = texture(256, |x, y| [(x / 32 * 25) as u8, (y / 32 * 25) as u8, 0, 255]);
    let mesh = cube(world.textured(unlit([1.0; 3]), TextureSlot::BaseColor, ramps));
    let mut studio =
        Studio::of(world.with(mesh, boxed([4.0, -4.0, -0.5], [8.0, 8.0, 1.0])).finish());
    let mut options = StreamOptions::default();
    options.upload_bytes_per_frame = 40_000;
    studio.scene.set_stream_options(options).unwrap();

    let (camera, mut frames) = (camera([4.0, -4.0, 8.0], [4.0, -4.0, 0.0]), 0);
    while !studio.scene.streamer().is_settled() {
        studio.step(&camera);
        assert!(studio.renderer.finish().unwrap().unwrap().upload_bytes < 42_000);
        frames += 1;
    }
    assert!(frames >= 7, "{frames}");
    let picture = studio.picture(&camera);
    for row in 0..8 {
        assert_color(picture.at([2.5, -0.5 - f64::from(row), 0.0]), [50, row * 25, 0]);
    }
    studio.close();
}

#[test]
fn worlds_come_and_go_while_frames_are_in_flight() {
    let (mut studio, camera) = (Studio::empty(&validated()), above(1007.5, 7.5));
    let sky = studio.shoot(&camera);
    let staging = studio.scene.streamer().stats().used_bytes;
    for (scale, expected) in [(1.0, [105, 105, 0]), (0.5, [115, 115, 0])] {
        let placement = Placement { translation: DVec3::X * 1000.0, scale, ..Placement::default() };
        let world = studio.scene.add_world(heavy_tiles(), placement).unwrap();
        assert_color(studio.shoot(&camera).at([1007.5, 0.0, 7.5]), expected);
        studio.step(&camera);
        studio.scene.remove_world(world);
        (0..3).for_each(|_| studio.step(&camera));
        assert_eq!(studio.picture(&camera).differences(&sky), 0);
        assert_eq!(studio.scene.streamer().stats().used_bytes, staging);
    }
    studio.close();
}

#[test]
fn a_proxy_that_was_dropped_comes_back_in_another_place() {
    let (mut studio, afar) = (Studio::of(heavy_tiles()), camera([5.0, 45.0, 5.0], [5.0, 0.0, 5.0]));
    let before = studio.shoot(&afar);
    let mut options = StreamOptions::default();
    options.mode = StreamMode::UnloadAtOnce;
    studio.scene.set_stream_options(options).unwrap();
    assert_color(studio.shoot(&above(5.0, 5.0)).at([5.0, 0.0, 5.0]), [105, 105, 0]);
    studio.step(&afar);
    let after = studio.shoot(&afar);
    assert_eq!((before.differences(&after), after.stats.hole_frames), (0, 1));
    studio.close();
}

#[test]
fn after_a_deep_cut_as_much_detail_returns_as_a_fresh_start_would_have() {
    let [fresh, cut] = [1 << 20, 1 << 30].map(|first_budget| {
        let mut studio = Studio::of(heavy_tiles());
        for budget in [first_budget, 1 << 20] {
            set_budget(&mut studio, budget).unwrap();
            studio.shoot(&above(5.0, 5.0));
        }
        let nodes = studio.scene.streamer().stats().resident_nodes;
        studio.close();
        nodes
    });
    assert!(fresh > 10 && cut == fresh, "{fresh} {cut}");
}
