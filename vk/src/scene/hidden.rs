//! The objects that a game has hidden, as a bit for each object of a world.
//!
//! Culling tests an object's bit, and a proxy's vertices test their owners'. The bits are apart from
//! what streams, so an eviction cannot lose them, and hiding opens no node.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use ash::vk::{self, BufferUsageFlags as Usage};
use farfield_core::ObjectId;
use farfield_core::stream::WorldId;

use crate::error::Result;
use crate::gpu::commands::CommandBuffer;
use crate::gpu::memory::{Buffer, Home};
use crate::gpu::tracking::Access;
use crate::gpu::{Device, QueueKind};

/// Only the worlds that have had an object hidden are in it.
#[derive(Default)]
pub(crate) struct HiddenObjects(BTreeMap<WorldId, Bits>);

struct Bits {
    words: Vec<u32>,
    /// The words that the buffer lacks.
    changed: BTreeSet<usize>,
    buffer: Option<Buffer>,
}

impl HiddenObjects {
    pub(super) fn contains(&self, world: WorldId, object: ObjectId) -> bool {
        let word = self.0.get(&world).and_then(|bits| bits.words.get(object.index() / 32));
        word.is_some_and(|word| word >> (object.0 % 32) & 1 != 0)
    }

    /// For one of a world's so many `objects`.
    pub(super) fn set(&mut self, (world, objects): (WorldId, u32), object: ObjectId, hidden: bool) {
        if self.contains(world, object) != hidden {
            let bits = self.0.entry(world).or_insert_with(|| Bits {
                words: vec![0; objects.div_ceil(32) as usize],
                changed: BTreeSet::new(),
                buffer: None,
            });
            bits.words[object.index() / 32] ^= 1 << (object.0 % 32);
            bits.changed.insert(object.index() / 32);
        }
    }

    pub(super) fn remove(&mut self, world: WorldId) {
        self.0.remove(&world);
    }

    /// The address and the number of a world's bits on the GPU, or zeros.
    pub(crate) fn on_gpu(&self, world: WorldId) -> (u64, u32) {
        let buffer = self.0.get(&world).and_then(|bits| bits.buffer.as_ref());
        buffer.map_or((0, 0), |buffer| (buffer.address, buffer.bytes as u32 * 8))
    }

    /// Sends what has changed, and returns its size.
    pub(super) fn upload(&mut self, device: &Arc<Device>) -> Result<u64> {
        let changed = self.0.values_mut().filter(|bits| !bits.changed.is_empty());
        changed.map(|bits| bits.upload(device)).sum()
    }
}

impl Bits {
    /// The copy runs on the graphics queue, between frames, so one buffer serves all in flight.
    fn upload(&mut self, device: &Arc<Device>) -> Result<u64> {
        let words = Vec::from_iter(self.changed.iter().map(|&at| self.words[at]));
        let regions = Vec::from_iter((0..).zip(&self.changed).map(|(from, &to)| vk::BufferCopy {
            src_offset: 4 * from,
            dst_offset: 4 * to as u64,
            size: 4,
        }));
        let bytes = 4 * words.len() as u64;
        let mut staging = Buffer::new(device, bytes, Usage::TRANSFER_SRC, Home::Upload)?;
        staging.mapped().copy_from_slice(bytemuck::cast_slice(&words));

        let usage = Usage::SHADER_DEVICE_ADDRESS | Usage::TRANSFER_DST;
        let make = || Buffer::new(device, 4 * self.words.len() as u64, usage, Home::Device);
        let new = self.buffer.is_none().then(make).transpose()?;
        let buffer = new.as_ref().or(self.buffer.as_ref()).expect("there is one or the other");
        CommandBuffer::new(device, QueueKind::Graphics)?.submit(0, None, |recording| {
            if new.is_some() {
                recording.rewrite(Access::SHADER_READ, || recording.clear(buffer, buffer.bytes));
            }
            recording.rewrite(Access::SHADER_READ, || {
                recording.copy_regions(&staging, buffer, &regions);
            });
        })?;
        self.buffer = new.or(self.buffer.take());
        self.changed.clear();
        Ok(bytes)
    }
}
