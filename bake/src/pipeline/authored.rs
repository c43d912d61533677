//! Decides which of the scene's authored nodes are sound, from the leaves up.
//!
//! A node that is not sound is dropped. What was beneath it then belongs to the node above, and gets
//! the baker's own proxies.

use std::borrow::Borrow;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use farfield_core::asset::Mesh;
use farfield_core::{Bounds, ObjectId};

use super::Planner;
use super::usage::Usage;
use crate::scene::AuthoredNode;
use crate::steps::{
    Cover, CoverStep, PlacedShape, Replaced, Step, TRIANGLES_PER_OBJECT, TriangleOwners,
};
use crate::surface::Owners;
use crate::workspace::Handle;
use crate::{BakeError, MaterialId};

/// A proxy has at most this share of the triangles that it replaces.
const MAX_SHARE_OF_REPLACED: f64 = 0.75;

/// A proxy has at most this many triangles, so that their corners fit in a mesh.
const MAX_TRIANGLES: usize = Mesh::MAX_VERTICES / 4;

/// Why a node is dropped.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fault {
    Options,
    ErrorDoesNotFall,
    Empty,
    ErrorOverSize,
    NotCheaper,
    CopiesInstances,
    TooLarge,
    Incomplete,
    Stray,
}

impl Fault {
    fn reason(self) -> &'static str {
        match self {
            Self::Options => "the options limit what is merged",
            Self::ErrorDoesNotFall => "the geometric error is no larger than that of the children",
            Self::Empty => "the content, or all beneath it, has nothing to draw",
            Self::ErrorOverSize => "the geometric error is larger than the tile",
            Self::NotCheaper => "the content is hardly cheaper than what it replaces",
            Self::CopiesInstances => {
                "the content would be costly to store, unlike the instances beneath"
            }
            Self::TooLarge => "the content has too many triangles or materials for one mesh",
            Self::Incomplete => "the content does not cover the children",
            Self::Stray => "the content shows something that the children lack",
        }
    }
}

pub(super) struct KeptNode {
    pub(super) objects: Range<usize>,
    /// The nearest kept nodes beneath it.
    pub(super) children: Vec<KeptNode>,
    /// Each with the materials of its primitives.
    pub(super) shapes: Vec<(PlacedShape, Vec<MaterialId>)>,
    pub(super) owners: Handle<TriangleOwners>,
    pub(super) error: f32,
}

impl KeptNode {
    pub(super) fn triangles(&self) -> usize {
        self.shapes.iter().map(|(placed, _)| placed.shape.triangles).sum()
    }
}

#[derive(Default)]
pub(super) struct AuthoredTree {
    /// The kept nodes that are beneath no other, in the order of their objects.
    pub(super) roots: Vec<KeptNode>,
    /// The materials of all kept nodes.
    pub(super) materials: Vec<MaterialId>,
    pub(super) kept: u64,
    /// A sentence for each reason why nodes were dropped.
    pub(super) dropped: Vec<String>,
}

impl Planner<'_, '_> {
    pub(super) fn check_authored(&mut self, usages: &[Usage]) -> Result<AuthoredTree, BakeError> {
        let nodes = &self.scene.authored_nodes;
        let (mut tree, mut faults) = (AuthoredTree::default(), BTreeMap::<_, Vec<_>>::new());
        // The kept nodes that have none above them yet, by their indices.
        let mut tops = BTreeMap::new();
        for wave in by_height(nodes) {
            let (mut candidates, mut steps) = (Vec::new(), Vec::new());
            for index in wave {
                let beneath = tops.range(index - nodes[index].descendants..index).map(|it| it.1);
                match self.cover_step(&nodes[index], &Vec::from_iter(beneath), usages) {
                    Ok(step) => {
                        let estimate = step.estimate();
                        self.graph.check_memory(estimate.memory_bytes, &nodes[index].name)?;
                        steps.push(Ok(self.graph.step(&Step::Cover(step), estimate, Vec::new())));
                        candidates.push(index);
                    }
                    Err(fault) => faults.entry(fault).or_default().push(index),
                }
            }
            for (index, key) in candidates.into_iter().zip(self.run_now(steps)?) {
                match self.graph.part(key, 0)? {
                    Cover::Sound { error, owners } => {
                        self.graph.add_product(owners, key, CoverStep::OWNERS);
                        let (node, shapes) = (&nodes[index], self.shapes_of(&nodes[index]));
                        let beneath = tops.extract_if(index - node.descendants..index, |_, _| true);
                        let (objects, children) =
                            (node.objects.clone(), beneath.map(|it| it.1).collect());
                        tree.materials.extend(shapes.iter().flat_map(|it| &it.1));
                        tree.kept += 1;
                        tops.insert(index, KeptNode { objects, children, shapes, owners, error });
                    }
                    Cover::Incomplete => faults.entry(Fault::Incomplete).or_default().push(index),
                    Cover::Stray => faults.entry(Fault::Stray).or_default().push(index),
                }
            }
        }
        let describe = |(fault, all): (Fault, Vec<usize>)| match (&nodes[all[0]].name, all.len()) {
            (name, 1) => format!("{name}: {}", fault.reason()),
            (name, count) => format!("{name} and {} more: {}", count - 1, fault.reason()),
        };
        (tree.roots, tree.dropped) =
            (tops.into_values().collect(), faults.into_iter().map(describe).collect());
        Ok(tree)
    }

    fn shapes_of(&self, node: &AuthoredNode) -> Vec<(PlacedShape, Vec<MaterialId>)> {
        let placed = node.content.iter().map(|&(mesh, world_from_mesh)| {
            let mesh = &self.scene.meshes[mesh.index()];
            let materials = mesh.materials.iter().map(|id| self.distinct.materials[id.index()]);
            (PlacedShape { shape: mesh.shapes[0], world_from_mesh }, materials.collect())
        });
        placed.collect()
    }

    /// Makes the checks that need no geometry, and then the step that makes the others.
    fn cover_step(
        &self,
        node: &AuthoredNode,
        children: &[&KeptNode],
        usages: &[Usage],
    ) -> Result<CoverStep, Fault> {
        let require = |holds: bool, fault| holds.then_some(()).ok_or(fault);
        let options = self.options;
        require(
            options.merged_levels.is_none() && options.max_object_metres.is_infinite(),
            Fault::Options,
        )?;
        require(node.has_falling_error(), Fault::ErrorDoesNotFall)?;

        let (mut objects, mut bounds, mut stored) = (Vec::new(), Bounds::EMPTY, 0);
        for (id, object) in node.objects.clone().map(|id| (id, &self.scene.objects[id])) {
            if object.is_drawn {
                let (mesh, world_from_mesh) =
                    (self.distinct.mesh_of(object), object.world_from_mesh);
                let placed =
                    PlacedShape { shape: self.scene.meshes[mesh].shapes[0], world_from_mesh };
                bounds = bounds.union(placed.bounds());
                stored += (placed.shape.triangles / usages[mesh].count).max(TRIANGLES_PER_OBJECT);
                if holder(children, id).is_none() {
                    objects.push((placed, ObjectId(id as u32)));
                }
            }
        }
        let (proxy, materials): (Vec<_>, Vec<_>) = self.shapes_of(node).into_iter().unzip();
        let triangles: usize = proxy.iter().map(|placed| placed.shape.triangles).sum();
        require(triangles > 0 && stored > 0, Fault::Empty)?;
        require(node.error < bounds.size().length(), Fault::ErrorOverSize)?;
        let replaced =
            objects.iter().map(|(placed, _)| placed.shape.triangles + TRIANGLES_PER_OBJECT);
        let replaced: usize = replaced.chain(children.iter().map(|it| it.triangles())).sum();
        require(triangles as f64 <= replaced as f64 * MAX_SHARE_OF_REPLACED, Fault::NotCheaper)?;
        require(triangles <= stored, Fault::CopiesInstances)?;
        let materials = BTreeSet::from_iter(materials.into_iter().flatten());
        require(triangles <= MAX_TRIANGLES && materials.len() <= Mesh::MAX_PARTS, Fault::TooLarge)?;

        objects.sort_by_key(|(placed, _)| placed.shape.geometry.0);
        let objects = objects.into_iter().map(|(placed, id)| {
            let size = placed.bounds().size().max_element() as f32;
            Replaced::Object(placed, Owners::of(id, size / options.shared_errors))
        });
        let proxies = children.iter().map(|child| {
            Replaced::Proxy(child.shapes.iter().map(|it| it.0).collect(), child.owners)
        });
        let bounds = proxy.iter().map(PlacedShape::bounds).fold(bounds, Bounds::union);
        let (replaced, stated_error) = (objects.chain(proxies).collect(), node.error as f32);
        Ok(CoverStep { proxy, replaced, bounds, stated_error })
    }
}

/// Which of some nodes, whose objects are in order, holds an object.
pub(super) fn holder(nodes: &[impl Borrow<KeptNode>], object: usize) -> Option<usize> {
    let index = nodes.partition_point(|node| node.borrow().objects.end <= object);
    nodes.get(index).is_some_and(|node| node.borrow().objects.contains(&object)).then_some(index)
}

/// The nodes by the number of levels beneath them, the lowest first.
fn by_height(nodes: &[AuthoredNode]) -> Vec<Vec<usize>> {
    let (mut heights, mut waves) = (Vec::new(), Vec::<Vec<usize>>::new());
    for (index, node) in nodes.iter().enumerate() {
        let height = heights[index - node.descendants..].iter().max().map_or(0, |most| most + 1);
        heights.push(height);
        waves.resize_with(waves.len().max(height + 1), Vec::new);
        waves[height].push(index);
    }
    waves
}
