//! Turns the nodes, meshes, skins and animations of a file into a rig.

use std::mem;

use glam::{Affine3A, Vec3};

use super::document::Document;
use super::geometry::{Geometry, SKIPPED};
use super::items::{label, lookup};
use super::node_graph::NodeGraph;
use super::nodes::{Node, lod_groups, node_label};
use super::{Reader, pose};
use crate::character::RigNode;
use crate::{Binding, InputError, MorphTarget, Rig, RigMesh, RigNodeId, RigPrimitive};

/// The most triangles that are read. It is more than a character may have, since LODs count too and
/// options may choose fewer meshes.
const MAX_TRIANGLES: usize = 4 * Rig::MAX_TRIANGLES;

pub(super) fn import(reader: &mut Reader, rig: &mut Rig) -> Result<(), InputError> {
    let ids = &add_nodes(reader.document, &reader.graph, rig)?;
    Importer { reader, rig, ids, room: MAX_TRIANGLES }.add_meshes()?;
    add_clips(reader, ids, rig)
}

/// Reads only the nodes and the animations, so that a file's meshes and textures need not be sound.
pub(super) fn import_clips(reader: &mut Reader, rig: &mut Rig) -> Result<(), InputError> {
    let ids = add_nodes(reader.document, &reader.graph, rig)?;
    add_clips(reader, &ids, rig)
}

fn add_clips(reader: &mut Reader, ids: &[RigNodeId], rig: &mut Rig) -> Result<(), InputError> {
    for (index, animation) in reader.document.animations.iter().enumerate() {
        rig.add_clip(animation.clip(index, ids, reader.resources, &mut reader.warnings)?)?;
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
    reader: &'b mut Reader<'a>,
    rig: &'b mut Rig,
    ids: &'b [RigNodeId],
    /// The triangles that may yet be read.
    room: usize,
}

impl Importer<'_, '_> {
    /// Adds the meshes in the order of a depth-first walk.
    fn add_meshes(&mut self) -> Result<(), InputError> {
        let nodes = &self.reader.document.nodes;
        let mut taken = vec![false; nodes.len()];
        nodes.iter().flat_map(|node| node.coarser_nodes()).for_each(|&node| taken[node] = true);
        let mut pending = lod_groups(nodes, &self.reader.graph.roots);
        while let Some((node, coarser)) = pending.pop() {
            if mem::replace(&mut taken[node], true) {
                continue;
            }
            let name = self
                .reader
                .document
                .node_name(node)
                .map_or_else(|| format!("node_{node}"), Into::into);
            let mut mesh = RigMesh::new(name, Vec::new());
            if coarser.is_empty() {
                pending.extend(lod_groups(nodes, &nodes[node].children));
                mesh.is_drawn = self.reader.visibility.draws(node);
                mesh.primitives = self.level(&[node])?;
            } else {
                self.read_group(node, &coarser, &mut mesh)?;
            }
            if mesh.triangle_count() > 0 {
                self.rig.add_mesh(mesh)?;
            }
        }
        Ok(())
    }

    /// Gives a mesh the branches of `finest` and of each of `coarser` as its levels.
    fn read_group(
        &mut self,
        finest: usize,
        coarser: &[usize],
        mesh: &mut RigMesh,
    ) -> Result<(), InputError> {
        let Reader { document, visibility, warnings, .. } = &mut *self.reader;
        let nodes = &document.nodes;
        for (number, level) in
            visibility.levels(document, finest, coarser, warnings).into_iter().enumerate()
        {
            let mut branch = branch(nodes, level);
            branch.retain(|&node| self.reader.visibility.draws(node));
            match number {
                0 => mesh.primitives = self.level(&branch)?,
                _ => mesh.authored_lods.push(self.level(&branch)?),
            }
        }
        if mesh.triangle_count() == 0 {
            (mesh.is_drawn, mesh.primitives) = (false, self.level(&branch(nodes, finest))?);
        }
        Ok(())
    }

    fn level(&mut self, nodes: &[usize]) -> Result<Vec<RigPrimitive>, InputError> {
        let mut all = Vec::new();
        for &node in nodes {
            let within =
                |error: InputError| error.within(node_label(&self.reader.document.nodes, node));
            all.extend(self.primitives(node).map_err(within)?);
        }
        Ok(all)
    }

    fn primitives(&mut self, index: usize) -> Result<Vec<RigPrimitive>, InputError> {
        let node = &self.reader.document.nodes[index];
        let Some(mesh_index) = node.mesh else { return Ok(Vec::new()) };
        let mesh = lookup(&self.reader.document.meshes, "mesh", mesh_index)?;
        let item = label("mesh", mesh_index, mesh.name.as_deref());
        let mut primitives = Vec::new();
        for (number, source) in mesh.primitives.iter().enumerate() {
            let read = self.primitive(source, index);
            match read.map_err(|error| error.within(format_args!("{item}, primitive {number}")))? {
                Some(primitive) => primitives.extend(self.instances(node, primitive)?),
                None => _ = self.reader.warnings.insert(format!("{item} {SKIPPED}")),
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
        let places = node.instances(self.room / triangles, self.reader.resources)?;
        self.room -= places.len() * triangles;
        let offsets = source.morph_targets.iter().map(|it| it.positions.len() + it.normals.len());
        let bytes = offsets.sum::<usize>() * size_of::<Vec3>();
        self.reader.resources.reserve(places.len().saturating_sub(1), bytes)?;
        let place = |node_from_mesh: &glam::DAffine3| {
            let mut copy = source.clone();
            let RigPrimitive { primitive, morph_targets, .. } = &mut copy;
            MorphTarget::transform(primitive, morph_targets, node_from_mesh.as_affine3a());
            copy
        };
        Ok(places.iter().map(place).collect())
    }

    fn primitive(
        &mut self,
        source: &gltf::json::mesh::Primitive,
        index: usize,
    ) -> Result<Option<RigPrimitive>, InputError> {
        let Some(mut geometry) = Geometry::read(source, self.reader.resources)? else {
            return Ok(None);
        };
        let (node, material) =
            (&self.reader.document.nodes[index], source.material.map(|it| it.value()));
        // A mesh that is not drawn needs no textures.
        let material = material.filter(|_| self.reader.visibility.draws(index));
        let name = material.and_then(|it| self.reader.document.materials.get(it)?.name.clone());
        let (material, uv_sets) = self.reader.materials.import(
            material,
            &mut self.rig.scene,
            &mut self.reader.warnings,
        )?;
        self.rig.material_names.extend(name.map(|name| (material, name)));
        let primitive = geometry.take_primitive(material, uv_sets, self.reader.resources)?;
        let morph_targets = self.morph_targets(&geometry, index)?;
        // A skinned mesh follows its joints, and not its node.
        let skinned = node.skin.map(|skin| self.skinned(skin, &geometry)).transpose()?.flatten();
        Ok(Some(RigPrimitive {
            primitive,
            binding: skinned.unwrap_or(Binding::Rigid(self.ids[index])),
            morph_targets,
        }))
    }

    fn morph_targets(
        &mut self,
        geometry: &Geometry,
        node: usize,
    ) -> Result<Vec<MorphTarget>, InputError> {
        let Reader { document, resources, .. } = *self.reader;
        let weights = document.nodes[node].morph_weights(&document.meshes);
        let mut targets = Vec::new();
        for (index, source) in geometry.source.targets.iter().flatten().enumerate() {
            let read = |accessor: Option<gltf::json::Index<_>>| {
                let Some(accessor) = accessor else { return Ok(Vec::new()) };
                geometry.gather(accessor.value(), [0.0; 3], resources)
            };
            let within = |error: InputError| error.within(format_args!("morph target {index}"));
            targets.push(MorphTarget {
                node: self.ids[node],
                weight: weights.get(index).copied().unwrap_or(0.0),
                positions: read(source.positions).map_err(within)?,
                normals: read(source.normals).map_err(within)?,
            });
        }
        Ok(targets)
    }

    /// Reads a primitive's skin weights. Returns `None` for a primitive without joints.
    fn skinned(&mut self, skin: usize, geometry: &Geometry) -> Result<Option<Binding>, InputError> {
        let joints = pose::joints(skin, self.reader.resources)?;
        let joints = Vec::from_iter(
            joints.iter().map(|&(node, bind)| (self.ids[node], Affine3A::from_mat4(bind))),
        );
        joints.iter().for_each(|(node, _)| self.rig.nodes[node.index()].is_joint = true);
        let named = |(joint, weight)| Ok((lookup(&joints, "joint", joint)?.0, weight));
        let vertices = geometry.joint_weights(self.reader.resources)?.into_iter();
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
