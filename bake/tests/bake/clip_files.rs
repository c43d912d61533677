//! Clips that come from another file than the model.

use std::f32::consts::{FRAC_1_SQRT_2, FRAC_PI_2};

use farfield_bake::Rig;
use farfield_core::character::Character;
use glam::Quat;
use serde_json::{Value, json};

use crate::characters::baked;
use crate::rig_file::{BENT, File, assert_pose, shifted};

/// The arm without its clip.
fn model() -> File {
    let mut file = File::arm();
    file.json["animations"] = json!([]);
    file
}

/// A file of these nodes, with no mesh and no clip yet.
fn skeleton(nodes: Value) -> File {
    let mut file = File::arm();
    file.json = json!({"asset": {"version": "2.0"}, "nodes": nodes});
    file
}

fn with_clips(model: &File, files: &[(&str, &File)]) -> Result<(Character, Vec<String>), String> {
    let (_folder, path) = model.write("model", &model.text());
    let (mut rig, mut warnings) = (Rig::import_gltf(path).unwrap().0, Vec::new());
    for (name, file) in files {
        let (_folder, path) = file.write(name, &file.text());
        warnings.extend(rig.import_clips(path).map_err(|error| error.to_string())?.warnings);
    }
    Ok((baked(&rig, 1), warnings))
}

fn retargeted(model: &File, clips: &File) -> Character {
    let (character, warnings) = with_clips(model, &[("clips", clips)]).unwrap();
    assert_eq!(warnings, [""; 0]);
    character
}

/// Adds a clip that goes from one value to another in a second.
fn slide<const N: usize>(file: &mut File, node: usize, path: &str, values: [[f32; N]; 2]) -> u32 {
    file.clip(node, path, "LINEAR", &[0.0, 1.0], &values)
}

const BEND: [[f32; 4]; 2] = [[0.0, 0.0, 0.0, 1.0], [0.0, 0.0, FRAC_1_SQRT_2, FRAC_1_SQRT_2]];

#[test]
fn the_same_skeleton_gives_the_same_bytes_as_one_file() {
    let [mut whole, mut model] = [File::arm(), model()];
    for file in [&mut whole, &mut model] {
        file.json["scenes"][0]["nodes"] = json!([2]);
        let (rotation, scale) = ([0.3, 0.1, 0.2, 0.9], [0.01; 3]);
        file.node(None, json!({"name": "rig", "rotation": rotation, "scale": scale, "translation": [1, 2, 3], "children": [0]}));
        let target = file.floats(&[[0.0, 0.0, 2.0]; 3]);
        file.primitive(0)["targets"] = json!([{"POSITION": target}]);
    }
    for node in [0, 1, 3] {
        slide(&mut whole, node, "translation", [[0.1, 0.7, 0.3], [0.2, 1.3, 0.9]]);
        slide(&mut whole, node, "scale", [[0.3; 3], [0.2, 1.3, 0.9]]);
        slide(&mut whole, node, "rotation", [BEND[0], [0.1, 0.7, 0.3, 0.6]]);
    }
    slide(&mut whole, 2, "weights", [[0.0], [1.0]]);
    for (index, clip) in whole.json["animations"].as_array_mut().unwrap().iter_mut().enumerate() {
        clip["name"] = index.to_string().into();
    }
    assert!(retargeted(&model, &whole).to_bytes().unwrap() == whole.bake().to_bytes().unwrap());
}

#[test]
fn namespaces_are_ignored_and_an_unmatched_joint_is_named() {
    let mut model = model();
    model.json["nodes"][1]["name"] = json!("mixamorig1:elbow");
    let mut clips = skeleton(json!([
        {"name": "Armature|shoulder", "children": [1, 2]},
        {"name": "mixamorig:elbow", "translation": [0, 1, 0]},
        {"name": "tail"},
    ]));
    slide(&mut clips, 1, "rotation", BEND);
    slide(&mut clips, 2, "rotation", BEND);
    slide(&mut clips, 0, "translation", [[0.0; 3], [0.0, 0.0, 2.0]]);
    let (arm, warnings) = with_clips(&model, &[("clips", &clips)]).unwrap();
    assert_pose(&arm, 0, 1.0, &BENT);
    assert_pose(&arm, 2, 1.0, &shifted([0.0, 0.0, 2.0]));
    assert!(warnings.len() == 1 && warnings[0].ends_with("skipped: \"tail\""), "{warnings:?}");
}

#[test]
fn a_joint_is_told_from_a_mesh_of_the_same_name() {
    let mut model = model();
    (model.json["nodes"][2]["name"], model.json["scenes"][0]["nodes"]) =
        (json!("elbow"), json!([2, 0]));
    assert_pose(&retargeted(&model, &File::arm()), 0, 1.0, &BENT);
}

#[test]
fn a_clip_without_a_name_of_its_own_takes_the_file_s() {
    let named = |name: Value| {
        let mut file = File::arm();
        file.json["animations"][0]["name"] = name;
        file
    };
    let [idle, mixamo] = ["Idle", "Armature|mixamo.com|Layer0"].map(|name| named(name.into()));
    let files = [
        ("Run", &mixamo),
        ("Wave", &File::arm()),
        ("Rest", &idle),
        ("Run", &mixamo),
        ("pack", &named("Bow".into())),
    ];
    let (arm, _) = with_clips(&idle, &files).unwrap();
    let names = Vec::from_iter(arm.clips.iter().map(|clip| &*clip.name));
    assert_eq!(names, ["Idle", "Run", "Wave", "Rest", "Run_2", "Bow"]);
}

#[test]
fn centimetres_under_a_turned_armature_move_a_model_in_metres() {
    let [lying, upright] = [1.0, -1.0].map(|sign| Quat::from_rotation_x(sign * FRAC_PI_2));
    for scale in [1.0, 0.01] {
        let mut clips = skeleton(json!([
            {"name": "shoulder", "children": [1], "rotation": upright.to_array()},
            {"name": "elbow", "translation": [0, 100, 0]},
            {"name": "Armature", "children": [0], "rotation": lying.to_array(), "scale": [scale, scale, scale]},
        ]));
        let bend = slide(&mut clips, 1, "rotation", BEND);
        let walk = slide(&mut clips, 0, "translation", [[0.0; 3], [0.0, 150.0, -20.0]]);
        let turns = BEND.map(|turn| (upright * Quat::from_array(turn)).to_array());
        let fall = slide(&mut clips, 0, "rotation", turns);
        let arm = retargeted(&model(), &clips);
        assert_pose(&arm, bend, 1.0, &BENT);
        assert_pose(&arm, walk, 1.0, &shifted([0.0, 0.2, 1.5]));
        assert_pose(&arm, fall, 1.0, &[[0.0; 3], [0.0, 1.0, 0.0], [-2.0, 0.0, 0.0]]);
    }
}

#[test]
fn a_file_without_the_model_s_armature_moves_the_joints_within_it() {
    let mut model = model();
    model.json["scenes"][0]["nodes"] = json!([2]);
    model.node(
        None,
        json!({"rotation": BEND[1], "scale": [2, 2, 2], "translation": [0, 0, 3], "children": [0]}),
    );
    let mut clips = File::arm();
    let slid = slide(&mut clips, 0, "translation", [[0.0; 3], [1.0, 0.0, 0.0]]);
    let expected = [[0.0, 2.0, 3.0], [0.0, 4.0, 3.0], [-4.0, 2.0, 3.0]];
    assert_pose(&retargeted(&model, &clips), slid, 1.0, &expected);
}

#[test]
fn joints_with_other_axes_bend_the_same_way() {
    let lying = Quat::from_rotation_x(-FRAC_PI_2).to_array();
    let mut clips = skeleton(json!([
        {"name": "shoulder", "children": [1]},
        {"name": "elbow", "translation": [0, 0, 1]},
        {"children": [0], "rotation": lying},
    ]));
    slide(&mut clips, 1, "rotation", [BEND[0], Quat::from_rotation_y(-FRAC_PI_2).to_array()]);
    assert_pose(&retargeted(&model(), &clips), 0, 1.0, &BENT);
}

#[test]
fn a_model_keeps_its_own_bone_lengths_and_a_file_may_rest_in_a_pose() {
    let mut model = model();
    for name in ["left", "right"] {
        model.node(Some(0), json!({"name": name, "translation": [1, 0, 0]}));
    }
    let mut clips = skeleton(json!([
        {"name": "shoulder", "children": [1, 2, 3]},
        {"name": "elbow", "translation": [0, 5, 0], "rotation": BEND[1]},
        {"name": "left", "translation": [2, 0, 0]},
        {"name": "right", "translation": [2, 0, 0]},
    ]));
    let stretch = slide(&mut clips, 1, "translation", [[0.0, 5.0, 0.0], [0.0, 6.0, 0.0]]);
    let bend = slide(&mut clips, 1, "rotation", BEND);
    let arm = retargeted(&model, &clips);
    assert_pose(&arm, stretch, 1.0, &[[0.0; 3], [1.0, 0.0, 0.0], [0.0, 2.5, 0.0]]);
    assert_pose(&arm, bend, 1.0, &BENT);
}

#[test]
fn another_skeleton_and_a_file_without_clips_are_refused() {
    let mut fish = skeleton(json!([{"name": "fin"}]));
    let message = with_clips(&model(), &[("still", &model())]).unwrap_err();
    assert!(message.ends_with("still.gltf: the file: it has no animation"), "{message}");
    slide(&mut fish, 0, "rotation", BEND);
    let message = with_clips(&model(), &[("swim", &fish)]).unwrap_err();
    let words = ["swim.gltf", "move \"fin\"", "has \"shoulder\", \"elbow\""];
    assert!(words.iter().all(|word| message.contains(word)), "{message}");
}
