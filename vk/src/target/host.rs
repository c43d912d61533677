//! A host's own attachments.

use std::cell::Cell;

use ash::vk::{self, Format};
use glam::UVec2;

use super::output::{ColorEncoding, OutputDesc, OutputImages};
use crate::error::{Error, Result};
use crate::gpu::Device;
use crate::gpu::memory::extent;
use crate::gpu::tracking::{Access, AccessHistory};

const DEPTH_FORMATS: [Format; 6] = [
    Format::D32_SFLOAT,
    Format::D32_SFLOAT_S8_UINT,
    Format::X8_D24_UNORM_PACK32,
    Format::D24_UNORM_S8_UINT,
    Format::D16_UNORM,
    Format::D16_UNORM_S8_UINT,
];

/// The attachments in which [`Renderer::record`](crate::Renderer::record) leaves a picture. Start
/// with [`new`](Self::new) and set the fields.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct HostTarget {
    /// The colour view, which must be in `COLOR_ATTACHMENT_OPTIMAL`, and its format. A
    /// floating-point format gets linear values, and an sRGB or `UNORM` format gets sRGB-encoded
    /// values. Alpha is 1.
    pub color: (vk::ImageView, Format),
    /// The depth view, which must be in `DEPTH_STENCIL_ATTACHMENT_OPTIMAL`, and its format. It gets
    /// the depth of the solid surfaces under [`clip_from_world`](crate::clip_from_world), and 0 for
    /// the sky. That depth is reversed, so a floating-point format is best. Stencil is left alone.
    /// Default: none.
    pub depth: Option<(vk::ImageView, Format)>,
    /// The rectangle that the picture is stretched over. Texels outside it are left alone.
    pub area: vk::Rect2D,
    /// The sample count of both views. All samples of a pixel get the same colour and depth.
    /// Default: one.
    pub samples: vk::SampleCountFlags,
    /// Whether the colour is tone mapped. If not, it is linear HDR: light times the environment's
    /// exposure, up to 10,000, which needs a floating-point format. Default: on.
    pub tone_map: bool,
}

impl HostTarget {
    /// A target for tone-mapped colour with no depth, which covers the whole of a view of this
    /// size.
    pub fn new(view: vk::ImageView, format: Format, size: UVec2) -> Self {
        let (area, samples) = (extent(size).into(), vk::SampleCountFlags::TYPE_1);
        Self { color: (view, format), depth: None, area, samples, tone_map: true }
    }

    pub(crate) fn output(&self, device: &Device) -> Result<OutputImages> {
        let Self { color: (view, format), depth, area, samples, tone_map } = *self;
        let (depth, depth_format) = depth.unzip();
        let desc = OutputDesc { format, depth: depth_format, samples, tone_map };
        let size = UVec2::new(area.extent.width, area.extent.height);
        device.adapter.check_size(size)?;
        let refusal = match ColorEncoding::of(format) {
            None => format!("a picture cannot be stored as format {}", format.as_raw()),
            Some(ColorEncoding::Srgb | ColorEncoding::Unorm) if !tone_map => {
                "a picture that is not tone mapped needs a format of floats".into()
            }
            _ if depth_format.is_some_and(|format| !DEPTH_FORMATS.contains(&format)) => {
                "the depth's format has no depth".into()
            }
            _ if !samples.as_raw().is_power_of_two() => "a target has one count of samples".into(),
            _ if area.offset.x.min(area.offset.y) < 0 => {
                "the area starts outside the target".into()
            }
            _ => {
                return Ok(OutputImages {
                    image: None,
                    color_history: Cell::new(AccessHistory::UNKNOWN),
                    depth_history: Cell::new(AccessHistory::UNKNOWN),
                    view,
                    depth,
                    desc,
                    area,
                    final_access: Access::ANY,
                    semaphores: None,
                });
            }
        };
        Err(Error::OutOfRange(refusal))
    }
}
