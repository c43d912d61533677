//! Mipmaps and formats.

use farfield_bake::{Compression, Image, Scene};
use farfield_core::asset::{AlphaMode, Texture, TextureFormat, TextureSlot, TextureUse};
use glam::{DVec3, Vec4};

use crate::baked::{Baked, mip_texels};
use crate::scenes::{hash, material, mesh, options, painted, place, square};

fn bake_image(
    image: Image,
    slot: TextureSlot,
    alpha_mode: AlphaMode,
    compression: Compression,
) -> (Baked, Texture) {
    let mut scene = Scene::new();
    let used = TextureUse::new(scene.add_image(image));
    let material = material(&mut scene, |material| {
        material.alpha_mode = alpha_mode;
        material.set_texture(slot, used);
    });
    let square = mesh(&mut scene, square(1.0, material));
    place(&mut scene, square, DVec3::ZERO);
    let baked = Baked::new(&scene, &options(|options| options.compression = compression));
    let texture = baked.textures.values().next().unwrap().clone();
    (baked, texture)
}

#[test]
fn colour_is_filtered_in_linear_light_and_data_as_it_is() {
    for (slot, grey) in [(TextureSlot::BaseColor, 188), (TextureSlot::Occlusion, 128)] {
        let checks = painted(8, |x, y| [(x + y) as u8 % 2 * 255; 4]);
        let (_, texture) = bake_image(checks, slot, AlphaMode::Opaque, Compression::None);
        assert_eq!((texture.shape.mips, mip_texels(&texture, 3)[0][0]), (4, grey));
    }
}

#[test]
fn a_cut_out_keeps_its_coverage_and_colour_in_every_mip() {
    let leaves = painted(128, |x, y| {
        if hash(x, y).is_multiple_of(4) { [0, 200, 0, 255] } else { [255, 0, 255, 0] }
    });
    let (_, texture) =
        bake_image(leaves, TextureSlot::BaseColor, AlphaMode::Mask(0.5), Compression::None);
    for texels in (0..5).map(|mip| mip_texels(&texture, mip)) {
        let shown = Vec::from_iter(texels.iter().filter(|texel| texel[3] >= 128));
        // The source is measured by its texels, and mipmaps as a GPU filters them.
        let side = texels.len().isqrt();
        let alpha = |x: usize, y: usize| f32::from(texels[y % side * side + x % side][3]);
        let passes = |&at: &usize| {
            let ([x, y], [u, v]) = (
                [at / 25 % side, at / 25 / side],
                [at % 5, at / 5 % 5].map(|it| it as f32 / 5.0 + 0.1),
            );
            let row = |y| alpha(x, y) * (1.0 - u) + alpha(x + 1, y) * u;
            if side == 128 {
                alpha(x, y) >= 128.0
            } else {
                row(y) * (1.0 - v) + row(y + 1) * v >= 128.0
            }
        };
        let share =
            (0..25 * texels.len()).filter(passes).count() as f32 / (25 * texels.len()) as f32;
        assert!((share - 0.25).abs() < 0.03, "{share} at a side of {side}");
        assert!(shown.iter().all(|texel| texel[0] < 16 && texel[1] > 195), "{:?}", shown[0]);
    }
}

#[test]
fn formats_follow_the_content_and_sides_become_powers_of_two() {
    use TextureFormat::{Bc1, Bc3, Bc5, Bc7};
    let cases = [
        (TextureSlot::BaseColor, AlphaMode::Opaque, Compression::Compact, Bc1),
        (TextureSlot::BaseColor, AlphaMode::Blend, Compression::Compact, Bc3),
        (TextureSlot::Normal, AlphaMode::Opaque, Compression::Compact, Bc5),
        (TextureSlot::BaseColor, AlphaMode::Opaque, Compression::Fine, Bc7),
    ];
    for (slot, alpha_mode, compression, format) in cases {
        let (_, Texture { shape, .. }) = bake_image(
            Image::new(500, 3, vec![[9; 4]; 1500]).unwrap(),
            slot,
            alpha_mode,
            compression,
        );
        assert_eq!((shape.format, shape.width, shape.height, shape.mips), (format, 512, 4, 10));
    }
}

#[test]
fn missing_tangents_point_along_u_with_green_up_the_image() {
    let (baked, _) = bake_image(
        painted(1, |_, _| [128; 4]),
        TextureSlot::Normal,
        AlphaMode::Opaque,
        Compression::None,
    );
    // U runs along +X and V along +Z, so up the image is −Z, which is the normal crossed with +X.
    let tangents =
        Vec::from_iter(baked.source().tangents.iter().map(|&tangent| Vec4::from(tangent)));
    assert_eq!(tangents, [Vec4::new(1.0, 0.0, 0.0, 1.0); 4]);
}
