//! Checks that a file's nodes form trees, and places each in the world.

use glam::DAffine3;

use super::document::Document;
use super::items::lookup;
use super::nodes::{Node, node_label};
use crate::InputError;

/// The world transform of every node, once the nodes are known to form trees.
pub(super) struct NodeGraph {
    pub(super) world_from_nodes: Vec<DAffine3>,
    /// The roots of the scene to bake.
    pub(super) roots: Vec<usize>,
    pub(super) parents: Vec<Option<usize>>,
}

impl NodeGraph {
    pub(super) fn new(document: &Document, world_from_roots: DAffine3) -> Result<Self, InputError> {
        let nodes = &document.nodes;
        let parents = parents(nodes)?;
        let orphans: Vec<usize> =
            (0..nodes.len()).filter(|&node| parents[node].is_none()).collect();
        let mut placed = vec![None; nodes.len()];
        let mut pending = Vec::from_iter(orphans.iter().map(|&node| (node, world_from_roots)));
        while let Some((node, world_from_parent)) = pending.pop() {
            let world_from_node = world_from_parent * nodes[node].parent_from_node();
            placed[node] = Some(world_from_node);
            pending.extend(nodes[node].children.iter().map(|&child| (child, world_from_node)));
        }
        let world_from_nodes = (placed.into_iter().enumerate())
            .map(|(node, place)| {
                place.ok_or_else(|| node_error(nodes, node, "it hangs from a cycle of nodes"))
            })
            .collect::<Result<_, _>>()?;
        let roots = match (document.scene, document.scenes.is_empty()) {
            (None, true) => orphans,
            (scene, _) => lookup(&document.scenes, "scene", scene.unwrap_or(0))?.nodes.clone(),
        };
        for &root in &roots {
            lookup(nodes, "node", root).map_err(|error| error.within("the scene"))?;
        }
        Ok(Self { world_from_nodes, roots, parents })
    }

    /// Each node of the scene once, depth first and from the last root.
    pub(super) fn scene_nodes(&self, document: &Document) -> impl Iterator<Item = usize> {
        let (mut pending, mut seen) = (self.roots.clone(), vec![false; document.nodes.len()]);
        std::iter::from_fn(move || {
            let mut popped = std::iter::from_fn(|| pending.pop());
            let node = popped.find(|&node| !std::mem::replace(&mut seen[node], true))?;
            pending.extend(&document.nodes[node].children);
            Some(node)
        })
    }
}

fn parents(nodes: &[Node]) -> Result<Vec<Option<usize>>, InputError> {
    let mut parents = vec![None; nodes.len()];
    for (index, node) in nodes.iter().enumerate() {
        for &named in node.children.iter().chain(node.coarser_nodes()) {
            lookup(nodes, "node", named).map_err(|error| error.within(node_label(nodes, index)))?;
        }
        for &child in &node.children {
            if let Some(other) = parents[child].replace(index) {
                let cause = format!(
                    "it is a child of nodes {other} and {index}, so the graph has a cycle or is no tree"
                );
                return Err(node_error(nodes, child, &cause));
            }
        }
    }
    Ok(parents)
}

fn node_error(nodes: &[Node], index: usize, cause: &str) -> InputError {
    InputError::new(node_label(nodes, index), cause)
}
