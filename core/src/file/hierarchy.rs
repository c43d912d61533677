//! The hierarchy that a baker hands to the writer.

use glam::DAffine3;

use super::{Colliders, FileError, KeySource, MAX_NODES, MAX_OBJECTS, ObjectInfo};
use crate::{AssetId, ObjectId};

/// A stored mesh at a place in the world.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct PlacedMesh {
    /// What [`WorldWriter::add`](super::WorldWriter::add) returned for the mesh.
    pub mesh: AssetId,
    /// The transform of the mesh. It may be any affine transform, including a mirrored or sheared
    /// one.
    pub world_from_mesh: DAffine3,
    /// One bit for each layer that the mesh is in. The default is the first layer alone.
    pub layers: u32,
}

impl PlacedMesh {
    /// A mesh in the first layer.
    pub fn new(mesh: AssetId, world_from_mesh: DAffine3) -> Self {
        Self { mesh, world_from_mesh, layers: 1 }
    }
}

/// A node of a [`Hierarchy`]. The writer works out its bounds.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct HierarchyNode {
    /// The mesh that is drawn in place of everything beneath the node while the node is closed.
    /// With `None`, nothing is drawn.
    pub proxy: Option<PlacedMesh>,
    /// The proxy's geometric error in metres, which must account for any objects that the proxy
    /// leaves out.
    pub error: f32,
    /// The objects that are drawn when the node is open.
    pub objects: Vec<(ObjectId, PlacedMesh)>,
    /// The node's children, as indices into [`Hierarchy::nodes`].
    pub children: Vec<usize>,
}

/// A whole world, once its meshes and textures are stored.
///
/// The root is always open: its objects and its children's proxies are the coarsest level, and its
/// own proxy and error are ignored. Where a proxy would not be worth its cost, leave the node out,
/// and give its objects and children to the node above.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Hierarchy {
    /// The nodes in any order.
    pub nodes: Vec<HierarchyNode>,
    /// The index of the root.
    pub root: usize,
    /// The objects, indexed by [`ObjectId`]. Each belongs to one node. If an object is split into
    /// pieces, each piece belongs to one node.
    pub objects: Vec<ObjectInfo>,
    /// The objects that have no mesh, and so are in no node.
    pub undrawn: Vec<ObjectId>,
    /// What each object's [key](super::ObjectKey) is made from, indexed by [`ObjectId`]. If this is
    /// empty, keys are made from names alone.
    pub key_sources: Vec<KeySource>,
    /// What collides in place of the objects' drawn meshes.
    pub colliders: Colliders,
    /// The number of triangles in the source scene, counting a mesh once for each of its instances.
    pub source_triangles: u64,
}

impl Hierarchy {
    /// Lists `first` and their descendants in level order. A node's children are listed only if
    /// `descend` is true for that node.
    pub(super) fn level_order(
        &self,
        first: &[usize],
        descend: impl Fn(usize) -> bool,
    ) -> Vec<usize> {
        let mut order = first.to_vec();
        let mut next = 0;
        while let Some(&node) = order.get(next) {
            if descend(node) {
                order.extend(&self.nodes[node].children);
            }
            next += 1;
        }
        order
    }

    /// Checks that the nodes form a tree in which every object has an owner.
    pub(super) fn check(&self) -> Result<(), FileError> {
        if self.nodes.len() > MAX_NODES || self.objects.len() > MAX_OBJECTS {
            return Err(FileError::Unwritable("there are too many nodes or objects"));
        }
        let children = self.nodes.iter().flat_map(|node| &node.children).copied();
        let is_tree = each_once(children.chain([self.root]), self.nodes.len())
            && self.level_order(&[self.root], |_| true).len() == self.nodes.len();
        // The pieces of an object share its id, so an id may repeat.
        let owned = self.nodes.iter().flat_map(|node| &node.objects).map(|(id, _)| id);
        let owned = owned.chain(&self.undrawn).map(|id| id.index());
        let owned = std::collections::BTreeSet::from_iter(owned).into_iter();
        if !is_tree {
            Err(FileError::Unwritable("the nodes do not form a tree"))
        } else if !each_once(owned, self.objects.len()) {
            Err(FileError::Unwritable("an object has no owner, or does not exist"))
        } else if ![0, self.objects.len()].contains(&self.key_sources.len()) {
            Err(FileError::Unwritable("some objects have the source of a key and others do not"))
        } else if !self.nodes.iter().all(|node| node.error >= 0.0) {
            Err(FileError::Unwritable("a node's error is negative or not a number"))
        } else {
            Ok(())
        }
    }
}

/// Whether `indices` holds each number below `count` once, and no other.
fn each_once(indices: impl Iterator<Item = usize>, count: usize) -> bool {
    let mut sorted: Vec<usize> = indices.collect();
    sorted.sort_unstable();
    sorted.into_iter().eq(0..count)
}
