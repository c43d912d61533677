//! GeoTIFFs, sets of tiles and voids.

use std::fs;
use std::io::Cursor;

use farfield_bake::{BakeOptions, Heightmap, Scene, TerrainOptions};
use farfield_core::file::World;
use farfield_core::ground::Ground;
use glam::{DVec3, dvec3};
use tiff::encoder::{Compression, Predictor, TiffEncoder, colortype};
use tiff::tags::Tag;

use crate::baked::Baked;
use crate::scenes::hash;
use crate::tiff_file::TiffFile;
use crate::tiff_file::Value::{Doubles, Longs, Shorts, Text};

const UTM: [[u16; 2]; 2] = [[1024, 1], [3072, 32618]];

fn open_tiles<N: AsRef<str>>(files: &[(N, Vec<u8>)]) -> Result<Heightmap, String> {
    let folder = tempfile::tempdir().unwrap();
    let paths = Vec::from_iter(files.iter().map(|(name, _)| folder.path().join(name.as_ref())));
    paths.iter().zip(files).for_each(|(path, (_, bytes))| fs::write(path, bytes).unwrap());
    Heightmap::open_tiles(paths).map_err(|error| error.to_string())
}

fn open_tiffs(files: &[TiffFile]) -> Result<Heightmap, String> {
    let named = files.iter().zip(0..).map(|(file, at)| (format!("{at}.tif"), file.bytes()));
    open_tiles(&Vec::from_iter(named))
}

/// Whole numbers that differ along both axes, and change little from one sample to the next.
fn hills(x: usize, y: usize) -> f32 {
    (500 + 3 * x + 7 * y + hash(x as u32, y as u32) as usize % 3) as f32
}

fn slope(x: usize, y: usize) -> f32 {
    x as f32 / 4.0 + y as f32 / 8.0
}

fn expected(size: [usize; 2], height: impl Fn(usize, usize) -> f32) -> Heightmap {
    Heightmap::new(size[0], size[1], TiffFile::new(size, height).heights).unwrap()
}

/// A part of a map whose pixels are a metre wide.
fn part([x, y]: [usize; 2], size: [usize; 2], height: impl Fn(usize, usize) -> f32) -> TiffFile {
    let corner = [500_000.0 + x as f64, 4_900_000.0 - y as f64];
    TiffFile::new(size, |column, row| height(x + column, y + row)).placed(corner, 1.0).keys(&UTM)
}

fn raw(side: usize, height: impl Fn(usize, usize) -> f32, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    TiffFile::new([side; 2], height).heights.iter().flat_map(|&it| bytes(it as u16)).collect()
}

fn bake(map: &Heightmap) -> Baked {
    let mut scene = Scene::new();
    scene.add_terrain(map, &TerrainOptions::default()).unwrap();
    Baked::new(&scene, &BakeOptions::default())
}

/// How far the ground of a map with samples a metre apart strays from `height` at worst.
fn largest_difference(map: &Heightmap, height: impl Fn(usize, usize) -> f32) -> f64 {
    let ground: Ground = World::from_source(bake(map).file).unwrap().read_ground().unwrap();
    let [columns, rows] = map.size();
    let middle = dvec3(columns as f64 - 1.0, 0.0, rows as f64 - 1.0) / 2.0;
    let difference = |(x, y)| {
        let point = dvec3(x as f64, 0.0, y as f64) - middle;
        (ground.at(point).unwrap().position.y - f64::from(height(x, y))).abs()
    };
    (0..rows).flat_map(|y| (0..columns).map(move |x| (x, y))).map(difference).fold(0.0, f64::max)
}

#[test]
fn a_geotiff_is_the_same_in_any_layout_and_byte_order_and_either_way_up() {
    let matrix = |across: f64, down: f64| {
        Doubles([[across, 0.0, 0.0, 5e5], [0.0, down, 0.0, 4e6], [0.0; 4], [0.0; 4]].concat())
    };
    let turned = |height: fn(usize, usize) -> f32| TiffFile::new([37, 20], height).keys(&UTM);
    for mut file in [
        part([0, 0], [37, 20], hills),
        turned(hills).tag(34264, matrix(1.0, -1.0)),
        turned(|x, y| hills(x, 19 - y)).tag(34264, matrix(1.0, 1.0)),
        turned(|x, y| hills(36 - x, y)).tag(34264, matrix(-1.0, -1.0)),
    ] {
        for layout in [(None, false), (None, true), (Some(16), false), (Some(16), true)] {
            (file.tile_side, file.is_big_endian) = layout;
            assert_eq!(open_tiffs(&[file.clone()]), Ok(expected([37, 20], hills)), "{layout:?}");
        }
    }
}

#[test]
fn a_compressed_bigtiff_of_integers_is_read_without_its_overview() {
    let below_the_sea = |x, y| hills(x, y) - 600.0;
    let heights = TiffFile::new([37, 20], below_the_sea).heights;
    let samples = Vec::from_iter(heights.iter().map(|&height| height as i16));
    for compression in [Compression::Lzw, Compression::Deflate(Default::default())] {
        let mut file = Cursor::new(Vec::new());
        let encoder = TiffEncoder::new_big(&mut file).unwrap().with_compression(compression);
        let mut encoder = encoder.with_predictor(Predictor::Horizontal);
        let mut overview = encoder.new_image::<colortype::GrayI16>(2, 2).unwrap();
        overview.encoder().write_tag(Tag::NewSubfileType, 1_u32).unwrap();
        overview.write_data(&[0; 4]).unwrap();
        let mut image = encoder.new_image::<colortype::GrayI16>(37, 20).unwrap();
        image.rows_per_strip(7).unwrap();
        image.write_data(&samples).unwrap();
        let map = open_tiles(&[("a.TIFF", file.into_inner())]);
        assert_eq!(map, Ok(expected([37, 20], below_the_sea)));
    }
}

#[test]
fn every_mark_of_a_void_is_understood() {
    let holed = |mark: f32| move |x, y| if (x, y) == (2, 3) { mark } else { hills(x, y) };
    for (mark, text) in [
        (f32::NAN, "nan"),
        (0.0, "0"),
        (-99.9, "-99.9"),
        (f32::MIN, "-3.40282e+38"),
        (-9999.0, "none"),
    ] {
        let file = part([0, 0], [6, 6], holed(mark)).tag(42113, Text(text));
        assert_eq!(open_tiffs(&[file]), Ok(expected([6, 6], holed(f32::NAN))), "{text}");
    }
    // A sparse file stores no tile that is wholly void.
    let sparse = TiffFile { tile_side: Some(16), ..part([0, 0], [32, 16], hills) };
    let sparse = sparse.tag(325, Longs(vec![1024, 0])).tag(42113, Text("-1"));
    assert_eq!(open_tiffs(&[sparse]).unwrap().filled_share(), 0.5);
}

#[test]
fn a_geotiff_has_its_true_size_in_any_unit() {
    let file = |corner, step| TiffFile::new([3, 3], |x, _| 50.0 * x as f32).placed(corner, step);
    let state_plane = |keys: &[[u16; 2]]| file([1e6, 2e5], 100.0).keys(keys);
    let named = Text("NAD83 / Arizona East (ft) + NAVD88 height|");
    let scaled =
        Text(r#"<GDALMetadata><Item name="SCALE" role="scale">0.25</Item></GDALMetadata>"#);
    for (file, size) in [
        (state_plane(&UTM), dvec3(200.0, 100.0, 200.0)),
        (state_plane(&UTM).tag(42112, scaled), dvec3(200.0, 25.0, 200.0)),
        (state_plane(&[[1024, 1], [3076, 9003]]), dvec3(60.96, 30.48, 60.96)),
        (state_plane(&[[1024, 1], [3076, 9001], [4099, 9002]]), dvec3(200.0, 30.48, 200.0)),
        (state_plane(&[[3072, 2222], [4096, 5703]]).tag(34737, named), dvec3(60.96, 100.0, 60.96)),
        // At 60° a degree of longitude is half as long, and Web Mercator doubles all lengths.
        (file([10.0, 60.0015], 0.001).keys(&[[1024, 2]]), dvec3(111.2, 100.0, 222.4)),
        (file([0.0, 8_399_888.0], 100.0).keys(&[[3072, 3857]]), DVec3::splat(100.0)),
    ] {
        let found = bake(&open_tiffs(&[file]).unwrap()).report.info.bounds.size();
        assert!(found.abs_diff_eq(size, 0.02), "{found} is not {size}");
    }
}

#[test]
fn a_tiff_that_is_not_read_is_refused_with_the_cause() {
    let file = || part([0, 0], [6, 6], hills);
    let rotated =
        Doubles([[0.8, 0.6, 0.0, 0.0], [0.6, -0.8, 0.0, 0.0], [0.0; 4], [0.0; 4]].concat());
    for (file, cause) in [
        (file().tag(262, Shorts(vec![2])).tag(277, Shorts(vec![3])), "colour image"),
        (file().tag(277, Shorts(vec![4])), "4 bands"),
        (file().tag(259, Shorts(vec![34887])), "LERC"),
        (file().tag(258, Shorts(vec![24])), "24-bit"),
        (file().tag(256, Longs(vec![4_000_000_000])), "from 2 to 32769"),
        (file().tag(273, Longs(vec![8, 1 << 30])), "cut short"),
        (file().tag(259, Shorts(vec![8])), "cannot be decoded"),
        (file().keys(&[[1024, 2]]), "beyond the poles"),
        (file().placed([0.0; 2], 0.0), "size of its pixels"),
        (TiffFile::new([6, 6], hills).tag(34264, rotated), "rotated"),
    ] {
        let message = open_tiffs(&[file]).unwrap_err();
        assert!(message.contains("0.tif") && message.contains(cause), "{message}");
    }
}

#[test]
fn tiles_that_abut_or_overlap_join_into_the_map_that_they_were_cut_from() {
    // The tie point of a file of points is at a sample, and not half a pixel from it.
    let of_points = part([10, 8], [11, 9], hills).placed([500_010.5, 4_899_991.5], 1.0);
    let of_points = of_points.keys(&[[1024, 1], [1025, 2], [3072, 32618]]);
    let void_rim = |x, y| if x < 10 { f32::NAN } else { hills(x, y) };
    let outdated = |x, y| if y >= 8 { 0.0 } else { hills(x, y) };
    let tiles = [
        part([0, 0], [10, 11], outdated),
        of_points,
        part([0, 8], [10, 9], hills),
        part([7, 0], [14, 8], void_rim),
    ];
    assert_eq!(open_tiffs(&tiles), Ok(expected([21, 17], hills)));
}

#[test]
fn a_coarser_tile_is_interpolated_and_lies_beneath_a_finer_one() {
    let coarse = TiffFile::new([7, 7], |x, y| slope(3 * x, 3 * y)).keys(&UTM);
    let coarse = coarse.placed([499_999.0, 4_900_001.0], 3.0);
    let inset = |x, y| if x / 4 == 1 && y / 4 == 2 { 9.0 } else { slope(x, y) };
    let map = open_tiffs(&[part([4, 8], [4, 4], inset), coarse]).unwrap();
    assert_eq!((map.size(), map.filled_share()), ([19, 19], 0.0));
    assert!(largest_difference(&map, inset) < 1e-3);
}

#[test]
fn srtm_tiles_share_their_borders_even_across_the_180th_meridian() {
    let tile = |name, left, top| (name, raw(5, |x, y| hills(left + x, top + y), u16::to_be_bytes));
    let tiles = [tile("S17W180.hgt", 4, 0), tile("s18e179.hgt", 0, 4), tile("S17E179.hgt", 0, 0)];
    let with_gap = |x, y| if x > 4 && y > 4 { f32::NAN } else { hills(x, y) };
    let whole = TiffFile::new([9, 9], with_gap).placed([179.0, -16.0], 0.25);
    let whole = open_tiffs(&[whole.keys(&[[1024, 2], [1025, 2]])]).unwrap();
    assert_eq!(whole.filled_share(), 16.0 / 81.0);
    assert_eq!(open_tiles(&tiles), Ok(whole));
}

#[test]
fn numbered_tiles_join_whichever_way_y_counts_and_whether_or_not_they_share_borders() {
    for (side, stride) in [(9, 8), (9, 9), (8, 8), (8, 7)] {
        let whole = open_tiles(&[("a.r16", raw(stride + side, hills, u16::to_le_bytes))]);
        for numbers in [[0, 1], [2, 1]] {
            let tiles = [(1, 0), (0, 0), (0, 1), (1, 1)].map(|(column, row)| {
                let height = |x, y| hills(column * stride + x, row * stride + y);
                (
                    format!("box_X0{column}_Y{}.r16", numbers[row]),
                    raw(side, height, u16::to_le_bytes),
                )
            });
            assert_eq!(open_tiles(&tiles), whole, "{side} {stride} {numbers:?}");
        }
    }
}

#[test]
fn tiles_that_do_not_fit_together_are_refused_with_the_cause() {
    let plain = |name, side| (name, raw(side, hills, u16::to_le_bytes));
    let (near, first) = (("a.tif", part([0, 0], [4, 4], hills).bytes()), plain("a_x0_y0.raw", 3));
    let other = |file: TiffFile| ("b.tif", file.bytes());
    let huge = part([0, 0], [4, 4], hills).placed([500_000.0, 4_900_000.0], 20_000.0);
    for (files, cause) in [
        ([first.clone(), plain("a_x1_y1.raw", 3)], "x1_y0 is missing"),
        ([first.clone(), plain("b_x0_y0.raw", 3)], "is x0_y0 too"),
        ([first.clone(), plain("a_x1_y0.raw", 4)], "in its size"),
        ([first.clone(), plain("b.raw", 3)], "on top of each other"),
        ([near.clone(), first], "does not say where it lies"),
        ([near.clone(), other(part([900, 0], [4, 4], hills))], "far apart"),
        ([near.clone(), other(part([4, 0], [4, 4], hills).keys(&[[3072, 32619]]))], "another"),
        ([near, other(huge)], "a side may have 32769"),
    ] {
        let message = open_tiles(&files).unwrap_err();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_wide_void_in_a_slope_is_filled_with_that_slope() {
    // It spans three of the bands in which voids are filled.
    let is_void = |x, y| (9..52).contains(&x) && (30..141).contains(&y);
    let map = expected([60, 150], |x, y| if is_void(x, y) { f32::NAN } else { slope(x, y) });
    // The slope rises by 24 m across the void.
    let difference = largest_difference(&map, slope);
    assert!(difference < 0.5, "{difference}");
}

#[test]
fn a_heightmap_that_is_kept_on_disk_equals_one_in_memory() {
    // The corner that no tile covers is never written to.
    let size @ [columns, rows] = [32_769, 257];
    let height = |x, y| if x >= columns - 70 && y >= rows - 3 { f32::NAN } else { slope(x, y) };
    let tiles =
        [part([0, 0], [columns - 70, rows], slope), part([columns - 70, 0], [70, 254], slope)];
    assert_eq!(open_tiffs(&tiles), Ok(expected(size, height)));
}
