//! What the streamer tells its host about nodes.

use super::WorldId;
use crate::NodeId;

/// A change in which nodes have their detail in memory.
///
/// A node is loaded after its parent, and evicted before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum StreamEvent {
    /// The node's objects and its children's proxies are in the store.
    Loaded(WorldId, NodeId),
    /// They have been released.
    Evicted(WorldId, NodeId),
}

/// The events of one update, and those of any calls between it and the one before.
#[derive(Debug, Default)]
pub(super) struct Events {
    all: Vec<StreamEvent>,
    published: usize,
}

impl Events {
    pub(super) fn push(&mut self, event: StreamEvent) {
        self.all.push(event);
    }

    /// Replaces the published events with those since.
    pub(super) fn publish(&mut self) {
        self.all.drain(..self.published);
        self.published = self.all.len();
    }

    pub(super) fn published(&self) -> &[StreamEvent] {
        &self.all[..self.published]
    }
}
