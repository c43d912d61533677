//! The priorities of nodes and mipmaps, which set the order of loading and of eviction.

use std::cmp::{Ordering, Reverse};
use std::f32::consts::FRAC_PI_2;

use farfield_jobs::Jobs;
use glam::{DVec3, Vec2, Vec3};

use super::residency::Worlds;
use super::world::Node;
use super::{AssetKey, PriorityWeights, WorldId};
use crate::select::{Placements, SelectOptions};
use crate::{AssetId, Bounds, Camera, NodeId, Placement, PlacementId, Projection};

/// Ranking fewer nodes than this takes less time than handing them to another thread.
const MIN_BATCH: usize = 64;

/// Distances shorter than this, in metres, count as this distance.
const NEAREST: f32 = 0.5;

/// A node with its priority. Ties are broken by id, so that every run gives the same order.
#[derive(Clone, Copy, Debug)]
pub(super) struct Ranked {
    pub(super) priority: f32,
    pub(super) world: WorldId,
    pub(super) node: NodeId,
    /// The placement in which the node has this priority.
    pub(super) placement: Option<PlacementId>,
    /// The width of the node on screen, in pixels.
    pub(super) pixels: f32,
    /// With `Some`, the priority is not the node's, but that of a mipmap which the node needs.
    pub(super) mipmap: Option<RankedMipmap>,
}

/// A mipmap of a streamed texture.
#[derive(Clone, Copy, Debug)]
pub(super) struct RankedMipmap {
    pub(super) texture: AssetId,
    pub(super) mip: u32,
    /// The width of a texel in pixels, without this mipmap.
    pub(super) error: f32,
    /// The largest mipmap of the texture that is needed.
    pub(super) needed: u32,
}

impl Ranked {
    /// A node in one of its placements, whose priority [`Ranking::rank`] will fill in.
    pub(super) fn unranked(world: WorldId, node: NodeId, placement: Option<PlacementId>) -> Self {
        Self { priority: 0.0, world, node, placement, pixels: 0.0, mipmap: None }
    }

    /// The texture and its mipmap, if that is what is ranked.
    pub(super) fn texture_mip(&self) -> Option<(AssetKey, u32)> {
        self.mipmap.map(|it| (AssetKey { world: self.world, asset: it.texture }, it.mip))
    }

    /// What is ranked. A node comes before its mipmaps, and a smaller mipmap before a larger one.
    fn id(&self) -> (WorldId, NodeId, Option<(Reverse<u32>, AssetId)>) {
        (self.world, self.node, self.mipmap.map(|it| (Reverse(it.mip), it.texture)))
    }

    /// Sorts the most important node first. At equal priority a parent comes before its child,
    /// because its id is lower.
    pub(super) fn best_first(a: &Self, b: &Self) -> Ordering {
        b.priority.total_cmp(&a.priority).then_with(|| a.id().cmp(&b.id()))
    }
}

/// A camera, and its velocity in metres a second.
#[derive(Clone, Copy, Debug)]
pub(super) struct Observer {
    pub(super) camera: Camera,
    pub(super) velocity: Vec3,
    /// The view as a cone, from its axis to its corners. An orthographic view is a cylinder, with
    /// a radius and no angle.
    half_angle: f32,
    view_radius: f32,
    /// The pixels that a metre covers at a distance of one metre, or in an orthographic view at any.
    pixels_per_metre: f32,
}

/// A node as one observer sees it. Lengths are in metres, with the placement applied.
struct NodeInView {
    /// The vector from the eye to the centre of the node.
    offset: Vec3,
    radius: f32,
    /// The distance from the eye to the nearest point of the node.
    distance: f32,
    /// The distance that decides whether the node opens. It is 1 for an orthographic camera.
    detail_distance: f32,
    open_within: f32,
}

impl Observer {
    pub(super) fn new(camera: Camera, velocity: Vec3) -> Self {
        let viewport = camera.viewport.as_vec2();
        let half_diagonal = Vec2::new(viewport.x / viewport.y, 1.0).length();
        let (half_angle, view_radius, height) = match camera.projection {
            Projection::Perspective { fov_y, .. } => {
                (((fov_y * 0.5).tan() * half_diagonal).atan(), 0.0, 2.0 * (fov_y * 0.5).tan())
            }
            Projection::Orthographic { height, .. } => (0.0, height * 0.5 * half_diagonal, height),
        };
        Self { camera, velocity, half_angle, view_radius, pixels_per_metre: viewport.y / height }
    }

    /// The eye, in the space of a placement's world.
    fn eye_in(&self, placement: &Placement) -> DVec3 {
        let to_local = placement.rotation.as_dquat().inverse();
        to_local * (self.camera.eye - placement.translation) / f64::from(placement.scale)
    }

    /// The most pixels that a length of 1 in a placement's world covers, within a box.
    pub(super) fn pixels_per_unit(&self, placement: &Placement, bounds: Bounds) -> f32 {
        match self.camera.projection {
            Projection::Perspective { .. } => {
                self.pixels_per_metre / bounds.distance_to(self.eye_in(placement)) as f32
            }
            Projection::Orthographic { .. } => self.pixels_per_metre * placement.scale,
        }
    }

    /// The width of a node on screen, up to that of the picture.
    fn pixels(&self, seen: &NodeInView) -> f32 {
        let pixels = 2.0 * seen.radius * self.pixels_per_metre / seen.detail_distance;
        pixels.min(self.camera.viewport.max_element() as f32)
    }

    fn measure(&self, placement: &Placement, node: &Node, select: &SelectOptions) -> NodeInView {
        let (bounds, eye) = (node.info.bounds(), self.eye_in(placement));
        let distance = bounds.distance_to(eye) as f32 * placement.scale;
        let perspective = matches!(self.camera.projection, Projection::Perspective { .. });
        NodeInView {
            offset: placement.rotation * (bounds.centre() - eye).as_vec3() * placement.scale,
            radius: bounds.size().length() as f32 * 0.5 * placement.scale,
            distance,
            detail_distance: if perspective { distance } else { 1.0 },
            open_within: select.open_distance(&self.camera, &node.info) * placement.scale,
        }
    }

    /// The angle by which the node's bounding sphere misses the cone around the view.
    fn angle_outside(&self, seen: &NodeInView) -> f32 {
        let NodeInView { offset, radius, .. } = *seen;
        let (range, ahead) = (offset.length(), offset.dot(self.camera.orientation * Vec3::NEG_Z));
        if range <= radius {
            return 0.0;
        }
        let to_centre = (ahead / range).clamp(-1.0, 1.0).acos();
        (to_centre - ((radius + self.view_radius) / range).min(1.0).asin() - self.half_angle)
            .max(0.0)
    }

    /// The node's priority, as if its error on screen were at most `max_error`.
    fn priority(&self, seen: &NodeInView, max_error: f32, weights: &PriorityWeights) -> f32 {
        let distance = seen.distance.max(NEAREST);
        let error = (seen.open_within / seen.detail_distance.max(NEAREST)).min(max_error);
        let closing = self.velocity.dot(seen.offset.normalize_or_zero()) / distance;
        weights.error * error.clamp(1e-6, 1e6).log2()
            - weights.distance * distance.log2()
            - weights.angle * self.angle_outside(seen) / FRAC_PI_2
            + weights.motion * closing.clamp(-1.0, 1.0)
    }
}

/// Everything that a priority depends on, besides the node.
pub(super) struct Ranking<'a> {
    pub(super) jobs: &'a Jobs,
    pub(super) placements: &'a Placements,
    pub(super) observers: &'a [Observer],
    pub(super) select: SelectOptions,
    pub(super) weights: PriorityWeights,
}

impl Ranking<'_> {
    /// Computes the nodes' priorities in parallel, and sorts the list by world and id. A node that
    /// is listed for several placements keeps only its entry with the highest priority.
    #[track_caller]
    pub(super) fn rank(&self, worlds: &Worlds, nodes: &mut Vec<Ranked>) {
        self.jobs.with_min_batch(MIN_BATCH).for_each_mut(nodes, |_, ranked| {
            (ranked.priority, ranked.pixels) = self.priority_and_pixels(worlds, ranked);
        });
        nodes.sort_unstable_by(|a, b| a.id().cmp(&b.id()).then(b.priority.total_cmp(&a.priority)));
        nodes.dedup_by_key(|ranked| ranked.id());
    }

    fn priority_and_pixels(&self, worlds: &Worlds, ranked: &Ranked) -> (f32, f32) {
        let world = &worlds[&ranked.world];
        let node = &world.nodes[&ranked.node];
        let entry = ranked.placement.and_then(|id| self.placements.get(id));
        // A mipmap never matters more than the node that needs it, so it cannot evict that node.
        let max_error = ranked.mipmap.map_or(f32::INFINITY, |mipmap| mipmap.error);
        let placement = match (node.parent, entry) {
            (None, _) => return (f32::INFINITY, 0.0),
            (_, Some(entry)) if max_error > 0.0 => &entry.placement,
            _ => return (f32::NEG_INFINITY, 0.0),
        };
        // Full detail asks for every node, but the order should still follow their errors.
        let select = SelectOptions { full_detail: false, ..self.select };
        let by_observer = |by: &Observer| {
            let seen = by.measure(placement, node, &select);
            Vec2::new(by.priority(&seen, max_error, &self.weights), by.pixels(&seen))
        };
        let best = self.observers.iter().map(by_observer).reduce(Vec2::max).unwrap_or_default();
        (best.x - self.weights.depth * node.depth as f32 + world.priority_bias, best.y)
    }
}
