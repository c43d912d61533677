//! Where loaded assets live.

use ahash::AHashMap;

use crate::AssetId;
use crate::asset::{Asset, Footprint};

/// Identifies a world of a [`Streamer`](super::Streamer). An id is never reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct WorldId(pub(super) u32);

/// Identifies an asset of one of a streamer's worlds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AssetKey {
    /// The world.
    pub world: WorldId,
    /// The asset. The assets that it refers to belong to the same world.
    pub asset: AssetId,
}

/// A request for the memory that one node's missing assets need.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Reservation<'a> {
    /// The assets, none of which is reserved already.
    pub assets: &'a [(AssetKey, Footprint)],
    /// The most that [`Store::held_bytes`] may be after the reservation.
    pub limit_bytes: u64,
    /// Whether these are a world's coarsest level, which stays as long as the world does and must
    /// take no more than [`Store::coarsest_bytes`].
    pub coarsest: bool,
}

/// The result of one call of [`Store::upload`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Uploaded {
    /// The number of bytes that the call took from the asset.
    pub bytes: u64,
    /// Whether the whole asset is now uploaded, and can be drawn.
    pub whole: bool,
}

/// The memory that a [`Streamer`](super::Streamer) fills: a renderer's pools, or a [`MemoryStore`].
///
/// Each asset is reserved, then uploaded (unless its load is abandoned), then released. This
/// happens once for an asset, however many nodes share it. An asset is uploaded after the assets
/// that it refers to.
pub trait Store {
    /// Reserves memory for all the assets and returns true. If that would exceed the limit, it
    /// reserves nothing and returns false.
    fn reserve(&mut self, reservation: Reservation) -> bool;

    /// Uploads up to `max_bytes` more of an asset. Earlier calls have uploaded its first `offset`
    /// bytes.
    fn upload(&mut self, key: AssetKey, asset: &Asset, offset: u64, max_bytes: u64) -> Uploaded;

    /// Frees an asset's memory. No later cut draws the asset.
    fn release(&mut self, key: AssetKey);

    /// The memory that the store takes now, including padding and unused space.
    fn held_bytes(&self) -> u64;

    /// The part of [`held_bytes`](Self::held_bytes) that will be freed within a few frames, with no
    /// further eviction.
    fn draining_bytes(&self) -> u64 {
        0
    }

    /// Whether the store's allocations are too large for a budget that has been lowered. When
    /// memory is short, the streamer evicts nodes until this is false, and then reloads what fits.
    fn is_oversized(&self) -> bool {
        false
    }

    /// The memory that a coarsest level with these assets takes.
    fn coarsest_bytes(&self, assets: &[Footprint]) -> u64 {
        assets.iter().map(|footprint| footprint.bytes()).sum()
    }

    /// The part of [`held_bytes`](Self::held_bytes) that is staging memory, for uploads of up to
    /// this many bytes in each update.
    fn staging_bytes(&self, _upload_bytes_per_frame: u64) -> u64 {
        0
    }
}

/// A store that keeps assets in main memory, for tools, servers and games with their own renderer.
#[derive(Debug, Default)]
pub struct MemoryStore {
    assets: AHashMap<AssetKey, MemorySlot>,
    held_bytes: u64,
}

#[derive(Debug)]
struct MemorySlot {
    reserved_bytes: u64,
    /// The asset, once it has been uploaded whole.
    asset: Option<Asset>,
}

impl MemoryStore {
    /// An asset, if it is loaded.
    pub fn get(&self, key: AssetKey) -> Option<&Asset> {
        self.assets.get(&key)?.asset.as_ref()
    }
}

impl Store for MemoryStore {
    fn reserve(&mut self, reservation: Reservation) -> bool {
        let sizes = reservation.assets.iter().map(|&(key, footprint)| (key, footprint.bytes()));
        let after = self.held_bytes + sizes.clone().map(|(_, bytes)| bytes).sum::<u64>();
        let fits = after <= reservation.limit_bytes;
        if fits {
            self.assets.extend(
                sizes.map(|(key, bytes)| (key, MemorySlot { reserved_bytes: bytes, asset: None })),
            );
            self.held_bytes = after;
        }
        fits
    }

    fn upload(&mut self, key: AssetKey, asset: &Asset, offset: u64, max_bytes: u64) -> Uploaded {
        let rest = asset.footprint().bytes().saturating_sub(offset);
        let whole = rest <= max_bytes;
        if let Some(slot) = self.assets.get_mut(&key).filter(|_| whole) {
            slot.asset = Some(asset.clone());
        }
        Uploaded { bytes: rest.min(max_bytes), whole }
    }

    fn release(&mut self, key: AssetKey) {
        self.held_bytes -= self.assets.remove(&key).map_or(0, |slot| slot.reserved_bytes);
    }

    fn held_bytes(&self) -> u64 {
        self.held_bytes
    }
}
