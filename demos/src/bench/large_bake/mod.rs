//! Bakes from files: within a bound on memory, and again after one edit.

mod glb;

use std::fs;
use std::path::{Path, PathBuf};

use farfield_bake::{
    BakeOptions, BakeReport, MaterialId, Primitive, Scene, WorkspaceOptions, bake,
};
use farfield_core::asset::Material;
use farfield_core::glam::{DVec3, IVec2, Vec2, Vec3Swizzles};
use farfield_jobs::Jobs;
use fastrand::Rng;
use image::ImageEncoder;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};

use self::glb::Glb;
use super::bake::peak_gigabytes;
use super::bake_scenes::{boulder, part, scan_patch};
use super::{Goal, Report, Run, RunKey, Samples, Settings};

/// The larger site has this many files, and the smaller a tenth of them.
const SITE_FILES: u32 = 130;

/// With these, the larger site has 100 million triangles and 2 GiB of texels.
const CELLS_PER_SIDE: u32 = 621;
const TEXELS_PER_SIDE: u32 = 2048;

const EDITED_OBJECTS: usize = 20_000;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Where the generated files go, which take up to 20 GB [default: the folder for temporary files]
    #[arg(long, value_name = "DIR")]
    folder: Option<PathBuf>,
    /// The bound on memory for the workload `site`
    #[arg(long, value_name = "MIB", default_value_t = 2048)]
    memory_mb: u32,
}

/// What every workload is given.
struct Bench<'a> {
    folder: &'a Path,
    jobs: Jobs,
    /// Generated meshes must name a material, although their files have their own.
    material: MaterialId,
    report: &'a mut Report,
}

pub(super) fn run(args: &Args, settings: &Settings, report: &mut Report) -> anyhow::Result<()> {
    settings.limit_nodes(EDITED_OBJECTS * 2)?;
    let threads = settings.thread_counts().into_iter().max().unwrap_or(1);
    let objects = settings.nodes.unwrap_or(EDITED_OBJECTS);
    // The site comes first, since the peak is the whole process's.
    for workload in settings.chosen(vec!["site", "edit-boulders", "edit-parts"], |name| name)? {
        let folder = tempfile::tempdir_in(args.folder.clone().unwrap_or_else(std::env::temp_dir))?;
        let material = Scene::new().add_material(Material::default())?;
        let mut bench =
            Bench { folder: folder.path(), jobs: settings.jobs(threads), material, report };
        match workload {
            "site" => bench.site(objects as f64 / EDITED_OBJECTS as f64, args.memory_mb)?,
            "edit-boulders" => bench.edit(workload, objects, 12.0, boulder)?,
            _ => bench.edit(workload, objects, 2.5, part)?,
        }
    }
    report.note("Each figure is one bake from files, with the import and the writing. `site` is a scan in textured tiles that meet. Each `edit` reshapes one object, and must give the bytes of the clean bake.");
    Ok(())
}

impl Bench<'_> {
    /// `share` scales the triangles and the texels.
    fn site(&mut self, share: f64, memory_mb: u32) -> anyhow::Result<()> {
        let [cells, texels] = [CELLS_PER_SIDE, TEXELS_PER_SIDE]
            .map(|side| (f64::from(side) * share.sqrt()).ceil() as u32);
        let files = (0..SITE_FILES).map(|number| self.write_tile(number, cells, texels));
        let files = files.collect::<anyhow::Result<Vec<_>>>()?;
        let mut workspace = WorkspaceOptions::default();
        workspace.memory_bytes = Some(u64::from(memory_mb) << 20);
        workspace.scratch_folder = Some(self.folder.into());
        for (variant, files) in [("tenth", &files[..files.len() / 10]), ("whole", &files)] {
            let run = self.bake("site", variant, files, &workspace)?;
            let peak = peak_gigabytes().map(|peak| (peak * 1e9 / f64::from(1 << 20)).round());
            self.report.push(
                run.with("texel_bytes", 4 * u64::from(texels).pow(2) * files.len() as u64)
                    .with("peak_mib", peak),
            );
        }
        let [tenth, whole] =
            ["tenth", "whole"].map(|it| RunKey::new("site", it, self.jobs.threads()));
        let (growth, peak) =
            (self.report.ratio(whole, tenth), self.report.counter(whole, "peak_mib"));
        self.report.target("site: time for ten times the input", growth, Goal::AtMost(12.0));
        self.report.target("site: peak memory, in MiB", peak, Goal::AtMost(memory_mb.into()));
        Ok(())
    }

    /// Tiles are numbered in growing squares, so that any first few of them are compact.
    fn write_tile(&self, number: u32, cells: u32, texels: u32) -> anyhow::Result<PathBuf> {
        let (ring, along) = (number.isqrt(), number - number.isqrt().pow(2));
        let tile = IVec2::new(along.min(ring) as i32, ring.min(2 * ring - along) as i32);
        let mut mesh = scan_patch(tile * cells as i32, cells, self.material);
        let [first, last] = [0, mesh.positions.len() - 1].map(|at| mesh.positions[at].xz());
        mesh.uvs[0] = mesh.positions.iter().map(|it| (it.xz() - first) / (last - first)).collect();

        // The texture is the scan's colours, with grain at its own resolution.
        let (mut rng, mut rgb, mut png) = (Rng::with_seed(number.into()), Vec::new(), Vec::new());
        for at in 0..texels * texels {
            let cell = Vec2::new((at % texels) as f32, (at / texels) as f32) * cells as f32
                / texels as f32;
            let color = mesh.colors[cell.y as usize * (cells as usize + 1) + cell.x as usize];
            let grain = 230.0 + 25.0 * rng.f32();
            rgb.extend([color.x, color.y, color.z].map(|linear| (linear.sqrt() * grain) as u8));
        }
        PngEncoder::new_with_quality(&mut png, CompressionType::Fast, FilterType::Sub)
            .write_image(&rgb, texels, texels, image::ExtendedColorType::Rgb8)?;
        let (mut glb, path) = (Glb::default(), self.folder.join(format!("tile-{number}.glb")));
        glb.place(&mesh, DVec3::ZERO);
        glb.save(Some(&png), &path)?;
        Ok(path)
    }

    fn edit(
        &mut self,
        workload: &str,
        objects: usize,
        spacing: f64,
        shape: fn(&mut Rng, MaterialId) -> Primitive,
    ) -> anyhow::Result<()> {
        let (files, material) = ([self.folder.join("objects.glb")], self.material);
        let write = |edited: Option<usize>| {
            let (mut glb, per_row) = (Glb::default(), objects.isqrt());
            for index in 0..objects {
                let seed = if edited == Some(index) { objects } else { index };
                let place = DVec3::new((index % per_row) as f64, 0.0, (index / per_row) as f64);
                glb.place(&shape(&mut Rng::with_seed(seed as u64), material), place * spacing);
            }
            glb.save(None, &files[0])
        };
        let (mut cached, mut worlds) = (WorkspaceOptions::default(), Vec::new());
        cached.cache = Some(self.folder.join("cache"));
        write(None)?;
        let first = self.bake(workload, "empty-cache", &files, &cached)?;
        self.report.push(first);
        write(Some(objects * 2 / 5))?;
        for (variant, workspace) in [("after-edit", cached), ("clean", WorkspaceOptions::default())]
        {
            let run = self.bake(workload, variant, &files, &workspace)?;
            self.report.push(run);
            worlds.push(fs::read(self.world())?);
        }
        anyhow::ensure!(worlds[0] == worlds[1], "{workload} differs from a clean bake");
        let [again, clean] =
            ["after-edit", "clean"].map(|it| RunKey::new(workload, it, self.jobs.threads()));
        let share = self.report.ratio(again, clean);
        self.report.target(
            &format!("{workload}: time after one edit over a clean bake's"),
            share,
            Goal::AtMost(0.1),
        );
        Ok(())
    }

    fn world(&self) -> PathBuf {
        self.folder.join("bench.ffworld")
    }

    fn bake(
        &self,
        workload: &str,
        variant: &str,
        files: &[PathBuf],
        workspace: &WorkspaceOptions,
    ) -> anyhow::Result<Run> {
        let (mut times, mut import) = (Samples::default(), Samples::default());
        let BakeReport { info, tasks, tasks_run, .. } = times.time(|| {
            let mut scene = Scene::in_workspace(workspace)?;
            import.time(|| files.iter().try_for_each(|file| scene.import_gltf(file).map(drop)))?;
            anyhow::Ok(bake(&scene, &BakeOptions::default(), &self.jobs, self.world(), |_| {})?)
        })?;
        Ok(Run::new(workload, variant, self.jobs.threads(), &times)
            .with("import_us", import.quantile_us(0.5).round())
            .with("triangles", info.source_triangles)
            .with("file_bytes", info.bytes.total)
            .with("tasks", tasks)
            .with("tasks_run", tasks_run))
    }
}
