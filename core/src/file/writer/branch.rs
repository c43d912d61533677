//! Summarizes the branch beneath each node. The summary fills in the node's record, and decides
//! where subtrees start.

use glam::DVec3;

use super::{MeshSummary, WorldWriter};
use crate::file::{FileError, Hierarchy, PlacedMesh};
use crate::{AssetId, Bounds};

/// A subtree is the largest branch with at most this many nodes. That is enough for a block to be
/// worth a read and a job, and few enough that a camera in the street loads little of the index.
const SUBTREE_NODES: usize = 128;

/// A summary of a node and everything beneath it.
#[derive(Clone, Copy)]
pub(super) struct BranchSummary {
    pub(super) bounds: Bounds,
    pub(super) object_error: f32,
    pub(super) object_size: f32,
    pub(super) layers: u32,
    nodes: usize,
    pub(super) levels: u32,
}

impl BranchSummary {
    const EMPTY: Self = Self {
        bounds: Bounds::EMPTY,
        object_error: 0.0,
        object_size: 0.0,
        layers: 0,
        nodes: 0,
        levels: 0,
    };

    fn merge(self, other: Self) -> Self {
        Self {
            bounds: self.bounds.union(other.bounds),
            object_error: self.object_error.max(other.object_error),
            object_size: self.object_size.max(other.object_size),
            layers: self.layers | other.layers,
            nodes: self.nodes + other.nodes,
            levels: self.levels.max(other.levels),
        }
    }

    /// Whether the node's descendants get a block of their own, provided that no ancestor is
    /// already the root of a subtree.
    pub(super) fn is_subtree(&self) -> bool {
        (2..=SUBTREE_NODES).contains(&self.nodes)
    }
}

impl<W> WorldWriter<W> {
    fn mesh_summary(&self, id: AssetId) -> Result<&MeshSummary, FileError> {
        let summary = self.assets.get(id.index()).and_then(|asset| asset.mesh.as_ref());
        summary.ok_or(FileError::Unwritable("a node names an unknown mesh"))
    }

    /// Sums up each node's branch, from the leaves to the root.
    pub(super) fn measure(&self, hierarchy: &Hierarchy) -> Result<Vec<BranchSummary>, FileError> {
        let mut branches = vec![BranchSummary::EMPTY; hierarchy.nodes.len()];
        for index in hierarchy.level_order(&[hierarchy.root], |_| true).into_iter().rev() {
            let node = &hierarchy.nodes[index];
            let children = node.children.iter().map(|&child| branches[child]);
            let mut branch = children.fold(BranchSummary::EMPTY, BranchSummary::merge);
            for (_, object) in &node.objects {
                branch = branch.merge(self.measure_object(object, node.error)?);
            }
            if let Some(proxy) = node.proxy.filter(|_| index != hierarchy.root) {
                branch.bounds = branch.bounds.union(self.measure_object(&proxy, 0.0)?.bounds);
            }
            if !(branch.bounds.is_valid() && branch.bounds.size().as_vec3().is_finite()) {
                return Err(FileError::Unwritable("a node is empty, or its bounds are not finite"));
            }
            branches[index] =
                BranchSummary { nodes: branch.nodes + 1, levels: branch.levels + 1, ..branch };
        }
        Ok(branches)
    }

    /// Summarizes one object. If the object has no second LOD, the error of its node's proxy is
    /// used instead, up to the object's size.
    fn measure_object(
        &self,
        object: &PlacedMesh,
        proxy_error: f32,
    ) -> Result<BranchSummary, FileError> {
        let mesh = self.mesh_summary(object.mesh)?;
        let bounds = mesh.bounds.transformed(object.world_from_mesh);
        let axes = object.world_from_mesh.matrix3.to_cols_array_2d();
        let scale = DVec3::from(axes.map(|axis| DVec3::from(axis).length())).max_element();
        let object_size = bounds.size().max_element() as f32;
        let second_lod = mesh.second_lod_error.map(|error| error * scale as f32);
        Ok(BranchSummary {
            bounds,
            object_error: second_lod.unwrap_or(proxy_error.min(object_size)),
            object_size,
            layers: object.layers,
            ..BranchSummary::EMPTY
        })
    }
}

#[cfg(test)]
mod tests {
    use glam::{DAffine3, U16Vec3, Vec3};

    use super::*;
    use crate::ObjectId;
    use crate::asset::{Asset, Lod, Material, Mesh, Part, Vertex};
    use crate::file::{HierarchyNode, PackedAsset, Role};

    #[test]
    fn a_proxy_stands_in_for_a_missing_second_lod() {
        let mut writer = WorldWriter::new(std::io::Cursor::new(Vec::new())).unwrap();
        let mut object_error = |lod_errors: &[f32], error| {
            let parts = vec![Part { material: 0, first_index: 0, index_count: 3 }];
            let mesh = Asset::Mesh(Mesh {
                grid_step: 10.0,
                vertices: U16Vec3::AXES.map(|cell| Vertex::new(cell, Vec3::Y, [9; 4])).into(),
                indices: vec![0, 1, 2],
                materials: vec![Material::default()],
                lods: lod_errors.iter().map(|&error| Lod { error, parts: parts.clone() }).collect(),
                ..Mesh::default()
            });
            let mesh = writer.add(PackedAsset::new(&mesh).unwrap(), Role::Source).unwrap();
            let objects = vec![(ObjectId(0), PlacedMesh::new(mesh, DAffine3::IDENTITY))];
            let nodes = vec![HierarchyNode { objects, error, ..HierarchyNode::default() }];
            writer.measure(&Hierarchy { nodes, ..Hierarchy::default() }).unwrap()[0].object_error
        };
        assert_eq!(object_error(&[0.0, 0.5], 2.0), 0.5);
        assert_eq!(object_error(&[0.0], 2.0), 2.0);
        assert_eq!(object_error(&[0.0, 0.0], 2.0), 2.0);
        assert_eq!(object_error(&[0.0], f32::INFINITY), 10.0);
    }
}
