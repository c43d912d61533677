//! Makes sure that each `farfield_id` names one object, and warns about those that do not.

use std::iter;

use ahash::AHashMap;
use farfield_core::ObjectId;

use super::Reader;
use super::colliders::NodeObject;
use super::inherited::Inherited;
use super::nodes::{Node, node_label};
use crate::Scene;

/// A warning names at most this many nodes.
const MAX_NAMED_NODES: usize = 4;

/// Gives the id of a node that is no object to the only object beneath it. `objects` are those of
/// this file, and `inherited` has an entry for each node.
pub(super) fn resolve(
    reader: &mut Reader,
    inherited: &[Inherited],
    objects: &[NodeObject],
    scene: &mut Scene,
) {
    let Reader { document, graph, visibility, warnings, .. } = reader;
    let nodes = &document.nodes;
    let with_id = |node: usize| Some((node, nodes[node].stable_id()?));
    let ids = Vec::from_iter(graph.scene_nodes(document).filter_map(with_id));
    if ids.is_empty() {
        return;
    }
    // A collision mesh is part of the object beside it, so it does not compete for an id.
    let candidates = objects
        .iter()
        .filter(|it| scene.objects[it.object.index()].is_drawn || !visibility.is_collider(it.node));
    let only_objects = only_objects(nodes, inherited, candidates);
    for (node, id) in &ids {
        let only = only_objects.get(node).copied().flatten();
        if let Some(only) = only.filter(|it| inherited[it.node].id_node == Some(*node)) {
            let object = &mut scene.objects[only.object.index()];
            if object.stable_id.is_none() {
                (object.stable_id, object.inherits_id) = (Some(id.clone()), true);
            }
        }
    }

    // Files that were imported earlier may have used an id too.
    let mut holders = AHashMap::<&str, Vec<ObjectId>>::new();
    for (object, id) in scene.objects.iter().zip((0..).map(ObjectId)) {
        if let Some(stable_id) = &object.stable_id {
            holders.entry(stable_id).or_default().push(id);
        }
    }
    let mut given_by = AHashMap::<&str, Vec<usize>>::new();
    ids.iter().for_each(|(node, id)| given_by.entry(id).or_default().push(*node));
    for (id, mut givers) in given_by {
        let holders = holders.get(id).map_or(&[][..], Vec::as_slice);
        givers.sort_unstable();
        let place = list_of_nodes(nodes, &givers);
        let fault = match holders {
            [_] => continue,
            [] => "no object; put it on a mesh, or on a node with one object beneath it".into(),
            [first, ..] if objects.first().is_none_or(|ours| *first < ours.object) => {
                format!("{} objects, counting those from before this file", holders.len())
            }
            _ => format!("{} objects, so its key finds none of them", holders.len()),
        };
        warnings.insert(format!("the farfield_id {id:?} of {place} names {fault}"));
    }
}

/// For each node with an id that has objects at it or beneath it, the object if there is only one.
fn only_objects<'a>(
    nodes: &[Node],
    inherited: &[Inherited],
    objects: impl Iterator<Item = &'a NodeObject>,
) -> AHashMap<usize, Option<NodeObject>> {
    let mut only = AHashMap::new();
    for &object in objects {
        let own = nodes[object.node].stable_id().map(|_| object.node);
        let nearest = own.or(inherited[object.node].id_node);
        for node in iter::successors(nearest, |&node| inherited[node].id_node) {
            match only.get(&node) {
                None => only.insert(node, Some(object)),
                Some(Some(_)) => only.insert(node, None),
                // All nodes above it have several objects as well.
                Some(None) => break,
            };
        }
    }
    only
}

fn list_of_nodes(nodes: &[Node], listed: &[usize]) -> String {
    let labels = listed.iter().take(MAX_NAMED_NODES).map(|&node| node_label(nodes, node));
    let rest = listed.len().saturating_sub(MAX_NAMED_NODES);
    Vec::from_iter(labels.chain((rest > 0).then(|| format!("{rest} more")))).join(" and ")
}
