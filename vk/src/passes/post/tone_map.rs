//! Applies the units' shadow mask, tone maps the picture, and stretches it over its target.

use crate::error::Result;
use crate::gpu::attachments::{Attachments, Load};
use crate::gpu::memory::Image;
use crate::gpu::pipeline::{Depth, Graphics};
use crate::gpu::pipelines::Pipelines;
use crate::gpu::shader::shader;
use crate::gpu::tracking::Tracked;
use crate::options::Shadows;
use crate::passes::frame::{Frame, SCREEN};
use crate::passes::targets::Targets;
use crate::target::{OutputDesc, OutputImages};

#[derive(Default)]
pub(crate) struct ToneMapPass {
    pipelines: Pipelines,
}

impl ToneMapPass {
    /// Tone maps into `output`. Also copies the depth, if `output` has a depth attachment.
    pub(crate) fn draw(
        &self,
        frame: &mut Frame,
        targets: &Targets,
        shadow_mask: &Tracked<Image>,
        output: &OutputImages,
    ) -> Result<()> {
        let (area, OutputDesc { format, depth, samples, tone_map }) = (output.area, output.desc);
        let is_masked = frame.options.shadows == Shadows::Screen;
        let color = Graphics {
            fragment: Some(shader!("tone_map.frag")),
            constants: &[
                0,
                output.desc.needs_srgb_encoding().into(),
                is_masked.into(),
                tone_map.into(),
            ],
            colors: &[format],
            samples,
            ..SCREEN
        };
        let color = self.pipelines.graphics(frame.device, color)?;
        let attachments = Attachments { area, colors: &[output.color(Load::Discard)], depth: None };
        frame.render(attachments, |frame| frame.draw_screen(color, &[targets, shadow_mask]))?;

        let Some(format) = depth else { return Ok(()) };
        let (fragment, depth) = (Some(shader!("copy_depth.frag")), Depth::Write(format));
        let copy = self
            .pipelines
            .graphics(frame.device, Graphics { fragment, depth, samples, ..SCREEN })?;
        let attachments = Attachments { area, colors: &[], depth: output.depth(Load::Clear) };
        frame.render(attachments, |frame| frame.draw_screen(copy, &[targets]))
    }
}
