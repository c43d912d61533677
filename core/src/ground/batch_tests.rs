//! The batched query against the single one, on random terrains.

use fastrand::Rng;
use fearless_simd::Level;
use glam::{DVec2, DVec3, Quat, Vec3, Vec3Swizzles};

use super::{GridRange, Ground, Rect, Terrain, TerrainGrid};
use crate::{ObjectId, Placement};

/// Each instruction set of this processor.
fn levels() -> Vec<Level> {
    let best = Level::new();
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    let narrower = {
        use fearless_simd::Simd;
        [best.as_avx2().map(Simd::level), best.as_sse2().map(Simd::level)]
    };
    #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
    let narrower = [None];
    narrower.into_iter().flatten().chain([best]).collect()
}

/// Grid lines that may be uneven, and may leave cells with no width.
fn lines(rng: &mut Rng, most_cells: u32) -> Vec<f32> {
    let spacing = [1.0, 0.37, 2.5][rng.usize(..3)];
    let unevenness = [0.0, 0.01, 1.8][rng.usize(..3)];
    let mut lines = Vec::from_iter((0..=rng.u32(1..=most_cells)).map(|line| {
        let moved = line as f32 + unevenness * (rng.f32() - 0.5);
        spacing * if unevenness > 1.0 { moved.round() } else { moved }
    }));
    lines.sort_by(f32::total_cmp);
    lines
}

fn terrain(rng: &mut Rng, origin: DVec3, most_cells: u32, region: Rect) -> Terrain {
    let chunk_cells = [1, 7, 48, 64][rng.usize(..4)];
    let grid = TerrainGrid {
        origin,
        xs: lines(rng, most_cells),
        zs: lines(rng, most_cells),
        heights: Vec::new(),
        chunk_cells,
        border_vertices: if rng.bool() { chunk_cells + 1 } else { rng.u32(2..6) },
    };
    let tile = |GridRange { first, size }| {
        let [min, max] = [first, first + size - 1].map(|at| origin.xz() + grid.sample_xz(at));
        let count = if region.intersects(Rect { min, max }) { size.element_product() } else { 0 };
        (0..count).map(|_| rng.f32() * 9.0).collect()
    };
    let tiles = grid.tiles().map(tile).collect();
    Terrain::new(ObjectId(0), grid, tiles)
}

fn placement(rng: &mut Rng) -> Placement {
    let mut placement = Placement::default();
    if rng.bool() {
        placement.translation = DVec3::new(rng.f64(), rng.f64(), -rng.f64()) * 50_000.0;
        placement.scale = 0.5 + 2.0 * rng.f32();
        let axis = if rng.bool() { Vec3::Y } else { Vec3::new(0.6, 0.0, 0.8) };
        placement.rotation = Quat::from_axis_angle(axis, 6.0 * rng.f32());
    }
    placement
}

/// A point in the world's own space: anywhere about a terrain, on a grid line, or not finite.
fn point(rng: &mut Rng, terrain: &Terrain) -> DVec3 {
    let (Rect { min, max }, grid) = (terrain.extent, &terrain.grid);
    let xz = min + (max - min) * (DVec2::new(rng.f64(), rng.f64()) * 1.2 - 0.1);
    let mut point = DVec3::new(xz.x, rng.f64() * 100.0, xz.y);
    for (axis, lines) in [(0, &grid.xs), (2, &grid.zs)] {
        let line = [0, lines.len() - 1, rng.usize(..lines.len())].get(rng.usize(..20)).copied();
        point[axis] = line.map_or(point[axis], |line| grid.origin[axis] + f64::from(lines[line]));
    }
    if let Some(&odd) = [f64::NAN, f64::INFINITY, -1e300].get(rng.usize(..60)) {
        point[rng.usize(..3)] = odd;
    }
    point
}

#[test]
fn a_batch_finds_exactly_what_single_queries_do() {
    let (mut hits, mut misses) = (0, 0);
    for seed in 0..200 {
        let rng = &mut Rng::with_seed(seed);
        let middle = DVec3::new(50_000.0, 0.0, -31_000.25) * f64::from(rng.u8(..2));
        let reach = if rng.bool() { f64::INFINITY } else { 90.0 };
        let region = Rect { min: middle.xz() - reach, max: middle.xz() + reach };
        let (count, most_cells) = [(1, 200), (1, 200), (4, 150), (20, 30), (90, 9)][rng.usize(..5)];
        let terrains = Vec::from_iter((0..count).map(|_| {
            let offset = (DVec3::new(rng.f64(), rng.f64(), rng.f64()) - 0.7) * 100.0;
            terrain(rng, middle + offset.with_y(offset.y / 16.0), most_cells, region)
        }));
        let (placement, spread) = (placement(rng), rng.usize(1..=count));
        let points = Vec::from_iter((0..rng.usize(..400)).map(|_| {
            let terrain = &terrains[rng.usize(..spread)];
            let own = point(rng, terrain) * f64::from(placement.scale);
            placement.translation + placement.rotation.as_dquat() * own
        }));
        let mut ground = Ground::new(terrains, region);
        ground.set_placement(placement).unwrap();

        let feet = Vec::from_iter(points.iter().map(|&point| ground.at(point)));
        let off_ground = Vec::from_iter((0..feet.len()).filter(|&at| feet[at].is_none()));
        for level in levels() {
            let (mut projected, mut missed) = (points.clone(), Vec::new());
            ground.project_all_with(level, &mut projected, &mut |index| missed.push(index));
            assert_eq!(missed, off_ground, "seed {seed}, {level:?}");
            for ((point, foot), projected) in points.iter().zip(&feet).zip(projected) {
                let expected = foot.map_or(*point, |foot| foot.position);
                let bits = |point: DVec3| point.to_array().map(f64::to_bits);
                assert_eq!(bits(projected), bits(expected), "seed {seed}, {level:?}, {point}");
            }
        }
        (hits, misses) = (hits + feet.len() - off_ground.len(), misses + off_ground.len());
    }
    assert!(hits > 10_000 && misses > 5000, "{hits} hits and {misses} misses");
}

#[test]
fn a_world_without_terrain_misses_every_point() {
    let ground = Ground::new(Vec::new(), Rect { min: DVec2::MIN, max: DVec2::MAX });
    let (mut points, mut missed) = ([DVec3::X, DVec3::Y], Vec::new());
    ground.project_all(&mut points, |index| missed.push(index));
    assert_eq!((points, missed), ([DVec3::X, DVec3::Y], vec![0, 1]));
}
