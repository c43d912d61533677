//! The tree of tiles, and what each draws.
//!
//! A node becomes a tile that shows its proxy. That tile is replaced by the tiles of the node's
//! children and by a tile of the node's own objects, which shows coarse LODs and is in turn
//! replaced by finer ones. If a proxy has coarser LODs, they are a chain of tiles above the node's
//! tile.
//!
//! An instanced export joins sibling leaves that repeat the same meshes into one tile. A tile costs
//! a draw call and a kilobyte of JSON for each mesh in it, however many instances that has.

use std::collections::{BTreeMap, BTreeSet};
use std::slice;

use farfield_core::asset::{Instance, InstanceList, Mesh};
use farfield_core::file::{FileError, StoredNode};
use farfield_core::{AssetId, Bounds, ObjectId};
use glam::{DAffine3, DVec3};
use serde_json::{Value, json};

use super::ExportOptions;

/// Each tile of objects may have this share of the error of the one that it replaces.
const REFINEMENT: f64 = 0.25;

/// The root has no error, so its objects start from this share of the world's size.
const ROOT_ERROR: f64 = 1.0 / 64.0;

/// The deepest tree that is written, since JSON readers recurse. No baked world comes near it.
const MAX_LEVELS: usize = 48;

/// Leaves are joined only if they have at most this many objects together.
const MAX_JOINED_OBJECTS: usize = 2048;

/// A mesh and one of its LODs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct MeshKey {
    pub(super) id: AssetId,
    pub(super) lod: usize,
}

pub(super) struct Placed {
    pub(super) mesh: MeshKey,
    pub(super) world_from_mesh: DAffine3,
    pub(super) object: Option<ObjectId>,
}

impl Placed {
    fn new(list: &InstanceList, instance: &Instance, mesh: MeshKey) -> Self {
        let world_from_mesh =
            DAffine3::from_translation(list.origin) * instance.origin_from_mesh().as_daffine3();
        Self { mesh, world_from_mesh, object: instance.object() }
    }

    /// The transform's scale along the axis that it stretches most.
    pub(super) fn scale(&self) -> f64 {
        let axes = self.world_from_mesh.matrix3.to_cols_array_2d();
        DVec3::from(axes.map(|axis| DVec3::from(axis).length())).max_element()
    }
}

/// What a `.glb` holds.
pub(super) struct Content {
    pub(super) placed: Vec<Placed>,
    /// The geometric error of the tile, in metres.
    pub(super) error: f64,
}

pub(super) struct Tileset<'a> {
    meshes: &'a BTreeMap<AssetId, Mesh>,
    boxes: BTreeMap<AssetId, Bounds>,
    options: &'a ExportOptions,
    pub(super) contents: Vec<Content>,
}

impl<'a> Tileset<'a> {
    pub(super) fn new(meshes: &'a BTreeMap<AssetId, Mesh>, options: &'a ExportOptions) -> Self {
        let boxes = meshes.iter().map(|(&id, mesh)| (id, mesh.bounds())).collect();
        Self { meshes, boxes, options, contents: Vec::new() }
    }

    pub(super) fn root(
        &mut self,
        nodes: &[StoredNode],
        lists: &BTreeMap<AssetId, InstanceList>,
    ) -> Result<Value, FileError> {
        let mut levels = vec![1; nodes.len()];
        for (index, node) in nodes.iter().enumerate() {
            let level = levels[index];
            let is_known = |it: &Instance| it.mesh().is_none_or(|id| self.meshes.contains_key(&id));
            let is_whole = lists.get(&node.detail).is_some_and(|list| {
                list.proxies().len() == node.children.len() && list.instances.iter().all(is_known)
            });
            if !is_whole {
                return Err(FileError::Damaged("a node's objects or proxies are missing"));
            } else if level > MAX_LEVELS {
                return Err(FileError::Unwritable("a tileset may have at most 48 levels"));
            }
            for (child, proxy) in node.children.clone().zip(lists[&node.detail].proxies()) {
                levels[child] = level + proxy.mesh().map_or(1, |id| self.meshes[&id].lods.len());
            }
        }
        let mut root = self.node(nodes, lists, 0, Vec::new());
        root["refine"] = json!("REPLACE");
        Ok(root)
    }

    fn node(
        &mut self,
        nodes: &[StoredNode],
        lists: &BTreeMap<AssetId, InstanceList>,
        index: usize,
        proxy: Vec<Placed>,
    ) -> Value {
        let (node, list) = (&nodes[index], &lists[&nodes[index].detail]);
        let size = node.bounds.size().length();
        let error = f64::from(node.error).min(size);
        let first_limit = if index == 0 { size * ROOT_ERROR } else { error } * REFINEMENT;
        let mut children = Vec::from_iter(self.objects(&[list], first_limit, Mesh::MAX_LODS));
        let (mut leaves, mut others): (Vec<_>, Vec<_>) =
            (node.children.clone().zip(list.proxies())).partition(|&(child, proxy)| {
                self.options.instanced && self.is_leaf(&nodes[child], proxy)
            });
        let details = Vec::from_iter(leaves.iter().map(|&(child, _)| &lists[&nodes[child].detail]));
        if are_worth_joining(&details) {
            let leaves =
                Vec::from_iter(leaves.iter().map(|&(child, proxy)| (&nodes[child], *proxy)));
            children.push(self.joined(list, &leaves, &details));
        } else {
            others.append(&mut leaves);
        }
        for (child, proxy) in others {
            let finest = self.place(list, slice::from_ref(proxy), 0.0).0;
            let tile = self.node(nodes, lists, child, finest);
            children.push(self.coarser_lods(list, proxy, &nodes[child], tile));
        }
        self.tile(node.bounds, error, proxy, children)
    }

    /// Whether a node has no children, and a proxy of one LOD.
    fn is_leaf(&self, node: &StoredNode, proxy: &Instance) -> bool {
        node.children.is_empty() && proxy.mesh().is_some_and(|id| self.meshes[&id].lods.len() == 1)
    }

    /// Makes one tile of the proxies of several leaves, which are in the `parent` list, and refines
    /// it to the objects of all their `details`.
    fn joined(
        &mut self,
        parent: &InstanceList,
        leaves: &[(&StoredNode, Instance)],
        details: &[&InstanceList],
    ) -> Value {
        let bounds = leaves.iter().map(|it| it.0.bounds).fold(Bounds::EMPTY, Bounds::union);
        let error = leaves.iter().map(|it| f64::from(it.0.error)).fold(0.0, f64::max);
        let error = error.min(bounds.size().length());
        let proxies = self.place(parent, &Vec::from_iter(leaves.iter().map(|it| it.1)), 0.0).0;
        let objects = self.objects(details, error * REFINEMENT, Mesh::MAX_LODS);
        self.tile(bounds, error, proxies, objects.into_iter().collect())
    }

    /// Puts a tile for each further LOD of a node's proxy above the node's own.
    fn coarser_lods(
        &mut self,
        list: &InstanceList,
        proxy: &Instance,
        node: &StoredNode,
        mut tile: Value,
    ) -> Value {
        let Some(id) = proxy.mesh() else { return tile };
        for (index, lod) in self.meshes[&id].lods.iter().enumerate().skip(1) {
            let placed = Placed::new(list, proxy, MeshKey { id, lod: index });
            let error = (f64::from(lod.error) * placed.scale()).max(node.error.into());
            let content = Vec::from_iter((lod.triangles() > 0).then_some(placed));
            tile =
                self.tile(node.bounds, error.min(node.bounds.size().length()), content, vec![tile]);
        }
        tile
    }

    /// Makes a tile that shows the objects of some lists within the error `limit`, with finer tiles beneath
    /// it. A coarse tile is made only if it has at most half the triangles of the finest.
    fn objects(&mut self, lists: &[&InstanceList], limit: f64, steps_left: usize) -> Option<Value> {
        let place = |limit| {
            let each = lists.iter().map(|list| self.place(list, list.objects(), limit));
            let (placed, errors): (Vec<_>, Vec<_>) = each.unzip();
            (Vec::from_iter(placed.into_iter().flatten()), errors.into_iter().fold(0.0, f64::max))
        };
        let (finest, _) = place(0.0);
        let boxes = finest.iter().map(|it| self.boxes[&it.mesh.id].transformed(it.world_from_mesh));
        let bounds = boxes.reduce(Bounds::union)?;
        let (coarse, error) = place(limit);
        if steps_left == 0 || error == 0.0 || 2 * self.triangles(&coarse) > self.triangles(&finest)
        {
            return Some(self.tile(bounds, 0.0, finest, Vec::new()));
        }
        let finer = self.objects(lists, error * REFINEMENT, steps_left - 1);
        Some(self.tile(bounds, error, coarse, finer.into_iter().collect()))
    }

    /// Places each instance at its coarsest LOD within the error `limit`, leaving out empty LODs.
    /// Also returns the worst error.
    fn place(&self, list: &InstanceList, instances: &[Instance], limit: f64) -> (Vec<Placed>, f64) {
        let (mut placed, mut worst) = (Vec::new(), 0.0_f64);
        for (instance, id) in instances.iter().filter_map(|it| Some((it, it.mesh()?))) {
            let finest = Placed::new(list, instance, MeshKey { id, lod: 0 });
            let (lods, scale) = (&self.meshes[&id].lods, finest.scale());
            // glTF has no way to turn an impostor, which is always the last LOD.
            let has_impostor = self.meshes[&id].materials.iter().any(|it| it.is_impostor);
            let coarser = &lods[1..(lods.len() - usize::from(has_impostor)).max(1)];
            let lod = coarser.partition_point(|lod| f64::from(lod.error) * scale < limit);
            worst = worst.max(if lod == 0 { 0.0 } else { f64::from(lods[lod].error) * scale });
            if lods[lod].triangles() > 0 {
                placed.push(Placed { mesh: MeshKey { id, lod }, ..finest });
            }
        }
        (placed, worst)
    }

    fn triangles(&self, content: &[Placed]) -> u64 {
        content.iter().map(|it| self.meshes[&it.mesh.id].lods[it.mesh.lod].triangles()).sum()
    }

    /// Makes a tile's JSON. Bounding volumes have Z up, and viewers turn the content from glTF's Y
    /// up to match.
    fn tile(
        &mut self,
        bounds: Bounds,
        error: f64,
        content: Vec<Placed>,
        children: Vec<Value>,
    ) -> Value {
        // A box with no thickness has no axis to test along.
        let (centre, half) = (bounds.centre(), (bounds.size() / 2.0).max(DVec3::splat(1e-3)));
        let numbers =
            [centre.x, -centre.z, centre.y, half.x, 0.0, 0.0, 0.0, half.z, 0.0, 0.0, 0.0, half.y];
        let mut tile = json!({"boundingVolume": {"box": numbers}, "geometricError": error * self.options.error_scale});
        if !content.is_empty() {
            tile["content"] = json!({"uri": format!("tiles/{}.glb", self.contents.len())});
            self.contents.push(Content { placed: content, error });
        }
        if !children.is_empty() {
            tile["children"] = children.into();
        }
        tile
    }
}

/// Whether one tile for these lists would have at most two thirds of the meshes that separate tiles
/// have in all, and not too many objects.
fn are_worth_joining(lists: &[&InstanceList]) -> bool {
    let meshes = |list: &&InstanceList| {
        BTreeSet::from_iter(list.objects().iter().filter_map(Instance::mesh))
    };
    let apart: usize = lists.iter().map(|list| meshes(list).len()).sum();
    let together = BTreeSet::from_iter(lists.iter().flat_map(meshes)).len();
    let objects: usize = lists.iter().map(|list| list.objects().len()).sum();
    together > 0 && 3 * together <= 2 * apart && objects <= MAX_JOINED_OBJECTS
}
