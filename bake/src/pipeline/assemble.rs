//! Joins the results of a plan's steps into the world file, one asset at a time.

use std::fs::File;
use std::io::BufWriter;
use std::mem;

use ahash::AHashMap;
use farfield_core::file::{
    Hierarchy, HierarchyNode, ObjectInfo, PlacedMesh, Role, WorldWriter, portable,
};
use farfield_core::{AssetId, ObjectId};

use super::{Plan, colliders, keys};
use crate::report::ProgressCounter;
use crate::steps::{CellStep, ChainStep, NodeSummary, PackedMesh, StepKey};
use crate::{BakeError, BakeReport, LevelReport, LodReport, Stage};

type Writer<'a> = WorldWriter<BufWriter<&'a File>>;

/// The file so far.
struct Assembly<'a> {
    writer: Writer<'a>,
    /// The asset of each step of a texture or a chain.
    assets: AHashMap<StepKey, AssetId>,
    hierarchy: Hierarchy,
    levels: Vec<LevelReport>,
    whole_world: Vec<LodReport>,
}

impl Plan<'_> {
    pub(super) fn assemble(
        &self,
        writer: Writer,
        progress: &ProgressCounter,
    ) -> Result<BakeReport, BakeError> {
        progress.enter(Stage::Index, 1);
        let (assets, hierarchy, levels, whole_world) = Default::default();
        let mut file = Assembly { writer, assets, hierarchy, levels, whole_world };
        for (number, &step) in self.textures.iter().enumerate() {
            let role = if number < self.source_textures { Role::Source } else { Role::Proxy };
            let texture = portable::unpack(&self.graph.part_bytes(step, 0)?, |id| id)?;
            file.assets.insert(step, file.writer.add(texture, role)?);
        }
        for &step in &self.chains {
            let (mesh, _) =
                file.add_mesh(&self.graph.part(step, ChainStep::PACKED)?, Role::Source)?;
            file.assets.insert(step, mesh);
        }
        self.add_nodes(&mut file)?;

        let (Assembly { mut writer, mut hierarchy, levels, whole_world, .. }, scene) =
            (file, self.scene);
        hierarchy.objects =
            scene.objects.iter().map(|it| ObjectInfo::new(&it.name, it.user_data)).collect();
        let ids = (0..).map(ObjectId).zip(&scene.objects);
        hierarchy.undrawn = ids.filter(|(_, object)| !object.is_drawn).map(|(id, _)| id).collect();
        hierarchy.key_sources = keys::sources(scene);
        hierarchy.colliders = colliders::gather(scene, &self.distinct)?;
        scene.lights.iter().try_for_each(|light| writer.add_light(light.clone()))?;
        scene.terrains.iter().try_for_each(|terrain| terrain.write_ground(scene, &mut writer))?;
        hierarchy.source_triangles = scene.triangle_count();
        let (info, (tasks, tasks_run)) = (writer.finish(&hierarchy)?, self.graph.task_counts());
        progress.advance(1, 0);
        let (kept_tiles, dropped_tiles) = (self.authored.kept, self.authored.dropped.clone());
        Ok(BakeReport { info, levels, whole_world, tasks, tasks_run, kept_tiles, dropped_tiles })
    }

    /// Goes up from the leaves. A cell without a proxy hands its objects and nodes to its parent.
    fn add_nodes(&self, file: &mut Assembly) -> Result<(), BakeError> {
        let tree = &self.tree;
        let mut handed_on = vec![HierarchyNode::default(); tree.cells.len().max(1)];
        for (index, cell) in tree.cells.iter().enumerate().rev() {
            let mut node = HierarchyNode::default();
            node.objects
                .extend(cell.objects.iter().map(|at| self.placed(tree.merged[at.index()], file)));
            for child in handed_on[cell.children.clone()].iter_mut().map(mem::take) {
                node.objects.extend(child.objects);
                node.children.extend(child.children);
            }
            let step = tree.steps[index];
            match self.graph.part::<Option<NodeSummary>>(step, CellStep::NODE)? {
                Some(summary) => {
                    let proxy = self.graph.part(step, CellStep::PACKED)?;
                    handed_on[index].children.push(file.add_node(node, summary, proxy)?);
                }
                None => handed_on[index] = node,
            }
        }
        let mut root = handed_on.swap_remove(0);
        root.objects.extend(tree.alone.iter().map(|&piece| self.placed(piece, file)));
        file.hierarchy.root = file.push(root);
        Ok(())
    }

    fn placed(&self, (id, chain): (ObjectId, StepKey), file: &Assembly) -> (ObjectId, PlacedMesh) {
        let object = &self.scene.objects[id.index()];
        let mut mesh = PlacedMesh::new(file.assets[&chain], object.world_from_mesh);
        mesh.layers = object.layers;
        (id, mesh)
    }
}

impl Assembly<'_> {
    /// Writes a mesh with its own textures. Also returns their size.
    fn add_mesh(&mut self, packed: &PackedMesh, role: Role) -> Result<(AssetId, u64), BakeError> {
        let (mut ids, mut bytes) = (Vec::new(), 0);
        for texture in &packed.own {
            let texture = portable::unpack(&texture.0, |id| id)?;
            bytes += texture.stored_bytes();
            ids.push(self.writer.add(texture, Role::Proxy)?);
        }
        ids.extend(packed.shared.iter().map(|step| self.assets[step]));
        let mesh = portable::unpack(&packed.mesh.0, |number| ids[number.index()])?;
        bytes += mesh.stored_bytes();
        Ok((self.writer.add(mesh, role)?, bytes as u64))
    }

    /// Stores a node with its proxy, and returns its index.
    fn add_node(
        &mut self,
        mut node: HierarchyNode,
        summary: NodeSummary,
        proxy: Option<PackedMesh>,
    ) -> Result<usize, BakeError> {
        let NodeSummary { error, triangles, height, world_from_mesh, lods } = summary;
        let stored = proxy.as_ref().map(|mesh| self.add_mesh(mesh, Role::Proxy)).transpose()?;
        self.levels.resize(self.levels.len().max(height as usize + 1), LevelReport::default());
        let level = &mut self.levels[height as usize];
        level.nodes += 1;
        level.triangles += triangles as u64;
        level.atlases += u32::from(proxy.is_some_and(|mesh| !mesh.own.is_empty()));
        level.bytes += stored.map_or(0, |(_, bytes)| bytes);
        level.max_error = level.max_error.max(error);
        let lod = |(triangles, materials, error)| LodReport { triangles, materials, error };
        self.whole_world.extend(lods.into_iter().map(lod));
        (node.proxy, node.error) = (stored.map(|it| PlacedMesh::new(it.0, world_from_mesh)), error);
        Ok(self.push(node))
    }

    fn push(&mut self, mut node: HierarchyNode) -> usize {
        // Objects of one mesh side by side compress better.
        node.objects.sort_by_key(|&(object, placed)| (placed.mesh, object));
        self.hierarchy.nodes.push(node);
        self.hierarchy.nodes.len() - 1
    }
}
