//! Tracks each resource on its way from a source to the store. Nodes share resources by reference
//! count.
//!
//! ```text
//! acquire ─► Queued ─► Reading ─► Arrived ─► Resident ─► release
//!                         └──────────┴─► Failed
//! ```

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use ahash::AHashMap;

use super::read::{ReadRequest, ReadResult};
use super::{AssetKey, Reservation, Store, WorldId};
use crate::AssetId;
use crate::asset::{Asset, Footprint, Instance};
use crate::file::{DecodedResource, FileError, Resource, ResourceId, SubtreeNodes};

#[derive(Debug)]
enum LoadStage {
    Queued,
    Reading(Arc<ReadRequest>),
    Arrived { asset: Box<Asset>, uploaded: u64 },
    Resident(ResidentInfo),
    Failed(Arc<FileError>),
}

/// What the streamer remembers about a resource once it is resident.
#[derive(Debug)]
pub(super) enum ResidentInfo {
    Asset {
        /// The assets that this one cannot be drawn without.
        dependencies: Vec<AssetId>,
        /// For an instance list, the mesh of each proxy, or `None` where the proxy has no mesh or
        /// shares it with another instance.
        unshared_proxies: Vec<Option<AssetId>>,
    },
    Subtree(SubtreeNodes),
}

impl ResidentInfo {
    pub(super) fn dependencies(&self) -> &[AssetId] {
        if let Self::Asset { dependencies, .. } = self { dependencies } else { &[] }
    }
}

#[derive(Debug)]
struct Entry {
    resource: Resource,
    ref_count: u32,
    stage: LoadStage,
}

/// The memory that loading some resources takes.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct LoadCost {
    /// The bytes that the resources add to the store.
    pub(super) stored_bytes: u64,
    /// The memory that the largest of their reads takes while it is in flight.
    pub(super) largest_read: u64,
}

/// The terms on which [`ResourceTable::acquire`] reserves memory, as in [`Reservation`].
#[derive(Clone, Copy, Debug)]
pub(super) struct StoreLimit {
    pub(super) limit_bytes: u64,
    pub(super) coarsest: bool,
}

/// The resources of all worlds that at least one node has acquired.
#[derive(Debug, Default)]
pub(super) struct ResourceTable {
    entries: AHashMap<(WorldId, ResourceId), Entry>,
    /// The resources that are reserved but not yet being read. Each comes after its dependencies.
    queue: VecDeque<(WorldId, Resource)>,
    /// The memory taken by reads in flight, including cancelled ones, and by assets that wait to be
    /// uploaded.
    pub(super) in_flight_bytes: u64,
    /// The bytes of all reserved assets, not counting memory that the store wastes.
    pub(super) stored_bytes: u64,
    /// Scratch memory for `acquire`.
    missing: Vec<(AssetKey, Footprint)>,
}

impl ResourceTable {
    /// What it would cost to acquire those of the resources that are not in the table yet.
    pub(super) fn cost(
        &self,
        world: WorldId,
        resources: impl Iterator<Item = Resource>,
    ) -> LoadCost {
        let missing =
            resources.filter(|resource| !self.entries.contains_key(&(world, resource.id())));
        missing.fold(LoadCost::default(), |cost, resource| LoadCost {
            stored_bytes: cost.stored_bytes + resource.stored_bytes(),
            largest_read: cost.largest_read.max(resource.in_flight_bytes()),
        })
    }

    /// The bytes that the resources take in the store, with each one's size divided by its number
    /// of users.
    pub(super) fn shared_bytes(
        &self,
        world: WorldId,
        resources: impl Iterator<Item = Resource>,
    ) -> u64 {
        let held = resources.filter_map(|resource| self.entries.get(&(world, resource.id())));
        held.map(|entry| entry.resource.stored_bytes() / u64::from(entry.ref_count)).sum()
    }

    /// The memory that must stay free for the reads in flight, or for the largest queued read if
    /// that is more.
    pub(super) fn reserved_for_reads(&self) -> u64 {
        self.largest_queued_read().max(self.in_flight_bytes)
    }

    pub(super) fn largest_queued_read(&self) -> u64 {
        self.queue.iter().map(|(_, resource)| resource.in_flight_bytes()).fold(0, u64::max)
    }

    /// Adds a reference to each resource, and reserves and queues those that are new. If the new
    /// ones do not all fit, it changes nothing and returns false.
    pub(super) fn acquire(
        &mut self,
        world: WorldId,
        resources: impl Iterator<Item = Resource> + Clone,
        StoreLimit { limit_bytes, coarsest }: StoreLimit,
        store: &mut dyn Store,
    ) -> bool {
        self.missing.clear();
        let missing = resources
            .clone()
            .filter(|resource| !self.entries.contains_key(&(world, resource.id())));
        self.missing.extend(missing.filter_map(|resource| {
            Some((AssetKey { world, asset: resource.asset()? }, resource.footprint()?))
        }));
        // Only a damaged file lists an asset twice, but a reservation must never contain
        // duplicates.
        self.missing.sort_by_key(|(key, _)| *key);
        self.missing.dedup_by_key(|(key, _)| *key);
        let reservation = Reservation { assets: &self.missing, limit_bytes, coarsest };
        if store.held_bytes() > limit_bytes || !store.reserve(reservation) {
            return false;
        }
        for resource in resources {
            let entry = self.entries.entry((world, resource.id())).or_insert_with(|| {
                self.queue.push_back((world, resource));
                self.stored_bytes += resource.stored_bytes();
                Entry { resource, ref_count: 0, stage: LoadStage::Queued }
            });
            entry.ref_count += 1;
        }
        true
    }

    /// Removes a reference from each resource. A resource with no references left is freed, and its
    /// read is cancelled.
    pub(super) fn release(
        &mut self,
        world: WorldId,
        resources: impl DoubleEndedIterator<Item = Resource>,
        store: &mut dyn Store,
    ) {
        for key in resources.rev().map(|resource| (world, resource.id())) {
            let entry = self.entries.get_mut(&key).expect("only acquired resources are released");
            entry.ref_count -= 1;
            if entry.ref_count > 0 {
                continue;
            }
            match &entry.stage {
                LoadStage::Queued => {
                    self.queue.retain(|(world, resource)| (*world, resource.id()) != key)
                }
                LoadStage::Reading(request) => request.cancelled.store(true, Ordering::Relaxed),
                LoadStage::Arrived { .. } => {
                    self.in_flight_bytes -= entry.resource.in_flight_bytes()
                }
                LoadStage::Resident(_) | LoadStage::Failed(_) => {}
            }
            self.stored_bytes -= entry.resource.stored_bytes();
            self.entries.remove(&key);
            if let ResourceId::Asset(asset) = key.1 {
                store.release(AssetKey { world, asset });
            }
        }
    }

    /// Takes the next queued resource, if reading it keeps the bytes in flight within `allowance`.
    /// When nothing else is in flight, a large resource may use all of `room` instead.
    pub(super) fn next_read_request(
        &mut self,
        allowance: u64,
        room: u64,
    ) -> Option<Arc<ReadRequest>> {
        let limit = if self.in_flight_bytes == 0 { room } else { allowance.min(room) };
        let fits = |(_, resource): &mut (_, Resource)| {
            self.in_flight_bytes + resource.in_flight_bytes() <= limit
        };
        let (world, resource) = self.queue.pop_front_if(fits)?;
        let request = Arc::new(ReadRequest { world, resource, cancelled: false.into() });
        self.in_flight_bytes += resource.in_flight_bytes();
        self.entries.get_mut(&(world, resource.id()))?.stage = LoadStage::Reading(request.clone());
        Some(request)
    }

    pub(super) fn complete(&mut self, request: Arc<ReadRequest>, result: ReadResult) {
        let awaited = |entry: &&mut Entry| match &entry.stage {
            LoadStage::Reading(expected) => Arc::ptr_eq(expected, &request),
            _ => false,
        };
        let entry = self.entries.get_mut(&(request.world, request.resource.id())).filter(awaited);
        if let (Some(entry), Some(result)) = (entry, result) {
            entry.stage = match result {
                Ok(DecodedResource::Asset(asset)) => {
                    entry.stage = LoadStage::Arrived { asset: Box::new(asset), uploaded: 0 };
                    return;
                }
                Ok(DecodedResource::Subtree(nodes)) => {
                    LoadStage::Resident(ResidentInfo::Subtree(nodes))
                }
                Err(error) => LoadStage::Failed(error.into()),
            };
        }
        self.in_flight_bytes =
            self.in_flight_bytes.saturating_sub(request.resource.in_flight_bytes());
    }

    /// Uploads those of the resources that have arrived, and subtracts their bytes from
    /// `allowance`. Returns whether all the resources are now resident.
    pub(super) fn advance_all(
        &mut self,
        world: WorldId,
        mut resources: impl Iterator<Item = Resource>,
        allowance: &mut u64,
        store: &mut dyn Store,
    ) -> Result<bool, Arc<FileError>> {
        resources.try_fold(true, |all, resource| {
            Ok(self.advance(world, resource, allowance, store)? && all)
        })
    }

    fn advance(
        &mut self,
        world: WorldId,
        resource: Resource,
        allowance: &mut u64,
        store: &mut dyn Store,
    ) -> Result<bool, Arc<FileError>> {
        let key = (world, resource.id());
        let entry = &self.entries[&key];
        let (asset, uploaded, id) = match (&entry.stage, key.1) {
            _ if entry.resource != resource => return Err(damaged("two assets have one id")),
            (LoadStage::Failed(error), _) => return Err(error.clone()),
            (LoadStage::Resident(_), _) => return Ok(true),
            (LoadStage::Arrived { asset, uploaded }, ResourceId::Asset(id)) if *allowance > 0 => {
                (asset, *uploaded, id)
            }
            _ => return Ok(false),
        };
        let dependencies = dependencies_of(asset);
        if !self.are_resident(world, asset, &dependencies)? {
            return Ok(false);
        }
        let step = store.upload(AssetKey { world, asset: id }, asset, uploaded, *allowance);
        // If the store stopped early, its next piece is larger than the remaining allowance.
        *allowance = if step.whole { allowance.saturating_sub(step.bytes) } else { 0 };
        let unshared_proxies = unshared_proxies_of(asset);

        let stage = &mut self.entries.get_mut(&key).expect("it was just found").stage;
        if step.whole {
            *stage = LoadStage::Resident(ResidentInfo::Asset { dependencies, unshared_proxies });
            self.in_flight_bytes -= resource.in_flight_bytes();
        } else if let LoadStage::Arrived { uploaded, .. } = stage {
            *uploaded += step.bytes;
        }
        Ok(step.whole)
    }

    /// What is remembered about a resource, which must be resident.
    pub(super) fn contents(&self, world: WorldId, resource: Resource) -> &ResidentInfo {
        match &self.entries[&(world, resource.id())].stage {
            LoadStage::Resident(contents) => contents,
            _ => unreachable!("only resident resources are asked about"),
        }
    }

    /// Whether the textures of a mesh, or the meshes of an instance list, are in the store.
    fn are_resident(
        &self,
        world: WorldId,
        asset: &Asset,
        dependencies: &[AssetId],
    ) -> Result<bool, Arc<FileError>> {
        let mut all = true;
        for &dependency in dependencies {
            let entry = self.entries.get(&(world, ResourceId::Asset(dependency)));
            let Some(Entry { resource: required, stage, .. }) = entry else {
                return Err(damaged(UNLISTED));
            };
            let right_kind = matches!(
                (asset, required.footprint()),
                (Asset::Mesh(_), Some(Footprint::Texture(_)))
                    | (Asset::Instances(_), Some(Footprint::Mesh(_)))
            );
            match stage {
                LoadStage::Failed(error) => return Err(error.clone()),
                // A valid file lists dependencies first, so this one's read would have started by
                // now.
                LoadStage::Queued => return Err(damaged(UNLISTED)),
                _ if !right_kind => return Err(damaged(UNLISTED)),
                _ => all &= matches!(stage, LoadStage::Resident(_)),
            }
        }
        Ok(all)
    }
}

pub(super) const UNLISTED: &str = "an asset names one that its node does not list";

pub(super) fn damaged(how: &'static str) -> Arc<FileError> {
    FileError::Damaged(how).into()
}

fn dependencies_of(asset: &Asset) -> Vec<AssetId> {
    let mut dependencies: Vec<AssetId> = match asset {
        Asset::Mesh(mesh) => mesh.textures().collect(),
        Asset::Instances(list) => list.instances.iter().filter_map(Instance::mesh).collect(),
        Asset::Texture(_) => Vec::new(),
    };
    dependencies.sort_unstable();
    dependencies.dedup();
    dependencies
}

fn unshared_proxies_of(asset: &Asset) -> Vec<Option<AssetId>> {
    let Asset::Instances(list) = asset else { return Vec::new() };
    let mut meshes: Vec<_> = list.instances.iter().filter_map(Instance::mesh).collect();
    meshes.sort_unstable();
    let is_unshared =
        |mesh: &AssetId| meshes.get(meshes.partition_point(|other| other < mesh) + 1) != Some(mesh);
    list.proxies().iter().map(|proxy| proxy.mesh().filter(is_unshared)).collect()
}
