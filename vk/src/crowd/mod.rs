//! A scene's crowd in GPU memory, as it was at the last update.

pub(crate) mod character;
pub(crate) mod character_table;
mod units;

use std::sync::Arc;

use ash::vk;
use character_table::{CharacterTable, Member};
use farfield_core::Bounds;
use farfield_core::crowd::Crowd;
use farfield_core::crowd::mirror::{Mirror, Roll};
use farfield_jobs::Jobs;
use glam::DVec3;
use units::Units;

use crate::error::Result;
use crate::gpu::Device;
use crate::gpu::Owned;
use crate::gpu::descriptors::{self, Binding, DescriptorSet, SetLayout};
use crate::gpu::tracking::Access;
use crate::records::CrowdRecord;
use crate::scene::bins::Bins;

/// What a frame draws a crowd with.
#[derive(Clone, Copy)]
pub(crate) struct CrowdView<'a> {
    pub(crate) character_table: &'a CharacterTable,
    pub(crate) set: &'a DescriptorSet,
}

pub(crate) struct GpuCrowd {
    device: Arc<Device>,
    units: Units,
    /// `None` without characters.
    pub(crate) character_table: Option<CharacterTable>,
    layout: SetLayout,
    unfiltered: Owned<vk::Sampler>,
    /// `None` while there is nothing to draw.
    set: Option<DescriptorSet>,
    /// Where that is kept during an update.
    spare_set: Option<DescriptorSet>,
    record: CrowdRecord,
    origin: DVec3,
    pub(crate) bounds: Bounds,
    pub(crate) roll: Roll,
}

impl GpuCrowd {
    /// The layout of descriptor set 2: see `crowd.glsl`.
    pub(crate) fn set_layout(device: &Arc<Device>) -> Result<SetLayout> {
        let buffer = vk::DescriptorType::STORAGE_BUFFER;
        SetLayout::new(
            device,
            &[buffer, buffer, buffer, vk::DescriptorType::COMBINED_IMAGE_SAMPLER],
        )
    }

    pub(crate) fn new(device: &Arc<Device>) -> Result<Self> {
        Ok(Self {
            device: device.clone(),
            units: Units::new(device),
            character_table: None,
            layout: Self::set_layout(device)?,
            unfiltered: descriptors::sampler(device, vk::SamplerCreateInfo::default())?,
            set: None,
            spare_set: None,
            record: CrowdRecord::default(),
            origin: DVec3::ZERO,
            bounds: Bounds::EMPTY,
            roll: Roll::default(),
        })
    }

    /// Waits until the GPU is done with the memory that the next update stages units in.
    pub(crate) fn wait_for_staging(&mut self) -> Result<()> {
        self.units.wait_for_staging()
    }

    /// Begins an update: uploads the units that have changed, and returns their size. Nothing is
    /// drawn until it is [finished](Self::finish_update), since units and characters might disagree.
    pub(crate) fn send_units(&mut self, crowd: &mut Crowd, jobs: &Jobs) -> Result<u64> {
        self.spare_set = self.set.take();
        (self.origin, self.bounds) = (crowd.origin, Bounds::EMPTY);
        let mut mirror = Mirror(crowd);
        if self.units.make_room(mirror.units().len())? {
            self.spare_set = None;
        }
        self.units.upload(&mut mirror, jobs)
    }

    /// Uploads the characters if they have changed, and returns their size.
    pub(crate) fn finish_update(&mut self, crowd: &mut Crowd, bins: &mut Bins) -> Result<u64> {
        let (mut set, mut bytes, mirror) = (self.spare_set.take(), 0, Mirror(crowd));
        if !CharacterTable::matches(self.character_table.as_ref(), &mirror) {
            set = None;
            (self.character_table, bytes) =
                CharacterTable::new(&self.device, &mirror, self.character_table.as_ref(), bins)?;
        }

        let (Some(character_table), Some(units), false) =
            (&self.character_table, &self.units.buffer, mirror.0.is_empty())
        else {
            return Ok(bytes);
        };
        let bindings = [
            Binding::Buffer(units),
            Binding::Buffer(&character_table.records),
            Binding::Buffer(&character_table.capsules),
            Binding::Image(&character_table.bones, Access::SAMPLED.layout, self.unfiltered.raw),
        ];
        self.set = Some(set.map_or_else(|| self.layout.set(&bindings), Ok)?);
        (self.bounds, self.roll) = (mirror.bounds(&self.units.extent), mirror.roll());
        self.record = CrowdRecord {
            unit_count: mirror.units().len() as u32,
            character_count: character_table.members.len() as u32,
            commands_per_view: character_table.commands_per_view,
            now: mirror.now(),
            lag: mirror.lag(),
            ..CrowdRecord::default()
        };
        Ok(bytes)
    }

    pub(crate) fn view(&self) -> Option<CrowdView<'_>> {
        Some(CrowdView { character_table: self.character_table.as_ref()?, set: self.set.as_ref()? })
    }

    /// The characters, if there are any units.
    pub(crate) fn members(&self) -> impl Iterator<Item = &Member> {
        self.view().into_iter().flat_map(|crowd| crowd.character_table.members.iter().flatten())
    }

    /// What shaders are told, without the shadows.
    pub(crate) fn record(&self, eye: DVec3) -> CrowdRecord {
        let origin = (self.origin - eye).as_vec3().into();
        self.view().map(|_| CrowdRecord { origin, ..self.record }).unwrap_or_default()
    }
}
