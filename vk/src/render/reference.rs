//! What the benchmarks need of the renderer. This is no part of the API.
//!
//! The traditional way to draw a crowd is the baseline of `farfield bench crowd`: the CPU poses each
//! skeleton and records a draw for each unit.

use std::time::Instant;

use ash::vk::BufferUsageFlags as Usage;
use farfield_core::Camera;
use farfield_core::character::BoneMatrix;

use super::passes::Passes;
use super::pipelines::Geometry;
use super::technique::Stage;
use crate::crowd::character_table::Member;
use crate::error::{Error, Result};
use crate::gpu::memory::{Buffer, MemoryKind};
use crate::records::{DrawRecord, address};
use crate::{FrameStats, Offscreen, Renderer, Scene, Target};

/// Waits until the GPU has carried out a scene's updates so far.
///
/// # Errors
/// If the device fails.
pub fn wait_for_updates(scene: &Scene) -> Result<()> {
    scene.store.device.wait_for(scene.store.device.submitted())
}

/// Does all that [`Renderer::render`] does on the CPU, and then gives the frame up. The result has
/// none of the GPU's counts, and the target's pixels mean nothing afterwards.
///
/// # Errors
/// As for [`Renderer::render`].
pub fn record_only(
    renderer: &mut Renderer,
    scene: &Scene,
    camera: &Camera,
    target: &mut Offscreen,
) -> Result<FrameStats> {
    let mut target = Target::from(target);
    let frame = renderer.prepare(scene, camera, target.output(), None)?;
    target.draw(|canvas| {
        let start = Instant::now();
        let draw_calls = renderer.record_own(&frame, canvas, |_, _| {})?;
        renderer.launch(frame, draw_calls, start);
        Ok(())
    })?;
    Ok(renderer.take_back_last().expect("a frame has just been launched"))
}

/// A unit that the CPU has found visible and posed.
#[derive(Clone, Copy, Debug)]
pub struct PosedUnit {
    /// The level of detail.
    pub lod: usize,
    /// Where its bones start among the frame's matrices.
    pub first_matrix: usize,
}

#[derive(Clone, Copy)]
pub(super) struct PosedDraws<'a> {
    pub(super) member: &'a Member,
    units: &'a [PosedUnit],
    palettes: u64,
}

/// Draws units of the first character of the scene's crowd, in forward and without shadows.
///
/// `pose` writes up to `matrices` transforms from bind space to the world, with the camera at its
/// origin, straight into the GPU's memory, and lists the units.
///
/// # Errors
/// As for [`Renderer::render`], or if there is no character or a unit does not fit it.
pub fn render_posed<'a>(
    renderer: &mut Renderer,
    (scene, camera, target): (&Scene, &Camera, &mut Offscreen),
    matrices: usize,
    pose: impl FnOnce(&mut [BoneMatrix]) -> &'a [PosedUnit],
) -> Result<()> {
    let refusal = || Error::OutOfRange("a posed unit does not fit its character".into());
    let character_table = scene.gpu_crowd.character_table.as_ref();
    let member = character_table
        .and_then(|character_table| character_table.members.iter().flatten().next())
        .ok_or_else(refusal)?;
    let bytes = matrices.max(1).checked_mul(size_of::<BoneMatrix>()).ok_or_else(refusal)?;
    let frame_slot = &mut renderer.frame_slots[0];
    frame_slot.wait(&mut renderer.last_finished)?;
    let palettes = match &mut frame_slot.palettes {
        Some(buffer) if buffer.bytes == bytes as u64 => buffer,
        other => other.insert(Buffer::new(
            &renderer.device,
            bytes as u64,
            Usage::SHADER_DEVICE_ADDRESS,
            MemoryKind::Staging,
        )?),
    };
    let units = pose(bytemuck::cast_slice_mut(palettes.mapped()));
    let character = &member.character.source;
    let fits = |unit: &PosedUnit| {
        unit.lod < character.mesh.lods.len()
            && unit.first_matrix.saturating_add(character.bones as usize) <= matrices
    };
    if !units.iter().all(fits) {
        return Err(refusal());
    }
    let posed = PosedDraws { member, units, palettes: palettes.address };
    renderer.draw((scene, camera), target.into(), Some(posed), |_, _| {})
}

impl Passes<'_> {
    /// The draws are sorted by material, so each costs only its constants.
    pub(super) fn draw_posed(&self) {
        let Some(PosedDraws { member, units, palettes }) = self.posed else { return };
        let character = &member.character;
        for (material, gpu_material) in (0..).zip(&character.materials) {
            if !self.bind_unit_material(
                Geometry::PosedUnit,
                character,
                gpu_material,
                Stage::Forward,
            ) {
                continue;
            }
            for unit in units {
                let parts = &character.source.mesh.lods[unit.lod].parts;
                let Some(part) = parts.iter().find(|part| part.material == material) else {
                    continue;
                };
                let palette =
                    address(palettes + (unit.first_matrix * size_of::<BoneMatrix>()) as u64);
                self.recording
                    .push(&self.pipelines.layout, &DrawRecord { palette, ..gpu_material.draw });
                self.recording.draw_indexed(part.first_index, part.index_count);
                self.draw_calls.update(|calls| calls + 1);
            }
        }
    }
}
