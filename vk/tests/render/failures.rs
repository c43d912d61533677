//! Each Vulkan call of a short run fails in turn. The layers report any misuse or leak that follows.

use std::collections::BTreeSet;

use farfield_core::asset::{TextureSlot, TextureUse};
use farfield_core::crowd::Spawn;
use farfield_core::file::World;
use farfield_core::light::{Cookie, Light};
use farfield_core::stream::StreamOptions;
use farfield_core::{AssetId, Camera, ObjectId, Placement};
use farfield_jobs::Jobs;
use farfield_vk::*;
use glam::{DVec3, UVec2, Vec3};

use crate::characters::prop;
use crate::dynamic::painted_block;
use crate::embedding::Stage;
use crate::faults::{Fault, allocated_bytes, inject};
use crate::studio::*;
use crate::worlds::*;

/// Runs with the fault at the first call, then the second, and so on, until a run outlasts it. `run`
/// returns the function that was struck. Returns them all.
fn sweep(
    fault: fn(usize) -> Fault,
    mut run: impl FnMut() -> Option<&'static str>,
) -> BTreeSet<&'static str> {
    BTreeSet::from_iter((0..).map_while(|call| {
        inject(fault(call));
        run()
    }))
}

/// Takes each step of a run again if it runs out of memory, which must then be over.
#[derive(Default)]
struct Retries(Option<&'static str>);

impl Retries {
    #[track_caller]
    fn step<T>(&mut self, mut step: impl FnMut() -> Result<T, Error>) -> T {
        match step() {
            Err(Error::OutOfMemory) if self.0.is_none() => self.0 = inject(Fault::None),
            other => return other.unwrap(),
        }
        step().unwrap()
    }

    /// A fault may also have struck without an error: the allocator tries twice.
    fn struck(self) -> Option<&'static str> {
        self.0.or(inject(Fault::None))
    }
}

fn tiny(width: u32) -> Camera {
    Camera::looking_at(DVec3::new(0.0, 0.0, 4.0), DVec3::ZERO, UVec2::new(width, 12))
}

fn plain() -> RenderOptions {
    let mut options = RenderOptions::default();
    options.shadows = Shadows::Off;
    options
}

/// Two textured cubes.
fn world() -> World {
    let mut world = Builder::new();
    let painted = texture(4, |x, y| [60 * x as u8, 60 * y as u8, 0, 255]);
    let material = world.textured(matt([1.0; 3]), TextureSlot::BaseColor, painted);
    let at = |x| boxed([x, 0.0, 0.0], [1.0; 3]);
    world.with(cube(material.clone()), at(-1.5)).with(cube(material), at(0.0)).finish()
}

fn scene_of(world: &World, gpu: &Gpu, jobs: &Jobs) -> Result<Scene, Error> {
    let (mut scene, mut options) = (Scene::new(gpu, jobs)?, StreamOptions::default());
    options.upload_bytes_per_frame = 64 << 10;
    scene.set_stream_options(options)?;
    let id = scene.add_world(world.clone(), Placement::default())?;
    scene.set_hidden(id, ObjectId(1), true)?;
    Ok(scene)
}

/// Adds a textured unit, a textured dynamic object and a light with a cookie.
fn populate(scene: &mut Scene) {
    let mut material = matt([1.0; 3]);
    material.set_texture(TextureSlot::BaseColor, TextureUse::new(AssetId(0)));
    let mut painted = prop(material);
    painted.textures = vec![texture(4, |_, _| [0, 200, 100, 255])];
    let painted = scene.crowd.add_character(painted).unwrap();
    scene.crowd.spawn(Spawn::new(painted, Vec3::X * 1.5)).unwrap();
    let block = scene.objects.add_model(painted_block(4, [200, 0, 100]));
    let block = scene.objects.add(block, boxed([0.0, 1.5, 0.0], [1.0; 3])).unwrap();
    scene.objects.set_tint(block, glam::Vec4::splat(0.5)).unwrap();
    let mut spot = Light::spot(DVec3::Z * 3.0, Vec3::NEG_Z, Vec3::splat(9.0), 20.0, 1.0);
    spot.cookie = Some(Cookie::flat(UVec2::ONE, [[255, 0, 255]]).unwrap());
    scene.lights.push(spot);
}

#[test]
fn whichever_call_fails_while_things_are_made_nothing_leaks() {
    let (stage, jobs) = (Stage::new(), Jobs::new(1));
    let struck = sweep(Fault::Once, || {
        let mut retries = Retries::default();
        let gpu = retries.step(|| stage.adopt());
        let cache = retries.step(|| gpu.pipeline_cache());
        // SAFETY: the cache is not forged.
        assert!(retries.step(|| unsafe { gpu.load_pipeline_cache(&cache) }));
        retries.step(|| Renderer::new(&gpu, &jobs, plain()));
        retries.step(|| Offscreen::new(&gpu, SIZE));
        gpu.close().unwrap();
        assert_eq!(allocated_bytes(), 0);
        retries.struck()
    });
    assert!(struck.is_superset(&["create_semaphore", "map_memory", "queue_wait_idle"].into()));
    stage.close();
}

#[test]
fn whichever_call_runs_out_of_memory_the_scene_and_the_renderer_work_again() {
    let (stage, jobs, world) = (Stage::new(), Jobs::new(1), world());
    let gpu = stage.adopt().unwrap();
    let mut renderer = Renderer::new(&gpu, &jobs, plain()).unwrap();
    let mut target = Offscreen::new(&gpu, tiny(16).viewport).unwrap();
    let mut run = || {
        let (mut retries, camera) = (Retries::default(), tiny(16));
        let mut scene = retries.step(|| scene_of(&world, &gpu, &jobs));
        populate(&mut scene);
        let mut has_failed = false;
        retries.step(|| {
            if std::mem::replace(&mut has_failed, true) {
                // A game may well draw what a failed update has left.
                let drawn = renderer.render(&scene, &camera, &mut target);
                assert!(matches!(drawn, Ok(()) | Err(Error::UpdateFailed)), "{drawn:?}");
            }
            scene.settle(&[camera])
        });
        // Another size has other images.
        retries.step(|| stage.draw(&mut renderer, &scene, &tiny(20)));
        retries.step(|| scene.update(&[camera], 0.1));
        renderer.pick(UVec2::new(4, 6));
        retries.step(|| renderer.render(&scene, &camera, &mut target));
        let pixels = retries.step(|| target.read_pixels());
        let triangles = retries.step(|| renderer.finish().map(|stats| stats.unwrap().triangles));
        let picks = renderer.take_picks(&scene);
        assert!(
            matches!(picks[..], [(_, Picked::Object { object: ObjectId(0), .. })]),
            "{picks:?}"
        );
        ((pixels, triangles), retries.struck())
    };
    let (expected, _) = run();
    assert_eq!(expected.1, 36);
    let struck = sweep(Fault::From, || {
        let (found, struck) = run();
        assert!(found == expected, "after {struck:?}");
        struck
    });
    assert!(struck.is_superset(&["queue_submit2", "wait_semaphores", "allocate_memory"].into()));
    drop((renderer, target));
    gpu.close().unwrap();
    stage.close();
}

/// Pipelines are slow to make and are kept, so one renderer meets all the faults.
#[test]
fn a_first_frame_gets_through_however_often_its_pipelines_fail() {
    let (stage, camera) = (Stage::new(), tiny(16));
    let mut studio = stage.studio();
    studio.scene.add_world(world(), Placement::default()).unwrap();
    studio.scene.settle(&[camera]).unwrap();
    let mut refused_pipelines = 0;
    // The first frame's calls all fail. Each later frame gets one call further, and keeps what it made.
    for calls in std::iter::once(0).chain(std::iter::repeat(1)) {
        inject(Fault::Pipelines(calls));
        let drawn = studio.renderer.render(&studio.scene, &camera, &mut studio.target);
        let Some(struck) = inject(Fault::None) else {
            drawn.unwrap();
            break;
        };
        assert!(matches!(drawn, Err(Error::OutOfMemory)), "{struck}: {drawn:?}");
        refused_pipelines += u32::from(struck.ends_with("_pipelines"));
    }
    // Three cull, two draw the cubes, and one each draws the sky and the picture.
    assert_eq!(refused_pipelines, 7);
    assert_eq!(studio.picture(&camera).stats.triangles, 24);
    studio.close();
    stage.close();
}

#[test]
fn a_picture_too_large_for_memory_leaves_room_for_a_smaller_one() {
    let stage = Stage::new();
    let (mut studio, mut camera) = (stage.studio(), tiny(16));
    studio.set(|it| *it = plain());
    studio.shoot(&camera);
    // Its colour takes 8 MiB and fits, and then its depth does not.
    inject(Fault::Heap(allocated_bytes() + (10 << 20)));
    let Studio { scene, renderer, target, .. } = &mut studio;
    camera.viewport = UVec2::splat(1024);
    assert!(matches!(renderer.render(scene, &camera, &mut *target), Err(Error::OutOfMemory)));
    camera.viewport = UVec2::splat(768);
    renderer.render(scene, &camera, target).unwrap();
    studio.close();
    stage.close();
}

#[test]
fn whenever_the_device_is_lost_every_call_says_so_and_everything_can_be_dropped() {
    let (stage, jobs, world, camera) = (Stage::new(), Jobs::new(1), world(), tiny(16));
    let struck = sweep(Fault::Lost, || {
        let gpu = stage.adopt().unwrap();
        let mut renderer = Renderer::new(&gpu, &jobs, plain()).unwrap();
        let mut target = Offscreen::new(&gpu, camera.viewport).unwrap();
        let outcomes = scene_of(&world, &gpu, &jobs).map(|mut scene| {
            [
                scene.settle(&[camera]),
                stage.draw(&mut renderer, &scene, &camera),
                renderer.render(&scene, &camera, &mut target),
                scene.update(&[camera], 0.1),
                renderer.finish().map(drop),
            ]
        });
        drop((renderer, target));
        let outcomes = outcomes.map_or_else(|error| vec![Err(error)], Vec::from);
        let closed = gpu.close().map(drop);
        let mut after_loss = outcomes.iter().chain([&closed]).skip_while(|it| it.is_ok());
        assert!(
            after_loss.all(|it| matches!(it, Err(Error::DeviceLost))),
            "{outcomes:?} {closed:?}"
        );
        assert_eq!(allocated_bytes(), 0);
        inject(Fault::None)
    });
    // A run has one more wait if an upload is slow, so the sweep can miss a function that is rarely called.
    let frequent = ["get_semaphore_counter_value", "queue_submit2", "wait_semaphores"];
    assert!(struck.is_superset(&frequent.into()), "{struck:?}");
    stage.close();
}
