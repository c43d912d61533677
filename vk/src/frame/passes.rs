//! The passes of a frame, in their order. A new pass gets a field and a call here.

use farfield_core::light::LightingPath;

use super::plan::Planner;
use crate::error::Result;
use crate::options::{Inspect, Shadows};
use crate::passes::blending::BlendSort;
use crate::passes::crowd::UnitCulling;
use crate::passes::culling::{ObjectCulling, OcclusionCulling, Phase};
use crate::passes::fading::LodHistory;
use crate::passes::frame::Frame;
use crate::passes::game::GamePasses;
use crate::passes::geometry::Geometry;
use crate::passes::lighting::{DeferredPass, ForwardPass, GBufferPass, LightingInputs, PrePass};
use crate::passes::lights::{LightBuffers, LightClusters};
use crate::passes::marks::{DecalPass, MarkOverlayPass};
use crate::passes::motion::MotionPass;
use crate::passes::picking::PickPass;
use crate::passes::post::{InspectPass, TaaPass, ToneMapPass};
use crate::passes::records::WITH_MOTION;
use crate::passes::shadows::{ShadowMapPass, ShadowMaskPass};
use crate::passes::targets::TargetImages;
use crate::scene::shaders::PassPoint;
use crate::target::OutputImages;

#[derive(Default)]
pub(super) struct Passes {
    pub(super) targets: TargetImages,
    pub(super) game: GamePasses,
    pub(super) lights: LightBuffers,
    pub(super) occlusion: OcclusionCulling,
    pub(super) lods: LodHistory,
    pub(super) objects: ObjectCulling,
    pub(super) units: UnitCulling,
    pub(super) decals: DecalPass,
    pub(super) clusters: LightClusters,
    pub(super) shadow_maps: ShadowMapPass,
    pub(super) blending: BlendSort,
    pub(super) g_buffer: GBufferPass,
    pub(super) deferred: DeferredPass,
    pub(super) pre_pass: PrePass,
    pub(super) forward: ForwardPass,
    pub(super) shadow_mask: ShadowMaskPass,
    pub(super) picking: PickPass,
    pub(super) motion: MotionPass,
    pub(super) inspect: InspectPass,
    pub(super) taa: TaaPass,
    pub(super) tone_map: ToneMapPass,
    pub(super) marks: MarkOverlayPass,
}

impl Passes {
    /// Lists the commands of one frame, which leave its picture in `output`.
    pub(super) fn list(
        &mut self,
        frame: &mut Frame,
        cpu: &Planner,
        output: &OutputImages,
    ) -> Result<()> {
        let (path, spans) = (frame.lighting.path, &cpu.spans.all);
        let game = self.game.begin(frame)?;
        let keeps_depth = frame.options.shadows == Shadows::Screen
            || game.reads_lit_depth(frame)
            || frame.options.inspect != Inspect::Nothing
            || frame.lighting.has(WITH_MOTION)
            || frame.scene.shown_marks.needs_depth()
            || output.desc.depth.is_some();
        let targets = &self.targets.fit(frame, keeps_depth)?;
        let g_buffer = self.g_buffer.fit(frame)?;
        let lights = self.lights.upload(frame, &cpu.lights)?;
        let occlusion = self.occlusion.begin(frame)?;
        let lods = self.lods.begin(frame)?;

        let objects =
            self.objects.cull(frame.pass("cull"), spans, &cpu.bins, &lights, &occlusion, &lods)?;
        let units = self.units.cull(frame.pass("cull units"), &lights, &occlusion, &lods)?;
        let decals = self.decals.place(frame)?;
        let geometry = &Geometry { objects, units, lights, decals, game };
        let clusters = self.clusters.build(frame.pass("light clusters"), &lights)?;
        let shadow_maps = self.shadow_maps.draw(frame.pass("shadows"), geometry)?;
        let inputs = LightingInputs { geometry, clusters, shadow_maps, targets };

        let game = &geometry.game;
        let is_culled = game.draw_surfaces(frame.pass("surfaces"), geometry, &occlusion)?;
        game.run(frame.pass("before lighting"), PassPoint::BeforeLighting, targets)?;

        frame.pass("occluders");
        if frame.options.occlusion && frame.lighting.stores_surfaces() {
            g_buffer.draw(frame, &inputs, Phase::Early)?;
        } else if frame.options.occlusion {
            self.forward.draw_occluders(frame, &inputs)?;
        }
        frame.pass("occlusion");
        if frame.options.occlusion && !is_culled {
            occlusion.build_pyramid(frame, targets.drawn_depth)?;
            geometry.cull_late(frame, &occlusion)?;
        }
        let blended = self.blending.sort(frame.pass("sort blended"), geometry)?;

        let last_phase = Phase::last(frame);
        if path == LightingPath::Deferred {
            g_buffer.draw(frame.pass("g-buffer"), &inputs, last_phase)?;
            self.deferred.light(frame.pass("lighting"), &inputs, &g_buffer)?;
        }
        if path == LightingPath::PrePass {
            g_buffer.draw(frame.pass("normals"), &inputs, last_phase)?;
            self.pre_pass.light_and_shade(frame, &inputs, &g_buffer)?;
        } else {
            self.pre_pass.free_images(frame);
        }
        self.forward.draw(frame.pass("forward"), &inputs, blended)?;
        game.run(frame.pass("after lighting"), PassPoint::AfterLighting, targets)?;

        let mask = self.shadow_mask.draw(frame.pass("shadow mask"), geometry, targets)?;
        self.picking.draw(frame.pass("pick"), geometry, spans)?;
        let motion = &self.motion.draw(frame, geometry, spans, targets)?;
        if frame.options.inspect != Inspect::Nothing {
            self.inspect.draw(frame.pass("inspect"), &inputs, &g_buffer, motion)?;
        }
        let resolved = self.taa.resolve(frame, targets, mask, motion)?;
        self.tone_map.copy_motion(frame.pass("tone map"), targets, motion, output)?;
        self.tone_map.draw(frame, targets, mask, resolved, output)?;
        self.marks.draw(frame, targets, output)
    }
}
