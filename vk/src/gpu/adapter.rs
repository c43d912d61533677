//! Chooses a physical device, and enables the features that the renderer uses.

use std::ffi::CStr;

use ash::{ext, khr, vk};
use glam::UVec2;

use super::instance::offers;
use super::{GpuOptions, Instance, OptionalFeature, Surface};
use crate::error::{Error, Result};

/// A device must let one shader use at least this many images, and this many storage buffers.
const STAGE_DESCRIPTORS: u32 = 16;

#[derive(Default)]
struct Features {
    core: vk::PhysicalDeviceFeatures,
    v12: vk::PhysicalDeviceVulkan12Features<'static>,
    v13: vk::PhysicalDeviceVulkan13Features<'static>,
}

/// What the family of the queue that draws must do.
pub(super) const DRAWING: vk::QueueFlags =
    vk::QueueFlags::from_raw(vk::QueueFlags::GRAPHICS.as_raw() | vk::QueueFlags::COMPUTE.as_raw());

/// The features that the renderer cannot work without, each with its name for error messages.
fn required<'a>(
    core: &'a mut vk::PhysicalDeviceFeatures,
    v12: &'a mut vk::PhysicalDeviceVulkan12Features,
    v13: &'a mut vk::PhysicalDeviceVulkan13Features,
) -> impl Iterator<Item = (&'static str, &'a mut vk::Bool32)> {
    [
        ("multi-draw indirect", &mut core.multi_draw_indirect),
        ("a first instance in indirect draws", &mut core.draw_indirect_first_instance),
        ("depth clamping", &mut core.depth_clamp),
        ("buffer device addresses", &mut v12.buffer_device_address),
        ("scalar block layout", &mut v12.scalar_block_layout),
        ("timeline semaphores", &mut v12.timeline_semaphore),
        ("dynamic rendering", &mut v13.dynamic_rendering),
        ("synchronization2", &mut v13.synchronization2),
        ("maintenance4", &mut v13.maintenance4),
    ]
    .into_iter()
}

impl Features {
    fn chain(&mut self) -> vk::PhysicalDeviceFeatures2<'_> {
        vk::PhysicalDeviceFeatures2::default()
            .features(self.core)
            .push_next(&mut self.v12)
            .push_next(&mut self.v13)
    }
}

/// A suitable physical device, and its capabilities.
#[derive(Clone)]
pub(crate) struct Adapter {
    pub(crate) raw: vk::PhysicalDevice,
    pub(crate) name: String,
    pub(crate) is_software: bool,
    pub(crate) limits: vk::PhysicalDeviceLimits,
    /// The queue families for graphics and for uploads, which may be the same.
    pub(crate) families: [u32; 2],
    /// The number of valid bits in the graphics queue's timestamps. Zero if it has no timestamps.
    pub(crate) timestamp_bits: u32,
    pub(crate) indirect_count: bool,
    pub(crate) anisotropy: bool,
    /// Whether BC textures can be sampled as they are.
    pub(crate) bc_textures: bool,
    /// Whether the driver tells how much memory the process may use.
    pub(super) reports_budget: bool,
    /// A cap on the memory budget.
    pub(super) max_memory_bytes: Option<u64>,
    pub(crate) max_buffer_bytes: u64,
    pub(super) extensions: Vec<&'static CStr>,
    /// The rank of the device's type. A lower rank is a faster type.
    rank: usize,
}

impl Adapter {
    pub(super) fn choose(
        instance: &Instance,
        surface: Option<&Surface>,
        options: &GpuOptions,
    ) -> Result<Self> {
        // SAFETY: the instance is alive.
        let devices = unsafe { instance.raw.enumerate_physical_devices() }.unwrap_or_default();
        let (mut suitable, mut refusals) = (Vec::new(), Vec::new());
        for device in devices {
            match Self::examine(instance, device, surface, options) {
                Ok(adapter) => suitable.push(adapter),
                Err(refusal) => refusals.push(refusal),
            }
        }
        suitable.into_iter().min_by_key(|adapter| adapter.rank).ok_or_else(|| match &refusals[..] {
            [] => Error::NoDriver("the loader lists no device".into()),
            _ => Error::NoSuitableDevice(refusals.join("; ")),
        })
    }

    /// Describes a device, or says what it lacks.
    pub(super) fn examine(
        instance: &Instance,
        raw: vk::PhysicalDevice,
        surface: Option<&Surface>,
        options: &GpuOptions,
    ) -> Result<Self, String> {
        // SAFETY: the instance listed the device.
        let (properties, families, offered) = unsafe {
            (
                instance.raw.get_physical_device_properties(raw),
                instance.raw.get_physical_device_queue_family_properties(raw),
                instance.raw.enumerate_device_extension_properties(raw).unwrap_or_default(),
            )
        };
        let name =
            properties.device_name_as_c_str().unwrap_or_default().to_string_lossy().into_owned();
        let lacks = |what| format!("{name} lacks {what}");
        if properties.api_version < vk::API_VERSION_1_3 {
            return Err(lacks("Vulkan 1.3"));
        }
        let mut features = Features::default();
        let mut chain = features.chain();
        let mut newer = vk::PhysicalDeviceMaintenance4Properties::default();
        // SAFETY: the device has Vulkan 1.3, so it knows every structure in the chains.
        unsafe {
            instance.raw.get_physical_device_features2(raw, &mut chain);
            let mut chain = vk::PhysicalDeviceProperties2::default().push_next(&mut newer);
            instance.raw.get_physical_device_properties2(raw, &mut chain);
        }
        features.core = chain.features;
        let Features { core, v12, v13 } = &mut features;
        if let Some((what, _)) = required(core, v12, v13).find(|(_, has)| **has == vk::FALSE) {
            return Err(lacks(what));
        }

        let mut limits = properties.limits;
        let images = limits.max_per_stage_descriptor_sampled_images;
        let buffers = limits.max_per_stage_descriptor_storage_buffers;
        if images.min(limits.max_per_stage_descriptor_samplers).min(buffers) < STAGE_DESCRIPTORS {
            return Err(lacks("room for 16 images and 16 buffers in a shader"));
        }
        limits.max_color_attachments =
            limits.max_color_attachments.min(options.max_color_attachments.unwrap_or(u32::MAX));

        let presents = |family| {
            // SAFETY: the family exists, and the surface is of the same instance.
            let query = |surface: &Surface| unsafe {
                surface.functions.get_physical_device_surface_support(raw, family, surface.raw)
            };
            surface.is_none_or(|surface| {
                offers(&offered, khr::swapchain::NAME) && query(surface) == Ok(true)
            })
        };
        let (graphics, graphics_family) = (0..)
            .zip(&families)
            .find(|(index, family)| family.queue_flags.contains(DRAWING) && presents(*index))
            .ok_or_else(|| lacks("a queue that can draw to the target"))?;
        let uses = |feature, has| has == vk::TRUE && options.allows(feature);
        let transfer = families.iter().position(is_copy_engine);
        let transfer = transfer.filter(|_| options.allows(OptionalFeature::UploadQueue));

        use vk::PhysicalDeviceType as Kind;
        let by_speed = [Kind::DISCRETE_GPU, Kind::INTEGRATED_GPU, Kind::VIRTUAL_GPU, Kind::OTHER];
        let is_software = properties.device_type == Kind::CPU;
        let wanted =
            [(khr::swapchain::NAME, surface.is_some()), (khr::portability_subset::NAME, true)];
        Ok(Self {
            raw,
            is_software,
            limits,
            families: [graphics, transfer.map_or(graphics, |family| family as u32)],
            timestamp_bits: graphics_family.timestamp_valid_bits,
            indirect_count: uses(OptionalFeature::IndirectCount, features.v12.draw_indirect_count),
            anisotropy: uses(OptionalFeature::Anisotropy, features.core.sampler_anisotropy),
            bc_textures: uses(OptionalFeature::BcTextures, features.core.texture_compression_bc),
            reports_budget: offers(&offered, ext::memory_budget::NAME),
            max_memory_bytes: options.max_memory_bytes,
            max_buffer_bytes: newer.max_buffer_size,
            extensions: wanted
                .iter()
                .filter(|(name, used)| *used && offers(&offered, name))
                .map(|pair| pair.0)
                .collect(),
            rank: by_speed
                .iter()
                .position(|&kind| kind == properties.device_type)
                .unwrap_or(by_speed.len()),
            name,
        })
    }

    /// Refuses a picture that the device cannot draw.
    pub(crate) fn check_size(&self, size: UVec2) -> Result<()> {
        let limits = &self.limits;
        let most = limits
            .max_image_dimension2_d
            .min(limits.max_framebuffer_width)
            .min(limits.max_framebuffer_height);
        (size.min_element() > 0 && size.max_element() <= most).then_some(()).ok_or_else(|| {
            Error::OutOfRange(format!(
                "a picture of {}x{} cannot be drawn: each side must be from 1 to {most}",
                size.x, size.y
            ))
        })
    }

    /// The queue families that are in use, each once.
    pub(crate) fn distinct_families(&self) -> &[u32] {
        &self.families[..if self.families[0] == self.families[1] { 1 } else { 2 }]
    }

    pub(super) fn enable_features(
        &self,
        core: &mut vk::PhysicalDeviceFeatures,
        v12: &mut vk::PhysicalDeviceVulkan12Features,
        v13: &mut vk::PhysicalDeviceVulkan13Features,
    ) {
        required(core, v12, v13).for_each(|(_, enabled)| *enabled = vk::TRUE);
        core.sampler_anisotropy |= vk::Bool32::from(self.anisotropy);
        core.texture_compression_bc |= vk::Bool32::from(self.bc_textures);
        v12.draw_indirect_count |= vk::Bool32::from(self.indirect_count);
    }

    pub(super) fn open(&self, instance: &Instance) -> Result<ash::Device> {
        let mut features = Features::default();
        self.enable_features(&mut features.core, &mut features.v12, &mut features.v13);
        let mut chain = features.chain();
        let queue = |&family| {
            vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&[1.0])
        };
        let queues: Vec<_> = self.distinct_families().iter().map(queue).collect();
        let extensions: Vec<_> = self.extensions.iter().map(|name| name.as_ptr()).collect();
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&extensions)
            .push_next(&mut chain);
        // SAFETY: `examine` found each feature, extension and family on this device.
        Ok(unsafe { instance.raw.create_device(self.raw, &info, None) }?)
    }
}

/// Whether a queue family can only copy, and so runs in parallel with drawing.
fn is_copy_engine(family: &vk::QueueFamilyProperties) -> bool {
    family.queue_flags & !vk::QueueFlags::SPARSE_BINDING == vk::QueueFlags::TRANSFER
        && copies_any_rows(family)
}

pub(super) fn copies_any_rows(family: &vk::QueueFamilyProperties) -> bool {
    family.queue_flags.intersects(DRAWING | vk::QueueFlags::TRANSFER)
        && family.min_image_transfer_granularity == vk::Extent3D { width: 1, height: 1, depth: 1 }
}
