//! Plain recursive selection over boxed nodes. It is the oracle of the tests and the baseline of
//! the benchmarks, and comes with the hooks that both need. It is not part of the stable API.

mod flat;

use std::iter;

use fearless_simd::{Level, Simd};
use glam::{DVec3, Vec3};

use super::block::{Block, ObjectLengths};
use super::mask::LANES;
use super::options::{OpenFactors, OpenRule};
use super::placed_view::PlacedView;
use super::view::MAX_PLANES;
use super::{Forest, SelectError, SelectOptions, Selector, View};
use crate::{NodeId, Placement};
pub use flat::{FRUSTUM_PLANES, FlatCamera, FlatForest, FlatNode};

/// One selector for each instruction set of this processor, widest first, with the set's name.
pub fn selectors_by_width() -> Vec<(&'static str, Selector)> {
    let best = Level::new();
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    let levels = [
        ("AVX-512", best.as_avx512().map(Simd::level)),
        ("AVX2", best.as_avx2().map(Simd::level)),
        ("SSE4.2", best.as_sse4_2().map(Simd::level)),
        ("SSE2", best.as_sse2().map(Simd::level)),
    ];
    #[cfg(target_arch = "aarch64")]
    let levels = [("NEON", best.as_neon().map(Simd::level))];
    #[cfg(not(any(target_arch = "x86", target_arch = "x86_64", target_arch = "aarch64")))]
    let levels = [("baseline", Some(best))];
    let selector = |(name, level): (_, Option<Level>)| {
        let mut selector = Selector::new();
        selector.state.level = level?;
        Some((name, selector))
    };
    levels.into_iter().filter_map(selector).collect()
}

/// Makes a selector divide its work for this many threads, whether or not that is faster.
pub fn divide_selector(selector: &mut Selector, threads: usize) {
    selector.state.forced_threads = Some(threads);
}

/// Makes a viewer divide its work for this many threads, whether or not that is faster.
pub fn divide_viewer(viewer: &mut super::Viewer, threads: usize) {
    viewer.state.forced_threads = Some(threads);
}

/// The lists of [`Cut`](super::Cut), in depth-first order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs, reason = "the methods of `Cut` document them")]
pub struct RecursiveCut {
    pub proxies: Vec<NodeId>,
    pub opened: Vec<NodeId>,
    pub wanted: Vec<NodeId>,
    pub tested: u32,
}

/// A copy of a forest as a tree of pointers. It needs stack in proportion to the forest's depth.
#[derive(Debug)]
pub struct RecursiveSelector {
    origin: DVec3,
    roots: Children,
    /// Each node's parent and its index among its siblings. Selection does not read this.
    places: Vec<(Option<NodeId>, u32)>,
    /// Counts selections from 1, so that no node was open before the first.
    frame: u32,
    placed_views: Vec<PlacedView>,
    cut: RecursiveCut,
}

type Children = Vec<Box<TreeNode>>;

#[derive(Debug)]
struct TreeNode {
    min: Vec3,
    max: Vec3,
    error: f32,
    objects: ObjectLengths,
    layers: u32,
    id: NodeId,
    resident: bool,
    /// The frame after the last one in which the node was open.
    kept_in: u32,
    /// The origin that the children's boxes are relative to, if it differs from this node's.
    child_origin: Option<Box<DVec3>>,
    children: Children,
}

/// A view relative to an origin.
struct LocalView {
    eye: Vec3,
    /// The normal and the offset of each plane.
    planes: [(Vec3, f32); MAX_PLANES],
    plane_count: usize,
    layers: u32,
    detail: Option<OpenFactors>,
}

struct Traversal<'a> {
    rule: OpenRule,
    frame: u32,
    placed_views: &'a [PlacedView],
    /// The views relative to the top block, followed by those relative to the subtree that is being
    /// visited.
    views: Vec<LocalView>,
    cut: &'a mut RecursiveCut,
}

impl RecursiveSelector {
    /// Copies the nodes and their residency.
    pub fn new(forest: &Forest) -> Self {
        let roots = copy(forest, &forest.top, 0, 0..forest.top.root_count);
        let mut places = vec![(None, 0); forest.len()];
        let mut families = vec![(None, &roots)];
        while let Some((parent, children)) = families.pop() {
            for (place, child) in (0..).zip(children) {
                places[child.id.index()] = (parent, place);
                families.push((Some(child.id), &child.children));
            }
        }
        let (origin, cut) = (forest.top.origin, RecursiveCut::default());
        Self { origin, roots, places, frame: 0, placed_views: Vec::new(), cut }
    }

    /// As [`Forest::set_resident`].
    pub fn set_resident(&mut self, node: NodeId, resident: bool) {
        let place = |node: NodeId| self.places[node.index()];
        let path = Vec::from_iter(iter::successors(Some(place(node)), |at| at.0.map(place)));
        let mut siblings = &mut self.roots;
        for &(_, ancestor) in path[1..].iter().rev() {
            siblings = &mut siblings[ancestor as usize].children;
        }
        siblings[path[0].1 as usize].resident = resident;
    }

    /// Forgets which nodes were open.
    pub fn forget(&mut self) {
        self.frame += 1;
    }

    /// The result of the last [`select`](Self::select).
    pub fn cut(&self) -> &RecursiveCut {
        &self.cut
    }

    /// Like [`Selector::select`], but it always walks the whole cut, even if nothing has changed.
    pub fn select(
        &mut self,
        placement: &Placement,
        views: &[View],
        options: &SelectOptions,
    ) -> Result<&RecursiveCut, SelectError> {
        PlacedView::prepare(&mut self.placed_views, placement, views, options)?;
        self.frame += 1;
        let cut = &mut self.cut;
        [&mut cut.proxies, &mut cut.opened, &mut cut.wanted].into_iter().for_each(Vec::clear);
        cut.tested = 0;
        let views = self
            .placed_views
            .iter()
            .map(|placed_view| LocalView::new(placed_view, self.origin))
            .collect();
        let (rule, frame, placed_views) = (options.rule(), self.frame, &*self.placed_views);
        let mut traversal = Traversal { rule, frame, placed_views, views, cut };
        self.roots.iter_mut().for_each(|root| traversal.visit(root, true));
        Ok(&self.cut)
    }
}

impl Traversal<'_> {
    fn visit(&mut self, node: &mut TreeNode, is_root: bool) {
        self.cut.tested += 1;
        let views = &self.views[self.views.len() - self.placed_views.len()..];
        let Some(wants) = node.test_nodes(views, self.rule, node.kept_in == self.frame) else {
            return;
        };
        if is_root && node.vanishes(views) {
            return;
        }
        if !(wants && node.resident) {
            self.cut.proxies.push(node.id);
            return self.cut.wanted.extend(wants.then_some(node.id));
        }
        self.cut.opened.push(node.id);
        node.kept_in = self.frame + 1;
        let outer_views = self.views.len();
        if let Some(origin) = &node.child_origin {
            self.views.extend(
                self.placed_views.iter().map(|placed_view| LocalView::new(placed_view, **origin)),
            );
        }
        node.children.iter_mut().for_each(|child| self.visit(child, false));
        self.views.truncate(outer_views);
    }
}

impl TreeNode {
    /// Whether the node wants to open, or `None` if no view sees it.
    fn test_nodes(&self, views: &[LocalView], rule: OpenRule, was_open: bool) -> Option<bool> {
        let (mut seen, mut seen_by_camera) = (false, false);
        for view in views.iter().filter(|view| self.is_seen_by(view)) {
            if self.wants(view, rule, was_open) {
                return Some(true);
            }
            (seen, seen_by_camera) = (true, seen_by_camera || view.detail.is_some());
        }
        seen.then(|| !seen_by_camera && views.iter().any(|view| self.wants(view, rule, was_open)))
    }

    fn is_seen_by(&self, view: &LocalView) -> bool {
        let inside = |&(normal, offset): &(Vec3, f32)| {
            Vec3::select(normal.cmplt(Vec3::ZERO), self.min, self.max).dot(normal) >= offset
        };
        self.layers & view.layers != 0 && view.planes[..view.plane_count].iter().all(inside)
    }

    #[inline(always)]
    fn wants(&self, view: &LocalView, rule: OpenRule, was_open: bool) -> bool {
        let (reach, point, detail) = match (rule, &view.detail) {
            _ if self.error == f32::INFINITY => return true,
            (OpenRule::Always, _) => return true,
            (_, None) => return false,
            (OpenRule::Error, Some(detail)) => {
                (self.error * detail.factor, self.nearest(view), detail)
            }
            (OpenRule::Height, Some(detail)) => {
                (self.size() * detail.factor, (self.min + self.max) * 0.5, detail)
            }
            (OpenRule::Objects, Some(detail)) => {
                (self.objects.reach(detail.factor, detail.overhang), self.nearest(view), detail)
            }
        };
        let reach = if was_open { reach * detail.stretch + detail.slack } else { reach };
        view.distance_squared(point, detail) < reach * reach
    }

    fn vanishes(&self, views: &[LocalView]) -> bool {
        let too_small = |view: &LocalView| {
            let range = self.size() * view.detail?.cull_factor;
            Some(view.distance_squared(self.nearest(view), &view.detail?) > range * range)
        };
        views.iter().filter_map(too_small).reduce(|a, b| a && b).unwrap_or(false)
    }

    fn nearest(&self, view: &LocalView) -> Vec3 {
        self.min.max(self.max.min(view.eye))
    }

    fn size(&self) -> f32 {
        (self.max - self.min).max_element()
    }
}

impl LocalView {
    fn new(placed_view: &PlacedView, origin: DVec3) -> Self {
        let eye = placed_view.eye(origin);
        let planes = std::array::from_fn(|plane| {
            (
                placed_view.normal(plane),
                placed_view.normal(plane).dot(eye) - placed_view.planes[3][plane],
            )
        });
        let last = planes.iter().rposition(|&(normal, _)| normal != Vec3::ZERO);
        let plane_count = last.map_or(0, |last| last + 1);
        Self { eye, planes, plane_count, layers: placed_view.layers, detail: placed_view.detail }
    }

    fn distance_squared(&self, point: Vec3, detail: &OpenFactors) -> f32 {
        if detail.by_distance { point.distance_squared(self.eye) } else { 1.0 }
    }
}

fn copy(forest: &Forest, block: &Block, first_slot: u32, nodes: std::ops::Range<u32>) -> Children {
    let node = |index: u32| {
        let (slot, index) = (first_slot + index, index as usize);
        let (packet, lane) = (index / LANES, index % LANES);
        let sides = block.packets[packet].bounds.map(|side| side[lane]);
        let subtree = forest.subtrees.binary_search_by_key(&slot, |subtree| subtree.root).ok();
        let beneath = subtree.map(|subtree| &forest.subtrees[subtree]);
        let beneath =
            beneath.and_then(|subtree| Some((subtree.block.as_ref()?, subtree.first_slot)));
        let mut node = Box::new(TreeNode {
            min: Vec3::from_slice(&sides[..3]),
            max: Vec3::from_slice(&sides[3..]),
            error: block.packets[packet].error[lane],
            objects: ObjectLengths(block.objects[packet][lane]),
            layers: block.layers.get(packet).map_or(block.shared_layers, |layers| layers[lane]),
            id: forest.ids.as_ref().map_or(NodeId(slot), |ids| ids[slot as usize]),
            resident: block.is_resident(index),
            kept_in: 0,
            child_origin: beneath.map(|(block, _)| Box::new(block.origin)),
            children: Vec::new(),
        });
        node.children = match (beneath, block.first_child.get(index..index + 2)) {
            (Some((block, first_slot)), _) => copy(forest, block, first_slot, 0..block.root_count),
            (None, Some(&[first, end])) => copy(forest, block, first_slot, first..end),
            (None, _) => Vec::new(),
        };
        node
    };
    nodes.map(node).collect()
}
