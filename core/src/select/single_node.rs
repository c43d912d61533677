//! Applies the traversal's test to a single node.

use fearless_simd::{Level, dispatch};

use super::forest::Forest;
use super::kernel::{BlockView, BlockViews, NodeBatch, test_nodes};
use super::mask::GROUP;
use super::options::SelectOptions;
use super::placed_view::{PlacedView, WorldView};
use super::view::View;
use crate::{Camera, NodeId, Placement};

/// Tests single nodes of one placement against a camera that sees in every direction. The camera,
/// the placement and the options must have been checked.
pub(crate) struct SingleNodeTest<'a> {
    pub(crate) camera: &'a Camera,
    pub(crate) placement: &'a Placement,
    pub(crate) options: &'a SelectOptions,
}

impl SingleNodeTest<'_> {
    /// Whether the node would want to open, or to stay open, if its ancestors were open.
    pub(crate) fn wants(&self, forest: &Forest, node: NodeId, is_open: bool) -> bool {
        let Some((block, index)) = forest.block_of(node) else { return false };
        let view = WorldView::new(&View::around(self.camera), self.options);
        let (placed_views, nodes) =
            ([PlacedView::new(&view, self.placement)], 1 << (index % GROUP));
        let was_open = if is_open { nodes } else { 0 };
        let batch = NodeBatch { block, group: index / GROUP, nodes, was_open, roots: 0 };
        let (rule, mut block_views) = (self.options.rule(), [BlockView::default()]);
        dispatch!(Level::new(), simd => {
            test_nodes(simd, BlockViews::new(simd, rule, &placed_views, &mut block_views, block), batch).wants != 0
        })
    }
}
