//! Makes the real device look like a discrete card with a copy engine, a small BAR and the
//! portability subset, through patched tables of functions. The validation layers see only the real
//! device, so the rules of the card that it is not are checked here.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::ffi::c_char;

use farfield_vk::ash::vk::{Handle, MemoryPropertyFlags as Flags, PipelineStageFlags2 as Stage};
use farfield_vk::ash::{self, ext, khr, vk};
use farfield_vk::{Gpu, GpuOptions, HostQueue, Requirements};

pub(crate) const GPU_HEAP: u32 = 1;
pub(crate) const SYSTEM_HEAP: u32 = 0;
const BAR_HEAP: u32 = 2;
/// The heap and the flags of each type. The BAR's comes first, to tempt whoever takes any that fits.
const TYPES: [(u32, u32); 4] = [(BAR_HEAP, 7), (GPU_HEAP, 1), (SYSTEM_HEAP, 6), (SYSTEM_HEAP, 14)];
/// What the driver says of each heap.
pub(crate) const BUDGETS: [u64; 3] = [900 << 20, 700 << 20, 200 << 20];
pub(crate) const USAGES: [u64; 3] = [9 << 20, 7 << 20, 2 << 20];
const COPY_FAMILY: u32 = 1;

/// What has been done with the card.
#[derive(Default)]
pub(crate) struct Card {
    /// The usage of each buffer that was given memory, and the heap of that memory.
    pub(crate) buffers: Vec<(vk::BufferUsageFlags, u32)>,
    /// For each submission to the copy engine, how many of the graphics queue's earlier submissions
    /// it does not wait for.
    pub(crate) overlaps: Vec<u64>,
    /// The last value that the graphics queue was told to signal.
    drawn: u64,
    pub(crate) faults: Vec<&'static str>,
    /// The heap in which no allocation succeeds.
    pub(crate) full_heap: Option<u32>,
    real: Option<(ash::Instance, ash::Device, HostQueue)>,
    real_types: Vec<vk::MemoryType>,
    heaps: HashMap<vk::DeviceMemory, u32>,
    usages: HashMap<vk::Buffer, vk::BufferUsageFlags>,
    /// The buffers and images that both families may use.
    concurrent: HashSet<u64>,
    /// The command pools and command buffers of the copy engine.
    for_copies: HashSet<u64>,
}

thread_local!(pub(crate) static CARD: RefCell<Card> = RefCell::default());

fn instance() -> ash::Instance {
    CARD.with_borrow(|card| card.real.as_ref().unwrap().0.clone())
}

fn device() -> ash::Device {
    CARD.with_borrow(|card| card.real.as_ref().unwrap().1.clone())
}

fn real_queue() -> HostQueue {
    CARD.with_borrow(|card| card.real.as_ref().unwrap().2)
}

fn require(is_true: bool, fault: &'static str) {
    CARD.with_borrow_mut(|card| card.faults.extend((!is_true).then_some(fault)));
}

/// Notes whether a handle is in a set. The driver may have used the same handle before.
fn note(set: fn(&mut Card) -> &mut HashSet<u64>, handle: impl Handle, is_in: bool) {
    let handle = handle.as_raw();
    CARD.with_borrow_mut(|it| if is_in { set(it).insert(handle) } else { set(it).remove(&handle) });
}

fn is_for_copies(handle: impl Handle) -> bool {
    CARD.with_borrow(|card| card.for_copies.contains(&handle.as_raw()))
}

fn check_copy(commands: vk::CommandBuffer, destination: impl Handle) {
    let is_shared = CARD.with_borrow(|card| card.concurrent.contains(&destination.as_raw()));
    require(is_shared || !is_for_copies(commands), "the copy engine writes what only it may use");
}

/// Answers a call that asks for the length of a list, or for its items.
unsafe fn list<T: Copy>(items: &[T], count: *mut u32, out: *mut T) {
    // SAFETY: the caller has asked for the length before it passes a list.
    unsafe {
        *count = items.len() as u32;
        if !out.is_null() {
            out.copy_from(items.as_ptr(), items.len());
        }
    }
}

unsafe fn items<'a, T>(first: *const T, count: u32) -> &'a [T] {
    // SAFETY: the caller passes a list from a valid structure.
    if count == 0 { &[] } else { unsafe { std::slice::from_raw_parts(first, count as usize) } }
}

/// The structure of one kind in a chain.
unsafe fn in_chain<'a, T: vk::TaggedStructure>(head: *mut impl Sized) -> Option<&'a mut T> {
    let mut link = head.cast::<vk::BaseOutStructure>();
    // SAFETY: the caller passes a valid chain.
    unsafe {
        while link.as_ref()?.s_type != T::STRUCTURE_TYPE {
            link = (*link).p_next;
        }
        link.cast::<T>().as_mut()
    }
}

fn memory() -> vk::PhysicalDeviceMemoryProperties {
    let types = TYPES.map(|(heap_index, flags)| vk::MemoryType {
        property_flags: Flags::from_raw(flags),
        heap_index,
    });
    let heaps = [1 << 30, 1 << 30, 256 << 20].map(|size| vk::MemoryHeap::default().size(size));
    vk::PhysicalDeviceMemoryProperties::default().memory_types(&types).memory_heaps(&heaps)
}

/// Puts functions in a table. Each body may use its arguments as Vulkan's callers promise them.
macro_rules! patch {
    ($table:ident: $(fn $name:ident($($argument:tt: $kind:ty),*) $(-> $result:ty)? $body:block)*) => {$({
        #[allow(unsafe_op_in_unsafe_fn)]
        unsafe extern "system" fn $name($($argument: $kind),*) $(-> $result)? $body
        $table.$name = $name;
    })*};
}

type Callbacks<'a> = *const vk::AllocationCallbacks<'a>;

fn disguised_instance(real: &ash::Instance) -> ash::Instance {
    let (mut first, mut second) = (real.fp_v1_0().clone(), real.fp_v1_1().clone());
    patch! { first:
        fn get_physical_device_queue_family_properties(_: vk::PhysicalDevice, count: *mut u32,
            out: *mut vk::QueueFamilyProperties) {
            let texel = vk::Extent3D { width: 1, height: 1, depth: 1 };
            let family = vk::QueueFamilyProperties::default().min_image_transfer_granularity(texel);
            let drawing = vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE;
            list(&[drawing, vk::QueueFlags::TRANSFER].map(|it| family.queue_flags(it)), count, out);
        }
        fn get_physical_device_memory_properties(_: vk::PhysicalDevice,
            out: *mut vk::PhysicalDeviceMemoryProperties) {
            out.write(memory());
        }
        fn enumerate_device_extension_properties(_: vk::PhysicalDevice, _: *const c_char,
            count: *mut u32, out: *mut vk::ExtensionProperties) -> vk::Result {
            let named = |name| vk::ExtensionProperties::default().extension_name(name).unwrap();
            list(&[ext::memory_budget::NAME, khr::portability_subset::NAME].map(named), count, out);
            vk::Result::SUCCESS
        }
    }
    patch! { second:
        fn get_physical_device_features2(on: vk::PhysicalDevice,
            out: *mut vk::PhysicalDeviceFeatures2) {
            (instance().fp_v1_1().get_physical_device_features2)(on, out);
            if let Some(subset) = in_chain::<vk::PhysicalDevicePortabilitySubsetFeaturesKHR>(out) {
                subset.mutable_comparison_samplers = vk::TRUE;
            }
        }
        fn get_physical_device_memory_properties2(_: vk::PhysicalDevice,
            out: *mut vk::PhysicalDeviceMemoryProperties2) {
            (*out).memory_properties = memory();
            if let Some(heaps) = in_chain::<vk::PhysicalDeviceMemoryBudgetPropertiesEXT>(out) {
                heaps.heap_budget[..3].copy_from_slice(&BUDGETS);
                heaps.heap_usage[..3].copy_from_slice(&USAGES);
            }
        }
    }
    ash::Instance::from_parts_1_3(real.handle(), first, second, real.fp_v1_3().clone())
}

fn disguised_device(real: &ash::Device) -> ash::Device {
    let (mut first, mut fourth) = (real.fp_v1_0().clone(), real.fp_v1_3().clone());
    patch! { first:
        fn allocate_memory(on: vk::Device, info: *const vk::MemoryAllocateInfo, by: Callbacks,
            out: *mut vk::DeviceMemory) -> vk::Result {
            let (heap, _) = TYPES[(*info).memory_type_index as usize];
            let mapped = Flags::HOST_VISIBLE | Flags::HOST_COHERENT;
            let needed = if heap == GPU_HEAP { Flags::DEVICE_LOCAL } else { mapped };
            CARD.with_borrow_mut(|card| {
                if card.full_heap == Some(heap) {
                    return vk::Result::ERROR_OUT_OF_DEVICE_MEMORY;
                }
                let real = card.real_types.iter().position(|it| it.property_flags.contains(needed));
                let info = (*info).memory_type_index(real.unwrap() as u32);
                let allocate = card.real.as_ref().unwrap().1.fp_v1_0().allocate_memory;
                let result = allocate(on, &info, by, out);
                card.heaps.insert(*out, heap);
                result
            })
        }
        fn get_buffer_memory_requirements(_: vk::Device, buffer: vk::Buffer,
            out: *mut vk::MemoryRequirements) {
            out.write(device().get_buffer_memory_requirements(buffer).memory_type_bits(0b1111));
        }
        fn get_image_memory_requirements(_: vk::Device, image: vk::Image,
            out: *mut vk::MemoryRequirements) {
            out.write(device().get_image_memory_requirements(image).memory_type_bits(0b1111));
        }
        fn bind_buffer_memory(on: vk::Device, buffer: vk::Buffer, memory: vk::DeviceMemory,
            at: u64) -> vk::Result {
            CARD.with_borrow_mut(|it| it.buffers.push((it.usages[&buffer], it.heaps[&memory])));
            (device().fp_v1_0().bind_buffer_memory)(on, buffer, memory, at)
        }
        fn bind_image_memory(on: vk::Device, image: vk::Image, memory: vk::DeviceMemory,
            at: u64) -> vk::Result {
            let heap = CARD.with_borrow(|card| card.heaps[&memory]);
            require(heap == GPU_HEAP, "an image is not in the GPU's own memory");
            (device().fp_v1_0().bind_image_memory)(on, image, memory, at)
        }
        fn create_buffer(on: vk::Device, info: *const vk::BufferCreateInfo, by: Callbacks,
            out: *mut vk::Buffer) -> vk::Result {
            let exclusive = (*info).sharing_mode(vk::SharingMode::EXCLUSIVE);
            let result = (device().fp_v1_0().create_buffer)(on, &exclusive, by, out);
            note(|it| &mut it.concurrent, *out, (*info).sharing_mode != exclusive.sharing_mode);
            CARD.with_borrow_mut(|card| card.usages.insert(*out, (*info).usage));
            result
        }
        fn create_image(on: vk::Device, info: *const vk::ImageCreateInfo, by: Callbacks,
            out: *mut vk::Image) -> vk::Result {
            let exclusive = (*info).sharing_mode(vk::SharingMode::EXCLUSIVE);
            let result = (device().fp_v1_0().create_image)(on, &exclusive, by, out);
            note(|it| &mut it.concurrent, *out, (*info).sharing_mode != exclusive.sharing_mode);
            result
        }
        fn create_sampler(on: vk::Device, info: *const vk::SamplerCreateInfo, by: Callbacks,
            out: *mut vk::Sampler) -> vk::Result {
            require((*info).mip_lod_bias == 0.0, "the portability subset has no bias in samplers");
            (device().fp_v1_0().create_sampler)(on, info, by, out)
        }
        fn create_command_pool(on: vk::Device, info: *const vk::CommandPoolCreateInfo,
            by: Callbacks, out: *mut vk::CommandPool) -> vk::Result {
            let real = (*info).queue_family_index(real_queue().family);
            let result = (device().fp_v1_0().create_command_pool)(on, &real, by, out);
            note(|it| &mut it.for_copies, *out, (*info).queue_family_index == COPY_FAMILY);
            result
        }
        fn allocate_command_buffers(on: vk::Device, info: *const vk::CommandBufferAllocateInfo,
            out: *mut vk::CommandBuffer) -> vk::Result {
            let result = (device().fp_v1_0().allocate_command_buffers)(on, info, out);
            note(|it| &mut it.for_copies, *out, is_for_copies((*info).command_pool));
            result
        }
        fn cmd_copy_buffer(commands: vk::CommandBuffer, from: vk::Buffer, to: vk::Buffer,
            count: u32, regions: *const vk::BufferCopy) {
            check_copy(commands, to);
            device().cmd_copy_buffer(commands, from, to, items(regions, count));
        }
        fn cmd_copy_buffer_to_image(commands: vk::CommandBuffer, from: vk::Buffer, to: vk::Image,
            layout: vk::ImageLayout, count: u32, regions: *const vk::BufferImageCopy) {
            check_copy(commands, to);
            device().cmd_copy_buffer_to_image(commands, from, to, layout, items(regions, count));
        }
        fn queue_wait_idle(_: vk::Queue) -> vk::Result {
            (device().fp_v1_0().queue_wait_idle)(real_queue().queue)
        }
    }
    patch! { fourth:
        fn cmd_pipeline_barrier2(commands: vk::CommandBuffer, info: *const vk::DependencyInfo) {
            let memory = items((*info).p_memory_barriers, (*info).memory_barrier_count).iter();
            let images = items((*info).p_image_memory_barriers, (*info).image_memory_barrier_count);
            let mut stages = (memory.map(|it| it.src_stage_mask | it.dst_stage_mask))
                .chain(images.iter().map(|it| it.src_stage_mask | it.dst_stage_mask));
            let known = Stage::TRANSFER | Stage::COPY | Stage::HOST | Stage::ALL_COMMANDS;
            let is_valid = !is_for_copies(commands) || stages.all(|it| known.contains(it));
            let keeps_layouts = images.iter().all(|it| it.old_layout == vk::ImageLayout::UNDEFINED);
            require(keeps_layouts || !is_for_copies(commands), "an image changes while it is sampled");
            require(is_valid, "a barrier names a stage that the copy engine does not have");
            device().cmd_pipeline_barrier2(commands, &*info);
        }
        fn queue_submit2(queue: vk::Queue, count: u32, infos: *const vk::SubmitInfo2,
            fence: vk::Fence) -> vk::Result {
            let is_copy_engine = queue != real_queue().queue;
            for info in items(infos, count) {
                for it in items(info.p_command_buffer_infos, info.command_buffer_info_count) {
                    let is_own = is_for_copies(it.command_buffer) == is_copy_engine;
                    require(is_own, "commands go to a queue of another family");
                }
                let [awaited, signalled] = [
                    items(info.p_wait_semaphore_infos, info.wait_semaphore_info_count),
                    items(info.p_signal_semaphore_infos, info.signal_semaphore_info_count),
                ].map(|semaphores| semaphores.iter().map(|it| it.value).max().unwrap_or(0));
                CARD.with_borrow_mut(|card| match is_copy_engine {
                    true => card.overlaps.push(card.drawn - awaited),
                    false => card.drawn = signalled,
                });
            }
            (device().fp_v1_3().queue_submit2)(real_queue().queue, count, infos, fence)
        }
    }
    let (second, third) = (real.fp_v1_1().clone(), real.fp_v1_2().clone());
    ash::Device::from_parts_1_3(real.handle(), first, second, third, fourth)
}

/// The card's requirements, and a `Gpu` on it, which works on this thread.
///
/// # Safety
/// The real `Gpu` must have been opened with these options, outlive the result, and not be used
/// meanwhile.
pub(crate) unsafe fn discrete_card(real: &Gpu, options: &GpuOptions) -> (Requirements, Gpu) {
    let (instance, physical) = (real.instance(), real.physical_device());
    let queue = HostQueue { family: real.queue_family(), queue: real.with_queue(|queue| queue) };
    // SAFETY: the caller's promise. Only patched functions see the copy engine's made-up handle.
    unsafe {
        let memory = instance.get_physical_device_memory_properties(physical);
        CARD.set(Card {
            real: Some((instance.clone(), real.device().clone(), queue)),
            real_types: memory.memory_types_as_slice().to_vec(),
            ..Card::default()
        });
        let (entry, instance) = (ash::Entry::load().unwrap(), disguised_instance(instance));
        let needs = Requirements::query(&entry, &instance, physical, options).unwrap();
        let drawing = HostQueue { family: needs.queue_family(), ..queue };
        let uploads =
            needs.upload_family().map(|family| HostQueue { family, queue: Handle::from_raw(1) });
        let gpu = Gpu::adopt(&needs, &disguised_device(real.device()), drawing, uploads).unwrap();
        (needs, gpu)
    }
}
