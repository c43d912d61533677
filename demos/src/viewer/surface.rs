//! A window together with its swapchain.

use std::ffi::CStr;

use farfield_core::glam::UVec2;
use farfield_vk::{Gpu, GpuOptions, Swapchain};
use winit::dpi::PhysicalSize;
use winit::raw_window_handle::{HasDisplayHandle, HasWindowHandle};
use winit::window::Window;

/// A window and its swapchain. The order of the fields has the swapchain dropped before the window.
pub(super) struct Surface {
    pub(super) swapchain: Swapchain,
    pub(super) window: Window,
}

impl Surface {
    #[allow(unsafe_code, reason = "no safe call joins a window to Vulkan")]
    pub(super) fn open(window: Window, options: &GpuOptions) -> anyhow::Result<(Gpu, Self)> {
        let (display, handle) =
            (window.display_handle()?.as_raw(), window.window_handle()?.as_raw());
        let names = ash_window::enumerate_required_extensions(display)?;
        // SAFETY: the names are static C strings, the surface is new, and `Surface` keeps the window
        // for longer than the swapchain.
        let (gpu, swapchain) = unsafe {
            let names: Vec<_> = names.iter().map(|&name| CStr::from_ptr(name)).collect();
            Swapchain::open(options, &names, |entry, instance| {
                ash_window::create_surface(entry, instance, display, handle, None)
            })
        }?;
        let (size, mut surface) = (window.inner_size(), Self { swapchain, window });
        surface.resize(size);
        Ok((gpu, surface))
    }

    /// Takes in the window's size, which is zero while it is minimised, and asks for a frame.
    pub(super) fn resize(&mut self, size: PhysicalSize<u32>) {
        self.swapchain.resize(UVec2::new(size.width, size.height));
        self.window.request_redraw();
    }
}
