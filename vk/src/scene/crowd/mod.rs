//! A scene's crowd in GPU memory, as it was at the last update.

pub(crate) mod character;
pub(crate) mod character_table;
mod scatter;
mod table;
pub(crate) mod units;

use std::sync::Arc;

use character_table::CharacterTable;
use farfield_core::Bounds;
use farfield_core::crowd::Crowd;
use farfield_core::crowd::mirror::{Mirror, SlotSnapshot, Table};
use farfield_jobs::Jobs;
use glam::DVec3;
use units::Units;

use crate::error::Result;
use crate::gpu::Device;
use crate::gpu::name::Name;
use crate::gpu::resources::{Resource, Resources, find_in};
use crate::scene::bins::Bins;
use crate::scene::records::CrowdRecord;
use crate::scene::variant::Variant;

pub(crate) struct GpuCrowd {
    device: Arc<Device>,
    units: Units,
    /// `None` without characters.
    pub(crate) character_table: Option<CharacterTable>,
    /// False without units, and after an update that failed halfway.
    is_drawn: bool,
    record: CrowdRecord,
    origin: DVec3,
    pub(crate) bounds: Bounds,
    /// The most blended parts that the units can draw, at one LOD each.
    pub(crate) blended_parts: u64,
    /// Which units the crowd had at the last update, for turning picked slots into ids.
    pub(crate) snapshot: SlotSnapshot,
}

impl GpuCrowd {
    pub(crate) fn new(device: &Arc<Device>) -> Self {
        Self {
            device: device.clone(),
            units: Units::new(device),
            character_table: None,
            is_drawn: false,
            record: CrowdRecord::default(),
            origin: DVec3::ZERO,
            bounds: Bounds::EMPTY,
            blended_parts: 0,
            snapshot: SlotSnapshot::default(),
        }
    }

    /// Waits until the GPU is done with the memory that the next update stages units in.
    pub(crate) fn wait_for_staging(&mut self) -> Result<()> {
        self.units.wait_for_staging()
    }

    /// Begins an update by uploading the units that have changed, and returns the number of bytes
    /// sent. No unit is drawn until the update is [finished](Self::finish_update), since units and
    /// characters might disagree.
    pub(crate) fn send_units(&mut self, crowd: &mut Crowd, jobs: &Jobs) -> Result<u64> {
        (self.is_drawn, self.blended_parts) = (false, 0);
        (self.origin, self.bounds) = (crowd.origin, Bounds::EMPTY);
        self.units.upload(&mut Mirror(crowd), jobs)
    }

    /// Uploads the characters if they have changed, and returns the number of bytes sent.
    pub(crate) fn finish_update(&mut self, crowd: &mut Crowd, bins: &mut Bins) -> Result<u64> {
        let (mut bytes, mirror) = (0, Mirror(crowd));
        if !CharacterTable::matches(self.character_table.as_ref(), &mirror) {
            (self.character_table, bytes) =
                CharacterTable::new(&self.device, &mirror, self.character_table.as_ref(), bins)?;
        }

        let Some(character_table) = self.character_table.as_ref().filter(|_| !mirror.0.is_empty())
        else {
            return Ok(bytes);
        };
        self.is_drawn = true;
        (self.bounds, self.snapshot) = (mirror.bounds(&self.units.extent), mirror.snapshot());
        for (entry, units) in character_table.entries.iter().zip(mirror.unit_counts()) {
            let each = entry.as_ref().map_or(0, |it| it.character.blended_materials().count());
            self.blended_parts += each as u64 * units as u64;
        }
        self.record = CrowdRecord {
            unit_count: mirror.units().len() as u32,
            character_count: character_table.entries.len() as u32,
            commands_per_view: character_table.commands_per_view,
            now: mirror.now(),
            lag: mirror.lag(),
            ..CrowdRecord::default()
        };
        Ok(bytes)
    }

    /// The characters, if there are any units to draw.
    pub(crate) fn drawn_characters(&self) -> Option<&CharacterTable> {
        self.character_table.as_ref().filter(|_| self.is_drawn)
    }

    /// The material variants of all characters, whether or not they have units.
    pub(crate) fn variants(&self) -> impl Iterator<Item = Variant> {
        let entries = self.character_table.iter().flat_map(CharacterTable::iter);
        entries.flat_map(|entry| &entry.character.materials).map(|material| material.variant)
    }

    /// What shaders are told about the crowd, apart from its shadows.
    pub(crate) fn record(&self, eye: DVec3) -> CrowdRecord {
        let origin = (self.origin - eye).as_vec3().into();
        if self.is_drawn { CrowdRecord { origin, ..self.record } } else { CrowdRecord::default() }
    }
}

impl Resources for GpuCrowd {
    fn find(&self, name: Name) -> Option<Resource<'_>> {
        let CharacterTable { records, capsules, bones, .. } = self.character_table.as_ref()?;
        find_in(&[self.units.buffer(Table::Units), &**records, &**capsules, &**bones], name)
    }
}
