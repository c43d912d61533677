//! The commands of a list, and their translation into Vulkan's.

use std::ops::Range;
use std::sync::Arc;

use ash::vk;
use glam::UVec2;

use super::CommandList;
use crate::gpu::commands::{Recording, record};
use crate::gpu::memory::BufferOffset;
use crate::gpu::shared_pipelines::SharedPipeline;
use crate::gpu::tracking::Access;

/// Indices and ranges point into the other arrays of the [`CommandList`].
pub(super) enum Command {
    Barrier(usize),
    Copy {
        from: BufferOffset,
        to: BufferOffset,
        bytes: u64,
    },
    CopyFromImage {
        from: vk::Image,
        area: vk::Rect2D,
        to: BufferOffset,
    },
    CopyToImage {
        from: vk::Buffer,
        to: vk::Image,
        region: vk::BufferImageCopy,
    },
    CopyImage {
        from: vk::Image,
        to: vk::Image,
        region: vk::ImageCopy,
    },
    Clear {
        from: BufferOffset,
        bytes: u64,
    },
    BindPipeline(vk::PipelineBindPoint, Arc<SharedPipeline>),
    BindSet {
        point: vk::PipelineBindPoint,
        layout: vk::PipelineLayout,
        index: u32,
        set: vk::DescriptorSet,
    },
    Push {
        layout: vk::PipelineLayout,
        stages: vk::ShaderStageFlags,
        bytes: Range<usize>,
    },
    Dispatch(UVec2),
    DispatchIndirect(vk::Buffer),
    BeginRendering {
        area: vk::Rect2D,
        colors: Range<usize>,
        depth: Option<usize>,
    },
    EndRendering,
    Viewport(vk::Viewport),
    CullMode(vk::CullModeFlags),
    FrontFace(vk::FrontFace),
    BindIndices(vk::Buffer),
    Draw(u32),
    DrawIndirect(IndirectCommands),
    DrawIndexedIndirect(IndirectCommands),
    Callback(&'static str),
}

/// Where an indirect draw finds its commands.
#[derive(Clone, Copy)]
pub(super) struct IndirectCommands {
    pub(super) first: BufferOffset,
    pub(super) most: u32,
    pub(super) stride: u32,
    /// `None` on a device without indirect counts.
    pub(super) count: Option<BufferOffset>,
}

impl CommandList {
    /// The number of timestamps that it writes: one at its start, and one after each pass that has
    /// commands.
    pub(crate) fn timestamp_count(&self) -> u32 {
        1 + self.passes.iter().filter(|pass| pass.has_commands()).count() as u32
    }

    /// Records the list into a command buffer, which cannot fail. At each
    /// [`callback`](Self::callback) in the list, `callback` records commands of its own.
    pub(crate) fn replay(
        &self,
        recording: &Recording,
        timestamps: Option<vk::QueryPool>,
        mut callback: impl FnMut(vk::CommandBuffer),
    ) {
        let timestamp = |query| {
            let Some(pool) = timestamps else { return };
            let stage = vk::PipelineStageFlags2::ALL_COMMANDS;
            record!(recording.cmd_write_timestamp2(stage, pool, query));
        };
        let mut run = |commands: &[Command]| {
            commands.iter().for_each(|command| self.run(command, recording, &mut callback));
        };
        if let Some(pool) = timestamps {
            record!(recording.cmd_reset_query_pool(pool, 0, self.timestamp_count()));
        }
        timestamp(0);
        recording.labelled("uploads", || run(&self.setup));
        let mut done = 0;
        for (query, pass) in (1..).zip(self.passes.iter().filter(|pass| pass.has_commands())) {
            run(&self.commands[done..pass.commands.start]);
            recording.labelled(pass.name, || run(&self.commands[pass.commands.clone()]));
            timestamp(query);
            done = pass.commands.end;
        }
        run(&self.commands[done..]);
    }

    fn run(
        &self,
        command: &Command,
        recording: &Recording,
        callback: &mut dyn FnMut(vk::CommandBuffer),
    ) {
        match *command {
            Command::Barrier(index) => recording.barrier(&self.barriers[index]),
            Command::Copy { from, to, bytes } => recording.copy(from, to, bytes),
            Command::CopyFromImage { from, area, to } => recording.copy_from_image(from, area, to),
            Command::CopyToImage { from, to, region } => {
                record!(recording.cmd_copy_buffer_to_image(
                    from,
                    to,
                    Access::COPY_TO.layout,
                    &[region]
                ));
            }
            Command::CopyImage { from, to, region } => {
                let (read, written) = (Access::COPY_FROM.layout, Access::COPY_TO.layout);
                record!(recording.cmd_copy_image(from, read, to, written, &[region]));
            }
            Command::Clear { from, bytes } => recording.clear(from, bytes),
            Command::BindPipeline(point, ref pipeline) => {
                record!(recording.cmd_bind_pipeline(point, pipeline.raw()));
            }
            Command::BindSet { point, layout, index, set } => {
                record!(recording.cmd_bind_descriptor_sets(point, layout, index, &[set], &[]));
            }
            Command::Push { layout, stages, ref bytes } => {
                record!(recording.cmd_push_constants(
                    layout,
                    stages,
                    0,
                    &self.pushed[bytes.clone()]
                ));
            }
            Command::Dispatch(groups) => record!(recording.cmd_dispatch(groups.x, groups.y, 1)),
            Command::DispatchIndirect(groups) => {
                record!(recording.cmd_dispatch_indirect(groups, 0))
            }
            Command::BeginRendering { area, ref colors, depth } => {
                let info = vk::RenderingInfo::default()
                    .render_area(area)
                    .layer_count(1)
                    .color_attachments(&self.attachments[colors.clone()]);
                let info = depth.map_or(info, |at| info.depth_attachment(&self.attachments[at]));
                record!(recording.cmd_begin_rendering(&info));
                record!(recording.cmd_set_scissor(0, &[area]));
            }
            Command::EndRendering => record!(recording.cmd_end_rendering()),
            Command::Viewport(viewport) => record!(recording.cmd_set_viewport(0, &[viewport])),
            Command::CullMode(mode) => record!(recording.cmd_set_cull_mode(mode)),
            Command::FrontFace(face) => record!(recording.cmd_set_front_face(face)),
            Command::BindIndices(buffer) => {
                record!(recording.cmd_bind_index_buffer(buffer, 0, vk::IndexType::UINT32));
            }
            Command::Draw(vertices) => record!(recording.cmd_draw(vertices, 1, 0, 0)),
            Command::DrawIndirect(IndirectCommands { first, most, stride, count }) => {
                let BufferOffset { buffer, offset } = first;
                match count {
                    Some(BufferOffset { buffer: counts, offset: at }) => record!(
                        recording.cmd_draw_indirect_count(buffer, offset, counts, at, most, stride)
                    ),
                    None => record!(recording.cmd_draw_indirect(buffer, offset, most, stride)),
                }
            }
            Command::DrawIndexedIndirect(IndirectCommands { first, most, stride, count }) => {
                let BufferOffset { buffer, offset } = first;
                match count {
                    Some(BufferOffset { buffer: counts, offset: at }) => {
                        record!(recording.cmd_draw_indexed_indirect_count(
                            buffer, offset, counts, at, most, stride
                        ))
                    }
                    None => {
                        record!(recording.cmd_draw_indexed_indirect(buffer, offset, most, stride))
                    }
                }
            }
            Command::Callback(label) => recording.labelled(label, || callback(recording.raw)),
        }
    }
}
