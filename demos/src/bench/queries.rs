//! `bench queries`: the ground under a crowd, and a name among many objects.

use std::hint::black_box;
use std::io::Cursor;

use anyhow::{Context, ensure};
use farfield_core::ObjectId;
use farfield_core::asset::{Asset, Lod, Material, Mesh, Part, Vertex};
use farfield_core::file::{
    Hierarchy, HierarchyNode, MAX_NODE_INSTANCES, ObjectInfo, PackedAsset, PlacedMesh, Role, World,
    WorldWriter,
};
use farfield_core::glam::{DAffine3, DVec3, U16Vec3, Vec3};
use farfield_core::ground::{Ground, TerrainGrid};
use farfield_jobs::Jobs;

use super::{Report, Run, Samples, Settings};
use crate::output::tell;

const FRAMES: usize = 60;

/// The cells along a side of the largest terrain, each a metre wide.
const CELLS: usize = 4096;

/// The side of the square that a crowd stands in.
pub(super) const CROWDED_METRES: f64 = 500.0;

/// The objects in a page of the catalog.
const PAGE: usize = 4096;

pub(super) fn run(settings: &Settings, report: &mut Report) -> anyhow::Result<()> {
    settings.limit_nodes(MAX_NODE_INSTANCES)?;
    for workload in settings.chosen(vec!["ground", "name"], |name| name)? {
        tell!("measuring {workload}");
        match workload {
            "ground" => ground(settings, report)?,
            _ => name(settings.nodes.unwrap_or(1_000_000), report)?,
        }
    }
    Ok(())
}

fn ground(settings: &Settings, report: &mut Report) -> anyhow::Result<()> {
    // The ground is a plane, so that every answer can be checked. That makes no query quicker.
    let height = |x: f64, z: f64| x / 8.0 + z / 16.0;
    let ground = terrain(CELLS, height)?;

    let (count, mut rng) = (settings.nodes.unwrap_or(100_000), fastrand::Rng::with_seed(1));
    for (layout, metres) in [("crowded", CROWDED_METRES), ("scattered", CELLS as f64)] {
        let place = |_| DVec3::new(rng.f64(), 0.0, rng.f64()) * metres;
        let places = Vec::from_iter((0..count).map(place));
        for (suffix, stand) in [("", stand_each as Stand), ("-batched", stand_in_batches)] {
            let variant = format!("{layout}{suffix}");
            for threads in settings.thread_counts() {
                let (jobs, mut times) = (settings.jobs(threads), Samples::default());
                let mut units = places.clone();
                (0..FRAMES).for_each(|_| times.time(|| stand(&ground, &mut units, &jobs)));
                let stands = |unit: &DVec3| (unit.y - height(unit.x, unit.z)).abs() < 1e-9;
                ensure!(
                    units.iter().all(stands),
                    "a unit is off the ground, which is a bug in Farfield"
                );
                let one_thread_us = report.median_us("ground", &variant, 1);
                let run = Run::new("ground", &variant, threads, &times).with("size", count);
                report.push(run.with_efficiency(one_thread_us));
            }
        }
    }
    Ok(())
}

/// A way to put units on the ground.
type Stand = fn(&Ground, &mut [DVec3], &Jobs);

fn stand_each(ground: &Ground, units: &mut [DVec3], jobs: &Jobs) {
    jobs.for_each_mut(units, |_, unit| {
        *unit = black_box(ground.at(*unit)).map_or(DVec3::NAN, |foot| foot.position);
    });
}

fn stand_in_batches(ground: &Ground, units: &mut [DVec3], jobs: &Jobs) {
    let mut shares = Vec::from_iter(units.chunks_mut(1024));
    jobs.for_each_mut(&mut shares, |_, units| ground.project_all(units, |_| {}));
}

/// The ground of a square terrain of metre cells, with one corner at the origin.
pub(super) fn terrain(cells: usize, height: impl Fn(f64, f64) -> f64) -> anyhow::Result<Ground> {
    let (mut grid, height) = (TerrainGrid::default(), &height);
    grid.xs = (0..=cells).map(|x| x as f32).collect();
    grid.zs = grid.xs.clone();
    let row = |&z: &f32| grid.xs.iter().map(move |&x| height(x.into(), z.into()) as f32);
    grid.heights = grid.zs.iter().flat_map(row).collect();
    (grid.chunk_cells, grid.border_vertices) = (64, 65);
    Ok(world(vec![ObjectInfo::default()], Some(&grid))?.read_ground()?)
}

fn name(count: usize, report: &mut Report) -> anyhow::Result<()> {
    let name = |id: usize| format!("Building {id}");
    let world = world((0..count).map(|id| ObjectInfo::new(name(id), 0)).collect(), None)?;
    let (mut indexed, mut scanned) = <(Samples, Samples)>::default();
    for id in (0..FRAMES).map(|frame| frame * count / FRAMES) {
        let found = indexed.time(|| world.find_objects(&name(id)))?;
        ensure!(found == [ObjectId(id as u32)], "a name was missed, which is a bug in Farfield");
    }
    for _ in 0..5 {
        let mut pages = (0..count as u32).step_by(PAGE).map(ObjectId);
        scanned.time(|| pages.try_for_each(|first| world.read_object(first).map(drop)))?;
    }
    report.push(Run::new("name", "index", 1, &indexed).with("size", count));
    report.push(Run::new("name", "whole-catalog", 1, &scanned).with("size", count));
    Ok(())
}

/// A world in memory whose objects are each a triangle. The first may have heights.
fn world(objects: Vec<ObjectInfo>, terrain: Option<&TerrainGrid>) -> anyhow::Result<World> {
    let (mut mesh, mut file) = (Mesh::default(), Cursor::new(Vec::new()));
    mesh.vertices = U16Vec3::AXES.map(|cell| Vertex::new(cell, Vec3::Y, [255; 4])).into();
    (mesh.grid_step, mesh.indices, mesh.materials) =
        (1.0, vec![0, 1, 2], vec![Material::default()]);
    let parts = vec![Part { material: 0, first_index: 0, index_count: 3 }];
    mesh.lods = vec![Lod { error: 0.0, parts }];

    let mut writer = WorldWriter::new(&mut file)?;
    let mesh = writer.add(PackedAsset::new(&Asset::Mesh(mesh))?, Role::Source)?;
    terrain.map_or(Ok(()), |grid| writer.add_terrain(ObjectId(0), grid))?;
    let (mut hierarchy, mut root) = (Hierarchy::default(), HierarchyNode::default());
    let placed = PlacedMesh::new(mesh, DAffine3::IDENTITY);
    root.objects = (0..objects.len() as u32).map(|id| (ObjectId(id), placed)).collect();
    (hierarchy.nodes, hierarchy.objects) = (vec![root], objects);
    writer.finish(&hierarchy)?;
    World::from_source(file.into_inner()).context("cannot open the generated world")
}
