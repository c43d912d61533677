//! A game's passes over the whole picture, and the depths and normals that they read.

use ash::vk::Format;
use farfield_core::Camera;

use super::Game;
use crate::error::Result;
use crate::gpu::attachments::{Attachment, Attachments, Load};
use crate::gpu::memory::{Image, ImageShape, Sampling};
use crate::gpu::name::Name;
use crate::gpu::pipeline::Graphics;
use crate::gpu::resources::{Resource, Resources};
use crate::gpu::shader::{Shader, ShaderRef, shader};
use crate::gpu::tracking::Tracked;
use crate::passes::culling::{Occlusion, Phase};
use crate::passes::frame::{Frame, SCREEN};
use crate::passes::geometry::{Geometry, SurfacePass};
use crate::passes::resources::{PassImage, sampled_target};
use crate::passes::targets::{DEPTH_FORMAT, RADIANCE_FORMAT, Targets};
use crate::passes::technique::Stage;
use crate::scene::shaders::{GameShader, PassOptions, PassPoint, Shaders};

/// The format of every image that a game's pass writes, and of the normals.
const FORMAT: Format = RADIANCE_FORMAT;

const PASS: Shader = shader!("game_pass.frag");
const PICTURE: &str = "picture_so_far";
const DEPTH: &str = "scene_depth";
const NORMALS: &str = "surface_normals";
const OWN_IMAGE: &str = "game image";

/// The passes that run for a camera's layers, each with its index among the scene's shaders.
fn passes(
    shaders: &Shaders,
    layers: u32,
) -> impl Iterator<Item = (usize, &GameShader, &PassOptions)> + Clone {
    let all = shaders.all().iter().enumerate();
    all.filter_map(|(index, shader)| Some((index, shader, shader.pass()?)))
        .filter(move |(_, _, options)| options.layers & layers != 0)
}

/// Whether depths and normals must be drawn before anything is lit.
pub(crate) fn needs_surfaces(shaders: &Shaders, layers: u32) -> bool {
    passes(shaders, layers).any(|(_, GameShader { code, .. }, options)| {
        code.uses(const { Name::new(NORMALS) })
            || options.point == PassPoint::BeforeLighting && code.uses(const { Name::new(DEPTH) })
    })
}

#[derive(Default)]
pub(super) struct PassImages {
    factors: PassImage,
    copy: PassImage,
    depth: PassImage,
    normals: PassImage,
    /// One for each of the scene's shaders.
    own: Vec<PassImage>,
}

pub(super) struct PassTargets<'a> {
    /// The picture before lighting. Surfaces declare it, so it has one texel when it is not used.
    pub(super) factors: &'a Tracked<Image>,
    pub(super) has_factors: bool,
    /// A pass cannot read the picture that it writes, so it reads this copy.
    copy: Option<&'a Tracked<Image>>,
    depth: Option<&'a Tracked<Image>>,
    normals: Option<&'a Tracked<Image>>,
    own: &'a [PassImage],
}

impl PassImages {
    pub(super) fn fit(&mut self, frame: &Frame) -> Result<PassTargets<'_>> {
        let (shaders, &Camera { viewport, layers, .. }) = (&frame.scene.shaders, frame.camera);
        let (list, passes) = (&*frame.commands, passes(shaders, layers).map(|it| it.2));
        let filtered =
            |size| ImageShape { sampling: Sampling::Bilinear, ..sampled_target(FORMAT, size) };
        self.own.resize_with(shaders.all().len(), PassImage::default);
        for (image, shader) in self.own.iter_mut().zip(shaders.all()) {
            let options = shader.pass().filter(|it| it.image.is_some() && it.layers & layers != 0);
            let size = options.map(|it| viewport.map(|side| side.div_ceil(it.divisor)));
            image.fit_or_free(list, OWN_IMAGE, size.map(filtered))?;
        }
        let mut writers = passes.filter(|it| it.image.is_none());
        let copy = writers.clone().next().map(|_| filtered(viewport));
        let has_factors = writers.any(|it| it.point == PassPoint::BeforeLighting);
        let factors = filtered(frame.size_if(has_factors));
        let surfaces =
            |format| needs_surfaces(shaders, layers).then_some(sampled_target(format, viewport));
        Ok(PassTargets {
            factors: self.factors.fit(list, "surface_factors", factors)?,
            has_factors,
            copy: self.copy.fit_or_free(list, PICTURE, copy)?,
            depth: self.depth.fit_or_free(list, DEPTH, surfaces(DEPTH_FORMAT))?,
            normals: self.normals.fit_or_free(list, NORMALS, surfaces(FORMAT))?,
            own: &self.own,
        })
    }
}

impl Game<'_> {
    /// Whether a pass reads the depth that the forward pass leaves.
    pub(crate) fn reads_lit_depth(&self, frame: &Frame) -> bool {
        let mut passes = passes(&frame.scene.shaders, frame.camera.layers);
        self.targets.depth.is_none() && passes.any(|it| it.1.code.uses(const { Name::new(DEPTH) }))
    }

    /// Draws the depths and normals of solid surfaces, if a pass needs them. Returns whether it did,
    /// in which case it has also finished occlusion culling.
    pub(crate) fn draw_surfaces(
        &self,
        frame: &mut Frame,
        geometry: &Geometry,
        occlusion: &Occlusion,
    ) -> Result<bool> {
        let Some((depth, normals)) = self.targets.depth.zip(self.targets.normals) else {
            return Ok(false);
        };
        let fragment = shader!("surface_normals.frag");
        let pass = SurfacePass {
            colors: &[FORMAT],
            ..SurfacePass::new(geometry, self.pipelines, Stage::Surfaces, fragment)
        };
        pass.compile_ahead(frame)?;
        for (&phase, load) in Phase::all(frame).iter().zip([Load::Clear, Load::Keep]) {
            if load == Load::Keep {
                occlusion.build_pyramid(frame, depth)?;
                geometry.cull_late(frame, occlusion)?;
            }
            let (colors, depth) = ([Attachment::new(normals, load)], Attachment::new(depth, load));
            let attachments = Attachments::new(frame.camera.viewport, &colors, Some(depth));
            frame.render(attachments, |frame| pass.draw(frame, &[phase], false))?;
        }
        Ok(true)
    }

    /// Runs the passes of one point, in their order.
    pub(crate) fn run(&self, frame: &mut Frame, point: PassPoint, targets: &Targets) -> Result<()> {
        let (shaders, layers) = (&frame.scene.shaders, frame.camera.layers);
        let is_before = point == PassPoint::BeforeLighting;
        let picture = if is_before { self.targets.factors } else { targets.radiance };
        let mut is_white = is_before;
        for (index, shader, _) in passes(shaders, layers).filter(|it| it.2.point == point) {
            let own = self.targets.own[index].get();
            let source = match self.targets.copy.filter(|_| own.is_none()) {
                _ if is_white => Picture(self.blank.expect("a frame with passes has it")),
                Some(copy) => {
                    self.draw(frame, PASS, &[], copy, &[&Picture(picture)])?;
                    Picture(copy)
                }
                None => Picture(picture),
            };
            let earlier = EarlierImages { images: self.targets.own, shaders, point, index };
            let surfaces = [self.targets.depth, self.targets.normals];
            let surfaces = surfaces.map(|image| image.map_or(targets as &dyn Resources, |it| it));
            let inputs = self.inputs_of(shaders, index);
            let resources: [&dyn Resources; _] =
                [&source, &earlier, &inputs, surfaces[0], surfaces[1]];
            let constants =
                [false, !is_before && own.is_none(), is_before, is_white].map(u32::from);
            self.draw(
                frame,
                shader.code.within(PASS),
                &constants,
                own.unwrap_or(picture),
                &resources,
            )?;
            is_white &= own.is_some();
        }
        Ok(())
    }

    fn draw(
        &self,
        frame: &mut Frame,
        fragment: ShaderRef,
        constants: &[u32],
        target: &Tracked<Image>,
        resources: &[&dyn Resources],
    ) -> Result<()> {
        let graphics =
            Graphics { fragment: Some(fragment), constants, colors: &[FORMAT], ..SCREEN };
        let pipeline = self.pipelines.graphics(frame.device, graphics)?;
        let colors = [Attachment::new(target, Load::Discard)];
        let attachments = Attachments::new(target.shape.size, &colors, None);
        frame.render(attachments, |frame| frame.draw_screen(pipeline, resources))
    }
}

/// Offers an image as the picture so far.
struct Picture<'a>(&'a Tracked<Image>);

impl Resources for Picture<'_> {
    fn find(&self, name: Name) -> Option<Resource<'_>> {
        (name == const { Name::new(PICTURE) }).then(|| self.0.as_resource())
    }
}

/// The images that have been written when a pass runs, under the names that the game gave them.
struct EarlierImages<'a> {
    images: &'a [PassImage],
    shaders: &'a Shaders,
    point: PassPoint,
    index: usize,
}

impl Resources for EarlierImages<'_> {
    fn find(&self, name: Name) -> Option<Resource<'_>> {
        // Only the pass's own textures are looked for, so that no image can hide one of the renderer's.
        let declared = &self.shaders.all()[self.index].code.inputs().textures;
        let wanted = declared.iter().find(|it| Name::new(it) == name)?;
        let order = |point, index| (point == PassPoint::AfterLighting, index);
        let written = self.shaders.all().iter().zip(self.images).enumerate();
        let written = written.filter_map(|(index, (shader, image))| {
            let options = shader.pass().filter(|it| it.image.as_ref() == Some(wanted))?;
            Some((order(options.point, index), image.get()?))
        });
        let earlier = written.filter(|it| it.0 < order(self.point, self.index));
        earlier.max_by_key(|it| it.0).map(|(_, image)| image.as_resource())
    }
}
