//! Units of a few pixels, drawn without triangles, and the far cascades that are kept.

use farfield_core::character::{Character, VertexStyle};
use farfield_core::crowd::{Play, Spawn};
use farfield_core::light::LightingPath;
use farfield_core::{Camera, ObjectId, Projection};
use farfield_vk::{Picked, Shadows};
use glam::{DVec3, Quat, UVec2, Vec3};

use crate::characters::*;
use crate::studio::*;
use crate::worlds::*;

const UNITS: u32 = 900;

/// The figure, whole in all its LODs, with tight bounds. Its arm is a variant, and alone takes a tint.
fn soldier() -> Character {
    let mut character = figure(matt([0.6, 0.1, 0.1]));
    character.mesh.lods.pop();
    character.clips.pop();
    character.bounds.max.x = 2.2;
    let [body, arm] =
        [([0; 3], 0), ([255; 3], 1)].map(|(tinted, variant)| VertexStyle { tinted, variant });
    (character.styles, character.variants) = ([[body; 24], [arm; 24]].concat(), vec!["arm".into()]);
    character
}

/// An army on a plain, whose units are two to four pixels tall, and a wall in its midst.
fn army() -> (Studio, Camera) {
    let plain =
        Builder::new().with(cube(matt([0.4; 3])), boxed([0.0, -0.5, 0.0], [300.0, 1.0, 300.0]));
    let world = plain.with(cube(matt([0.1, 0.1, 0.6])), boxed([0.0, 4.0, 10.0], [16.0, 8.0, 1.0]));
    let (mut studio, mut rng) = (Studio::of(world.finish()), fastrand::Rng::with_seed(1));
    studio.scene.environment.to_sun = Vec3::new(1.0, 1.0, 0.3);
    let soldier = studio.scene.crowd.add_character(soldier()).unwrap();
    for _ in 0..UNITS {
        let mut spawn =
            Spawn::new(soldier, Vec3::new(rng.f32() - 0.5, 0.0, rng.f32() - 0.5) * 60.0);
        spawn.rotation = Quat::from_rotation_y(7.0 * rng.f32());
        (spawn.play, spawn.tint) = (Play::looped(RAISE).skipping(rng.f32()), [60, 255, 255]);
        studio.scene.crowd.spawn(spawn).unwrap();
    }
    (studio, camera([0.0, 45.0, 70.0], [0.0; 3]))
}

/// The mean difference between two pictures after a box filter of four, of 255.
fn filtered_difference(one: &Picture, other: &Picture) -> f32 {
    let [one, other] =
        [one, other].map(|it| image::imageops::thumbnail(&it.image, SIZE.x / 4, SIZE.y / 4));
    let sum: f32 = one.iter().zip(other.iter()).map(|(a, b)| f32::from(a.abs_diff(*b))).sum();
    sum / (3 * one.width() * one.height()) as f32
}

#[test]
fn splats_look_like_meshes_in_every_path_with_their_shadows_tints_and_variants() {
    use LightingPath::*;
    let (mut studio, mut camera) = army();
    let crowd = std::mem::take(&mut studio.scene.crowd);
    let empty = studio.shoot(&camera);
    studio.scene.crowd = crowd;
    let mut check = |studio: &mut Studio, path, shadows, msaa| {
        camera.path = Some(path);
        let [plain, splatted] = [false, true].map(|splats| {
            studio.set(|it| (it.shadows, it.msaa, it.unit_splats) = (shadows, msaa, splats));
            studio.shoot(&camera)
        });
        assert_eq!((splatted.stats.units_splatted, splatted.stats.triangles), (UNITS, 24));
        let (wrong, whole) =
            (filtered_difference(&splatted, &plain), filtered_difference(&empty, &plain));
        assert!(wrong < 0.25 * whole, "{path} {shadows:?}: {wrong} of {whole}");
        assert_color(splatted.at([0.0, 4.0, 10.5]), plain.at([0.0, 4.0, 10.5]));
    };
    check(&mut studio, Forward, Shadows::Screen, true);
    check(&mut studio, PrePass, Shadows::Maps, false);
    check(&mut studio, VertexLit, Shadows::Maps, false);
    studio.scene.crowd.write_all(&farfield_jobs::Jobs::new(1), |unit| {
        unit.set_variants(0);
        unit.set_casts_shadow(unit.position().x > 0.0);
    });
    check(&mut studio, Deferred, Shadows::Maps, false);
    studio.close();
}

#[test]
fn a_splatted_unit_is_picked_and_an_orthographic_camera_splats_too() {
    let (mut studio, mut camera) = army();
    camera.projection = Projection::Orthographic { height: 96.0, near: 0.0, far: 200.0 };
    studio.set(|it| (it.shadows, it.unit_splats) = (Shadows::Off, true));
    let soldier = studio.scene.crowd.characters().next().unwrap().0;
    let mut lone = Spawn::new(soldier, Vec3::new(50.5, -0.4, 0.0));
    lone.scale = 1.5;
    let lone = studio.scene.crowd.spawn(lone).unwrap();
    let (pixel, picture) = (UVec2::new(114, 47), studio.shoot(&camera));
    let [red, green, _] = picture.pixel(pixel.x, pixel.y);
    assert!(picture.stats.units_splatted == UNITS + 1 && red > green + 30, "{red} {green}");
    studio.renderer.pick(pixel);
    assert_eq!(studio.shoot(&camera).stats.units_splatted, UNITS);
    let picked = studio.renderer.take_picks(&studio.scene).remove(0).1;
    assert!(matches!(picked, Picked::Unit { unit, .. } if unit == lone), "{picked:?}");
    studio.close();
}

#[test]
fn kept_cascades_give_the_same_pictures_and_miss_no_change() {
    let (mut studio, mut camera) = army();
    let mut reference =
        farfield_vk::Renderer::new(&studio.gpu, &farfield_jobs::Jobs::new(1), small_shadows())
            .unwrap();
    studio.set(|it| it.keep_far_shadows = true);
    studio.scene.settle(&[camera]).unwrap();
    let mut kept_after = |studio: &mut Studio, camera: &Camera, frames| {
        (0..frames).for_each(|_| studio.step(camera));
        let found = studio.picture(camera);
        reference.render(&studio.scene, camera, &mut studio.target).unwrap();
        // Depths are rounded differently in a map that lies elsewhere.
        assert!(found.differences(&studio.picture(camera)) <= 3);
        found.stats.kept_cascades
    };
    assert_eq!(kept_after(&mut studio, &camera, 3), 2);
    studio.scene.crowd.write_all(&farfield_jobs::Jobs::new(1), |unit| {
        unit.move_to(-unit.position(), Quat::IDENTITY)
    });
    assert_eq!(kept_after(&mut studio, &camera, 1), 2);
    camera.eye += DVec3::new(0.2, 0.0, 0.1);
    assert_eq!(kept_after(&mut studio, &camera, 1), 2);
    camera.eye += DVec3::new(40.0, 0.0, 0.0);
    assert_eq!(kept_after(&mut studio, &camera, 1), 0);
    studio.scene.set_hidden(studio.world(), ObjectId(1), true).unwrap();
    assert_eq!(kept_after(&mut studio, &camera, 1), 0);
    assert_eq!(kept_after(&mut studio, &camera, 2), 2);
    studio.scene.crowd.write_all(&farfield_jobs::Jobs::new(1), |unit| unit.set_casts_shadow(false));
    assert_eq!(kept_after(&mut studio, &camera, 1), 2);
    studio.scene.environment.to_sun.z = -1.0;
    assert_eq!(kept_after(&mut studio, &camera, 1), 0);
    drop(reference);
    studio.close();
}
