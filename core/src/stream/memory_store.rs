//! A store in main memory.

use ahash::AHashMap;

use super::{AssetKey, MipmapStore, Reservation, Store, Uploaded};
use crate::asset::{Asset, Texture, TextureArray, TextureShape};

/// A store that keeps assets in main memory, for tools, servers and games with their own renderer.
#[derive(Debug, Default)]
pub struct MemoryStore {
    assets: AHashMap<AssetKey, MemorySlot>,
    held_bytes: u64,
}

#[derive(Debug, Default)]
struct MemorySlot {
    reserved_bytes: u64,
    /// The asset, once it has been uploaded whole.
    asset: Option<Asset>,
    /// The bytes that are reserved for a texture's larger copy.
    larger_bytes: u64,
}

impl MemoryStore {
    /// An asset, if it is loaded.
    pub fn get(&self, key: AssetKey) -> Option<&Asset> {
        self.assets.get(&key)?.asset.as_ref()
    }

    fn replace(&mut self, key: AssetKey, asset: Asset) {
        let Some(slot) = self.assets.get_mut(&key) else { return };
        self.held_bytes = self.held_bytes + asset.footprint().bytes() - slot.reserved_bytes;
        (slot.reserved_bytes, slot.asset) = (asset.footprint().bytes(), Some(asset));
    }

    /// Takes one step of a larger copy's upload, of which `rest` bytes are left.
    fn grow(
        &mut self,
        key: AssetKey,
        rest: u64,
        max_bytes: u64,
        larger: impl FnOnce() -> Asset,
    ) -> Uploaded {
        if rest <= max_bytes {
            self.release_larger(key);
            self.replace(key, larger());
        }
        Uploaded { bytes: rest.min(max_bytes), whole: rest <= max_bytes }
    }
}

impl Store for MemoryStore {
    fn reserve(&mut self, reservation: Reservation) -> bool {
        let sizes = reservation.assets.iter().map(|&(key, footprint)| (key, footprint.bytes()));
        let after = self.held_bytes + sizes.clone().map(|(_, bytes)| bytes).sum::<u64>();
        let fits = after <= reservation.limit_bytes;
        if fits {
            self.assets.extend(sizes.map(|(key, bytes)| {
                (key, MemorySlot { reserved_bytes: bytes, ..MemorySlot::default() })
            }));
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

    fn as_mipmap_store(&mut self) -> Option<&mut dyn MipmapStore> {
        Some(self)
    }
}

impl MipmapStore for MemoryStore {
    fn reserve_larger(&mut self, key: AssetKey, shape: TextureShape, limit_bytes: u64) -> bool {
        let slices = self.get(key).map_or(1, |asset| asset.footprint().slices());
        let bytes = shape.bytes() * u64::from(slices);
        let after = self.held_bytes + bytes;
        let Some(slot) = self.assets.get_mut(&key).filter(|_| after <= limit_bytes) else {
            return false;
        };
        (slot.larger_bytes, self.held_bytes) = (bytes, after);
        true
    }

    fn upload_larger(
        &mut self,
        key: AssetKey,
        texture: &Texture,
        offset: u64,
        max_bytes: u64,
    ) -> Uploaded {
        let rest = texture.shape.bytes().saturating_sub(offset);
        self.grow(key, rest, max_bytes, || Asset::Texture(texture.clone()))
    }

    fn upload_larger_array(
        &mut self,
        key: AssetKey,
        array: &TextureArray,
        offset: u64,
        max_bytes: u64,
    ) -> Uploaded {
        let rest = (array.shape().bytes() * array.slices().len() as u64).saturating_sub(offset);
        self.grow(key, rest, max_bytes, || Asset::TextureArray(array.clone()))
    }

    fn release_larger(&mut self, key: AssetKey) {
        let slot = self.assets.get_mut(&key);
        self.held_bytes -= slot.map_or(0, |slot| std::mem::take(&mut slot.larger_bytes));
    }

    fn shrink(&mut self, key: AssetKey, shape: TextureShape, _limit_bytes: u64) -> bool {
        let Some(smaller) = self.get(key).and_then(|it| it.converted(shape)) else { return false };
        self.replace(key, smaller);
        true
    }
}
