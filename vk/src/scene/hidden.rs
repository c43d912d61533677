//! The objects that a game has hidden, as a bit for each object of a placement.
//!
//! Culling tests an object's bit, and a proxy's vertices test the bits of the objects that they
//! stand for. The bits are kept apart from streamed data, so an eviction cannot lose them, and
//! hiding an object opens no node.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use ash::vk::{self, BufferUsageFlags as Usage};
use farfield_core::{ObjectId, PlacementId};

use super::Scene;
use crate::error::Result;
use crate::gpu::commands::CommandBuffer;
use crate::gpu::memory::{Buffer, MemoryKind};
use crate::gpu::tracking::Access;
use crate::gpu::{Device, QueueKind};

#[derive(Default)]
pub(crate) struct HiddenObjects {
    /// Only the placements that have had an object hidden.
    placements: BTreeMap<PlacementId, HiddenBits>,
    /// The words that have changed since the last upload, each as a placement and a word index.
    changed: BTreeSet<(PlacementId, usize)>,
}

struct HiddenBits {
    words: Vec<u32>,
    buffer: Option<Buffer>,
}

/// The device address and the number of a placement's hidden bits.
#[derive(Default)]
pub(crate) struct GpuBits {
    pub(crate) address: u64,
    pub(crate) count: u32,
}

/// The copies into one placement's buffer.
struct Patch {
    placement: PlacementId,
    /// The placement's buffer, if this upload creates it.
    new_buffer: Option<Buffer>,
    regions: Vec<vk::BufferCopy>,
}

impl Scene {
    /// The objects that are [hidden](Self::set_hidden_in) in a placement, in the order of their ids:
    /// for a saved game, for example. There are none if the placement has been removed.
    pub fn hidden_objects(&self, placement: PlacementId) -> impl Iterator<Item = ObjectId> {
        let words = self.hidden.placements.get(&placement).map_or(&[][..], |bits| &bits.words);
        let words = (0..).step_by(32).zip(words).filter(|(_, word)| **word != 0);
        words.flat_map(|(first, word)| {
            (0..32).filter(move |bit| word >> bit & 1 != 0).map(move |bit| ObjectId(first + bit))
        })
    }
}

impl HiddenObjects {
    pub(super) fn contains(&self, placement: PlacementId, object: ObjectId) -> bool {
        let word = self.placements.get(&placement).and_then(|it| it.words.get(object.index() / 32));
        word.is_some_and(|word| word >> (object.0 % 32) & 1 != 0)
    }

    /// Hides an object, or shows it if it is hidden. `objects` is the number of objects in its
    /// world.
    pub(super) fn toggle(&mut self, placement: PlacementId, object: ObjectId, objects: u32) {
        let none = || HiddenBits { words: vec![0; objects.div_ceil(32) as usize], buffer: None };
        let bits = self.placements.entry(placement).or_insert_with(none);
        bits.words[object.index() / 32] ^= 1 << (object.0 % 32);
        self.changed.insert((placement, object.index() / 32));
    }

    pub(super) fn remove(&mut self, placement: PlacementId) {
        if self.placements.remove(&placement).is_some() {
            self.changed.retain(|&(changed, _)| changed != placement);
        }
    }

    pub(super) fn retain(&mut self, exists: impl Fn(PlacementId) -> bool) {
        self.placements.retain(|&placement, _| exists(placement));
        self.changed.retain(|&(placement, _)| exists(placement));
    }

    /// Where a placement's bits are on the GPU. The result is all zero if none have been uploaded.
    pub(crate) fn on_gpu(&self, placement: PlacementId) -> GpuBits {
        let buffer = self.placements.get(&placement).and_then(|bits| bits.buffer.as_ref());
        buffer.map_or_else(GpuBits::default, |buffer| GpuBits {
            address: buffer.address,
            count: buffer.bytes as u32 * 8,
        })
    }

    /// Sends what has changed, and returns its size. The copies run on the graphics queue, between
    /// frames, so one buffer serves all frames in flight.
    pub(super) fn upload(&mut self, device: &Arc<Device>) -> Result<u64> {
        let bytes = 4 * self.changed.len() as u64;
        if bytes == 0 {
            return Ok(0);
        }
        let mut staging = Buffer::new(
            device,
            "hidden object uploads",
            bytes,
            Usage::TRANSFER_SRC,
            MemoryKind::Upload,
        )?;
        let mut patches = Vec::<Patch>::new();
        for (from, &(placement, word)) in self.changed.iter().enumerate() {
            let bits = &self.placements[&placement];
            if patches.last().is_none_or(|patch| patch.placement != placement) {
                let usage = Usage::SHADER_DEVICE_ADDRESS | Usage::TRANSFER_DST;
                let make = || {
                    Buffer::new(
                        device,
                        "hidden objects",
                        4 * bits.words.len() as u64,
                        usage,
                        MemoryKind::Device,
                    )
                };
                let new_buffer = bits.buffer.is_none().then(make).transpose()?;
                patches.push(Patch { placement, new_buffer, regions: Vec::new() });
            }
            staging.mapped()[4 * from..][..4].copy_from_slice(&bits.words[word].to_ne_bytes());
            let (src_offset, dst_offset) = (4 * from as u64, 4 * word as u64);
            let patch = patches.last_mut().expect("one was just added");
            patch.regions.push(vk::BufferCopy { src_offset, dst_offset, size: 4 });
        }
        CommandBuffer::new(device, "hidden object uploads", QueueKind::Graphics)?.submit(
            0,
            None,
            |recording| {
                recording.write_untracked(Access::SHADER_READ, || {
                    let new = patches.iter().flat_map(|patch| &patch.new_buffer);
                    new.for_each(|buffer| recording.clear(buffer.at(0), buffer.bytes));
                });
                recording.write_untracked(Access::SHADER_READ, || {
                    for Patch { placement, new_buffer, regions } in &patches {
                        let buffer =
                            new_buffer.as_ref().or(self.placements[placement].buffer.as_ref());
                        recording.copy_regions(&staging, buffer.expect("there is one"), regions);
                    }
                });
            },
        )?;
        for Patch { placement, new_buffer, .. } in patches {
            let bits = self.placements.get_mut(&placement).expect("it has just been sent");
            bits.buffer = new_buffer.or(bits.buffer.take());
        }
        self.changed.clear();
        Ok(bytes)
    }
}
