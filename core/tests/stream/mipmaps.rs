//! Streaming the mipmaps of textures.

use farfield_core::asset::Asset;
use farfield_core::stream::{AssetKey, StreamMode};
use farfield_core::{Camera, Projection};
use glam::{DVec3, UVec2};

use crate::land::*;
use crate::simulation::*;

/// Looks down on the tile at (5, 5). The picture is as high as the camera, so at a height of 10 m
/// the tile fills its 256 pixels.
fn above(height: f64) -> Camera {
    let mut camera = Camera::looking_at(
        DVec3::new(5.0, height, 5.0),
        DVec3::new(5.0, 0.0, 5.0),
        UVec2::splat(256),
    );
    camera.projection = Projection::Perspective { fov_y: 2.0 * 0.5_f32.atan(), near: 0.1 };
    camera
}

fn streaming(land: &Land) -> Simulation {
    let mut game = Simulation::new(land, 3);
    game.set(|options| options.stream_mipmaps = true);
    game
}

/// The width of the largest mipmap that is in memory, of the tile at a point.
fn width_at(game: &Simulation, land: &Land, x: f64, z: f64) -> u32 {
    let world = game.streamer.worlds().next().unwrap().id();
    match game.store.memory.get(AssetKey { world, asset: land.textures[land.tile_at(x, z)] }) {
        Some(Asset::Texture(texture)) => texture.check().map(|()| texture.shape.width).unwrap(),
        _ => 0,
    }
}

#[test]
fn a_texture_grows_as_the_camera_nears_it_and_keeps_a_texel_for_each_pixel() {
    let land = Land::with_mipmaps(2, 1024);
    let mut game = streaming(&land);
    // The tile covers 107, 213, 427 and 853 pixels.
    let widths = [24.0, 12.0, 6.0, 3.0].map(|height| {
        game.settle(&[above(height)]);
        game.assert_quiet(&[above(height)]);
        width_at(&game, &land, 5.0, 5.0)
    });
    assert!((128..1024).contains(&widths[0]) && (256..1024).contains(&widths[1]), "{widths:?}");
    assert_eq!(widths[2..], [512, 1024]);
}

#[test]
fn a_short_budget_drops_mipmaps_that_are_not_needed_before_any_node() {
    let land = Land::with_mipmaps(2, 512);
    let [mut whole, mut streamed] = [Simulation::new(&land, 3), streaming(&land)];
    whole.settle(&[above(12.0)]);
    let wanted = whole.stats();
    for game in [&mut whole, &mut streamed] {
        game.settle(&[above(3.0)]);
        game.settle(&[above(12.0)]);
        game.set(|options| options.budget_bytes = wanted.asset_bytes * 3 / 4);
        game.settle(&[above(12.0)]);
        game.assert_quiet(&[above(12.0)]);
    }
    assert!(whole.stats().starved_nodes > 0);
    let stats = streamed.stats();
    assert_eq!((stats.resident_nodes, stats.starved_textures), (wanted.resident_nodes, 0));
    assert!(width_at(&streamed, &land, 5.0, 5.0) >= 256);
}

#[test]
fn a_near_texture_takes_its_room_from_far_ones() {
    let land = Land::with_mipmaps(3, 256);
    let mut game = streaming(&land);
    game.set(|options| options.budget_bytes = 1 << 20);
    for (x, z) in [(-35.0, 25.0), (5.0, 5.0), (35.0, -15.0)] {
        let camera =
            Camera::looking_at(DVec3::new(x, 2.0, z), DVec3::new(x, 0.0, z), UVec2::splat(400));
        game.settle(&[camera]);
        game.assert_quiet(&[camera]);
        assert_eq!(width_at(&game, &land, x, z), 256, "{:?}", game.stats());
        assert!(game.stats().starved_nodes + game.stats().starved_textures > 0);
    }
}

#[test]
fn every_mipmap_returns_when_the_option_is_turned_off_or_all_is_resident() {
    let land = Land::with_mipmaps(1, 1024);
    for is_all_resident in [false, true] {
        let mut game = streaming(&land);
        game.settle(&[above(24.0)]);
        assert!((1..1024).contains(&width_at(&game, &land, 5.0, 5.0)));
        game.set(|options| match is_all_resident {
            true => options.mode = StreamMode::AllResident,
            false => options.stream_mipmaps = false,
        });
        game.settle(&[above(24.0)]);
        assert_eq!(width_at(&game, &land, 5.0, 5.0), 1024);
    }
}

#[test]
fn a_texture_that_cannot_be_read_again_stays_as_it_is_and_is_reported_once() {
    let land = Land::with_mipmaps(1, 1024);
    let mut game = streaming(&land);
    game.settle(&[above(24.0)]);
    let (width, at) = (width_at(&game, &land, 5.0, 5.0), land.tiles[land.tile_at(5.0, 5.0)].1);
    land.faults.lock().missing = at..at + 1;
    game.settle(&[above(3.0)]);
    game.assert_quiet(&[above(3.0)]);
    assert_eq!((width_at(&game, &land, 5.0, 5.0), game.failures.len()), (width, 1));

    land.faults.lock().missing = 0..0;
    game.streamer.retry_failures();
    game.settle(&[above(3.0)]);
    assert_eq!(width_at(&game, &land, 5.0, 5.0), 1024);
}

#[test]
fn preloading_waits_for_the_mipmaps() {
    let land = Land::with_mipmaps(1, 1024);
    let mut game = streaming(&land);
    game.settle(&[above(24.0)]);
    game.streamer.set_preload(Some(above(3.0))).unwrap();
    while !game.streamer.is_preloaded() {
        game.frame(&[above(24.0)]);
    }
    assert_eq!(width_at(&game, &land, 5.0, 5.0), 1024);
}
