//! The queries of one frame, and the reading of their answers.

use ash::vk::BufferUsageFlags;
use farfield_core::crowd::{UnitId, mirror};
use farfield_core::stream::WorldId;
use farfield_core::{ObjectId, PlacementId};
use glam::{DMat4, DVec3, Mat4, UVec2};

use crate::error::Result;
use crate::gpu::memory::{Buffer, MemoryKind};
use crate::gpu::tracking::Tracked;
use crate::passes::culling::SpanList;
use crate::passes::frame::Frame;
use crate::scene::Scene;

/// What `pick.frag` writes. The last number is zero where nothing was drawn.
type Texel = [u32; 4];

/// Identifies a pick among those of one [`Renderer`](crate::Renderer). Later ones are greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PickId(pub(super) u64);

/// The answer to a [`PickId`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Picked {
    /// The pixel shows the sky, lies outside the picture, or showed a unit or a placement that has
    /// since been removed.
    Nothing,
    /// The pixel shows an object, or its part of a proxy.
    #[non_exhaustive]
    Object {
        /// Its world.
        world: WorldId,
        /// The placement of that world.
        placement: PlacementId,
        /// Which of that world's.
        object: ObjectId,
        /// The point of its surface.
        position: DVec3,
    },
    /// The pixel shows a unit.
    #[non_exhaustive]
    Unit {
        /// Which of the scene's crowd.
        unit: UnitId,
        /// The point of its surface.
        position: DVec3,
    },
    /// The units in a rectangle that are still there, in the order of their slots.
    Units(Vec<UnitId>),
}

#[derive(Clone, Copy)]
pub(crate) enum Query {
    Pixel(UVec2),
    /// The units between two corner pixels, both of which are included.
    Rectangle {
        first: UVec2,
        last: UVec2,
    },
}

/// A query that a frame answers.
#[derive(Clone, Copy)]
pub(super) struct BatchedQuery {
    pub(super) id: PickId,
    pub(super) query: Query,
    /// Where its answer starts in the batch's `readback`.
    pub(super) offset: u64,
}

/// One frame's queries, and what it takes to read their answers after the scene has moved on.
pub(super) struct Batch {
    pub(super) frame: u64,
    pub(super) queries: Vec<BatchedQuery>,
    pub(super) readback: Tracked<Buffer>,
    viewport: UVec2,
    world_from_clip: DMat4,
    /// The first span of each run that is in one placement.
    placements: Vec<(u32, PlacementId)>,
    unit_slots: u32,
    roll: mirror::Roll,
}

impl Batch {
    pub(super) fn new(
        frame: &Frame,
        spans: &SpanList,
        asked: impl Iterator<Item = (PickId, Query)>,
    ) -> Result<Self> {
        let Frame { device, camera, constants, .. } = *frame;
        let (unit_slots, mut bytes) = (constants.crowd.unit_count, 0);
        let mut queries = Vec::new();
        for (id, query) in asked {
            queries.push(BatchedQuery { id, query, offset: bytes });
            bytes += match query {
                Query::Pixel(_) => size_of::<Texel>() as u64,
                Query::Rectangle { .. } => u64::from(unit_slots / 128 + 1) * 16,
            };
        }
        let usage = BufferUsageFlags::TRANSFER_DST | BufferUsageFlags::SHADER_DEVICE_ADDRESS;
        let mut readback = Buffer::new(device, "pick answers", bytes, usage, MemoryKind::Readback)?;
        readback.mapped().fill(0);
        Ok(Self {
            frame: frame.number,
            queries,
            readback: readback.into(),
            viewport: camera.viewport,
            world_from_clip: DMat4::from_translation(camera.eye)
                * Mat4::from_cols_array(&constants.world_from_clip).as_dmat4(),
            placements: spans.placements.clone(),
            unit_slots,
            roll: frame.scene.gpu_crowd.roll,
        })
    }

    /// The pixels within the picture that are asked about, each with the offset of its answer.
    pub(super) fn pixels(&self) -> impl Iterator<Item = (UVec2, u64)> {
        self.queries.iter().filter_map(|it| match it.query {
            Query::Pixel(pixel) if pixel.cmplt(self.viewport).all() => Some((pixel, it.offset)),
            _ => None,
        })
    }

    /// The batch's frame must have finished.
    pub(super) fn answer(&mut self, scene: &Scene, answers: &mut Vec<(PickId, Picked)>) {
        let words: Vec<u32> = bytemuck::pod_collect_to_vec(self.readback.resource.mapped());
        answers.extend(self.queries.iter().map(|&BatchedQuery { id, query, offset }| {
            let words = &words[offset as usize / 4..];
            let picked = match query {
                Query::Pixel(pixel) => {
                    self.shown_at(pixel, *words.first_chunk().expect("it has room"), scene)
                }
                Query::Rectangle { .. } => {
                    let is_found = |&slot: &u32| words[slot as usize / 32] >> (slot % 32) & 1 != 0;
                    let slots = (0..self.unit_slots).filter(is_found);
                    Some(Picked::Units(
                        slots.filter_map(|slot| self.roll.unit(&scene.crowd, slot)).collect(),
                    ))
                }
            };
            (id, picked.unwrap_or(Picked::Nothing))
        }));
    }

    fn shown_at(&self, pixel: UVec2, texel: Texel, scene: &Scene) -> Option<Picked> {
        let [span, id, depth, 1] = texel else { return None };
        let clip = (pixel.as_dvec2() + 0.5) / self.viewport.as_dvec2() * 2.0 - 1.0;
        let position =
            self.world_from_clip.project_point3(clip.extend(f32::from_bits(depth).into()));
        let Some(span) = span.checked_sub(1) else {
            return Some(Picked::Unit { unit: self.roll.unit(&scene.crowd, id)?, position });
        };
        let run = self.placements.partition_point(|&(first, _)| first <= span).checked_sub(1)?;
        let (placement, object) = (self.placements[run].1, ObjectId(id));
        let world = scene.streamer().placement(placement)?.0.id();
        // A proxy that was not made by the baker may name no owners.
        (id != u32::MAX).then_some(Picked::Object { world, placement, object, position })
    }
}
