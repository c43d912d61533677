//! The buffers that passes hand to each other, and descriptor set 0, which holds them and the images.
//!
//! Frames in flight share them: barriers keep one frame's passes behind the last one's.

use std::sync::Arc;

use ash::vk::{self, BufferUsageFlags as Usage};
use farfield_core::light::LightingPath;
use glam::UVec2;

use super::plan::Plan;
use super::surfaces::{Needs, ShadowMaps, Surfaces};
use crate::error::{Error, Result};
use crate::gpu::descriptors::{self, Binding, DescriptorSet, SetLayout};
use crate::gpu::memory::{Buffer, MemoryKind};
use crate::gpu::tracking::{Access, Tracked};
use crate::gpu::{Device, Owned};
use crate::records::*;

/// The buffers, in the order of their bindings. The images of [`Resources::new_set`] follow.
#[derive(Clone, Copy)]
pub(super) enum Table {
    Frame,
    Spans,
    Bins,
    Items,
    Slots,
    Commands,
    Totals,
    Visible,
    Posed,
    Groups,
    UnitCommands,
    VisibleUnits,
    PosedRests,
    Lights,
    Chunks,
    Clusters,
    Ranks,
    BlendCounts,
    Blended,
    BlendCommands,
    Pyramid,
    OcclusionCandidates,
}

const TABLES: usize = Table::OcclusionCandidates as usize + 1;
const IMAGES: usize = 11;

/// Of every table. A shader may read all of the frame's record, whatever was uploaded.
const FIRST_BYTES: u64 = size_of::<FrameRecord>().next_power_of_two() as u64;

/// The bytes of each [`Table`] that a frame uses.
#[derive(Clone, Copy)]
pub(super) struct TableBytes([u64; TABLES]);

impl TableBytes {
    /// For a frame whose instances have at most `parts` parts.
    pub(super) fn new(plan: &Plan, parts: u64) -> Self {
        fn bytes<T>(count: impl Into<u64>, times: impl Into<u64>) -> u64 {
            count.into() * times.into() * size_of::<T>() as u64
        }
        let (frame, lighting, once) = (&plan.frame, plan.lighting, 1_u32);
        let CrowdRecord { unit_count, character_count, commands_per_view, shadows, .. } =
            frame.crowd;
        let occludes = lighting.has(WITH_OCCLUSION);
        let texels = super::occlusion::levels(plan.needs.size).map(UVec2::element_product);
        let (views, draw_lists) =
            (frame.view_count, frame.view_count + 1 + 2 * u32::from(occludes));
        let unit_shadow_views = match shadows as usize {
            UNIT_SHADOW_MAPS => CASCADES as u32,
            UNIT_SHADOW_MASK => 1,
            _ => 0,
        };
        let (levels, chunks) =
            (character_count * MAX_LODS as u32, frame.lights.count.div_ceil(CHUNK_LIGHTS as u32));
        let clusters = frame.lights.tiles[0] * frame.lights.tiles[1] * SLICES as u32;
        let blend_draws = plan.batches * BLEND_ROUNDS as u32;
        Self([
            frame.used_bytes().len() as u64,
            bytes::<SpanRecord>(frame.span_count, once),
            bytes::<BinRecord>(frame.bin_count, once),
            bytes::<ItemRecord>(frame.item_count, once),
            bytes::<SlotRecord>(frame.slot_count, draw_lists),
            bytes::<CommandRecord>(frame.slot_count, draw_lists),
            bytes::<TotalsRecord>(once, once) + bytes::<u32>(frame.bin_count, draw_lists),
            bytes::<VisibleRecord>(parts, 1 + frame.cascade_count + plan.faces()),
            bytes::<PosedRecord>(unit_count, once),
            bytes::<u32>(levels, views + 2),
            bytes::<CommandRecord>(commands_per_view * (views + 1) + levels, once),
            bytes::<u32>(unit_count, 1 + unit_shadow_views + plan.faces()),
            bytes::<PosedRestRecord>(unit_count, once),
            bytes::<LightRecord>(frame.lights.count, once),
            bytes::<ChunkRecord>(chunks, once),
            bytes::<u32>(clusters * (chunks + 1), lighting.has(WITH_CLUSTERS)),
            bytes::<RankRecord>(plan.instances(), lighting.has(WITH_RANKS)),
            bytes::<u32>(1 + BLEND_BUCKETS as u32 + blend_draws, plan.batches > 0),
            bytes::<BlendRecord>(frame.blend_capacity, once),
            bytes::<CommandRecord>(frame.blend_capacity, blend_draws),
            bytes::<f32>(texels.sum::<u32>(), occludes),
            bytes::<OcclusionCandidateRecord>(plan.instances(), occludes),
        ])
    }

    pub(super) fn of(&self, table: Table) -> u64 {
        self.0[table as usize]
    }

    /// Nothing is ever dropped for lack of room: past the device's limits, the frame is refused.
    fn check(&self, plan: &Plan, limits: &vk::PhysicalDeviceLimits) -> Result<()> {
        let most_bytes = u64::from(limits.max_storage_buffer_range);
        let most_items = u64::from(limits.max_compute_work_group_count[0]) * CULL_GROUP as u64;
        let (items, instances) = (u64::from(plan.frame.item_count), plan.instances());
        Err(Error::OutOfRange(if self.of(Table::Ranks) > most_bytes {
            format!(
                "{instances} objects and units are more than this device can rank lights for; \
                 use the deferred path, or all pixel lights"
            )
        } else if self.of(Table::Pyramid) > most_bytes {
            "the picture is too large for this device's depth pyramid; turn occlusion culling off"
                .into()
        } else if plan.frame.bin_count > limits.max_compute_work_group_count[0]
            || plan.frame.slot_count > limits.max_draw_indirect_count
        {
            "more kinds of mesh are in memory than this device can draw; lower the budget".into()
        } else if items > most_items || self.0.iter().any(|&bytes| bytes > most_bytes) {
            format!(
                "{instances} objects and units are more than this device can cull; ask for less \
                 detail, or fewer shadows"
            )
        } else {
            return Ok(());
        }))
    }
}

pub(super) struct Resources {
    device: Arc<Device>,
    pub(super) layout: SetLayout,
    tables: Vec<Tracked<Buffer>>,
    pub(super) surfaces: Surfaces,
    pub(super) cascades: ShadowMaps,
    pub(super) faces: ShadowMaps,
    comparing: Owned<vk::Sampler>,
    smooth: Owned<vk::Sampler>,
    sharp: Owned<vk::Sampler>,
    /// `None` once something in it has been replaced.
    set: Option<DescriptorSet>,
}

impl Resources {
    pub(super) fn new(device: &Arc<Device>) -> Result<Self> {
        let mut kinds = vec![vk::DescriptorType::STORAGE_BUFFER; TABLES];
        kinds[Table::Frame as usize] = vk::DescriptorType::UNIFORM_BUFFER;
        kinds.extend([vk::DescriptorType::COMBINED_IMAGE_SAMPLER; IMAGES]);
        let nothing = Needs {
            size: UVec2::ONE,
            path: LightingPath::Forward,
            samples: vk::SampleCountFlags::TYPE_1,
            shadow_mask: false,
            final_depth: false,
        };
        let smooth = descriptors::bilinear();
        let comparing = smooth.compare_enable(true).compare_op(vk::CompareOp::GREATER_OR_EQUAL);
        Ok(Self {
            device: device.clone(),
            layout: SetLayout::new(device, &kinds)?,
            tables: (0..TABLES).map(|_| new_table(device, FIRST_BYTES)).collect::<Result<_>>()?,
            surfaces: Surfaces::new(device, nothing)?,
            cascades: ShadowMaps::new(device, ShadowMaps::UNUSED)?,
            faces: ShadowMaps::new(device, ShadowMaps::UNUSED)?,
            comparing: descriptors::sampler(device, comparing)?,
            smooth: descriptors::sampler(device, smooth)?,
            sharp: descriptors::sampler(device, vk::SamplerCreateInfo::default())?,
            set: None,
        })
    }

    pub(super) fn table(&self, table: Table) -> &Tracked<Buffer> {
        &self.tables[table as usize]
    }

    pub(super) fn set(&self) -> &DescriptorSet {
        self.set.as_ref().expect("a frame fits the resources before it records")
    }

    /// Makes room for a frame.
    pub(super) fn fit(&mut self, plan: &Plan, bytes: TableBytes) -> Result<()> {
        let limits = &self.device.adapter.limits;
        bytes.check(plan, limits)?;
        let most_bytes = u64::from(limits.max_storage_buffer_range);
        for (table, bytes) in
            self.tables.iter_mut().zip(bytes.0).filter(|(table, bytes)| table.bytes < *bytes)
        {
            self.set = None;
            *table = new_table(&self.device, bytes.next_power_of_two().min(most_bytes))?;
        }
        if self.surfaces.needs != plan.needs {
            self.set = None;
            self.surfaces = Surfaces::new(&self.device, plan.needs)?;
        }
        for (maps, shape) in [&mut self.cascades, &mut self.faces].into_iter().zip(plan.maps) {
            if maps.shape != shape {
                self.set = None;
                *maps = ShadowMaps::new(&self.device, shape)?;
            }
        }
        if self.set.is_none() {
            self.set = Some(self.new_set()?);
        }
        Ok(())
    }

    fn new_set(&self) -> Result<DescriptorSet> {
        let Self { surfaces, comparing, smooth, sharp, .. } = self;
        let images: [_; IMAGES] = [
            (&self.cascades.image, Access::SAMPLED, comparing),
            (&self.faces.image, Access::SAMPLED, comparing),
            (&surfaces.radiance, Access::SAMPLED, smooth),
            (&surfaces.depth, Access::DEPTH_READ, sharp),
            (&surfaces.shadow_mask, Access::SAMPLED, smooth),
            (&surfaces.colors, Access::SAMPLED, sharp),
            (&surfaces.normals, Access::SAMPLED, sharp),
            (&surfaces.layers, Access::SAMPLED, sharp),
            (&surfaces.light, Access::SAMPLED, sharp),
            (&surfaces.main_share, Access::SAMPLED, sharp),
            (surfaces.drawn_depth(), Access::DEPTH_READ, sharp),
        ];
        let images = images
            .map(|(image, access, sampler)| Binding::Image(image, access.layout, sampler.raw));
        let tables = self.tables.iter().map(|table| Binding::Buffer(table));
        self.layout.set(&Vec::from_iter(tables.chain(images)))
    }
}

fn new_table(device: &Arc<Device>, bytes: u64) -> Result<Tracked<Buffer>> {
    let usage = Usage::UNIFORM_BUFFER
        | Usage::STORAGE_BUFFER
        | Usage::INDIRECT_BUFFER
        | Usage::TRANSFER_SRC
        | Usage::TRANSFER_DST;
    Buffer::new(device, bytes, usage, MemoryKind::Device).map(Tracked::from)
}
