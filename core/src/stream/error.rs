//! What can go wrong while streaming.

use super::WorldId;
use crate::NodeId;
use crate::file::FileError;
use crate::select::SelectError;

/// Why a [`Streamer`](super::Streamer) refused a call. A refused call changes nothing.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StreamError {
    /// The budget cannot hold the worlds' coarsest levels and the memory needed to load them.
    #[error(
        "the streaming budget is below the coarsest level: raise it to at least {} MiB ({minimum_bytes} bytes)",
        minimum_bytes.div_ceil(1 << 20)
    )]
    #[non_exhaustive]
    BudgetTooSmall {
        /// The smallest budget that would be accepted.
        minimum_bytes: u64,
    },
    /// The world has been removed.
    #[error("that world has been removed")]
    UnknownWorld,
    /// An option or the time step is out of its range.
    #[error("{0}")]
    OutOfRange(&'static str),
    /// A camera, a placement or a selection option is degenerate.
    #[error(transparent)]
    Select(#[from] SelectError),
}

/// A node whose detail could not be loaded, even after every retry. Its proxy is drawn instead.
#[derive(Clone, Debug, thiserror::Error)]
#[error("node {node} could not be loaded: {cause}")]
#[non_exhaustive]
pub struct LoadFailure {
    /// The world that the node belongs to.
    pub world: WorldId,
    /// The node that failed. If it is the root, nothing of the world is drawn.
    pub node: NodeId,
    /// The error of the last attempt.
    pub cause: std::sync::Arc<FileError>,
}
