//! Marks the pixels that units shade, with one draw of their capsules' shadow volumes, on top of the
//! shadows of any [binned capsules](super::capsule_bins).

use ash::vk::{CullModeFlags, Format, FrontFace, ImageUsageFlags, SampleCountFlags};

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
use crate::scene::records::WITH_SIDE_TABLES;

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
        let mut shape = ImageShape { sampling: Sampling::Bilinear, ..sampled_target(FORMAT, size) };
        shape.usage |= ImageUsageFlags::TRANSFER_DST;
        let mask = self.mask.fit(frame.commands, "shadow_mask", shape)?;
        if is_used {
            let bins = geometry.units.as_ref().map(|units| &units.capsule_bins);
            let is_begun = bins.map_or(Ok(false), |bins| bins.draw(frame, targets.depth, mask))?;
            let colors = [Attachment::new(mask, if is_begun { Load::Keep } else { Load::Clear })];
            let depth = Attachment::new(targets.depth, Load::ReadOnly);
            frame.render(Attachments::new(size, &colors, Some(depth)), |frame| {
                let Some(units) = &geometry.units else { return Ok(()) };
                let constants = &[(frame.scene.gpu_crowd.features() & WITH_SIDE_TABLES) as u32];
                let volumes =
                    self.pipelines.graphics(frame.device, Graphics { constants, ..VOLUMES })?;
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
