//! Finds the pipelines that later frames may need, and has them compiled in the background.
//!
//! It finds them by *dry runs*. A dry run lists the passes of a frame of one pixel, in another
//! lighting path, with passes and buffers of its own, and is never recorded. So no pass keeps a list
//! of its pipelines.

use std::collections::BTreeSet;
use std::time::Duration;

use farfield_core::Camera;
use farfield_core::light::LightingPath;
use farfield_jobs::Jobs;
use glam::UVec2;

use super::passes::Passes;
use super::plan::{Plan, Planner, Setup};
use crate::error::Result;
use crate::gpu::background_compiler::BackgroundCompiler;
use crate::gpu::command_list::CommandList;
use crate::gpu::upload::UploadBuffer;
use crate::options::RenderOptions;
use crate::passes::frame::Frame;
use crate::passes::records::{FrameRecord, TotalsRecord};
use crate::passes::resources::PassBuffer;
use crate::passes::technique::Lighting;
use crate::scene::Scene;
use crate::scene::variant::Variant;
use crate::target::{OutputDesc, OutputImages};

const PATHS: [LightingPath; 4] =
    [LightingPath::Forward, LightingPath::Deferred, LightingPath::PrePass, LightingPath::VertexLit];

pub(super) struct CompileAhead {
    pub(super) compiler: BackgroundCompiler,
    jobs: Jobs,
    /// All that dry runs have been made for, so that a light that flashes causes only two.
    covered: Vec<Coverage>,
    /// The stamp of the game's shaders that they were made with.
    shader_code: u64,
}

/// The materials that dry runs have covered, for one setup of each path and one kind of target.
struct Coverage {
    setups: [Setup; PATHS.len()],
    output: OutputDesc,
    object_variants: BTreeSet<Variant>,
    unit_variants: BTreeSet<Variant>,
}

impl CompileAhead {
    pub(super) fn new(jobs: &Jobs) -> Self {
        Self {
            compiler: BackgroundCompiler::new(jobs),
            jobs: jobs.clone(),
            covered: Vec::new(),
            shader_code: 0,
        }
    }

    /// Starts to compile what the frames after this one may need, unless nothing has changed that
    /// decides it. The frame must have been listed, since a dry run spoils what `output` remembers.
    pub(super) fn update(
        &mut self,
        plan: &Plan,
        planner: &Planner,
        options: &RenderOptions,
        output: &OutputImages,
    ) {
        let scene = plan.scene;
        // Dry runs have the smallest shadow maps. Settings that change no pipeline are evened out, so
        // that a slider for one of them causes no dry runs.
        let options = RenderOptions {
            shadow_map_size: 1,
            local_shadow_size: 1,
            shadow_distance: 1.0,
            unit_shadow_drop: 0.0,
            mip_bias: 0.0,
            ..*options
        };
        let setups = PATHS.map(|path| planner.setup(scene, &options, path));
        if !self.cover(scene, setups, output.desc) {
            return;
        }
        // A material that streams in is the likeliest need, so the frame's own path comes first.
        let mut setups = Vec::from(setups);
        setups.sort_by_key(|setup| setup.lighting.path != plan.lighting.path);
        if let Err(error) = self.find_and_start(plan, planner, &setups, output) {
            tracing::warn!("frames will compile their own pipelines: {error}");
        }
    }

    /// Notes that these setups are covered for the scene's materials. Returns whether that is new.
    fn cover(&mut self, scene: &Scene, setups: [Setup; PATHS.len()], output: OutputDesc) -> bool {
        let code = scene.shaders.code_changed;
        if std::mem::replace(&mut self.shader_code, code) != code {
            self.covered.clear();
        }
        let known = self.covered.iter().position(|it| it.setups == setups && it.output == output);
        let coverage = match known {
            Some(index) => &mut self.covered[index],
            None => {
                let (object_variants, unit_variants) = Default::default();
                self.covered.push_mut(Coverage { setups, output, object_variants, unit_variants })
            }
        };
        let Coverage { object_variants, unit_variants, .. } = coverage;
        let before = object_variants.len() + unit_variants.len();
        object_variants.extend(scene.store.bins.iter().map(|bin| bin.key.variant));
        unit_variants.extend(scene.gpu_crowd.variants());
        known.is_none() || object_variants.len() + unit_variants.len() > before
    }

    fn find_and_start(
        &mut self,
        plan: &Plan,
        planner: &Planner,
        setups: &[Setup],
        output: &OutputImages,
    ) -> Result<()> {
        let _span = tracing::info_span!("dry runs").entered();
        let device = &plan.scene.store.device;
        let mut camera = *plan.camera;
        camera.viewport = UVec2::ONE;
        let mut dry_run = DryRun {
            scene: plan.scene,
            camera,
            output,
            planner: Planner::of_nothing(&self.jobs, plan.scene),
            passes: Passes::default(),
            constants: PassBuffer::default(),
            totals: PassBuffer::default(),
            commands: CommandList::new(device)?,
            uploads: UploadBuffer::default(),
        };
        for setup in setups {
            dry_run.list(&setup.options, setup.lighting)?;
            // The first material that ranks its lights changes the whole frame's features.
            let later = planner.with_ranks_for(setup.lighting, Variant::usual());
            if later != setup.lighting {
                dry_run.list(&setup.options, later)?;
            }
        }
        self.compiler.start(device.pipelines.all());
        Ok(())
    }
}

/// All that listing a frame changes.
struct DryRun<'a> {
    scene: &'a Scene,
    camera: Camera,
    output: &'a OutputImages,
    planner: Planner,
    passes: Passes,
    constants: PassBuffer,
    totals: PassBuffer,
    commands: CommandList,
    uploads: UploadBuffer,
}

impl DryRun<'_> {
    fn list(&mut self, options: &RenderOptions, lighting: Lighting) -> Result<()> {
        self.commands.reset();
        self.uploads.reset();
        let mut frame = Frame {
            device: &self.scene.store.device,
            number: 0,
            is_dry_run: true,
            scene: self.scene,
            camera: &self.camera,
            options,
            lighting,
            constants: &self.planner.constants,
            constants_buffer: self.constants.fit::<FrameRecord>(&self.commands, "Frame", 1)?,
            totals: self.totals.fit::<TotalsRecord>(&self.commands, "Totals", 1)?,
            commands: &mut self.commands,
            uploads: &mut self.uploads,
            upload_time: Duration::ZERO,
        };
        self.passes.list(&mut frame, &self.planner, self.output)
    }
}
