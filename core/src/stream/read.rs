//! The streamer's requests for I/O, and their answers.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::WorldId;
use crate::AssetId;
use crate::asset::Asset;
use crate::file::block::{AssetRef, Block};
use crate::file::chunk::ChunkRef;
use crate::file::top::SubtreeRef;
use crate::file::{FileError, World};

/// Neighbouring chunks share a request up to this size, which takes a slow disk about as long as
/// one more request would.
const MERGED_BYTES: u64 = 512 << 10;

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

    fn chunk(&self) -> &ChunkRef {
        let (Self::Asset(AssetRef { chunk, .. }) | Self::Subtree(SubtreeRef { chunk, .. })) = self;
        chunk
    }

    /// The most memory that reading it takes: as stored, decompressed and decoded.
    pub(super) fn transit_bytes(&self) -> u64 {
        let ChunkRef { stored_bytes, content_bytes, .. } = *self.chunk();
        let decoded = if let Self::Asset(asset) = self {
            asset.footprint.bytes()
        } else {
            content_bytes.into()
        };
        u64::from(stored_bytes) + u64::from(content_bytes) + decoded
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

impl Ticket {
    fn is_wanted(&self) -> bool {
        !self.cancelled.load(Ordering::Relaxed)
    }
}

/// One request to a source. Every one must be run, and its completion given back.
#[derive(Debug)]
#[must_use]
pub struct Read {
    world: World,
    /// Their chunks lie end to end in the file.
    tickets: Vec<Arc<Ticket>>,
}

/// The result of a [`Read`], for [`Streamer::complete`](super::Streamer::complete).
#[derive(Debug)]
#[must_use]
pub struct Completion(pub(super) Vec<(Arc<Ticket>, Outcome)>);

/// `None` for a chunk that was called off in time.
pub(super) type Outcome = Option<Result<Payload, FileError>>;

impl Read {
    /// The fewest reads for the tickets, in the order of each one's first.
    pub(super) fn merge<'a>(
        tickets: impl Iterator<Item = Arc<Ticket>>,
        file_of: impl Fn(WorldId) -> &'a World,
    ) -> impl Iterator<Item = Self> {
        let mut by_place: Vec<_> = tickets.enumerate().collect();
        by_place.sort_by_key(|(_, ticket)| (ticket.world, ticket.item.chunk().offset));
        let mut reads: Vec<(usize, Self)> = Vec::new();
        for (turn, ticket) in by_place {
            match reads.last_mut() {
                Some((first_turn, read)) if read.can_take(&ticket) => {
                    *first_turn = turn.min(*first_turn);
                    read.tickets.push(ticket);
                }
                _ => reads.push((
                    turn,
                    Self { world: file_of(ticket.world).clone(), tickets: vec![ticket] },
                )),
            }
        }
        reads.sort_by_key(|(turn, _)| *turn);
        reads.into_iter().map(|(_, read)| read)
    }

    fn can_take(&self, next: &Ticket) -> bool {
        let (first, last) = (&self.tickets[0], &self.tickets[self.tickets.len() - 1]);
        first.world == next.world
            && last.item.chunk().end() == next.item.chunk().offset
            && next.item.chunk().end() - first.item.chunk().offset <= MERGED_BYTES
    }

    /// The bytes that it asks of the source: none once the streamer has called it off.
    pub fn source_bytes(&self) -> u64 {
        self.wanted_range().map_or(0, |range| range.end - range.start)
    }

    /// Reads, verifies and decodes, blocking for as long as the source does.
    pub fn run(self) -> Completion {
        let _span = tracing::info_span!("read").entered();
        let fetch = |range: Range<u64>| Ok((range.start, self.world.read_range(range)?));
        // If the request fails, each chunk is asked for alone, so that one fault costs one chunk.
        let merged = self.wanted_range().filter(|_| self.tickets.len() > 1);
        let fetched = merged.and_then(|range| guarded(|| fetch(range)).ok());
        let decode = |item: &Item| {
            let (chunk, alone) = (item.chunk(), &mut None);
            let (start, bytes) = match &fetched {
                Some(fetched) => fetched,
                None => alone.insert(fetch(chunk.offset..chunk.end())?),
            };
            let content = chunk
                .unpack(&bytes[(chunk.offset - start) as usize..][..chunk.stored_bytes as usize])?;
            match item {
                Item::Asset(asset) => asset.decode(&content).map(Payload::Asset),
                Item::Subtree(subtree) => subtree.decode(&content).map(Payload::Subtree),
            }
        };
        let outcome = |ticket: &Arc<Ticket>| {
            (ticket.clone(), ticket.is_wanted().then(|| guarded(|| decode(&ticket.item))))
        };
        Completion(self.tickets.iter().map(outcome).collect())
    }

    /// From the first chunk that is still wanted to the last.
    fn wanted_range(&self) -> Option<Range<u64>> {
        let mut wanted = self
            .tickets
            .iter()
            .filter(|ticket| ticket.is_wanted())
            .map(|ticket| ticket.item.chunk());
        let first = wanted.next()?;
        Some(first.offset..wanted.next_back().unwrap_or(first).end())
    }
}

/// A game's source that panics must not leave the streamer waiting for ever.
fn guarded<T>(read: impl FnOnce() -> Result<T, FileError>) -> Result<T, FileError> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(read))
        .unwrap_or_else(|_| Err(std::io::Error::other("the source panicked").into()))
}
