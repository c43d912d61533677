//! What a physical device offers, as plain data. Every choice about a device is made from this, so
//! a [profile](super::DeviceProfile) can lower it and a test can make it up.

use std::ffi::CStr;

use ash::{ext, khr, vk};

use super::Instance;
use super::instance::{API_VERSION, offers};
use super::minimum::FORMATS;

pub(super) type PortabilityFeatures = vk::PhysicalDevicePortabilitySubsetFeaturesKHR<'static>;

#[derive(Clone, Copy, Default)]
pub(super) struct Features {
    pub(super) core: vk::PhysicalDeviceFeatures,
    pub(super) v12: vk::PhysicalDeviceVulkan12Features<'static>,
    pub(super) v13: vk::PhysicalDeviceVulkan13Features<'static>,
    /// Only a device that leaves out parts of Vulkan has these, as MoltenVK's do.
    pub(super) portability: Option<PortabilityFeatures>,
}

impl Features {
    /// Links the structures, which must not have been linked before.
    pub(super) fn chain(&mut self) -> vk::PhysicalDeviceFeatures2<'_> {
        let chain = vk::PhysicalDeviceFeatures2::default()
            .features(self.core)
            .push_next(&mut self.v12)
            .push_next(&mut self.v13);
        self.portability.iter_mut().fold(chain, |chain, subset| chain.push_next(subset))
    }
}

#[derive(Clone, Default)]
pub(super) struct Capabilities {
    pub(super) name: String,
    pub(super) kind: vk::PhysicalDeviceType,
    pub(super) api_version: u32,
    /// The driver's name and version. It is empty before Vulkan 1.3, as are the features.
    pub(super) driver: String,
    pub(super) features: Features,
    pub(super) limits: vk::PhysicalDeviceLimits,
    pub(super) max_buffer_bytes: u64,
    pub(super) subgroup_operations: vk::SubgroupFeatureFlags,
    /// What the device can do with each of [`FORMATS`].
    pub(super) formats: [vk::FormatFeatureFlags; FORMATS.len()],
    pub(super) families: Vec<vk::QueueFamilyProperties>,
    pub(super) memory: vk::PhysicalDeviceMemoryProperties,
    pub(super) has_swapchains: bool,
    pub(super) reports_budget: bool,
}

impl Capabilities {
    /// # Safety
    /// The device must be one of the instance's.
    pub(super) unsafe fn query(instance: &Instance, device: vk::PhysicalDevice) -> Self {
        let instance = &instance.raw;
        // SAFETY: the caller's promise.
        let (properties, extensions, families, memory, formats) = unsafe {
            let format = |format| instance.get_physical_device_format_properties(device, format);
            (
                instance.get_physical_device_properties(device),
                instance.enumerate_device_extension_properties(device).unwrap_or_default(),
                instance.get_physical_device_queue_family_properties(device),
                instance.get_physical_device_memory_properties(device),
                FORMATS.map(|needed| format(needed.format).optimal_tiling_features),
            )
        };
        let mut found = Self {
            name: text(properties.device_name_as_c_str().ok()),
            kind: properties.device_type,
            api_version: properties.api_version,
            limits: properties.limits,
            formats,
            families,
            memory,
            has_swapchains: offers(&extensions, khr::swapchain::NAME),
            reports_budget: offers(&extensions, ext::memory_budget::NAME),
            ..Self::default()
        };
        if found.api_version < API_VERSION {
            return found;
        }

        let is_subset = offers(&extensions, khr::portability_subset::NAME);
        let mut features =
            Features { portability: is_subset.then(Default::default), ..Features::default() };
        let mut chain = features.chain();
        let mut v11 = vk::PhysicalDeviceVulkan11Properties::default();
        let mut v12 = vk::PhysicalDeviceVulkan12Properties::default();
        let mut v13 = vk::PhysicalDeviceVulkan13Properties::default();
        // SAFETY: the device knows every structure in the chains, from its version or an extension.
        unsafe {
            instance.get_physical_device_features2(device, &mut chain);
            let mut chain = vk::PhysicalDeviceProperties2::default()
                .push_next(&mut v11)
                .push_next(&mut v12)
                .push_next(&mut v13);
            instance.get_physical_device_properties2(device, &mut chain);
        }
        // The links point into this function's variables.
        let p_next = std::ptr::null_mut();
        found.features = Features {
            core: chain.features,
            v12: vk::PhysicalDeviceVulkan12Features { p_next, ..features.v12 },
            v13: vk::PhysicalDeviceVulkan13Features { p_next, ..features.v13 },
            portability: features.portability.map(|it| PortabilityFeatures { p_next, ..it }),
        };
        found.max_buffer_bytes = v13.max_buffer_size.min(v11.max_memory_allocation_size);
        found.subgroup_operations = v11.subgroup_supported_operations;
        let driver = [v12.driver_name_as_c_str(), v12.driver_info_as_c_str()];
        found.driver = driver.map(|part| text(part.ok())).join(" ").trim().into();
        found
    }
}

fn text(words: Option<&CStr>) -> String {
    words.unwrap_or_default().to_string_lossy().into_owned()
}
