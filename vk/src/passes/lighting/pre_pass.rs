//! The light pre-pass: lights the stored normals into a light buffer, and then draws the surfaces
//! again to apply their materials to it.

use ash::vk::Format;

use super::g_buffer::GBuffer;
use super::inputs::LightingInputs;
use crate::error::Result;
use crate::gpu::attachments::{Attachment, Attachments, Load};
use crate::gpu::pipeline::{Depth, Graphics};
use crate::gpu::pipelines::Pipelines;
use crate::gpu::shader::shader;
use crate::passes::culling::Phase;
use crate::passes::frame::{Frame, SCREEN};
use crate::passes::geometry::SurfacePass;
use crate::passes::resources::{PassImage, sampled_target};
use crate::passes::targets::{DEPTH_FORMAT, RADIANCE_FORMAT};
use crate::passes::technique::Stage;

/// The formats of the light buffer's two images: the light, and the main light's share of it.
pub(crate) const LIGHT_BUFFER_FORMATS: [Format; 2] = [RADIANCE_FORMAT, Format::R8_UNORM];

#[derive(Default)]
pub(crate) struct PrePass {
    pipelines: Pipelines,
    light: PassImage,
    main_share: PassImage,
}

impl PrePass {
    /// Adds the two passes "lighting" and "materials".
    pub(crate) fn light_and_shade(
        &mut self,
        frame: &mut Frame,
        inputs: &LightingInputs,
        normals: &GBuffer,
    ) -> Result<()> {
        let (device, size) = (frame.device, frame.camera.viewport);
        let [light, main_share] = LIGHT_BUFFER_FORMATS.map(|format| sampled_target(format, size));
        let light = self.light.fit(frame.commands, "light_buffer", light)?;
        let main_share = self.main_share.fit(frame.commands, "main_shares", main_share)?;

        let lighting = Graphics {
            fragment: Some(shader!("prepass_light.frag")),
            constants: &[frame.lighting.pixel_features()],
            colors: &LIGHT_BUFFER_FORMATS,
            ..SCREEN
        };
        let lighting = self.pipelines.graphics(device, lighting)?;
        let colors = [light, main_share].map(|image| Attachment::new(image, Load::Discard));
        frame.pass("lighting").render(Attachments::new(size, &colors, None), |frame| {
            frame.draw_screen(lighting, &[inputs, normals])
        })?;

        let fragment = shader!("prepass_materials.frag");
        let materials = SurfacePass {
            colors: &[RADIANCE_FORMAT],
            depth: Depth::TestOnly(DEPTH_FORMAT),
            resources: &[light, main_share],
            ..SurfacePass::new(inputs.geometry, &self.pipelines, Stage::Materials, fragment)
        };
        materials.compile_ahead(frame)?;
        let colors = [Attachment::new(inputs.targets.radiance, Load::Discard)];
        let depth = Attachment::new(inputs.targets.depth, Load::ReadOnly);
        frame.pass("materials").render(Attachments::new(size, &colors, Some(depth)), |frame| {
            materials.draw(frame, Phase::all(frame), false)
        })
    }

    /// Frees the light buffer, which other lighting paths do not need.
    pub(crate) fn free_images(&mut self, frame: &Frame) {
        self.light.free(frame.commands);
        self.main_share.free(frame.commands);
    }
}
