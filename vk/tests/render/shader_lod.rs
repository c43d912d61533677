//! A material's variants, and the passes that they take part in.

use farfield_core::asset::{Material, ShaderPasses, ShaderVariant, Shading, TextureSlot};
use farfield_core::light::{Light, LightingPath};
use glam::{DAffine3, Vec3};

use crate::night::*;
use crate::studio::*;
use crate::worlds::*;

#[test]
fn each_standard_tier_leaves_out_one_more_thing_at_any_distance() {
    let look = |own_maximum: u16, maxima: &[u16]| {
        let mut world = Builder::new();
        let mut tilt = texture(1, |_, _| [230, 128, 0, 255]);
        tilt.shape.srgb = false;
        let mut material = world.textured(matt([0.2; 3]), TextureSlot::Normal, tilt);
        (material.roughness, material.max_shader_lod) = (0.3, own_maximum);
        let mut studio = night(world.with(floor(1, material), DAffine3::IDENTITY).finish());
        studio.scene.lights = vec![lamp([0.0, 2.0, 0.0], 0.4, 100.0)];
        let found = Vec::from_iter(maxima.iter().map(|&maximum| {
            studio.set(|options| options.max_shader_lod = maximum);
            studio.shoot(&overhead()).at([0.0; 3])
        }));
        studio.close();
        found
    };
    let [mapped, plain, diffuse, vertex_lit, least] = look(u16::MAX, &[400, 399, 200, 100, 0])[..]
    else {
        unreachable!()
    };
    let lambert = Vec3::splat(0.2 * 0.4 / 4.0);
    assert_color(diffuse, shown(lambert));
    assert!(plain[0] > diffuse[0] + 40, "no highlight: {plain:?}");
    assert!(mapped[0] + 5 < diffuse[0], "no tilt: {mapped:?}");
    assert!(vertex_lit[0] < 5 && least == vertex_lit, "the vertices are far from the light");
    assert_eq!(look(250, &[u16::MAX, 100]), [diffuse, vertex_lit]);
}

#[test]
fn a_variant_is_drawn_in_its_own_passes_or_else_afterwards() {
    let with = |passes| {
        let mut material: Material = matt([0.5; 3]);
        material.variants = vec![ShaderVariant { lod: 0, shading: Shading::Diffuse, passes }];
        material
    };
    let passes = [
        ShaderPasses::FORWARD_LIGHTS,
        ShaderPasses::FORWARD,
        ShaderPasses::DEFERRED,
        ShaderPasses::ALWAYS,
        ShaderPasses::SHADOW_CASTER,
    ];
    let (xs, mut world) = ([-6.0, -3.0, 0.0, 3.0, 6.0], Builder::new());
    for (x, passes) in xs.into_iter().zip(passes) {
        world = world.with(floor(1, with(passes)), boxed([x, 0.0, 0.0], [0.15; 3]));
    }
    let world = world
        .with(floor(1, matt([0.0, 1.0, 0.0])), DAffine3::from_translation([0.0, -1.0, 0.0].into()));
    let mut studio = night(world.finish());
    // Each red lamp is too small to reach a vertex, or the green floor.
    studio.scene.lights = xs.map(|x| Light::point([x, 0.5, 0.0].into(), Vec3::X * 0.3, 1.0)).into();
    studio.scene.lights.push(Light::directional(Vec3::NEG_Y, Vec3::new(0.0, 0.5, 0.5)));

    let [pool, no_pool, floor] = [[true; 3], [false, true, true], [false, true, false]];
    for (path, expected) in [
        (LightingPath::Forward, [pool, no_pool, floor]),
        (LightingPath::Deferred, [pool, no_pool, pool]),
        (LightingPath::PrePass, [pool, no_pool, floor]),
        (LightingPath::VertexLit, [pool, no_pool, floor]),
    ] {
        let picture = shoot_in(&mut studio, path, &overhead());
        assert_eq!(
            [0, 1, 2].map(|at| lit_channels(picture.at([xs[at], 0.0, 0.0]))),
            expected,
            "{path}"
        );
        assert_color(picture.at([3.0, 0.0, 0.0]), shown(Vec3::splat(0.5)));
        let under_the_caster = if path == LightingPath::VertexLit { floor } else { [false; 3] };
        assert_eq!(lit_channels(picture.at([6.0, -1.0, 0.0])), under_the_caster, "{path}");
    }
    studio.close();
}
