//! Applies the units' shadow mask, tone maps the picture, and stretches it over its target. A host
//! can also get the depth and the motion vectors.

use super::taa::Resolved;
use crate::error::Result;
use crate::gpu::attachments::{Attachments, Load};
use crate::gpu::memory::Image;
use crate::gpu::pipeline::{Depth, Graphics};
use crate::gpu::pipelines::Pipelines;
use crate::gpu::resources::Resources;
use crate::gpu::shader::shader;
use crate::gpu::tracking::Tracked;
use crate::options::Shadows;
use crate::passes::frame::{Frame, SCREEN};
use crate::passes::motion::Motion;
use crate::passes::targets::Targets;
use crate::target::{OutputDesc, OutputImages};

#[derive(Default)]
pub(crate) struct ToneMapPass {
    pipelines: Pipelines,
}

impl ToneMapPass {
    /// Tone maps `resolved` into `output`, or without it the radiance of `targets`. Also copies the
    /// depth, if `output` has a depth attachment.
    pub(crate) fn draw(
        &self,
        frame: &mut Frame,
        targets: &Targets,
        shadow_mask: &Tracked<Image>,
        resolved: Option<Resolved>,
        output: &OutputImages,
    ) -> Result<()> {
        let (area, OutputDesc { format, depth, samples, tone_map, .. }) =
            (output.area, output.desc);
        let is_masked = frame.options.shadows == Shadows::Screen && resolved.is_none();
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
        let inputs: &[&dyn Resources] = &[&resolved, targets, shadow_mask];
        frame.render(attachments, |frame| frame.draw_screen(color, inputs))?;

        let Some(format) = depth else { return Ok(()) };
        let copy = Graphics {
            fragment: Some(shader!("copy_depth.frag")),
            constants: &[0, resolved.is_some().into()],
            depth: Depth::Write(format),
            samples,
            ..SCREEN
        };
        let copy = self.pipelines.graphics(frame.device, copy)?;
        let attachments = Attachments { area, colors: &[], depth: output.depth(Load::Clear) };
        frame.render(attachments, |frame| frame.draw_screen(copy, &[targets]))
    }

    /// Copies the motion vectors into `output`, if it has an attachment for them.
    pub(crate) fn copy_motion(
        &self,
        frame: &mut Frame,
        targets: &Targets,
        motion: &Option<Motion>,
        output: &OutputImages,
    ) -> Result<()> {
        let Some((format, attachment)) = output.desc.motion.zip(output.motion(Load::Discard))
        else {
            return Ok(());
        };
        let (fragment, samples) = (Some(shader!("copy_motion.frag")), output.desc.samples);
        let copy = Graphics { fragment, colors: &[format], samples, ..SCREEN };
        let copy = self.pipelines.graphics(frame.device, copy)?;
        let attachments = Attachments { area: output.area, colors: &[attachment], depth: None };
        frame.render(attachments, |frame| frame.draw_screen(copy, &[targets, motion]))
    }
}
