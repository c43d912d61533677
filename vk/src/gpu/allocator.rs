//! Allocates and counts a device's memory.

use ash::vk;
use gpu_allocator::vulkan::{
    self, Allocation, AllocationCreateDesc, AllocationScheme, AllocatorCreateDesc,
};
use gpu_allocator::{AllocationError, AllocationSizes, MemoryLocation};

use super::adapter::Adapter;
use super::memory_types::{MemoryUse, best_types};
use super::{GpuStats, Instance};
use crate::error::{Error, Result};

/// The size of the shared blocks. They serve only small resources, and large ones get dedicated
/// memory.
pub(super) const BLOCK_BYTES: u64 = 4 << 20;

/// The memory that a buffer or an image asks for.
pub(super) struct Request<'a> {
    pub(super) name: &'a str,
    pub(super) requirements: vk::MemoryRequirements,
    pub(super) usage: MemoryUse,
    pub(super) scheme: AllocationScheme,
}

pub(super) struct Memory {
    pub(super) allocation: Allocation,
    /// The heap that it would be in on the profile's GPU, if there is a profile.
    profile_heap: Option<usize>,
}

pub(super) struct Allocator {
    blocks: vulkan::Allocator,
    types: vk::PhysicalDeviceMemoryProperties,
    own_memory: MemoryUse,
    /// The memory of the profile's GPU. The size of each heap is the room that is left in it.
    profile: Option<vk::PhysicalDeviceMemoryProperties>,
    max_allocations: u64,
    pub(super) stats: GpuStats,
}

impl Allocator {
    pub(super) fn new(instance: &Instance, device: &ash::Device, adapter: &Adapter) -> Self {
        let blocks = vulkan::Allocator::new(&AllocatorCreateDesc {
            instance: instance.raw.clone(),
            device: device.clone(),
            physical_device: adapter.raw,
            debug_settings: Default::default(),
            buffer_device_address: true,
            allocation_sizes: AllocationSizes::new(BLOCK_BYTES, BLOCK_BYTES),
        });
        Self {
            blocks: blocks.expect("it refuses only a null physical device"),
            types: adapter.memory,
            own_memory: adapter.own_memory,
            profile: adapter.profile.map(|profile| profile.model().memory),
            max_allocations: adapter.limits.max_memory_allocation_count.into(),
            stats: GpuStats::default(),
        }
    }

    pub(super) fn allocate(&mut self, request: &Request) -> Result<Memory> {
        if self.stats.allocations >= self.max_allocations {
            return Err(Error::OutOfMemory);
        }
        let Some(profile) = &mut self.profile else {
            let allocation = self.allocate_as(request, request.usage)?;
            return Ok(Memory { allocation, profile_heap: None });
        };
        let bytes = request.requirements.size;
        let best = best_types(profile, request.usage, u32::MAX);
        let mut best = best.into_iter().map(|index| profile.memory_types[index]);
        let fits = |it: &vk::MemoryType| profile.memory_heaps[it.heap_index as usize].size >= bytes;
        let vk::MemoryType { property_flags, heap_index } =
            best.find(fits).ok_or(Error::OutOfMemory)?;
        // What misses the profile's BAR stays out of this device's too.
        let is_local = property_flags.contains(vk::MemoryPropertyFlags::DEVICE_LOCAL);
        let misses_bar = request.usage == MemoryUse::ShaderSource && !is_local;
        let usage = if misses_bar { MemoryUse::CopySource } else { request.usage };
        let (allocation, heap) = (self.allocate_as(request, usage)?, heap_index as usize);
        self.profile.iter_mut().for_each(|it| it.memory_heaps[heap].size -= bytes);
        Ok(Memory { allocation, profile_heap: Some(heap) })
    }

    /// Tries each suitable heap until one has room.
    fn allocate_as(&mut self, request: &Request, usage: MemoryUse) -> Result<Allocation> {
        let Request { name, requirements, scheme, .. } = *request;
        let usage = if usage == MemoryUse::Gpu { self.own_memory } else { usage };
        let mut outcome = Err(AllocationError::NoCompatibleMemoryTypeFound);
        for index in best_types(&self.types, usage, requirements.memory_type_bits) {
            // With one type allowed and no location, the library has no choice of its own to make.
            outcome = self.blocks.allocate(&AllocationCreateDesc {
                name,
                requirements: requirements.memory_type_bits(1 << index),
                location: MemoryLocation::Unknown,
                linear: !matches!(scheme, AllocationScheme::DedicatedImage(_)),
                allocation_scheme: scheme,
            });
            if outcome.is_ok() {
                break;
            }
        }
        let (allocation, stats) = (outcome.map_err(allocation_error)?, &mut self.stats);
        stats.allocations += 1;
        stats.device_bytes = self.blocks.capacity();
        stats.peak_device_bytes = stats.peak_device_bytes.max(stats.device_bytes);
        Ok(allocation)
    }

    pub(super) fn free(&mut self, Memory { allocation, profile_heap }: Memory) {
        if let Some((profile, heap)) = self.profile.as_mut().zip(profile_heap) {
            profile.memory_heaps[heap].size += allocation.size();
        }
        self.stats.allocations -= u64::from(self.blocks.free(allocation).is_ok());
        self.stats.device_bytes = self.blocks.capacity();
    }
}

fn allocation_error(error: AllocationError) -> Error {
    match error {
        AllocationError::OutOfMemory | AllocationError::FailedToMap(_) => Error::OutOfMemory,
        // The library reports a lack of host memory, or of allocations, only in words.
        AllocationError::Internal(text) if text.contains("vkAllocateMemory") => Error::OutOfMemory,
        other => Error::NoSuitableDevice(format!("its memory cannot be used ({other})")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::{DeviceProfile, Gpu, GpuOptions};

    #[test]
    fn under_a_profile_the_bar_overflows_into_system_memory_and_the_gpus_own_runs_out() {
        let options = GpuOptions { profile: Some(DeviceProfile::Amd), ..GpuOptions::default() };
        let device = Gpu::new(&options).unwrap().device;
        let mut allocator = Allocator::new(&device.instance, &device.raw, &device.adapter);
        // The real heaps would take gigabytes to fill.
        let heaps = &mut allocator.profile.as_mut().unwrap().memory_heaps;
        (heaps[0].size, heaps[2].size) = (1500, 1500);
        let request = |usage| Request {
            name: "test",
            requirements: vk::MemoryRequirements { size: 1000, alignment: 1, memory_type_bits: !0 },
            usage,
            scheme: AllocationScheme::GpuAllocatorManaged,
        };

        let mapped =
            [(); 2].map(|()| allocator.allocate(&request(MemoryUse::ShaderSource)).unwrap());
        assert_eq!(mapped.each_ref().map(|memory| memory.profile_heap), [Some(2), Some(1)]);
        mapped.into_iter().for_each(|memory| allocator.free(memory));
        for _ in 0..2 {
            let first = allocator.allocate(&request(MemoryUse::Gpu)).unwrap();
            let second = allocator.allocate(&request(MemoryUse::Gpu));
            assert!(matches!(second, Err(Error::OutOfMemory)));
            allocator.free(first);
        }
    }
}
