//! Descriptor sets, which are written once and replaced whole, and samplers.

use std::sync::Arc;

use ash::vk;

use super::memory::{Buffer, Image, Sampling};
use super::{Device, Owned};
use crate::error::Result;

/// The layout of a descriptor set, whose bindings are numbered from zero.
pub(crate) struct SetLayout {
    pub(crate) owned: Owned<vk::DescriptorSetLayout>,
    name: String,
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
    /// Makes a layout from the descriptor type of each binding and the stages that use it.
    pub(super) fn new(
        device: &Arc<Device>,
        name: &str,
        bindings: impl Iterator<Item = (vk::DescriptorType, vk::ShaderStageFlags)>,
    ) -> Result<Self> {
        let binding = |(index, (kind, stages))| {
            vk::DescriptorSetLayoutBinding::default()
                .binding(index)
                .descriptor_type(kind)
                .descriptor_count(1)
                .stage_flags(stages)
        };
        let bindings: Vec<_> = (0..).zip(bindings).map(binding).collect();
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        // SAFETY: `info` is complete.
        let create = |raw: &ash::Device| unsafe { raw.create_descriptor_set_layout(&info, None) };
        let kinds = bindings.iter().map(|binding| binding.descriptor_type).collect();
        Ok(Self { owned: Owned::new(device, name, create)?, name: name.to_owned(), kinds })
    }

    /// The layout of set 1, which holds a material's textures.
    pub(crate) fn material(device: &Arc<Device>, textures: usize) -> Result<Self> {
        let binding = (vk::DescriptorType::COMBINED_IMAGE_SAMPLER, vk::ShaderStageFlags::FRAGMENT);
        Self::new(device, "material textures", std::iter::repeat_n(binding, textures))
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
        let pool = Owned::new(device, &self.name, |raw| unsafe {
            raw.create_descriptor_pool(&info, None)
        })?;
        let layouts = [self.owned.raw];
        let info = vk::DescriptorSetAllocateInfo::default()
            .descriptor_pool(pool.raw)
            .set_layouts(&layouts);
        // SAFETY: the pool has room for exactly this set.
        let raw = unsafe { device.raw.allocate_descriptor_sets(&info) }?[0];
        // SAFETY: the set is new, so no other thread has it.
        unsafe { device.debug.name(raw, &self.name) };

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
    name: &str,
    info: vk::SamplerCreateInfo,
) -> Result<Owned<vk::Sampler>> {
    // SAFETY: callers use only enabled features.
    Owned::new(device, name, |raw| unsafe { raw.create_sampler(&info, None) })
}

/// A sampler for each kind of [`Sampling`].
pub(super) struct Samplers([Owned<vk::Sampler>; 3]);

impl Samplers {
    pub(super) fn new(device: &Arc<Device>) -> Result<Self> {
        let nearest = vk::SamplerCreateInfo::default()
            .address_mode_u(vk::SamplerAddressMode::CLAMP_TO_EDGE)
            .address_mode_v(vk::SamplerAddressMode::CLAMP_TO_EDGE);
        let bilinear = nearest.mag_filter(vk::Filter::LINEAR).min_filter(vk::Filter::LINEAR);
        let shadow = bilinear.compare_enable(true).compare_op(vk::CompareOp::GREATER_OR_EQUAL);
        Ok(Self([
            sampler(device, "nearest", nearest)?,
            sampler(device, "bilinear", bilinear)?,
            sampler(device, "shadow comparison", shadow)?,
        ]))
    }

    pub(super) fn get(&self, sampling: Sampling) -> vk::Sampler {
        self.0[sampling as usize].raw
    }
}
