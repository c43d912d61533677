//! The forward pass, which ends every lighting path. It draws the solid surfaces that no earlier
//! pass drew, then the sky, and then blended surfaces.

use super::inputs::LightingInputs;
use crate::error::Result;
use crate::gpu::attachments::{Attachment, Attachments};
use crate::gpu::pipeline::{Depth, Graphics};
use crate::gpu::pipelines::Pipelines;
use crate::gpu::shader::shader;
use crate::passes::blending::SortedParts;
use crate::passes::culling::Phase;
use crate::passes::frame::{Frame, SCREEN};
use crate::passes::geometry::SurfacePass;
use crate::passes::targets::{DEPTH_FORMAT, RADIANCE_FORMAT};
use crate::passes::technique::Stage;

#[derive(Default)]
pub(crate) struct ForwardPass {
    pipelines: Pipelines,
}

impl ForwardPass {
    /// Draws the early phase of occlusion culling, in a path that has no G-buffer.
    pub(crate) fn draw_occluders(&self, frame: &mut Frame, inputs: &LightingInputs) -> Result<()> {
        self.render(frame, inputs, false, |frame, pass| pass.draw(frame, &[Phase::Early], false))
    }

    pub(crate) fn draw(
        &self,
        frame: &mut Frame,
        inputs: &LightingInputs,
        blended: Option<SortedParts>,
    ) -> Result<()> {
        // The occluders are already drawn, unless they went into the G-buffer.
        let last = [Phase::last(frame)];
        let phases = if frame.lighting.stores_surfaces() { Phase::all(frame) } else { &last };
        let sky = Graphics {
            fragment: Some(shader!("sky.frag")),
            colors: &[RADIANCE_FORMAT],
            depth: Depth::TestOnly(DEPTH_FORMAT),
            samples: inputs.targets.samples,
            ..SCREEN
        };
        let sky = self.pipelines.graphics(frame.device, sky)?;
        self.render(frame, inputs, true, |frame, pass| {
            pass.compile_ahead(frame)?;
            pass.draw(frame, phases, false)?;
            frame.draw_screen(sky, &[])?;
            blended.map_or(Ok(()), |blended| blended.draw(frame, pass))
        })
    }

    /// Begins rendering to the picture, and lets `draw` add forward-lit surfaces. With `is_last`, a
    /// multisampled picture is also resolved.
    pub(crate) fn render(
        &self,
        frame: &mut Frame,
        inputs: &LightingInputs,
        is_last: bool,
        draw: impl FnOnce(&mut Frame, &SurfacePass) -> Result<()>,
    ) -> Result<()> {
        let LightingInputs { geometry, targets, .. } = *inputs;
        let loads = targets.next_loads();
        let mut color = Attachment::new(targets.drawn_radiance, loads.color);
        let mut depth = Attachment::new(targets.drawn_depth, loads.depth);
        if is_last && targets.is_multisampled() {
            (color.is_stored, color.resolve) = (false, Some(targets.radiance));
            (depth.is_stored, depth.resolve) =
                (false, targets.keeps_depth.then_some(targets.depth));
        } else if is_last {
            depth.is_stored = targets.keeps_depth;
        }
        let pass = SurfacePass {
            fading_fragment: targets.is_multisampled().then_some(shader!("forward_fading.frag")),
            colors: &[RADIANCE_FORMAT],
            samples: targets.samples,
            resources: &[inputs],
            ..SurfacePass::new(geometry, &self.pipelines, Stage::Forward, shader!("forward.frag"))
        };
        let (size, colors) = (frame.camera.viewport, [color]);
        frame.render(Attachments::new(size, &colors, Some(depth)), |frame| draw(frame, &pass))?;
        targets.is_depth_discarded.set(is_last && !targets.keeps_depth);
        Ok(())
    }
}
