//! The images that receive a frame's final picture, whether a swapchain, an offscreen target or a
//! host owns them.

use std::cell::Cell;

use ash::vk::{self, Format};

use crate::gpu::attachments::{Attachment, Load};
use crate::gpu::command_list::CommandList;
use crate::gpu::commands::SwapchainSemaphores;
use crate::gpu::memory::{ImageShape, extent};
use crate::gpu::tracking::{Access, AccessHistory, Tracker};

/// What a colour format does with the values that it is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ColorEncoding {
    /// The format encodes the values as sRGB by itself.
    Srgb,
    /// The format stores values from 0 to 1 unchanged, so the shader must encode them as sRGB.
    Unorm,
    Float,
}

impl ColorEncoding {
    pub(super) fn of(format: Format) -> Option<Self> {
        match format {
            Format::R8G8B8A8_SRGB | Format::B8G8R8A8_SRGB | Format::A8B8G8R8_SRGB_PACK32 => {
                Some(Self::Srgb)
            }
            Format::R8G8B8A8_UNORM
            | Format::B8G8R8A8_UNORM
            | Format::A8B8G8R8_UNORM_PACK32
            | Format::A2R10G10B10_UNORM_PACK32
            | Format::A2B10G10R10_UNORM_PACK32
            | Format::R5G6B5_UNORM_PACK16
            | Format::R16G16B16A16_UNORM => Some(Self::Unorm),
            Format::B10G11R11_UFLOAT_PACK32
            | Format::R16G16B16A16_SFLOAT
            | Format::R32G32B32A32_SFLOAT => Some(Self::Float),
            _ => None,
        }
    }
}

/// The properties of a target that its pipelines depend on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct OutputDesc {
    pub(crate) format: Format,
    pub(crate) depth: Option<Format>,
    pub(crate) motion: Option<Format>,
    pub(crate) samples: vk::SampleCountFlags,
    pub(crate) tone_map: bool,
}

impl OutputDesc {
    /// Tone-mapped colour with one sample and no depth, as a display wants it.
    pub(super) fn plain(format: Format) -> Self {
        let samples = vk::SampleCountFlags::TYPE_1;
        Self { format, depth: None, motion: None, samples, tone_map: true }
    }

    /// Whether the shader must encode sRGB.
    pub(crate) fn needs_srgb_encoding(&self) -> bool {
        !matches!(ColorEncoding::of(self.format), Some(ColorEncoding::Srgb | ColorEncoding::Float))
    }
}

/// The colour image that a frame's picture ends up in, and a host's images for its depth and its
/// motion vectors if there are any.
pub(crate) struct OutputImages {
    /// The colour image. It is `None` for a host's image, whose layout must not be changed.
    pub(super) image: Option<(vk::Image, vk::ImageSubresourceRange)>,
    /// What the next use of the colour image must wait for.
    pub(super) color_history: Cell<AccessHistory>,
    /// What the next use of the depth image must wait for.
    pub(super) depth_history: Cell<AccessHistory>,
    pub(super) motion_history: Cell<AccessHistory>,
    pub(super) view: vk::ImageView,
    pub(super) depth: Option<vk::ImageView>,
    pub(super) motion: Option<vk::ImageView>,
    pub(crate) desc: OutputDesc,
    /// The part of the images that gets the picture.
    pub(crate) area: vk::Rect2D,
    /// How the images are used after the frame has drawn them.
    pub(super) final_access: Access,
    /// A swapchain's semaphores, which the frame must wait for and signal.
    pub(crate) semaphores: Option<SwapchainSemaphores>,
}

impl OutputImages {
    /// A colour image that is only used as `final_access` between frames.
    pub(super) fn new(
        image: vk::Image,
        view: vk::ImageView,
        shape: ImageShape,
        final_access: Access,
    ) -> Self {
        Self {
            image: Some((image, shape.whole())),
            color_history: Cell::new(AccessHistory::after(final_access)),
            depth_history: Cell::default(),
            motion_history: Cell::default(),
            view,
            depth: None,
            motion: None,
            desc: OutputDesc::plain(shape.format),
            area: extent(shape.size).into(),
            final_access,
            semaphores: None,
        }
    }

    pub(crate) fn color(&self, load: Load) -> Attachment<'_> {
        let tracker = Tracker { history: &self.color_history, image: self.image };
        Attachment::of_view(self.view, Some(tracker), load)
    }

    pub(crate) fn depth(&self, load: Load) -> Option<Attachment<'_>> {
        let tracker = Tracker { history: &self.depth_history, image: None };
        self.depth.map(|view| Attachment::of_view(view, Some(tracker), load))
    }

    pub(crate) fn motion(&self, load: Load) -> Option<Attachment<'_>> {
        let tracker = Tracker { history: &self.motion_history, image: None };
        self.motion.map(|view| Attachment::of_view(view, Some(tracker), load))
    }

    /// Lists the barrier that prepares the images for their use after the frame.
    pub(crate) fn prepare_for_final_access(&self, commands: &mut CommandList) {
        let images =
            [Some(self.color(Load::Keep)), self.depth(Load::Keep), self.motion(Load::Keep)];
        let images = images.into_iter().flatten();
        commands.prepare(images.filter_map(|image| Some((image.tracker?, self.final_access))));
    }
}
