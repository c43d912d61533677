//! The order of blended surfaces.

use farfield_core::asset::{AlphaMode, Material, Mesh, TextureSlot};
use farfield_core::crowd::Spawn;
use farfield_core::file::{PlacedMesh, World};
use farfield_core::{Camera, Projection};
use farfield_vk::Shadows;
use glam::{DAffine3, Vec3};

use crate::characters::prop;
use crate::night::*;
use crate::studio::*;
use crate::worlds::*;

fn glass(color: Vec3) -> Material {
    let mut material = unlit(color.into());
    (material.alpha_mode, material.base_color.w) = (AlphaMode::Blend, 0.5);
    material
}

fn through(far_to_near: impl Iterator<Item = Vec3>) -> [u8; 3] {
    shown(far_to_near.fold(Vec3::ZERO, Vec3::midpoint))
}

const COLORS: [Vec3; 3] =
    [Vec3::new(0.7, 0.0, 0.0), Vec3::new(0.0, 0.7, 0.0), Vec3::new(0.0, 0.0, 0.7)];

fn dark_studio(world: World, minimal_features: bool) -> Studio {
    let mut options = validated();
    options.minimal_features = minimal_features;
    let mut studio = Studio::empty(&options);
    studio.set(|options| options.shadows = Shadows::Off);
    let sky = &mut studio.scene.environment;
    [sky.sun_color, sky.zenith_color, sky.horizon_color, sky.ground_color] = [Vec3::ZERO; 4];
    sky.haze_per_metre = 0.0;
    studio.scene.add_world(world, Default::default()).unwrap();
    studio
}

/// A cube of which only so many faces are left. The first looks along +Z.
fn faces(count: u32, material: Material) -> Mesh {
    let mut mesh = cube(material);
    mesh.lods[0].parts[0].index_count = 6 * count;
    mesh
}

/// The view of [`facing_cells`] is a grid of cells, each a metre wide and 2 by 2 pixels.
const CELLS: u32 = SIZE.x * SIZE.y / 4;

fn facing_cells() -> Camera {
    let mut camera = camera([0.0, 0.0, 400.0], [0.0; 3]);
    camera.projection = Projection::Orthographic { height: 48.0, near: 0.0, far: 500.0 };
    camera
}

fn in_cell(cell: u32, z: f64, mirror: f64) -> DAffine3 {
    boxed([f64::from(cell % 64) - 31.5, 23.5 - f64::from(cell / 64), z], [mirror, 1.0, 1.0])
}

fn cell_color(picture: &Picture, cell: u32) -> [u8; 3] {
    picture.pixel(2 * (cell % 64), 2 * (cell / 64))
}

#[test]
fn panes_of_different_textures_windings_and_kinds_blend_back_to_front_from_both_sides() {
    let colors = [Vec3::X, Vec3::Y, Vec3::Z, Vec3::X, Vec3::Z, Vec3::Y].map(|color| color * 0.7);
    for minimal_features in [false, true] {
        let mut world = Builder::new();
        for (at, mirror, is_textured) in
            [(0, 1.0, false), (1, 1.0, true), (3, -1.0, false), (4, 1.0, false)]
        {
            let mut material = glass(colors[at]);
            if is_textured {
                material =
                    world.textured(material, TextureSlot::BaseColor, texture(1, |_, _| [255; 4]));
            }
            world =
                world.with(cube(material), boxed([0.0, 0.0, 2.0 * at as f64], [mirror, 1.0, 0.1]));
        }
        let mut studio = dark_studio(world.finish(), minimal_features);
        studio.set(|options| options.shadows = Shadows::Maps);
        for at in [2, 5] {
            let pane = studio.scene.crowd.add_character(prop(glass(colors[at]))).unwrap();
            studio.scene.crowd.spawn(Spawn::new(pane, Vec3::Z * 2.0 * at as f32)).unwrap();
        }
        for path in PATHS {
            let front = shoot_in(&mut studio, path, &camera([0.0, 0.0, 14.0], [0.0; 3]));
            assert_color(front.at([0.0; 3]), through(colors.into_iter()));
            let back = shoot_in(&mut studio, path, &camera([0.0, 0.0, -4.0], [0.0; 3]));
            assert_color(back.at([0.0; 3]), through(colors.into_iter().rev()));
        }
        studio.close();
    }
}

#[test]
fn every_one_of_tens_of_thousands_of_objects_and_units_is_in_order() {
    let (mut world, mut rng) = (Builder::new(), fastrand::Rng::with_seed(1));
    let panes = [0, 1, 2].map(|at| world.mesh(faces(1 + 2 * at as u32, glass(COLORS[at]))));
    let white = texture(1, |_, _| [255; 4]);
    let textured = world.textured(glass(COLORS[0]), TextureSlot::BaseColor, white);
    let textured = world.mesh(cube(textured));
    // From far to near, each cell has four objects, two units and a mirrored object.
    let (mut expected, mut units) = (Vec::new(), Vec::new());
    for cell in 0..CELLS {
        let mut layers = [0, 1, 2, 3, 4, 5].map(|layer| (layer, rng.usize(0..3)));
        expected.push(through(layers.iter().map(|it| COLORS[it.1]).chain([COLORS[0]])));
        rng.shuffle(&mut layers);
        for (layer, color) in layers {
            let place = in_cell(cell, 40.0 * f64::from(layer) + 38.0 * rng.f64(), 1.0);
            match layer {
                0..4 => world.place(0, PlacedMesh::new(panes[color], place)),
                _ => units.push((place.translation.as_vec3(), color)),
            }
        }
        world.place(0, PlacedMesh::new(textured, in_cell(cell, 300.0 + rng.f64(), -1.0)));
    }
    let world = world.finish();
    for minimal_features in [false, true] {
        let mut studio = dark_studio(world.clone(), minimal_features);
        let ghost = studio.scene.crowd.add_character(prop(glass(Vec3::splat(0.7)))).unwrap();
        for &(position, color) in &units {
            let mut spawn = Spawn::new(ghost, position);
            spawn.tint = [0, 1, 2].map(|channel| if channel == color { 255 } else { 0 });
            studio.scene.crowd.spawn(spawn).unwrap();
        }
        let picture = studio.shoot(&facing_cells());
        (0..).zip(&expected).for_each(|(cell, &it)| assert_color(cell_color(&picture, cell), it));
        studio.close();
    }
}

#[test]
fn parts_at_one_depth_keep_their_order_when_others_leave_the_view() {
    let (mut world, mut rng) = (Builder::new(), fastrand::Rng::with_seed(2));
    let panes = COLORS.map(|color| world.mesh(faces(1, glass(color))));
    for cell in (0..3).flat_map(|_| 0..CELLS) {
        world.place(0, PlacedMesh::new(panes[rng.usize(0..3)], in_cell(cell, 0.0, 1.0)));
    }
    let (mut studio, mut camera) = (dark_studio(world.finish(), false), facing_cells());
    let all = studio.shoot(&camera);
    for rows in [0, 10, 40] {
        camera.eye.y = -f64::from(rows);
        let some = studio.shoot(&camera);
        for cell in 64 * rows..CELLS {
            assert_ne!(cell_color(&all, cell), BLACK);
            assert_eq!(cell_color(&some, cell - 64 * rows), cell_color(&all, cell));
        }
    }
    studio.close();
}

#[test]
fn the_nearest_eight_are_in_order_among_any_batches_and_the_rest_are_drawn_once() {
    let (mut world, mut rng) = (Builder::new(), fastrand::Rng::with_seed(3));
    // Each size of texture has a page of its own, and so two batches.
    let panes = Vec::from_iter((0..40).map(|at| {
        let white = texture(1 + at as u32, |_, _| [255; 4]);
        let material = world.textured(glass(COLORS[at % 3]), TextureSlot::BaseColor, white);
        world.mesh(faces(1, material))
    }));
    let mut place = |cell, z| {
        let (at, mirror) = (rng.usize(0..40), if rng.bool() { 1.0 } else { -1.0 });
        world.place(0, PlacedMesh::new(panes[at], in_cell(cell, z, mirror)));
        COLORS[at % 3]
    };
    let singles = Vec::from_iter((1..500).map(|cell| place(cell, f64::from(cell) / 10.0)));
    let stack = Vec::from_iter((0..8).map(|layer| place(0, 100.0 + f64::from(layer))));
    let world = world.finish();
    for minimal_features in [false, true] {
        let mut studio = dark_studio(world.clone(), minimal_features);
        let picture = studio.shoot(&facing_cells());
        assert_color(cell_color(&picture, 0), through(stack.iter().copied()));
        for (cell, &color) in (1..).zip(&singles) {
            assert_color(cell_color(&picture, cell), through([color].into_iter()));
        }
        studio.close();
    }
}

#[test]
fn without_indirect_counts_the_commands_do_not_grow_with_the_number_of_parts() {
    let [few, many] = [10, 5000].map(|count| {
        let mut world = Builder::new();
        let pane = world.mesh(faces(1, glass(COLORS[0])));
        (0..count)
            .for_each(|at| world.place(0, PlacedMesh::new(pane, in_cell(at % CELLS, 0.0, 1.0))));
        let mut studio = dark_studio(world.finish(), true);
        let stats = studio.shoot(&facing_cells()).stats;
        assert_eq!(stats.triangles, 2 * u64::from(count));
        studio.close();
        (stats.draw_calls, stats.max_indirect_commands)
    });
    assert!(few == many && many.1 <= 80, "{few:?} {many:?}");
}

#[test]
fn the_list_takes_no_room_for_solid_units_or_for_those_that_are_gone() {
    let (mut studio, camera) = (
        dark_studio(
            Builder::new().with(cube(matt([1.0; 3])), in_cell(0, 0.0, 1.0)).finish(),
            false,
        ),
        facing_cells(),
    );
    let crowd = &mut studio.scene.crowd;
    let [solid, ghost] =
        [matt([1.0; 3]), glass(COLORS[0])].map(|it| crowd.add_character(prop(it)).unwrap());
    let behind = Vec3::Z * 900.0;
    let gone =
        Vec::from_iter((0..100_000).map(|_| crowd.spawn(Spawn::new(ghost, behind)).unwrap()));
    for unit in gone {
        crowd.remove(unit);
        crowd.spawn(Spawn::new(solid, behind)).unwrap();
    }
    crowd.spawn(Spawn::new(ghost, Vec3::ZERO)).unwrap();
    let mut device_bytes = || {
        assert_color(studio.shoot(&camera).pixel(64, 48), through([COLORS[0]].into_iter()));
        let bytes = studio.gpu.stats().device_bytes;
        studio.scene.crowd.remove_character(solid);
        (0..100_000).for_each(|_| _ = studio.scene.crowd.spawn(Spawn::new(ghost, behind)).unwrap());
        bytes
    };
    let [with_one, with_all] = [device_bytes(), device_bytes()];
    assert!(with_all >= with_one + 100_000 * 64, "{with_one} {with_all}");
    studio.close();
}
