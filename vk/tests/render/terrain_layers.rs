//! Terrain layers, mostly against ordinary materials that should look the same.

use farfield_core::asset::*;
use farfield_core::file::World;
use farfield_vk::{Gpu, GpuOptions};
use glam::{Affine2, DAffine3, DVec3, Vec2, Vec3};

use crate::anisotropy::with_mipmaps;
use crate::memory::{fly_over, mipmapped, studio_of, tile_color};
use crate::night::*;
use crate::studio::*;
use crate::worlds::*;

struct Layer {
    factors: TerrainLayerFactors,
    color: Texture,
    normal: Option<Texture>,
}

impl Layer {
    fn new(color: Texture, tile_metres: f32) -> Self {
        Self { factors: TerrainLayerFactors::new(tile_metres), color, normal: None }
    }
}

/// The tests' options, but with no anisotropy forced on Mesa's software driver. In version 22.3 its
/// filter ignores a shader's gradients, and takes its own from helper invocations, which read zeros
/// from memory. At a triangle's edge it then picks any mipmap, and may sum millions of texels.
fn with_sound_filtering() -> GpuOptions {
    let mut options = validated();
    let is_mesa = |options| {
        Gpu::devices(options).unwrap().iter().any(|it| it.is_chosen && it.name.contains("llvmpipe"))
    };
    options.force_anisotropy = options.force_anisotropy && !is_mesa(&options);
    options
}

fn linear(mut texture: Texture) -> Texture {
    texture.shape.srgb = false;
    texture
}

fn plain([red, green, blue]: [u8; 3]) -> Texture {
    texture(1, |_, _| [red, green, blue, 255])
}

/// Gives a material layers, for a terrain that is `metres` wide. `weight` takes one of 16 columns
/// and a layer's index. The blend is blue, and so coarse that it shows only from very far away.
fn layered(
    world: &mut Builder,
    material: Material,
    metres: f32,
    layers: Vec<Layer>,
    weight: impl Fn(usize, usize) -> u8,
) -> Material {
    let mut material = world.textured(material, TextureSlot::BaseColor, plain([0, 0, 255]));
    material.terrain_layers = Vec::from_iter(layers.iter().map(|layer| {
        let mut factors = layer.factors;
        factors.has_normals = layer.normal.is_some();
        factors
    }));
    let pair = |at| linear(texture(16, |x, _| [at, at + 1, 0, 0].map(|it| weight(x as usize, it))));
    let tile = layers.iter().map(|layer| layer.factors.tile_metres).fold(0.0, f32::max);
    let arrays: [(_, f32, Vec<_>); 3] = [
        (TerrainLayerFactors::WEIGHTS, metres, (0..layers.len()).step_by(2).map(pair).collect()),
        (TerrainLayerFactors::COLORS, tile, layers.iter().map(|it| it.color.clone()).collect()),
        (TerrainLayerFactors::NORMALS, tile, layers.into_iter().flat_map(|it| it.normal).collect()),
    ];
    for (slot, length, slices) in arrays.into_iter().filter(|it| !it.2.is_empty()) {
        let array = world.asset(Asset::TextureArray(TextureArray::new(slices).unwrap()));
        let mut used = TextureUse::new(array);
        used.uv_transform = Affine2::from_scale(Vec2::splat(length.recip()));
        material.set_texture(slot, used);
    }
    material
}

/// Gives a material an ordinary texture that repeats after so many metres.
fn tile(world: &mut Builder, material: &mut Material, slot: TextureSlot, it: Texture, metres: f32) {
    let mut used = TextureUse::new(world.asset(Asset::Texture(it)));
    used.uv_transform = Affine2::from_scale(Vec2::splat(metres.recip()));
    material.set_texture(slot, used);
}

/// Two floors of 16 m, one on the origin and one east of it. Their coordinates are metres, from
/// `first` at the north-west corner.
fn ground(world: Builder, material: &Material, first: f32) -> World {
    let add = |world: Builder, east: f32| {
        let mut mesh = floor(4, material.clone());
        mesh.uvs[0].iter_mut().for_each(|uv| *uv = *uv * 16.0 + first + Vec2::X * east);
        world.with(mesh, DAffine3::from_translation(DVec3::X * f64::from(east)))
    };
    [0.0, 16.0].into_iter().fold(world, add).finish()
}

#[test]
fn eight_layers_are_blended_by_their_weights_in_every_path() {
    // Each layer has a stripe of 2 m, but the last stripe is a mix of layers 0 and 7.
    let weight = |column: usize, layer: usize| match (column / 2, layer) {
        (7, 0) => 50,
        (7, 7) => 150,
        (stripe, _) => 255 * u8::from(stripe == layer),
    };
    let color = |layer: usize| Vec3::new(layer as f32 * 0.08, 0.6 - layer as f32 * 0.08, 0.05);
    let roughness = |layer: usize| 1.0 - layer as f32 * 0.08;
    let layer = |index| {
        let mut layer = Layer::new(plain(shown(color(index))), 1.0);
        layer.factors.roughness = roughness(index);
        layer
    };
    let mut world = Builder::new();
    let material = layered(&mut world, matt([1.0; 3]), 16.0, (0..8).map(layer).collect(), weight);
    let terrain = ground(world, &material, 0.0);

    let mut world = Builder::new();
    let mixed = |stripe: u32| if stripe == 7 { 0.75 * 7.0 } else { stripe as f32 };
    let colors = texture(8, |x, _| {
        let [red, green, blue] = shown(color(0).lerp(color(7), mixed(x) / 7.0));
        [red, green, blue, 255]
    });
    let finishes = linear(texture(8, |x, _| [0, (255.5 - mixed(x) * 20.4) as u8, 0, 0]));
    let material = world.textured(matt([1.0; 3]), TextureSlot::BaseColor, colors);
    let material = world.textured(material, TextureSlot::MetallicRoughness, finishes);
    let ordinary = world.with(floor(4, material), DAffine3::IDENTITY).finish();

    let mut studios = [terrain, ordinary].map(Studio::of);
    for studio in &mut studios {
        studio.scene.lights = vec![lamp([5.0, 6.0, 0.0], 8.0, 100.0)];
    }
    for path in PATHS {
        let [found, expected] = studios.each_mut().map(|it| shoot_in(it, path, &overhead()));
        for point in (0..8).map(|stripe| [f64::from(stripe) * 2.0 - 7.0, 0.0, 0.0]) {
            assert_color(found.at(point), expected.at(point));
        }
    }
    studios.into_iter().for_each(Studio::close);
}

#[test]
fn four_kilometres_out_a_layer_tiles_as_an_ordinary_texture_does_at_zero() {
    const TILE: f32 = 0.3;
    let color = || with_mipmaps(64, 7, |x, y| [(x / 8 % 2 * 200) as u8, y as u8 * 3, 0, 255]);
    let bumps =
        || linear(with_mipmaps(64, 7, |x, y| [70 + (y / 32 * 120) as u8, 40 + x as u8, 0, 0]));
    let flat = || linear(with_mipmaps(64, 7, |_, _| [128; 4]));

    // Only the last of three layers shows. It has the second normal map.
    let mut layers = Vec::from_iter([5.0, 7.0, TILE].map(|metres| Layer::new(color(), metres)));
    (layers[0].normal, layers[2].normal) = (Some(flat()), Some(bumps()));
    let (mut world, last) = (Builder::new(), |_, layer| 255 * u8::from(layer == 2));
    let material = layered(&mut world, matt([1.0; 3]), 4096.0, layers, last);
    let terrain = ground(world, &material, 13_500.0 * 0.3);

    let (mut world, mut material) = (Builder::new(), matt([1.0; 3]));
    tile(&mut world, &mut material, TextureSlot::BaseColor, color(), TILE);
    tile(&mut world, &mut material, TextureSlot::Normal, bumps(), TILE);
    let ordinary = ground(world, &material, 0.0);

    // Each camera looks at the border between the two meshes.
    let [close, near, grazing] = [[8.0, 0.03, 0.02], [8.1, 0.4, 0.3], [8.0, 0.3, 2.0]];
    let (gpu, mut last) = (with_sound_filtering(), None::<Picture>);
    let mut studios = [&terrain, &ordinary].map(|world| studio_of(world, &gpu, |_| {}));
    for (eye, max_shader_lod) in [(close, 400), (near, 400), (near, 300), (grazing, 300)] {
        let [found, expected] = studios.each_mut().map(|studio| {
            studio.set(|options| options.max_shader_lod = max_shader_lod);
            studio.shoot(&camera(eye, [8.0, 0.0, -0.05]))
        });
        let count = found.differences(&expected);
        assert!(count < 120, "{eye:?} {max_shader_lod}: {count}");
        assert!(last.replace(found).is_none_or(|before| before.differences(&expected) > 2000));
    }
    studios.into_iter().for_each(Studio::close);
}

#[test]
fn the_layers_fade_into_the_baked_blend_as_its_texels_shrink_to_a_pixel() {
    let (mut world, red) = (Builder::new(), vec![Layer::new(plain([188, 0, 0]), 1.0)]);
    let material = layered(&mut world, unlit([1.0; 3]), 16.0, red, |_, _| 255);
    let blend = texture(64, |_, _| [0, 0, 188, 255]);
    let material = world.textured(material, TextureSlot::BaseColor, blend);
    let mut studio = night(ground(world, &material, 0.0));
    // A texel of 25 cm is one pixel from 20.8 m.
    for (pixels_in_texel, blue) in [(2.2, 0.0), (4.0 / 3.0, 0.25), (0.9, 0.5)] {
        let picture = studio.shoot(&camera([0.0, 20.78 / pixels_in_texel, 0.0], [0.0; 3]));
        assert_color(picture.at([0.0; 3]), shown(Vec3::new(0.5 - blue, 0.0, blue)));
    }
    studio.close();
}

/// Tiles that show the last of two or three layers. `color` gives its texture for a tile's centre.
fn layered_tiles(levels: u32, mut color: impl FnMut(DVec3) -> Texture) -> World {
    let mut count = 0;
    tiles(levels, |world, centre| {
        count += 1;
        let (own, last) = (color(centre), 1 + count % 2);
        let other = Texture { texels: vec![99; own.texels.len()], ..own };
        let colors = std::iter::repeat_n(other, last).chain([own]);
        let layers = colors.map(|color| Layer::new(color, 1.0)).collect();
        layered(world, unlit([1.0; 3]), 1.0, layers, |_, layer| 255 * u8::from(layer == last))
    })
}

#[test]
fn under_a_tight_budget_arrays_move_and_change_their_mipmaps_as_a_whole() {
    let mut rng = fastrand::Rng::with_seed(1);
    let world = layered_tiles(4, |centre| {
        let [red, green, blue] = tile_color(centre);
        mipmapped(16 << rng.u32(..4), |_| [red, green, blue, 255])
    });
    let mut studio = Studio::empty(&validated());
    fly_over(world, &mut studio, 2 << 20, true);
    studio.close();
}

#[test]
fn an_array_streams_the_mipmaps_that_the_camera_needs_and_counts_every_slice() {
    let world = layered_tiles(1, |centre| {
        mipmapped(512, |mip| [tile_color(centre)[0], tile_color(centre)[1], 25 * mip as u8, 255])
    });
    let gpu = with_sound_filtering();
    let [mut whole, mut streamed] = [false, true].map(|streams_mipmaps| {
        studio_of(&world, &gpu, |options| options.stream_mipmaps = streams_mipmaps)
    });
    let bytes = |studio: &Studio| studio.scene.streamer().stats().asset_bytes;
    let (far, near) =
        (camera([0.0, 14.0, 1.0], [0.0; 3]), camera([5.0, 1.5, 5.1], [5.0, 0.0, 5.0]));
    let [afar, close] = [far, near].map(|camera| {
        assert_eq!(whole.shoot(&camera).differences(&streamed.shoot(&camera)), 0);
        bytes(&streamed)
    });
    assert!(afar < close && close * 4 < bytes(&whole) * 3, "{afar} {close} {}", bytes(&whole));
    // The four tiles have ten slices, and mipmaps add a third.
    assert!((0..20_000).contains(&(bytes(&whole) - 10 * 512 * 512 * 4 * 4 / 3)));
    whole.close();
    streamed.close();
}
