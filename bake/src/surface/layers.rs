//! Layers just above a surface, such as windows on a wall or roads on terrain.
//!
//! The gap beneath such an *overlay* is far smaller than a LOD's error, so a simplified *base* would
//! cut through it. Simplified bases are therefore pushed beneath their source, and simplified
//! overlays above theirs. Any level of one then fits any level of the other.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

use super::crossings::Limit;
use super::{Bvh, Hit, Ray, Surface};

/// The gap beneath an overlay is at most this share of its size.
const MAX_GAP_SHARE: f32 = 1.0 / 8.0;

/// An overlay and its base face the same way, to within the angle of this cosine.
const MIN_PARALLEL: f32 = 0.9;

/// The points at which a surface is tested for a base beneath it.
pub(crate) const PROBES: usize = 4;

/// Triangles form an open sheet if their area, seen from one side, is this share of all of it.
const MIN_OPEN_SHARE: f32 = 0.5;

/// Corners are pushed this many times, since each push tilts the triangles around them.
const ROUNDS: usize = 3;

/// A push goes this many times as far as the points that were tested need, to clear those between.
const OVERSHOOT: f32 = 1.15;

/// Whether triangles with these area vectors mostly face one way, which a closed mesh cannot.
pub(crate) fn is_open_sheet(areas: impl Iterator<Item = Vec3> + Clone) -> bool {
    areas.clone().sum::<Vec3>().length() > areas.map(Vec3::length).sum::<f32>() * MIN_OPEN_SHARE
}

/// A surface's place among layers. It is the same at all corners of a connected part.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Layer(u32);

impl Layer {
    pub(crate) const BASE: Self = Self(1);
    pub(crate) const OVERLAY: Self = Self(2);
    /// Both at once, like a road with markings. It has no room to move either way.
    pub(crate) const MIDDLE: Self = Self(3);

    pub(crate) fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// The number of layers beneath, as far as it is known.
    pub(crate) fn height(self) -> u32 {
        match self {
            Self::MIDDLE => 1,
            Self::OVERLAY => 2,
            _ => 0,
        }
    }
}

/// A short ray from a surface towards what may be beneath it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Probe {
    pub(crate) ray: Ray,
    pub(crate) length: f32,
}

impl Probe {
    /// Probes from the middles of triangles, spread evenly over their area. `size` is that of the
    /// whole surface.
    pub(crate) fn spread_over(
        triangles: impl Iterator<Item = [Vec3; 3]> + Clone,
        size: f32,
    ) -> Vec<Self> {
        let cross = |[a, b, c]: [Vec3; 3]| (b - a).cross(c - a);
        let step = triangles.clone().map(|it| cross(it).length()).sum::<f32>() / PROBES as f32;
        let (mut probes, mut ahead) = (Vec::new(), step / 2.0);
        for points in triangles {
            let (normal, area) = cross(points).normalize_and_length();
            ahead -= area;
            while ahead < 0.0 && probes.len() < PROBES {
                let ray = Ray { origin: points.iter().sum::<Vec3>() / 3.0, direction: -normal };
                probes.push(Self { ray, length: size * MAX_GAP_SHARE });
                ahead += step;
            }
        }
        probes
    }

    pub(crate) fn bounds(&self) -> farfield_core::Bounds {
        let Ray { origin, direction } = self.ray;
        farfield_core::Bounds::around(
            [origin, origin + direction * self.length].map(Vec3::as_dvec3),
        )
    }

    /// Where the probe finds a base.
    pub(crate) fn cast(self, surface: &Surface, bvh: &Bvh) -> Option<Hit> {
        let is_base = |hit: &Hit| {
            let normal = surface.area_vector(hit.triangle).normalize_or_zero();
            hit.distance > self.length * 1e-4 && -normal.dot(self.ray.direction) > MIN_PARALLEL
        };
        bvh.cast_within(self.ray, self.length, is_base)
    }
}

impl Surface {
    /// The layer that all of the surface is in, if there is one.
    pub(crate) fn layer(&self) -> Layer {
        Layer(self.corners.iter().map(|corner| corner.layer.0).reduce(|a, b| a & b).unwrap_or(0))
    }

    /// Adds `layer` to every corner's, and finds the open parts that lie on other parts.
    pub(crate) fn with_layers(mut self, layer: Layer) -> Self {
        self.corners.iter_mut().for_each(|corner| corner.layer = layer);
        let parts = self.components(&self.position_ids());
        let is_open = |part: &&Vec<[u32; 3]>| {
            is_open_sheet(part.iter().map(|&triangle| self.area_vector(triangle)))
        };
        if parts.len() < 2 || !parts.iter().any(|part| is_open(&part)) {
            return self;
        }
        let (bvh, mut found) = (Bvh::new(&self), vec![Layer::default(); self.corners.len()]);
        for part in parts.iter().filter(is_open) {
            let triangles = part.iter().map(|&triangle| self.points(triangle));
            let bounds =
                farfield_core::Bounds::around(triangles.clone().flatten().map(Vec3::as_dvec3));
            let probes = Probe::spread_over(triangles, bounds.size().max_element() as f32);
            let bases = Vec::from_iter(probes.iter().filter_map(|probe| probe.cast(&self, &bvh)));
            if bases.len() * 2 > PROBES {
                let marks = bases.iter().map(|base| (base.triangle[0], Layer::BASE));
                for (corner, layer) in marks.chain([(part[0][0], Layer::OVERLAY)]) {
                    found[corner as usize] = found[corner as usize].union(layer);
                }
            }
        }
        for corners in parts.iter().map(|part| part.as_flattened()) {
            let layer = corners.iter().map(|&at| found[at as usize]).fold(layer, Layer::union);
            corners.iter().for_each(|&at| self.corners[at as usize].layer = layer);
        }
        self
    }

    /// Pushes the bases of this simplified surface beneath those of `finer`, and its overlays above
    /// those of `finer`. Returns false if an overlay is still beneath, as where a seam holds it.
    #[must_use]
    pub(crate) fn keep_layer_order(&mut self, finer: &Self) -> bool {
        let mut is_in_order = true;
        for (layer, side) in [(Layer::BASE, -1.0), (Layer::OVERLAY, 1.0)] {
            let only = |surface: &Self| {
                let is_in = |it: &[u32; 3]| surface.corners[it[0] as usize].layer == layer;
                Vec::from_iter(surface.triangles.iter().copied().filter(is_in))
            };
            let own = only(self);
            if own.is_empty() {
                continue;
            }
            let limit = finer.subset(only(finer));
            if limit.triangles.is_empty() {
                continue;
            }
            let (limit_bvh, ids) = (Bvh::new(&limit), self.position_ids());
            let mut part = Self { corners: std::mem::take(&mut self.corners), triangles: own };
            let (mut suspects, mut bvh) = (part.triangles.clone(), Bvh::new(&part));
            // Rays go no farther than the two surfaces are apart, so that they find no other wall.
            let corners = limit.corners.iter().map(|corner| corner.position);
            let reach = 2.0 * bvh.farthest(corners, limit.size() * 1e-4);
            let limit = Limit::new(&limit, &limit_bvh, side, reach);
            // Only an overlay is tested again after the last push.
            for round in 0..ROUNDS + usize::from(layer == Layer::OVERLAY) {
                if round > 0 {
                    bvh = Bvh::of_triangles(&part, &suspects);
                }
                let crossings = limit.crossings(&part, &suspects, &bvh);
                if crossings.is_empty() || round == ROUNDS {
                    is_in_order &= crossings.is_empty();
                    break;
                }
                suspects = part.push_corners(&crossings, &ids, side);
            }
            self.corners = part.corners;
        }
        is_in_order
    }

    /// Lifts overlays by `step` for each layer beneath them, so that rounding cannot close the gap.
    pub(crate) fn lift_overlays(&mut self, step: f32) {
        if self.corners.iter().any(|corner| corner.layer.height() > 0) {
            let (ids, mut normals) = (self.position_ids(), vec![Vec3::ZERO; self.corners.len()]);
            self.sum_normals(&ids, &mut normals);
            for (corner, id) in self.corners.iter_mut().zip(ids) {
                let height = if corner.on_seam == 0 { corner.layer.height() } else { 0 };
                corner.position += normals[id as usize].normalize_or_zero() * step * height as f32;
            }
        }
    }

    /// Returns the triangles around the corners that were to move.
    fn push_corners(
        &mut self,
        crossings: &[([u32; 3], f32)],
        ids: &[u32],
        side: f32,
    ) -> Vec<[u32; 3]> {
        let (mut normals, mut pushes) = (vec![Vec3::ZERO; ids.len()], vec![0.0_f32; ids.len()]);
        self.sum_normals(ids, &mut normals);
        for &(triangle, distance) in crossings {
            for id in triangle.map(|corner| ids[corner as usize] as usize) {
                pushes[id] = pushes[id].max(distance * OVERSHOOT);
            }
        }
        for (corner, &id) in self.corners.iter_mut().zip(ids).filter(|(it, _)| it.on_seam == 0) {
            corner.position +=
                normals[id as usize].normalize_or_zero() * side * pushes[id as usize];
        }
        let is_pushed = |&corner: &u32| pushes[ids[corner as usize] as usize] > 0.0;
        self.triangles.iter().copied().filter(|it| it.iter().any(is_pushed)).collect()
    }

    /// Adds each triangle's area vector to the sums of its corners' `ids`.
    fn sum_normals(&self, ids: &[u32], sums: &mut [Vec3]) {
        for &triangle in &self.triangles {
            let area = self.area_vector(triangle);
            triangle.iter().for_each(|&at| sums[ids[at as usize] as usize] += area);
        }
    }
}
