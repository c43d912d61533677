//! The pipelines, each made before the first frame that needs it and then kept.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;

use ash::vk::{self, SampleCountFlags as Samples};

use super::Inspect;
use super::surfaces::*;
use super::technique::{Stage, Technique};
use crate::crowd::GpuCrowd;
use crate::error::Result;
use crate::gpu::Device;
use crate::gpu::descriptors::SetLayout;
use crate::gpu::pipeline::{Blend, Depth, Graphics, Pipeline, PipelineLayout, shader};
use crate::lights::SceneLights;
use crate::scene::bins::Bins;
use crate::scene::variant::Alpha;
use crate::target::Output;

const SCREEN: Graphics = Graphics {
    vertex: shader!("screen.vert"),
    fragment: None,
    constants: &[],
    colors: &[RADIANCE_FORMAT],
    depth: Depth::None,
    blend: Blend::Replace,
    samples: Samples::TYPE_1,
};

/// Where a surface's vertices come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Geometry {
    Object,
    Unit,
    PosedUnit,
}

/// What a vertex shader makes. The numbers are those of `variant.glsl`.
enum Shape {
    Surface,
    DepthOnly,
    ShadowVolume,
}

/// The name of a pipeline. A number in it is its `WITH_` bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Program {
    CountObjects(usize),
    CompactObjects,
    ScatterObjects,
    PoseUnits(usize),
    CommandUnits,
    ScatterUnits,
    Pyramid { is_multisampled: bool },
    LateObjects,
    LateUnits,
    GatherObjects { lists: bool },
    GatherUnits { lists: bool },
    SortBlended,
    CommandBlended,
    Clusters,
    Surface(Geometry, Technique),
    Sky,
    DeferredLight(usize),
    PrePassLight(usize),
    ShadowVolumes,
    PickUnits,
    Inspect(Inspect, usize),
    ToneMap { output: Output, is_masked: bool },
    CopyDepth(vk::Format, Samples),
}

pub(super) struct Pipelines {
    pub(super) layout: PipelineLayout,
    /// With the samples of the picture that each was made for.
    made: BTreeMap<(Samples, Program), Pipeline>,
    samples: Samples,
    _sets: [SetLayout; 3],
}

impl Pipelines {
    pub(super) fn new(device: &Arc<Device>, frame_set: &SetLayout) -> Result<Self> {
        let sets = [
            Bins::set_layout(device)?,
            GpuCrowd::set_layout(device)?,
            SceneLights::set_layout(device)?,
        ];
        let layout = PipelineLayout::new(device, &[frame_set, &sets[0], &sets[1], &sets[2]])?;
        Ok(Self { layout, made: BTreeMap::new(), samples: Samples::TYPE_1, _sets: sets })
    }

    pub(super) fn prepare(
        &mut self,
        samples: Samples,
        programs: impl IntoIterator<Item = Program>,
    ) -> Result<()> {
        self.samples = samples;
        for program in programs {
            let key = self.key(program);
            if let Entry::Vacant(entry) = self.made.entry(key) {
                entry.insert(make(&self.layout, program, key.0)?);
            }
        }
        Ok(())
    }

    pub(super) fn get(&self, program: Program) -> &Pipeline {
        self.made.get(&self.key(program)).expect("a frame prepares its programs")
    }

    fn key(&self, program: Program) -> (Samples, Program) {
        match program {
            Program::Sky | Program::Surface(_, Technique { stage: Stage::Forward, .. }) => {
                (self.samples, program)
            }
            _ => (Samples::TYPE_1, program),
        }
    }
}

fn make(layout: &PipelineLayout, program: Program, samples: Samples) -> Result<Pipeline> {
    let compute = |code, features: usize, switch: bool| {
        layout.compute(code, &[features as u32, switch.into()])
    };
    let screen = |code, constants: &[u32], graphics: Graphics| {
        layout.graphics(Graphics { fragment: Some(code), constants, ..graphics })
    };
    match program {
        Program::CountObjects(features) => compute(shader!("cull_count.comp"), features, false),
        Program::CompactObjects => {
            compute(shader!("cull_compact.comp"), 0, !layout.0.device.adapter.indirect_count)
        }
        Program::ScatterObjects => compute(shader!("cull_scatter.comp"), 0, false),
        Program::PoseUnits(features) => compute(shader!("unit_pose.comp"), features, false),
        Program::CommandUnits => compute(shader!("unit_commands.comp"), 0, false),
        Program::ScatterUnits => compute(shader!("unit_scatter.comp"), 0, false),
        Program::Pyramid { is_multisampled: false } => compute(shader!("pyramid.comp"), 0, false),
        Program::Pyramid { is_multisampled: true } => {
            compute(shader!("pyramid_msaa.comp"), 0, false)
        }
        Program::LateObjects => compute(shader!("late_objects.comp"), 0, false),
        Program::LateUnits => compute(shader!("late_units.comp"), 0, false),
        Program::GatherObjects { lists } => compute(shader!("blend_objects.comp"), 0, lists),
        Program::GatherUnits { lists } => compute(shader!("blend_units.comp"), 0, lists),
        Program::SortBlended => compute(shader!("blend_sort.comp"), 0, false),
        Program::CommandBlended => compute(shader!("blend_commands.comp"), 0, false),
        Program::Clusters => compute(shader!("light_clusters.comp"), 0, false),
        Program::Surface(geometry, technique) => surface(layout, geometry, technique, samples),
        Program::Sky => {
            let depth = Depth::TestOnly(DEPTH_FORMAT);
            screen(shader!("sky.frag"), &[], Graphics { depth, samples, ..SCREEN })
        }
        Program::DeferredLight(features) => {
            let graphics = Graphics { blend: Blend::Add, ..SCREEN };
            screen(shader!("deferred_light.frag"), &[features as u32], graphics)
        }
        Program::PrePassLight(features) => {
            let graphics = Graphics { colors: &LIGHT_BUFFER_FORMATS, ..SCREEN };
            screen(shader!("prepass_light.frag"), &[features as u32], graphics)
        }
        Program::ShadowVolumes => layout.graphics(Graphics {
            vertex: shader!("unit.vert"),
            fragment: Some(shader!("shadow_mask.frag")),
            constants: &[0, 0, 0, Shape::ShadowVolume as u32],
            colors: &[MASK_FORMAT],
            depth: Depth::Volume(DEPTH_FORMAT),
            blend: Blend::Max,
            samples,
        }),
        Program::PickUnits => compute(shader!("pick_units.comp"), 0, false),
        Program::Inspect(shown, features) => {
            let graphics = Graphics { blend: Blend::Over, ..SCREEN };
            screen(shader!("inspect.frag"), &[features as u32, shown as u32], graphics)
        }
        Program::ToneMap { output, is_masked } => {
            let constants = [0, output.encodes().into(), is_masked.into(), output.tone_map.into()];
            let (colors, samples) = (&[output.format], output.samples);
            screen(shader!("tone_map.frag"), &constants, Graphics { colors, samples, ..SCREEN })
        }
        Program::CopyDepth(format, samples) => {
            let graphics = Graphics { colors: &[], depth: Depth::Write(format), samples, ..SCREEN };
            screen(shader!("copy_depth.frag"), &[], graphics)
        }
    }
}

fn surface(
    layout: &PipelineLayout,
    geometry: Geometry,
    Technique { stage, alpha, textures, tier, features }: Technique,
    samples: Samples,
) -> Result<Pipeline> {
    let vertex = match geometry {
        Geometry::Object => shader!("object.vert"),
        Geometry::Unit => shader!("unit.vert"),
        Geometry::PosedUnit => shader!("posed.vert"),
    };
    let (fragment, colors): (_, &[_]) = match stage {
        Stage::Shadow => ((alpha == Alpha::Mask).then_some(shader!("cutout.frag")), &[]),
        Stage::GBuffer => (Some(shader!("gbuffer.frag")), &G_BUFFER_FORMATS),
        Stage::Normals => (Some(shader!("prepass_normals.frag")), &G_BUFFER_FORMATS[2..]),
        Stage::Materials => (Some(shader!("prepass_materials.frag")), &[RADIANCE_FORMAT]),
        Stage::Forward => (Some(shader!("forward.frag")), &[RADIANCE_FORMAT]),
        Stage::Pick => (Some(shader!("pick.frag")), &[ID_FORMAT]),
    };
    let (blend, depth) = match (stage, alpha) {
        (Stage::Shadow, _) => (Blend::Replace, Depth::Shadow(SHADOW_FORMAT)),
        (Stage::Materials, _) => (Blend::Replace, Depth::TestOnly(DEPTH_FORMAT)),
        (Stage::Forward, Alpha::Blend) => (Blend::Over, Depth::TestOnly(DEPTH_FORMAT)),
        _ => (Blend::Replace, Depth::Write(DEPTH_FORMAT)),
    };
    let shape = if fragment.is_some() { Shape::Surface } else { Shape::DepthOnly };
    let constants = &[features as u32, textures as u32, alpha as u32, shape as u32, tier as u32];
    layout.graphics(Graphics { vertex, fragment, constants, colors, depth, blend, samples })
}
