//! Records egui's triangles into a frame.

#![allow(unsafe_code, reason = "egui's renderer borrows a raw command pool")]

use std::sync::Arc;

use egui::epaint::ImageDelta;
use egui::{ClippedPrimitive, ColorImage, TextureId, TextureOptions};
use egui_ash_renderer::allocator::DefaultAllocator;
use egui_ash_renderer::{DynamicRendering, Options, RenderMode, Renderer};
use farfield_vk::ash::{Device, vk};
use farfield_vk::{FRAMES_IN_FLIGHT, Gpu, Lines, Overlay};

/// One frame's overlay, ready to paint.
#[derive(Default)]
pub(super) struct Drawing {
    pub(super) primitives: Vec<ClippedPrimitive>,
    pub(super) pixels_per_point: f32,
    pub(super) atlas: Arc<ColorImage>,
    /// The lines in the world, which the renderer draws beneath the rest.
    pub(super) lines: Lines,
}

/// Paints on one target. It must be dropped before the [`Gpu`], and between frames.
#[derive(Default)]
pub(super) struct Painter(Option<Resources>);

/// The Vulkan objects for painting. They are made in the first frame that has anything to paint,
/// when the target's format is known.
struct Resources {
    renderer: Renderer<DefaultAllocator>,
    device: Device,
    /// The command pool for texture uploads.
    pool: vk::CommandPool,
    uploaded: Arc<ColorImage>,
}

impl Painter {
    pub(super) fn paint(
        &mut self,
        drawing: &Drawing,
        gpu: &Gpu,
        frame: Overlay,
    ) -> anyhow::Result<()> {
        if drawing.primitives.is_empty() {
            return Ok(());
        }
        let Resources { renderer, pool, uploaded, .. } = match &mut self.0 {
            Some(resources) => resources,
            none => none.insert(Resources::new(gpu, frame.format)?),
        };
        // The renderer's partial updates neither keep the rest of an image nor wait for its readers.
        // A whole one makes a new image, and frees the old once the queue is idle.
        if !Arc::ptr_eq(uploaded, &drawing.atlas) {
            let whole = ImageDelta::full(drawing.atlas.clone(), TextureOptions::LINEAR);
            gpu.with_queue(|queue| {
                renderer.set_texture(queue, *pool, TextureId::default(), &whole)
            })?;
            *uploaded = drawing.atlas.clone();
        }
        let extent = vk::Extent2D { width: frame.size.x, height: frame.size.y };
        Ok(renderer.cmd_draw(
            frame.command_buffer,
            extent,
            drawing.pixels_per_point,
            &drawing.primitives,
        )?)
    }
}

impl Resources {
    fn new(gpu: &Gpu, format: vk::Format) -> anyhow::Result<Self> {
        use vk::Format as F;
        let mode = RenderMode::DynamicRendering(DynamicRendering {
            color_attachment_format: format,
            depth_attachment_format: None,
            stencil_attachment_format: None,
        });
        let options = Options {
            in_flight_frames: FRAMES_IN_FLIGHT,
            srgb_framebuffer: [F::R8G8B8A8_SRGB, F::B8G8R8A8_SRGB, F::A8B8G8R8_SRGB_PACK32]
                .contains(&format),
            ..Options::default()
        };
        let (instance, physical, device) =
            (gpu.instance(), gpu.physical_device(), gpu.device().clone());
        let renderer =
            Renderer::with_default_allocator(instance, physical, device.clone(), mode, options)?;
        let info = vk::CommandPoolCreateInfo::default().queue_family_index(gpu.queue_family());
        // SAFETY: the family is one of the device's.
        let pool = unsafe { device.create_command_pool(&info, None) }?;
        Ok(Self { renderer, device, pool, uploaded: Arc::default() })
    }
}

impl Drop for Resources {
    fn drop(&mut self) {
        // SAFETY: the device is alive, and no thread submits between frames. After the wait, which
        // only a lost device fails, nothing uses the pool or the renderer.
        unsafe {
            self.device.device_wait_idle().ok();
            self.device.destroy_command_pool(self.pool, None);
        }
    }
}
