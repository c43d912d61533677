//! How baking scales with objects and threads, and what proxies add to a world's size.

use std::fs;
use std::path::PathBuf;

use farfield_bake::{BakeOptions, Primitive, Scene, bake};
use farfield_core::file::StoredBytes;

use super::bake_baseline::plain_chain;
use super::bake_scenes::{self, Generated};
use super::{Goal, Report, Run, RunKey, Samples, Settings};
use crate::city::{Hour, Town};

/// The objects of the smaller city, unless `--nodes` says otherwise.
const CITY_OBJECTS: usize = 10_000;

/// The scan has this many triangles for each of those objects, up to a limit.
const SCAN_TRIANGLES_PER_OBJECT: u32 = 200;
const MAX_SCAN_TRIANGLES: u32 = 8_000_000;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Also bake this glTF scene
    #[arg(long, value_name = "FILE")]
    scene: Option<PathBuf>,
}

pub(super) fn run(args: &Args, settings: &Settings, report: &mut Report) -> anyhow::Result<()> {
    let objects =
        settings.nodes.unwrap_or(CITY_OBJECTS).min(crate::city::MAX_OBJECTS as usize / 10) as u32;
    let workloads = ["city", "city-x10", "distinct", "parts", "scan"]
        .into_iter()
        .chain(args.scene.as_ref().map(|_| "scene"));
    for workload in settings.chosen(workloads.collect(), |name| name)? {
        let Generated { scene, meshes } = match (workload, &args.scene) {
            ("city", _) => city(objects)?,
            ("city-x10", _) => city(10 * objects)?,
            ("parts", _) => bake_scenes::parts(2 * objects)?,
            ("scan", _) => {
                bake_scenes::scan((objects * SCAN_TRIANGLES_PER_OBJECT).min(MAX_SCAN_TRIANGLES))?
            }
            ("scene", Some(path)) => {
                let mut scene = Scene::new();
                scene.import_gltf(path)?;
                Generated { scene, meshes: Vec::new() }
            }
            _ => bake_scenes::boulders(objects / 25 + 1, 256)?,
        };
        let bytes = measure(workload, &scene, settings, report)?;
        if !meshes.is_empty() {
            measure_plain_chains(workload, &meshes, report)?;
        }
        if workload == "distinct" {
            let StoredBytes {
                source_meshes, source_textures, proxy_meshes, proxy_textures, ..
            } = bytes;
            report.target(
                "distinct: proxy over source meshes",
                proxy_meshes as f64 / source_meshes as f64,
                Goal::AtMost(1.0),
            );
            report.target(
                "distinct: proxy over source textures",
                proxy_textures as f64 / source_textures as f64,
                Goal::AtMost(0.5),
            );
        }
        let gain = report.ratio(RunKey::new(workload, "bake", 1), RunKey::new(workload, "bake", 2));
        report.target(
            &format!("{workload}: speed on two threads over one"),
            gain,
            Goal::AtLeast(1.7),
        );
    }
    let threads = settings.thread_counts()[0];
    let growth = report
        .ratio(RunKey::new("city-x10", "bake", threads), RunKey::new("city", "bake", threads));
    report.target("time for ten times the objects", growth, Goal::AtMost(12.0));
    report.target("peak memory of the whole run, in GB", peak_gigabytes(), Goal::AtMost(2.0));
    report.note("Each figure is one bake, without the import. Both cities use the same meshes, whose LOD chains cost the same in each. `distinct` has a mesh and a texture for each object, `parts` a mesh of 48 triangles for each, and `scan` is one mesh.");
    report.note("`meshopt` is meshoptimizer's plain LOD chain for each distinct mesh but the terrain, in memory. It makes no proxies, measures no errors and encodes no textures.");
    Ok(())
}

fn city(objects: u32) -> anyhow::Result<Generated> {
    let town = Town::new(Hour::Day, objects, 1);
    Ok(Generated { scene: town.scene()?, meshes: town.distinct_primitives()? })
}

/// Times the baseline on one thread.
fn measure_plain_chains(
    workload: &str,
    meshes: &[Primitive],
    report: &mut Report,
) -> anyhow::Result<()> {
    let mut times = Samples::default();
    let bytes = times.time(|| meshes.iter().map(plain_chain).sum::<Result<usize, _>>())?;
    let triangles: usize = meshes.iter().map(|mesh| mesh.indices.len() / 3).sum();
    report.push(
        Run::new(workload, "meshopt", 1, &times)
            .with("triangles", triangles)
            .with("file_bytes", bytes),
    );
    Ok(())
}

/// Bakes at each thread count, and fails unless all files are the same.
fn measure(
    workload: &str,
    scene: &Scene,
    settings: &Settings,
    report: &mut Report,
) -> anyhow::Result<StoredBytes> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("bench.ffworld");
    let (mut first_file, mut one_thread_us, mut bytes) = (None, None, StoredBytes::default());
    for threads in settings.thread_counts() {
        let (jobs, mut times) = (settings.jobs(threads), Samples::default());
        let info = times.time(|| bake(scene, &BakeOptions::default(), &jobs, &path, |_| {}))?.info;
        let file = fs::read(&path)?;
        anyhow::ensure!(
            *first_file.get_or_insert_with(|| file.clone()) == file,
            "{workload} differs on {threads} threads"
        );
        bytes = info.bytes;
        one_thread_us = one_thread_us.or((threads == 1).then(|| times.quantile_us(0.5)));
        let run = Run::new(workload, "bake", threads, &times)
            .with("objects", info.objects)
            .with("triangles", info.source_triangles)
            .with("file_bytes", bytes.total)
            .with("proxy_bytes", bytes.proxy_meshes + bytes.proxy_textures);
        report.push(run.with_efficiency(one_thread_us));
    }
    Ok(bytes)
}

/// The process's peak resident memory. It is `None` except on Linux.
pub(super) fn peak_gigabytes() -> Option<f64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes = status.split_once("VmHWM:")?.1.split_whitespace().next()?;
    Some(kibibytes.parse::<f64>().ok()? * 1024.0 / 1e9)
}
