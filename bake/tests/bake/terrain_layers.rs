//! Terrains whose ground is layers of tiled textures.

use std::fs;

use farfield_bake::{
    BakeOptions, Batcher, Compression, ExportOptions, Heightmap, Image, Scene, TerrainLayer,
    TerrainOptions, WeightMap, bake, export_tiles,
};
use farfield_core::asset::{TerrainLayerFactors, TextureFormat, TextureSlot};
use farfield_core::file::World;
use farfield_jobs::Jobs;
use glam::{DVec2, DVec3, Vec2, Vec3, Vec3Swizzles, Vec4Swizzles};

use crate::baked::{Baked, Triangle, decode, mip_texels};
use crate::scenes::options;

const RED: [u8; 4] = [255, 0, 0, 255];
const BLUE: [u8; 4] = [0, 0, 255, 255];

fn image(side: u32, texel: impl Fn(u32, u32) -> [u8; 4]) -> Image {
    Image::new(side, side, (0..side * side).map(|at| texel(at % side, at / side)).collect())
        .unwrap()
}

/// Red in the west. The east is a black and white chequer, tinted green. Their means are `WEST` and
/// `EAST`.
fn two_layers() -> Vec<TerrainLayer> {
    let west = TerrainLayer::new(image(4, |_, _| RED), 3.0);
    let chequer = image(8, |x, y| if (x / 4 + y / 4) % 2 == 0 { [255; 4] } else { [0, 0, 0, 255] });
    let mut east = TerrainLayer::new(chequer, 0.25);
    (east.tint, east.roughness) = (Vec3::new(0.0, 0.8, 0.0), 0.4);
    east.weights = Some(WeightMap::new(16, 1, [[0; 8], [255; 8]].concat()).unwrap());
    vec![west, east]
}

const WEST: Vec3 = Vec3::X;
const EAST: Vec3 = Vec3::new(0.0, 0.4, 0.0);

/// Gentle hills of 48 by 48 cells, in chunks of 8.
fn add_hills(scene: &mut Scene, layers: Vec<TerrainLayer>, metres: f64, origin: DVec3) {
    let height = |at: usize| ((at % 49) as f32 / 7.0).sin() * ((at / 49) as f32 / 9.0).cos();
    let hills = Heightmap::new(49, 49, (0..49 * 49).map(height).collect()).unwrap();
    let mut terrain = TerrainOptions::default();
    (terrain.layers, terrain.sample_metres) = (layers, Some(metres / 48.0));
    (terrain.chunk_cells, terrain.origin) = (8, origin);
    scene.add_terrain(&hills, &terrain).unwrap();
}

fn hills(layers: Vec<TerrainLayer>, metres: f64) -> Scene {
    let mut scene = Scene::new();
    add_hills(&mut scene, layers, metres, DVec3::ZERO);
    scene
}

fn in_small_cells(batcher: Batcher) -> BakeOptions {
    options(|options| {
        (options.partition.cell_objects, options.compression) = (4, Compression::None);
        (options.batcher, options.merged_levels) = (batcher, Some(2));
    })
}

fn without_proxies() -> BakeOptions {
    options(|options| options.merged_levels = Some(0))
}

/// What a renderer that knows no layers reads from a slot, in the middle of a triangle.
fn texel(baked: &Baked, triangle: &Triangle, slot: TextureSlot) -> Vec3 {
    let Some(used) = triangle.material.texture(slot) else { return Vec3::ONE };
    let uv = triangle.corners.iter().map(|&at| triangle.mesh.uvs[0][at]).sum::<Vec2>() / 3.0;
    let texture = &baked.textures[&used.texture];
    let size = Vec2::new(texture.shape.width as f32, texture.shape.height as f32);
    let at = (used.uv_transform.transform_point2(uv) * size).floor();
    decode(mip_texels(texture, 0)[(at.y * size.x + at.x) as usize], texture.shape.srgb).xyz()
}

#[test]
fn chunks_proxies_and_the_whole_world_have_the_mean_of_each_layer() {
    for batcher in [Batcher::Auto, Batcher::Atlas] {
        let (mut options, is_whole) = (in_small_cells(batcher), batcher == Batcher::Auto);
        options.merged_levels.take_if(|_| is_whole);
        let baked = Baked::new(&hills(two_layers(), 96.0), &options);
        let whole_world = is_whole.then(|| vec![baked.whole_world().swap_remove(0)]);
        for form in [baked.objects(0), baked.proxies()].into_iter().chain(whole_world) {
            let mut checked = [0, 0];
            for triangle in form.iter().flatten() {
                let xs = triangle.points.map(|point| point.x);
                let side = [-1.0, 1.0].iter().position(|sign| xs.iter().all(|x| x * sign > 7.0));
                let Some(side) = side else { continue };
                let own = decode(triangle.mesh.vertices[triangle.corners[0]].color(), true).xyz();
                let color = texel(&baked, triangle, TextureSlot::BaseColor)
                    * (own * triangle.material.base_color.xyz());
                assert!(color.abs_diff_eq([WEST, EAST][side], 0.03), "{batcher:?} {color}");
                if triangle.material.texture(TextureSlot::BaseColor).is_some() {
                    let roughness = texel(&baked, triangle, TextureSlot::MetallicRoughness).y
                        * triangle.material.roughness;
                    assert!((roughness - [1.0, 0.4][side]).abs() < 0.02, "{roughness}");
                }
                checked[side] += 1;
            }
            assert!(checked[0] > 0 && checked[1] > 0, "{batcher:?} {checked:?}");
        }
    }
}

#[test]
fn a_tile_that_is_larger_than_a_texel_shows_its_pattern_from_the_north_west_corner() {
    let quarters = image(64, |x, y| if x < 32 && y < 32 { RED } else { BLUE });
    let scene = hills(vec![TerrainLayer::new(quarters, 40.0)], 96.0);
    let baked = Baked::new(&scene, &in_small_cells(Batcher::Auto));
    for triangle in baked.objects(0).iter().flatten() {
        let in_tile = (triangle.centre().xz() + 48.0) % 40.0;
        if ((in_tile % 20.0) - 10.0).abs().max_element() < 9.0 {
            let expected = if in_tile.max_element() < 20.0 { Vec3::X } else { Vec3::Z };
            assert_eq!(texel(&baked, triangle, TextureSlot::BaseColor), expected, "{in_tile}");
        }
    }
}

#[test]
fn a_proxy_drops_the_layers_only_when_its_error_covers_the_blends_texels() {
    let baked = Baked::new(&hills(two_layers(), 48.0), &in_small_cells(Batcher::Auto));
    let is_layered = |triangle: &Triangle| !triangle.material.terrain_layers.is_empty();
    assert!([0, 7].iter().all(|&lod| baked.objects(lod).iter().flatten().all(is_layered)));
    let (proxies, levels) = (baked.proxies(), &baked.report.levels);
    let (layered, blended): (Vec<_>, Vec<_>) = proxies.iter().partition(|it| is_layered(&it[0]));
    assert!(!layered.is_empty() && !blended.is_empty(), "{levels:?}");
    for triangle in blended.iter().map(|proxy| &proxy[0]) {
        assert!(triangle.error >= 2.0 * 48.0 / 256.0, "{}", triangle.error);
        assert!(triangle.mesh.textures().all(|id| !baked.arrays.contains_key(&id)));
    }
}

#[test]
fn on_four_kilometres_the_coordinates_are_metres_to_within_the_meshs_own_step() {
    let baked = Baked::new(&hills(two_layers(), 4000.0), &without_proxies());
    for triangle in baked.objects(0).iter().flatten() {
        for (point, corner) in triangle.points.iter().zip(triangle.corners) {
            let (uv, step) = (triangle.mesh.uvs[0][corner].as_dvec2(), triangle.mesh.grid_step);
            let miss = (uv - (point.xz() + DVec2::splat(2000.0))).abs().max_element();
            assert!(miss < 0.009 && step == 1.0 / 64.0, "{miss} {step}");
        }
    }
}

#[test]
fn eight_layers_of_differing_sizes_become_three_arrays_in_a_file_of_version_2() {
    let layer = |index: u32| {
        let color = image([3, 64, 24, 50][index as usize % 4], |_, _| [index as u8 * 30, 9, 9, 0]);
        let mut layer = TerrainLayer::new(color, 1.0 + index as f32);
        layer.normal =
            (index % 3 == 1).then(|| image(40, |_, _| [index as u8 * 30, 128, 255, 255]));
        let side = 8 + 8 * index;
        let weights = vec![index as u8 + 1; (side * side) as usize];
        layer.weights = Some(WeightMap::new(side, side, weights).unwrap());
        layer
    };
    let baked = Baked::new(&hills((0..8).map(layer).collect(), 96.0), &without_proxies());
    let material = &baked.source().materials[0];
    let slots =
        [TerrainLayerFactors::WEIGHTS, TerrainLayerFactors::COLORS, TerrainLayerFactors::NORMALS];
    let arrays = slots.map(|slot| &baked.arrays[&material.texture(slot).unwrap().texture]);
    assert_eq!(
        arrays.map(|it| (it.slices().len(), it.shape().width, it.shape().format)),
        [(4, 64, TextureFormat::Bc5), (8, 64, TextureFormat::Bc1), (3, 32, TextureFormat::Rgba8)]
    );
    let [weights, colors, normals] =
        arrays.map(|array| Vec::from_iter(array.slices().iter().map(|it| it.decoded_mip(0))));
    for (index, factors) in material.terrain_layers.iter().enumerate() {
        assert_eq!(
            (factors.tile_metres, factors.has_normals),
            (1.0 + index as f32, index % 3 == 1)
        );
        // The weights of 1 to 8 sum to 36.
        let weight = f32::from(weights[index / 2][index % 2]);
        assert!((weight - (index + 1) as f32 / 36.0 * 255.0).abs() <= 1.0, "{index} {weight}");
        assert!(colors[index][0].abs_diff(index as u8 * 30) <= 4, "{index}");
    }
    assert_eq!(Vec::from_iter(normals.iter().map(|texels| texels[0])), [30, 120, 210]);
    assert_eq!(baked.file[8..12], 2_u32.to_le_bytes());
}

#[test]
fn two_terrains_with_the_same_blend_keep_their_own_layers() {
    let mut scene = Scene::new();
    for (x, slope) in [(0.0, 60), (200.0, 200)] {
        let mut layer = TerrainLayer::new(image(1, |_, _| RED), 1.0);
        layer.normal = Some(image(1, |_, _| [slope, 128, 255, 255]));
        add_hills(&mut scene, vec![layer], 96.0, DVec3::X * x);
    }
    let baked = Baked::new(&scene, &without_proxies());
    for chunk in baked.objects(0) {
        let normals = chunk[0].material.texture(TerrainLayerFactors::NORMALS).unwrap().texture;
        let expected = if chunk[0].centre().x < 100.0 { 60 } else { 200 };
        assert_eq!(baked.arrays[&normals].slices()[0].texels[0], expected);
    }
}

#[test]
fn the_bytes_do_not_depend_on_the_threads_and_an_export_has_only_the_blend() {
    let (folder, mut layers) = (tempfile::tempdir().unwrap(), two_layers());
    layers[0].normal = Some(image(4, |_, _| [128, 128, 255, 255]));
    let (scene, path) = (hills(layers, 96.0), folder.path().join("world"));
    let [one, five] = [1, 5].map(|threads| {
        bake(&scene, &in_small_cells(Batcher::Auto), &Jobs::new(threads), &path, |_| {}).unwrap();
        fs::read(&path).unwrap()
    });
    assert!(one == five);

    let world = World::open(&path).unwrap();
    let report = export_tiles(&world, &ExportOptions::default(), folder.path()).unwrap();
    assert!(report.warnings.len() == 1 && report.warnings[0].contains("blend"), "{report:?}");
    let mut exported = Scene::new();
    let tileset = fs::read(folder.path().join("tileset.json")).unwrap();
    let tileset: serde_json::Value = serde_json::from_slice(&tileset).unwrap();
    let leaf = std::iter::successors(Some(&tileset["root"]), |tile| tile["children"].get(0)).last();
    let uri = leaf.unwrap()["content"]["uri"].as_str().unwrap();
    exported.import_gltf(folder.path().join(uri)).unwrap();
    let again = Baked::new(&exported, &in_small_cells(Batcher::Materials));
    let triangles = Vec::from_iter(again.objects(0).into_iter().flatten());
    assert!(!triangles.is_empty() && again.arrays.is_empty());
    for triangle in triangles.iter().filter(|triangle| triangle.centre().x.abs() > 7.0) {
        let expected = if triangle.centre().x < 0.0 { WEST } else { EAST };
        let color = texel(&again, triangle, TextureSlot::BaseColor);
        assert!(color.abs_diff_eq(expected, 0.03), "{color} at {}", triangle.centre());
        assert!(triangle.material.texture(TextureSlot::Normal).is_none());
    }
}

#[test]
fn bad_layers_are_refused_by_number_and_cause() {
    type Spoil = fn(&mut TerrainOptions);
    let cases: [(Spoil, &str); 7] = [
        (|it| it.layers = vec![it.layers[1].clone(); 9], "it has 9 layers, and may have at most 8"),
        (|it| it.layers[1].tile_metres = f32::NAN, "layer 2: its tiles"),
        (|it| it.layers[0].tile_metres = 0.0, "layer 1: its tiles"),
        (|it| it.layers[1].roughness = 1.5, "layer 2: its roughness"),
        (|it| it.layers[1].tint.y = f32::NAN, "layer 2: its tint"),
        (|it| it.layers[1].weights = None, "layer 2: it needs a weight map"),
        (|it| it.color = Some(image(1, |_, _| RED)), "layers or a colour image"),
    ];
    for (spoil, expected) in cases {
        let mut terrain = TerrainOptions::default();
        terrain.layers = two_layers();
        spoil(&mut terrain);
        let flat = Heightmap::new(2, 2, vec![0.0; 4]).unwrap();
        let message = Scene::new().add_terrain(&flat, &terrain).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
    assert!(WeightMap::new(2, 2, vec![0; 3]).is_err() && WeightMap::new(0, 2, Vec::new()).is_err());
}

#[test]
fn a_file_of_layers_reads_channels_and_grey_images_and_names_what_is_wrong() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    image::RgbaImage::from_pixel(1, 1, [1, 2, 3, 0].into()).save(path("rgba.png")).unwrap();
    image::GrayImage::from_pixel(1, 1, [77].into()).save(path("grey.png")).unwrap();
    fs::write(path("text.png"), "no picture").unwrap();
    let open = |fields: &[&str]| {
        let entry = |more| format!(r#"{{"color": "rgba.png", "tile_metres": 2 {more}}}"#);
        let entries = Vec::from_iter(fields.iter().map(entry)).join(",");
        fs::write(path("layers.json"), format!(r#"{{"layers": [{entries}]}}"#)).unwrap();
        TerrainLayer::open_all(path("layers.json")).map_err(|error| error.to_string())
    };
    let layers = open(&[
        r#", "normal": "grey.png", "roughness": 0.5, "tint": [1, 0.5, 0]"#,
        r#", "weights": "rgba.png", "channel": "blue""#,
        r#", "weights": "grey.png""#,
    ])
    .unwrap();
    let weights = [None, Some(3), Some(77)].map(|it| WeightMap::new(1, 1, vec![it?]).ok());
    assert_eq!(Vec::from_iter(layers.iter().map(|it| it.weights.clone())), weights);
    assert_eq!((layers[0].roughness, layers[0].tint), (0.5, Vec3::new(1.0, 0.5, 0.0)));
    assert_eq!(layers[0].normal, Some(image(1, |_, _| [77, 77, 77, 255])));

    let cases: [(&[&str], &str); 8] = [
        (&[], "it is empty"),
        (&[""; 9], "it has 9 layers"),
        (&[r#", "colour": 1"#], "unknown field `colour`"),
        (&["", r#", "weights": "rgba.png""#], "terrain layer 2, rgba.png: it is not grey"),
        (&[r#", "channel": "red""#], "needs \"weights\""),
        (&[r#", "normal": "gone.png""#], "terrain layer 1, gone.png, the file"),
        (&[r#", "weights": "text.png""#], "text.png, decoding"),
        (&[r#", "roughness": 2"#], "layer 1: its roughness"),
    ];
    for (fields, expected) in cases {
        let message = open(fields).unwrap_err();
        assert!(message.contains("layers.json") && message.contains(expected), "{message}");
    }
}
