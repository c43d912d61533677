//! The pools under pressure: compaction, streamed mipmaps, and devices that have less to offer.

use farfield_core::Placement;
use farfield_core::asset::*;
use farfield_core::file::World;
use farfield_core::stream::StreamOptions;
use farfield_vk::{GpuOptions, OptionalFeature};
use glam::DVec3;

use crate::devices::on_discrete_card;
use crate::studio::*;
use crate::worlds::*;

/// A texture with all mipmaps, whose texels are given by their mipmap.
pub(crate) fn mipmapped(side: u32, texel: impl Fn(u32) -> [u8; 4]) -> Texture {
    let shape = TextureShape { mips: side.ilog2() + 1, ..texture(side, |_, _| [0; 4]).shape };
    let mips = (0..shape.mips).flat_map(|mip| texture(side >> mip, |_, _| texel(mip)).texels);
    Texture { shape, texels: mips.collect() }
}

fn smooth(world: &mut Builder, texture: Texture) -> Material {
    let mut material = world.textured(unlit([1.0; 3]), TextureSlot::BaseColor, texture);
    material.textures[0].as_mut().unwrap().sampler = Sampler::default();
    material
}

pub(crate) fn tile_color(point: DVec3) -> [u8; 3] {
    let centre = ((point / TILE_METRES).floor() + 0.5) * TILE_METRES;
    [(centre.x + 100.0) as u8, (centre.z + 100.0) as u8, 0]
}

/// 256 tiles, each of its own colour, with textures of many sizes.
fn ragged_tiles() -> World {
    let mut rng = fastrand::Rng::with_seed(1);
    tiles(4, |world, centre| {
        let [red, green, blue] = tile_color(centre);
        smooth(world, mipmapped(16 << rng.u32(..5), |_| [red, green, blue, 255]))
    })
}

pub(crate) fn studio_of(
    world: &World,
    gpu: &GpuOptions,
    change: impl FnOnce(&mut StreamOptions),
) -> Studio {
    let (mut studio, mut options) = (Studio::empty(gpu), StreamOptions::default());
    change(&mut options);
    studio.scene.set_stream_options(options).unwrap();
    studio.scene.add_world(world.clone(), Placement::default()).unwrap();
    studio
}

fn above(x: f64, height: f64, z: f64) -> farfield_core::Camera {
    camera([x, height, z], [x, 0.0, z])
}

/// Flies over the tiles under a tight budget, and checks the pictures on the way. Returns the share
/// of the budget that assets filled in each checked frame in which nodes were starved.
pub(crate) fn fly_over(
    tiles: World,
    studio: &mut Studio,
    budget_bytes: u64,
    streams_mipmaps: bool,
) -> Vec<f64> {
    let mut options = StreamOptions::default();
    (options.budget_bytes, options.stream_mipmaps) = (budget_bytes, streams_mipmaps);
    studio.scene.set_stream_options(options).unwrap();
    studio.scene.add_world(tiles, Placement::default()).unwrap();
    let mut select = *studio.scene.streamer().select_options();
    select.bias = 4.0;
    studio.scene.set_select_options(select).unwrap();
    let (mut camera, mut in_detail, mut fills) = (above(0.0, 15.0, 0.0), 0, Vec::new());
    for frame in 0..900 {
        let turn = f64::from(frame) / 150.0;
        camera = above((2.0 * turn).sin() * 60.0, 15.0, (3.0 * turn).sin() * 60.0);
        if frame % 9 > 0 {
            studio.scene.wait_for_reads();
            studio.scene.update(&[camera], 1.0 / 60.0).unwrap();
            continue;
        }
        studio.step(&camera);
        let (picture, stats) = (studio.picture(&camera), studio.scene.streamer().stats());
        fills.extend(
            (frame > 300 && stats.starved_nodes > 0)
                .then_some(stats.asset_bytes as f64 / budget_bytes as f64),
        );
        let middle = ((camera.eye / TILE_METRES).round() * TILE_METRES).with_y(0.0);
        for [x, z] in [[-3.0, -3.0], [-3.0, 3.0], [3.0, -3.0], [3.0, 3.0]] {
            let point = middle + DVec3::new(x, 0.0, z);
            let found = picture.at(point.into());
            in_detail += u32::from(found[2] == 0);
            if frame > 20 {
                assert_color(found, if found[2] == 0 { tile_color(point) } else { [0, 0, 188] });
            }
        }
    }
    let (holes, stats) = (studio.shoot(&camera).stats.hole_frames, studio.scene.streamer().stats());
    assert!(holes == 0 && in_detail > 100, "{holes} {in_detail}");
    assert!(stats.peak_bytes <= budget_bytes && stats.evictions > 100, "{stats:?}");
    fills
}

#[test]
fn after_a_long_flight_assets_fill_the_budget_and_each_tile_has_its_own_texture() {
    let [whole, streamed] = [false, true].map(|streams_mipmaps| {
        let mut studio = Studio::empty(&validated());
        let fills = fly_over(ragged_tiles(), &mut studio, 6 << 20, streams_mipmaps);
        studio.close();
        fills
    });
    // With streamed mipmaps, all nodes fit.
    assert!(whole.len() > 4 && streamed.len() < 3, "{whole:?} {streamed:?}");
    assert!(whole.iter().sum::<f64>() > whole.len() as f64 * 0.72, "{whole:?}");
}

#[test]
fn with_a_copy_engine_too_moved_and_resized_textures_stay_with_their_tiles() {
    for (budget_bytes, streams_mipmaps) in [(6 << 20, false), (2 << 20, true)] {
        on_discrete_card(|_, studio| {
            _ = fly_over(ragged_tiles(), studio, budget_bytes, streams_mipmaps)
        });
    }
}

#[test]
fn streamed_mipmaps_give_the_same_picture_from_less_memory_as_they_grow_and_shrink() {
    // Each mipmap has a colour of its own, so a missing one shows.
    let world = tiles(2, |world, centre| {
        smooth(
            world,
            mipmapped(512, |mip| {
                [tile_color(centre)[0], tile_color(centre)[1], 25 * mip as u8, 255]
            }),
        )
    });
    let [mut whole, mut streamed] = [false, true].map(|streams_mipmaps| {
        studio_of(&world, &validated(), |options| options.stream_mipmaps = streams_mipmaps)
    });
    let bytes = |studio: &Studio| studio.scene.streamer().stats().asset_bytes;
    let (far, near) = (camera([2.0, 14.0, 9.0], [5.0, 0.0, 0.0]), above(5.0, 1.5, 5.0));
    for camera in [far, near] {
        assert_eq!(whole.shoot(&camera).differences(&streamed.shoot(&camera)), 0);
        assert!(bytes(&streamed) * 3 < bytes(&whole), "{} {}", bytes(&streamed), bytes(&whole));
    }
    for (x, z) in [(-5.0, 5.0), (5.0, -5.0), (-5.0, -5.0)] {
        streamed.shoot(&above(x, 1.5, z));
    }
    streamed.shoot(&far);
    let (before, mut options) =
        (*streamed.scene.streamer().stats(), *streamed.scene.streamer().options());
    options.budget_bytes = before.asset_bytes;
    streamed.scene.set_stream_options(options).unwrap();
    assert_eq!(whole.shoot(&far).differences(&streamed.shoot(&far)), 0);
    assert!(bytes(&streamed) < before.asset_bytes);
    whole.close();
    streamed.close();
}

#[test]
fn without_bc_support_every_format_is_decompressed_to_the_same_picture() {
    let formats = [TextureFormat::Bc1, TextureFormat::Bc3, TextureFormat::Bc7];
    let (mut rng, mut tile) = (fastrand::Rng::with_seed(2), 0);
    let world = tiles(2, |world, _| {
        tile += 1;
        let [width, height] = [[16, 16], [32, 4], [2, 8], [64, 64]][tile % 4];
        let mips = u32::max(width, height).ilog2() + 1;
        let shape = TextureShape { format: formats[tile % 3], srgb: true, width, height, mips };
        smooth(world, Texture { shape, texels: (0..shape.bytes()).map(|_| rng.u8(..)).collect() })
    });
    let [(native, small), (decoded, large)] =
        [vec![], vec![OptionalFeature::BcTextures]].map(|disabled| {
            let mut gpu = validated();
            gpu.disabled_features = disabled;
            let mut studio = studio_of(&world, &gpu, |_| {});
            let picture = studio.shoot(&camera([2.0, 12.0, 9.0], [0.0, 0.0, 0.0]));
            let bytes = studio.scene.streamer().stats().asset_bytes;
            studio.close();
            (picture, bytes)
        });
    assert_eq!(native.differences(&decoded), 0);
    assert!(large > small + 50_000, "{small} {large}");
}

#[test]
fn a_device_with_little_memory_lowers_the_budget_and_is_not_overfilled() {
    const DEVICE_BYTES: u64 = 24 << 20;
    let mut gpu = validated();
    gpu.max_memory_bytes = Some(DEVICE_BYTES);
    let mut studio = studio_of(&ragged_tiles(), &gpu, |options| {
        options.mode = farfield_core::stream::StreamMode::AllResident;
    });
    let camera = above(5.0, 6.0, 5.0);
    (0..40).for_each(|_| studio.step(&camera));
    assert_color(studio.shoot(&camera).at([5.0, 0.0, 5.0]), [105, 105, 0]);
    let streamer = studio.scene.streamer();
    assert!(streamer.budget_bytes() < DEVICE_BYTES && streamer.options().budget_bytes == 1 << 30);
    assert!(streamer.stats().starved_nodes > 0 && streamer.stats().resident_nodes > 50);
    assert!(studio.gpu.stats().device_bytes <= DEVICE_BYTES, "{:?}", studio.gpu.stats());
    studio.close();
}
