//! One character in GPU memory: a buffer, and an image for each texture.

use std::array;
use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use ash::vk::BufferUsageFlags as Usage;
use farfield_core::asset::Material;
use farfield_core::character::Character;

use super::contents::BufferContents;
use crate::error::Result;
use crate::gpu::Device;
use crate::gpu::descriptors::DescriptorSet;
use crate::gpu::memory::{Buffer, Image, MemoryKind};
use crate::scene::bins::Bins;
use crate::scene::layout::ALIGNMENT;
use crate::scene::pools::page_shape;
use crate::scene::records::*;
use crate::scene::staging::Staging;
use crate::scene::variant::{Alpha, Textures, Variant};

/// The triangles of one material, in every LOD.
pub(crate) struct CharacterMaterial {
    pub(crate) variant: Variant,
    pub(crate) pages: DescriptorSet,
    pub(crate) draw: DrawRecord,
    /// The LODs that have the material and take the full vertex shader, and those that take the lean
    /// one.
    lods: [Range<u32>; 2],
}

impl CharacterMaterial {
    /// A variant for each range of LODs that one draw can cover.
    pub(crate) fn draws(&self) -> impl Iterator<Item = (Variant, Range<u32>)> {
        let features = self.variant.unit_features & !WITH_MORPHS | WITH_LEAN_VERTICES;
        let variants = [self.variant, self.variant.with_unit_features(features)];
        variants.into_iter().zip(self.lods.clone()).filter(|(_, lods)| !lods.is_empty())
    }
}

pub(crate) struct GpuCharacter {
    pub(crate) source: Arc<Character>,
    pub(crate) buffer: Arc<Buffer>,
    pub(crate) materials: Vec<CharacterMaterial>,
    /// The character's record, without its offsets into the tables that all characters share.
    pub(super) record: CharacterRecord,
    _images: Vec<Arc<Image>>,
}

impl GpuCharacter {
    pub(crate) fn lod_count(&self) -> u32 {
        self.record.lod_count
    }

    /// The blended materials. Each is one batch of the sorted list of blended parts.
    pub(crate) fn blended_materials(&self) -> impl Iterator<Item = &CharacterMaterial> {
        self.materials.iter().filter(|material| material.variant.is_blended())
    }

    /// Uploads a character that has been validated. Also returns the number of bytes sent.
    pub(super) fn new(
        device: &Arc<Device>,
        source: &Arc<Character>,
        bins: &mut Bins,
    ) -> Result<(Self, u64)> {
        let mut contents = BufferContents::new(source);
        let bytes = contents.bytes.len() as u64;
        let usage = Usage::INDEX_BUFFER | Usage::SHADER_DEVICE_ADDRESS | Usage::TRANSFER_DST;
        let buffer =
            Arc::new(Buffer::new(device, "character mesh", bytes, usage, MemoryKind::Pool)?);
        let (record, draws) = contents.finish(source, buffer.address);
        let textures =
            Vec::from_iter(source.textures.iter().map(
                |texture| match device.adapter.bc_textures {
                    true => Cow::Borrowed(texture),
                    false => Cow::Owned(texture.converted(texture.shape.decompressed())),
                },
            ));
        let images = (textures.iter())
            .map(|texture| {
                Image::new(device, "character texture", page_shape(texture.shape, 1)).map(Arc::new)
            })
            .collect::<Result<Vec<_>>>()?;
        let gpu_material = |(index, (material, draw)): (u32, (&Material, DrawRecord))| {
            let page = |slot: usize| {
                let used = material.textures[slot]?;
                Some((&*images[used.texture.index()], used.sampler))
            };
            let has_it = |&level: &u32| {
                source.mesh.lods[level as usize].parts.iter().any(|part| part.material == index)
            };
            let lods =
                [0..record.first_lean_lod, record.first_lean_lod..record.lod_count].map(|all| {
                    let (first, last) = (all.clone().find(has_it), all.rev().find(has_it));
                    first.zip(last).map_or(0..0, |(first, last)| first..last + 1)
                });
            let (variant, pages) = (variant_of(source, material), bins.bind(array::from_fn(page))?);
            Ok(CharacterMaterial { variant, pages, draw, lods })
        };
        let materials = (0..).zip(source.mesh.materials.iter().zip(draws));
        let materials = materials.map(gpu_material).collect::<Result<_>>()?;

        let shapes = textures.iter().map(|texture| texture.shape);
        let texels =
            shapes.map(|shape| shape.bytes() + u64::from(shape.mips) * ALIGNMENT).sum::<u64>();
        let sent = Staging::upload_once(device, bytes + texels, &images, |upload| {
            upload.bytes(&contents.bytes, &buffer, 0);
            for (texture, image) in textures.iter().zip(&images) {
                upload.texture(texture, image, 0);
            }
        })?;
        Ok((Self { source: source.clone(), buffer, materials, record, _images: images }, sent))
    }
}

fn variant_of(character: &Character, material: &Material) -> Variant {
    let variant = Variant::of(material);
    let may_mask = variant.alpha == Alpha::Opaque && variant.textures != Textures::None;
    let features = [
        (!character.morphs.starts.is_empty(), WITH_MORPHS),
        (!character.styles.is_empty(), WITH_STYLES),
        (character.has_tint_mask && may_mask, WITH_TINT_MASK),
    ];
    variant.with_unit_features(features.iter().filter(|it| it.0).map(|it| it.1).sum())
}
