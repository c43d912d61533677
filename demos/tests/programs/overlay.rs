//! The overlay, and selecting in a window.

use crate::desktop::{Viewer, eventually};
use crate::folder::{Folder, town};

/// X11's codes of keys and buttons.
const TAB: u8 = 23;
const CTRL: u8 = 37;
const ESCAPE: u8 = 9;
const F12: u8 = 96;
const B: u8 = 56;
const F: u8 = 41;
const H: u8 = 43;
const N: u8 = 57;
const U: u8 = 30;
const V: u8 = 55;
const X: u8 = 53;
const LEFT: u8 = 1;
const RIGHT: u8 = 3;
const WHEEL_DOWN: u8 = 5;

const TOWN: &str = "farfield view town.ffworld --no-msaa --shadows off --path vertex-lit";
/// The colours of the panels, the marks on a selection, a frozen camera's edges and culled boxes.
const PANEL: [u8; 3] = [20, 23, 28];
const MARK: [u8; 3] = [70, 215, 255];
const FRUSTUM: [u8; 3] = [255, 255, 0];
const CULLED: [u8; 3] = [255, 110, 150];

fn is_like(color: [u8; 3], within: u8) -> impl Fn([u8; 3]) -> bool {
    move |pixel| pixel.iter().zip(color).all(|(found, wanted)| found.abs_diff(wanted) <= within)
}

#[test]
fn the_panels_keep_their_input_refuse_a_small_budget_and_stay_out_of_the_last_picture() {
    let (folder, line) = (Folder::new(), format!("{TOWN} --eye 0,300,10 --target 0,0,0 --settle"));
    // With fewer levels of proxies, the coarsest is more than the least budget.
    let mut options = farfield_bake::BakeOptions::default();
    options.merged_levels = Some(1);
    std::fs::write(folder.path("town.ffworld"), town(options)).unwrap();
    let viewer =
        Viewer::open(&folder, &format!("{line} --validate --screenshot a.png"), [500, 220]);
    let panels = || viewer.count(is_like(PANEL, 12));
    eventually(|| (panels() > 30_000).then_some(()));
    for (button, end) in [(LEFT, 230), (RIGHT, 230), (WHEEL_DOWN, 100)] {
        viewer.drag(button, [100, 96], [end, 96]);
    }
    // The left end of the budget's slider is 1 MiB.
    viewer.click([315, 173]);
    viewer.hears("Refused: the streaming budget is below the coarsest level");
    viewer.tap(&[F12, TAB]);
    eventually(|| (panels() < 1000).then_some(()));
    viewer.tap(&[F12, H]);
    eventually(|| (panels() > 30_000).then_some(()));
    viewer.tap(&[ESCAPE]);
    eventually(|| (panels() < 1000).then_some(()));
    viewer.close();

    folder.run(&format!("{line} --headless --size 500x220 --screenshot b.png"));
    assert!(folder.picture("a.png") == folder.picture("b.png"));
    let saved = ["farfield-view-1.png", "farfield-view-2.png"].map(|name| {
        folder.picture(name).pixels().filter(|pixel| is_like(PANEL, 12)(pixel.0)).count()
    });
    assert!(saved[0] > 30_000 && saved[1] < 1000, "{saved:?}");
}

#[test]
fn a_frozen_selection_stays_while_the_camera_backs_away_to_see_its_frustum_and_culled_nodes() {
    let line =
        format!("{TOWN} --eye 0,60,0 --target 30,0,0 --no-occlusion --settle --stats a.json");
    let folder = Folder::new();
    folder.run(&format!("{line} --headless --size 160x120"));
    let triangles = folder.json("a.json")["triangles"].clone();

    let viewer = Viewer::open(&folder, &format!("{line} --screenshot a.png"), [160, 120]);
    viewer.tap(&[F, V, B, N]);
    (0..10).for_each(|_| viewer.drag(WHEEL_DOWN, [80, 60], [80, 60]));
    for color in [FRUSTUM, CULLED] {
        eventually(|| (viewer.count(is_like(color, 40)) > 20).then_some(()));
    }
    eventually(|| viewer.desktop.title(viewer.window).contains("levels").then_some(()));
    viewer.close();
    assert_eq!(folder.json("a.json")["triangles"], triangles);
}

#[test]
fn a_click_names_an_object_which_keys_hide_and_show_and_a_drag_selects_units() {
    let folder = crate::crowds::folder();
    let line = "farfield view sail.ffchar --units 9 --no-msaa --shadows off --validate";
    let (viewer, corner) = (Viewer::open(&folder, line, [320, 240]), [4, 235]);
    let is_red = |[red, _, blue]: [u8; 3]| red > 150 && blue < 40;
    eventually(|| (viewer.count(is_red) > 100).then_some(()));

    // What a pick sees of the ground depends on its being loaded.
    eventually(|| viewer.desktop.title(viewer.window).contains("fps").then_some(()));
    let ground = viewer.pixel(corner);
    viewer.click([300, 20]);
    viewer.hears("Selected Ground (object 0 at");
    eventually(|| (viewer.count(is_like(MARK, 12)) > 20).then_some(()));
    viewer.tap(&[X]);
    eventually(|| (viewer.pixel(corner) != ground).then_some(()));
    viewer.tap(&[U]);
    eventually(|| (viewer.pixel(corner) == ground).then_some(()));

    viewer.holding(CTRL, || viewer.drag(LEFT, [1, 1], [400, 300]));
    viewer.hears("Selected 9 units");
    eventually(|| (viewer.count(is_red) == 0).then_some(()));
    viewer.click([300, 20]);
    eventually(|| (viewer.count(is_red) > 100).then_some(()));
    viewer.close();
}
