//! Draws the culled objects and units. Every pass that draws surfaces does so through this module,
//! with its own pipelines and fragment shader.

pub(crate) mod records;

use ash::vk::{self, CullModeFlags, FrontFace, SampleCountFlags};

use super::crowd::CulledUnits;
use super::culling::{CulledObjects, Occlusion, Phase};
use super::frame::Frame;
use super::game::Game;
use super::lights::Lights;
use super::marks::Decals;
use super::records::{WITH_CROSS_FADES, WITH_DECALS, WITH_DITHER};
use super::splats::Splats;
use super::targets::DEPTH_FORMAT;
use super::technique::{Stage, Technique};
use crate::error::Result;
use crate::gpu::descriptors::DescriptorSet;
use crate::gpu::name::Name;
use crate::gpu::pipeline::{Blend, Depth, Graphics};
use crate::gpu::pipelines::{Pipeline, Pipelines};
use crate::gpu::resources::{Renamed, Resource, Resources, find_in};
use crate::gpu::shader::{Shader, shader};
use crate::scene::bins::Bin;
use crate::scene::crowd::character::{CharacterMaterial, GpuCharacter};
use crate::scene::records::{DrawRecord, WITH_LEAN_VERTICES, WITH_SIDE_TABLES, WITH_TINT_MASK};
use crate::scene::variant::{Alpha, Textures, Variant};

/// The front faces in the camera's two draw lists, of which the second has the mirrored instances.
pub(crate) const WINDINGS: [FrontFace; 2] = [FrontFace::COUNTER_CLOCKWISE, FrontFace::CLOCKWISE];

const OBJECT: Shader = shader!("object.vert");
const UNIT: Shader = shader!("unit.vert");

/// The blocks that only some passes read, and bring the real buffers for. Vulkan requires a buffer even
/// for a block that is not read.
const OPTIONAL_BLOCKS: [Name; 3] =
    [Name::new("BlendedParts"), Name::new("ObjectChanges"), Name::new("LastPoses")];

/// All that culling left to draw.
pub(crate) struct Geometry<'a> {
    pub(crate) objects: CulledObjects<'a>,
    pub(crate) units: Option<CulledUnits<'a>>,
    pub(crate) lights: Lights<'a>,
    pub(crate) decals: Decals<'a>,
    pub(crate) game: Game<'a>,
}

impl Geometry<'_> {
    /// Adds the draws of the late phase of occlusion culling, once the pyramid has been built.
    pub(crate) fn cull_late(&self, frame: &mut Frame, occlusion: &Occlusion) -> Result<()> {
        self.objects.cull_late(frame, occlusion)?;
        self.units.iter().try_for_each(|units| units.cull_late(frame, occlusion))
    }
}

impl Resources for Geometry<'_> {
    fn find(&self, name: Name) -> Option<Resource<'_>> {
        find_in(&[&self.objects, &self.units, &self.lights, &self.decals, &self.game], name)
    }
}

/// How one pass draws surfaces.
#[derive(Clone, Copy)]
pub(crate) struct SurfacePass<'a> {
    pub(crate) geometry: &'a Geometry<'a>,
    pub(crate) pipelines: &'a Pipelines,
    /// Decides which materials the pass draws, and with which features.
    pub(crate) stage: Stage,
    pub(crate) fragment: Shader,
    /// The fragment shader of fading surfaces, if it is not `fragment`.
    pub(crate) fading_fragment: Option<Shader>,
    /// Whether the pipelines dither. The methods that draw a whole view set this themselves.
    pub(crate) is_fading: bool,
    pub(crate) colors: &'a [vk::Format],
    pub(crate) depth: Depth,
    pub(crate) samples: SampleCountFlags,
    /// The layers that a pick looks for.
    pub(crate) pick_layers: u32,
    /// What its shaders use beside the geometry's own buffers.
    pub(crate) resources: &'a [&'a dyn Resources],
}

impl<'a> SurfacePass<'a> {
    /// A pass with no colours and no further resources, which tests and writes the camera's depth.
    pub(crate) fn new(
        geometry: &'a Geometry,
        pipelines: &'a Pipelines,
        stage: Stage,
        fragment: Shader,
    ) -> Self {
        let (depth, samples) = (Depth::Write(DEPTH_FORMAT), SampleCountFlags::TYPE_1);
        Self {
            geometry,
            pipelines,
            stage,
            fragment,
            fading_fragment: None,
            is_fading: false,
            colors: &[],
            depth,
            samples,
            pick_layers: !0,
            resources: &[],
        }
    }

    /// In a dry run, asks for the pipelines of the scene's materials and of the usual ones.
    pub(crate) fn compile_ahead(&self, frame: &Frame) -> Result<()> {
        if !frame.is_dry_run {
            return Ok(());
        }
        if frame.options.unit_splats && self.geometry.units.is_some() {
            Splats::pipeline(frame, self)?;
        }
        let bins = frame.scene.store.bins.iter().map(|bin| bin.key.variant);
        let objects = bins.chain(Variant::usual()).map(|variant| (OBJECT, variant));
        let units = frame.scene.gpu_crowd.variants().map(|variant| (UNIT, variant));
        let sets = 1 + u32::from(frame.lighting.has(WITH_CROSS_FADES));
        objects.chain(units).try_for_each(|(vertex, variant)| {
            self.sets(sets).try_for_each(|pass| pass.pipeline(frame, vertex, &variant).map(drop))
        })
    }

    /// Draws what the camera sees in these phases: the blended surfaces, or else the others.
    pub(crate) fn draw(&self, frame: &mut Frame, phases: &[Phase], blended: bool) -> Result<()> {
        phases.iter().try_for_each(|&phase| {
            self.draw_objects(frame, 0, phase, blended)?;
            self.draw_units(frame, 0, phase, blended)
        })
    }

    pub(crate) fn draw_objects(
        &self,
        frame: &mut Frame,
        view: u32,
        phase: Phase,
        blended: bool,
    ) -> Result<()> {
        let Frame { scene, constants, .. } = *frame;
        for pass in self.sets(constants.draw_sets) {
            let mut binder = pass.binder();
            for bin in scene.store.bins.iter().filter(|bin| bin.key.variant.is_blended() == blended)
            {
                let draws =
                    self.geometry.objects.draws(constants, bin, view, phase, pass.is_fading);
                for (draw, winding) in draws.zip(WINDINGS) {
                    if let Some(pipeline) = binder.bind_bin(frame, bin, winding)? {
                        frame.commands.push(pipeline, &[view, 0, 0, self.pick_layers]);
                        frame.commands.draw_indirect(draw);
                    }
                }
            }
        }
        Ok(())
    }

    pub(crate) fn draw_units(
        &self,
        frame: &mut Frame,
        view: u32,
        phase: Phase,
        blended: bool,
    ) -> Result<()> {
        let Some(units) = &self.geometry.units else { return Ok(()) };
        for pass in self.sets(frame.constants.draw_sets) {
            let mut binder = pass.binder();
            for entry in units.characters.iter() {
                let (character, first) =
                    (&entry.character, units.first_command(entry, view, phase, pass.is_fading));
                let materials =
                    (first..).step_by(character.lod_count() as usize).zip(&character.materials);
                for (first, material) in materials.filter(|it| it.1.variant.is_blended() == blended)
                {
                    for (variant, lods) in material.draws() {
                        let bound = binder.bind_unit(frame, character, material, &variant)?;
                        let Some(pipeline) = bound else { continue };
                        let pick_layers = self.pick_layers;
                        frame
                            .commands
                            .push(pipeline, &DrawRecord { view, pick_layers, ..material.draw });
                        frame
                            .commands
                            .draw_indirect(units.draw(first + lods.start..first + lods.end));
                    }
                }
            }
        }
        // The camera's splats hide little, and come last.
        let has_splats = !blended && (view != 0 || phase == Phase::last(frame));
        if has_splats { units.splats.draw(frame, self, view) } else { Ok(()) }
    }

    /// The pass for what is not fading and, if `count` is 2, the pass for what is.
    fn sets(&self, count: u32) -> impl Iterator<Item = Self> {
        (0..count).map(|set| Self { is_fading: set == 1, ..*self })
    }

    /// Begins a run of draws, between which nothing else may be drawn.
    pub(crate) fn binder(&self) -> Binder<'a> {
        Binder { pass: *self, bound: None }
    }

    /// `None` if the pass does not draw the material.
    fn pipeline(
        &self,
        frame: &Frame,
        vertex: Shader,
        variant: &Variant,
    ) -> Result<Option<Pipeline<'a>>> {
        let Self { stage, colors, samples, is_fading, .. } = *self;
        let shaders = &frame.scene.shaders;
        let code = shaders.material(variant.game_shader).map(|index| &shaders.all()[index].code);
        let mut variant = *variant;
        if variant.alpha == Alpha::Opaque && code.is_some_and(|code| code.cuts()) {
            variant.alpha = Alpha::Mask;
        }
        let Some(technique) = frame.lighting.technique(&variant, stage) else { return Ok(None) };
        let Technique { alpha, textures, tier, features } = technique;
        let features = features | if is_fading { WITH_DITHER } else { 0 };
        let mut features = features | variant.unit_features;
        if vertex.key == UNIT.key && features & WITH_LEAN_VERTICES == 0 {
            features |= frame.scene.gpu_crowd.features() & WITH_SIDE_TABLES;
        }
        if alpha != Alpha::Blend {
            features |= self.geometry.game.features(stage);
        }
        if vertex.key == OBJECT.key && stage.writes_colors() {
            features |= frame.lighting.features & WITH_DECALS;
        }
        if textures == Textures::None {
            features &= !WITH_TINT_MASK;
        }
        let is_depth_only = colors.is_empty() && alpha != Alpha::Mask;
        let (blend, depth) = match (stage, alpha) {
            (Stage::Forward, Alpha::Blend) => (Blend::Over, Depth::TestOnly(DEPTH_FORMAT)),
            _ => (Blend::Replace, self.depth),
        };
        // `variant.glsl` has these constants.
        let constants =
            &[features as u32, textures as u32, alpha as u32, is_depth_only.into(), tier as u32];
        let fragment = match is_fading {
            true => self.fading_fragment.or(Some(self.fragment)),
            false => (!is_depth_only).then_some(self.fragment),
        };
        let with_code = |shader| code.map_or(shader, |code| code.within(shader));
        let (vertex, fragment) = (with_code(vertex), fragment.map(with_code));
        let graphics = Graphics { vertex, fragment, constants, colors, depth, blend, samples };
        self.pipelines.graphics(frame.device, graphics).map(Some)
    }
}

/// Binds the pipelines, textures and indices for a run of a pass's draws. Each method returns the
/// pipeline, or `None` if the pass does not draw that material.
pub(crate) struct Binder<'a> {
    pass: SurfacePass<'a>,
    /// The layout, and the game's shader, for which the pass's resources were last bound.
    bound: Option<(vk::PipelineLayout, Option<usize>)>,
}

impl<'a> Binder<'a> {
    pub(crate) fn bind_bin(
        &mut self,
        frame: &mut Frame,
        bin: &Bin,
        winding: FrontFace,
    ) -> Result<Option<Pipeline<'a>>> {
        let bound = self.bind(frame, OBJECT, &bin.key.variant, &bin.pages, winding)?;
        Ok(bound.inspect(|_| frame.commands.bind_indices(&bin.indices)))
    }

    pub(crate) fn bind_unit(
        &mut self,
        frame: &mut Frame,
        character: &GpuCharacter,
        material: &CharacterMaterial,
        variant: &Variant,
    ) -> Result<Option<Pipeline<'a>>> {
        let bound = self.bind(frame, UNIT, variant, &material.pages, WINDINGS[0])?;
        Ok(bound.inspect(|_| frame.commands.bind_indices(&character.buffer)))
    }

    /// Binds all but the indices.
    pub(crate) fn bind(
        &mut self,
        frame: &mut Frame,
        vertex: Shader,
        variant: &Variant,
        textures: &DescriptorSet,
        winding: FrontFace,
    ) -> Result<Option<Pipeline<'a>>> {
        let SurfacePass { geometry, stage, resources, .. } = self.pass;
        let Some(pipeline) = self.pass.pipeline(frame, vertex, variant)? else { return Ok(None) };
        // Everything casts from both sides, since a wall or a cape often has only one.
        let is_two_sided = variant.double_sided || stage == Stage::Shadow;
        let cull = if is_two_sided { CullModeFlags::NONE } else { CullModeFlags::BACK };
        frame.commands.bind_graphics(pipeline, cull, winding);
        let shaders = &frame.scene.shaders;
        let shader = shaders.material(variant.game_shader);
        if self.bound.replace((pipeline.layout, shader)) != Some((pipeline.layout, shader)) {
            let inputs = shader.map(|index| geometry.game.inputs_of(shaders, index));
            let [a, b, c] =
                OPTIONAL_BLOCKS.map(|name| Renamed { name, buffer: geometry.objects.visible });
            frame.bind_resources(pipeline, &[&inputs, geometry, &resources, &a, &b, &c])?;
        }
        frame.commands.bind_material(pipeline, textures);
        Ok(Some(pipeline))
    }
}
