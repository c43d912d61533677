//! Lines, decals, bars, icons and fog of war, and the textures that a game uploads for them.

use std::f32::consts::FRAC_PI_2;
use std::time::Duration;

use farfield_core::asset::{AlphaMode, Material};
use farfield_core::crowd::{Spawn, UnitId};
use farfield_core::dynamic::{Model, ModelPart};
use farfield_core::light::LightingPath;
use farfield_core::{Bounds, Camera, Placement, Projection};
use farfield_vk::ash::vk::{Format, SampleCountFlags};
use farfield_vk::*;
use glam::{DAffine3, DVec2, DVec3, IVec2, Quat, UVec2, Vec2, Vec3, Vec3Swizzles};

use crate::characters::*;
use crate::embedding::Stage;
use crate::studio::*;
use crate::worlds::*;

const RED: [u8; 4] = [255, 0, 0, 255];
const BLUE: [u8; 4] = [0, 0, 255, 255];
/// It is dark enough for tone mapping to leave it alone.
const GREEN: [u8; 4] = [20, 180, 40, 255];
/// An unlit 0.2 in sRGB.
const GREY: [u8; 3] = [124; 3];
/// Where `f32` positions are a metre apart.
const FAR: DVec3 = DVec3::new(9_000_000.3, 20.0, -12_000_000.4);

fn rgb([red, green, blue, _]: [u8; 4]) -> [u8; 3] {
    [red, green, blue]
}

fn count(picture: &Picture, color: [u8; 4]) -> usize {
    picture.image.pixels().filter(|pixel| pixel.0 == color).count()
}

/// Looks down on a point from 10 m, with 8 pixels to a metre. +X is right, and +Z is down.
fn map_camera(centre: DVec3) -> Camera {
    let mut camera = camera([0.0, 0.0, 1.0], [0.0; 3]);
    (camera.eye, camera.orientation) =
        (centre + 10.0 * DVec3::Y, Quat::from_rotation_x(-FRAC_PI_2));
    camera.projection = Projection::Orthographic { height: 12.0, near: 0.0, far: 100.0 };
    camera
}

/// The pixel of a map camera that is this many metres from its middle.
fn on_map(picture: &Picture, x: f32, z: f32) -> [u8; 3] {
    picture.pixel((64.0 + 8.0 * x) as u32, (48.0 + 8.0 * z) as u32)
}

/// Unlit grey ground, whose top is at a height of zero.
fn ground() -> Builder {
    Builder::new().with(cube(unlit([0.2; 3])), boxed([0.0, -0.5, 0.0], [40.0, 1.0, 40.0]))
}

fn place(mut studio: Studio, world: Builder, at: DVec3) -> Studio {
    let placement = Placement { translation: at, ..Placement::default() };
    studio.scene.add_world(world.finish(), placement).unwrap();
    studio.scene.crowd.origin = at;
    studio.scene.environment.haze_per_metre = 0.0;
    studio.set(|it| it.shadows = Shadows::Off);
    studio
}

fn studio_at(world: Builder, at: DVec3) -> Studio {
    place(Studio::empty(&validated()), world, at)
}

fn spawn_cube(studio: &mut Studio, position: Vec3) -> UnitId {
    let crowd = &mut studio.scene.crowd;
    let known = crowd.characters().next().map(|(id, _)| id);
    let character = known.unwrap_or_else(|| crowd.add_character(prop(matt([0.5; 3]))).unwrap());
    crowd.spawn(Spawn::new(character, position)).unwrap()
}

/// The frame after one update, which is as long as lines last.
fn shoot_once(studio: &mut Studio, camera: &Camera) -> Picture {
    studio.step(camera);
    studio.picture(camera)
}

#[test]
fn lines_have_their_width_and_colour_hide_behind_solids_and_last_one_update() {
    let roof = boxed([3.0, 2.0, 0.0], [2.0, 0.2, 12.0]);
    let mut studio = studio_at(ground().with(cube(unlit([0.2; 3])), roof), FAR);
    let mut camera = map_camera(FAR);
    camera.layers = 1;
    studio.set(|it| it.msaa = true);
    let bare = studio.shoot(&camera);

    // The ends are a thousand kilometres away, and the lines lie on the ground.
    let across = |lines: &mut Lines, z: f64, style: LineStyle| {
        lines.line(FAR + DVec3::new(-1e6, 0.0, z), FAR + DVec3::new(1e6, 0.0, z), style);
    };
    let draw = |state: &mut SimulationState| {
        let mut unseen = LineStyle::new(GREEN);
        unseen.layers = 2;
        across(&mut state.marks.lines, -2.0, LineStyle::new(RED).with_width(4.0));
        across(&mut state.marks.lines, 0.0, unseen);
        across(&mut state.marks.lines, 2.0, LineStyle::new(BLUE).with_width(2.0).on_top());
    };
    studio.scene.update_with(&[camera], 0.0, draw).unwrap();
    studio.renderer.render(&studio.scene, &camera, &mut studio.target).unwrap();
    let lined = studio.picture(&camera);
    let rows = |x, color| Vec::from_iter((0..SIZE.y).filter(|&y| lined.pixel(x, y) == rgb(color)));
    assert_eq!((rows(20, RED), rows(20, BLUE)), (vec![30, 31, 32, 33], vec![63, 64]));
    assert_eq!((rows(88, RED), rows(88, BLUE)), (vec![], vec![63, 64]));
    assert_eq!(lined.differences(&bare), count(&lined, RED) + count(&lined, BLUE));
    assert_eq!(lined.stats.draw_calls, bare.stats.draw_calls + 1);
    assert_eq!(shoot_once(&mut studio, &camera).differences(&bare), 0);
    studio.close();
}

#[test]
fn boxes_and_spheres_pass_through_their_edges_and_rims_and_a_slope_does_not_swallow_them() {
    let mut studio = studio_at(ground(), DVec3::ZERO);
    let (camera, wide) =
        (camera([2.0, 2.5, 7.0], [0.0; 3]), |it| LineStyle::new(it).with_width(3.0));
    let lines = &mut studio.scene.marks.lines;
    lines.bounds(Bounds { min: [-3.0, 0.0, -1.0].into(), max: [-1.0, 2.0, 1.0].into() }, wide(RED));
    lines.sphere(DVec3::new(2.0, 0.0, 0.0), 1.5, wide(BLUE));
    lines.bounds(Bounds::EMPTY, RED);
    assert_eq!(lines.len(), 12 + 3 * 48);
    studio.scene.settle(&[camera]).unwrap();
    studio.renderer.render(&studio.scene, &camera, &mut studio.target).unwrap();

    let picture = studio.picture(&camera);
    for edge in [[-2.0, 0.0, 1.0], [-1.0, 0.0, 0.0], [-3.0, 1.0, 1.0], [-2.0, 2.0, -1.0]] {
        assert_eq!(picture.at(edge), rgb(RED), "{edge:?}");
    }
    for rim in [[2.0, 1.5, 0.0], [3.2, 0.0, 0.9], [0.8, 0.9, 0.0]] {
        assert_eq!(picture.at(rim), rgb(BLUE), "{rim:?}");
    }
    assert_eq!(picture.at([2.9, -1.2, 0.0]), GREY, "the lower half is underground");
    studio.close();
}

#[test]
fn in_every_path_a_ring_paints_the_ground_but_not_the_unit_and_fog_covers_all_but_the_sky() {
    let mut glass = unlit([0.0, 0.0, 0.5]);
    (glass.alpha_mode, glass.base_color.w) = (AlphaMode::Blend, 0.5);
    let world = (Builder::new())
        .with(cube(matt([0.3; 3])), boxed([0.0, -0.5, 0.0], [12.0, 1.0, 8.0]))
        .with(cube(glass), boxed([4.0, 6.0, -3.0], [2.0, 2.0, 0.1]));
    let mut studio = studio_at(world, FAR);
    let at = |point: [f64; 3]| (FAR + DVec3::from(point)).to_array();
    let camera = camera(at([0.0, 5.0, 7.0]), at([0.0, 2.0, 0.0]));
    let soldier = spawn_cube(&mut studio, Vec3::new(-3.0, 0.5, 0.0));
    spawn_cube(&mut studio, Vec3::new(-1.0, -0.3, 0.0));
    spawn_cube(&mut studio, Vec3::new(4.0, 0.5, 0.0));

    let mut ring = Decal::ring(soldier, 2.5, GREEN);
    ring.shape = DecalShape::Ring { width: 1.2 };
    let mut paint = Decal::new(DVec3::from(at([1.0, 0.0, 2.0])), Vec2::ONE, DecalShape::Disc);
    paint.color = [149, 0, 0, 255];
    let covered = [0, 0, 0, 0, 0, 0, 255, 255];
    let fog = GpuTexture::new(&studio.gpu, UVec2::new(8, 1), TexelFormat::R8, &covered).unwrap();
    let mut fog = FogOfWar::new(fog, FAR.xz() - 3.0, FAR.xz() + DVec2::new(4.0, 3.0));
    fog.color = [90, 0, 90, 255];
    let mut marks = Marks::default();
    marks.fog = Some(fog);
    marks.decals.add(ring).unwrap();
    marks.decals.add(paint).unwrap();
    let mut no_marks = Marks::default();
    no_marks.fog = marks.fog.clone();
    no_marks.fog.as_mut().unwrap().layers = 0;
    no_marks.expects_decals = true;

    for (path, msaa) in [
        (LightingPath::Forward, true),
        (LightingPath::Deferred, false),
        (LightingPath::PrePass, false),
        (LightingPath::VertexLit, false),
    ] {
        studio.set(|it| (it.path, it.msaa) = (path, msaa));
        studio.scene.marks = no_marks.clone();
        let bare = studio.shoot(&camera);
        studio.scene.marks = marks.clone();
        let marked = studio.shoot(&camera);
        assert_eq!((marked.stats.path, marked.stats.awaited_pipelines), (path, 0));

        assert_color(marked.at(at([-3.0, 0.0, 1.9])), rgb(GREEN));
        // Inside the ring, a unit that stands on its rim, and the sky beyond the fog.
        for point in [[-3.0, 0.0, 0.9], [-1.0, 0.2, 0.0], [6.5, 6.0, -3.0]] {
            assert_eq!(marked.at(at(point)), bare.at(at(point)), "{path:?} {point:?}");
        }
        // The paint's red is the ground's, so it reflects as much red light.
        let ([red, green, _], [lit, ..]) =
            [&marked, &bare].map(|it| it.at(at([1.0, 0.0, 2.0]))).into();
        assert!(red.abs_diff(lit) <= 2 && green < lit / 2, "{path:?}: {red}, {green} and {lit}");
        assert_color(marked.at(at([4.0, 0.0, 2.0])), [90, 0, 90]);
        assert_color(marked.at(at([4.0, 1.0, 0.0])), [90, 0, 90]);
        // Half of the glass's blue of 0.5 gives way to half of the fog's 0.1.
        let linear = |byte: u8| ((f32::from(byte) / 255.0 + 0.055) / 1.055).powf(2.4);
        let [fogged, clear] = [&marked, &bare].map(|it| linear(it.at(at([4.0, 6.0, -3.0]))[2]));
        assert!((clear - fogged - 0.2).abs() < 0.03, "{path:?}: {clear} and {fogged}");
    }
    drop((marks, no_marks));
    studio.close();
}

#[test]
fn a_decal_follows_a_slope_and_keeps_to_its_floor_its_receivers_and_gentle_faces() {
    let tilted = |x: f64, degrees: f64| {
        DAffine3::from_translation(DVec3::new(x, 4.0, -3.0))
            * DAffine3::from_rotation_z(degrees.to_radians())
            * DAffine3::from_scale(DVec3::new(5.0, 0.01, 4.0))
    };
    let world = (ground().with(cube(unlit([0.2; 3])), tilted(-5.0, 35.0)))
        .with(cube(unlit([0.2; 3])), tilted(4.0, 75.0))
        .with(cube(unlit([0.2; 3])), boxed([-5.0, 3.9, 3.0], [4.0, 0.2, 1.0]));
    let (mut studio, camera) = (studio_at(world, DVec3::ZERO), map_camera(DVec3::ZERO));
    let disc = |x, y, z| {
        let mut disc = Decal::ring(DVec3::new(x, y, z), 1.5, GREEN);
        disc.shape = DecalShape::Disc;
        disc
    };
    let mut plain = Material::default();
    plain.unlit = true;
    let cart = Model::new(&[ModelPart::cuboid(Vec3::ONE, plain)]).unwrap();
    let cart = studio.scene.objects.add_model(cart);
    studio.scene.objects.add(cart, DAffine3::from_translation([0.0, 5.0, -3.0].into())).unwrap();
    studio.scene.marks.decals.add(disc(0.0, 5.5, -3.0)).unwrap();
    let (mut elsewhere, mut unseen) = (disc(0.0, 0.0, 3.0), disc(4.0, 0.0, 3.0));
    (elsewhere.receivers, unseen.layers) = (0, 0);
    for decal in
        [disc(-5.0, 4.0, -3.0), disc(4.0, 4.0, -3.0), disc(-5.0, 4.0, 3.0), elsewhere, unseen]
    {
        studio.scene.marks.decals.add(decal).unwrap();
    }
    let picture = studio.shoot(&camera);
    for (x, z, expected) in [
        (-6.2, -3.0, rgb(GREEN)),
        (-3.8, -3.0, rgb(GREEN)),
        (-3.7, -1.7, GREY),
        (0.0, -3.0, rgb(GREEN)),
        (4.0, -3.0, GREY),
        (-5.0, 3.0, rgb(GREEN)),
        (-5.0, 4.0, GREY),
        (0.0, 3.0, GREY),
        (4.0, 3.0, GREY),
    ] {
        assert_color(on_map(&picture, x, z), expected);
    }

    // The camera is inside this one's box, and close to the ground.
    let mut around = Decal::ring(DVec3::ZERO, 15.0, GREEN);
    around.shape = DecalShape::Rectangle;
    studio.scene.marks.decals.add(around).unwrap();
    let picture = studio.shoot(&crate::studio::camera([0.0, 1.0, 9.0], [0.0, 0.0, 7.0]));
    assert_color(picture.at([0.5, 0.0, 8.0]), rgb(GREEN));
    assert_color(picture.at([-2.0, 0.0, 2.0]), rgb(GREEN));
    studio.close();
}

#[test]
fn sprites_show_their_part_of_the_atlas_upright_and_as_it_was_last_written() {
    let (mut studio, camera) = (studio_at(ground(), DVec3::ZERO), map_camera(DVec3::ZERO));
    let mut options = TextureOptions::default();
    options.mipmaps = true;
    let size = UVec2::new(32, 16);
    let atlas = GpuTexture::new(&studio.gpu, size, options, &RED.repeat(32 * 16)).unwrap();
    let (flag, checks) = (Sprite::new([16, 0], [16, 16]), Sprite::new([0, 0], [16, 16]));
    let marks = &mut studio.scene.marks;
    marks.atlas = Some(atlas.clone());
    marks.icons.add(Icon::new(DVec3::new(-5.0, 0.0, -3.0), flag)).unwrap();
    let mut tiny = Icon::new(DVec3::new(-5.0, 0.0, 3.0), checks);
    tiny.size = UVec2::splat(3);
    marks.icons.add(tiny).unwrap();
    let mut decal = Decal::new(DVec3::ZERO, Vec2::splat(4.0), DecalShape::Sprite(flag));
    decal.is_lit = false;
    marks.decals.add(decal).unwrap();
    (decal.anchor, decal.rotation) =
        (DVec3::new(5.0, 0.0, 0.0).into(), Quat::from_rotation_y(FRAC_PI_2));
    marks.decals.add(decal).unwrap();
    assert_eq!(count(&studio.shoot(&camera), RED), 16 * 16 + 3 * 3);

    // A frame that is in flight keeps the texels that it had.
    studio.step(&camera);
    atlas.write_region(UVec2::new(16, 0), UVec2::splat(8), &GREEN.repeat(64)).unwrap();
    let check =
        |at: usize| if (at + at / 16).is_multiple_of(2) { [255; 4] } else { [0, 0, 0, 255] };
    atlas
        .write_region(UVec2::ZERO, checks.size, &Vec::from_iter((0..256).flat_map(check)))
        .unwrap();
    assert_eq!(count(&studio.picture(&camera), RED), 16 * 16 + 3 * 3);

    let picture = studio.shoot(&camera);
    assert_eq!(count(&picture, RED), 16 * 16 - 8 * 8);
    // The icon's top left quarter, that of the decal, and that of the decal which has turned left.
    for (x, z) in [(-5.5, -3.5), (-1.0, -1.0), (4.0, 1.0)] {
        assert_color(on_map(&picture, x, z), rgb(GREEN));
    }
    // Half of the checks' light is 188 in sRGB, and none of their neighbour's green gets in.
    (23..26).for_each(|x| assert_color(picture.pixel(x, 72), [188; 3]));
    drop(atlas);
    studio.close();
}

#[test]
fn bars_and_rings_follow_a_unit_between_steps_and_go_with_it() {
    let (mut studio, mut camera) = (studio_at(ground(), FAR), map_camera(FAR));
    camera.layers = 1;
    let soldier = spawn_cube(&mut studio, Vec3::new(-4.0, 0.5, 0.0));
    let mut bar = Bar::new(Anchor::Unit(soldier, Vec3::new(0.0, 1.0, -3.0)), 0.25);
    (bar.size, bar.color, bar.background) = (UVec2::new(22, 6), RED, BLUE);
    let health = studio.scene.marks.bars.add(bar).unwrap();
    let mut ahead = Decal::ring(Anchor::Unit(soldier, Vec3::new(0.0, -0.5, 2.0)), 1.0, GREEN);
    (ahead.shape, ahead.turns_with_unit) = (DecalShape::Disc, true);
    studio.scene.marks.decals.add(ahead).unwrap();
    let picture = studio.shoot(&camera);
    assert_eq!((count(&picture, RED), count(&picture, BLUE)), (5 * 4, 22 * 6 - 5 * 4));
    assert_eq!([21, 22, 26, 27].map(|x| picture.pixel(x, 24)), [BLUE, RED, RED, BLUE].map(rgb));
    assert_color(on_map(&picture, -4.0, 2.0), rgb(GREEN));

    let crowd = &mut studio.scene.crowd;
    let (step, turned) = (Duration::from_millis(100), Quat::from_rotation_y(FRAC_PI_2));
    crowd.unit_mut(soldier).unwrap().teleport(Vec3::new(-4.0, 0.5, 0.0), turned);
    crowd.begin_step(crowd.time()..crowd.time() + step);
    crowd.unit_mut(soldier).unwrap().move_to(Vec3::new(4.0, 0.5, 0.0), turned);
    crowd.advance(step / 2);
    let halfway = studio.shoot(&camera);
    assert_eq!([53, 54, 58, 59].map(|x| halfway.pixel(x, 24)), [BLUE, RED, RED, BLUE].map(rgb));
    assert_color(on_map(&halfway, 2.0, 0.0), rgb(GREEN));

    let has_marks =
        |picture: Picture| count(&picture, RED) > 0 || on_map(&picture, 2.0, 0.0) != GREY;
    studio.scene.crowd.unit_mut(soldier).unwrap().set_layers(2);
    assert!(!has_marks(studio.shoot(&camera)), "the camera does not see the unit");
    studio.scene.crowd.remove(soldier);
    let successor = spawn_cube(&mut studio, Vec3::new(0.0, 0.5, 0.0));
    assert_eq!(successor.index(), soldier.index());
    assert!(!has_marks(shoot_once(&mut studio, &camera)), "the slot has another unit");
    let marks = &mut studio.scene.marks;
    assert!(marks.decals.is_empty() && !marks.bars.remove(health));

    let late = marks.bars.add(bar).unwrap();
    assert!(matches!(marks.bars.edit(health, |it| it.value = 1.0), Err(Error::UnknownMark)));
    assert!(!has_marks(shoot_once(&mut studio, &camera)), "the unit was gone before the bar came");
    assert_eq!(studio.scene.marks.bars.get(late), None);
    studio.close();
}

#[test]
fn a_bar_keeps_its_size_up_to_its_distance_limit_and_may_hide_behind_solids() {
    let wall =
        Builder::new().with(cube(unlit([0.2; 3])), boxed([-5.0, 0.0, -5.0], [10.0, 9.0, 1.0]));
    let (mut studio, camera) = (studio_at(wall, DVec3::ZERO), camera([0.0; 3], [0.0, 0.0, -1.0]));
    let mut bar = Bar::new(DVec3::ZERO, 1.0);
    (bar.color, bar.border, bar.max_distance, bar.offset) = (RED, 0, 500.0, IVec2::new(0, -20));
    let id = studio.scene.marks.bars.add(bar).unwrap();
    for (position, on_top, pixels) in [
        ([0.0, 0.0, -1.0], false, 32 * 6),
        ([0.0, 0.0, -400.0], true, 32 * 6),
        ([-3.0, 0.0, -8.0], false, 0),
        ([3.0, 0.0, -8.0], false, 32 * 6),
        ([0.0, 0.0, -501.0], true, 0),
        ([0.0, 0.0, 8.0], true, 0),
    ] {
        let change = |it: &mut Bar| (it.anchor, it.on_top) = (DVec3::from(position).into(), on_top);
        studio.scene.marks.bars.edit(id, change).unwrap();
        let picture = studio.shoot(&camera);
        assert_eq!(count(&picture, RED), pixels, "{position:?}");
        assert_eq!(picture.pixel(64, 28) == rgb(RED), pixels > 0 && position[0] == 0.0);
    }
    studio.close();
}

#[test]
fn thousands_of_marks_take_the_draws_of_one_and_only_changes_are_uploaded() {
    let (mut studio, camera) = (studio_at(ground(), DVec3::ZERO), map_camera(DVec3::ZERO));
    // Each covers 2 by 2 pixels, and together they tile the picture.
    let add = |marks: &mut Marks, at: u32| {
        let (x, z) = (f64::from(at % 64) / 4.0 - 7.875, f64::from(at / 64) / 4.0 - 5.875);
        let mut decal = Decal::ring(DVec3::new(x, 0.0, z), 0.3, GREEN);
        decal.shape = DecalShape::Rectangle;
        marks.decals.add(decal).unwrap();
        let mut bar = Bar::new(DVec3::new(x, 0.0, z), 0.0);
        (bar.size, bar.border, bar.color, bar.background) = (UVec2::splat(2), 0, RED, [0; 4]);
        marks.bars.add(bar).unwrap()
    };
    let mut bars = vec![add(&mut studio.scene.marks, 0)];
    let one = studio.shoot(&camera).stats;
    bars.extend((1..64 * 48).map(|at| add(&mut studio.scene.marks, at)));
    let all = studio.shoot(&camera);
    assert_eq!((all.stats.draw_calls, all.stats.upload_bytes), (one.draw_calls, one.upload_bytes));
    all.image.pixels().for_each(|pixel| assert_color(rgb(pixel.0), rgb(GREEN)));

    // Few runs of changes are copied, and many are scattered with a slot number each.
    for (every, filled, bytes) in [(1024, 3, 3 * 64), (1024, 3, 0), (4, 768, 765 * 68)] {
        for &bar in bars.iter().step_by(every) {
            studio.scene.marks.bars.edit(bar, |it| it.value = 1.0).unwrap();
        }
        let picture = shoot_once(&mut studio, &camera);
        assert_eq!(picture.stats.upload_bytes - one.upload_bytes, bytes);
        assert_eq!(count(&picture, RED), 4 * filled);
    }
    studio.close();
}

#[test]
fn fog_is_smooth_between_its_texels_and_takes_a_new_picture_in_each_frame() {
    let (mut studio, camera) = (studio_at(ground(), DVec3::ZERO), map_camera(DVec3::ZERO));
    let (size, white) = (UVec2::new(1, 6), |alpha: u8| [255, 255, 255, alpha]);
    let texture = GpuTexture::new(&studio.gpu, size, TexelFormat::Srgba8, &[0; 24]).unwrap();
    studio.scene.marks.fog =
        Some(FogOfWar::new(texture.clone(), DVec2::splat(-6.0), DVec2::splat(6.0)));
    assert_eq!(on_map(&studio.shoot(&camera), 0.0, 5.0), GREY);
    for alpha in (15..=255).step_by(10) {
        let write = |_: &mut SimulationState| {
            texture.write([0, 0, 0, alpha, alpha, alpha].map(white).as_flattened()).unwrap();
        };
        studio.scene.update_with(&[camera], 0.0, write).unwrap();
        studio.renderer.render(&studio.scene, &camera, &mut studio.target).unwrap();
    }
    // A cubic B-spline has reached a sixth of a step one half texel before it, and half at it.
    let picture = studio.picture(&camera);
    for (z, light) in [(-4.0, 1.0), (-1.0, 5.0 / 6.0), (0.0, 0.5), (1.0, 1.0 / 6.0), (4.0, 0.0)] {
        let linear = |byte: u8| ((f32::from(byte) / 255.0 + 0.055) / 1.055).powf(2.4);
        let found =
            (linear(on_map(&picture, 7.0, z - 0.1)[0]) + linear(on_map(&picture, 7.0, z)[0])) / 0.4;
        assert!((found - light).abs() < 0.02, "{found} of the light at {z}");
    }
    drop(texture);
    studio.close();
}

#[test]
fn fog_covers_units_that_are_splatted() {
    let mut studio = studio_at(ground(), DVec3::ZERO);
    studio.set(|it| it.unit_splats = true);
    for at in 0..25 {
        spawn_cube(&mut studio, Vec3::new((at % 5) as f32 * 3.0, 0.5, (at / 5) as f32 * 3.0));
    }
    let mut camera = map_camera(DVec3::ZERO);
    camera.projection = Projection::Orthographic { height: 90.0, near: 0.0, far: 100.0 };
    let whole = GpuTexture::new(&studio.gpu, UVec2::ONE, TexelFormat::R8, &[255]).unwrap();
    studio.scene.marks.fog = Some(FogOfWar::new(whole, DVec2::ZERO, DVec2::ONE));
    let picture = studio.shoot(&camera);
    assert_eq!(picture.stats.units_splatted, 25);
    assert!((44..84).all(|x| (28..68).all(|y| picture.pixel(x, y) == [0; 3])));
    studio.close();
}

#[test]
fn marks_are_the_same_in_a_hosts_unorm_image_and_stand_still_under_temporal_anti_aliasing() {
    let mut stage = Stage::new();
    let (mut studio, camera) = (place(stage.studio(), ground(), FAR), map_camera(FAR));
    let plain =
        stage.host.attachment(Format::R8G8B8A8_UNORM, SIZE, SampleCountFlags::TYPE_1).unwrap();
    stage.target.color = (plain.view, plain.format);
    studio.set(|it| it.taa = true);
    let mut bar = Bar::new(FAR + DVec3::new(0.3, 0.0, 0.2), 1.0);
    (bar.color, bar.background) = (GREEN, [200, 100, 50, 255]);
    studio.scene.marks.bars.add(bar).unwrap();
    studio.scene.settle(&[camera]).unwrap();
    let mut first = None;
    for _ in 0..3 {
        let (z, style) = (FAR + 3.0 * DVec3::Z, LineStyle::new([60, 90, 120, 255]).with_width(2.0));
        studio.scene.marks.lines.line(z - 20.0 * DVec3::X, z + 20.0 * DVec3::X, style);
        let alone = shoot_once(&mut studio, &camera);
        assert_eq!((count(&alone, GREEN), count(&alone, style.color)), (30 * 4, 2 * 128));
        assert_eq!(alone.differences(first.as_ref().unwrap_or(&alone)), 0);
        stage.draw(&mut studio.renderer, &studio.scene, &camera).unwrap();
        let hosted = stage.host.read(&plain).unwrap();
        assert!(hosted.iter().zip(alone.image.iter()).all(|(a, b)| a.abs_diff(*b) <= 1));
        first.get_or_insert(alone);
    }
    studio.close();
    stage.close();
}

#[test]
fn bad_marks_and_textures_are_refused_and_the_rest_is_drawn() {
    fn refused<T>(result: Result<T, Error>) -> bool {
        matches!(result, Err(Error::OutOfRange(_)))
    }
    let (mut studio, camera) = (studio_at(ground(), DVec3::ZERO), map_camera(DVec3::ZERO));
    let grey = |gpu: &Gpu, size: [u32; 2], texels: &[u8]| {
        GpuTexture::new(gpu, size.into(), TexelFormat::R8, texels)
    };
    assert!(refused(grey(&studio.gpu, [0, 1], &[])) && refused(grey(&studio.gpu, [2, 2], &[0; 3])));
    assert!(refused(grey(&studio.gpu, [u32::MAX; 2], &[])));
    let texture = grey(&studio.gpu, [2, 2], &[255; 4]).unwrap();
    assert!(
        refused(texture.write_region(UVec2::MAX, UVec2::ONE, &[0])) && refused(texture.write(&[]))
    );

    let marks = &mut studio.scene.marks;
    let spoilers: [fn(&mut Decal); 6] = [
        |it| it.anchor = DVec3::splat(1e300).into(),
        |it| it.size.x = 0.0,
        |it| it.height = f32::NAN,
        |it| it.rotation = Quat::NAN,
        |it| it.max_slope = 70.0,
        |it| it.shape = DecalShape::Sprite(Sprite::new([65_535, 0], [1, 1])),
    ];
    let ring = Decal::ring(DVec3::ZERO, 1.0, GREEN);
    let mut decals = MarkList::default();
    let id = decals.add(ring).unwrap();
    assert!(spoilers.into_iter().all(|spoil| refused(decals.edit(id, spoil))));
    assert_eq!(decals.get(id), Some(&ring));
    (1..Decal::MAX).for_each(|_| _ = decals.add(ring).unwrap());
    assert!(refused(decals.add(ring)) && decals.remove(id) && decals.add(ring).is_ok());
    assert!(refused(marks.bars.add(Bar::new(DVec3::ZERO, f32::NAN))));
    assert!(refused(marks.icons.add(Icon::new(DVec3::ZERO, Sprite::new([0, 0], [0, 4])))));

    marks.lines.line(DVec3::NAN, DVec3::ZERO, RED);
    marks.lines.line(DVec3::NEG_X, DVec3::X, LineStyle::new(RED).with_width(2.0).on_top());
    assert!(refused(studio.scene.update(&[camera], 0.0)));
    studio.renderer.render(&studio.scene, &camera, &mut studio.target).unwrap();
    assert_eq!(on_map(&studio.picture(&camera), 0.0, 0.0), rgb(RED));

    studio.scene.marks.fog = Some(FogOfWar::new(texture, DVec2::ONE, DVec2::ZERO));
    assert!(refused(studio.scene.update(&[camera], 0.0)));
    let other = Gpu::new(&GpuOptions::default()).unwrap();
    studio.scene.marks = Marks::default();
    studio.scene.marks.atlas = Some(grey(&other, [1, 1], &[0]).unwrap());
    assert!(matches!(studio.scene.update(&[camera], 0.0), Err(Error::DifferentGpus)));
    studio.close();
}
