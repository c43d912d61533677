//! The boxes of the nodes that selection shows and hides, and the legend of their colours.

use std::collections::{BTreeMap, BTreeSet};

use egui::{Color32, RichText, Sense, Stroke, Ui, vec2};
use farfield_core::select::{CutStats, Forest, View, Viewer};
use farfield_core::{Camera, NodeId, PlacementId};
use farfield_vk::Inspect;

use super::canvas::Canvas;
use super::style::{heading, rgb};
use crate::viewer::run::Run;

/// The most boxes that are drawn. If there are more, the nearest are drawn.
const MOST_BOXES: usize = 3000;
const CULLED: Color32 = Color32::from_rgb(255, 110, 150);
const COVERED: Color32 = Color32::WHITE;
const OPENED: Color32 = Color32::from_rgb(0, 125, 115);

/// Which nodes get a box.
#[derive(Clone, Copy, Default)]
pub(super) struct Boxes {
    pub(super) shown: bool,
    pub(super) hidden: bool,
}

/// What selection has made of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum NodeStatus {
    /// The node's parent stayed closed, and shows its proxy.
    Covered,
    /// The node's parent opened, but the camera does not see the node.
    Culled,
    Opened,
    /// The node shows its proxy, and is this many levels beneath the root.
    Proxy(u32),
}

/// The cut in one placement.
#[derive(Default)]
struct NodeSets {
    opened: BTreeSet<NodeId>,
    proxies: BTreeSet<NodeId>,
}

/// The cut for the camera alone. The renderer's own also has what casts shadows into view.
#[derive(Default)]
pub(super) struct Nodes {
    pub(super) boxes: Boxes,
    viewer: Viewer,
    /// The number of boxes that the last frame had no room for.
    left_out: usize,
}

impl Nodes {
    /// Selects the cut. It must be called in every frame, so that hysteresis has the same history
    /// as in the renderer.
    pub(super) fn select(&mut self, run: &Run, camera: &Camera) -> anyhow::Result<()> {
        let streamer = run.scene.streamer();
        self.viewer.set_views(&[View::camera(run.frozen.as_ref().unwrap_or(camera))])?;
        let viewers = std::slice::from_mut(&mut self.viewer);
        streamer.select(run.jobs, viewers, streamer.select_options())?;
        Ok(())
    }

    pub(super) fn stats(&self) -> CutStats {
        self.viewer.cut().stats()
    }

    pub(super) fn draw(&mut self, canvas: &mut Canvas, run: &Run) {
        let Boxes { shown, hidden } = self.boxes;
        self.left_out = 0;
        if !shown && !hidden {
            return;
        }
        let (cut, mut cuts) = (self.viewer.cut(), BTreeMap::<PlacementId, NodeSets>::new());
        cut.opened().for_each(|(at, node)| _ = cuts.entry(at).or_default().opened.insert(node));
        cut.proxies().for_each(|(at, node)| _ = cuts.entry(at).or_default().proxies.insert(node));
        let mut boxes = Vec::new();
        for (&id, cut) in &cuts {
            let Some((world, placement)) = run.scene.streamer().placement(id) else { continue };
            let (forest, transform) = (world.forest(), placement.to_affine());
            let nodes = statuses(forest, cut).into_iter();
            let nodes = nodes
                .filter(|&(_, status)| if status >= NodeStatus::Opened { shown } else { hidden });
            let placed =
                |(node, status)| Some((forest.bounds(node)?.transformed(transform), status));
            boxes.extend(nodes.filter_map(placed));
        }
        if boxes.len() > MOST_BOXES {
            boxes.sort_by_cached_key(|(bounds, _)| bounds.distance_to(canvas.camera.eye).to_bits());
            self.left_out = boxes.drain(MOST_BOXES..).len();
        }
        boxes.sort_by_key(|&(_, status)| status);
        for (bounds, status) in boxes {
            let color = match status {
                NodeStatus::Covered => COVERED,
                NodeStatus::Culled => CULLED,
                NodeStatus::Opened => OPENED,
                NodeStatus::Proxy(depth) => rgb(Inspect::level_color(Some(depth))),
            };
            canvas.cuboid(bounds, Stroke::new(1.25, color));
        }
    }

    /// Shows the legend of the colours that are in use.
    pub(super) fn legend(&self, ui: &mut Ui, run: &Run) {
        let (Boxes { shown, hidden }, view) = (self.boxes, run.renderer.options().inspect);
        let entries = [
            (view == Inspect::Levels, rgb(Inspect::level_color(None)), "Source objects"),
            (shown, OPENED, "Open nodes"),
            (hidden, CULLED, "Culled nodes: freeze to see them"),
            (hidden, COVERED, "Nodes beneath a proxy"),
        ];
        if entries.iter().any(|entry| entry.0) {
            heading(ui, "Legend");
        }
        if shown || view == Inspect::Levels {
            ui.label("Proxies, by levels beneath the root");
            ui.horizontal_wrapped(|ui| {
                let levels = run.scene.streamer().worlds().map(|it| it.file().info().levels);
                for depth in 1..levels.fold(0, u32::max) {
                    let number =
                        RichText::new(format!(" {depth} ")).monospace().color(Color32::BLACK);
                    ui.label(number.background_color(rgb(Inspect::level_color(Some(depth)))));
                }
            });
        }
        for (_, color, text) in entries.into_iter().filter(|entry| entry.0) {
            ui.horizontal(|ui| {
                let (swatch, _) = ui.allocate_exact_size(vec2(12.0, 12.0), Sense::hover());
                ui.painter().rect_filled(swatch, 2, color);
                ui.label(text);
            });
        }
        if self.left_out > 0 {
            ui.weak(format!("{} farther boxes are left out.", self.left_out));
        }
    }
}

/// Returns the status of a world's root, of the children of its opened nodes, and of as much of one
/// level beneath its proxies as is in memory.
fn statuses(forest: &Forest, NodeSets { opened, proxies }: &NodeSets) -> Vec<(NodeId, NodeStatus)> {
    let (mut statuses, mut reached) = (Vec::new(), vec![(NodeId(0), 0)]);
    while let Some((node, depth)) = reached.pop() {
        let status = if opened.contains(&node) {
            reached.extend(forest.children(node).map(|child| (child, depth + 1)));
            NodeStatus::Opened
        } else if proxies.contains(&node) {
            statuses.extend(forest.children(node).map(|child| (child, NodeStatus::Covered)));
            NodeStatus::Proxy(depth)
        } else {
            NodeStatus::Culled
        };
        statuses.push((node, status));
    }
    statuses
}

#[test]
fn each_node_is_opened_shown_as_a_proxy_covered_by_one_or_culled() {
    use farfield_core::glam::DVec3;
    use farfield_core::select::{Node, SelectOptions, Selector};
    use farfield_core::{Bounds, Placement};

    let at = |parent: u32, z: f64| {
        let centre = DVec3::Z * z;
        Node::new(Some(NodeId(parent)), Bounds { min: centre - 1.0, max: centre + 1.0 }, 0.1)
    };
    // The root has a near child, a far one with a child, and one behind the camera with a child.
    let root = Node::new(None, Bounds::EMPTY, 100.0);
    let nodes = [root, at(0, -9.0), at(0, -900.0), at(2, -900.0), at(0, 9.0), at(4, 9.0)];
    let (forest, mut selector) = (Forest::new(&nodes).unwrap(), Selector::new());
    let views = [View::camera(&Camera::looking_at(DVec3::ZERO, DVec3::NEG_Z, [800, 600].into()))];
    let (jobs, options) = (farfield_jobs::Jobs::new(1), SelectOptions::default());
    let cut = selector.select(&jobs, &forest, &Placement::default(), &views, &options).unwrap();
    let sets = NodeSets { opened: cut.opened().collect(), proxies: cut.proxies().collect() };
    let mut found = statuses(&forest, &sets);
    found.sort();
    let expected = [
        NodeStatus::Opened,
        NodeStatus::Opened,
        NodeStatus::Proxy(1),
        NodeStatus::Covered,
        NodeStatus::Culled,
    ];
    assert_eq!(found, Vec::from_iter((0..).map(NodeId).zip(expected)));
}
