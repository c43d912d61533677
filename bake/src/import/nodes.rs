//! The node graph, in double precision.

use std::collections::BTreeMap;

use glam::{DAffine3, DMat4, DQuat, DVec3, DVec4};
use serde::Deserialize;
use serde_json::Value;

use super::items::label;
use crate::Transform;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Node {
    pub(super) name: Option<String>,
    pub(super) children: Vec<usize>,
    pub(super) mesh: Option<usize>,
    pub(super) skin: Option<usize>,
    weights: Option<Vec<f32>>,
    matrix: Option<Box<[f64; 16]>>,
    translation: [f64; 3],
    rotation: [f64; 4],
    scale: Option<[f64; 3]>,
    extensions: Option<Box<NodeExtensions>>,
    extras: Option<Box<Value>>,
}

#[derive(Deserialize)]
struct NodeExtensions {
    #[serde(rename = "EXT_mesh_gpu_instancing")]
    instancing: Option<Instancing>,
    #[serde(rename = "MSFT_lod")]
    lod: Option<LodIds>,
    #[serde(rename = "KHR_lights_punctual")]
    light: Option<LightIndex>,
    #[serde(rename = "KHR_node_visibility")]
    visibility: Option<NodeVisibility>,
}

#[derive(Deserialize)]
struct NodeVisibility {
    visible: Option<bool>,
}

#[derive(Deserialize)]
struct LightIndex {
    light: usize,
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

    /// The node's transform as translation, rotation and scale, which animations replace one by
    /// one.
    pub(super) fn parts(&self) -> Transform {
        let (scale, rotation, translation) = match self.matrix {
            Some(_) => self.parent_from_node().to_scale_rotation_translation(),
            None => (
                self.scale.map_or(DVec3::ONE, DVec3::from),
                DQuat::from_array(self.rotation),
                self.translation.into(),
            ),
        };
        // A matrix that flattens has no rotation to find.
        let rotation = Some(rotation.as_quat()).filter(|it| it.is_finite()).unwrap_or_default();
        Transform { translation: translation.as_vec3(), rotation, scale: scale.as_vec3() }
    }

    /// The default weights of its mesh's morph targets.
    pub(super) fn morph_weights<'a>(&'a self, meshes: &'a [gltf::json::Mesh]) -> &'a [f32] {
        let mesh = self.mesh.and_then(|mesh| meshes.get(mesh));
        self.weights
            .as_deref()
            .or(mesh.and_then(|mesh| mesh.weights.as_deref()))
            .unwrap_or_default()
    }

    /// The accessor of each attribute of the node's GPU instances, if it has any.
    pub(super) fn instance_attributes(&self) -> Option<&BTreeMap<String, usize>> {
        Some(&self.extensions.as_ref()?.instancing.as_ref()?.attributes)
    }

    pub(super) fn is_visible(&self) -> bool {
        self.extensions.as_ref().and_then(|all| all.visibility.as_ref()?.visible).unwrap_or(true)
    }

    /// The id that the artist gave the node, as text or as a number.
    pub(super) fn stable_id(&self) -> Option<String> {
        match self.extras.as_ref()?.get("farfield_id")? {
            Value::String(text) if !text.is_empty() => Some(text.clone()),
            Value::Number(number) => Some(number.to_string()),
            _ => None,
        }
    }

    /// Whether the artist wants the node to collide, if they said so. Some editors write a number.
    pub(super) fn collides(&self) -> Option<bool> {
        let value = self.extras.as_ref()?.get("farfield_collides")?;
        value.as_bool().or_else(|| value.as_f64().map(|number| number != 0.0))
    }

    pub(super) fn light(&self) -> Option<usize> {
        Some(self.extensions.as_ref()?.light.as_ref()?.light)
    }

    /// The nodes that stand in for it at coarser levels.
    pub(super) fn coarser_nodes(&self) -> &[usize] {
        self.extensions.as_ref().and_then(|all| all.lod.as_ref()).map_or(&[], |lod| &lod.ids)
    }

    /// Splits a name such as `Oak_LOD2` or Blender's `Oak_LOD2.001` into its group and its level.
    fn lod_name(&self) -> Option<LodName<'_>> {
        let name = self.name.as_deref()?;
        let (stem, rest) = name.rsplit_once("_LOD").or_else(|| name.rsplit_once("_lod"))?;
        let (level, copy) = rest.split_once('.').unwrap_or((rest, ""));
        Some(LodName { stem, copy, level: level.parse().ok()? })
    }
}

/// The parts of a name such as `Oak_LOD2.001`. Nodes with the same stem and copy are one group.
struct LodName<'a> {
    stem: &'a str,
    /// What follows the dot, or nothing.
    copy: &'a str,
    level: u32,
}

/// Groups siblings into LOD groups, each a finest node and its coarser nodes. The groups are
/// returned in reverse order, to be popped from a stack.
pub(super) fn lod_groups(nodes: &[Node], siblings: &[usize]) -> Vec<(usize, Vec<usize>)> {
    let mut named: BTreeMap<_, BTreeMap<u32, Vec<usize>>> = BTreeMap::new();
    let mut groups = Vec::new();
    for &node in siblings {
        match (nodes[node].coarser_nodes(), nodes[node].lod_name()) {
            ([], Some(LodName { stem, copy, level })) => {
                named.entry((stem, copy)).or_default().entry(level).or_default().push(node)
            }
            (coarser, _) => groups.push((node, coarser.to_vec())),
        }
    }
    for levels in named.values() {
        // Copies that share their names pair up in the file's order.
        for copy in 0..levels.values().map(Vec::len).max().unwrap_or(0) {
            let mut chain = levels.values().filter_map(|copies| copies.get(copy).copied());
            groups.extend(chain.next().map(|finest| (finest, chain.collect())));
        }
    }
    groups.reverse();
    groups
}

/// Exporters round quaternions, so the rotation is normalized. Zero stands for none.
pub(super) fn compose(translation: DVec3, rotation: DVec4, scale: DVec3) -> DAffine3 {
    let rotation = rotation.try_normalize().map_or(DQuat::IDENTITY, DQuat::from_vec4);
    DAffine3::from_scale_rotation_translation(scale, rotation, translation)
}

pub(super) fn node_label(nodes: &[Node], index: usize) -> String {
    label("node", index, nodes[index].name.as_deref())
}
