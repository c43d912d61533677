//! The images that one frame ends in, whoever owns them.

use std::cell::Cell;

use ash::vk::{self, Format};

use crate::gpu::attachments::{Attachment, Load};
use crate::gpu::command_list::CommandList;
use crate::gpu::memory::{ImageShape, extent};
use crate::gpu::tracking::{Access, History, Tracker};

/// What a colour format does with the values that it is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Storage {
    /// Encodes them as sRGB.
    Srgb,
    /// Keeps them from 0 to 1, so they must be encoded first.
    Plain,
    Float,
}

impl Storage {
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
            | Format::R16G16B16A16_UNORM => Some(Self::Plain),
            Format::B10G11R11_UFLOAT_PACK32
            | Format::R16G16B16A16_SFLOAT
            | Format::R32G32B32A32_SFLOAT => Some(Self::Float),
            _ => None,
        }
    }
}

/// What the pipelines that write a target must know of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Output {
    pub(crate) format: Format,
    pub(crate) depth: Option<Format>,
    pub(crate) samples: vk::SampleCountFlags,
    pub(crate) tone_map: bool,
}

impl Output {
    /// For a display.
    pub(super) fn plain(format: Format) -> Self {
        Self { format, depth: None, samples: vk::SampleCountFlags::TYPE_1, tone_map: true }
    }

    /// Whether the shader must encode sRGB.
    pub(crate) fn encodes(&self) -> bool {
        !matches!(Storage::of(self.format), Some(Storage::Srgb | Storage::Float))
    }
}

pub(crate) struct Canvas {
    /// `None` for a host's, whose layout is not ours to change.
    pub(super) image: Option<(vk::Image, vk::ImageSubresourceRange)>,
    /// Of the colour, then the depth.
    pub(super) histories: [Cell<History>; 2],
    pub(super) view: vk::ImageView,
    pub(super) depth: Option<vk::ImageView>,
    pub(crate) output: Output,
    /// The part of the images that gets the picture.
    pub(crate) area: vk::Rect2D,
    /// How it is used once it is drawn.
    pub(super) afterwards: Access,
    /// What the frame must wait for, and what it must signal.
    pub(crate) semaphores: Option<[vk::SemaphoreSubmitInfo<'static>; 2]>,
}

impl Canvas {
    /// Of an image that is used in one way between frames.
    pub(super) fn new(
        image: vk::Image,
        view: vk::ImageView,
        shape: ImageShape,
        afterwards: Access,
    ) -> Self {
        Self {
            image: Some((image, shape.whole())),
            histories: [History::after(afterwards), History::default()].map(Cell::new),
            view,
            depth: None,
            output: Output::plain(shape.format),
            area: extent(shape.size).into(),
            afterwards,
            semaphores: None,
        }
    }

    pub(crate) fn color(&self, load: Load) -> Attachment<'_> {
        let tracker = Tracker { history: &self.histories[0], image: self.image };
        Attachment::of_view(self.view, Some(tracker), load)
    }

    pub(crate) fn depth(&self, load: Load) -> Option<Attachment<'_>> {
        let tracker = Tracker { history: &self.histories[1], image: None };
        self.depth.map(|view| Attachment::of_view(view, Some(tracker), load))
    }

    /// Readies the images for their use between frames.
    pub(crate) fn hand_over(&self, commands: &mut CommandList) {
        let images = [self.color(Load::Keep)].into_iter().chain(self.depth(Load::Keep));
        commands.prepare(images.filter_map(|image| Some((image.tracker?, self.afterwards))));
    }
}
