//! Listing and choosing devices, the pipeline cache, and the report for bugs.

use std::fs;

use serde_json::Value;

use crate::errors::assert_fails;
use crate::folder::Folder;

const VIEW: &str = "farfield view town.ffworld --headless --size 8x8 --shadows off --stats s.json";

fn devices(folder: &Folder, flags: &str) -> Vec<Value> {
    serde_json::from_slice(&folder.run(&format!("farfield devices --json{flags}")).stdout).unwrap()
}

#[test]
fn a_listed_device_can_be_chosen_and_a_wrong_name_gets_the_list() {
    let folder = Folder::new();
    let listed = devices(&folder, " --device-profile apple --disable-feature anisotropy");
    let chosen = listed.iter().find(|device| device["chosen"] == true).unwrap();
    assert!(chosen["usable"] == true && chosen["reason"].is_null(), "{chosen}");
    assert!(
        chosen["features"].as_array().unwrap().iter().all(|it| it == "bc-textures"),
        "{chosen}"
    );

    let name = chosen["name"].as_str().unwrap();
    let text = String::from_utf8(folder.run("farfield devices").stdout).unwrap();
    assert!(text.contains(&format!("{name} [chosen]")) && text.contains("Will do"), "{text}");
    folder.run(&format!("{VIEW} --gpu {} --device-profile apple --validate", chosen["index"]));
    assert_eq!(folder.json("s.json")["device"], name);
    assert_fails(&mut folder.command(&format!("{VIEW} --gpu voodoo")), 1, &["voodoo", name]);
    assert_fails(&mut folder.command(&format!("{VIEW} --device-profile voodoo")), 2, &["nvidia"]);
    assert_fails(&mut folder.command(&format!("{VIEW} --present never")), 2, &["mailbox"]);
}

/// Only on Linux does a variable move the cache folder.
#[test]
#[cfg(target_os = "linux")]
fn pipelines_are_kept_between_runs_and_a_damaged_file_is_replaced() {
    use std::os::unix::fs::MetadataExt;
    let folder = Folder::new();
    folder.run(VIEW);
    let mut files = fs::read_dir(folder.path("cache/farfield")).unwrap();
    let path = files.next().unwrap().unwrap().path();
    assert!(files.next().is_none());
    // A file is written again unless it was loaded and holds everything.
    let first = fs::metadata(&path).unwrap().ino();
    folder.run(VIEW);
    assert_eq!(fs::metadata(&path).unwrap().ino(), first);

    fs::write(&path, "damaged").unwrap();
    folder.run(VIEW);
    assert_ne!(fs::read(&path).unwrap(), b"damaged");
}

#[test]
fn a_report_has_the_devices_their_limits_a_self_test_and_figures() {
    let folder = Folder::new();
    folder.run("farfield report -o report.md --device-profile amd");
    let report = fs::read_to_string(folder.path("report.md")).unwrap();
    for words in [
        "[chosen]",
        "max_storage_buffer_range",
        "## farfield self-test --device-profile=amd",
        "under validation",
        "All checks passed",
        "recursive-masked",
        "cpu-skeletons",
        "forward-all",
    ] {
        assert!(report.contains(words), "{words} is not in:\n{report}");
    }
    assert!(!report.contains("FAILED"), "{report}");
}

#[test]
fn a_machine_with_no_driver_still_gets_a_report_that_says_so() {
    let folder = Folder::new();
    let no_driver =
        ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"].map(|name| (name, folder.path("none.json")));
    let mut command = folder.command("farfield report -o report.md --no-benchmarks");
    assert!(command.envs(no_driver).output().unwrap().status.success());
    let report = fs::read_to_string(folder.path("report.md")).unwrap();
    assert!(report.contains("no Vulkan driver") && report.contains("FAILED"), "{report}");

    assert_fails(&mut folder.command("farfield report -o town.ffworld"), 2, &["would replace"]);
    assert_fails(&mut folder.command("farfield report -o absent/a.md"), 1, &["absent/a.md"]);
}
