//! Runs a streamer's reads on background threads.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Mutex, PoisonError};

use farfield_jobs::Jobs;

use super::{Completion, Streamer};

/// Runs one [`Streamer`]'s reads on the background pool, so the frame's thread never reads or decodes.
#[derive(Debug)]
pub struct Loader {
    jobs: Jobs,
    sender: Sender<Completion>,
    /// Never locked: the mutex only makes it `Sync`.
    receiver: Mutex<Receiver<Completion>>,
    running: usize,
}

impl Loader {
    /// A loader on the background threads of `jobs`.
    pub fn new(jobs: &Jobs) -> Self {
        let (sender, receiver) = channel();
        Self { jobs: jobs.clone(), sender, receiver: receiver.into(), running: 0 }
    }

    /// Starts the reads that the last update asked for.
    pub fn start(&mut self, streamer: &mut Streamer) {
        for read in streamer.take_reads() {
            let sender = self.sender.clone();
            self.running += 1;
            // If the loader is gone, so is the need for the result.
            self.jobs.spawn_background(move || drop(sender.send(read.run())));
        }
    }

    /// Hands back the reads that have finished, without waiting.
    pub fn collect(&mut self, streamer: &mut Streamer) {
        let receiver = self.receiver.get_mut().unwrap_or_else(PoisonError::into_inner);
        for completion in receiver.try_iter() {
            self.running -= 1;
            streamer.complete(completion);
        }
    }

    /// Waits for every running read and hands it back. Called before each update, it makes
    /// streaming independent of the disk's speed, so that runs repeat.
    pub fn wait(&mut self, streamer: &mut Streamer) {
        let receiver = self.receiver.get_mut().unwrap_or_else(PoisonError::into_inner);
        for completion in receiver.iter().take(std::mem::take(&mut self.running)) {
            streamer.complete(completion);
        }
    }
}
