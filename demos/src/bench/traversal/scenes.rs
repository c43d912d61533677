//! The forests that are measured, and the cameras that fly through them.

use std::f64::consts::TAU;
use std::path::Path;

use anyhow::{Context, ensure};
use farfield_bake::{PartitionOptions, partition};
use farfield_core::file::World;
use farfield_core::glam::{DVec3, UVec2};
use farfield_core::select::{Forest, Node, SelectOptions};
use farfield_core::{Bounds, Camera, NodeId};

/// The number of nodes in the standard forest of 2,048 trees.
pub(in crate::bench) const STANDARD_NODES: usize = 2048 * TREE_NODES;

/// A full octree of four levels.
const TREE_NODES: usize = 1 + 8 + 64 + 512;
const TREE_METRES: f64 = 64.0;

/// A proxy's error, as a share of its side. With it, `forest` tests about 110,000 nodes.
const ERROR_PER_SIDE: f64 = 0.08;

/// The selection bias of `forest-dense`, with which it tests about 560,000 nodes.
const DENSE_BIAS: f32 = 2.74;

/// The deepest world that is measured, since the recursive baseline needs stack for every level.
const MAX_LEVELS: u32 = 1000;

pub(super) const FRAMES_A_SECOND: f64 = 60.0;
pub(super) const DRIVE_METRES_A_SECOND: f64 = 30.0;
pub(super) const DRIVE_DEGREES_A_SECOND: f64 = 20.0;

/// The frames of a quarter turn of the drive. The field is symmetric, so the rest of the circle
/// would show much the same.
pub(in crate::bench) const DRIVE_FRAMES: usize =
    (90.0 / DRIVE_DEGREES_A_SECOND * FRAMES_A_SECOND) as usize;

/// The path of a camera.
#[derive(Clone, Copy)]
pub(in crate::bench) enum Route {
    /// Circles from a point at 60 m/s, and looks from side to side.
    Circle { centre: DVec3, radius: f64 },
    /// Looks where it goes, and turns from -Z to +X, which it faces at `end`.
    Drive { end: DVec3 },
}

/// A field of octrees, and two ways to see it.
pub(in crate::bench) struct Field {
    pub(in crate::bench) nodes: Vec<Node>,
    /// A route that looks at the field from outside its edge.
    pub(in crate::bench) circle: Route,
    /// A route above the field's middle.
    pub(in crate::bench) drive: Route,
    /// The field's width divided by that of the standard field.
    pub(in crate::bench) scale: f64,
}

impl Route {
    pub(in crate::bench) fn camera(self, frame: usize) -> Camera {
        let (eye, forward) = match self {
            Self::Circle { centre, radius } => {
                let (sin, cos) = (frame as f64 / radius.max(60.0)).sin_cos();
                let glance = 0.1 * (frame as f64 * TAU / 120.0).sin();
                (centre + DVec3::new(sin, 0.0, cos - 1.0) * radius, DVec3::new(glance, -0.2, -1.0))
            }
            Self::Drive { end } => {
                let turn = DRIVE_DEGREES_A_SECOND.to_radians();
                let (sin, cos) = (turn * frame as f64 / FRAMES_A_SECOND).sin_cos();
                let radius = DRIVE_METRES_A_SECOND / turn;
                (end + DVec3::new(-cos, 0.0, 1.0 - sin) * radius, DVec3::new(sin, -0.2, -cos))
            }
        };
        Camera::looking_at(eye, eye + forward, UVec2::new(1920, 1080))
    }
}

pub(super) struct Scene {
    pub(super) forest: Forest,
    pub(super) route: Route,
    pub(super) options: SelectOptions,
}

impl Scene {
    /// About `nodes` nodes in a field of octrees, and `behind` times as many behind the camera.
    /// Camera and bias grow with the field, so the share of it that is tested stays the same.
    pub(super) fn forest(nodes: usize, behind: usize, dense: bool) -> anyhow::Result<Self> {
        let Field { nodes, circle: route, scale, .. } = octrees(nodes, behind);
        let mut options = SelectOptions::default();
        options.bias = scale as f32 * if dense { DENSE_BIAS } else { 1.0 };
        Ok(Self { forest: Forest::new(&nodes)?, route, options })
    }

    /// The scene of [`forest`](Self::forest), seen from the drive route.
    pub(super) fn drive(nodes: usize) -> anyhow::Result<Self> {
        let Field { nodes, drive: route, scale, .. } = octrees(nodes, 0);
        let mut options = SelectOptions::default();
        options.bias = scale as f32;
        Ok(Self { forest: Forest::new(&nodes)?, route, options })
    }

    /// About `nodes` nodes that the baker's partitioner makes of districts of uneven density.
    pub(super) fn city(nodes: usize) -> anyhow::Result<Self> {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut point = || DVec3::new(rng.f64() - rng.f64(), 0.0, rng.f64() - rng.f64());
        let (count, mut boxes) = (nodes * 5 / 2, Vec::new());
        let half_side = 12.0 * (count as f64).sqrt();
        while boxes.len() < count {
            let (centre, spread) = (point() * half_side, 150.0 + 600.0 * point().x.abs());
            for _ in 0..(count - boxes.len()).min(2000) {
                let (min, shape) = (centre + point() * spread, point().abs().powf(3.0));
                let size = 1.0 + DVec3::new(shape.x, 2.0 * shape.z, shape.x) * 40.0;
                boxes.push(Bounds { min, max: min + size });
            }
        }
        let mut cells = PartitionOptions::default();
        cells.cell_objects = 8;
        let node = |cell: farfield_bake::Cell| {
            let side = cell.bounds.size().max_element() * (1.0 + 0.5 * point().x);
            Node::new(cell.parent, cell.bounds, (side * ERROR_PER_SIDE) as f32)
        };
        let nodes = Vec::from_iter(partition(&boxes, &cells).into_iter().map(node));
        let route = Route::Circle { centre: DVec3::new(0.0, 30.0, half_side / 4.0), radius: 200.0 };
        Ok(Self { forest: Forest::new(&nodes)?, route, options: SelectOptions::default() })
    }

    /// The user's own world, from just above its roofs.
    pub(super) fn world(path: &Path) -> anyhow::Result<Self> {
        let read = || {
            let world = World::open(path)?;
            ensure!(world.info().levels <= MAX_LEVELS, "it is over {MAX_LEVELS} levels deep");
            let (bounds, forest) = (world.info().bounds, Forest::read(&world)?);
            let radius = bounds.size().max_element() / 4.0;
            let centre = bounds.centre().with_y(bounds.max.y) + DVec3::Z * radius;
            Ok(Self {
                forest,
                route: Route::Circle { centre, radius },
                options: SelectOptions::default(),
            })
        };
        read().with_context(|| format!("cannot measure {}", path.display()))
    }
}

/// The field of [`Scene::forest`].
pub(in crate::bench) fn octrees(nodes: usize, behind: usize) -> Field {
    let trees = (nodes / TREE_NODES).max(1);
    let scale = (trees as f64 / 2048.0).sqrt();
    let columns = (64.0 * scale).round() as usize;
    let mut nodes = Vec::with_capacity(trees * (1 + behind) * TREE_NODES);
    for tree in 0..trees * (1 + behind) {
        let x = (tree % columns) as f64 - columns as f64 / 2.0;
        let row = (tree / columns) as f64;
        let z = if tree < trees { -1.0 - row } else { row };
        grow(&mut nodes, DVec3::new(x, 0.0, z) * TREE_METRES);
    }
    let centre = DVec3::new(0.0, TREE_METRES + 100.0 * scale, 100.0 * scale);
    let end = centre.with_z(trees.div_ceil(columns) as f64 * -TREE_METRES / 2.0);
    let circle = Route::Circle { centre, radius: 200.0 * scale };
    Field { nodes, circle, drive: Route::Drive { end }, scale }
}

/// Adds one tree in level order. Its leaves are exact, and never open.
fn grow(nodes: &mut Vec<Node>, corner: DVec3) {
    let cube = |parent, min: DVec3, side: f64| {
        let error = if side > TREE_METRES / 8.0 { side * ERROR_PER_SIDE } else { 0.0 };
        Node::new(parent, Bounds { min, max: min + side }, error as f32)
    };
    let root = nodes.len();
    nodes.push(cube(None, corner, TREE_METRES));
    for child in 0..TREE_NODES - 1 {
        let parent = root + child / 8;
        let (min, side) = (nodes[parent].bounds.min, nodes[parent].bounds.size().x / 2.0);
        let octant = DVec3::from([2, 1, 4].map(|bit| f64::from(child & bit != 0)));
        nodes.push(cube(Some(NodeId(parent as u32)), min + octant * side, side));
    }
}

#[cfg(test)]
mod tests {
    use farfield_core::Placement;
    use farfield_core::select::{Selector, View};

    use super::*;

    #[test]
    fn the_drive_keeps_its_speed_its_turn_and_the_forest_in_view() {
        for trees in [1, 20, 200] {
            let Scene { forest, route, options } = Scene::drive(trees * TREE_NODES).unwrap();
            let (jobs, mut selector) = (farfield_jobs::Jobs::new(1), Selector::new());
            for frame in 0..DRIVE_FRAMES {
                let [now, next] = [frame, frame + 1].map(|frame| route.camera(frame));
                assert!((now.eye.distance(next.eye) - 0.5).abs() < 1e-4);
                let [from, to] = [now, next].map(|camera| camera.forward().with_y(0.0).normalize());
                assert!((from.distance(to).to_degrees() - 1.0 / 3.0).abs() < 1e-3);

                let views = [View::camera(&now)];
                let cut = selector.select(&jobs, &forest, &Placement::default(), &views, &options);
                assert!(cut.unwrap().stats().proxies as usize >= trees, "{trees} trees, {frame}");
            }
        }
    }
}
