//! A bounding volume hierarchy, for casting rays at a surface and measuring distances to it.

use std::ops::Mul;

use glam::{Vec3, Vec3A, Vec4};

use super::Surface;
use super::wide::{Intersections, Triangles, Vec3x4};

/// Runs of more triangles than this split at their median, which is quicker to find than the best
/// place.
const MAX_SWEPT: usize = 256;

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
    pub(crate) barycentrics: Vec3,
    pub(crate) distance: f32,
    pub(crate) from_front: bool,
}

/// A bounding volume hierarchy with four children to a node and four triangles to a leaf, so that
/// each takes one SIMD test.
pub(crate) struct Bvh {
    nodes: Vec<Node>,
    leaves: Vec<Leaf>,
    root: Child,
}

#[derive(Clone, Copy)]
enum Child {
    None,
    Node(u32),
    Leaf(u32),
}

struct Node {
    min: Vec3x4,
    max: Vec3x4,
    children: [Child; 4],
}

/// Four triangles. A leaf with fewer repeats them.
struct Leaf {
    triangles: Triangles,
    corners: [[u32; 3]; 4],
}

/// A triangle while the hierarchy is built.
#[derive(Clone, Copy)]
struct Item {
    min: Vec3A,
    max: Vec3A,
    corners: [u32; 3],
}

impl Bvh {
    pub(crate) fn new(surface: &Surface) -> Self {
        let item = |&corners: &[u32; 3]| {
            let [a, b, c] = surface.points(corners).map(Vec3A::from);
            Item { min: a.min(b).min(c), max: a.max(b).max(c), corners }
        };
        let mut bvh = Self { nodes: Vec::new(), leaves: Vec::new(), root: Child::None };
        bvh.root = bvh.build(&mut Vec::from_iter(surface.triangles.iter().map(item)), surface);
        bvh
    }

    /// The nearest hit that `stops` the ray.
    pub(crate) fn cast(&self, ray: Ray, stops: impl Fn(&Hit) -> bool) -> Option<Hit> {
        self.cast_within(ray, f32::INFINITY, stops)
    }

    /// Like [`cast`](Self::cast), no farther than `reach`.
    pub(crate) fn cast_within(
        &self,
        ray: Ray,
        reach: f32,
        stops: impl Fn(&Hit) -> bool,
    ) -> Option<Hit> {
        self.cast_until(ray, reach, 0.0, stops)
    }

    /// Whether the ray meets anything.
    pub(crate) fn blocks(&self, ray: Ray) -> bool {
        self.cast_until(ray, f32::INFINITY, f32::MAX, |_| true).is_some()
    }

    /// The distance from the farthest of the points to the surface, or `at_least` if that is more.
    pub(crate) fn farthest(&self, points: impl IntoIterator<Item = Vec3>, at_least: f32) -> f32 {
        let farther = |most: f32, point: Vec3| {
            let point = Vec3x4::splat(point);
            let to_boxes = |node: &Node| {
                let gap = point - point.zip(node.min, Vec4::max).zip(node.max, Vec4::min);
                gap.dot(gap)
            };
            let mut nearer = |leaf: &Leaf, best: f32| {
                best.min(leaf.triangles.distance_squared(point).min_element())
            };
            // For most points the search ends early, at a triangle that is nearer than the farthest
            // distance so far.
            most.max(self.search(self.root, f32::INFINITY, most, &to_boxes, &mut nearer))
        };
        points.into_iter().fold(at_least * at_least, farther).sqrt()
    }

    fn cast_until(
        &self,
        ray: Ray,
        reach: f32,
        enough: f32,
        stops: impl Fn(&Hit) -> bool,
    ) -> Option<Hit> {
        let [origin, direction, inverse] =
            [ray.origin, ray.direction, ray.direction.recip()].map(Vec3x4::splat);
        let entries = |node: &Node| {
            let (low, high) = (
                (node.min - origin).zip(inverse, Vec4::mul),
                (node.max - origin).zip(inverse, Vec4::mul),
            );
            let (Vec3x4([x, y, z]), Vec3x4([u, v, w])) =
                (low.zip(high, Vec4::min), low.zip(high, Vec4::max));
            let entry = x.max(y).max(z).max(Vec4::ZERO);
            Vec4::select(entry.cmple(u.min(v).min(w) * 1.000_01), entry, Vec4::INFINITY)
        };
        let mut nearest = None;
        let mut nearer = |leaf: &Leaf, mut best: f32| {
            let Intersections { distance, barycentrics: [u, v], facing } =
                leaf.triangles.intersect(origin, direction);
            for lane in lanes(distance, best) {
                let barycentrics = Vec3::new(1.0 - u[lane] - v[lane], u[lane], v[lane]);
                let hit = Hit {
                    triangle: leaf.corners[lane],
                    barycentrics,
                    distance: distance[lane],
                    from_front: facing[lane] > 0.0,
                };
                if hit.distance < best && stops(&hit) {
                    (best, nearest) = (hit.distance, Some(hit));
                }
            }
            best
        };
        self.search(self.root, reach, enough, &entries, &mut nearer);
        nearest
    }

    /// Visits the leaves whose `bound` is less than `best`, the nearest first, and lets `improve`
    /// lower `best`. Stops once `best` is at most `enough`.
    fn search(
        &self,
        child: Child,
        mut best: f32,
        enough: f32,
        bound: &impl Fn(&Node) -> Vec4,
        improve: &mut impl FnMut(&Leaf, f32) -> f32,
    ) -> f32 {
        let node = match child {
            Child::None => return best,
            Child::Leaf(leaf) => return improve(&self.leaves[leaf as usize], best),
            Child::Node(node) => &self.nodes[node as usize],
        };
        let mut bounds = bound(node);
        while let Some(lane) =
            lanes(bounds, best).reduce(|a, b| if bounds[b] < bounds[a] { b } else { a })
        {
            best = self.search(node.children[lane], best, enough, bound, improve);
            bounds[lane] = f32::INFINITY;
            if best <= enough {
                break;
            }
        }
        best
    }

    fn build(&mut self, items: &mut [Item], surface: &Surface) -> Child {
        if items.is_empty() {
            Child::None
        } else if items.len() <= 4 {
            let corners = [0, 1, 2, 3].map(|lane| items[lane % items.len()].corners);
            let points = [0, 1, 2].map(|corner| {
                Vec3x4::new(corners.map(|triangle| surface.points(triangle)[corner]))
            });
            self.leaves.push(Leaf { triangles: Triangles(points), corners });
            Child::Leaf(self.leaves.len() as u32 - 1)
        } else {
            let [[a, b], [c, d]] = split(items).map(split);
            let boxes = [&a, &b, &c, &d].map(|part| part.iter().copied().reduce(Item::union));
            // An absent child is a point far away.
            let min = Vec3x4::new(boxes.map(|all| all.map_or(Vec3::MAX, |all| all.min.into())));
            let max = Vec3x4::new(boxes.map(|all| all.map_or(Vec3::MAX, |all| all.max.into())));
            let children = [a, b, c, d].map(|part| self.build(part, surface));
            self.nodes.push(Node { min, max, children });
            Child::Node(self.nodes.len() as u32 - 1)
        }
    }
}

/// The indices of the SIMD lanes whose value is less than `limit`.
fn lanes(values: Vec4, limit: f32) -> impl Iterator<Item = usize> {
    let mut mask = values.cmplt(Vec4::splat(limit)).bitmask();
    std::iter::from_fn(move || {
        let lane = (mask != 0).then_some(mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// Splits items in two, so that the first part is a whole number of leaves. Items that fit in one
/// leaf all go to the first part.
fn split(items: &mut [Item]) -> [&mut [Item]; 2] {
    let centres = items.iter().map(|item| item.min + item.max);
    let (min, max) = centres
        .fold((Vec3A::MAX, Vec3A::MIN), |(min, max), centre| (min.min(centre), max.max(centre)));
    let (axis, count) = ((max - min).max_position(), items.len());
    let order =
        |a: &Item, b: &Item| (a.min[axis] + a.max[axis]).total_cmp(&(b.min[axis] + b.max[axis]));
    let mut pivot = (count / 2).next_multiple_of(4).min(count);
    if count > MAX_SWEPT {
        items.select_nth_unstable_by(pivot, order);
    } else if count > 4 {
        // The surface area heuristic (MacDonald and Booth 1990).
        items.sort_unstable_by(order);
        let (before, after) = (areas(items.iter()), areas(items.iter().rev()));
        let cost = |&pivot: &usize| {
            before[pivot - 1] * pivot as f32 + after[count - pivot - 1] * (count - pivot) as f32
        };
        pivot = (4..count)
            .step_by(4)
            .fold(pivot, |best, other| if cost(&other) < cost(&best) { other } else { best });
    } else {
        pivot = count;
    }
    items.split_at_mut(pivot).into()
}

/// Half the surface of the box around the first item, the first two, and so on.
fn areas<'a>(items: impl Iterator<Item = &'a Item>) -> Vec<f32> {
    let grow = |all: &mut Option<Item>, &item: &Item| {
        let all = all.insert(all.map_or(item, |all| all.union(item)));
        let size = all.max - all.min;
        Some(size.x * size.y + size.y * size.z + size.z * size.x)
    };
    items.scan(None, grow).collect()
}

impl Item {
    fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max), ..self }
    }
}

impl Surface {
    /// The corners, and the middles of the edges and triangles.
    pub(crate) fn sample_points(&self) -> impl Iterator<Item = Vec3> {
        let middles = self.triangles.iter().flat_map(|&triangle| {
            let [a, b, c] = self.points(triangle);
            [(a + b + c) / 3.0, a.midpoint(b), b.midpoint(c), c.midpoint(a)]
        });
        middles.chain(self.corners.iter().map(|corner| corner.position))
    }
}
