//! The order of blended surfaces.

use farfield_core::asset::{AlphaMode, Material, TextureSlot};
use farfield_core::crowd::Spawn;
use farfield_core::file::PlacedMesh;
use glam::Vec3;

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
        let mut options = validated();
        options.minimal_features = minimal_features;
        let mut studio = Studio::empty(&options);
        let sky = &mut studio.scene.environment;
        [sky.sun_color, sky.zenith_color, sky.horizon_color, sky.ground_color] = [Vec3::ZERO; 4];
        studio.scene.add_world(world.finish(), Default::default()).unwrap();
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
fn past_the_length_of_the_list_the_nearest_are_sorted_and_the_rest_are_drawn_once() {
    let (mut world, colors) =
        (Builder::new(), [Vec3::X, Vec3::Y, Vec3::Z].map(|color| color * 0.7));
    let panes = colors.map(|color| world.mesh(cube(glass(color))));
    for (at, z) in [(0, 2.0), (1, 0.0), (2, 1.0)] {
        world.place(0, PlacedMesh::new(panes[at], boxed([0.0, 0.0, z], [1.0, 1.0, 0.1])));
    }
    for at in 0..5000 {
        let centre = [f64::from(at % 100) - 49.5, f64::from(at / 100) - 24.5, -40.0];
        world.place(0, PlacedMesh::new(panes[2], boxed(centre, [1.0, 1.0, 1e-3])));
    }
    let mut studio = night(world.finish());
    let picture = studio.shoot(&camera([0.0, 0.0, 30.0], [0.0; 3]));
    assert_color(
        picture.at([0.1, 0.1, 0.0]),
        through([2, 1, 2, 0].map(|at| colors[at]).into_iter()),
    );
    for point in [[5.5, 0.5, -40.0], [-30.5, 10.5, -40.0], [47.5, 22.5, -40.0]] {
        assert_color(picture.at(point), through([colors[2]].into_iter()));
    }
    studio.close();
}
