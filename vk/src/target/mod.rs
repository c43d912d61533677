//! What frames are drawn to.

mod host;
mod offscreen;
mod output;
mod swapchain;
mod window_images;

use std::sync::Arc;

pub use host::HostTarget;
pub use offscreen::Offscreen;
pub(crate) use output::{OutputDesc, OutputImages};
pub use swapchain::Swapchain;
pub use window_images::PresentMode;

use crate::error::Result;
use crate::gpu::Device;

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

    pub(crate) fn is_empty(&self) -> bool {
        matches!(self, Self::Swapchain(swapchain) if swapchain.size().min_element() == 0)
    }

    /// Calls `submit` with the image to draw to, and then presents that image. If a window has no
    /// image available, `submit` is not called.
    pub(crate) fn draw(&mut self, submit: impl FnOnce(&OutputImages) -> Result<()>) -> Result<()> {
        match self {
            Self::Offscreen(offscreen) => offscreen.draw(submit),
            Self::Swapchain(swapchain) => swapchain.draw(submit),
        }
    }
}
