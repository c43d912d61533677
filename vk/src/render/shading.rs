//! The passes that draw and light surfaces. `paths.rs` lists those of each path.

use std::slice;

use farfield_core::light::LightingPath;

use super::passes::Passes;
use super::pipelines::Program;
use super::surfaces::Surfaces;
use super::technique::{Lighting, Stage};
use crate::gpu::commands::{Attachment, Attachments};
use crate::gpu::tracking::{Access, Use};
use crate::records::{FIRST_FACE_VIEW, UNIT_SHADOW_MAPS};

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
                recording.render(Attachments { size, colors: &[], depth }, || {
                    self.draw_objects(Stage::Shadow, view, false);
                    if with_units {
                        self.draw_units(Stage::Shadow, view, false);
                    }
                });
            }
        }
    }

    pub(super) fn g_buffer(&self) {
        let Surfaces { radiance, colors, normals, layers, depth, .. } = self.surfaces();
        let targets = [radiance, colors, normals, layers];
        let uses = targets.map(|image| image.used(Access::COLOR_TARGET));
        self.prepare_to_draw(uses.into_iter().chain([depth.used(Access::DEPTH_TARGET)]));
        let colors = targets.map(|image| Attachment::Replaced(image.view.raw));
        let depth = Some(Attachment::Cleared(depth.view.raw));
        self.render(&colors, depth, || self.draw_solids(Stage::GBuffer));
    }

    pub(super) fn deferred_light(&self) {
        self.light_picture(Program::DeferredLight(
            self.plan.lighting.features & Lighting::PER_PIXEL,
        ));
    }

    pub(super) fn normals(&self) {
        let Surfaces { normals, layers, depth, .. } = self.surfaces();
        let uses = [normals, layers].map(|image| image.used(Access::COLOR_TARGET));
        self.prepare_to_draw(uses.into_iter().chain([depth.used(Access::DEPTH_TARGET)]));
        let colors = [normals, layers].map(|image| Attachment::Replaced(image.view.raw));
        let depth = Some(Attachment::Cleared(depth.view.raw));
        self.render(&colors, depth, || self.draw_solids(Stage::Normals));
    }

    pub(super) fn light_buffer(&self) {
        let targets = [&self.surfaces().light, &self.surfaces().main_share];
        let uses = targets.map(|image| image.used(Access::COLOR_TARGET));
        self.prepare_to_draw(self.stored_surfaces().chain(uses));
        let program = Program::PrePassLight(self.plan.lighting.features & Lighting::PER_PIXEL);
        let colors = targets.map(|image| Attachment::Replaced(image.view.raw));
        self.render(&colors, None, || self.draw_screen(program));
    }

    pub(super) fn materials(&self) {
        let Surfaces { radiance, depth, light, main_share, .. } = self.surfaces();
        let inputs = [light, main_share].map(|image| image.used(Access::SAMPLED));
        let targets = [radiance.used(Access::COLOR_TARGET), depth.used(Access::DEPTH_READ)];
        self.prepare_to_draw(inputs.into_iter().chain(targets));
        let (color, depth) =
            (Attachment::Replaced(radiance.view.raw), Attachment::ReadOnly(depth.view.raw));
        self.render(&[color], Some(depth), || self.draw_solids(Stage::Materials));
    }

    /// The solid surfaces that no earlier pass drew, the sky in what is left, and blended surfaces.
    pub(super) fn forward(&self) {
        let Surfaces { radiance, depth, samples, needs, .. } = self.surfaces();
        let is_last_of_several =
            matches!(needs.path, LightingPath::Deferred | LightingPath::PrePass);
        let (raw_color, raw_depth) = (radiance.view.raw, depth.view.raw);
        let (color_access, depth_access) = match samples {
            Some(_) => (Access::COLOR_TARGET, Access::DEPTH_RESOLVE),
            None if is_last_of_several => {
                (Access::COLOR_TARGET.continued(), Access::DEPTH_TARGET.continued())
            }
            None => (Access::COLOR_TARGET, Access::DEPTH_TARGET),
        };
        let multisampled = samples.iter().flat_map(|[color, depth]| {
            [color.used(Access::COLOR_TARGET), depth.used(Access::DEPTH_TARGET)]
        });
        let targets = [radiance.used(color_access), depth.used(depth_access)];
        self.prepare_to_draw(self.shadow_maps().into_iter().chain(targets).chain(multisampled));

        use Attachment::*;
        let (color, depth) = match (
            samples.as_ref().map(|it| it.each_ref().map(|it| it.view.raw)),
            needs.final_depth,
        ) {
            (Some([color, depth]), true) => {
                (Resolved(color, raw_color), Resolved(depth, raw_depth))
            }
            (Some([color, depth]), false) => (Resolved(color, raw_color), Scratch(depth)),
            (None, _) if is_last_of_several => (Continued(raw_color), Continued(raw_depth)),
            (None, true) => (Replaced(raw_color), Cleared(raw_depth)),
            (None, false) => (Replaced(raw_color), Scratch(raw_depth)),
        };
        self.render(slice::from_ref(&color), Some(depth), || {
            self.draw_solids(Stage::Forward);
            self.draw_posed();
            self.draw_screen(Program::Sky);
            self.draw_blended();
        });
    }

    /// Blends into the picture what a screen-sized program makes of the stored surfaces.
    pub(super) fn light_picture(&self, program: Program) {
        let radiance = &self.surfaces().radiance;
        let target = radiance.used(Access::COLOR_TARGET.continued());
        self.prepare_to_draw(self.stored_surfaces().chain([target]));
        self.render(&[Attachment::Continued(radiance.view.raw)], None, || {
            self.draw_screen(program)
        });
    }

    pub(super) fn render(
        &self,
        colors: &[Attachment],
        depth: Option<Attachment>,
        draw: impl FnOnce(),
    ) {
        self.recording.render(Attachments { size: self.plan.needs.size, colors, depth }, draw);
    }

    fn draw_solids(&self, stage: Stage) {
        self.draw_objects(stage, 0, false);
        self.draw_units(stage, 0, false);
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
