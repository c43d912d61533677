//! Stores the visible surfaces, for the deferred path and the light pre-pass to light afterwards.

use ash::vk::Format;
use farfield_core::light::LightingPath;

use super::inputs::LightingInputs;
use crate::error::Result;
use crate::gpu::attachments::{Attachment, Attachments};
use crate::gpu::memory::Image;
use crate::gpu::name::Name;
use crate::gpu::pipelines::Pipelines;
use crate::gpu::resources::{Resource, Resources, find_in};
use crate::gpu::shader::shader;
use crate::gpu::tracking::Tracked;
use crate::passes::culling::Phase;
use crate::passes::frame::Frame;
use crate::passes::geometry::SurfacePass;
use crate::passes::resources::{PassImage, sampled_target};
use crate::passes::targets::RADIANCE_FORMAT;
use crate::passes::technique::Stage;

/// The formats of the radiance image, and then of the colours, normals and layers that
/// `gbuffer.glsl` describes.
pub(crate) const G_BUFFER_FORMATS: [Format; 4] =
    [RADIANCE_FORMAT, Format::R8G8B8A8_SRGB, Format::R32G32_UINT, Format::R32_UINT];

#[derive(Default)]
pub(crate) struct GBufferPass {
    pipelines: Pipelines,
    colors: PassImage,
    normals: PassImage,
    layers: PassImage,
}

/// A frame's G-buffer. The light pre-pass stores only the normals and the layers. The forward and
/// vertex-lit paths store nothing.
pub(crate) struct GBuffer<'a> {
    pipelines: &'a Pipelines,
    colors: &'a Tracked<Image>,
    normals: &'a Tracked<Image>,
    layers: &'a Tracked<Image>,
}

impl GBufferPass {
    pub(crate) fn fit(&mut self, frame: &Frame) -> Result<GBuffer<'_>> {
        let [_, colors, normals, layers] = G_BUFFER_FORMATS;
        let shape = |format, is_used| sampled_target(format, frame.size_if(is_used));
        let has_normals = frame.lighting.stores_surfaces();
        let has_colors = frame.lighting.path == LightingPath::Deferred;
        Ok(GBuffer {
            pipelines: &self.pipelines,
            colors: self.colors.fit(frame.commands, "stored_colors", shape(colors, has_colors))?,
            normals: self.normals.fit(
                frame.commands,
                "stored_normals",
                shape(normals, has_normals),
            )?,
            layers: self.layers.fit(frame.commands, "stored_layers", shape(layers, has_normals))?,
        })
    }
}

impl GBuffer<'_> {
    /// Draws the solid surfaces of one phase of occlusion culling.
    pub(crate) fn draw(
        &self,
        frame: &mut Frame,
        inputs: &LightingInputs,
        phase: Phase,
    ) -> Result<()> {
        let LightingInputs { geometry, targets, .. } = *inputs;
        let (stage, fragment, first) = match frame.lighting.path {
            LightingPath::Deferred => (Stage::GBuffer, shader!("gbuffer.frag"), 0),
            _ => (Stage::Normals, shader!("prepass_normals.frag"), 2),
        };
        let pass = SurfacePass {
            colors: &G_BUFFER_FORMATS[first..],
            ..SurfacePass::new(geometry, self.pipelines, stage, fragment)
        };
        pass.compile_ahead(frame)?;
        let loads = targets.next_loads();
        let images = [targets.radiance, self.colors, self.normals, self.layers];
        let colors = images.map(|image| Attachment::new(image, loads.color));
        let depth = Attachment::new(targets.depth, loads.depth);
        let attachments = Attachments::new(frame.camera.viewport, &colors[first..], Some(depth));
        frame.render(attachments, |frame| pass.draw(frame, &[phase], false))
    }
}

impl Resources for GBuffer<'_> {
    fn find(&self, name: Name) -> Option<Resource<'_>> {
        find_in(&[self.colors, self.normals, self.layers], name)
    }
}
