//! The continent, at its smallest.

use serde_json::Value;

use crate::folder::Folder;

#[test]
fn the_tour_has_no_holes_and_ends_above_a_green_land_in_a_blue_sea() {
    let folder = Folder::new();
    let small = "farfield-continent --tiles 24 --tile-metres 400 --headless --size 160x90";
    let first = folder.run(&format!(
        "{small} --tour --frames 12 --settle --validate --screenshot a.png --stats a.json"
    ));
    assert!(String::from_utf8_lossy(&first.stderr).contains("Baking"));
    let stats = folder.json("a.json");
    let count = |key: &str| stats[key].as_u64().unwrap();
    assert_eq!(
        [count("hole_frames"), count("starved_nodes"), count("validation_messages")],
        [0; 3]
    );
    assert!(count("placements") > 100 && count("placed_objects") > 100_000, "{stats}");
    assert!(count("triangles") < 3 * 160 * 90, "{stats}");

    let picture = folder.picture("a.png");
    let is_sea = |pixel: &image::Rgb<u8>| pixel[2] > pixel[1] && pixel[1] > pixel[0];
    let land = picture.pixels().filter(|pixel| pixel[1] > pixel[2]).count();
    assert!((2000..9000).contains(&land), "{land} pixels of land");
    assert!(
        [(0, 0), (159, 0), (0, 89), (159, 89)]
            .iter()
            .all(|&(x, y)| is_sea(picture.get_pixel(x, y)))
    );

    // Straight down on the capital and its fields, neither sea nor sky shows between placements.
    let second = folder.run(&format!("{small} --eye 0,700,0 --target 0,0,0 --screenshot b.png"));
    assert!(!String::from_utf8_lossy(&second.stderr).contains("Baking"));
    let picture = folder.picture("b.png");
    let roofs = picture.pixels().filter(|pixel| pixel[0].saturating_sub(pixel[1]) > 25).count();
    let blue = picture.pixels().filter(|pixel| pixel[2].saturating_sub(pixel[0]) > 40).count();
    assert!(roofs > 50 && blue < 100, "{roofs} pixels of roofs and {blue} of blue");

    // The benchmark is here because it finds the same worlds in the cache.
    let bench =
        "farfield bench frame --tiles 24 --tile-metres 400 --nodes 9000 --threads 1,2 --json";
    let report: Value = serde_json::from_slice(&folder.run(bench).stdout).unwrap();
    let runs = report["runs"].as_array().unwrap();
    let run =
        |variant| runs.iter().find(|it| it["variant"] == variant && it["threads"] == 2).unwrap();
    let fast = run("fast");
    assert_eq!([&fast["units"], &fast["placements"]], [&9000.into(), &stats["placements"]]);
    assert!(fast["crowd_us"].as_f64() > Some(0.0) && fast["record_us"].as_f64() > Some(0.0));
    let [own, ceiling] = [fast, run("fast-copies")].map(|it| it["efficiency"].as_f64().unwrap());
    assert!((report["targets"][0]["measured"].as_f64().unwrap() - own / ceiling).abs() < 1e-3);
}
