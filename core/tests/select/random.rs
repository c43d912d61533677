//! Seeded ragged forests, views and options.

use farfield_core::glam::{DVec3, Quat, UVec2, Vec3, Vec4};
use farfield_core::select::{Hysteresis, Metric, Node, Policy, SelectOptions, View};
use farfield_core::{Bounds, Camera, NodeId, Placement, Projection};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

pub(crate) struct Dice(TestRng);

impl Dice {
    pub(crate) fn new(seed: u64) -> Self {
        let seed = [seed, 1, 2, 3].map(u64::to_le_bytes).concat();
        Self(TestRng::from_seed(RngAlgorithm::ChaCha, &seed))
    }

    pub(crate) fn below(&mut self, end: usize) -> usize {
        self.0.next_u32() as usize % end
    }

    pub(crate) fn one_in(&mut self, cases: usize) -> bool {
        self.below(cases) == 0
    }

    pub(crate) fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    pub(crate) fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * (self.0.next_u32() as f32 / u32::MAX as f32)
    }

    pub(crate) fn point(&mut self, reach: f32) -> DVec3 {
        Vec3::from_array([(); 3].map(|()| self.between(-reach, reach))).as_dvec3()
    }

    pub(crate) fn rotation(&mut self) -> Quat {
        Quat::from_scaled_axis(self.point(2.0).as_vec3())
    }

    /// Nodes within about a kilometre of `middle`, in no order. Children may stick out of their
    /// parents and have more error, and some nodes have an exact proxy or none.
    pub(crate) fn nodes(&mut self, count: usize, middle: DVec3) -> Vec<Node> {
        let mut ids: Vec<u32> = (0..count as u32).collect();
        (1..count).for_each(|last| ids.swap(last, self.below(last + 1)));
        let mut nodes = vec![Node::new(None, Bounds::EMPTY, 0.0); count];
        let (roots, widest) = (self.pick(&[1, 3, 40]), self.pick(&[3, 4, 9, 90]));
        let has_layers = self.one_in(2);
        let mut places: Vec<(DVec3, f32)> = Vec::new();
        let mut parent = 0;
        for (made, id) in ids.iter().enumerate() {
            while parent + 1 < made && self.one_in(widest) {
                parent = (parent + 1 + self.below(2)).min(made - 1);
            }
            let (around, size) = if made < roots { (middle, 1000.0) } else { places[parent] };
            let (centre, size) = (around + self.point(size), size * self.between(0.3, 0.7));
            places.push((centre, size));
            let half = self.point(size).abs();
            let bounds = Bounds { min: centre - half, max: centre + half };
            let error = match self.below(50) {
                0 => 0.0,
                1 => f32::INFINITY,
                _ => size * self.between(0.01, 0.3),
            };
            let node = &mut nodes[*id as usize];
            *node = Node::new((made >= roots).then(|| NodeId(ids[parent])), bounds, error);
            node.object_error = self.pick(&[0.0, 0.05, 0.5, 2.0]);
            node.object_size = size.min(20.0);
            node.layers = if has_layers { self.pick(&[1, 1, 2, 3, 4]) } else { 1 };
        }
        nodes
    }

    /// Many ragged groups of 400 nodes, all around the origin.
    pub(crate) fn grove(&mut self, groups: usize) -> Vec<Node> {
        let mut nodes = Vec::new();
        for _ in 0..groups {
            let first = nodes.len() as u32;
            let renumber = |mut node: Node| {
                node.parent = node.parent.map(|parent| NodeId(first + parent.0));
                node
            };
            nodes.extend(self.nodes(400, DVec3::ZERO).into_iter().map(renumber));
        }
        nodes
    }

    /// Small ragged trees that lie apart, so that most are wholly inside or outside a view. Some
    /// hang from one root.
    pub(crate) fn villages(&mut self, middle: DVec3) -> Vec<Node> {
        let mut nodes = vec![Node::new(None, Bounds::around([middle]), 50.0)];
        for _ in 0..12 {
            let (root, above) = (NodeId(nodes.len() as u32), self.pick(&[None, Some(NodeId(0))]));
            nodes.push(Node::new(above, Bounds::EMPTY, 20.0));
            self.add_village(&mut nodes, 300, Some(root), middle);
        }
        nodes
    }

    /// Adds so many nodes beneath `root`, close together somewhere around `middle`.
    pub(crate) fn add_village(
        &mut self,
        nodes: &mut Vec<Node>,
        count: usize,
        root: Option<NodeId>,
        middle: DVec3,
    ) {
        let (first, centre) = (nodes.len() as u32, middle + self.point(1200.0));
        nodes.extend(self.nodes(count, DVec3::ZERO).into_iter().map(|mut node| {
            node.parent = node.parent.map(|parent| NodeId(first + parent.0)).or(root);
            node.bounds =
                Bounds::around([node.bounds.min, node.bounds.max].map(|it| centre + it * 0.05));
            node.error *= 0.1;
            node
        }));
    }

    pub(crate) fn camera(&mut self, middle: DVec3) -> Camera {
        let viewport = self.pick(&[UVec2::new(1920, 1080), UVec2::new(300, 700)]);
        let (eye, target) = (middle + self.point(1500.0), middle + self.point(500.0));
        let mut camera = Camera::looking_at(eye, target, viewport);
        camera.projection = if self.one_in(4) {
            Projection::Orthographic { height: self.between(50.0, 4000.0), near: -9.0, far: 2500.0 }
        } else {
            Projection::Perspective { fov_y: self.between(0.3, 2.5), near: self.between(0.1, 30.0) }
        };
        camera.layers = self.pick(&[u32::MAX, u32::MAX, 1, 6]);
        camera
    }

    pub(crate) fn shadow(&mut self, middle: DVec3) -> View {
        let count = self.below(7);
        let plane = |_| self.point(3.0).as_vec3().extend(self.between(-200.0, 3000.0));
        let planes: Vec<Vec4> = (0..count).map(plane).collect();
        View::shadow(middle + self.point(500.0), &planes, self.pick(&[u32::MAX, 2]))
    }

    /// A placement that leaves `middle` about where it is.
    pub(crate) fn placement(&mut self, middle: DVec3) -> Placement {
        if self.one_in(2) {
            return Placement::default();
        }
        let (rotation, scale) = (self.rotation(), self.between(0.3, 3.0));
        let turned = Placement { rotation, scale, ..Placement::default() };
        let translation = middle + self.point(300.0) - turned.to_affine().transform_point3(middle);
        Placement { translation, ..turned }
    }

    pub(crate) fn options(&mut self) -> SelectOptions {
        let mut options = SelectOptions::default();
        if self.one_in(3) {
            options.metric = Metric::RelativeHeight { fraction: self.between(0.005, 0.1) };
        }
        options.policy = self.pick(&[Policy::TopDown, Policy::TopDown, Policy::BottomUp]);
        options.hysteresis = self.pick(&[Hysteresis::Fraction(0.3), Hysteresis::Metres(150.0)]);
        options.bias = self.between(0.2, 3.0);
        options.cull_fraction = self.pick(&[0.0, 0.001, 0.4]);
        options.list_ids = self.one_in(2);
        options.full_detail = self.one_in(10);
        options
    }
}

pub(crate) fn corners(bounds: Bounds, placement: &Placement) -> [DVec3; 8] {
    std::array::from_fn(|corner| {
        let side = DVec3::from([1, 2, 4].map(|bit| f64::from(corner & bit != 0)));
        placement.to_affine().transform_point3(bounds.min + bounds.size() * side)
    })
}

/// Whether a point is in a camera's picture.
pub(crate) fn sees(camera: &Camera, point: DVec3) -> bool {
    margins(camera, point).iter().all(|&margin| margin > 0.01)
}

/// False if all corners are beyond the same edge of a camera's picture.
pub(crate) fn may_see(camera: &Camera, corners: [DVec3; 8]) -> bool {
    (0..6).all(|edge| corners.iter().any(|&corner| margins(camera, corner)[edge] > -0.01))
}

/// How far a point is within each edge, by projecting it.
fn margins(camera: &Camera, point: DVec3) -> [f32; 6] {
    let Vec3 { x, y, z } = camera.orientation.inverse() * (point - camera.eye).as_vec3();
    let (top, near, far) = match camera.projection {
        Projection::Perspective { fov_y, near } => (-z * (fov_y / 2.0).tan(), near, f32::MAX),
        Projection::Orthographic { height, near, far } => (height / 2.0, near, far),
    };
    let right = top * camera.aspect();
    [right - x, right + x, top - y, top + y, -z - near, far + z]
}
