//! Lists the objects in view that have moved: with their placement, as dynamic objects, or through a
//! game's vertex code.

use farfield_core::{Placement, PlacementId};
use glam::{Affine3A, DMat3, DVec3};

use super::is_deformed;
use super::records::{MovedSpansRecord, MovingObjectsRecord, ObjectChangeRecord};
use crate::error::Result;
use crate::gpu::memory::Buffer;
use crate::gpu::name::Name;
use crate::gpu::pipelines::Pipelines;
use crate::gpu::resources::{Resource, Resources};
use crate::gpu::shader::shader;
use crate::gpu::shared::rows;
use crate::gpu::tracking::Tracked;
use crate::passes::culling::{CulledObjects, Phase, SpanList};
use crate::passes::frame::{Frame, groups_for};
use crate::passes::resources::PassBuffer;

#[derive(Default)]
pub(super) struct ObjectHistory {
    /// Indexed by the placements' indices.
    placements: Vec<Option<DrawnPlacement>>,
    /// The number of the scene's update that the last frame drew.
    update: u32,
    moved: Vec<MovedSpansRecord>,
    deformed: Vec<u32>,
    moved_spans: PassBuffer,
    deformed_bins: PassBuffer,
    changes: PassBuffer,
}

/// A placement in the last frame that selected any of it.
#[derive(Clone, Copy)]
struct DrawnPlacement {
    id: PlacementId,
    frame: u64,
    transform: Placement,
    /// Its transform in the frame before that one, or the same if that is not known.
    before: Placement,
}

/// How each object in the draw lists of [`Phase::Moving`] has moved.
pub(super) struct MovingObjects<'a>(&'a Tracked<Buffer>);

impl Resources for MovingObjects<'_> {
    fn find(&self, name: Name) -> Option<Resource<'_>> {
        self.0.find(name)
    }
}

impl ObjectHistory {
    /// Fills the draw lists of [`Phase::Moving`], unless no object can have moved.
    pub(super) fn list(
        &mut self,
        frame: &mut Frame,
        pipelines: &Pipelines,
        objects: &CulledObjects,
        spans: &SpanList,
        is_continued: bool,
    ) -> Result<Option<MovingObjects<'_>>> {
        let Frame { scene, constants, .. } = *frame;
        let find = pipelines.compute(frame.device, shader!("moving_objects.comp"), &[])?;
        self.find_moved_spans(frame, spans);
        let last_update = std::mem::replace(&mut self.update, constants.dynamic.update);
        let updates = constants.dynamic.update.wrapping_sub(last_update) * constants.dynamic.moving;
        self.deformed.clear();
        for bin in scene.store.bins.iter().filter(|bin| is_deformed(frame, &bin.key.variant)) {
            self.deformed.resize(constants.bin_count as usize, 0);
            self.deformed[bin.index as usize] = 1;
        }
        if !is_continued || (self.moved.is_empty() && updates == 0 && self.deformed.is_empty()) {
            return Ok(None);
        }

        let instances = constants.cut_instance_count;
        let moved = frame.uploaded(&mut self.moved_spans, "MovedSpans", &self.moved)?;
        let deformed = frame.uploaded(&mut self.deformed_bins, "DeformedBins", &self.deformed)?;
        let changes = self.changes.fit::<ObjectChangeRecord>(
            frame.commands,
            "ObjectChanges",
            instances.into(),
        )?;
        let record = MovingObjectsRecord {
            span_runs: self.moved.len() as u32,
            updates: updates as f32,
            has_deformed_bins: (!self.deformed.is_empty()).into(),
            is_listing: 0,
        };
        let run = |frame: &mut Frame, is_listing: bool| {
            frame
                .commands
                .push(find, &MovingObjectsRecord { is_listing: is_listing.into(), ..record });
            frame.dispatch(find, groups_for(instances), &[objects, moved, deformed, changes])
        };
        run(frame, false)?;
        objects.compact(frame, Phase::Moving)?;
        run(frame, true)?;
        Ok(Some(MovingObjects(changes)))
    }

    /// Notes where the selected placements are, and lists the spans of those that have moved.
    fn find_moved_spans(&mut self, frame: &Frame, spans: &SpanList) {
        self.moved.clear();
        let last_end = spans.dynamic.unwrap_or(spans.records.len() as u32);
        let ends = spans.placements.iter().skip(1).map(|&(first, _)| first).chain([last_end]);
        for (&(first, id), end) in spans.placements.iter().zip(ends) {
            let Some((_, &transform)) = frame.scene.streamer().placement(id) else { continue };
            self.placements.resize(self.placements.len().max(id.index() + 1), None);
            let known = &mut self.placements[id.index()];
            let before = match known.filter(|it| it.id == id) {
                // A placement may have several runs of spans.
                Some(it) if it.frame == frame.number => it.before,
                Some(it) if it.frame + 1 == frame.number => it.transform,
                _ => transform,
            };
            *known = Some(DrawnPlacement { id, frame: frame.number, transform, before });
            if before != transform {
                let rows = rows(change(&before, &transform, frame.camera.eye));
                self.moved.push(MovedSpansRecord { rows, first, end });
            }
        }
    }
}

/// What [`MovedSpansRecord::rows`] describes, for a camera at `eye`.
fn change(before: &Placement, now: &Placement, eye: DVec3) -> Affine3A {
    let [before, now] =
        [before, now].map(|it| Placement { translation: it.translation - eye, ..*it });
    let back = before.to_affine() * now.to_affine().inverse();
    let axes = back.matrix3 - DMat3::IDENTITY;
    Affine3A::from_mat3_translation(axes.as_mat3(), back.translation.as_vec3())
}
