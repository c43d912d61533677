//! The least that a device must offer: features, limits and formats.

use ash::vk::{self, Format, FormatFeatureFlags as Can};

use super::capabilities::{Capabilities, Features};
use super::instance::API_VERSION;

/// The most textures that one shader samples, from both descriptor sets. Metal allows no more.
pub(crate) const STAGE_TEXTURES: u32 = 16;
/// The most storage buffers in one shader. Vulkan promises only 4.
const STAGE_STORAGE_BUFFERS: u32 = 16;

/// A format, and what the renderer does with it.
#[derive(Clone, Copy)]
pub(super) struct NeededFormat {
    pub(super) format: Format,
    name: &'static str,
    features: Can,
}

const FILTERED: Can = both(Can::SAMPLED_IMAGE, Can::SAMPLED_IMAGE_FILTER_LINEAR);
const COLOR_TARGET: Can = both(Can::SAMPLED_IMAGE, Can::COLOR_ATTACHMENT);
const BLENDED_TARGET: Can = both(both(COLOR_TARGET, FILTERED), Can::COLOR_ATTACHMENT_BLEND);
/// A sampler that compares depths may filter them, whatever the format's features.
const DEPTH_TARGET: Can = both(Can::SAMPLED_IMAGE, Can::DEPTH_STENCIL_ATTACHMENT);

const fn both(one: Can, other: Can) -> Can {
    Can::from_raw(one.as_raw() | other.as_raw())
}

macro_rules! formats {
    ($($format:ident: $features:expr,)*) => {
        [$(NeededFormat { format: Format::$format, name: stringify!($format), features: $features }),*]
    };
}

/// Vulkan promises all of these but drawing to `D32_SFLOAT`. A portability driver need not keep
/// such promises. The BC formats come with their feature.
pub(super) const FORMATS: [NeededFormat; 10] = formats! {
    R8_UNORM: BLENDED_TARGET,
    R8G8B8A8_UNORM: FILTERED,
    R8G8B8A8_SRGB: BLENDED_TARGET,
    R16G16B16A16_SFLOAT: BLENDED_TARGET,
    R32_UINT: COLOR_TARGET,
    R32G32_UINT: COLOR_TARGET,
    R32G32B32A32_UINT: COLOR_TARGET,
    R32G32B32A32_SFLOAT: Can::SAMPLED_IMAGE,
    D16_UNORM: DEPTH_TARGET,
    D32_SFLOAT: DEPTH_TARGET,
};

/// The features that the renderer cannot work without, each with its name for error messages.
pub(super) fn required_features<'a>(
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

/// Everything that a device would need and does not have.
pub(super) fn lacks(device: &Capabilities) -> Vec<String> {
    if device.api_version < API_VERSION {
        let version = device.api_version;
        let (major, minor) = (vk::api_version_major(version), vk::api_version_minor(version));
        return vec![format!("Vulkan 1.3 (it has {major}.{minor})")];
    }
    let Features { mut core, mut v12, mut v13, portability } = device.features;
    let features = required_features(&mut core, &mut v12, &mut v13);
    let mut lacks =
        Vec::from_iter(features.filter(|(_, has)| **has == vk::FALSE).map(|it| it.0.to_owned()));
    // Shadow maps need it. The renderer uses nothing else that the portability subset may leave out.
    if portability.is_some_and(|subset| subset.mutable_comparison_samplers == vk::FALSE) {
        lacks.push("comparison samplers in descriptor sets".into());
    }

    // Compute shaders have the subgroup operations on every device.
    if !device.subgroup_operations.contains(vk::SubgroupFeatureFlags::BALLOT) {
        lacks.push("subgroup ballots".into());
    }

    let limits = &device.limits;
    for (what, has, needed) in [
        ("samplers", limits.max_per_stage_descriptor_samplers, STAGE_TEXTURES),
        ("images", limits.max_per_stage_descriptor_sampled_images, STAGE_TEXTURES),
        ("storage buffers", limits.max_per_stage_descriptor_storage_buffers, STAGE_STORAGE_BUFFERS),
    ] {
        if has < needed {
            lacks.push(format!("room for {needed} {what} in a shader (it has {has})"));
        }
    }
    for (needed, has) in FORMATS.iter().zip(device.formats) {
        if !has.contains(needed.features) {
            lacks.push(format!("full support for the format {}", needed.name));
        }
    }
    lacks
}

#[cfg(test)]
mod tests;
