//! The sun's shadows.

use farfield_core::asset::{AlphaMode, TextureSlot};
use farfield_core::file::{PlacedMesh, World};
use farfield_core::{Placement, Projection};
use farfield_vk::Shadows;
use glam::{DVec3, Vec3};

use crate::studio::*;
use crate::worlds::*;

fn ground() -> Builder {
    Builder::new().with(cube(matt([0.5; 3])), boxed([0.0, -0.5, 0.0], [2000.0, 1.0, 2000.0]))
}

/// A tower 6 m wide and 200 m tall, 100 m along +Z, in a node of its own. The sun of `lit` lays its
/// shadow along the Z axis as far as -103.
fn tower() -> World {
    let mut world = ground();
    let tower = PlacedMesh::new(
        world.mesh(cube(matt([0.5; 3]))),
        boxed([0.0, 100.0, 100.0], [6.0, 200.0, 6.0]),
    );
    let node = world.node(0, tower, 5.0);
    world.place(node, tower);
    world.finish()
}

fn lit(world: World) -> Studio {
    let mut studio = Studio::of(world);
    studio.scene.environment.to_sun = Vec3::new(0.0, 1.0, 1.0);
    studio
}

#[track_caller]
fn assert_shaded(shaded: [u8; 3], sunny: [u8; 3]) {
    assert!(shaded[0] + 40 < sunny[0], "{shaded:?} is not much darker than {sunny:?}");
}

#[test]
fn a_tower_behind_the_camera_casts_its_shadow_into_the_view() {
    let (mut studio, camera) = (lit(tower()), camera([0.0, 10.0, 0.0], [0.0, 0.0, -22.0]));
    let picture = studio.shoot(&camera);
    assert_eq!(picture.stats.triangles, 12, "the camera sees the ground alone");
    for z in [-9.0, -20.0, -70.0] {
        assert_shaded(picture.at([0.0, 0.0, z]), picture.at([7.0 - z / 8.0, 0.0, z]));
    }
    assert_color(picture.at([0.0, 0.0, -200.0]), picture.at([40.0, 0.0, -200.0]));

    let mut options = small_shadows();
    options.shadows = Shadows::Off;
    studio.renderer.set_options(options).unwrap();
    assert_color(studio.shoot(&camera).at([0.0, 0.0, -20.0]), picture.at([9.0, 0.0, -20.0]));
    studio.close();
}

#[test]
fn open_ground_does_not_shadow_itself() {
    let (mut studio, camera) = (lit(ground().finish()), camera([0.0, 2.0, 0.0], [9.0, 0.0, -5.0]));
    studio.scene.environment.to_sun = Vec3::new(1.0, 0.2, 0.3);
    let with_maps = studio.shoot(&camera);
    let mut options = small_shadows();
    options.shadows = Shadows::Off;
    studio.renderer.set_options(options).unwrap();
    assert_eq!(with_maps.differences(&studio.shoot(&camera)), 0);
    studio.close();
}

#[test]
fn the_sun_shines_through_a_cut_out() {
    let mut world = ground();
    let left_half = texture(2, |x, _| [255, 255, 255, if x == 0 { 255 } else { 0 }]);
    let mut material = world.textured(matt([0.5; 3]), TextureSlot::BaseColor, left_half);
    material.alpha_mode = AlphaMode::Mask(0.5);
    let mut pane = cube(material);
    pane.lods[0].parts[0].index_count = 6;
    let mut studio = lit(world.with(pane, boxed([0.0, 4.0, 0.0], [8.0, 8.0, 0.01])).finish());
    let picture = studio.shoot(&camera([0.0, 12.0, -12.0], [0.0, 0.0, -4.0]));
    assert_shaded(picture.at([-2.0, 0.0, -4.0]), picture.at([2.0, 0.0, -4.0]));
    studio.close();
}

#[test]
fn an_orthographic_camera_sees_shadows() {
    let (mut studio, mut camera) = (lit(tower()), camera([0.0, 20.0, 0.0], [0.0; 3]));
    camera.projection = Projection::Orthographic { height: 24.0, near: 0.0, far: 40.0 };
    let picture = studio.shoot(&camera);
    assert_shaded(picture.pixel(SIZE.x / 2, SIZE.y / 2), picture.pixel(SIZE.x / 4, SIZE.y / 2));
    studio.close();
}

#[test]
fn a_world_placed_on_the_surface_of_the_earth_looks_the_same() {
    let (mut studio, mut camera) = (lit(tower()), camera([9.0, 3.0, 90.0], [0.0, 2.0, 100.0]));
    let at_home = studio.shoot(&camera);
    let translation = DVec3::new(6.4e6, -3e6, 5e6);
    let world = studio.scene.streamer().worlds().next().unwrap().id();
    studio.scene.set_placement(world, Placement { translation, ..Placement::default() }).unwrap();
    camera.eye += translation;
    assert_eq!(at_home.differences(&studio.shoot(&camera)), 0);
    studio.close();
}

#[test]
fn multisampled_edges_do_not_shadow_themselves() {
    let mut studio = Studio::of(crate::night::white_floor(16).finish());
    let camera = camera([0.0, 2.0, 9.0], [0.0; 3]);
    let [plain, shadowed] = [Shadows::Off, Shadows::Maps].map(|shadows| {
        studio.set(|it| (it.shadows, it.msaa, it.shadow_map_size) = (shadows, true, 2048));
        studio.shoot(&camera)
    });
    assert_eq!(shadowed.differences(&plain), 0);
    studio.close();
}
