//! Decides which nodes are drawn: all but the invisible ones, the excluded ones and collision meshes.

use std::collections::BTreeSet;

use farfield_core::asset::Mesh;

use super::document::Document;
use super::node_graph::NodeGraph;
use super::nodes::node_label;
use super::{ImportOptions, ImportReport, Warnings};
use crate::InputError;

/// How Unreal names convex, box, capsule and sphere collision meshes. A lower-case `usp_` is
/// more often a pistol.
const UNREAL_PREFIXES: [&str; 8] =
    ["UCX_", "ucx_", "UBX_", "ubx_", "UCP_", "ucp_", "USP_", "MCDCX_"];

/// The last word of a collision mesh's name: Godot's two, and those that are common in Unity
/// projects. Godot's `-col` is not among them, since such a mesh is also drawn.
const LAST_WORDS: [&str; 8] = [
    "colonly",
    "convcolonly",
    "collider",
    "colliders",
    "collision",
    "collisions",
    "collidermesh",
    "collisionmesh",
];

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
        let own_reason = |node: usize| {
            let name = document.node_name(node);
            if name.is_some_and(|name| patterns.iter().any(|it| matches(it, name))) {
                Some(Reason::Excluded)
            } else if !nodes[node].is_visible() {
                Some(Reason::Invisible)
            } else {
                (!options.draw_colliders && name.is_some_and(is_collider))
                    .then_some(Reason::Collider)
            }
        };
        let mut reasons = vec![None; nodes.len()];
        let orphans = (0..nodes.len()).filter(|&node| graph.parents[node].is_none());
        let mut pending = Vec::from_iter(orphans.map(|node| (node, None)));
        while let Some((node, inherited)) = pending.pop() {
            reasons[node] = Option::or(inherited, own_reason(node));
            // An empty node groups collision meshes, but a collision mesh may carry what is seen.
            let carries = inherited.is_none()
                && reasons[node] == Some(Reason::Collider)
                && nodes[node].mesh.is_some();
            let passed = reasons[node].filter(|_| !carries);
            pending.extend(nodes[node].children.iter().map(|&child| (child, passed)));
        }
        Ok(Self { reasons })
    }

    pub(super) fn draws(&self, node: usize) -> bool {
        self.reasons[node].is_none()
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

fn is_collider(name: &str) -> bool {
    let name = name.rsplit_once("_LOD").map_or(name, |(stem, _)| stem);
    // Editors number copies, as in `Crate_collider.001` or `Crate_collider (2)`.
    let stem =
        name.trim_end_matches(|letter: char| letter.is_ascii_digit() || "._- ()".contains(letter));
    let last_word = stem.rsplit(['-', '_', '$', '.']).next().unwrap_or(stem);
    UNREAL_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || LAST_WORDS.iter().any(|word| word.eq_ignore_ascii_case(last_word))
}
