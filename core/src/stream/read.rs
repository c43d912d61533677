//! The streamer's requests for I/O, and their results.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::WorldId;
use crate::file::{DecodedResource, FileError, Resource, World};

/// Adjacent resources are merged into one read up to this size. A slow disk takes about as long to
/// read this much as to serve one more request.
const MERGED_BYTES: u64 = 512 << 10;

/// A request for one resource. The streamer shares it with the read, so that it can cancel it.
#[derive(Debug)]
pub(super) struct ReadRequest {
    pub(super) world: WorldId,
    pub(super) resource: Resource,
    pub(super) cancelled: AtomicBool,
}

impl ReadRequest {
    fn is_wanted(&self) -> bool {
        !self.cancelled.load(Ordering::Relaxed)
    }
}

/// One read from a world's source. Every read must be [run](Self::run), and its completion passed
/// to [`Streamer::complete`](super::Streamer::complete).
#[derive(Debug)]
#[must_use]
pub struct Read {
    world: World,
    /// The requested resources, whose byte ranges are adjacent in the source.
    requests: Vec<Arc<ReadRequest>>,
}

/// The result of a [`Read`], for [`Streamer::complete`](super::Streamer::complete).
#[derive(Debug)]
#[must_use]
pub struct Completion(pub(super) Vec<(Arc<ReadRequest>, ReadResult)>);

/// The result of reading one resource, or `None` if its request was cancelled in time.
pub(super) type ReadResult = Option<Result<DecodedResource, FileError>>;

impl Read {
    /// Merges the requests into as few reads as possible. The reads are ordered by the earliest
    /// request in each.
    pub(super) fn merge<'a>(
        requests: impl Iterator<Item = Arc<ReadRequest>>,
        file_of: impl Fn(WorldId) -> &'a World,
    ) -> impl Iterator<Item = Self> {
        let mut by_offset: Vec<_> = requests.enumerate().collect();
        by_offset
            .sort_by_key(|(_, request)| (request.world, request.resource.source_range().start));
        let mut reads: Vec<(usize, Self)> = Vec::new();
        for (order, request) in by_offset {
            match reads.last_mut() {
                Some((first_order, read)) if read.can_take(&request) => {
                    *first_order = order.min(*first_order);
                    read.requests.push(request);
                }
                _ => reads.push((
                    order,
                    Self { world: file_of(request.world).clone(), requests: vec![request] },
                )),
            }
        }
        reads.sort_by_key(|(order, _)| *order);
        reads.into_iter().map(|(_, read)| read)
    }

    fn can_take(&self, next: &ReadRequest) -> bool {
        let (first, last) = (&self.requests[0], &self.requests[self.requests.len() - 1]);
        first.world == next.world
            && last.resource.source_range().end == next.resource.source_range().start
            && next.resource.source_range().end - first.resource.source_range().start
                <= MERGED_BYTES
    }

    /// The number of bytes that this read asks of the source. It is zero once the streamer has
    /// cancelled the read.
    pub fn source_bytes(&self) -> u64 {
        self.wanted_range().map_or(0, |range| range.end - range.start)
    }

    /// Reads, verifies and decodes the data. It blocks for as long as the source does.
    pub fn run(self) -> Completion {
        let _span = tracing::info_span!("read").entered();
        let fetch = |range: Range<u64>| Ok((range.start, self.world.read_range(range)?));
        // If the merged read fails, each resource is read alone, so that one fault loses only one
        // resource.
        let merged = self.wanted_range().filter(|_| self.requests.len() > 1);
        let fetched = merged.and_then(|range| catch_panic(|| fetch(range)).ok());
        let decode = |resource: &Resource| {
            let (range, alone) = (resource.source_range(), &mut None);
            let (start, bytes) = match &fetched {
                Some(fetched) => fetched,
                None => alone.insert(fetch(range.clone())?),
            };
            resource.decode(&bytes[(range.start - start) as usize..(range.end - start) as usize])
        };
        let outcome = |request: &Arc<ReadRequest>| {
            (
                request.clone(),
                request.is_wanted().then(|| catch_panic(|| decode(&request.resource))),
            )
        };
        Completion(self.requests.iter().map(outcome).collect())
    }

    /// The byte range from the first resource that is still wanted to the last.
    fn wanted_range(&self) -> Option<Range<u64>> {
        let mut wanted = self
            .requests
            .iter()
            .filter(|request| request.is_wanted())
            .map(|request| request.resource.source_range());
        let first = wanted.next()?;
        Some(first.start..wanted.next_back().unwrap_or(first).end)
    }
}

/// Turns a panic in a game's source into an error, so that the streamer does not wait for ever.
fn catch_panic<T>(read: impl FnOnce() -> Result<T, FileError>) -> Result<T, FileError> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(read))
        .unwrap_or_else(|_| Err(std::io::Error::other("the source panicked").into()))
}
