//! Turns the nodes, meshes, skins and animations of a file into a rig.

use std::mem;

use farfield_core::asset::Mesh;
use glam::Affine3A;

use super::accessor::Accessors;
use super::document::Document;
use super::geometry::{Geometry, SKIPPED};
use super::items::{label, lookup};
use super::materials::Materials;
use super::node_graph::NodeGraph;
use super::nodes::{Node, lod_groups, node_label};
use super::resources::Resources;
use super::{Warnings, pose};
use crate::character::RigNode;
use crate::{Binding, InputError, Rig, RigMesh, RigNodeId, RigPrimitive};

/// The most triangles that are read. It is more than a character may have, since LODs count too and
/// options may choose fewer meshes.
const MAX_TRIANGLES: usize = 4 * Rig::MAX_TRIANGLES;

pub(super) fn import<'a>(
    resources: &'a Resources<'a>,
    rig: &mut Rig,
    warnings: &mut Warnings,
) -> Result<(), InputError> {
    let (document, graph) = (resources.document, NodeGraph::new(resources.document)?);
    let ids = add_nodes(document, &graph, rig)?;
    let (accessors, materials) = (Accessors::new(resources), Materials::new(resources));
    let mut importer =
        Importer { document, accessors, materials, rig, warnings, ids, room: MAX_TRIANGLES };
    importer.add_meshes(&graph.roots)?;
    let Importer { mut accessors, ids, .. } = importer;
    for (index, animation) in document.animations.iter().enumerate() {
        rig.add_clip(animation.clip(index, &ids, &mut accessors, warnings)?)?;
        animation.moved_nodes().for_each(|node| rig.nodes[ids[node].index()].is_joint = true);
    }
    Ok(())
}

/// Adds every node after its parent, since joints need not be in the scene. Returns their ids.
fn add_nodes(
    document: &Document,
    graph: &NodeGraph,
    rig: &mut Rig,
) -> Result<Vec<RigNodeId>, InputError> {
    let nodes = &document.nodes;
    let mut ids = vec![None; nodes.len()];
    let is_orphan = |node: &usize| graph.parents[*node].is_none();
    let roots = graph.roots.iter().copied().chain(0..nodes.len()).filter(is_orphan);
    let mut pending = Vec::from_iter(roots.rev().map(|root| (root, None, Affine3A::IDENTITY)));
    while let Some((index, parent, parent_from_frame)) = pending.pop() {
        if ids[index].is_some() {
            continue;
        }
        let (node, own) = (&nodes[index], nodes[index].parent_from_node().as_affine3a());
        let added = rig.push_node(RigNode {
            name: node.name.clone().unwrap_or_else(|| format!("node_{index}")),
            parent,
            rest: node.parts(),
            parent_from_node: parent_from_frame * own,
            is_joint: false,
        });
        ids[index] = Some(added.map_err(|cause| InputError::new(node_label(nodes, index), cause))?);
        // Coarser levels that are in no tree move with the node that they stand in for.
        let back = Some(own.inverse()).filter(Affine3A::is_finite).unwrap_or_default();
        let coarser = node.coarser_nodes().iter().copied().filter(is_orphan);
        pending.extend(coarser.map(|level| (level, ids[index], back)));
        pending.extend(node.children.iter().rev().map(|&it| (it, ids[index], Affine3A::IDENTITY)));
    }
    Ok(ids.into_iter().map(|id| id.expect("the nodes form trees")).collect())
}

struct Importer<'a, 'b> {
    document: &'a Document,
    accessors: Accessors<'a>,
    materials: Materials<'a>,
    rig: &'b mut Rig,
    warnings: &'b mut Warnings,
    ids: Vec<RigNodeId>,
    /// The triangles that may yet be read.
    room: usize,
}

impl Importer<'_, '_> {
    /// Adds the meshes in the order of a depth-first walk.
    fn add_meshes(&mut self, roots: &[usize]) -> Result<(), InputError> {
        let nodes = &self.document.nodes;
        let mut taken = vec![false; nodes.len()];
        nodes.iter().flat_map(|node| node.coarser_nodes()).for_each(|&node| taken[node] = true);
        let mut pending = lod_groups(nodes, roots);
        while let Some((node, coarser)) = pending.pop() {
            if mem::replace(&mut taken[node], true) {
                continue;
            }
            let mut mesh = RigMesh::new(self.name(node), Vec::new());
            if coarser.is_empty() {
                pending.extend(lod_groups(nodes, &nodes[node].children));
                mesh.primitives = self.level(&[node])?;
            } else {
                mesh.primitives = self.level(&branch(nodes, node))?;
                for &level in coarser.iter().take(Mesh::MAX_LODS - 1) {
                    mesh.authored_lods.push(self.level(&branch(nodes, level))?);
                }
            }
            if mesh.triangle_count() > 0 {
                self.rig.add_mesh(mesh)?;
            }
        }
        Ok(())
    }

    /// Returns the node's name or, if it has none, its mesh's.
    fn name(&self, index: usize) -> String {
        let node = &self.document.nodes[index];
        let mesh = node.mesh.and_then(|mesh| self.document.meshes.get(mesh));
        let name = node.name.clone().or(mesh.and_then(|mesh| mesh.name.clone()));
        name.unwrap_or_else(|| format!("node_{index}"))
    }

    fn level(&mut self, nodes: &[usize]) -> Result<Vec<RigPrimitive>, InputError> {
        let mut all = Vec::new();
        for &node in nodes {
            let within = |error: InputError| error.within(node_label(&self.document.nodes, node));
            all.extend(self.primitives(node).map_err(within)?);
        }
        Ok(all)
    }

    fn primitives(&mut self, index: usize) -> Result<Vec<RigPrimitive>, InputError> {
        let node = &self.document.nodes[index];
        let Some(mesh_index) = node.mesh else { return Ok(Vec::new()) };
        let mesh = lookup(&self.document.meshes, "mesh", mesh_index)?;
        let item = label("mesh", mesh_index, mesh.name.as_deref());
        let mut primitives = Vec::new();
        for (number, source) in mesh.primitives.iter().enumerate() {
            let read = self.primitive(source, index);
            match read.map_err(|error| error.within(format_args!("{item}, primitive {number}")))? {
                Some(primitive) => primitives.extend(self.instances(node, primitive)?),
                None => _ = self.warnings.insert(format!("{item} {SKIPPED}")),
            }
        }
        Ok(primitives)
    }

    fn instances(
        &mut self,
        node: &Node,
        source: RigPrimitive,
    ) -> Result<Vec<RigPrimitive>, InputError> {
        let triangles = source.primitive.indices.len() / 3;
        if triangles > self.room {
            let cause =
                format!("with it the model has over {MAX_TRIANGLES} triangles; simplify it");
            return Err(InputError::new("its mesh", cause));
        }
        let places = node.instances(self.room / triangles, &mut self.accessors)?;
        self.room -= places.len() * triangles;
        let place = |node_from_mesh: &glam::DAffine3| {
            let mut copy = source.clone();
            copy.primitive.transform(node_from_mesh.as_affine3a());
            copy
        };
        Ok(places.iter().map(place).collect())
    }

    fn primitive(
        &mut self,
        source: &gltf::json::mesh::Primitive,
        index: usize,
    ) -> Result<Option<RigPrimitive>, InputError> {
        let Some(geometry) = Geometry::read(source, &mut self.accessors)? else { return Ok(None) };
        let (node, material) = (&self.document.nodes[index], source.material.map(|it| it.value()));
        let (material, uv_sets) =
            self.materials.import(material, &mut self.rig.scene, self.warnings)?;
        let mut primitive = geometry.primitive(material, uv_sets, &mut self.accessors)?;
        pose::morph(
            &mut primitive,
            &geometry,
            node.morph_weights(&self.document.meshes),
            &mut self.accessors,
        )?;
        // A skinned mesh follows its joints, and not its node.
        let skinned = node.skin.map(|skin| self.skinned(skin, &geometry)).transpose()?.flatten();
        Ok(Some(RigPrimitive {
            primitive,
            binding: skinned.unwrap_or(Binding::Rigid(self.ids[index])),
        }))
    }

    /// Reads a primitive's skin weights. Returns `None` for a primitive without joints.
    fn skinned(&mut self, skin: usize, geometry: &Geometry) -> Result<Option<Binding>, InputError> {
        let joints = pose::joints(skin, &mut self.accessors)?;
        let joints = Vec::from_iter(
            joints.iter().map(|&(node, bind)| (self.ids[node], Affine3A::from_mat4(bind))),
        );
        joints.iter().for_each(|(node, _)| self.rig.nodes[node.index()].is_joint = true);
        let named = |(joint, weight)| Ok((lookup(&joints, "joint", joint)?.0, weight));
        let vertices = geometry.joint_weights(&mut self.accessors)?.into_iter();
        let weights: Vec<_> = vertices
            .map(|vertex| vertex.into_iter().map(named).collect())
            .collect::<Result<_, InputError>>()?;
        let inverse_binds = joints.into_iter().collect();
        Ok((!weights.is_empty()).then_some(Binding::Skinned { weights, inverse_binds }))
    }
}

/// A node and all beneath it.
fn branch(nodes: &[Node], root: usize) -> Vec<usize> {
    let (mut branch, mut next) = (vec![root], 0);
    while let Some(&node) = branch.get(next) {
        branch.extend(&nodes[node].children);
        next += 1;
    }
    branch
}
