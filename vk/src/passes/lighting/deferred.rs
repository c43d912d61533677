//! The deferred path's lighting: adds direct light to the picture, from the G-buffer.

use super::g_buffer::GBuffer;
use super::inputs::LightingInputs;
use crate::error::Result;
use crate::gpu::attachments::{Attachment, Attachments, Load};
use crate::gpu::pipeline::{Blend, Graphics};
use crate::gpu::pipelines::Pipelines;
use crate::gpu::shader::shader;
use crate::passes::frame::{Frame, SCREEN};
use crate::passes::records::WITH_FOG;
use crate::passes::targets::RADIANCE_FORMAT;

#[derive(Default)]
pub(crate) struct DeferredPass {
    pipelines: Pipelines,
}

impl DeferredPass {
    pub(crate) fn light(
        &self,
        frame: &mut Frame,
        inputs: &LightingInputs,
        g_buffer: &GBuffer,
    ) -> Result<()> {
        let light = Graphics {
            fragment: Some(shader!("deferred_light.frag")),
            constants: &[
                frame.lighting.pixel_features() | (frame.lighting.features & WITH_FOG) as u32
            ],
            colors: &[RADIANCE_FORMAT],
            blend: Blend::Add,
            ..SCREEN
        };
        let light = self.pipelines.graphics(frame.device, light)?;
        let colors = [Attachment::new(inputs.targets.radiance, Load::Keep)];
        let attachments = Attachments::new(frame.camera.viewport, &colors, None);
        frame.render(attachments, |frame| frame.draw_screen(light, &[inputs, g_buffer]))
    }
}
