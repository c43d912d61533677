//! `farfield devices`: whether each Vulkan device will do, and why not.

use farfield_vk::ash::vk;
use farfield_vk::{DeviceInfo, Gpu};
use serde_json::{Value, json};

use crate::device_args::DeviceArgs;
use crate::output::{print, tell};

#[derive(clap::Args)]
pub struct Args {
    /// Print the list as JSON
    #[arg(long)]
    json: bool,
    /// Add each device's queue families, memory and limits
    #[arg(long, conflicts_with = "json")]
    limits: bool,
    #[command(flatten)]
    device: DeviceArgs,
}

impl Args {
    pub fn run(self) -> anyhow::Result<()> {
        let options = self.device.options();
        let devices = Gpu::devices(&options)?;
        if let Some(name) = options.device.filter(|_| !devices.iter().any(|it| it.is_chosen)) {
            tell!("warning: --gpu {name} names no device that will do");
        }
        let mut numbered = devices.iter().enumerate();
        if self.json {
            let list = Value::from_iter(numbered.map(|(index, device)| as_json(index, device)));
            return print(serde_json::to_string_pretty(&list)?);
        }
        numbered.try_for_each(|(index, device)| {
            print(summary(index, device))?;
            if self.limits { print(limits(device)) } else { Ok(()) }
        })
    }
}

fn as_json(index: usize, device: &DeviceInfo) -> Value {
    json!({
        "index": index,
        "name": device.name,
        "usable": device.refusal.is_none(),
        "reason": device.refusal,
        "chosen": device.is_chosen,
        "type": kind(device),
        "driver": device.driver,
        "vulkan": version(device),
        "features": features(device),
    })
}

fn summary(index: usize, device: &DeviceInfo) -> String {
    let verdict = match (&device.refusal, features(device).join(", ")) {
        (Some(refusal), _) => format!("Will not do: {refusal}"),
        (None, features) if features.is_empty() => "Will do, with no optional feature".into(),
        (None, features) => format!("Will do, with {features}"),
    };
    let facts = format!("{}, Vulkan {}, {}", kind(device), version(device), device.driver);
    let chosen = if device.is_chosen { " [chosen]" } else { "" };
    format!("{index}: {}{chosen}\n   {}\n   {verdict}", device.name, facts.trim_end_matches(", "))
}

fn limits(device: &DeviceInfo) -> String {
    let families = device.queue_families.iter().enumerate().map(|(index, it)| {
        let vk::Extent3D { width, height, depth } = it.min_image_transfer_granularity;
        format!(
            "queue family {index}: {} of {:?}, {} bits of time, copies in {width}x{height}x{depth}",
            it.queue_count, it.queue_flags, it.timestamp_valid_bits
        )
    });
    let heaps = device.memory.memory_heaps_as_slice().iter().enumerate();
    let heaps =
        heaps.map(|(index, it)| format!("heap {index}: {} MiB {:?}", it.size >> 20, it.flags));
    let types = device.memory.memory_types_as_slice().iter().enumerate().map(|(index, it)| {
        format!("memory type {index}: heap {} {:?}", it.heap_index, it.property_flags)
    });
    let lines = families.chain(heaps).chain(types).chain([format!("{:#?}", device.limits)]);
    format!("   {}", Vec::from_iter(lines).join("\n").replace('\n', "\n   "))
}

fn kind(device: &DeviceInfo) -> &'static str {
    match device.kind {
        vk::PhysicalDeviceType::DISCRETE_GPU => "discrete",
        vk::PhysicalDeviceType::INTEGRATED_GPU => "integrated",
        vk::PhysicalDeviceType::VIRTUAL_GPU => "virtual",
        vk::PhysicalDeviceType::CPU => "software",
        _ => "other",
    }
}

fn version(device: &DeviceInfo) -> String {
    let parts = [vk::api_version_major, vk::api_version_minor, vk::api_version_patch];
    parts.map(|part| part(device.api_version).to_string()).join(".")
}

fn features(device: &DeviceInfo) -> Vec<String> {
    device.features.iter().map(ToString::to_string).collect()
}
