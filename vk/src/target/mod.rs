//! What frames are drawn to.

mod offscreen;
mod swapchain;

use std::cell::Cell;
use std::sync::Arc;

use ash::vk;
pub use offscreen::Offscreen;
pub use swapchain::Swapchain;

use crate::error::Result;
use crate::gpu::Device;
use crate::gpu::commands::Recording;
use crate::gpu::memory::ImageShape;
use crate::gpu::tracking::{Access, History, Use};

/// The formats of targets that encode sRGB by themselves.
pub(crate) const SRGB_FORMATS: [vk::Format; 3] =
    [vk::Format::R8G8B8A8_SRGB, vk::Format::B8G8R8A8_SRGB, vk::Format::A8B8G8R8_SRGB_PACK32];

/// Where [`Renderer::render`](crate::Renderer::render) draws. Pass it a reference to either kind.
#[derive(Debug)]
#[non_exhaustive]
pub enum Target<'a> {
    /// A picture in memory.
    Offscreen(&'a mut Offscreen),
    /// A window.
    Swapchain(&'a mut Swapchain),
}

impl<'a> From<&'a mut Offscreen> for Target<'a> {
    fn from(offscreen: &'a mut Offscreen) -> Self {
        Self::Offscreen(offscreen)
    }
}

impl<'a> From<&'a mut Swapchain> for Target<'a> {
    fn from(swapchain: &'a mut Swapchain) -> Self {
        Self::Swapchain(swapchain)
    }
}

impl Target<'_> {
    pub(crate) fn device(&self) -> &Arc<Device> {
        match self {
            Self::Offscreen(offscreen) => &offscreen.device,
            Self::Swapchain(swapchain) => &swapchain.device,
        }
    }

    pub(crate) fn format(&self) -> vk::Format {
        match self {
            Self::Offscreen(_) => Offscreen::FORMAT,
            Self::Swapchain(swapchain) => swapchain.format(),
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        matches!(self, Self::Swapchain(swapchain) if swapchain.size().min_element() == 0)
    }

    /// Lends `submit` an image to draw, and shows it. A window may have none to lend.
    pub(crate) fn draw(&mut self, submit: impl FnOnce(&Canvas) -> Result<()>) -> Result<()> {
        match self {
            Self::Offscreen(offscreen) => offscreen.draw(submit),
            Self::Swapchain(swapchain) => swapchain.draw(submit),
        }
    }
}

/// The image that one frame is drawn to.
pub(crate) struct Canvas {
    image: vk::Image,
    history: Cell<History>,
    pub(crate) view: vk::ImageView,
    pub(crate) shape: ImageShape,
    /// How it is used once it is drawn.
    afterwards: Access,
    /// What the frame must wait for, and what it must signal.
    pub(crate) semaphores: Option<[vk::SemaphoreSubmitInfo<'static>; 2]>,
}

impl Canvas {
    /// Of an image that is used in one way between frames.
    fn new(image: vk::Image, view: vk::ImageView, shape: ImageShape, afterwards: Access) -> Self {
        let history = Cell::new(History::after(afterwards));
        Self { image, history, view, shape, afterwards, semaphores: None }
    }

    pub(crate) fn used(&self, access: Access) -> Use<'_> {
        Use { history: &self.history, image: Some((self.image, self.shape.whole())), access }
    }

    /// Readies the image for its use between frames.
    pub(crate) fn hand_over(&self, recording: &Recording) {
        recording.prepare([self.used(self.afterwards)]);
    }
}
