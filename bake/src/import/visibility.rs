//! Decides which nodes are drawn: all but the invisible ones, the excluded ones and collision meshes.

use std::collections::BTreeSet;

use farfield_core::asset::Mesh;

use super::collider_names::is_collider;
use super::document::Document;
use super::node_graph::NodeGraph;
use super::nodes::node_label;
use super::{ImportOptions, ImportReport, Warnings};
use crate::InputError;

/// Why a node is not drawn.
#[derive(Clone, Copy, PartialEq)]
enum Reason {
    Invisible,
    Excluded,
    Collider,
}

pub(super) struct Visibility {
    /// For each node.
    reasons: Vec<Option<Reason>>,
    colliders: Vec<bool>,
}

impl Visibility {
    pub(super) fn new(
        document: &Document,
        graph: &NodeGraph,
        options: &ImportOptions,
        warnings: &mut Warnings,
    ) -> Result<Self, InputError> {
        let (nodes, patterns) = (&document.nodes, options.patterns()?);
        let matches =
            |pattern: &glob::Pattern, name: &str| pattern.as_str() == name || pattern.matches(name);
        let names = || (0..nodes.len()).filter_map(|node| document.node_name(node));
        for pattern in patterns.iter().filter(|it| !names().any(|name| matches(it, name))) {
            warnings.insert(format!("no node's name matches {:?}", pattern.as_str()));
        }
        let is_excluded = |node: usize| {
            let name = document.node_name(node);
            name.is_some_and(|name| patterns.iter().any(|it| matches(it, name)))
        };
        let is_named_collider = |node: usize| {
            !options.draw_colliders && document.node_name(node).is_some_and(is_collider)
        };
        let own_reason = |node: usize| {
            if is_excluded(node) {
                Some(Reason::Excluded)
            } else if !nodes[node].is_visible() {
                Some(Reason::Invisible)
            } else {
                is_named_collider(node).then_some(Reason::Collider)
            }
        };
        let (mut reasons, mut colliders) = (vec![None; nodes.len()], vec![false; nodes.len()]);
        let orphans = (0..nodes.len()).filter(|&node| graph.parents[node].is_none());
        let mut pending = Vec::from_iter(orphans.map(|node| (node, None)));
        while let Some((node, inherited)) = pending.pop() {
            reasons[node] = Option::or(inherited, own_reason(node));
            let is_in_group = graph.parents[node].is_some_and(|it| colliders[it]);
            colliders[node] = !is_excluded(node)
                && match inherited {
                    None => is_named_collider(node),
                    Some(Reason::Collider) => is_in_group,
                    Some(_) => {
                        let is_empty = |parent: usize| nodes[parent].mesh.is_none();
                        is_in_group
                            && (graph.parents[node].is_some_and(is_empty)
                                || is_named_collider(node))
                    }
                };
            // An empty node groups collision meshes, but a collision mesh may carry what is seen.
            let carries = inherited.is_none()
                && reasons[node] == Some(Reason::Collider)
                && nodes[node].mesh.is_some();
            let passed = reasons[node].filter(|_| !carries);
            pending.extend(nodes[node].children.iter().map(|&child| (child, passed)));
        }
        Ok(Self { reasons, colliders })
    }

    pub(super) fn draws(&self, node: usize) -> bool {
        self.reasons[node].is_none()
    }

    /// Whether a node is a collision mesh that should collide. Artists often make those invisible,
    /// so that counts against one only if it is beneath something else that is invisible.
    pub(super) fn is_collider(&self, node: usize) -> bool {
        self.colliders[node]
    }

    /// The levels of a LOD group that are drawn, as many as a mesh may have. The levels of
    /// `MSFT_lod` stand in for the finest, and so are not drawn without it.
    pub(super) fn levels(
        &self,
        document: &Document,
        finest: usize,
        coarser: &[usize],
        warnings: &mut Warnings,
    ) -> Vec<usize> {
        if !self.draws(finest) && !document.nodes[finest].coarser_nodes().is_empty() {
            return Vec::new();
        }
        let all = [finest].into_iter().chain(coarser.iter().copied());
        let mut levels = Vec::from_iter(all.filter(|&node| self.draws(node)));
        if levels.len() > Mesh::MAX_LODS {
            let (item, most) = (node_label(&document.nodes, finest), Mesh::MAX_LODS);
            warnings.insert(format!(
                "{item} has {} LODs; only the first {most} are kept",
                levels.len()
            ));
            levels.truncate(most);
        }
        levels
    }

    /// Lists the nodes of the scene whose meshes are not drawn.
    pub(super) fn report(&self, document: &Document, graph: &NodeGraph) -> ImportReport {
        let mut report = ImportReport::default();
        let nodes = BTreeSet::from_iter(graph.scene_nodes(document));
        for node in nodes.into_iter().filter(|&it| document.nodes[it].mesh.is_some()) {
            let list = match self.reasons[node] {
                None => continue,
                Some(Reason::Invisible) => &mut report.invisible,
                Some(Reason::Excluded) => &mut report.excluded,
                Some(Reason::Collider) => &mut report.colliders,
            };
            list.push(document.node_name(node).map_or_else(|| format!("node_{node}"), Into::into));
        }
        report
    }
}
