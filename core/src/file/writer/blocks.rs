//! Writes the instance lists of nodes, and gathers their records into a block of the index.

use std::io::{Seek, Write};

use ahash::AHashMap;
use glam::DAffine3;

use super::{BranchSummary, PackedAsset, Role, WorldWriter, distinct};
use crate::asset::{Asset, Instance, InstanceList};
use crate::file::block::{Block, NodeRecord};
use crate::file::{FileError, Hierarchy, PlacedMesh};
use crate::{AssetId, Bounds};

impl<W: Write + Seek> WorldWriter<W> {
    /// Writes the instance lists of `nodes`, which are in level order, and returns their block.
    pub(super) fn write_block(
        &mut self,
        hierarchy: &Hierarchy,
        branches: &[BranchSummary],
        nodes: &[usize],
        root_count: usize,
    ) -> Result<Block, FileError> {
        let roots = nodes[..root_count].iter().map(|&root| branches[root].bounds);
        let origin = roots.fold(Bounds::EMPTY, Bounds::union).centre();
        let (mut records, mut needs, mut assets) = (Vec::new(), Vec::new(), Vec::new());
        let mut in_block = AHashMap::new();
        for &node in nodes {
            let first_need = needs.len();
            for id in self.write_instances(hierarchy, branches, node)? {
                needs.push(*in_block.entry(id).or_insert_with(|| {
                    assets.push(self.assets[id.index()].location);
                    assets.len() as u32 - 1
                }));
            }
            let BranchSummary { bounds, object_error, object_size, layers, .. } = branches[node];
            records.push(NodeRecord {
                min: (bounds.min - origin).as_vec3().map(f32::next_down),
                max: (bounds.max - origin).as_vec3().map(f32::next_up),
                error: hierarchy.nodes[node].error,
                object_error,
                object_size,
                layers,
                child_count: hierarchy.nodes[node].children.len() as u32,
                first_need: first_need as u32,
                need_count: (needs.len() - first_need) as u32,
            });
        }
        Ok(Block { origin, root_count: root_count as u32, nodes: records, needs, assets })
    }

    /// Writes a node's instance list. Returns every asset that the node needs in order to open: the
    /// textures, the meshes and that list.
    fn write_instances(
        &mut self,
        hierarchy: &Hierarchy,
        branches: &[BranchSummary],
        index: usize,
    ) -> Result<Vec<AssetId>, FileError> {
        let (node, origin) = (&hierarchy.nodes[index], branches[index].bounds.centre());
        let instance = |placed: &PlacedMesh, object, layers| {
            let origin_from_mesh = DAffine3::from_translation(-origin) * placed.world_from_mesh;
            Instance::new(origin_from_mesh.as_affine3a(), placed.mesh, object, layers)
        };
        let objects =
            node.objects.iter().map(|(id, placed)| instance(placed, Some(*id), placed.layers));
        let proxies = node.children.iter().map(|&child| match &hierarchy.nodes[child].proxy {
            Some(proxy) => instance(proxy, None, branches[child].layers),
            None => Instance::EMPTY,
        });
        let instances: Vec<Instance> = objects.chain(proxies).collect();

        let meshes = distinct(instances.iter().filter_map(Instance::mesh));
        let summary = meshes.iter().filter_map(|mesh| self.assets[mesh.index()].mesh.as_ref());
        let mut needs = distinct(summary.flat_map(|mesh| &mesh.textures).copied());
        needs.extend(meshes);
        let list = InstanceList { origin, object_count: node.objects.len() as u32, instances };
        needs.push(self.add(PackedAsset::new(&Asset::Instances(list))?, Role::Source)?);
        Ok(needs)
    }
}
