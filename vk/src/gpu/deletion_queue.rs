//! Keeps dropped objects until no work can use them.
//!
//! That is all the work submitted so far, and that of the *open* frames: those recorded into a
//! host's command buffers, which the host has yet to submit or give up.

use std::collections::VecDeque;

use super::owned::DroppedObject;
use super::{Device, SyncPoint};
use crate::error::Result;

#[derive(Default)]
pub(super) struct DeletionQueue {
    /// Each with the submissions that might still use it.
    waiting: VecDeque<(SyncPoint, DroppedObject)>,
    /// Dropped while frames were open, each with the number of frames opened by then.
    held: VecDeque<(u64, DroppedObject)>,
    /// The numbers of the open frames, in order.
    open: Vec<u64>,
    opened: u64,
}

impl Device {
    pub(super) fn destroy_later(&self, dropped: DroppedObject) {
        let DeletionQueue { waiting, held, open, opened } = &mut *self.deletion_queue.lock();
        match open.is_empty() {
            true => waiting.push_back((self.submitted(), dropped)),
            false => held.push_back((*opened, dropped)),
        }
    }

    /// Returns the frame's number.
    pub(crate) fn open_frame(&self) -> u64 {
        let DeletionQueue { open, opened, .. } = &mut *self.deletion_queue.lock();
        open.push(*opened);
        std::mem::replace(opened, *opened + 1)
    }

    /// Ends a frame that has been submitted or never will be. It has finished by the sync point that it returns.
    pub(crate) fn close_frame(&self, frame: u64) -> SyncPoint {
        let DeletionQueue { waiting, held, open, .. } = &mut *self.deletion_queue.lock();
        let sync_point = self.count_host_submission();
        open.retain(|&other| other != frame);
        let oldest = open.first().copied().unwrap_or(u64::MAX);
        while let Some((_, dropped)) = held.pop_front_if(|(opened, _)| *opened <= oldest) {
            waiting.push_back((sync_point, dropped));
        }
        sync_point
    }

    /// Destroys the dropped objects that the GPU has finished with.
    pub(crate) fn collect(&self) -> Result<()> {
        self.destroy_until(self.finished()?);
        Ok(())
    }

    /// Waits until the waiting objects can be destroyed, and says whether there were any.
    pub(crate) fn collect_all(&self) -> Result<bool> {
        let Some(last) =
            self.deletion_queue.lock().waiting.back().map(|(sync_point, _)| *sync_point)
        else {
            return Ok(false);
        };
        self.wait_for(last)?;
        self.destroy_until(last);
        Ok(true)
    }

    pub(super) fn destroy_until(&self, finished: SyncPoint) {
        let is_due = |(sync_point, _): &mut (SyncPoint, _)| {
            sync_point[0] <= finished[0] && sync_point[1] <= finished[1]
        };
        let mut deletion_queue = self.deletion_queue.lock();
        while let Some((_, dropped)) = deletion_queue.waiting.pop_front_if(is_due) {
            // SAFETY: its only owner has dropped it, and all work that could use it has finished.
            if let Some(allocation) = unsafe { dropped.destroy(&self.raw) } {
                self.free(allocation);
            }
        }
    }
}
