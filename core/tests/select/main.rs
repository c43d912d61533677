//! Selection through the public API: rules on hand-built trees, and properties on random forests.

mod coherence;
mod objects;
mod placements;
mod properties;
mod random;
mod rules;

use farfield_core::NodeId;

fn sorted(nodes: impl IntoIterator<Item = NodeId>) -> Vec<u32> {
    let mut numbers: Vec<u32> = nodes.into_iter().map(|node| node.0).collect();
    numbers.sort_unstable();
    numbers
}
