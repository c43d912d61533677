//! Lists a machine's devices, and chooses one.

use ash::vk;

use super::adapter::Adapter;
use super::capabilities::Capabilities;
use super::loader::changing_lists;
use super::{Gpu, GpuOptions, Instance, OptionalFeature, Surface};
use crate::error::{Error, Result};

/// One of the devices that Vulkan lists.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// The device's name, as its driver gives it.
    pub name: String,
    /// Whether it is discrete, integrated, a CPU or something else.
    pub kind: vk::PhysicalDeviceType,
    /// The driver's name and version. It is empty for a device without Vulkan 1.3.
    pub driver: String,
    /// The device's version of Vulkan, as [`vk::make_api_version`] packs it.
    pub api_version: u32,
    /// What the device lacks, if it will not do.
    pub refusal: Option<String>,
    /// Whether it is the one that [`Gpu::new`] opens with the same options.
    pub is_chosen: bool,
    /// The optional features that Farfield would use.
    pub features: Vec<OptionalFeature>,
    /// The device's own limits, whatever the options.
    pub limits: vk::PhysicalDeviceLimits,
    /// The device's own queue families.
    pub queue_families: Vec<vk::QueueFamilyProperties>,
    /// The device's own heaps and types of memory.
    pub memory: vk::PhysicalDeviceMemoryProperties,
}

impl Gpu {
    /// Describes every device, and says whether it will do for drawing off-screen. None is opened.
    ///
    /// # Errors
    /// If there is no driver, or no validation layer when one is asked for.
    pub fn devices(options: &GpuOptions) -> Result<Vec<DeviceInfo>> {
        let instance = Instance::new(options.validate, &[])?;
        let candidates = candidates(&instance, None, options)?;
        let chosen = choose(&candidates, options.device.as_deref()).ok().map(|it| it.raw);
        let describe = |Candidate { offered, adapter }| {
            let uses =
                |feature: &OptionalFeature| adapter.as_ref().is_ok_and(|it| it.uses(*feature));
            DeviceInfo {
                name: offered.name,
                kind: offered.kind,
                driver: offered.driver,
                api_version: offered.api_version,
                is_chosen: adapter.as_ref().is_ok_and(|it| Some(it.raw) == chosen),
                features: OptionalFeature::ALL.iter().copied().filter(uses).collect(),
                refusal: adapter.err(),
                limits: offered.limits,
                queue_families: offered.families,
                memory: offered.memory,
            }
        };
        Ok(candidates.into_iter().map(describe).collect())
    }
}

struct Candidate {
    offered: Capabilities,
    /// How the device would be used, or what it lacks.
    adapter: Result<Adapter, String>,
}

/// The device that the options ask for, which can draw to the surface if there is one.
pub(super) fn chosen_adapter(
    instance: &Instance,
    surface: Option<&Surface>,
    options: &GpuOptions,
) -> Result<Adapter> {
    choose(&candidates(instance, surface, options)?, options.device.as_deref()).cloned()
}

fn candidates(
    instance: &Instance,
    surface: Option<&Surface>,
    options: &GpuOptions,
) -> Result<Vec<Candidate>> {
    // SAFETY: the instance is alive.
    let listed = changing_lists(|| unsafe { instance.raw.enumerate_physical_devices() });
    let devices = listed.unwrap_or_default();
    if devices.is_empty() {
        return Err(Error::NoDriver("the loader lists no device".into()));
    }
    let examine = |raw| {
        // SAFETY: the instance listed the device.
        let offered = unsafe { Capabilities::query(instance, raw) };
        Candidate { adapter: Adapter::new(raw, offered.clone(), surface, options), offered }
    };
    Ok(devices.into_iter().map(examine).collect())
}

/// The fastest kind of device that will do, among those that `wanted` names.
fn choose<'a>(candidates: &'a [Candidate], wanted: Option<&str>) -> Result<&'a Adapter> {
    use vk::PhysicalDeviceType as Kind;
    let by_speed = [Kind::DISCRETE_GPU, Kind::INTEGRATED_GPU, Kind::VIRTUAL_GPU, Kind::OTHER];
    let words = wanted.unwrap_or_default();
    let is_named = |it: &&Candidate| it.offered.name.to_lowercase().contains(&words.to_lowercase());
    // A number of three digits or more is a model's, such as 4070.
    let mut named = match words.parse::<usize>() {
        Ok(index) if index < 100 => Vec::from_iter(candidates.get(index)),
        _ => Vec::from_iter(candidates.iter().filter(is_named)),
    };
    if named.is_empty() {
        let all =
            candidates.iter().enumerate().map(|(at, it)| format!("{at} ({})", it.offered.name));
        let listed = Vec::from_iter(all).join(", ");
        return Err(Error::UnknownDevice { wanted: words.into(), listed });
    }
    named.sort_by_key(|it| by_speed.iter().take_while(|&&kind| kind != it.offered.kind).count());
    named.iter().find_map(|it| it.adapter.as_ref().ok()).ok_or_else(|| {
        let refusals = named.iter().filter_map(|it| it.adapter.as_ref().err().map(String::as_str));
        Error::NoSuitableDevice(Vec::from_iter(refusals).join("; "))
    })
}

#[cfg(test)]
mod tests {
    use vk::PhysicalDeviceType as Kind;

    use super::*;
    use crate::gpu::adapter::tests::ample_device;

    #[test]
    fn the_fastest_usable_device_is_chosen_among_those_that_are_named() {
        let candidates = [
            ("llvmpipe (LLVM 15)", Kind::CPU, vk::API_VERSION_1_3),
            ("Intel Graphics", Kind::INTEGRATED_GPU, vk::API_VERSION_1_3),
            ("GeForce GTX 660", Kind::DISCRETE_GPU, vk::API_VERSION_1_2),
            ("GeForce RTX 4070", Kind::DISCRETE_GPU, vk::API_VERSION_1_3),
        ]
        .map(|(name, kind, api_version)| {
            let offered = Capabilities { name: name.into(), kind, api_version, ..ample_device() };
            let (raw, options) = (vk::PhysicalDevice::null(), GpuOptions::default());
            Candidate { adapter: Adapter::new(raw, offered.clone(), None, &options), offered }
        });
        let outcome = |candidates, wanted| {
            choose(candidates, wanted).map_or_else(|error| error.to_string(), |it| it.name.clone())
        };
        assert_eq!(outcome(&candidates[..3], None), "Intel Graphics");
        for (wanted, words) in [
            (None, "RTX 4070"),
            (Some("0"), "llvmpipe"),
            (Some("INTEL"), "Intel Graphics"),
            (Some("geforce"), "RTX 4070"),
            (Some("4070"), "RTX 4070"),
            (Some("2"), "GeForce GTX 660 lacks Vulkan 1.3 (it has 1.2)"),
            (Some("4"), "no Vulkan device matches \"4\""),
            (Some("radeon"), "0 (llvmpipe (LLVM 15)), 1 (Intel Graphics)"),
        ] {
            let outcome = outcome(&candidates, wanted);
            assert!(outcome.contains(words), "{wanted:?}: {outcome}");
        }
    }
}
