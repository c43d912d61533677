//! Moves scattered changes to their records' slots in a compute pass. Drivers carry out the regions of
//! a copy one by one, which is slow for thousands.

use std::cell::Cell;
use std::ops::Range;
use std::sync::Arc;

use glam::UVec2;

use crate::error::Result;
use crate::gpu::Device;
use crate::gpu::command_list::CommandList;
use crate::gpu::memory::Buffer;
use crate::gpu::name::Name;
use crate::gpu::pipelines::Pipelines;
use crate::gpu::resources::{Resource, Resources};
use crate::gpu::shader::shader;
use crate::gpu::tracking::{Access, AccessHistory, Tracker};

/// The workgroup size of `place_records.comp`.
const RECORDS_PER_GROUP: u32 = 64;

pub(super) struct ScatterPass {
    pipelines: Pipelines,
    list: CommandList,
}

impl ScatterPass {
    /// Makes the pipeline at once, so that no later update waits for it.
    pub(super) fn new(device: &Arc<Device>) -> Result<Self> {
        let pipelines = Pipelines::default();
        pipelines.compute(device, shader!("place_records.comp"), &[])?.compile()?;
        Ok(Self { pipelines, list: CommandList::new(device)? })
    }

    /// Lists the commands that move the `staged` records to the slots in `changes`, of `table`. The
    /// number of each slot is written to `slots`, which is mapped.
    pub(super) fn list(
        &mut self,
        changes: &[Range<usize>],
        staged: &Buffer,
        slots: &mut Buffer,
        table: &Buffer,
    ) -> Result<&CommandList> {
        let mut count = 0_u32;
        for (slot, bytes) in changes.iter().cloned().flatten().zip(slots.mapped().as_chunks_mut().0)
        {
            *bytes = (slot as u32).to_ne_bytes();
            count += 1;
        }
        let list = &mut self.list;
        let place = self.pipelines.compute(&list.device, shader!("place_records.comp"), &[])?;
        // Frames do not track the table, and only ever read it in shaders.
        let history = &Cell::new(AccessHistory::after(Access::SHADER_READ));
        let tracker = Tracker { history, image: None };
        list.reset();
        list.prepare([(tracker, Access::COMPUTE_WRITE)]);
        list.push(place, &count);
        let buffers: &[&dyn Resources] = &[staged, &*slots, &AsRecords(table)];
        list.dispatch(place, UVec2::new(count.div_ceil(RECORDS_PER_GROUP), 1), &buffers)?;
        list.prepare([(tracker, Access::SHADER_READ)]);
        Ok(list)
    }
}

/// Binds any table under the name that `place_records.comp` has for it.
struct AsRecords<'a>(&'a Buffer);

impl Resources for AsRecords<'_> {
    fn find(&self, name: Name) -> Option<Resource<'_>> {
        self.0.find(self.0.name).filter(|_| name == const { Name::new("Records") })
    }
}
