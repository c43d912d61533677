//! Textures that are seen at a grazing angle.

use farfield_core::asset::{Filter, Texture, TextureShape, TextureSlot};
use glam::{DAffine3, Vec2};

use crate::night::*;
use crate::studio::*;
use crate::worlds::*;

/// A texture whose mipmaps are all averaged from the first.
pub(crate) fn with_mipmaps(side: u32, mips: u32, texel: impl Fn(u32, u32) -> [u8; 4]) -> Texture {
    let level = |mip: u32| {
        let step = 1 << mip;
        let mean = |x, y, channel: usize| {
            let block =
                (0..step * step).map(|at| texel(x * step + at % step, y * step + at / step));
            (block.map(|it| u32::from(it[channel])).sum::<u32>() / (step * step)) as u8
        };
        texture(side / step, |x, y| [0, 1, 2, 3].map(|channel| mean(x, y, channel)))
    };
    let shape = TextureShape { mips, ..level(0).shape };
    Texture { shape, texels: (0..mips).flat_map(|mip| level(mip).texels).collect() }
}

/// Pictures from several low angles of a floor that shows the square from `first` to `last` of a
/// texture's texels.
fn grazing_views(texture: Texture, first: f32, last: f32) -> Vec<Picture> {
    let (mut world, side) = (Builder::new(), texture.shape.width as f32);
    let mut material = world.textured(unlit([0.5; 3]), TextureSlot::BaseColor, texture);
    material.textures.iter_mut().flatten().for_each(|it| it.sampler.magnify = Filter::Linear);
    let mut mesh = floor(1, material);
    mesh.uvs[0].iter_mut().for_each(|uv| *uv = (Vec2::splat(first) + *uv * (last - first)) / side);
    let mut options = validated();
    (options.force_anisotropy, options.disabled_features) = (true, Vec::new());
    let mut studio = night_on(&options, world.with(mesh, DAffine3::IDENTITY).finish());
    let eyes = [[0.0, 1.0, 20.0], [0.0, 3.0, 20.0], [9.0, 4.0, 40.0], [0.0, 8.0, 90.0]];
    let pictures = Vec::from(eyes.map(|eye| studio.shoot(&camera(eye, [0.0; 3]))));
    studio.close();
    pictures
}

#[track_caller]
fn assert_only_green(pictures: &[Picture]) {
    for picture in pictures {
        assert!(picture.image.pixels().any(|pixel| pixel[1] > 150));
        assert_eq!(picture.image.pixels().map(|pixel| pixel[0]).max(), Some(0));
    }
}

/// Green in the square from `first` up to `end`, and red around it.
fn green_among_red(first: u32, end: u32) -> impl Fn(u32, u32) -> [u8; 4] {
    move |x, y| match (first..end).contains(&x) && (first..end).contains(&y) {
        true => [0, 255, 0, 255],
        false => [255, 0, 0, 255],
    }
}

#[test]
fn no_chart_of_an_atlas_shows_its_neighbours() {
    // A proxy's atlas has three mipmaps, and gutters of four texels.
    assert_only_green(&grazing_views(with_mipmaps(128, 3, green_among_red(32, 96)), 36.0, 92.0));
    assert_only_green(&grazing_views(with_mipmaps(32, 3, green_among_red(0, 16)), 4.0, 12.0));
    // An impostor's has four, and its frames are empty towards their edges.
    assert_only_green(&grazing_views(with_mipmaps(256, 4, green_among_red(32, 64)), 36.5, 59.5));
}

#[test]
fn a_face_within_one_swatch_of_a_palette_keeps_its_colour() {
    assert_only_green(&grazing_views(with_mipmaps(32, 6, green_among_red(8, 16)), 11.5, 12.5));
}

#[test]
fn ordinary_textures_and_cut_outs_stay_sharp() {
    // The stripes run away from the camera, and are gone from the fourth mipmap on.
    let stripes = |x, _| [0, if x / 4 % 2 == 0 { 255 } else { 0 }, 0, 255];
    for mips in [8, 5] {
        let picture = &grazing_views(with_mipmaps(128, mips, stripes), 0.0, 128.0)[1];
        let row = Vec::from_iter((50..78).map(|x| picture.pixel(x, 48)[1]));
        assert!(row.iter().max().unwrap() - row.iter().min().unwrap() > 60, "{row:?}");
    }
}
