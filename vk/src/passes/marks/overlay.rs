//! Draws lines, then bars, and then icons, with one draw for each kind.
//!
//! They go into the target after tone mapping, so they have its resolution and their exact colours.

use ash::vk::{CullModeFlags, FrontFace};
use glam::{UVec2, Vec3};

use super::records::{LineRecord, OverlayRecord};
use super::{NoCrowd, lines};
use crate::error::Result;
use crate::gpu::attachments::{Attachments, Load};
use crate::gpu::name::Name;
use crate::gpu::pipeline::{Blend, Graphics};
use crate::gpu::pipelines::Pipelines;
use crate::gpu::resources::Resources;
use crate::gpu::shader::shader;
use crate::gpu::shared::address;
use crate::passes::frame::{Frame, SCREEN};
use crate::passes::resources::PassBuffer;
use crate::passes::targets::Targets;
use crate::passes::views;
use crate::scene::marks::ShownList;
use crate::target::OutputImages;

const QUAD_VERTICES: u32 = 6;

#[derive(Default)]
pub(crate) struct MarkOverlayPass {
    pipelines: Pipelines,
    records: Vec<LineRecord>,
    lines: PassBuffer,
}

impl MarkOverlayPass {
    /// Adds the pass "marks", if the scene has any lines, bars or icons.
    pub(crate) fn draw(
        &mut self,
        frame: &mut Frame,
        targets: &Targets,
        output: &OutputImages,
    ) -> Result<()> {
        let Frame { scene, camera, device, .. } = *frame;
        let marks = &scene.shown_marks;
        if marks.lines.is_empty() && marks.bars.count == 0 && marks.icons.count == 0 {
            return Ok(());
        }
        let size = UVec2::new(output.area.extent.width, output.area.extent.height);
        let unjittered = views::clip_from_world(camera, Vec3::ZERO);
        lines::project(
            &marks.lines,
            camera,
            unjittered.as_dmat4(),
            size.as_dvec2(),
            &mut self.records,
        );
        let lines = frame.uploaded(&mut self.lines, "Lines", &self.records)?;

        let no_depth = marks.white.named(const { Name::new("scene_depth") });
        let depth: &dyn Resources = if marks.needs_depth() { targets } else { &no_depth };
        let resources: &[&dyn Resources] = &[lines, depth, &NoCrowd::if_needed(frame)];
        let encodes = output.desc.needs_srgb_encoding().into();
        let plain = Graphics {
            colors: &[output.desc.format],
            blend: Blend::Premultiplied,
            samples: output.desc.samples,
            ..SCREEN
        };
        let line = Graphics {
            vertex: shader!("line.vert"),
            fragment: Some(shader!("line.frag")),
            constants: &[0, encodes],
            ..plain
        };
        let billboard = Graphics {
            vertex: shader!("billboard.vert"),
            fragment: Some(shader!("billboard.frag")),
            constants: &[scene.gpu_crowd.features() as u32, encodes],
            ..plain
        };
        let billboards = |list: &ShownList| (billboard, list.count, list.address());
        let draws = [
            (line, self.records.len() as u32, 0),
            billboards(&marks.bars),
            billboards(&marks.icons),
        ];

        let colors = &[output.color(Load::Keep)];
        frame.pass("marks").render(
            Attachments { area: output.area, colors, depth: None },
            |frame| {
                for (graphics, count, records) in draws.into_iter().filter(|draw| draw.1 > 0) {
                    let pipeline = self.pipelines.graphics(device, graphics)?;
                    frame.commands.bind_graphics(
                        pipeline,
                        CullModeFlags::NONE,
                        FrontFace::CLOCKWISE,
                    );
                    frame.bind_resources(pipeline, resources)?;
                    let clip_from_world = unjittered.to_cols_array();
                    let (size, billboards) = (size.as_vec2().into(), address(records));
                    frame
                        .commands
                        .push(pipeline, &OverlayRecord { clip_from_world, size, billboards });
                    frame.commands.draw(QUAD_VERTICES * count);
                }
                Ok(())
            },
        )
    }
}
