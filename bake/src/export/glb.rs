//! A tile's content as binary glTF.

use std::collections::{BTreeMap, BTreeSet};

use farfield_core::AssetId;
use farfield_core::asset::Mesh;
use glam::{DAffine3, DMat3, DQuat, DVec3};
use serde_json::{Map, Value, json};

use super::document::{Document, Mips};
use super::geometry::{Accessor, Geometry};
use super::materials;
use super::tileset::{MeshKey, Placed};

const VERTEX_BUFFER: u32 = 34962;
const INDEX_BUFFER: u32 = 34963;

pub(super) fn write(
    content: &[Placed],
    mips: Mips,
    meshes: &BTreeMap<AssetId, Mesh>,
    shared: &BTreeSet<MeshKey>,
) -> Vec<u8> {
    let (mut document, mut known, mut roots) = (Document::new(mips), BTreeMap::new(), Vec::new());
    if content.iter().any(|placed| !shared.contains(&placed.mesh)) {
        document.add("buffers", json!({}));
    }
    for &Placed { mesh: key, world_from_mesh, object } in content {
        let mesh = *known
            .entry(key)
            .or_insert_with(|| document.add_mesh(&meshes[&key.id], key, shared.contains(&key)));
        let mut node = json!({"mesh": mesh});
        if let Some(object) = object {
            node["extras"] = json!({"object": object.0});
        }
        roots.push(document.add_node(node, world_from_mesh));
    }
    document.add("scenes", json!({"nodes": roots}));
    document.finish()
}

impl Document {
    fn add_mesh(&mut self, mesh: &Mesh, MeshKey { id, lod }: MeshKey, is_shared: bool) -> usize {
        let Geometry { bytes, attributes, parts } = Geometry::new(mesh, lod);
        let (buffer, start) = if is_shared {
            let uri = format!("../shared/{id}-{lod}.bin");
            (self.add("buffers", json!({"uri": uri, "byteLength": bytes.len()})), 0)
        } else {
            self.binary.extend(&bytes);
            (0, self.binary.len() - bytes.len())
        };
        let add = |document: &mut Self, Accessor { mut json, bytes }, target: u32| {
            let view = json!({"buffer": buffer, "byteOffset": start + bytes.start, "byteLength": bytes.len(), "target": target});
            json["bufferView"] = document.add("bufferViews", view).into();
            document.add("accessors", json)
        };
        let attributes = attributes
            .into_iter()
            .map(|(name, it)| (name.into(), add(self, it, VERTEX_BUFFER).into()));
        let attributes = Map::from_iter(attributes);
        let primitives = Vec::from_iter(parts.into_iter().map(|(material, indices)| {
            let material = materials::add(self, &mesh.materials[material as usize]);
            json!({"attributes": attributes, "indices": add(self, indices, INDEX_BUFFER), "material": material})
        }));
        self.add("meshes", json!({"primitives": primitives}))
    }

    /// Adds a node with a transform. A glTF node cannot shear, so a sheared transform takes two
    /// nodes.
    fn add_node(&mut self, mut node: Value, world_from_mesh: DAffine3) -> usize {
        let Decomposition { first_turn, stretch, turn } = decompose(world_from_mesh.matrix3);
        if first_turn != DQuat::IDENTITY {
            node["rotation"] = json!(first_turn.to_array());
            node = json!({"children": [self.add("nodes", node)]});
        }
        (node["rotation"], node["scale"]) = (json!(turn.to_array()), json!(stretch.to_array()));
        node["translation"] = json!(world_from_mesh.translation.to_array());
        self.add("nodes", node)
    }
}

/// A linear transform as `first_turn`, then `stretch`, then `turn`.
struct Decomposition {
    /// The identity, unless the transform shears.
    first_turn: DQuat,
    stretch: DVec3,
    turn: DQuat,
}

/// Splits a matrix into a rotation, a scale and another rotation. It is a singular value
/// decomposition, by Jacobi rotations of the columns.
fn decompose(mut matrix: DMat3) -> Decomposition {
    let mut first_turn = DQuat::IDENTITY;
    for axis in (0..3).cycle().take(24) {
        let [a, b] = [1, 2].map(|step| matrix.col((axis + step) % 3));
        if a.dot(b).abs() > 1e-6 * a.length() * b.length() {
            let angle = (2.0 * a.dot(b)).atan2(a.length_squared() - b.length_squared()) / 2.0;
            let turn = DQuat::from_axis_angle(DVec3::AXES[axis], angle);
            (matrix, first_turn) = (matrix * DMat3::from_quat(turn), turn.inverse() * first_turn);
        }
    }
    // The shortest axis may have no length, and takes any mirroring.
    let length = |axis: usize| matrix.col(axis).length();
    let last = (0..3).min_by(|&a, &b| length(a).total_cmp(&length(b))).unwrap_or(0);
    let mut axes = [DVec3::ZERO; 3];
    let first = matrix.col((last + 1) % 3).normalize_or(DVec3::X);
    let second = matrix
        .col((last + 2) % 3)
        .reject_from_normalized(first)
        .normalize_or(first.any_orthonormal_vector());
    (axes[(last + 1) % 3], axes[(last + 2) % 3], axes[last]) = (first, second, first.cross(second));
    let stretch = DVec3::from([0, 1, 2].map(|axis| matrix.col(axis).dot(axes[axis])));
    let turn = DQuat::from_rotation_axes(axes[0], axes[1], axes[2]).normalize();
    Decomposition { first_turn, stretch, turn }
}
