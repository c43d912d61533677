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
use crate::target::{OutputImages, Target};

/// Where [`Renderer::render_with_overlay`] lets a program draw.
///
/// Dynamic rendering has begun, to one colour attachment with one sample and no depth. The viewport
/// and the scissor cover it. Bind and set anything, but leave the rendering open.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Overlay {
    /// The frame's command buffer. It may be used only until the callback returns.
    pub command_buffer: vk::CommandBuffer,
    /// The format of the colour attachment. A target's format never changes.
    pub format: vk::Format,
    /// The size of the colour attachment, in pixels.
    pub size: UVec2,
}

impl Renderer {
    /// Like [`render`](Self::render), but calls `overlay` to record its own draws after tone
    /// mapping. `overlay` is not called if nothing is drawn.
    ///
    /// The resources that those draws use must stay alive until the frame has finished. A frame has
    /// finished by the time `overlay` is called [`FRAMES_IN_FLIGHT`](crate::FRAMES_IN_FLIGHT)
    /// frames later, or when [`finish`](Self::finish) returns.
    ///
    /// # Errors
    /// As for [`render`](Self::render). After an error the overlay's commands never run, unless
    /// only presenting the frame failed.
    pub fn render_with_overlay<'a>(
        &mut self,
        scene: &Scene,
        camera: &Camera,
        target: impl Into<Target<'a>>,
        overlay: impl FnOnce(Overlay),
    ) -> Result<()> {
        let (mut overlay, drawn_to) = (Some(overlay), Cell::new(None));
        let passes =
            |passes: &mut Passes, frame: &mut Frame, planner: &_, output: &OutputImages| {
                passes.list(frame, planner, output)?;
                frame.commands.end_pass();
                drawn_to.set(Some((output.desc.format, output.area.extent)));
                let colors = &[output.color(Load::Keep)];
                frame.render(Attachments { area: output.area, colors, depth: None }, |frame| {
                    frame.commands.callback("overlay");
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
