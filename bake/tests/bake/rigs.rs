//! Small animated glTF files, each with something that exporters really write.

use farfield_core::JointId;
use glam::{Affine3A, Mat4, Vec3};
use serde_json::json;

use crate::rig_file::{BENT, File, TRIANGLE, assert_pose, shifted};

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
    assert_eq!([0, 1].map(|at| arm.joints[at].parent), [None, Some(JointId(0))]);
    // No clip moves the shoulder.
    assert_eq!(arm.bone_joints, [None, Some(JointId(1))]);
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
