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

use super::read::{Outcome, Ticket};
use super::{AssetKey, Reservation, Store, WorldId};
use crate::AssetId;
use crate::asset::{Asset, Footprint, Instance};
use crate::file::{FileError, Item, ItemId, Payload, SubtreeNodes};

#[derive(Debug)]
enum Stage {
    Queued,
    Reading(Arc<Ticket>),
    Arrived { asset: Asset, uploaded: u64 },
    Resident(Contents),
    Failed(Arc<FileError>),
}

/// What the streamer remembers about a resource once it is resident.
#[derive(Debug)]
pub(super) enum Contents {
    Asset {
        /// The assets that this one cannot be drawn without.
        names: Vec<AssetId>,
        /// For an instance list, the mesh of each proxy, or `None` where the proxy has no mesh or
        /// shares it with another instance.
        sole_proxies: Vec<Option<AssetId>>,
    },
    Subtree(SubtreeNodes),
}

impl Contents {
    pub(super) fn names(&self) -> &[AssetId] {
        if let Self::Asset { names, .. } = self { names } else { &[] }
    }
}

#[derive(Debug)]
struct Holding {
    item: Item,
    users: u32,
    stage: Stage,
}

/// The memory that loading some resources takes.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct LoadCost {
    /// The bytes that the resources add to the store.
    pub(super) stored_bytes: u64,
    /// The memory that the largest of their reads takes while it is in flight.
    pub(super) largest_read: u64,
}

/// The terms on which [`Holdings::acquire`] reserves memory, as in [`Reservation`].
#[derive(Clone, Copy, Debug)]
pub(super) struct StoreLimit {
    pub(super) limit_bytes: u64,
    pub(super) coarsest: bool,
}

/// The resources of all worlds that at least one node has acquired.
#[derive(Debug, Default)]
pub(super) struct Holdings {
    table: AHashMap<(WorldId, ItemId), Holding>,
    /// The resources that are reserved but not yet being read. Each comes after its dependencies.
    queue: VecDeque<(WorldId, Item)>,
    /// The memory taken by reads in flight, including cancelled ones, and by assets that wait to be
    /// uploaded.
    pub(super) transit_bytes: u64,
    /// The bytes of all reserved assets, not counting memory that the store wastes.
    pub(super) stored_bytes: u64,
    /// Scratch memory for `acquire`.
    missing: Vec<(AssetKey, Footprint)>,
}

impl Holdings {
    /// What it would cost to acquire those of the resources that are not in the table yet.
    pub(super) fn cost(&self, world: WorldId, items: impl Iterator<Item = Item>) -> LoadCost {
        let missing = items.filter(|item| !self.table.contains_key(&(world, item.id())));
        missing.fold(LoadCost::default(), |cost, item| LoadCost {
            stored_bytes: cost.stored_bytes + item.stored_bytes(),
            largest_read: cost.largest_read.max(item.transit_bytes()),
        })
    }

    /// The bytes that the resources take in the store, with each one's size divided by its number
    /// of users.
    pub(super) fn share(&self, world: WorldId, items: impl Iterator<Item = Item>) -> u64 {
        let held = items.filter_map(|item| self.table.get(&(world, item.id())));
        held.map(|holding| holding.item.stored_bytes() / u64::from(holding.users)).sum()
    }

    /// The memory that must stay free for the reads in flight, or for the largest queued read if
    /// that is more.
    pub(super) fn promised_transit(&self) -> u64 {
        self.largest_queued_read().max(self.transit_bytes)
    }

    pub(super) fn largest_queued_read(&self) -> u64 {
        self.queue.iter().map(|(_, item)| item.transit_bytes()).fold(0, u64::max)
    }

    /// Adds a reference to each resource, and reserves and queues those that are new. If the new
    /// ones do not all fit, it changes nothing and returns false.
    pub(super) fn acquire(
        &mut self,
        world: WorldId,
        items: impl Iterator<Item = Item> + Clone,
        StoreLimit { limit_bytes, coarsest }: StoreLimit,
        store: &mut dyn Store,
    ) -> bool {
        self.missing.clear();
        let missing = items.clone().filter(|item| !self.table.contains_key(&(world, item.id())));
        self.missing.extend(missing.filter_map(|item| {
            Some((AssetKey { world, asset: item.asset()? }, item.footprint()?))
        }));
        // Only a damaged file lists an asset twice, but a reservation must never contain
        // duplicates.
        self.missing.sort_by_key(|(key, _)| *key);
        self.missing.dedup_by_key(|(key, _)| *key);
        let reservation = Reservation { assets: &self.missing, limit_bytes, coarsest };
        if store.held_bytes() > limit_bytes || !store.reserve(reservation) {
            return false;
        }
        for item in items {
            let holding = self.table.entry((world, item.id())).or_insert_with(|| {
                self.queue.push_back((world, item));
                self.stored_bytes += item.stored_bytes();
                Holding { item, users: 0, stage: Stage::Queued }
            });
            holding.users += 1;
        }
        true
    }

    /// Removes a reference from each resource. A resource with no references left is freed, and its
    /// read is cancelled.
    pub(super) fn release(
        &mut self,
        world: WorldId,
        items: impl DoubleEndedIterator<Item = Item>,
        store: &mut dyn Store,
    ) {
        for key in items.rev().map(|item| (world, item.id())) {
            let holding = self.table.get_mut(&key).expect("only held items are released");
            holding.users -= 1;
            if holding.users > 0 {
                continue;
            }
            match &holding.stage {
                Stage::Queued => self.queue.retain(|(world, item)| (*world, item.id()) != key),
                Stage::Reading(ticket) => ticket.cancelled.store(true, Ordering::Relaxed),
                Stage::Arrived { .. } => self.transit_bytes -= holding.item.transit_bytes(),
                Stage::Resident(_) | Stage::Failed(_) => {}
            }
            self.stored_bytes -= holding.item.stored_bytes();
            self.table.remove(&key);
            if let ItemId::Asset(asset) = key.1 {
                store.release(AssetKey { world, asset });
            }
        }
    }

    /// Takes the next queued resource, if reading it keeps the bytes in flight within `allowance`.
    /// When nothing else is in flight, a large resource may use all of `room` instead.
    pub(super) fn next_ticket(&mut self, allowance: u64, room: u64) -> Option<Arc<Ticket>> {
        let limit = if self.transit_bytes == 0 { room } else { allowance.min(room) };
        let fits = |(_, item): &mut (_, Item)| self.transit_bytes + item.transit_bytes() <= limit;
        let (world, item) = self.queue.pop_front_if(fits)?;
        let ticket = Arc::new(Ticket { world, item, cancelled: false.into() });
        self.transit_bytes += item.transit_bytes();
        self.table.get_mut(&(world, item.id()))?.stage = Stage::Reading(ticket.clone());
        Some(ticket)
    }

    pub(super) fn complete(&mut self, ticket: Arc<Ticket>, result: Outcome) {
        let awaited = |holding: &&mut Holding| match &holding.stage {
            Stage::Reading(expected) => Arc::ptr_eq(expected, &ticket),
            _ => false,
        };
        let holding = self.table.get_mut(&(ticket.world, ticket.item.id())).filter(awaited);
        if let (Some(holding), Some(result)) = (holding, result) {
            holding.stage = match result {
                Ok(Payload::Asset(asset)) => {
                    holding.stage = Stage::Arrived { asset, uploaded: 0 };
                    return;
                }
                Ok(Payload::Subtree(nodes)) => Stage::Resident(Contents::Subtree(nodes)),
                Err(error) => Stage::Failed(error.into()),
            };
        }
        self.transit_bytes = self.transit_bytes.saturating_sub(ticket.item.transit_bytes());
    }

    /// Uploads those of the resources that have arrived, and subtracts their bytes from
    /// `allowance`. Returns whether all the resources are now resident.
    pub(super) fn advance_all(
        &mut self,
        world: WorldId,
        mut items: impl Iterator<Item = Item>,
        allowance: &mut u64,
        store: &mut dyn Store,
    ) -> Result<bool, Arc<FileError>> {
        items.try_fold(true, |all, item| Ok(self.advance(world, item, allowance, store)? && all))
    }

    fn advance(
        &mut self,
        world: WorldId,
        item: Item,
        allowance: &mut u64,
        store: &mut dyn Store,
    ) -> Result<bool, Arc<FileError>> {
        let key = (world, item.id());
        let holding = &self.table[&key];
        let (asset, uploaded, id) = match (&holding.stage, key.1) {
            _ if holding.item != item => return Err(damaged("two assets have one id")),
            (Stage::Failed(error), _) => return Err(error.clone()),
            (Stage::Resident(_), _) => return Ok(true),
            (Stage::Arrived { asset, uploaded }, ItemId::Asset(id)) if *allowance > 0 => {
                (asset, *uploaded, id)
            }
            _ => return Ok(false),
        };
        let names = names_in(asset);
        if !self.are_resident(world, asset, &names)? {
            return Ok(false);
        }
        let step = store.upload(AssetKey { world, asset: id }, asset, uploaded, *allowance);
        // If the store stopped early, its next piece is larger than the remaining allowance.
        *allowance = if step.whole { allowance.saturating_sub(step.bytes) } else { 0 };
        let sole_proxies = sole_proxies_in(asset);

        let stage = &mut self.table.get_mut(&key).expect("it was just found").stage;
        if step.whole {
            *stage = Stage::Resident(Contents::Asset { names, sole_proxies });
            self.transit_bytes -= item.transit_bytes();
        } else if let Stage::Arrived { uploaded, .. } = stage {
            *uploaded += step.bytes;
        }
        Ok(step.whole)
    }

    /// What is remembered about a resource, which must be resident.
    pub(super) fn contents(&self, world: WorldId, item: Item) -> &Contents {
        match &self.table[&(world, item.id())].stage {
            Stage::Resident(contents) => contents,
            _ => unreachable!("only resident items are asked about"),
        }
    }

    /// Whether the textures of a mesh, or the meshes of an instance list, are in the store.
    fn are_resident(
        &self,
        world: WorldId,
        asset: &Asset,
        names: &[AssetId],
    ) -> Result<bool, Arc<FileError>> {
        let mut all = true;
        for &name in names {
            let holding = self.table.get(&(world, ItemId::Asset(name)));
            let Some(Holding { item: named, stage, .. }) = holding else {
                return Err(damaged(UNLISTED));
            };
            let right_kind = matches!(
                (asset, named.footprint()),
                (Asset::Mesh(_), Some(Footprint::Texture(_)))
                    | (Asset::Instances(_), Some(Footprint::Mesh(_)))
            );
            match stage {
                Stage::Failed(error) => return Err(error.clone()),
                // A valid file lists dependencies first, so this one's read would have started by
                // now.
                Stage::Queued => return Err(damaged(UNLISTED)),
                _ if !right_kind => return Err(damaged(UNLISTED)),
                _ => all &= matches!(stage, Stage::Resident(_)),
            }
        }
        Ok(all)
    }
}

pub(super) const UNLISTED: &str = "an asset names one that its node does not list";

pub(super) fn damaged(how: &'static str) -> Arc<FileError> {
    FileError::Damaged(how).into()
}

fn names_in(asset: &Asset) -> Vec<AssetId> {
    let mut names: Vec<AssetId> = match asset {
        Asset::Mesh(mesh) => mesh.textures().collect(),
        Asset::Instances(list) => list.instances.iter().filter_map(Instance::mesh).collect(),
        Asset::Texture(_) => Vec::new(),
    };
    names.sort_unstable();
    names.dedup();
    names
}

fn sole_proxies_in(asset: &Asset) -> Vec<Option<AssetId>> {
    let Asset::Instances(list) = asset else { return Vec::new() };
    let mut meshes: Vec<_> = list.instances.iter().filter_map(Instance::mesh).collect();
    meshes.sort_unstable();
    let is_sole =
        |mesh: &AssetId| meshes.get(meshes.partition_point(|other| other < mesh) + 1) != Some(mesh);
    list.proxies().iter().map(|proxy| proxy.mesh().filter(is_sole)).collect()
}
