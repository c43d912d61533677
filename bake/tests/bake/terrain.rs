//! Heightmaps.

use std::fs;

use farfield_bake::{BakeOptions, Heightmap, Image, Scene, TerrainOptions};
use farfield_core::Bounds;
use farfield_core::file::World;
use glam::{DVec3, Vec3, dvec3};

use crate::baked::{Baked, assert_no_cracks};
use crate::scenes::options;

fn bake(
    heightmap: &Heightmap,
    change: impl FnOnce(&mut TerrainOptions),
    options: &BakeOptions,
) -> Baked {
    let (mut scene, mut terrain) = (Scene::new(), TerrainOptions::default());
    change(&mut terrain);
    scene.add_terrain(heightmap, &terrain).unwrap();
    Baked::new(&scene, options)
}

fn open(name: &str, bytes: &[u8]) -> Result<Heightmap, String> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(name), bytes).unwrap();
    Heightmap::open(folder.path().join(name)).map_err(|error| error.to_string())
}

#[test]
fn no_two_levels_leave_a_crack_or_a_hole() {
    let height =
        |at: usize| ((at % 129) as f32 / 9.0).sin() * ((at / 129) as f32 / 13.0).cos() * 4.0;
    let hills = Heightmap::new(129, 129, (0..129 * 129).map(height).collect()).unwrap();
    for border_vertices in [None, Some(5)] {
        let shape = |terrain: &mut TerrainOptions| {
            (terrain.chunk_cells, terrain.border_vertices) = (16, border_vertices)
        };
        let baked = bake(&hills, shape, &options(|options| options.partition.cell_objects = 4));
        assert_no_cracks(&baked, 64.0);
        let proxies = baked.coarsest();
        let from_above: f64 = proxies.iter().map(|triangle| triangle.area().y).sum();
        // Proxies overlap a little, since each is on a grid of its own.
        assert!(
            proxies.len() < 128 * 128 * 2 / 10 && (16_386.0..16_420.0).contains(&from_above),
            "{from_above}"
        );
    }
}

#[test]
fn raising_the_highest_corner_changes_only_its_own_chunk() {
    let chunks = |peak: f32| {
        let height =
            |at: usize| if at == 0 { peak } else { (at % 33 * 5 + at / 33 * 3) as f32 % 7.0 };
        let map = Heightmap::new(33, 33, (0..33 * 33).map(height).collect()).unwrap();
        let shape = |terrain: &mut TerrainOptions| {
            (terrain.chunk_cells, terrain.sample_metres) = (8, Some(5.0));
        };
        let baked = bake(&map, shape, &options(|options| options.merged_levels = Some(0)));
        Vec::from_iter(baked.meshes.into_values())
    };
    let (before, after) = (chunks(20.0), chunks(20.3));
    assert_eq!((before.len(), before.iter().filter(|it| after.contains(it)).count()), (16, 15));
}

#[test]
fn the_longest_terrain_has_its_heights_out_to_both_ends() {
    let (columns, half) = (Heightmap::MAX_SIDE, (Heightmap::MAX_SIDE / 2) as f64);
    let height = |at: usize| (at % columns % 61) as f32 / 4.0;
    let strip = Heightmap::new(columns, 2, (0..columns * 2).map(height).collect()).unwrap();
    let baked = bake(&strip, |_| {}, &options(|options| options.merged_levels = Some(0)));
    assert_eq!(baked.report.info.format_version, 3);
    let ground = World::from_source(baked.file.clone()).unwrap().read_ground().unwrap();
    let mut points = Vec::from_iter((0..columns).map(|x| dvec3(x as f64 - half, 0.0, 0.25)));
    ground.project_all(&mut points, |index| panic!("no ground at {index}"));
    assert!(points.iter().enumerate().all(|(x, point)| point.y == f64::from(height(x))));
    let mut drawn = baked.objects(0).into_iter().flatten().flat_map(|triangle| triangle.points);
    assert!(drawn.all(|at| at.x % 1.0 == 0.0 && at.y == f64::from(height((at.x + half) as usize))));
}

#[test]
fn an_srtm_tile_has_its_true_size_and_its_voids_are_filled() {
    let heights = [10_i16, 10, 10, 20, i16::MIN, 20, 30, 30, 30];
    let tile = open("N59E010.hgt", heights.map(i16::to_be_bytes).as_flattened()).unwrap();
    let baked = bake(&tile, |terrain| terrain.sample_metres = Some(100.0), &BakeOptions::default());
    let points =
        Vec::from_iter(baked.objects(0).iter().flatten().flat_map(|triangle| triangle.points));
    let east = 100.0 * 59.5_f64.to_radians().cos();
    for expected in
        [DVec3::new(-east, 10.0, -100.0), DVec3::new(0.0, 20.0, 0.0), DVec3::new(east, 30.0, 100.0)]
    {
        assert!(points.iter().any(|point| point.distance(expected) < 0.01), "{expected}");
    }
    let Bounds { min, max } = bake(&tile, |_| {}, &BakeOptions::default()).report.info.bounds;
    assert!((max.z - min.z - 111_195.0).abs() < 5.0);
}

#[test]
fn png_and_raw_keep_all_sixteen_bits() {
    let heights = [0_u16, 1, 257, 65_535];
    let mut png = std::io::Cursor::new(Vec::new());
    image::ImageBuffer::<image::Luma<u16>, _>::from_raw(2, 2, heights.to_vec())
        .unwrap()
        .write_to(&mut png, image::ImageFormat::Png)
        .unwrap();
    let raw = open("a.R16", heights.map(u16::to_le_bytes).as_flattened()).unwrap();
    assert_eq!(open("a.png", png.get_ref()).unwrap(), raw);
    let baked = bake(
        &raw,
        |terrain| (terrain.sample_metres, terrain.height_scale) = (Some(100.0), Some(0.01)),
        &BakeOptions::default(),
    );
    assert!((baked.report.info.bounds.max.y - 655.35).abs() < 0.02);
}

#[test]
fn an_image_lies_with_north_at_the_top() {
    let image = Image::new(1, 2, vec![[255, 0, 0, 255], [0, 0, 255, 255]]).unwrap();
    let baked = bake(
        &Heightmap::new(3, 3, vec![0.0; 9]).unwrap(),
        |terrain| terrain.color = Some(image),
        &BakeOptions::default(),
    );
    for triangle in &baked.objects(0)[0] {
        let expected = if triangle.centre().z < 0.0 { Vec3::X } else { Vec3::Z };
        assert_eq!(baked.color(triangle, Vec3::splat(1.0 / 3.0)).truncate(), expected);
    }
}

#[test]
fn bad_heightmaps_are_refused_by_name_and_cause() {
    let cases: [(&str, &[u8], &str); 4] = [
        ("odd.raw", &[0; 10], "not a square"),
        ("empty.raw", &[], "from 2 to 32769"),
        ("void.hgt", &[128, 0, 128, 0, 128, 0, 128, 0], "every sample is a void"),
        ("text.png", b"no picture", "the image"),
    ];
    for (name, bytes, cause) in cases {
        let message = open(name, bytes).unwrap_err();
        assert!(message.contains(name) && message.contains(cause), "{message}");
    }
}
