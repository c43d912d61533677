//! One run of a viewer, with or without a window: its frames, and what it leaves behind.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use farfield_core::Camera;
use farfield_core::file::World;
use farfield_core::select::SelectOptions;
use farfield_core::stream::StreamOptions;
use farfield_jobs::Jobs;
use farfield_vk::{Gpu, Inspect, Offscreen, RenderOptions, Renderer, Scene, Target};
use image::{ImageFormat, RgbaImage};

use super::failures::Failures;
use super::painter::{Drawing, Painter};
use super::pipeline_cache::PipelineCache;
use super::stats::{RunStats, Timings};
use super::{Demo, Framing, Grid, Simulations, Turn, ViewArgs};
use crate::output::{print, tell};

pub(super) const CROSS_FADE_SECONDS: f32 = 0.25;

pub(super) struct Run<'a> {
    pub(super) demo: &'a Demo,
    pub(super) args: &'a ViewArgs,
    pub(super) jobs: &'a Jobs,
    pub(super) simulations: Simulations,
    /// The demo's world and framing, until a newer world replaces them.
    pub(super) world: World,
    pub(super) framing: Framing,
    pub(super) failures: Failures,
    /// While this camera is set, it streams and selects in place of the camera that draws.
    pub(super) frozen: Option<Camera>,
    /// With no window, the share of the run that the next frame ends.
    pub(super) progress: Option<f64>,
    pub(super) scene: Scene,
    pub(super) renderer: Renderer,
    pub(super) gpu: Gpu,
    pipeline_cache: PipelineCache,
    timings: Timings,
}

impl<'a> Run<'a> {
    pub(super) fn new(
        gpu: Gpu,
        demo: &'a Demo,
        mut simulations: Simulations,
        args: &'a ViewArgs,
        jobs: &'a Jobs,
    ) -> anyhow::Result<Self> {
        let pipeline_cache = PipelineCache::load(&gpu);
        let mut scene = Scene::new(&gpu, jobs)?;
        scene.environment = demo.environment;
        let mut stream = StreamOptions::default();
        stream.cross_fade_seconds = if args.no_cross_fade { 0.0 } else { CROSS_FADE_SECONDS };
        stream.stream_mipmaps = !args.no_mipmap_streaming;
        let world = Grid::of(&demo.world, demo.grid_side).add_to(&mut scene, &demo.world)?;
        (args.hiding.apply(&mut scene, world, &demo.world))
            .with_context(|| format!("cannot hide objects of {}", demo.path.display()))?;
        stream.budget_bytes = u64::from(args.budget_mb) << 20;
        (scene.set_stream_options(stream)).with_context(|| {
            format!("cannot stream {} with --budget-mb {}", demo.path.display(), args.budget_mb)
        })?;
        let mut select = SelectOptions::default();
        select.full_detail = args.full_detail;
        scene.set_select_options(select)?;
        simulations.iter_mut().try_for_each(|simulation| simulation.begin(&mut scene, &gpu))?;

        let mut options = demo.render;
        options.occlusion = !args.no_occlusion;
        (options.unit_splats, options.keep_far_shadows) = (!args.plain_crowd, !args.plain_crowd);
        args.lighting.apply(&mut options, &mut scene.environment);
        let renderer = Renderer::new(&gpu, jobs, options)?;
        Ok(Self {
            demo,
            args,
            jobs,
            simulations,
            world: demo.world.clone(),
            framing: demo.framing.clone(),
            failures: Failures::default(),
            frozen: None,
            progress: None,
            scene,
            renderer,
            gpu,
            pipeline_cache,
            timings: Timings::default(),
        })
    }

    pub(super) fn frame(
        &mut self,
        camera: &Camera,
        seconds: f32,
        target: Target,
        overlay: Option<(&Drawing, &mut Painter)>,
    ) -> anyhow::Result<()> {
        let (start, waited) = (Instant::now(), self.gpu.stats().waited);
        let (selecting, by) = (self.frozen.unwrap_or(*camera), Duration::from_secs_f32(seconds));
        self.renderer.freeze_selection(self.frozen);
        self.follow_camera(camera)?;
        if let Some((drawing, _)) = &overlay {
            self.scene.marks.lines = drawing.lines.clone();
        }
        let live = Turn::Live { camera, elapsed: by };
        let turn = self.progress.map_or(live, |progress| Turn::Scripted { progress });
        self.simulations.iter_mut().try_for_each(|game| game.play(turn, &mut self.scene))?;
        if self.simulations.iter_mut().any(|game| game.take_cut()) {
            self.renderer.reset_history();
        }
        self.scene.update_with(&[selecting], seconds, |state| {
            self.simulations
                .iter_mut()
                .for_each(|simulation| simulation.advance(state, by, self.jobs));
        })?;
        let mut painted = Ok(());
        match overlay {
            Some((drawing, painter)) => {
                self.renderer.render_with_overlay(&self.scene, camera, target, |frame| {
                    painted = painter.paint(drawing, &self.gpu, frame);
                })?;
            }
            None => self.renderer.render(&self.scene, camera, target)?,
        }
        painted.context("cannot draw the overlay")?;

        let busy = start.elapsed().saturating_sub(self.gpu.stats().waited - waited);
        self.timings.cpu.push(busy.as_secs_f32() * 1e3);
        self.renderer.last_finished().inspect(|frame| self.timings.note(frame));
        self.handle_failures();
        Ok(())
    }

    /// Draws another scene, which holds `world`, from the next frame on.
    pub(super) fn replace_scene(&mut self, scene: Scene, world: World) {
        self.framing = Grid::of(&world, self.demo.grid_side).framing(self.args.size);
        (self.scene, self.world, self.failures) = (scene, world, Failures::default());
        self.scene.finish_fades();
    }

    fn follow_camera(&mut self, camera: &Camera) -> anyhow::Result<()> {
        let mut options = *self.renderer.options();
        for simulation in &mut self.simulations {
            simulation.follow_camera(camera.eye, &mut self.scene, &mut options)?;
        }
        Ok(self.renderer.set_options(options)?)
    }

    /// Finishes streaming and cross-fades for a camera, or for the frozen one.
    pub(super) fn settle(&mut self, camera: &Camera) -> anyhow::Result<()> {
        Ok(self.scene.settle(&[self.frozen.unwrap_or(*camera)])?)
    }

    /// With temporal anti-aliasing, draws the scene as it is until the picture has converged.
    pub(super) fn converge(
        &mut self,
        camera: &Camera,
        target: &mut Offscreen,
    ) -> anyhow::Result<()> {
        let options = self.renderer.options();
        // The view of the motion vectors would show a scene in which nothing moves.
        if options.taa && options.inspect != Inspect::Motion {
            self.renderer.reset_history();
            for _ in 0..RenderOptions::TAA_FRAMES {
                self.renderer.render(&self.scene, camera, &mut *target)?;
            }
        }
        Ok(())
    }

    /// Draws a frame off-screen with no time passing, and saves it. A window's images cannot be read.
    pub(super) fn save_frame(
        &mut self,
        camera: &Camera,
        overlay: Option<&Drawing>,
        path: &Path,
    ) -> anyhow::Result<()> {
        let (mut picture, mut painter) =
            (Offscreen::new(&self.gpu, camera.viewport)?, Painter::default());
        self.frame(camera, 0.0, (&mut picture).into(), overlay.zip(Some(&mut painter)))?;
        save_png(&read_picture(&mut picture)?, path)?;
        print(std::path::absolute(path)?.display())
    }

    pub(super) fn last_cpu_milliseconds(&self) -> Option<f32> {
        self.timings.cpu.last().copied()
    }

    /// Frees everything, writes the statistics, and fails if anything went wrong on the way.
    /// Returns the triangles of the last frame.
    pub(super) fn finish(mut self) -> anyhow::Result<u64> {
        // They may hold textures, which must go before the GPU does.
        self.simulations.drain(..).try_for_each(|mut simulation| simulation.finish())?;
        let loads = self.check_loads();
        let Self { args, scene, mut renderer, gpu, pipeline_cache, mut timings, .. } = self;
        let last = renderer.finish()?.cloned().unwrap_or_default();
        timings.note(&last);
        if let Some(reason) = last.fallback {
            let (wanted, ran) = (renderer.options().path, last.path);
            tell!("warning: the {ran} path ran in place of {wanted}, because {reason}");
        }
        let stream = *scene.streamer().stats();
        let (budget_bytes, asked_bytes) =
            (scene.streamer().budget_bytes(), scene.streamer().options().budget_bytes);
        let mut stats = RunStats::new(&gpu, &last, &stream, timings);
        drop((scene, renderer));
        pipeline_cache.save(&gpu);
        let messages = gpu.close()?;
        stats.validation_messages = messages.len();

        if let Some(path) = &args.stats {
            std::fs::write(path, serde_json::to_string_pretty(&stats)? + "\n")
                .with_context(|| format!("cannot write the statistics to {}", path.display()))?;
        }
        let remedy = if budget_bytes < asked_bytes {
            format!("the GPU has room for only {} MiB of the budget", budget_bytes >> 20)
        } else {
            "raise --budget-mb to see it".into()
        };
        for (count, kind) in
            [(stream.starved_nodes, "nodes"), (stream.starved_textures, "textures")]
        {
            if count > 0 {
                tell!("warning: {count} {kind} lack detail; {remedy}");
            }
        }
        ensure!(messages.is_empty(), "the validation layers reported:\n{}", messages.join("\n"));
        loads?;
        Ok(last.triangles)
    }
}

pub(super) fn read_picture(target: &mut Offscreen) -> anyhow::Result<RgbaImage> {
    let size = target.size();
    Ok(RgbaImage::from_raw(size.x, size.y, target.read_pixels()?).expect("a pixel has four bytes"))
}

pub(crate) fn save_png(picture: &RgbaImage, path: &Path) -> anyhow::Result<()> {
    (picture.save_with_format(path, ImageFormat::Png))
        .with_context(|| format!("cannot write the picture to {}", path.display()))
}
