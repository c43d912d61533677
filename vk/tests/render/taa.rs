//! Temporal anti-aliasing, against supersampled pictures. With `--nocapture`, the tests print the
//! figures of `docs/motion.md`.

use std::path::Path;
use std::time::Duration;

use farfield_core::asset::TextureSlot;
use farfield_core::crowd::{Play, Spawn};
use farfield_core::file::{PlacedMesh, World};
use farfield_core::light::LightingPath;
use farfield_core::{Camera, Placement};
use farfield_jobs::Jobs;
use farfield_vk::{Error, Offscreen, Picked, RenderOptions, Renderer, Shadows};
use glam::{DAffine3, DQuat, DVec3, Quat, UVec2, Vec3};
use image::{Rgba, RgbaImage};

use crate::characters::*;
use crate::fading::{nested, set_bias, set_fades};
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

/// Sums up an amount for each byte of a picture. Pixels that `counts` leaves out are zero in the worst
/// square, and no part of the mean.
fn summarise(amount: impl Fn(usize) -> f32, counts: impl Fn(usize) -> bool) -> Difference {
    let (mut squares, mut count) = ([0.0; (SIZE.x * SIZE.y / 64) as usize], 0.0);
    for pixel in (0..SIZE.element_product() as usize).filter(|&it| counts(it)) {
        let (x, y) = (pixel % SIZE.x as usize, pixel / SIZE.x as usize);
        squares[y / 8 * SIZE.x as usize / 8 + x / 8] +=
            (0..3).map(|channel| amount(4 * pixel + channel)).sum::<f32>() / 3.0;
        count += 1.0;
    }
    let mean = squares.iter().sum::<f32>() / count;
    Difference { mean, worst: squares.into_iter().fold(0.0, f32::max) / 64.0 }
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
        let is_full = path == LightingPath::PrePass;
        studio.set(|it| (it.occlusion, it.keep_far_shadows) = (is_full, is_full));
        let (plain, reference) = (still(&mut studio, &camera, 1), supersampled(&studio, &camera));
        // Multisampling would make two of the paths fall back, if it were not ignored.
        studio.set(|it| (it.taa, it.msaa) = (true, true));
        let smooth = still(&mut studio, &camera, FRAMES);
        let stats = studio.renderer.finish().unwrap().unwrap();
        assert_eq!((stats.path, stats.kept_cascades), (path, 2 * u32::from(is_full)));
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
    let at_rest = measure(true, false, 0.0);
    assert!(at_rest.0.mean < smooth.0.mean);
    assert!(smooth.0.mean < 0.4 * plain.0.mean && smooth.0.worst < 0.4 * plain.0.worst);
    assert!(smooth.0.mean < multisampled.0.mean);
    // Blurring everything would stop the shimmer too.
    assert!(smooth.1.mean < plain.1.mean);
    studio.close();
}

/// Calls `advance` before each frame, to move something red, and compares the last frame with the
/// supersampled one.
#[track_caller]
fn assert_no_ghost(
    name: &str,
    studio: &mut Studio,
    camera: &Camera,
    mut advance: impl FnMut(&mut Studio, f32),
) {
    let is_red = |pixels: &[u8], at: usize| pixels[4 * at] > pixels[4 * at + 1].saturating_add(20);
    let mut was_covered = vec![false; SIZE.element_product() as usize];
    studio.set(|it| it.taa = true);
    for frame in 0..2 * FRAMES {
        advance(studio, frame as f32);
        if frame == 0 {
            still(studio, camera, 1);
        }
        studio.step(camera);
        let pixels = studio.target.read_pixels().unwrap();
        was_covered.iter_mut().enumerate().for_each(|(at, it)| *it |= is_red(&pixels, at));
    }
    let (smooth, reference) = (studio.picture(camera).image, supersampled(studio, camera));
    studio.set(|it| it.taa = false);
    let plain = still(studio, camera, 1);
    save(name, &[&plain, &smooth, &reference]);
    let error = |picture: &RgbaImage, counts: &dyn Fn(usize) -> bool| {
        summarise(|at| picture.as_raw()[at].abs_diff(reference.as_raw()[at]).into(), counts)
    };
    let trail = error(&smooth, &|at| was_covered[at] && !is_red(&reference, at));
    // These rows have the thing itself and its shadow, and no posts.
    let is_near = |at| at >= (SIZE.y / 2 * SIZE.x) as usize;
    let [without, with] = [&plain, &smooth].map(|it| error(it, &is_near));
    println!("{name}: trail {trail:.2?}; around it {without:.2?} without, {with:.2?} with");
    assert!(trail.mean < 3.0 && trail.worst < 5.0 && with.mean < 0.6 * without.mean);
}

#[test]
fn a_moving_unit_and_a_moving_object_leave_no_trail() {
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
        assert_no_ghost(&format!("unit-{metres}"), &mut studio, &camera, walk);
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
        assert_no_ghost(&format!("object-{metres}"), &mut studio, &camera, slide);
    }
    studio.close();
}

#[test]
fn a_dithered_cross_fade_becomes_a_blend() {
    let (mut studio, camera) = (Studio::of(nested()), camera([0.0, 0.0, 2.0], [0.0; 3]));
    set_fades(&mut studio, true);
    let [dithered, blended] = [false, true].map(|taa| {
        studio.set(|it| (it.taa, it.shadows) = (taa, Shadows::Off));
        set_bias(&mut studio, 100.0);
        still(&mut studio, &camera, FRAMES);
        set_bias(&mut studio, 0.01);
        // The mean of the red light in the cube's face, and its deviation.
        let frames = Vec::from_iter((0..2 * FRAMES).map(|_| {
            studio.step(&camera);
            let pixels = studio.target.read_pixels().unwrap();
            let face = (0..256).map(|at| 4 * ((40 + at / 16) * SIZE.x + 56 + at % 16) as usize);
            let reds = face.map(|at| to_linear(pixels[at]));
            let mean = reds.clone().sum::<f32>() / 256.0;
            (mean, reds.map(|it| (it - mean).powi(2) / 256.0).sum::<f32>().sqrt())
        }));
        let whole = (frames[0].0 - frames[frames.len() - 1].0).abs();
        let grain = frames.iter().map(|it| it.1).fold(0.0, f32::max) / whole;
        let step =
            frames.array_windows().map(|[a, b]| (a.0 - b.0).abs()).fold(0.0, f32::max) / whole;
        let halfway =
            frames.iter().position(|it| (it.0 - frames[0].0).abs() > whole / 2.0).unwrap();
        println!("fade, taa {taa}: grain {grain:.2}, step {step:.2}, halfway in frame {halfway}");
        assert!(whole > 0.2);
        (grain, step, halfway)
    });
    assert!(blended.0 < 0.4 * dithered.0 && blended.1 < 0.25 && blended.2 <= dithered.2 + 5);
    studio.close();
}

#[test]
fn picks_find_the_same_as_without_it_in_every_frame() {
    let (mut studio, camera) = yard_studio();
    studio.set(|it| it.shadows = Shadows::Off);
    let figure = studio.scene.crowd.add_character(figure(matt([0.5; 3]))).unwrap();
    studio.scene.crowd.spawn(Spawn::new(figure, Vec3::ZERO)).unwrap();
    studio.scene.settle(&[camera]).unwrap();
    let pick = |studio: &mut Studio| {
        for x in 0..SIZE.x {
            studio.renderer.pick(UVec2::new(x, [38, 60][x as usize % 2]));
            studio.renderer.pick_units(UVec2::ZERO, UVec2::new(x, SIZE.y));
        }
        studio.step(&camera);
        studio.renderer.finish().unwrap();
        Vec::from_iter(studio.renderer.take_picks(&studio.scene).into_iter().map(|it| it.1))
    };
    let expected = pick(&mut studio);
    studio.set(|it| it.taa = true);
    for _ in 0..4 {
        let found = pick(&mut studio);
        assert_eq!(found.len(), 2 * SIZE.x as usize);
        for pair in found.iter().zip(&expected) {
            use Picked::{Object, Unit};
            match pair {
                (Object { position: a, .. }, Object { position: b, .. })
                | (Unit { position: a, .. }, Unit { position: b, .. }) => {
                    // Half a pixel is at least 5 cm, and the rasteriser rounds to a 256th.
                    assert!(a.distance(*b) < 0.02, "{pair:?}");
                }
                (found, expected) => assert_eq!(found, expected),
            }
        }
    }
    studio.close();
}

#[test]
fn the_history_follows_the_exposure_and_is_dropped_when_the_picture_is_resized() {
    let (mut studio, camera) = yard_studio();
    studio.set(|it| (it.taa, it.shadows, it.occlusion) = (true, Shadows::Off, false));
    let mut small = camera;
    small.viewport /= 2;
    studio.scene.environment.exposure = 0.25;
    let dim = still(&mut studio, &camera, FRAMES);
    studio.scene.environment.exposure = 0.5;
    still(&mut studio, &camera, FRAMES - 1);
    studio.scene.environment.exposure = 0.25;
    studio.step(&camera);
    assert!(difference(&studio.picture(&camera).image, &dim).worst < 1.0);

    // Both pictures have the same place in the jitter's sequence.
    let fresh = still(&mut studio, &camera, 1);
    still(&mut studio, &small, FRAMES - 1);
    studio.step(&camera);
    assert!(studio.picture(&camera).image == fresh);
    studio.close();
}

#[test]
fn a_mipmap_bias_of_one_reads_the_next_mipmap() {
    // The first mipmap is red, and the others are green.
    let mut two_tone = texture(32, |_, _| [255, 0, 0, 255]);
    two_tone.shape.mips = 6;
    two_tone.texels.extend([0, 255, 0, 255].repeat(256 + 64 + 16 + 4 + 1));
    let mut world = Builder::new();
    let plain = world.textured(unlit([0.5; 3]), TextureSlot::BaseColor, two_tone.clone());
    let full = world.textured(plain.clone(), TextureSlot::Occlusion, two_tone);
    let world = world.with(cube(plain), boxed([-1.0, 0.0, 0.0], [1.0; 3]));
    let mut studio = Studio::of(world.with(cube(full), boxed([1.0, 0.0, 0.0], [1.0; 3])).finish());
    // A pixel is a texel.
    let mut camera = camera([0.0, 0.0, 3.0], [0.0; 3]);
    camera.projection =
        farfield_core::Projection::Orthographic { height: 3.0, near: 0.5, far: 9.0 };
    for (bias, expected) in [(0.0, [188, 0, 0]), (1.0, [0, 188, 0])] {
        studio.set(|it| (it.mip_bias, it.shadows) = (bias, Shadows::Off));
        let picture = studio.shoot(&camera);
        [32, 96].into_iter().for_each(|x| assert_color(picture.pixel(x, 48), expected));
    }
    let mut options = *studio.renderer.options();
    options.mip_bias = f32::NAN;
    assert!(matches!(studio.renderer.set_options(options), Err(Error::OutOfRange(_))));
    studio.close();
}
