//! Cross-fades between the proxies and the detail of a viewer's nodes. This serves `farfield-vk`,
//! and is not part of the stable API.
//!
//! Each pixel has a dither threshold from 0 to 1, and everything is drawn for a range of
//! thresholds. A node's *detail share* is 1 while it is open and 0 while it is closed, and moves
//! steadily between the two after a switch. It never exceeds its parent's.
//!
//! ```text
//! 0 ─── node's objects ─── share ─── node's proxy ─── parent's share ─── parent's proxy ─── 1
//! ```
//!
//! So at every threshold each object is drawn exactly once, however many levels fade together.

use std::iter::{empty, once};
use std::ops::Range;

use super::world::{ROOT, State};
use super::{Drawn, StreamedWorld, Streamer};
use crate::select::{IdLists, PlacedCut, Switch};
use crate::{NodeId, PlacementId};

/// The fades of one viewer.
#[derive(Debug, Default)]
pub struct NodeFades {
    /// Sorted by placement and node, which puts parents before their children.
    fades: Vec<Fade>,
    // These two are scratch memory.
    earlier: Vec<Fade>,
    switches: Vec<Switch>,
}

#[derive(Clone, Copy, Debug)]
struct Fade {
    placement: PlacementId,
    node: NodeId,
    detail_share: f32,
    /// Whether the node is open in the cut, so that its share grows.
    opens: bool,
}

/// Instances that are drawn in the pixels whose dither threshold lies in a range.
#[derive(Clone, Debug)]
pub struct Dithered {
    /// The objects or the proxy.
    pub drawn: Drawn,
    /// A part of `0.0..1.0`, which may be empty.
    pub thresholds: Range<f32>,
}

/// The fades within one placement.
#[derive(Clone, Copy, Debug)]
pub struct PlacementFades<'a> {
    /// The placement that the nodes are in.
    pub placement: PlacementId,
    fades: &'a [Fade],
}

impl NodeFades {
    /// Starts the fades of the nodes that the last selection switched, and moves all fades on by
    /// `step`, where 1 is a whole fade. Call it after each selection.
    pub fn advance(&mut self, streamer: &Streamer, cut: &PlacedCut, step: f32) {
        let Self { fades, earlier, switches } = self;
        std::mem::swap(fades, earlier);
        fades.clear();
        if step >= 1.0 {
            return;
        }
        switches.clear();
        cut.for_each_switch(|switch| switches.extend((switch.node != ROOT).then_some(switch)));
        switches.sort_unstable_by_key(|it| (it.placement, it.node));

        let (mut earlier, mut switches) = (earlier.iter().peekable(), switches.iter().peekable());
        loop {
            let next_switch = switches.peek().map(|it| (it.placement, it.node));
            let next = earlier.peek().map(|it| it.key()).into_iter().chain(next_switch).min();
            let Some(key @ (placement, node)) = next else { return };
            let running = earlier.next_if(|it| it.key() == key);
            let switch = switches.next_if(|it| (it.placement, it.node) == key);

            let world = streamer.placement(placement).map(|(world, _)| world);
            let has_both_states = |world: &&StreamedWorld| {
                world.is_resident(node) && world.has_all_proxies(streamer.options().mode)
            };
            let Some(world) = world.filter(has_both_states) else { continue };
            let parent = world.nodes[&node].parent.and_then(|it| share_of(fades, placement, it));
            let (share, opens) = match (running, switch) {
                (Some(fade), _) => (fade.detail_share, switch.map_or(fade.opens, |it| it.opens)),
                (None, Some(switch)) if switch.is_in_both_cuts || parent.is_some() => {
                    (f32::from(!switch.opens), switch.opens)
                }
                // The node has come into view or left it, so there is nothing to fade from or to.
                _ => continue,
            };
            let detail_share =
                (share + if opens { step } else { -step }).min(parent.unwrap_or(1.0));
            let is_under_way = if opens { detail_share < 1.0 } else { detail_share > 0.0 };
            if is_under_way {
                fades.push(Fade { placement, node, detail_share, opens });
            }
        }
    }

    /// The fades within a placement, or `None` if it has none.
    pub fn of(&self, placement: PlacementId) -> Option<PlacementFades<'_>> {
        let from = &self.fades[self.fades.partition_point(|it| it.placement < placement)..];
        let fades = &from[..from.partition_point(|it| it.placement == placement)];
        (!fades.is_empty()).then_some(PlacementFades { placement, fades })
    }

    /// The fades of each placement that has any.
    pub fn iter(&self) -> impl Iterator<Item = PlacementFades<'_>> {
        let placements = self.fades.chunk_by(|a, b| a.placement == b.placement);
        placements.map(|fades| PlacementFades { placement: fades[0].placement, fades })
    }
}

impl PlacementFades<'_> {
    /// Like [`StreamedWorld::drawn_of`]: what some of the cut's nodes draw, which is fading in or
    /// not fading at all.
    pub fn in_cut(
        self,
        world: &StreamedWorld,
        lists: IdLists<'_>,
    ) -> impl Iterator<Item = Dithered> {
        let objects = lists.opened.iter().flat_map(move |&node| self.objects(world, node));
        objects.chain(lists.proxies.iter().flat_map(move |&node| self.proxy(world, node)))
    }

    /// What is no longer in the cut, and is still fading out.
    pub fn fading_out(self, world: &StreamedWorld) -> impl Iterator<Item = Dithered> {
        let closing = self.fades.iter().filter(|fade| !fade.opens).map(|fade| fade.node);
        let children = closing.clone().flat_map(|node| match &world.nodes[&node].state {
            State::Resident { children } => children.clone().map(NodeId),
            _ => unreachable!("only resident nodes fade"),
        });
        let opening = self.fades.iter().filter(|fade| fade.opens).map(|fade| fade.node);
        let proxies = opening.chain(children).flat_map(move |node| self.proxy(world, node));
        closing.flat_map(move |node| self.objects(world, node)).chain(proxies)
    }

    fn objects(self, world: &StreamedWorld, node: NodeId) -> impl Iterator<Item = Dithered> {
        let end = self.share_of(node).unwrap_or(1.0);
        let drawn = world.drawn_nodes(once(node), empty());
        drawn.map(move |drawn| Dithered { drawn, thresholds: 0.0..end })
    }

    fn proxy(self, world: &StreamedWorld, node: NodeId) -> impl Iterator<Item = Dithered> {
        let parent = world.nodes.get(&node).and_then(|node| self.share_of(node.parent?));
        let (start, end) = (self.share_of(node).unwrap_or(0.0), parent.unwrap_or(1.0));
        let drawn = world.drawn_nodes(empty(), once(node));
        drawn.map(move |drawn| Dithered { drawn, thresholds: start..end })
    }

    fn share_of(self, node: NodeId) -> Option<f32> {
        share_of(self.fades, self.placement, node)
    }
}

impl Fade {
    fn key(&self) -> (PlacementId, NodeId) {
        (self.placement, self.node)
    }
}

/// A node's detail share, if it is fading.
fn share_of(fades: &[Fade], placement: PlacementId, node: NodeId) -> Option<f32> {
    let found = fades.binary_search_by_key(&(placement, node), Fade::key);
    found.ok().map(|at| fades[at].detail_share)
}
