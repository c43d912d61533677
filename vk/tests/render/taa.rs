//! Temporal anti-aliasing, against supersampled pictures. With `--nocapture`, the tests print the
//! figures of `docs/temporal.md`.

use std::path::Path;
use std::time::Duration;

use farfield_core::crowd::{Play, Spawn};
use farfield_core::file::{PlacedMesh, World};
use farfield_core::light::LightingPath;
use farfield_core::{Camera, Placement};
use farfield_jobs::Jobs;
use farfield_vk::{Offscreen, RenderOptions, Renderer, Shadows};
use glam::{DAffine3, DQuat, DVec3, Quat, UVec2, Vec3};
use image::{Rgba, RgbaImage};

use crate::characters::*;
use crate::night::PATHS;
use crate::studio::*;
use crate::worlds::*;

const FRAMES: u32 = RenderOptions::TAA_FRAMES;

/// Paved ground with slanted blocks on it, and behind them posts and wires that are a third of a
/// pixel to a pixel thick.
fn yard() -> World {
    let mut world = Builder::new();
    let [ground, stone, dark, pale] = [[0.25, 0.3, 0.2], [0.4, 0.38, 0.35], [0.03; 3], [0.7; 3]]
        .map(|color| world.mesh(cube(matt(color))));
    let mut put = |mesh, centre: [f64; 3], size: [f64; 3], turn| {
        let transform = DAffine3::from_scale_rotation_translation(size.into(), turn, centre.into());
        world.place(0, PlacedMesh::new(mesh, transform));
    };
    put(ground, [0.0, -0.5, 0.0], [200.0, 1.0, 200.0], DQuat::IDENTITY);
    for index in 0..60 {
        let [x, z] = [f64::from(index % 12) * 1.3 - 7.0, f64::from(index / 12) * -1.3 + 3.0];
        put(stone, [x, 0.0, z], [0.8, 0.02, 0.8], DQuat::from_rotation_y(0.3));
        let x = f64::from(index) * 1.1 - 33.0;
        put(dark, [x, 2.5, -20.0 + 0.2 * x], [0.15, 5.0, 0.15], DQuat::from_rotation_z(0.05));
    }
    for index in (0..3).map(f64::from) {
        put(dark, [0.0, 7.0 + 1.5 * index, -15.0], [80.0, 0.1, 0.1], DQuat::from_rotation_z(0.03));
        put(pale, [5.0 * index - 5.0, 1.0, -7.0], [2.0; 3], DQuat::from_rotation_z(0.2 + index));
    }
    world.finish()
}

fn yard_studio() -> (Studio, Camera) {
    let mut studio = Studio::of(yard());
    studio.scene.environment.to_sun = Vec3::new(-1.0, 1.0, 0.6);
    studio.set(|it| it.shadow_distance = 32.0);
    (studio, camera([0.0, 4.0, 9.0], [0.0, 2.0, -5.0]))
}

fn to_linear(byte: u8) -> f32 {
    let value = f32::from(byte) / 255.0;
    if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) }
}

fn to_srgb(light: f32) -> u8 {
    let value =
        if light <= 0.0031308 { light * 12.92 } else { 1.055 * light.powf(1.0 / 2.4) - 0.055 };
    (value * 255.0).round() as u8
}

/// The scene as it is now with 36 samples in each pixel, which are averaged as linear light.
fn supersampled(studio: &Studio, camera: &Camera) -> RgbaImage {
    const SIDE: u32 = 6;
    let (mut options, mut camera) = (*studio.renderer.options(), *camera);
    (options.taa, options.msaa, camera.viewport) = (false, false, SIZE * SIDE);
    let mut target = Offscreen::new(&studio.gpu, camera.viewport).unwrap();
    let mut renderer = Renderer::new(&studio.gpu, &Jobs::new(1), options).unwrap();
    renderer.render(&studio.scene, &camera, &mut target).unwrap();
    let (large, linear) = (target.read_pixels().unwrap(), Vec::from_iter((0..=255).map(to_linear)));
    RgbaImage::from_fn(SIZE.x, SIZE.y, |x, y| {
        Rgba([0, 1, 2, 3].map(|channel| {
            let samples = (0..SIDE * SIDE).map(|at| {
                let index = (y * SIDE + at / SIDE) * camera.viewport.x + x * SIDE + at % SIDE;
                linear[usize::from(large[(4 * index + channel) as usize])]
            });
            to_srgb(samples.sum::<f32>() / (SIDE * SIDE) as f32)
        }))
    })
}

/// A difference between pictures, of 255.
#[derive(Clone, Copy, Debug)]
struct Difference {
    mean: f32,
    /// The mean of the worst square of 8×8 pixels.
    worst: f32,
}

/// Sums up an amount for each byte of a picture, over the pixels that `counts`.
fn summarise(amount: impl Fn(usize) -> f32, counts: impl Fn(UVec2) -> bool) -> Difference {
    let tiles = (0..SIZE.element_product() / 64).map(|tile| {
        let corner = 8 * UVec2::new(tile % (SIZE.x / 8), tile / (SIZE.x / 8));
        let pixels = (0..64).map(|at| corner + UVec2::new(at % 8, at / 8)).filter(|&it| counts(it));
        let bytes = pixels.flat_map(|it| (0..3).map(move |at| 4 * (it.y * SIZE.x + it.x) + at));
        bytes.map(|at| amount(at as usize)).sum::<f32>() / (3.0 * 64.0)
    });
    let tiles = Vec::from_iter(tiles);
    let mean = tiles.iter().sum::<f32>() / tiles.len() as f32;
    Difference { mean, worst: tiles.into_iter().fold(0.0, f32::max) }
}

fn difference(one: &RgbaImage, other: &RgbaImage) -> Difference {
    summarise(|at| one.as_raw()[at].abs_diff(other.as_raw()[at]).into(), |_| true)
}

/// Leaves pictures side by side in `target/tmp`.
fn save(name: &str, pictures: &[&RgbaImage]) {
    let all = RgbaImage::from_fn(SIZE.x * pictures.len() as u32, SIZE.y, |x, y| {
        *pictures[(x / SIZE.x) as usize].get_pixel(x % SIZE.x, y)
    });
    all.save(Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("taa-{name}.png"))).unwrap();
}

/// A still view after `frames` frames from a fresh start.
fn still(studio: &mut Studio, camera: &Camera, frames: u32) -> RgbaImage {
    studio.scene.settle(&[*camera]).unwrap();
    studio.renderer.reset_history();
    (0..frames).for_each(|_| studio.step(camera));
    studio.picture(camera).image
}

#[test]
fn a_still_view_converges_on_the_supersampled_picture_in_every_path() {
    let (mut studio, camera) = yard_studio();
    let figure = studio.scene.crowd.add_character(figure(matt([0.6, 0.1, 0.1]))).unwrap();
    studio.scene.crowd.spawn(Spawn::new(figure, Vec3::ZERO)).unwrap();
    for path in PATHS {
        let shadows = if path == LightingPath::Deferred { Shadows::Screen } else { Shadows::Maps };
        studio.set(|it| (it.path, it.shadows, it.taa, it.msaa) = (path, shadows, false, false));
        studio.set(|it| it.occlusion = path == LightingPath::PrePass);
        let (plain, reference) = (still(&mut studio, &camera, 1), supersampled(&studio, &camera));
        // Multisampling would make two of the paths fall back, if it were not ignored.
        studio.set(|it| (it.taa, it.msaa) = (true, true));
        let smooth = still(&mut studio, &camera, FRAMES);
        assert_eq!(studio.renderer.finish().unwrap().unwrap().path, path);
        save(&format!("still-{path}"), &[&plain, &smooth, &reference]);
        let [without, with] = [&plain, &smooth].map(|it| difference(it, &reference));
        println!("still, {path}: {without:.2?} without, {with:.2?} with");
        assert!(with.mean < 0.3 * without.mean && with.worst < 0.3 * without.worst);
    }
    studio.close();
}

#[test]
fn far_detail_shimmers_far_less_under_a_slow_camera() {
    let (mut studio, start) = yard_studio();
    studio.set(|it| it.shadows = Shadows::Off);
    // The posts move by 0.1 pixels a frame.
    let mut measure = |taa, msaa, metres: f64| {
        studio.set(|it| (it.taa, it.msaa) = (taa, msaa));
        let mut camera = start;
        still(&mut studio, &camera, 1);
        let frames = Vec::from_iter((0..3 * FRAMES).map(|_| {
            camera.eye.x += metres;
            studio.step(&camera);
            studio.target.read_pixels().unwrap()
        }));
        // Steady motion changes a pixel steadily, so what the second difference shows is shimmer.
        let second_differences = |at: usize| {
            let runs = frames[2 * FRAMES as usize - 2..].array_windows::<3>();
            let values = runs.map(|run| run.each_ref().map(|frame| f32::from(frame[at])));
            values.map(|[a, b, c]| (a - 2.0 * b + c).abs()).sum::<f32>() / FRAMES as f32
        };
        let shimmer = summarise(second_differences, |_| true);
        let (last, reference) = (studio.picture(&camera).image, supersampled(&studio, &camera));
        save(&format!("slow-{taa}-{msaa}-{metres}"), &[&last, &reference]);
        let error = difference(&last, &reference);
        println!(
            "{metres} m a frame, taa {taa}, msaa {msaa}: shimmer {shimmer:.2?}, error {error:.2?}"
        );
        (shimmer, error)
    };
    let [plain, multisampled, smooth] =
        [(false, false), (false, true), (true, false)].map(|(taa, msaa)| measure(taa, msaa, 0.035));
    measure(true, false, 0.0);
    measure(true, false, 0.3);
    assert!(smooth.0.mean < 0.4 * plain.0.mean && smooth.0.worst < 0.4 * plain.0.worst);
    assert!(smooth.0.mean < multisampled.0.mean);
    // Blurring everything would stop the shimmer too.
    assert!(smooth.1.mean < plain.1.mean);
    studio.close();
}

/// Runs `advance` before each frame. Returns how the last frame differs from the supersampled one,
/// where that has no red nearby: without temporal anti-aliasing, and with it.
fn ghosting(
    name: &str,
    studio: &mut Studio,
    camera: &Camera,
    mut advance: impl FnMut(&mut Studio, f32),
) -> [Difference; 2] {
    studio.set(|it| it.taa = true);
    still(studio, camera, 1);
    for frame in 0..2 * FRAMES {
        advance(studio, frame as f32);
        studio.step(camera);
    }
    let (smooth, reference) = (studio.picture(camera).image, supersampled(studio, camera));
    studio.set(|it| it.taa = false);
    let plain = still(studio, camera, 1);
    save(name, &[&plain, &smooth, &reference]);
    let redness = |image: &RgbaImage, at: usize| {
        let pixel = &image.as_raw()[at / 4 * 4..];
        f32::from(pixel[0]) - f32::from(pixel[1])
    };
    let is_red =
        |pixel: UVec2| redness(&reference, 4 * (pixel.y * SIZE.x + pixel.x) as usize) > 10.0;
    let trail =
        summarise(|at| (redness(&smooth, at) - redness(&reference, at)).max(0.0), |it| !is_red(it));
    let [without, with] = [&plain, &smooth].map(|it| difference(it, &reference));
    println!("{name}: {without:.2?} without, {with:.2?} with, red trail {trail:.2?}");
    [without, with]
}

#[test]
fn a_moving_unit_and_a_moving_object_leave_no_trail_and_nor_do_their_shadows() {
    let (mut studio, camera) = yard_studio();
    let red = || matt([0.7, 0.02, 0.02]);
    let figure = studio.scene.crowd.add_character(figure(red())).unwrap();
    let unit = studio.scene.crowd.spawn(Spawn::new(figure, Vec3::ZERO)).unwrap();
    for (metres, shadows) in [(0.03, Shadows::Maps), (0.15, Shadows::Screen)] {
        studio.set(|it| it.shadows = shadows);
        studio.scene.crowd.unit_mut(unit).unwrap().play(Play::looped(RAISE)).unwrap();
        let walk = |studio: &mut Studio, frame: f32| {
            studio.scene.crowd.advance(Duration::from_secs(1) / 60);
            let mut unit = studio.scene.crowd.unit_mut(unit).unwrap();
            unit.move_to(
                Vec3::new(frame * metres - 3.0, 0.0, 1.0),
                Quat::from_rotation_y(0.02 * frame),
            );
        };
        let [without, with] = ghosting(&format!("unit-{metres}"), &mut studio, &camera, walk);
        assert!(with.worst < without.worst);
    }
    studio.scene.crowd.remove(unit);

    let block = Builder::new().with(cube(red()), boxed([0.0, 1.0, 0.0], [2.0; 3])).finish();
    let block = studio.scene.add_world(block, Placement::default()).unwrap();
    for metres in [0.03, 0.15] {
        let slide = |studio: &mut Studio, frame: f32| {
            let translation = DVec3::X * f64::from(frame * metres - 3.0);
            let placement = Placement {
                translation,
                rotation: Quat::from_rotation_y(0.02 * frame),
                scale: 1.0,
            };
            studio.scene.set_placement(block, placement).unwrap();
        };
        let [without, with] = ghosting(&format!("object-{metres}"), &mut studio, &camera, slide);
        assert!(with.worst < without.worst);
    }
    studio.close();
}
