//! Materials with a game's own vertex and surface code, against the same thing made without any.

use std::sync::LazyLock;
use std::thread;
use std::time::{Duration, Instant};

use farfield_core::Camera;
use farfield_core::asset::Material;
use farfield_core::crowd::Spawn;
use farfield_core::file::World;
use farfield_core::light::LightingPath;
use farfield_vk::{Gpu, GpuTexture, Picked, ShaderCode, TexelFormat};
use glam::{DVec3, UVec2, Vec3};

use crate::characters::prop;
use crate::game_shader_files::compiled;
use crate::night::PATHS;
use crate::studio::*;
use crate::worlds::*;

/// Slides along X with the time, takes its colour from a texture, and loses all above a height.
static SLIDE: LazyLock<ShaderCode> = LazyLock::new(|| {
    compiled(
        "PARAMETERS { float speed; float lost; } slide;
        TEXTURE(paint);
        void move_vertex(inout MaterialVertex vertex) {
            vertex.offset.x = slide.speed * vertex.time;
            vertex.custom.x = vertex.local.y + 0.5;
        }
        void shade_surface(inout MaterialSurface surface) {
            surface.color = texture(paint, surface.uv).rgb + 0.0 * fwidth(surface.uv.x);
            surface.is_cut = surface.custom.x > 1.01 - slide.lost;
        }",
    )
});

const GREEN: [f32; 3] = [0.0, 1.0, 0.0];

fn shaded(name: &str) -> Material {
    let mut material = matt([1.0, 0.0, 0.0]);
    material.shader = Some(name.into());
    material
}

fn floor() -> Builder {
    Builder::new().with(cube(matt([0.5; 3])), boxed([0.0, -1.0, 0.0], [20.0, 1.0, 20.0]))
}

fn crate_at(x: f64, material: Material) -> World {
    let world = floor().with(cube(material), boxed([x, 0.0, 0.0], [1.0; 3]));
    // It gives the scene the bounds of the other, and so the same cascades.
    world.with(cube(matt(GREEN)), boxed([-30.0, 0.0, 0.0], [1.0; 3])).finish()
}

fn view() -> Camera {
    camera([1.0, 2.0, 3.0], [0.0; 3])
}

/// Makes the shader of this name green, and puts it `metres` along X.
fn slide(studio: &mut Studio, name: &str, metres: f32, reach: f32) {
    let green = GpuTexture::new(&studio.gpu, UVec2::ONE, TexelFormat::Srgba8, &[0, 255, 0, 255]);
    let shaders = &mut studio.scene.shaders;
    shaders.set_material(name, &SLIDE, reach).unwrap();
    shaders.set_parameter(name, "speed", &[metres / 2.0]).unwrap();
    shaders.set_texture(name, "paint", &green.unwrap()).unwrap();
}

/// The picture when the shaders' time is two seconds.
fn shoot(studio: &mut Studio, camera: &Camera) -> Picture {
    studio.scene.shaders.time = 2.0 - 1.0 / 60.0;
    studio.shoot(camera)
}

fn picked(studio: &mut Studio, point: [f64; 3]) -> Picked {
    studio.renderer.pick(pixel_of(&view(), point));
    shoot(studio, &view());
    studio.renderer.take_picks(&studio.scene).remove(0).1
}

fn object(picked: Picked) -> Option<u32> {
    if let Picked::Object { object, .. } = picked { Some(object.0) } else { None }
}

#[test]
fn the_code_runs_in_every_path_in_shadows_and_in_picks_even_from_outside_the_view() {
    // The crate is baked out of sight, and beneath a node of its own.
    let mut world = floor();
    let (mesh, place) = (world.mesh(cube(shaded("slide"))), boxed([-30.0, 0.0, 0.0], [1.0; 3]));
    let placed = farfield_core::file::PlacedMesh::new(mesh, place);
    let node = world.node(0, placed, 100.0);
    world.place(node, placed);
    let (mut studio, mut plain) =
        (Studio::of(world.finish()), Studio::of(crate_at(0.0, matt(GREEN))));
    slide(&mut studio, "slide", 30.0, 30.0);
    for (path, occlusion) in PATHS.into_iter().zip([true, false, false, false]) {
        for each in [&mut studio, &mut plain] {
            each.set(|options| (options.path, options.occlusion) = (path, occlusion));
        }
        let differences = shoot(&mut studio, &view()).differences(&plain.shoot(&view()));
        assert!(differences < 30, "{path:?}: {differences}");
    }
    assert_eq!(object(picked(&mut studio, [0.0, 0.3, 0.5])), Some(1));

    // What is cut away is not drawn or picked, and casts no shadow.
    studio.scene.shaders.set_parameter("slide", "lost", &[2.0]).unwrap();
    plain.scene.set_hidden(plain.world(), farfield_core::ObjectId(1), true).unwrap();
    for each in [&mut studio, &mut plain] {
        each.set(|options| options.path = LightingPath::Forward);
    }
    assert_eq!(shoot(&mut studio, &view()).differences(&plain.shoot(&view())), 0);
    assert_eq!(object(picked(&mut studio, [0.0, 0.3, 0.5])), Some(0));
    studio.close();
    plain.close();
}

#[test]
fn shaders_of_the_same_code_have_their_own_parameters_and_cannot_pass_their_reach() {
    let crates = [(-1.0, "still"), (0.0, "fast")];
    let place =
        |world: Builder, (x, name)| world.with(cube(shaded(name)), boxed([x, 0.0, 0.0], [0.5; 3]));
    let mut studio = Studio::of(crates.into_iter().fold(floor(), place).finish());
    let hues = |studio: &mut Studio| {
        let picture = shoot(studio, &view());
        [-1.0, 0.0, 1.0].map(|x| picture.at([x, 0.25, 0.0])).map(|[red, green, _]| {
            if red.abs_diff(green) < 50 {
                "grey"
            } else if red > green {
                "red"
            } else {
                "green"
            }
        })
    };
    assert_eq!(hues(&mut studio), ["red", "red", "grey"]);
    slide(&mut studio, "still", 0.0, 30.0);
    slide(&mut studio, "fast", 500.0, 1.0);
    assert_eq!(hues(&mut studio), ["green", "grey", "green"]);
    studio.scene.shaders.remove("still");
    assert_eq!(hues(&mut studio), ["red", "grey", "green"]);
    studio.close();
}

#[test]
fn a_unit_runs_its_materials_code() {
    let [mut studio, mut plain] =
        [(shaded("slide"), -2.0), (matt(GREEN), 0.0)].map(|(material, x)| {
            let mut studio = Studio::of(floor().finish());
            let character = studio.scene.crowd.add_character(prop(material)).unwrap();
            studio.scene.crowd.spawn(Spawn::new(character, Vec3::X * x)).unwrap();
            studio
        });
    slide(&mut studio, "slide", 2.0, 2.0);
    assert!(shoot(&mut studio, &view()).differences(&plain.shoot(&view())) < 30);
    assert!(matches!(picked(&mut studio, [0.0, 0.3, 0.5]), Picked::Unit { .. }));
    studio.close();
    plain.close();
}

#[test]
fn positions_are_relative_to_the_shaders_origin_and_the_vertex_code_can_turn_normals() {
    let far = DVec3::new(6.4e6, 0.0, -6.4e6);
    let mut material = unlit([0.0; 3]);
    material.shader = Some("probe".into());
    let turned = glam::DAffine3::from_rotation_y(1.0) * boxed([0.0; 3], [3.0, 1.0, 2.0]);
    let world = Builder::new().with(cube(material), turned).finish();
    let (mut studio, mut placement) =
        (Studio::empty(&validated()), farfield_core::Placement::default());
    placement.translation = far;
    studio.scene.add_world(world, placement).unwrap();
    let probe = compiled(
        "void move_vertex(inout MaterialVertex vertex) {
            vertex.custom.xyz = vertex.pivot;
            vertex.normal = vec3(0.5, sqrt(0.75), 0.0);
        }
        void shade_surface(inout MaterialSurface it) {
            it.color = vec3(it.position.y - 1.75, it.custom.x, it.normal.x);
        }",
    );
    studio.scene.shaders.set_material("probe", &probe, 0.0).unwrap();
    studio.scene.shaders.origin = far - DVec3::new(0.2, 1.5, 0.0);
    let above = camera((far + DVec3::new(0.0, 4.0, 0.1)).into(), far.into());
    assert_color(studio.shoot(&above).pixel(64, 48), [137, 124, 188]);
    studio.close();
}

#[test]
fn occlusion_culling_allows_for_a_flat_mesh_that_moves_out_from_behind_a_wall() {
    let wall = Builder::new().with(cube(unlit([0.0; 3])), boxed([0.0, 0.0, 1.0], [2.0, 4.0, 0.1]));
    let mut flag = shaded("slide");
    flag.unlit = true;
    // Only the face that looks along +Z is left, and it is turned to look along +X.
    let mut quad = cube(flag);
    quad.vertices.truncate(4);
    quad.uvs[0].truncate(4);
    quad.tangents.truncate(4);
    quad.indices.truncate(6);
    (quad.lods[0].parts[0].index_count, quad.grid_origin.z) = (6, -1.0);
    let turned = glam::DAffine3::from_rotation_y(std::f64::consts::FRAC_PI_2);
    let mut studio = Studio::of(wall.with(quad, turned).finish());
    studio.set(|options| options.occlusion = true);
    slide(&mut studio, "slide", -2.5, 2.5);
    let front = camera([0.0, 0.0, 4.0], [0.0; 3]);
    shoot(&mut studio, &front);
    let [red, green, _] = shoot(&mut studio, &front).at([-2.5, 0.0, 0.0]);
    assert!(green > 200 && red < 60, "{red} {green}");
    studio.close();
}

#[test]
fn kept_cascades_lag_only_while_the_time_runs_and_only_for_shaders_in_use() {
    let mut studio = Studio::of(crate_at(0.0, shaded("slide")));
    studio.set(|options| options.keep_far_shadows = true);
    let kept = |studio: &mut Studio, seconds| {
        studio.scene.update(&[view()], seconds).unwrap();
        studio.renderer.render(&studio.scene, &view(), &mut studio.target).unwrap();
        studio.renderer.finish().unwrap().unwrap().kept_cascades
    };
    studio.shoot(&view());
    let mut redrawn_in_18_frames = |name| {
        slide(&mut studio, name, 0.1, 1.0);
        (0..2).for_each(|_| _ = kept(&mut studio, 0.1));
        (0..18).map(|_| 2 - kept(&mut studio, 0.1)).sum::<u32>()
    };
    assert_eq!(["unused", "slide"].map(&mut redrawn_in_18_frames), [0, 18 / 6 + 18 / 9]);

    kept(&mut studio, 0.0);
    assert_eq!(kept(&mut studio, 0.0), 2);
    studio.scene.shaders.set_parameter("slide", "lost", &[2.0]).unwrap();
    assert_eq!(kept(&mut studio, 0.0), 0);
    studio.close();
}

#[test]
fn a_texture_write_gets_its_staging_memory_while_another_thread_has_the_queue() {
    let gpu = Gpu::new(&validated()).unwrap();
    let texture = GpuTexture::new(&gpu, UVec2::ONE, TexelFormat::R8, &[0]).unwrap();
    let before = gpu.stats().allocations;
    let has_allocated = || gpu.stats().allocations > before;
    let allocated_meanwhile = thread::scope(|scope| {
        gpu.with_queue(|_| {
            scope.spawn(|| texture.write(&[1]).unwrap());
            let give_up = Instant::now() + Duration::from_secs(60);
            while !has_allocated() && Instant::now() < give_up {
                thread::sleep(Duration::from_millis(1));
            }
            has_allocated()
        })
    });
    assert!(allocated_meanwhile);
    drop(texture);
    assert_eq!(gpu.close().unwrap(), [""; 0]);
}
