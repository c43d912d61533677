//! Triangles, and the nodes that move them.

use std::collections::BTreeMap;

use farfield_core::asset::Mesh;
use glam::Affine3A;

use super::{MorphTarget, Rig, RigNodeId};
use crate::{InputError, Primitive};

/// What moves a primitive.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Binding {
    /// The primitive moves with one node, and its positions are in that node's space.
    Rigid(RigNodeId),
    /// A blend of nodes for each vertex.
    Skinned {
        /// For each vertex, any number of nodes with their weights, which need not sum to one. The
        /// four heaviest count.
        weights: Vec<Vec<(RigNodeId, f32)>>,
        /// The transform from the primitive's space to each node's. For a node that is missing
        /// here, the primitive is taken to be in model space, in the rest pose.
        inverse_binds: BTreeMap<RigNodeId, Affine3A>,
    },
}

impl Binding {
    /// The nodes that move a vertex, each with its share.
    pub(crate) fn shares(&self, vertex: usize) -> impl Iterator<Item = (RigNodeId, f32)> {
        let (rigid, weights) = match self {
            Self::Rigid(node) => (Some((*node, 1.0)), &[][..]),
            Self::Skinned { weights, .. } => (None, &weights[vertex][..]),
        };
        let weights = weights.iter().filter(|(_, weight)| *weight > 0.0);
        let sum: f32 = weights.clone().map(|(_, weight)| weight).sum();
        weights.map(move |&(node, weight)| (node, weight / sum)).chain(rigid)
    }
}

/// Triangles that share a material, and what moves them.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct RigPrimitive {
    /// The triangles.
    pub primitive: Primitive,
    /// The nodes that move the triangles.
    pub binding: Binding,
    /// Other shapes of the triangles, which clips may blend in. The constructors give none.
    pub morph_targets: Vec<MorphTarget>,
}

impl RigPrimitive {
    /// Triangles in a node's space, which move with it.
    pub fn rigid(primitive: Primitive, node: RigNodeId) -> Self {
        Self { primitive, binding: Binding::Rigid(node), morph_targets: Vec::new() }
    }

    /// Triangles in model space and in the rest pose, with each vertex's nodes and their weights.
    pub fn skinned(primitive: Primitive, weights: Vec<Vec<(RigNodeId, f32)>>) -> Self {
        let binding = Binding::Skinned { weights, inverse_binds: BTreeMap::new() };
        Self { primitive, binding, morph_targets: Vec::new() }
    }

    fn check(&self, rig: &Rig) -> Result<(), String> {
        self.primitive.check(rig.scene.materials.len())?;
        for (index, target) in self.morph_targets.iter().enumerate() {
            let checked = target.check(self.primitive.positions.len(), rig.nodes.len());
            checked.map_err(|cause| format!("morph target {index}: {cause}"))?;
        }
        let is_known = |node: &RigNodeId| node.index() < rig.nodes.len();
        let (weights, inverse_binds) = match &self.binding {
            Binding::Rigid(node) if is_known(node) => return Ok(()),
            Binding::Rigid(_) => return Err("its node belongs to another rig".into()),
            Binding::Skinned { weights, inverse_binds } => (weights, inverse_binds),
        };
        let is_weighted = |vertex: &Vec<(_, f32)>| {
            vertex.iter().all(|it| it.1.is_finite()) && vertex.iter().any(|it| it.1 > 0.0)
        };
        let mut nodes = weights.iter().flatten().map(|(node, _)| node).chain(inverse_binds.keys());
        let count = self.primitive.positions.len();
        if weights.len() != count {
            Err(format!("it has {count} positions, and weights for {}", weights.len()))
        } else if let Some(vertex) = weights.iter().position(|vertex| !is_weighted(vertex)) {
            Err(format!("vertex {vertex} needs finite weights, and one above zero"))
        } else if !nodes.all(is_known) {
            Err("one of its nodes belongs to another rig".into())
        } else if !inverse_binds.values().all(Affine3A::is_finite) {
            Err("an inverse bind matrix is not finite".into())
        } else {
            Ok(())
        }
    }
}

/// A part of a character that options can choose, with its author's LODs if it has any.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct RigMesh {
    /// The name by which [`CharacterOptions::meshes`](crate::CharacterOptions::meshes) chooses the
    /// mesh.
    pub name: String,
    /// The mesh at its finest.
    pub primitives: Vec<RigPrimitive>,
    /// The author's coarser levels, from fine to coarse. The baker measures their errors and
    /// continues the chain beneath them. A mesh with fewer levels than another mesh of the rig
    /// repeats its last level.
    pub authored_lods: Vec<Vec<RigPrimitive>>,
    /// Whether the mesh is baked. One that is not keeps its index, so that no other mesh's shifts.
    pub is_drawn: bool,
}

impl RigMesh {
    /// A mesh whose LODs the baker generates.
    pub fn new(name: impl Into<String>, primitives: Vec<RigPrimitive>) -> Self {
        Self { name: name.into(), primitives, authored_lods: Vec::new(), is_drawn: true }
    }

    /// The triangles of its finest level.
    pub fn triangle_count(&self) -> usize {
        self.primitives.iter().map(|each| each.primitive.indices.len() / 3).sum()
    }

    pub(crate) fn levels(&self) -> impl Iterator<Item = &[RigPrimitive]> + Clone {
        [&self.primitives].into_iter().chain(&self.authored_lods).map(Vec::as_slice)
    }

    pub(super) fn check(&self, rig: &Rig) -> Result<(), InputError> {
        let item = format!("mesh {:?}", self.name);
        if self.triangle_count() == 0 {
            return Err(InputError::new(item, "it has no triangles"));
        } else if self.authored_lods.len() >= Mesh::MAX_LODS {
            return Err(InputError::new(item, format!("it has more than {} LODs", Mesh::MAX_LODS)));
        }
        for (level, primitives) in self.levels().enumerate() {
            let item = if level == 0 { item.clone() } else { format!("{item}, LOD {level}") };
            for (index, primitive) in primitives.iter().enumerate() {
                let refuse = |cause| InputError::new(format!("{item}, primitive {index}"), cause);
                primitive.check(rig).map_err(refuse)?;
            }
        }
        Ok(())
    }
}
