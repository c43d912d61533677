//! A scene, a renderer and a picture, for the benchmarks that draw.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use farfield_core::glam::UVec2;
use farfield_core::{Camera, Placement};
use farfield_jobs::Jobs;
use farfield_vk::{FrameStats, Gpu, Offscreen, RenderOptions, Renderer, Scene};

use super::{Report, Run, Samples};
use crate::device_args::DeviceArgs;

/// The number of unmeasured frames, which fill both frames in flight and create the pipelines.
const WARM_UP: usize = 2;
const MAX_FRAMES: usize = 200;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The picture's size in pixels
    #[arg(long, value_name = "WxH", default_value = "1920x1080", value_parser = crate::viewer::size)]
    pub(super) size: UVec2,
    /// The frames of each variant. Beyond one, it goes on to 200 while they take under two seconds
    #[arg(long, value_name = "N", default_value_t = 7,
        value_parser = clap::value_parser!(u16).range(1..))]
    pub(super) frames: u16,
    #[command(flatten)]
    pub(super) device: DeviceArgs,
}

pub(super) struct TestBed {
    pub(super) scene: Scene,
    pub(super) renderer: Renderer,
    pub(super) picture: Offscreen,
    pub(super) camera: Camera,
    pub(super) gpu: Gpu,
    least_frames: usize,
}

/// What some frames took, each of which was drawn alone.
#[derive(Default)]
pub(super) struct Frames {
    /// The time until the frame was submitted, without any waiting for the GPU.
    pub(super) cpu: Samples,
    /// The time until the GPU had finished the frame.
    pub(super) whole: Samples,
    passes: BTreeMap<&'static str, Samples>,
    pub(super) last: FrameStats,
}

impl TestBed {
    /// Opens a GPU, and names it in the report.
    pub(super) fn new(
        args: &Args,
        camera: Camera,
        jobs: &Jobs,
        report: &mut Report,
    ) -> anyhow::Result<Self> {
        let gpu = Gpu::new(&args.device.options())?;
        report.machine.name_gpu(&gpu);
        Ok(Self {
            scene: Scene::new(&gpu, jobs)?,
            renderer: Renderer::new(&gpu, jobs, RenderOptions::default())?,
            picture: Offscreen::new(&gpu, args.size)?,
            camera,
            gpu,
            least_frames: args.frames.into(),
        })
    }

    /// Bakes a scene, and streams in all that the camera sees of it.
    pub(super) fn add_world(
        &mut self,
        source: &farfield_bake::Scene,
        jobs: &Jobs,
    ) -> anyhow::Result<()> {
        self.scene.add_world(super::baked(source, jobs)?, Placement::default())?;
        Ok(self.scene.settle(&[self.camera])?)
    }

    pub(super) fn set(&mut self, change: impl FnOnce(&mut RenderOptions)) -> anyhow::Result<()> {
        let mut options = RenderOptions::default();
        change(&mut options);
        Ok(self.renderer.set_options(options)?)
    }

    /// A usual frame, a sixtieth of a second after the last.
    pub(super) fn draw(&mut self) -> anyhow::Result<()> {
        let step = Duration::from_secs(1) / 60;
        self.scene.crowd.advance(step);
        self.scene.update(&[self.camera], step.as_secs_f32())?;
        Ok(self.renderer.render(&self.scene, &self.camera, &mut self.picture)?)
    }

    /// Times `frame`, which must draw once.
    pub(super) fn measure(
        &mut self,
        mut frame: impl FnMut(&mut Self) -> anyhow::Result<()>,
    ) -> anyhow::Result<Frames> {
        for _ in 0..WARM_UP {
            frame(self)?;
        }
        self.renderer.finish()?;
        let (mut frames, first) = (Frames::default(), Instant::now());
        for done in 0.. {
            let has_time = done < MAX_FRAMES && first.elapsed() < Duration::from_secs(2);
            if done >= self.least_frames && !(has_time && self.least_frames > 1) {
                break;
            }
            let (start, waited) = (Instant::now(), self.gpu.stats().waited);
            frame(self)?;
            frames.cpu.extend([start.elapsed().saturating_sub(self.gpu.stats().waited - waited)]);
            frames.last = self.renderer.finish()?.cloned().unwrap_or_default();
            frames.whole.extend([start.elapsed()]);
            for pass in &frames.last.passes {
                let time = Duration::from_secs_f32(pass.milliseconds / 1e3);
                frames.passes.entry(pass.name).or_default().extend([time]);
            }
        }
        Ok(frames)
    }
}

impl Frames {
    /// A run of whole frames, with the median of each pass.
    pub(super) fn run(&self, workload: &str, variant: &str, threads: usize) -> Run {
        let run = Run::new(workload, variant, threads, &self.whole)
            .with("cpu_us", self.cpu.quantile_us(0.5).round())
            .with("draw_calls", self.last.draw_calls)
            .with("triangles", self.last.triangles);
        self.last.passes.iter().fold(run, |run, pass| {
            let key = format!("{}_ms", pass.name.replace([' ', '-'], "_"));
            run.with(&key, self.passes[pass.name].quantile_us(0.5) / 1e3)
        })
    }
}
