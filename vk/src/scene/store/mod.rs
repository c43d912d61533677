//! The streamer's [`Store`] on the GPU: which asset is where, and what memory that takes.

mod moving;

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use ahash::{AHashMap, AHashSet};
use farfield_core::AssetId;
use farfield_core::asset::{Asset, Footprint, Instance, InstanceList, Mesh, Texture};
use farfield_core::stream::{AssetKey, MipmapStore, Reservation, Store, Uploaded};
use glam::DVec3;

use super::bins::{BinKey, Bins, Slot};
use super::layout::{self, ALIGNMENT, MeshAddresses, MeshLayout};
use super::moves::Moves;
use super::part_counts::PartCounts;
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
    pub(crate) object_parts: PartCounts,
    pub(crate) proxy_meshes: Vec<Option<AssetId>>,
}

/// A resident mesh, as a frame needs to know it.
#[derive(Clone, Copy)]
pub(crate) struct ResidentMesh {
    pub(crate) address: u64,
    /// The most parts that any of its LODs has.
    pub(crate) max_parts: PartCounts,
}

/// An asset that has room in the pools, whether or not it has been uploaded.
struct ReservedAsset {
    /// The asset's allocations, in the order of [`amounts`]. A texture's larger copy comes last.
    allocations: Vec<PoolAllocation>,
    /// The number of graphics submissions that may still read the previous contents of those
    /// allocations.
    after: u64,
    contents: Contents,
    /// For a texture, the meshes that use it.
    users: AHashSet<AssetId>,
}

/// What the CPU keeps of an asset.
enum Contents {
    /// Nothing is kept of a texture, or of an asset that is yet to be uploaded.
    Nothing,
    Mesh(Box<PlacedMesh>),
    List(ResidentList),
}

/// A mesh whose upload has begun.
struct PlacedMesh {
    resident: ResidentMesh,
    layout: MeshLayout,
    /// The bin slot of each part.
    slots: Vec<Slot>,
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
    moves: Moves,
    assets: AHashMap<AssetKey, ReservedAsset>,
    /// The meshes whose records must be written again, because something has moved.
    outdated: BTreeSet<AssetKey>,
    /// The pages that each recent update freed. They count against the budget for a fixed number of
    /// updates, so that runs are repeatable.
    draining: VecDeque<FreedPages>,
    /// The first thing that went wrong in this update.
    failure: Option<Error>,
}

/// The room that an asset takes in each kind of page.
pub(super) fn amounts(footprint: Footprint) -> impl Iterator<Item = (PageKind, u64)> {
    let bytes = |bytes: u64| bytes.max(1).next_multiple_of(ALIGNMENT);
    let amounts = match footprint {
        Footprint::Texture(shape) => [Some((PageKind::Textures(shape), 1)), None, None],
        Footprint::TextureArray(shape, slices) => {
            [Some((PageKind::Textures(shape), slices.into())), None, None]
        }
        Footprint::Mesh(shape) => [
            (PageKind::Records, layout::record_bytes(shape)),
            (PageKind::Data, layout::stream_bytes(shape)),
            (PageKind::Indices, bytes(4 * u64::from(shape.indices))),
        ]
        .map(Some),
        _ => [Some((PageKind::Data, bytes(footprint.bytes()))), None, None],
    };
    amounts.into_iter().flatten()
}

impl ReservedAsset {
    fn mesh(&self) -> Option<ResidentMesh> {
        if let Contents::Mesh(mesh) = &self.contents { Some(mesh.resident) } else { None }
    }
}

impl GpuStore {
    pub(super) fn new(device: &Arc<Device>) -> Result<Self> {
        let mut pools = Pools::new(device);
        Ok(Self {
            device: device.clone(),
            bins: Bins::new(device, &mut pools)?,
            pools,
            staging: Staging::new(device),
            moves: Moves::new(device),
            assets: AHashMap::new(),
            outdated: BTreeSet::new(),
            draining: VecDeque::new(),
            failure: None,
        })
    }

    pub(crate) fn list(&self, key: AssetKey) -> Option<&ResidentList> {
        if let Contents::List(list) = &self.assets.get(&key)?.contents { Some(list) } else { None }
    }

    pub(crate) fn mesh(&self, key: AssetKey) -> Option<ResidentMesh> {
        self.assets.get(&key)?.mesh()
    }

    /// Fails if assets that count as resident are not where their records say.
    pub(crate) fn check_sent(&self) -> Result<()> {
        self.device.queues.check_not_lost()?;
        self.is_sent().then_some(()).ok_or(Error::UpdateFailed)
    }

    /// The device memory of the pages, with those that are about to be freed.
    pub(super) fn page_bytes(&self) -> u64 {
        self.pools.bytes + self.draining_bytes()
    }

    /// Prepares to upload `allowance` bytes. The staging buffers grow to that size only if the
    /// growth fits in `spare_bytes`.
    pub(super) fn begin_update(&mut self, allowance: u64, spare_bytes: u64) -> Result<()> {
        self.staging.check_no_readers()?;
        // A failed update may have left work behind.
        if !self.is_sent() {
            self.send()?;
        }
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
        let bytes = self.send()?;
        let freed = std::mem::take(&mut self.pools.freed_bytes);
        let sync_point =
            if freed > 0 { self.device.queues.submitted() } else { SyncPoint::default() };
        self.draining.push_back(FreedPages { bytes: freed, last_use: sync_point });
        failure.map_or(Ok(bytes), Err)
    }

    fn is_sent(&self) -> bool {
        !self.staging.has_copies() && self.moves.is_empty() && self.outdated.is_empty()
    }

    /// Submits the uploads, and then the moves. Returns the size of the uploads.
    fn send(&mut self) -> Result<u64> {
        let bytes = self.staging.submit(&self.pools.new_images)?;
        self.pools.new_images.clear();
        self.rewrite_records()?;
        self.moves.submit()?;
        Ok(bytes)
    }

    fn asset_mut(&mut self, key: AssetKey) -> &mut ReservedAsset {
        self.assets.get_mut(&key).expect("assets are reserved first")
    }

    fn frames_submitted(&self) -> u64 {
        self.device.queues.submitted()[QueueKind::Graphics as usize]
    }

    /// The number of graphics submissions that an asset's upload must wait for.
    fn writable_after(&self, key: AssetKey) -> u64 {
        self.assets[&key].after.max(self.moves.done_after)
    }

    fn allocate(
        &mut self,
        requests: &[PoolRequest],
        dedicated: bool,
        limit_bytes: u64,
    ) -> Option<Vec<PoolAllocation>> {
        let spare_bytes = limit_bytes.saturating_sub(self.held_bytes());
        let taken = self.pools.allocate(requests, dedicated, spare_bytes);
        self.defer_error(taken).flatten()
    }

    /// Puts a mesh's parts in the bins for its present places, and returns its records. It is
    /// `None` if the mesh has been released, or in a damaged file one of its textures.
    fn mesh_records(&mut self, key: AssetKey) -> Result<Option<Vec<u8>>> {
        let Some(Contents::Mesh(mesh)) = self.assets.get(&key).map(|it| &it.contents) else {
            return Ok(None);
        };
        let layer_of = |&asset: &AssetId| {
            let PoolAllocation { page, range } =
                &self.assets.get(&AssetKey { asset, ..key })?.allocations[0];
            Some(TextureLayer { page: *page, layer: range.start as u32 })
        };
        if mesh.layout.textures().any(|texture| layer_of(&texture).is_none()) {
            return Ok(None);
        }
        let materials = mesh.layout.materials.iter();
        let materials = Vec::from_iter(materials.map(|material| {
            material.map_textures(|_, texture| layer_of(texture).expect("it was just found"))
        }));

        let Some(ReservedAsset { contents: Contents::Mesh(mesh), allocations, .. }) =
            self.assets.get_mut(&key)
        else {
            return Ok(None);
        };
        for (index, part) in mesh.layout.parts.iter().enumerate() {
            let bin = BinKey::new(&materials[part.material as usize], allocations[2].page);
            match mesh.slots.get_mut(index) {
                Some(slot) if slot.key == bin => {}
                Some(slot) => {
                    let new = self.bins.take_slot(bin, &self.pools)?;
                    self.bins.free(std::mem::replace(slot, new));
                }
                None => mesh.slots.push(self.bins.take_slot(bin, &self.pools)?),
            }
        }
        let addresses = MeshAddresses::new(allocations, &self.pools, &materials, &mesh.slots);
        Ok(Some(mesh.layout.records(addresses)))
    }

    fn upload_mesh(
        &mut self,
        key: AssetKey,
        mesh: &Mesh,
        offset: u64,
        max_bytes: u64,
    ) -> Result<Uploaded> {
        if self.mesh(key).is_none() {
            let resident = ResidentMesh {
                address: self.pools.address(&self.assets[&key].allocations[0]),
                max_parts: PartCounts::of(mesh),
            };
            let placed = PlacedMesh { resident, layout: MeshLayout::new(mesh), slots: Vec::new() };
            self.asset_mut(key).contents = Contents::Mesh(placed.into());
            for asset in mesh.textures() {
                self.asset_mut(AssetKey { asset, ..key }).users.insert(key.asset);
            }
        }
        let records = self.mesh_records(key)?.expect("a mesh is uploaded after its textures");
        let (after, allocations) = (self.writable_after(key), &self.assets[&key].allocations);
        let mut upload = self.staging.upload(offset, max_bytes, after);
        layout::upload_mesh(&mut upload, mesh, &records, allocations, &self.pools);
        Ok(upload.done)
    }

    /// Uploads a texture, or the slices of an array, to its newest allocation.
    fn upload_texture(
        &mut self,
        key: AssetKey,
        slices: &[Texture],
        offset: u64,
        max_bytes: u64,
    ) -> Uploaded {
        let layers = self.assets[&key].allocations.last().expect("a texture has a layer");
        let mut upload = self.staging.upload(offset, max_bytes, self.writable_after(key));
        for (slice, layer) in slices.iter().zip(layers.range.clone()) {
            upload.texture(slice, self.pools.image(layers.page), layer as u32);
        }
        upload.done
    }

    fn upload_list(
        &mut self,
        key: AssetKey,
        list: &InstanceList,
        offset: u64,
        max_bytes: u64,
    ) -> Uploaded {
        let after = self.writable_after(key);
        let Self { assets, pools, staging, .. } = self;
        let mesh_of =
            |instance: &Instance| assets[&AssetKey { asset: instance.mesh()?, ..key }].mesh();
        let allocation = &assets[&key].allocations[0];
        let mut upload = staging.upload(offset, max_bytes, after);
        upload.records(
            &list.instances,
            pools.buffer(allocation.page),
            allocation.range.start,
            |instances, out| {
                for (instance, out) in
                    instances.iter().zip(out.chunks_exact_mut(size_of::<InstanceRecord>()))
                {
                    let mesh = mesh_of(instance).map(|mesh| mesh.address);
                    out.copy_from_slice(bytemuck::bytes_of(&layout::instance_record(
                        instance, mesh,
                    )));
                }
            },
        );
        if upload.done.whole {
            let parts = |instance| mesh_of(instance).map(|mesh| mesh.max_parts);
            let resident = ResidentList {
                address: pools.address(allocation),
                origin: list.origin,
                object_count: list.object_count,
                object_parts: list.objects().iter().filter_map(parts).sum(),
                proxy_meshes: list.proxies().iter().map(Instance::mesh).collect(),
            };
            assets.entry(key).and_modify(|reserved| reserved.contents = Contents::List(resident));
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
        let requests = Vec::from_iter(reservation.assets.iter().flat_map(|&(owner, footprint)| {
            amounts(footprint).map(move |(kind, amount)| PoolRequest {
                kind,
                amount,
                owner: Some(owner),
            })
        }));
        let taken = self.allocate(&requests, reservation.coarsest, reservation.limit_bytes);
        let Some(allocations) = taken else { return false };
        let (mut allocations, after) = (allocations.into_iter(), self.frames_submitted());
        for &(key, footprint) in reservation.assets {
            let allocations = allocations.by_ref().take(amounts(footprint).count()).collect();
            let (contents, users) = (Contents::Nothing, AHashSet::new());
            self.assets.insert(key, ReservedAsset { allocations, after, contents, users });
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
                self.upload_texture(key, std::slice::from_ref(texture), offset, max_bytes)
            }
            Asset::TextureArray(array) => {
                self.upload_texture(key, array.slices(), offset, max_bytes)
            }
            _ => Uploaded { bytes: 0, whole: true },
        }
    }

    fn release(&mut self, key: AssetKey) {
        let reserved = self.assets.remove(&key).expect("only reserved assets are released");
        if let Contents::Mesh(mesh) = reserved.contents {
            for asset in mesh.layout.textures() {
                let texture = self.assets.entry(AssetKey { asset, ..key });
                texture.and_modify(|texture| _ = texture.users.remove(&key.asset));
            }
            mesh.slots.into_iter().for_each(|slot| self.bins.free(slot));
        }
        reserved.allocations.into_iter().for_each(|allocation| self.pools.free(allocation));
    }

    fn held_bytes(&self) -> u64 {
        self.page_bytes() + Staging::bytes_for(self.staging.capacity())
    }

    fn draining_bytes(&self) -> u64 {
        self.pools.freed_bytes + self.draining.iter().map(|freed| freed.bytes).sum::<u64>()
    }

    fn is_oversized(&self) -> bool {
        self.pools.has_oversized_page()
    }

    fn compact(&mut self, limit_bytes: u64) -> bool {
        self.compact_pools(limit_bytes)
    }

    fn accepts_compressed_textures(&self) -> bool {
        self.device.adapter.bc_textures
    }

    fn as_mipmap_store(&mut self) -> Option<&mut dyn MipmapStore> {
        Some(self)
    }

    fn coarsest_bytes(&self, assets: &[Footprint]) -> u64 {
        self.pools.dedicated_bytes(assets.iter().copied().flat_map(amounts))
    }

    fn staging_bytes(&self, upload_bytes_per_frame: u64) -> u64 {
        Staging::bytes_for(upload_bytes_per_frame)
    }
}
