//! Materials, winding and the air.

use farfield_core::Projection;
use farfield_core::asset::{
    AlphaMode, Filter, MipmapMode, Texture, TextureFormat, TextureShape, TextureSlot, Vertex,
};
use glam::{Affine2, DAffine3, Vec2, Vec3};

use crate::studio::*;
use crate::worlds::*;

/// Linear 0.5 in sRGB.
const HALF: u8 = 188;

fn facing_the_cube() -> farfield_core::Camera {
    camera([0.0, 0.0, 2.0], [0.0; 3])
}

fn shoot_cube(material: impl FnOnce(&mut Builder) -> farfield_core::asset::Material) -> Picture {
    let mut world = Builder::new();
    let mesh = cube(material(&mut world));
    let mut studio = Studio::of(world.with(mesh, DAffine3::IDENTITY).finish());
    let picture = studio.shoot(&facing_the_cube());
    studio.close();
    picture
}

fn quarters() -> Texture {
    let colors = [[150, 0, 0, 255], [0, 150, 0, 255], [0, 0, 150, 255], [150, 150, 0, 0]];
    texture(2, |x, y| colors[(2 * y + x) as usize])
}

#[test]
fn a_texture_is_upright_and_keeps_its_colours() {
    let picture =
        shoot_cube(|world| world.textured(unlit([1.0; 3]), TextureSlot::BaseColor, quarters()));
    assert_color(picture.at([-0.25, 0.25, 0.5]), [150, 0, 0]);
    assert_color(picture.at([0.25, 0.25, 0.5]), [0, 150, 0]);
    assert_color(picture.at([-0.25, -0.25, 0.5]), [0, 0, 150]);
    assert_eq!(picture.stats.triangles, 12);
}

#[test]
fn texture_coordinates_are_transformed() {
    let picture = shoot_cube(|world| {
        let mut material = world.textured(unlit([1.0; 3]), TextureSlot::BaseColor, quarters());
        material.textures[0].as_mut().unwrap().uv_transform =
            Affine2::from_cols(Vec2::Y, Vec2::X, Vec2::ZERO);
        material
    });
    assert_color(picture.at([0.25, 0.25, 0.5]), [0, 0, 150]);
}

#[test]
fn a_compressed_texture_arrives_with_all_its_mipmaps() {
    // A block whose texels all take its first colour, which is 5:6:5.
    let block = |color: u16| [color.to_le_bytes(), [0; 2], [0; 2], [0; 2]].concat();
    let shape =
        TextureShape { format: TextureFormat::Bc1, srgb: true, width: 1024, height: 512, mips: 11 };
    let mip = |mip| {
        block(if mip == 10 { 0x0400 } else { 0x8000 }).repeat(shape.mip_bytes(mip) as usize / 8)
    };
    let texture = Texture { shape, texels: (0..11).flat_map(mip).collect() };
    for (repeats, expected) in [(1.0, [132, 0, 0]), (1e4, [0, 130, 0])] {
        let picture = shoot_cube(|world| {
            let mut material =
                world.textured(unlit([1.0; 3]), TextureSlot::BaseColor, texture.clone());
            material.textures[0].as_mut().unwrap().uv_transform =
                Affine2::from_scale(Vec2::splat(repeats));
            material
        });
        assert_color(picture.at([0.0, 0.0, 0.5]), expected);
    }
}

#[test]
fn a_texture_of_an_odd_size_is_minified_as_its_sampler_says() {
    // Columns of red, green and red, above a blue mipmap.
    let shape =
        TextureShape { format: TextureFormat::Rgba8, srgb: true, width: 3, height: 1, mips: 2 };
    let [red, green, blue] = [[150, 0, 0], [0, 150, 0], [0, 0, 150]];
    let texels = [red, green, red, blue].map(|[r, g, b]| [r, g, b, 255]).concat();
    let colors = |minify, mipmaps| {
        let picture = shoot_cube(|world| {
            let texture = Texture { shape, texels: texels.clone() };
            let mut material = world.textured(unlit([1.0; 3]), TextureSlot::BaseColor, texture);
            let used = material.textures[0].as_mut().unwrap();
            (used.sampler.minify, used.sampler.mipmaps) = (minify, mipmaps);
            used.sampler.wrap = Default::default();
            // The face is 55 pixels wide, so a pixel spans 1.7 texels.
            used.uv_transform = Affine2::from_scale(Vec2::splat(31.0));
            material
        });
        std::collections::BTreeSet::from_iter((44..84).map(|x| picture.pixel(x, 48)))
    };
    assert_eq!(colors(Filter::Nearest, MipmapMode::Off), [red, green].into());
    assert_eq!(colors(Filter::Nearest, MipmapMode::Nearest), [blue].into());
    let blended = colors(Filter::Linear, MipmapMode::Off);
    assert!(blended.len() > 4 && blended.iter().all(|color| color[2] == 0), "{blended:?}");
    let between = colors(Filter::Nearest, MipmapMode::Linear);
    assert!(
        between.len() == 2 && between.iter().all(|color| (50..150).contains(&color[2])),
        "{between:?}"
    );
}

#[test]
fn an_impostor_shows_the_frame_that_faces_the_camera_even_if_it_is_mirrored() {
    let mut world = Builder::new();
    // A frame's red counts its column, and its green its row.
    let frames = texture(8, |x, y| [x as u8 * 25, y as u8 * 25, 0, 255]);
    let mut material = world.textured(unlit([1.0; 3]), TextureSlot::BaseColor, frames.clone());
    material = world.textured(material, TextureSlot::Normal, frames);
    (material.is_impostor, material.alpha_mode) = (true, AlphaMode::Mask(0.5));
    let mut quad = cube(material);
    let is_front =
        |triangle: &&[u32]| triangle.iter().all(|&at| quad.vertices[at as usize].normal().z > 0.9);
    quad.indices = quad.indices.chunks(3).filter(is_front).flatten().copied().collect();
    quad.lods[0].parts[0].index_count = 6;
    // The centre must fall on the grid.
    quad.vertices.iter_mut().for_each(|it| *it = Vertex::new(it.cell() * 2, it.normal(), [255; 4]));
    quad.grid_step /= 2.0;
    let mirrored = boxed([0.0, 100.0, 0.0], [-1.0, 1.0, 1.0]);
    let mut studio =
        Studio::of(world.with(quad.clone(), DAffine3::IDENTITY).with(quad, mirrored).finish());
    for (eye, [column, row]) in
        [([0.6, 0.5, 4.0], [4, 7]), ([-4.0, 0.5, -0.6], [0, 3]), ([0.6, 4.0, -0.6], [4, 3])]
    {
        let seen = studio.shoot(&camera(eye, [0.0; 3])).pixel(64, 48);
        assert_color(seen, [column * 25, row * 25, 0]);
        let above = camera([eye[0], eye[1] + 100.0, eye[2]], [0.0, 100.0, 0.0]);
        assert_color(studio.shoot(&above).pixel(64, 48), [(7 - column) * 25, row * 25, 0]);
    }
    studio.close();
}

#[test]
fn the_edges_of_triangles_read_the_same_mipmap_as_their_middles() {
    let shape =
        TextureShape { format: TextureFormat::Rgba8, srgb: true, width: 2, height: 2, mips: 2 };
    let texels = [[0, 150, 0, 255].repeat(4), vec![150, 0, 0, 255]].concat();
    for slot in [TextureSlot::BaseColor, TextureSlot::Emission] {
        let picture = shoot_cube(|world| {
            let mut material =
                if slot == TextureSlot::BaseColor { unlit([1.0; 3]) } else { matt([0.0; 3]) };
            (material.metallic, material.emission) = (1.0, Vec3::ONE);
            let mut material =
                world.textured(material, slot, Texture { shape, texels: texels.clone() });
            material.textures[slot as usize].as_mut().unwrap().uv_transform.translation =
                Vec2::splat(9.0);
            material
        });
        for (x, y) in (44..84).flat_map(|x| (28..68).map(move |y| (x, y))) {
            assert_color(picture.pixel(x, y), [0, 150, 0]);
        }
    }
}

#[test]
fn cut_outs_vanish_and_blended_surfaces_mix_in_linear_light() {
    let mut world = Builder::new();
    let mut cutout = world.textured(unlit([1.0; 3]), TextureSlot::BaseColor, quarters());
    cutout.alpha_mode = AlphaMode::Mask(0.5);
    let mut glass = unlit([1.0, 0.0, 0.0]);
    (glass.alpha_mode, glass.base_color.w) = (AlphaMode::Blend, 0.5);
    let world = (world.with(cube(cutout), DAffine3::IDENTITY))
        .with(cube(glass), boxed([1.0, 0.0, 0.0], [0.5; 3]))
        .with(cube(unlit([0.0, 0.0, 0.5])), boxed([0.0, 0.0, -2.0], [20.0, 20.0, 1.0]));
    let mut studio = Studio::of(world.finish());
    let picture = studio.shoot(&facing_the_cube());
    assert_color(picture.at([0.25, -0.25, 0.5]), [0, 0, HALF]);
    assert_color(picture.at([-0.25, 0.25, 0.5]), [150, 0, 0]);
    assert_color(picture.at([1.0, 0.0, 0.25]), [HALF, 0, 137]);
    studio.close();
}

#[test]
fn an_emission_texture_shines_on_a_black_metal() {
    let picture = shoot_cube(|world| {
        let mut material = matt([0.0; 3]);
        (material.metallic, material.emission) = (1.0, Vec3::ONE);
        world.textured(material, TextureSlot::Emission, quarters())
    });
    assert_color(picture.at([0.25, 0.25, 0.5]), [0, 150, 0]);
}

#[test]
fn the_sun_lights_by_the_cosine_and_a_normal_texture_tilts_the_surface() {
    let mut world = Builder::new();
    // The top half leans 45° up, towards the sun, and the bottom half is flat.
    let mut slopes = texture(2, |_, y| [128, if y == 0 { 218 } else { 128 }, 0, 255]);
    slopes.shape.srgb = false;
    let mesh = cube(world.textured(matt([0.5; 3]), TextureSlot::Normal, slopes));
    let mut studio = Studio::of(world.with(mesh, DAffine3::IDENTITY).finish());
    let light = &mut studio.scene.environment;
    (light.to_sun, light.sun_color) = (Vec3::new(0.0, 1.0, 1.0), Vec3::ONE);
    (light.zenith_color, light.horizon_color, light.ground_color) = Default::default();
    let picture = studio.shoot(&facing_the_cube());
    // Of 0.5 and 0.5 cos 45°, a dielectric scatters 96%, and a rough one reflects about 1% more.
    assert_color(picture.at([0.0, 0.25, 0.5]), [186; 3]);
    assert_color(picture.at([0.0, -0.25, 0.5]), [159; 3]);
    studio.close();
}

#[test]
fn a_mirrored_object_looks_like_the_unmirrored_one() {
    let [plain, mirrored] = [1.0, -1.0].map(|x| {
        let mut studio = Studio::of(
            Builder::new().with(cube(matt([0.6; 3])), boxed([0.0; 3], [x, 1.0, 1.0])).finish(),
        );
        let picture = studio.shoot(&camera([1.2, 1.0, 1.5], [0.0; 3]));
        studio.close();
        picture
    });
    assert_eq!(plain.differences(&mirrored), 0);
    assert!(
        plain.at([0.0, 0.5, 0.0])[0] > plain.at([0.5, 0.0, 0.0])[0] + 30,
        "the top is in the sun"
    );
}

#[test]
fn back_faces_show_only_when_double_sided() {
    for double_sided in [false, true] {
        let mut material = unlit([0.5, 0.0, 0.0]);
        material.double_sided = double_sided;
        let mut studio =
            Studio::of(Builder::new().with(cube(material), boxed([0.0; 3], [9.0; 3])).finish());
        let from_inside = studio.shoot(&facing_the_cube()).at([0.0; 3]);
        assert_eq!(from_inside[2] == 0, double_sided, "{from_inside:?}");
        studio.close();
    }
}

#[test]
fn haze_replaces_light_exponentially_with_distance() {
    let wall = boxed([0.0, 0.0, -100.5], [500.0, 500.0, 1.0]);
    let mut studio = Studio::of(Builder::new().with(cube(unlit([0.0; 3])), wall).finish());
    let air = &mut studio.scene.environment;
    (air.zenith_color, air.horizon_color, air.ground_color) = (Vec3::ONE, Vec3::ONE, Vec3::ONE);
    (air.sun_color, air.haze_per_metre) = (Vec3::ZERO, 2_f32.ln() / 100.0);
    assert_color(
        studio.shoot(&camera([0.0; 3], [0.0, 0.0, -1.0])).at([0.0, 0.0, -100.0]),
        [HALF; 3],
    );
    studio.close();
}

#[test]
fn an_orthographic_camera_sees_true_sizes_and_multisampling_blends_the_edge() {
    let world = (Builder::new()
        .with(cube(unlit([0.5; 3])), boxed([0.0, 0.0, -50.0], [21.0, 20.0, 1.0])))
    .with(cube(unlit([0.0; 3])), boxed([0.0, 0.0, -60.0], [200.0, 200.0, 1.0]));
    let (mut studio, mut camera) = (Studio::of(world.finish()), facing_the_cube());
    camera.projection = Projection::Orthographic { height: SIZE.y as f32, near: -10.0, far: 100.0 };
    let mut options = small_shadows();
    options.msaa = true;
    studio.renderer.set_options(options).unwrap();
    let picture = studio.shoot(&camera);
    for (x, expected) in [(9, HALF), (10, 137), (11, 0)] {
        assert_color(picture.pixel(SIZE.x / 2 + x, SIZE.y / 2), [expected; 3]);
    }
    studio.close();
}
