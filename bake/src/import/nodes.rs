//! The node graph, in double precision.

use std::collections::BTreeMap;

use glam::{DAffine3, DMat4, DQuat, DVec3, DVec4};
use serde::Deserialize;

use super::document::{Document, label, lookup};
use crate::InputError;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Node {
    pub(super) name: Option<String>,
    pub(super) children: Vec<usize>,
    pub(super) mesh: Option<usize>,
    pub(super) skin: Option<usize>,
    pub(super) weights: Option<Vec<f32>>,
    matrix: Option<Box<[f64; 16]>>,
    translation: [f64; 3],
    rotation: [f64; 4],
    scale: Option<[f64; 3]>,
    extensions: Option<Box<NodeExtensions>>,
}

#[derive(Deserialize)]
struct NodeExtensions {
    #[serde(rename = "EXT_mesh_gpu_instancing")]
    instancing: Option<Instancing>,
    #[serde(rename = "MSFT_lod")]
    lod: Option<LodIds>,
}

#[derive(Deserialize)]
struct Instancing {
    attributes: BTreeMap<String, usize>,
}

#[derive(Deserialize)]
struct LodIds {
    ids: Vec<usize>,
}

impl Node {
    pub(super) fn parent_from_node(&self) -> DAffine3 {
        match &self.matrix {
            Some(matrix) => DAffine3::from_mat4(DMat4::from_cols_array(matrix)),
            None => compose(
                self.translation.into(),
                self.rotation.into(),
                self.scale.map_or(DVec3::ONE, DVec3::from),
            ),
        }
    }

    /// The accessors of its GPU instances, by attribute.
    pub(super) fn instancing(&self) -> Option<&BTreeMap<String, usize>> {
        Some(&self.extensions.as_ref()?.instancing.as_ref()?.attributes)
    }

    /// The nodes that stand in for it at coarser levels.
    pub(super) fn coarser_nodes(&self) -> &[usize] {
        self.extensions.as_ref().and_then(|all| all.lod.as_ref()).map_or(&[], |lod| &lod.ids)
    }

    /// Splits a name such as `Oak_LOD2` or Blender's `Oak_LOD2.001` into its group and its level.
    pub(super) fn lod_name(&self) -> Option<((&str, &str), u32)> {
        let name = self.name.as_deref()?;
        let (stem, rest) = name.rsplit_once("_LOD").or_else(|| name.rsplit_once("_lod"))?;
        let (level, copy) = rest.split_once('.').unwrap_or((rest, ""));
        Some(((stem, copy), level.parse().ok()?))
    }
}

/// Exporters round quaternions, so the rotation is normalized. Zero stands for none.
pub(super) fn compose(translation: DVec3, rotation: DVec4, scale: DVec3) -> DAffine3 {
    let rotation = rotation.try_normalize().map_or(DQuat::IDENTITY, DQuat::from_vec4);
    DAffine3::from_scale_rotation_translation(scale, rotation, translation)
}

/// The place of every node, once the nodes are known to form trees.
pub(super) struct NodeGraph {
    pub(super) world_from_nodes: Vec<DAffine3>,
    /// The roots of the scene to bake.
    pub(super) roots: Vec<usize>,
}

impl NodeGraph {
    pub(super) fn new(document: &Document) -> Result<Self, InputError> {
        let nodes = &document.nodes;
        let parents = parents(nodes)?;
        let orphans: Vec<usize> =
            (0..nodes.len()).filter(|&node| parents[node].is_none()).collect();
        let mut placed = vec![None; nodes.len()];
        let mut pending = Vec::from_iter(orphans.iter().map(|&node| (node, DAffine3::IDENTITY)));
        while let Some((node, world_from_parent)) = pending.pop() {
            let world_from_node = world_from_parent * nodes[node].parent_from_node();
            placed[node] = Some(world_from_node);
            pending.extend(nodes[node].children.iter().map(|&child| (child, world_from_node)));
        }
        let world_from_nodes = (placed.into_iter().enumerate())
            .map(|(node, place)| {
                place.ok_or_else(|| node_error(nodes, node, "it hangs from a cycle of nodes"))
            })
            .collect::<Result<_, _>>()?;
        let roots = match (document.scene, document.scenes.is_empty()) {
            (None, true) => orphans,
            (scene, _) => lookup(&document.scenes, "scene", scene.unwrap_or(0))?.nodes.clone(),
        };
        for &root in &roots {
            lookup(nodes, "node", root).map_err(|error| error.within("the scene"))?;
        }
        Ok(Self { world_from_nodes, roots })
    }
}

fn parents(nodes: &[Node]) -> Result<Vec<Option<usize>>, InputError> {
    let mut parents = vec![None; nodes.len()];
    for (index, node) in nodes.iter().enumerate() {
        for &named in node.children.iter().chain(node.coarser_nodes()) {
            lookup(nodes, "node", named).map_err(|error| error.within(node_label(nodes, index)))?;
        }
        for &child in &node.children {
            if let Some(other) = parents[child].replace(index) {
                let cause = format!(
                    "it is a child of nodes {other} and {index}, so the graph has a cycle or is no tree"
                );
                return Err(node_error(nodes, child, &cause));
            }
        }
    }
    Ok(parents)
}

pub(super) fn node_label(nodes: &[Node], index: usize) -> String {
    label("node", index, nodes[index].name.as_deref())
}

fn node_error(nodes: &[Node], index: usize, cause: &str) -> InputError {
    InputError::new(node_label(nodes, index), cause)
}
