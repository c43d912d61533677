//! A block of nodes, laid out for vector instructions.
//!
//! Nodes are in level order with siblings adjacent, in packets of 16 and groups of 64:
//!
//! | Array | Bytes a node | Read |
//! |---|---|---|
//! | `summaries` | 0.9 | for every group reached |
//! | `packets` | 28 | unless the summary and the block's box settle the packet |
//! | `first_child` | 4, up to the last parent | at both ends of a run of opened nodes |
//! | `objects` | 4 | under the bottom-up policy |
//! | `layers` | 4, if they differ | when a view lacks a layer of the block |

use std::ops::Range;

use glam::{DVec3, Vec3};

use super::mask::{GROUP, LANES, Mask, PACKETS};
use crate::Bounds;
use crate::file::block::NodeRecord;

/// Sixteen nodes in structure-of-arrays layout, with one node in each vector lane.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(64))]
pub(super) struct Packet {
    /// The boxes' lowest x, y and z, then their highest.
    pub(super) bounds: [[f32; LANES]; 6],
    pub(super) error: [f32; LANES],
}

/// The masks and the upper bounds of a group of nodes, which can be tested without reading its
/// packets.
#[derive(Clone, Copy, Debug)]
pub(super) struct GroupSummary {
    pub(super) resident: Mask,
    /// Nodes with children in this block.
    pub(super) parents: Mask,
    /// Nodes without a proxy, which want to open at any distance.
    pub(super) always: Mask,
    /// The largest error in each packet. The three arrays below hold the largest of their lengths
    /// in the same way.
    pub(super) error: [Length; PACKETS],
    pub(super) side: [Length; PACKETS],
    pub(super) object_error: [Length; PACKETS],
    pub(super) object_size: [Length; PACKETS],
}

/// A length in metres, rounded up to the high 16 bits of an `f32`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Length(u16);

impl Length {
    fn at_least(metres: f32) -> Self {
        Self(metres.abs().to_bits().div_ceil(1 << 16) as u16)
    }

    fn of_object_error(node: &NodeRecord) -> Self {
        Self::at_least(if node.object_error > 0.0 { node.object_error } else { node.error })
    }

    #[inline(always)]
    pub(super) fn metres(self) -> f32 {
        f32::from_bits(u32::from(self.0) << 16)
    }
}

/// Two [`Length`]s in one `u32`: the error of a node's objects in the high half, and their size in
/// the low half.
#[derive(Clone, Copy, Debug)]
pub(super) struct ObjectLengths(pub(super) u32);

impl ObjectLengths {
    pub(super) const ERROR_BITS: u32 = 0xffff_0000;

    pub(super) fn of(node: &NodeRecord) -> Self {
        let (error, size) = (Length::of_object_error(node), Length::at_least(node.object_size));
        Self(u32::from(error.0) << 16 | u32::from(size.0))
    }

    pub(super) fn error(self) -> f32 {
        f32::from_bits(self.0 & Self::ERROR_BITS)
    }

    pub(super) fn size(self) -> f32 {
        f32::from_bits(self.0 << 16)
    }

    pub(super) fn reach(self, factor: f32, overhang: f32) -> f32 {
        self.error() * factor + self.size() * overhang
    }
}

/// The nodes of the top of a forest, or of one subtree.
#[derive(Clone, Debug)]
pub(super) struct Block {
    pub(super) origin: DVec3,
    /// The box around all the block's nodes, relative to the origin.
    pub(super) min: Vec3,
    pub(super) max: Vec3,
    /// The number of nodes in the first level.
    pub(super) root_count: u32,
    /// The layers that every node of the block is in.
    pub(super) shared_layers: u32,
    /// The forest's change count at the time when this block was attached, or when one of its nodes
    /// last changed its residency.
    pub(super) version: u32,
    pub(super) packets: Box<[Packet]>,
    pub(super) summaries: Box<[GroupSummary]>,
    /// Node `n`'s children are `first_child[n]..first_child[n + 1]`.
    pub(super) first_child: Box<[u32]>,
    pub(super) objects: Box<[[u32; LANES]]>,
    /// Each node's layers. This is empty if every node has just the shared layers.
    pub(super) layers: Box<[[u32; LANES]]>,
}

impl Block {
    pub(super) fn new(
        origin: DVec3,
        root_count: u32,
        nodes: &[NodeRecord],
        resident: bool,
    ) -> Self {
        let packet = |nodes| Packet {
            bounds: std::array::from_fn(|side| row(nodes, |n| [n.min, n.max][side / 3][side % 3])),
            error: row(nodes, |node| node.error),
        };
        let summary = |nodes| GroupSummary {
            resident: mask(nodes, |_| resident),
            parents: mask(nodes, |node| node.child_count > 0),
            always: mask(nodes, |node| node.error == f32::INFINITY),
            error: longest(nodes, |node| Length::at_least(node.error)),
            side: longest(nodes, |node| Length::at_least((node.max - node.min).max_element())),
            object_error: longest(nodes, Length::of_object_error),
            object_size: longest(nodes, |node| Length::at_least(node.object_size)),
        };
        let shared_layers = nodes.iter().fold(u32::MAX, |shared, node| shared & node.layers);
        let has_layers = nodes.iter().any(|node| node.layers != shared_layers);
        let layered = if has_layers { nodes } else { &[] };
        Self {
            origin,
            min: nodes.iter().fold(Vec3::MAX, |min, node| min.min(node.min)),
            max: nodes.iter().fold(Vec3::MIN, |max, node| max.max(node.max)),
            root_count,
            shared_layers,
            version: 0,
            packets: nodes.chunks(LANES).map(packet).collect(),
            summaries: nodes.chunks(GROUP).map(summary).collect(),
            first_child: first_children(root_count, nodes),
            objects: nodes.chunks(LANES).map(|n| row(n, |n| ObjectLengths::of(n).0)).collect(),
            layers: layered.chunks(LANES).map(|nodes| row(nodes, |node| node.layers)).collect(),
        }
    }

    pub(super) fn bounds(&self, node: usize) -> Bounds {
        let sides = self.packets[node / LANES].bounds.map(|lanes| f64::from(lanes[node % LANES]));
        let [min, max] = [0, 3].map(|first| self.origin + DVec3::from_slice(&sides[first..]));
        Bounds { min, max }
    }

    /// The node's children that are in this block.
    pub(super) fn children(&self, node: usize) -> Range<u32> {
        self.first_child.get(node..node + 2).map_or(0..0, |ends| ends[0]..ends[1])
    }

    /// Replaces `groups` with the ranges of groups that hold `nodes` and all their ancestors, in
    /// rising order.
    pub(super) fn groups_above(&self, nodes: Range<u32>, groups: &mut Vec<Range<usize>>) {
        let parent = |node: usize| self.first_child.partition_point(|&it| it as usize <= node) - 1;
        let count = self.first_child[self.first_child.len() - 1] as usize;
        let mut level = nodes.start as usize / GROUP..(nodes.end as usize).div_ceil(GROUP);
        groups.clear();
        while !level.is_empty() {
            groups.push(level.clone());
            let first = (level.start * GROUP).max(self.root_count as usize);
            let end = (level.end * GROUP).min(count);
            if level.start == 0 || first >= end {
                break;
            }
            level = parent(first) / GROUP..level.start.min(parent(end - 1) / GROUP + 1);
        }
        groups.reverse();
    }

    pub(super) fn is_resident(&self, node: usize) -> bool {
        self.summaries[node / GROUP].resident >> (node % GROUP) & 1 == 1
    }

    /// Sets a node's residency, and returns whether it changed.
    pub(super) fn set_resident(&mut self, node: usize, resident: bool) -> bool {
        let changes = self.is_resident(node) != resident;
        self.summaries[node / GROUP].resident ^= Mask::from(changes) << (node % GROUP);
        changes
    }

    pub(super) fn heap_bytes(&self) -> usize {
        size_of_val(&*self.packets)
            + size_of_val(&*self.summaries)
            + size_of_val(&*self.first_child)
            + size_of_val(&*self.objects)
            + size_of_val(&*self.layers)
    }
}

fn first_children(root_count: u32, nodes: &[NodeRecord]) -> Box<[u32]> {
    let parents = nodes.iter().rposition(|node| node.child_count > 0).map_or(0, |last| last + 1);
    let ends = nodes[..parents].iter().scan(root_count, |end, node| {
        *end += node.child_count;
        Some(*end)
    });
    [root_count].into_iter().chain(ends).collect()
}

fn row<T: Default>(nodes: &[NodeRecord], value: impl Fn(&NodeRecord) -> T) -> [T; LANES] {
    std::array::from_fn(|lane| nodes.get(lane).map(&value).unwrap_or_default())
}

fn longest(group: &[NodeRecord], length: impl Fn(&NodeRecord) -> Length) -> [Length; PACKETS] {
    let mut packets = group.chunks(LANES).filter_map(|packet| packet.iter().map(&length).max());
    std::array::from_fn(|_| packets.next().unwrap_or_default())
}

fn mask(group: &[NodeRecord], holds: impl Fn(&NodeRecord) -> bool) -> Mask {
    group.iter().rev().fold(0, |mask, node| mask << 1 | Mask::from(holds(node)))
}
