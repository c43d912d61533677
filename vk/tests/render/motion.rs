//! Motion vectors and jitter as a host gets them, against pinhole arithmetic in `f64`.

use std::time::Duration;

use farfield_core::asset::{AlphaMode, TextureSlot};
use farfield_core::crowd::{Crowd, Play, Spawn, UnitId};
use farfield_core::light::LightingPath;
use farfield_core::{Camera, Placement, Projection};
use farfield_vk::ash::vk::{Format, SampleCountFlags};
use farfield_vk::*;
use glam::{DAffine3, DVec2, DVec3, Quat, UVec2, Vec2, Vec3};
use half::f16;

use crate::characters::*;
use crate::dynamic::{add, block};
use crate::embedding::Stage;
use crate::faults::{Fault, allocated_bytes, inject};
use crate::game_shader_files::compiled;
use crate::host::Attachment;
use crate::night::PATHS;
use crate::studio::*;
use crate::unit_poses::{ARM, jointed};
use crate::worlds::*;

const RED: [f32; 3] = [0.8, 0.0, 0.0];
const GREEN: [f32; 3] = [0.0, 0.8, 0.0];
const BLUE: [f32; 3] = [0.0, 0.0, 0.8];
const ORTHOGRAPHIC: Projection = Projection::Orthographic { height: 8.0, near: 0.5, far: 40.5 };

/// A host that takes motion vectors, and a scene with a blue wall 2 m behind `origin`.
struct Rig {
    stage: Stage,
    studio: Studio,
    motion: Attachment,
}

/// What a frame left in the host's attachments.
struct Shot {
    camera: Camera,
    jitter: Vec2,
    has_history: bool,
    colors: Vec<[u8; 4]>,
    depths: Vec<f32>,
    vectors: Vec<[u16; 2]>,
}

impl Rig {
    fn new(origin: DVec3) -> Self {
        let mut stage = Stage::new();
        let motion =
            stage.host.attachment(Format::R16G16_SFLOAT, SIZE, SampleCountFlags::TYPE_1).unwrap();
        stage.target.motion = Some((motion.view, motion.format));
        stage.target.jitter = Jitter::Halton(8);
        let mut studio = stage.studio();
        studio.set(|it| it.shadows = Shadows::Off);
        let wall = Builder::new().with(cube(matt(BLUE)), boxed([0.0, -1.0, -2.5], [9.0, 6.0, 1.0]));
        studio
            .scene
            .add_world(wall.finish(), Placement { translation: origin, ..Placement::default() })
            .unwrap();
        studio.scene.environment.haze_per_metre = 0.0;
        studio.scene.crowd.origin = origin;
        Self { stage, studio, motion }
    }

    /// Updates the scene and draws it.
    fn shoot(&mut self, camera: &Camera) -> Shot {
        self.studio.scene.settle(&[*camera]).unwrap();
        self.draw(camera)
    }

    fn draw(&mut self, camera: &Camera) -> Shot {
        let open =
            self.stage.record(&mut self.studio.renderer, &self.studio.scene, camera).unwrap();
        let (jitter, has_history) = (open.1.jitter(), open.1.has_history());
        self.stage.submit(open);
        let [colors, depths, vectors] = [self.stage.color, self.stage.depth, self.motion]
            .map(|it| self.stage.host.read(&it).unwrap());
        use bytemuck::pod_collect_to_vec as cast;
        Shot {
            camera: *camera,
            jitter,
            has_history,
            colors: cast(&colors),
            depths: cast(&depths),
            vectors: cast(&vectors),
        }
    }

    fn close(self) {
        self.studio.close();
        self.stage.close();
    }
}

/// The camera's pixels in a metre, at this distance ahead.
fn pixels_per_metre(camera: &Camera, ahead: f64) -> f64 {
    f64::from(SIZE.y)
        / match camera.projection {
            Projection::Perspective { fov_y, .. } => 2.0 * f64::from(fov_y / 2.0).tan() * ahead,
            Projection::Orthographic { height, .. } => height.into(),
        }
}

fn project(camera: &Camera, point: DVec3) -> DVec2 {
    let seen = camera.orientation.as_dquat().normalize().inverse() * (point - camera.eye);
    SIZE.as_dvec2() / 2.0 + DVec2::new(seen.x, -seen.y) * pixels_per_metre(camera, -seen.z)
}

fn unproject(camera: &Camera, position: DVec2, depth: f64) -> DVec3 {
    let ahead = match camera.projection {
        Projection::Perspective { near, .. } => f64::from(near) / depth.max(1e-12),
        Projection::Orthographic { near, far, .. } => {
            f64::from(far) - depth * f64::from(far - near)
        }
    };
    let aside = (position - SIZE.as_dvec2() / 2.0) / pixels_per_metre(camera, ahead);
    camera.eye + camera.orientation.as_dquat().normalize() * DVec3::new(aside.x, -aside.y, -ahead)
}

/// Which of the two things that may move a pixel shows.
#[derive(Clone, Copy, PartialEq)]
enum Shown {
    Red,
    Green,
    Background,
}

impl Shot {
    /// For each pixel, where its sample lies in the picture without jitter, its point in the world,
    /// what it shows, and its vector.
    fn pixels(&self) -> impl Iterator<Item = (DVec2, DVec3, Shown, DVec2)> {
        (0..SIZE.element_product()).map(|at| {
            let pixel = UVec2::new(at % SIZE.x, at / SIZE.x);
            let (position, at) = (pixel.as_dvec2() + 0.5 - self.jitter.as_dvec2(), at as usize);
            let [red, green, blue, _] =
                self.colors[at].map(|it| f32::from(it) * f32::from(self.depths[at] > 0.0));
            let shown = match () {
                () if red > green.max(blue) => Shown::Red,
                () if green > blue => Shown::Green,
                () => Shown::Background,
            };
            let point = unproject(&self.camera, position, self.depths[at].into());
            (position, point, shown, self.vectors[at].map(|it| f16::from_bits(it).to_f64()).into())
        })
    }

    /// Checks every vector to within `tolerance` pixels. `red` and `green` take the points of what has
    /// those colours to where they were when `last` drew, and must each have something to move unless
    /// they are `None`.
    #[track_caller]
    fn assert_within(&self, tolerance: f64, last: &Camera, [red, green]: [Option<DAffine3>; 2]) {
        let mut counts = [0; 3];
        for (position, point, shown, found) in self.pixels() {
            let to_last = [red, green, None][shown as usize].unwrap_or_default();
            let expected = project(last, to_last.transform_point3(point)) - position;
            let allowed = tolerance + 1e-3 * expected.length();
            assert!(found.distance(expected) <= allowed, "at {position}: {found}, not {expected}");
            counts[shown as usize] += 1;
        }
        assert!(
            (red.is_none() || counts[0] > 2) && (green.is_none() || counts[1] > 2),
            "{counts:?}"
        );
    }

    #[track_caller]
    fn assert_motion(&self, last: &Camera, moves: [Option<DAffine3>; 2]) {
        self.assert_within(0.002, last, moves);
    }

    fn is_still(&self) -> bool {
        self.pixels().all(|(.., vector)| vector == DVec2::ZERO)
    }
}

/// Two places of a camera that moves and turns, and sees the wall and the sky.
fn cameras(origin: DVec3) -> [Camera; 2] {
    [([0.0, 1.0, 6.0], [0.0, 1.0, 0.0]), ([0.3, 1.2, 5.6], [-0.2, 1.1, 0.0])].map(
        |(eye, target)| {
            Camera::looking_at(origin + DVec3::from(eye), origin + DVec3::from(target), SIZE)
        },
    )
}

/// An `f32` has steps of half a metre there.
const FAR_AWAY: DVec3 = DVec3::new(6e6 + 0.1, -2e5, 3e6);

#[test]
fn either_kind_of_camera_moves_the_world_and_the_sky_far_from_the_origin() {
    let mut rig = Rig::new(FAR_AWAY);
    let [mut first, mut second] = cameras(FAR_AWAY);
    assert!(!rig.shoot(&first).has_history);
    rig.studio.set(|it| it.msaa = true);
    for projection in [first.projection, ORTHOGRAPHIC] {
        (first.projection, second.projection) = (projection, projection);
        rig.shoot(&first);
        let [moved, stopped] = [(); 2].map(|()| rig.shoot(&second));
        moved.assert_motion(&first, [None; 2]);
        assert!(moved.has_history && !moved.is_still() && moved.depths[0] == 0.0);
        assert!(stopped.is_still() && stopped.jitter != moved.jitter);
    }
    rig.close();
}

#[test]
fn a_cut_another_scene_and_a_frame_that_never_ran_leave_no_history() {
    let mut rig = Rig::new(DVec3::ZERO);
    let [first, second] = cameras(DVec3::ZERO);
    rig.studio.set(|it| it.taa = true);
    let interruptions: [fn(&mut Rig, &Camera); 4] = [
        |rig, _| rig.studio.renderer.reset_history(),
        |rig, camera| drop(rig.stage.record(&mut rig.studio.renderer, &rig.studio.scene, camera)),
        |rig, camera| {
            // A larger picture needs new images, and the frame fails at the first.
            let mut larger = *camera;
            larger.viewport *= 16;
            inject(Fault::Heap(allocated_bytes()));
            assert!(
                rig.stage.record(&mut rig.studio.renderer, &rig.studio.scene, &larger).is_err()
            );
            inject(Fault::None);
        },
        |rig, camera| {
            let other = Scene::new(&rig.studio.gpu, &farfield_jobs::Jobs::new(1)).unwrap();
            rig.stage.draw(&mut rig.studio.renderer, &other, camera).unwrap();
        },
    ];
    rig.stage.target.jitter = Jitter::Pixels(Vec2::ZERO);
    let fresh = rig.shoot(&second);
    for interrupt in interruptions {
        rig.shoot(&first);
        assert!(rig.shoot(&first).has_history);
        interrupt(&mut rig, &first);
        let after = rig.shoot(&second);
        assert!(!after.has_history && after.is_still() && after.colors == fresh.colors);
    }
    rig.close();
}

#[test]
fn a_host_gets_the_projection_and_the_depth_that_match_its_picture() {
    let mut rig = Rig::new(DVec3::ZERO);
    let (camera, shift) = (camera([3.0, 0.0, 1.0], [0.0, 0.0, -2.0]), Vec2::new(0.5, -0.25));
    rig.stage.target.jitter = Jitter::Pixels(shift);
    rig.shoot(&camera);
    for (taa, left_in) in [(false, shift), (true, Vec2::ZERO)] {
        rig.studio.set(|it| it.taa = taa);
        let (_, frame) =
            rig.stage.record(&mut rig.studio.renderer, &rig.studio.scene, &camera).unwrap();
        let (matrix, jitter) = (frame.clip_from_world(), frame.jitter());
        drop(frame);
        // The wall's point that the middle of a pixel should show.
        let position = (SIZE / 2).as_dvec2() + 0.5;
        let depth = rig.shoot(&camera).depths[(SIZE.y / 2 * SIZE.x + SIZE.x / 2) as usize];
        let point = unproject(&camera, position - left_in.as_dvec2(), depth.into());
        assert!(jitter == shift && (point.z + 2.0).abs() < 2e-4, "{point}");
        let drawn_at = (matrix.project_point3(point).truncate() + 1.0) / 2.0 * SIZE.as_dvec2();
        assert!(drawn_at.distance(position) < 1e-3);
    }

    let good = rig.stage.target;
    let spoilers: [fn(&mut HostTarget); 4] = [
        |it| it.motion = Some(it.color),
        |it| it.jitter = Jitter::Halton(0),
        |it| it.jitter = Jitter::Pixels(Vec2::new(0.0, 0.6)),
        |it| it.jitter = Jitter::Pixels(Vec2::NAN),
    ];
    for spoil in spoilers {
        rig.stage.target = good;
        spoil(&mut rig.stage.target);
        let refused = rig.stage.draw(&mut rig.studio.renderer, &rig.studio.scene, &camera);
        assert!(matches!(refused, Err(Error::OutOfRange(_))));
    }
    rig.close();
}

fn between(last: DAffine3, now: DAffine3) -> Option<DAffine3> {
    Some(last * now.inverse())
}

#[test]
fn placements_and_dynamic_objects_move_since_this_renderers_last_frame_in_every_path() {
    let mut rig = Rig::new(FAR_AWAY);
    let [first, second] = cameras(FAR_AWAY);
    let mut world = Builder::new();
    let mut stripes = matt(RED);
    stripes.alpha_mode = AlphaMode::Mask(0.5);
    let holes = texture(4, |x, _| [255, 255, 255, 255 * (x % 2) as u8]);
    let stripes = world.textured(stripes, TextureSlot::BaseColor, holes);
    let world = world.with(cube(stripes), boxed([-1.0, 1.0, 0.0], [1.5; 3]));
    let mirrored = world.with(cube(matt(RED)), boxed([1.0, 1.0, 0.0], [-1.0, 1.0, 1.0]));
    let start = Placement { translation: FAR_AWAY, ..Placement::default() };
    let world = rig.studio.scene.add_world(mirrored.finish(), start).unwrap();
    let post = Builder::new().with(cube(matt(BLUE)), boxed([1.0, 1.0, 2.0], [0.3, 3.0, 0.3]));
    rig.studio.scene.add_world(post.finish(), start).unwrap();

    let placed = |share: f32| Placement {
        translation: FAR_AWAY + DVec3::new(0.4, 0.1, -0.2) * f64::from(share),
        rotation: Quat::from_rotation_y(0.3 * share),
        scale: 1.0 + 0.1 * share,
    };
    // The renderer skips an update, so this must move steadily.
    let slid =
        |share: f32| DAffine3::from_translation(FAR_AWAY + DVec3::new(share.into(), -0.5, 1.0));
    let object = add(&mut rig.studio, block(matt(GREEN)), slid(0.0));
    for path in PATHS {
        rig.studio.scene.objects.set_transform(object, slid(0.0)).unwrap();
        rig.studio.set(|it| (it.path, it.occlusion) = (path, path >= LightingPath::PrePass));
        rig.studio.scene.set_placement(world, start).unwrap();
        rig.shoot(&first);
        for share in [0.5, 1.0] {
            rig.studio.scene.set_placement(world, placed(share)).unwrap();
            rig.studio.scene.objects.set_transform(object, slid(share)).unwrap();
            rig.studio.scene.update(&[second], 0.01).unwrap();
        }
        let moved = between(start.to_affine(), placed(1.0).to_affine());
        rig.draw(&second).assert_motion(&first, [moved, between(slid(0.0), slid(1.0))]);
        let moving = rig.studio.renderer.finish().unwrap().unwrap().draw_calls;
        assert!(rig.draw(&second).is_still());
        assert!(rig.studio.renderer.finish().unwrap().unwrap().draw_calls < moving);
    }
    rig.close();
}

/// The figure with only its arm, which is red, and with a green cube in its hand.
fn arm_with_cube(rig: &mut Rig) -> [UnitId; 2] {
    let mut arm = jointed();
    arm.mesh.materials = vec![matt(RED)];
    arm.mesh.lods.truncate(1);
    let part = &mut arm.mesh.lods[0].parts[0];
    (part.first_index, part.index_count) = (36, 36);
    let crowd = &mut rig.studio.scene.crowd;
    let [arm, cube] = [arm, prop(matt(GREEN))].map(|it| crowd.add_character(it).unwrap());
    let arm = crowd.spawn(Spawn::new(arm, Vec3::NEG_X)).unwrap();
    let mut held = Spawn::new(cube, Vec3::ZERO);
    (held.attachment, held.scale) = (Some((arm, HAND)), 0.6);
    [arm, crowd.spawn(held).unwrap()]
}

#[test]
fn units_move_with_their_travel_their_clips_their_overlays_and_their_carriers() {
    let mut rig = Rig::new(FAR_AWAY);
    let [first, second] = cameras(FAR_AWAY);
    let [arm, cube] = arm_with_cube(&mut rig);
    let transforms = |rig: &Rig| {
        let crowd = &rig.studio.scene.crowd;
        [crowd.world_from_joint(arm, HAND).unwrap(), crowd.world_from_unit(cube).unwrap()]
    };
    type Change = fn(&mut Crowd, UnitId);
    let script: [Change; 8] = [
        |crowd, arm| crowd.unit_mut(arm).unwrap().play(Play::looped(RAISE)).unwrap(),
        |crowd, arm| crowd.unit_mut(arm).unwrap().move_to(Vec3::ZERO, Quat::from_rotation_y(0.4)),
        |crowd, arm| {
            crowd.begin_step(crowd.time()..crowd.time() + Duration::from_millis(300));
            crowd.unit_mut(arm).unwrap().move_to(Vec3::new(-1.0, 0.3, 0.5), Quat::IDENTITY);
        },
        // Only the clock moves this one.
        |_, _| {},
        |crowd, arm| {
            let blend = Play::looped(STAND).blending(RAISE, 0.5).fading(1.0);
            crowd.unit_mut(arm).unwrap().play(blend).unwrap();
        },
        |crowd, arm| {
            let walk = Play::looped(WALK).at_speed(0.1).fading(0.5);
            crowd.unit_mut(arm).unwrap().play_over(ARM, walk).unwrap();
        },
        |crowd, arm| crowd.unit_mut(arm).unwrap().stop_overlay(1.0),
        |crowd, _| crowd.origin += DVec3::new(0.2, -0.1, 0.0),
    ];
    let mut last = rig.shoot(&first).camera;
    for (step, change) in script.into_iter().enumerate() {
        rig.studio.set(|it| (it.path, it.occlusion) = (PATHS[step % 4], step >= 4));
        let before = transforms(&rig);
        change(&mut rig.studio.scene.crowd, arm);
        // The renderer skips one of the two updates.
        for _ in 0..2 {
            rig.studio.scene.crowd.advance(Duration::from_millis(60));
            rig.studio.scene.update(&[last], 0.06).unwrap();
        }
        let (after, camera) = (transforms(&rig), [second, first][step % 2]);
        let moves = [0, 1].map(|at| between(before[at], after[at]));
        assert!(!moves[0].unwrap().abs_diff_eq(DAffine3::IDENTITY, 1e-2));
        // The GPU has the weights of clips in eight bits.
        rig.draw(&camera).assert_within(0.06, &last, moves);
        last = camera;
    }
    assert!(rig.draw(&last).is_still());
    rig.close();
}

#[test]
fn a_new_unit_has_no_motion_even_in_the_slot_of_another_but_one_that_comes_into_view_has() {
    let mut rig = Rig::new(DVec3::ZERO);
    let [camera, _] = cameras(DVec3::ZERO);
    let crowd = &mut rig.studio.scene.crowd;
    let [red, green] = [RED, GREEN].map(|it| crowd.add_character(prop(matt(it))).unwrap());
    let old = crowd.spawn(Spawn::new(red, Vec3::X)).unwrap();
    let outside = crowd.spawn(Spawn::new(green, Vec3::X * 9.0)).unwrap();
    rig.shoot(&camera);
    let crowd = &mut rig.studio.scene.crowd;
    crowd.remove(old);
    let new = crowd.spawn(Spawn::new(red, Vec3::NEG_X)).unwrap();
    assert_eq!(new.index(), old.index());
    // This one makes the crowd's tables grow.
    crowd.spawn(Spawn::new(red, Vec3::Y * 2.0)).unwrap();
    crowd.unit_mut(outside).unwrap().move_to(Vec3::X * 3.0, Quat::IDENTITY);
    let moves = [DVec3::ZERO, DVec3::X * 6.0].map(|it| Some(DAffine3::from_translation(it)));
    rig.shoot(&camera).assert_motion(&camera, moves);
    rig.close();
}

#[test]
fn splats_move_with_their_units_in_every_path() {
    let mut rig = Rig::new(FAR_AWAY);
    let [first, second] = cameras(FAR_AWAY);
    let crowd = &mut rig.studio.scene.crowd;
    let units = [(RED, -1.0), (GREEN, 1.0)].map(|(color, x)| {
        let mut spawn = Spawn::new(crowd.add_character(prop(matt(color))).unwrap(), Vec3::X * x);
        spawn.scale = 0.17;
        crowd.spawn(spawn).unwrap()
    });
    let transforms =
        |rig: &Rig| units.map(|it| rig.studio.scene.crowd.world_from_unit(it).unwrap());
    for path in PATHS {
        rig.studio.set(|it| (it.path, it.unit_splats) = (path, true));
        rig.shoot(&first);
        let before = transforms(&rig);
        let mut unit = rig.studio.scene.crowd.unit_mut(units[0]).unwrap();
        let (position, rotation) = (unit.position(), unit.rotation());
        unit.move_to(position + Vec3::new(0.1, 0.2, -0.1), Quat::from_rotation_z(0.5) * rotation);
        let (shot, after) = (rig.shoot(&second), transforms(&rig));
        shot.assert_motion(&first, [0, 1].map(|at| between(before[at], after[at])));
        assert_eq!(rig.studio.renderer.finish().unwrap().unwrap().units_splatted, 2);
    }
    rig.close();
}

#[test]
fn a_dynamic_object_that_turns_has_motion_and_one_that_is_teleported_has_none() {
    let mut rig = Rig::new(FAR_AWAY);
    let [first, second] = cameras(FAR_AWAY);
    let placed = |x: f64, angle: f64| {
        DAffine3::from_translation(FAR_AWAY + DVec3::new(x, 1.0, 0.0))
            * DAffine3::from_rotation_z(angle)
    };
    let [red, green] = [(RED, -1.5), (GREEN, 1.5)]
        .map(|(color, x)| add(&mut rig.studio, block(matt(color)), placed(x, 0.0)));
    rig.shoot(&first);
    rig.studio.scene.objects.set_transform(red, placed(-1.2, 0.3)).unwrap();
    rig.studio.scene.objects.teleport(green, placed(1.0, 1.0)).unwrap();
    rig.studio.scene.update(&[second], 0.01).unwrap();
    let moved = between(placed(-1.5, 0.0), placed(-1.2, 0.3));
    rig.draw(&second).assert_motion(&first, [moved, Some(DAffine3::IDENTITY)]);
    rig.close();
}

#[test]
fn a_games_vertex_code_moves_objects_and_units_on_top_of_their_own_motion() {
    let mut rig = Rig::new(DVec3::ZERO);
    let [first, second] = cameras(DVec3::ZERO);
    // It leans by more the higher it is in the world, so the last frame's place counts as well.
    let lean = "void move_vertex(inout MaterialVertex it) { it.offset.x = 0.2 * it.time * it.position.y; }";
    rig.studio.scene.shaders.set_material("lean", &compiled(lean), 2.0).unwrap();
    let [mut red, mut green] = [RED, GREEN].map(matt);
    (red.shader, green.shader) = (Some("lean".into()), Some("lean".into()));
    let world = Builder::new().with(cube(red), boxed([-1.5, 1.0, 0.0], [1.0; 3])).finish();
    let world = rig.studio.scene.add_world(world, Placement::default()).unwrap();
    let crowd = &mut rig.studio.scene.crowd;
    let character = crowd.add_character(prop(green)).unwrap();
    let unit = crowd.spawn(Spawn::new(character, Vec3::ONE)).unwrap();

    let mut last = None;
    for (time, lift, camera) in [(0.5, 0.0, first), (1.0, 0.0, second), (1.3, 0.25, first)] {
        let (scene, translation) = (&mut rig.studio.scene, DVec3::Y * lift);
        scene.set_placement(world, Placement { translation, ..Placement::default() }).unwrap();
        if lift != 0.0 {
            scene
                .crowd
                .unit_mut(unit)
                .unwrap()
                .move_to(Vec3::ONE + translation.as_vec3(), Quat::IDENTITY);
        }
        scene.settle(&[camera]).unwrap();
        scene.shaders.time = time;
        let mut leaning = DAffine3::IDENTITY;
        leaning.matrix3.y_axis.x = 0.2 * time;
        let (shot, now) = (rig.draw(&camera), leaning * DAffine3::from_translation(translation));
        if let Some((last_camera, before)) = last.replace((camera, now)) {
            shot.assert_motion(&last_camera, [between(before, now); 2]);
        }
    }
    rig.close();
}

#[test]
fn a_blended_surface_gives_its_motion_only_where_it_is_mostly_opaque() {
    let mut rig = Rig::new(DVec3::ZERO);
    let mut camera = camera([0.0, 0.0, 6.0], [0.0; 3]);
    camera.projection = ORTHOGRAPHIC;
    let panes = [(0.8, -2.0), (0.2, 2.0)].into_iter().fold(Builder::new(), |world, (alpha, x)| {
        let mut glass = matt(RED);
        (glass.alpha_mode, glass.base_color.w) = (AlphaMode::Blend, alpha);
        world.with(cube(glass), boxed([x, 0.0, 0.0], [1.0; 3]))
    });
    let world = rig.studio.scene.add_world(panes.finish(), Placement::default()).unwrap();
    rig.shoot(&camera);
    let raised = Placement { translation: DVec3::Y * 0.25, ..Placement::default() };
    rig.studio.scene.set_placement(world, raised).unwrap();
    let shot = rig.shoot(&camera);
    // A metre is 12 pixels.
    let vector_at = |x: u32| shot.pixels().nth((SIZE.y / 2 * SIZE.x + x) as usize).unwrap().3;
    assert_eq!([vector_at(64 - 24), vector_at(64 + 24)], [DVec2::Y * 3.0, DVec2::ZERO]);
    rig.close();
}

#[test]
fn the_debug_view_is_grey_where_nothing_moves_and_redder_for_motion_to_the_right() {
    let mut studio =
        Studio::of(Builder::new().with(cube(matt(GREEN)), DAffine3::IDENTITY).finish());
    studio.set(|it| (it.inspect, it.shadows) = (Inspect::Motion, Shadows::Off));
    let mut camera = camera([0.0, 0.0, 4.5], [0.0; 3]);
    studio.shoot(&camera);
    camera.eye.x -= 2.0 / pixels_per_metre(&camera, 4.0);
    let picture = studio.shoot(&camera);
    // Red has gone halfway from 0.5 to 1. The view shows 0.7 times the square, here in sRGB.
    assert_color(picture.at([0.0; 3]), [168, 116, 116]);
    assert_color(picture.pixel(0, 0), [116; 3]);
    studio.close();
}
