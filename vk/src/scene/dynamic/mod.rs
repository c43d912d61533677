//! A scene's dynamic objects in GPU memory, as they were at the last update.
//!
//! Each piece of each object has a slot in three tables, and an update sends only the slots that
//! have changed. The first table is one more span of the cut, so dynamic objects are culled, get
//! their LODs and are drawn together with baked ones.
//!
//! | Table | Record | Sent when |
//! |---|---|---|
//! | Instances | `InstanceRecord` | The object comes, goes, moves, or changes its layers or model |
//! | Motions | `MotionRecord` | The same |
//! | Looks | `LookRecord` | Its tint or its value changes. The table exists once any has |

mod extent;
mod lifting;
mod models;
pub(crate) mod records;

use std::ops::Range;
use std::sync::Arc;

use extent::Extent;
use farfield_core::Bounds;
use farfield_core::dynamic::DynamicObjects;
use farfield_core::dynamic::mirror::{Changes, Instance, Mirror, Snapshot};
use farfield_jobs::Jobs;
use glam::{Affine3A, DAffine3, DVec3, Vec3};
use models::{GpuPiece, ModelStore};
use records::{DYNAMIC_INDEX_MASK, DynamicRecord, LookRecord, MotionRecord};

use super::bins::Bins;
use super::part_counts::PartCounts;
use super::record_table::RecordTable;
use super::records::InstanceRecord;
use crate::error::Result;
use crate::gpu::Device;
use crate::gpu::shared::{address, rows};

/// The dynamic objects as one run of instances.
pub(crate) struct DynamicRun {
    pub(crate) instances: u64,
    pub(crate) count: u32,
    /// The most parts that they can draw in one view.
    pub(crate) parts: PartCounts,
}

/// What one thread has found out about the instances that it has staged.
#[derive(Clone, Copy)]
struct Staged {
    bounds: Bounds,
    has_motion: bool,
}

impl Default for Staged {
    fn default() -> Self {
        Self { bounds: Bounds::EMPTY, has_motion: false }
    }
}

pub(crate) struct GpuDynamic {
    models: ModelStore,
    instances: RecordTable,
    motions: RecordTable,
    looks: RecordTable,
    /// Which objects the tables have, also for turning picked indices into ids.
    pub(crate) snapshot: Snapshot,
    /// It is zero without objects, and after an update that failed halfway.
    slot_count: u32,
    parts: PartCounts,
    /// The number of the last update, and whether any object moved in it.
    update: u32,
    is_moving: bool,
    extent: Extent,
    changes: Changes,
    staged: Vec<Staged>,
}

impl GpuDynamic {
    pub(super) fn new(device: &Arc<Device>) -> Self {
        Self {
            models: ModelStore::new(device),
            instances: RecordTable::new(device, "dynamic instances"),
            motions: RecordTable::new(device, "dynamic motions"),
            looks: RecordTable::new(device, "dynamic looks"),
            snapshot: Snapshot::default(),
            slot_count: 0,
            parts: PartCounts::default(),
            update: 0,
            is_moving: false,
            extent: Extent::EMPTY,
            changes: Changes::default(),
            staged: Vec::new(),
        }
    }

    /// Waits until the GPU is done with the memory that the next update stages objects in.
    pub(super) fn wait_for_staging(&mut self) -> Result<()> {
        self.tables().try_for_each(RecordTable::wait_for_staging)
    }

    /// Uploads what has changed, and returns the number of bytes sent. `worlds` gives the box around
    /// all placements.
    pub(super) fn update(
        &mut self,
        objects: &mut DynamicObjects,
        bins: &mut Bins,
        worlds: impl FnOnce() -> Bounds,
        jobs: &Jobs,
    ) -> Result<u64> {
        // If anything fails, the snapshot is lost and the next update sends every slot.
        let known = std::mem::take(&mut self.snapshot);
        let snapshot = Mirror::take_changes(objects, known, &mut self.changes);
        let (mirror, mut sent) = (Mirror(objects), 0);
        (self.slot_count, self.is_moving) = (0, false);
        self.update = self.update.checked_add(1).unwrap_or(1);
        if self.changes.models {
            sent += self.models.update(mirror, bins)?;
        }
        if self.changes.users {
            let each = |(model, _, users): (usize, _, usize)| {
                self.models.models[model].max_parts * users as u64
            };
            self.parts = mirror.models().map(each).sum();
            self.extent.include(Bounds::EMPTY);
        }
        if mirror.slots() > 0 {
            sent += self.send_instances(mirror, jobs)? + self.send_looks(mirror, jobs)?;
            let measure = |slots: Range<usize>| {
                let boxes = slots.filter_map(|slot| Some(mirror.bounds(&mirror.instance(slot)?)));
                boxes.fold(Bounds::EMPTY, Bounds::union)
            };
            self.extent.finish(mirror.slots(), measure, worlds());
        } else if self.changes.models || self.changes.users {
            self.extent = Extent::EMPTY;
            // While there is a model, objects are likely to come again.
            if mirror.models().next().is_none() {
                self.tables().for_each(RecordTable::free);
            }
        }
        (self.snapshot, self.slot_count) = (snapshot, mirror.slots() as u32);
        Ok(sent)
    }

    /// The instances, if there are any to draw.
    pub(crate) fn run(&self) -> Option<DynamicRun> {
        let (instances, count) = (self.instances.address(), self.slot_count);
        (count > 0).then_some(DynamicRun { instances, count, parts: self.parts })
    }

    /// A box that, together with the worlds', holds all objects. It may not be valid.
    pub(crate) fn bounds(&self) -> Bounds {
        if self.slot_count > 0 { self.extent.steady() } else { Bounds::EMPTY }
    }

    /// What shaders are told about the objects, whose run ends a cut of `cut_instances`.
    pub(crate) fn record(&self, eye: DVec3, cut_instances: u32) -> DynamicRecord {
        let [eye, eye_remainder] = split(eye).map(Into::into);
        DynamicRecord {
            motions: address(self.motions.address()),
            looks: address(self.looks.address()),
            eye,
            eye_remainder,
            first_cut_index: cut_instances - self.slot_count,
            slot_count: self.slot_count,
            update: self.update,
            moving: self.is_moving.into(),
        }
    }

    /// The device memory of the models and the tables.
    pub(super) fn bytes(&self) -> u64 {
        self.models.bytes() + self.instances.bytes() + self.motions.bytes() + self.looks.bytes()
    }

    fn tables(&mut self) -> impl Iterator<Item = &mut RecordTable> {
        [&mut self.instances, &mut self.motions, &mut self.looks].into_iter()
    }

    fn send_instances(&mut self, mirror: Mirror, jobs: &Jobs) -> Result<u64> {
        let Self { models, instances, motions, changes, staged, update, .. } = self;
        let changes = &mut changes.instances;
        make_room(instances, mirror, changes)?;
        make_room(motions, mirror, changes)?;
        let piece = |it: &Instance| &models.models[it.model].pieces[it.piece];
        let sent = instances.send(changes, jobs, staged, |staged, first, records| {
            fill(mirror, first, records, |instance| {
                staged.bounds = staged.bounds.union(mirror.bounds(instance));
                staged.has_motion |= instance.motion.is_some();
                instance_record(instance, piece(instance))
            });
        })?;
        for Staged { bounds, has_motion } in staged.drain(..) {
            self.extent.include(bounds);
            self.is_moving |= has_motion;
        }
        let more = motions.send(changes, jobs, &mut Vec::new(), |(), first, records| {
            fill(mirror, first, records, |it| motion_record(it, piece(it), *update));
        })?;
        Ok(sent + more)
    }

    fn send_looks(&mut self, mirror: Mirror, jobs: &Jobs) -> Result<u64> {
        if !mirror.has_looks() {
            self.looks.free();
            return Ok(0);
        }
        make_room(&mut self.looks, mirror, &mut self.changes.looks)?;
        self.looks.send(&self.changes.looks, jobs, &mut Vec::new(), |(), first, records| {
            fill(mirror, first, records, |instance| {
                let look = mirror.look(instance);
                LookRecord {
                    tint: look.tint.into(),
                    value: look.value.into(),
                    ..Default::default()
                }
            });
        })
    }
}

/// Grows a table if it is too short. All its slots then count as changed.
fn make_room(
    table: &mut RecordTable,
    mirror: Mirror,
    changes: &mut Vec<Range<usize>>,
) -> Result<()> {
    if table.make_room(mirror.slots())? {
        changes.clear();
        changes.push(0..mirror.slots());
    }
    Ok(())
}

/// Writes the records of the slots from `first` on. That of a free slot is all zero.
fn fill<T: bytemuck::Pod>(
    mirror: Mirror,
    first: usize,
    records: &mut [[u8; 64]],
    mut record_of: impl FnMut(&Instance) -> T,
) {
    for (slot, record) in (first..).zip(records) {
        *record = bytemuck::cast(mirror.instance(slot).map_or_else(T::zeroed, |it| record_of(&it)));
    }
}

/// A position in single precision, and what that lacks.
fn split(position: DVec3) -> [Vec3; 2] {
    let rounded = position.as_vec3();
    [rounded, (position - rounded.as_dvec3()).as_vec3()]
}

fn world_from_mesh(instance: &Instance, piece: &GpuPiece) -> DAffine3 {
    piece.model_from_mesh.map_or(*instance.transform, |it| *instance.transform * it)
}

fn instance_record(instance: &Instance, piece: &GpuPiece) -> InstanceRecord {
    InstanceRecord {
        rows: rows(world_from_mesh(instance, piece).as_affine3a()),
        mesh: address(piece.mesh),
        layers: instance.layers,
        object: instance.object | (instance.generation as u32) << DYNAMIC_INDEX_MASK.count_ones(),
    }
}

fn motion_record(instance: &Instance, piece: &GpuPiece, update: u32) -> MotionRecord {
    let [_, position_remainder] =
        split(world_from_mesh(instance, piece).translation).map(Into::into);
    let still = MotionRecord { position_remainder, ..MotionRecord::default() };
    instance.motion.map_or(still, |motion| {
        let of_model = Affine3A::from_mat3_translation(motion.axes, motion.offset);
        MotionRecord { rows: rows(of_model * piece.model_from_grid), update, ..still }
    })
}
