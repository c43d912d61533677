//! Directional, point and spot lights: their values, tiers, cookies and masks.

use farfield_core::Placement;
use farfield_core::file::PlacedMesh;
use farfield_core::light::{Cookie, Importance, Light, LightKind, LightingPath};
use farfield_vk::PixelLights;
use glam::{DAffine3, DVec3, Quat, UVec2, Vec3};

use crate::night::*;
use crate::studio::*;
use crate::worlds::*;

#[test]
fn one_light_on_a_plane_has_its_closed_form_value_in_every_path() {
    let (albedo, color) = (Vec3::new(0.8, 0.5, 0.3), Vec3::new(5.0, 6.0, 4.0));
    let (place, range) = (Vec3::new(1.0, 3.0, -0.5), 7.0);
    let mut studio =
        night(Builder::new().with(floor(64, matt(albedo.into())), DAffine3::IDENTITY).finish());
    let mut spot = Light::spot(place.as_dvec3(), Vec3::NEG_Y, color, range, 0.9);
    spot.kind = LightKind::Spot { inner_angle: 0.3, outer_angle: 0.9 };
    let slant = Vec3::new(3.0, 4.0, 0.0) / 5.0;
    let lights = [
        Light::point(place.as_dvec3(), color, range),
        spot,
        Light::directional(-slant, color / 8.0),
    ];

    for (path, light) in PATHS.into_iter().flat_map(|path| lights.clone().map(|it| (path, it))) {
        studio.scene.lights = vec![light.clone()];
        let picture = shoot_in(&mut studio, path, &overhead());
        for (x, y) in [(72, 44), (64, 48), (85, 56), (52, 36), (4, 90)] {
            let metres_per_pixel = 20.0 * 30_f32.to_radians().tan() / 96.0;
            let point = Vec3::new(x as f32 - 63.5, 0.0, y as f32 - 47.5) * metres_per_pixel;
            let (to_light, distance) = (place - point).normalize_and_length();
            let falloff = (1.0 - (distance / range).powi(4)).max(0.0) / distance.powi(2);
            let cone = (to_light.y - 0.9_f32.cos()) / (0.3_f32.cos() - 0.9_f32.cos());
            let (cosine, share) = match light.kind {
                LightKind::Point => (to_light.y, falloff),
                LightKind::Directional => (slant.y, 1.0),
                _ => (to_light.y, falloff * cone.clamp(0.0, 1.0).powi(2)),
            };
            // At full roughness, GGX has no peak.
            let highlight = 0.04 * 0.5 / (cosine + (Vec3::Y * 10.0 - point).normalize().y);
            let reflected =
                if path == LightingPath::VertexLit { albedo } else { albedo * 0.96 + highlight };
            println!("{path}, {:?} at {x}, {y}", light.kind);
            assert_color(picture.pixel(x, y), shown(reflected * light.color * share * cosine));
        }
    }
    studio.close();
}

#[test]
fn lights_in_physical_units_look_the_same_under_a_low_exposure() {
    let mut studio = night(white_floor(8).finish());
    let mut harmonic = Light::directional(Vec3::NEG_Y, Vec3::Z * 0.3);
    harmonic.importance = Importance::NotImportant;
    let sun = Light::directional(Vec3::NEG_Y, Vec3::Y * 0.3);
    let lights = [sun, harmonic, Light::point(DVec3::Y * 2.0, Vec3::X * 2.0, 20.0)];
    for path in PATHS {
        let [plain, physical] = [1.0, 1e6].map(|scale| {
            studio.scene.lights = lights.clone().into();
            studio.scene.lights.iter_mut().for_each(|light| light.color *= scale);
            studio.scene.environment.exposure = scale.recip();
            shoot_in(&mut studio, path, &overhead())
        });
        assert_eq!(lit_channels(plain.at([0.0; 3])), [true; 3]);
        assert!(physical.mean_difference(&plain) < 0.1, "{path}");
    }
    studio.close();
}

/// On a floor of two triangles, only a light that is computed for each pixel makes a pool.
fn makes_a_pool(picture: &Picture, x: f64) -> bool {
    picture.at([x, 0.0, 0.0])[0] > picture.at([x, 0.0, 2.5])[0].saturating_add(60)
}

#[test]
fn importance_and_the_count_decide_which_lights_are_computed_for_each_pixel() {
    let mut studio = night(white_floor(1).finish());
    let pools = |studio: &mut Studio| {
        let picture = studio.shoot(&overhead());
        [-5.0, 0.0, 5.0].map(|x| makes_a_pool(&picture, x))
    };
    studio.scene.lights = vec![
        lamp([-5.0, 1.0, 0.0], 0.3, 2.0),
        lamp([0.0, 1.0, 0.0], 0.2, 2.0),
        lamp([5.0, 1.0, 0.0], 6.0, 2.0),
    ];
    assert_eq!(pools(&mut studio), [true; 3]);
    studio.set(|options| options.pixel_lights = PixelLights::Count(1));
    assert_eq!(pools(&mut studio), [false, false, true]);
    studio.scene.lights[1].importance = Importance::Important;
    assert_eq!(pools(&mut studio), [false, true, false]);
    studio.set(|options| options.pixel_lights = PixelLights::Count(0));
    assert_eq!(pools(&mut studio), [false, true, false]);
    studio.set(|options| options.pixel_lights = PixelLights::Count(8));
    studio.scene.lights[2].importance = Importance::NotImportant;
    assert_eq!(pools(&mut studio), [true, true, false]);

    // The main light takes a place.
    studio.scene.lights.push(Light::directional(Vec3::NEG_Y, Vec3::splat(0.01)));
    studio.set(|options| options.pixel_lights = PixelLights::Count(2));
    assert_eq!(pools(&mut studio), [false, true, false]);
    studio.set(|options| options.pixel_lights = PixelLights::All);
    assert_eq!(pools(&mut studio), [true; 3]);
    studio.set(|options| options.main_light_only = true);
    assert_color(studio.shoot(&overhead()).at([0.0; 3]), shown(Vec3::splat(0.01)));
    studio.scene.lights[3].importance = Importance::NotImportant;
    assert_eq!(studio.shoot(&overhead()).at([0.0; 3]), BLACK);

    // More important lights than an object can list are still all computed for each pixel.
    studio.set(|options| {
        (options.main_light_only, options.pixel_lights) = (false, PixelLights::Count(1))
    });
    studio.scene.lights = Vec::from_iter((0..12).map(|at| {
        let mut light = lamp([f64::from(at) - 6.0, 0.3, 0.0], 0.05, 0.6);
        light.importance = Importance::Important;
        light
    }));
    let picture = studio.shoot(&overhead());
    assert!((-6..6).all(|x| makes_a_pool(&picture, x.into())));
    studio.close();
}

#[test]
fn a_proxy_gets_all_its_lights_for_each_pixel() {
    let mut world = Builder::new();
    let mesh = PlacedMesh::new(world.mesh(floor(1, matt([1.0; 3]))), DAffine3::IDENTITY);
    let node = world.node(0, mesh, 1e-6);
    let red = world.mesh(floor(1, unlit([1.0, 0.0, 0.0])));
    world.place(node, PlacedMesh::new(red, DAffine3::IDENTITY));
    let mut studio = night(world.finish());
    studio.set(|options| options.pixel_lights = PixelLights::Count(0));
    studio.scene.lights = [-5.0, 0.0, 5.0].map(|x| lamp([x, 1.0, 0.0], 0.3, 2.0)).into();
    let picture = studio.shoot(&overhead());
    assert!([-5.0, 0.0, 5.0].iter().all(|&x| makes_a_pool(&picture, x)));
    studio.close();
}

#[test]
fn a_large_floor_shows_the_pool_of_each_small_light_in_every_path() {
    let mut studio = night(white_floor(1).finish());
    let place = |at: u32| [f64::from(at % 6) * 2.5 - 6.0, 1.0, f64::from(at / 6) * 4.0 - 4.0];
    studio.scene.lights = Vec::from_iter((0..18).map(|at| lamp(place(at), 0.4, 1.6)));
    let exact = shoot_in(&mut studio, LightingPath::Deferred, &overhead());
    assert!(exact.at([-1.0, 0.0, 0.0])[0] > 120 && exact.at([-1.0, 0.0, 2.0]) == BLACK);
    for path in [LightingPath::Forward, LightingPath::VertexLit] {
        assert_eq!(shoot_in(&mut studio, path, &overhead()).differences(&exact), 0, "{path}");
    }
    studio.close();
}

#[test]
fn the_lower_tiers_still_light_an_object() {
    let world = Builder::new().with(cube(matt([1.0; 3])), DAffine3::IDENTITY);
    let (mut studio, camera) = (night(world.finish()), camera([2.0, 2.0, 3.0], [0.0; 3]));
    studio.scene.lights = Vec::from_iter((0..12).map(|at| {
        let way = Quat::from_rotation_y(at as f32 * 0.1) * Vec3::new(0.0, 0.7, 0.7);
        lamp((way * (20.0 + at as f32)).as_dvec3().into(), 30.0, 200.0)
    }));
    let tiered = studio.shoot(&camera);
    studio.set(|options| options.pixel_lights = PixelLights::All);
    let exact = studio.shoot(&camera);
    for point in [[0.0, 0.5, 0.0], [0.0, 0.0, 0.5]] {
        assert!(exact.at(point)[0] > 120 && tiered.at(point)[0].abs_diff(exact.at(point)[0]) <= 4);
    }
    // The vertex-lit path has only the nearest eight.
    studio.scene.lights.iter_mut().skip(8).for_each(|light| light.color.x = 0.0);
    studio.scene.lights.iter_mut().take(8).for_each(|light| light.color.z = 0.0);
    let top = shoot_in(&mut studio, LightingPath::VertexLit, &camera).at([0.0, 0.5, 0.0]);
    assert_eq!(lit_channels(top), [true, true, false]);
    studio.close();
}

#[test]
fn a_light_that_crosses_the_boundaries_changes_the_picture_smoothly() {
    // Two triangles show the tiers very differently.
    let mut studio = night(white_floor(1).finish());
    studio.set(|options| options.pixel_lights = PixelLights::Count(2));
    let around = |at: u32, brightness: f32| {
        let place = Quat::from_rotation_y(at as f32 * 0.785) * Vec3::new(4.0, 2.0, 0.0);
        lamp(place.as_dvec3().into(), brightness, 30.0)
    };
    studio.scene.lights =
        Vec::from_iter((0..8).map(|at| around(at, 0.8 * 0.8_f32.powi(at as i32))));
    let sweep = (0..=160).map(|step| {
        // It rises away from the floor, from the first rank to the last.
        studio.scene.lights[0].position.y = 2.0 + f64::from(step) * 0.1;
        studio.shoot(&overhead())
    });
    let pictures = Vec::from_iter(sweep);
    let steps = pictures.array_windows().map(|[before, after]| before.mean_difference(after));
    let largest = steps.fold(0.0, f32::max);

    studio.scene.lights[0].position.y = 2.0;
    studio.set(|options| options.pixel_lights = PixelLights::Count(3));
    let pop = studio.shoot(&overhead()).mean_difference(&pictures[0]);
    assert!(largest < pop / 3.0, "a step of {largest}, where a change of tier is {pop}");
    studio.close();
}

#[test]
fn cookies_are_tiled_projected_and_wrapped_around() {
    let mut studio = night(
        white_floor(1).with(cube(matt([1.0; 3])), boxed([7.0, 1.0, 0.0], [1.0, 2.0, 4.0])).finish(),
    );
    let [red, green, blue] = [[255, 0, 0], [0, 255, 0], [0, 0, 255]];
    let quarter = |at: usize| [red, green, blue, [255; 3]][at % 16 / 8 + at / 128 * 2];
    let quarters = Cookie::flat(UVec2::splat(16), Vec::from_iter((0..256).map(quarter))).unwrap();
    let faces = Cookie::cube(1, [green, red, red, blue, red, red]).unwrap();
    let mut lights = [
        Light::directional(Vec3::NEG_Y, Vec3::splat(0.5)),
        Light::spot(DVec3::Y * 4.0, Vec3::NEG_Y, Vec3::splat(8.0), 20.0, 0.8),
        lamp([4.0, 1.5, 0.0], 2.0, 20.0),
    ];
    (lights[0].cookie_metres, lights[0].casts_shadows) = (4.0, false);
    let cookies = [quarters.clone(), quarters, faces];
    // The top of a light that shines straight down is -Z.
    let expected: [&[_]; 3] = [
        &[
            ([1.0, 0.0, 1.0], red),
            ([3.0, 0.0, 1.0], green),
            ([1.0, 0.0, 3.0], blue),
            ([-3.0, 0.0, -3.0], red),
        ],
        &[([-1.5, 0.0, -1.5], red), ([1.5, 0.0, -1.5], green), ([-1.5, 0.0, 1.5], blue)],
        &[([4.0, 0.0, 0.0], blue), ([6.5, 1.0, 0.0], green), ([2.0, 0.0, 0.0], red)],
    ];
    for ((mut light, cookie), expected) in lights.into_iter().zip(cookies).zip(expected) {
        light.cookie = Some(cookie);
        studio.scene.lights = vec![light];
        for path in PATHS {
            let picture = shoot_in(&mut studio, path, &overhead());
            for &(point, color) in expected {
                let found = picture.at(point);
                match path {
                    LightingPath::VertexLit => assert_eq!(found, [found[0]; 3]),
                    _ => {
                        assert_eq!(lit_channels(found), lit_channels(color), "{path} at {point:?}")
                    }
                }
            }
        }
    }
    studio.close();
}

#[test]
fn a_light_shines_only_on_its_layers() {
    let mut world = Builder::new();
    let tile = world.mesh(floor(8, matt([1.0; 3])));
    for (x, layer) in [(-2.0, 0), (2.0, 31)] {
        let mut placed = PlacedMesh::new(tile, boxed([x, 0.0, 0.0], [0.2; 3]));
        placed.layers = 1 << layer;
        world.place(0, placed);
    }
    let mut studio = night(world.finish());
    let mut lights = [
        Light::directional(Vec3::NEG_Y, Vec3::Y * 0.5),
        Light::directional(Vec3::NEG_Y, Vec3::Z * 0.5),
        Light::point(DVec3::Y * 3.0, Vec3::X * 5.0, 20.0),
    ];
    [lights[0].layers, lights[1].layers, lights[2].layers] = [1, 1 << 31, 1 << 31 | 2];
    studio.scene.lights = lights.into();
    for path in PATHS {
        let picture = shoot_in(&mut studio, path, &overhead());
        let found = [-2.0, 2.0].map(|x| lit_channels(picture.at([x, 0.0, 0.0])));
        assert_eq!(found, [[false, true, false], [true, false, true]], "{path}");
    }
    studio.close();
}

#[test]
fn a_worlds_own_lights_move_and_grow_with_it() {
    let world = white_floor(1).light(lamp([2.0, 1.0, 0.0], 0.5, 3.0)).finish();
    let mut studio = night(world);
    let here = studio.shoot(&overhead());
    assert!(makes_a_pool(&here, 2.0));

    let (id, far) = (studio.scene.streamer().worlds().next().unwrap().id(), DVec3::splat(6.4e6));
    studio
        .scene
        .set_placement(id, Placement { translation: far, scale: 3.0, ..Placement::default() })
        .unwrap();
    let there = studio.shoot(&camera((far + DVec3::Y * 30.0).into(), far.into()));
    assert_eq!(here.differences(&there), 0);
    studio.close();
}

#[test]
fn the_most_lights_all_shine_and_bad_ones_are_named() {
    let mut studio = night(white_floor(1).finish());
    studio.scene.lights =
        vec![lamp([0.0, 1.0, 0.0], 1.0, 2.0), lamp([0.0, f64::NAN, 0.0], 1.0, 2.0)];
    let error = studio.scene.update(&[overhead()], 0.0).unwrap_err().to_string();
    assert!(error.contains("light 1") && error.contains("position"), "{error}");

    // Each has a pixel of its own, or is off screen.
    let step = 20.0 * 30_f64.to_radians().tan() / 96.0;
    let place =
        |at: usize| [(at % 128) as f64 - 63.5, 0.5, (at / 128) as f64 - 63.5].map(|it| it * step);
    studio.scene.lights =
        Vec::from_iter((0..Light::MAX).map(|at| lamp(place(at), 1e-3, step as f32)));
    let picture = shoot_in(&mut studio, LightingPath::Deferred, &overhead());
    assert!(picture.image.pixels().all(|pixel| pixel[0] > 100));

    studio.scene.lights.push(lamp([0.0; 3], 1.0, 1.0));
    assert!(studio.scene.update(&[overhead()], 0.0).unwrap_err().to_string().contains("16,384"));
    studio.close();
}
