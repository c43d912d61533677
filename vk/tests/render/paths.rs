//! The four paths beside each other, and the steps down between them.

use farfield_core::asset::{AlphaMode, TextureSlot};
use farfield_core::crowd::Spawn;
use farfield_core::light::{Light, LightingPath};
use farfield_core::{Camera, Projection};
use farfield_vk::{Fallback, Inspect, PixelLights, Shadows};
use glam::Vec3;

use crate::characters::figure;
use crate::night::*;
use crate::studio::*;
use crate::worlds::*;

/// Boxes and units in the sun and the haze, among 150 coloured lights.
fn yard(is_shiny: bool) -> Studio {
    let (mut rng, mut world) = (fastrand::Rng::with_seed(7), white_floor(1));
    let mut between = move |low: f32, high: f32| low + (high - low) * rng.f32();
    for at in 0..24 {
        let mut material = matt([(); 3].map(|()| between(0.1, 0.9)));
        if is_shiny {
            let mut bumps = texture(4, |x, y| [60 + 40 * x as u8, 60 + 40 * y as u8, 0, 255]);
            bumps.shape.srgb = false;
            material = world.textured(material, TextureSlot::Normal, bumps);
            (material.roughness, material.metallic) = (between(0.2, 0.8), (at % 2) as f32);
            material.emission = Vec3::X * between(0.0, 0.1);
        }
        if at % 6 == 0 {
            let holes = texture(4, |x, y| [255, 255, 255, 255 * ((x + y) % 2) as u8]);
            material = world.textured(material, TextureSlot::BaseColor, holes);
            (material.alpha_mode, material.double_sided) = (AlphaMode::Mask(0.5), true);
        }
        let centre = [between(-7.0, 7.0), 0.5, between(-7.0, 7.0)].map(f64::from);
        world = world.with(cube(material), boxed(centre, [1.0, between(1.0, 3.0).into(), 1.0]));
    }
    let mut studio = Studio::of(world.finish());
    let scene = &mut studio.scene;
    (scene.environment.haze_per_metre, scene.environment.exposure) = (0.01, 0.5);
    let figure = scene.crowd.add_character(figure(matt([0.8, 0.3, 0.2]))).unwrap();
    for x in [-3.0, 0.0, 3.0] {
        scene.crowd.spawn(Spawn::new(figure, Vec3::new(x, 0.0, 5.0))).unwrap();
    }
    scene.lights.extend((0..150).map(|at| {
        let place =
            Vec3::new(between(-9.0, 9.0), between(0.3, 3.0), between(-9.0, 12.0)).as_dvec3();
        let (color, range) = (Vec3::from([(); 3].map(|()| between(0.0, 0.8))), between(1.0, 4.0));
        match at % 3 {
            0 => Light::spot(
                place,
                Vec3::new(between(-1.0, 1.0), -1.0, 0.3),
                color,
                range,
                between(0.3, 1.5),
            ),
            _ => Light::point(place, color, range),
        }
    }));
    scene.lights.push(Light::directional(Vec3::new(-1.0, -1.0, -1.0), Vec3::Z * 0.3));
    studio.set(|options| options.pixel_lights = PixelLights::All);
    studio
}

fn cameras() -> [Camera; 2] {
    let mut flat = camera([4.0, 8.0, 10.0], [0.0; 3]);
    flat.projection = Projection::Orthographic { height: 12.0, near: -20.0, far: 40.0 };
    [camera([2.0, 4.0, 10.0], [0.0; 3]), flat]
}

#[test]
fn deferred_agrees_with_forward_and_clusters_lose_no_light() {
    let mut studio = yard(true);
    for camera in cameras() {
        studio.set(|options| (options.light_clusters, options.main_light_only) = (true, false));
        let forward = shoot_in(&mut studio, LightingPath::Forward, &camera);
        let deferred = shoot_in(&mut studio, LightingPath::Deferred, &camera);
        println!("{}", forward.mean_difference(&deferred));
        assert!(forward.mean_difference(&deferred) < 1.0);
        studio.set(|options| options.light_clusters = false);
        assert!(studio.shoot(&camera).mean_difference(&deferred) < 1e-3);
        studio.set(|options| options.main_light_only = true);
        assert!(studio.shoot(&camera).mean_difference(&deferred) > 5.0);
    }
    studio.close();
}

#[test]
fn the_pre_pass_agrees_on_a_diffuse_scene_and_every_path_draws_both_kinds_of_shadow() {
    let mut studio = yard(false);
    for (camera, shadows) in
        cameras().into_iter().flat_map(|it| [(it, Shadows::Maps), (it, Shadows::Screen)])
    {
        studio.set(|options| options.shadows = shadows);
        let [forward, deferred, pre_pass, vertex_lit] =
            PATHS.map(|path| shoot_in(&mut studio, path, &camera));
        let differences = [deferred, pre_pass, vertex_lit].map(|it| it.mean_difference(&forward));
        println!("{differences:?}");
        assert!(differences[0] < 1.0 && differences[1] < 1.0 && differences[2] < 30.0);
    }
    studio.close();
}

#[test]
fn a_path_that_cannot_run_steps_down_and_says_why() {
    use LightingPath::*;
    for (attachments, msaa, max_lod, wanted, expected) in [
        (4, false, 400, Deferred, (Deferred, None)),
        (3, false, 400, Deferred, (PrePass, Some(Fallback::ColorAttachments))),
        (1, false, 400, Deferred, (Forward, Some(Fallback::ColorAttachments))),
        (4, true, 400, Deferred, (Forward, Some(Fallback::Msaa))),
        (4, false, 199, PrePass, (VertexLit, Some(Fallback::ShaderLod))),
        (1, true, 0, VertexLit, (VertexLit, None)),
    ] {
        let mut options = validated();
        options.max_color_attachments = Some(attachments);
        let mut studio = Studio::empty(&options);
        studio.set(|options| (options.msaa, options.max_shader_lod) = (msaa, max_lod));
        let mut camera = overhead();
        camera.path = Some(wanted);
        let stats = studio.shoot(&camera).stats;
        assert_eq!((stats.path, stats.fallback), expected);
        studio.close();
    }
}

#[test]
fn the_g_buffer_the_light_counts_and_the_cascades_can_be_shown() {
    let world = Builder::new().with(floor(1, matt([0.6, 0.2, 0.1])), Default::default());
    let mut studio = Studio::of(world.finish());
    studio.scene.lights = vec![lamp([-5.0, 0.5, 0.0], 0.01, 1.0); 8];
    studio.scene.lights.push(lamp([5.0, 0.5, 0.0], 0.01, 1.0));
    let mut show = |inspect, path, camera: &Camera| {
        studio.set(|options| {
            (options.inspect, options.msaa) = (inspect, path == LightingPath::Forward)
        });
        shoot_in(&mut studio, path, camera)
    };
    for (inspect, expected) in [
        (Inspect::BaseColor, Vec3::new(0.6, 0.2, 0.1)),
        (Inspect::Normals, Vec3::new(0.25, 1.0, 0.25) * 0.7),
        (Inspect::RoughnessMetalness, Vec3::Y * 0.7),
        (Inspect::Depth, Vec3::splat(0.7 / 1.5)),
    ] {
        assert_color(
            show(inspect, LightingPath::Deferred, &overhead()).at([0.0; 3]),
            shown(expected),
        );
    }
    let brightest = |pixel: [u8; 3]| (0..3).max_by_key(|&at| pixel[at]).unwrap();
    let counts = show(Inspect::LightCounts, LightingPath::Forward, &overhead());
    assert_eq!([-5.0, 5.0].map(|x| brightest(counts.at([x, 0.0, 0.0]))), [1, 2]);
    let bands = show(Inspect::Cascades, LightingPath::PrePass, &camera([0.0, 0.3, 7.5], [0.0; 3]));
    let plain = show(Inspect::Nothing, LightingPath::PrePass, &camera([0.0, 0.3, 7.5], [0.0; 3]));
    let gains_blue = |y| bands.pixel(64, y)[2] > plain.pixel(64, y)[2];
    assert!((47..96).any(gains_blue) && !(47..96).all(gains_blue));
    studio.close();
}
