//! Changes which mipmaps of a resident texture are stored.
//!
//! A texture grows by being read again, as a *larger copy* that passes through the table like any
//! resource and then takes the texture's place. It shrinks within the store, with no read.

use super::super::stored::{Mipmaps, StoredResource};
use super::super::{AssetKey, LoadFailure, Store, StreamStats};
use super::{EntryKey, LoadCost, LoadStage, ResourceTable};
use crate::NodeId;
use crate::asset::{Asset, Footprint, TextureShape};

impl EntryKey {
    fn larger_copy(texture: AssetKey) -> Self {
        Self { is_larger_copy: true, ..texture.into() }
    }
}

fn shape_of(stored: StoredResource) -> TextureShape {
    stored.footprint.and_then(Footprint::texture_shape).expect("it is a texture")
}

impl ResourceTable {
    pub(in crate::stream) fn has_streamed_textures(&self) -> bool {
        self.streamed_textures > 0
    }

    /// The number of larger copies that are loading.
    pub(in crate::stream) fn growing_textures(&self) -> usize {
        self.growing.len()
    }

    /// A texture, if it is resident and its mipmaps are streamed.
    pub(in crate::stream) fn streamed(&self, texture: AssetKey) -> Option<StoredResource> {
        let entry = self.entries.get(&texture.into())?;
        let is_resident = matches!(entry.stage, LoadStage::Resident(_));
        (is_resident && entry.stored.is_streamed).then_some(entry.stored)
    }

    /// The mipmaps of a [streamed](Self::streamed) texture, unless a larger copy is loading.
    pub(in crate::stream) fn idle_mipmaps(&self, texture: AssetKey) -> Option<Mipmaps> {
        let is_growing = self.entries.contains_key(&EntryKey::larger_copy(texture));
        self.streamed(texture).filter(|_| !is_growing)?.mipmaps()
    }

    /// What it would cost to load a streamed texture from the mipmap `first` on.
    pub(in crate::stream) fn growth_cost(&self, texture: AssetKey, first: u32) -> LoadCost {
        let larger = self.streamed(texture).map(|stored| stored.starting_at(first));
        larger.map_or_else(LoadCost::default, |larger| LoadCost {
            stored_bytes: larger.bytes(),
            largest_read: larger.in_flight_bytes(),
        })
    }

    /// Reserves and queues a larger copy of an [idle](Self::idle_mipmaps) texture, which `node`
    /// needs. Returns false if the store has no room.
    pub(in crate::stream) fn begin_growth(
        &mut self,
        texture: AssetKey,
        first: u32,
        node: NodeId,
        limit_bytes: u64,
        store: &mut dyn Store,
    ) -> bool {
        let larger = self.entries[&texture.into()].stored.starting_at(first);
        let fits = store.held_bytes() <= limit_bytes
            && (store.as_mipmap_store())
                .is_some_and(|store| store.reserve_larger(texture, shape_of(larger), limit_bytes));
        if fits {
            self.insert(EntryKey::larger_copy(texture), larger);
            self.growing.push((texture, node));
        }
        fits
    }

    /// Abandons a texture's larger copy, if one is loading.
    pub(super) fn cancel_growth(&mut self, texture: AssetKey, store: &mut dyn Store) {
        if self.remove(EntryKey::larger_copy(texture)) {
            self.growing.retain(|(other, _)| *other != texture);
            store.as_mipmap_store().into_iter().for_each(|store| store.release_larger(texture));
        }
    }

    /// Abandons the larger copy that began last, and returns whether there was one.
    pub(in crate::stream) fn cancel_last_growth(&mut self, store: &mut dyn Store) -> bool {
        let last = self.growing.last().copied();
        last.inspect(|&(texture, _)| self.cancel_growth(texture, store)).is_some()
    }

    /// Uploads the larger copies that have arrived, and subtracts their bytes from `allowance`.
    /// Those that have failed for the last time go to `given_up`.
    pub(in crate::stream) fn advance_growth(
        &mut self,
        allowance: &mut u64,
        now: f64,
        store: &mut dyn Store,
        stats: &mut StreamStats,
        given_up: &mut Vec<LoadFailure>,
    ) {
        let mut next = 0;
        while let Some(&(texture, node)) = self.growing.get(next) {
            if let LoadStage::Failed(cause) = &self.entries[&EntryKey::larger_copy(texture)].stage {
                let failure = LoadFailure { world: texture.world, node, cause: cause.clone() };
                self.cancel_growth(texture, store);
                let retry = &mut self.entry_mut(texture.into()).retry;
                retry.record_failure(now);
                stats.failed_loads += 1;
                given_up.extend(retry.has_given_up().then_some(failure));
            } else if self.upload_larger(texture, allowance, store) {
                self.growing.remove(next);
            } else {
                next += 1;
            }
        }
    }

    /// Returns whether the larger copy is whole, and has taken the texture's place.
    fn upload_larger(&mut self, key: AssetKey, allowance: &mut u64, store: &mut dyn Store) -> bool {
        let entry = self.entry_mut(EntryKey::larger_copy(key));
        let (LoadStage::Arrived { asset, uploaded, .. }, Some(store), 1..) =
            (&mut entry.stage, store.as_mipmap_store(), *allowance)
        else {
            return false;
        };
        let step = match &**asset {
            Asset::Texture(texture) => store.upload_larger(key, texture, *uploaded, *allowance),
            Asset::TextureArray(array) => {
                store.upload_larger_array(key, array, *uploaded, *allowance)
            }
            _ => unreachable!("it has its footprint"),
        };
        *uploaded += step.bytes;
        step.spend(allowance);
        if step.whole {
            let larger = entry.stored;
            self.remove(EntryKey::larger_copy(key));
            self.replace(key, larger);
        }
        step.whole
    }

    /// Drops an idle texture's mipmaps before `first`, and returns whether the store had the room
    /// to do so.
    pub(in crate::stream) fn shrink(
        &mut self,
        texture: AssetKey,
        first: u32,
        limit_bytes: u64,
        store: &mut dyn Store,
    ) -> bool {
        let smaller = self.entries[&texture.into()].stored.starting_at(first);
        let is_done = (store.as_mipmap_store())
            .is_some_and(|store| store.shrink(texture, shape_of(smaller), limit_bytes));
        if is_done {
            self.replace(texture, smaller);
        }
        is_done
    }

    fn replace(&mut self, texture: AssetKey, stored: StoredResource) {
        let entry = self.entry_mut(texture.into());
        entry.retry = Default::default();
        let before = std::mem::replace(&mut entry.stored, stored);
        self.stored_bytes = self.stored_bytes + stored.bytes() - before.bytes();
    }
}
