//! Chooses the type of memory for a buffer or an image.
//!
//! A discrete GPU has three heaps: its own memory, the system's, and the *BAR*, a part of its own
//! that the CPU can write. The BAR is often only 256 MiB, which all programs and the driver share.

use ash::vk::{MemoryPropertyFlags as Flags, PhysicalDeviceMemoryProperties};

/// Who writes some memory, and who reads it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum MemoryUse {
    /// Only the GPU touches it.
    Gpu,
    /// The same on an integrated GPU. Its own heap may be a small share of the system's memory, the
    /// rest of which is as fast.
    IntegratedGpu,
    /// The CPU writes it, and the GPU copies it once. It gains nothing from the BAR.
    CopySource,
    /// The CPU writes it, and shaders read it where it is.
    ShaderSource,
    /// The GPU writes it, and the CPU reads it.
    Readback,
}

/// The types that suit a use, best first, among those whose bits are set in `allowed`. Each is in
/// another heap, to be tried when the one before it is full.
pub(super) fn best_types(
    memory: &PhysicalDeviceMemoryProperties,
    usage: MemoryUse,
    allowed: u32,
) -> Vec<usize> {
    let (local, cached) = (Flags::DEVICE_LOCAL, Flags::HOST_CACHED);
    let mapped = Flags::HOST_VISIBLE | Flags::HOST_COHERENT;
    let required = match usage {
        MemoryUse::Gpu => local,
        MemoryUse::IntegratedGpu => Flags::empty(),
        _ => mapped,
    };
    let types = memory.memory_types_as_slice();
    // Any other flag marks memory for a special purpose, which needs a feature or a usage.
    let suits = |&index: &usize| {
        let flags = types[index].property_flags;
        allowed & 1 << index != 0
            && flags.contains(required)
            && (local | mapped | cached).contains(flags)
    };
    let mut best = Vec::from_iter((0..types.len()).filter(suits));
    // The first drawback counts most. Among equals, the driver lists the faster type first.
    best.sort_by_key(|&index| {
        let has = |flag| types[index].property_flags.contains(flag);
        match usage {
            MemoryUse::Gpu => [has(Flags::HOST_VISIBLE), false],
            MemoryUse::IntegratedGpu => [!has(local), has(Flags::HOST_VISIBLE)],
            MemoryUse::CopySource => [has(local), has(cached)],
            MemoryUse::ShaderSource => [!has(local), has(cached)],
            MemoryUse::Readback => [!has(cached), has(local)],
        }
    });
    let mut heaps = ahash::AHashSet::new();
    best.retain(|&index| heaps.insert(types[index].heap_index));
    // When the GPU's memory is full, taking the BAR too would only starve the driver.
    best.truncate(if usage == MemoryUse::Gpu { 1 } else { usize::MAX });
    best
}

/// The heaps that a use takes its memory from, best first.
pub(super) fn heaps_for(memory: &PhysicalDeviceMemoryProperties, usage: MemoryUse) -> Vec<usize> {
    let best = best_types(memory, usage, u32::MAX).into_iter();
    best.map(|index| memory.memory_types[index].heap_index as usize).collect()
}

#[cfg(test)]
mod tests {
    use super::MemoryUse::*;
    use super::*;
    use crate::gpu::DeviceProfile::*;

    #[test]
    fn only_what_shaders_read_in_place_prefers_the_bar() {
        let expected: [(_, [&[usize]; 4]); 4] = [
            (Nvidia, [&[1], &[2, 4], &[4, 2], &[3, 4]]),
            (Amd, [&[0], &[1, 2], &[2, 1], &[3, 2]]),
            (Intel, [&[0], &[1], &[1], &[2]]),
            (Apple, [&[0], &[1], &[1], &[1]]),
        ];
        for (profile, types) in expected {
            let memory = profile.model().memory;
            let best = |usage| best_types(&memory, usage, u32::MAX);
            assert_eq!([Gpu, CopySource, ShaderSource, Readback].map(best), types, "{profile}");
            assert_eq!(heaps_for(&memory, Gpu), [0]);
        }
    }

    #[test]
    fn an_integrated_gpu_goes_on_to_system_memory_when_its_own_share_is_full() {
        // AMD's integrated GPUs have the same heaps as its cards.
        assert_eq!(heaps_for(&Amd.model().memory, IntegratedGpu), [0, 2, 1]);
        assert_eq!(best_types(&Apple.model().memory, IntegratedGpu, u32::MAX), [0]);
    }

    #[test]
    fn a_resource_gets_only_types_that_it_allows_and_never_a_special_one() {
        assert_eq!(best_types(&Intel.model().memory, Gpu, 0b110), [1]);
        // These are AMD's device-coherent types, and Apple's lazily allocated one.
        assert!(best_types(&Amd.model().memory, CopySource, 0b1111_0000).is_empty());
        assert!(best_types(&Apple.model().memory, Gpu, 0b1000).is_empty());
    }
}
