//! Runs a game's own shaders: gives its materials their parameters and textures, and draws its passes.
//!
//! The GLSL here is what a game's code is compiled with. `interface.glsl` is its public part.

mod own_passes;

use ash::vk::Format;
use glam::UVec2;

pub(crate) use self::own_passes::needs_surfaces;
use self::own_passes::{PassImages, PassTargets};
use super::frame::Frame;
use super::records::{FrameRecord, GameRecord, WITH_SURFACE_FACTORS};
use super::resources::{PassBuffer, PassImage, sampled_target};
use super::technique::Stage;
use crate::error::Result;
use crate::gpu::attachments::{Attachment, Attachments, Load};
use crate::gpu::memory::Image;
use crate::gpu::name::Name;
use crate::gpu::pipelines::Pipelines;
use crate::gpu::resources::{Resource, Resources, find_in};
use crate::gpu::tracking::Tracked;
use crate::scene::shaders::{GameShader, Shaders};

/// Adds the game's constants to a frame whose views are complete, and makes those views see as far
/// beyond their planes as a shader may move a vertex.
pub(crate) fn add_to_record(
    record: &mut FrameRecord,
    shaders: &Shaders,
    eye: glam::DVec3,
    last_time: f32,
) {
    let (eye, reach) = ((eye - shaders.origin).as_vec3().into(), shaders.reach());
    record.game = GameRecord { eye, time: shaders.time as f32, last_time, reach };
    if reach > 0.0 {
        let views = &mut record.views[..record.view_count as usize];
        for plane in views.iter_mut().flat_map(|view| &mut view.planes) {
            plane[3] += reach * glam::Vec3::from_slice(plane).length();
        }
    }
}

#[derive(Default)]
pub(crate) struct GamePasses {
    pipelines: Pipelines,
    /// One for each of the scene's shaders.
    buffers: Vec<ShaderBuffers>,
    blank: PassImage,
    images: PassImages,
}

#[derive(Default)]
struct ShaderBuffers {
    parameters: PassBuffer,
    reach: PassBuffer,
}

/// What the game's shaders read and write in one frame.
pub(crate) struct Game<'a> {
    pipelines: &'a Pipelines,
    buffers: &'a [ShaderBuffers],
    /// What a texture that has not been set is bound to.
    blank: Option<&'a Tracked<Image>>,
    targets: PassTargets<'a>,
}

impl GamePasses {
    /// Uploads the parameters, and sizes the images.
    pub(crate) fn begin(&mut self, frame: &mut Frame) -> Result<Game<'_>> {
        let all = frame.scene.shaders.all();
        self.buffers.resize_with(all.len(), ShaderBuffers::default);
        for (buffers, shader) in self.buffers.iter_mut().zip(all) {
            frame.uploaded(&mut buffers.parameters, "Parameters", &shader.parameters)?;
            frame.uploaded(&mut buffers.reach, "GameReach", &[shader.reach()])?;
        }
        let is_missed = all.iter().any(|it| it.pass().is_some() || it.textures.contains(&None));
        let shape = is_missed.then_some(sampled_target(Format::R8G8B8A8_UNORM, UVec2::ONE));
        let blank = self.blank.fit_or_free(frame.commands, "blank game texture", shape)?;
        if let Some(blank) = blank {
            let cleared = [Attachment::new(blank, Load::Clear)];
            frame.render(Attachments::new(UVec2::ONE, &cleared, None), |_| Ok(()))?;
        }
        let targets = self.images.fit(frame)?;
        Ok(Game { pipelines: &self.pipelines, buffers: &self.buffers, blank, targets })
    }
}

impl<'a> Game<'a> {
    /// The parameters and textures of the scene's shader with this index.
    pub(crate) fn inputs_of<'b>(&self, shaders: &'b Shaders, index: usize) -> ShaderInputs<'b>
    where
        'a: 'b,
    {
        let buffers = &self.buffers[index];
        ShaderInputs { shader: &shaders.all()[index], buffers, blank: self.blank }
    }

    /// The `WITH_` bits that the game's passes add to the solid surfaces of a stage.
    pub(crate) fn features(&self, stage: Stage) -> usize {
        let has_color = matches!(stage, Stage::GBuffer | Stage::Materials | Stage::Forward);
        if has_color && self.targets.has_factors { WITH_SURFACE_FACTORS } else { 0 }
    }
}

impl Resources for Game<'_> {
    fn find(&self, name: Name) -> Option<Resource<'_>> {
        self.targets.factors.find(name)
    }
}

/// What one of the game's shaders has declared.
pub(crate) struct ShaderInputs<'a> {
    shader: &'a GameShader,
    buffers: &'a ShaderBuffers,
    blank: Option<&'a Tracked<Image>>,
}

impl Resources for ShaderInputs<'_> {
    fn find(&self, name: Name) -> Option<Resource<'_>> {
        let names = &self.shader.code.inputs().textures;
        let Some(index) = names.iter().position(|it| Name::new(it) == name) else {
            return find_in(&[self.buffers.parameters.get()?, self.buffers.reach.get()?], name);
        };
        match &self.shader.textures[index] {
            Some(texture) => Some(texture.resource()),
            None => Some(self.blank?.as_resource()),
        }
    }
}
