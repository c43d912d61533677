//! Draws all lines with one draw, and all bars and icons with another.
//!
//! They go into the target after tone mapping, so they have its resolution and their exact colours.

use ash::vk::{self, CullModeFlags, FrontFace};
use glam::{UVec2, Vec3};

use super::records::{LineRecord, OverlayRecord, PlacedBillboardRecord, QUAD_VERTICES};
use super::{NoCrowd, lines};
use crate::error::Result;
use crate::gpu::attachments::{Attachments, Load};
use crate::gpu::command_list::IndirectDraw;
use crate::gpu::memory::Buffer;
use crate::gpu::name::Name;
use crate::gpu::pipeline::{Blend, Graphics};
use crate::gpu::pipelines::Pipelines;
use crate::gpu::resources::Resources;
use crate::gpu::shader::shader;
use crate::gpu::shared::address;
use crate::gpu::tracking::Tracked;
use crate::passes::frame::{Frame, SCREEN, groups_for};
use crate::passes::records::GROUP_SIZE;
use crate::passes::resources::PassBuffer;
use crate::passes::targets::Targets;
use crate::passes::views;
use crate::target::OutputImages;

#[derive(Default)]
pub(crate) struct MarkOverlayPass {
    pipelines: Pipelines,
    line_records: Vec<LineRecord>,
    lines: PassBuffer,
    billboards: BillboardPlacing,
}

impl MarkOverlayPass {
    /// Adds the pass "marks", if the scene has any lines, bars or icons.
    pub(crate) fn draw(
        &mut self,
        frame: &mut Frame,
        targets: &Targets,
        output: &OutputImages,
    ) -> Result<()> {
        let (camera, marks) = (frame.camera, &frame.scene.shown_marks);
        if marks.lines.is_empty() && marks.bars.count == 0 && marks.icons.count == 0 {
            return Ok(());
        }
        let size = UVec2::new(output.area.extent.width, output.area.extent.height);
        let unjittered = views::clip_from_world(camera, Vec3::ZERO);
        let constants = OverlayRecord {
            clip_from_world: unjittered.to_cols_array(),
            size: size.as_vec2().into(),
            bars: address(marks.bars.address()),
            icons: address(marks.icons.address()),
            bar_count: marks.bars.count,
            icon_count: marks.icons.count,
        };
        let records = &mut self.line_records;
        lines::project(&marks.lines, camera, unjittered.as_dmat4(), size.as_dvec2(), records);
        let lines = frame.uploaded(&mut self.lines, "Lines", records)?;
        let billboards = self.billboards.place(frame.pass("marks"), &constants)?;

        let no_depth = marks.white.named(const { Name::new("scene_depth") });
        let depth: &dyn Resources = if marks.needs_depth() { targets } else { &no_depth };
        let bind = |frame: &mut Frame, vertex, fragment, records: &Tracked<Buffer>| {
            let graphics = Graphics {
                vertex,
                fragment: Some(fragment),
                constants: &[0, output.desc.needs_srgb_encoding().into()],
                colors: &[output.desc.format],
                blend: Blend::Premultiplied,
                samples: output.desc.samples,
                ..SCREEN
            };
            let pipeline = self.pipelines.graphics(frame.device, graphics)?;
            frame.commands.bind_graphics(pipeline, CullModeFlags::NONE, FrontFace::CLOCKWISE);
            let bound = frame.bind_resources(pipeline, &[records, depth]);
            bound.map(|()| frame.commands.push(pipeline, &constants))
        };
        let colors = &[output.color(Load::Keep)];
        frame.render(Attachments { area: output.area, colors, depth: None }, |frame| {
            if !records.is_empty() {
                bind(frame, shader!("line.vert"), shader!("line.frag"), lines)?;
                frame.commands.draw((QUAD_VERTICES * records.len()) as u32);
            }
            if let Some(PlacedBillboards { records, draw }) = billboards {
                bind(frame, shader!("billboard.vert"), shader!("billboard.frag"), records)?;
                frame.commands.draw_indirect_without_indices(draw);
            }
            Ok(())
        })
    }
}

/// Finds the bars and icons that are in view, and their pixels.
#[derive(Default)]
struct BillboardPlacing {
    pipelines: Pipelines,
    records: PassBuffer,
    commands: PassBuffer,
    count: PassBuffer,
}

struct PlacedBillboards<'a> {
    records: &'a Tracked<Buffer>,
    draw: IndirectDraw<'a>,
}

impl BillboardPlacing {
    /// Returns `None` if the scene has no bars or icons.
    fn place(
        &mut self,
        frame: &mut Frame,
        constants: &OverlayRecord,
    ) -> Result<Option<PlacedBillboards<'_>>> {
        let groups = groups_for(constants.bar_count).x + groups_for(constants.icon_count).x;
        if groups == 0 {
            return Ok(None);
        }
        let (list, slots) = (&*frame.commands, u64::from(groups) * GROUP_SIZE as u64);
        let records = self.records.fit::<PlacedBillboardRecord>(list, "PlacedBillboards", slots)?;
        let buffer = self.commands.fit::<vk::DrawIndirectCommand>(
            list,
            "BillboardCommands",
            groups.into(),
        )?;
        let counts = frame.uploaded(&mut self.count, "BillboardCommandCount", &[groups])?;

        let features = frame.scene.gpu_crowd.features() as u32;
        let place =
            self.pipelines.compute(frame.device, shader!("place_billboards.comp"), &[features])?;
        frame.commands.push(place, constants);
        let no_crowd = NoCrowd::if_needed(frame);
        frame.dispatch(place, UVec2::new(groups, 1), &[records, buffer, &no_crowd])?;
        let draw = IndirectDraw { buffer, commands: 0..groups, counts, count_offset: 0 };
        Ok(Some(PlacedBillboards { records, draw }))
    }
}
