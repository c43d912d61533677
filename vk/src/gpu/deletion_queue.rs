//! Keeps dropped objects until no work can use them.
//!
//! An object may be in use by all the work submitted so far, and by the *open* frames. Those are
//! the frames recorded into a host's command buffers that the host has yet to submit or abandon.

use std::collections::VecDeque;

use super::allocator::Memory;
use super::queue::SyncPoint;

/// A Vulkan object whose owner has dropped it, and which the GPU may still be using.
pub(super) struct DroppedObject {
    pub(super) raw: u64,
    pub(super) destroy: unsafe fn(&ash::Device, u64),
    pub(super) memory: Option<Memory>,
}

#[derive(Default)]
pub(super) struct DeletionQueue {
    /// Dropped objects, each with the submissions that might still use it.
    waiting: VecDeque<(SyncPoint, DroppedObject)>,
    /// Objects that were dropped while frames were open, each with the number of frames opened by
    /// then.
    held: VecDeque<(u64, DroppedObject)>,
    /// The numbers of the open frames, in order.
    open: Vec<u64>,
    opened: u64,
}

impl DeletionQueue {
    pub(super) fn push(&mut self, dropped: DroppedObject, submitted: SyncPoint) {
        match self.open.is_empty() {
            true => self.waiting.push_back((submitted, dropped)),
            false => self.held.push_back((self.opened, dropped)),
        }
    }

    /// Opens a frame, and returns its number.
    pub(super) fn open_frame(&mut self) -> u64 {
        self.open.push(self.opened);
        self.opened += 1;
        self.opened - 1
    }

    /// Ends an open frame, which will have finished at `sync_point` if it runs at all.
    pub(super) fn close_frame(&mut self, frame: u64, sync_point: SyncPoint) {
        self.open.retain(|&other| other != frame);
        let oldest = self.open.first().copied().unwrap_or(u64::MAX);
        while let Some((_, dropped)) = self.held.pop_front_if(|(opened, _)| *opened <= oldest) {
            self.waiting.push_back((sync_point, dropped));
        }
    }

    /// The point at which the GPU will have finished with every object that no open frame holds
    /// back. `None` if there are no such objects.
    pub(super) fn last_use(&self) -> Option<SyncPoint> {
        self.waiting.back().map(|(sync_point, _)| *sync_point)
    }

    /// Takes out an object that no work after `finished` can use.
    pub(super) fn pop(&mut self, finished: SyncPoint) -> Option<DroppedObject> {
        let is_due = |(sync_point, _): &mut (SyncPoint, _)| {
            sync_point[0] <= finished[0] && sync_point[1] <= finished[1]
        };
        self.waiting.pop_front_if(is_due).map(|(_, dropped)| dropped)
    }
}
