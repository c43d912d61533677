//! Decides whether a cell gets a proxy, and how fine that is.
//!
//! A cell becomes a node only if a proxy saves enough there. Otherwise its objects and nodes go to
//! its parent, which tries again with a larger error.

use farfield_core::asset::Mesh;
use serde::{Deserialize, Serialize};

use super::materials::Materials;
use super::pack::PackedProxy;
use super::{CellStep, NodeSummary, PackedMesh};
use crate::BakeError;
use crate::proxy::{PieceInstance, ProxyContents};
use crate::tasks::Graph;

/// Culling and drawing an object on its own costs about as much as this many triangles. Copies of
/// a repeated mesh are worth merging only once they are down to that.
pub(crate) const TRIANGLES_PER_OBJECT: usize = 24;

/// A proxy may have this share of the triangles that the file stores for its objects, if that is
/// more than [`TRIANGLES_PER_OBJECT`] for each.
const SHARE_OF_SOURCE: f32 = 0.2;

/// A proxy costs at most this share of what it replaces.
pub(super) const SHARE_OF_REPLACED: f32 = 0.6;

/// A proxy above other proxies that saves too little is tried again with this many times the error.
/// Boxes get no cheaper until their objects are within the error and can merge, and then they
/// suddenly do.
const SLACK: f32 = 1.5;

/// Distinct meshes are costly to keep in memory, so they get a proxy as early as they can: it is
/// first tried so many times finer than the options ask for.
const FINER: [f32; 4] = [16.0, 8.0, 4.0, 2.0];

/// A proxy that is finer than the options ask for has at most this many triangles.
const MAX_FINE_TRIANGLES: usize = 1 << 15;

/// The first level's atlases take at most this share of the source textures' bytes, and each level
/// above half as much again.
const ATLAS_SHARE: f32 = 0.25;

/// Sums and maxima over all that is beneath a cell.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Totals {
    /// The triangles of the proxies that have no node above them yet. `node_limit` is the largest
    /// error that they aimed at, and `node_error` the largest that they have.
    pub(super) node_triangles: usize,
    node_limit: f32,
    pub(super) node_error: f32,
    /// The number of levels of proxies.
    pub(super) height: u32,
    /// The number of instances. The two fields after it sum their shares of the file's triangles and
    /// texture bytes.
    pub(super) count: usize,
    pub(super) own_triangles: f32,
    pub(super) own_texture_bytes: f32,
}

/// A cell whose inputs have been read.
pub(super) struct Branch<'a> {
    pub(super) step: &'a CellStep,
    pub(super) graph: &'a Graph<'a>,
    pub(super) materials: &'a Materials,
    pub(super) totals: Totals,
    pub(super) contents: ProxyContents<'a>,
    /// The instances that have no node above them yet.
    pub(super) instances: Vec<&'a PieceInstance<'a>>,
}

/// A proxy that is ready to store.
pub(super) struct Proxy {
    pub(super) packed: PackedProxy,
    pub(super) limit: f32,
    pub(super) triangles: usize,
}

impl Totals {
    pub(super) fn add(&mut self, child: Self) {
        self.node_triangles += child.node_triangles;
        self.node_limit = self.node_limit.max(child.node_limit);
        self.node_error = self.node_error.max(child.node_error);
        self.height = self.height.max(child.height);
        self.count += child.count;
        self.own_triangles += child.own_triangles;
        self.own_texture_bytes += child.own_texture_bytes;
    }

    /// The most triangles that a proxy is worth.
    pub(super) fn max_triangles(&self) -> usize {
        let of_source = (self.own_triangles * SHARE_OF_SOURCE) as usize;
        of_source.max(self.count * TRIANGLES_PER_OBJECT).min(Mesh::MAX_VERTICES / 3)
    }

    /// The errors that a proxy is tried at, the finest first, each with the most triangles that it may
    /// then have. `coarsest` is the error that the options ask for.
    pub(super) fn attempts(&self, coarsest: f32) -> Vec<(f32, usize)> {
        let of_source = ((self.own_triangles * SHARE_OF_SOURCE) as usize).min(MAX_FINE_TRIANGLES);
        let fine = FINER.into_iter().map(|finer| (coarsest / finer, of_source));
        let fine =
            fine.filter(|&(limit, _)| limit > 1.5 * self.node_limit && of_source > self.count);
        let last = [coarsest].into_iter().chain((self.height > 0).then_some(coarsest * SLACK));
        fine.chain(last.map(|limit| (limit, self.max_triangles()))).collect()
    }

    /// Puts a node with this proxy above everything.
    pub(super) fn put_under(&mut self, proxy: Proxy) -> (NodeSummary, Option<PackedMesh>) {
        let Proxy { packed: PackedProxy { mesh, error, world_from_mesh, lods }, limit, triangles } =
            proxy;
        let (error, height) = (error.max(self.node_error), self.height);
        (self.node_triangles, self.node_limit) = (triangles, limit);
        (self.node_error, self.height) = (error, height + 1);
        (NodeSummary { error, triangles, height, world_from_mesh, lods }, mesh)
    }
}

impl Branch<'_> {
    /// Makes the finest proxy that saves enough, if any does. The contents are then replaced by
    /// their reduced form.
    pub(super) fn make_proxy(&mut self) -> Result<Option<Proxy>, BakeError> {
        let (step, totals) = (self.step, self.totals);
        for (limit, budget) in totals.attempts(step.coarsest_limit()) {
            let cost = |placed: &&PieceInstance| {
                placed.triangles_within(limit)
                    + TRIANGLES_PER_OBJECT
                    + placed.chain.own_triangles() as usize
            };
            let replaced = totals.node_triangles + self.instances.iter().map(cost).sum::<usize>();
            let budget = budget.min((replaced as f32 * SHARE_OF_REPLACED) as usize);
            if self.contents.unmerged_triangles(limit) > budget {
                continue;
            }
            let (level, left) =
                self.contents.reduce(limit, step.options.min_object_metres, &self.materials.table);
            let triangles = level.triangles();
            if triangles <= budget && level.surface.material_keys().len() <= Mesh::MAX_PARTS {
                self.contents = left;
                let share = ATLAS_SHARE / 2.0_f32.powi(totals.height as i32);
                let packed = self.pack(level, limit, totals.own_texture_bytes, share)?;
                return Ok(Some(Proxy { packed, limit, triangles }));
            }
        }
        Ok(None)
    }
}
