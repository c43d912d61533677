//! Pictures and figures without a window.

use serde_json::Value;

use crate::errors::assert_fails;
use crate::folder::Folder;

const VIEW: &str = "farfield view town.ffworld --headless --size 96x54";

#[test]
fn full_detail_draws_every_source_triangle_and_the_default_looks_alike_with_far_fewer() {
    let folder = Folder::new();
    let info: Value =
        serde_json::from_slice(&folder.run("farfield inspect town.ffworld --json").stdout).unwrap();
    assert_eq!((&info["objects"], &info["format_version"]), (&1500.into(), &2.into()));
    assert_eq!(info["bytes"]["total"], folder.path("town.ffworld").metadata().unwrap().len());

    folder.run(&format!(
        "{VIEW} --screenshot full.png --stats full.json --full-detail --shadows off"
    ));
    folder.run(&format!("{VIEW} --screenshot lod.png --stats lod.json --shadows off"));
    let [full, lod] =
        ["full.json", "lod.json"].map(|name| folder.json(name)["triangles"].as_u64().unwrap());
    assert_eq!(full, info["source_triangles"]);
    assert!(0 < lod && lod < full / 4, "{lod} of {full}");

    let [full, lod] = ["full.png", "lod.png"].map(|name| folder.picture(name).into_raw());
    let difference: usize = full.iter().zip(&lod).map(|(a, b)| usize::from(a.abs_diff(*b))).sum();
    assert!(difference < 6 * full.len(), "{}", difference / full.len());
}

#[test]
fn a_tour_under_a_budget_is_valid_has_no_hole_and_repeats_exactly() {
    let folder = Folder::new();
    for name in ["a", "b"] {
        let options = "--tour --frames 16 --budget-mb 8 --validate --no-msaa --shadows off";
        folder.run(&format!("{VIEW} {options} --screenshot {name}.png --stats {name}.json"));
    }
    let (first, second) = (folder.json("a.json"), folder.json("b.json"));
    assert!(folder.picture("a.png") == folder.picture("b.png"));
    for key in [
        "triangles",
        "draw_calls",
        "indirect_commands",
        "upload_bytes",
        "loads",
        "resident_peak_bytes",
    ] {
        assert!(
            first[key] == second[key] && first[key].as_u64() > Some(0),
            "{key}: {first} {second}"
        );
    }
    assert_eq!((&first["hole_frames"], &first["validation_messages"]), (&0.into(), &0.into()));
    assert!(first["resident_peak_bytes"].as_u64() <= Some(8 << 20));
    assert!(
        first["cpu_ms"]["p99"].as_f64() > Some(0.0)
            && first["gpu_ms"]["median"].as_f64() > Some(0.0)
    );
}

#[test]
fn a_larger_grid_takes_the_same_memory_and_draws_and_its_tour_has_no_hole() {
    let (folder, options) = (Folder::new(), "--no-msaa --shadows off --stats a.json");
    let [few, many] = [8, 64].map(|side| {
        folder.run(&format!("{VIEW} --grid {side} --eye 0,4,0 --target 50,4,0 {options}"));
        let stats = folder.json("a.json");
        assert_eq!(stats["placements"], side * side);
        assert_eq!(stats["placed_objects"], side * side * 1500);
        stats
    });
    assert!(many["nodes_tested"].as_u64() > few["nodes_tested"].as_u64());
    assert_eq!(few["resident_peak_bytes"], many["resident_peak_bytes"]);
    assert_eq!(few["draw_calls"], many["draw_calls"]);

    folder.run(&format!("{VIEW} --grid 16 --tour --frames 16 --validate {options}"));
    let stats = folder.json("a.json");
    assert_eq!([&stats["hole_frames"], &stats["validation_messages"]], [0, 0]);
    assert!(stats["instances"].as_u64() >= Some(256) && stats["select_threads"].as_u64() > Some(0));
    for stage in ["select", "stream", "crowd", "lights", "upload", "record"] {
        let [median, p99] = ["median", "p99"].map(|key| stats["stage_ms"][stage][key].as_f64());
        assert!(median.is_some() && median <= p99 && p99 > Some(0.0), "{stage}: {stats}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn with_no_display_the_city_is_baked_once_and_a_picture_is_named() {
    let folder = Folder::new();
    let was_baked = [(); 2].map(|()| {
        let output = folder
            .command("farfield-city --objects 40 --size 64x48 --eye -30,4,0")
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
        assert_eq!(
            image::open(str::from_utf8(&output.stdout).unwrap().trim_end()).unwrap().width(),
            64
        );
        String::from_utf8_lossy(&output.stderr).contains("Baking")
    });
    assert_eq!(was_baked, [true, false]);
}

#[test]
fn a_lone_frame_with_temporal_anti_aliasing_has_converged() {
    let folder = Folder::new();
    let [plain, multisampled, temporal] =
        ["--no-msaa", "--msaa", "--taa --stats a.json"].map(|flag| {
            folder.run(&format!("{VIEW} --shadows off --screenshot a.png {flag}"));
            folder.picture("a.png").into_raw()
        });
    let [without, with] = [plain, temporal].map(|picture| {
        picture.iter().zip(&multisampled).map(|(a, b)| u32::from(a.abs_diff(*b))).sum::<u32>()
    });
    assert!(3 * with < 2 * without, "{with} and {without}");
    assert_eq!(folder.json("a.json")["frames"], 1);
}

#[test]
fn a_heightmap_is_shown_as_its_bake_is_and_is_not_written_over() {
    let folder = Folder::new();
    let hills = image::GrayImage::from_fn(9, 9, |x, y| [(x * y * 3) as u8].into());
    hills.save(folder.path("hills.png")).unwrap();
    folder.run("farfield bake hills.png -o hills.ffworld");
    let view = "farfield view --headless --size 32x18 --shadows off --screenshot";
    folder.run(&format!("{view} a.png hills.ffworld"));
    folder.run(&format!("{view} b.png hills.png"));
    assert!(folder.picture("a.png") == folder.picture("b.png"));
    assert_fails(&mut folder.command(&format!("{view} ./hills.png hills.png")), 2, &["the input"]);
}
