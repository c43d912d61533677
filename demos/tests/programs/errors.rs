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
        ("--screenshot absent/a.png", 1, "absent/a.png"),
    ] {
        assert_fails(
            &mut folder.command(&format!("farfield view town.ffworld --headless {options}")),
            code,
            &[word],
        );
    }
}
