//! Builds small animated glTF files.

use std::f32::consts::FRAC_1_SQRT_2;
use std::fs;
use std::path::PathBuf;

use farfield_bake::{CharacterOptions, Rig, bake_character};
use farfield_core::ClipId;
use farfield_core::character::Character;
use farfield_jobs::Jobs;
use glam::{Mat4, Vec3};
use serde_json::{Value, json};
use tempfile::TempDir;

pub(crate) const TRIANGLE: [[f32; 3]; 3] = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 2.0, 0.0]];

/// [`TRIANGLE`] once the elbow has taken its tip a quarter turn.
pub(crate) const BENT: [[f32; 3]; 3] = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [-1.0, 1.0, 0.0]];

pub(crate) struct File {
    pub(crate) json: Value,
    bytes: Vec<u8>,
    pub(crate) options: CharacterOptions,
}

impl File {
    /// Node 0 is a shoulder at the origin, and node 1 an elbow 1 m above it, which clip 0 turns a
    /// quarter about Z in a second. Node 2 has [`TRIANGLE`], whose tip follows the elbow.
    pub(crate) fn arm() -> Self {
        let json = json!({
            "asset": {"version": "2.0"},
            "scenes": [{"nodes": [0, 2]}],
            "nodes": [{"name": "shoulder", "children": [1]}, {"name": "elbow", "translation": [0, 1, 0]}, {"name": "sleeve", "mesh": 0, "skin": 0}],
        });
        let mut file = Self { json, bytes: Vec::new(), options: CharacterOptions::default() };
        file.mesh(TRIANGLE);
        file.weigh(0, 0, [[0; 4], [0; 4], [1, 0, 0, 0]], [[1.0, 0.0, 0.0, 0.0]; 3]);
        file.skin(&[(0, Mat4::IDENTITY), (1, Mat4::from_translation(-Vec3::Y))]);
        let turns = [[0.0, 0.0, 0.0, 1.0], [0.0, 0.0, FRAC_1_SQRT_2, FRAC_1_SQRT_2]];
        file.clip(1, "rotation", "LINEAR", &[0.0, 1.0], &turns);
        file
    }

    pub(crate) fn push(&mut self, list: &str, item: Value) -> usize {
        let mut items = self.json[list].as_array().cloned().unwrap_or_default();
        items.push(item);
        let index = items.len() - 1;
        self.json[list] = items.into();
        index
    }

    pub(crate) fn accessor(
        &mut self,
        bytes: &[u8],
        component: u32,
        width: usize,
        count: usize,
    ) -> usize {
        let view = json!({"buffer": 0, "byteOffset": self.bytes.len(), "byteLength": bytes.len()});
        self.bytes.extend(bytes);
        let (view, kind) =
            (self.push("bufferViews", view), ["", "SCALAR", "", "VEC3", "VEC4"].get(width));
        let kind = kind.unwrap_or(&"MAT4");
        self.push(
            "accessors",
            json!({"bufferView": view, "componentType": component, "count": count, "type": kind}),
        )
    }

    pub(crate) fn floats<const N: usize>(&mut self, items: &[[f32; N]]) -> usize {
        self.accessor(bytemuck::cast_slice(items.as_flattened()), 5126, N, items.len())
    }

    pub(crate) fn mesh(&mut self, corners: [[f32; 3]; 3]) -> usize {
        let positions = self.floats(&corners);
        self.push("meshes", json!({"primitives": [{"attributes": {"POSITION": positions}}]}))
    }

    pub(crate) fn primitive(&mut self, mesh: usize) -> &mut Value {
        &mut self.json["meshes"][mesh]["primitives"][0]
    }

    pub(crate) fn weigh(
        &mut self,
        mesh: usize,
        set: u32,
        joints: [[u8; 4]; 3],
        weights: [[f32; 4]; 3],
    ) {
        let (joints, weights) =
            (self.accessor(joints.as_flattened(), 5121, 4, 3), self.floats(&weights));
        self.primitive(mesh)["attributes"][format!("JOINTS_{set}")] = joints.into();
        self.primitive(mesh)["attributes"][format!("WEIGHTS_{set}")] = weights.into();
    }

    pub(crate) fn skin(&mut self, joints: &[(usize, Mat4)]) -> usize {
        let binds =
            self.floats(&Vec::from_iter(joints.iter().map(|joint| joint.1.to_cols_array())));
        let joints = Vec::from_iter(joints.iter().map(|joint| joint.0));
        self.push("skins", json!({"joints": joints, "inverseBindMatrices": binds}))
    }

    pub(crate) fn clip<const N: usize>(
        &mut self,
        node: usize,
        path: &str,
        kind: &str,
        times: &[f32],
        values: &[[f32; N]],
    ) -> u32 {
        let (input, output) = (self.floats(times.as_chunks::<1>().0), self.floats(values));
        let sampler = json!({"input": input, "output": output, "interpolation": kind});
        let channel = json!({"sampler": 0, "target": {"node": node, "path": path}});
        self.push("animations", json!({"samplers": [sampler], "channels": [channel]})) as u32
    }

    /// Adds a node under another, or else to the scene.
    pub(crate) fn node(&mut self, parent: Option<usize>, node: Value) -> usize {
        let index = self.push("nodes", node);
        let list = match parent {
            Some(parent) => &mut self.json["nodes"][parent]["children"],
            None => &mut self.json["scenes"][0]["nodes"],
        };
        *list = list.as_array().into_iter().flatten().cloned().chain([index.into()]).collect();
        index
    }

    pub(crate) fn text(&self) -> String {
        let mut json = self.json.clone();
        json["buffers"] = json!([{"uri": "arm.bin", "byteLength": self.bytes.len()}]);
        json.to_string()
    }

    /// Writes this text as `NAME.gltf`, beside the file's buffer.
    pub(crate) fn write(&self, name: &str, text: &str) -> (TempDir, PathBuf) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join(format!("{name}.gltf"));
        fs::write(folder.path().join("arm.bin"), &self.bytes).unwrap();
        fs::write(&path, text).unwrap();
        (folder, path)
    }

    pub(crate) fn bake_text(&self, text: &str) -> Result<(Character, Vec<String>), String> {
        let (_folder, path) = self.write("arm", text);
        let (rig, report) = Rig::import_gltf(path).map_err(|it| it.to_string())?;
        let character =
            bake_character(&rig, &self.options, &Jobs::new(1)).map_err(|it| it.to_string())?;
        Ok((character, report.warnings))
    }

    pub(crate) fn bake(&self) -> Character {
        let (character, warnings) = self.bake_text(&self.text()).unwrap();
        assert_eq!(warnings, [""; 0]);
        character
    }
}

/// Checks that the finest LOD has these corners, in any order, to a centimetre.
#[track_caller]
pub(crate) fn assert_pose(character: &Character, clip: u32, seconds: f32, expected: &[[f32; 3]]) {
    let found = character.skin(0, ClipId(clip), seconds).unwrap();
    let is_found = |&point: &[f32; 3]| found.iter().any(|it| it.distance(point.into()) < 0.01);
    assert!(found.len() == expected.len() && expected.iter().all(is_found), "{found:?}");
}

pub(crate) fn shifted(by: [f32; 3]) -> [[f32; 3]; 3] {
    TRIANGLE.map(|corner| (Vec3::from(corner) + Vec3::from(by)).into())
}
