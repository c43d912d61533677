//! What a graphics debugger is told about a frame.

use std::cell::RefCell;
use std::ffi::{CStr, c_char};
use std::mem::transmute;
use std::sync::mpsc;
use std::time::Duration;

use farfield_core::Placement;
use farfield_core::crowd::Spawn;
use farfield_core::light::LightingPath;
use farfield_jobs::Jobs;
use farfield_vk::ash::{self, vk};
use farfield_vk::*;
use glam::{DAffine3, UVec2, Vec3};

use crate::characters::figure;
use crate::embedding::Stage;
use crate::faults::{fallible, objects_created};
use crate::studio::*;
use crate::worlds::*;

#[derive(Default)]
struct Debugger {
    find_function: Option<vk::PFN_vkGetDeviceProcAddr>,
    names: Vec<(vk::ObjectType, String)>,
    labels: Vec<String>,
    open_labels: usize,
    /// Runs when the next object is named.
    while_naming: Option<Box<dyn FnOnce()>>,
}

thread_local!(static DEBUGGER: RefCell<Debugger> = RefCell::default());

unsafe extern "system" fn name(
    _: vk::Device,
    info: &vk::DebugUtilsObjectNameInfoEXT,
) -> vk::Result {
    // SAFETY: the caller passes a valid structure.
    let name = unsafe { info.object_name_as_c_str() }.unwrap().to_str().unwrap();
    DEBUGGER.with_borrow_mut(|it| it.names.push((info.object_type, name.into())));
    if let Some(call) = DEBUGGER.with_borrow_mut(|it| it.while_naming.take()) {
        call();
    }
    vk::Result::SUCCESS
}

unsafe extern "system" fn begin_label(_: vk::CommandBuffer, label: &vk::DebugUtilsLabelEXT) {
    // SAFETY: the caller passes a valid structure.
    let label = unsafe { label.label_name_as_c_str() }.unwrap().to_str().unwrap();
    DEBUGGER.with_borrow_mut(|it| {
        it.labels.push(label.into());
        it.open_labels += 1;
    });
}

unsafe extern "system" fn end_label(_: vk::CommandBuffer) {
    DEBUGGER.with_borrow_mut(|it| it.open_labels -= 1);
}

/// Stands in for `vkGetDeviceProcAddr`, and hands out the three functions above.
unsafe extern "system" fn find(
    device: vk::Device,
    wanted: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: these are the caller's own arguments, and each function has the signature of its name.
    unsafe {
        let function = match CStr::from_ptr(wanted).to_bytes() {
            b"vkSetDebugUtilsObjectNameEXT" => name as *const (),
            b"vkCmdBeginDebugUtilsLabelEXT" => begin_label as *const (),
            b"vkCmdEndDebugUtilsLabelEXT" => end_label as *const (),
            _ => return DEBUGGER.with_borrow(|it| it.find_function.unwrap())(device, wanted),
        };
        transmute::<*const (), vk::PFN_vkVoidFunction>(function)
    }
}

/// A `Gpu` on the stage's device, whose names and labels go to [`DEBUGGER`].
fn debugged(stage: &Stage) -> Gpu {
    let plain = stage.adopt().unwrap();
    let real = plain.instance();
    let mut table = real.fp_v1_0().clone();
    let find_function = Some(std::mem::replace(&mut table.get_device_proc_addr, find));
    DEBUGGER.set(Debugger { find_function, ..Debugger::default() });
    let instance = ash::Instance::from_parts_1_3(
        real.handle(),
        table,
        real.fp_v1_1().clone(),
        real.fp_v1_3().clone(),
    );
    // SAFETY: these are the stage's own instance, device and queue.
    unsafe {
        let (entry, options) = (ash::Entry::load().unwrap(), GpuOptions::default());
        let needs = Requirements::query(&entry, &instance, plain.physical_device(), &options);
        Gpu::adopt(&needs.unwrap(), &fallible(&stage.host.device), stage.host.queue, None).unwrap()
    }
}

#[test]
fn every_object_has_a_name_and_every_pass_a_label() {
    let (stage, jobs) = (Stage::new(), Jobs::new(1));
    let gpu = debugged(&stage);
    let (created, named) = (objects_created(), DEBUGGER.with_borrow(|it| it.names.len()));
    let mut studio = Studio {
        scene: Scene::new(&gpu, &jobs).unwrap(),
        renderer: Renderer::new(&gpu, &jobs, small_shadows()).unwrap(),
        target: Offscreen::new(&gpu, SIZE).unwrap(),
        gpu,
    };
    let world = Builder::new().with(cube(matt([0.5; 3])), DAffine3::IDENTITY).finish();
    studio.scene.add_world(world, Placement::default()).unwrap();
    let walker = studio.scene.crowd.add_character(figure(matt([0.5; 3]))).unwrap();
    studio.scene.crowd.spawn(Spawn::new(walker, Vec3::X)).unwrap();
    studio.set(|options| options.path = LightingPath::PrePass);
    studio.renderer.pick(UVec2::ZERO);
    let passes = studio.shoot(&camera([0.0, 1.0, 4.0], [0.0; 3])).stats.passes;

    let Debugger { names, labels, open_labels, .. } = DEBUGGER.take();
    let objects = names[named..].iter().filter(|it| it.0 != vk::ObjectType::DEVICE_MEMORY);
    assert_eq!(objects.count(), objects_created() - created);
    assert!(names.iter().all(|(_, name)| !name.is_empty()));
    assert!(names.contains(&(vk::ObjectType::IMAGE, "scene_depth".into())));
    let ran = Vec::from_iter(passes.iter().filter(|it| it.milliseconds > 0.0).map(|it| it.name));
    let frame = labels.iter().skip_while(|&label| label != "cull").take(ran.len());
    assert!(ran.len() == 9 && frame.eq(&ran), "{ran:?} {labels:?}");
    assert_eq!(open_labels, 0);
    studio.close();
    stage.close();
}

/// Older Vulkan loaders search all devices for the one that names an object, and crash if one goes.
#[test]
fn no_gpu_is_closed_while_another_names_an_object() {
    let stage = Stage::new();
    let (gpu, other) = (debugged(&stage), Gpu::new(&GpuOptions::default()).unwrap());
    let (send, receive) = mpsc::channel();
    let close_other = move || {
        let closing = std::thread::spawn(move || other.close().unwrap());
        std::thread::sleep(Duration::from_millis(500));
        send.send((closing.is_finished(), closing)).unwrap();
    };
    DEBUGGER.with_borrow_mut(|it| it.while_naming = Some(Box::new(close_other)));
    drop(Offscreen::new(&gpu, SIZE).unwrap());

    let (closed_meanwhile, closing) = receive.try_recv().unwrap();
    assert!(closing.join().unwrap().is_empty() && !closed_meanwhile);
    gpu.close().unwrap();
    stage.close();
}
