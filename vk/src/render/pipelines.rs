//! Every pipeline that a frame uses. They are made ahead, so that a new material causes no hitch.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;

use ash::vk;

use super::resources::{DEPTH_FORMAT, MASK_FORMAT, RADIANCE_FORMAT, SHADOW_FORMAT};
use super::{RenderOptions, Shadows};
use crate::crowd::GpuCrowd;
use crate::error::Result;
use crate::gpu::Device;
use crate::gpu::descriptors::SetLayout;
use crate::gpu::pipeline::{Blend, Depth, Graphics, Pipeline, PipelineLayout, shader};
use crate::scene::bins::{Alpha, Bins, Textures, Variant};

const SCREEN: Graphics = Graphics {
    vertex: shader!("screen.vert"),
    fragment: None,
    constants: &[],
    color: None,
    depth: Depth::None,
    blend: Blend::Replace,
    samples: vk::SampleCountFlags::TYPE_1,
};

/// What a vertex shader makes. The numbers are those of `variant.glsl`.
enum Shape {
    Surface,
    DepthOnly,
    ShadowVolume,
}

/// One vertex shader's pipelines for every kind of material. Each comes with the faces to cull.
pub(super) struct MeshPipelines {
    opaque_caster: Pipeline,
    cutout_casters: BTreeMap<Textures, Pipeline>,
    lit: BTreeMap<(Alpha, Textures), Pipeline>,
}

impl MeshPipelines {
    fn new(layout: &PipelineLayout, vertex: &[u8], samples: vk::SampleCountFlags) -> Result<Self> {
        let caster = Graphics { vertex, depth: Depth::Shadow(SHADOW_FORMAT), ..SCREEN };
        let (mut lit, mut cutout_casters) = (BTreeMap::new(), BTreeMap::new());
        for textures in [Textures::None, Textures::BaseColorOnly, Textures::Any] {
            for alpha in [Alpha::Opaque, Alpha::Mask, Alpha::Blend] {
                let constants = &[textures as u32, alpha as u32, Shape::Surface as u32];
                let (blend, depth) = match alpha {
                    Alpha::Blend => (Blend::Over, Depth::TestOnly(DEPTH_FORMAT)),
                    _ => (Blend::Replace, Depth::Write(DEPTH_FORMAT)),
                };
                let (fragment, color) = (Some(shader!("forward.frag")), Some(RADIANCE_FORMAT));
                let graphics =
                    Graphics { vertex, fragment, constants, color, depth, blend, samples };
                lit.insert((alpha, textures), layout.graphics(graphics)?);
                if alpha == Alpha::Mask {
                    let graphics =
                        Graphics { fragment: Some(shader!("cutout.frag")), constants, ..caster };
                    cutout_casters.insert(textures, layout.graphics(graphics)?);
                }
            }
        }
        let constants = &[0, 0, Shape::DepthOnly as u32];
        Ok(Self {
            opaque_caster: layout.graphics(Graphics { constants, ..caster })?,
            cutout_casters,
            lit,
        })
    }

    pub(super) fn lit(&self, variant: Variant) -> (&Pipeline, vk::CullModeFlags) {
        let cull =
            if variant.double_sided { vk::CullModeFlags::NONE } else { vk::CullModeFlags::BACK };
        (&self.lit[&(variant.alpha, variant.textures)], cull)
    }

    /// What draws into a shadow map. Blended surfaces cast no shadow, and the others cast from both
    /// sides, since a wall or a cape often has only one.
    pub(super) fn caster(&self, variant: Variant) -> Option<(&Pipeline, vk::CullModeFlags)> {
        let pipeline = match variant.alpha {
            Alpha::Opaque => &self.opaque_caster,
            Alpha::Mask => &self.cutout_casters[&variant.textures],
            Alpha::Blend => return None,
        };
        Some((pipeline, vk::CullModeFlags::NONE))
    }
}

pub(super) struct CrowdPipelines {
    pub(super) pose: Pipeline,
    pub(super) commands: Pipeline,
    pub(super) scatter: Pipeline,
    pub(super) bodies: MeshPipelines,
    pub(super) shadow_volumes: Pipeline,
}

impl CrowdPipelines {
    fn new(layout: &PipelineLayout, samples: vk::SampleCountFlags) -> Result<Self> {
        let vertex = shader!("unit.vert");
        Ok(Self {
            pose: layout.compute(shader!("unit_pose.comp"), &[])?,
            commands: layout.compute(shader!("unit_commands.comp"), &[])?,
            scatter: layout.compute(shader!("unit_scatter.comp"), &[])?,
            bodies: MeshPipelines::new(layout, vertex, samples)?,
            shadow_volumes: layout.graphics(Graphics {
                vertex,
                fragment: Some(shader!("shadow_mask.frag")),
                constants: &[0, 0, Shape::ShadowVolume as u32],
                color: Some(MASK_FORMAT),
                depth: Depth::Volume(DEPTH_FORMAT),
                blend: Blend::Max,
                ..SCREEN
            })?,
        })
    }
}

pub(super) struct Pipelines {
    pub(super) layout: PipelineLayout,
    pub(super) cull_count: Pipeline,
    pub(super) cull_compact: Pipeline,
    pub(super) cull_scatter: Pipeline,
    pub(super) sky: Pipeline,
    pub(super) objects: MeshPipelines,
    /// From the first frame with a unit.
    pub(super) crowd: Option<CrowdPipelines>,
    /// For each format of target that has been drawn to.
    pub(super) tone_map: BTreeMap<vk::Format, Pipeline>,
    options: RenderOptions,
    _sets: [SetLayout; 2],
}

impl Pipelines {
    pub(super) fn new(
        device: &Arc<Device>,
        frame_set: &SetLayout,
        options: &RenderOptions,
    ) -> Result<Self> {
        let sets = [Bins::set_layout(device)?, GpuCrowd::set_layout(device)?];
        let layout = PipelineLayout::new(device, &[frame_set, &sets[0], &sets[1]])?;
        let clear_unused = !device.adapter.indirect_count;
        let sky = Graphics {
            fragment: Some(shader!("sky.frag")),
            color: Some(RADIANCE_FORMAT),
            depth: Depth::TestOnly(DEPTH_FORMAT),
            samples: options.samples(),
            ..SCREEN
        };
        Ok(Self {
            cull_count: layout.compute(shader!("cull_count.comp"), &[])?,
            cull_compact: layout.compute(shader!("cull_compact.comp"), &[clear_unused.into()])?,
            cull_scatter: layout.compute(shader!("cull_scatter.comp"), &[])?,
            sky: layout.graphics(sky)?,
            objects: MeshPipelines::new(&layout, shader!("object.vert"), options.samples())?,
            crowd: None,
            tone_map: BTreeMap::new(),
            layout,
            options: *options,
            _sets: sets,
        })
    }

    /// Makes what a frame needs and no frame has needed before.
    pub(super) fn prepare(&mut self, target: vk::Format, has_units: bool) -> Result<()> {
        if has_units && self.crowd.is_none() {
            self.crowd = Some(CrowdPipelines::new(&self.layout, self.options.samples())?);
        }
        if let Entry::Vacant(entry) = self.tone_map.entry(target) {
            let encode_srgb = !crate::target::SRGB_FORMATS.contains(&target);
            entry.insert(self.layout.graphics(Graphics {
                fragment: Some(shader!("tone_map.frag")),
                constants: &[encode_srgb.into(), (self.options.shadows == Shadows::Screen).into()],
                color: Some(target),
                ..SCREEN
            })?);
        }
        Ok(())
    }
}
