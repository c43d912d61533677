//! Baked light and the switches of shadows, in textures and in proxies.

use farfield_bake::{Batcher, Compression, Scene};
use farfield_core::asset::{LightmapEncoding, TextureSlot};
use glam::{Vec3, Vec4};

use crate::baked::{Baked, Triangle};
use crate::scenes::*;

/// The baked light in the middle of a triangle, as a shader decodes it.
fn light(baked: &Baked, triangle: &Triangle, mip: u32) -> Vec3 {
    let (material, middle) = (triangle.material, Vec3::splat(1.0 / 3.0));
    if material.lightmap_encoding == LightmapEncoding::Vertices {
        return triangle.corners.iter().map(|&at| triangle.mesh.vertices[at].light()).sum::<Vec3>()
            / 3.0;
    }
    assert!(material.is_lightmapped() && material.lightmap_encoding == LightmapEncoding::Rgbm);
    let texel: Vec4 = baked.texel(triangle, middle, TextureSlot::Lightmap, mip);
    texel.truncate() * texel.w.powf(2.2) * 34.49 * material.lightmap_intensity
}

fn scene_lit_by(texel: impl Fn(u32, u32) -> [u8; 4], per_side: u32) -> Scene {
    let mut scene = Scene::new();
    let mut lightmap = image(&mut scene, 16, texel);
    lightmap.second_uv_set = true;
    let material = material(&mut scene, |material| {
        material.set_texture(TextureSlot::Lightmap, lightmap);
        (material.lightmap_encoding, material.lightmap_intensity) = (LightmapEncoding::Rgbm, 0.5);
        (material.base_color, material.casts_shadows) = (Vec4::new(0.5, 0.5, 0.5, 1.0), false);
    });
    let mut ball = ball(1.0, 12, material);
    ball.uvs[1] = ball.uvs[0].clone();
    let ball = mesh(&mut scene, ball);
    lattice(per_side, 4.0).for_each(|at| place(&mut scene, ball, at));
    scene
}

#[test]
fn every_proxy_keeps_the_baked_light_and_the_switches() {
    let scene = scene_lit_by(|_, _| [255, 188, 137, 128], 12);
    let expected = Vec3::new(1.0, 0.503, 0.25) * (128.0_f32 / 255.0).powf(2.2) * 34.49 * 0.5 * 0.5;
    for batcher in [Batcher::Auto, Batcher::Atlas, Batcher::Materials] {
        let baked = Baked::new(
            &scene,
            &options(|options| {
                (options.batcher, options.compression, options.partition.cell_objects) =
                    (batcher, Compression::None, 9);
            }),
        );
        let triangles =
            [baked.proxies(), baked.objects(1), baked.objects(7)].into_iter().flatten().flatten();
        assert!(!baked.coarsest().is_empty());
        for triangle in triangles {
            let seen = light(&baked, &triangle, 0)
                * baked.color(&triangle, Vec3::splat(1.0 / 3.0)).truncate();
            assert!(
                (seen / expected - 1.0).abs().max_element() < 0.05,
                "{batcher:?}: {seen}, not {expected}"
            );
            assert!(!triangle.material.casts_shadows && triangle.material.receives_shadows);
        }
    }
}

#[test]
fn an_rgbm_mipmap_is_the_mean_of_the_light() {
    let scene = scene_lit_by(|x, _| if x % 2 == 0 { [255; 4] } else { [255, 255, 255, 0] }, 1);
    let baked = Baked::new(&scene, &options(|_| {}));
    let found = light(&baked, &baked.objects(0)[0][0], 1);
    assert!(found.abs_diff_eq(Vec3::splat(34.49 * 0.5 / 2.0), 0.1), "{found}");
}
