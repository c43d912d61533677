//! Descriptor sets, which are written once and replaced whole, and samplers.

use std::sync::Arc;

use ash::vk;

use super::memory::{Buffer, Image};
use super::{Device, Owned};
use crate::error::Result;

/// The kinds of a set's bindings, which are numbered from zero and seen by every stage.
pub(crate) struct SetLayout {
    pub(crate) owned: Owned<vk::DescriptorSetLayout>,
    kinds: Vec<vk::DescriptorType>,
}

/// What a binding points to.
#[derive(Clone, Copy)]
pub(crate) enum Binding<'a> {
    Buffer(&'a Buffer),
    Image(&'a Image, vk::ImageLayout, vk::Sampler),
}

/// A descriptor set in a pool of its own, so that dropping it frees it.
pub(crate) struct DescriptorSet {
    pub(crate) raw: vk::DescriptorSet,
    _pool: Owned<vk::DescriptorPool>,
}

impl SetLayout {
    pub(crate) fn new(device: &Arc<Device>, kinds: &[vk::DescriptorType]) -> Result<Self> {
        let binding = |(index, &kind)| {
            vk::DescriptorSetLayoutBinding::default()
                .binding(index)
                .descriptor_type(kind)
                .descriptor_count(1)
                .stage_flags(vk::ShaderStageFlags::ALL)
        };
        let bindings: Vec<_> = (0..).zip(kinds).map(binding).collect();
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        // SAFETY: `info` is complete.
        let owned =
            Owned::new(device, |raw| unsafe { raw.create_descriptor_set_layout(&info, None) })?;
        Ok(Self { owned, kinds: kinds.to_vec() })
    }

    /// A set with these bindings, which must outlive its use.
    pub(crate) fn set(&self, bindings: &[Binding]) -> Result<DescriptorSet> {
        assert_eq!(bindings.len(), self.kinds.len());
        let device = &self.owned.device;
        let sizes: Vec<_> = self
            .kinds
            .iter()
            .map(|&ty| vk::DescriptorPoolSize { ty, descriptor_count: 1 })
            .collect();
        let info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
        // SAFETY: `info` is complete.
        let pool = Owned::new(device, |raw| unsafe { raw.create_descriptor_pool(&info, None) })?;
        let layouts = [self.owned.raw];
        let info = vk::DescriptorSetAllocateInfo::default()
            .descriptor_pool(pool.raw)
            .set_layouts(&layouts);
        // SAFETY: the pool has room for exactly this set.
        let raw = unsafe { device.raw.allocate_descriptor_sets(&info) }?[0];

        for ((index, &kind), binding) in (0..).zip(&self.kinds).zip(bindings) {
            let write = vk::WriteDescriptorSet::default()
                .dst_set(raw)
                .dst_binding(index)
                .descriptor_type(kind);
            let (buffer_info, image_info);
            let write = match *binding {
                Binding::Buffer(buffer) => {
                    buffer_info = [vk::DescriptorBufferInfo {
                        buffer: buffer.raw(),
                        offset: 0,
                        range: buffer.bytes,
                    }];
                    write.buffer_info(&buffer_info)
                }
                Binding::Image(image, image_layout, sampler) => {
                    image_info = [vk::DescriptorImageInfo {
                        sampler,
                        image_view: image.view.raw,
                        image_layout,
                    }];
                    write.image_info(&image_info)
                }
            };
            // SAFETY: the set is new, so no command buffer uses it.
            unsafe { device.raw.update_descriptor_sets(&[write], &[]) };
        }
        Ok(DescriptorSet { raw, _pool: pool })
    }
}

pub(crate) fn sampler(
    device: &Arc<Device>,
    info: vk::SamplerCreateInfo,
) -> Result<Owned<vk::Sampler>> {
    // SAFETY: callers use only enabled features.
    Owned::new(device, |raw| unsafe { raw.create_sampler(&info, None) })
}

/// Blends four texels, and repeats those at the edges.
pub(crate) fn bilinear() -> vk::SamplerCreateInfo<'static> {
    vk::SamplerCreateInfo::default()
        .mag_filter(vk::Filter::LINEAR)
        .min_filter(vk::Filter::LINEAR)
        .address_mode_u(vk::SamplerAddressMode::CLAMP_TO_EDGE)
        .address_mode_v(vk::SamplerAddressMode::CLAMP_TO_EDGE)
}
