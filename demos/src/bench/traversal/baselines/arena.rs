//! Recursion with plane masking (Assarsson and Möller 2000), over an arena in which siblings are
//! adjacent. A node is tested only against the planes that intersect its parent.

use std::num::NonZeroU32;
use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use farfield_core::NodeId;
use farfield_core::glam::{DVec3, Vec3A, Vec4};
use farfield_core::select::reference::{FRUSTUM_PLANES, FlatCamera, FlatForest, FlatNode};

use crate::bench::traversal::lists::Lists;
use crate::bench::traversal::replay::Cameras;

/// What every test reads, in half a cache line.
#[repr(align(32))]
struct NodeBox {
    min_and_error: Vec4,
    /// The box's highest corner. W is 1 if the node is in a layer, and 0 if no camera sees it.
    max_and_shown: Vec4,
}

/// What is read only of a node that is near enough to be open.
struct Links {
    children: Range<u32>,
    /// The frame after the last in which the node was open. Relaxed accesses are plain loads and
    /// stores.
    kept_in: AtomicU32,
    /// The block of the node's children, if it has a different origin from the node's own block.
    child_block: Option<NonZeroU32>,
    resident: bool,
    /// Every child is in a layer and has no error, so none ever opens.
    has_exact_children: bool,
}

pub(in crate::bench::traversal) struct Arena {
    shapes: Vec<NodeBox>,
    links: Vec<Links>,
    ids: Vec<NodeId>,
    /// The index in the arena of each node id, which is the inverse of `ids`.
    places: Vec<u32>,
    origins: Vec<DVec3>,
    root_count: u32,
    /// Counts selections from 1, so that no node was open before the first.
    frame: u32,
}

/// One frame's camera, over the arena.
pub(super) struct Traversal<'a> {
    arena: &'a Arena,
    camera: FlatCamera,
    normals: [Vec3A; FRUSTUM_PLANES],
}

/// The camera, relative to the origin of a block.
#[derive(Clone, Copy)]
pub(super) struct LocalCamera {
    eye: Vec3A,
    offsets: [f32; FRUSTUM_PLANES],
}

/// Siblings whose parent has opened, or roots.
#[derive(Clone)]
pub(super) struct Siblings {
    pub(super) nodes: Range<u32>,
    /// A bit for each plane that intersects the parent.
    planes: u32,
}

impl Arena {
    pub(in crate::bench::traversal) fn new(forest: &FlatForest) -> Self {
        let shape = |node: &FlatNode| NodeBox {
            min_and_error: node.min.extend(node.error),
            max_and_shown: node.max.extend(node.has_layer.into()),
        };
        let links = |node: &FlatNode| {
            let children = &forest.nodes[indices(&node.children)];
            let other_block = children.first().filter(|child| child.block != node.block);
            Links {
                children: node.children.clone(),
                kept_in: AtomicU32::new(0),
                child_block: other_block.and_then(|child| child.block.try_into().ok()),
                resident: node.resident,
                has_exact_children: children
                    .iter()
                    .all(|child| child.error == 0.0 && child.has_layer),
            }
        };
        let mut places = vec![0; forest.nodes.len()];
        (0..).zip(&forest.nodes).for_each(|(place, node)| places[node.id.index()] = place);
        Self {
            shapes: forest.nodes.iter().map(shape).collect(),
            links: forest.nodes.iter().map(links).collect(),
            ids: forest.nodes.iter().map(|node| node.id).collect(),
            places,
            origins: forest.origins.clone(),
            root_count: forest.root_count,
            frame: 0,
        }
    }

    pub(super) fn len(&self) -> usize {
        self.ids.len()
    }

    /// The indices of a node's children, which come after the node's own.
    pub(super) fn children(&self, node: usize) -> Range<usize> {
        indices(&self.links[node].children)
    }

    pub(super) fn set_resident(&mut self, node: NodeId, resident: bool) {
        self.links[self.places[node.index()] as usize].resident = resident;
    }

    /// Forgets which nodes were open.
    pub(super) fn forget(&mut self) {
        self.frame += 1;
    }

    pub(super) fn begin(
        &mut self,
        cameras: &Cameras,
        frame: usize,
    ) -> anyhow::Result<Traversal<'_>> {
        let camera = FlatCamera::new(&cameras.views[frame], &cameras.options)?;
        self.frame += 1;
        Ok(Traversal { arena: self, normals: camera.normals.map(Vec3A::from), camera })
    }
}

impl Traversal<'_> {
    pub(super) fn roots(&self) -> (Siblings, LocalCamera) {
        let roots = Siblings { nodes: 0..self.arena.root_count, planes: (1 << FRUSTUM_PLANES) - 1 };
        (roots, self.local(0))
    }

    /// Lists the cut through these nodes and all that is beneath them.
    pub(super) fn visit(&self, siblings: Siblings, local: &LocalCamera, lists: &mut Lists) {
        self.test(siblings, local, lists, |children, local, lists| {
            self.visit(children, local, lists)
        });
    }

    /// Lists these nodes, and calls `descend` with the children of each that opens.
    #[inline(always)]
    pub(super) fn test(
        &self,
        siblings: Siblings,
        local: &LocalCamera,
        lists: &mut Lists,
        mut descend: impl FnMut(Siblings, &LocalCamera, &mut Lists),
    ) {
        let Self { arena, camera, .. } = self;
        let (nodes, are_roots) =
            (indices(&siblings.nodes), siblings.nodes.start < arena.root_count);
        lists.tested += nodes.len();
        let shapes = arena.shapes[nodes.clone()].iter().zip(&arena.ids[nodes.clone()]);
        for ((shape, &id), links) in shapes.zip(&arena.links[nodes]) {
            if shape.max_and_shown.w == 0.0 {
                continue;
            }
            let [min, max] = [shape.min_and_error, shape.max_and_shown].map(Vec3A::from_vec4);
            let Some(planes) = self.intersecting_planes(min, max, siblings.planes, local) else {
                continue;
            };
            let gap = min.max(max.min(local.eye)) - local.eye;
            let distance_squared = sum(gap * gap);
            if are_roots
                && distance_squared > square((max - min).max_element() * camera.cull_factor)
            {
                continue;
            }
            let reach = shape.min_and_error.w * camera.factor;
            let wants = distance_squared < square(reach * camera.stretch + camera.slack)
                && (distance_squared < square(reach) || links.kept_in.load(Relaxed) == arena.frame);
            if !(wants && links.resident) {
                lists.proxies.push(id);
                if wants {
                    lists.wanted.push(id);
                }
                continue;
            }
            lists.opened.push(id);
            links.kept_in.store(arena.frame + 1, Relaxed);
            let children = Siblings { nodes: links.children.clone(), planes };
            if planes == 0 && links.has_exact_children {
                // All are seen and none opens, so their boxes need not be read.
                lists.tested += children.nodes.len();
                lists.proxies.extend_from_slice(&arena.ids[indices(&children.nodes)]);
            } else if let Some(block) = links.child_block {
                descend(children, &self.local(block.get()), lists);
            } else if !children.nodes.is_empty() {
                descend(children, local, lists);
            }
        }
    }

    /// Returns those of `planes` that intersect a box, or `None` if the box is outside one.
    #[inline(always)]
    fn intersecting_planes(
        &self,
        min: Vec3A,
        max: Vec3A,
        planes: u32,
        local: &LocalCamera,
    ) -> Option<u32> {
        let (mut untested, mut intersecting) = (planes, 0);
        while untested != 0 {
            let plane = untested.trailing_zeros() as usize;
            untested &= untested - 1;
            let (low, high) = (min * self.normals[plane], max * self.normals[plane]);
            if sum(low.max(high)) < local.offsets[plane] {
                return None;
            }
            intersecting |= u32::from(sum(low.min(high)) < local.offsets[plane]) << plane;
        }
        Some(intersecting)
    }

    fn local(&self, block: u32) -> LocalCamera {
        let eye = self.camera.eye(self.arena.origins[block as usize]);
        LocalCamera { eye: eye.into(), offsets: self.camera.offsets(eye) }
    }
}

impl Siblings {
    pub(super) fn halves(self) -> [Self; 2] {
        let Range { start, end } = self.nodes;
        let middle = start.midpoint(end);
        [start..middle, middle..end].map(|nodes| Self { nodes, planes: self.planes })
    }
}

#[inline(always)]
fn indices(nodes: &Range<u32>) -> Range<usize> {
    nodes.start as usize..nodes.end as usize
}

/// Adds the components in the same order as Farfield's selector, so that both round alike.
#[inline(always)]
fn sum(terms: Vec3A) -> f32 {
    terms.x + terms.y + terms.z
}

#[inline(always)]
fn square(length: f32) -> f32 {
    length * length
}
