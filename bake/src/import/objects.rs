//! Turns the nodes of a scene into objects: plain meshes, GPU instances and LOD groups.

use std::mem;

use ahash::AHashMap;
use farfield_core::asset::Mesh;
use glam::DAffine3;

use super::Warnings;
use super::accessor::Accessors;
use super::document::Document;
use super::geometry::{Geometry, SKIPPED};
use super::items::{label, lookup};
use super::materials::Materials;
use super::node_graph::NodeGraph;
use super::nodes::{lod_groups, node_label};
use super::pose::{self, PosedSkin};
use crate::{InputError, MeshId, Object, Primitive, Scene, SourceMesh};

/// A glTF mesh in one pose, and its place in a level of an object. Floats are kept as bits, to hash.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Piece {
    mesh: usize,
    skin: Option<usize>,
    weights: Vec<u32>,
    object_from_mesh: [u32; 12],
}

pub(super) struct Importer<'a, 'b> {
    document: &'a Document,
    graph: NodeGraph,
    accessors: Accessors<'a>,
    materials: Materials<'a>,
    scene: &'b mut Scene,
    warnings: &'b mut Warnings,
    /// The meshes so far, keyed by the pieces of each level. The value is `None` if the pieces have
    /// no triangles.
    meshes: AHashMap<Vec<Vec<Piece>>, Option<MeshId>>,
}

impl<'a, 'b> Importer<'a, 'b> {
    pub(super) fn new(
        accessors: Accessors<'a>,
        materials: Materials<'a>,
        scene: &'b mut Scene,
        warnings: &'b mut Warnings,
    ) -> Result<Self, InputError> {
        let document = accessors.resources.document;
        let (graph, meshes) = (NodeGraph::new(document)?, AHashMap::new());
        Ok(Self { document, graph, accessors, materials, scene, warnings, meshes })
    }

    /// Adds the objects in the order of a depth-first walk, then the lights.
    pub(super) fn add_objects(mut self) -> Result<(), InputError> {
        let nodes = &self.document.nodes;
        // A coarser level is drawn through its group, even where the scene lists it too.
        let mut taken = vec![false; nodes.len()];
        nodes.iter().flat_map(|node| node.coarser_nodes()).for_each(|&node| taken[node] = true);
        let mut pending = lod_groups(nodes, &self.graph.roots);
        while let Some((node, coarser)) = pending.pop() {
            if mem::replace(&mut taken[node], true) {
                continue;
            }
            let added = if coarser.is_empty() {
                pending.extend(lod_groups(nodes, &nodes[node].children));
                self.add_node(node)
            } else {
                self.add_group(node, &coarser)
            };
            added.map_err(|error| error.within(node_label(nodes, node)))?;
        }
        super::lights::add(self.document, &self.graph, self.scene)
    }

    fn add_node(&mut self, index: usize) -> Result<(), InputError> {
        let node = &self.document.nodes[index];
        let Some(piece) = self.piece(index, DAffine3::IDENTITY) else { return Ok(()) };
        let Some(mesh) = self.mesh(vec![vec![piece]])? else { return Ok(()) };
        // A skinned mesh follows its joints, and not its node.
        let world_from_mesh = match node.skin {
            Some(skin) => self.skin(skin)?.world_from_posed,
            None => self.graph.world_from_nodes[index],
        };
        self.place(index, mesh, world_from_mesh)
    }

    /// Adds one object whose levels are the branches of `finest` and of each of `coarser`.
    fn add_group(&mut self, finest: usize, coarser: &[usize]) -> Result<(), InputError> {
        let nodes = &self.document.nodes;
        let frame = nodes[finest].parent_from_node();
        let mut levels = vec![self.branch(finest, DAffine3::IDENTITY)];
        for &node in coarser.iter().take(Mesh::MAX_LODS - 1) {
            let own = nodes[node].parent_from_node();
            let relative = Some(frame.inverse() * own).filter(|to| own != frame && to.is_finite());
            levels.push(self.branch(node, relative.unwrap_or(DAffine3::IDENTITY)));
        }
        let Some(mesh) = self.mesh(levels)? else { return Ok(()) };
        self.place(finest, mesh, self.graph.world_from_nodes[finest])
    }

    /// The meshes of a node and of all beneath it.
    fn branch(&self, root: usize, object_from_root: DAffine3) -> Vec<Piece> {
        let (mut pieces, mut pending) = (Vec::new(), vec![(root, object_from_root)]);
        while let Some((node, object_from_node)) = pending.pop() {
            // Within a group, a skinned mesh stays in its bind pose.
            pieces.extend(
                self.piece(node, object_from_node).map(|piece| Piece { skin: None, ..piece }),
            );
            let nodes = &self.document.nodes;
            let place =
                |&child: &usize| (child, object_from_node * nodes[child].parent_from_node());
            pending.extend(nodes[node].children.iter().map(place));
        }
        pieces
    }

    fn piece(&self, node: usize, object_from_mesh: DAffine3) -> Option<Piece> {
        let node = &self.document.nodes[node];
        let mesh = node.mesh?;
        Some(Piece {
            mesh,
            skin: node.skin,
            weights: node
                .morph_weights(&self.document.meshes)
                .iter()
                .map(|weight| weight.to_bits())
                .collect(),
            object_from_mesh: bytemuck::cast(object_from_mesh.as_affine3a().to_cols_array()),
        })
    }

    /// Places a mesh at a node, once or at each of the node's GPU instances.
    fn place(
        &mut self,
        index: usize,
        mesh: MeshId,
        world_from_node: DAffine3,
    ) -> Result<(), InputError> {
        let node = &self.document.nodes[index];
        let name = node.name.as_deref().unwrap_or_default();
        let room = Scene::MAX_OBJECTS - self.scene.objects.len();
        for node_from_mesh in node.instances(room, &mut self.accessors)? {
            self.scene
                .add_object(Object::new(mesh, world_from_node * node_from_mesh).named(name))?;
        }
        Ok(())
    }

    fn mesh(&mut self, levels: Vec<Vec<Piece>>) -> Result<Option<MeshId>, InputError> {
        if let Some(&known) = self.meshes.get(&levels) {
            return Ok(known);
        }
        let mut primitives = Vec::new();
        for level in &levels {
            let pieces =
                level.iter().map(|piece| self.primitives(piece)).collect::<Result<Vec<_>, _>>()?;
            primitives.push(Vec::from_iter(pieces.into_iter().flatten()));
        }
        let named =
            levels[0].first().and_then(|piece| self.document.meshes[piece.mesh].name.clone());
        let mut mesh = SourceMesh::new(named.unwrap_or_default(), primitives.remove(0));
        mesh.authored_lods = primitives;
        let id = (mesh.triangle_count() > 0).then(|| self.scene.add_mesh(mesh)).transpose()?;
        self.meshes.insert(levels, id);
        Ok(id)
    }

    fn primitives(&mut self, piece: &Piece) -> Result<Vec<Primitive>, InputError> {
        let mesh = lookup(&self.document.meshes, "mesh", piece.mesh)?;
        let item = label("mesh", piece.mesh, mesh.name.as_deref());
        let skin = piece.skin.map(|skin| self.skin(skin)).transpose()?;
        let mut primitives = Vec::new();
        for (index, source) in mesh.primitives.iter().enumerate() {
            let read = self.primitive(source, piece, skin.as_ref());
            match read.map_err(|error| error.within(format_args!("{item}, primitive {index}")))? {
                Some(primitive) => primitives.push(primitive),
                None => _ = self.warnings.insert(format!("{item} {SKIPPED}")),
            }
        }
        Ok(primitives)
    }

    fn primitive(
        &mut self,
        source: &gltf::json::mesh::Primitive,
        piece: &Piece,
        skin: Option<&PosedSkin>,
    ) -> Result<Option<Primitive>, InputError> {
        let Some(geometry) = Geometry::read(source, &mut self.accessors)? else { return Ok(None) };
        let material = source.material.map(|index| index.value());
        let (material, uv_sets) = self.materials.import(material, self.scene, self.warnings)?;
        let mut primitive = geometry.primitive(material, uv_sets, &mut self.accessors)?;
        let mut textures = self.scene.materials[material.index()].textures.iter().flatten();
        if textures.any(|used| primitive.uvs[usize::from(used.second_uv_set)].is_empty()) {
            let cause = "a mesh lacks the coordinates that a texture or a lightmap reads, so it shows one texel";
            self.warnings.insert(cause.into());
        }
        pose::morph(
            &mut primitive,
            &geometry,
            bytemuck::cast_slice(&piece.weights),
            &mut self.accessors,
        )?;
        if let Some(skin) = skin {
            skin.pose(&mut primitive, &geometry, &mut self.accessors)?;
        }
        primitive
            .transform(glam::Affine3A::from_cols_array(&bytemuck::cast(piece.object_from_mesh)));
        Ok(Some(primitive))
    }

    fn skin(&mut self, index: usize) -> Result<PosedSkin, InputError> {
        PosedSkin::read(index, &self.graph.world_from_nodes, &mut self.accessors)
    }
}
