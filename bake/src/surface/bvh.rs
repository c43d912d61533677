//! A bounding volume hierarchy, for casting rays at a surface and measuring distances to it.

use glam::{Vec3, Vec3A};

use super::Surface;

const LEAF_TRIANGLES: usize = 4;

/// Nodes split at their median, so this is deep enough for any surface.
const MAX_DEPTH: usize = 32;

#[derive(Clone, Copy)]
pub(crate) struct Ray {
    pub(crate) origin: Vec3,
    pub(crate) direction: Vec3,
}

/// Where a ray meets a triangle.
#[derive(Clone, Copy)]
pub(crate) struct Hit {
    pub(crate) triangle: [u32; 3],
    /// Barycentric coordinates.
    pub(crate) shares: Vec3,
    pub(crate) distance: f32,
    pub(crate) from_front: bool,
}

#[derive(Clone, Copy)]
struct Node {
    min: Vec3A,
    max: Vec3A,
    /// The first of two children, or of a leaf's triangles.
    first: u32,
    /// Zero for a node with children.
    triangles: u32,
}

struct Triangle {
    points: [Vec3A; 3],
    corners: [u32; 3],
}

pub(crate) struct Bvh {
    nodes: Vec<Node>,
    triangles: Vec<Triangle>,
}

impl Bvh {
    pub(crate) fn new(surface: &Surface) -> Self {
        let triangle = |&corners: &[u32; 3]| Triangle {
            points: surface.points(corners).map(Vec3A::from),
            corners,
        };
        let mut triangles = Vec::from_iter(surface.triangles.iter().map(triangle));
        let mut nodes = Vec::from_iter((!triangles.is_empty()).then(|| Node::leaf(&triangles, 0)));
        let mut next = 0;
        while let Some(&node) = nodes.get(next) {
            let held = &mut triangles[node.first as usize..][..node.triangles as usize];
            if held.len() > LEAF_TRIANGLES {
                let (axis, middle) = ((node.max - node.min).max_position(), held.len() / 2);
                let key = |triangle: &Triangle| triangle.points.iter().sum::<Vec3A>()[axis];
                held.select_nth_unstable_by(middle, |a, b| key(a).total_cmp(&key(b)));
                nodes[next] = Node { first: nodes.len() as u32, triangles: 0, ..node };
                nodes.push(Node::leaf(&held[..middle], node.first));
                nodes.push(Node::leaf(&held[middle..], node.first + middle as u32));
            }
            next += 1;
        }
        Self { nodes, triangles }
    }

    /// The nearest hit that `stops` the ray.
    pub(crate) fn cast(&self, ray: Ray, stops: impl Fn(&Hit) -> bool) -> Option<Hit> {
        let (origin, direction) = (Vec3A::from(ray.origin), Vec3A::from(ray.direction));
        let (inverse, mut nearest) = (direction.recip(), None);
        let entry = |node: &Node| {
            let (low, high) = ((node.min - origin) * inverse, (node.max - origin) * inverse);
            let entry = low.min(high).max_element().max(0.0);
            if entry <= low.max(high).min_element() * 1.000_01 { entry } else { f32::INFINITY }
        };
        self.search(0.0, entry, |triangle, limit| {
            let hit = triangle
                .intersect(origin, direction)
                .filter(|hit| hit.distance < limit && stops(hit))?;
            nearest = Some(hit);
            Some(hit.distance)
        });
        nearest
    }

    /// The distance from the farthest of the points to the surface, or `at_least` if that is more.
    pub(crate) fn farthest(&self, points: impl IntoIterator<Item = Vec3>, at_least: f32) -> f32 {
        let farther = |most: f32, point: Vec3| {
            let point = Vec3A::from(point);
            let to_box = |node: &Node| point.distance_squared(point.max(node.min).min(node.max));
            // Most points soon find a triangle that is too near for them to matter.
            most.max(self.search(most, to_box, |triangle, limit| {
                Some(triangle.distance_squared(point)).filter(|&found| found < limit)
            }))
        };
        points.into_iter().fold(at_least * at_least, farther).sqrt()
    }

    /// The least value of any triangle, or the first one within `enough`. Near nodes come first.
    fn search(
        &self,
        enough: f32,
        bound: impl Fn(&Node) -> f32,
        mut improve: impl FnMut(&Triangle, f32) -> Option<f32>,
    ) -> f32 {
        let mut best = f32::INFINITY;
        let (mut stack, mut depth) = ([(0, 0.0); MAX_DEPTH], self.nodes.len().min(1));
        while depth > 0 && best > enough {
            depth -= 1;
            let (node, least) = (&self.nodes[stack[depth].0], stack[depth].1);
            let first = node.first as usize;
            if least >= best {
                continue;
            } else if node.triangles > 0 {
                for triangle in &self.triangles[first..][..node.triangles as usize] {
                    best = improve(triangle, best).unwrap_or(best);
                }
            } else {
                let (a, b) = (
                    (first, bound(&self.nodes[first])),
                    (first + 1, bound(&self.nodes[first + 1])),
                );
                [stack[depth], stack[depth + 1]] = if a.1 < b.1 { [b, a] } else { [a, b] };
                depth += 2;
            }
        }
        best
    }
}

impl Node {
    fn leaf(triangles: &[Triangle], first: u32) -> Self {
        let points = triangles.iter().flat_map(|triangle| triangle.points);
        let (min, max) = points
            .fold((Vec3A::MAX, Vec3A::MIN), |(min, max), point| (min.min(point), max.max(point)));
        Self { min, max, first, triangles: triangles.len() as u32 }
    }
}

impl Triangle {
    /// Möller and Trumbore 1997.
    fn intersect(&self, origin: Vec3A, direction: Vec3A) -> Option<Hit> {
        let [a, b, c] = self.points;
        let (across, offset) = (direction.cross(c - a), origin - a);
        let (determinant, up) = ((b - a).dot(across), offset.cross(b - a));
        let [u, v, distance] = (Vec3A::new(offset.dot(across), direction.dot(up), (c - a).dot(up))
            / determinant)
            .into();
        let hit = Hit {
            triangle: self.corners,
            shares: Vec3::new(1.0 - u - v, u, v),
            distance,
            from_front: determinant > 0.0,
        };
        (u >= 0.0 && v >= 0.0 && u + v <= 1.0 && distance > 0.0).then_some(hit)
    }

    fn distance_squared(&self, point: Vec3A) -> f32 {
        let [a, b, c] = self.points;
        let (normal, edges) = ((b - a).cross(c - a).normalize_or_zero(), [(a, b), (b, c), (c, a)]);
        if edges.iter().all(|&(from, to)| (to - from).cross(point - from).dot(normal) > 0.0) {
            return (point - a).dot(normal).powi(2);
        }
        let to_edge = |(from, to): (Vec3A, Vec3A)| {
            let along =
                (point - from).dot(to - from) / to.distance_squared(from).max(f32::MIN_POSITIVE);
            point.distance_squared(from.lerp(to, along.clamp(0.0, 1.0)))
        };
        edges.into_iter().map(to_edge).fold(f32::INFINITY, f32::min)
    }
}

impl Surface {
    /// The corners, and the middles of the edges and triangles.
    pub(crate) fn landmarks(&self) -> impl Iterator<Item = Vec3> {
        let middles = self.triangles.iter().flat_map(|&triangle| {
            let [a, b, c] = self.points(triangle);
            [(a + b + c) / 3.0, a.midpoint(b), b.midpoint(c), c.midpoint(a)]
        });
        middles.chain(self.corners.iter().map(|corner| corner.position))
    }
}
