//! Objects by name, and the ground at a point.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use farfield_bake::{BakeOptions, Heightmap, Scene, TerrainOptions};
use farfield_core::file::{Source, World};
use farfield_core::ground::Ground;
use farfield_core::{Bounds, ObjectId, Placement};
use glam::{DVec3, Quat, Vec3, dvec3};

use crate::baked::Baked;
use crate::scenes::{hash, orchard};

struct Counted(Vec<u8>, Arc<AtomicUsize>);

impl Source for Counted {
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.1.fetch_add(1, Relaxed);
        self.0.read_at(offset, buffer)
    }
}

/// Rough, so that no two triangles are in one plane. Whole numbers from 0 to 15.
fn height(column: u32, row: u32) -> f64 {
    f64::from(hash(column, row) >> 8 & 15)
}

fn add_rough(scene: &mut Scene, columns: u32, rows: u32, change: impl FnOnce(&mut TerrainOptions)) {
    let heights = (0..columns * rows).map(|at| height(at % columns, at / columns) as f32);
    let map = Heightmap::new(columns as usize, rows as usize, heights.collect()).unwrap();
    let mut options = TerrainOptions::default();
    change(&mut options);
    scene.add_terrain(&map, &options).unwrap();
}

fn ground_of(baked: &Baked) -> Ground {
    World::from_source(baked.file.clone()).unwrap().read_ground().unwrap()
}

/// A terrain of 3 by 3 samples, 2 m apart, whose middle one is 1 m higher than the others.
fn add_peak(scene: &mut Scene, origin: DVec3) -> ObjectId {
    let map = Heightmap::new(3, 3, (0..9).map(|at| f32::from(at == 4)).collect()).unwrap();
    let mut options = TerrainOptions::default();
    (options.sample_metres, options.origin) = (Some(2.0), origin);
    scene.add_terrain(&map, &options).unwrap()
}

/// Checks the middle, a point near each corner and, inside the terrain, each corner of every triangle.
fn assert_is_drawn(baked: &Baked, tolerance: f64) {
    let (ground, pieces) = (ground_of(baked), baked.objects(0));
    let inner = baked.report.info.bounds;
    for triangle in pieces.iter().flatten().filter(|triangle| triangle.area().y > 0.0) {
        let near_corners = Vec3::AXES.map(|corner| corner * 0.625 + 0.125);
        for point in near_corners.map(|shares| triangle.at(shares)) {
            let found = ground.at(point.with_y(0.0)).unwrap();
            assert!(found.position.distance(point) <= tolerance, "{point}: {found:?}");
            assert!(found.normal.distance(triangle.area().normalize().as_vec3()) < 1e-4);
        }
        let is_inside =
            |at: &DVec3| (*at - inner.min).min(inner.max - *at).with_y(1.0).min_element() > 0.1;
        for point in triangle.points.into_iter().filter(is_inside) {
            assert!(ground.at(point).unwrap().position.distance(point) <= tolerance, "{point}");
        }
    }
}

#[test]
fn the_ground_has_the_heightmaps_samples_and_ends_with_it() {
    let (mut scene, origin) = (Scene::new(), dvec3(6e9, 1e7, -4e9));
    add_rough(&mut scene, 71, 67, |terrain| {
        (terrain.sample_metres, terrain.height_scale) = (Some(2.0), Some(0.5));
        terrain.origin = origin;
    });
    let ground = ground_of(&Baked::new(&scene, &BakeOptions::default()));
    let y = |x: f64, z: f64| {
        ground.at(origin + dvec3(x - 70.0, 1e300, z - 66.0)).map(|foot| foot.position.y - origin.y)
    };
    for (column, row) in (0..71 * 67).map(|at| (at % 71, at / 71)) {
        let (x, z) = (f64::from(column) * 2.0, f64::from(row) * 2.0);
        assert_eq!(y(x, z), Some(height(column, row) / 2.0));
        let middle = (height(column, row) + height(column + 1, row + 1)) / 4.0;
        assert_eq!(y(x + 1.0, z + 1.0), (column < 70 && row < 66).then_some(middle));
    }
    for (x, z) in [(-0.001, 5.0), (5.0, 132.001), (f64::NAN, 5.0), (5.0, f64::INFINITY)] {
        assert_eq!(y(x, z), None);
    }
    assert_eq!(ground.at(origin.with_y(f64::NAN)), None);
}

#[test]
fn the_ground_is_the_drawn_triangles_however_borders_are_thinned() {
    for (cells, border) in [(64, None), (16, Some(2)), (12, Some(5)), (9, Some(6)), (80, Some(7))] {
        let mut scene = Scene::new();
        add_rough(&mut scene, 83, 38, |terrain| {
            (terrain.chunk_cells, terrain.border_vertices) = (cells, border);
            (terrain.sample_metres, terrain.height_scale) = (Some(1.37), Some(0.11));
        });
        assert_is_drawn(&Baked::new(&scene, &BakeOptions::default()), 1e-5);
    }
}

#[test]
fn the_highest_of_several_terrains_is_the_ground() {
    let mut scene = orchard(1, DVec3::ZERO);
    let origins =
        Vec::from_iter((0..12).map(|at| dvec3(f64::from(at % 4), 0.0, f64::from(at / 4)) * 5.0));
    let peaks = Vec::from_iter(origins.iter().map(|&origin| add_peak(&mut scene, origin)));
    let shelf = add_peak(&mut scene, dvec3(-2.0, 0.5, 0.0));
    let baked = Baked::new(&scene, &BakeOptions::default());
    let ground = ground_of(&baked);
    let at = |point| ground.at(point).map(|foot| (foot.object, foot.position.y));
    assert_eq!(baked.report.info.terrains, 13);
    for (origin, peak) in origins.into_iter().zip(peaks) {
        assert_eq!(at(origin), Some((peak, 1.0)));
        assert_eq!(at(origin + 2.0), Some((peak, 0.0)));
        assert_eq!(at(origin + 2.5), None);
    }
    assert_eq!(at(dvec3(-1.0, 0.0, 0.0)), Some((shelf, 1.0)));
    let none = ground_of(&Baked::new(&orchard(1, DVec3::ZERO), &BakeOptions::default()));
    assert_eq!(none.at(DVec3::ZERO), None);
}

#[test]
fn the_ground_follows_its_placement() {
    let mut scene = Scene::new();
    add_peak(&mut scene, DVec3::X * 10.0);
    let mut ground = ground_of(&Baked::new(&scene, &BakeOptions::default()));
    let (on_slope, normal) = (dvec3(11.0, 0.5, 0.25), Vec3::new(1.0, 2.0, 0.0).normalize());
    for rotation in [Quat::from_rotation_y(2.0), Quat::from_rotation_x(0.7)] {
        let placement = Placement { translation: dvec3(7e8, -300.0, 1e8), rotation, scale: 3.0 };
        ground.set_placement(placement).unwrap();
        assert!(ground.set_placement(Placement { scale: 0.0, ..placement }).is_err());
        let placed = |point| placement.to_affine().transform_point3(point);
        let foot = ground.at(placed(on_slope.with_y(40.0))).unwrap();
        assert!(foot.position.distance(placed(on_slope)) < 1e-6, "{foot:?}");
        assert!(foot.normal.distance(rotation * normal) < 1e-6, "{foot:?}");
        assert_eq!(ground.at(on_slope), None);
    }
}

#[test]
fn only_the_tiles_of_a_region_are_read() {
    let mut scene = Scene::new();
    add_rough(&mut scene, 193, 5, |_| {});
    add_peak(&mut scene, DVec3::X * 500.0);
    let (baked, reads) = (Baked::new(&scene, &BakeOptions::default()), Arc::default());
    let world = World::from_source(Counted(baked.file, Arc::clone(&reads))).unwrap();
    // The header, the file's last byte and the top.
    assert_eq!(reads.swap(0, Relaxed), 3);
    let region = Bounds { min: dvec3(-10.0, 0.0, -1.0), max: dvec3(40.0, 0.0, 1.0) };
    let ground = world.read_ground_within(region).unwrap();
    let y = |x| ground.at(dvec3(x, 0.0, 1.0)).map(|foot| foot.position.y);
    let inside = [86, 136].map(|column| Some(height(column, 3)));
    assert_eq!([-10.0, 40.0, -11.0, 500.0].map(y), [inside[0], inside[1], None, None]);
    // The grid, and two of its three tiles.
    assert_eq!(reads.load(Relaxed), 3);
}

#[test]
#[cfg_attr(not(has_assets), ignore = "FARFIELD_ASSETS is not set")]
fn real_mountains_have_their_surveyed_heights() {
    let tile = std::fs::read(crate::samples::folder().join("terrain/N44W072.hgt")).unwrap();
    // Around Mount Washington, the tile's highest sample.
    let (first_column, first_row, side) = (760, 800, 151);
    let surveyed = |at: usize| {
        let sample = (first_row + at / side) * 1201 + first_column + at % side;
        i16::from_be_bytes(tile.as_chunks().0[sample])
    };
    let heights = Vec::from_iter((0..side * side).map(surveyed));
    assert_eq!(heights.iter().max(), Some(&1908));
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("N44W072.hgt");
    std::fs::write(&path, Vec::from_iter(heights.iter().flat_map(|y| y.to_be_bytes()))).unwrap();
    let (mut scene, mut options) = (Scene::new(), TerrainOptions::default());
    let spacing = dvec3(44.5_f64.to_radians().cos(), 0.0, 1.0) * 92.66;
    options.sample_metres = Some(spacing.z);
    scene.add_terrain(&Heightmap::open(path).unwrap(), &options).unwrap();

    let baked = Baked::new(&scene, &BakeOptions::default());
    assert_is_drawn(&baked, 1e-3);
    let ground = ground_of(&baked);
    for (column, row) in (1..side - 1).flat_map(|x| (1..side - 1).map(move |z| (x, z))) {
        let point = (dvec3(column as f64, 0.0, row as f64) - 75.0) * spacing;
        let error = ground.at(point).unwrap().position.y - f64::from(heights[row * side + column]);
        // The meshes' grid has steps of an eighth of a metre.
        assert!(error.abs() < 0.125, "{error} m at {point}");
    }
}
