//! 3D Tiles as input.

mod trees;

use std::io::Write;

use farfield_bake::{ExportOptions, ImportOptions, Scene, bake, export_tiles};
use farfield_core::Bounds;
use farfield_core::file::World;
use glam::{DAffine3, DMat3, DMat4, DVec3, Vec3, dvec3};
use serde_json::{Value, json};

use crate::baked::Baked;
use crate::scenes::{options, orchard};
use crate::tileset_files::*;

/// The equator's radius.
const RADIUS: f64 = 6_378_137.0;

fn transforms(scene: &Scene) -> Vec<DAffine3> {
    scene.objects().iter().map(|object| object.world_from_mesh).collect()
}

#[track_caller]
fn assert_near(found: &[DAffine3], expected: &[DAffine3], tolerance: f64) {
    let is_near = found.iter().zip(expected).all(|(a, b)| a.abs_diff_eq(*b, tolerance));
    assert!(is_near && found.len() == expected.len(), "{found:#?}");
}

#[test]
fn added_content_is_kept_and_replaced_content_is_not() {
    let folder = Folder::new();
    for name in ["ground", "far", "near", "more/a b", "more/deep", "alone"] {
        folder.write_model(name);
    }
    let mut replaced = tile("far", 4.0, [leaf("near"), leaf("more/set.json?v=2")]);
    replaced["refine"] = json!("REPLACE");
    // Children with no content replace nothing.
    let mut alone = tile("alone", 4.0, [json!({"geometricError": 0})]);
    alone["refine"] = json!("REPLACE");
    let mut root = tile("ground", 8.0, [replaced, alone]);
    root["refine"] = json!("ADD");
    folder.write_tileset("tileset.json", root);
    let linked =
        json!({"contents": [{"uri": "a%20b"}], "refine": "ADD", "children": [leaf("deep")]});
    folder.write_tileset("more/set.json", linked);
    assert_eq!(folder.imported_names(), ["ground", "near", "more/a b", "more/deep", "alone"]);
    let report = folder.import().unwrap().1;
    assert!(
        report.location.is_none() && report.content.files.contains(&folder.path("more/set.json"))
    );
}

#[test]
fn transforms_apply_in_the_order_of_the_specification() {
    let folder = Folder::new();
    let glb = model("", |file| {
        file["nodes"][0]["translation"] = json!([0, 1, 0]);
        file["extensions"] = json!({"CESIUM_RTC": {"center": [0, 20, 0]}});
        file["extensionsRequired"] = json!(["CESIUM_RTC"]);
    });
    folder.write("a.b3dm", b3dm(&json!({"RTC_CENTER": [300, 0, 0]}), &glb));
    let mut inner = leaf("a.b3dm");
    inner["transform"] = json!(DMat4::from_scale(DVec3::splat(2.0)).to_cols_array());
    folder.write_tileset("inner.json", inner);
    let mut root = leaf("inner.json");
    root["transform"] = translation(dvec3(0.0, 0.0, 4000.0));
    folder.write_tileset("tileset.json", root);
    // The tileset's +Y is the scene's -Z, and its +Z is the scene's +Y.
    let linear = DMat3::from_diagonal(DVec3::splat(2.0));
    let expected = DAffine3::from_mat3_translation(linear, dvec3(600.0, 4002.0, -40.0));
    assert_near(&transforms(&folder.import().unwrap().0), &[expected], 1e-9);

    let z_up = tileset(leaf("a.b3dm")).replace(r#""version""#, r#""gltfUpAxis":"Z","version""#);
    folder.write("tileset.json", z_up);
    let linear = DMat3::from_cols(DVec3::X, DVec3::NEG_Z, DVec3::Y);
    let expected = DAffine3::from_mat3_translation(linear, dvec3(300.0, 0.0, -21.0));
    assert_near(&transforms(&folder.import().unwrap().0), &[expected], 1e-9);
}

#[test]
fn a_tileset_on_the_earth_is_upright_at_the_origin() {
    let folder = Folder::new();
    // At 90° east on the equator, up is the Earth's +Y, east its -X and north its +Z.
    let centre = json!({"RTC_CENTER": [-3.001, RADIUS + 12.0, 5.0]});
    folder.write("a.b3dm", b3dm(&centre, &model("", |_| {})));
    let east = std::f64::consts::FRAC_PI_2;
    let region = json!({"region": [east - 1e-5, -1e-5, east + 1e-5, 1e-5, 10, 50]});
    let (sphere, globe) = ([0.0, RADIUS + 10.0, 0.0, 30.0], [0.0, 0.0, 0.0, 7e6]);
    for volume in [region, json!({"sphere": sphere}), json!({"sphere": globe})] {
        let mut root = leaf("a.b3dm");
        root["boundingVolume"] = volume.clone();
        folder.write_tileset("tileset.json", root);
        let (scene, report) = folder.import().unwrap();
        let (location, placed) = (DVec3::from(report.location.unwrap()), transforms(&scene)[0]);
        // The model's +Y is the Earth's +Z.
        let linear = DMat3::from_cols(DVec3::NEG_X, DVec3::NEG_Z, DVec3::NEG_Y);
        assert!(placed.matrix3.abs_diff_eq(linear, 1e-5), "{placed}");
        if volume["sphere"][3] == 7e6 {
            assert!(placed.translation.length() < 1.0 && (location.z - 12.0).abs() < 1e-3);
        } else {
            assert!(location.abs_diff_eq(dvec3(0.0, 90.0, 10.0), 1e-6), "{location}");
            assert!(placed.translation.abs_diff_eq(dvec3(3.001, 2.0, -5.0), 1e-6), "{placed}");
        }
    }
}

#[test]
fn flat_ground_in_the_earths_axes_has_flat_bounds() {
    let folder = Folder::new();
    // On the equator at 45° east, in the axes of glTF: north, and 100 m east.
    let corners = [Vec3::ZERO, Vec3::new(-70.711, 0.0, -70.711), Vec3::Y * 50.0];
    let centre = dvec3(1.0, 1.0, 0.0).normalize() * RADIUS;
    folder.write(
        "a.b3dm",
        b3dm(&json!({"RTC_CENTER": centre.to_array()}), &glb("", &corners, |_| {})),
    );
    let mut root = leaf("a.b3dm");
    root["boundingVolume"] = json!({"sphere": centre.extend(100.0).to_array()});
    folder.write_tileset("tileset.json", root);
    let bounds = Baked::new(&folder.import().unwrap().0, &Default::default()).report.info.bounds;
    assert!(bounds.min.abs_diff_eq(dvec3(0.0, 0.0, -50.0), 0.01), "{bounds:?}");
    assert!(bounds.max.abs_diff_eq(dvec3(100.0, 0.0, 0.0), 0.01), "{bounds:?}");
}

#[test]
fn a_second_tileset_keeps_the_origin_of_the_first() {
    let (folder, mut scene) = (Folder::new(), Scene::new());
    for east in [0.0, 30.0] {
        let centre = json!({"RTC_CENTER": [RADIUS, east, 0]});
        folder.write("a.b3dm", b3dm(&centre, &model("", |_| {})));
        let mut root = leaf("a.b3dm");
        root["boundingVolume"] = json!({"sphere": [RADIUS, east, 0, 5]});
        folder.write_tileset("tileset.json", root);
        let report = scene.import_tileset(folder.path("tileset.json"), &Default::default());
        assert!(DVec3::from(report.unwrap().location.unwrap()).length() < 1e-6);
    }
    assert!(transforms(&scene)[1].translation.abs_diff_eq(DVec3::X * 30.0, 1e-6));
}

#[test]
fn instanced_and_composite_tiles_place_their_models() {
    let folder = Folder::new();
    folder.write_model("tree.glb");
    let floats =
        [[1.0_f32, 2.0, 3.0], [0.0, 1.0, 0.0], [-1.0, 0.0, 0.0], [1.0, 1.0, 5.0], [2.0; 3]];
    let at = |offset: usize| json!({"byteOffset": offset});
    let features = json!({
        "INSTANCES_LENGTH": 1, "RTC_CENTER": [10, 0, 0], "POSITION": at(0),
        "NORMAL_RIGHT": at(12), "NORMAL_UP": at(24), "SCALE_NON_UNIFORM": at(36), "SCALE": at(48),
    });
    let plain = i3dm(&features, bytemuck::cast_slice(&floats), b"tree.glb  ");
    let features = json!({
        "INSTANCES_LENGTH": 2, "POSITION_QUANTIZED": at(0),
        "QUANTIZED_VOLUME_OFFSET": [-5, 0, 0], "QUANTIZED_VOLUME_SCALE": [10, 0, 8],
        "NORMAL_RIGHT_OCT32P": at(12), "NORMAL_UP_OCT32P": at(20),
    });
    let (most, half) = (u16::MAX, 32768);
    let shorts = [0, 0, 0, most, 0, most, most, half, most, half, half, most, half, most];
    let packed = i3dm(&features, bytemuck::cast_slice(&shorts), &model("", |_| {}));
    let inner = wrapped(b"cmpt", &[1], &[&packed]);
    folder.write("all.cmpt", wrapped(b"cmpt", &[2], &[&plain, &inner]));
    folder.write_tileset("tileset.json", leaf("all.cmpt"));
    let turned = DMat3::from_cols(DVec3::Z * -2.0, DVec3::Y * 10.0, DVec3::X * 2.0);
    let expected = [
        DAffine3::from_mat3_translation(turned, dvec3(11.0, 3.0, -2.0)),
        DAffine3::from_translation(dvec3(-5.0, 0.0, 0.0)),
        DAffine3::from_translation(dvec3(5.0, 8.0, 0.0)),
    ];
    assert_near(&transforms(&folder.import().unwrap().0), &expected, 1e-4);

    let features = json!({
        "INSTANCES_LENGTH": 1, "POSITION": at(0), "EAST_NORTH_UP": true, "RTC_CENTER": [0, RADIUS, 0],
    });
    folder.write("earth.i3dm", i3dm(&features, &[0; 12], b"tree.glb"));
    let mut root = leaf("earth.i3dm");
    root["boundingVolume"] = json!({"sphere": [0, RADIUS, 0, 5]});
    folder.write_tileset("tileset.json", root);
    assert_near(&transforms(&folder.import().unwrap().0), &[DAffine3::IDENTITY], 1e-6);
}

fn implicit_root(scheme: &str, subtree_levels: u32, levels: u32) -> Value {
    json!({
        "refine": "REPLACE", "geometricError": 8,
        "contents": [{"uri": "a/{level}-{x}-{y}-{z}"}, {"uri": "b/{level}-{x}-{y}-{z}"}],
        "implicitTiling": {
            "subdivisionScheme": scheme, "subtreeLevels": subtree_levels, "availableLevels": levels,
            "subtrees": {"uri": "trees/{level}-{x}-{y}-{z}"},
        },
    })
}

#[test]
fn an_implicit_octree_is_read_from_binary_and_json_subtrees() {
    let folder = Folder::new();
    folder.write_tileset("tileset.json", implicit_root("OCTREE", 2, 3));
    // The root has the children 1 and 6. Only child 3 of child 6, which is number 51 of its level,
    // starts another subtree. Child 1 has the second content.
    let mut bits = [0_u8; 24];
    (bits[0], bits[8], bits[16 + 51 / 8]) = (0b1000_0101, 0b100, 1 << (51 % 8));
    let view = |offset, length| json!({"buffer": 0, "byteOffset": offset, "byteLength": length});
    let mut top = json!({
        "buffers": [{"byteLength": 24}], "bufferViews": [view(0, 2), view(8, 2), view(16, 8)],
        "tileAvailability": {"bitstream": 0}, "childSubtreeAvailability": {"bitstream": 2},
        "contentAvailability": [{"constant": 0}, {"bitstream": 1}],
    });
    folder.write("trees/0-0-0-0", binary_subtree(&top, &bits));
    let all = json!({"constant": 1});
    let lower = json!({
        "tileAvailability": all, "contentAvailability": [all, all], "childSubtreeAvailability": all,
    });
    folder.write("trees/2-1-3-2", lower.to_string());
    let expected = ["b/1-1-0-0", "a/2-1-3-2", "b/2-1-3-2"];
    expected.iter().for_each(|name| folder.write_model(name));
    assert_eq!(folder.imported_names(), expected);

    top["buffers"][0]["uri"] = json!("bits.bin");
    folder.write("trees/0-0-0-0", top.to_string());
    folder.write("trees/bits.bin", bits);
    assert_eq!(folder.imported_names(), expected);
    folder.write("trees/bits.bin", &bits[..20]);
    assert!(folder.import().unwrap_err().contains("bits.bin: the file: it is cut short"));
}

#[test]
fn gzipped_and_large_files_read_like_others() {
    let folder = Folder::new();
    let zipped = |bytes: &[u8]| {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(bytes).unwrap();
        encoder.finish().unwrap()
    };
    let padded = json!({"extras": " ".repeat(2 << 20)});
    folder.write("large.b3dm", b3dm(&padded, &model("large", |_| {})));
    let small = zipped(&b3dm(&json!({}), &model("small", |_| {})));
    folder.write("small.b3dm", &small);
    let root = json!({"children": [leaf("large.b3dm"), leaf("small.b3dm")]});
    folder.write("tileset.json", zipped(format!("\u{feff}{}", tileset(root)).as_bytes()));
    assert_eq!(folder.imported_names(), ["large", "small"]);
    folder.write("small.b3dm", &small[..small.len() / 2]);
    assert!(folder.import().unwrap_err().contains("damaged gzip"));
}

#[test]
fn a_bad_tileset_is_refused_with_the_file_and_the_cause() {
    let folder = Folder::new();
    folder.write_model("good.glb");
    folder.write("cloud.pnts", wrapped(b"pnts", &[0; 4], &[]));
    folder.write("empty.glb", model("", |file| file["nodes"][0] = json!({})));
    folder.write_tileset("in/loop.json", leaf("../tileset.json"));
    folder.write("future.json", tileset(leaf("good.glb")).replace("1.1", "2.0"));
    for (uri, words) in [
        ("cloud.pnts", ["cloud.pnts", "point cloud"]),
        ("https://tiles.invalid/a.glb", ["tiles.invalid", "download the whole tileset"]),
        ("in/loop.json", ["loop.json", "contains itself"]),
        ("absent.glb", ["absent.glb", "cannot be read"]),
        ("future.json", ["future.json", "3D Tiles 2.0"]),
    ] {
        folder.write_tileset("tileset.json", json!({"children": [leaf("good.glb"), leaf(uri)]}));
        let error = folder.import().unwrap_err();
        assert!(words.iter().all(|word| error.contains(word)), "{error}");
    }
    folder.write_tileset("tileset.json", leaf("empty.glb"));
    assert!(folder.import().unwrap_err().contains("nothing to draw"));

    let all = json!({"constant": 1});
    let endless = json!({"tileAvailability": all, "childSubtreeAvailability": all});
    folder.write("trees/0-0-0-0", endless.to_string());
    folder.write_tileset("tileset.json", implicit_root("QUADTREE", 20, 20));
    assert!(folder.import().unwrap_err().contains("more than 2097152 tiles"));

    let tile = wrapped(b"cmpt", &[1], &[&b3dm(&json!({}), &model("", |_| {}))]);
    folder.write_tileset("tileset.json", leaf("cut.cmpt"));
    for length in (0..100).chain([tile.len() - 1]) {
        folder.write("cut.cmpt", &tile[..length]);
        assert!(folder.import().unwrap_err().contains("cut.cmpt"));
    }
}

#[test]
fn warnings_of_many_tiles_are_given_once() {
    let folder = Folder::new();
    for name in ["a.glb", "b.glb"] {
        folder.write(name, model(name, |file| file["extensionsUsed"] = json!(["ACME_magic"])));
    }
    folder.write_tileset("tileset.json", json!({"children": [leaf("a.glb"), leaf("b.glb")]}));
    let mut options = ImportOptions::default();
    options.exclude = vec!["b.*".into(), "c.*".into()];
    let report =
        Scene::new().import_tileset(folder.path("tileset.json"), &options).unwrap().content;
    let warnings =
        ["a.glb and 1 more: extension \"ACME_magic\" is ignored", "no node's name matches \"c.*\""];
    assert_eq!(report.warnings, warnings);
    assert_eq!(report.excluded, ["b.glb"]);
}

#[test]
fn an_export_comes_back_with_every_object_in_its_place() {
    let (scene, folder) = (orchard(8, dvec3(30.0, 2.0, -70.0)), Folder::new());
    let baking = options(|options| options.partition.cell_objects = 9);
    bake(&scene, &baking, &farfield_jobs::Jobs::new(2), folder.path("world"), |_| {}).unwrap();
    for (instanced, location) in [(false, None), (true, Some([-33.9, 151.2, 58.0]))] {
        let mut exporting = ExportOptions::default();
        (exporting.instanced, exporting.location) = (instanced, location);
        export_tiles(&World::open(folder.path("world")).unwrap(), &exporting, folder.path(""))
            .unwrap();
        let (back, report) = folder.import().unwrap();
        let [found, expected] =
            [report.location, location].map(|it| DVec3::from(it.unwrap_or_default()));
        assert!(found.abs_diff_eq(expected, 1e-7), "{found}");
        let [found, expected] = [&back, &scene].map(|scene| {
            let mut all = transforms(scene);
            all.sort_by_key(|it| it.translation.round().as_ivec3().to_array());
            all
        });
        assert_near(&found, &expected, 1e-5);
    }
}

fn sample(name: &str) -> (Scene, Option<[f64; 3]>, Bounds) {
    let path = crate::samples::folder().join("tiles").join(name).join("tileset.json");
    let mut scene = Scene::new();
    let report = scene.import_tileset(path, &ImportOptions::default()).unwrap();
    let baked = Baked::new(&scene, &Default::default());
    let bounds = Bounds::around(baked.objects(0).iter().flatten().flat_map(|it| it.points));
    (scene, report.location, bounds)
}

#[test]
#[cfg_attr(not(has_assets), ignore = "FARFIELD_ASSETS is not set")]
fn cesiums_samples_have_their_triangles_and_bounds() {
    for (min, max) in [([0, 0, 2], [1, 1, 4]), ([0, 2, 0], [1, 4, 1]), ([2, 0, 0], [4, 1, 1])] {
        let [from, to] = [min, max].map(|[x, y, z]| format!("{x}_{y}_{z}"));
        let (_, location, bounds) = sample(&format!("BoundingBoxTests/{from}-{to}"));
        let expected =
            Bounds::around([min, max].map(|[x, y, z]| dvec3(x.into(), z.into(), (-y).into())));
        assert!(location.is_none() && bounds.min.abs_diff_eq(expected.min, 1e-3), "{bounds:?}");
        assert!(bounds.max.abs_diff_eq(expected.max, 1e-3), "{bounds:?}");
    }
    assert_eq!(sample("SparseImplicitQuadtree").0.triangle_count(), 64);

    // Four of its six files are finest, and hold upright buildings of up to 20 m.
    let (scene, location, bounds) = sample("ReplaceTileset");
    let expected = dvec3(0.698874_f64.to_degrees(), -1.31968_f64.to_degrees(), 0.0);
    assert!(DVec3::from(location.unwrap()).abs_diff_eq(expected, 1e-6), "{location:?}");
    assert_eq!(scene.triangle_count(), 480);
    assert!(bounds.min.y.abs() < 0.1 && (6.0..20.0).contains(&bounds.max.y), "{bounds:?}");
    assert!(bounds.size().as_vec3().cmplt(Vec3::splat(402.0)).all(), "{bounds:?}");
}
