//! A device whose calls fail when told to. It is the real one with a patched table of functions.

use std::cell::RefCell;
use std::ffi::c_void;

use farfield_vk::ash::{self, vk};

/// What goes wrong on this thread.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) enum Fault {
    #[default]
    None,
    /// So many calls succeed, then one runs out of memory.
    Once(usize),
    /// Likewise, but all after it fail too.
    From(usize),
    /// Likewise, among only the calls that make shaders and pipelines.
    Pipelines(usize),
    /// So many submissions and waits succeed, then the device is lost.
    Lost(usize),
    /// At most so many bytes are allocated.
    Heap(u64),
}

#[derive(Default)]
struct State {
    real: Option<ash::Device>,
    fault: Fault,
    /// Those that could have failed, since the fault was set.
    calls: usize,
    struck: Option<&'static str>,
    memory: Vec<(vk::DeviceMemory, u64)>,
    /// The bytes that each pipeline cache began with.
    caches: Vec<usize>,
    /// The calls so far that make an object other than memory.
    created: usize,
    /// The regions so far in copies between buffers.
    copy_regions: u32,
}

thread_local!(static STATE: RefCell<State> = RefCell::default());

/// Replaces the fault, and returns the first function that the last one struck.
pub(crate) fn inject(fault: Fault) -> Option<&'static str> {
    STATE.with_borrow_mut(|state| {
        (state.fault, state.calls) = (fault, 0);
        state.struck.take()
    })
}

pub(crate) fn allocated_bytes() -> u64 {
    STATE.with_borrow(|state| state.memory.iter().map(|(_, bytes)| bytes).sum())
}

pub(crate) fn objects_created() -> usize {
    STATE.with_borrow(|state| state.created)
}

pub(crate) fn copy_regions() -> u32 {
    STATE.with_borrow(|state| state.copy_regions)
}

pub(crate) fn cache_sizes() -> Vec<usize> {
    STATE.with_borrow(|state| state.caches.clone())
}

/// The error that a call is to return, if any.
fn strike(name: &'static str) -> Option<vk::Result> {
    let touches_queue = ["queue_", "wait_", "get_semaphore", "get_query"];
    STATE.with_borrow_mut(|state| {
        let makes = ["create_", "allocate_command", "allocate_descriptor"];
        state.created += usize::from(makes.iter().any(|it| name.starts_with(it)));
        let (call, lost) = (state.calls, vk::Result::ERROR_DEVICE_LOST);
        let error = match state.fault {
            Fault::Lost(_) if !touches_queue.iter().any(|it| name.starts_with(it)) => return None,
            Fault::Lost(first) => (call >= first).then_some(lost),
            Fault::Once(at) => (call == at).then_some(vk::Result::ERROR_OUT_OF_HOST_MEMORY),
            Fault::Pipelines(_) if !name.ends_with("_pipelines") && !name.ends_with("_module") => {
                return None;
            }
            Fault::From(first) | Fault::Pipelines(first) => {
                (call >= first).then_some(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY)
            }
            Fault::None | Fault::Heap(_) => None,
        };
        state.calls += 1;
        state.struck = state.struck.or(error.map(|_| name));
        error
    })
}

fn real<T>(pick: impl FnOnce(&ash::Device) -> T) -> T {
    STATE.with_borrow(|state| pick(state.real.as_ref().unwrap()))
}

type Callbacks<'a> = *const vk::AllocationCallbacks<'a>;

/// Puts a function that may fail before each of these in a table.
macro_rules! failing {
    ($table:ident, $version:ident: $($name:ident($($argument:ident: $kind:ty),*);)*) => {$({
        unsafe extern "system" fn $name($($argument: $kind),*) -> vk::Result {
            let function = real(|device| device.$version().$name);
            // SAFETY: these are the caller's own arguments.
            let call = || unsafe { function($($argument),*) };
            match strike(stringify!($name)) {
                None => call(),
                // A wait that finds the device lost has still outlasted all that was running.
                Some(lost @ vk::Result::ERROR_DEVICE_LOST) if stringify!($name).contains("wait") => {
                    _ = call();
                    lost
                }
                Some(error) => error,
            }
        }
        $table.$name = $name;
    })*};
    ($table:ident makes $($name:ident($info:ident) -> $made:ident;)*) => {
        failing!($table, fp_v1_0: $(
            $name(on: vk::Device, info: *const vk::$info, by: Callbacks, out: *mut vk::$made);
        )*)
    };
}

unsafe extern "system" fn allocate_memory(
    on: vk::Device,
    info: *const vk::MemoryAllocateInfo,
    by: Callbacks,
    out: *mut vk::DeviceMemory,
) -> vk::Result {
    // SAFETY: these are the caller's own arguments.
    unsafe {
        let (bytes, fault) = ((*info).allocation_size, STATE.with_borrow(|state| state.fault));
        if matches!(fault, Fault::Heap(most) if allocated_bytes() + bytes > most) {
            return vk::Result::ERROR_OUT_OF_DEVICE_MEMORY;
        }
        let allocate = || real(|device| device.fp_v1_0().allocate_memory)(on, info, by, out);
        let result = strike("allocate_memory").unwrap_or_else(allocate);
        if result == vk::Result::SUCCESS {
            STATE.with_borrow_mut(|state| state.memory.push((*out, bytes)));
        }
        result
    }
}

unsafe extern "system" fn free_memory(on: vk::Device, memory: vk::DeviceMemory, by: Callbacks) {
    STATE.with_borrow_mut(|state| state.memory.retain(|&(other, _)| other != memory));
    // SAFETY: these are the caller's own arguments.
    unsafe { real(|device| device.fp_v1_0().free_memory)(on, memory, by) };
}

unsafe extern "system" fn create_pipeline_cache(
    on: vk::Device,
    info: *const vk::PipelineCacheCreateInfo,
    by: Callbacks,
    out: *mut vk::PipelineCache,
) -> vk::Result {
    // SAFETY: these are the caller's own arguments.
    strike("create_pipeline_cache").unwrap_or_else(|| unsafe {
        STATE.with_borrow_mut(|state| state.caches.push((*info).initial_data_size));
        real(|device| device.fp_v1_0().create_pipeline_cache)(on, info, by, out)
    })
}

unsafe extern "system" fn cmd_copy_buffer(
    commands: vk::CommandBuffer,
    from: vk::Buffer,
    to: vk::Buffer,
    count: u32,
    regions: *const vk::BufferCopy,
) {
    STATE.with_borrow_mut(|state| state.copy_regions += count);
    // SAFETY: these are the caller's own arguments.
    unsafe { real(|device| device.fp_v1_0().cmd_copy_buffer)(commands, from, to, count, regions) };
}

/// The device, with every function that Farfield calls and that can fail. It works on this thread.
pub(crate) fn fallible(device: &ash::Device) -> ash::Device {
    STATE.with_borrow_mut(|state| state.real = Some(device.clone()));
    let (mut first, mut third, mut fourth) =
        (device.fp_v1_0().clone(), device.fp_v1_2().clone(), device.fp_v1_3().clone());
    (first.allocate_memory, first.free_memory) = (allocate_memory, free_memory);
    (first.create_pipeline_cache, first.cmd_copy_buffer) = (create_pipeline_cache, cmd_copy_buffer);
    failing! { first makes
        create_buffer(BufferCreateInfo) -> Buffer;
        create_command_pool(CommandPoolCreateInfo) -> CommandPool;
        create_descriptor_pool(DescriptorPoolCreateInfo) -> DescriptorPool;
        create_descriptor_set_layout(DescriptorSetLayoutCreateInfo) -> DescriptorSetLayout;
        create_image(ImageCreateInfo) -> Image;
        create_image_view(ImageViewCreateInfo) -> ImageView;
        create_pipeline_layout(PipelineLayoutCreateInfo) -> PipelineLayout;
        create_query_pool(QueryPoolCreateInfo) -> QueryPool;
        create_sampler(SamplerCreateInfo) -> Sampler;
        create_semaphore(SemaphoreCreateInfo) -> Semaphore;
        create_shader_module(ShaderModuleCreateInfo) -> ShaderModule;
    }
    failing! { first, fp_v1_0:
        allocate_command_buffers(on: vk::Device, info: *const vk::CommandBufferAllocateInfo,
            out: *mut vk::CommandBuffer);
        allocate_descriptor_sets(on: vk::Device, info: *const vk::DescriptorSetAllocateInfo,
            out: *mut vk::DescriptorSet);
        begin_command_buffer(commands: vk::CommandBuffer, info: *const vk::CommandBufferBeginInfo);
        bind_buffer_memory(on: vk::Device, buffer: vk::Buffer, memory: vk::DeviceMemory, at: u64);
        bind_image_memory(on: vk::Device, image: vk::Image, memory: vk::DeviceMemory, at: u64);
        create_compute_pipelines(on: vk::Device, cache: vk::PipelineCache, count: u32,
            infos: *const vk::ComputePipelineCreateInfo, by: Callbacks, out: *mut vk::Pipeline);
        create_graphics_pipelines(on: vk::Device, cache: vk::PipelineCache, count: u32,
            infos: *const vk::GraphicsPipelineCreateInfo, by: Callbacks, out: *mut vk::Pipeline);
        end_command_buffer(commands: vk::CommandBuffer);
        get_pipeline_cache_data(on: vk::Device, cache: vk::PipelineCache, bytes: *mut usize,
            out: *mut c_void);
        get_query_pool_results(on: vk::Device, pool: vk::QueryPool, first: u32, count: u32,
            bytes: usize, out: *mut c_void, stride: u64, flags: vk::QueryResultFlags);
        map_memory(on: vk::Device, memory: vk::DeviceMemory, at: u64, bytes: u64,
            flags: vk::MemoryMapFlags, out: *mut *mut c_void);
        merge_pipeline_caches(on: vk::Device, into: vk::PipelineCache, count: u32,
            from: *const vk::PipelineCache);
        queue_wait_idle(queue: vk::Queue);
        reset_command_pool(on: vk::Device, pool: vk::CommandPool, flags: vk::CommandPoolResetFlags);
    }
    failing! { third, fp_v1_2:
        get_semaphore_counter_value(on: vk::Device, semaphore: vk::Semaphore, out: *mut u64);
        wait_semaphores(on: vk::Device, info: *const vk::SemaphoreWaitInfo, timeout: u64);
    }
    failing! { fourth, fp_v1_3:
        queue_submit2(queue: vk::Queue, count: u32, infos: *const vk::SubmitInfo2, fence: vk::Fence);
    }
    ash::Device::from_parts_1_3(device.handle(), first, device.fp_v1_1().clone(), third, fourth)
}
