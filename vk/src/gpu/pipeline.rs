//! Pipelines, from the SPIR-V that the build script embeds.

use std::io::Cursor;
use std::sync::Arc;

use ash::vk;

use super::descriptors::SetLayout;
use super::{Device, Owned};
use crate::error::Result;

/// The SPIR-V of a file in `shaders/`.
macro_rules! shader {
    ($name:literal) => {
        include_bytes!(concat!(env!("CARGO_MANIFEST_DIR"), "/spirv/", $name, ".spv")).as_slice()
    };
}
pub(crate) use shader;

pub(crate) type Pipeline = Owned<vk::Pipeline>;

/// What a graphics pipeline does with depth, which is reversed: nearer is greater.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Depth {
    None,
    Write(vk::Format),
    TestOnly(vk::Format),
    /// Writes, and flattens what is before the near plane onto it, so that it still casts a shadow.
    Shadow(vk::Format),
    /// Tests, and flattens what is beyond the near and far planes onto them.
    Volume(vk::Format),
}

/// How a graphics pipeline's colour joins what is there.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Blend {
    Replace,
    /// By its alpha, which also dims the alpha beneath.
    Over,
    Add,
    Max,
}

impl Blend {
    fn state(self) -> vk::PipelineColorBlendAttachmentState {
        use vk::BlendFactor as Factor;
        let (color, alpha, beneath) = match self {
            Self::Over => (Factor::SRC_ALPHA, Factor::ZERO, Factor::ONE_MINUS_SRC_ALPHA),
            _ => (Factor::ONE, Factor::ONE, Factor::ONE),
        };
        vk::PipelineColorBlendAttachmentState::default()
            .color_write_mask(vk::ColorComponentFlags::RGBA)
            .blend_enable(self != Self::Replace)
            .color_blend_op(if self == Self::Max { vk::BlendOp::MAX } else { vk::BlendOp::ADD })
            .src_color_blend_factor(color)
            .src_alpha_blend_factor(alpha)
            .dst_color_blend_factor(beneath)
            .dst_alpha_blend_factor(beneath)
    }
}

/// A graphics pipeline with pulled vertices. The viewport, culling and winding are set when drawing.
#[derive(Clone, Copy)]
pub(crate) struct Graphics<'a> {
    pub(crate) vertex: &'a [u8],
    pub(crate) fragment: Option<&'a [u8]>,
    /// Specialization constants, numbered from zero.
    pub(crate) constants: &'a [u32],
    pub(crate) colors: &'a [vk::Format],
    pub(crate) depth: Depth,
    pub(crate) blend: Blend,
    pub(crate) samples: vk::SampleCountFlags,
}

/// The layout that pipelines share: descriptor sets, and push constants.
pub(crate) struct PipelineLayout(pub(crate) Owned<vk::PipelineLayout>);

impl PipelineLayout {
    pub(crate) const PUSH_STAGES: vk::ShaderStageFlags = vk::ShaderStageFlags::from_raw(
        vk::ShaderStageFlags::VERTEX.as_raw() | vk::ShaderStageFlags::COMPUTE.as_raw(),
    );

    pub(crate) fn new(device: &Arc<Device>, sets: &[&SetLayout]) -> Result<Self> {
        let sets: Vec<_> = sets.iter().map(|set| set.owned.raw).collect();
        let push = [vk::PushConstantRange::default()
            .stage_flags(Self::PUSH_STAGES)
            .size(size_of::<crate::records::DrawRecord>() as u32)];
        let info =
            vk::PipelineLayoutCreateInfo::default().set_layouts(&sets).push_constant_ranges(&push);
        // SAFETY: `info` is complete.
        Owned::new(device, |raw| unsafe { raw.create_pipeline_layout(&info, None) }).map(Self)
    }

    pub(crate) fn compute(&self, code: &[u8], constants: &[u32]) -> Result<Pipeline> {
        let (module, entries) = (self.module(code)?, entries(constants));
        let constants = specialization(&entries, constants);
        let info = vk::ComputePipelineCreateInfo::default()
            .stage(stage(vk::ShaderStageFlags::COMPUTE, &module, &constants))
            .layout(self.0.raw);
        Owned::new(&self.0.device, |raw| {
            let cache = self.0.device.cache.read();
            // SAFETY: all that `info` points to is alive.
            let made = unsafe { raw.create_compute_pipelines(*cache, &[info], None) };
            made.map(|pipelines| pipelines[0]).map_err(|(_, result)| result)
        })
    }

    pub(crate) fn graphics(&self, graphics: Graphics) -> Result<Pipeline> {
        let Graphics { vertex, fragment, constants, colors, depth, blend, samples } = graphics;
        let (vertex, fragment) =
            (self.module(vertex)?, fragment.map(|code| self.module(code)).transpose()?);
        let entries = entries(constants);
        let constants = specialization(&entries, constants);
        let mut stages = vec![stage(vk::ShaderStageFlags::VERTEX, &vertex, &constants)];
        stages.extend(
            fragment.iter().map(|module| stage(vk::ShaderStageFlags::FRAGMENT, module, &constants)),
        );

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
            .layout(self.0.raw)
            .push_next(&mut formats);
        Owned::new(&self.0.device, |raw| {
            let cache = self.0.device.cache.read();
            // SAFETY: all that `info` points to is alive.
            let made = unsafe { raw.create_graphics_pipelines(*cache, &[info], None) };
            made.map(|pipelines| pipelines[0]).map_err(|(_, result)| result)
        })
    }

    fn module(&self, code: &[u8]) -> Result<Owned<vk::ShaderModule>> {
        let words =
            ash::util::read_spv(&mut Cursor::new(code)).expect("the shader compiler wrote SPIR-V");
        let info = vk::ShaderModuleCreateInfo::default().code(&words);
        // SAFETY: the code is the compiler's output.
        Owned::new(&self.0.device, |raw| unsafe { raw.create_shader_module(&info, None) })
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
    module: &Owned<vk::ShaderModule>,
    constants: &'a vk::SpecializationInfo,
) -> vk::PipelineShaderStageCreateInfo<'a> {
    vk::PipelineShaderStageCreateInfo::default()
        .stage(stage)
        .module(module.raw)
        .name(c"main")
        .specialization_info(constants)
}
