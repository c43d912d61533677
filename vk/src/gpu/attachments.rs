//! The images that a pass draws into, and what becomes of their texels.

use ash::vk::{self, AttachmentLoadOp, AttachmentStoreOp};

use super::memory::{Image, extent};
use super::tracking::{Access, Tracked, Tracker};

/// What an attachment holds when drawing begins.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Load {
    /// Undefined contents, for a pass that draws every texel that will be read.
    Discard,
    /// Zero, which as a depth is far away.
    Clear,
    /// What an earlier pass left.
    Keep,
    /// The depth that an earlier pass left, which is only tested and so may also be sampled.
    ReadOnly,
}

#[derive(Clone, Copy)]
pub(crate) struct Attachment<'a> {
    pub(crate) view: vk::ImageView,
    /// `None` if the pass has already asked for the barrier that the image needs.
    pub(crate) tracker: Option<Tracker<'a>>,
    pub(crate) load: Load,
    /// Whether anything reads the attachment after the pass.
    pub(crate) is_stored: bool,
    /// The image that gets each pixel's mean colour, or the depth of its first sample.
    pub(crate) resolve: Option<&'a Tracked<Image>>,
}

impl<'a> Attachment<'a> {
    pub(crate) fn new(image: &'a Tracked<Image>, load: Load) -> Self {
        Self::of_view(image.view.raw, Some(image.tracker()), load)
    }

    pub(crate) fn of_view(view: vk::ImageView, tracker: Option<Tracker<'a>>, load: Load) -> Self {
        Self { view, tracker, load, is_stored: true, resolve: None }
    }

    /// Describes the attachment to Vulkan, and calls `used` with the access to each of its images.
    pub(super) fn info(
        self,
        is_depth: bool,
        mut used: impl FnMut(Tracker, Access),
    ) -> vk::RenderingAttachmentInfo<'static> {
        let (drawn, resolved, resolve_mode) = match is_depth {
            true => {
                (Access::DEPTH_TARGET, Access::DEPTH_RESOLVE, vk::ResolveModeFlags::SAMPLE_ZERO)
            }
            false => (Access::COLOR_TARGET, Access::COLOR_TARGET, vk::ResolveModeFlags::AVERAGE),
        };
        let store =
            if self.is_stored { AttachmentStoreOp::STORE } else { AttachmentStoreOp::DONT_CARE };
        let (access, load, store) = match self.load {
            Load::Discard => (drawn, AttachmentLoadOp::DONT_CARE, store),
            Load::Clear => (drawn, AttachmentLoadOp::CLEAR, store),
            Load::Keep => (drawn.keeping(true), AttachmentLoadOp::LOAD, store),
            Load::ReadOnly => (Access::DEPTH_READ, AttachmentLoadOp::LOAD, AttachmentStoreOp::NONE),
        };
        self.tracker.into_iter().for_each(|tracker| used(tracker, access));
        let info = vk::RenderingAttachmentInfo::default()
            .image_view(self.view)
            .image_layout(access.layout)
            .load_op(load)
            .store_op(store);
        let Some(into) = self.resolve else { return info };
        used(into.tracker(), resolved);
        info.resolve_mode(resolve_mode)
            .resolve_image_view(into.view.raw)
            .resolve_image_layout(resolved.layout)
    }
}

/// All that a pass draws into.
pub(crate) struct Attachments<'a> {
    /// The render area. Texels outside it stay as they are.
    pub(crate) area: vk::Rect2D,
    pub(crate) colors: &'a [Attachment<'a>],
    pub(crate) depth: Option<Attachment<'a>>,
}

impl<'a> Attachments<'a> {
    /// Attachments of this size, with a render area that covers them.
    pub(crate) fn new(
        size: glam::UVec2,
        colors: &'a [Attachment<'a>],
        depth: Option<Attachment<'a>>,
    ) -> Self {
        Self { area: extent(size).into(), colors, depth }
    }
}
