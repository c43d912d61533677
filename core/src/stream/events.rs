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
    /// The node's objects and its children's proxies have been released from the store.
    Evicted(WorldId, NodeId),
}

/// The events of the last update, and those that have happened since and are not published yet.
#[derive(Debug, Default)]
pub(super) struct Events {
    all: Vec<StreamEvent>,
    published: usize,
}

impl Events {
    pub(super) fn push(&mut self, event: StreamEvent) {
        self.all.push(event);
    }

    /// Drops the published events, and publishes those that were pushed after them.
    pub(super) fn publish(&mut self) {
        self.all.drain(..self.published);
        self.published = self.all.len();
    }

    pub(super) fn published(&self) -> &[StreamEvent] {
        &self.all[..self.published]
    }
}
