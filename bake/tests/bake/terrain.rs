//! Heightmaps.

use std::fs;

use farfield_bake::{BakeOptions, Heightmap, Image, Scene, TerrainOptions};
use farfield_core::Bounds;
use glam::{DVec3, Vec3};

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
        ("empty.raw", &[], "from 2 to 4097"),
        ("void.hgt", &[128, 0, 128, 0, 128, 0, 128, 0], "every sample is a void"),
        ("text.png", b"no picture", "the image"),
    ];
    for (name, bytes, cause) in cases {
        let message = open(name, bytes).unwrap_err();
        assert!(message.contains(name) && message.contains(cause), "{message}");
    }
}
