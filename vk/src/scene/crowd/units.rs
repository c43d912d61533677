//! Keeps the GPU's units and their side tables equal to the crowd's.

use std::ops::Range;
use std::sync::Arc;

use farfield_core::crowd::mirror::{Extent, GROUP_UNITS, Mirror, Table, Version};
use farfield_jobs::Jobs;

use crate::error::Result;
use crate::gpu::Device;
use crate::gpu::memory::Buffer;
use crate::scene::new_stamp;
use crate::scene::record_table::RecordTable;

/// When each group of units last changed, for a renderer that keeps something about the groups.
#[derive(Default)]
pub(crate) struct GroupStamps {
    /// The stamp of the update that last replaced all units.
    pub(crate) replaced: u64,
    /// The stamp of the last update that changed any unit.
    pub(crate) latest: u64,
    pub(crate) of_groups: Vec<u64>,
}

impl GroupStamps {
    fn note(&mut self, changes: &[Range<usize>], slots: usize, is_replaced: bool) {
        if is_replaced || !changes.is_empty() {
            self.latest = new_stamp();
        }
        self.replaced = if is_replaced { self.latest } else { self.replaced };
        self.of_groups.resize(slots.div_ceil(GROUP_UNITS), 0);
        for slots in changes {
            let groups = slots.start / GROUP_UNITS..slots.end.div_ceil(GROUP_UNITS);
            self.of_groups[groups].fill(self.latest);
        }
    }
}

pub(super) struct Units {
    tables: [RecordTable; Table::ALL.len()],
    /// The extent of every unit that the tables have held.
    pub(super) extent: Extent,
    /// The extent of the units that each thread has copied in one update.
    extents: Vec<Extent>,
    pub(super) stamps: GroupStamps,
    version: Version,
    changes: [Vec<Range<usize>>; Table::ALL.len()],
}

impl Units {
    pub(super) fn new(device: &Arc<Device>) -> Self {
        let (extent, extents, stamps, version, changes) = Default::default();
        let tables = Table::ALL.map(|_| RecordTable::new(device, "Units"));
        Self { tables, extent, extents, stamps, version, changes }
    }

    /// A table's buffer, once any unit has needed it.
    pub(super) fn buffer(&self, table: Table) -> &Option<Buffer> {
        &self.tables[table as usize].buffer
    }

    /// Waits until the GPU is done with the staging buffers whose turn is next.
    pub(super) fn wait_for_staging(&mut self) -> Result<()> {
        self.tables.iter_mut().try_for_each(RecordTable::wait_for_staging)
    }

    /// Uploads what has changed, and returns the number of bytes sent.
    pub(super) fn upload(&mut self, mirror: &mut Mirror, jobs: &Jobs) -> Result<u64> {
        // If anything fails, the version is lost and the next update sends everything.
        let mut version = std::mem::take(&mut self.version);
        for (table, kind) in self.tables.iter_mut().zip(Table::ALL) {
            if table.make_room(mirror.len(kind))? {
                version = Version::default();
            }
        }
        let is_replaced = mirror.take_changes(&mut version, &mut self.changes);
        if is_replaced || mirror.0.is_empty() {
            self.extent = Extent::default();
        }
        self.stamps.note(&self.changes[Table::Units as usize], mirror.units().len(), is_replaced);
        let mut sent = 0;
        for ((table, kind), changes) in self.tables.iter_mut().zip(Table::ALL).zip(&self.changes) {
            let copy = |extent: &mut _, slot, to: &mut _| mirror.copy(kind, slot, to, extent);
            let bytes = table.send(changes, jobs, &mut self.extents, copy);
            self.extents.drain(..).for_each(|own| self.extent.include(&own));
            sent += bytes?;
        }
        self.version = version;
        Ok(sent)
    }
}
