//! The images that passes hand to each other.
//!
//! Shaders name them all, so one that a frame has no use for has a single texel.

use std::sync::Arc;

use ash::vk::{self, Format, ImageUsageFlags as Usage, SampleCountFlags as Samples};
use farfield_core::light::LightingPath;
use glam::UVec2;

use crate::error::{Error, Result};
use crate::gpu::memory::{Image, ImageShape};
use crate::gpu::tracking::Tracked;
use crate::gpu::{Device, Owned};

pub(super) const RADIANCE_FORMAT: Format = Format::R16G16B16A16_SFLOAT;
pub(super) const DEPTH_FORMAT: Format = Format::D32_SFLOAT;
/// A cascade is as deep as it is wide, so a step of depth is a small share of a texel.
pub(super) const SHADOW_FORMAT: Format = Format::D16_UNORM;
pub(super) const MASK_FORMAT: Format = Format::R8_UNORM;
pub(super) const ID_FORMAT: Format = Format::R32G32B32A32_UINT;
/// The radiance, then the colours, the normals and the layers of `gbuffer.glsl`.
pub(super) const G_BUFFER_FORMATS: [Format; 4] =
    [RADIANCE_FORMAT, Format::R8G8B8A8_SRGB, Format::R32G32_UINT, Format::R32_UINT];
/// The light, and the main light's share of it.
pub(super) const LIGHT_BUFFER_FORMATS: [Format; 2] = [RADIANCE_FORMAT, Format::R8_UNORM];

/// What decides which images a frame needs.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Needs {
    pub(super) size: UVec2,
    pub(super) path: LightingPath,
    pub(super) samples: Samples,
    pub(super) shadow_mask: bool,
    /// Whether a pass reads the depth once all is drawn.
    pub(super) final_depth: bool,
}

/// The images of the camera's view.
pub(super) struct Surfaces {
    pub(super) needs: Needs,
    pub(super) radiance: Tracked<Image>,
    pub(super) depth: Tracked<Image>,
    /// What is drawn into with multisampling, and resolved to `radiance` and `depth`.
    pub(super) samples: Option<[Tracked<Image>; 2]>,
    /// How much of the main light the units hide.
    pub(super) shadow_mask: Tracked<Image>,
    pub(super) colors: Tracked<Image>,
    pub(super) normals: Tracked<Image>,
    pub(super) layers: Tracked<Image>,
    pub(super) light: Tracked<Image>,
    pub(super) main_share: Tracked<Image>,
}

impl Surfaces {
    pub(super) fn new(device: &Arc<Device>, needs: Needs) -> Result<Self> {
        let image = |format, is_used: bool, samples| {
            let target = match format {
                DEPTH_FORMAT => Usage::DEPTH_STENCIL_ATTACHMENT,
                _ => Usage::COLOR_ATTACHMENT,
            };
            let usage = if samples == Samples::TYPE_1 || format == DEPTH_FORMAT {
                target | Usage::SAMPLED
            } else {
                target
            };
            let shape =
                ImageShape::new(format, if is_used { needs.size } else { UVec2::ONE }, usage);
            Image::new(device, ImageShape { samples, ..shape }).map(Tracked::from)
        };
        let plain = |format, is_used| image(format, is_used, Samples::TYPE_1);
        let multisampled = |format| image(format, true, needs.samples);
        let is_multisampled = needs.samples != Samples::TYPE_1;
        let [is_deferred, is_pre_pass] =
            [LightingPath::Deferred, LightingPath::PrePass].map(|path| path == needs.path);
        Ok(Self {
            needs,
            radiance: plain(RADIANCE_FORMAT, true)?,
            depth: plain(DEPTH_FORMAT, !is_multisampled || needs.final_depth)?,
            samples: match is_multisampled {
                true => Some([multisampled(RADIANCE_FORMAT)?, multisampled(DEPTH_FORMAT)?]),
                false => None,
            },
            shadow_mask: plain(MASK_FORMAT, needs.shadow_mask)?,
            colors: plain(G_BUFFER_FORMATS[1], is_deferred)?,
            normals: plain(G_BUFFER_FORMATS[2], is_deferred || is_pre_pass)?,
            layers: plain(G_BUFFER_FORMATS[3], is_deferred || is_pre_pass)?,
            light: plain(LIGHT_BUFFER_FORMATS[0], is_pre_pass)?,
            main_share: plain(LIGHT_BUFFER_FORMATS[1], is_pre_pass)?,
        })
    }

    /// The depth that is drawn into, before any resolve.
    pub(super) fn drawn_depth(&self) -> &Tracked<Image> {
        self.samples.as_ref().map_or(&self.depth, |[_, depth]| depth)
    }
}

/// The side and the number of some square shadow maps.
pub(super) type MapShape = (u32, u32);

pub(super) struct ShadowMaps {
    pub(super) shape: MapShape,
    pub(super) layers: Vec<Owned<vk::ImageView>>,
    pub(super) image: Tracked<Image>,
}

impl ShadowMaps {
    pub(super) const UNUSED: MapShape = (1, 1);

    pub(super) fn new(device: &Arc<Device>, (side, count): MapShape) -> Result<Self> {
        let usage = Usage::DEPTH_STENCIL_ATTACHMENT | Usage::SAMPLED;
        let plain = ImageShape::new(SHADOW_FORMAT, UVec2::splat(side), usage);
        let image = Image::new(device, ImageShape { layers: Some(count), ..plain })?;
        let layer = |layer| image.shape.view(device, image.raw(), Some(layer));
        let layers = (0..count).map(layer).collect::<Result<_>>()?;
        Ok(Self { shape: (side, count), layers, image: image.into() })
    }
}

/// Refuses a picture that the device cannot draw.
pub(crate) fn check_size(device: &Device, size: UVec2) -> Result<()> {
    let limits = &device.adapter.limits;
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
