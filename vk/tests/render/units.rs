//! Units: their skinning, playback, culling and uploads.

use std::time::Duration;

use farfield_core::asset::{Mesh, Part, TextureSlot, TextureUse, Vertex};
use farfield_core::character::{Character, Influences};
use farfield_core::crowd::{Crowd, Play, Spawn, UnitId};
use farfield_core::{AssetId, Camera, Placement, Projection};
use glam::{DAffine3, DVec3, Quat, Vec3};

use crate::characters::*;
use crate::embedding::Stage;
use crate::faults::copy_regions;
use crate::studio::*;
use crate::worlds::*;

pub(crate) const RED: [f32; 3] = [0.5, 0.0, 0.0];
const SHOWN_RED: [u8; 3] = [188, 0, 0];

fn spawn(crowd: &mut Crowd, character: Character, play: Play) -> UnitId {
    let mut spawn = Spawn::new(crowd.add_character(character).unwrap(), Vec3::ZERO);
    spawn.play = play;
    crowd.spawn(spawn).unwrap()
}

fn red_pixels(picture: &Picture) -> usize {
    picture.image.pixels().filter(|pixel| pixel[0] > 150 && pixel[2] < 20).count()
}

/// Checks that the crowd looks as one static mesh does.
#[track_caller]
pub(crate) fn assert_looks_like(
    studio: &mut Studio,
    camera: &Camera,
    mesh: Mesh,
    transform: DAffine3,
) {
    let found = studio.shoot(camera);
    let crowd = std::mem::take(&mut studio.scene.crowd);
    let world = Builder::new().with(mesh, transform).finish();
    let world = studio.scene.add_world(world, Placement::default()).unwrap();
    let expected = studio.shoot(camera);
    studio.scene.remove_world(world);
    studio.scene.crowd = crowd;
    assert!(red_pixels(&expected) > 100, "the reference is out of view");
    assert!(found.differences(&expected) <= 4, "{} pixels differ", found.differences(&expected));
}

#[test]
fn skinning_between_frames_with_four_influences_equals_the_cpus() {
    let mut character = figure(unlit(RED));
    for (index, influences) in character.influences.iter_mut().enumerate().skip(24) {
        let cell = character.mesh.vertices[index].cell().as_vec3() / 500.0;
        *influences =
            Influences::new([(0, 0.3), (1, cell.x.powi(4)), (2, cell.y), (3, 0.2 * cell.z)])
                .unwrap();
    }
    let (mut studio, camera) =
        (Studio::empty(&validated()), camera([1.5, 2.0, 3.0], [0.3, 1.1, 0.0]));
    spawn(&mut studio.scene.crowd, character.clone(), Play::held(RAISE));
    for milliseconds in [0, 370, 255, 2000] {
        studio.scene.crowd.advance(Duration::from_millis(milliseconds));
        let corners = character.skin(0, RAISE, studio.scene.crowd.time().as_secs_f32()).unwrap();
        let mut mesh = cube(unlit(RED));
        (mesh.grid_origin, mesh.grid_step, mesh.uvs[0], mesh.tangents) =
            (Vec3::splat(-3.0), 1e-4, vec![], vec![]);
        let vertex = |corner: &Vec3| {
            Vertex::new(((corner + 3.0) * 1e4).round().as_u16vec3(), Vec3::Y, [255; 4])
        };
        (mesh.vertices, mesh.indices) = (corners.iter().map(vertex).collect(), (0..72).collect());
        mesh.lods[0].parts = vec![Part { material: 0, first_index: 0, index_count: 72 }];
        assert_looks_like(&mut studio, &camera, mesh, DAffine3::IDENTITY);
    }
    studio.close();
}

#[test]
fn an_attachment_is_drawn_where_the_cpu_finds_its_joint_through_fades_steps_and_days() {
    let mut studio = Studio::empty(&validated());
    let crowd = &mut studio.scene.crowd;
    crowd.origin = DVec3::new(6.4e6, 0.0, -3e5);
    let carrier = spawn(crowd, figure(unlit(RED)), Play::looped(RAISE).at_speed(0.37));
    crowd.unit_mut(carrier).unwrap().set_layers(0);
    let mut held =
        Spawn::new(crowd.add_character(prop(unlit(RED))).unwrap(), Vec3::new(0.1, -0.2, 0.3));
    (held.attachment, held.rotation, held.scale) =
        (Some((carrier, HAND)), Quat::from_rotation_y(0.6), 0.8);
    let held = crowd.spawn(held).unwrap();

    let glide = |crowd: &mut Crowd| {
        crowd.begin_step(crowd.time()..crowd.time() + Duration::from_millis(100));
        crowd
            .unit_mut(carrier)
            .unwrap()
            .move_to(Vec3::new(1.0, 0.5, 0.0), Quat::from_rotation_y(2.0));
    };
    let play =
        |play: Play| move |crowd: &mut Crowd| crowd.unit_mut(carrier).unwrap().play(play).unwrap();
    type Change<'a> = &'a dyn Fn(&mut Crowd);
    let script: [(Change, u64); 8] = [
        (&|_| {}, 3_333),
        (&|_| {}, 40_000_123),
        (&|_| {}, 900_000_456),
        (&glide, 40),
        (&play(Play::once(WALK).at_speed(0.5).fading(0.4)), 100),
        (&|_| {}, 2_200),
        (&|_| {}, 500),
        (&play(Play::held(RAISE).at_speed(-1.0).skipping(0.1)), 200),
    ];
    for (change, milliseconds) in script {
        change(&mut studio.scene.crowd);
        studio.scene.crowd.advance(Duration::from_millis(milliseconds));
        let expected = studio.scene.crowd.world_from_unit(held).unwrap();
        let camera = camera(
            (expected.translation + DVec3::new(0.5, 1.0, 4.0)).into(),
            expected.translation.into(),
        );
        assert_looks_like(&mut studio, &camera, cube(unlit(RED)), expected);
    }
    studio.close();
}

#[test]
fn a_unit_whose_pose_alone_is_in_view_is_drawn() {
    let (mut studio, camera) =
        (Studio::empty(&validated()), camera([10.0, 1.0, 3.0], [10.0, 1.0, 0.0]));
    spawn(&mut studio.scene.crowd, figure(unlit(RED)), Play::held(WALK));
    assert_eq!(red_pixels(&studio.shoot(&camera)), 0);
    studio.scene.crowd.advance(Duration::from_secs(1));
    assert_color(studio.shoot(&camera).at([10.0, 1.0, 0.3]), SHOWN_RED);
    studio.close();
}

#[test]
fn every_count_of_units_is_drawn_whole_in_the_same_draws() {
    let (mut studio, camera) = (Studio::empty(&validated()), camera([0.0, 0.0, 30.0], [0.0; 3]));
    let cube = studio.scene.crowd.add_character(prop(unlit(RED))).unwrap();
    let mut draw_calls = Vec::new();
    // The buffers hold powers of two, so 64 and 1,024 fill them.
    for count in [0, 1, 63, 64, 65, 1024, 1025] {
        let place =
            |index: usize| Vec3::new((index % 40) as f32 - 20.0, (index / 40) as f32 - 13.0, 0.0);
        for index in studio.scene.crowd.len()..count {
            studio.scene.crowd.spawn(Spawn::new(cube, place(index))).unwrap();
        }
        let picture = studio.shoot(&camera);
        assert_eq!(
            (picture.stats.units_visible, picture.stats.triangles),
            (count as u32, 12 * count as u64)
        );
        (0..count)
            .for_each(|index| assert_color(picture.at(place(index).as_dvec3().into()), SHOWN_RED));
        draw_calls.push(picture.stats.draw_calls);
    }
    assert_eq!(draw_calls, [2, 7, 7, 7, 7, 7, 7]);
    studio.close();
}

#[test]
fn the_most_units_that_a_crowd_holds_are_all_drawn() {
    let (mut studio, camera) = (Studio::empty(&validated()), camera([0.0, 0.0, 3000.0], [0.0; 3]));
    let crowd = &mut studio.scene.crowd;
    let mut character = prop(unlit(RED));
    character.mesh.lods[0].parts[0].index_count = 3;
    character.bounds.max *= 9.0;
    let speck = crowd.add_character(character).unwrap();
    let place =
        |index: usize| Vec3::new((index % 2048) as f32 - 1024.0, (index / 2048) as f32, 0.0);
    (0..Crowd::MAX_UNITS)
        .for_each(|index| _ = crowd.spawn(Spawn::new(speck, place(index))).unwrap());
    assert!(crowd.spawn(Spawn::new(speck, Vec3::ZERO)).is_err());
    let mut options = small_shadows();
    options.shadows = farfield_vk::Shadows::Off;
    studio.renderer.set_options(options).unwrap();
    let stats = studio.shoot(&camera).stats;
    assert_eq!((stats.units_visible, stats.triangles), (1 << 21, 1 << 21));
    studio.close();
}

#[test]
fn far_units_take_coarse_lods_and_unseen_ones_are_culled() {
    let (mut studio, mut camera) =
        (Studio::empty(&validated()), camera([0.0, 1.0, 5.0], [0.0, 1.0, 0.0]));
    let crowd = &mut studio.scene.crowd;
    let figure = crowd.add_character(figure(unlit(RED))).unwrap();
    let places =
        [Vec3::ZERO, Vec3::NEG_Z * 300.0, Vec3::Z * 30.0, Vec3::X, Vec3::X, Vec3::X, Vec3::X];
    let units = places.map(|place| crowd.spawn(Spawn::new(figure, place)).unwrap());
    crowd.unit_mut(units[3]).unwrap().set_layers(2);
    crowd.unit_mut(units[4]).unwrap().teleport(Vec3::NAN, Quat::IDENTITY);
    crowd.unit_mut(units[5]).unwrap().set_scale(-1.0);
    crowd.remove(units[6]);
    camera.layers = 1;
    let stats = studio.shoot(&camera).stats;
    assert_eq!((stats.units_visible, stats.triangles), (2, 24 + 2));
    studio.close();
}

#[test]
fn only_changed_units_are_uploaded() {
    let (mut studio, camera) = (Studio::empty(&validated()), camera([0.0, 0.0, 5.0], [0.0; 3]));
    let cube = studio.scene.crowd.add_character(prop(unlit(RED))).unwrap();
    let units = Vec::from_iter(
        (0..500).map(|_| studio.scene.crowd.spawn(Spawn::new(cube, Vec3::Z * 9.0)).unwrap()),
    );
    studio.step(&camera);
    studio.scene.crowd.advance(Duration::from_secs(1));
    studio.step(&camera);
    let still = studio.picture(&camera).stats.upload_bytes;
    assert!(still < 2048, "{still}");

    for (unit, x) in [(7, -2.0), (300, 0.0), (499, 2.0)] {
        studio.scene.crowd.unit_mut(units[unit]).unwrap().move_to(Vec3::X * x, Quat::IDENTITY);
    }
    studio.step(&camera);
    let picture = studio.picture(&camera);
    // One more word says which groups have changed.
    assert_eq!(picture.stats.upload_bytes, still + 3 * 64 + 4);
    [-2.0, 0.0, 2.0].into_iter().for_each(|x| assert_color(picture.at([x, 0.0, 0.0]), SHOWN_RED));
    studio.close();
}

#[test]
fn characters_come_and_go_with_their_own_textures_poses_and_tints() {
    let (mut studio, camera) =
        (Studio::empty(&validated()), camera([0.0, 1.0, 6.0], [0.0, 1.0, 0.0]));
    let mut material = unlit([1.0; 3]);
    material.set_texture(TextureSlot::BaseColor, TextureUse::new(AssetId(0)));
    let mut painted = figure(material);
    painted.textures = vec![texture(4, |_, _| [0, 200, 100, 255])];

    let crowd = &mut studio.scene.crowd;
    let (cube, painted) = (
        crowd.add_character(prop(unlit([1.0; 3]))).unwrap(),
        crowd.add_character(painted).unwrap(),
    );
    let mut tinted = Spawn::new(cube, Vec3::NEG_X * 2.0);
    tinted.tint = [10, 20, 130];
    let mut raised = Spawn::new(painted, Vec3::ZERO);
    raised.play = Play::held(RAISE).skipping(1.0);
    [tinted, raised].into_iter().for_each(|spawn| _ = crowd.spawn(spawn).unwrap());
    let both = studio.shoot(&camera);
    assert_color(both.at([-2.0, 0.0, 0.0]), [10, 20, 130]);
    assert_color(both.at([1.7, 2.0, 0.0]), [0, 200, 100]);

    studio.scene.crowd.remove_character(cube);
    let one = studio.shoot(&camera);
    assert_eq!(one.stats.units_visible, 1);
    assert_color(one.at([1.7, 2.0, 0.0]), [0, 200, 100]);
    studio.scene.crowd.remove_character(painted);
    assert_eq!(studio.shoot(&camera).stats.triangles, 0);
    studio.close();
}

#[test]
fn scattered_changes_all_arrive_and_need_no_copy_regions() {
    let (stage, mut camera) = (Stage::new(), camera([0.0, 0.0, 10.0], [0.0; 3]));
    camera.projection = Projection::Orthographic { height: 96.0, near: 0.0, far: 20.0 };
    let (mut studio, mut rng) = (stage.studio(), fastrand::Rng::with_seed(1));
    studio.set(|options| options.shadows = farfield_vk::Shadows::Off);
    studio.scene.environment.haze_per_metre = 0.0;
    // Each pixel shows one unit.
    let cube = studio.scene.crowd.add_character(prop(unlit([0.5; 3]))).unwrap();
    let units = Vec::from_iter((0..SIZE.x * SIZE.y).map(|at| {
        let place = Vec3::new((at % SIZE.x) as f32 - 63.5, 47.5 - (at / SIZE.x) as f32, 0.0);
        studio.scene.crowd.spawn(Spawn::new(cube, place)).unwrap()
    }));
    studio.shoot(&camera);
    let (mut channels, mut regions) = (vec![[true; 3]; units.len()], Vec::new());
    // The staging buffers are reused and outgrown, and plain copies come before and after.
    for changes in [3, 200, 200, 2000, 100, 2000, 3] {
        for at in (0..changes).map(|_| rng.usize(..units.len())).chain([0, units.len() - 1]) {
            channels[at] = [at % 2 == 0, changes > 200, !channels[at][2]];
            let tint = channels[at].map(|is_on| 255 * u8::from(is_on));
            studio.scene.crowd.unit_mut(units[at]).unwrap().set_tint(tint);
        }
        let before = copy_regions();
        studio.scene.update(&[camera], 0.1).unwrap();
        regions.push(copy_regions() - before);
        studio.renderer.render(&studio.scene, &camera, &mut studio.target).unwrap();
        let picture = studio.picture(&camera);
        for (at, expected) in (0..).zip(&channels) {
            let expected = expected.map(|is_on| 188 * u8::from(is_on));
            assert_color(picture.pixel(at % SIZE.x, at / SIZE.x), expected);
        }
    }
    assert_eq!(regions, [5, 0, 0, 0, 0, 0, 5]);
    studio.close();
    stage.close();
}
