//! Marks the pixels that units shade, with one draw of all their capsules' shadow volumes.

use ash::vk::{CullModeFlags, Format, FrontFace, SampleCountFlags};

use crate::error::Result;
use crate::gpu::attachments::{Attachment, Attachments, Load};
use crate::gpu::memory::{Image, ImageShape, Sampling};
use crate::gpu::pipeline::{Blend, Depth, Graphics};
use crate::gpu::pipelines::Pipelines;
use crate::gpu::shader::shader;
use crate::gpu::tracking::Tracked;
use crate::options::Shadows;
use crate::passes::frame::Frame;
use crate::passes::geometry::Geometry;
use crate::passes::resources::{PassImage, sampled_target};
use crate::passes::targets::{DEPTH_FORMAT, Targets};

const FORMAT: Format = Format::R8_UNORM;

const VOLUMES: Graphics = Graphics {
    vertex: shader!("shadow_volume.vert"),
    fragment: Some(shader!("shadow_mask.frag")),
    constants: &[],
    colors: &[FORMAT],
    depth: Depth::Volume(DEPTH_FORMAT),
    blend: Blend::Max,
    samples: SampleCountFlags::TYPE_1,
};

#[derive(Default)]
pub(crate) struct ShadowMaskPass {
    pipelines: Pipelines,
    mask: PassImage,
}

impl ShadowMaskPass {
    /// Returns how much of the main light the units hide at each pixel, under [`Shadows::Screen`].
    pub(crate) fn draw(
        &mut self,
        frame: &mut Frame,
        geometry: &Geometry,
        targets: &Targets,
    ) -> Result<&Tracked<Image>> {
        let is_used = frame.options.shadows == Shadows::Screen;
        let size = frame.size_if(is_used);
        let shape = ImageShape { sampling: Sampling::Bilinear, ..sampled_target(FORMAT, size) };
        let mask = self.mask.fit(frame.commands, "shadow_mask", shape)?;
        if is_used {
            let colors = [Attachment::new(mask, Load::Clear)];
            let depth = Attachment::new(targets.depth, Load::ReadOnly);
            frame.render(Attachments::new(size, &colors, Some(depth)), |frame| {
                let Some(units) = &geometry.units else { return Ok(()) };
                let volumes = self.pipelines.graphics(frame.device, VOLUMES)?;
                let (cull, front) = (CullModeFlags::BACK, FrontFace::COUNTER_CLOCKWISE);
                frame.commands.bind_graphics(volumes, cull, front);
                frame.bind_resources(volumes, &[units, targets.depth])?;
                frame.commands.bind_indices(&units.characters.boxes);
                frame.commands.draw_indirect(units.shadow_volumes());
                Ok(())
            })?;
        }
        Ok(mask)
    }
}
