//! When pipelines are compiled, and on which threads.

use std::cell::Cell;
use std::sync::{Arc, Condvar, Mutex, OnceLock};
use std::time::Duration;

use farfield_core::asset::{AlphaMode, TextureSlot};
use farfield_core::crowd::Spawn;
use farfield_core::file::World;
use farfield_core::light::LightingPath;
use farfield_core::{Camera, Placement};
use farfield_jobs::{Executor, Jobs, Task};
use farfield_vk::ash::{self, vk};
use farfield_vk::*;
use glam::{DAffine3, UVec2, Vec3};

use crate::characters::figure;
use crate::embedding::Stage;
use crate::faults::objects_created;
use crate::night::*;
use crate::studio::*;
use crate::worlds::*;

fn one_cube() -> World {
    Builder::new().with(cube(matt([0.5; 3])), DAffine3::IDENTITY).finish()
}

fn view() -> Camera {
    camera([1.0, 2.0, 6.0], [0.0; 3])
}

/// A textured cut-out and a blended box.
fn other_materials() -> World {
    let (mut world, mut glass) = (Builder::new(), matt([0.0, 0.0, 1.0]));
    let holes = texture(4, |x, y| [255, 255, 255, 255 * ((x + y) % 2) as u8]);
    let mut cut_out = world.textured(matt([0.0, 1.0, 0.0]), TextureSlot::BaseColor, holes);
    (cut_out.alpha_mode, glass.alpha_mode) = (AlphaMode::Mask(0.5), AlphaMode::Blend);
    let at = |x| boxed([x, 0.0, 0.0], [1.0; 3]);
    world.with(cube(cut_out), at(-2.0)).with(cube(glass), at(2.0)).finish()
}

#[test]
fn after_compiling_ahead_no_path_material_unit_or_pick_waits_and_the_pictures_are_the_same() {
    let [plain, ahead] = [false, true].map(|compile_ahead| {
        let mut studio = Studio::of(one_cube());
        studio.set(|options| {
            (options.compile_ahead, options.path) = (Some(compile_ahead), LightingPath::Deferred);
            (options.occlusion, options.shadows) = (true, Shadows::Screen);
        });
        let mut fading = *studio.scene.streamer().options();
        fading.cross_fade_seconds = 0.25;
        studio.scene.set_stream_options(fading).unwrap();
        studio.scene.lights.push(lamp([0.0, 2.0, 2.0], 2.0, 9.0));
        studio.scene.lights[0].casts_shadows = true;
        let figure = studio.scene.crowd.add_character(figure(matt([1.0, 0.0, 0.0]))).unwrap();
        assert!(studio.shoot(&view()).stats.awaited_pipelines > 0);
        studio.renderer.finish_compiling().unwrap();

        let mut pictures = Vec::new();
        studio.scene.add_world(other_materials(), Placement::default()).unwrap();
        pictures.push(studio.shoot(&view()));
        studio.scene.crowd.spawn(Spawn::new(figure, Vec3::X)).unwrap();
        pictures.push(studio.shoot(&view()));
        studio.renderer.pick(SIZE / 2);
        studio.renderer.pick_units(UVec2::ZERO, SIZE);
        pictures.push(studio.shoot(&view()));
        for path in [LightingPath::Forward, LightingPath::PrePass, LightingPath::VertexLit] {
            pictures.push(shoot_in(&mut studio, path, &view()));
        }
        studio.close();
        pictures
    });
    for (step, (plain, ahead)) in plain.iter().zip(&ahead).enumerate() {
        assert!(plain.stats.awaited_pipelines > 0 && plain.image == ahead.image, "step {step}");
        assert_eq!(ahead.stats.awaited_pipelines, 0, "step {step}");
    }
}

/// A host without workers, whose background tasks wait until the test runs them.
#[derive(Clone, Default)]
struct HeldTasks(Arc<Mutex<Vec<Task>>>);

impl HeldTasks {
    fn run(&self) {
        let tasks = std::mem::take(&mut *self.0.lock().unwrap());
        tasks.into_iter().for_each(|task| task());
    }
}

impl Executor for HeldTasks {
    fn workers(&self) -> usize {
        0
    }

    fn spawn(&self, _: Task) {
        unreachable!("there are no workers");
    }

    fn spawn_background(&self, task: Task) {
        self.0.lock().unwrap().push(task);
    }
}

#[test]
fn background_tasks_compile_the_other_paths_and_hold_up_neither_frames_nor_closing() {
    let (stage, held) = (Stage::new(), HeldTasks::default());
    let (mut studio, jobs) = (stage.studio(), Jobs::with_executor(held.clone()));
    studio.renderer = Renderer::new(&studio.gpu, &jobs, small_shadows()).unwrap();
    studio.scene.add_world(one_cube(), Placement::default()).unwrap();
    studio.set(|options| (options.compile_ahead, options.shadows) = (Some(true), Shadows::Off));
    studio.shoot(&view());
    assert_eq!(shoot_in(&mut studio, LightingPath::VertexLit, &view()).stats.awaited_pipelines, 1);

    // Only the first flash of a light calls for dry runs, and no change of a distance does.
    let mut flash = |shadow_distance| {
        studio.set(|options| options.shadow_distance = shadow_distance);
        for lights in [vec![lamp([0.0, 2.0, 2.0], 2.0, 9.0)], Vec::new()] {
            studio.scene.lights = lights;
            studio.step(&view());
        }
        objects_created()
    };
    let [_, second, third] = [50.0, 60.0, 70.0].map(&mut flash);
    assert_eq!(second, third);

    held.run();
    assert_eq!(shoot_in(&mut studio, LightingPath::PrePass, &view()).stats.awaited_pipelines, 0);

    // A material that is not one of the usual ones gets the other paths' pipelines once it is there.
    let mut unshadowed = matt([0.5; 3]);
    unshadowed.receives_shadows = false;
    let world = Builder::new().with(cube(unshadowed), DAffine3::IDENTITY).finish();
    studio.scene.add_world(world, Placement::default()).unwrap();
    assert_eq!(studio.shoot(&view()).stats.awaited_pipelines, 1);
    held.run();
    assert_eq!(shoot_in(&mut studio, LightingPath::Deferred, &view()).stats.awaited_pipelines, 0);

    studio.set(|options| options.msaa = true);
    studio.shoot(&view());
    assert_eq!(held.0.lock().unwrap().len(), 1);
    studio.close();
    stage.close();
    held.run();
}

#[test]
fn the_gpu_can_be_closed_while_pipelines_are_being_compiled() {
    let mut studio = Studio::of(one_cube());
    studio.set(|options| (options.compile_ahead, options.shadows) = (Some(true), Shadows::Off));
    studio.step(&view());
    studio.close();
}

#[test]
fn renderers_share_their_pipelines() {
    let mut studio = Studio::of(one_cube());
    assert_eq!(studio.shoot(&view()).stats.awaited_pipelines, 7);
    let second = Renderer::new(&studio.gpu, &Jobs::new(1), small_shadows()).unwrap();
    let first = std::mem::replace(&mut studio.renderer, second);
    assert_eq!(studio.shoot(&view()).stats.awaited_pipelines, 0);
    drop(first);
    studio.close();
}

static CREATE_MODULE: OnceLock<vk::PFN_vkCreateShaderModule> = OnceLock::new();
/// The number of threads that have begun to make a shader module.
static ARRIVED: (Mutex<u32>, Condvar) = (Mutex::new(0), Condvar::new());

/// Makes a shader module once a second thread is making one too, and fails if none ever does.
unsafe extern "system" fn create_module_in_company(
    on: vk::Device,
    info: *const vk::ShaderModuleCreateInfo,
    by: *const vk::AllocationCallbacks,
    out: *mut vk::ShaderModule,
) -> vk::Result {
    thread_local!(static IS_COUNTED: Cell<bool> = const { Cell::new(false) });
    let (count, changed) = &ARRIVED;
    if !IS_COUNTED.replace(true) {
        *count.lock().unwrap() += 1;
        changed.notify_all();
        let patience = Duration::from_secs(120);
        if changed
            .wait_timeout_while(count.lock().unwrap(), patience, |it| *it < 2)
            .unwrap()
            .1
            .timed_out()
        {
            return vk::Result::ERROR_UNKNOWN;
        }
    }
    // SAFETY: these are the caller's own arguments.
    unsafe { CREATE_MODULE.get().unwrap()(on, info, by, out) }
}

#[test]
fn the_pipelines_that_a_frame_lacks_are_compiled_side_by_side() {
    let (stage, jobs) = (Stage::new(), Jobs::new(2));
    let (host, real) = (&stage.host, &stage.host.device);
    let mut table = real.fp_v1_0().clone();
    CREATE_MODULE.get_or_init(|| table.create_shader_module);
    table.create_shader_module = create_module_in_company;
    let (second, third, fourth) = (real.fp_v1_1(), real.fp_v1_2(), real.fp_v1_3());
    let device = ash::Device::from_parts_1_3(
        real.handle(),
        table,
        second.clone(),
        third.clone(),
        fourth.clone(),
    );
    // SAFETY: this is the stage's own device and queue, and the stage is closed last.
    let gpu = unsafe { Gpu::adopt(&host.needs, &device, host.queue, None) }.unwrap();
    let mut studio = Studio {
        scene: Scene::new(&gpu, &jobs).unwrap(),
        renderer: Renderer::new(&gpu, &jobs, small_shadows()).unwrap(),
        target: Offscreen::new(&gpu, SIZE).unwrap(),
        gpu,
    };
    studio.scene.add_world(one_cube(), Placement::default()).unwrap();
    assert_eq!(studio.shoot(&view()).stats.triangles, 12);
    studio.close();
    stage.close();
}
