//! Starts the most important loads, and evicts the least important nodes when memory is short.
//!
//! Three rules make loading settle when the camera is still. A node is evicted only for a request
//! that clearly outranks it. Nothing is evicted for a request that could not fit anyway. Once room
//! is being made for a request, no request of lower priority may start and take that room. A fourth
//! rule keeps a moving camera from thrashing: for a moment after an eviction, no load starts unless
//! it clearly outranks the evicted node.
//!
//! With cross-fades, a node is first forced to close, and is evicted once it has faded out. Streamed
//! mipmaps are requested and evicted among the nodes, by the same rules.

use ahash::AHashMap;

use super::demand::Demand;
use super::mipmaps::MipmapDemand;
use super::rank::{Ranked, RankedMipmap, Ranking};
use super::residency::Residency;
use super::world::{Node, ROOT, State};
use super::{AssetKey, Store, StreamOptions, WorldId};
use crate::NodeId;

/// A request must lead a node by this much priority to evict it, so that nodes of nearly equal
/// priority do not replace each other as the camera sways.
const EVICTION_MARGIN: f32 = 0.25;

/// How long a shortage of room is remembered.
const PRESSURE_SECONDS: f64 = 1.0;

/// What became of a request.
#[derive(Clone, Copy, PartialEq)]
enum Outcome {
    Started,
    /// The node would not fit even if every node that it outranks were evicted.
    TooLarge,
    /// The node's bytes would fit, but fragmentation or padding in the store leaves no room.
    Blocked,
    /// The request must wait, because memory is about to come free or it is not its turn yet.
    Waiting,
    /// The request must wait until the nodes that it would evict have faded out.
    WaitingForFade,
}

/// Decides, for one update, which loads start and which nodes are evicted to make room.
pub(super) struct Admission<'a> {
    pub(super) residency: &'a mut Residency,
    pub(super) ranking: &'a Ranking<'a>,
    pub(super) demand: &'a Demand,
    pub(super) mipmaps: &'a MipmapDemand,
    pub(super) options: &'a StreamOptions,
    /// The streamer's time, in seconds.
    pub(super) now: f64,
    pub(super) store: &'a mut dyn Store,
    pub(super) victims: &'a mut Victims,
}

/// The loading and resident nodes in the order of eviction. The list is built only in updates that
/// are short of memory.
#[derive(Debug, Default)]
pub(super) struct Victims {
    /// Whether the list has been built in this update.
    listed: bool,
    /// The time at which the list was last built, in seconds.
    listed_at: Option<f64>,
    /// The last eviction that made room for a request.
    last_evicted: Option<Eviction>,
    /// The candidates, with the least important first.
    nodes: Vec<Victim>,
    /// The nodes that were forced to close. Some may have been evicted since.
    closed: Vec<(WorldId, NodeId)>,
    // The rest is scratch memory for building the list.
    held: Vec<Ranked>,
    priorities: AHashMap<(WorldId, NodeId), f32>,
    /// For each texture, the bytes of its mipmaps that are listed.
    listed_mipmaps: AHashMap<AssetKey, u64>,
}

/// A node or a mipmap that could be evicted.
#[derive(Debug)]
struct Victim {
    ranked: Ranked,
    /// The node's share of the stored bytes, which is zero once the node has been evicted.
    bytes: u64,
}

/// The priority of an evicted node, and the time of its eviction in seconds.
#[derive(Clone, Copy, Debug)]
struct Eviction {
    priority: f32,
    at: f64,
}

impl Victims {
    /// Whether memory has been short within the last [`PRESSURE_SECONDS`].
    pub(super) fn is_under_pressure(&self, now: f64) -> bool {
        self.listed_at.is_some_and(|then| now - then < PRESSURE_SECONDS)
    }

    /// Lets the nodes that were forced to close open again if their room was not taken: when no
    /// request waits any more, or a while after they have faded out. Returns whether there were any.
    pub(super) fn reopen_spared(
        &mut self,
        residency: &mut Residency,
        options: &StreamOptions,
        now: f64,
    ) -> bool {
        let (mut has_reopened, is_idle) =
            (false, residency.stats.waiting_nodes + residency.stats.pending_textures == 0);
        self.closed.retain(|(world, id)| {
            let Some(world) = residency.worlds.get_mut(world) else { return false };
            let Some(at) = world.nodes.get(id).and_then(|node| node.closed_at) else {
                return false;
            };
            let reopens = is_idle || now - at > options.fade_out_seconds() + PRESSURE_SECONDS;
            if reopens {
                world.set_closed(*id, None);
                has_reopened = true;
            }
            !reopens
        });
        has_reopened
    }

    /// Whether a request is no more important than the node that was just evicted, and so would be
    /// the next to be evicted.
    fn would_be_evicted_next(&self, request: &Ranked, now: f64) -> bool {
        let is_near = |priority| request.priority <= priority + EVICTION_MARGIN;
        self.last_evicted
            .is_some_and(|last| now - last.at < PRESSURE_SECONDS && is_near(last.priority))
    }
}

impl Admission<'_> {
    /// Starts as many of `requests` as fit, and counts the rest as waiting or starved. The requests
    /// must be sorted with the most important first.
    pub(super) fn run(mut self, requests: &[Ranked]) {
        self.victims.listed = false;
        self.residency.stats.starved_nodes = 0;
        let mut stopped =
            (!(self.shrink_to_budget() && self.restore_proxies())).then_some(Outcome::Waiting);
        for (index, request) in requests.iter().enumerate() {
            // The node's parent may have been evicted to make room for a better request.
            if !self.residency.can_request(request) {
                continue;
            }
            let mut outcome = stopped.unwrap_or_else(|| self.admit(request));
            if outcome == Outcome::WaitingForFade {
                self.close_victims(&requests[index..]);
                outcome = Outcome::Waiting;
            }
            let stats = &mut self.residency.stats;
            let (waiting, starved) = match request.mipmap {
                None => (&mut stats.waiting_nodes, &mut stats.starved_nodes),
                Some(_) => (&mut stats.pending_textures, &mut stats.starved_textures),
            };
            match outcome {
                Outcome::Started => {}
                Outcome::Waiting | Outcome::WaitingForFade => *waiting += 1,
                Outcome::TooLarge | Outcome::Blocked => *starved += 1,
            }
            stopped = matches!(outcome, Outcome::Blocked | Outcome::Waiting).then_some(outcome);
        }
    }

    /// Evicts nodes until the store fits a budget that has been lowered. Returns whether it fits
    /// now.
    fn shrink_to_budget(&mut self) -> bool {
        // A large read that was queued under the old budget needs its room too.
        let limit = |it: &Self| {
            let in_flight = it
                .options
                .in_flight_allowance()
                .max(it.residency.resource_table.largest_queued_read());
            it.options.budget_bytes.saturating_sub(in_flight)
        };
        if self.store.held_bytes() > limit(self) {
            self.empty_oversized_store();
        }
        while self.store.held_bytes() - self.store.draining_bytes() > limit(self)
            && (self.residency.resource_table.cancel_last_growth(self.store)
                || self.compact()
                || self.evict_one(None))
        {}
        self.store.held_bytes() <= limit(self)
    }

    /// Lets the store close its gaps, and returns whether memory is going to be freed.
    fn compact(&mut self) -> bool {
        let frees = self.store.compact(self.residency.moving_limit(self.options));
        self.residency.count_bytes(self.store);
        frees
    }

    /// Evicts nodes while the store is laid out for a far larger budget, so that it can start
    /// afresh. Returns whether any node was evicted.
    fn empty_oversized_store(&mut self) -> bool {
        let mut evicted = false;
        while self.store.is_oversized() && self.evict_one(None) {
            evicted = true;
        }
        evicted
    }

    /// Starts to reload dropped proxies, which come before any detail. Returns whether all that are
    /// due have started.
    fn restore_proxies(&mut self) -> bool {
        while let Some((world, node)) = self.residency.next_to_restore(self.options.mode, self.now)
        {
            let begun = self.residency.begin_restore(world, node, self.options, self.store);
            if !begun && (self.room_is_coming() || self.compact() || !self.evict_one(None)) {
                return false;
            }
            self.residency.count_bytes(self.store);
        }
        true
    }

    /// Whether memory will come free without an eviction.
    fn room_is_coming(&self) -> bool {
        let borrowed =
            self.residency.resource_table.reserved_for_reads() > self.options.in_flight_allowance();
        borrowed || self.store.draining_bytes() > 0
    }

    fn admit(&mut self, request: &Ranked) -> Outcome {
        let loads = self.residency.loading.len() + self.residency.resource_table.growing_textures();
        if loads >= self.options.max_loads as usize
            || self.victims.would_be_evicted_next(request, self.now)
        {
            return Outcome::Waiting;
        }
        let mut can_fit = false;
        while !self.begin_load(request) {
            if self.room_is_coming() || self.empty_oversized_store() || self.compact() {
                return Outcome::Waiting;
            }
            can_fit = can_fit || self.could_fit(request);
            if !can_fit {
                return Outcome::TooLarge;
            }
            if !self.evict_one(Some(request)) {
                let has_victim = self.find_victim(Some(request), 0.0).is_some();
                return if has_victim { Outcome::WaitingForFade } else { Outcome::Blocked };
            }
            if !self.restore_proxies() || !self.residency.can_request(request) {
                return Outcome::Waiting;
            }
        }
        self.residency.count_bytes(self.store);
        Outcome::Started
    }

    /// Begins a load if there is room. Each growth of a texture reads all of it, so it takes as many
    /// of the mipmaps that it needs as fit. Only the next larger one may evict anything.
    fn begin_load(&mut self, request: &Ranked) -> bool {
        let mut begin =
            |request: &Ranked| self.residency.begin_load(request, self.options, self.store);
        let Some(next) = request.mipmap else { return begin(request) };
        (next.needed..=next.mip)
            .any(|mip| begin(&Ranked { mipmap: Some(RankedMipmap { mip, ..next }), ..*request }))
    }

    /// Whether the request would fit if every node that it outranks were evicted, and the store
    /// wasted no memory.
    fn could_fit(&mut self, request: &Ranked) -> bool {
        self.list_victims();
        let (residency, options) = (&*self.residency, self.options);
        let cost = residency.cost(request, self.store);
        let outranked =
            self.victims.nodes.iter().take_while(|victim| outranks(request, &victim.ranked));
        let freed: u64 = outranked.map(|victim| victim.bytes).sum();
        request.node == ROOT
            || residency.packed_bytes(options, self.store) + cost.stored_bytes
                <= residency.store_limit(options, cost.largest_read) + freed
    }

    /// Evicts the least important node that the request outranks and that has faded out. Without a
    /// request the budget leaves no time for a fade, and any node will do. Returns whether there was
    /// such a node.
    fn evict_one(&mut self, request: Option<&Ranked>) -> bool {
        let fade_seconds = request.map_or(0.0, |_| self.options.fade_out_seconds());
        let Some(index) = self.find_victim(request, fade_seconds) else { return false };
        let Victim { ranked: victim, bytes } = &mut self.victims.nodes[index];
        *bytes = 0;
        if request.is_some() && victim.priority > f32::NEG_INFINITY {
            self.victims.last_evicted = Some(Eviction { priority: victim.priority, at: self.now });
        }
        if let Some((texture, mip)) = victim.texture_mip() {
            // If the store has no room to shrink the texture, the next victim is tried.
            let limit = self.residency.moving_limit(self.options);
            self.residency.resource_table.shrink(texture, mip + 1, limit, self.store);
            self.residency.count_bytes(self.store);
        } else {
            self.residency.unload(victim.world, victim.node, self.store);
        }
        true
    }

    /// The index of the least important node that the request may evict, among those that have been
    /// closed for `fade_seconds`.
    fn find_victim(&mut self, request: Option<&Ranked>, fade_seconds: f64) -> Option<usize> {
        self.list_victims();
        let mut waits_for_fade = false;
        let is_ready = |victim: &Victim| {
            if let Some((texture, mip)) = victim.ranked.texture_mip() {
                // A mipmap can go at once, but must not go in place of a less important node.
                let stored = self.residency.resource_table.idle_mipmaps(texture);
                return !waits_for_fade
                    && victim.bytes > 0
                    && stored.is_some_and(|it| it.first <= mip);
            }
            let leaf = self.candidate(&victim.ranked, request).filter(|it| it.held_children == 0);
            waits_for_fade |= leaf.is_some();
            leaf.is_some_and(|node| node.has_faded_out(self.now, fade_seconds))
        };
        (self.victims.nodes.iter())
            .take_while(|victim| request.is_none_or(|request| outranks(request, &victim.ranked)))
            .position(is_ready)
    }

    /// A victim's node, unless it has been evicted already or the request depends on it.
    fn candidate(&self, victim: &Ranked, request: Option<&Ranked>) -> Option<&Node> {
        let nodes = &self.residency.worlds[&victim.world].nodes;
        let depends = |request: &Ranked| {
            let needed = match request.mipmap {
                Some(_) => Some(request.node),
                None => nodes.get(&request.node).and_then(|it| it.parent),
            };
            request.world == victim.world && needed == Some(victim.node)
        };
        let node = nodes.get(&victim.node)?;
        (node.state != State::Absent && !request.is_some_and(depends)).then_some(node)
    }

    /// Forces enough nodes to close to make room for as many requests as may load at once. They
    /// fade out together, so that the requests wait for one fade and not for one each.
    fn close_victims(&mut self, requests: &[Ranked]) {
        let (mut next, mut needed, mut freed) = (0, 0, 0);
        for request in requests.iter().take(self.options.max_loads as usize) {
            if !self.residency.can_request(request) || !self.could_fit(request) {
                continue;
            }
            needed += self.residency.cost(request, self.store).stored_bytes.max(1);
            while freed < needed
                && let Some(&Victim { ranked, bytes }) = self.victims.nodes.get(next)
                && outranks(request, &ranked)
            {
                freed +=
                    if ranked.mipmap.is_some() || self.close(&ranked, request) { bytes } else { 0 };
                next += 1;
            }
        }
    }

    /// Forces a node to close, or abandons its load. Returns whether its room is going to be free.
    fn close(&mut self, victim: &Ranked, request: &Ranked) -> bool {
        let Some(node) = self.candidate(victim, Some(request)) else { return false };
        let State::Resident { children } = &node.state else {
            self.residency.unload(victim.world, victim.node, self.store);
            return true;
        };
        let nodes = &self.residency.worlds[&victim.world].nodes;
        let mut children = children.clone().map(|child| &nodes[&NodeId(child)]);
        let is_leaf = children.all(|it| it.state == State::Absent || it.closed_at.is_some());
        if is_leaf && node.closed_at.is_none() {
            self.residency.world_mut(victim.world).set_closed(victim.node, Some(self.now));
            self.victims.closed.push((victim.world, victim.node));
        }
        is_leaf
    }

    fn list_victims(&mut self) {
        let Victims { listed, listed_at, nodes, held, priorities, listed_mipmaps, .. } =
            &mut *self.victims;
        if std::mem::replace(listed, true) {
            return;
        }
        *listed_at = Some(self.now);
        let worlds = &self.residency.worlds;
        held.clear();
        for world in worlds.values() {
            let ids = world.held.iter().filter(|&&id| id != ROOT);
            held.extend(ids.map(|&id| Ranked::unranked(world.id, id, world.nodes[&id].needed_in)));
        }
        // Only in a shared world can another placement need a node too.
        if worlds.values().any(|world| world.is_shared) {
            for need in self.demand.opened.iter().chain(&self.demand.wanted) {
                let node = worlds[&need.world].nodes.get(&need.node).filter(|_| need.node != ROOT);
                let placement = Some(need.placement);
                if node.is_some_and(|n| n.state != State::Absent && n.needed_in != placement) {
                    held.push(Ranked::unranked(need.world, need.node, placement));
                }
            }
        }
        self.mipmaps.list_victims(self.residency, held);
        self.ranking.rank(worlds, held);
        nodes.clear();
        priorities.clear();
        // A parent must rank at least as high as its children. Children have higher ids, so in
        // reverse order they come first and pass their priority up.
        for ranked in held.iter_mut().rev().filter(|ranked| ranked.mipmap.is_none()) {
            let (world, node) = (ranked.world, &worlds[&ranked.world].nodes[&ranked.node]);
            let own = priorities.entry((world, ranked.node)).or_insert(ranked.priority);
            *own = own.max(ranked.priority);
            ranked.priority = *own;
            let inherited = priorities.entry((world, node.parent.unwrap_or(ROOT)));
            let inherited = inherited.or_insert(ranked.priority);
            *inherited = inherited.max(ranked.priority);
        }
        // A mipmap that matters as much as its node goes only with that node, since a proxy looks
        // better than blurred detail. Reverse order has the largest mipmaps first.
        let table = &self.residency.resource_table;
        listed_mipmaps.clear();
        for &ranked in held.iter().rev() {
            if let Some((texture, mip)) = ranked.texture_mip()
                && ranked.priority < priorities[&(ranked.world, ranked.node)]
                && let Some(stored) = table.streamed(texture)
            {
                let listed = listed_mipmaps.entry(texture).or_default();
                let bytes = stored.bytes() - stored.starting_at(mip + 1).bytes() - *listed;
                *listed += bytes;
                nodes.push(Victim { ranked, bytes });
            }
        }
        nodes.extend(held.iter().filter(|ranked| ranked.mipmap.is_none()).map(|&ranked| {
            let resources = worlds[&ranked.world].nodes[&ranked.node].info.resources();
            Victim { ranked, bytes: table.shared_bytes(ranked.world, resources, listed_mipmaps) }
        }));
        nodes.sort_unstable_by(|a, b| Ranked::best_first(&b.ranked, &a.ranked));
    }
}

fn outranks(request: &Ranked, victim: &Ranked) -> bool {
    request.priority > victim.priority + EVICTION_MARGIN
}
