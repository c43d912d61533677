//! What the CPU decides about a frame before any pass runs: its path, its lights, its views, and
//! the nodes that those views draw.

use std::time::Instant;

use farfield_core::light::LightingPath;
use farfield_core::select::View;
use farfield_core::{Bounds, Camera};
use farfield_jobs::Jobs;
use glam::Vec2;

use super::checks::check_environment;
use super::paths::{self, Fallback};
use crate::error::Result;
use crate::options::{Inspect, PixelLights, RenderOptions, Shadows};
use crate::passes::crowd::records::{UNIT_SHADOW_MAPS, UNIT_SHADOW_MASK};
use crate::passes::culling::Spans;
use crate::passes::lights::FrameLights;
use crate::passes::lights::records::PIXEL_LIGHTS;
use crate::passes::motion::Jitter;
use crate::passes::records::*;
use crate::passes::shadows::Cascades;
use crate::passes::shadows::kept::{Detail, KeptCascades, Setting};
use crate::passes::shadows::local_lights::{self, LocalShadows};
use crate::passes::technique::Lighting;
use crate::passes::{game, splats, views};
use crate::scene::Scene;
use crate::scene::records::{BinRecord, CrowdRecord};
use crate::scene::variant::Variant;
use crate::stages::{StageTimes, timed};

/// Plans frames. It holds the arrays that the last plan filled, for the passes to upload.
pub(super) struct Planner {
    pub(super) jobs: Jobs,
    /// The camera that selects, if it is not the one that draws.
    pub(super) frozen: Option<Camera>,
    pub(super) request: HostRequest,
    pub(super) constants: Box<FrameRecord>,
    pub(super) spans: Spans,
    pub(super) bins: Vec<BinRecord>,
    pub(super) lights: FrameLights,
    /// The scene's fade clock at the last frame.
    fade_clock: f64,
    /// The time that a game's shaders got in the last frame with an even number, and with an odd one.
    shader_times: [f32; 2],
    kept: KeptCascades,
}

/// What a host wants of a frame beside its picture.
#[derive(Clone, Copy, Default)]
pub(super) struct HostRequest {
    pub(super) motion: bool,
    pub(super) jitter: Jitter,
}

/// The CPU's decisions about one frame.
pub(super) struct Plan<'a> {
    pub(super) scene: &'a Scene,
    pub(super) camera: &'a Camera,
    /// The renderer's options, with whatever this frame cannot do turned off.
    pub(super) options: RenderOptions,
    pub(super) lighting: Lighting,
    pub(super) fallback: Option<Fallback>,
    pub(super) shadowed_lights: u32,
    /// How far the picture is shifted, in pixels.
    pub(super) jitter: Vec2,
    /// The times of the scene's last update, and of the frame so far.
    pub(super) stages: StageTimes,
}

/// What a frame does when it is asked for a lighting path.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Setup {
    /// The renderer's options, with whatever the frame cannot do turned off.
    pub(super) options: RenderOptions,
    pub(super) lighting: Lighting,
    fallback: Option<Fallback>,
}

impl Planner {
    pub(super) fn new(jobs: &Jobs) -> Self {
        let (frozen, constants, spans, bins, lights, fade_clock, kept) = Default::default();
        let (jobs, request) = (jobs.clone(), HostRequest::default());
        Self {
            jobs,
            request,
            frozen,
            constants,
            spans,
            bins,
            lights,
            fade_clock,
            shader_times: [0.0; 2],
            kept,
        }
    }

    /// A planner that holds the plan of a frame in which nothing is selected and no light shines.
    pub(super) fn of_nothing(jobs: &Jobs, scene: &Scene) -> Self {
        let mut planner = Self::new(jobs);
        scene.store.bins.write_table(&mut planner.bins);
        let constants = &mut *planner.constants;
        (constants.view_count, constants.draw_sets, constants.lights.tiles) = (1, 1, [1, 1]);
        planner
    }

    /// `number` is that of the frames that were drawn before this one.
    pub(super) fn plan<'a>(
        &mut self,
        number: u64,
        scene: &'a Scene,
        camera: &'a Camera,
        options: &RenderOptions,
    ) -> Result<Plan<'a>> {
        let (start, adapter) = (Instant::now(), &scene.store.device.adapter);
        let selecting = self.frozen.unwrap_or(*camera);
        camera.check().and(selecting.check())?;
        adapter.check_size(camera.viewport)?;
        check_environment(&scene.environment)?;
        scene.shaders.check()?;

        let mut stages = scene.stages;
        timed(&mut stages.lights, || {
            self.lights.gather(scene, camera.eye, options.main_light_only)
        });
        let Setup { options, lighting, fallback } =
            self.setup(scene, options, camera.path.unwrap_or(options.path));
        let constants = &mut *self.constants;
        views::begin_record(constants, camera, &scene.environment);
        constants.mip_bias = options.mip_bias;
        let jitter = match self.request.jitter {
            Jitter::Off if options.taa => Jitter::Halton(RenderOptions::TAA_FRAMES),
            own => own,
        };
        let jitter = jitter.of_frame(number);
        jitter.inspect(|&pixels| views::add_jitter(constants, camera, pixels, number));
        let jitter = jitter.unwrap_or_default();
        views::add_detail(constants, &selecting, camera.eye, scene.streamer().select_options());
        constants.marks = scene.shown_marks.record(camera);
        self.lights.describe(constants, scene, camera);
        set_tiers(&mut constants.lights, lighting, self.lights.main.is_some(), &options);

        let mut plan =
            Plan { scene, camera, options, lighting, fallback, shadowed_lights: 0, jitter, stages };
        self.select(number, &mut plan, &selecting)?;
        let (now, before) = (&mut plan.stages, scene.stages);
        now.record += start.elapsed() - (now.select - before.select) - (now.lights - before.lights);
        Ok(plan)
    }

    /// What a frame with the last plan's lights does when it is asked for the path `wanted`.
    pub(super) fn setup(
        &self,
        scene: &Scene,
        options: &RenderOptions,
        wanted: LightingPath,
    ) -> Setup {
        let attachments = scene.store.device.adapter.limits.max_color_attachments;
        let shows_motion = options.inspect == Inspect::Motion;
        let has_motion = options.taa || shows_motion || self.request.motion;
        // What moves is drawn again at exactly the depth of each pixel, which needs there to be one.
        let msaa = options.msaa && !has_motion;
        let options = &RenderOptions { msaa, taa: options.taa && !shows_motion, ..*options };
        // The depth that a game's passes read has one sample a pixel, and the pyramid is made of it.
        let has_exact_pyramid = !msaa || !game::needs_surfaces(&scene.shaders, u32::MAX);
        let (path, fallback) = paths::choose(wanted, options, attachments);
        let options = RenderOptions {
            path,
            shadows: if path == LightingPath::VertexLit { Shadows::Off } else { options.shadows },
            occlusion: options.occlusion && self.frozen.is_none() && has_exact_pyramid,
            ..*options
        };
        let objects = scene.store.bins.iter().map(|bin| bin.key.variant);
        let units = scene.gpu_crowd.drawn_characters().map(|_| scene.gpu_crowd.variants());
        let variants = objects.chain(units.into_iter().flatten());
        let mut lighting = self.with_ranks_for(lighting(scene, &self.lights, &options), variants);
        lighting.features |= if has_motion { WITH_MOTION } else { 0 };
        let options = RenderOptions { inspect: debug_view(options.inspect, path), ..options };
        Setup { options, lighting, fallback }
    }

    /// Turns the ranking of lights on, if there are lights and one of these materials uses ranks.
    pub(super) fn with_ranks_for(
        &self,
        mut lighting: Lighting,
        mut variants: impl Iterator<Item = Variant>,
    ) -> Lighting {
        if !self.lights.records.is_empty() && variants.any(|it| lighting.wants_ranks(&it)) {
            lighting.features |= WITH_RANKS;
        }
        lighting
    }

    /// Fits the shadow views, and selects the nodes that they and the camera `selecting` draw.
    fn select(&mut self, number: u64, plan: &mut Plan, selecting: &Camera) -> Result<()> {
        let Plan { scene, camera, ref options, .. } = *plan;
        let constants = &mut *self.constants;
        let has_maps = options.shadows != Shadows::Off;
        let main = self.lights.main.as_ref().filter(|main| main.casts_shadows && has_maps);
        let mut cascades = main.zip(bounds(scene)).map(|(main, bounds)| {
            Cascades::fit(camera, bounds, -main.direction().as_dvec3().normalize(), options)
        });
        let keeps = options.keep_far_shadows && self.frozen.is_none();
        if let Some(cascades) = cascades.as_mut().filter(|_| keeps) {
            let setting = Setting::new(scene, constants, options.shadow_map_size);
            self.kept.place(cascades, number, setting, scene, camera);
        }
        cascades.iter().for_each(|cascades| cascades.add_views(constants));
        constants.crowd = CrowdRecord {
            shadows: match cascades {
                Some(_) if options.shadows == Shadows::Screen => UNIT_SHADOW_MASK as u32,
                Some(_) => UNIT_SHADOW_MAPS as u32,
                None => 0,
            },
            shadow_drop: options.unit_shadow_drop,
            ..scene.gpu_crowd.record(camera.eye)
        };
        if plan.lighting.has(WITH_MOTION) {
            constants.crowd.make_room_for_last_poses();
        }
        constants.splats = splats::plan(constants, scene, camera, options, plan.lighting);
        let local = match plan.lighting.has(WITH_LOCAL_SHADOWS) {
            true => local_lights::assign(&mut self.lights, constants, options),
            false => LocalShadows::default(),
        };
        plan.shadowed_lights = local.lights;

        let (mut views, mut count) = ([View::camera(selecting); 3], 1);
        for planes in cascades.as_ref().and_then(Cascades::all_casters).iter().chain(&local.casters)
        {
            views[count] = View::shadow(camera.eye, planes, camera.layers);
            count += 1;
        }
        let views = views.map(|view| view.with_margin(scene.shaders.reach()));
        // The clock goes back if the last frame drew another scene.
        let passed = scene.fade_clock - std::mem::replace(&mut self.fade_clock, scene.fade_clock);
        let may_fade = plan.lighting.has(WITH_CROSS_FADES) && (0.0..1.0).contains(&(passed as f32));
        let fade_step = if may_fade { passed as f32 } else { 1.0 };
        (constants.fade_step, constants.draw_sets) = (fade_step, 1 + u32::from(may_fade));
        let select =
            || self.spans.select(&self.jobs, scene, &views[..count], camera.eye, fade_step);
        timed(&mut plan.stages.select, select)?;

        if let Some(cascades) = cascades.as_ref().filter(|_| keeps) {
            let detail = Detail {
                eye: camera.eye,
                cut: self.spans.all.hash,
                uploads: scene.uploads,
                shaders: scene
                    .shaders
                    .shadow_inputs(scene.store.bins.iter().map(|it| it.key.variant)),
            };
            self.kept.decide(cascades, detail, constants);
            cascades.widen_stored_views(constants);
            let reused = constants.kept_cascades | constants.stored_cascades;
            if reused != 0 && self.spans.all.dynamic.is_some() {
                constants.dynamic_lists = (CASCADES - FIRST_KEPT) as u32;
            }
        }
        // A frame that never ran leaves its number, and so its place here, to the next.
        self.shader_times[number as usize % 2] = scene.shaders.time as f32;
        let last_time = self.shader_times[(number as usize + 1) % 2];
        game::add_to_record(constants, &scene.shaders, camera.eye, last_time);
        constants.slot_count = scene.store.bins.write_table(&mut self.bins);
        constants.bin_count = self.bins.len() as u32;
        constants.span_count = self.spans.all.records.len() as u32;
        constants.cut_instance_count = self.spans.all.instances.try_into().unwrap_or(u32::MAX);
        constants.dynamic = scene.gpu_dynamic.record(camera.eye, constants.cut_instance_count);
        Ok(())
    }
}

/// The debug view that is drawn over the finished picture of a path, when `wanted` is asked for.
fn debug_view(wanted: Inspect, path: LightingPath) -> Inspect {
    match (wanted, path) {
        // This view needs no pass, because the surfaces themselves are drawn in its colours.
        (Inspect::Levels, _) => Inspect::Nothing,
        (_, LightingPath::Deferred) | (Inspect::Normals, LightingPath::PrePass) => wanted,
        (Inspect::BaseColor | Inspect::Normals | Inspect::RoughnessMetalness, _) => {
            Inspect::Nothing
        }
        _ => wanted,
    }
}

fn bounds(scene: &Scene) -> Option<Bounds> {
    [scene.streamer().bounds(), scene.gpu_crowd.bounds, scene.gpu_dynamic.bounds()]
        .into_iter()
        .filter(|bounds| bounds.is_valid())
        .reduce(Bounds::union)
}

/// A count of pixel lights under this holds even for large objects.
const STRICT_PIXEL_LIGHTS: u32 = 4;

/// Chooses the frame's lighting features. They depend on all the scene's lights and not on those in
/// view, so that moving the camera never needs a new pipeline.
fn lighting(scene: &Scene, lights: &FrameLights, options: &RenderOptions) -> Lighting {
    let path = options.path;
    let (has_lights, lights_pixels) = (!lights.records.is_empty(), path != LightingPath::VertexLit);
    let is_forward = path == LightingPath::Forward;
    let has_faces = options.shadows != Shadows::Off
        && options.local_shadow_maps > 0
        && (!is_forward || options.forward_local_shadows);
    let features = [
        (has_lights && options.light_clusters, WITH_CLUSTERS),
        (has_lights && !options.light_clusters, WITH_EVERY_LIGHT),
        (lights_pixels && lights.has_cookies(), WITH_COOKIES),
        (lights_pixels && has_faces && lights.has_shadow_casters, WITH_LOCAL_SHADOWS),
        (scene.gpu_lights.probes.is_some(), WITH_PROBES),
        (scene.shown_marks.expects_decals, WITH_DECALS),
        (scene.shown_marks.has_fog(), WITH_FOG),
        (options.occlusion, WITH_OCCLUSION),
        (scene.streamer().options().cross_fade_seconds > 0.0, WITH_CROSS_FADES),
        (options.inspect == Inspect::Levels, WITH_LEVEL_COLORS),
    ];
    Lighting {
        path,
        max_shader_lod: options.max_shader_lod,
        all_clustered: lights_pixels && (!is_forward || options.pixel_lights == PixelLights::All),
        features: features.iter().filter(|(is_on, _)| *is_on).map(|(_, bit)| bit).sum(),
    }
}

fn set_tiers(
    record: &mut LightsRecord,
    lighting: Lighting,
    has_main: bool,
    options: &RenderOptions,
) {
    let has_tiers = lighting.path != LightingPath::VertexLit;
    let slots = match options.pixel_lights {
        PixelLights::Count(count) if has_tiers && !lighting.all_clustered => count,
        _ => PIXEL_LIGHTS as u32,
    };
    record.large_clustered = (slots >= STRICT_PIXEL_LIGHTS).into();
    record.pixel_light_slots = slots.saturating_sub(has_main.into());
    (record.has_tiers, record.all_clustered) = (has_tiers.into(), lighting.all_clustered.into());
}
