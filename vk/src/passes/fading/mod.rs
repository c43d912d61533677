//! Dithered cross-fades between levels of detail.
//!
//! A fading surface is drawn only in the pixels whose dither threshold lies in its range, and the
//! ranges of the old level and the new one add up to all thresholds. Fading surfaces have their own
//! draws and pipelines, so that the others keep shaders that discard nothing.
//!
//! The CPU fades nodes, and gives each span its range. The GPU fades LODs while it culls. It writes
//! each visible instance's LODs into a hash table, where the next frame finds them, wherever the
//! instance then lies in the cut.

mod records;

use records::{LodStateRecord, LodTablesRecord};

use super::crowd::records::UNIT_SHADOW_MASK;
use super::frame::Frame;
use super::records::WITH_CROSS_FADES;
use super::resources::PassBuffer;
use crate::error::Result;
use crate::gpu::memory::Buffer;
use crate::gpu::name::Name;
use crate::gpu::resources::{Renamed, Resource, Resources, find_in};
use crate::gpu::tracking::Tracked;

/// Two hash tables, which frames write in turn.
#[derive(Default)]
pub(crate) struct LodHistory {
    tables: [Table; 2],
    sizes: PassBuffer,
}

#[derive(Default)]
struct Table {
    buffer: PassBuffer,
    /// The frame that last wrote the table, and the number of entries that it had then.
    frame: u64,
    capacity: u32,
}

/// The table that this frame writes, and the one that the last frame wrote.
pub(crate) struct LodStates<'a> {
    current: &'a Tracked<Buffer>,
    last: Renamed<'a>,
    sizes: &'a Tracked<Buffer>,
}

impl LodHistory {
    /// Prepares the tables. Shaders declare them even when cross-fades are off.
    pub(crate) fn begin(&mut self, frame: &mut Frame) -> Result<LodStates<'_>> {
        let Frame { constants, number, .. } = *frame;
        let is_on = frame.lighting.has(WITH_CROSS_FADES);
        // A unit's capsules have levels of their own, and so an entry of their own.
        let has_capsules = constants.crowd.shadows as usize == UNIT_SHADOW_MASK;
        let capsules = if has_capsules { constants.crowd.unit_count.into() } else { 0 };
        // A table that is at most half full keeps the searches short.
        let capacity = 2 * (constants.instance_count() + capsules) * u64::from(is_on);

        // A frame that never ran leaves its number to the next, which so writes the same table.
        let [even, odd] = &mut self.tables;
        let (current, last) = if number % 2 == 0 { (even, odd) } else { (odd, even) };
        let buffer = frame.zeroed::<LodStateRecord>(&mut current.buffer, "LodStates", capacity)?;
        (current.frame, current.capacity) = (number, capacity as u32);
        let sizes = LodTablesRecord {
            capacity: current.capacity,
            last_capacity: if last.frame + 1 == number { last.capacity } else { 0 },
        };
        let last = last.buffer.fit::<LodStateRecord>(frame.commands, "LodStates", 0)?;
        Ok(LodStates {
            current: buffer,
            last: Renamed { name: const { Name::new("LastLodStates") }, buffer: last },
            sizes: frame.uploaded(
                &mut self.sizes,
                "LodTables",
                is_on.then_some(sizes).as_slice(),
            )?,
        })
    }
}

impl Resources for LodStates<'_> {
    fn find(&self, name: Name) -> Option<Resource<'_>> {
        find_in(&[self.current, &self.last, self.sizes], name)
    }
}
