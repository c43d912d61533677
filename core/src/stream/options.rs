//! The streamer's settings and counters.

use super::StreamError;

/// How a [`Streamer`](super::Streamer) behaves. Its hysteresis is set in the [selection
/// options](super::Streamer::set_select_options).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct StreamOptions {
    /// The most bytes that the store and the loads under way may take together. Default: 1 GiB.
    pub budget_bytes: u64,
    /// What is loaded and kept.
    pub mode: StreamMode,
    /// The weights that decide which nodes are loaded first and evicted last.
    pub weights: PriorityWeights,
    /// How long a node stays in memory after every camera has moved beyond its closing distance.
    /// Default: 0.
    pub unload_delay_seconds: f32,
    /// How long a cross-fade takes, up to 10 seconds. With 0, levels of detail switch at once.
    /// Default: 0.
    ///
    /// `farfield-vk` fades between a node's proxy and its detail, and between the LODs of objects,
    /// proxies and units. The streamer keeps a node's detail in memory for this long after the node
    /// has closed, also when it needs the room.
    pub cross_fade_seconds: f32,
    /// The most nodes that load at once. Default: 32.
    pub max_loads: u32,
    /// The most bytes handed to the store in one update. The limit in effect is capped at 1/32 of
    /// the budget, and is at least 32 KiB. Default: 8 MiB.
    pub upload_bytes_per_frame: u64,
    /// Loads only the mipmaps that the cameras are near enough to need, and drops the least
    /// important when memory is short. It takes a [`MipmapStore`](super::MipmapStore), as the
    /// renderer's is. Textures that were loaded while it was off stay whole. Default: off.
    pub stream_mipmaps: bool,
}

impl Default for StreamOptions {
    fn default() -> Self {
        Self {
            budget_bytes: 1 << 30,
            mode: StreamMode::default(),
            weights: PriorityWeights::default(),
            unload_delay_seconds: 0.0,
            cross_fade_seconds: 0.0,
            max_loads: 32,
            upload_bytes_per_frame: 8 << 20,
            stream_mipmaps: false,
        }
    }
}

impl StreamOptions {
    /// How long a node's detail stays in memory after the node has closed, so that it can fade out.
    pub(super) fn fade_out_seconds(&self) -> f64 {
        if self.mode == StreamMode::UnloadAtOnce { 0.0 } else { self.cross_fade_seconds.into() }
    }

    pub(super) fn check(&self) -> Result<(), StreamError> {
        let PriorityWeights { error, distance, depth, angle, motion } = self.weights;
        if ![error, distance, depth, angle, motion].iter().all(|weight| weight.is_finite()) {
            Err(StreamError::OutOfRange("priority weights must be finite"))
        } else if self.unload_delay_seconds.is_nan() || self.unload_delay_seconds < 0.0 {
            Err(StreamError::OutOfRange("the unload delay must be zero or more seconds"))
        } else if !(0.0..=10.0).contains(&self.cross_fade_seconds) {
            Err(StreamError::OutOfRange("a cross-fade must take from 0 to 10 seconds"))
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
    /// Loads what the cameras need in every direction. Old detail stays until everything that
    /// replaces it is loaded.
    #[default]
    LoadThenUnload,
    /// Loads the same nodes, but frees a node's proxy as soon as its detail is requested, and frees
    /// its detail with no delay when the cameras leave. This takes the least memory, but leaves
    /// gaps until the replacements are loaded: see [`StreamStats::gap_nodes`].
    UnloadAtOnce,
    /// Loads every node, as far as the budget allows, wherever the cameras are.
    AllResident,
}

/// The weights of the terms that add up to a node's priority. With several cameras, the highest sum
/// counts.
///
/// A node evicts another only if its priority is higher by more than 0.25.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PriorityWeights {
    /// Added each time the node's error on screen doubles. Default: 1.
    pub error: f32,
    /// Subtracted each time the node's distance doubles. Default: 0.1.
    pub distance: f32,
    /// Subtracted for each level that the node is beneath the root. Default: 0.1.
    pub depth: f32,
    /// Subtracted for each 90° by which the node lies outside the view. Default: 3.
    pub angle: f32,
    /// Added in full if the camera's motion would reach the node within a second, and subtracted in
    /// full if the camera moves away as fast. It is ignored while the budget is full. Default: 0.5.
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
    /// The highest value that `used_bytes` has had.
    pub peak_bytes: u64,
    /// The part of `used_bytes` that assets fill, without staging memory, reads and unused space.
    pub asset_bytes: u64,
    /// The number of placements of all worlds.
    pub placements: u32,
    /// The number of objects in all placements together.
    pub placed_objects: u64,
    /// Nodes whose detail is in memory.
    pub resident_nodes: u32,
    /// Nodes being loaded.
    pub loading_nodes: u32,
    /// Nodes that wait for their turn or for a retry.
    pub waiting_nodes: u32,
    /// Nodes that stay coarser than the cameras ask, because the budget is full of more important
    /// nodes.
    pub starved_nodes: u32,
    /// Textures whose larger mipmaps are loading, or wait for their turn or for a retry.
    pub pending_textures: u32,
    /// Textures that stay more blurred than the cameras ask, because the budget is full.
    pub starved_textures: u32,
    /// Nodes with neither their proxy nor their detail in memory. This happens only in
    /// [`StreamMode::UnloadAtOnce`].
    pub gap_nodes: u32,
    /// Nodes loaded so far.
    pub loads: u64,
    /// Nodes evicted so far.
    pub evictions: u64,
    /// Loads that have failed so far, including those that later succeeded on a retry.
    pub failed_loads: u64,
    /// Loads abandoned so far, because their nodes were no longer wanted.
    pub cancellations: u64,
}
