//! Lets a program draw over the finished picture, in the frame's own command buffer.

use std::cell::Cell;

use ash::vk;
use farfield_core::Camera;
use glam::{DMat4, Mat4, UVec2, Vec3};

use super::Renderer;
use super::passes::Passes;
use crate::error::Result;
use crate::gpu::attachments::{Attachments, Load};
use crate::passes::frame::Frame;
use crate::passes::views;
use crate::scene::Scene;
use crate::target::{Canvas, Target};

/// Where [`Renderer::render_with_overlay`] lets a program draw.
///
/// Dynamic rendering has begun, to one colour attachment with one sample and no depth. The viewport
/// and the scissor cover it. Bind and set anything, but leave the rendering open.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Overlay {
    /// It may be used only until the callback returns.
    pub command_buffer: vk::CommandBuffer,
    /// Of the attachment. A target keeps its format for life.
    pub format: vk::Format,
    /// Of the attachment, in pixels.
    pub size: UVec2,
}

impl Renderer {
    /// As [`render`](Self::render), but `overlay` records its own draws after tone mapping. It is not
    /// called if nothing is drawn.
    ///
    /// What those draws use must last until the frame has finished. It has when `overlay` is called
    /// [`FRAMES_IN_FLIGHT`](crate::FRAMES_IN_FLIGHT) frames later, or after [`finish`](Self::finish).
    ///
    /// # Errors
    /// As for [`render`](Self::render). The overlay's commands then never run, unless it was only
    /// showing them that failed.
    pub fn render_with_overlay<'a>(
        &mut self,
        scene: &Scene,
        camera: &Camera,
        target: impl Into<Target<'a>>,
        overlay: impl FnOnce(Overlay),
    ) -> Result<()> {
        let (mut overlay, drawn_to) = (Some(overlay), Cell::new(None));
        let passes = |passes: &mut Passes, frame: &mut Frame, planner: &_, canvas: &Canvas| {
            passes.list(frame, planner, canvas)?;
            frame.commands.end_pass();
            drawn_to.set(Some((canvas.output.format, canvas.area.extent)));
            let colors = &[canvas.color(Load::Keep)];
            frame.render(Attachments { area: canvas.area, colors, depth: None }, |frame| {
                frame.commands.callback();
                Ok(())
            })
        };
        self.draw(scene, camera, target.into(), passes, |command_buffer| {
            if let (Some(overlay), Some((format, extent))) = (overlay.take(), drawn_to.get()) {
                let size = UVec2::new(extent.width, extent.height);
                overlay(Overlay { command_buffer, format, size });
            }
        })
    }
}

/// The transform with which a camera's picture is drawn.
///
/// Clip space has Y down, so front faces are counter-clockwise. Depth is reversed: 1 at the near
/// plane, and 0 at infinity or at an orthographic camera's far plane. Multiply by an object's own
/// transform before rounding to `f32`, and it stays exact far from the origin.
pub fn clip_from_world(camera: &Camera) -> DMat4 {
    let from_eye = Mat4::from_cols_array(&views::view(camera, Vec3::ZERO).clip_from_world);
    from_eye.as_dmat4() * DMat4::from_translation(-camera.eye)
}
