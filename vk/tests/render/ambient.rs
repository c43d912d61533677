//! Light that comes from no lamp: the sky's, light probes and lightmaps.

use farfield_core::asset::{LightmapEncoding, TextureSlot};
use farfield_core::light::{Harmonics, Importance, Light, ProbeGrid};
use glam::{DAffine3, DVec3, UVec3, Vec3};

use crate::night::*;
use crate::studio::*;
use crate::worlds::*;

/// The diffuse tier is Lambert alone, which makes ambient light exact.
const DIFFUSE: u16 = 200;

#[test]
fn probes_replace_the_skys_light_and_fade_back_to_it() {
    let world =
        white_floor(32).with(cube(matt([1.0; 3])), boxed([-4.0, 1.0, 3.0], [1.0, 2.0, 1.0]));
    let mut studio = night(world.finish());
    studio.set(|options| options.max_shader_lod = DIFFUSE);
    studio.scene.environment.zenith_color = Vec3::new(0.1, 0.2, 0.9);
    let sky = studio.scene.environment.ambient();
    // Linear in the position, so that interpolation is exact.
    let probe = |at: DVec3| {
        let mut light = Harmonics::uniform((at.as_vec3() + Vec3::new(7.0, 2.0, 5.0)) / 25.0);
        light.add_light(Vec3::new(0.6, 0.0, -0.8), Vec3::new(0.3, 0.0, 0.1));
        light
    };
    let grid = ProbeGrid::new(
        DVec3::new(-6.0, -1.0, -4.0),
        Vec3::new(2.0, 1.5, 4.0),
        UVec3::new(4, 4, 3),
        probe,
    );
    let top = DVec3::new(-4.0, 2.0, 3.0);
    assert_color(studio.shoot(&overhead()).at([-3.0, 0.0, 1.0]), shown(sky.light(Vec3::Y)));

    studio.scene.probes = Some(grid.unwrap());
    for path in PATHS {
        let picture = shoot_in(&mut studio, path, &overhead());
        for (point, normal) in [
            (DVec3::new(-3.0, 0.0, 1.0), Vec3::Y),
            (top, Vec3::Y),
            (DVec3::new(-3.5, 1.0, 3.0), Vec3::X),
        ] {
            assert_color(picture.at(point.into()), shown(probe(point).light(normal)));
        }
        assert_color(picture.at([3.0, 0.0, 0.0]), shown(sky.light(Vec3::Y)));
    }
    studio.close();
}

#[test]
fn lightmaps_are_decoded_from_the_second_set_of_coordinates() {
    let (mut world, grey) = (Builder::new(), 0.215_86);
    let cases = [
        (LightmapEncoding::Srgb, 2.0, grey * 2.0),
        (LightmapEncoding::DoubleLdr, 0.5, grey * 0.5 * 4.59),
        (LightmapEncoding::Rgbm, 1.0, grey * (64.0_f32 / 255.0).powf(2.2) * 34.49),
        (LightmapEncoding::Vertices, 1.0, 0.375),
    ];
    let xs = [-6.0, -2.0, 2.0, 6.0];
    for (x, (encoding, intensity, _)) in xs.into_iter().zip(cases) {
        let halves = texture(2, |x, _| if x == 0 { [128, 128, 128, 64] } else { [0; 4] });
        let mut material = world.textured(matt([1.0, 0.5, 1.0]), TextureSlot::Lightmap, halves);
        let lightmap = &mut material.textures[TextureSlot::Lightmap as usize];
        *lightmap = lightmap.filter(|_| encoding != LightmapEncoding::Vertices);
        lightmap.iter_mut().for_each(|used| used.second_uv_set = true);
        (material.lightmap_encoding, material.lightmap_intensity) = (encoding, intensity);
        let mut mesh = floor(1, material);
        mesh.uvs[0].fill(glam::Vec2::ONE);
        if encoding == LightmapEncoding::Vertices {
            mesh.vertices
                .iter_mut()
                .for_each(|vertex| *vertex = vertex.with_light(Vec3::splat(0.375)));
        }
        world = world.with(mesh, boxed([x, 0.0, 0.0], [0.2; 3]));
    }
    let mut studio = Studio::of(world.finish());
    studio.scene.environment.sun_color = Vec3::ZERO;
    studio.set(|options| options.max_shader_lod = DIFFUSE);
    for path in PATHS {
        let picture = shoot_in(&mut studio, path, &overhead());
        for (x, (_, _, light)) in xs.into_iter().zip(cases) {
            assert_color(picture.at([x - 0.8, 0.0, 0.0]), shown(Vec3::new(1.0, 0.5, 1.0) * light));
        }
        assert_eq!(picture.at([-5.2, 0.0, 0.0]), BLACK);
    }
    studio.close();
}

#[test]
fn a_lightmapped_object_skips_the_harmonic_lights_and_keeps_the_others() {
    let mut world = Builder::new();
    let dark = world.textured(matt([1.0; 3]), TextureSlot::Lightmap, texture(1, |_, _| [0; 4]));
    let beside = |x| DAffine3::from_translation(DVec3::X * x);
    let world =
        world.with(floor(1, dark), beside(-8.0)).with(floor(1, matt([1.0; 3])), beside(8.0));
    let mut studio = night(world.finish());
    let mut harmonic = Light::spot(DVec3::Y * 50.0, Vec3::NEG_Y, Vec3::X * 1e3, 500.0, 1.0);
    harmonic.importance = Importance::NotImportant;
    studio.scene.lights = vec![harmonic, Light::point(DVec3::Y * 50.0, Vec3::Y * 1e3, 500.0)];
    let picture = studio.shoot(&overhead());
    let found = [-4.0, 4.0].map(|x| lit_channels(picture.at([x, 0.0, 0.0])));
    assert_eq!(found, [[false, true, false], [true, true, false]]);
    studio.close();
}
