//! Keeps dropped objects until no work can use them.
//!
//! That is all the work submitted so far, and that of the *open* frames: those recorded into a
//! host's command buffers, which the host has yet to submit or give up.

use std::collections::VecDeque;

use super::owned::Remains;
use super::{Device, Stamp};
use crate::error::Result;

#[derive(Default)]
pub(super) struct Graveyard {
    /// Each with the submissions that might still use it.
    buried: VecDeque<(Stamp, Remains)>,
    /// Dropped while frames were open, each with the number of frames opened by then.
    held: VecDeque<(u64, Remains)>,
    /// The numbers of the open frames, in order.
    open: Vec<u64>,
    opened: u64,
}

impl Device {
    pub(super) fn bury(&self, remains: Remains) {
        let Graveyard { buried, held, open, opened } = &mut *self.graveyard.lock();
        match open.is_empty() {
            true => buried.push_back((self.submitted(), remains)),
            false => held.push_back((*opened, remains)),
        }
    }

    /// Returns the frame's number.
    pub(crate) fn open_frame(&self) -> u64 {
        let Graveyard { open, opened, .. } = &mut *self.graveyard.lock();
        open.push(*opened);
        std::mem::replace(opened, *opened + 1)
    }

    /// Ends a frame that has been submitted or never will be. It has finished by the stamp.
    pub(crate) fn close_frame(&self, frame: u64) -> Stamp {
        let Graveyard { buried, held, open, .. } = &mut *self.graveyard.lock();
        let stamp = self.count_host_submission();
        open.retain(|&other| other != frame);
        let oldest = open.first().copied().unwrap_or(u64::MAX);
        while let Some((_, remains)) = held.pop_front_if(|(opened, _)| *opened <= oldest) {
            buried.push_back((stamp, remains));
        }
        stamp
    }

    /// Destroys the dropped objects that the GPU has finished with.
    pub(crate) fn collect(&self) -> Result<()> {
        self.destroy_until(self.finished()?);
        Ok(())
    }

    /// Waits until the buried objects can be destroyed, and says whether there were any.
    pub(crate) fn collect_all(&self) -> Result<bool> {
        let Some(last) = self.graveyard.lock().buried.back().map(|(stamp, _)| *stamp) else {
            return Ok(false);
        };
        self.wait_for(last)?;
        self.destroy_until(last);
        Ok(true)
    }

    pub(super) fn destroy_until(&self, finished: Stamp) {
        let is_due =
            |(stamp, _): &mut (Stamp, _)| stamp[0] <= finished[0] && stamp[1] <= finished[1];
        let mut graveyard = self.graveyard.lock();
        while let Some((_, remains)) = graveyard.buried.pop_front_if(is_due) {
            // SAFETY: its only owner has dropped it, and all work that could use it has finished.
            if let Some(allocation) = unsafe { remains.destroy(&self.raw) } {
                self.free(allocation);
            }
        }
    }
}
