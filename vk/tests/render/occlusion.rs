//! Occlusion culling, which must never show.

use farfield_core::asset::AlphaMode;
use farfield_core::crowd::Spawn;
use farfield_core::file::PlacedMesh;
use farfield_core::light::LightingPath;
use farfield_core::{Camera, Projection};
use farfield_vk::Shadows;
use glam::{UVec2, Vec3};

use crate::characters::prop;
use crate::night::*;
use crate::studio::*;
use crate::worlds::*;

/// Boxes and units behind a wall with a slit, which is less than a pixel wide from `z = 6`.
fn walled_yard() -> Studio {
    let (mut world, mut glass) = (white_floor(1), matt([0.1, 0.2, 0.9]));
    (glass.alpha_mode, glass.base_color.w) = (AlphaMode::Blend, 0.5);
    for x in [-5.02, 5.02] {
        world = world.with(cube(matt([0.5; 3])), boxed([x, 2.0, 1.0], [10.0, 4.0, 0.2]));
    }
    let kinds =
        [matt([0.9, 0.1, 0.1]), unlit([0.0, 0.6, 0.0]), glass].map(|it| world.mesh(cube(it)));
    for at in 0..150 {
        let centre = [(at % 15) as f64 - 7.0, 0.3, -1.0 - (at / 15) as f64 * 0.7];
        let mirror = if at % 2 == 0 { 1.0 } else { -1.0 };
        world.place(0, PlacedMesh::new(kinds[at % 7 % 3], boxed(centre, [0.3 * mirror, 0.5, 0.3])));
    }
    let mut studio = Studio::of(world.finish());
    let crowd = &mut studio.scene.crowd;
    let block = crowd.add_character(prop(matt([0.9, 0.8, 0.1]))).unwrap();
    for at in 0..45 {
        let mut spawn =
            Spawn::new(block, Vec3::new((at % 15) as f32 - 7.0, 1.0, -2.0 - (at / 15) as f32));
        spawn.scale = 0.3;
        crowd.spawn(spawn).unwrap();
    }
    studio.scene.lights = vec![lamp([0.0, 2.0, -3.0], 2.0, 10.0)];
    studio
}

fn cuts_and_moves() -> Vec<Camera> {
    let behind = |x: f64, y: f64| camera([x, y, 6.0], [x, 1.0, 0.0]);
    let mut flat = behind(0.0, 2.0);
    flat.projection = Projection::Orthographic { height: 9.0, near: -5.0, far: 30.0 };
    let odd = |width, height| {
        let mut camera = behind(0.0, 1.0);
        camera.viewport = UVec2::new(width, height);
        camera
    };
    let rising = (0..5).map(|step| behind(0.3 * f64::from(step), 4.0 + 1.5 * f64::from(step)));
    let cuts =
        [behind(0.0, 1.0), behind(0.0, 1.0), camera([0.0, 3.0, -12.0], [0.0; 3]), flat, flat];
    cuts.into_iter()
        .chain(rising)
        .chain([odd(101, 67), odd(101, 67), odd(33, 129), odd(1, 1)])
        .collect()
}

/// Each box has an unlit colour of its own, so equal pictures mean the same surface at each sample.
#[test]
fn every_sample_of_a_multisampled_picture_shows_the_same_surface() {
    let (mut world, mut rng) = (Builder::new(), fastrand::Rng::with_seed(5));
    for at in 0..300 {
        let side = if at < 20 { 1.6 } else { 0.04 + rng.f64() * 0.3 };
        let centre = [
            rng.f64() * 8.0 - 4.0,
            rng.f64() * 5.0 - 1.5,
            if at < 20 { 2.0 } else { -1.0 } - rng.f64() * 2.0,
        ];
        world =
            world.with(cube(unlit([(); 3].map(|()| rng.f32() * 0.7))), boxed(centre, [side; 3]));
    }
    let mut studio = Studio::of(world.finish());
    let [without, with] = [false, true].map(|occlusion| {
        studio.set(|options| (options.msaa, options.occlusion) = (true, occlusion));
        Vec::from_iter(cuts_and_moves().iter().map(|camera| studio.shoot(camera)))
    });
    assert!(with[1].stats.triangles * 4 < without[1].stats.triangles * 3, "{:?}", with[1].stats);
    for (frame, (without, with)) in without.iter().zip(&with).enumerate() {
        let pairs = without.image.iter().zip(with.image.iter());
        assert!(pairs.map(|(a, b)| a.abs_diff(*b)).max() <= Some(1), "frame {frame}");
    }
    studio.close();
}

#[test]
fn a_frame_that_saw_nothing_does_not_spoil_the_next() {
    let (mut studio, camera) = (walled_yard(), camera([0.0, 1.0, 6.0], [0.0, 1.0, 0.0]));
    let all = studio.shoot(&camera).stats.triangles;
    studio.set(|options| options.occlusion = true);
    let mut blind = camera;
    blind.layers = 0;
    studio.shoot(&blind);
    assert!(studio.shoot(&camera).stats.triangles * 3 < all);
    studio.close();
}

#[test]
fn pictures_are_the_same_with_far_fewer_triangles_through_cuts_moves_and_odd_sizes() {
    let mut studio = walled_yard();
    for (path, msaa) in
        PATHS.map(|path| (path, false)).into_iter().chain([(LightingPath::Forward, true)])
    {
        let [without, with] = [false, true].map(|occlusion| {
            studio.set(|options| {
                (options.path, options.msaa, options.occlusion) = (path, msaa, occlusion);
                options.shadows = if msaa { Shadows::Screen } else { Shadows::Maps };
            });
            Vec::from_iter(cuts_and_moves().iter().map(|camera| studio.shoot(camera)))
        });
        for (frame, (without, with)) in without.iter().zip(&with).enumerate() {
            let pairs = without.image.iter().zip(with.image.iter());
            let worst = pairs.map(|(a, b)| a.abs_diff(*b)).max();
            assert!(worst <= Some(msaa.into()), "{path}, MSAA {msaa}, frame {frame}: {worst:?}");
            assert!(with.stats.triangles <= without.stats.triangles);
        }
        // The first frame has no pyramid to start from.
        for (without, with) in without.iter().zip(&with).take(2).map(|(a, b)| (&a.stats, &b.stats))
        {
            assert!(with.triangles * 3 < without.triangles, "{with:?}");
            assert!(with.units_visible * 3 < without.units_visible, "{with:?}");
        }
    }
    studio.close();
}
