//! Selects over a game's own nodes, with no file, baker or GPU, and prints what to show and hide.
//!
//! Run it with `cargo run -p farfield-core --example own_nodes`.

use farfield_core::glam::{DVec3, UVec2};
use farfield_core::select::{Forest, Node, SelectError, SelectOptions, Selector, View};
use farfield_core::{Bounds, Camera, NodeId, Placement};
use farfield_jobs::Jobs;

/// A node's id is its place in the list that the forest was made from.
const NAMES: [&str; 3] = ["village", "mill", "church"];

fn main() -> Result<(), SelectError> {
    approach(|line| println!("{line}"))
}

fn approach(mut tell: impl FnMut(String)) -> Result<(), SelectError> {
    let house =
        |z: f64| Bounds { min: DVec3::new(0.0, 0.0, z - 10.0), max: DVec3::new(10.0, 10.0, z) };
    // The last number is how far a node's proxy strays from what it stands for, in metres.
    let forest = Forest::new(&[
        Node::new(None, Bounds::EMPTY, 1.0),
        Node::new(Some(NodeId(0)), house(0.0), 0.25),
        Node::new(Some(NodeId(0)), house(-100.0), 0.25),
    ])?;

    let (jobs, mut selector) = (Jobs::default(), Selector::new());
    let (placement, options) = (Placement::default(), SelectOptions::default());
    for metres in (50..=1000).rev().step_by(50) {
        let eye = DVec3::new(5.0, 2.0, metres.into());
        let views = [View::camera(&Camera::looking_at(eye, DVec3::ZERO, UVec2::new(1920, 1080)))];
        let cut = selector.select(&jobs, &forest, &placement, &views, &options)?;

        let mut change =
            |what, node: NodeId| tell(format!("{metres} m: {what} {}", NAMES[node.index()]));
        cut.hidden().for_each(|node| change("hide the proxy of the", node));
        cut.shown().for_each(|node| change("show the proxy of the", node));
        cut.newly_opened().for_each(|node| change("show the objects of the", node));
        cut.no_longer_opened().for_each(|node| change("hide the objects of the", node));
    }
    Ok(())
}

/// A metre is 1.5 pixels at 1080 / (2 × 1.5 × tan 30°) = 624 m, and a quarter of one at 156 m.
#[test]
fn each_node_opens_where_its_error_would_show() {
    let mut lines = Vec::new();
    approach(|line| lines.push(line)).unwrap();
    lines.retain(|line| line.contains("objects"));
    let expected = [(600, "village"), (150, "mill"), (50, "church")];
    assert_eq!(lines, expected.map(|(at, name)| format!("{at} m: show the objects of the {name}")));
}
