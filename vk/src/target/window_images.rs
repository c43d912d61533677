//! Chooses the format, the size and the pacing of a window's images, from what its surface offers.

use std::fmt;

use ash::vk;
use glam::UVec2;

use super::output::ColorEncoding;

/// When a finished frame is shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum PresentMode {
    /// Every frame, in step with the display. Every window has this mode.
    #[default]
    Fifo,
    /// The newest frame, in step with the display. Drawing never waits for it.
    Mailbox,
    /// At once, so the picture may tear.
    Immediate,
}

impl PresentMode {
    /// Every mode.
    pub const ALL: &[Self] = &[Self::Fifo, Self::Mailbox, Self::Immediate];

    pub(super) fn raw(self) -> vk::PresentModeKHR {
        match self {
            Self::Fifo => vk::PresentModeKHR::FIFO,
            Self::Mailbox => vk::PresentModeKHR::MAILBOX,
            Self::Immediate => vk::PresentModeKHR::IMMEDIATE,
        }
    }
}

impl fmt::Display for PresentMode {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Fifo => "fifo",
            Self::Mailbox => "mailbox",
            Self::Immediate => "immediate",
        })
    }
}

/// A format that shows sRGB, and if possible encodes it too. Floats are passed over, because a
/// picture in floats is left linear.
pub(super) fn best_format(offered: &[vk::SurfaceFormatKHR]) -> Option<vk::SurfaceFormatKHR> {
    let plain = offered.iter().filter(|it| it.color_space == vk::ColorSpaceKHR::SRGB_NONLINEAR);
    [Some(ColorEncoding::Srgb), Some(ColorEncoding::Unorm), None]
        .into_iter()
        .find_map(|wanted| plain.clone().find(|it| ColorEncoding::of(it.format) == wanted).copied())
}

/// The size of the images. Most surfaces dictate it, and it is zero while a window is minimised.
/// Under Wayland it is the images that give the window its size.
pub(super) fn image_size(surface: &vk::SurfaceCapabilitiesKHR, window_size: UVec2) -> UVec2 {
    let [current, least, most] =
        [surface.current_extent, surface.min_image_extent, surface.max_image_extent]
            .map(|it| UVec2::new(it.width, it.height));
    if current == UVec2::MAX { window_size.max(least).min(most) } else { current }
}

#[cfg(test)]
mod tests {
    use ash::vk::Format;

    use super::*;
    use crate::gpu::memory::extent;

    #[test]
    fn the_surface_decides_the_size_unless_it_leaves_that_to_the_window() {
        let size = |current| {
            let surface = vk::SurfaceCapabilitiesKHR::default()
                .current_extent(extent(current))
                .min_image_extent(extent(UVec2::ONE))
                .max_image_extent(extent(UVec2::splat(1000)));
            image_size(&surface, UVec2::new(1280, 720)).to_array()
        };
        assert_eq!(size(UVec2::new(640, 360)), [640, 360]);
        assert_eq!(size(UVec2::ZERO), [0, 0]);
        assert_eq!(size(UVec2::MAX), [1000, 720]);
    }

    #[test]
    fn srgb_comes_before_plain_bytes_and_floats_are_never_taken() {
        let offered = [Format::R16G16B16A16_SFLOAT, Format::B8G8R8A8_UNORM, Format::B8G8R8A8_SRGB]
            .map(|format| vk::SurfaceFormatKHR::default().format(format));
        assert!(best_format(&offered) == Some(offered[2]));
        assert!(best_format(&offered[..2]) == Some(offered[1]));
        assert!(best_format(&offered[..1]).is_none());
    }
}
