//! Changes to assets that frames already draw: copies to other places in the pools, and new records
//! for the meshes that refer to those places.
//!
//! They run on the graphics queue between two frames, so each frame sees all of them or none.

use std::sync::Arc;

use ash::vk;

use super::pools::{PageMemory, PoolAllocation, Pools};
use crate::FRAMES_IN_FLIGHT;
use crate::error::Result;
use crate::gpu::commands::{CommandBuffer, Recording};
use crate::gpu::memory::{Buffer, Image};
use crate::gpu::tracking::{Access, CopiedImage};
use crate::gpu::{Device, QueueKind};

/// One change. It keeps its pages alive until it is submitted.
pub(super) enum Move {
    Bytes {
        from: Arc<Buffer>,
        to: Arc<Buffer>,
        region: vk::BufferCopy,
    },
    /// Copies the mipmaps that the destination has, which are the smallest of the source's.
    Layer {
        from: Arc<Image>,
        to: Arc<Image>,
        /// The first layer in each image.
        layers: [u32; 2],
        count: u32,
    },
    Records {
        to: Arc<Buffer>,
        offset: u64,
        bytes: Vec<u8>,
    },
}

impl Move {
    /// The copy of one allocation into another.
    pub(super) fn new(pools: &Pools, from: &PoolAllocation, to: &PoolAllocation) -> Self {
        let [src_offset, dst_offset] = [from.range.start, to.range.start];
        match pools.memory(from.page) {
            PageMemory::Image(source) => Self::Layer {
                from: source.clone(),
                to: pools.image(to.page).clone(),
                layers: [src_offset as u32, dst_offset as u32],
                count: (to.range.end - dst_offset) as u32,
            },
            _ => Self::Bytes {
                from: pools.buffer(from.page).clone(),
                to: pools.buffer(to.page).clone(),
                region: vk::BufferCopy { src_offset, dst_offset, size: to.range.end - dst_offset },
            },
        }
    }

    fn record(&self, recording: &Recording) {
        match self {
            Self::Bytes { from, to, region } => recording.copy_regions(from, to, &[*region]),
            Self::Layer { from, to, layers, count } => (0..*count)
                .for_each(|slice| recording.copy_layer(from, to, layers.map(|it| it + slice))),
            Self::Records { to, offset, bytes } => recording.write(to, *offset, bytes),
        }
    }
}

/// The changes of one update.
pub(super) struct Moves {
    device: Arc<Device>,
    /// The changes of one batch touch nothing in common, but a later batch may.
    batches: Vec<Vec<Move>>,
    /// Used in rotation, and made when first needed.
    commands: [Option<CommandBuffer>; FRAMES_IN_FLIGHT],
    /// The number of graphics submissions after which all earlier changes are done.
    pub(super) done_after: u64,
}

impl Moves {
    pub(super) fn new(device: &Arc<Device>) -> Self {
        let (batches, commands, done_after) = Default::default();
        Self { device: device.clone(), batches, commands, done_after }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.batches.is_empty()
    }

    pub(super) fn push(&mut self, batch: Vec<Move>) {
        self.batches.extend((!batch.is_empty()).then_some(batch));
    }

    /// Submits the changes, to run after all uploads so far.
    pub(super) fn submit(&mut self) -> Result<()> {
        if self.is_empty() {
            return Ok(());
        }
        let commands = match &mut self.commands[0] {
            Some(commands) => commands,
            none => none.insert(CommandBuffer::new(&self.device, "moves", QueueKind::Graphics)?),
        };
        let uploads = self.device.queues.submitted()[QueueKind::Upload as usize];
        commands.submit(uploads, None, |recording| {
            for batch in &self.batches {
                let mut images = Vec::new();
                for change in batch {
                    if let Move::Layer { from, to, .. } = change {
                        CopiedImage::add_to(&mut images, from, Access::COPY_FROM);
                        CopiedImage::add_to(&mut images, to, Access::COPY_TO);
                    }
                }
                recording.wait_for_everything();
                recording.pool_copies(&images, || batch.iter().for_each(|it| it.record(recording)));
            }
            recording.wait_for_everything();
        })?;
        self.done_after = commands.sync_point[QueueKind::Graphics as usize];
        self.commands.rotate_left(1);
        self.batches.clear();
        Ok(())
    }
}
