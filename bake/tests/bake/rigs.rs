//! Small animated glTF files, each with something that exporters really write.

use std::f32::consts::FRAC_1_SQRT_2;
use std::fs;

use farfield_bake::{CharacterOptions, Rig, bake_character};
use farfield_core::ClipId;
use farfield_core::character::Character;
use farfield_jobs::Jobs;
use glam::{Affine3A, Mat4, Vec3};
use serde_json::{Value, json};

const TRIANGLE: [[f32; 3]; 3] = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 2.0, 0.0]];

/// [`TRIANGLE`] once the elbow has taken its tip a quarter turn.
const BENT: [[f32; 3]; 3] = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [-1.0, 1.0, 0.0]];

struct File {
    json: Value,
    bytes: Vec<u8>,
    options: CharacterOptions,
}

impl File {
    /// Node 0 is a shoulder at the origin, and node 1 an elbow 1 m above it, which clip 0 turns a
    /// quarter about Z in a second. Node 2 has [`TRIANGLE`], whose tip follows the elbow.
    fn arm() -> Self {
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

    fn push(&mut self, list: &str, item: Value) -> usize {
        let mut items = self.json[list].as_array().cloned().unwrap_or_default();
        items.push(item);
        let index = items.len() - 1;
        self.json[list] = items.into();
        index
    }

    fn accessor(&mut self, bytes: &[u8], component: u32, width: usize, count: usize) -> usize {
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

    fn floats<const N: usize>(&mut self, items: &[[f32; N]]) -> usize {
        self.accessor(bytemuck::cast_slice(items.as_flattened()), 5126, N, items.len())
    }

    fn mesh(&mut self, corners: [[f32; 3]; 3]) -> usize {
        let positions = self.floats(&corners);
        self.push("meshes", json!({"primitives": [{"attributes": {"POSITION": positions}}]}))
    }

    fn primitive(&mut self, mesh: usize) -> &mut Value {
        &mut self.json["meshes"][mesh]["primitives"][0]
    }

    fn weigh(&mut self, mesh: usize, set: u32, joints: [[u8; 4]; 3], weights: [[f32; 4]; 3]) {
        let (joints, weights) =
            (self.accessor(joints.as_flattened(), 5121, 4, 3), self.floats(&weights));
        self.primitive(mesh)["attributes"][format!("JOINTS_{set}")] = joints.into();
        self.primitive(mesh)["attributes"][format!("WEIGHTS_{set}")] = weights.into();
    }

    fn skin(&mut self, joints: &[(usize, Mat4)]) -> usize {
        let binds =
            self.floats(&Vec::from_iter(joints.iter().map(|joint| joint.1.to_cols_array())));
        let joints = Vec::from_iter(joints.iter().map(|joint| joint.0));
        self.push("skins", json!({"joints": joints, "inverseBindMatrices": binds}))
    }

    fn clip<const N: usize>(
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
    fn node(&mut self, parent: Option<usize>, node: Value) -> usize {
        let index = self.push("nodes", node);
        let list = match parent {
            Some(parent) => &mut self.json["nodes"][parent]["children"],
            None => &mut self.json["scenes"][0]["nodes"],
        };
        *list = list.as_array().into_iter().flatten().cloned().chain([index.into()]).collect();
        index
    }

    fn text(&self) -> String {
        let mut json = self.json.clone();
        json["buffers"] = json!([{"uri": "arm.bin", "byteLength": self.bytes.len()}]);
        json.to_string()
    }

    fn bake_text(&self, text: &str) -> Result<(Character, Vec<String>), String> {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("arm.bin"), &self.bytes).unwrap();
        fs::write(folder.path().join("arm.gltf"), text).unwrap();
        let (rig, report) =
            Rig::import_gltf(folder.path().join("arm.gltf")).map_err(|it| it.to_string())?;
        let character =
            bake_character(&rig, &self.options, &Jobs::new(1)).map_err(|it| it.to_string())?;
        Ok((character, report.warnings))
    }

    fn bake(&self) -> Character {
        let (character, warnings) = self.bake_text(&self.text()).unwrap();
        assert_eq!(warnings, [""; 0]);
        character
    }
}

/// Checks that the finest LOD has these corners, in any order, to a centimetre.
#[track_caller]
fn assert_pose(character: &Character, clip: u32, seconds: f32, expected: &[[f32; 3]]) {
    let found = character.skin(0, ClipId(clip), seconds).unwrap();
    let is_found = |&point: &[f32; 3]| found.iter().any(|it| it.distance(point.into()) < 0.01);
    assert!(found.len() == expected.len() && expected.iter().all(is_found), "{found:?}");
}

fn shifted(by: [f32; 3]) -> [[f32; 3]; 3] {
    TRIANGLE.map(|corner| (Vec3::from(corner) + Vec3::from(by)).into())
}

#[test]
fn a_joint_turns_on_its_arc_between_two_keys() {
    let arm = File::arm().bake();
    assert_pose(&arm, 0, 0.0, &TRIANGLE);
    let (sin, cos) = 27_f32.to_radians().sin_cos();
    assert_pose(&arm, 0, 0.3, &[TRIANGLE[0], TRIANGLE[1], [-sin, 1.0 + cos, 0.0]]);
    assert_pose(&arm, 0, 1.0, &BENT);
}

#[test]
fn the_skinned_node_s_own_transform_is_ignored() {
    let mut file = File::arm();
    (file.json["nodes"][2]["translation"], file.json["nodes"][2]["scale"]) =
        (json!([5, 6, 7]), json!([3, 3, 3]));
    assert_pose(&file.bake(), 0, 1.0, &BENT);
}

#[test]
fn a_plain_node_between_joints_counts_though_it_comes_after_its_child() {
    let mut file = File::arm();
    file.json["nodes"][0]["children"] = json!([]);
    file.json["nodes"][1]["translation"] = json!([0, 0.25, 0]);
    let matrix = Mat4::from_translation(Vec3::Y * 0.75).to_cols_array();
    file.node(Some(0), json!({"matrix": matrix, "children": [1]}));
    let arm = file.bake();
    assert_pose(&arm, 0, 1.0, &BENT);
    assert_eq!(Vec::from_iter(arm.joints.iter().map(|it| &*it.name)), ["shoulder", "elbow"]);
}

#[test]
fn a_rigid_accessory_follows_its_joint_and_needs_no_bone() {
    let mut file = File::arm();
    let mesh = file.mesh(TRIANGLE);
    file.node(Some(1), json!({"mesh": mesh, "translation": [0, 1, 3]}));
    let arm = file.bake();
    assert_pose(
        &arm,
        0,
        1.0,
        &[BENT, [[-1.0, 1.0, 3.0], [-1.0, 2.0, 3.0], [-3.0, 1.0, 3.0]]].concat(),
    );
    assert_eq!(arm.bones, 2);
}

#[test]
fn a_second_skin_has_its_own_order_binds_and_material() {
    let mut file = File::arm();
    let mesh = file.mesh(shifted([10.0, 0.0, 1.0]));
    file.weigh(mesh, 0, [[1, 0, 0, 0], [1, 0, 0, 0], [0; 4]], [[1.0, 0.0, 0.0, 0.0]; 3]);
    let back = |y: f32| Mat4::from_translation(Vec3::new(-10.0, -y, 0.0));
    let skin = file.skin(&[(1, back(1.0)), (0, back(0.0))]);
    file.node(None, json!({"mesh": mesh, "skin": skin}));
    file.primitive(mesh)["material"] = file.push("materials", json!({"doubleSided": true})).into();
    let arm = file.bake();
    assert_pose(&arm, 0, 1.0, &[BENT, BENT.map(|[x, y, _]| [x, y, 1.0])].concat());
    assert_eq!((arm.bones, arm.mesh.lods[0].parts.len()), (2, 2));
}

#[test]
fn a_centimetre_rig_is_in_metres_and_does_not_shrink_what_it_holds() {
    let mut file = File::arm();
    file.json["scenes"][0]["nodes"] = json!([2]);
    file.node(None, json!({"scale": [0.01, 0.01, 0.01], "children": [0]}));
    file.json["nodes"][1]["translation"] = json!([0, 100, 0]);
    let grow = Mat4::from_scale(Vec3::splat(100.0));
    file.json["nodes"][2]["skin"] =
        file.skin(&[(0, grow), (1, grow * Mat4::from_translation(-Vec3::Y))]).into();
    let arm = file.bake();
    assert_pose(&arm, 0, 1.0, &BENT);
    let elbow = &arm.joints[arm.joint_named("elbow").unwrap().index()];
    let held = Affine3A::from(arm.poses[usize::from(elbow.bone)]) * elbow.bind_from_joint;
    assert!(held.abs_diff_eq(Affine3A::from_translation(Vec3::Y), 1e-4), "{held}");
}

#[test]
fn a_rest_pose_need_not_be_the_bind_pose_nor_its_scale_even() {
    let mut file = File::arm();
    (file.json["nodes"][0]["translation"], file.json["nodes"][0]["scale"]) =
        (json!([0, 0, 4]), json!([3, 1, 1]));
    assert_pose(&file.bake(), 0, 1.0, &BENT.map(|[x, y, _]| [x * 3.0, y, 4.0]));
}

#[test]
fn weights_are_scaled_to_sum_to_one_and_a_vertex_without_any_follows_its_first_joint() {
    let mut file = File::arm();
    file.weigh(0, 0, [[0, 1, 0, 0]; 3], [[0.0; 4], [3.0, 0.0, 0.0, 0.0], [0.1, 0.3, 0.0, 0.0]]);
    assert_pose(&file.bake(), 0, 1.0, &[TRIANGLE[0], TRIANGLE[1], [-0.75, 1.25, 0.0]]);
}

#[test]
fn the_heaviest_four_of_more_weights_count_whichever_set_they_are_in() {
    let mut file = File::arm();
    let joints = [1, 2, 3, 4, 5]
        .map(|z| (file.node(None, json!({"translation": [0, 0, z]})), Mat4::IDENTITY));
    file.json["nodes"][2]["skin"] = file.skin(&joints).into();
    file.weigh(0, 0, [[0, 1, 2, 3]; 3], [[0.04, 0.24, 0.24, 0.24]; 3]);
    file.weigh(0, 1, [[4, 0, 0, 0]; 3], [[0.24, 0.0, 0.0, 0.0]; 3]);
    assert_pose(&file.bake(), 0, 0.0, &shifted([0.0, 0.0, 3.5]));
}

#[test]
fn a_node_without_a_skin_moves_by_step_linear_and_cubic_keys() {
    let mut file = File::arm();
    file.json["nodes"][2] = json!({"mesh": 0});
    let (times, [zero, one, slope]) = ([0.5, 1.5, 2.0], [0.0, 1.0, 2.0].map(|z| [0.0, 0.0, z]));
    let [step, linear] =
        ["STEP", "LINEAR"].map(|kind| file.clip(2, "translation", kind, &times, &[zero, one, one]));
    let cubic = file.clip(
        2,
        "translation",
        "CUBICSPLINE",
        &[0.0, 2.0],
        &[zero, zero, slope, zero, one, zero],
    );
    let prop = file.bake();
    // A quarter of the way along, the Hermite weights are 0.15625 for the end and 0.140625 for the
    // first slope, which counts for two seconds.
    let moments = [
        (step, 1.48, 0.0),
        (step, 1.5, 1.0),
        (linear, 0.4, 0.0),
        (linear, 0.75, 0.25),
        (cubic, 0.5, 0.71875),
    ];
    for (clip, seconds, z) in moments {
        assert_pose(&prop, clip, seconds, &shifted([0.0, 0.0, z]));
    }
}

#[test]
fn an_accessory_that_a_scale_of_zero_hides_comes_back() {
    let mut file = File::arm();
    file.json["nodes"][2] = json!({"mesh": 0, "scale": [0, 0, 0]});
    let clip = file.clip(2, "scale", "LINEAR", &[0.0, 1.0], &[[0.0; 3], [1.0; 3]]);
    let prop = file.bake();
    assert_pose(&prop, 0, 0.5, &[[0.0; 3]; 3]);
    assert_pose(&prop, clip, 1.0, &TRIANGLE);
}

#[test]
fn an_unnamed_clip_gets_a_name_and_one_of_no_length_is_a_pose() {
    let mut file = File::arm();
    let pose = file.clip(0, "translation", "LINEAR", &[0.0], &[[0.0, 0.0, 2.0]]);
    file.json["animations"][1]["name"] = json!("T-pose");
    let arm = file.bake();
    let clips = Vec::from_iter(arm.clips.iter().map(|clip| (&*clip.name, clip.seconds)));
    assert_eq!(clips, [("clip_0", 1.0), ("T-pose", 0.0)]);
    assert_pose(&arm, pose, 0.7, &shifted([0.0, 0.0, 2.0]));
}

#[test]
fn a_model_without_animation_is_rigid() {
    let mut file = File::arm();
    file.json["animations"] = json!([]);
    let statue = file.bake();
    assert_eq!((statue.bones, statue.clips.len(), statue.clips[0].seconds), (1, 1, 0.0));
    assert_pose(&statue, 0, 5.0, &TRIANGLE);
}

#[test]
fn morph_targets_keep_their_default_weights_unless_a_clip_animates_them() {
    let mut file = File::arm();
    let target = file.floats(&[[0.0, 0.0, 2.0]; 3]);
    file.primitive(0)["targets"] = json!([{"POSITION": target}]);
    file.json["meshes"][0]["weights"] = json!([0.25]);
    assert_pose(&file.bake(), 0, 0.0, &shifted([0.0, 0.0, 0.5]));
    let clip = file.clip(2, "weights", "LINEAR", &[0.0, 3.0], &[[0.0], [1.0]]);
    let arm = file.bake();
    assert_eq!(arm.clips[1].seconds, 3.0);
    assert_pose(&arm, 0, 0.0, &shifted([0.0, 0.0, 0.5]));
    assert_pose(&arm, clip, 3.0, &shifted([0.0, 0.0, 2.0]));
}

#[test]
fn options_choose_clips_and_meshes_by_name_or_index() {
    let mut file = File::arm();
    file.node(None, json!({"name": "hat", "mesh": 0, "translation": [0, 5, 0]}));
    file.clip(0, "translation", "LINEAR", &[0.0, 2.0], &[[0.0; 3]; 2]);
    (file.options.meshes, file.options.clips) = (vec!["hat".into()], vec!["1".into()]);
    let hat = file.bake();
    assert_eq!((hat.clips.len(), hat.clips[0].seconds), (1, 2.0));
    assert_pose(&hat, 0, 0.0, &shifted([0.0, 5.0, 0.0]));
}

#[test]
fn faults_are_named_with_their_item() {
    type Fault = fn(&mut File);
    let cases: [(Fault, &[&str]); 8] = [
        (|file| file.options.clips = vec!["run".into()], &["clip \"run\"", "0 \"clip_0\""]),
        (|file| file.weigh(0, 0, [[7; 4]; 3], [[0.25; 4]; 3]), &["sleeve", "joint 7"]),
        (|file| file.json["skins"][0]["joints"][1] = json!(9), &["sleeve", "node 9"]),
        (|file| _ = file.clip(9, "scale", "STEP", &[0.0], &[[1.0; 3]]), &["animation 1", "node 9"]),
        (
            |file| _ = file.clip(0, "scale", "STEP", &[1.0, 0.0], &[[1.0; 3]; 2]),
            &["clip 1", "order of time"],
        ),
        (
            |file| _ = file.clip(0, "scale", "CUBICSPLINE", &[0.0], &[[1.0; 3]]),
            &["animation 1", "CUBICSPLINE"],
        ),
        (
            |file| _ = file.clip(0, "scale", "STEP", &[0.0], &[[1e30; 3]]),
            &["clip_1", "check its scales"],
        ),
        (
            |file| _ = file.clip(0, "scale", "STEP", &[0.0, 0.1, 1e7], &[[1.0; 3]; 3]),
            &["limit", "fewer clips"],
        ),
    ];
    for (fault, words) in cases {
        let mut file = File::arm();
        fault(&mut file);
        let message = file.bake_text(&file.text()).err().unwrap();
        assert!(words.iter().all(|word| message.contains(word)), "{message}");
    }
}

#[test]
fn no_changed_number_panics() {
    let (file, mut outcomes) = (File::arm(), [0; 2]);
    let text = file.text();
    for (at, _) in text.match_indices(|letter: char| letter.is_ascii_digit()) {
        for other in ["2", "18446744073709551615"] {
            let changed = [&text[..at], other, &text[at + 1..]].concat();
            outcomes[usize::from(file.bake_text(&changed).is_err())] += 1;
        }
    }
    assert!(outcomes[0] > 10 && outcomes[1] > 100, "{outcomes:?}");
}
