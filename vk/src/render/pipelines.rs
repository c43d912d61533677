//! Every pipeline that a frame uses. They are made ahead, so that a new material causes no hitch.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;

use ash::vk;

use super::RenderOptions;
use super::resources::{DEPTH_FORMAT, RADIANCE_FORMAT, SHADOW_FORMAT};
use crate::error::Result;
use crate::gpu::Device;
use crate::gpu::descriptors::SetLayout;
use crate::gpu::pipeline::{Depth, Graphics, Pipeline, PipelineLayout, shader};
use crate::scene::bins::{Alpha, BinKey, Bins, Textures};

const SCREEN: Graphics = Graphics {
    vertex: shader!("screen.vert"),
    fragment: None,
    constants: &[],
    color: None,
    depth: Depth::None,
    blend: false,
    samples: vk::SampleCountFlags::TYPE_1,
};

pub(super) struct Pipelines {
    pub(super) layout: PipelineLayout,
    pub(super) cull_count: Pipeline,
    pub(super) cull_compact: Pipeline,
    pub(super) cull_scatter: Pipeline,
    pub(super) sky: Pipeline,
    opaque_caster: Pipeline,
    cutout_casters: BTreeMap<Textures, Pipeline>,
    forward: BTreeMap<(Alpha, Textures), Pipeline>,
    /// For each format of target that has been drawn to.
    pub(super) tone_map: BTreeMap<vk::Format, Pipeline>,
    _pages: SetLayout,
}

impl Pipelines {
    pub(super) fn new(
        device: &Arc<Device>,
        frame_set: &SetLayout,
        options: &RenderOptions,
    ) -> Result<Self> {
        let pages = Bins::set_layout(device)?;
        let layout = PipelineLayout::new(device, &[frame_set, &pages])?;
        let lit = Graphics { color: Some(RADIANCE_FORMAT), samples: options.samples(), ..SCREEN };
        let caster = Graphics { depth: Depth::Shadow(SHADOW_FORMAT), ..SCREEN };

        let (mut forward, mut cutout_casters) = (BTreeMap::new(), BTreeMap::new());
        for textures in [Textures::None, Textures::BaseColorOnly, Textures::Any] {
            for alpha in [Alpha::Opaque, Alpha::Mask, Alpha::Blend] {
                let (vertex, constants) =
                    (shader!("surface.vert"), &[textures as u32, alpha as u32]);
                let blend = alpha == Alpha::Blend;
                let depth =
                    if blend { Depth::TestOnly(DEPTH_FORMAT) } else { Depth::Write(DEPTH_FORMAT) };
                let fragment = Some(shader!("forward.frag"));
                let pipeline = layout.graphics(Graphics {
                    vertex,
                    fragment,
                    constants,
                    depth,
                    blend,
                    ..lit
                })?;
                forward.insert((alpha, textures), pipeline);
                if alpha == Alpha::Mask {
                    let fragment = Some(shader!("cutout.frag"));
                    cutout_casters.insert(
                        textures,
                        layout.graphics(Graphics { vertex, fragment, constants, ..caster })?,
                    );
                }
            }
        }
        let clear_unused = !device.adapter.indirect_count;
        let sky = Graphics {
            fragment: Some(shader!("sky.frag")),
            depth: Depth::TestOnly(DEPTH_FORMAT),
            ..lit
        };
        Ok(Self {
            cull_count: layout.compute(shader!("cull_count.comp"), &[])?,
            cull_compact: layout.compute(shader!("cull_compact.comp"), &[clear_unused.into()])?,
            cull_scatter: layout.compute(shader!("cull_scatter.comp"), &[])?,
            sky: layout.graphics(sky)?,
            opaque_caster: layout.graphics(Graphics { vertex: shader!("depth.vert"), ..caster })?,
            cutout_casters,
            forward,
            tone_map: BTreeMap::new(),
            layout,
            _pages: pages,
        })
    }

    pub(super) fn forward(&self, bin: &BinKey) -> &Pipeline {
        &self.forward[&(bin.alpha, bin.textures)]
    }

    /// What draws a bin into a shadow map. Blended surfaces cast no shadow.
    pub(super) fn caster(&self, bin: &BinKey) -> Option<&Pipeline> {
        match bin.alpha {
            Alpha::Opaque => Some(&self.opaque_caster),
            Alpha::Mask => Some(&self.cutout_casters[&bin.textures]),
            Alpha::Blend => None,
        }
    }

    pub(super) fn prepare_tone_map(&mut self, target: vk::Format) -> Result<()> {
        if let Entry::Vacant(entry) = self.tone_map.entry(target) {
            let encode_srgb = !crate::target::SRGB_FORMATS.contains(&target);
            entry.insert(self.layout.graphics(Graphics {
                fragment: Some(shader!("tone_map.frag")),
                constants: &[encode_srgb.into()],
                color: Some(target),
                ..SCREEN
            })?);
        }
        Ok(())
    }
}
