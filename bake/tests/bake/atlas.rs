//! The two batchers.

use farfield_bake::{Batcher, Compression, MaterialId, Scene};
use farfield_core::asset::{AlphaMode, TextureSlot, Wrap};
use glam::{Affine2, Vec2, Vec3, Vec4};

use crate::baked::{Baked, decode};
use crate::scenes::{image, lattice, material, mesh, options, place, square, textured};

/// Points all over a triangle, up to its edges.
fn shares() -> impl Iterator<Item = Vec3> {
    (0..=10).flat_map(|a| {
        (0..=10 - a).map(move |b| Vec3::new(a as f32, b as f32, (10 - a - b) as f32) * 0.097 + 0.01)
    })
}

/// Squares of 30 m, 40 m apart, whose materials alternate along X.
fn bake_squares(mut scene: Scene, materials: [MaterialId; 2], batcher: Batcher) -> Baked {
    let squares = materials.map(|material| {
        let mut square = square(30.0, material);
        square.uvs[1] = square.uvs[0].iter().map(|uv| 1.0 - *uv).collect();
        square.colors = vec![Vec4::new(1.0, 1.0, 0.5, 1.0); 4];
        mesh(&mut scene, square)
    });
    lattice(4, 40.0).for_each(|at| place(&mut scene, squares[(at.x / 40.0) as usize % 2], at));
    Baked::new(
        &scene,
        &options(|options| {
            (options.batcher, options.compression, options.partition.cell_objects) =
                (batcher, Compression::None, 4);
        }),
    )
}

#[test]
fn an_atlas_keeps_every_channel_in_one_material_and_bleeds_at_no_mip() {
    let mut scene = Scene::new();
    let texels = [
        [200, 100, 50, 255],
        [0, 128, 255, 255],
        [200, 128, 230, 255],
        [100, 0, 0, 255],
        [255, 128, 0, 255],
    ];
    let used = texels.map(|texel| Some(image(&mut scene, 64, |_, _| texel)));
    let rich = material(&mut scene, |material| {
        material.textures[..5].copy_from_slice(&used);
        (material.base_color, material.emission) =
            (Vec4::new(0.5, 1.0, 1.0, 1.0), Vec3::splat(3.0));
        (material.metallic, material.roughness) = (0.8, 0.5);
    });
    let plain =
        material(&mut scene, |material| material.base_color = Vec4::new(0.0, 0.0, 1.0, 1.0));
    let baked = bake_squares(scene, [rich, plain], Batcher::Atlas);
    assert_eq!(baked.report.levels[0].atlases, 4);
    // The four nodes are alike, and share one atlas.
    assert_eq!(baked.textures.len(), 5 + 5);

    let rich = [
        decode(texels[0], true) * Vec4::new(0.5, 1.0, 1.0, 1.0),
        Vec4::new(1.0, 0.25, 0.8, 1.0),
        Vec4::new(200.0 / 255.0, 0.5, 0.91, 1.0),
        Vec3::splat(100.0 / 255.0).extend(1.0),
        decode(texels[4], true),
    ];
    let plain = [
        Vec4::new(0.0, 0.0, 1.0, 1.0),
        Vec4::new(1.0, 1.0, 0.0, 1.0),
        Vec4::new(0.5, 0.5, 1.0, 1.0),
        Vec4::ONE,
        Vec4::W,
    ];
    for triangle in baked.coarsest() {
        let (mesh, merged) = (triangle.mesh, triangle.material);
        assert_eq!(
            (mesh.materials.len(), merged.emission, merged.metallic, merged.roughness),
            (1, Vec3::splat(3.0), 1.0, 1.0)
        );
        assert_eq!(
            (mesh.vertices[triangle.corners[0]].color(), mesh.tangents.len()),
            ([255, 255, 188, 255], mesh.vertices.len())
        );
        let expected = [rich, plain][(triangle.centre().x / 40.0) as usize % 2];
        for (&slot, expected) in TextureSlot::ALL.iter().zip(expected) {
            // Beyond the triangle too, as far as filtering reaches in the last mipmap.
            for (shares, mip) in
                shares().flat_map(|at| [(at, 0), (at, 1), (at, 2), (at * 1.12 - 0.04, 2)])
            {
                let found = baked.texel(&triangle, shares, slot, mip);
                assert!(
                    found.abs_diff_eq(expected, 0.01),
                    "{slot:?} at mip {mip}: {found}, not {expected}"
                );
            }
        }
    }
}

#[test]
fn tiling_textures_cut_outs_and_second_uv_sets_stay_in_place() {
    let mut scene = Scene::new();
    let mut stripes =
        image(&mut scene, 64, |x, _| if x < 32 { [255, 0, 0, 255] } else { [0, 0, 0, 0] });
    stripes.uv_transform = Affine2::from_scale(Vec2::splat(3.0));
    let mut shade = image(&mut scene, 64, |_, y| [(y * 4) as u8; 4]);
    (shade.second_uv_set, shade.sampler.wrap) = (true, [Wrap::Clamp; 2]);
    let fence = material(&mut scene, |material| {
        material.alpha_mode = AlphaMode::Mask(0.3);
        material.set_texture(TextureSlot::BaseColor, stripes);
        material.set_texture(TextureSlot::Occlusion, shade);
    });
    let baked = bake_squares(scene, [fence; 2], Batcher::Atlas);
    for (triangle, shares) in
        baked.coarsest().iter().flat_map(|triangle| shares().map(move |at| (triangle, at)))
    {
        let (point, color) = (triangle.at(shares) % 40.0, baked.color(triangle, shares));
        if (1.0..4.0).contains(&(point.x % 5.0)) {
            assert_eq!(color.w > 0.5 && color.x > 0.9, point.x % 10.0 < 5.0, "{color} at {point}");
        }
        let occlusion = baked.texel(triangle, shares, TextureSlot::Occlusion, 0).x;
        assert!(
            (f64::from(occlusion) - (1.0 - point.z / 30.0)).abs() < 0.05,
            "{occlusion} at {point}"
        );
    }
}

#[test]
fn the_material_batcher_has_a_part_for_each_material_and_no_textures() {
    let mut scene = Scene::new();
    let materials = [0, 255].map(|red| textured(&mut scene, 64, |x, _| [red, x as u8, 0, 255]));
    let baked = bake_squares(scene, materials, Batcher::Materials);
    assert_eq!((baked.textures.len(), baked.report.info.bytes.proxy_textures), (2, 0));
    let proxies = baked.coarsest();
    assert!(
        proxies.len() == 32 && proxies.iter().all(|triangle| triangle.mesh.parts().count() == 2)
    );
}
