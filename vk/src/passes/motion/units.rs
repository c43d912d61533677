//! Remembers the crowd as the last frame drew it, and poses the units in view as they were then.
//!
//! It keeps a copy of the crowd's tables and its clock, and not the last frame's poses. So a unit has
//! a last pose even if it has just come into view, or was a splat until now.

use farfield_core::crowd::mirror::{SlotSnapshot, Table};
use glam::DVec3;

use super::is_deformed;
use super::records::{KeepRecord, LastCrowdRecord, LastPoseRecord};
use crate::error::Result;
use crate::gpu::memory::Buffer;
use crate::gpu::name::Name;
use crate::gpu::pipelines::Pipelines;
use crate::gpu::resources::{Renamed, Resource, Resources, find_in};
use crate::gpu::shader::shader;
use crate::gpu::shared::address;
use crate::gpu::tracking::Tracked;
use crate::passes::crowd::CulledUnits;
use crate::passes::frame::{Frame, groups_for};
use crate::passes::resources::PassBuffer;
use crate::scene::records::{CrowdRecord, UnitRecord};

const TABLES: usize = Table::ALL.len();
const TABLE_NAMES: [&str; TABLES] = ["LastUnits", "LastDetails", "LastOverlays"];

#[derive(Default)]
pub(super) struct CrowdHistory {
    state: Option<CrowdState>,
    tables: [PassBuffer; TABLES],
    /// The tables that the crowd has just outgrown, which one more frame reads.
    outgrown: [PassBuffer; TABLES],
    record: PassBuffer,
    removed: PassBuffer,
    removed_words: Vec<u32>,
    poses: PassBuffer,
}

/// All about a frame's crowd but the contents of its tables.
#[derive(Clone, Copy)]
struct CrowdState {
    record: CrowdRecord,
    origin: DVec3,
    /// The stamp of the last update that changed a unit.
    stamp: u64,
    snapshot: SlotSnapshot,
    character_removals: u64,
    /// The records that each table has room for.
    capacities: [u64; TABLES],
}

impl CrowdState {
    fn of(frame: &Frame) -> Self {
        let crowd = &frame.scene.gpu_crowd;
        let records = |buffer: &Buffer| buffer.bytes / size_of::<UnitRecord>() as u64;
        Self {
            record: frame.constants.crowd,
            origin: crowd.origin,
            stamp: crowd.group_stamps().latest,
            snapshot: crowd.snapshot,
            character_removals: crowd.character_removals,
            capacities: match frame.is_dry_run {
                true => [0; _],
                false => Table::ALL.map(|table| crowd.table(table).map_or(0, records)),
            },
        }
    }

    fn looks_like(&self, other: &Self) -> bool {
        let parts = |it: &Self| (it.stamp, it.origin, it.record.now, it.record.lag);
        parts(self) == parts(other)
    }
}

/// The last frame's crowd, as `last_crowd.glsl` reads it, and the last poses of the units in view.
pub(super) struct LastCrowd<'a> {
    /// Whether any unit may look different from the last frame. If not, the buffers hold nothing.
    pub(super) has_moved: bool,
    tables: [&'a Tracked<Buffer>; TABLES],
    /// Where this frame's tables must be copied, unless they are already there.
    to_keep: Option<[&'a Tracked<Buffer>; TABLES]>,
    record: &'a Tracked<Buffer>,
    removed: &'a Tracked<Buffer>,
    poses: &'a Tracked<Buffer>,
}

impl CrowdHistory {
    /// Writes the last pose of each unit whose mesh the camera sees. `is_continued` says whether the
    /// last call was for the frame before this one.
    pub(super) fn pose(
        &mut self,
        frame: &mut Frame,
        pipelines: &Pipelines,
        units: Option<&CulledUnits>,
        is_continued: bool,
    ) -> Result<Option<LastCrowd<'_>>> {
        let Some(units) = units else {
            *self = Self::default();
            return Ok(None);
        };
        let features = [frame.scene.gpu_crowd.features() as u32];
        let pose = pipelines.compute(frame.device, shader!("last_poses.comp"), &features)?;
        let last = self.begin(frame, is_continued)?;
        if last.has_moved {
            units.dispatch(frame, pose, &[&last])?;
        }
        Ok(Some(last))
    }

    fn begin(&mut self, frame: &mut Frame, is_continued: bool) -> Result<LastCrowd<'_>> {
        let state = CrowdState::of(frame);
        let last = (self.state.replace(state))
            .filter(|last| is_continued && last.character_removals == state.character_removals);
        let is_deformed = frame.scene.gpu_crowd.variants().any(|it| is_deformed(frame, &it));
        let moved_from = last.filter(|last| !last.looks_like(&state) || is_deformed);

        let is_outgrown = last.is_some_and(|last| last.capacities != state.capacities);
        self.outgrown =
            if is_outgrown { std::mem::take(&mut self.tables) } else { Default::default() };
        let kept = fit_tables(&mut self.tables, frame, state.capacities)?;
        let is_kept = !is_outgrown && last.is_some_and(|last| last.stamp == state.stamp);

        self.removed_words.clear();
        if let Some(last) = &moved_from {
            self.removed_words.extend(last.snapshot.removed_slots(&frame.scene.crowd));
        }
        let record = moved_from.map(|last| LastCrowdRecord {
            crowd: last.record.with_origin(last.origin - frame.camera.eye),
            removed_words: self.removed_words.len() as u32,
        });
        let slots = state.record.unit_count.into();
        Ok(LastCrowd {
            has_moved: moved_from.is_some(),
            tables: if is_outgrown { fit_tables(&mut self.outgrown, frame, [0; _])? } else { kept },
            to_keep: (!is_kept).then_some(kept),
            record: frame.uploaded(&mut self.record, "LastCrowd", record.as_slice())?,
            removed: frame.uploaded(&mut self.removed, "RemovedUnits", &self.removed_words)?,
            poses: self.poses.fit::<LastPoseRecord>(frame.commands, "LastPoses", slots)?,
        })
    }
}

fn fit_tables<'a>(
    [units, details, overlays]: &'a mut [PassBuffer; TABLES],
    frame: &Frame,
    capacities: [u64; TABLES],
) -> Result<[&'a Tracked<Buffer>; TABLES]> {
    let fit = |table: &'a mut PassBuffer, index: usize| {
        table.fit::<UnitRecord>(frame.commands, TABLE_NAMES[index], capacities[index])
    };
    Ok([fit(units, 0)?, fit(details, 1)?, fit(overlays, 2)?])
}

impl LastCrowd<'_> {
    /// Copies this frame's tables for the next. The last frame's are lost.
    pub(super) fn keep(self, frame: &mut Frame, pipelines: &Pipelines) -> Result<()> {
        let keep = pipelines.compute(frame.device, shader!("keep_table.comp"), &[])?;
        for (table, buffer) in Table::ALL.into_iter().zip(self.to_keep.into_iter().flatten()) {
            let Some(source) = frame.scene.gpu_crowd.table(table) else { continue };
            let room = source.bytes / size_of::<UnitRecord>() as u64;
            let count = room.min(frame.constants.crowd.unit_count.into()) as u32;
            let kept = Renamed { name: const { Name::new("KeptTable") }, buffer };
            frame.commands.push(keep, &KeepRecord { table: address(source.address), count });
            frame.dispatch(keep, groups_for(count), &[&kept])?;
        }
        Ok(())
    }
}

impl Resources for LastCrowd<'_> {
    fn find(&self, name: Name) -> Option<Resource<'_>> {
        let Self { tables: [units, details, overlays], record, removed, poses, .. } = *self;
        find_in(&[poses, units, details, overlays, record, removed], name)
    }
}
