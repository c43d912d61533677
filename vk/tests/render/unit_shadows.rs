//! The shadows of units, in maps and in the screen-space mask.

use std::time::Duration;

use farfield_core::crowd::{Play, Spawn, UnitId};
use farfield_core::{Camera, Projection};
use farfield_vk::Shadows;
use glam::{Affine3A, DAffine3, DVec3, Vec3};

use crate::characters::*;
use crate::night::PIXEL_PATHS;
use crate::studio::*;
use crate::worlds::*;

fn ground() -> Builder {
    Builder::new().with(cube(matt([0.5; 3])), boxed([0.0, -0.5, 0.0], [40.0, 1.0, 40.0]))
}

/// A figure at the origin, under a sun that lays a point's shadow as far along -Z as it is high.
fn stage(world: Builder, play: Play) -> (Studio, Spawn) {
    let mut studio = Studio::of(world.finish());
    studio.scene.environment.to_sun = Vec3::new(0.0, 1.0, 1.0);
    let mut spawn =
        Spawn::new(studio.scene.crowd.add_character(figure(matt([0.5; 3]))).unwrap(), Vec3::ZERO);
    spawn.play = play;
    studio.scene.crowd.spawn(spawn).unwrap();
    (studio, spawn)
}

fn shoot(studio: &mut Studio, camera: &Camera, shadows: Shadows, msaa: bool) -> Picture {
    let mut options = small_shadows();
    (options.shadows, options.msaa, options.shadow_map_size) = (shadows, msaa, 512);
    studio.renderer.set_options(options).unwrap();
    studio.shoot(camera)
}

/// Checks which points are in shadow, under both kinds, against the picture without shadows.
#[track_caller]
fn assert_shadows(studio: &mut Studio, camera: &Camera, shaded: &[[f64; 3]], sunny: &[[f64; 3]]) {
    let plain = shoot(studio, camera, Shadows::Off, false);
    for shadows in [Shadows::Maps, Shadows::Screen] {
        let picture = shoot(studio, camera, shadows, false);
        for &point in shaded {
            let (found, lit) = (picture.at(point), plain.at(point));
            assert!(
                found[0] + 30 < lit[0],
                "{shadows:?}: {point:?} is {found:?}, and {lit:?} in the sun"
            );
        }
        sunny.iter().for_each(|&point| assert_color(picture.at(point), plain.at(point)));
    }
}

#[test]
fn a_raised_arm_shows_in_both_kinds_of_shadow() {
    let (mut studio, _) = stage(ground(), Play::held(RAISE));
    let camera = camera([0.5, 5.0, -2.5], [0.5, 0.0, -1.0]);
    let (body, hanging, raised) = ([0.0, 0.0, -1.3], [0.55, 0.0, -1.0], [1.6, 0.0, -2.0]);
    assert_shadows(&mut studio, &camera, &[body, hanging], &[raised]);
    studio.scene.crowd.advance(Duration::from_secs(1));
    assert_shadows(&mut studio, &camera, &[body, raised], &[hanging]);
    studio.close();
}

#[test]
fn a_material_that_receives_no_shadows_gets_neither_kind() {
    let mut bright = matt([0.5; 3]);
    bright.receives_shadows = false;
    let world = ground().with(cube(bright), boxed([0.0, 0.0, -2.0], [4.0, 0.02, 1.6]));
    let (mut studio, _) = stage(world, Play::looped(STAND));
    let mut camera = camera([0.5, 5.0, -2.5], [0.5, 0.0, -1.0]);
    for path in PIXEL_PATHS {
        camera.path = Some(path);
        assert_shadows(&mut studio, &camera, &[[0.0, 0.0, -1.05]], &[[0.0, 0.01, -1.35]]);
    }
    studio.close();
}

#[test]
fn shadows_fall_on_walls_and_on_slopes_beneath_the_feet() {
    let wall = ground().with(cube(matt([0.5; 3])), boxed([0.0, 2.0, -1.5], [6.0, 4.0, 1.0]));
    let (mut studio, _) = stage(wall, Play::looped(STAND));
    let beside = camera([-3.0, 1.0, 2.0], [0.0, 1.0, -1.0]);
    assert_shadows(
        &mut studio,
        &beside,
        &[[0.0, 0.6, -1.0]],
        &[[0.0, 1.6, -1.0], [-1.0, 0.6, -1.0]],
    );
    studio.close();

    // It falls by half a metre for each metre along -Z.
    let slope =
        DAffine3::from_rotation_x(-0.5_f64.atan()) * boxed([0.0, -0.5, 0.0], [20.0, 1.0, 20.0]);
    let (mut studio, _) =
        stage(Builder::new().with(cube(matt([0.5; 3])), slope), Play::looped(STAND));
    let above = camera([-1.0, 4.0, -4.0], [0.0, -1.5, -3.0]);
    assert_shadows(
        &mut studio,
        &above,
        &[[0.0, -1.5, -3.0]],
        &[[0.0, -2.6, -5.2], [-1.0, -1.5, -3.0]],
    );
    studio.close();
}

#[test]
fn a_unit_behind_a_camera_that_stands_in_its_shadow_still_casts_it() {
    let (mut studio, spawn) = stage(ground(), Play::looped(STAND));
    let unit: UnitId = studio.scene.crowd.units().next().unwrap().0;
    studio.scene.crowd.unit_mut(unit).unwrap().set_scale(4.0 * spawn.scale);
    for eye in [[0.0, 3.0, -3.0], [-1.55, 3.0, -3.0]] {
        let camera = camera(eye, [-1.0, 0.0, -7.0]);
        assert_shadows(
            &mut studio,
            &camera,
            &[[0.0, 0.0, -6.5]],
            &[[-2.5, 0.0, -6.5], [0.0, 0.0, -11.0]],
        );
    }

    // From here the unit's bounds are out of view too.
    studio.scene.environment.to_sun = Vec3::new(0.0, 1.0, 4.0);
    let far = camera([0.0, 3.0, -15.0], [0.0, 0.0, -19.0]);
    assert_eq!(studio.shoot(&far).stats.units_visible, 0);
    assert_shadows(&mut studio, &far, &[[0.0, 0.0, -19.0]], &[[-3.0, 0.0, -19.0]]);
    studio.close();
}

#[test]
fn what_is_carried_or_posed_high_above_the_ground_shades_it_from_out_of_view() {
    let (mut studio, _) = stage(ground(), Play::looped(STAND));
    let crowd = &mut studio.scene.crowd;
    let (carrier, mut bird) = (crowd.units().next().unwrap().0, prop(matt([0.5; 3])));
    let mut flag = Spawn::new(crowd.add_character(bird.clone()).unwrap(), Vec3::Y * 11.5);
    flag.attachment = Some((carrier, HAND));
    bird.poses.fill(Affine3A::from_translation(Vec3::Y * 12.0).into());
    bird.bounds = bird.bounds.transformed(DAffine3::from_translation(DVec3::Y * 12.0));
    let bird = Spawn::new(crowd.add_character(bird).unwrap(), Vec3::X * -1.5);
    [flag, bird].into_iter().for_each(|spawn| _ = crowd.spawn(spawn).unwrap());

    let camera = camera([-0.5, 3.0, -11.5], [-0.5, 0.0, -12.0]);
    let shaded = [[0.5, 0.0, -12.0], [-1.5, 0.0, -12.0]];
    assert_shadows(&mut studio, &camera, &shaded, &[[-0.5, 0.0, -12.0]]);
    studio.close();
}

#[test]
fn the_mask_is_as_dark_as_a_map_however_many_shadows_overlap() {
    let roof = ground().with(cube(matt([0.5; 3])), boxed([0.0, 5.0, 4.2], [8.0, 0.1, 0.6]));
    let (mut studio, spawn) = stage(roof, Play::looped(STAND));
    let camera = camera([0.5, 5.0, -2.5], [0.5, 0.0, -1.0]);
    let (in_body, in_both) = ([0.0, 0.0, -1.5], [0.0, 0.0, -0.8]);
    let umbra = shoot(&mut studio, &camera, Shadows::Maps, false).at(in_body);
    let one = shoot(&mut studio, &camera, Shadows::Screen, false);
    (0..2).for_each(|_| _ = studio.scene.crowd.spawn(spawn).unwrap());
    let three = shoot(&mut studio, &camera, Shadows::Screen, false);
    assert_eq!(one.image, three.image);
    let smooth = shoot(&mut studio, &camera, Shadows::Screen, true);
    for found in [three.at(in_body), three.at(in_both), smooth.at(in_body)] {
        assert!((0..3).all(|at| found[at].abs_diff(umbra[at]) <= 3), "{found:?} is not {umbra:?}");
    }
    studio.close();
}

#[test]
fn an_orthographic_camera_sees_the_mask() {
    let (mut studio, _) = stage(ground(), Play::looped(STAND));
    let mut camera = camera([0.0, 0.5, -1.3], [0.0, 0.0, -1.3]);
    camera.projection = Projection::Orthographic { height: 4.0, near: 0.0, far: 1.0 };
    let picture = shoot(&mut studio, &camera, Shadows::Screen, false);
    assert!(picture.pixel(64, 48)[0] + 30 < picture.pixel(20, 48)[0]);
    studio.close();
}

#[test]
fn a_unit_that_casts_no_shadow_needs_no_proxy() {
    let (mut studio, mut spawn) = stage(ground(), Play::looped(STAND));
    let (crowd, mut ghost) = (&mut studio.scene.crowd, figure(matt([0.5; 3])));
    (spawn.position, spawn.casts_shadow) = (Vec3::X * 1.5, false);
    crowd.spawn(spawn).unwrap();
    ghost.shadow_proxies.clear();
    (spawn.character, spawn.position) = (crowd.add_character(ghost).unwrap(), Vec3::X * -1.5);
    spawn.casts_shadow = true;
    crowd.spawn(spawn).unwrap();
    let camera = camera([0.0, 5.0, -2.5], [0.0, 0.0, -1.0]);
    assert_shadows(&mut studio, &camera, &[[0.0, 0.0, -1.3]], &[[1.5, 0.0, -1.3]]);
    // Without a proxy, the mask has nothing to draw, as a volume or in bins.
    for splats in [false, true] {
        studio.set(|it| (it.shadows, it.unit_splats) = (Shadows::Screen, splats));
        let picture = studio.shoot(&camera);
        assert_color(picture.at([-1.5, 0.0, -1.3]), picture.at([1.5, 0.0, -1.3]));
    }
    studio.close();
}
