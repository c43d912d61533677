//! `farfield bake-character`, and `farfield inspect` of what it writes.

use std::fs;

use serde_json::{Value, json};

use crate::errors::assert_fails;
use crate::folder::Folder;

/// It holds `kite.gltf`: a triangle 1 m wide, whose one clip lifts it 4 m in two seconds.
fn with_kite() -> Folder {
    let folder = Folder::new();
    let numbers: [f32; 17] = [0., 0., 0., 1., 0., 0., 0., 1., 0., 0., 2., 0., 0., 0., 0., 4., 0.];
    fs::write(folder.path("kite.bin"), numbers.map(f32::to_le_bytes).as_flattened()).unwrap();
    let accessor = |offset, count, kind| json!({"bufferView": 0, "byteOffset": offset, "count": count, "componentType": 5126, "type": kind});
    let channel = json!({"sampler": 0, "target": {"node": 0, "path": "translation"}});
    let kite = json!({
        "asset": {"version": "2.0"},
        "nodes": [{"mesh": 0, "name": "Kite"}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "animations": [{"name": "s'élève \"vite\"", "channels": [channel], "samplers": [{"input": 1, "output": 2}]}],
        "accessors": [accessor(0, 3, "VEC3"), accessor(36, 2, "SCALAR"), accessor(44, 2, "VEC3")],
        "bufferViews": [{"buffer": 0, "byteLength": 68}],
        "buffers": [{"uri": "kite.bin", "byteLength": 68}],
    });
    fs::write(folder.path("kite.gltf"), kite.to_string()).unwrap();
    folder
}

#[test]
fn a_model_is_baked_alike_twice_and_inspected_in_a_pose() {
    let folder = with_kite();
    let summary = folder.run("farfield bake-character kite.gltf -o kite.ffchar").stdout;
    assert!(summary.starts_with(b"1 joint, 1 bone, 1 clip "));
    folder
        .run("farfield bake-character kite.gltf -o again.ffchar --threads 1 --mesh Kite --clip 0");
    let [first, second] =
        ["kite.ffchar", "again.ffchar"].map(|it| fs::read(folder.path(it)).unwrap());
    assert!(first == second);

    let info = folder.run("farfield inspect kite.ffchar --json --pose 0:0.5").stdout;
    let info: Value = serde_json::from_slice(&info).unwrap();
    assert_eq!([&info["format_version"], &info["joints"], &info["lods"][0]["triangles"]], [1; 3]);
    assert_eq!(info["clips"][0]["name"], "s'élève \"vite\"");
    assert_eq!(info["clips"][0]["seconds"], 2.0);
    for (corner, height) in [("min", 1.0), ("max", 2.0)] {
        assert!((info["pose"][corner][1].as_f64().unwrap() - height).abs() < 1e-4, "{info}");
    }
}

#[test]
fn clips_come_from_other_files_and_give_up_their_travel() {
    let folder = with_kite();
    let mut drift: Value = folder.json("kite.gltf");
    drift["nodes"] = json!([{"name": "rig:Kite"}, {"name": "Tail"}]);
    drift["animations"][0]["name"] = json!("mixamo.com");
    let tail = json!({"sampler": 0, "target": {"node": 1, "path": "translation"}});
    drift["animations"][0]["channels"].as_array_mut().unwrap().push(tail);
    // These keys are the triangle's first two corners, which are 1 m apart along X.
    drift["accessors"][2]["byteOffset"] = json!(0);
    fs::write(folder.path("drift.gltf"), drift.to_string()).unwrap();
    let flags = "--clips drift.gltf --root-motion --variant 0 --tint Kite --no-shadow";
    let told =
        folder.run(&format!("farfield bake-character kite.gltf -o kite.ffchar {flags}")).stderr;
    let told = String::from_utf8(told).unwrap();
    assert!(told.starts_with("warning: drift.gltf") && told.contains("\"Tail\""), "{told}");

    let info = folder.run("farfield inspect kite.ffchar --json --pose 1:1").stdout;
    let info: Value = serde_json::from_slice(&info).unwrap();
    let [own, added] = [&info["clips"][0], &info["clips"][1]];
    assert_eq!(
        [&own["root_motion"], &added["root_motion"]],
        [&json!([0., 0., 0.]), &json!([1., 0., 0.])]
    );
    assert!(added["name"] == "drift" && added["root_turn"] == 0.0);
    assert_eq!([&info["variants"], &info["shadow_proxies"]], [&json!(["Kite"]), &json!([])]);
    assert!((info["pose"]["max"][0].as_f64().unwrap() - 1.0).abs() < 1e-4, "{info}");
}

#[test]
fn wrong_usage_and_wrong_files_are_named() {
    let folder = with_kite();
    folder.run("farfield bake-character kite.gltf -o kite.ffchar");
    let whole = fs::read(folder.path("kite.ffchar")).unwrap();
    fs::write(folder.path("half.ffchar"), &whole[..whole.len() / 2]).unwrap();
    image::GrayImage::new(1, 1).save(folder.path("mask.png")).unwrap();
    for (arguments, code, cause) in [
        ("bake-character absent.glb -o kite.ffchar", 1, "absent.glb"),
        ("bake-character town.ffworld -o kite.ffchar", 1, "glTF"),
        ("bake-character kite.gltf -o kite.ffchar --mesh Tail", 1, "0 \"Kite\""),
        ("bake-character kite.gltf -o kite.ffchar --max-frame-rate 0", 2, "from 1 to 1000"),
        ("bake-character kite.gltf -o ./kite.gltf", 2, "is the input"),
        ("bake-character kite.gltf -o absent/kite.ffchar", 1, "absent/kite.ffchar"),
        ("bake-character kite.gltf -o kite.ffchar --clips absent.glb", 1, "absent.glb"),
        ("bake-character kite.gltf -o kite.ffchar --clips ./kite.ffchar", 2, "one of the inputs"),
        ("bake-character kite.gltf -o mask.png --tint-mask Silk=mask.png", 2, "one of the inputs"),
        ("bake-character kite.gltf -o kite.ffchar --tint-mask mask.png", 1, "base colour texture"),
        (
            "bake-character kite.gltf -o kite.ffchar --tint-mask Silk=mask.png",
            1,
            "material \"Silk\"",
        ),
        ("inspect half.ffchar", 1, "cut short"),
        ("inspect kite.ffchar --pose 1:0", 1, "no clip 1"),
        ("inspect kite.ffchar --pose 0", 2, "such as 2:0.5"),
        ("inspect town.ffworld --pose 0:0", 2, "is a world"),
    ] {
        assert_fails(&mut folder.command(&format!("farfield {arguments}")), code, &[cause]);
    }
    assert!(fs::read(folder.path("kite.ffchar")).unwrap() == whole);
}
