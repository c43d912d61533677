//! Proxies: everything beneath a node as one surface, within a given error.
//!
//! An object goes through up to three forms on its way to the root. While it has a shape it is
//! *unmerged*: a copy of one of its own LODs. Ground and the pieces of split meshes then join a
//! [`sheet`], and in the end everything becomes an [`Aggregate`]. A node starts from what its
//! children left, so the work shrinks with each level.
//!
//! In each form, the object's triangles name it among their [`Owners`]. Objects share triangles
//! only once they are no larger than the error, so what is left of a hidden one is within that
//! error too.

pub(crate) mod compound;
mod sheet;

use farfield_core::Bounds;
use glam::{Affine3A, DAffine3, DVec3};

use crate::aggregate::{self, Aggregate};
use crate::lod::LodChain;
use crate::surface::{Level, MaterialTable, Owners, Surface};

/// A coarsest LOD with more triangles than this is worth simplifying with its neighbours.
const MAX_UNMERGED_TRIANGLES: usize = 48;

/// A piece joins the sheet at a LOD within this share of the error. Its chain has done most of the
/// work, and the rest of the error is for its seams.
const PIECE_ERROR_SHARE: f32 = 0.75;

/// The most that a transform stretches any length: exact unless it shears.
pub(crate) fn stretch(DAffine3 { matrix3: linear, .. }: DAffine3) -> f32 {
    ((linear.transpose() * linear).abs() * DVec3::ONE).max_element().sqrt().max(1e-30) as f32
}

/// An object, or one piece of it.
pub(crate) struct PieceInstance<'a> {
    pub(crate) chain: &'a LodChain,
    pub(crate) world_from_mesh: DAffine3,
    pub(crate) bounds: Bounds,
    pub(crate) owner: Owners,
}

impl<'a> PieceInstance<'a> {
    pub(crate) fn new(chain: &'a LodChain, world_from_mesh: DAffine3) -> Self {
        Self {
            chain,
            world_from_mesh,
            bounds: chain.bounds.transformed(world_from_mesh),
            owner: Owners::default(),
        }
    }

    fn stretch(&self) -> f32 {
        stretch(self.world_from_mesh)
    }

    /// The instance's coarsest LOD within an error in metres, and that LOD's error.
    pub(crate) fn within(&self, limit: f32) -> (&Surface, f32) {
        let (stretch, level) = (self.stretch(), self.chain.within(limit / self.stretch()));
        (&level.surface, level.error * stretch)
    }

    pub(crate) fn triangles_within(&self, limit: f32) -> usize {
        self.within(limit).0.triangles.len()
    }

    /// Whether the instance is smaller than `metres`, and may be left out of proxies. A piece with
    /// a seam never is.
    pub(crate) fn is_under(&self, metres: f64) -> bool {
        self.bounds.size().max_element() < metres && !self.chain.has_seam
    }

    pub(crate) fn is_flat(&self) -> bool {
        self.bounds.size().y <= self.bounds.size().max_element() / 4.0
    }

    fn joins_the_sheet(&self, limit: f32) -> bool {
        let coarsest = self.chain.within(f32::INFINITY);
        let would_gain = self.is_flat() || coarsest.triangles() > MAX_UNMERGED_TRIANGLES;
        let is_ready = coarsest.error * self.stretch() <= limit / 2.0;
        self.chain.has_seam || (would_gain && is_ready && !self.chain.is_solid_tile)
    }
}

/// Everything beneath a node, in the forms that it has reached.
#[derive(Default)]
pub(crate) struct ProxyContents<'a> {
    /// The point that patches and aggregates are relative to.
    pub(crate) origin: DVec3,
    pub(crate) unmerged: Vec<&'a PieceInstance<'a>>,
    pub(crate) patches: Vec<Level>,
    pub(crate) aggregates: Vec<Aggregate>,
    /// The least error of any proxy of these contents. It comes from earlier proxies and from
    /// objects that were left out.
    pub(crate) error: f32,
}

impl<'a> ProxyContents<'a> {
    pub(crate) fn new(origin: DVec3, unmerged: Vec<&'a PieceInstance<'a>>) -> Self {
        Self { origin, unmerged, ..Self::default() }
    }

    pub(crate) fn absorb(&mut self, other: &Self) {
        let offset = (other.origin - self.origin).as_vec3();
        let (patches, aggregates) = (self.patches.len(), self.aggregates.len());
        self.unmerged.extend(&other.unmerged);
        self.patches.extend_from_slice(&other.patches);
        self.aggregates.extend(&other.aggregates);
        let corners =
            self.patches[patches..].iter_mut().flat_map(|patch| &mut patch.surface.corners);
        corners.for_each(|corner| corner.position += offset);
        self.aggregates[aggregates..].iter_mut().for_each(|aggregate| aggregate.shift(offset));
        self.error = self.error.max(other.error);
    }

    /// A quick estimate of the triangles that unmerged objects would add to a proxy.
    pub(crate) fn unmerged_triangles(&self, limit: f32) -> usize {
        let large = |placed: &&&PieceInstance| {
            placed.bounds.size().max_element() as f32 > limit * aggregate::MAX_SIZE_PER_ERROR
        };
        let unmerged =
            self.unmerged.iter().filter(large).filter(|placed| !placed.joins_the_sheet(limit));
        let own: usize = unmerged.map(|placed| placed.triangles_within(limit)).sum();
        // The sheet simplifies pieces as their chains did, and gains only the triangles along seams,
        // which are all that a piece's coarsest level has.
        let pieces = self.unmerged.iter().filter(|placed| placed.chain.has_seam);
        let inner = |placed: &&PieceInstance| {
            placed.triangles_within(limit) - placed.triangles_within(f32::INFINITY)
        };
        own + pieces.map(inner).sum::<usize>()
    }

    /// About how many triangles a proxy with an error of `limit` would have, if they fell with the
    /// square of the error from those of the last proxies.
    pub(crate) fn extrapolated_triangles(&self, limit: f32) -> f32 {
        let patches: usize = self.patches.iter().map(Level::triangles).sum();
        (patches + 2 * self.aggregates.len()) as f32 * (self.error / limit).min(1.0).powi(2)
    }

    /// Makes a proxy that aims at an error of `limit` and leaves out objects under `min_size`. Also
    /// returns the reduced contents, from which the parent's proxy starts.
    pub(crate) fn reduce(
        &self,
        limit: f32,
        min_size: f64,
        material_table: &MaterialTable,
    ) -> (Level, Self) {
        let mut left = Self { origin: self.origin, error: self.error, ..Self::default() };
        let (mut surface, mut patches, mut aggregates) =
            (Surface::default(), Vec::new(), self.aggregates.clone());
        for &placed in &self.unmerged {
            let transform =
                (DAffine3::from_translation(-self.origin) * placed.world_from_mesh).as_affine3a();
            let size = placed.bounds.size().max_element();
            let max_size = limit * aggregate::max_size_per_error(placed.chain.aggregate.layer);
            let could_be_aggregate = !placed.chain.has_seam && size as f32 <= max_size;
            let aggregate = || {
                could_be_aggregate
                    .then(|| placed.chain.aggregate.placed(transform, placed.owner))
                    .filter(|aggregate| aggregate.error() <= limit)
            };
            if placed.is_under(min_size) {
                left.error = left.error.max(size as f32);
            } else if size as f32 > limit && placed.joins_the_sheet(limit) || placed.chain.has_seam
            {
                let share = if placed.chain.has_seam { PIECE_ERROR_SHARE } else { 0.5 };
                let ((lod, error), mut surface) =
                    (placed.within(limit * share), Surface::default());
                surface.append_for(placed.owner, lod, transform);
                patches.push(Level { surface, error });
            } else if let Some(aggregate) = aggregate() {
                aggregates.push(aggregate);
            } else {
                let (lod, error) = placed.within(limit);
                surface.append_for(placed.owner, lod, transform);
                left.error = left.error.max(error);
                left.unmerged.push(placed);
            }
        }
        let patches = self.patches.iter().chain(&patches);
        left.patches = sheet::reduce(patches, limit, material_table, &mut aggregates);
        for patch in &left.patches {
            surface.append(&patch.surface, Affine3A::IDENTITY);
            // Flat ground has no geometric error, so the limit counts as its error. That keeps the
            // triangles which objects share small on screen.
            let is_pooled = patch.surface.corners.iter().any(|it| it.owners.shared_size() > 0.0);
            left.error =
                left.error.max(if is_pooled { patch.error.max(limit) } else { patch.error });
        }
        let cluster_error;
        (left.aggregates, cluster_error) = aggregate::cluster(&mut aggregates, limit, &mut surface);
        let shared_sizes = surface.corners.iter().map(|corner| corner.owners.shared_size());
        left.error = shared_sizes.fold(left.error.max(cluster_error), f32::max);
        (Level { surface, error: left.error }, left)
    }
}
