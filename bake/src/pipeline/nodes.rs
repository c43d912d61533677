//! Turns the partition's cells into nodes, from the leaves up.
//!
//! A cell becomes a node only if a proxy saves enough there. Otherwise its objects and nodes go to
//! its parent, which tries again with a larger error.

use std::mem;

use farfield_core::asset::Mesh;
use farfield_core::file::{FileError, Hierarchy, HierarchyNode, PlacedMesh};
use farfield_core::{Bounds, ObjectId};

use super::meshes::Piece;
use super::pack::PackedProxy;
use super::{BATCH, Baker, Writer};
use crate::partition::partition_weighted;
use crate::proxy::{PieceInstance, ProxyContents};
use crate::report::ProgressCounter;
use crate::scene::Distinct;
use crate::surface::Owners;
use crate::{Cell, LevelReport, LodReport, Stage};

/// Culling and drawing an object on its own costs about as much as this many triangles. Copies of
/// a repeated mesh are worth merging only once they are down to that.
pub(super) const TRIANGLES_PER_OBJECT: usize = 24;

/// A proxy may have this share of the triangles that the file stores for its objects, if that is
/// more than [`TRIANGLES_PER_OBJECT`] for each.
const SHARE_OF_SOURCE: f32 = 0.2;

/// A proxy costs at most this share of what it replaces.
pub(super) const SHARE_OF_REPLACED: f32 = 0.6;

/// A proxy above other proxies that saves too little is tried again with this many times the error.
/// Boxes get no cheaper until their objects are within the error and can merge, and then they
/// suddenly do.
const SLACK: f32 = 1.5;

/// In the partition, an instance counts as one object for each so many triangles that the file
/// stores for it.
const TRIANGLES_PER_WEIGHT: f32 = 512.0;

/// A proxy that is finer than the options ask for has at most this many triangles.
const MAX_FINE_TRIANGLES: usize = 1 << 15;

/// The first level's atlases take at most this share of the source textures' bytes, and each level
/// above half as much again.
const ATLAS_SHARE: f32 = 0.25;

/// What a cell hands to its parent.
#[derive(Default)]
pub(super) struct Branch<'a> {
    pub(super) contents: ProxyContents<'a>,
    /// The instances that have no node above them yet. `nodes` lists the nodes that have none.
    pub(super) instances: Vec<usize>,
    nodes: Vec<usize>,
    /// The total triangles of the proxies of `nodes`. `node_limit` is the largest error that they
    /// aimed at, and `node_error` the largest that they have.
    pub(super) node_triangles: usize,
    node_limit: f32,
    pub(super) node_error: f32,
    /// The number of levels of proxies in the branch.
    height: u32,
    /// The number of all instances beneath the cell. The two fields after it sum their shares of
    /// the file's triangles and texture bytes.
    count: usize,
    own_triangles: f32,
    own_texture_bytes: f32,
}

/// A proxy that is ready to store.
pub(super) struct Proxy {
    pub(super) packed: PackedProxy,
    pub(super) limit: f32,
    pub(super) triangles: usize,
}

/// The nodes so far.
#[derive(Default)]
pub(super) struct Tree {
    /// The object and the stored mesh of each instance.
    stored: Vec<(ObjectId, PlacedMesh)>,
    pub(super) hierarchy: Hierarchy,
    pub(super) levels: Vec<LevelReport>,
    pub(super) whole_world: Vec<LodReport>,
}

impl Baker<'_> {
    pub(super) fn store_proxies(
        &mut self,
        distinct: &Distinct,
        pieces: &[Vec<Piece>],
        writer: &mut Writer,
    ) -> Result<Tree, FileError> {
        let (instances, stored) = self.place(distinct, pieces);
        self.bounds = instances.iter().map(|it| it.bounds).fold(Bounds::EMPTY, Bounds::union);
        let mut tree = Tree { stored, ..Tree::default() };
        let fits = |&at: &usize| {
            instances[at].bounds.size().max_element() <= self.options.max_object_metres
        };
        let (merged, alone): (Vec<_>, Vec<_>) = (0..instances.len()).partition(fits);
        let boxes = Vec::from_iter(merged.iter().map(|&at| instances[at].bounds));
        let weight = |id: ObjectId| {
            ((instances[merged[id.index()]].own_triangles() / TRIANGLES_PER_WEIGHT) as usize).max(1)
        };
        let cells = partition_weighted(&boxes, weight, &self.options.partition);

        let counter = ProgressCounter::start(Stage::Proxies, cells.len(), self.progress);
        let mut branches = Vec::from_iter(cells.iter().map(|_| Branch::default()));
        let mut end = cells.len();
        while end > 0 {
            // Cells are in level order, so the cells after the last one's parent have all their
            // children at or after `end`, and can be done in parallel.
            let start = cells[end - 1]
                .parent
                .map_or(0, |parent| parent.index() + 1)
                .max(end.saturating_sub(BATCH));
            let made = self.jobs.map(&cells[start..end], |cell| {
                let own = cell.objects.iter().map(|id| merged[id.index()]).collect();
                let mut branch =
                    Branch::gather(cell.bounds, own, &branches[cell.children.clone()], &instances);
                let proxy = if self.options.merged_levels.is_some_and(|most| branch.height >= most)
                {
                    Ok(None)
                } else if cell.parent.is_some() {
                    self.make_proxy(cell, &mut branch, &instances)
                } else {
                    let all = Vec::from_iter(merged.iter().map(|&at| &instances[at]));
                    self.make_top_proxy(cell.bounds, &branch, &instances, &all)
                };
                counter.count((branch, proxy))
            });
            for (index, (mut branch, proxy)) in (start..).zip(made) {
                branches[cells[index].children.clone()].fill_with(Branch::default);
                if let Some(proxy) = proxy? {
                    tree.add_node(&mut branch, proxy, writer)?;
                }
                branches[index] = branch;
            }
            end = start;
        }
        let mut top = branches.into_iter().next().unwrap_or_default();
        top.instances.extend(alone);
        tree.hierarchy.root = tree.push(&mut top, None, 0.0);
        Ok(tree)
    }

    /// Lists each piece of each object twice, in the same order: as an instance to build proxies
    /// from, and as the file stores it.
    fn place<'a>(
        &self,
        distinct: &Distinct,
        pieces: &'a [Vec<Piece>],
    ) -> (Vec<PieceInstance<'a>>, Vec<(ObjectId, PlacedMesh)>) {
        let mut users = vec![0; self.textures.len()];
        for piece in pieces.iter().flatten() {
            piece.textures.iter().for_each(|&texture| users[texture] += piece.chain.uses);
        }
        let share = |&texture: &usize| self.textures[texture].bytes as f32 / users[texture] as f32;
        let (mut instances, mut stored) = (Vec::new(), Vec::new());
        for (id, object) in self.scene.drawn_objects() {
            let (world_from_mesh, first) = (object.world_from_mesh, instances.len());
            for Piece { chain, asset, textures } in
                &pieces[distinct.meshes[object.mesh.index()].index()]
            {
                let own_texture_bytes = textures.iter().map(share).sum();
                instances.push(PieceInstance {
                    own_texture_bytes,
                    ..PieceInstance::new(chain, world_from_mesh)
                });
                let mut mesh = PlacedMesh::new(*asset, world_from_mesh);
                mesh.layers = object.layers;
                stored.push((id, mesh));
            }
            let pieces = &mut instances[first..];
            let whole = pieces.iter().map(|piece| piece.bounds).fold(Bounds::EMPTY, Bounds::union);
            let size = whole.size().max_element() as f32 / self.options.shared_errors;
            let owner = Owners::of(id, size);
            pieces.iter_mut().for_each(|piece| piece.owner = owner);
        }
        (instances, stored)
    }

    /// Makes the finest proxy that saves enough, if any does. The branch's contents are then
    /// replaced by their reduced form.
    fn make_proxy(
        &self,
        cell: &Cell,
        branch: &mut Branch,
        instances: &[PieceInstance],
    ) -> Result<Option<Proxy>, FileError> {
        let coarsest = (cell.bounds.size().max_element() as f32
            / self.options.proxy_resolution as f32)
            .max(1e-9);
        let of_source = (branch.own_triangles * SHARE_OF_SOURCE) as usize;
        // Distinct meshes are costly to keep in memory, so they get a proxy as early as they can.
        let fine = [16.0, 8.0, 4.0, 2.0]
            .map(|finer| (coarsest / finer, of_source.min(MAX_FINE_TRIANGLES)));
        let fine = fine
            .into_iter()
            .filter(|&(limit, budget)| limit > 1.5 * branch.node_limit && budget > branch.count);
        let slack = (branch.height > 0).then_some(coarsest * SLACK);
        let last = [coarsest].into_iter().chain(slack).map(|limit| (limit, branch.max_triangles()));
        for (limit, budget) in Vec::from_iter(fine.chain(last)) {
            let cost = |&at: &usize| {
                instances[at].triangles_within(limit)
                    + TRIANGLES_PER_OBJECT
                    + instances[at].own_triangles() as usize
            };
            let replaced = branch.node_triangles + branch.instances.iter().map(cost).sum::<usize>();
            let budget = budget.min((replaced as f32 * SHARE_OF_REPLACED) as usize);
            if branch.contents.unmerged_triangles(limit) > budget {
                continue;
            }
            let (level, left) =
                branch.contents.reduce(limit, self.options.min_object_metres, &self.material_table);
            let triangles = level.triangles();
            if triangles <= budget && level.surface.material_keys().len() <= Mesh::MAX_PARTS {
                branch.contents = left;
                let share = ATLAS_SHARE / 2.0_f32.powi(branch.height as i32);
                let origin = cell.bounds.centre();
                let packed = self.pack(level, origin, limit, branch.own_texture_bytes, share)?;
                return Ok(Some(Proxy { packed, limit, triangles }));
            }
        }
        Ok(None)
    }
}

impl<'a> Branch<'a> {
    fn gather(
        bounds: Bounds,
        own: Vec<usize>,
        children: &[Self],
        all: &'a [PieceInstance],
    ) -> Self {
        let mut branch = Self {
            contents: ProxyContents::new(bounds.centre(), own.iter().map(|&at| &all[at]).collect()),
            count: own.len(),
            own_triangles: own.iter().map(|&at| all[at].own_triangles()).sum(),
            own_texture_bytes: own.iter().map(|&at| all[at].own_texture_bytes).sum(),
            instances: own,
            ..Self::default()
        };
        for child in children {
            branch.contents.absorb(&child.contents);
            branch.instances.extend(&child.instances);
            branch.nodes.extend(&child.nodes);
            branch.node_triangles += child.node_triangles;
            branch.node_limit = branch.node_limit.max(child.node_limit);
            branch.node_error = branch.node_error.max(child.node_error);
            branch.height = branch.height.max(child.height);
            branch.count += child.count;
            branch.own_triangles += child.own_triangles;
            branch.own_texture_bytes += child.own_texture_bytes;
        }
        branch
    }

    /// The most triangles that a proxy of this branch is worth.
    pub(super) fn max_triangles(&self) -> usize {
        let of_source = (self.own_triangles * SHARE_OF_SOURCE) as usize;
        of_source.max(self.count * TRIANGLES_PER_OBJECT).min(Mesh::MAX_VERTICES / 3)
    }
}

impl Tree {
    /// Stores a proxy, and puts its node above all that the branch holds.
    fn add_node(
        &mut self,
        branch: &mut Branch,
        proxy: Proxy,
        writer: &mut Writer,
    ) -> Result<(), FileError> {
        let error = proxy.packed.error.max(branch.node_error);
        self.levels
            .resize(self.levels.len().max(branch.height as usize + 1), LevelReport::default());
        let level = &mut self.levels[branch.height as usize];
        level.nodes += 1;
        level.triangles += proxy.triangles as u64;
        level.atlases += u32::from(proxy.packed.has_atlas());
        level.max_error = level.max_error.max(error);

        self.whole_world.extend(&proxy.packed.lods);
        let placed = proxy.packed.store(writer, &mut level.bytes)?;
        branch.nodes = vec![self.push(branch, placed, error)];
        (branch.node_triangles, branch.node_limit) = (proxy.triangles, proxy.limit);
        (branch.node_error, branch.height) = (error, branch.height + 1);
        Ok(())
    }

    fn push(&mut self, branch: &mut Branch, proxy: Option<PlacedMesh>, error: f32) -> usize {
        let mut node = HierarchyNode::default();
        (node.proxy, node.error, node.children) = (proxy, error, mem::take(&mut branch.nodes));
        // Objects of one mesh side by side compress better.
        branch.instances.sort_by_key(|&at| (self.stored[at].1.mesh, at));
        node.objects = branch.instances.drain(..).map(|at| self.stored[at]).collect();
        self.hierarchy.nodes.push(node);
        self.hierarchy.nodes.len() - 1
    }
}
