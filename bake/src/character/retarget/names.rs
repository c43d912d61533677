//! Pairs the nodes of a file of clips with those of the model, by name.

use std::collections::BTreeMap;

use crate::character::RigNode;

/// Of the model's nodes that share a name, only so many are compared.
const MAX_NAMESAKES: usize = 64;

/// For each node of `source`, the model's node of the same name. Failing that, it is the one whose
/// name is the same without a namespace, if there is only one on each side.
pub(super) fn matches(source: &[RigNode], model: &[RigNode]) -> Vec<Option<usize>> {
    let mut unused = by_name(model, 0..model.len(), |name| name);
    let mut matches = vec![None; source.len()];
    // A mesh is often named like a joint. Animated nodes choose first, and the parents tell which is meant.
    let mut order = Vec::from_iter(0..source.len());
    order.sort_by_key(|&node| !source[node].is_joint);
    for node in order {
        let Some(namesakes) = unused.get_mut(source[node].name.as_str()) else { continue };
        let rank = |&at: &usize| {
            let other = namesakes[at];
            (parent_name(model, other) != parent_name(source, node), !model[other].is_joint)
        };
        let best = (0..namesakes.len().min(MAX_NAMESAKES)).min_by_key(rank);
        matches[node] = best.map(|at| namesakes.remove(at));
    }
    let unused = by_name(model, unused.into_values().flatten(), without_namespace);
    let unmatched = (0..source.len()).filter(|&node| matches[node].is_none());
    for (name, own) in by_name(source, unmatched, without_namespace) {
        let other = unused.get(name).and_then(|others| only_one(model, others));
        if let Some((own, other)) = only_one(source, &own).zip(other) {
            matches[own] = Some(other);
        }
    }
    matches
}

fn by_name(
    nodes: &[RigNode],
    chosen: impl Iterator<Item = usize>,
    key: fn(&str) -> &str,
) -> BTreeMap<&str, Vec<usize>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    chosen.for_each(|node| groups.entry(key(&nodes[node].name)).or_default().push(node));
    groups
}

/// The only one of some nodes, or else the only joint among them.
fn only_one(nodes: &[RigNode], chosen: &[usize]) -> Option<usize> {
    let joints = Vec::from_iter(chosen.iter().copied().filter(|&node| nodes[node].is_joint));
    match (chosen, &joints[..]) {
        (&[node], _) | (_, &[node]) => Some(node),
        _ => None,
    }
}

fn parent_name(nodes: &[RigNode], node: usize) -> Option<&str> {
    nodes[node].parent.map(|parent| without_namespace(&nodes[parent.index()].name))
}

/// `Hips` for `mixamorig:Hips` and `Armature|Hips`, and for `mixamorig1_Hips` or `mixamorigHips`,
/// which tools write that allow no colon.
fn without_namespace(name: &str) -> &str {
    let name = name.rsplit([':', '|']).next().unwrap_or(name);
    let is_separator = |letter: char| letter.is_ascii_digit() || letter == '_';
    name.strip_prefix("mixamorig").map_or(name, |rest| rest.trim_start_matches(is_separator))
}
