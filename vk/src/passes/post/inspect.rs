//! Lays a debug view over the picture: see [`Inspect`].

use crate::error::Result;
use crate::gpu::attachments::{Attachment, Attachments, Load};
use crate::gpu::pipeline::{Blend, Graphics};
use crate::gpu::pipelines::Pipelines;
use crate::gpu::shader::shader;
use crate::options::Inspect;
use crate::passes::frame::{Frame, SCREEN};
use crate::passes::lighting::{GBuffer, LightingInputs};
use crate::passes::targets::RADIANCE_FORMAT;

#[derive(Default)]
pub(crate) struct InspectPass {
    pipelines: Pipelines,
}

impl InspectPass {
    pub(crate) fn draw(
        &self,
        frame: &mut Frame,
        inputs: &LightingInputs,
        g_buffer: &GBuffer,
    ) -> Result<()> {
        if frame.options.inspect == Inspect::Nothing {
            return Ok(());
        }
        let overlay = Graphics {
            fragment: Some(shader!("inspect.frag")),
            constants: &[frame.lighting.pixel_features(), frame.options.inspect as u32],
            colors: &[RADIANCE_FORMAT],
            blend: Blend::Over,
            ..SCREEN
        };
        let overlay = self.pipelines.graphics(frame.device, overlay)?;
        let colors = [Attachment::new(inputs.targets.radiance, Load::Keep)];
        let attachments = Attachments::new(frame.camera.viewport, &colors, None);
        frame.render(attachments, |frame| frame.draw_screen(overlay, &[inputs, g_buffer]))
    }
}
