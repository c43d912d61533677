//! `flat-scan`: one pass over all nodes, parents first, with 16 nodes to a vector and no stack.
//!
//! A node is in the cut if its parent's test opened the parent and its own test sees it. The parent's
//! result is a bit that is looked at first, so the boxes of 16 nodes that all lack it are not read.

use std::mem;
use std::ops::Range;

use farfield_core::NodeId;
use farfield_core::glam::{DVec3, Vec3};
use farfield_core::select::reference::{FRUSTUM_PLANES, FlatCamera, FlatForest};
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};

use crate::bench::traversal::lists::{Counts, Digests, Lists};
use crate::bench::traversal::replay::{Cameras, Contender};

const LANES: usize = 16;

/// The scan skips this many masks at a time while they are empty.
const STRIDE: usize = 32;

/// A bit for each node of a packet.
type Mask = u16;

/// The nodes of one vector, with a cache line for each of their numbers.
#[derive(Clone, Default)]
#[repr(align(64))]
struct Packet {
    min: [[f32; LANES]; 3],
    max: [[f32; LANES]; 3],
    error: [f32; LANES],
}

/// The nodes as a structure of arrays. Each block starts a new packet.
pub(in crate::bench::traversal) struct Columns {
    // These five have one entry for each packet.
    packets: Vec<Packet>,
    ids: Vec<[NodeId; LANES]>,
    blocks: Vec<u32>,
    resident: Vec<Mask>,
    has_layer: Vec<Mask>,
    /// The children of the node in each SIMD lane of each packet.
    children: Vec<Range<u32>>,
    /// For each node id, its SIMD lane, counted across all packets.
    places: Vec<u32>,
    origins: Vec<DVec3>,
    root_count: usize,
}

impl Columns {
    pub(in crate::bench::traversal) fn new(forest: &FlatForest) -> Self {
        let (mut places, mut blocks) = (vec![0; forest.nodes.len()], Vec::new());
        for block in forest.nodes.chunk_by(|a, b| a.block == b.block) {
            let first = (blocks.len() * LANES) as u32;
            (first..).zip(block).for_each(|(place, node)| places[node.id.index()] = place);
            blocks.resize(blocks.len() + block.len().div_ceil(LANES), block[0].block);
        }
        let count = blocks.len();
        let mut columns = Self {
            packets: vec![Packet::default(); count],
            ids: vec![[NodeId(0); LANES]; count],
            blocks,
            resident: vec![0; count],
            has_layer: vec![0; count],
            children: vec![0..0; count * LANES],
            places,
            origins: forest.origins.clone(),
            root_count: forest.root_count as usize,
        };
        for node in &forest.nodes {
            let place = columns.places[node.id.index()] as usize;
            let (packet, lane) = (&mut columns.packets[place / LANES], place % LANES);
            for axis in 0..3 {
                (packet.min[axis][lane], packet.max[axis][lane]) = (node.min[axis], node.max[axis]);
            }
            packet.error[lane] = node.error;
            columns.ids[place / LANES][lane] = node.id;
            columns.has_layer[place / LANES] |= Mask::from(node.has_layer) << lane;
            columns.set_resident(node.id, node.resident);
            if !node.children.is_empty() {
                let first = columns.places[forest.nodes[node.children.start as usize].id.index()];
                columns.children[place] = first..first + node.children.len() as u32;
            }
        }
        columns
    }

    fn set_resident(&mut self, node: NodeId, resident: bool) {
        let place = self.places[node.index()] as usize;
        let (mask, lane) = (&mut self.resident[place / LANES], place % LANES);
        *mask = *mask & !(1 << lane) | Mask::from(resident) << lane;
    }
}

pub(in crate::bench::traversal) struct FlatScan<'a> {
    columns: &'a mut Columns,
    cameras: &'a Cameras,
    level: Level,
    /// The nodes whose parents have opened. It is empty between frames.
    reached: Vec<Mask>,
    open: Vec<Mask>,
    was_open: Vec<Mask>,
    lists: Lists,
}

/// The camera, relative to the origin of a block.
struct LocalCamera {
    block: u32,
    eye: Vec3,
    offsets: [f32; FRUSTUM_PLANES],
}

impl<'a> FlatScan<'a> {
    pub(in crate::bench::traversal) fn new(columns: &'a mut Columns, cameras: &'a Cameras) -> Self {
        let masks = (columns.packets.len() + 1).next_multiple_of(STRIDE);
        let [reached, open, was_open] = [(); 3].map(|()| vec![0; masks]);
        let (level, lists) = (Level::new(), Lists::default());
        Self { columns, cameras, level, reached, open, was_open, lists }
    }

    /// Scans all packets. Everything that it calls is inlined, so there is one function for each
    /// instruction set.
    #[inline(always)]
    fn scan<S: Simd>(&mut self, simd: S, camera: &FlatCamera) {
        let mut local = self.local(camera, 0);
        for first in (0..self.reached.len()).step_by(STRIDE) {
            if self.reached[first..first + STRIDE].iter().fold(0, |any, mask| any | mask) == 0 {
                continue;
            }
            for index in first..first + STRIDE {
                if self.reached[index] != 0 {
                    if self.columns.blocks[index] != local.block {
                        local = self.local(camera, self.columns.blocks[index]);
                    }
                    self.decide(simd, camera, &local, index);
                }
            }
        }
    }

    #[inline(always)]
    fn local(&self, camera: &FlatCamera, block: u32) -> LocalCamera {
        let eye = camera.eye(self.columns.origins[block as usize]);
        LocalCamera { block, eye, offsets: camera.offsets(eye) }
    }

    /// Lists the nodes of one packet, and marks the children of those that open.
    #[inline(always)]
    fn decide<S: Simd>(&mut self, simd: S, camera: &FlatCamera, local: &LocalCamera, index: usize) {
        let (columns, packet) = (&*self.columns, &self.columns.packets[index]);
        let (mut seen, mut wants) =
            (packet.seen(simd, camera, local) & columns.has_layer[index], 0);
        if seen != 0 {
            let distance_squared = packet.distance_squared(simd, local.eye);
            if index * LANES < columns.root_count {
                let roots = first_lanes((columns.root_count - index * LANES).min(LANES));
                let range = packet.longest_side(simd) * camera.cull_factor;
                seen &= !(roots & distance_squared.simd_gt(range * range).to_bitmask() as Mask);
            }
            let reach = f32x16::load_array_ref(simd, &packet.error) * camera.factor;
            let kept = reach * camera.stretch + camera.slack;
            let opens = distance_squared.simd_lt(reach * reach).to_bitmask() as Mask;
            let stays = distance_squared.simd_lt(kept * kept).to_bitmask() as Mask;
            wants = seen & (opens | stays & self.was_open[index]);
        }
        let (may_open, mut reached) = (wants & columns.resident[index], 0);
        // Children may be in the same packet as their parents.
        while self.reached[index] != 0 {
            let fresh = mem::take(&mut self.reached[index]);
            reached |= fresh;
            for lane in lanes(fresh & may_open) {
                let Range { start, end } = columns.children[index * LANES + lane];
                mark(&mut self.reached, start as usize..end as usize);
            }
        }
        let (opened, proxies) = (reached & may_open, reached & seen & !may_open);
        self.open[index] = opened;
        self.lists.tested += reached.count_ones() as usize;
        append(&mut self.lists.proxies, &columns.ids[index], proxies);
        append(&mut self.lists.opened, &columns.ids[index], opened);
        append(&mut self.lists.wanted, &columns.ids[index], proxies & wants);
    }
}

impl Packet {
    #[inline(always)]
    fn seen<S: Simd>(&self, simd: S, camera: &FlatCamera, local: &LocalCamera) -> Mask {
        let mut seen = Mask::MAX;
        for (normal, offset) in camera.normals.iter().zip(local.offsets) {
            // The corner of each box that lies farthest along the normal.
            let x = if normal.x < 0.0 { &self.min[0] } else { &self.max[0] };
            let y = if normal.y < 0.0 { &self.min[1] } else { &self.max[1] };
            let z = if normal.z < 0.0 { &self.min[2] } else { &self.max[2] };
            let along = f32x16::load_array_ref(simd, x) * normal.x
                + f32x16::load_array_ref(simd, y) * normal.y
                + f32x16::load_array_ref(simd, z) * normal.z;
            seen &= along.simd_ge(offset).to_bitmask() as Mask;
            if seen == 0 {
                break;
            }
        }
        seen
    }

    #[inline(always)]
    fn distance_squared<S: Simd>(&self, simd: S, eye: Vec3) -> f32x16<S> {
        let (x, y, z) = (self.gap(simd, eye, 0), self.gap(simd, eye, 1), self.gap(simd, eye, 2));
        x * x + y * y + z * z
    }

    #[inline(always)]
    fn gap<S: Simd>(&self, simd: S, eye: Vec3, axis: usize) -> f32x16<S> {
        let at_most = f32x16::load_array_ref(simd, &self.max[axis]).min(eye[axis]);
        f32x16::load_array_ref(simd, &self.min[axis]).max(at_most) - eye[axis]
    }

    #[inline(always)]
    fn longest_side<S: Simd>(&self, simd: S) -> f32x16<S> {
        self.side(simd, 0).max(self.side(simd, 1)).max(self.side(simd, 2))
    }

    #[inline(always)]
    fn side<S: Simd>(&self, simd: S, axis: usize) -> f32x16<S> {
        f32x16::load_array_ref(simd, &self.max[axis])
            - f32x16::load_array_ref(simd, &self.min[axis])
    }
}

impl Contender for FlatScan<'_> {
    fn set_resident(&mut self, node: NodeId, resident: bool) {
        self.columns.set_resident(node, resident);
    }

    fn select(&mut self, frame: usize) -> anyhow::Result<()> {
        let camera = FlatCamera::new(&self.cameras.views[frame], &self.cameras.options)?;
        mem::swap(&mut self.open, &mut self.was_open);
        self.open.fill(0);
        self.lists.clear();
        mark(&mut self.reached, 0..self.columns.root_count);
        dispatch!(self.level, simd => self.scan(simd, &camera));
        Ok(())
    }

    fn counts(&self) -> Counts {
        self.lists.counts()
    }

    fn digests(&self) -> Digests {
        self.lists.digests()
    }
}

#[inline(always)]
fn first_lanes(count: usize) -> Mask {
    ((1_u32 << count) - 1) as Mask
}

#[inline(always)]
fn lanes(mut mask: Mask) -> impl Iterator<Item = usize> {
    (0..mask.count_ones()).map(move |_| {
        let lane = mask.trailing_zeros() as usize % LANES;
        mask &= mask - 1;
        lane
    })
}

#[inline(always)]
fn mark(masks: &mut [Mask], nodes: Range<usize>) {
    let mut bits = !first_lanes(nodes.start % LANES);
    for mask in &mut masks[nodes.start / LANES..nodes.end / LANES] {
        *mask |= mem::replace(&mut bits, Mask::MAX);
    }
    masks[nodes.end / LANES] |= bits & first_lanes(nodes.end % LANES);
}

#[inline(always)]
fn append(list: &mut Vec<NodeId>, ids: &[NodeId; LANES], mask: Mask) {
    match mask {
        0 => {}
        Mask::MAX => list.extend_from_slice(ids),
        _ => list.extend(lanes(mask).map(|lane| ids[lane])),
    }
}
