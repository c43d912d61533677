//! The streamer's [`Store`] on the GPU: which asset is where, and what memory that takes.

use std::collections::VecDeque;
use std::sync::Arc;

use ahash::AHashMap;
use farfield_core::AssetId;
use farfield_core::asset::{Asset, Footprint, Instance, InstanceList, Mesh};
use farfield_core::stream::{AssetKey, Reservation, Store, Uploaded};
use glam::DVec3;

use super::bins::{BinKey, Bins, Slot};
use super::layout::{self, ALIGNMENT, MeshAddresses};
use super::pools::{PageKind, PoolAllocation, PoolRequest, Pools, TextureLayer};
use super::records::InstanceRecord;
use super::staging::Staging;
use crate::FRAMES_IN_FLIGHT;
use crate::error::{Error, Result};
use crate::gpu::{Device, QueueKind, SyncPoint};

/// A resident instance list, as a frame needs to know it.
pub(crate) struct ResidentList {
    pub(crate) address: u64,
    pub(crate) origin: DVec3,
    pub(crate) object_count: u32,
    /// The most parts that all its objects together can draw in one view.
    pub(crate) object_parts: u64,
    pub(crate) proxy_meshes: Vec<Option<AssetId>>,
}

/// A resident mesh, as a frame needs to know it.
pub(crate) struct ResidentMesh {
    pub(crate) address: u64,
    /// The most parts that any of its LODs has.
    pub(crate) max_parts: u32,
}

/// An asset that has room in the pools, whether or not it has been uploaded.
struct ReservedAsset {
    /// The asset's allocations, in the order of [`pool_requests`].
    allocations: Vec<PoolAllocation>,
    /// The number of graphics submissions that may still read the previous contents of those
    /// allocations.
    after: u64,
    /// For a mesh, the bin slot of each part.
    slots: Vec<Slot>,
    /// For a mesh, the most parts that any of its LODs has.
    max_parts: u32,
    list: Option<ResidentList>,
}

/// The pages that one update freed.
struct FreedPages {
    bytes: u64,
    /// The point at which the GPU will have finished with them.
    last_use: SyncPoint,
}

pub(crate) struct GpuStore {
    pub(crate) device: Arc<Device>,
    pub(crate) bins: Bins,
    pub(super) pools: Pools,
    pub(crate) staging: Staging,
    assets: AHashMap<AssetKey, ReservedAsset>,
    /// The pages that each recent update freed. They count against the budget for a fixed number of
    /// updates, so that runs are repeatable.
    draining: VecDeque<FreedPages>,
    /// The first thing that went wrong in this update.
    failure: Option<Error>,
}

/// The room that an asset takes.
fn pool_requests(footprint: Footprint) -> impl Iterator<Item = PoolRequest> {
    let bytes = |bytes: u64| bytes.max(1).next_multiple_of(ALIGNMENT);
    let (first, second) = match footprint {
        Footprint::Texture(shape) => ((PageKind::Textures(shape), 1), None),
        Footprint::Mesh(shape) => {
            let indices = bytes(4 * u64::from(shape.indices));
            ((PageKind::Data, layout::mesh_bytes(shape)), Some((PageKind::Indices, indices)))
        }
        _ => ((PageKind::Data, bytes(footprint.bytes())), None),
    };
    [first].into_iter().chain(second).map(|(kind, amount)| PoolRequest { kind, amount })
}

impl GpuStore {
    pub(super) fn new(device: &Arc<Device>) -> Result<Self> {
        let mut pools = Pools::new(device);
        Ok(Self {
            device: device.clone(),
            bins: Bins::new(device, &mut pools)?,
            pools,
            staging: Staging::new(device),
            assets: AHashMap::new(),
            draining: VecDeque::new(),
            failure: None,
        })
    }

    pub(crate) fn list(&self, key: AssetKey) -> Option<&ResidentList> {
        self.assets.get(&key)?.list.as_ref()
    }

    pub(crate) fn mesh(&self, key: AssetKey) -> Option<ResidentMesh> {
        let ReservedAsset { allocations, max_parts, .. } = self.assets.get(&key)?;
        Some(ResidentMesh { address: self.pools.address(&allocations[0]), max_parts: *max_parts })
    }

    /// Prepares to upload `allowance` bytes. The staging buffers grow to that size only if the
    /// growth fits in `spare_bytes`.
    pub(super) fn begin_update(&mut self, allowance: u64, spare_bytes: u64) -> Result<()> {
        self.staging.resume(&mut self.pools.new_images)?;
        if self.draining.len() == FRAMES_IN_FLIGHT {
            self.device.queues.wait_for(self.draining[0].last_use)?;
            self.draining.pop_front();
        }
        self.device.collect_garbage()?;
        let capacity = self.staging.capacity();
        let growth = Staging::bytes_for(allowance.saturating_sub(capacity));
        if capacity != allowance && (capacity == 0 || growth <= spare_bytes) {
            self.staging.resize(allowance)?;
        }
        self.staging.begin()
    }

    /// Submits the update's uploads, and returns their size.
    pub(super) fn end_update(&mut self) -> Result<u64> {
        let failure = self.failure.take();
        let bytes = self.staging.submit(&self.pools.new_images)?;
        self.pools.new_images.clear();
        let freed = std::mem::take(&mut self.pools.freed_bytes);
        let sync_point =
            if freed > 0 { self.device.queues.submitted() } else { SyncPoint::default() };
        self.draining.push_back(FreedPages { bytes: freed, last_use: sync_point });
        failure.map_or(Ok(bytes), Err)
    }

    fn reserved(&self, beside: AssetKey, asset: AssetId) -> &ReservedAsset {
        &self.assets[&AssetKey { asset, ..beside }]
    }

    fn upload_mesh(
        &mut self,
        key: AssetKey,
        mesh: &Mesh,
        offset: u64,
        max_bytes: u64,
    ) -> Result<Uploaded> {
        let layer_of = |_, &texture: &AssetId| {
            let allocation = &self.reserved(key, texture).allocations[0];
            TextureLayer { page: allocation.page, layer: allocation.range.start as u32 }
        };
        let materials: Vec<_> = mesh.materials.iter().map(|it| it.map_textures(layer_of)).collect();
        let reserved = self.assets.get_mut(&key).expect("assets are reserved first");
        let (data, indices) = (&reserved.allocations[0], &reserved.allocations[1]);
        for part in mesh.parts().skip(reserved.slots.len()) {
            let bin = BinKey::new(&materials[part.material as usize], indices.page);
            reserved.slots.push(self.bins.take_slot(bin, &self.pools)?);
        }
        reserved.max_parts = mesh.lods.iter().map(|lod| lod.parts.len() as u32).fold(0, u32::max);

        let addresses = MeshAddresses {
            address: self.pools.address(data),
            first_index: (indices.range.start / 4) as u32,
            materials: &materials,
            slots: &reserved.slots,
        };
        let (page, mut upload) =
            (self.pools.buffer(data.page), self.staging.upload(offset, max_bytes, reserved.after));
        upload.bytes(&layout::mesh_records(mesh, addresses), page, data.range.start);
        for (at, stream) in layout::streams(mesh) {
            upload.bytes(stream, page, data.range.start + at);
        }
        upload.bytes(
            bytemuck::cast_slice(&mesh.indices),
            self.pools.buffer(indices.page),
            indices.range.start,
        );
        Ok(upload.done)
    }

    fn upload_list(
        &mut self,
        key: AssetKey,
        list: &InstanceList,
        offset: u64,
        max_bytes: u64,
    ) -> Uploaded {
        let Self { assets, pools, staging, .. } = self;
        let mesh_of =
            |instance: &Instance| Some(&assets[&AssetKey { asset: instance.mesh()?, ..key }]);
        let (reserved, allocation) = (&assets[&key], &assets[&key].allocations[0]);
        let mut upload = staging.upload(offset, max_bytes, reserved.after);
        upload.records(
            &list.instances,
            pools.buffer(allocation.page),
            allocation.range.start,
            |instances, out| {
                for (instance, out) in
                    instances.iter().zip(out.chunks_exact_mut(size_of::<InstanceRecord>()))
                {
                    let mesh = mesh_of(instance).map(|mesh| pools.address(&mesh.allocations[0]));
                    out.copy_from_slice(bytemuck::bytes_of(&layout::instance_record(
                        instance, mesh,
                    )));
                }
            },
        );
        if upload.done.whole {
            let parts = |instance| mesh_of(instance).map_or(0, |mesh| mesh.max_parts);
            let resident = ResidentList {
                address: pools.address(allocation),
                origin: list.origin,
                object_count: list.object_count,
                object_parts: list.objects().iter().map(parts).map(u64::from).sum(),
                proxy_meshes: list.proxies().iter().map(Instance::mesh).collect(),
            };
            assets.entry(key).and_modify(|reserved| reserved.list = Some(resident));
        }
        upload.done
    }

    /// Keeps an error for the end of the update.
    fn defer_error<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| _ = self.failure.get_or_insert(error)).ok()
    }
}

impl Store for GpuStore {
    fn reserve(&mut self, reservation: Reservation) -> bool {
        let all: Vec<_> =
            reservation.assets.iter().flat_map(|&(_, asset)| pool_requests(asset)).collect();
        let spare_bytes = reservation.limit_bytes.saturating_sub(self.held_bytes());
        let taken = self.pools.allocate(&all, reservation.coarsest, spare_bytes);
        let Some(allocations) = self.defer_error(taken).flatten() else { return false };
        let mut allocations = allocations.into_iter();
        let after = self.device.queues.submitted()[QueueKind::Graphics as usize];
        for &(key, footprint) in reservation.assets {
            let allocations = allocations.by_ref().take(pool_requests(footprint).count()).collect();
            self.assets.insert(
                key,
                ReservedAsset { allocations, after, slots: Vec::new(), max_parts: 0, list: None },
            );
        }
        true
    }

    fn upload(&mut self, key: AssetKey, asset: &Asset, offset: u64, max_bytes: u64) -> Uploaded {
        match asset {
            Asset::Mesh(mesh) => {
                let uploaded = self.upload_mesh(key, mesh, offset, max_bytes);
                self.defer_error(uploaded).unwrap_or(Uploaded { bytes: 0, whole: false })
            }
            Asset::Instances(list) => self.upload_list(key, list, offset, max_bytes),
            Asset::Texture(texture) => {
                let (reserved, allocation) =
                    (&self.assets[&key], &self.assets[&key].allocations[0]);
                let mut upload = self.staging.upload(offset, max_bytes, reserved.after);
                upload.texture(
                    texture,
                    self.pools.image(allocation.page),
                    allocation.range.start as u32,
                );
                upload.done
            }
            _ => Uploaded { bytes: 0, whole: true },
        }
    }

    fn release(&mut self, key: AssetKey) {
        let reserved = self.assets.remove(&key).expect("only reserved assets are released");
        reserved.slots.into_iter().for_each(|slot| self.bins.free(slot));
        reserved.allocations.into_iter().for_each(|allocation| self.pools.free(allocation));
    }

    fn held_bytes(&self) -> u64 {
        self.pools.bytes + self.draining_bytes() + Staging::bytes_for(self.staging.capacity())
    }

    fn draining_bytes(&self) -> u64 {
        self.pools.freed_bytes + self.draining.iter().map(|freed| freed.bytes).sum::<u64>()
    }

    fn is_oversized(&self) -> bool {
        self.pools.has_oversized_page()
    }

    fn coarsest_bytes(&self, assets: &[Footprint]) -> u64 {
        self.pools
            .dedicated_bytes(&assets.iter().copied().flat_map(pool_requests).collect::<Vec<_>>())
    }

    fn staging_bytes(&self, upload_bytes_per_frame: u64) -> u64 {
        Staging::bytes_for(upload_bytes_per_frame)
    }
}
