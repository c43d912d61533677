//! A grid of light probes as an image, laid out as `ambient.glsl` reads it.

use std::sync::Arc;

use ash::vk;
use farfield_core::light::{Harmonics, ProbeGrid};
use glam::{UVec2, UVec3};
use half::f16;

use super::TextureArray;
use crate::error::Result;
use crate::gpu::Device;
use crate::gpu::memory::Image;
use crate::scene::records::HARMONICS;

/// Uploads the grid, and returns its image and the number of bytes sent. Without a grid, the image
/// is a placeholder that is never read.
pub(super) fn upload(device: &Arc<Device>, grid: Option<&ProbeGrid>) -> Result<(Arc<Image>, u64)> {
    let dark = [Harmonics::default()];
    let (counts, probes) = grid.map_or((UVec3::ONE, &dark[..]), |it| (it.counts(), it.probes()));
    let terms = probes.chunks(counts.x as usize).flat_map(|row| {
        (0..HARMONICS).flat_map(move |term| row.iter().map(move |probe| probe.0[term]))
    });
    let halves = terms.flat_map(|color| color.extend(0.0).to_array().map(f16::from_f32));
    let size = UVec2::new(HARMONICS as u32 * counts.x, counts.z);
    let format = vk::Format::R16G16B16A16_SFLOAT;
    TextureArray { name: "probe_layers", format, size, count: counts.y }
        .upload(device, &Vec::from_iter(halves.flat_map(f16::to_ne_bytes)))
}
