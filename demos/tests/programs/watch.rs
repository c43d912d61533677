//! `farfield view --watch`, while files are saved as editors save them.

use std::fs;

use serde_json::json;

use crate::desktop::{Viewer, eventually};
use crate::errors::assert_fails;
use crate::folder::Folder;

const RED: usize = 0;
const GREEN: usize = 1;
const BLUE: usize = 2;

/// A scene of unlit triangles, each with a name and a place along X, that show one image.
fn signs(signs: &[(&str, f32)], image: &str) -> String {
    let node =
        |&(name, x): &(&str, f32)| json!({"name": name, "mesh": 0, "translation": [x, 0, 0]});
    let accessor = json!({"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3",
        "min": [0, 0, 0], "max": [1, 1, 0]});
    let scene = json!({
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": Vec::from_iter(0..signs.len())}],
        "nodes": Vec::from_iter(signs.iter().map(node)),
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "TEXCOORD_0": 1}, "material": 0}]}],
        "materials": [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}},
            "extensions": {"KHR_materials_unlit": {}}}],
        "textures": [{"source": 0}],
        "images": [{"uri": image}],
        "accessors": [accessor, {"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC2"}],
        "bufferViews": [{"buffer": 0, "byteLength": 36}],
        "buffers": [{"uri": "signs.bin", "byteLength": 36}],
    });
    scene.to_string()
}

fn save_triangle(folder: &Folder, height: f32) {
    let corners = [0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, height, 0.0];
    fs::write(folder.path("signs.bin"), corners.map(f32::to_le_bytes).concat()).unwrap();
}

/// Writes another file, and renames it over the image.
fn save_image(folder: &Folder, name: &str, channel: usize) {
    let color = [RED, GREEN, BLUE].map(|it| if it == channel { 255 } else { 0 });
    image::RgbImage::from_pixel(4, 4, color.into()).save(folder.path("unsaved.png")).unwrap();
    fs::rename(folder.path("unsaved.png"), folder.path(name)).unwrap();
}

fn count(viewer: &Viewer, channel: usize) -> usize {
    viewer.count(|pixel| {
        (0..3).all(|it| if it == channel { pixel[it] > 150 } else { pixel[it] < 90 })
    })
}

#[test]
fn each_good_save_replaces_the_world_and_keeps_the_camera_the_settings_and_what_is_hidden() {
    let (folder, two) = (Folder::new(), [("Left", -1.0), ("Right", 0.5)]);
    let save_scene = |text: &str| fs::write(folder.path("signs.gltf"), text).unwrap();
    save_scene(&signs(&two, "paint.png"));
    save_triangle(&folder, 1.0);
    save_image(&folder, "paint.png", RED);
    let line = "farfield view signs.gltf --watch --no-overlay --shadows off --path vertex-lit \
        --eye 0,0.25,2 --target 0,0.25,0 --validate";
    let viewer = Viewer::open(&folder, line, [120, 80]);
    let both = eventually(|| Some(count(&viewer, RED)).filter(|&count| count > 0));

    let (x, forward, p, wheel_down) = (53, 10, 33, 5);
    viewer.click([32, 42]);
    viewer.hears("Selected Left");
    viewer.tap(&[x]);
    let one = eventually(|| Some(count(&viewer, RED)).filter(|&count| count < both));
    viewer.drag(wheel_down, [5, 5], [5, 5]);
    let one = eventually(|| Some(count(&viewer, RED)).filter(|&count| count < one));
    viewer.tap(&[forward, p]);

    // The old world must stay until the new one is drawn.
    let changes = |from: usize, to: usize| {
        eventually(|| {
            let [old, new] = [from, to].map(|channel| count(&viewer, channel));
            assert!(old == one || new == one, "{old} and {new} pixels instead of {one}");
            (new == one).then_some(())
        });
    };
    save_image(&folder, "paint.png", GREEN);
    changes(RED, GREEN);

    // The bounds and the objects' ids change.
    let more = signs(&[("Far", 30.0), two[1], two[0]], "new.png");
    save_scene(&more[..more.len() / 2]);
    viewer.hears("error: signs.gltf");
    save_scene(&more);
    viewer.hears("new.png");
    assert_eq!(count(&viewer, GREEN), one);
    save_image(&folder, "new.png", BLUE);
    changes(GREEN, BLUE);

    save_triangle(&folder, 0.5);
    eventually(|| (one / 3..one * 2 / 3).contains(&count(&viewer, BLUE)).then_some(()));
    let title = || viewer.desktop.title(viewer.window);
    eventually(|| title().contains("forward, all pixel lights").then_some(()));
    viewer.close();
}

#[test]
fn watching_needs_a_window_and_a_world() {
    let folder = Folder::new();
    for (arguments, words) in [
        ("town.ffworld --headless", "cannot be used with"),
        ("town.ffworld --units 2", "cannot be used with"),
    ] {
        assert_fails(
            &mut folder.command(&format!("farfield view --watch {arguments}")),
            2,
            &[words],
        );
    }
}
