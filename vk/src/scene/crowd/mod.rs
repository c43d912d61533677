//! A scene's crowd in GPU memory, as it was at the last update.

pub(crate) mod character;
pub(crate) mod character_table;
mod contents;
mod skeleton;
pub(crate) mod splats;
mod units;

use std::sync::Arc;

use character_table::CharacterTable;
use farfield_core::Bounds;
use farfield_core::crowd::Crowd;
use farfield_core::crowd::mirror::{Mirror, SlotSnapshot, Table};
use farfield_jobs::Jobs;
use glam::DVec3;
use units::{GroupStamps, Units};

use crate::error::Result;
use crate::gpu::Device;
use crate::gpu::memory::Buffer;
use crate::gpu::name::Name;
use crate::gpu::resources::{Resource, Resources, find_in};
use crate::gpu::shared::address;
use crate::scene::bins::Bins;
use crate::scene::records::{CrowdRecord, WITH_ATTACHMENTS, WITH_SIDE_TABLES};
use crate::scene::variant::Variant;

/// The entries of the longest pose list, and the most of all lists in a frame. They take 32 MiB.
const POSE_LIST_ENTRIES: u32 = 28;
const MAX_POSE_ENTRIES: u32 = 1 << 22;

pub(crate) struct GpuCrowd {
    device: Arc<Device>,
    units: Units,
    /// `None` without characters.
    pub(crate) character_table: Option<CharacterTable>,
    /// False without units, and after an update that failed halfway.
    is_drawn: bool,
    record: CrowdRecord,
    pub(crate) origin: DVec3,
    pub(crate) bounds: Bounds,
    /// The most blended parts that the units can draw, at one LOD each.
    pub(crate) blended_parts: u64,
    /// The length of the largest unit of the character that is splatted soonest.
    pub(crate) least_splat_metres: f32,
    /// Which units the crowd had at the last update, for turning picked slots into ids.
    pub(crate) snapshot: SlotSnapshot,
    /// The number of updates that have removed characters. Older copies of units may name those.
    pub(crate) character_removals: u64,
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
            least_splat_metres: f32::INFINITY,
            snapshot: SlotSnapshot::default(),
            character_removals: 0,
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
            let keeps_all = self.character_table.iter().all(|old| old.is_within(&mirror));
            self.character_removals += u64::from(!keeps_all);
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
        let lengths = (character_table.entries.iter().zip(self.units.extent.scales()))
            .filter_map(|(entry, scale)| Some(entry.as_ref()?.character.record.splat_size * scale));
        self.least_splat_metres = lengths.filter(|&it| it > 0.0).fold(f32::INFINITY, f32::min);
        let [details, overlays] = [Table::Details, Table::Overlays]
            .map(|table| self.units.buffer(table).as_ref().map_or(0, |buffer| buffer.address));
        let unit_count = mirror.units().len() as u32;
        let listed_units = if details | overlays == 0 { 0 } else { unit_count };
        self.record = CrowdRecord {
            details: address(details),
            overlays: address(overlays),
            pose_entries: MAX_POSE_ENTRIES.min(POSE_LIST_ENTRIES * listed_units),
            unit_count,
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
        let materials = entries.flat_map(|entry| &entry.character.materials);
        materials.flat_map(|material| material.draws()).map(|(variant, _)| variant)
    }

    /// The `WITH_` bits that pipelines need for what the units use. A GPU skips a branch that no unit
    /// takes, so there they are always on, and no frame waits for a new pipeline. A software driver
    /// runs every branch.
    pub(crate) fn features(&self) -> usize {
        let is_free = !self.device.adapter.is_software;
        let uses = [
            (self.record.pose_entries > 0, WITH_SIDE_TABLES),
            (self.units.extent.has_attachments, WITH_ATTACHMENTS),
        ];
        uses.iter().filter(|(is_used, _)| *is_used || is_free).map(|(_, bit)| bit).sum()
    }

    pub(crate) fn group_stamps(&self) -> &GroupStamps {
        &self.units.stamps
    }

    /// A table's buffer, once any unit has needed it.
    pub(crate) fn table(&self, table: Table) -> Option<&Buffer> {
        self.units.buffer(table).as_ref()
    }

    /// What shaders are told about the crowd, apart from its shadows.
    pub(crate) fn record(&self, eye: DVec3) -> CrowdRecord {
        if self.is_drawn {
            self.record.with_origin(self.origin - eye)
        } else {
            CrowdRecord::default()
        }
    }
}

impl CrowdRecord {
    /// Lets each unit have a second pose list, for its pose in the last frame.
    pub(crate) fn make_room_for_last_poses(&mut self) {
        self.pose_entries = MAX_POSE_ENTRIES.min(2 * self.pose_entries);
    }

    /// `origin` is relative to the camera.
    pub(crate) fn with_origin(self, origin: DVec3) -> Self {
        let rounded = origin.as_vec3();
        let origin_remainder = (origin - rounded.as_dvec3()).as_vec3().into();
        Self { origin: rounded.into(), origin_remainder, ..self }
    }
}

impl Resources for GpuCrowd {
    fn find(&self, name: Name) -> Option<Resource<'_>> {
        let CharacterTable { records, capsules, bones, .. } = self.character_table.as_ref()?;
        find_in(&[self.units.buffer(Table::Units), &**records, &**capsules, &**bones], name)
    }
}
