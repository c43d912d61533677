//! The streamer's settings and counters.

use super::StreamError;

/// How a [`Streamer`](super::Streamer) behaves. Hysteresis is the selection's, which it shares.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct StreamOptions {
    /// The most bytes that the store and the loads under way may take together. Default: 1 GiB.
    pub budget_bytes: u64,
    /// What is loaded and kept.
    pub mode: StreamMode,
    /// What is loaded first, and evicted last.
    pub weights: PriorityWeights,
    /// How long a node stays after every camera has left its band. Default: 0.
    pub unload_delay_seconds: f32,
    /// The most nodes that load at once. Default: 32.
    pub max_loads: u32,
    /// The most bytes handed to the store in one update. No more than a thirty-second of the
    /// budget is used, and no less than 32 KiB. Default: 8 MiB.
    pub upload_bytes_per_frame: u64,
}

impl Default for StreamOptions {
    fn default() -> Self {
        Self {
            budget_bytes: 1 << 30,
            mode: StreamMode::default(),
            weights: PriorityWeights::default(),
            unload_delay_seconds: 0.0,
            max_loads: 32,
            upload_bytes_per_frame: 8 << 20,
        }
    }
}

impl StreamOptions {
    pub(super) fn check(&self) -> Result<(), StreamError> {
        let PriorityWeights { error, distance, depth, angle, motion } = self.weights;
        if ![error, distance, depth, angle, motion].iter().all(|weight| weight.is_finite()) {
            Err(StreamError::OutOfRange("priority weights must be finite"))
        } else if self.unload_delay_seconds.is_nan() || self.unload_delay_seconds < 0.0 {
            Err(StreamError::OutOfRange("the unload delay must be zero or more seconds"))
        } else if self.max_loads == 0 {
            Err(StreamError::OutOfRange("at least one load must be allowed at a time"))
        } else {
            Ok(())
        }
    }
}

/// What is loaded and kept.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum StreamMode {
    /// What the cameras need in every direction. Old detail stays until all that replaces it is in.
    #[default]
    LoadThenUnload,
    /// The same, but a node's proxy goes as soon as its detail is asked for, and its detail as soon
    /// as it is left, with no delay. It takes the least memory, and leaves gaps until what replaces
    /// them is in: see [`StreamStats::gap_nodes`].
    UnloadAtOnce,
    /// Every node, as far as the budget allows, wherever the cameras are.
    AllResident,
}

/// A node's priority is the sum of these terms, for the camera that gives the highest.
///
/// A node takes the memory of another only if it leads by more than a quarter.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PriorityWeights {
    /// Gained each time that its error on screen doubles. Default: 1.
    pub error: f32,
    /// Lost each time that its distance doubles. Default: 0.1.
    pub distance: f32,
    /// Lost for each level beneath the root. Default: 0.1.
    pub depth: f32,
    /// Lost for each quarter turn by which it lies outside the view. Default: 3.
    pub angle: f32,
    /// Gained if the camera's motion would reach it within a second, and lost if it leaves as fast.
    /// It does not count while the budget is full. Default: 0.5.
    pub motion: f32,
}

impl Default for PriorityWeights {
    fn default() -> Self {
        Self { error: 1.0, distance: 0.1, depth: 0.1, angle: 3.0, motion: 0.5 }
    }
}

/// The streamer's counters, as of the last update.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct StreamStats {
    /// What the budget counts: the store's memory and the bytes of loads under way.
    pub used_bytes: u64,
    /// The most that `used_bytes` has been.
    pub peak_bytes: u64,
    /// The placements of all worlds.
    pub placements: u32,
    /// The objects in all those placements.
    pub placed_objects: u64,
    /// Nodes whose detail is in.
    pub resident_nodes: u32,
    /// Nodes being loaded.
    pub loading_nodes: u32,
    /// Nodes that wait for their turn or for a retry.
    pub waiting_nodes: u32,
    /// Nodes that stay coarser than the cameras ask, because the budget is full of better ones.
    pub starved_nodes: u32,
    /// Nodes with neither their proxy nor their detail in. Only [`StreamMode::UnloadAtOnce`] makes any.
    pub gap_nodes: u32,
    /// Nodes loaded so far.
    pub loads: u64,
    /// Nodes evicted so far.
    pub evictions: u64,
    /// Loads that have failed so far, whether or not a retry has made up for it.
    pub failed_loads: u64,
    /// Loads abandoned so far, because their nodes were no longer wanted.
    pub cancellations: u64,
}
