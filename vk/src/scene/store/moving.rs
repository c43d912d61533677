//! Gives resident assets new places: when the pools are compacted, and when a texture gains or
//! loses mipmaps. The meshes that refer to them then get new records.

use farfield_core::asset::{Texture, TextureArray, TextureShape};
use farfield_core::stream::{AssetKey, MipmapStore, Store, Uploaded};

use super::{Contents, GpuStore, ReservedAsset};
use crate::error::Result;
use crate::scene::moves::Move;
use crate::scene::pools::{Moved, PageKind, PoolAllocation, PoolRequest};

impl GpuStore {
    /// Compacts the pools, and returns whether any page was emptied.
    pub(super) fn compact_pools(&mut self, limit_bytes: u64) -> bool {
        let (spare_bytes, mut has_moved) = (limit_bytes.saturating_sub(self.held_bytes()), false);
        let Self { assets, moves, outdated, .. } = self;
        let compacted = self.pools.compact(spare_bytes, |pools, moved| {
            let copies = moved.into_iter().map(|Moved { request, from, to, copy }| {
                let owner = request.owner.expect("streamed assets own their allocations");
                let asset = assets.get_mut(&owner).expect("assets free their allocations");
                if let Contents::List(list) = &mut asset.contents {
                    list.address = pools.address(&to);
                }
                let moved = asset.allocations.iter_mut().find(|allocation| **allocation == from);
                *moved.expect("an asset has its allocations") = to;
                outdated.extend(asset.meshes(owner));
                copy
            });
            moves.push(copies.collect());
            has_moved = true;
        });
        self.defer_error(compacted);
        has_moved
    }

    /// Writes the records of the meshes whose data, indices or textures have moved.
    pub(super) fn rewrite_records(&mut self) -> Result<()> {
        let mut batch = Vec::new();
        for key in self.outdated.clone() {
            if let Some(bytes) = self.mesh_records(key)? {
                let PoolAllocation { page, range } = &self.assets[&key].allocations[0];
                let to = self.pools.buffer(*page).clone();
                batch.push(Move::Records { to, offset: range.start, bytes });
            }
        }
        self.moves.push(batch);
        self.outdated.clear();
        Ok(())
    }

    /// Gives a texture a second allocation, and returns whether the limit allowed it.
    fn add_layer(&mut self, owner: AssetKey, shape: TextureShape, limit_bytes: u64) -> bool {
        let slices = &self.assets[&owner].allocations[0].range;
        let amount = slices.end - slices.start;
        let request = PoolRequest { kind: PageKind::Textures(shape), amount, owner: Some(owner) };
        let Some(layer) = self.allocate(&[request], false, limit_bytes) else { return false };
        let after = self.frames_submitted();
        let texture = self.asset_mut(owner);
        texture.allocations.extend(layer);
        texture.after = after;
        true
    }

    /// Uploads to a texture's second allocation, and switches to that once it is whole.
    fn grow(&mut self, key: AssetKey, slices: &[Texture], offset: u64, max_bytes: u64) -> Uploaded {
        let uploaded = self.upload_texture(key, slices, offset, max_bytes);
        if uploaded.whole {
            self.switch_layer(key);
        }
        uploaded
    }

    /// Lets a texture's second allocation take the place of its first.
    fn switch_layer(&mut self, key: AssetKey) {
        let old = self.asset_mut(key).allocations.remove(0);
        self.pools.free(old);
        self.outdated.extend(self.assets[&key].meshes(key));
    }
}

impl ReservedAsset {
    /// The meshes whose records say where this asset is.
    fn meshes(&self, key: AssetKey) -> impl Iterator<Item = AssetKey> {
        let own = matches!(self.contents, Contents::Mesh(_)).then_some(key);
        self.users.iter().map(move |&asset| AssetKey { asset, ..key }).chain(own)
    }
}

impl MipmapStore for GpuStore {
    fn reserve_larger(&mut self, key: AssetKey, shape: TextureShape, limit_bytes: u64) -> bool {
        self.add_layer(key, shape, limit_bytes)
    }

    fn upload_larger(
        &mut self,
        key: AssetKey,
        texture: &Texture,
        offset: u64,
        max_bytes: u64,
    ) -> Uploaded {
        self.grow(key, std::slice::from_ref(texture), offset, max_bytes)
    }

    fn upload_larger_array(
        &mut self,
        key: AssetKey,
        array: &TextureArray,
        offset: u64,
        max_bytes: u64,
    ) -> Uploaded {
        self.grow(key, array.slices(), offset, max_bytes)
    }

    fn release_larger(&mut self, key: AssetKey) {
        let larger = self.asset_mut(key).allocations.remove(1);
        self.pools.free(larger);
    }

    fn shrink(&mut self, key: AssetKey, shape: TextureShape, limit_bytes: u64) -> bool {
        let fits = self.add_layer(key, shape, limit_bytes);
        if fits {
            let layers = &self.assets[&key].allocations;
            self.moves.push(vec![Move::new(&self.pools, &layers[0], &layers[1])]);
            self.switch_layer(key);
        }
        fits
    }
}
