//! Sorts the parts of resident meshes into bins. A bin is everything that one indirect draw can
//! cover: it has one pipeline, one page of indices and one page for each texture slot.
//!
//! Each part keeps a slot in its bin, where culling counts its instances.

use std::cmp::Reverse;
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BinaryHeap};
use std::sync::Arc;

use ash::vk;
use farfield_core::asset::{
    Filter, Material, MipmapMode, Sampler, TextureFormat, TextureShape, Wrap,
};

use super::pools::{PageId, Pools, TextureLayer, page_shape};
use super::records::{BinRecord, NO_BATCH, TEXTURE_SLOTS};
use super::variant::Variant;
use crate::error::Result;
use crate::gpu::descriptors::{self, Binding, DescriptorSet, SetLayout};
use crate::gpu::memory::{Buffer, Image};
use crate::gpu::tracking::Access;
use crate::gpu::{Device, Owned};

/// What the parts in a bin have in common. Bins are drawn in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct BinKey {
    pub(crate) variant: Variant,
    indices: PageId,
    pages: [Option<(PageId, Sampler)>; TEXTURE_SLOTS],
}

impl BinKey {
    pub(super) fn new(material: &Material<TextureLayer>, indices: PageId) -> Self {
        let pages =
            material.textures.map(|used| used.map(|used| (used.texture.page, used.sampler)));
        Self { variant: Variant::of(material), indices, pages }
    }
}

/// The parts that one indirect draw can cover, and what that draw binds.
pub(crate) struct Bin {
    pub(crate) key: BinKey,
    /// The bin's index in the table that shaders see.
    pub(crate) index: u32,
    pub(crate) indices: Arc<Buffer>,
    pub(crate) pages: DescriptorSet,
    _images: [Option<Arc<Image>>; TEXTURE_SLOTS],
    slot_count: u32,
    free_slots: BinaryHeap<Reverse<u32>>,
}

/// A part's bin, and its slot in that bin.
#[derive(Clone, Copy, Debug)]
pub(super) struct Slot {
    pub(super) key: BinKey,
    pub(super) bin: u32,
    pub(super) slot: u32,
}

pub(crate) struct Bins {
    bins: BTreeMap<BinKey, Bin>,
    /// The length of the table, in which removed bins leave gaps.
    table_len: u32,
    free_indices: Vec<u32>,
    layout: SetLayout,
    /// Each is known by its settings, and by whether it is for an [atlas](is_atlas).
    samplers: BTreeMap<(Sampler, bool), Owned<vk::Sampler>>,
    /// The image that empty texture slots are bound to. It is never read.
    blank: Arc<Image>,
}

impl Bins {
    pub(super) fn new(device: &Arc<Device>, pools: &mut Pools) -> Result<Self> {
        let texel = TextureShape {
            format: TextureFormat::Rgba8,
            srgb: false,
            width: 1,
            height: 1,
            mips: 1,
        };
        let blank = Arc::new(Image::new(device, "blank texture", page_shape(texel, 1))?);
        pools.new_images.push(blank.clone());
        Ok(Self {
            bins: BTreeMap::new(),
            table_len: 0,
            free_indices: Vec::new(),
            layout: SetLayout::material(device, TEXTURE_SLOTS)?,
            samplers: BTreeMap::new(),
            blank,
        })
    }

    /// The bins, in the order in which they are drawn.
    pub(crate) fn iter(&self) -> impl Iterator<Item = &Bin> {
        self.bins.values()
    }

    /// Writes the table that shaders see, with the bins' slots laid end to end. Returns the number
    /// of slots.
    pub(crate) fn write_table(&self, table: &mut Vec<BinRecord>) -> u32 {
        table.clear();
        table.resize(self.table_len as usize, BinRecord::default());
        let mut first_slot = 0;
        for &Bin { index, slot_count, .. } in self.iter() {
            table[index as usize] = BinRecord { first_slot, slot_count, batch: NO_BATCH as u32 };
            first_slot += slot_count;
        }
        for (batch, bin) in (0..).step_by(2).zip(self.blended()) {
            table[bin.index as usize].batch = batch;
        }
        first_slot
    }

    /// The bins of blended materials, in the order of their batches. Each bin has two batches, one
    /// for each winding.
    pub(crate) fn blended(&self) -> impl Iterator<Item = &Bin> {
        self.iter().filter(|bin| bin.key.variant.is_blended())
    }

    pub(super) fn take_slot(&mut self, key: BinKey, pools: &Pools) -> Result<Slot> {
        if !self.bins.contains_key(&key) {
            let bin = self.new_bin(key, pools)?;
            self.bins.insert(key, bin);
        }
        let bin = self.bins.get_mut(&key).expect("it was just made");
        let slot = bin.free_slots.pop().map_or(bin.slot_count, |Reverse(slot)| slot);
        bin.slot_count = bin.slot_count.max(slot + 1);
        Ok(Slot { key, bin: bin.index, slot })
    }

    pub(super) fn free(&mut self, slot: Slot) {
        let bin = self.bins.get_mut(&slot.key).expect("a bin lasts as long as its slots");
        bin.free_slots.push(Reverse(slot.slot));
        if bin.free_slots.len() == bin.slot_count as usize {
            self.free_indices.push(bin.index);
            self.bins.remove(&slot.key);
        }
    }

    /// Makes the descriptor set (set 1) for these texture pages, which must outlive its use.
    pub(crate) fn bind(
        &mut self,
        pages: [Option<(&Image, Sampler)>; TEXTURE_SLOTS],
    ) -> Result<DescriptorSet> {
        let (blank, mut bindings) = (self.blank.clone(), Vec::new());
        for page in pages {
            let (image, sampler) = page.unwrap_or((&blank, Sampler::default()));
            let sampler = self.sampler(sampler, is_atlas(image, sampler))?;
            bindings.push(Binding::Image(image, image.layout_for(Access::SAMPLED), sampler));
        }
        self.layout.set(&bindings)
    }

    fn new_bin(&mut self, key: BinKey, pools: &Pools) -> Result<Bin> {
        let images = key.pages.map(|used| Some(pools.image(used?.0).clone()));
        let pages = self.bind(
            key.pages.map(|used| used.map(|(page, sampler)| (&**pools.image(page), sampler))),
        )?;
        let index = self.free_indices.pop().unwrap_or(self.table_len);
        self.table_len = self.table_len.max(index + 1);
        let (indices, free_slots) = (pools.buffer(key.indices).clone(), BinaryHeap::new());
        Ok(Bin { key, index, indices, pages, _images: images, slot_count: 0, free_slots })
    }

    fn sampler(&mut self, sampler: Sampler, is_atlas: bool) -> Result<vk::Sampler> {
        Ok(match self.samplers.entry((sampler, is_atlas)) {
            Entry::Occupied(known) => known.get().raw,
            Entry::Vacant(new) => {
                new.insert(new_sampler(&self.layout.owned.device, sampler, is_atlas)?).raw
            }
        })
    }
}

/// Whether a texture is the atlas of a proxy or an impostor. Its gutters are one texel of its last
/// mipmap wide, and anisotropic filtering would reach past them into other charts.
///
/// Files do not mark atlases, but they are the only clamped textures whose mipmaps end early. Other
/// chains go on to one texel, or for a cut-out to eight. The smallest atlas with several charts also
/// ends at eight, after three mipmaps.
fn is_atlas(page: &Image, sampler: Sampler) -> bool {
    let (side, mips) = (page.shape.size.max_element(), page.shape.mips);
    let last_side = side >> (mips - 1);
    sampler.wrap == [Wrap::Clamp; 2] && last_side >= if mips <= 3 { 8 } else { 16 }
}

fn new_sampler(
    device: &Arc<Device>,
    sampler: Sampler,
    is_atlas: bool,
) -> Result<Owned<vk::Sampler>> {
    let [u, v] = sampler.wrap.map(|wrap| match wrap {
        Wrap::Repeat => vk::SamplerAddressMode::REPEAT,
        Wrap::Mirror => vk::SamplerAddressMode::MIRRORED_REPEAT,
        Wrap::Clamp => vk::SamplerAddressMode::CLAMP_TO_EDGE,
    });
    let filter = |filter| match filter {
        Filter::Linear => vk::Filter::LINEAR,
        Filter::Nearest => vk::Filter::NEAREST,
    };
    // A limit of 0.25 always rounds to the largest mipmap, and unlike zero it still lets the device
    // tell minification from magnification.
    let (mipmap_mode, max_lod) = match sampler.mipmaps {
        MipmapMode::Linear => (vk::SamplerMipmapMode::LINEAR, vk::LOD_CLAMP_NONE),
        MipmapMode::Nearest => (vk::SamplerMipmapMode::NEAREST, vk::LOD_CLAMP_NONE),
        MipmapMode::Off => (vk::SamplerMipmapMode::NEAREST, 0.25),
    };
    let smooth = [sampler.magnify, sampler.minify] == [Filter::Linear; 2]
        && sampler.mipmaps != MipmapMode::Off;
    let info = vk::SamplerCreateInfo::default()
        .mag_filter(filter(sampler.magnify))
        .min_filter(filter(sampler.minify))
        .mipmap_mode(mipmap_mode)
        .address_mode_u(u)
        .address_mode_v(v)
        .max_lod(max_lod)
        // Some drivers blur sharp texels when anisotropy is on.
        .anisotropy_enable(device.adapter.anisotropy && smooth && !is_atlas)
        .max_anisotropy(device.adapter.limits.max_sampler_anisotropy.min(8.0));
    descriptors::sampler(device, "material sampler", info)
}
