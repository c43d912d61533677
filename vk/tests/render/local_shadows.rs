//! The shadows of spot and point lights, and the switches that every kind of shadow obeys.

use farfield_core::crowd::Spawn;
use farfield_core::light::{Light, LightingPath};
use glam::{DVec3, Vec3};

use crate::characters::prop;
use crate::night::*;
use crate::studio::*;
use crate::worlds::*;

fn casting(mut light: Light) -> Light {
    light.casts_shadows = true;
    light
}

fn is_lit(picture: &Picture, [x, z]: [f64; 2]) -> bool {
    picture.at([x, 0.0, z])[0] > 15
}

#[test]
fn objects_and_units_cast_shadows_from_a_point_in_every_direction() {
    let post = |x, z| boxed([x, 0.5, z], [0.6, 1.0, 0.6]);
    let mut world = white_floor(1);
    for [x, z] in [[2.0, 0.0], [-2.0, 0.0], [0.0, 2.0]] {
        world = world.with(cube(matt([1.0; 3])), post(x, z));
    }
    let mut studio = night(world.finish());
    let crowd = &mut studio.scene.crowd;
    let block = crowd.add_character(prop(matt([1.0; 3]))).unwrap();
    crowd.spawn(Spawn::new(block, Vec3::new(0.0, 0.5, -2.0))).unwrap();
    studio.scene.lights = vec![casting(lamp([0.0, 1.2, 0.0], 5.0, 20.0))];
    studio.set(|options| options.local_shadow_size = 128);

    let behind = [[4.0, 0.0], [-4.0, 0.0], [0.0, 4.0], [0.0, -4.0]];
    let unshadowed = studio.shoot(&overhead());
    assert!(behind.iter().all(|&point| is_lit(&unshadowed, point)));
    studio.set(|options| options.forward_local_shadows = true);
    for path in PIXEL_PATHS {
        let picture = shoot_in(&mut studio, path, &overhead());
        assert!(behind.iter().all(|&point| !is_lit(&picture, point)), "{path}");
        // Open ground, the seams of the cube included, has no acne.
        for [x, z] in [[0.0, 0.0], [1.2, 0.3], [3.0, 3.0], [-4.0, 4.0], [5.0, -3.0], [-1.0, -1.0]] {
            assert_color(picture.at([x, 0.0, z]), unshadowed.at([x, 0.0, z]));
        }
    }
    studio.close();
}

#[test]
fn objects_and_units_cast_shadows_in_views_beyond_the_thirty_second() {
    let post = boxed([2.0, 0.5, 0.0], [0.6, 1.0, 0.6]);
    let mut studio = night(white_floor(1).with(cube(matt([1.0; 3])), post).finish());
    let crowd = &mut studio.scene.crowd;
    let block = crowd.add_character(prop(matt([1.0; 3]))).unwrap();
    crowd.spawn(Spawn::new(block, Vec3::new(0.0, 0.5, -2.0))).unwrap();
    // Six dim lamps reach farther than the bright one, and so take the first 36 maps.
    studio.scene.lights = vec![casting(lamp([0.0, 5.0, 0.0], 1e-4, 100.0)); 6];
    studio.scene.lights.push(casting(lamp([0.0, 1.2, 0.0], 5.0, 20.0)));
    for (maps, is_shadowed) in [(36, false), (42, true)] {
        studio.set(|options| (options.local_shadow_maps, options.local_shadow_size) = (maps, 64));
        let picture = shoot_in(&mut studio, LightingPath::Deferred, &overhead());
        let shadowed = [[4.0, 0.0], [0.0, -4.0], [-4.0, 0.0]].map(|it| !is_lit(&picture, it));
        assert_eq!(shadowed, [is_shadowed, is_shadowed, false], "{maps} maps");
    }
    studio.close();
}

#[test]
fn the_budget_goes_to_the_lights_that_are_largest_on_screen() {
    // The first blocker is above the camera, out of its view.
    let mut world = white_floor(1);
    for (x, y) in [(-4.0, 12.0), (4.0, 2.0)] {
        world = world.with(cube(matt([1.0; 3])), boxed([x, y, 0.0], [0.8, 0.1, 0.8]));
    }
    let mut studio = night(world.finish());
    let spot = |x, y: f64, angle| {
        casting(Light::spot(
            DVec3::new(x, y, 0.0),
            Vec3::NEG_Y,
            Vec3::splat((y * y) as f32 / 2.0),
            2.0 * y as f32,
            angle,
        ))
    };
    studio.scene.lights = vec![spot(4.0, 4.0, 0.6), spot(-4.0, 24.0, 0.12)];
    for (maps, expected) in [(2, [false, false]), (1, [false, true]), (0, [true, true])] {
        studio.set(|options| (options.local_shadow_maps, options.local_shadow_size) = (maps, 64));
        let picture = shoot_in(&mut studio, LightingPath::Deferred, &overhead());
        assert_eq!([[-4.0, 0.0], [3.6, 0.0]].map(|point| is_lit(&picture, point)), expected);
        assert!(is_lit(&picture, [-4.0, 1.5]) && is_lit(&picture, [4.0, 1.5]));
        assert_eq!(picture.stats.shadowed_lights, maps);
    }
    studio.close();
}

#[test]
fn materials_and_lights_can_switch_shadows_off() {
    let (mut ghost, mut bright) = (matt([1.0; 3]), matt([1.0; 3]));
    (ghost.casts_shadows, bright.receives_shadows) = (false, false);
    let slab = |z| boxed([-3.0, 3.0, z], [1.0, 0.1, 1.5]);
    let world = white_floor(4)
        .with(cube(matt([1.0; 3])), slab(0.0))
        .with(cube(ghost), slab(-3.0))
        .with(cube(matt([1.0; 3])), slab(3.0))
        .with(cube(bright), boxed([0.0, 0.0, 3.0], [2.0, 0.1, 2.0]));
    let mut studio = night(world.finish());
    studio.set(|options| options.forward_local_shadows = true);
    let slant = Vec3::new(1.0, -1.0, 0.0);
    let spot = Light::spot(DVec3::new(-40.0, 40.0, 0.0), slant, Vec3::splat(2e3), 200.0, 0.2);
    for light in [Light::directional(slant, Vec3::ONE), casting(spot)] {
        studio.scene.lights = vec![light];
        let lit = |picture: Picture| [0.0, -3.0, 3.0].map(|z| is_lit(&picture, [0.0, z]));
        for path in PIXEL_PATHS {
            assert_eq!(
                lit(shoot_in(&mut studio, path, &overhead())),
                [false, true, true],
                "{path}"
            );
        }
        assert_eq!(lit(shoot_in(&mut studio, LightingPath::VertexLit, &overhead())), [true; 3]);
        studio.scene.lights[0].casts_shadows = false;
        assert_eq!(lit(shoot_in(&mut studio, LightingPath::Deferred, &overhead())), [true; 3]);
    }
    studio.close();
}

#[test]
fn shadows_fade_before_their_map_goes_to_a_rival() {
    let world = white_floor(1).with(cube(matt([1.0; 3])), boxed([4.0, 2.0, 0.0], [0.8, 0.1, 0.8]));
    let mut studio = night(world.finish());
    studio.set(|options| (options.local_shadow_maps, options.local_shadow_size) = (1, 64));
    let spot = |x, range| {
        casting(Light::spot(DVec3::new(x, 4.0, 0.0), Vec3::NEG_Y, Vec3::splat(8.0), range, 0.6))
    };
    let [clear, close, tied, beaten] = [6.0, 7.5, 7.999, 8.001].map(|range| {
        studio.scene.lights = vec![spot(4.0, 8.0), spot(-4.0, range)];
        shoot_in(&mut studio, LightingPath::Deferred, &overhead()).at([3.6, 0.0, 0.0])
    });
    assert!(clear == BLACK && (30..tied[0] - 10).contains(&close[0]), "{clear:?}, {close:?}");
    assert_color(tied, beaten);
    studio.close();
}
