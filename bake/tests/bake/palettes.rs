//! Palette textures and pixel art, whose texels must stay exact.

use farfield_bake::{
    BakeOptions, Batcher, CharacterOptions, Compression, Image, ImageId, MaterialId, Primitive,
    Rig, RigMesh, RigPrimitive, Scene, Transform, bake_character,
};
use farfield_core::asset::{Filter, Material, Texture, TextureFormat, TextureSlot, TextureUse};
use farfield_core::character::Character;
use glam::{DVec3, UVec2, Vec2, Vec3};

use crate::baked::{Baked, mip_texels};
use crate::scenes::*;

fn color(x: u32, y: u32) -> [u8; 4] {
    (hash(x + 1, y + 1) | 0xff00_0000).to_le_bytes()
}

/// Unrelated colours in squares of `swatch` texels.
fn swatches(size: UVec2, swatch: u32) -> Vec<[u8; 4]> {
    (0..size.x * size.y).map(|at| color(at % size.x / swatch, at / size.x / swatch)).collect()
}

fn with_texture(image: ImageId, magnify: Filter) -> Material<ImageId> {
    let (mut material, mut used) = (Material::default(), TextureUse::new(image));
    used.sampler.magnify = magnify;
    material.set_texture(TextureSlot::BaseColor, used);
    material
}

/// A square whose texture coordinates `map` gives, in texels.
fn mapped(material: MaterialId, size: UVec2, map: fn(Vec2) -> Vec2) -> Primitive {
    let mut square = square(1.0, material);
    square.uvs[0].iter_mut().for_each(|uv| *uv = map(*uv) / size.as_vec2());
    square
}

struct Case {
    size: UVec2,
    swatch: u32,
    magnify: Filter,
    map: fn(Vec2) -> Vec2,
}

impl Case {
    fn bake(&self, options: &BakeOptions) -> (Texture, u32) {
        let (mut scene, size) = (Scene::new(), self.size);
        let image =
            scene.add_image(Image::new(size.x, size.y, swatches(size, self.swatch)).unwrap());
        let material = scene.add_material(with_texture(image, self.magnify)).unwrap();
        let square = mesh(&mut scene, mapped(material, size, self.map));
        place(&mut scene, square, DVec3::ZERO);
        let baked = Baked::new(&scene, options);
        (baked.textures.into_values().next().unwrap(), baked.report.info.format_version)
    }
}

#[test]
fn a_palette_keeps_its_size_and_texels_and_needs_version_2_only_for_an_odd_size() {
    use Filter::{Linear, Nearest};
    let point: fn(Vec2) -> Vec2 = |_| Vec2::new(7.5, 0.5);
    let case =
        |size: [u32; 2], swatch, magnify, map| Case { size: size.into(), swatch, magnify, map };
    for (case, version) in [
        (case([10, 1], 1, Linear, point), 2),
        (case([64, 64], 1, Linear, point), 1),
        (case([3000, 1], 1, Linear, point), 2),
        (case([600, 500], 1, Linear, |uv| uv * 0.5 + 7.25), 2),
        (case([100, 100], 5, Linear, |uv| uv * 3.0 + 6.0), 2),
        (case([700, 700], 70, Linear, |uv| uv * 60.0 + 75.0), 2),
        (case([300, 200], 1, Nearest, |uv| uv * 200.0), 2),
    ] {
        let (texture, found) = case.bake(&BakeOptions::default());
        assert_eq!((texture.shape.mip_size(0), found), (case.size.into(), version));
        assert!(mip_texels(&texture, 0) == swatches(case.size, case.swatch), "{}", case.size);
    }
}

#[test]
fn a_picture_is_still_compressed() {
    let picture =
        Case { size: [300, 200].into(), swatch: 1, magnify: Filter::Linear, map: |uv| uv * 200.0 };
    let (Texture { shape, .. }, version) = picture.bake(&BakeOptions::default());
    assert_eq!((shape.format, shape.mip_size(0), version), (TextureFormat::Bc1, [256; 2], 1));
}

#[test]
fn a_palette_that_must_shrink_mixes_no_colours() {
    let wide = Case {
        size: [100, 1].into(),
        swatch: 5,
        magnify: Filter::Linear,
        map: |_| Vec2::ONE / 2.0,
    };
    let (texture, _) = wide.bake(&options(|options| options.max_texture_side = 64));
    let mut colors = mip_texels(&texture, 0).to_vec();
    assert_eq!(colors.len(), 64);
    colors.dedup();
    assert_eq!(colors, Vec::from_iter((0..20).map(|x| color(x, 0))));
}

#[test]
fn a_character_keeps_its_palette() {
    let (mut rig, size) = (Rig::new(), UVec2::new(50, 30));
    let image = rig.add_image(Image::new(size.x, size.y, swatches(size, 1)).unwrap());
    let material = rig.add_material(with_texture(image, Filter::Linear)).unwrap();
    let node = rig.add_node("root", None, Transform::IDENTITY).unwrap();
    let body = RigPrimitive::rigid(mapped(material, size, |_| Vec2::splat(7.5)), node);
    rig.add_mesh(RigMesh::new("body", vec![body])).unwrap();
    let baked = bake_character(&rig, &CharacterOptions::default(), &farfield_jobs::Jobs::new(1));
    let file = baked.unwrap().to_bytes().unwrap();
    let character = Character::from_source(&file).unwrap();
    assert_eq!((file[8], character.format_version()), (2, 2));
    assert!(mip_texels(&character.textures[0], 0) == swatches(size, 1));
}

#[test]
fn proxies_take_the_colour_that_the_sampler_gives() {
    let (red, blue) = ([255, 0, 0, 255], [0, 0, 255, 255]);
    // The point is in the red texel, 0.4 of the way from its centre to the blue one's.
    for (magnify, expected) in
        [(Filter::Nearest, Vec3::X), (Filter::Linear, Vec3::new(0.6, 0.0, 0.4))]
    {
        for batcher in [Batcher::Auto, Batcher::Atlas] {
            let mut scene = Scene::new();
            let image = scene.add_image(Image::new(2, 1, vec![red, blue]).unwrap());
            let mut tree = ball(1.0, 12, scene.add_material(with_texture(image, magnify)).unwrap());
            tree.uvs[0].fill(Vec2::new(0.45, 0.5));
            let tree = mesh(&mut scene, tree);
            lattice(24, 4.0).for_each(|at| place(&mut scene, tree, at));
            let baked = Baked::new(
                &scene,
                &options(|options| {
                    (options.batcher, options.compression) = (batcher, Compression::None)
                }),
            );
            let source =
                baked.source().materials[0].texture(TextureSlot::BaseColor).unwrap().texture;
            let made = baked.proxies().into_iter().flatten().filter(|triangle| {
                triangle.material.textures[0].is_none_or(|used| used.texture != source)
            });
            let colors =
                Vec::from_iter(made.map(|it| baked.color(&it, Vec3::ONE / 3.0).truncate()));
            assert!(!colors.is_empty());
            for color in colors {
                assert!(color.abs_diff_eq(expected, 0.02), "{color} with {magnify:?}, {batcher:?}");
            }
        }
    }
}
