//! The buffers and images that passes hand to each other, and the descriptor set that holds them.
//!
//! Frames in flight share them: barriers keep one frame's passes behind the last one's.

use std::sync::Arc;

use ash::vk::{self, BufferUsageFlags as BufferUse, ImageUsageFlags as ImageUse};
use glam::UVec2;

use super::{RenderOptions, Shadows};
use crate::error::{Error, Result};
use crate::gpu::descriptors::{self, Binding, DescriptorSet, SetLayout};
use crate::gpu::memory::{Buffer, Home, Image, ImageShape};
use crate::gpu::tracking::{Access, Tracked};
use crate::gpu::{Device, Owned};
use crate::records::*;

pub(super) const RADIANCE_FORMAT: vk::Format = vk::Format::R16G16B16A16_SFLOAT;
pub(super) const DEPTH_FORMAT: vk::Format = vk::Format::D32_SFLOAT;
/// A map is as deep as it is wide, so a step of depth is a small share of a texel.
pub(super) const SHADOW_FORMAT: vk::Format = vk::Format::D16_UNORM;

pub(super) const MASK_FORMAT: vk::Format = vk::Format::R8_UNORM;

/// The buffers, in the order of their bindings in set 0. The shadow maps, the radiance, the depth
/// and the shadow mask follow.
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
}

const TABLES: usize = Table::VisibleUnits as usize + 1;

/// The bytes of each [`Table`] that a frame uses.
#[derive(Clone, Copy)]
pub(super) struct TableBytes([u64; TABLES]);

impl TableBytes {
    /// For a frame whose instances have at most `parts` parts.
    pub(super) fn new(frame: &FrameRecord, parts: u64) -> Self {
        fn bytes<T>(count: impl Into<u64>) -> u64 {
            count.into() * size_of::<T>() as u64
        }
        let in_all_lanes = |count: u32| u64::from(count) * LANES as u64;
        let CrowdRecord { unit_count, character_count, commands_per_view, shadows, .. } =
            frame.crowd;
        let unit_views = match shadows as usize {
            UNIT_SHADOW_MAPS => 1 + CASCADES as u32,
            UNIT_SHADOW_MASK => 2,
            _ => 1,
        };
        let levels = character_count * MAX_LODS as u32;
        Self([
            bytes::<FrameRecord>(1_u32),
            bytes::<SpanRecord>(frame.span_count),
            bytes::<BinRecord>(frame.bin_count),
            bytes::<ItemRecord>(frame.item_count),
            bytes::<SlotRecord>(in_all_lanes(frame.slot_count)),
            bytes::<CommandRecord>(in_all_lanes(frame.slot_count)),
            bytes::<TotalsRecord>(1_u32) + bytes::<u32>(in_all_lanes(frame.bin_count)),
            bytes::<VisibleRecord>(parts * u64::from(frame.view_count)),
            bytes::<PosedRecord>(unit_count),
            bytes::<u32>(levels * UNIT_VIEWS as u32),
            bytes::<CommandRecord>(commands_per_view * PROXY_VIEW as u32 + levels),
            bytes::<u32>(unit_count * unit_views),
        ])
    }

    pub(super) fn of(&self, table: Table) -> u64 {
        self.0[table as usize]
    }
}

/// The images of the camera's view.
pub(super) struct Surfaces {
    pub(super) radiance: Tracked<Image>,
    pub(super) depth: Tracked<Image>,
    /// With multisampling, what is drawn into and resolved to `radiance`.
    pub(super) samples: Option<Tracked<Image>>,
    /// How much of the sun the units hide, under [`Shadows::Screen`].
    pub(super) shadow_mask: Option<Tracked<Image>>,
    /// With both, the depth of each pixel's first sample.
    pub(super) first_depths: Option<Tracked<Image>>,
}

impl Surfaces {
    fn new(device: &Arc<Device>, size: UVec2, options: &RenderOptions) -> Result<Self> {
        check_size(device, size)?;
        let image = |format, usage, samples| {
            Image::new(device, ImageShape { samples, ..ImageShape::new(format, size, usage) })
                .map(Tracked::from)
        };
        let (one, samples) = (vk::SampleCountFlags::TYPE_1, options.samples());
        let (color, depth) = (ImageUse::COLOR_ATTACHMENT, ImageUse::DEPTH_STENCIL_ATTACHMENT);
        let (sampled, is_masked) = (ImageUse::SAMPLED, options.shadows == Shadows::Screen);
        let depth_use = if is_masked && !options.msaa { depth | sampled } else { depth };
        Ok(Self {
            radiance: image(RADIANCE_FORMAT, color | sampled, one)?,
            depth: image(DEPTH_FORMAT, depth_use, samples)?,
            samples: options.msaa.then(|| image(RADIANCE_FORMAT, color, samples)).transpose()?,
            shadow_mask: is_masked.then(|| image(MASK_FORMAT, color | sampled, one)).transpose()?,
            first_depths: (is_masked && options.msaa)
                .then(|| image(DEPTH_FORMAT, depth | sampled, one))
                .transpose()?,
        })
    }

    /// What the shadow mask reads.
    pub(super) fn resolved_depth(&self) -> &Tracked<Image> {
        self.first_depths.as_ref().unwrap_or(&self.depth)
    }
}

/// Refuses a picture that the device cannot draw.
pub(crate) fn check_size(device: &Device, size: UVec2) -> Result<()> {
    let limits = &device.adapter.limits;
    let most = limits
        .max_image_dimension2_d
        .min(limits.max_framebuffer_width)
        .min(limits.max_framebuffer_height);
    (size.min_element() > 0 && size.max_element() <= most).then_some(()).ok_or_else(|| {
        Error::OutOfRange(format!(
            "a picture of {}x{} cannot be drawn: each side must be from 1 to {most}",
            size.x, size.y
        ))
    })
}

pub(super) struct Resources {
    device: Arc<Device>,
    pub(super) layout: SetLayout,
    tables: Vec<Tracked<Buffer>>,
    pub(super) surfaces: Surfaces,
    pub(super) shadow_layers: Vec<Owned<vk::ImageView>>,
    /// One texel each when shadows are off, since shaders still name them.
    pub(super) shadow_maps: Tracked<Image>,
    shadow_sampler: Owned<vk::Sampler>,
    radiance_sampler: Owned<vk::Sampler>,
    depth_sampler: Owned<vk::Sampler>,
    /// `None` once something in it has been replaced.
    set: Option<DescriptorSet>,
}

impl Resources {
    pub(super) fn new(device: &Arc<Device>, options: &RenderOptions) -> Result<Self> {
        let mut kinds = vec![vk::DescriptorType::STORAGE_BUFFER; TABLES];
        kinds[Table::Frame as usize] = vk::DescriptorType::UNIFORM_BUFFER;
        kinds.extend([vk::DescriptorType::COMBINED_IMAGE_SAMPLER; 4]);

        let side = if options.shadows == Shadows::Off { 1 } else { options.shadow_map_size };
        let usage = ImageUse::DEPTH_STENCIL_ATTACHMENT | ImageUse::SAMPLED;
        let shape = ImageShape {
            layers: Some(CASCADES as u32),
            ..ImageShape::new(SHADOW_FORMAT, UVec2::splat(side), usage)
        };
        let shadow_maps = Image::new(device, shape)?;
        let layer = |layer| shape.view(device, shadow_maps.raw(), Some(layer));

        let smooth = vk::SamplerCreateInfo::default()
            .mag_filter(vk::Filter::LINEAR)
            .min_filter(vk::Filter::LINEAR)
            .address_mode_u(vk::SamplerAddressMode::CLAMP_TO_EDGE)
            .address_mode_v(vk::SamplerAddressMode::CLAMP_TO_EDGE);
        let comparing = smooth.compare_enable(true).compare_op(vk::CompareOp::GREATER_OR_EQUAL);
        Ok(Self {
            device: device.clone(),
            layout: SetLayout::new(device, &kinds)?,
            tables: (0..TABLES).map(|_| new_table(device, 4096)).collect::<Result<_>>()?,
            surfaces: Surfaces::new(device, UVec2::ONE, options)?,
            shadow_layers: (0..CASCADES as u32).map(layer).collect::<Result<_>>()?,
            shadow_maps: shadow_maps.into(),
            shadow_sampler: descriptors::sampler(device, comparing)?,
            radiance_sampler: descriptors::sampler(device, smooth)?,
            depth_sampler: descriptors::sampler(device, vk::SamplerCreateInfo::default())?,
            set: None,
        })
    }

    pub(super) fn table(&self, table: Table) -> &Tracked<Buffer> {
        &self.tables[table as usize]
    }

    pub(super) fn set(&self) -> &DescriptorSet {
        self.set.as_ref().expect("a frame fits the resources before it records")
    }

    /// Makes room for a frame. Nothing is ever dropped for lack of room: past the device's limits,
    /// the frame is refused.
    pub(super) fn fit(
        &mut self,
        bytes: TableBytes,
        size: UVec2,
        options: &RenderOptions,
    ) -> Result<()> {
        let limits = &self.device.adapter.limits;
        let most_bytes = u64::from(limits.max_storage_buffer_range);
        let most_items = u64::from(limits.max_compute_work_group_count[0]) * CULL_GROUP as u64;
        let items = bytes.of(Table::Items) / size_of::<ItemRecord>() as u64;
        if items > most_items || bytes.0.iter().any(|&bytes| bytes > most_bytes) {
            return Err(Error::OutOfRange(format!(
                "{items} objects are in view, which is more than this device can cull; ask for less detail"
            )));
        }
        for (table, bytes) in
            self.tables.iter_mut().zip(bytes.0).filter(|(table, bytes)| table.bytes < *bytes)
        {
            self.set = None;
            *table = new_table(&self.device, bytes.next_power_of_two().min(most_bytes))?;
        }
        if self.surfaces.depth.shape.size != size {
            self.set = None;
            self.surfaces = Surfaces::new(&self.device, size, options)?;
        }
        if self.set.is_none() {
            self.set = Some(self.new_set()?);
        }
        Ok(())
    }

    fn new_set(&self) -> Result<DescriptorSet> {
        let (surfaces, layout) = (&self.surfaces, Access::SAMPLED.layout);
        let radiance = Binding::Image(&surfaces.radiance, layout, self.radiance_sampler.raw);
        // Without a mask nothing reads the last two.
        let [depth, mask] = surfaces.shadow_mask.as_ref().map_or([radiance; 2], |mask| {
            let depth = Binding::Image(
                surfaces.resolved_depth(),
                Access::DEPTH_READ.layout,
                self.depth_sampler.raw,
            );
            [depth, Binding::Image(mask, layout, self.radiance_sampler.raw)]
        });
        let maps = Binding::Image(&self.shadow_maps, layout, self.shadow_sampler.raw);
        let tables = self.tables.iter().map(|table| Binding::Buffer(table));
        self.layout.set(&Vec::from_iter(tables.chain([maps, radiance, depth, mask])))
    }
}

fn new_table(device: &Arc<Device>, bytes: u64) -> Result<Tracked<Buffer>> {
    let usage = BufferUse::UNIFORM_BUFFER
        | BufferUse::STORAGE_BUFFER
        | BufferUse::INDIRECT_BUFFER
        | BufferUse::TRANSFER_SRC
        | BufferUse::TRANSFER_DST;
    Buffer::new(device, bytes, usage, Home::Device).map(Tracked::from)
}

impl RenderOptions {
    /// Every device has four samples for these formats.
    pub(super) fn samples(&self) -> vk::SampleCountFlags {
        if self.msaa { vk::SampleCountFlags::TYPE_4 } else { vk::SampleCountFlags::TYPE_1 }
    }
}
