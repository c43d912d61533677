//! Finds what a pixel shows and which units a rectangle holds, without waiting for the GPU.
//!
//! A frame that has queries draws the camera's commands once more, as ids, into the smallest
//! image that covers their pixels. So a pick sees what the picture does: cut-outs, poses and
//! proxies. It draws them once for each layer mask that is asked for. The answers are read once that frame has finished.

mod queries;
mod records;

use std::collections::{BTreeSet, VecDeque};

use ash::vk::{Format, ImageUsageFlags as Usage};
use glam::UVec2;
pub(crate) use queries::{Area, Query};
use queries::{BatchedQuery, QueryBatch};
pub use queries::{PickId, Picked};
use records::RectangleRecord;

use super::culling::{Phase, SpanList};
use super::frame::{Frame, groups_for};
use super::geometry::{Geometry, SurfacePass};
use super::records::FrameRecord;
use super::resources::PassImage;
use super::targets::DEPTH_FORMAT;
use super::technique::Stage;
use crate::error::Result;
use crate::gpu::attachments::{Attachment, Attachments, Load};
use crate::gpu::memory::ImageShape;
use crate::gpu::pipelines::{Pipeline, Pipelines};
use crate::gpu::shader::shader;
use crate::gpu::shared::address;
use crate::gpu::tracking::Access;
use crate::scene::Scene;

/// The most queries that one frame answers. Any more wait for the next frame.
const QUERIES_PER_FRAME: usize = 256;

const ID_FORMAT: Format = Format::R32G32B32A32_UINT;

#[derive(Default)]
pub(crate) struct PickPass {
    pipelines: Pipelines,
    images: IdImages,
    query_count: u64,
    /// The queries that wait for a frame.
    queued: VecDeque<(PickId, Query)>,
    /// The queries that wait for their frames to finish.
    batches: VecDeque<QueryBatch>,
}

#[derive(Default)]
struct IdImages {
    ids: PassImage,
    depth: PassImage,
}

impl PickPass {
    pub(crate) fn ask(&mut self, query: Query) -> PickId {
        self.query_count += 1;
        self.queued.push_back((PickId(self.query_count), query));
        PickId(self.query_count)
    }

    /// Takes the answers of the frames up to `finished`.
    pub(crate) fn answers_until(&mut self, finished: u64, scene: &Scene) -> Vec<(PickId, Picked)> {
        let mut answers = Vec::new();
        while let Some(mut batch) = self.batches.pop_front_if(|batch| batch.frame <= finished) {
            batch.answer(scene, &mut answers);
        }
        answers
    }

    /// Tells the culling of a frame what its picks need.
    pub(crate) fn plan(&mut self, number: u64, record: &mut FrameRecord) {
        // A batch with this frame's number is from a frame that failed or was abandoned, so its
        // queries are queued again.
        if let Some(lost) = self.batches.pop_back_if(|batch| batch.frame == number) {
            lost.queries.iter().rev().for_each(|it| self.queued.push_front((it.id, it.query)));
        }
        let (mut first, mut last) = (UVec2::MAX, UVec2::ZERO);
        for (_, query) in self.queued.iter().take(QUERIES_PER_FRAME) {
            let Area::Pixel(pixel) = query.area else { continue };
            if pixel.cmpge(record.viewport.into()).any() {
                continue;
            }
            (first, last) = (first.min(pixel), last.max(pixel));
            record.picked_pixels = bytemuck::cast([first.as_vec2(), last.as_vec2() + 1.0]);
            record.picks_through |= u32::from(record.layers & !query.layers != 0);
        }
    }

    pub(crate) fn draw(
        &mut self,
        frame: &mut Frame,
        geometry: &Geometry,
        spans: &SpanList,
    ) -> Result<()> {
        if self.queued.is_empty() && !frame.is_dry_run {
            return Ok(());
        }
        let ids = SurfacePass {
            colors: &[ID_FORMAT],
            ..SurfacePass::new(geometry, &self.pipelines, Stage::Pick, shader!("pick.frag"))
        };
        ids.compile_ahead(frame)?;
        let features = [frame.scene.gpu_crowd.features() as u32];
        let search = || self.pipelines.compute(frame.device, shader!("pick_units.comp"), &features);
        let search = geometry.units.is_some().then(search).transpose()?;
        if self.queued.is_empty() {
            return Ok(());
        }

        let batch =
            QueryBatch::new(frame, spans, self.queued.iter().copied().take(QUERIES_PER_FRAME))?;
        self.queued.drain(..batch.queries.len());
        let batch = self.batches.push_back_mut(batch);
        self.images.pick_pixels(frame, &ids, batch)?;
        search.map_or(Ok(()), |search| pick_units(frame, search, batch))?;
        frame.commands.prepare([(batch.readback.tracker(), Access::HOST_READ)]);
        Ok(())
    }
}

impl IdImages {
    fn pick_pixels(
        &mut self,
        frame: &mut Frame,
        pass: &SurfacePass,
        batch: &QueryBatch,
    ) -> Result<()> {
        let pixels = || batch.pixels().map(|(pixel, _)| pixel);
        let Some((first, last)) = pixels().reduce(UVec2::min).zip(pixels().reduce(UVec2::max))
        else {
            return Ok(());
        };
        let size = last - first + 1;
        let ids = ImageShape::new(ID_FORMAT, size, Usage::COLOR_ATTACHMENT | Usage::TRANSFER_SRC);
        let ids = self.ids.fit(frame.commands, "pick ids", ids)?;
        let depth = ImageShape::new(DEPTH_FORMAT, size, Usage::DEPTH_STENCIL_ATTACHMENT);
        let depth = self.depth.fit(frame.commands, "pick depth", depth)?;

        let colors = [Attachment::new(ids, Load::Clear)];
        let depth = Attachment { is_stored: false, ..Attachment::new(depth, Load::Clear) };
        for pick_layers in BTreeSet::from_iter(batch.pixels().map(|(_, it)| it.query.layers)) {
            let pass = SurfacePass { pick_layers, ..*pass };
            frame.render(Attachments::new(size, &colors, Some(depth)), |frame| {
                frame.commands.set_viewport(-first.as_vec2(), frame.camera.viewport);
                Phase::all(frame).iter().try_for_each(|&phase| {
                    pass.draw(frame, &[phase], false)?;
                    pass.draw(frame, &[phase], true)
                })
            })?;
            let own = batch.pixels().filter(|(_, it)| it.query.layers == pick_layers);
            let texels = own.map(|(pixel, it)| ((pixel - first).as_ivec2(), it.offset));
            frame.commands.copy_texels(ids, &batch.readback, texels);
        }
        Ok(())
    }
}

fn pick_units(frame: &mut Frame, search: Pipeline, batch: &QueryBatch) -> Result<()> {
    for &BatchedQuery { query, offset, .. } in &batch.queries {
        let Area::Rectangle { first, last } = query.area else { continue };
        let edges = bytemuck::cast([first.as_vec2(), last.as_vec2() + 1.0]);
        let found = address(batch.readback.address + offset);
        // The shader writes through a device address, so no barrier is derived from its bindings.
        frame.commands.prepare([(batch.readback.tracker(), Access::COMPUTE_WRITE)]);
        frame.commands.push(search, &RectangleRecord { edges, found, layers: query.layers });
        frame.dispatch(search, groups_for(frame.constants.crowd.unit_count), &[])?;
    }
    Ok(())
}
