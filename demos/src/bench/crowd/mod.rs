//! What a crowd costs the CPU, against a traditional renderer, and what its shadows cost a frame.

mod frames;
mod likeness;
mod terrain;
mod traditional;

use std::f32::consts::TAU;

use anyhow::{Context, ensure};
use farfield_core::Camera;
use farfield_core::character::Character;
use farfield_core::crowd::Crowd;
use farfield_core::glam::{DVec3, Quat, Vec3};
use farfield_jobs::Jobs;
use farfield_vk::Shadows;
use traditional::Traditional;

use super::test_bed::{self, Frames, TestBed};
use super::{Goal, Report, Run, RunKey, Settings};
use crate::crowd_grid::CrowdGrid;
use crate::horde::Breed;

pub(super) const BREED: Breed = Breed::Orc;
const CLIP: &str = "run";

/// The number of units, unless `--nodes` says otherwise. The `moving` workload has a tenth as many,
/// the small crowd of `still` a hundredth, and `million` ten times as many.
const UNITS: usize = 100_000;

#[derive(clap::Args)]
#[group(skip)]
pub(super) struct Args {
    /// Draw every variant without splats, binned capsules and kept shadows, and compare none
    #[arg(long)]
    plain_crowd: bool,
    #[command(flatten)]
    test_bed: test_bed::Args,
}

struct Bench<'a> {
    args: &'a test_bed::Args,
    is_plain: bool,
    character: Character,
    units: u32,
    jobs: Jobs,
}

pub(super) fn run(
    Args { plain_crowd, test_bed: args }: &Args,
    settings: &Settings,
    report: &mut Report,
) -> anyhow::Result<()> {
    settings.limit_nodes(Crowd::MAX_UNITS)?;
    let workloads = vec!["moving", "still", "shadows", "million", terrain::WORKLOAD];
    let workloads = settings.chosen(workloads, |name| name)?;
    let (jobs, units) = (settings.jobs(1), settings.nodes.unwrap_or(UNITS) as u32);
    let bench =
        Bench { args, is_plain: *plain_crowd, character: BREED.character(&jobs)?, units, jobs };
    for workload in workloads {
        match workload {
            "moving" => bench.moving(report)?,
            "still" => bench.still(report)?,
            "million" => bench.million(report)?,
            terrain::WORKLOAD => terrain::run(args, &bench.character, units, settings, report)?,
            _ => bench.shadows(report)?,
        }
    }
    let (bones, lods) = (bench.character.bones, &bench.character.mesh.lods);
    report.note(&format!(
        "Every unit is in view, and has {bones} bones, one material and LODs of {:?} triangles. \
         Each frame is drawn alone, on one thread. `moving` and `still` give the CPU's time until \
         the frame is submitted, and `shadows` and `million` the time until it is finished. `moving` has no \
         shadows, so that the baseline needs only one draw for each unit.",
        Vec::from_iter(lods.iter().map(|lod| lod.triangles()))
    ));
    Ok(())
}

/// A square of units that run on the spot.
pub(super) fn running(character: &Character, units: u32) -> anyhow::Result<CrowdGrid> {
    let clip = character.clip_named(CLIP).context("the creature cannot run")?;
    Ok(CrowdGrid::new(character.clone(), clip, units)?)
}

/// For each unit, its move in one frame and the way that it faces.
pub(super) struct Walks(Vec<(Vec3, Quat)>);

impl Walks {
    pub(super) fn new(units: u32) -> Self {
        let mut rng = fastrand::Rng::with_seed(1);
        let headings = (0..units).map(|_| Quat::from_rotation_y(rng.f32() * TAU));
        Self(headings.map(|heading| (heading * Vec3::Z * 0.01, heading)).collect())
    }

    pub(super) fn step(&self, crowd: &mut Crowd, jobs: &Jobs) {
        crowd.write_all(jobs, |unit| {
            let (step, heading) = self.0[unit.id().index()];
            unit.move_to(unit.position() + step, heading);
        });
    }
}

impl Bench<'_> {
    /// Sets up a square of `units` units on the ground. The camera looks down from one side, and
    /// just fits a square of `framed` units.
    fn test_bed(&self, units: u32, framed: u32, report: &mut Report) -> anyhow::Result<TestBed> {
        let square = running(&self.character, framed)?;
        let (side, size) = (square.bounds.size().max_element(), self.args.size.as_dvec2());
        let away = side * (1.6 * size.y / size.x).max(1.0) + 10.0;
        let camera =
            Camera::looking_at(DVec3::new(0.0, 0.6, 0.8) * away, DVec3::ZERO, self.args.size);
        let mut test_bed = TestBed::new(self.args, camera, &self.jobs, report)?;
        test_bed.add_world(&square.ground()?, &self.jobs)?;
        test_bed.scene.crowd = running(&self.character, units)?.crowd;
        Ok(test_bed)
    }

    fn moving(&self, report: &mut Report) -> anyhow::Result<()> {
        let units = self.units.div_ceil(10);
        let mut test_bed = self.test_bed(units, units, report)?;
        test_bed.set(|options| options.shadows = Shadows::Off)?;
        let walks = Walks::new(units);
        let mut traditional = Traditional::new(&self.character, &test_bed.scene.crowd, &walks.0);

        let ours = test_bed.measure(|test_bed| {
            walks.step(&mut test_bed.scene.crowd, &self.jobs);
            test_bed.draw()
        })?;
        test_bed.scene.crowd = Crowd::new();
        test_bed.scene.crowd.add_character(self.character.clone())?;
        let mut posed = farfield_vk::reference::PosedCrowd::default();
        let theirs = test_bed.measure(|test_bed| traditional.draw(test_bed, &mut posed))?;
        ensure!(ours.last.units_visible == units, "some units are out of view");

        report.push(cpu_run("moving", "gpu", units, &ours));
        report.push(cpu_run("moving", "cpu-skeletons", units, &theirs));
        let gain = report
            .ratio(RunKey::new("moving", "cpu-skeletons", 1), RunKey::new("moving", "gpu", 1));
        report.target("moving: CPU time of the baseline over ours", gain, Goal::AtLeast(100.0));
        Ok(())
    }

    fn still(&self, report: &mut Report) -> anyhow::Result<()> {
        let mut uploads = 0;
        for (variant, units) in [("few", self.units.div_ceil(100)), ("many", self.units)] {
            let frames = self.test_bed(units, self.units, report)?.measure(TestBed::draw)?;
            report.push(cpu_run("still", variant, units, &frames));
            uploads = frames.last.upload_bytes;
        }
        let growth = report.ratio(RunKey::new("still", "many", 1), RunKey::new("still", "few", 1));
        report.target("still: CPU time for 100 times the units", growth, Goal::AtMost(1.5));
        report.target(
            "still: KiB uploaded in a frame",
            uploads as f64 / 1024.0,
            Goal::AtMost(64.0),
        );
        Ok(())
    }
}

fn cpu_run(workload: &str, variant: &str, units: u32, frames: &Frames) -> Run {
    Run::new(workload, variant, 1, &frames.cpu)
        .with("units", units)
        .with("draw_calls", frames.last.draw_calls)
        .with("upload_bytes", frames.last.upload_bytes)
}
