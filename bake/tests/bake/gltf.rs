//! Small glTF files, good and bad.

use std::fs;

use farfield_bake::{BakeOptions, ImportReport, Scene};
use glam::DVec3;
use serde_json::{Value, json};

use crate::baked::Baked;

/// One triangle. Accessor 2 has a NaN, and accessor 3 an index out of range.
pub(crate) fn triangle() -> Value {
    let accessor = |view, offset, component, kind| json!({"bufferView": view, "byteOffset": offset, "count": 3, "componentType": component, "type": kind});
    json!({
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0, "name": "Sail"}],
        "meshes": [{"name": "Cloth", "primitives": [{"attributes": {"POSITION": 0}, "indices": 1}]}],
        "accessors": [accessor(0, 0, 5126, "VEC3"), accessor(1, 0, 5121, "SCALAR"), accessor(0, 4, 5126, "VEC3"), accessor(1, 1, 5121, "SCALAR")],
        "bufferViews": [{"buffer": 0, "byteLength": 40}, {"buffer": 0, "byteOffset": 40, "byteLength": 4}],
        "buffers": [{"uri": "the%20data.bin", "byteLength": 44}],
    })
}

pub(crate) fn write_triangle_data(folder: &std::path::Path) {
    let numbers = [0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0, f32::NAN].map(f32::to_le_bytes);
    fs::write(folder.join("the data.bin"), [numbers.as_flattened(), &[0, 1, 2, 9]].concat())
        .unwrap();
}

fn import_text(scene: &mut Scene, text: &[u8]) -> Result<ImportReport, String> {
    let folder = tempfile::tempdir().unwrap();
    write_triangle_data(folder.path());
    fs::write(folder.path().join("boat.gltf"), text).unwrap();
    scene.import_gltf(folder.path().join("boat.gltf")).map_err(|error| error.to_string())
}

fn import(change: impl FnOnce(&mut Value)) -> (Scene, Result<ImportReport, String>) {
    let (mut scene, mut document) = (Scene::new(), triangle());
    change(&mut document);
    let outcome = import_text(&mut scene, document.to_string().as_bytes());
    (scene, outcome)
}

#[test]
fn transforms_keep_double_precision() {
    let (scene, _) = import(
        |file| file["nodes"] = json!([{"translation": [6_400_000.01, 0, 0], "children": [1]}, {"mesh": 0, "translation": [0.001, 2, 0]}]),
    );
    assert!(
        scene.objects()[0]
            .world_from_mesh
            .translation
            .abs_diff_eq(DVec3::new(6_400_000.011, 2.0, 0.0), 1e-6)
    );
}

#[test]
fn a_lod_group_is_one_object() {
    let by_name = json!([{"mesh": 0, "name": "Oak_LOD1"}, {"mesh": 0, "name": "Oak_LOD0"}]);
    let by_extension = json!([{"mesh": 0, "name": "Oak_LOD0", "extensions": {"MSFT_lod": {"ids": [1]}}}, {"mesh": 0}]);
    for nodes in [by_name, by_extension] {
        let (scene, _) =
            import(|file| (file["nodes"], file["scenes"][0]["nodes"]) = (nodes, json!([0, 1])));
        assert_eq!(
            (scene.objects().len(), &*scene.objects()[0].name, scene.triangle_count()),
            (1, "Oak_LOD0", 1)
        );
        assert_eq!(Baked::new(&scene, &BakeOptions::default()).source().lods.len(), 2);
    }
}

#[test]
fn lines_are_skipped_with_a_warning() {
    let (scene, outcome) = import(|file| {
        file["meshes"][0]["primitives"] =
            json!([{"attributes": {"POSITION": 0}, "mode": 1}, {"attributes": {"POSITION": 0}}])
    });
    assert_eq!(scene.triangle_count(), 1);
    assert!(outcome.unwrap().warnings[0].starts_with("mesh 0 \"Cloth\" has points, lines"));
}

#[test]
fn a_byte_order_mark_and_windows_line_ends_change_nothing() {
    let (mut scene, text) =
        (Scene::new(), format!("\u{feff}{:#}", triangle()).replace('\n', "\r\n"));
    import_text(&mut scene, text.as_bytes()).unwrap();
    assert_eq!(scene.objects(), import(|_| {}).0.objects());
}

#[test]
fn faults_are_named_with_their_file_and_item_and_add_nothing() {
    type Fault = fn(&mut Value);
    let cases: [(Fault, &[&str]); 10] = [
        (|file| file["buffers"][0]["uri"] = json!("gone.bin"), &["buffer 0", "gone.bin"]),
        (|file| file["extensionsRequired"] = json!(["ACME_magic"]), &["ACME_magic"]),
        (
            |file| file["nodes"] = json!([{"children": [1]}, {"children": [0], "mesh": 0}]),
            &["node", "cycle"],
        ),
        (
            |file| file["meshes"][0]["primitives"][0]["indices"] = json!(3),
            &["Cloth", "index 9", "out of range"],
        ),
        (
            |file| file["meshes"][0]["primitives"][0]["attributes"]["POSITION"] = json!(2),
            &["accessor 2", "NaN"],
        ),
        (|file| file["meshes"][0]["primitives"][0]["mode"] = json!(0), &["nothing to draw"]),
        (|file| file["accessors"][0]["count"] = json!(4_000_000_000_u64), &["accessor 0", "limit"]),
        (
            |file| file["accessors"][0]["count"] = json!(1000),
            &["buffer view 0", "12000 are needed"],
        ),
        (
            |file| {
                (file["nodes"], file["scenes"][0]["nodes"]) =
                    (json!([{"mesh": 0}, {"mesh": 5}]), json!([0, 1]))
            },
            &["node 1", "mesh 5"],
        ),
        (
            |file| {
                file["meshes"][0]["primitives"][0]["material"] = json!(0);
                file["materials"] = json!([{"emissiveTexture": {"index": 0}}]);
                (file["textures"], file["images"]) =
                    (json!([{"source": 0}]), json!([{"uri": "gone.png"}]));
            },
            &["material 0", "image 0", "gone.png"],
        ),
    ];
    for (change, words) in cases {
        let (scene, outcome) = import(change);
        let message = outcome.unwrap_err();
        assert!(
            message.contains("boat.gltf") && words.iter().all(|word| message.contains(word)),
            "{message}"
        );
        assert!(scene.objects().is_empty());
    }
}

#[test]
fn no_changed_number_or_missing_field_panics() {
    let text = triangle().to_string();
    let mut refused = 0;
    for (at, _) in text.match_indices(|letter: char| letter.is_ascii_digit() || letter == '"') {
        for other in ["", "7", "18446744073709551615", "\"x"] {
            let changed = [&text[..at], other, &text[at + 1..]].concat();
            refused += usize::from(import_text(&mut Scene::new(), changed.as_bytes()).is_err());
        }
    }
    assert!(refused > 500, "{refused}");
}

#[test]
fn punctual_lights_and_lightmaps_reach_the_world() {
    let lit = |file: &mut Value| {
        let light = |index| json!({"KHR_lights_punctual": {"light": index}});
        file["extensions"] = json!({"KHR_lights_punctual": {"lights": [
            {"type": "spot", "name": "Torch", "color": [1, 0.5, 0], "intensity": 314.159, "range": 9, "spot": {"innerConeAngle": 0.1}},
            {"type": "point"},
        ]}});
        file["nodes"] = json!([
            {"mesh": 0, "translation": [5, 0, 0], "scale": [2, 2, 2], "children": [1]},
            {"translation": [0, 1, 0], "rotation": [-1, 0, 0, 1], "extensions": light(0)},
            {"name": "In no scene", "extensions": light(1)},
        ]);
        let white = "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
        (file["images"], file["textures"]) = (json!([{"uri": white}]), json!([{"source": 0}]));
        file["materials"] = json!([{"extensions": {"MOZ_lightmap": {"index": 0, "intensity": 3, "encoding": "dldr"}}}]);
        file["meshes"][0]["primitives"][0]["material"] = json!(0);
    };
    let (scene, report) = import(lit);
    assert!(report.unwrap().warnings[0].contains("lacks the coordinates"));
    let baked = Baked::new(&scene, &BakeOptions::default());
    let [light] = &baked.lights[..] else { panic!("{:?}", baked.lights) };
    let outer_angle = std::f32::consts::FRAC_PI_4;
    assert_eq!(light.kind, farfield_core::light::LightKind::Spot { inner_angle: 0.1, outer_angle });
    assert_eq!((light.position, light.range), (DVec3::new(5.0, 2.0, 0.0), 9.0));
    assert!(light.color.abs_diff_eq([100.0, 50.0, 0.0].into(), 1e-3));
    assert!(light.direction().abs_diff_eq(glam::Vec3::NEG_Y, 1e-5));
    let material = &baked.source().materials[0];
    assert!(material.is_lightmapped());
    assert_eq!((material.lightmap_encoding.range(), material.lightmap_intensity), (4.59, 3.0));

    let (_, outcome) = import(|file| {
        lit(file);
        file["extensions"]["KHR_lights_punctual"]["lights"][0]["range"] = json!(-1);
    });
    let error = outcome.unwrap_err();
    assert!(error.contains("light 0 \"Torch\"") && error.contains("range"), "{error}");
}
