//! A game's frame loop around the streamer, which checks in every frame that:
//!
//! - the budget holds, or usage is not rising after a cut;
//! - no more loads run and no more bytes are uploaded than allowed;
//! - everything drawn is in the store, and each tile has exactly one owner;
//! - events tell exactly which nodes are resident.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::RangeInclusive;

use farfield_core::asset::{Asset, Instance, Texture, TextureShape};
use farfield_core::select::{SelectOptions, Selector, View};
use farfield_core::stream::*;
use farfield_core::{Camera, NodeId, Placement, PlacementId};
use farfield_jobs::Jobs;
use glam::{DVec3, UVec2};

use crate::land::Land;

pub(crate) const FRAME_SECONDS: f32 = 1.0 / 60.0;

/// Two metres above the ground, looking along -Z.
pub(crate) fn standing(x: f64, z: f64) -> Camera {
    Camera::looking_at(DVec3::new(x, 2.0, z), DVec3::new(x, 2.0, z - 1.0), UVec2::splat(100))
}

/// Like a GPU's pools, it frees memory two frames late.
#[derive(Default)]
pub(crate) struct LateStore {
    pub(crate) memory: MemoryStore,
    reserved: HashMap<AssetKey, u64>,
    larger: HashMap<AssetKey, TextureShape>,
    draining: [u64; 2],
    uploaded: u64,
}

impl Store for LateStore {
    fn reserve(&mut self, mut reservation: Reservation) -> bool {
        reservation.limit_bytes = reservation.limit_bytes.saturating_sub(self.draining_bytes());
        let fits = self.memory.reserve(reservation);
        for (key, footprint) in reservation.assets.iter().filter(|_| fits) {
            assert!(
                self.reserved.insert(*key, footprint.bytes()).is_none(),
                "{key:?} is reserved twice"
            );
        }
        fits
    }

    fn upload(&mut self, key: AssetKey, asset: &Asset, offset: u64, max_bytes: u64) -> Uploaded {
        assert_eq!(self.reserved[&key], asset.footprint().bytes());
        let step = self.memory.upload(key, asset, offset, max_bytes);
        self.uploaded += step.bytes;
        step
    }

    fn release(&mut self, key: AssetKey) {
        assert!(!self.larger.contains_key(&key));
        self.draining[0] += self.reserved.remove(&key).unwrap();
        self.memory.release(key);
    }

    fn held_bytes(&self) -> u64 {
        self.memory.held_bytes() + self.draining_bytes()
    }

    fn draining_bytes(&self) -> u64 {
        self.draining.iter().sum()
    }

    fn as_mipmap_store(&mut self) -> Option<&mut dyn MipmapStore> {
        Some(self)
    }
}

impl MipmapStore for LateStore {
    fn reserve_larger(&mut self, key: AssetKey, shape: TextureShape, limit_bytes: u64) -> bool {
        assert!(self.memory.get(key).is_some() && shape.bytes() > self.reserved[&key]);
        let limit_bytes = limit_bytes.saturating_sub(self.draining_bytes());
        let fits = self.memory.reserve_larger(key, shape, limit_bytes);
        assert!(!fits || self.larger.insert(key, shape).is_none());
        fits
    }

    fn upload_larger(
        &mut self,
        key: AssetKey,
        texture: &Texture,
        from: u64,
        most: u64,
    ) -> Uploaded {
        assert_eq!(self.larger[&key], texture.shape);
        let step = self.memory.upload_larger(key, texture, from, most);
        self.uploaded += step.bytes;
        if step.whole {
            self.larger.remove(&key);
            self.draining[0] += self.reserved.insert(key, texture.shape.bytes()).unwrap();
        }
        step
    }

    fn release_larger(&mut self, key: AssetKey) {
        self.draining[0] += self.larger.remove(&key).unwrap().bytes();
        self.memory.release_larger(key);
    }

    fn shrink(&mut self, key: AssetKey, shape: TextureShape, limit_bytes: u64) -> bool {
        assert!(!self.larger.contains_key(&key) && shape.bytes() < self.reserved[&key]);
        let fits = self.held_bytes() + shape.bytes() <= limit_bytes;
        if fits {
            self.draining[0] += self.reserved.insert(key, shape.bytes()).unwrap();
        }
        fits && self.memory.shrink(key, shape, limit_bytes)
    }
}

/// What is drawn for a tile.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Owner {
    Nothing,
    Itself,
    /// A proxy for this many tiles.
    Proxy(usize),
}

#[derive(Default)]
struct Placed {
    selector: Selector,
    owners: Vec<Owner>,
}

pub(crate) struct Simulation {
    pub(crate) streamer: Streamer,
    pub(crate) store: LateStore,
    pub(crate) rng: fastrand::Rng,
    /// The frames that a read takes.
    pub(crate) latency: RangeInclusive<u64>,
    /// The share of reads that fail.
    pub(crate) failure_rate: f32,
    pub(crate) frames: u64,
    /// The frames in which a tile of a drawable world had no owner.
    pub(crate) hole_frames: u64,
    pub(crate) failures: Vec<LoadFailure>,
    /// The frames in which reads were asked for.
    pub(crate) read_frames: Vec<u64>,
    pub(crate) resident: BTreeSet<(WorldId, NodeId)>,
    jobs: Jobs,
    worlds: BTreeMap<WorldId, Land>,
    placements: BTreeMap<PlacementId, Placed>,
    reads: Vec<(u64, Read)>,
    /// Whether proxies may be missing, now or since they were last all back.
    gaps_allowed: bool,
}

impl Simulation {
    pub(crate) fn new(land: &Land, seed: u64) -> Self {
        let (jobs, mut select) = (Jobs::new(1), SelectOptions::default());
        select.cull_fraction = 0.0;
        let mut simulation = Self {
            streamer: Streamer::new(&jobs),
            store: LateStore::default(),
            rng: fastrand::Rng::with_seed(seed),
            latency: 1..=6,
            failure_rate: 0.0,
            frames: 0,
            hole_frames: 0,
            failures: Vec::new(),
            read_frames: Vec::new(),
            resident: BTreeSet::new(),
            jobs,
            worlds: BTreeMap::new(),
            placements: BTreeMap::new(),
            reads: Vec::new(),
            gaps_allowed: false,
        };
        simulation.streamer.set_select_options(select).unwrap();
        simulation.add(land, DVec3::ZERO).unwrap();
        simulation
    }

    pub(crate) fn add(&mut self, land: &Land, translation: DVec3) -> Result<WorldId, StreamError> {
        let id = self.streamer.add_world(
            land.open(),
            Placement { translation, ..Placement::default() },
            &self.store,
        )?;
        self.worlds.insert(id, land.clone());
        self.placements.insert(self.first_placement(id), Placed::default());
        Ok(id)
    }

    pub(crate) fn first_placement(&self, world: WorldId) -> PlacementId {
        self.streamer.world(world).unwrap().first_placement()
    }

    pub(crate) fn place(&mut self, world: WorldId, translation: DVec3) -> PlacementId {
        let placement = Placement { translation, ..Placement::default() };
        let id = self.streamer.add_placement(world, placement).unwrap();
        self.placements.insert(id, Placed::default());
        id
    }

    pub(crate) fn remove(&mut self, id: WorldId) {
        self.streamer.remove_world(id, &mut self.store);
        self.worlds.remove(&id);
    }

    pub(crate) fn try_set(
        &mut self,
        change: impl FnOnce(&mut StreamOptions),
    ) -> Result<(), StreamError> {
        let mut options = *self.streamer.options();
        change(&mut options);
        self.streamer.set_options(options, &self.store)
    }

    pub(crate) fn set(&mut self, change: impl FnOnce(&mut StreamOptions)) {
        self.try_set(change).unwrap();
    }

    pub(crate) fn stats(&self) -> StreamStats {
        *self.streamer.stats()
    }

    /// What the last frame drew at a point of a placement's world.
    pub(crate) fn owner_in(&self, placement: PlacementId, x: f64, z: f64) -> Owner {
        let land = &self.worlds[&self.streamer.placement(placement).unwrap().0.id()];
        self.placements[&placement].owners[land.tile_at(x, z)]
    }

    /// Likewise, in the first placement of the first world.
    pub(crate) fn owner(&self, x: f64, z: f64) -> Owner {
        self.owner_in(self.streamer.worlds().next().unwrap().first_placement(), x, z)
    }

    /// Runs frames until nothing more will load, and returns how many that took.
    pub(crate) fn settle(&mut self, cameras: &[Camera]) -> u64 {
        let start = self.frames;
        loop {
            self.frame(cameras);
            if self.streamer.is_settled() {
                return self.frames - start;
            }
            assert!(self.frames - start < 5000, "it does not settle: {:?}", self.stats());
        }
    }

    /// Asserts that a still camera causes no further read or eviction.
    pub(crate) fn assert_quiet(&mut self, cameras: &[Camera]) {
        let activity = |it: &Self| {
            (it.read_frames.len(), it.stats().evictions, it.stats().loads, it.stats().asset_bytes)
        };
        let before = activity(self);
        (0..30).for_each(|_| self.frame(cameras));
        assert_eq!(activity(self), before, "{:?}", self.stats());
    }

    pub(crate) fn frame(&mut self, cameras: &[Camera]) {
        self.frames += 1;
        self.deliver_reads();
        (self.store.draining, self.store.uploaded) = ([0, self.store.draining[0]], 0);
        let before = self.stats();
        self.streamer.update(cameras, FRAME_SECONDS, &mut self.store).unwrap();
        for read in self.streamer.take_reads() {
            self.reads.push((self.frames + self.rng.u64(self.latency.clone()), read));
            self.read_frames.push(self.frames);
        }
        self.failures.extend(self.streamer.take_failures());
        self.check_limits(before);
        self.check_events();
        self.check_owners(cameras);
    }

    fn deliver_reads(&mut self) {
        self.rng.shuffle(&mut self.reads);
        for (_, read) in self.reads.extract_if(.., |(due, _)| *due <= self.frames) {
            let fails = self.rng.f32() < self.failure_rate;
            let set_offline = |offline| {
                self.worlds
                    .values()
                    .filter(|_| fails)
                    .for_each(|land| land.faults.lock().offline = offline);
            };
            set_offline(true);
            self.streamer.complete(read.run());
            set_offline(false);
        }
    }

    fn check_limits(&self, before: StreamStats) {
        let (options, stats) = (self.streamer.options(), self.stats());
        let in_flight: u64 = self.reads.iter().map(|(_, read)| read.source_bytes()).sum();
        assert!(self.store.held_bytes() + in_flight <= stats.used_bytes);
        assert!(
            stats.used_bytes <= options.budget_bytes.max(before.used_bytes),
            "{before:?} {stats:?}"
        );
        assert!(stats.peak_bytes <= options.budget_bytes.max(before.peak_bytes));
        assert!(stats.loading_nodes <= options.max_loads.max(before.loading_nodes));
        assert!(self.store.uploaded <= options.upload_bytes_per_frame);
    }

    fn check_events(&mut self) {
        for &event in self.streamer.events() {
            assert!(match event {
                StreamEvent::Loaded(world, node) => self.resident.insert((world, node)),
                StreamEvent::Evicted(world, node) => self.resident.remove(&(world, node)),
                _ => false,
            });
        }
        assert_eq!(self.resident.len(), self.stats().resident_nodes as usize);
        // A node that is fading out before its eviction may not open, though it is still in memory.
        let may_open = |&(world, node): &(WorldId, NodeId)| {
            self.streamer.world(world).unwrap().forest().is_resident(node)
        };
        assert!(self.resident.iter().all(may_open) || !self.streamer.is_settled());
    }

    fn check_owners(&mut self, cameras: &[Camera]) {
        let views: Vec<_> = cameras.iter().map(View::around).collect();
        let mut has_hole = false;
        self.placements.retain(|&id, _| self.streamer.placement(id).is_some());
        for (&id, Placed { selector, owners }) in &mut self.placements {
            let (world, placement) = self.streamer.placement(id).unwrap();
            let land = &self.worlds[&world.id()];
            *owners = vec![Owner::Nothing; land.tiles.len()];
            let cut = selector.select(
                &self.jobs,
                world.forest(),
                placement,
                &views,
                self.streamer.select_options(),
            );
            for drawn in world.drawn(cut.unwrap()) {
                for instance in resident_instances(&self.store.memory, drawn) {
                    let (tiles, owner) =
                        match (instance.object(), land.covers.get(&instance.mesh().unwrap())) {
                            (Some(tile), _) => (tile.index()..tile.index() + 1, Owner::Itself),
                            (None, tiles) => {
                                (tiles.unwrap().clone(), Owner::Proxy(tiles.unwrap().len()))
                            }
                        };
                    assert!(
                        owners[tiles.clone()].iter().all(|owner| *owner == Owner::Nothing),
                        "two owners"
                    );
                    owners[tiles].fill(owner);
                }
            }
            has_hole |= world.is_drawable() && owners.contains(&Owner::Nothing);
        }
        let at_once = self.streamer.options().mode == StreamMode::UnloadAtOnce;
        self.gaps_allowed = at_once
            || (self.gaps_allowed && !(self.streamer.is_settled() && self.failures.is_empty()));
        assert!(
            !has_hole || (self.gaps_allowed && self.stats().gap_nodes > 0),
            "a hole in frame {}",
            self.frames
        );
        self.hole_frames += u64::from(has_hole);
    }
}

/// The instances that are drawn, having checked that their meshes and textures are in the store.
fn resident_instances(store: &MemoryStore, drawn: Drawn) -> &[Instance] {
    let (Drawn::Objects(key) | Drawn::Proxy { list: key, .. }) = drawn else { return &[] };
    let Some(Asset::Instances(list)) = store.get(key) else { panic!("{drawn:?} has no list") };
    let instances = if let Drawn::Proxy { index: at, .. } = drawn {
        &list.proxies()[at as usize..][..1]
    } else {
        list.objects()
    };
    for asset in instances.iter().filter_map(Instance::mesh) {
        let Some(Asset::Mesh(mesh)) = store.get(AssetKey { asset, ..key }) else {
            panic!("{drawn:?} lacks a mesh")
        };
        assert!(mesh.textures().all(|asset| store.get(AssetKey { asset, ..key }).is_some()));
    }
    instances
}
