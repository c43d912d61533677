//! `farfield bench streaming`, on a small world.

use serde_json::Value;

use crate::folder::Folder;

#[test]
fn the_streamer_keeps_to_the_budget_that_the_baseline_breaks_and_only_one_mode_has_holes() {
    let output = Folder::new().run("farfield bench streaming --nodes 341 --workload tours --json");
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let runs = report["runs"].as_array().unwrap();
    let budget = runs[0]["budget_bytes"].as_u64();
    let facts = runs.iter().map(|run| {
        (
            run["variant"].as_str().unwrap(),
            run["peak_bytes"].as_u64() <= budget,
            run["hole_frames"].as_u64() > Some(0),
        )
    });
    let expected = [
        ("load-then-unload", true, false),
        ("unload-at-once", true, true),
        ("all-resident", true, false),
        ("fifo", false, false),
    ];
    assert_eq!(Vec::from_iter(facts), expected);
}
