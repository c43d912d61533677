//! Cross-fades between a node's two states, and between LODs.

use farfield_core::Camera;
use farfield_core::asset::{Lod, Part};
use farfield_core::crowd::Spawn;
use farfield_core::file::{PlacedMesh, World};
use farfield_core::light::LightingPath;
use farfield_vk::Shadows;
use glam::{DAffine3, Vec3};

use crate::characters::figure;
use crate::night::{PATHS, white_floor};
use crate::studio::*;
use crate::worlds::*;

/// A fade takes this many frames.
const FRAMES: usize = 12;

pub(crate) fn set_fades(studio: &mut Studio, is_on: bool) {
    let mut options = *studio.scene.streamer().options();
    options.cross_fade_seconds = if is_on { FRAMES as f32 / 60.0 } else { 0.0 };
    studio.scene.set_stream_options(options).unwrap();
}

pub(crate) fn set_bias(studio: &mut Studio, bias: f32) {
    let mut options = *studio.scene.streamer().select_options();
    options.bias = bias;
    studio.scene.set_select_options(options).unwrap();
}

/// The frames from before a change of the LOD bias until well after it.
fn switch(studio: &mut Studio, camera: &Camera, [from, to]: [f32; 2]) -> Vec<Picture> {
    set_bias(studio, from);
    let mut frames = vec![studio.shoot(camera)];
    set_bias(studio, to);
    for _ in 0..FRAMES + 6 {
        studio.step(camera);
        frames.push(studio.picture(camera));
    }
    assert!(frames.iter().all(|frame| frame.stats.hole_frames == 0));
    frames
}

fn worst_step(frames: &[Picture]) -> f32 {
    frames.array_windows().map(|[a, b]| a.mean_difference(b)).fold(0.0, f32::max)
}

/// Checks that a switch, both ways, ends as it would without a fade but in small steps, and that no
/// pixel on the way is outside the range of the two ends, as a hole would be.
#[track_caller]
fn assert_fades(studio: &mut Studio, camera: &Camera) {
    for biases in [[0.01, 100.0], [100.0, 0.01]] {
        let [at_once, faded] = [false, true].map(|is_on| {
            set_fades(studio, is_on);
            switch(studio, camera, biases)
        });
        let (first, last) = (&at_once[0], &at_once[FRAMES + 6]);
        assert!(faded[0].image == first.image && faded[FRAMES + 6].image == last.image);
        let (pop, step) = (worst_step(&at_once), worst_step(&faded));
        assert!(pop > 0.1 && step < pop / 4.0, "{biases:?}: a step of {step}, and a pop of {pop}");
        // A pixel of several samples or shadow texels may mix both ends in a new way.
        if studio.renderer.options().shadows == Shadows::Off && !studio.renderer.options().msaa {
            for frame in &faded {
                let mut values = frame.image.iter().zip(first.image.iter().zip(last.image.iter()));
                assert!(values.all(|(it, (&a, &b))| {
                    (a.min(b).saturating_sub(1)..=a.max(b).saturating_add(1)).contains(it)
                }));
            }
        }
    }
}

/// A red cube under two levels of proxies, green and then blue.
pub(crate) fn nested() -> World {
    let mut world = Builder::new();
    let [blue, green, red] = [[0.0, 0.0, 0.5], [0.0, 0.5, 0.0], [0.5, 0.0, 0.0]]
        .map(|color| PlacedMesh::new(world.mesh(cube(matt(color))), DAffine3::IDENTITY));
    let upper = world.node(0, blue, 0.1);
    let lower = world.node(upper, green, 0.05);
    world.place(lower, red);
    world.finish()
}

#[test]
fn a_node_fades_between_its_proxy_and_its_detail_in_every_path() {
    let (mut studio, camera) = (Studio::of(terrace(0.05)), camera([0.0, 2.0, 6.0], [0.0; 3]));
    for (path, msaa) in
        PATHS.map(|path| (path, false)).into_iter().chain([(LightingPath::Forward, true)])
    {
        studio.set(|it| {
            (it.path, it.msaa, it.shadows, it.occlusion) = (path, msaa, Shadows::Off, true)
        });
        assert_fades(&mut studio, &camera);
    }
    studio.close();
}

#[test]
fn levels_that_switch_together_leave_no_hole() {
    let (mut studio, camera) = (Studio::of(nested()), camera([0.0, 0.0, 3.0], [0.0; 3]));
    studio.set(|options| options.shadows = Shadows::Off);
    set_fades(&mut studio, true);
    for biases in [[0.01, 100.0], [100.0, 0.01]] {
        let frames = switch(&mut studio, &camera, biases);
        let is_cube = |[r, g, b]: [u8; 3]| {
            r.max(g).max(b) > 2 * [r.min(g), g.min(b), b.min(r)].into_iter().max().unwrap()
        };
        for frame in &frames {
            assert!((56..72).all(|x| (40..56).all(|y| is_cube(frame.pixel(x, y)))));
        }
        assert!(worst_step(&frames) < frames[0].mean_difference(&frames[FRAMES + 6]) / 3.0);
    }
    studio.close();
}

/// A mirrored cube above a floor. Its second LOD is one triangle.
fn shrinking_cube() -> World {
    let mut mesh = cube(matt([0.5, 0.0, 0.0]));
    mesh.lods.push(Lod {
        error: 0.05,
        parts: vec![Part { material: 0, first_index: 0, index_count: 3 }],
    });
    white_floor(1).with(mesh, boxed([0.0, 4.0, 0.0], [-2.0, 2.0, 2.0])).finish()
}

#[test]
fn an_object_and_its_shadow_fade_between_lods() {
    let mut studio = Studio::of(shrinking_cube());
    studio.set(|options| options.shadows = Shadows::Off);
    assert_fades(&mut studio, &camera([3.0, 6.0, 5.0], [0.0, 4.0, 0.0]));
    // Only the shadow is in view.
    studio.scene.environment.to_sun = Vec3::Y;
    studio.set(|options| options.shadows = Shadows::Maps);
    assert_fades(&mut studio, &camera([0.0, 2.5, 1.0], [0.0; 3]));
    studio.close();
}

#[test]
fn a_unit_fades_between_lods_with_both_kinds_of_shadow() {
    let mut studio = Studio::of(white_floor(1).finish());
    let mut standing = figure(matt([0.5, 0.0, 0.0]));
    standing.bounds.max.x = 2.0;
    let character = studio.scene.crowd.add_character(standing).unwrap();
    studio.scene.crowd.spawn(Spawn::new(character, Vec3::ZERO)).unwrap();
    for shadows in [Shadows::Off, Shadows::Maps, Shadows::Screen] {
        studio.set(|options| options.shadows = shadows);
        let camera = camera([3.0, 4.0, 4.0], [0.0, 1.0, 0.0]);
        assert_fades(&mut studio, &camera);
        let frames = switch(&mut studio, &camera, [0.01, 100.0]);
        assert!(frames.iter().all(|frame| frame.stats.units_visible == 1));
    }
    studio.close();
}

#[test]
fn settling_finishes_a_fade() {
    let (mut studio, camera) = (Studio::of(nested()), camera([0.0, 0.0, 3.0], [0.0; 3]));
    let expected = studio.shoot(&camera);
    set_fades(&mut studio, true);
    set_bias(&mut studio, 0.01);
    assert!(studio.shoot(&camera).differences(&expected) > 100);
    set_bias(&mut studio, 1.0);
    (0..4).for_each(|_| studio.step(&camera));
    assert!(studio.shoot(&camera).image == expected.image);
    studio.close();
}
