//! `farfield bake` from files to a world.

use std::fs;

use serde_json::json;

use crate::errors::assert_fails;
use crate::folder::Folder;

pub(crate) fn write_hills(folder: &Folder, side: u32) {
    let height = |at: u32| ((at % side * 7 + at / side * 13) % 97 * 100) as u16;
    let bytes = Vec::from_iter((0..side * side).flat_map(|at| height(at).to_le_bytes()));
    fs::write(folder.path("hills.raw"), bytes).unwrap();
}

#[test]
fn a_heightmap_is_baked_with_its_flags_and_summed_up() {
    let folder = Folder::new();
    write_hills(&folder, 33);
    let flags = "--chunk-cells 8 --sample-metres 2 --terrain-origin -100,0,0";
    let summary = folder.run(&format!("farfield bake hills.raw -o hills.ffworld {flags}")).stdout;
    assert!(summary.starts_with(b"1 object, 2,048 triangles"));
    let info = folder.run("farfield inspect hills.ffworld --json").stdout;
    let info: serde_json::Value = serde_json::from_slice(&info).unwrap();
    assert_eq!(info["bounds"]["min"][0], -132.0);
}

#[test]
fn tiles_become_one_terrain_and_a_missing_one_is_reported() {
    let folder = Folder::new();
    for name in ["N10E010.hgt", "N10E011.hgt", "N11E010.hgt"] {
        fs::write(folder.path(name), [0; 2 * 5 * 5]).unwrap();
    }
    let output = folder.run("farfield bake N10E010.hgt N10E011.hgt N11E010.hgt -o all.ffworld");
    assert!(output.stdout.starts_with(b"1 object, 128 triangles"));
    assert!(String::from_utf8_lossy(&output.stderr).contains("20% of the terrain is void"));
    let mut unplaced = folder.command("farfield bake a.raw b.raw -o all.ffworld");
    assert_fails(&mut unplaced, 2, &["hills_x0_y1.png"]);
}

#[test]
fn inspect_finds_names_and_the_ground() {
    let folder = Folder::new();
    write_hills(&folder, 5);
    folder.run("farfield bake hills.raw -o hills.ffworld --height-scale 0.01");
    let inspect = |arguments: &str| {
        let output = folder.run(&format!("farfield inspect --json {arguments}")).stdout;
        serde_json::from_slice::<serde_json::Value>(&output).unwrap()
    };
    // The second column of the last row.
    let hills = inspect("hills.ffworld --ground -1,2 --find terrain");
    assert_eq!(hills["ground"]["position"], json!([-1.0, 59.0, 2.0]));
    assert_eq!((&hills["terrains"], &hills["found"]), (&json!(1), &json!([])));
    let town = inspect("town.ffworld --ground 1e9,0 --find Terrain");
    assert_eq!((town.get("ground"), &town["found"]), (Some(&json!(null)), &json!([1499])));
    assert_fails(
        &mut folder.command("farfield inspect town.ffworld --ground 1,nan"),
        2,
        &["two numbers"],
    );
}

#[test]
fn inspect_casts_rays_and_finds_ground_and_keys() {
    let folder = Folder::new();
    write_hills(&folder, 5);
    folder.run("farfield bake hills.raw -o hills.ffworld --height-scale 0.0001");
    let inspect = |arguments: &str| {
        let output =
            folder.run(&format!("farfield inspect hills.ffworld --json {arguments}")).stdout;
        serde_json::from_slice::<serde_json::Value>(&output).unwrap()
    };
    let is_near = |value: &serde_json::Value, to: f64| (value.as_f64().unwrap() - to).abs() < 1e-3;
    // The second column of the last row is 0.59 m high.
    let found = inspect("--ray -4,4.59,2,3,-4,0 --ground-below -1,9,2 --find Terrain --keys");
    let (hit, ground) = (&found["hit"], &found["ground"]);
    assert!(is_near(&hit["distance"], 5.0) && is_near(&hit["position"][0], -1.0), "{hit}");
    assert!(is_near(&ground["position"][1], 0.59) && ground["normal"][1].as_f64() > Some(0.5));
    assert_eq!((&hit["object"], &ground["object"]), (&json!(0), &json!(0)));
    let key = found["keys"][0].as_str().unwrap();
    assert_eq!(inspect(&format!("--key {key}"))["object"], inspect("--object 0")["object"]);
    assert_eq!(inspect("--object 0")["object"]["name"], "Terrain");
    let plain = inspect("--find Terrain");
    assert_eq!((&plain["found"], plain.get("keys")), (&json!([0]), None));

    let missed = inspect("--ray -1,9,2,0,1,0 --ground-below -1,0.5,2 --key 0123456789abcdef");
    assert_eq!(["hit", "ground", "object"].map(|key| missed.get(key)), [Some(&json!(null)); 3]);
    let mut no_direction = folder.command("farfield inspect hills.ffworld --ray 1,2,3,0,0,0");
    assert_fails(&mut no_direction, 2, &["six numbers"]);
}

#[test]
fn a_file_that_is_no_world_is_not_replaced() {
    let folder = Folder::new();
    write_hills(&folder, 5);
    fs::write(folder.path("buffer.bin"), "vertices").unwrap();
    assert_fails(&mut folder.command("farfield bake hills.raw -o buffer.bin"), 2, &["not a world"]);
    assert_eq!(fs::read(folder.path("buffer.bin")).unwrap(), b"vertices");
    for _ in 0..2 {
        folder.run("farfield bake hills.raw -o hills.bin");
    }
}

#[test]
fn a_failed_bake_leaves_the_previous_world() {
    let folder = Folder::new();
    write_hills(&folder, 5);
    let town = fs::read(folder.path("town.ffworld")).unwrap();
    for (arguments, code, cause) in [
        ("absent.glb -o town.ffworld", 1, "absent.glb"),
        ("town.ffworld -o other.ffworld", 1, "A scene is a .gltf or .glb"),
        ("absent.glb -o town.ffworld --height-scale 2", 2, "need a heightmap"),
        ("town.ffworld -o ./town.ffworld", 2, "is an input"),
        ("absent.glb -o absent/town.ffworld", 1, "cannot write absent/town.ffworld"),
        ("absent.glb -o town.ffworld --exclude [a", 2, "the pattern \"[a\""),
        ("hills.raw -o town.ffworld --proxy-resolution 1", 2, "from 4 to 512"),
        ("hills.raw -o town.ffworld --height-scale 0", 2, "above zero"),
    ] {
        assert_fails(&mut folder.command(&format!("farfield bake {arguments}")), code, &[cause]);
    }
    assert!(fs::read(folder.path("town.ffworld")).unwrap() == town);
}

#[test]
#[cfg(target_os = "linux")]
fn an_interrupted_bake_leaves_the_folder_as_it_was() {
    let folder = Folder::new();
    write_hills(&folder, 1025);
    let town = fs::read(folder.path("town.ffworld")).unwrap();
    for signal in ["-TERM", "-KILL"] {
        let mut baker =
            folder.command("farfield bake hills.raw -o town.ffworld --threads 1").spawn().unwrap();
        // The output has no name, so it shows only among the process's open files.
        let is_writing = |id: u32| {
            let mut open = fs::read_dir(format!("/proc/{id}/fd")).unwrap().flatten();
            open.any(|it| {
                fs::read_link(it.path()).is_ok_and(|to| to.to_string_lossy().contains("/#"))
            })
        };
        while !is_writing(baker.id()) {
            assert!(baker.try_wait().unwrap().is_none());
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
        let kill = format!("kill {signal} {}", baker.id());
        assert!(std::process::Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        assert!(!baker.wait().unwrap().success());
        assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 2);
        assert!(fs::read(folder.path("town.ffworld")).unwrap() == town);
    }
}

#[test]
fn the_summary_says_what_is_not_drawn() {
    let folder = Folder::new();
    let corners = [0.0_f32, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0].map(f32::to_le_bytes);
    fs::write(folder.path("crate.bin"), corners.as_flattened()).unwrap();
    let file = json!({
        "asset": {"version": "2.0"},
        "nodes": (["UCX_Crate", "Crate", "Helper"].map(|name| json!({"mesh": 0, "name": name}))),
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [{"bufferView": 0, "count": 3, "componentType": 5126, "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": 36}],
        "buffers": [{"uri": "crate.bin", "byteLength": 36}],
    });
    fs::write(folder.path("crate.gltf"), file.to_string()).unwrap();
    let bake = "farfield bake crate.gltf -o crate.ffworld";
    let summary = |flags| String::from_utf8(folder.run(&format!("{bake} {flags}")).stdout).unwrap();
    let text = summary("--exclude Help*");
    for words in
        ["3 objects, 1 triangle,", "collision mesh", "\"UCX_Crate\"", "excluded: \"Helper\""]
    {
        assert!(text.contains(words), "{text}");
    }
    assert!(summary("--draw-colliders").starts_with("3 objects, 3 triangles,"));
    assert_fails(&mut folder.command(&format!("{bake} --exclude *")), 1, &["nothing to draw"]);
}
