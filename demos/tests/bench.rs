//! `farfield bench` and `--trace`, as scripts use them. No time is held against a limit here.

use std::fs;
use std::process::{Command, Output};

use serde_json::Value;

fn bench(arguments: &str, folder: &tempfile::TempDir) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_farfield"));
    command.env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"));
    command.current_dir(folder).arg("bench").args(arguments.split(' ')).output().unwrap()
}

fn json(output: Output) -> Value {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

fn find<'a>(report: &'a Value, workload: &str, variant: &str, threads: u32) -> &'a Value {
    let mut runs = report["runs"].as_array().unwrap().iter();
    runs.find(|run| {
        run["workload"] == workload && run["variant"] == variant && run["threads"] == threads
    })
    .unwrap_or_else(|| panic!("no run of {workload}, {variant}, {threads} threads"))
}

#[test]
fn traversal_reports_each_variant_and_traces_its_selections() {
    let folder = tempfile::tempdir().unwrap();
    let flags = "--json --threads 3 --nodes 11700 --workload forest --trace trace.json";
    let report = json(bench(&format!("traversal {flags}"), &folder));
    let alone = ["recursive", "recursive-masked", "flat-scan"].map(|variant| (variant, 1));
    let shared = ["rayon", "fast", "fast-listed", "fast-coherent", "fast-copies"]
        .map(|variant| (variant, 3));
    for (variant, threads) in alone.into_iter().chain(shared) {
        let run = find(&report, "forest", variant, threads);
        assert_eq!(run["nodes"], 20 * 585);
        assert!(run["tested"].as_u64() > run["selected"].as_u64() && run["selected"] != 0);
        assert!(run["p99_us"].as_f64() >= run["median_us"].as_f64() && run["median_us"] != 0.0);
    }
    assert!(report["machine"]["cores"].as_u64() > Some(0));

    let trace = fs::read(folder.path().join("trace.json")).unwrap();
    let events: Vec<Value> = serde_json::from_slice(&trace).unwrap();
    let count = |phase| events.iter().filter(|e| e["name"] == "select" && e["ph"] == phase).count();
    assert!(count("B") > 100 && count("B") == count("E"));
}

#[test]
fn the_drive_holds_listed_selection_against_each_baseline() {
    let flags = "traversal --json --threads 1 --nodes 11700 --workload forest-drive";
    let report = json(bench(flags, &tempfile::tempdir().unwrap()));
    let time = |variant| find(&report, "forest-drive", variant, 1)["median_us"].as_f64().unwrap();
    for baseline in ["recursive-masked", "flat-scan", "rayon"] {
        let name = format!("forest-drive: speed of fast-listed over {baseline}, 1 thread");
        let target = report["targets"].as_array().unwrap().iter().find(|it| it["name"] == name);
        let measured = target.unwrap()["measured"].as_f64().unwrap();
        assert!((measured - time(baseline) / time("fast-listed")).abs() < 1e-3);
    }
}

#[test]
fn many_viewers_get_the_cuts_of_lone_selectors_in_every_variant() {
    let flags = "traversal --json --threads 1,2 --nodes 300 --workload viewers";
    let report = json(bench(flags, &tempfile::tempdir().unwrap()));
    for variant in ["fast", "fast-listed", "fast-coherent"] {
        let run = find(&report, "viewers", variant, 2);
        assert!(run["selected"].as_u64() > Some(256), "{run}");
        assert!(run["longest_job_share"].as_f64() < Some(1.0) && run["serial_share"].is_f64());
    }
    assert!(find(&report, "viewers", "fast-copies", 2)["efficiency"].is_f64());
}

#[test]
fn a_large_bake_grows_tenfold_and_an_edit_is_baked_again() {
    let flags = "large-bake --json --threads 2 --nodes 12 --workload site,edit-parts";
    let report = json(bench(flags, &tempfile::tempdir().unwrap()));
    let count = |workload, variant, key| find(&report, workload, variant, 2)[key].as_u64().unwrap();
    assert_eq!(count("site", "whole", "triangles"), 10 * count("site", "tenth", "triangles"));
    assert_eq!(count("edit-parts", "after-edit", "triangles"), 12 * 48);
    assert!(count("edit-parts", "after-edit", "tasks_run") > 0);
}

#[test]
fn saving_keeps_the_other_benchmarks_of_the_machines_file() {
    let folder = tempfile::tempdir().unwrap();
    let save =
        || json(bench("jobs --json --threads 2 --nodes 50 --workload skewed --save out", &folder));
    save();
    let files = fs::read_dir(folder.path().join("out")).unwrap().map(|file| file.unwrap().path());
    let mut files = Vec::from_iter(files);
    files.sort_by_key(|path| path.extension().map(ToOwned::to_owned));
    assert!(fs::read_to_string(&files[1]).unwrap().contains("task-per-item"));

    fs::write(&files[0], r#"{"traversal": 7}"#).unwrap();
    let report = save();
    let saved: Value = serde_json::from_slice(&fs::read(&files[0]).unwrap()).unwrap();
    assert_eq!(saved["traversal"], 7);
    assert_eq!(find(&saved["jobs"], "skewed", "rayon", 2), find(&report, "skewed", "rayon", 2));
}

#[test]
fn jobs_holds_the_machines_threads_against_one_at_60_hz() {
    let all = std::thread::available_parallelism().unwrap().get() as u32;
    let flags = format!("jobs --json --threads 1,{all} --nodes 50 --workload even");
    let report = json(bench(&flags, &tempfile::tempdir().unwrap()));
    let time = |n| find(&report, "even", "farfield-paced", n)["median_us"].as_f64().unwrap();
    let target = &report["targets"][0];
    assert_eq!(target["at_most"], 1.1);
    assert!((target["measured"].as_f64().unwrap() - time(all) / time(1)).abs() < 1e-3);
}

#[test]
#[cfg(target_os = "linux")]
fn a_peer_keeps_all_its_cores_when_farfield_is_pinned_and_must_list_the_same_ids() {
    let folder = tempfile::tempdir().unwrap();
    let peer = "#!/bin/sh\ngrep Cpus_allowed: /proc/self/status >> cores\nseq 40\n";
    // Written by another process: a fork of this one could hold the file open, and busy.
    let write = ["-c", r#"printf %s "$0" > peer && chmod +x peer"#, peer];
    assert!(Command::new("sh").current_dir(&folder).args(write).status().unwrap().success());
    let output = bench("peers --pin --nodes 6000 --osg ./peer --bevy ./peer", &folder);
    assert!(String::from_utf8_lossy(&output.stderr).contains("disagree"), "{output:?}");

    let status = fs::read_to_string("/proc/self/status").unwrap();
    let all = status.lines().find(|line| line.starts_with("Cpus_allowed:")).unwrap();
    let cores = fs::read_to_string(folder.path().join("cores")).unwrap();
    assert_eq!(Vec::from_iter(cores.lines()), [all; 3]);
}

#[test]
fn queries_finds_a_name_through_the_index() {
    let report =
        json(bench("queries --json --workload name --nodes 9000", &tempfile::tempdir().unwrap()));
    assert_eq!(find(&report, "name", "index", 1)["size"], 9000);
}

#[test]
fn dynamic_objects_upload_by_the_number_that_move() {
    let flags = "objects --json --nodes 400 --size 32x18 --frames 1";
    let report = json(bench(flags, &tempfile::tempdir().unwrap()));
    let runs = report["runs"].as_array().unwrap();
    let bytes = Vec::from_iter(runs.iter().map(|run| run["upload_bytes"].as_u64().unwrap()));
    let moved = Vec::from_iter(bytes.iter().map(|it| (it - bytes[0]) / 128));
    assert_eq!(moved, [0, 1, 100, 0, 4, 400]);
    assert_eq!(report["targets"][0]["met"], true);
}

#[test]
fn wrong_usage_and_failures_have_their_exit_codes_and_name_the_cause() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("notes.txt"), "not a world").unwrap();
    for (arguments, code, cause) in [
        ("traversal --threads 0", 2, "--threads"),
        ("traversal --nodes 0", 2, "--nodes"),
        ("traversal --nodes 99999999999", 2, "--nodes"),
        ("traversal --workload desert", 2, "forest-dense"),
        ("traversal --world notes.txt", 1, "notes.txt"),
        ("jobs --nodes 2000000", 2, "1048576"),
        ("jobs --trace missing/trace.json", 1, "missing/trace.json"),
        ("peers", 2, "--tiles"),
        ("peers --nodes 600 --osg ./missing --bevy ./missing", 1, "make bench-peers"),
    ] {
        let output = bench(arguments, &folder);
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(code) && message.contains(cause),
            "{arguments}: {message}"
        );
    }
}

#[test]
fn the_crowd_baseline_draws_each_unit_and_ours_does_not() {
    let folder = tempfile::tempdir().unwrap();
    let flags = "crowd --json --nodes 500 --size 32x18 --frames 1 --workload moving";
    let report = json(bench(flags, &folder));
    let draws = |variant| find(&report, "moving", variant, 1)["draw_calls"].as_u64().unwrap();
    assert!(draws("cpu-skeletons") > 50 && draws("gpu") < 10, "{report}");
    assert!(report["machine"]["gpu"].is_string());
}

#[test]
fn a_crowd_on_terrain_is_compared_with_single_queries_and_with_the_ceiling() {
    let flags = "crowd --json --nodes 200 --threads 1,2 --frames 1 --workload terrain";
    let report = json(bench(flags, &tempfile::tempdir().unwrap()));
    for (variant, threads) in [("one-by-one", 1), ("fast", 1), ("fast", 2), ("fast-copies", 2)] {
        assert_eq!(find(&report, "terrain", variant, threads)["units"], 200);
    }
    assert_eq!(report["targets"].as_array().unwrap().len(), 2);
}

#[test]
fn memory_keeps_a_tight_budget_and_gives_the_share_that_assets_fill() {
    let flags = "memory --json --nodes 16 --workload boulders";
    let report = json(bench(flags, &tempfile::tempdir().unwrap()));
    let figure = |workload: &str, variant: &str, key: &str| {
        let mut runs = report["runs"].as_array().unwrap().iter();
        runs.find(|it| it["workload"] == workload && it["variant"] == variant).unwrap()[key]
            .as_f64()
    };
    let wanted = figure("boulders-roomy", "whole-textures", "asset_bytes");
    for variant in ["whole-textures", "streamed-mipmaps"] {
        let [assets, budget] =
            ["asset_bytes", "budget_bytes"].map(|key| figure("boulders-starved", variant, key));
        assert!(Some(0.0) < assets && assets < budget && assets < wanted, "{report}");
    }
}
