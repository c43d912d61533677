//! A scene's marks as they were at the last update, which is how frames show them.

use std::ops::Range;
use std::sync::Arc;

use farfield_core::Camera;
use farfield_core::crowd::Crowd;
use farfield_core::crowd::mirror::{Mirror, SlotSnapshot};
use farfield_jobs::Jobs;
use glam::{UVec2, Vec3Swizzles};

use super::anchor::split;
use super::{FogOfWar, Line, Mark, MarkList, Marks};
use crate::error::Result;
use crate::gpu::Device;
use crate::gpu::name::Name;
use crate::gpu::resources::{Resource, Resources};
use crate::gpu::shared::address;
use crate::gpu::texture::{GpuTexture, TexelFormat};
use crate::scene::crowd::GpuCrowd;
use crate::scene::record_table::RecordTable;
use crate::scene::records::MarksRecord;

pub(crate) struct ShownMarks {
    device: Arc<Device>,
    pub(crate) lines: Vec<Line>,
    decals: ShownList,
    pub(crate) bars: ShownList,
    pub(crate) icons: ShownList,
    atlas: Option<GpuTexture>,
    fog: Option<FogOfWar>,
    /// One texel, for the samplers that shaders name and that have no texture.
    pub(crate) white: GpuTexture,
    /// It stays set once there has been a decal, so that the pipelines change only once.
    pub(crate) expects_decals: bool,
    /// Which crowd the marks were last checked against, and which units it had.
    checked_crowd: Option<(u64, SlotSnapshot)>,
}

/// The GPU's copy of a [`MarkList`].
pub(crate) struct ShownList {
    table: RecordTable,
    /// The stamp that the list gave this copy, or zero if the copy is incomplete.
    stamp: u64,
    changes: Vec<Range<usize>>,
    /// The number of slots to draw.
    pub(crate) count: u32,
    has_depth_tests: bool,
}

impl ShownMarks {
    pub(crate) fn new(device: &Arc<Device>) -> Result<Self> {
        let white = GpuTexture::on_device(device, UVec2::ONE, Default::default(), &[255; 4])?;
        Ok(Self {
            device: device.clone(),
            lines: Vec::new(),
            decals: ShownList::new(device, "decals"),
            bars: ShownList::new(device, "bars"),
            icons: ShownList::new(device, "icons"),
            atlas: None,
            fog: None,
            white,
            expects_decals: false,
            checked_crowd: None,
        })
    }

    /// Takes the lines, and uploads what has changed. Returns the number of bytes sent. `gpu_crowd`
    /// must have been updated from `crowd`.
    ///
    /// Whatever is at fault after an error is not shown, and the rest is.
    pub(crate) fn update(
        &mut self,
        marks: &mut Marks,
        crowd: &mut Crowd,
        gpu_crowd: &GpuCrowd,
        jobs: &Jobs,
    ) -> Result<u64> {
        let lines = marks.lines.take(&mut self.lines);
        let atlas = marks.atlas.iter().try_for_each(|atlas| atlas.check_device(&self.device));
        self.atlas = marks.atlas.clone().filter(|_| atlas.is_ok());
        let check = |fog: &FogOfWar| fog.check().and(fog.texture.check_device(&self.device));
        let fog = marks.fog.iter().try_for_each(check);
        self.fog = marks.fog.clone().filter(|_| fog.is_ok());
        self.expects_decals |= marks.expects_decals || !marks.decals.is_empty();

        let crowd = &Mirror(crowd);
        let state = Some((gpu_crowd.group_stamps().replaced, crowd.snapshot()));
        let has_all_units = std::mem::replace(&mut self.checked_crowd, state) == state;
        let decals = self.decals.update(&mut marks.decals, crowd, has_all_units, jobs);
        let bars = self.bars.update(&mut marks.bars, crowd, has_all_units, jobs);
        let icons = self.icons.update(&mut marks.icons, crowd, has_all_units, jobs);
        let bytes = decals? + bars? + icons?;
        lines.and(atlas).and(fog).map(|()| bytes)
    }

    pub(crate) fn has_fog(&self) -> bool {
        self.fog.is_some()
    }

    /// Whether any line, bar or icon is tested against the picture's depth.
    pub(crate) fn needs_depth(&self) -> bool {
        self.bars.has_depth_tests
            || self.icons.has_depth_tests
            || self.lines.iter().any(|line| !line.style.on_top)
    }

    /// What shaders are told about the marks.
    pub(crate) fn record(&self, camera: &Camera) -> MarksRecord {
        let [eye, eye_remainder] = split(camera.eye);
        let is_opacity = |texture: &GpuTexture| texture.options().format == TexelFormat::R8;
        let record = MarksRecord {
            eye,
            eye_remainder,
            decals: address(self.decals.address()),
            decal_count: self.decals.count,
            tile_shift: tile_shift(camera.viewport),
            is_atlas_opacity: self.atlas.as_ref().is_some_and(is_opacity).into(),
            ..MarksRecord::default()
        };
        let Some(fog) = self.fog.as_ref().filter(|fog| fog.layers & camera.layers != 0) else {
            return record;
        };
        MarksRecord {
            fog_corner: (fog.min - camera.eye.xz()).as_vec2().into(),
            fog_per_metre: (fog.max - fog.min).recip().as_vec2().into(),
            fog_color: u32::from_le_bytes(fog.color),
            is_fog_opacity: is_opacity(&fog.texture).into(),
            ..record
        }
    }
}

/// The logarithm of the side of the tiles for which decals are listed. They are at least 8 pixels
/// wide, and at most 4,096 in number.
fn tile_shift(viewport: UVec2) -> u32 {
    let fits = |&shift: &u32| MarksRecord::tiles(viewport, shift) <= 4096;
    (3..32).find(fits).expect("the largest tile covers any picture")
}

impl MarksRecord {
    /// The number of tiles in a picture, if their side is two to the power of `shift`.
    pub(crate) fn tiles(viewport: UVec2, shift: u32) -> u64 {
        viewport.map(|side| side.div_ceil(1 << shift)).as_u64vec2().element_product()
    }
}

impl Resources for ShownMarks {
    fn find(&self, name: Name) -> Option<Resource<'_>> {
        let texture = if name == const { Name::new("mark_atlas") } {
            self.atlas.as_ref()
        } else if name == const { Name::new("fog_map") } {
            self.fog.as_ref().map(|fog| &fog.texture)
        } else {
            return None;
        };
        Some(texture.unwrap_or(&self.white).resource())
    }
}

impl ShownList {
    fn new(device: &Arc<Device>, name: &'static str) -> Self {
        let (stamp, changes, count, has_depth_tests) = Default::default();
        Self { table: RecordTable::new(device, name), stamp, changes, count, has_depth_tests }
    }

    /// The device address of the records.
    pub(crate) fn address(&self) -> u64 {
        self.table.buffer.as_ref().map_or(0, |buffer| buffer.address)
    }

    /// `has_all_units` says whether the crowd still has every unit that it had at the last update.
    fn update<T: Mark>(
        &mut self,
        list: &mut MarkList<T>,
        crowd: &Mirror,
        has_all_units: bool,
        jobs: &Jobs,
    ) -> Result<u64> {
        // If anything fails, nothing is drawn and the next update sends everything.
        let mut stamp = std::mem::take(&mut self.stamp);
        (self.count, self.has_depth_tests) = (0, false);
        list.remove_orphans(stamp, has_all_units, |unit| crowd.still_has(unit));
        if self.table.make_room(list.slot_count())? {
            stamp = 0;
        }
        let stamp = list.take_changes(stamp, &mut self.changes);
        let write = |(): &mut (), first, records: &mut [_]| {
            (first..).zip(records).for_each(|(slot, record)| *record = list.record(slot));
        };
        let bytes = self.table.send(&self.changes, jobs, &mut Vec::new(), write)?;
        (self.stamp, self.count) = (stamp, list.slot_count() as u32);
        self.has_depth_tests = list.has_depth_tests();
        Ok(bytes)
    }
}
