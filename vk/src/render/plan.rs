//! The CPU's share of a frame: its path, lights and views, the spans that they draw, and the bins.

use ash::vk;
use farfield_core::light::LightingPath;
use farfield_core::select::View;
use farfield_core::{Bounds, Camera};
use farfield_jobs::Jobs;

use super::cascades::Cascades;
use super::lights::FrameLights;
use super::occlusion::PyramidView;
use super::pick::{Batch, Picks};
use super::pipelines::{Geometry, Program};
use super::spans::Spans;
use super::surfaces::{MapShape, Needs, ShadowMaps};
use super::technique::{Lighting, Stage};
use super::{Fallback, Inspect, PixelLights, RenderOptions, Shadows};
use super::{blended, constants, faces, paths};
use crate::Scene;
use crate::error::Result;
use crate::records::*;
use crate::scene::variant::Variant;
use crate::stages::{StageTimes, timed};
use crate::target::Output;

/// The arrays that a frame uploads, and what else it keeps for the next.
#[derive(Default)]
pub(super) struct Inputs {
    pub(super) spans: Spans,
    pub(super) bins: Vec<BinRecord>,
    pub(super) lights: FrameLights,
    pub(super) picks: Picks,
    /// The camera that selects, if it is not the one that draws.
    pub(super) frozen: Option<Camera>,
    pyramid: Option<PyramidView>,
}

impl Inputs {
    /// Keeps what a frame that is on its way leaves for later ones.
    pub(super) fn launched(&mut self, plan: Plan, camera: &Camera, frame: u64) {
        self.pyramid =
            plan.lighting.has(WITH_OCCLUSION).then(|| PyramidView::new(&plan.frame, camera));
        if let Some(batch) = plan.picks {
            self.picks.sent(batch, frame);
        }
    }
}

pub(super) struct Plan {
    pub(super) frame: FrameRecord,
    pub(super) lighting: Lighting,
    pub(super) fallback: Option<Fallback>,
    pub(super) needs: Needs,
    /// The cascades', then the faces'.
    pub(super) maps: [MapShape; 2],
    /// Of blended parts.
    pub(super) batches: u32,
    pub(super) shadowed_lights: u32,
    /// What the last pass lays over the picture.
    pub(super) inspect: Inspect,
    pub(super) picks: Option<Batch>,
    /// On hardware, the pipelines are made before the first click.
    may_pick: bool,
    /// The scene's last update's, and the frame's own so far.
    pub(super) stages: StageTimes,
}

impl Plan {
    pub(super) fn new(
        scene: &Scene,
        camera: &Camera,
        (options, jobs): (&RenderOptions, &Jobs),
        inputs: &mut Inputs,
    ) -> Result<Self> {
        let selecting = inputs.frozen.unwrap_or(*camera);
        camera.check().and(selecting.check())?;
        let occlusion = options.occlusion && inputs.frozen.is_none();
        let options = &RenderOptions { occlusion, ..*options };
        super::check_size(&scene.store.device, camera.viewport)?;
        constants::check(&scene.environment)?;
        let limits = &scene.store.device.adapter.limits;
        let wanted = camera.path.unwrap_or(options.path);
        let (path, fallback) = paths::choose(wanted, options, limits.max_color_attachments);
        let shadows = if path == LightingPath::VertexLit { Shadows::Off } else { options.shadows };

        let mut stages = scene.stages;
        timed(&mut stages.lights, || {
            inputs.lights.gather(scene, camera.eye, options.main_light_only)
        });
        let lighting = lighting(path, scene, &inputs.lights, options);
        let mut frame = constants::frame_record(camera, &scene.environment);
        constants::add_detail(
            &mut frame,
            (&selecting, camera.eye),
            scene.streamer().select_options(),
        );
        inputs.pyramid.iter().for_each(|pyramid| pyramid.describe(&mut frame, camera));
        inputs.lights.describe(&mut frame, scene, camera);
        set_tiers(&mut frame.lights, lighting, inputs.lights.main.is_some(), options);

        let inspect = match (options.inspect, path) {
            (Inspect::Levels, _) => Inspect::Nothing,
            (shown, LightingPath::Deferred) => shown,
            (Inspect::Normals, LightingPath::PrePass) => Inspect::Normals,
            (Inspect::BaseColor | Inspect::Normals | Inspect::RoughnessMetalness, _) => {
                Inspect::Nothing
            }
            (shown, _) => shown,
        };
        let needs = Needs {
            size: camera.viewport,
            path,
            // Every device has four samples for these formats.
            samples: vk::SampleCountFlags::from_raw(if options.msaa { 4 } else { 1 }),
            shadow_mask: shadows == Shadows::Screen,
            final_depth: shadows == Shadows::Screen || inspect != Inspect::Nothing,
        };
        let maps = [
            (shadows != Shadows::Off, (options.shadow_map_size, CASCADES as u32)),
            (
                lighting.has(WITH_LOCAL_SHADOWS),
                (options.local_shadow_size, options.local_shadow_maps),
            ),
        ];
        let maps = maps.map(|(is_used, shape)| if is_used { shape } else { ShadowMaps::UNUSED });
        let mut plan = Self {
            frame,
            lighting,
            fallback,
            needs,
            maps,
            batches: 0,
            shadowed_lights: 0,
            inspect,
            picks: None,
            may_pick: false,
            stages,
        };
        plan.select(scene, camera, (options, jobs), inputs)?;
        plan.count(scene, inputs);
        plan.picks =
            inputs.picks.batch(scene, (&plan.frame, camera), &inputs.spans.all.placements)?;
        plan.may_pick = plan.picks.is_some() || !scene.store.device.adapter.is_software;
        Ok(plan)
    }

    /// The shadow maps of local lights.
    pub(super) fn faces(&self) -> u32 {
        self.frame.view_count.saturating_sub(FIRST_FACE_VIEW as u32)
    }

    /// The objects, proxies and units' slots that the GPU culls.
    pub(super) fn instances(&self) -> u64 {
        u64::from(self.frame.item_count) + u64::from(self.frame.crowd.unit_count)
    }

    /// The pipelines that draw a material.
    pub(super) fn surface_programs(
        &self,
        geometry: Geometry,
        variant: Variant,
    ) -> impl Iterator<Item = Program> {
        let stages = [Stage::GBuffer, Stage::Normals, Stage::Materials, Stage::Forward];
        let stages = stages.into_iter().chain((self.frame.view_count > 1).then_some(Stage::Shadow));
        let stages = stages.chain(self.may_pick.then_some(Stage::Pick));
        let techniques = stages.filter_map(move |stage| self.lighting.technique(&variant, stage));
        techniques.map(move |technique| Program::Surface(geometry, technique))
    }

    /// All the pipelines that its passes may use.
    pub(super) fn programs(&self, scene: &Scene, output: Output) -> impl Iterator<Item = Program> {
        use Program::*;
        let Lighting { path, features, .. } = self.lighting;
        let (culling, per_pixel) = (features & Lighting::CULLING, features & Lighting::PER_PIXEL);
        let (has_units, blends) = (self.frame.crowd.unit_count > 0, self.batches > 0);
        let (is_masked, occludes) = (self.needs.shadow_mask, self.lighting.has(WITH_OCCLUSION));
        let is_multisampled = self.needs.samples != vk::SampleCountFlags::TYPE_1;
        let fixed = [
            (true, CountObjects(culling)),
            (true, CompactObjects),
            (true, ScatterObjects),
            (has_units, PoseUnits(culling)),
            (has_units, CommandUnits),
            (has_units, ScatterUnits),
            (has_units && is_masked, ShadowVolumes),
            (has_units && self.may_pick, PickUnits),
            (occludes, Pyramid { is_multisampled }),
            (occludes, LateObjects),
            (occludes && has_units, LateUnits),
            (blends, GatherObjects { lists: false }),
            (blends, GatherObjects { lists: true }),
            (blends && has_units, GatherUnits { lists: false }),
            (blends && has_units, GatherUnits { lists: true }),
            (blends, SortBlended),
            (blends, CommandBlended),
            (self.lighting.has(WITH_CLUSTERS), Clusters),
            (path == LightingPath::Deferred, DeferredLight(per_pixel)),
            (path == LightingPath::PrePass, PrePassLight(per_pixel)),
            (true, Sky),
            (self.inspect != super::Inspect::Nothing, Inspect(self.inspect, per_pixel)),
            (true, ToneMap { output, is_masked }),
        ];
        let surfaces =
            variants(scene).flat_map(|(kind, variant)| self.surface_programs(kind, variant));
        fixed
            .into_iter()
            .filter_map(|(is_used, program)| is_used.then_some(program))
            .chain(surfaces)
    }

    /// Fits the shadow views, and selects for them and the camera.
    fn select(
        &mut self,
        scene: &Scene,
        camera: &Camera,
        (options, jobs): (&RenderOptions, &Jobs),
        inputs: &mut Inputs,
    ) -> Result<()> {
        let has_maps = self.maps[0] != ShadowMaps::UNUSED;
        let main = inputs.lights.main.as_ref().filter(|main| main.casts_shadows && has_maps);
        let cascades = main.zip(bounds(scene)).map(|(main, bounds)| {
            Cascades::fit(camera, bounds, -main.direction().as_dvec3().normalize(), options)
        });
        cascades.iter().for_each(|cascades| constants::add_cascades(&mut self.frame, cascades));
        self.frame.crowd = CrowdRecord {
            shadows: match cascades {
                Some(_) if self.needs.shadow_mask => UNIT_SHADOW_MASK as u32,
                Some(_) => UNIT_SHADOW_MAPS as u32,
                None => 0,
            },
            shadow_drop: options.unit_shadow_drop,
            ..scene.gpu_crowd.record(camera.eye)
        };
        let mut local_casters = None;
        if self.lighting.has(WITH_LOCAL_SHADOWS) {
            (self.shadowed_lights, local_casters) =
                faces::assign(&mut inputs.lights, &mut self.frame, options);
        }

        let (mut views, mut count) =
            ([View::camera(inputs.frozen.as_ref().unwrap_or(camera)); 3], 1);
        for planes in cascades.as_ref().and_then(Cascades::all_casters).iter().chain(&local_casters)
        {
            views[count] = View::shadow(camera.eye, planes, camera.layers);
            count += 1;
        }
        timed(&mut self.stages.select, || {
            inputs.spans.select(jobs, scene, &views[..count], camera.eye)
        })
    }

    fn count(&mut self, scene: &Scene, inputs: &mut Inputs) {
        let frame = &mut self.frame;
        (frame.slot_count, frame.object_batches) = scene.store.bins.write_table(&mut inputs.bins);
        frame.bin_count = inputs.bins.len() as u32;
        frame.span_count = inputs.spans.all.records.len() as u32;
        frame.item_count = inputs.spans.all.instances.try_into().unwrap_or(u32::MAX);

        let unit_batches = scene.gpu_crowd.view().map_or(0, |crowd| crowd.character_table.batches);
        self.batches = frame.object_batches + unit_batches;
        let parts =
            inputs.spans.all.parts + u64::from(frame.crowd.unit_count) * u64::from(unit_batches);
        frame.blend_capacity = blended::capacity(parts, self.batches);
    }
}

fn variants(scene: &Scene) -> impl Iterator<Item = (Geometry, Variant)> {
    let materials = scene.gpu_crowd.members().flat_map(|member| &member.character.materials);
    let objects = scene.store.bins.iter().map(|bin| (Geometry::Object, bin.key.variant));
    objects.chain(materials.map(|material| (Geometry::Unit, material.variant)))
}

fn bounds(scene: &Scene) -> Option<Bounds> {
    [scene.streamer().bounds(), scene.gpu_crowd.bounds]
        .into_iter()
        .filter(|bounds| bounds.is_valid())
        .reduce(Bounds::union)
}

/// Features follow from all the scene's lights and not from those in view, so that moving the
/// camera makes no pipeline.
fn lighting(
    path: LightingPath,
    scene: &Scene,
    lights: &FrameLights,
    options: &RenderOptions,
) -> Lighting {
    let (has_lights, lights_pixels) = (!lights.records.is_empty(), path != LightingPath::VertexLit);
    let is_forward = path == LightingPath::Forward;
    let has_faces = options.shadows != Shadows::Off
        && options.local_shadow_maps > 0
        && (!is_forward || options.forward_local_shadows);
    let features = [
        (lights_pixels && has_lights && options.light_clusters, WITH_CLUSTERS),
        (lights_pixels && has_lights && !options.light_clusters, WITH_EVERY_LIGHT),
        (lights_pixels && lights.has_cookies(), WITH_COOKIES),
        (lights_pixels && has_faces && !lights.casting.is_empty(), WITH_LOCAL_SHADOWS),
        (scene.gpu_lights.probes.is_some(), WITH_PROBES),
        (options.occlusion, WITH_OCCLUSION),
        (options.inspect == Inspect::Levels, WITH_LEVELS),
    ];
    let mut lighting = Lighting {
        path,
        max_shader_lod: options.max_shader_lod,
        all_clustered: lights_pixels && (!is_forward || options.pixel_lights == PixelLights::All),
        features: features.iter().filter(|(is_on, _)| *is_on).map(|(_, bit)| bit).sum(),
    };
    if has_lights && variants(scene).any(|(_, variant)| lighting.wants_ranks(&variant)) {
        lighting.features |= WITH_RANKS;
    }
    lighting
}

fn set_tiers(
    record: &mut LightsRecord,
    lighting: Lighting,
    has_main: bool,
    options: &RenderOptions,
) {
    let has_tiers = lighting.path != LightingPath::VertexLit;
    let places = match options.pixel_lights {
        PixelLights::Count(count) if has_tiers && !lighting.all_clustered => count,
        _ => PIXEL_LIGHTS as u32,
    };
    record.pixel_places = places.saturating_sub(has_main.into());
    (record.has_tiers, record.all_clustered) = (has_tiers.into(), lighting.all_clustered.into());
}
