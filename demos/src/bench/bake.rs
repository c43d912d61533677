//! How baking scales with objects and threads, and what proxies add to a world's size.

use std::f32::consts::{PI, TAU};
use std::fs;
use std::path::PathBuf;

use farfield_bake::{BakeOptions, Image, Object, Primitive, Scene, SourceMesh, bake};
use farfield_core::asset::{Material, TextureSlot, TextureUse};
use farfield_core::file::StoredBytes;
use farfield_core::glam::{DAffine3, DVec3, Vec2, Vec3};
use fastrand::Rng;

use super::{Goal, Report, Run, RunKey, Samples, Settings};

/// The objects of the smaller city, unless `--nodes` says otherwise.
const CITY_OBJECTS: usize = 10_000;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Also bake this glTF scene
    #[arg(long, value_name = "FILE")]
    scene: Option<PathBuf>,
}

pub(super) fn run(args: &Args, settings: &Settings, report: &mut Report) -> anyhow::Result<()> {
    let objects =
        settings.nodes.unwrap_or(CITY_OBJECTS).min(crate::city::MAX_OBJECTS as usize / 10) as u32;
    let workloads =
        ["city", "city-x10", "distinct"].into_iter().chain(args.scene.as_ref().map(|_| "scene"));
    for workload in settings.chosen(workloads.collect(), |name| name)? {
        let scene = match (workload, &args.scene) {
            ("city", _) => crate::city::generate(objects, 1)?,
            ("city-x10", _) => crate::city::generate(10 * objects, 1)?,
            ("scene", Some(path)) => {
                let mut scene = Scene::new();
                scene.import_gltf(path)?;
                scene
            }
            _ => boulders(objects / 25 + 1, 256)?,
        };
        let bytes = measure(workload, &scene, settings, report)?;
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
    report.note("Each figure is one bake, without the import. Both cities use the same meshes, whose LOD chains cost the same in each. `distinct` has a mesh and a texture for each object.");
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
fn peak_gigabytes() -> Option<f64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes = status.split_once("VmHWM:")?.1.split_whitespace().next()?;
    Some(kibibytes.parse::<f64>().ok()? * 1024.0 / 1e9)
}

/// A field of boulders, no two of which share a mesh or a texture.
pub(super) fn boulders(count: u32, texture_side: u32) -> anyhow::Result<Scene> {
    let (mut scene, mut rng, per_row) = (Scene::new(), Rng::with_seed(1), count.isqrt());
    for index in 0..count {
        let mut material = Material::default();
        material.metallic = 0.0;
        material.set_texture(
            TextureSlot::BaseColor,
            TextureUse::new(scene.add_image(mottled(&mut rng, texture_side)?)),
        );
        let material = scene.add_material(material)?;
        let mesh = scene.add_mesh(SourceMesh::new("Boulder", vec![boulder(&mut rng, material)]))?;
        let place = DVec3::new((index % per_row).into(), 0.0, (index / per_row).into()) * 12.0;
        scene.add_object(Object::new(mesh, DAffine3::from_translation(place)))?;
    }
    Ok(scene)
}

fn boulder(rng: &mut Rng, material: farfield_bake::MaterialId) -> Primitive {
    const SIDE: u32 = 24;
    let waves = [(); 4].map(|()| Vec3::new(rng.f32(), rng.f32(), rng.f32()) * 8.0 - 4.0);
    let mut mesh = Primitive::new(Vec::new(), Vec::new(), material);
    for (x, y) in (0..=SIDE).flat_map(|y| (0..=SIDE).map(move |x| (x, y))) {
        let uv = Vec2::new(x as f32, y as f32) / SIDE as f32;
        let around = Vec2::from_angle(uv.x.fract() * TAU) * (uv.y.fract() * PI).sin();
        let normal = Vec3::new(around.x, (uv.y * PI).cos(), around.y);
        let radius = 4.0 + waves.iter().map(|wave| wave.dot(normal).sin() * 0.3).sum::<f32>();
        mesh.positions.push(normal * radius);
        mesh.normals.push(normal);
        mesh.uvs[0].push(uv);
        if x < SIDE && y < SIDE {
            mesh.indices.extend(
                [0, 1, SIDE + 2, 0, SIDE + 2, SIDE + 1].map(|step| y * (SIDE + 1) + x + step),
            );
        }
    }
    mesh
}

fn mottled(rng: &mut Rng, side: u32) -> anyhow::Result<Image> {
    let (tint, phase) = ([(); 3].map(|()| rng.u8(60..160)), rng.f32() * TAU);
    let texel = |at: u32| {
        let [u, v] = [at % side, at / side].map(|along| along as f32 / side as f32 * TAU);
        let shade = ((u * 3.0 + phase).sin() * (v * 2.0).cos() * 35.0 + 35.0) as u8 + rng.u8(..16);
        [tint[0] + shade, tint[1] + shade, tint[2] + shade, 255]
    };
    Ok(Image::new(side, side, (0..side * side).map(texel).collect())?)
}
