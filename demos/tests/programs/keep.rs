//! The game: its scripted match, its saves, and a player at its window.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

use serde_json::Value;

use crate::folder::Folder;

const GAME: &str = "farfield-keep --trees 20 --shadows off --no-msaa";

/// The contents of files, by their names.
type Files = BTreeMap<PathBuf, Vec<u8>>;

/// The result of the whole match on one thread, and the files that it left in the cache.
static FIRST_RUN: LazyLock<(Value, Files)> = LazyLock::new(|| {
    let folder = Folder::new();
    let result = play(&folder, "--threads 1 --frames 1");
    let paths = fs::read_dir(folder.path("cache/farfield")).unwrap().map(|it| it.unwrap().path());
    let files = paths.map(|path| (path.file_name().unwrap().into(), fs::read(path).unwrap()));
    (result, files.collect())
});

/// A folder in whose cache the valley and the creatures are baked already.
pub(crate) fn folder() -> Folder {
    let folder = Folder::new();
    let cache = folder.path("cache/farfield");
    fs::create_dir_all(&cache).unwrap();
    FIRST_RUN.1.iter().for_each(|(name, bytes)| fs::write(cache.join(name), bytes).unwrap());
    folder
}

pub(crate) fn valley_file() -> String {
    format!("cache/farfield/keep-{}-20.ffworld", env!("CARGO_PKG_VERSION"))
}

/// Whether a pixel has the bright green of a selection ring.
pub(crate) fn is_ring([red, green, blue]: [u8; 3]) -> bool {
    green > 200 && red < 150 && blue < 150
}

fn play(folder: &Folder, flags: &str) -> Value {
    result(folder, &format!("{GAME} {flags}"))
}

fn result(folder: &Folder, line: &str) -> Value {
    let output = folder.run(&format!("{line} --headless --size 64x36 --stats run.json"));
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(!said.contains("refused"), "{said}");
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn the_script_does_everything_and_wins_in_the_same_way_on_any_number_of_threads() {
    let (folder, result) = (folder(), &FIRST_RUN.0);
    assert_eq!(result["outcome"], "won");
    assert_eq!([&result["walls"], &result["felled_trees"], &result["gate_degrees"]], [3, 1, 90]);
    for obstacle in ["soldier", "wall", "gate", "ground", "scenery"] {
        assert!(result["arrow_hits"][obstacle].as_u64() > Some(0), "{obstacle}: {result}");
    }
    assert_eq!(&play(&folder, "--threads 4 --frames 3 --lines --validate"), result);
    assert_eq!(folder.json("run.json")["frames"], 3);
}

#[test]
fn a_game_that_is_saved_as_the_gate_swings_ends_the_same_after_a_rebake() {
    let folder = folder();
    let halfway = play(&folder, "--until 49.5 --frames 1 --save half.save");
    assert_eq!(halfway["gate_degrees"], 45);
    assert_ne!(halfway["checksum"], FIRST_RUN.0["checksum"]);
    // The new tree is up in the hills, but it changes every other object's id.
    let line = GAME.replace("20", "21") + " --frames 1 --load half.save";
    assert_eq!(result(&folder, &line), FIRST_RUN.0);

    let mut damaged = fs::read(folder.path("half.save")).unwrap();
    damaged.truncate(damaged.len() / 2);
    fs::write(folder.path("half.save"), &damaged).unwrap();
    for (flags, words) in [
        ("--load half.save --save half.save", "cannot load half.save: it is damaged"),
        ("--load town.ffworld", "cannot load town.ffworld: it is not a game"),
        ("--save nowhere/a.save", "make its folder first"),
    ] {
        let output = folder.command(&format!("{GAME} --headless {flags}")).output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(1) && said.contains(words), "{flags}: {said}");
    }
    assert_eq!(fs::read(folder.path("half.save")).unwrap(), damaged);
}

#[test]
fn the_help_gives_the_goal_and_the_keys() {
    let help = String::from_utf8(Folder::new().run("farfield-keep --help").stdout).unwrap();
    assert!(
        ["Cross the bridge", "Right click", "F5", "--headless"].iter().all(|it| help.contains(it))
    );
    assert!(!help.contains("Hide the selected object"), "{help}");
}

#[cfg(target_os = "linux")]
#[test]
fn a_player_selects_fells_builds_marches_saves_and_loads() {
    use crate::desktop::{Viewer, eventually};

    // From 34.6 m straight above, the 160 rows show 40 m. So a metre is four pixels.
    let folder = folder();
    let line = format!("{GAME} --no-overlay --eye -12,34.64,26 --target -12,0,26 --save game.save");
    let viewer = Viewer::open(&folder, &line, [160, 160]);
    let at = |x: i16, z: i16| [80 + 4 * (x + 12), 80 + 4 * (z - 26)];
    let right_click = |pixel| viewer.drag(3, pixel, pixel);
    let (r, o, x, f5, f9) = (27, 32, 53, 71, 75);
    let state = || {
        let text = fs::read_to_string(folder.path("game.save")).unwrap();
        serde_json::from_str::<Value>(text.split_once('\n').unwrap().1).unwrap()["state"].take()
    };
    let soldiers = |state: &Value, has: fn(&Value) -> bool| {
        state["soldiers"].as_array().unwrap().iter().filter(|it| has(it)).count()
    };

    right_click(at(-8, 31));
    viewer.hears("select some soldiers first");
    viewer.tap(&[x, o]);
    viewer.hears("send a soldier to the gate first");
    assert_eq!(viewer.count(is_ring), 0);
    viewer.drag(1, at(-24, 18), at(-10, 34));
    eventually(|| (viewer.count(is_ring) > 50).then_some(()));
    viewer.tap(&[r]);
    viewer.click(at(-4, 20));
    viewer.tap(&[r]);
    right_click(at(0, 14));
    viewer.tap(&[f5]);
    viewer.hears("Saved game.save");
    let saved = state();
    assert_eq!(soldiers(&saved, |it| it["is_selected"] == true && it["order"].is_object()), 18);
    // The two timbers of the start and the tree's one, less the wall's.
    assert_eq!((saved["walls"].as_array().unwrap().len(), &saved["timber"]), (1, &2.into()));

    viewer.click(at(6, 42));
    eventually(|| (viewer.count(is_ring) == 0).then_some(()));
    viewer.tap(&[f9]);
    eventually(|| (viewer.count(is_ring) > 50).then_some(()));
    fs::write(folder.path("game.save"), "farfield-keep 1 0\n{}").unwrap();
    viewer.tap(&[f9]);
    viewer.hears("it is damaged");
    viewer.close();
    assert_eq!(state()["walls"], saved["walls"]);
}
