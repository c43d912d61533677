//! The boxes of the nodes that selection shows and hides, and the legend of their colours.

use std::collections::BTreeSet;

use egui::{Color32, RichText, Sense, Stroke, Ui, vec2};
use farfield_core::select::{Cut, CutStats, Forest, Selector, View};
use farfield_core::{Camera, NodeId};
use farfield_vk::Inspect;

use super::lines::Lines;
use super::style::{heading, rgb};
use crate::viewer::run::Run;

/// Of more boxes, the nearest are drawn.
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
enum Fate {
    /// Its parent stayed closed, and shows its proxy.
    Covered,
    /// Its parent opened, but the camera does not see it.
    Culled,
    Opened,
    /// At this many levels beneath the root.
    Proxy(u32),
}

/// The cut for the camera alone. The renderer's own also has what casts shadows into view.
#[derive(Default)]
pub(super) struct Nodes {
    pub(super) boxes: Boxes,
    selector: Selector,
    /// The boxes that the last frame had no room for.
    left_out: usize,
}

impl Nodes {
    /// Called in every frame, so that hysteresis has the same past as in the renderer.
    pub(super) fn select(&mut self, run: &Run, camera: &Camera) -> anyhow::Result<()> {
        let (world, options) = (run.world(), run.scene.streamer().select_options());
        let views = [View::camera(run.frozen.as_ref().unwrap_or(camera))];
        self.selector.select(run.jobs, world.forest(), world.placement(), &views, options)?;
        Ok(())
    }

    pub(super) fn stats(&self) -> CutStats {
        self.selector.cut().stats()
    }

    pub(super) fn draw(&mut self, lines: &Lines, run: &Run) {
        let (Boxes { shown, hidden }, forest) = (self.boxes, run.world().forest());
        self.left_out = 0;
        if !shown && !hidden {
            return;
        }
        let nodes = fates(forest, self.selector.cut()).into_iter();
        let nodes = nodes.filter(|&(_, fate)| if fate >= Fate::Opened { shown } else { hidden });
        let mut boxes =
            Vec::from_iter(nodes.filter_map(|(id, fate)| Some((forest.bounds(id)?, fate))));
        if boxes.len() > MOST_BOXES {
            boxes.sort_by_cached_key(|(bounds, _)| bounds.distance_to(lines.eye).to_bits());
            self.left_out = boxes.drain(MOST_BOXES..).len();
        }
        boxes.sort_by_key(|&(_, fate)| fate);
        for (bounds, fate) in boxes {
            let color = match fate {
                Fate::Covered => COVERED,
                Fate::Culled => CULLED,
                Fate::Opened => OPENED,
                Fate::Proxy(depth) => rgb(Inspect::level_color(Some(depth))),
            };
            lines.cuboid(bounds, Stroke::new(1.25, color));
        }
    }

    /// Of the colours that are in use.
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
                for depth in 1..run.show.world.info().levels {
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

/// A world's root, the children of its opened nodes, and as much of one level beneath its proxies
/// as is in memory.
fn fates(forest: &Forest, cut: &Cut) -> Vec<(NodeId, Fate)> {
    let (opened, proxies) = (BTreeSet::from_iter(cut.opened()), BTreeSet::from_iter(cut.proxies()));
    let (mut fates, mut reached) = (Vec::new(), vec![(NodeId(0), 0)]);
    while let Some((node, depth)) = reached.pop() {
        let fate = if opened.contains(&node) {
            reached.extend(forest.children(node).map(|child| (child, depth + 1)));
            Fate::Opened
        } else if proxies.contains(&node) {
            fates.extend(forest.children(node).map(|child| (child, Fate::Covered)));
            Fate::Proxy(depth)
        } else {
            Fate::Culled
        };
        fates.push((node, fate));
    }
    fates
}

#[test]
fn each_node_is_opened_shown_as_a_proxy_covered_by_one_or_culled() {
    use farfield_core::glam::DVec3;
    use farfield_core::select::{Node, SelectOptions};
    use farfield_core::{Bounds, Placement};

    let at = |parent: u32, z: f64| {
        let centre = DVec3::Z * z;
        Node::new(Some(NodeId(parent)), Bounds { min: centre - 1.0, max: centre + 1.0 }, 0.1)
    };
    // Near, far with a child, and behind with a child.
    let root = Node::new(None, Bounds::EMPTY, 100.0);
    let nodes = [root, at(0, -9.0), at(0, -900.0), at(2, -900.0), at(0, 9.0), at(4, 9.0)];
    let (forest, mut selector) = (Forest::new(&nodes).unwrap(), Selector::new());
    let views = [View::camera(&Camera::looking_at(DVec3::ZERO, DVec3::NEG_Z, [800, 600].into()))];
    let (jobs, options) = (farfield_jobs::Jobs::new(1), SelectOptions::default());
    let cut = selector.select(&jobs, &forest, &Placement::default(), &views, &options).unwrap();
    let mut found = fates(&forest, cut);
    found.sort();
    let expected = [Fate::Opened, Fate::Opened, Fate::Proxy(1), Fate::Covered, Fate::Culled];
    assert_eq!(found, Vec::from_iter((0..).map(NodeId).zip(expected)));
}
