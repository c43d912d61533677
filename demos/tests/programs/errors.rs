//! What a user is told when something is wrong.

use std::process::Command;

use crate::folder::Folder;

#[track_caller]
pub(crate) fn assert_fails(command: &mut Command, code: i32, words: &[&str]) {
    let output = command.output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(code), "{command:?}: {message}");
    assert!(words.iter().all(|word| message.contains(word)), "{command:?}: {message}");
}

#[test]
fn a_missing_wrong_or_damaged_file_is_named_with_the_cause() {
    let folder = Folder::new();
    let mut town = std::fs::read(folder.path("town.ffworld")).unwrap();
    std::fs::write(folder.path("notes.txt"), "This is only text, though long enough for a header.")
        .unwrap();
    std::fs::write(folder.path("empty.ffworld"), "").unwrap();
    std::fs::write(folder.path("half.ffworld"), &town[..town.len() / 2]).unwrap();
    for (file, cause) in [
        ("absent.ffworld", "cannot open"),
        ("notes.txt", "not a Farfield world"),
        ("empty.ffworld", "not a Farfield world"),
        ("half.ffworld", "cut short"),
    ] {
        for command in ["inspect", "view --headless"] {
            assert_fails(
                &mut folder.command(&format!("farfield {command} {file}")),
                1,
                &[file, cause],
            );
        }
    }

    town[100] ^= 1;
    std::fs::write(folder.path("rotten.ffworld"), town).unwrap();
    let view = "farfield view rotten.ffworld --headless --size 8x8 --full-detail --shadows off --frames 30";
    assert_fails(&mut folder.command(view), 1, &["rotten.ffworld", "checksum"]);
}

#[test]
fn a_missing_driver_or_layer_says_what_to_install() {
    let (folder, view) = (Folder::new(), "farfield view town.ffworld --headless --validate");
    let no_driver =
        ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"].map(|name| (name, folder.path("none.json")));
    assert_fails(
        folder.command(view).envs(no_driver),
        1,
        &["no Vulkan driver", "mesa-vulkan-drivers"],
    );
    assert_fails(
        folder.command(view).env("VK_LAYER_PATH", folder.path("none")),
        1,
        &["vulkan-validationlayers"],
    );
}

#[test]
fn bad_options_are_refused_with_the_remedy() {
    let folder = Folder::new();
    assert_fails(&mut folder.command("farfield bake a.glb -o b.GLB"), 2, &[".ffworld"]);
    for (options, code, word) in [
        ("--size 0x10", 2, "1280x720"),
        ("--eye 1,2", 2, "three numbers"),
        ("--eye nan,0,0", 2, "three numbers"),
        ("--frames 0", 2, "--frames"),
        ("--tour --eye 1,2,3", 2, "cannot be used with"),
        ("--eye 1,2,3 --target 1,2,3", 1, "target"),
        ("--size 100000x10", 2, "16384"),
        ("--stats town.ffworld", 2, "would replace"),
        ("--budget-mb 0", 1, "raise it to at least"),
        ("--grid 0", 2, "--grid"),
        ("--grid 1025", 2, "--grid"),
        ("--screenshot absent/a.png", 1, "absent/a.png"),
    ] {
        assert_fails(
            &mut folder.command(&format!("farfield view town.ffworld --headless {options}")),
            code,
            &[word],
        );
    }
}

#[test]
fn a_reader_that_has_left_stops_no_work_and_is_no_failure() {
    let folder = Folder::new();
    image::GrayImage::new(9, 9).save(folder.path("flat.png")).unwrap();
    // The view warns of its fallback, and prints its picture's path before it writes statistics.
    let view = "view flat.ffworld --headless --size 8x8 --shadows off --path deferred --msaa \
        --screenshot s.png --stats s.json";
    for line in [
        "bake flat.png -o flat.ffworld",
        "inspect flat.ffworld",
        "export flat.ffworld -o out",
        view,
    ] {
        let closed = || std::io::pipe().unwrap().1;
        let mut command = folder.command(&format!("farfield {line}"));
        let status = command.stdout(closed()).stderr(closed()).status().unwrap();
        assert_eq!(status.code(), Some(0), "{line}");
    }
    assert_eq!(folder.json("s.json")["frames"], 1);
    assert!(folder.path("out/tileset.json").exists());
}
