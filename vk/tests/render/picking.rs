//! What is under a pixel, and which units are in a rectangle.

use farfield_core::asset::{AlphaMode, TextureSlot};
use farfield_core::crowd::{Play, Spawn, UnitId};
use farfield_core::{Camera, ObjectId, Placement, Projection};
use farfield_vk::Picked;
use glam::{DVec3, UVec2, Vec3};

use crate::characters::*;
use crate::night::PATHS;
use crate::studio::*;
use crate::worlds::*;

/// The answers to all that has been asked.
fn answers(studio: &mut Studio, camera: &Camera) -> Vec<Picked> {
    studio.shoot(camera);
    studio.renderer.take_picks(&studio.scene).into_iter().map(|(_, picked)| picked).collect()
}

fn pick_at<const N: usize>(studio: &mut Studio, camera: &Camera, at: [[f64; 3]; N]) -> [Picked; N] {
    at.into_iter().for_each(|point| _ = studio.renderer.pick(pixel_of(camera, point)));
    answers(studio, camera).try_into().unwrap()
}

fn object(picked: Picked) -> Option<u32> {
    if let Picked::Object { object, .. } = picked { Some(object.0) } else { None }
}

fn unit(picked: Picked) -> Option<UnitId> {
    if let Picked::Unit { unit, .. } = picked { Some(unit) } else { None }
}

const ROOFS: [[f64; 3]; 3] = [[-3.0, 1.0, 0.0], [-1.0, 1.0, 0.0], [1.0, 1.0, 0.0]];

#[test]
fn a_pixel_names_its_object_in_a_proxy_too_and_passes_through_hidden_ones() {
    let above = camera([0.0, 8.0, 0.1], [0.0; 3]);
    for error in [AS_OBJECTS, AS_PROXY] {
        let mut studio = Studio::of(terrace(error));
        for (path, occlusion) in PATHS.into_iter().zip([true, false, true, false]) {
            studio.set(|options| (options.path, options.occlusion) = (path, occlusion));
            assert_eq!(pick_at(&mut studio, &above, ROOFS).map(object), [0, 1, 2].map(Some));
        }
        let world = studio.world();
        [1, 2]
            .into_iter()
            .for_each(|id| studio.scene.set_hidden(world, ObjectId(id), true).unwrap());
        let last = if error == AS_PROXY { 3 } else { 4 };
        assert_eq!(pick_at(&mut studio, &above, ROOFS).map(object), [0, 4, last].map(Some));
        studio.close();
    }
}

#[test]
fn a_pick_has_its_world_and_its_point_far_from_the_origin() {
    let mut studio = Studio::of(terrace(AS_OBJECTS));
    let (mut placement, far) = (Placement::default(), DVec3::new(6.4e6, 0.0, -6.4e6));
    placement.translation = far;
    let second = studio.scene.add_world(terrace(AS_OBJECTS), placement).unwrap();
    let roof = far + DVec3::new(3.0, 1.0, 0.0);
    let mut camera = camera((roof + DVec3::new(1.0, 6.0, 2.0)).into(), roof.into());
    let flat = Projection::Orthographic { height: 6.0, near: -1.0, far: 50.0 };
    for projection in [camera.projection, flat] {
        camera.projection = projection;
        let [picked] = pick_at(&mut studio, &camera, [roof.into()]);
        let Picked::Object { world, object, position, .. } = picked else { panic!("{picked:?}") };
        assert_eq!((world, object), (second, ObjectId(3)));
        assert!(position.distance(roof) < 0.1 && (position.y - 1.0).abs() < 1e-3, "{position}");
    }
    studio.close();
}

#[test]
fn an_answer_never_names_a_world_that_has_been_removed() {
    let (mut studio, above) = (Studio::of(terrace(AS_OBJECTS)), camera([0.0, 8.0, 0.1], [0.0; 3]));
    assert_eq!(pick_at(&mut studio, &above, [ROOFS[0]]).map(object), [Some(0)]);
    studio.renderer.pick(pixel_of(&above, ROOFS[0]));
    studio.step(&above);
    assert!(studio.scene.remove_world(studio.world()));
    assert_eq!(answers(&mut studio, &above), [Picked::Nothing]);
    studio.close();
}

#[test]
fn a_pick_passes_through_holes_and_stops_at_glass() {
    let (mut world, mut fence, mut glass) = (Builder::new(), matt([1.0; 3]), matt([1.0; 3]));
    (fence.alpha_mode, glass.alpha_mode) = (AlphaMode::Mask(0.5), AlphaMode::Blend);
    glass.base_color.w = 0.3;
    let left_half = texture(2, |x, _| [255, 255, 255, if x == 0 { 255 } else { 0 }]);
    let fence = world.textured(fence, TextureSlot::BaseColor, left_half);
    let world = world
        .with(cube(fence), boxed([-1.0, 0.0, 0.0], [2.0, 2.0, 0.01]))
        .with(cube(glass), boxed([1.0, 0.0, 0.0], [-1.0, 2.0, 0.01]))
        .with(cube(matt([1.0; 3])), boxed([0.0, 0.0, -1.0], [5.0, 2.0, 0.1]));
    let mut studio = Studio::of(world.finish());
    let points = [[-1.5, 0.0, 0.0], [-0.5, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 2.0, 0.0]];
    let picked = pick_at(&mut studio, &camera([0.0, 0.0, 5.0], [0.0; 3]), points);
    assert_eq!(picked[3], Picked::Nothing);
    assert_eq!(picked.map(object), [Some(0), Some(2), Some(1), None]);
    studio.close();
}

#[test]
fn a_pixel_finds_a_unit_in_its_pose() {
    let mut studio = Studio::empty(&validated());
    let crowd = &mut studio.scene.crowd;
    let figure = crowd.add_character(figure(matt([1.0; 3]))).unwrap();
    let [_, raised] = [(-2.0, STAND), (1.0, RAISE)].map(|(x, clip)| {
        let mut spawn = Spawn::new(figure, Vec3::X * x);
        spawn.play = Play::held(clip);
        crowd.spawn(spawn).unwrap()
    });
    crowd.advance(std::time::Duration::from_secs(2));
    let level_hands = [[-0.2, 2.0, 0.0], [2.8, 2.0, 0.0]];
    let picked = pick_at(&mut studio, &camera([0.0, 1.0, 6.0], [0.0, 1.0, 0.0]), level_hands);
    assert_eq!(picked.map(unit), [None, Some(raised)]);
    studio.close();
}

#[test]
fn a_rectangle_holds_the_units_behind_a_wall_but_none_behind_the_camera() {
    let wall = Builder::new().with(cube(matt([1.0; 3])), boxed([0.0, 0.0, 2.0], [30.0, 30.0, 0.1]));
    let mut studio = Studio::of(wall.finish());
    studio.set(|options| options.occlusion = true);
    let crowd = &mut studio.scene.crowd;
    let block = crowd.add_character(prop(matt([1.0; 3]))).unwrap();
    let place = |at: usize| {
        Vec3::new((at % 10) as f32 - 4.5, (at / 10 % 10) as f32 - 4.5, (at / 100) as f32 * 30.0)
    };
    let all = Vec::from_iter((0..200).map(|at| crowd.spawn(Spawn::new(block, place(at))).unwrap()));

    let camera = camera([0.0, 0.0, 15.0], [0.0; 3]);
    let [a, b] = [[2.0, -3.0, 0.0], [-1.0, 4.0, 0.0]].map(|point| pixel_of(&camera, point));
    studio.renderer.pick_units(a, b);
    studio.renderer.pick_units(UVec2::ZERO, UVec2::MAX);
    studio.renderer.pick_units(UVec2::ZERO, UVec2::ZERO);
    let inside = (2..9).flat_map(|row| [4, 5, 6].map(|column| all[10 * row + column])).collect();
    let expected = [inside, all[..100].to_vec(), Vec::new()].map(Picked::Units);
    assert_eq!(answers(&mut studio, &camera), expected);
    studio.close();
}

#[test]
fn answers_come_two_frames_later_in_order_and_never_name_a_successor() {
    let mut studio = Studio::empty(&validated());
    let block = studio.scene.crowd.add_character(prop(matt([1.0; 3]))).unwrap();
    let first = studio.scene.crowd.spawn(Spawn::new(block, Vec3::ZERO)).unwrap();
    let (camera, renderer) = (camera([0.0, 0.0, 5.0], [0.0; 3]), &mut studio.renderer);
    let asked =
        [renderer.pick(SIZE / 2), renderer.pick(SIZE), renderer.pick_units(UVec2::ZERO, SIZE)];
    studio.step(&camera);

    studio.scene.crowd.remove(first);
    let second = studio.scene.crowd.spawn(Spawn::new(block, Vec3::ZERO)).unwrap();
    assert_eq!(second.index(), first.index());
    studio.step(&camera);
    assert_eq!(studio.renderer.take_picks(&studio.scene), []);
    studio.step(&camera);
    let expected = asked.into_iter().zip([Picked::Nothing, Picked::Nothing, Picked::Units(vec![])]);
    assert_eq!(studio.renderer.take_picks(&studio.scene), Vec::from_iter(expected));

    (0..300).for_each(|_| _ = studio.renderer.pick(SIZE / 2));
    studio.step(&camera);
    let found = Vec::from_iter(answers(&mut studio, &camera).into_iter().map(unit));
    assert_eq!(found, [Some(second); 300]);
    studio.close();
}
