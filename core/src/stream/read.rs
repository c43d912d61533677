//! The streamer's requests for I/O, and their answers.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::WorldId;
use crate::AssetId;
use crate::asset::Asset;
use crate::file::block::{AssetRef, Block};
use crate::file::top::SubtreeRef;
use crate::file::{FileError, World};

/// One chunk of a world.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Item {
    Asset(AssetRef),
    Subtree(SubtreeRef),
}

/// What tells a world's items apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum ItemId {
    Asset(AssetId),
    Subtree(crate::NodeId),
}

impl Item {
    pub(super) fn id(&self) -> ItemId {
        match self {
            Self::Asset(asset) => ItemId::Asset(asset.id),
            Self::Subtree(subtree) => ItemId::Subtree(subtree.root),
        }
    }

    pub(super) fn asset(&self) -> Option<AssetId> {
        if let Self::Asset(asset) = self { Some(asset.id) } else { None }
    }

    /// Its bytes in the store.
    pub(super) fn stored_bytes(&self) -> u64 {
        match self {
            Self::Asset(asset) => asset.footprint.bytes(),
            Self::Subtree(_) => 0,
        }
    }

    /// The most memory that reading it takes. Its decompressed content is alive first beside the
    /// bytes from the source, then beside the decoded result.
    pub(super) fn transit_bytes(&self) -> u64 {
        let (chunk, decoded) = match self {
            Self::Asset(asset) => (asset.chunk, asset.footprint.bytes()),
            Self::Subtree(subtree) => (subtree.chunk, subtree.chunk.content_bytes.into()),
        };
        u64::from(chunk.content_bytes) + decoded.max(chunk.stored_bytes.into())
    }
}

#[derive(Debug)]
pub(super) enum Payload {
    Asset(Asset),
    Subtree(Block),
}

/// A read's identity, shared with the streamer so that it can call the read off.
#[derive(Debug)]
pub(super) struct Ticket {
    pub(super) world: WorldId,
    pub(super) item: Item,
    pub(super) cancelled: AtomicBool,
}

/// A chunk to read and decode. Every one must be run, and its completion given back.
#[derive(Debug)]
#[must_use]
pub struct Read {
    pub(super) world: World,
    pub(super) ticket: Arc<Ticket>,
}

/// The result of a [`Read`], for [`Streamer::complete`](super::Streamer::complete).
#[derive(Debug)]
#[must_use]
pub struct Completion {
    pub(super) ticket: Arc<Ticket>,
    /// `None` if the read was called off in time.
    pub(super) result: Option<Result<Payload, FileError>>,
}

impl Read {
    /// The bytes that it asks of the source: none once the streamer has called it off.
    pub fn source_bytes(&self) -> u64 {
        match self.ticket.item {
            _ if self.is_cancelled() => 0,
            Item::Asset(AssetRef { chunk, .. }) | Item::Subtree(SubtreeRef { chunk, .. }) => {
                chunk.stored_bytes.into()
            }
        }
    }

    /// Reads, verifies and decodes the chunk, blocking for as long as the source does.
    pub fn run(self) -> Completion {
        let _span = tracing::info_span!("read").entered();
        let read = || match &self.ticket.item {
            Item::Asset(asset) => self.world.read_asset(asset).map(Payload::Asset),
            Item::Subtree(subtree) => self.world.read_subtree(subtree).map(Payload::Subtree),
        };
        // A game's source that panics must not leave the streamer waiting for ever.
        let guarded = || {
            std::panic::catch_unwind(std::panic::AssertUnwindSafe(read))
                .unwrap_or_else(|_| Err(std::io::Error::other("the source panicked").into()))
        };
        let result = (!self.is_cancelled()).then(guarded);
        Completion { ticket: self.ticket, result }
    }

    fn is_cancelled(&self) -> bool {
        self.ticket.cancelled.load(Ordering::Relaxed)
    }
}
