//! 3D Tiles, read back through the importer.

use std::fs;
use std::path::Path;

use farfield_bake::{BakeOptions, ExportOptions, Object, Scene, bake, export_tiles};
use farfield_core::Bounds;
use farfield_core::file::World;
use glam::{DAffine3, DMat3, DMat4, DVec3, Vec3};
use serde_json::{Value, json};

use crate::baked::Baked;
use crate::scenes::*;

fn export(
    scene: &Scene,
    baking: &BakeOptions,
    options: &ExportOptions,
) -> (tempfile::TempDir, Value) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("test.ffworld");
    bake(scene, baking, &farfield_jobs::Jobs::new(2), &path, |_| {}).unwrap();
    for _ in 0..2 {
        export_tiles(&World::open(&path).unwrap(), options, folder.path()).unwrap();
    }
    let tileset = serde_json::from_slice(&fs::read(folder.path().join("tileset.json")).unwrap());
    (folder, tileset.unwrap())
}

fn numbers(array: &Value) -> Vec<f64> {
    array.as_array().unwrap().iter().map(|number| number.as_f64().unwrap()).collect()
}

/// In glTF's axes.
fn bounds(tile: &Value) -> Bounds {
    let it = numbers(&tile["boundingVolume"]["box"]);
    let (centre, half) =
        (DVec3::new(it[0], it[2], -it[1]), DVec3::new(it[3], it[11], it[7]) + 0.01);
    Bounds { min: centre - half, max: centre + half }
}

/// Checks a branch, and adds the content of its leaves to a scene.
fn walk(tile: &Value, folder: &Path, leaves: &mut Scene) {
    let (children, volume) = (tile["children"].as_array(), bounds(tile));
    if let Some(uri) = tile["content"]["uri"].as_str() {
        let mut own = Scene::new();
        own.import_gltf(folder.join(uri)).unwrap();
        let near = |object: &Object| {
            volume.distance_to(object.world_from_mesh.translation) < volume.size().length()
        };
        assert!(own.objects().iter().all(near), "{uri}");
        if children.is_none() {
            leaves.import_gltf(folder.join(uri)).unwrap();
        }
    }
    assert!(children.is_some() || tile["geometricError"] == 0.0);
    for child in children.into_iter().flatten() {
        assert!(child["geometricError"].as_f64() <= tile["geometricError"].as_f64());
        assert!(
            [bounds(child).min, bounds(child).max].iter().all(|&it| volume.distance_to(it) < 0.01)
        );
        walk(child, folder, leaves);
    }
}

#[test]
fn the_leaves_hold_every_object_once_with_its_transform() {
    check_leaves(&ExportOptions::default());
}

#[test]
fn instances_keep_their_transforms_even_if_mirrored_or_sheared() {
    check_leaves(&instanced());
}

fn instanced() -> ExportOptions {
    let mut options = ExportOptions::default();
    options.instanced = true;
    options
}

fn check_leaves(exporting: &ExportOptions) {
    let mut scene = orchard(8, DVec3::new(6.4e6, 10.0, -300.0));
    let tree = scene.objects()[0].clone();
    for linear in [
        [1.0, 0.3, 0.0, 0.0, 2.0, 0.5, 0.2, 0.0, -1.0],
        [0.0, 0.0, 2.0, 0.0, 1.0, 0.0, 1.0, 0.0, 0.0],
        [1.0, 0.0, 0.0, 0.0, -1.0, 0.0, 0.0, 0.0, 1.0],
        [0.0, 0.6, 0.8, 3.0, 0.0, 0.0, 0.0, 0.8, -0.6],
    ] {
        let beside = DAffine3::from_translation(DVec3::Y * scene.objects().len() as f64 / 8.0);
        let placed =
            beside * tree.world_from_mesh * DAffine3::from_mat3(DMat3::from_cols_array(&linear));
        scene.add_object(Object::new(tree.mesh, placed)).unwrap();
    }
    let baking = options(|options| options.partition.cell_objects = 9);
    let ((folder, tileset), mut leaves) = (export(&scene, &baking, exporting), Scene::new());
    assert_eq!(tileset["asset"]["version"], "1.1");
    walk(&tileset["root"], folder.path(), &mut leaves);
    assert_eq!(leaves.objects().len(), scene.objects().len());
    for object in scene.objects() {
        let is_it =
            |found: &&Object| found.world_from_mesh.abs_diff_eq(object.world_from_mesh, 1e-4);
        assert_eq!(leaves.objects().iter().filter(is_it).count(), 1, "{object:?}");
    }
}

/// The JSON chunk of each tile.
fn documents(folder: &Path) -> Vec<Value> {
    let read = |entry: std::io::Result<fs::DirEntry>| {
        let bytes = fs::read(entry.unwrap().path()).unwrap();
        serde_json::from_slice(&::gltf::Glb::from_slice(&bytes).unwrap().json).unwrap()
    };
    fs::read_dir(folder.join("tiles")).unwrap().map(read).collect()
}

#[test]
fn mirrored_instances_have_a_node_of_their_own_that_mirrors() {
    let mut scene = orchard(2, DVec3::ZERO);
    for object in &scene.objects().to_vec()[..3] {
        let mirrored = object.world_from_mesh * DAffine3::from_scale(DVec3::new(1.0, 1.0, -1.0));
        scene.add_object(Object::new(object.mesh, mirrored)).unwrap();
    }
    let baking = options(|options| options.merged_levels = Some(0));
    let (folder, _) = export(&scene, &baking, &instanced());
    for document in documents(folder.path()) {
        let nodes = document["nodes"].as_array().unwrap();
        let found = Vec::from_iter(nodes.iter().map(|it| (&it["extras"]["objects"], &it["scale"])));
        let mirror = json!([-1.0, 1.0, 1.0]);
        assert_eq!(found, [(&json!([0, 1, 2, 3]), &Value::Null), (&json!([4, 5, 6]), &mirror)]);
    }
}

#[test]
fn compression_keeps_positions_and_texture_coordinates_exactly() {
    let mut scene = Scene::new();
    let material = textured(&mut scene, 64, |x, y| [4 * x as u8, 4 * y as u8, 0, 255]);
    let dune = |uv: glam::Vec2| Vec3::new(uv.x * 16.3 - 20.0, (uv.x * 9.0).sin(), uv.y * 0.7);
    let dune = mesh(&mut scene, grid(9, material, dune));
    place(&mut scene, dune, DVec3::ZERO);
    let [plain, compressed] = [ExportOptions::default(), instanced()].map(|exporting| {
        let ((folder, tileset), mut leaves) =
            (export(&scene, &Default::default(), &exporting), Scene::new());
        walk(&tileset["root"], folder.path(), &mut leaves);
        let baked = Baked::new(&leaves, &Default::default());
        let mesh = baked.source();
        let finest = &mesh.indices[..3 * mesh.lods[0].triangles() as usize];
        let corner = |&index: &u32| {
            let (vertex, uv) = (&mesh.vertices[index as usize], mesh.uvs[0][index as usize]);
            let exact = (mesh.position(vertex).to_array(), uv.to_array());
            (format!("{exact:?}"), vertex.normal())
        };
        std::collections::BTreeMap::from_iter(finest.iter().map(corner))
    });
    assert!(plain.len() >= 81 && plain.keys().eq(compressed.keys()));
    assert!(plain.values().zip(compressed.values()).all(|(a, b)| a.angle_between(*b) < 0.02));
}

#[test]
fn each_lod_of_the_whole_world_is_a_tile_that_the_next_finer_replaces() {
    let scene = orchard(32, DVec3::ZERO);
    let lods = Baked::new(&scene, &Default::default()).report.whole_world;
    let (folder, tileset) = export(&scene, &Default::default(), &Default::default());
    let mut tile = &tileset["root"];
    for lod in lods.iter().rev() {
        assert_eq!(tile["children"].as_array().unwrap().len(), 1);
        tile = &tile["children"][0];
        let mut content = Scene::new();
        content.import_gltf(folder.path().join(tile["content"]["uri"].as_str().unwrap())).unwrap();
        assert_eq!(content.triangle_count(), lod.triangles);
        let error = tile["geometricError"].as_f64().unwrap() / 8.0;
        assert!((error / f64::from(lod.error) - 1.0).abs() < 0.001, "{error}, {lod:?}");
    }
    assert!(lods.len() >= 4, "{lods:?}");
}

#[test]
fn a_compressed_texture_keeps_its_colours_and_its_way_up() {
    let mut scene = Scene::new();
    let texel = |x, y| [if x < 32 { 200 } else { 40 }, if y < 16 { 220 } else { 20 }, 90, 255];
    let material = textured(&mut scene, 64, texel);
    let square = mesh(&mut scene, square(2.0, material));
    place(&mut scene, square, DVec3::ZERO);
    let ((folder, tileset), mut leaves) =
        (export(&scene, &Default::default(), &Default::default()), Scene::new());
    walk(&tileset["root"], folder.path(), &mut leaves);

    let exact = options(|options| options.compression = farfield_bake::Compression::None);
    let baked = Baked::new(&leaves, &exact);
    for triangle in baked.objects(0).iter().flatten() {
        for shares in Vec3::AXES.map(|axis| axis * 0.7 + 0.1) {
            let at = (0..3)
                .map(|corner| triangle.points[corner] * f64::from(shares[corner]))
                .sum::<DVec3>()
                * 32.0;
            let expected = crate::baked::decode(texel(at.x as u32, at.z as u32), true);
            assert!(baked.color(triangle, shares).abs_diff_eq(expected, 0.03), "{at}");
        }
    }
}

#[test]
fn a_coarse_tile_names_the_mipmap_whose_texels_are_half_its_error() {
    let mut scene = Scene::new();
    let material = textured(&mut scene, 256, |x, y| [x as u8, y as u8, 0, 255]);
    let dune =
        |uv: glam::Vec2| Vec3::new(uv.x * 16.0, (uv.x * 9.0 + uv.y * 7.0).sin(), uv.y * 16.0);
    let dune = mesh(&mut scene, grid(40, material, dune));
    scene.add_object(Object::new(dune, DAffine3::from_scale(DVec3::splat(3.0)))).unwrap();
    // It makes the world so large that the dune starts coarse.
    place(&mut scene, dune, DVec3::X * 500.0);
    let baking = options(|options| options.batcher = farfield_bake::Batcher::Materials);
    let (folder, tileset) = export(&scene, &baking, &Default::default());

    let (mut tile, mut sides) = (&tileset["root"]["children"][0], Vec::new());
    while let Some(uri) = tile["content"]["uri"].as_str() {
        let glb = ::gltf::Gltf::open(folder.path().join(uri)).unwrap().document.into_json();
        let path = folder.path().join("tiles").join(glb.images[0].uri.as_ref().unwrap());
        let picture = ::image::open(path).unwrap().into_rgb8();
        let (side, error) = (picture.width(), tile["geometricError"].as_f64().unwrap() / 8.0);
        // The larger dune is 48 m wide, and its slopes stretch a texel by under a quarter.
        let texel = 48.0 / f64::from(side);
        assert!(
            (side == 256 || texel <= error / 2.0) && texel * 2.5 > error / 2.0,
            "{side}, {error}"
        );
        assert!(picture[(side / 2, 0)][0].abs_diff(128) < 12 && picture[(side / 2, 0)][1] < 20);
        sides.push(side);
        tile = &tile["children"][0];
    }
    assert!(sides[0] < 256 && sides.last() == Some(&256), "{sides:?}");
}

#[test]
fn a_location_puts_the_origin_on_the_ellipsoid_and_a_strange_tileset_is_kept() {
    let mut options = ExportOptions::default();
    options.location = Some([45.0, 90.0, 100.0]);
    let (folder, tileset) = export(&orchard(1, DVec3::ZERO), &Default::default(), &options);
    let earth_from_local = DMat4::from_cols_slice(&numbers(&tileset["root"]["transform"]));
    // At 45° the ellipsoid is 4,517,590.879 m from the axis and 4,487,348.409 m from the equator's plane.
    let expected = DVec3::new(-1.0, 4_517_590.879 + 70.711, 4_487_348.409 + 70.711);
    assert!(earth_from_local.transform_point3(DVec3::X).abs_diff_eq(expected, 0.01));
    assert!(earth_from_local.y_axis.z > 0.7);

    let path = folder.path().join("tileset.json");
    fs::write(&path, "{}").unwrap();
    let world = World::open(folder.path().join("test.ffworld")).unwrap();
    let error = export_tiles(&world, &options, folder.path()).unwrap_err().to_string();
    assert!(error.contains("another program") && fs::read(path).unwrap() == b"{}", "{error}");
}
