//! What a node's objects take from the nodes above it.

use farfield_core::file::KeyScope;

use super::document::Document;
use super::node_graph::NodeGraph;

#[derive(Clone, Copy)]
pub(super) struct Inherited {
    /// The path of the node's parent, which starts at the nearest ancestor that has an id.
    pub(super) key_scope: KeyScope,
    /// That ancestor.
    pub(super) id_node: Option<usize>,
    /// What the node or the nearest ancestor that says anything says about colliding.
    pub(super) collides: bool,
}

impl Inherited {
    pub(super) fn of_nodes(document: &Document, graph: &NodeGraph) -> Vec<Self> {
        let (nodes, top) = (
            &document.nodes,
            Self { key_scope: KeyScope::default(), id_node: None, collides: true },
        );
        let mut all = vec![top; nodes.len()];
        let orphans = (0..nodes.len()).filter(|&node| graph.parents[node].is_none());
        let mut pending = Vec::from_iter(orphans.map(|node| (node, top)));
        while let Some((index, above)) = pending.pop() {
            let node = &nodes[index];
            all[index] = Self { collides: node.collides().unwrap_or(above.collides), ..above };
            let name = node.name.as_deref().unwrap_or_default();
            let beneath = match node.stable_id() {
                Some(id) => {
                    Self { key_scope: KeyScope::of_id(&id), id_node: Some(index), ..all[index] }
                }
                None => Self { key_scope: above.key_scope.join(name), ..all[index] },
            };
            pending.extend(node.children.iter().map(|&child| (child, beneath)));
        }
        all
    }
}
