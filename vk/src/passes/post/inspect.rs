//! Lays a debug view over the picture: see [`Inspect`].

use crate::error::Result;
use crate::gpu::attachments::{Attachment, Attachments, Load};
use crate::gpu::pipeline::{Blend, Graphics};
use crate::gpu::pipelines::Pipelines;
use crate::gpu::shader::shader;
use crate::options::Inspect;
use crate::passes::frame::{Frame, SCREEN};
use crate::passes::lighting::{GBuffer, LightingInputs};
use crate::passes::motion::Motion;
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
        motion: &Option<Motion>,
    ) -> Result<()> {
        let fragment = match frame.options.inspect {
            Inspect::Motion => shader!("inspect_motion.frag"),
            _ => shader!("inspect.frag"),
        };
        let debug_view = Graphics {
            fragment: Some(fragment),
            constants: &[frame.lighting.pixel_features(), frame.options.inspect as u32],
            colors: &[RADIANCE_FORMAT],
            blend: Blend::Over,
            ..SCREEN
        };
        let debug_view = self.pipelines.graphics(frame.device, debug_view)?;
        let colors = [Attachment::new(inputs.targets.radiance, Load::Keep)];
        let attachments = Attachments::new(frame.camera.viewport, &colors, None);
        frame
            .render(attachments, |frame| frame.draw_screen(debug_view, &[inputs, g_buffer, motion]))
    }
}
