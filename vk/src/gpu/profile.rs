//! What four common GPUs offer, so that another device can stand in for them.
//!
//! `docs/devices.md` names the reports that the figures come from.

use std::fmt;

use ash::vk::{self, QueueFlags as Queue};

use super::capabilities::Capabilities;
use super::families::{DRAWING, speciality};

/// A common kind of GPU. Under a profile, Farfield uses only the features, limits, queue families
/// and memory that both the real device and that GPU have. A profile adds nothing to a device, and
/// does not imitate a GPU's speed or its driver's faults.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DeviceProfile {
    /// A GeForce GTX 1660 on Windows.
    Nvidia,
    /// A Radeon RX 6600 on Windows, without resizable BAR.
    Amd,
    /// The integrated graphics of an Alder Lake processor, with Mesa's driver.
    Intel,
    /// An Apple M1, with MoltenVK.
    Apple,
}

/// The figures of a profile's GPU. All four have anisotropic filtering, BC textures and every
/// feature and format that is required.
pub(super) struct Model {
    indirect_count: bool,
    image_side: u32,
    image_layers: u32,
    uniform_buffer_bytes: u32,
    allocations: u32,
    stage_samplers: u32,
    stage_images: u32,
    stage_storage_buffers: u32,
    work_groups: [u32; 3],
    indirect_draws: u32,
    pub(super) families: Vec<vk::QueueFamilyProperties>,
    pub(super) memory: vk::PhysicalDeviceMemoryProperties,
}

/// All four have these.
const COLOR_ATTACHMENTS: u32 = 8;
const ANISOTROPY: f32 = 16.0;

impl DeviceProfile {
    /// Every profile.
    pub const ALL: &[Self] = &[Self::Nvidia, Self::Amd, Self::Intel, Self::Apple];

    pub(super) fn model(self) -> Model {
        let (copy, sparse) = (Queue::TRANSFER, Queue::SPARSE_BINDING);
        match self {
            Self::Nvidia => Model {
                indirect_count: true,
                image_side: 32_768,
                image_layers: 2048,
                uniform_buffer_bytes: 65_536,
                allocations: 4096,
                stage_samplers: 1 << 20,
                stage_images: 1 << 20,
                stage_storage_buffers: 1 << 20,
                work_groups: [i32::MAX as u32, 65_535, 65_535],
                indirect_draws: u32::MAX,
                families: vec![
                    family(DRAWING | copy | sparse, 64),
                    family(copy | sparse, 64),
                    family(Queue::COMPUTE | copy | sparse, 64),
                    family(Queue::VIDEO_DECODE_KHR | copy | sparse, 32),
                ],
                memory: memory(
                    &[6_271_533_056, 8_565_002_240, 224_395_264],
                    &[(1, 0x0), (0, 0x1), (1, 0x6), (1, 0xe), (2, 0x7)],
                ),
            },
            Self::Amd => Model {
                indirect_count: true,
                image_side: 16_384,
                image_layers: 8192,
                uniform_buffer_bytes: u32::MAX,
                allocations: 4096,
                stage_samplers: u32::MAX,
                stage_images: u32::MAX,
                stage_storage_buffers: u32::MAX,
                work_groups: [65_535; 3],
                indirect_draws: u32::MAX,
                families: vec![
                    family(DRAWING | copy | sparse, 64),
                    family(Queue::COMPUTE | copy | sparse, 64),
                    family(copy | sparse, 64).min_image_transfer_granularity(vk::Extent3D {
                        width: 16,
                        height: 16,
                        depth: 8,
                    }),
                ],
                memory: memory(
                    &[8_304_721_920, 16_852_713_472, 268_435_456],
                    &[
                        (0, 0x1),
                        (1, 0x6),
                        (2, 0x7),
                        (1, 0xe),
                        (0, 0xc1),
                        (1, 0xc6),
                        (2, 0xc7),
                        (1, 0xce),
                    ],
                ),
            },
            Self::Intel => Model {
                indirect_count: true,
                image_side: 16_384,
                image_layers: 2048,
                uniform_buffer_bytes: 1 << 30,
                allocations: u32::MAX,
                stage_samplers: 65_535,
                stage_images: 65_535,
                stage_storage_buffers: 65_535,
                work_groups: [65_535; 3],
                indirect_draws: u32::MAX,
                families: vec![family(DRAWING | copy, 36)],
                memory: memory(&[12_274_556_928], &[(0, 0x1), (0, 0x7), (0, 0xf)]),
            },
            Self::Apple => Model {
                indirect_count: false,
                image_side: 16_384,
                image_layers: 2048,
                uniform_buffer_bytes: u32::MAX,
                allocations: 1 << 30,
                stage_samplers: 16,
                stage_images: 256,
                stage_storage_buffers: 31,
                work_groups: [1 << 30; 3],
                indirect_draws: 1 << 30,
                families: vec![family(DRAWING | copy, 64); 4],
                memory: memory(&[16 << 30], &[(0, 0x1), (0, 0xf), (0, 0xb), (0, 0x11)]),
            },
        }
    }

    /// Takes from a device what this profile's GPU does not have. The allocator sees to memory.
    pub(super) fn mask(self, device: &mut Capabilities) {
        let (model, limits) = (self.model(), &mut device.limits);
        device.features.v12.draw_indirect_count &= vk::Bool32::from(model.indirect_count);
        let counts = limits.max_compute_work_group_count.iter_mut().zip(model.work_groups);
        let others = [
            (&mut limits.max_image_dimension2_d, model.image_side),
            (&mut limits.max_framebuffer_width, model.image_side),
            (&mut limits.max_framebuffer_height, model.image_side),
            (&mut limits.max_image_array_layers, model.image_layers),
            (&mut limits.max_uniform_buffer_range, model.uniform_buffer_bytes),
            (&mut limits.max_memory_allocation_count, model.allocations),
            (&mut limits.max_per_stage_descriptor_samplers, model.stage_samplers),
            (&mut limits.max_per_stage_descriptor_sampled_images, model.stage_images),
            (&mut limits.max_per_stage_descriptor_storage_buffers, model.stage_storage_buffers),
            (&mut limits.max_draw_indirect_count, model.indirect_draws),
            (&mut limits.max_color_attachments, COLOR_ATTACHMENTS),
        ];
        counts.chain(others).for_each(|(limit, most)| *limit = most.min(*limit));
        limits.max_sampler_anisotropy = limits.max_sampler_anisotropy.min(ANISOTROPY);

        // A family keeps its index, since that is how Vulkan knows it.
        for family in &mut device.families {
            let work = speciality(family);
            let twin = model.families.iter().find(|it| work.is_some() && speciality(it) == work);
            let twin = twin.copied().unwrap_or_default();
            family.queue_flags &= twin.queue_flags;
            family.timestamp_valid_bits =
                family.timestamp_valid_bits.min(twin.timestamp_valid_bits);
            if twin.min_image_transfer_granularity.width != 1 {
                family.min_image_transfer_granularity = twin.min_image_transfer_granularity;
            }
        }
    }
}

impl fmt::Display for DeviceProfile {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Nvidia => "nvidia",
            Self::Amd => "amd",
            Self::Intel => "intel",
            Self::Apple => "apple",
        })
    }
}

fn family(flags: Queue, timestamp_bits: u32) -> vk::QueueFamilyProperties {
    vk::QueueFamilyProperties::default()
        .queue_flags(flags)
        .timestamp_valid_bits(timestamp_bits)
        .min_image_transfer_granularity(vk::Extent3D { width: 1, height: 1, depth: 1 })
}

/// Each type is its heap and its flags, as `vulkaninfo` prints them: 0x1 is device-local, 0x2
/// host-visible, 0x4 coherent and 0x8 cached.
fn memory(heap_bytes: &[u64], types: &[(u32, u32)]) -> vk::PhysicalDeviceMemoryProperties {
    let heaps = heap_bytes.iter().map(|&bytes| vk::MemoryHeap::default().size(bytes));
    let types = types.iter().map(|&(heap_index, flags)| vk::MemoryType {
        property_flags: vk::MemoryPropertyFlags::from_raw(flags),
        heap_index,
    });
    vk::PhysicalDeviceMemoryProperties::default()
        .memory_heaps(&Vec::from_iter(heaps))
        .memory_types(&Vec::from_iter(types))
}
