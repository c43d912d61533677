//! The passes that draw and light surfaces. `paths.rs` lists those of each path.

use super::occlusion::Phase;
use super::passes::Passes;
use super::pipelines::Program;
use super::surfaces::Surfaces;
use super::technique::{Lighting, Stage};
use crate::gpu::commands::{Attachment, Attachments};
use crate::gpu::memory::Image;
use crate::gpu::tracking::{Access, Tracked, Use};
use crate::records::{FIRST_FACE_VIEW, UNIT_SHADOW_MAPS, WITH_OCCLUSION};

impl Passes<'_> {
    pub(super) fn shadows(&self) {
        let Self { recording, resources, plan, .. } = *self;
        let units_cast = plan.frame.crowd.shadows as usize == UNIT_SHADOW_MAPS;
        for (maps, first_view, count, with_units) in [
            (&resources.cascades, 1, plan.frame.cascade_count, units_cast),
            (&resources.faces, FIRST_FACE_VIEW as u32, plan.faces(), true),
        ] {
            self.prepare_to_draw((count > 0).then(|| maps.image.used(Access::DEPTH_TARGET)));
            for (view, layer) in (first_view..first_view + count).zip(&maps.layers) {
                let (size, depth) = (maps.image.shape.size, Some(Attachment::Cleared(layer.raw)));
                recording.render(
                    Attachments { size, colors: &[], depth, continues: false },
                    || {
                        self.draw_objects(Stage::Shadow, (view, Phase::Early), false);
                        if with_units {
                            self.draw_units(Stage::Shadow, (view, Phase::Early), false);
                        }
                    },
                );
            }
        }
    }

    /// With occlusion culling, the first phase of the path's first geometry pass.
    pub(super) fn occluders(&self) {
        if self.plan.lighting.has(WITH_OCCLUSION) {
            self.first_geometry(Phase::Early);
        }
    }

    /// The G-buffer or the normals, or what the occluders have left of them.
    pub(super) fn store_surfaces(&self) {
        self.first_geometry(self.phases()[self.phases().len() - 1]);
    }

    fn first_geometry(&self, phase: Phase) {
        let Surfaces { radiance, colors, normals, layers, depth, samples, .. } = self.surfaces();
        match (self.plan.lighting.first_stage(), samples) {
            (Stage::GBuffer, _) => {
                self.draw_first([radiance, colors, normals, layers], depth, phase)
            }
            (Stage::Normals, _) => self.draw_first([normals, layers], depth, phase),
            (_, Some([color, depth])) => self.draw_first([color], depth, phase),
            (_, None) => self.draw_first([radiance], depth, phase),
        }
    }

    fn draw_first<const N: usize>(
        &self,
        colors: [&Tracked<Image>; N],
        depth: &Tracked<Image>,
        phase: Phase,
    ) {
        let continues = phase == Phase::Late;
        let targets = colors.map(|image| image.used(Access::COLOR_TARGET.continued(continues)));
        let tested = depth.used(Access::DEPTH_TARGET.continued(continues));
        self.prepare_to_draw(targets.into_iter().chain([tested]).chain(self.shadow_maps()));
        let colors = colors.map(|image| Attachment::Replaced(image.view.raw));
        self.render(&colors, Some(Attachment::Cleared(depth.view.raw)), continues, || {
            self.draw_solids(self.plan.lighting.first_stage(), &[phase]);
        });
    }

    pub(super) fn deferred_light(&self) {
        self.light_picture(Program::DeferredLight(
            self.plan.lighting.features & Lighting::PER_PIXEL,
        ));
    }

    pub(super) fn light_buffer(&self) {
        let targets = [&self.surfaces().light, &self.surfaces().main_share];
        let uses = targets.map(|image| image.used(Access::COLOR_TARGET));
        self.prepare_to_draw(self.stored_surfaces().chain(uses));
        let program = Program::PrePassLight(self.plan.lighting.features & Lighting::PER_PIXEL);
        let colors = targets.map(|image| Attachment::Replaced(image.view.raw));
        self.render(&colors, None, false, || self.draw_screen(program));
    }

    pub(super) fn materials(&self) {
        let Surfaces { radiance, depth, light, main_share, .. } = self.surfaces();
        let inputs = [light, main_share].map(|image| image.used(Access::SAMPLED));
        let targets = [radiance.used(Access::COLOR_TARGET), depth.used(Access::DEPTH_READ)];
        self.prepare_to_draw(inputs.into_iter().chain(targets));
        let (color, depth) =
            (Attachment::Replaced(radiance.view.raw), Attachment::ReadOnly(depth.view.raw));
        self.render(&[color], Some(depth), false, || {
            self.draw_solids(Stage::Materials, self.phases())
        });
    }

    /// The solid surfaces that no earlier pass drew, the sky in what is left, and blended surfaces.
    pub(super) fn forward(&self) {
        let Surfaces { radiance, depth, samples, needs, .. } = self.surfaces();
        let is_first = self.plan.lighting.first_stage() == Stage::Forward;
        let continues = !is_first || self.plan.lighting.has(WITH_OCCLUSION);
        let [color_access, depth_access] =
            [Access::COLOR_TARGET, Access::DEPTH_TARGET].map(|access| access.continued(continues));
        let [drawn_color, drawn_depth] =
            samples.as_ref().map_or([radiance, depth], <[_; 2]>::each_ref);
        let targets = [drawn_color.used(color_access), drawn_depth.used(depth_access)];
        let resolved = [radiance.used(Access::COLOR_TARGET), depth.used(Access::DEPTH_RESOLVE)];
        let resolved = resolved.into_iter().filter(|_| samples.is_some());
        self.prepare_to_draw(self.shadow_maps().into_iter().chain(targets).chain(resolved));

        use Attachment::*;
        let [color, depth, drawn_color, drawn_depth] =
            [radiance, depth, drawn_color, drawn_depth].map(|it| it.view.raw);
        let (color, depth) = match (samples, needs.final_depth) {
            (Some(_), true) => (Resolved(drawn_color, color), Resolved(drawn_depth, depth)),
            (Some(_), false) => (Resolved(drawn_color, color), Scratch(drawn_depth)),
            (None, true) => (Replaced(color), Cleared(depth)),
            (None, false) => (Replaced(color), Scratch(depth)),
        };
        self.render(&[color], Some(depth), continues, || {
            self.draw_solids(Stage::Forward, &self.phases()[usize::from(is_first && continues)..]);
            self.draw_posed();
            self.draw_screen(Program::Sky);
            self.draw_blended();
        });
    }

    /// Blends into the picture what a screen-sized program makes of the stored surfaces.
    pub(super) fn light_picture(&self, program: Program) {
        let radiance = &self.surfaces().radiance;
        let target = radiance.used(Access::COLOR_TARGET.continued(true));
        self.prepare_to_draw(self.stored_surfaces().chain([target]));
        self.render(&[Attachment::Replaced(radiance.view.raw)], None, true, || {
            self.draw_screen(program)
        });
    }

    pub(super) fn render(
        &self,
        colors: &[Attachment],
        depth: Option<Attachment>,
        continues: bool,
        draw: impl FnOnce(),
    ) {
        self.recording
            .render(Attachments { size: self.plan.needs.size, colors, depth, continues }, draw);
    }

    fn draw_solids(&self, stage: Stage, phases: &[Phase]) {
        for &phase in phases {
            self.draw_objects(stage, (0, phase), false);
            self.draw_units(stage, (0, phase), false);
        }
    }

    fn surfaces(&self) -> &Surfaces {
        &self.resources.surfaces
    }

    fn shadow_maps(&self) -> [Use<'_>; 2] {
        [&self.resources.cascades, &self.resources.faces].map(|it| it.image.used(Access::SAMPLED))
    }

    /// What a pass reads in order to light each pixel of the screen.
    fn stored_surfaces(&self) -> impl Iterator<Item = Use<'_>> {
        let Surfaces { colors, normals, layers, depth, .. } = self.surfaces();
        let stored = [colors, normals, layers].map(|image| image.used(Access::SAMPLED));
        stored.into_iter().chain([depth.used(Access::DEPTH_READ)]).chain(self.shadow_maps())
    }
}
