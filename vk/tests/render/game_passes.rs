//! A game's own passes, before and after lighting.

use farfield_core::Camera;
use farfield_vk::{PassOptions, PassPoint};

use crate::game_shader_files::compiled;
use crate::night::PATHS;
use crate::studio::*;
use crate::worlds::*;

/// A box whose near face is at Z = 0.5, and a smaller one that it hides.
fn boxes(color: [f32; 3]) -> Studio {
    let world = Builder::new().with(cube(matt(color)), boxed([0.0; 3], [1.0; 3]));
    Studio::of(world.with(cube(matt(color)), boxed([0.0, 0.0, -3.0], [0.1; 3])).finish())
}

fn view() -> Camera {
    camera([0.0, 0.0, 2.5], [0.0; 3])
}

fn options(point: PassPoint, image: Option<&str>) -> PassOptions {
    let mut options = PassOptions::default();
    (options.point, options.image) = (point, image.map(Into::into));
    options
}

#[test]
fn a_pass_after_lighting_has_depths_positions_and_normals_in_every_path() {
    let mut studio = boxes([0.5; 3]);
    for (blue, expected) in [("0.5 * normal_at(pixel.uv).z", 188), ("0.0", 0)] {
        let probe = compiled(&format!(
            "vec4 shade_pixel(PassPixel pixel) {{
                if (depth_at(pixel.uv) == SKY_DEPTH) return vec4(0.0);
                return vec4(depth_at(pixel.uv) / 10.0, world_position_at(pixel.uv).z / 2.0, {blue}, 1.0);
            }}"
        ));
        studio.scene.shaders.set_pass("probe", &probe, PassOptions::default()).unwrap();
        let settings = [(true, true), (false, true), (false, false), (false, true)];
        for (path, (msaa, occlusion)) in PATHS.into_iter().zip(settings) {
            studio.set(|it| (it.path, it.msaa, it.occlusion) = (path, msaa, occlusion));
            let picture = studio.shoot(&view());
            assert_color(picture.pixel(70, 40), [124, 137, expected]);
            assert_color(picture.pixel(2, 2), [0; 3]);
        }
    }
    studio.close();
}

#[test]
fn passes_before_lighting_multiply_the_colours_of_surfaces_and_keep_occlusion_culling() {
    let (mut studio, mut plain) = (boxes([0.8; 3]), boxes([0.2, 0.8, 0.8]));
    let halve = compiled(
        "vec4 shade_pixel(PassPixel pixel) {
            return color_at(pixel.uv) * vec4(depth_at(pixel.uv) / 4.0, 1.0, 1.0, 1.0);
        }",
    );
    for name in ["first", "second"] {
        let before = options(PassPoint::BeforeLighting, None);
        studio.scene.shaders.set_pass(name, &halve, before).unwrap();
    }
    for path in PATHS {
        let [found, expected] = [&mut studio, &mut plain].map(|each| {
            each.set(|options| (options.path, options.occlusion) = (path, true));
            each.shoot(&view())
        });
        assert_eq!(found.differences(&expected), 0, "{path:?}");
        assert_eq!(found.stats.triangles, 12);
    }
    studio.close();
    plain.close();
}

#[test]
fn passes_read_hdr_light_and_the_images_of_earlier_ones_for_the_cameras_of_their_layers() {
    let bright = Builder::new().with(cube(unlit([8.0, 4.0, 0.0])), boxed([0.0; 3], [1.0; 3]));
    let mut studio = Studio::of(bright.finish());
    let untouched = studio.shoot(&view());
    let dim = compiled("vec4 shade_pixel(PassPixel pixel) { return color_at(pixel.uv) / 16.0; }");
    let show = compiled(
        "TEXTURE(dimmed);
        vec4 shade_pixel(PassPixel pixel) {
            return vec4(texture(dimmed, pixel.uv).rg, textureSize(dimmed, 0).x == 43 ? 0.2 : 0.0, 1.0);
        }",
    );
    let (mut small, mut last) =
        (options(PassPoint::AfterLighting, Some("dimmed")), PassOptions::default());
    (small.divisor, last.layers) = (3, 2);
    studio.scene.shaders.set_pass("dim", &dim, small).unwrap();
    studio.scene.shaders.set_pass("show", &show, last).unwrap();
    assert_color(studio.shoot(&view()).pixel(64, 48), [188, 137, 124]);

    let mut map = view();
    map.layers = 1;
    assert_eq!(studio.shoot(&map).differences(&untouched), 0);
    studio.scene.shaders.remove("dim");
    assert_color(studio.shoot(&view()).pixel(64, 48), [0; 3]);
    studio.close();
}
