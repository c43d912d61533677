//! Runs a streamer's reads on background threads.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Mutex, PoisonError};

use farfield_jobs::Jobs;

use super::{Completion, Streamer};

/// Runs one [`Streamer`]'s reads on the background pool, so the frame's thread never reads or
/// decodes.
#[derive(Debug)]
pub struct Loader {
    jobs: Jobs,
    sender: Sender<Completion>,
    /// The mutex is never locked. It is only there to make the loader `Sync`.
    receiver: Mutex<Receiver<Completion>>,
    running: usize,
}

impl Loader {
    /// Creates a loader that uses the background threads of `jobs`.
    pub fn new(jobs: &Jobs) -> Self {
        let (sender, receiver) = channel();
        Self { jobs: jobs.clone(), sender, receiver: receiver.into(), running: 0 }
    }

    /// Starts the reads that the last update asked for.
    pub fn start(&mut self, streamer: &mut Streamer) {
        for read in streamer.take_reads() {
            let sender = self.sender.clone();
            self.running += 1;
            // Sending fails only if the loader has been dropped, and then nobody needs the result.
            self.jobs.spawn_background(move || drop(sender.send(read.run())));
        }
    }

    /// Gives the streamer the results of the reads that have finished, without waiting.
    pub fn collect(&mut self, streamer: &mut Streamer) {
        let receiver = self.receiver.get_mut().unwrap_or_else(PoisonError::into_inner);
        for completion in receiver.try_iter() {
            self.running -= 1;
            streamer.complete(completion);
        }
    }

    /// Waits for every running read, and gives the streamer the results. Calling this before each
    /// update makes streaming independent of the disk's speed, so that runs are repeatable.
    pub fn wait(&mut self, streamer: &mut Streamer) {
        let receiver = self.receiver.get_mut().unwrap_or_else(PoisonError::into_inner);
        for completion in receiver.iter().take(std::mem::take(&mut self.running)) {
            streamer.complete(completion);
        }
    }
}
