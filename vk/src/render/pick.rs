//! Finds what a pixel shows and which units a rectangle holds, without waiting for the GPU.
//!
//! A frame that has questions draws the camera's commands once more, as ids, into the smallest
//! image that covers their pixels. So a pick sees what the picture does: cut-outs, poses and
//! proxies. The answers are read once that frame has finished.

use std::collections::VecDeque;
use std::sync::Arc;

use ash::vk::{self, BufferUsageFlags, ImageUsageFlags};
use farfield_core::crowd::{UnitId, mirror};
use farfield_core::stream::WorldId;
use farfield_core::{Camera, ObjectId, PlacementId};
use glam::{DMat4, DVec3, Mat4, UVec2};

use super::Renderer;
use super::passes::{Passes, each_of};
use super::pipelines::Program;
use super::surfaces::{DEPTH_FORMAT, ID_FORMAT};
use super::technique::Stage;
use crate::Scene;
use crate::error::Result;
use crate::gpu::Device;
use crate::gpu::commands::{Attachment, Attachments};
use crate::gpu::memory::{Buffer, Image, ImageShape, MemoryKind};
use crate::gpu::tracking::{Access, Tracked};
use crate::records::{FrameRecord, RectangleRecord, address};

/// Later questions wait for the next frame.
const QUESTIONS_PER_FRAME: usize = 256;

/// What `pick.frag` writes. The last is zero where nothing was drawn.
type Texel = [u32; 4];

/// A question to one [`Renderer`]. Later ones are greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PickId(u64);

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

impl Renderer {
    /// Asks what the next frame shows at a pixel of the camera's viewport, from its top left corner.
    ///
    /// The answer comes from [`take_picks`](Self::take_picks). That frame takes longer, since it
    /// transforms what is in view a second time.
    pub fn pick(&mut self, pixel: UVec2) -> PickId {
        self.inputs.picks.ask(Question::Pixel(pixel))
    }

    /// Asks which units have their middle in a rectangle of the next frame, whether or not something
    /// stands before them. The two pixels are its opposite corners, and belong to it.
    pub fn pick_units(&mut self, corner: UVec2, opposite: UVec2) -> PickId {
        self.inputs.picks.ask(Question::Rectangle(corner.min(opposite), corner.max(opposite)))
    }

    /// The answers that have arrived, in the order of their questions. It never waits.
    ///
    /// A frame's are there once it is the [`last_finished`](Self::last_finished). `scene` is the one
    /// that it drew.
    pub fn take_picks(&mut self, scene: &Scene) -> Vec<(PickId, Picked)> {
        let finished = self.last_finished().map(|stats| stats.frame);
        let mut answers = Vec::new();
        while let Some((_, mut batch)) =
            self.inputs.picks.sent.pop_front_if(|(frame, _)| Some(*frame) <= finished)
        {
            batch.answer(scene, &mut answers);
        }
        answers
    }
}

#[derive(Clone, Copy)]
enum Question {
    Pixel(UVec2),
    /// Its first and last pixel.
    Rectangle(UVec2, UVec2),
}

/// A renderer's questions, from asked to answered.
#[derive(Default)]
pub(super) struct Picks {
    count: u64,
    asked: VecDeque<(PickId, Question)>,
    /// With their frames.
    sent: VecDeque<(u64, Batch)>,
    /// The last batch's, for the next that needs that size.
    images: Option<Images>,
}

/// Ids, then depth.
type Images = [Tracked<Image>; 2];

/// One frame's questions, and what it takes to read their answers.
pub(super) struct Batch {
    /// Each with the start of its answer in `readback`.
    questions: Vec<(PickId, Question, u64)>,
    /// With the pixel at their top left corner. `None` if no question is about a pixel of the picture.
    images: Option<(UVec2, Images)>,
    readback: Tracked<Buffer>,
    viewport: UVec2,
    world_from_clip: DMat4,
    /// The first span of each run that is in one placement.
    placements: Vec<(u32, PlacementId)>,
    unit_slots: u32,
    roll: mirror::Roll,
}

impl Picks {
    fn ask(&mut self, question: Question) -> PickId {
        self.count += 1;
        self.asked.push_back((PickId(self.count), question));
        PickId(self.count)
    }

    /// What a frame is to answer, if anything. The questions stay until it is [`sent`](Self::sent).
    pub(super) fn batch(
        &mut self,
        scene: &Scene,
        (frame, camera): (&FrameRecord, &Camera),
        placements: &[(u32, PlacementId)],
    ) -> Result<Option<Batch>> {
        if self.asked.is_empty() {
            return Ok(None);
        }
        let (device, viewport) = (&scene.store.device, camera.viewport);
        let (unit_slots, mut bytes) = (frame.crowd.unit_count, 0);
        let mut questions = Vec::new();
        for &(id, question) in self.asked.iter().take(QUESTIONS_PER_FRAME) {
            questions.push((id, question, bytes));
            bytes += match question {
                Question::Pixel(_) => size_of::<Texel>() as u64,
                Question::Rectangle(..) => u64::from(unit_slots / 128 + 1) * 16,
            };
        }
        let pixels = pixels_of(&questions, viewport).map(|(pixel, _)| (pixel, pixel));
        let area = pixels.reduce(|(first, last), (pixel, _)| (first.min(pixel), last.max(pixel)));
        let images = match area {
            Some((first, last)) => Some((first, self.take_images(device, last - first + 1)?)),
            None => None,
        };
        let usage = BufferUsageFlags::TRANSFER_DST | BufferUsageFlags::SHADER_DEVICE_ADDRESS;
        let mut readback = Buffer::new(device, bytes, usage, MemoryKind::Readback)?;
        readback.mapped().fill(0);
        Ok(Some(Batch {
            questions,
            images,
            readback: readback.into(),
            viewport,
            world_from_clip: DMat4::from_translation(camera.eye)
                * Mat4::from_cols_array(&frame.world_from_clip).as_dmat4(),
            placements: placements.into(),
            unit_slots,
            roll: scene.gpu_crowd.roll,
        }))
    }

    pub(super) fn sent(&mut self, mut batch: Batch, frame: u64) {
        self.asked.drain(..batch.questions.len());
        self.images = batch.images.take().map(|(_, images)| images);
        self.sent.push_back((frame, batch));
    }

    /// Leaves to the next frame the questions of the last, which is not going to run.
    pub(super) fn take_back(&mut self, frame: u64) {
        let Some((_, batch)) = self.sent.pop_back_if(|(sent, _)| *sent == frame) else { return };
        for &(id, question, _) in batch.questions.iter().rev() {
            self.asked.push_front((id, question));
        }
    }

    fn take_images(&mut self, device: &Arc<Device>, size: UVec2) -> Result<Images> {
        if let Some(images) = self.images.take().filter(|[ids, _]| ids.shape.size == size) {
            return Ok(images);
        }
        let image = |format, usage| Image::new(device, ImageShape::new(format, size, usage));
        Ok([
            image(ID_FORMAT, ImageUsageFlags::COLOR_ATTACHMENT | ImageUsageFlags::TRANSFER_SRC)?
                .into(),
            image(DEPTH_FORMAT, ImageUsageFlags::DEPTH_STENCIL_ATTACHMENT)?.into(),
        ])
    }
}

/// The pixels within the picture that are asked about, each with the start of its answer.
fn pixels_of(
    questions: &[(PickId, Question, u64)],
    viewport: UVec2,
) -> impl Iterator<Item = (UVec2, u64)> {
    questions.iter().filter_map(move |&(_, question, at)| match question {
        Question::Pixel(pixel) if pixel.cmplt(viewport).all() => Some((pixel, at)),
        _ => None,
    })
}

impl Batch {
    fn answer(&mut self, scene: &Scene, answers: &mut Vec<(PickId, Picked)>) {
        let words: Vec<u32> = bytemuck::pod_collect_to_vec(self.readback.resource.mapped());
        answers.extend(self.questions.iter().map(|&(id, question, at)| {
            let words = &words[at as usize / 4..];
            let picked = match question {
                Question::Pixel(pixel) => {
                    self.shown_at(pixel, *words.first_chunk().expect("it has room"), scene)
                }
                Question::Rectangle(..) => {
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

impl Passes<'_> {
    pub(super) fn pick(&self) {
        let Some(batch) = &self.plan.picks else { return };
        if let Some((first, images)) = &batch.images {
            self.pick_pixels(batch, *first, images);
        }
        for &(_, question, at) in batch.questions.iter().filter(|_| batch.unit_slots > 0) {
            let Question::Rectangle(first, last) = question else { continue };
            let edges = bytemuck::cast([first.as_vec2(), last.as_vec2() + 1.0]);
            let found = address(batch.readback.address + at);
            self.recording.prepare([batch.readback.used(Access::COMPUTE_WRITE)]);
            self.recording.push(&self.pipelines.layout, &RectangleRecord { edges, found });
            self.dispatch(Program::PickUnits, each_of(batch.unit_slots), &[], &[]);
        }
        self.recording.prepare([batch.readback.used(Access::HOST_READ)]);
    }

    fn pick_pixels(&self, batch: &Batch, first: UVec2, [ids, depth]: &Images) {
        let recording = self.recording;
        self.prepare_to_draw([ids.used(Access::COLOR_TARGET), depth.used(Access::DEPTH_TARGET)]);
        let attachments = Attachments {
            size: ids.shape.size,
            colors: &[Attachment::Cleared(ids.view.raw)],
            depth: Some(Attachment::Scratch(depth.view.raw)),
            continues: false,
        };
        recording.render(attachments, || {
            recording.set_viewport(-first.as_vec2(), batch.viewport);
            for &phase in self.phases() {
                for blended in [false, true] {
                    self.draw_objects(Stage::Pick, (0, phase), blended);
                    self.draw_units(Stage::Pick, (0, phase), blended);
                }
            }
        });
        recording.prepare([ids.used(Access::COPY_FROM), batch.readback.used(Access::COPY_TO)]);
        for (pixel, at) in pixels_of(&batch.questions, batch.viewport) {
            let offset = vk::Offset2D { x: (pixel - first).x as i32, y: (pixel - first).y as i32 };
            let area = vk::Rect2D { offset, extent: vk::Extent2D { width: 1, height: 1 } };
            recording.copy_from_image((ids, area), (&batch.readback, at));
        }
    }
}
