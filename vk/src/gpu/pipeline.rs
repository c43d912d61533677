//! The state of a graphics pipeline, and the making of pipelines.

use std::sync::Arc;

use ash::vk::{self, ShaderStageFlags};
use parking_lot::Mutex;

use super::descriptors::SetLayout;
use super::name::Name;
use super::shader::{Interface, ShaderRef};
use super::{Device, Owned};
use crate::error::Result;

/// The size of push constants that every device allows.
const PUSH_BYTES: u32 = 128;

/// What a graphics pipeline does with depth, which is reversed: nearer is greater.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Depth {
    None,
    Write(vk::Format),
    TestOnly(vk::Format),
    /// Tests and writes depth. Geometry in front of the near plane is clamped to it, so that it
    /// still casts a shadow.
    Shadow(vk::Format),
    /// Tests depth without writing it. Geometry beyond the near and far planes is clamped to them.
    Volume(vk::Format),
}

/// How a graphics pipeline's colour is combined with the colour in the attachment.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Blend {
    Replace,
    /// Alpha blending. The attachment's own alpha is only scaled by one minus the source's alpha.
    Over,
    /// Alpha blending of a colour that has been multiplied by its alpha. An opaque attachment stays so.
    Premultiplied,
    Add,
    Max,
}

impl Blend {
    fn state(self) -> vk::PipelineColorBlendAttachmentState {
        use vk::BlendFactor as Factor;
        let (color, alpha, destination) = match self {
            Self::Over => (Factor::SRC_ALPHA, Factor::ZERO, Factor::ONE_MINUS_SRC_ALPHA),
            Self::Premultiplied => (Factor::ONE, Factor::ONE, Factor::ONE_MINUS_SRC_ALPHA),
            _ => (Factor::ONE, Factor::ONE, Factor::ONE),
        };
        vk::PipelineColorBlendAttachmentState::default()
            .color_write_mask(vk::ColorComponentFlags::RGBA)
            .blend_enable(self != Self::Replace)
            .color_blend_op(if self == Self::Max { vk::BlendOp::MAX } else { vk::BlendOp::ADD })
            .src_color_blend_factor(color)
            .src_alpha_blend_factor(alpha)
            .dst_color_blend_factor(destination)
            .dst_alpha_blend_factor(destination)
    }
}

/// A graphics pipeline with pulled vertices. The viewport, culling and winding are set when
/// drawing.
#[derive(Clone, Copy)]
pub(crate) struct Graphics<'a> {
    pub(crate) vertex: ShaderRef<'a>,
    pub(crate) fragment: Option<ShaderRef<'a>>,
    /// Specialization constants, numbered from zero.
    pub(crate) constants: &'a [u32],
    pub(crate) colors: &'a [vk::Format],
    pub(crate) depth: Depth,
    pub(crate) blend: Blend,
    pub(crate) samples: vk::SampleCountFlags,
}

/// All that tells the pipelines of one [`Program`] apart.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Settings<'a> {
    pub(super) constants: &'a [u32],
    pub(super) colors: &'a [vk::Format],
    /// `None` for a compute pipeline.
    pub(super) state: Option<GraphicsState>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct GraphicsState {
    pub(super) depth: Depth,
    pub(super) blend: Blend,
    pub(super) samples: vk::SampleCountFlags,
}

/// Identifies a [`Program`] by its shaders.
pub(super) type ProgramKey = [Option<Name>; 2];

/// A compute shader, or a vertex and a fragment shader, with the layout that their pipelines share.
pub(super) struct Program {
    pub(super) key: ProgramKey,
    /// The names of its shaders.
    pub(super) name: String,
    stages: Vec<(ShaderStageFlags, Vec<u32>)>,
    /// The module of each stage, once a pipeline has needed it.
    modules: Mutex<Vec<Owned<vk::ShaderModule>>>,
    pub(super) interface: Interface,
    /// The layout of set 0.
    pub(super) set_layout: SetLayout,
    pub(super) layout: Owned<vk::PipelineLayout>,
    _material_layout: Option<SetLayout>,
}

impl Program {
    pub(super) fn key_of(shaders: &[(ShaderStageFlags, ShaderRef)]) -> ProgramKey {
        [0, 1].map(|stage| shaders.get(stage).map(|(_, shader)| shader.key))
    }

    pub(super) fn new(
        device: &Arc<Device>,
        shaders: &[(ShaderStageFlags, ShaderRef)],
    ) -> Result<Self> {
        let name = Vec::from_iter(shaders.iter().map(|(_, shader)| shader.name)).join(" + ");
        let mut interface = Interface::default();
        let link = |&(stage, shader)| (stage, interface.link(stage, shader));
        let stages = shaders.iter().map(link).collect();

        let bindings = interface.bindings.iter().map(|binding| (binding.kind, binding.stages));
        let set_layout = SetLayout::new(device, &name, bindings)?;
        let material = (interface.material_textures > 0)
            .then(|| SetLayout::material(device, interface.material_textures))
            .transpose()?;
        let sets =
            Vec::from_iter([&set_layout].into_iter().chain(&material).map(|it| it.owned.raw));
        let push = (!interface.push_stages.is_empty()).then(|| {
            vk::PushConstantRange::default().stage_flags(interface.push_stages).size(PUSH_BYTES)
        });
        let info = vk::PipelineLayoutCreateInfo::default()
            .set_layouts(&sets)
            .push_constant_ranges(push.as_slice());
        // SAFETY: `info` is complete.
        let layout =
            Owned::new(device, &name, |raw| unsafe { raw.create_pipeline_layout(&info, None) })?;
        let (key, modules, _material_layout) = (Self::key_of(shaders), Mutex::default(), material);
        Ok(Self { key, name, stages, modules, interface, set_layout, layout, _material_layout })
    }

    /// Has the driver compile a pipeline, which may take long. Many threads may do so at once.
    pub(super) fn compile(&self, settings: Settings) -> Result<Owned<vk::Pipeline>> {
        let _span = tracing::info_span!("compile pipeline", shaders = self.name).entered();
        match settings.state {
            Some(state) => self.graphics_pipeline(settings, state),
            None => self.compute_pipeline(settings.constants),
        }
    }

    fn compute_pipeline(&self, constants: &[u32]) -> Result<Owned<vk::Pipeline>> {
        let (device, name) = (&self.layout.device, format!("{} {constants:?}", self.name));
        let (modules, entries) = (self.modules()?, entries(constants));
        let constants = specialization(&entries, constants);
        let info = vk::ComputePipelineCreateInfo::default()
            .stage(stage(ShaderStageFlags::COMPUTE, modules[0], &constants))
            .layout(self.layout.raw);
        Owned::new(device, &name, |raw| {
            let cache = device.cache.read();
            // SAFETY: all that `info` points to is alive.
            let made = unsafe { raw.create_compute_pipelines(*cache, &[info], None) };
            made.map(|pipelines| pipelines[0]).map_err(|(_, result)| result)
        })
    }

    fn graphics_pipeline(
        &self,
        settings: Settings,
        state: GraphicsState,
    ) -> Result<Owned<vk::Pipeline>> {
        let Settings { constants, colors, .. } = settings;
        let GraphicsState { depth, blend, samples } = state;
        let (device, name) = (&self.layout.device, format!("{} {constants:?}", self.name));
        let (modules, entries) = (self.modules()?, entries(constants));
        let constants = specialization(&entries, constants);
        let stages = self.stages.iter().zip(modules);
        let stages = Vec::from_iter(stages.map(|((kind, _), it)| stage(*kind, it, &constants)));

        let no_inputs = vk::PipelineVertexInputStateCreateInfo::default();
        let triangles = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        let viewport =
            vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
        let raster = vk::PipelineRasterizationStateCreateInfo::default()
            .line_width(1.0)
            .depth_clamp_enable(matches!(depth, Depth::Shadow(_) | Depth::Volume(_)));
        let multisample =
            vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(samples);
        let depth_test = vk::PipelineDepthStencilStateCreateInfo::default()
            .depth_test_enable(depth != Depth::None)
            .depth_write_enable(matches!(depth, Depth::Write(_) | Depth::Shadow(_)))
            .depth_compare_op(vk::CompareOp::GREATER_OR_EQUAL);
        let attachments = vec![blend.state(); colors.len()];
        let blending = vk::PipelineColorBlendStateCreateInfo::default().attachments(&attachments);
        use vk::DynamicState as State;
        let dynamic = [State::VIEWPORT, State::SCISSOR, State::CULL_MODE, State::FRONT_FACE];
        let dynamic = vk::PipelineDynamicStateCreateInfo::default().dynamic_states(&dynamic);
        let mut formats =
            vk::PipelineRenderingCreateInfo::default().color_attachment_formats(colors);
        if let Depth::Write(format)
        | Depth::TestOnly(format)
        | Depth::Shadow(format)
        | Depth::Volume(format) = depth
        {
            formats = formats.depth_attachment_format(format);
        }
        let info = vk::GraphicsPipelineCreateInfo::default()
            .stages(&stages)
            .vertex_input_state(&no_inputs)
            .input_assembly_state(&triangles)
            .viewport_state(&viewport)
            .rasterization_state(&raster)
            .multisample_state(&multisample)
            .depth_stencil_state(&depth_test)
            .color_blend_state(&blending)
            .dynamic_state(&dynamic)
            .layout(self.layout.raw)
            .push_next(&mut formats);
        Owned::new(device, &name, |raw| {
            let cache = device.cache.read();
            // SAFETY: all that `info` points to is alive.
            let made = unsafe { raw.create_graphics_pipelines(*cache, &[info], None) };
            made.map(|pipelines| pipelines[0]).map_err(|(_, result)| result)
        })
    }

    fn modules(&self) -> Result<Vec<vk::ShaderModule>> {
        let mut modules = self.modules.lock();
        for (_, words) in &self.stages[modules.len()..] {
            let info = vk::ShaderModuleCreateInfo::default().code(words);
            // SAFETY: the code is the compiler's output, with other binding numbers.
            let create = |raw: &ash::Device| unsafe { raw.create_shader_module(&info, None) };
            modules.push(Owned::new(&self.layout.device, &self.name, create)?);
        }
        Ok(modules.iter().map(|module| module.raw).collect())
    }
}

fn entries(constants: &[u32]) -> Vec<vk::SpecializationMapEntry> {
    let entry =
        |constant_id| vk::SpecializationMapEntry { constant_id, offset: 4 * constant_id, size: 4 };
    (0..constants.len() as u32).map(entry).collect()
}

fn specialization<'a>(
    entries: &'a [vk::SpecializationMapEntry],
    constants: &'a [u32],
) -> vk::SpecializationInfo<'a> {
    vk::SpecializationInfo::default().map_entries(entries).data(bytemuck::cast_slice(constants))
}

fn stage<'a>(
    stage: vk::ShaderStageFlags,
    module: vk::ShaderModule,
    constants: &'a vk::SpecializationInfo,
) -> vk::PipelineShaderStageCreateInfo<'a> {
    vk::PipelineShaderStageCreateInfo::default()
        .stage(stage)
        .module(module)
        .name(c"main")
        .specialization_info(constants)
}
