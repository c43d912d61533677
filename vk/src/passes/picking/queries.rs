//! The queries of one frame, and the reading of their answers.

use ash::vk::BufferUsageFlags;
use farfield_core::crowd::{UnitId, mirror};
use farfield_core::dynamic::{self, DynamicId};
use farfield_core::stream::WorldId;
use farfield_core::{ObjectId, PlacementId};
use glam::{DMat4, DVec3, UVec2, Vec3};

use crate::error::Result;
use crate::gpu::memory::{Buffer, MemoryKind};
use crate::gpu::tracking::Tracked;
use crate::passes::culling::SpanList;
use crate::passes::frame::Frame;
use crate::passes::views;
use crate::scene::Scene;
use crate::scene::dynamic::records::DYNAMIC_INDEX_MASK;

/// What `pick.frag` writes: one more than the span (or zero for a unit), the object or the unit's
/// slot, the bits of the depth, and 1. The last number is zero where nothing was drawn.
type Texel = [u32; 4];

/// Identifies a pick among those of one [`Renderer`](crate::Renderer). Later picks have greater
/// ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PickId(pub(super) u64);

/// The answer to a [`PickId`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Picked {
    /// The pixel shows the sky, lies outside the picture, or showed a unit, a dynamic object or a
    /// placement that has since been removed.
    Nothing,
    /// The pixel shows an object, or its part of a proxy.
    #[non_exhaustive]
    Object {
        /// The world that the object belongs to.
        world: WorldId,
        /// The placement of that world in which the object was hit.
        placement: PlacementId,
        /// The object's id within its world.
        object: ObjectId,
        /// The point on the object's surface that the pixel shows.
        position: DVec3,
    },
    /// The pixel shows a unit.
    #[non_exhaustive]
    Unit {
        /// The unit's id in the scene's crowd.
        unit: UnitId,
        /// The point on the unit's surface that the pixel shows.
        position: DVec3,
    },
    /// The units that were in a rectangle and have not been removed since, in the order of their
    /// slots.
    Units(Vec<UnitId>),
    /// The pixel shows a dynamic object.
    #[non_exhaustive]
    Dynamic {
        /// The object's id in [`Scene::objects`].
        object: DynamicId,
        /// The point on the object's surface that the pixel shows.
        position: DVec3,
    },
}

/// What a pick asks for.
#[derive(Clone, Copy)]
pub(crate) struct Query {
    pub(crate) area: Area,
    /// It finds only what is in one of these layers.
    pub(crate) layers: u32,
}

#[derive(Clone, Copy)]
pub(crate) enum Area {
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
    /// The byte offset of the query's answer in the batch's `readback` buffer.
    pub(super) offset: u64,
}

/// One frame's queries, with the state needed to interpret their answers after the scene has
/// changed.
pub(super) struct QueryBatch {
    pub(super) frame: u64,
    pub(super) queries: Vec<BatchedQuery>,
    pub(super) readback: Tracked<Buffer>,
    viewport: UVec2,
    world_from_clip: DMat4,
    /// For each run of spans that belong to one placement, the index of its first span and that
    /// placement.
    placements: Vec<(u32, PlacementId)>,
    unit_slots: u32,
    snapshot: mirror::SlotSnapshot,
    dynamic_span: Option<u32>,
    dynamic_snapshot: dynamic::mirror::Snapshot,
}

impl QueryBatch {
    pub(super) fn new(
        frame: &Frame,
        spans: &SpanList,
        queued: impl Iterator<Item = (PickId, Query)>,
    ) -> Result<Self> {
        let Frame { device, camera, constants, .. } = *frame;
        let (unit_slots, mut bytes) = (constants.crowd.unit_count, 0);
        let mut queries = Vec::new();
        for (id, query) in queued {
            queries.push(BatchedQuery { id, query, offset: bytes });
            bytes += match query.area {
                Area::Pixel(_) => size_of::<Texel>() as u64,
                Area::Rectangle { .. } => u64::from(unit_slots / 128 + 1) * 16,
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
                * views::clip_from_world(camera, Vec3::ZERO).as_dmat4().inverse(),
            placements: spans.placements.clone(),
            unit_slots,
            snapshot: frame.scene.gpu_crowd.snapshot,
            dynamic_span: spans.dynamic,
            dynamic_snapshot: frame.scene.gpu_dynamic.snapshot,
        })
    }

    /// The queried pixels that lie inside the picture, each with its query.
    pub(super) fn pixels(&self) -> impl Iterator<Item = (UVec2, &BatchedQuery)> {
        self.queries.iter().filter_map(|it| match it.query.area {
            Area::Pixel(pixel) if pixel.cmplt(self.viewport).all() => Some((pixel, it)),
            _ => None,
        })
    }

    /// Appends the batch's answers to `answers`. The batch's frame must have finished.
    pub(super) fn answer(&mut self, scene: &Scene, answers: &mut Vec<(PickId, Picked)>) {
        let words: Vec<u32> = bytemuck::pod_collect_to_vec(self.readback.resource.mapped());
        answers.extend(self.queries.iter().map(|&BatchedQuery { id, query, offset }| {
            let words = &words[offset as usize / 4..];
            let picked = match query.area {
                Area::Pixel(pixel) => {
                    self.shown_at(pixel, *words.first_chunk().expect("it has room"), scene)
                }
                Area::Rectangle { .. } => {
                    let is_found = |&slot: &u32| words[slot as usize / 32] >> (slot % 32) & 1 != 0;
                    let slots = (0..self.unit_slots).filter(is_found);
                    Some(Picked::Units(
                        slots.filter_map(|slot| self.snapshot.unit(&scene.crowd, slot)).collect(),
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
            return Some(Picked::Unit { unit: self.snapshot.unit(&scene.crowd, id)?, position });
        };
        if Some(span) == self.dynamic_span {
            let object =
                self.dynamic_snapshot.object(&scene.objects, id & DYNAMIC_INDEX_MASK as u32)?;
            return Some(Picked::Dynamic { object, position });
        }
        let run = self.placements.partition_point(|&(first, _)| first <= span).checked_sub(1)?;
        let (placement, object) = (self.placements[run].1, ObjectId(id));
        let world = scene.streamer().placement(placement)?.0.id();
        // A proxy that the baker did not make may not record which objects its vertices stand for.
        (id != u32::MAX).then_some(Picked::Object { world, placement, object, position })
    }
}
