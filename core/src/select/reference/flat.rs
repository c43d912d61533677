//! A forest and a camera as plain numbers, from which the benchmarks' baselines make the same cut.

use std::array;
use std::collections::VecDeque;
use std::ops::Range;

use glam::{DVec3, Vec3};

use super::{RecursiveSelector, TreeNode};
use crate::select::options::OpenRule;
use crate::select::placed_view::PlacedView;
use crate::select::{SelectError, SelectOptions, View};
use crate::{NodeId, Placement};

/// The number of planes of a perspective camera, which has no far plane.
pub const FRUSTUM_PLANES: usize = 5;

/// The nodes of a forest, block after block. Each block is in level order.
#[derive(Debug)]
pub struct FlatForest {
    /// The nodes, with parents before their children.
    pub nodes: Vec<FlatNode>,
    /// The number of roots, which are the first nodes.
    pub root_count: u32,
    /// The origin of each block.
    pub origins: Vec<DVec3>,
}

/// A node, whose box is relative to the origin of its block.
#[derive(Debug)]
#[allow(missing_docs, reason = "`Node` and `Forest` document them")]
pub struct FlatNode {
    pub id: NodeId,
    pub block: u32,
    pub min: Vec3,
    pub max: Vec3,
    pub error: f32,
    pub resident: bool,
    /// Whether the node is in any layer. If not, no camera sees it.
    pub has_layer: bool,
    /// The node's children, as indices into [`FlatForest::nodes`].
    pub children: Range<u32>,
}

impl FlatForest {
    /// Copies the nodes and their residency.
    pub fn new(forest: &RecursiveSelector) -> Self {
        let (mut nodes, mut origins) = (Vec::with_capacity(forest.places.len()), Vec::new());
        let mut blocks = VecDeque::from([(forest.origin, &forest.roots, None)]);
        while let Some((origin, roots, parent)) = blocks.pop_front() {
            let block = origins.len() as u32;
            origins.push(origin);
            let mut families = VecDeque::from([(roots, parent)]);
            while let Some((family, parent)) = families.pop_front() {
                let first = nodes.len() as u32;
                for node in family {
                    let place = Some(nodes.len());
                    match &node.child_origin {
                        Some(origin) => blocks.push_back((**origin, &node.children, place)),
                        None => families.push_back((&node.children, place)),
                    }
                    nodes.push(FlatNode::childless(node, block));
                }
                if let Some(parent) = parent {
                    nodes[parent].children = first..nodes.len() as u32;
                }
            }
        }
        Self { nodes, root_count: forest.roots.len() as u32, origins }
    }
}

impl FlatNode {
    fn childless(node: &TreeNode, block: u32) -> Self {
        let &TreeNode { id, min, max, error, resident, layers, .. } = node;
        Self { id, block, min, max, error, resident, has_layer: layers != 0, children: 0..0 }
    }
}

/// A perspective camera that sees every layer, for a forest at the origin.
#[derive(Clone, Copy, Debug)]
pub struct FlatCamera {
    /// A point is inside a plane where `dot(normal, point) >= offset`.
    pub normals: [Vec3; FRUSTUM_PLANES],
    /// A node opens within its reach, which is its error times this.
    pub factor: f32,
    /// An open node stays open within `reach × stretch + slack`.
    pub stretch: f32,
    /// See [`stretch`](Self::stretch).
    pub slack: f32,
    /// A root vanishes beyond its longest side times this.
    pub cull_factor: f32,
    position: DVec3,
    /// How far the eye is inside each plane.
    depths: [f32; FRUSTUM_PLANES],
}

impl FlatCamera {
    /// Converts a view. It returns an error unless the view is a perspective camera that sees every
    /// layer, and the options ask for the top-down screen error.
    pub fn new(view: &View, options: &SelectOptions) -> Result<Self, SelectError> {
        let mut placed_views = Vec::new();
        PlacedView::prepare(&mut placed_views, &Placement::default(), &[*view], options)?;
        let placed_view = &placed_views[0];
        let is_plain = placed_view.layers == u32::MAX && options.rule() == OpenRule::Error;
        let Some(detail) = placed_view.detail.filter(|detail| is_plain && detail.by_distance)
        else {
            return Err(SelectError::Options("the baselines take a plain perspective camera only"));
        };
        Ok(Self {
            normals: array::from_fn(|plane| placed_view.normal(plane)),
            factor: detail.factor,
            stretch: detail.stretch,
            slack: detail.slack,
            cull_factor: detail.cull_factor,
            position: placed_view.origin,
            depths: array::from_fn(|plane| placed_view.planes[3][plane]),
        })
    }

    /// The eye, relative to the origin of a block.
    #[inline]
    pub fn eye(&self, origin: DVec3) -> Vec3 {
        (self.position - origin).as_vec3()
    }

    /// The planes' offsets in the block to which `eye` is relative.
    #[inline]
    pub fn offsets(&self, eye: Vec3) -> [f32; FRUSTUM_PLANES] {
        array::from_fn(|plane| self.normals[plane].dot(eye) - self.depths[plane])
    }
}
