//! Joins the kept authored nodes and the baker's own cells into one tree.
//!
//! The baker partitions what is beneath no authored node, and also what is directly beneath each.
//! To the partition around it, an authored node is one more box.

use std::collections::VecDeque;

use farfield_core::{Bounds, NodeId, ObjectId};

use super::authored::{KeptNode, holder};
use crate::partition::partition_for_bake;
use crate::{BakeOptions, Cell};

/// Beneath an authored node, a cell is kept only if its proxy would aim at this share of the node's
/// error or less. Any other would hardly ever be drawn.
const MAX_SHARE_OF_ERROR: f64 = 0.25;

/// A cell holds this many authored nodes before it splits.
const NODES_PER_CELL: usize = 4;

/// A piece of an object, as the partition sees it.
pub(super) struct Item {
    pub(super) object: ObjectId,
    pub(super) bounds: Bounds,
    pub(super) weight: usize,
}

struct Branch<'a> {
    bounds: Bounds,
    /// Indices of items.
    items: Vec<ObjectId>,
    children: Vec<Branch<'a>>,
    authored: Option<&'a KeptNode>,
}

/// Returns the cells in level order, and the authored node that each is, if any. The root is never
/// one, since it makes the whole world's proxy.
pub(super) fn cells<'a>(
    items: &[Item],
    nodes: &'a [KeptNode],
    options: &BakeOptions,
) -> (Vec<Cell>, Vec<Option<&'a KeptNode>>) {
    let root = Grafter { items, options }.branch((0..items.len()).collect(), nodes, f64::INFINITY);
    let (mut cells, mut authored) = (Vec::new(), Vec::new());
    let mut pending = VecDeque::from_iter(root.map(|root| (None, root)));
    while let Some((parent, branch)) = pending.pop_front() {
        let (own, first) = (NodeId(cells.len() as u32), cells.len() + 1 + pending.len());
        let children = first..first + branch.children.len();
        cells.push(Cell { parent, children, bounds: branch.bounds, objects: branch.items });
        authored.push(branch.authored);
        pending.extend(branch.children.into_iter().map(|child| (Some(own), child)));
    }
    (cells, authored)
}

struct Grafter<'a> {
    items: &'a [Item],
    options: &'a BakeOptions,
}

impl Grafter<'_> {
    /// The tree of some items, of which the `nodes` hold any number. Cells wider than `max_size`
    /// are dissolved into their parents, but for the root.
    fn branch<'a>(
        &self,
        items: Vec<usize>,
        nodes: &'a [KeptNode],
        max_size: f64,
    ) -> Option<Branch<'a>> {
        let (mut free, mut held) = (Vec::new(), vec![Vec::new(); nodes.len()]);
        for item in items {
            let node = holder(nodes, self.items[item].object.index());
            node.map_or(&mut free, |node| &mut held[node]).push(item);
        }
        let each = nodes.iter().zip(held).filter_map(|(node, items)| self.authored(node, items));
        let mut grafts = Vec::from_iter(each.map(Some));
        let boxes = free.iter().map(|&item| self.items[item].bounds);
        let boxes = Vec::from_iter(boxes.chain(grafts.iter().flatten().map(|it| it.bounds)));
        let node_weight = (self.options.partition.cell_objects / NODES_PER_CELL).max(1);
        let weight =
            |id: ObjectId| free.get(id.index()).map_or(node_weight, |&it| self.items[it].weight);
        let cells = partition_for_bake(&boxes, weight, &self.options.partition);

        let mut branches = Vec::from_iter(cells.iter().map(|_| None::<Branch>));
        for (index, cell) in cells.iter().enumerate().rev() {
            let mut branch = Branch {
                bounds: cell.bounds,
                items: Vec::new(),
                children: Vec::new(),
                authored: None,
            };
            for id in &cell.objects {
                match free.get(id.index()) {
                    Some(&item) => branch.items.push(ObjectId(item as u32)),
                    None => branch.children.extend(grafts[id.index() - free.len()].take()),
                }
            }
            for child in branches[cell.children.clone()].iter_mut().filter_map(Option::take) {
                branch.adopt(child, max_size);
            }
            branches[index] = Some(branch);
        }
        branches.into_iter().next().flatten()
    }

    fn authored<'a>(&self, node: &'a KeptNode, items: Vec<usize>) -> Option<Branch<'a>> {
        let resolution = f64::from(self.options.proxy_resolution);
        let max_size = f64::from(node.error) * MAX_SHARE_OF_ERROR * resolution;
        let inner = self.branch(items, &node.children, max_size)?;
        let (items, children) = Default::default();
        let mut branch = Branch { bounds: inner.bounds, items, children, authored: Some(node) };
        branch.adopt(inner, max_size);
        Some(branch)
    }
}

impl Branch<'_> {
    /// Takes one of the baker's cells as a child or, if it is wider than `max_size`, its contents.
    fn adopt(&mut self, child: Self, max_size: f64) {
        if child.bounds.size().max_element() <= max_size {
            self.children.push(child);
        } else {
            self.items.extend(child.items);
            self.children.extend(child.children);
        }
    }
}
