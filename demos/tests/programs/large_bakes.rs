//! `farfield bake` with a cache, a bound on memory and a plan.

use std::fs;

use crate::baking::write_hills;
use crate::errors::assert_fails;
use crate::folder::Folder;

const BAKE: &str = "farfield bake hills.raw --chunk-cells 8";

#[test]
fn planned_tasks_fill_the_cache_and_the_bytes_are_those_of_a_plain_bake() {
    let folder = Folder::new();
    write_hills(&folder, 33);
    folder.run(&format!("{BAKE} -o plain.ffworld"));
    folder.run(&format!("{BAKE} -o bounded.ffworld --memory-mb 256"));
    folder.run(&format!("{BAKE} -o shared.ffworld --cache work --plan plan.json"));
    assert!(!folder.path("shared.ffworld").exists());

    let plan = folder.json("plan.json");
    let keys = Vec::from_iter(
        plan["tasks"].as_array().unwrap().iter().map(|it| it["key"].as_str().unwrap()),
    );
    folder.run(&format!("farfield bake-task plan.json {} --cache work", keys.join(" ")));
    let summary = folder.run(&format!("{BAKE} -o shared.ffworld --cache work --cache-mb 0")).stdout;
    assert!(String::from_utf8(summary).unwrap().contains("Ran 0 of "));
    assert_eq!(fs::read_dir(folder.path("work")).unwrap().count(), 0);
    let [plain, bounded, shared] = ["plain", "bounded", "shared"]
        .map(|it| fs::read(folder.path(format!("{it}.ffworld"))).unwrap());
    assert!(plain == bounded && plain == shared);
}

#[test]
fn wrong_bounds_folders_and_plans_are_refused() {
    let folder = Folder::new();
    write_hills(&folder, 5);
    fs::write(folder.path("tileset.json"), "{}").unwrap();
    for (flags, code, words) in [
        ("--memory-mb 100", 2, "256"),
        ("--plan plan.json", 2, "--cache"),
        ("--cache work --plan tileset.json", 2, "tileset.json is not a plan"),
        ("--cache hills.raw/work", 1, "hills.raw"),
    ] {
        assert_fails(
            &mut folder.command(&format!("{BAKE} -o hills.ffworld {flags}")),
            code,
            &[words],
        );
    }
    assert_fails(
        &mut folder.command("farfield bake-task tileset.json 0 --cache work"),
        1,
        &["tileset.json"],
    );
}
