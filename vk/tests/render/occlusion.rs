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
