//! Poses and culls units on the GPU, in three steps.
//!
//! ```text
//! pose each unit and count it in its groups ─► write the groups' commands ─► scatter the units
//! ```
//!
//! A *group* is the units of one character at one LOD in one view, either those that are fading or
//! the others. Its commands, one for each material, share one range of the list of visible units.
//! The first step also ranks each unit's lights.

pub(crate) mod records;

use std::ops::Range;

use records::{PosedUnitExtraRecord, PosedUnitRecord, UNIT_SHADOW_MAPS, UNIT_SHADOW_MASK};

use super::culling::{Occlusion, Phase};
use super::fading::LodStates;
use super::frame::{Frame, groups_for};
use super::lights::Lights;
use super::records::{CASCADES, CommandRecord, FrameRecord, TotalsRecord};
use super::resources::PassBuffer;
use crate::error::Result;
use crate::gpu::command_list::IndirectDraw;
use crate::gpu::memory::Buffer;
use crate::gpu::name::Name;
use crate::gpu::pipelines::Pipelines;
use crate::gpu::resources::{Resource, Resources, find_in};
use crate::gpu::shader::shader;
use crate::gpu::tracking::Tracked;
use crate::scene::crowd::character_table::{CharacterEntry, CharacterTable};
use crate::scene::records::MAX_LODS;

#[derive(Default)]
pub(crate) struct UnitCulling {
    pipelines: Pipelines,
    posed: PassBuffer,
    extras: PassBuffer,
    face_masks: PassBuffer,
    groups: PassBuffer,
    commands: PassBuffer,
    visible: PassBuffer,
}

/// The indirect draws of units. The commands of the frame's views come first, then those of the
/// camera's late phase, and last those of the shadow volumes.
pub(crate) struct CulledUnits<'a> {
    pipelines: &'a Pipelines,
    pub(crate) characters: &'a CharacterTable,
    view_count: u32,
    draw_sets: u32,
    posed: &'a Tracked<Buffer>,
    extras: &'a Tracked<Buffer>,
    face_masks: &'a Tracked<Buffer>,
    groups: &'a Tracked<Buffer>,
    commands: &'a Tracked<Buffer>,
    visible: &'a Tracked<Buffer>,
    totals: &'a Tracked<Buffer>,
}

impl UnitCulling {
    /// Culls for every view, if there are any units. With occlusion culling, this is the early
    /// phase.
    pub(crate) fn cull<'a, 'f: 'a>(
        &'a mut self,
        frame: &mut Frame<'f>,
        lights: &Lights,
        occlusion: &Occlusion,
        lods: &LodStates,
    ) -> Result<Option<CulledUnits<'a>>> {
        let Frame { device, scene, constants, totals, .. } = *frame;
        let characters = match frame.is_dry_run {
            true => scene.gpu_crowd.character_table.as_ref(),
            false => scene.gpu_crowd.drawn_characters(),
        };
        let Some(characters) = characters else { return Ok(None) };
        let FrameRecord { crowd, view_count, draw_sets, .. } = *constants;
        let main_light_views = match crowd.shadows as usize {
            UNIT_SHADOW_MAPS => CASCADES as u32,
            UNIT_SHADOW_MASK => 1,
            _ => 0,
        };
        let (slots, faces) = (u64::from(crowd.unit_count), constants.face_count());
        let levels = crowd.character_count * MAX_LODS as u32;
        let mask_words = slots * u64::from(faces.div_ceil(32));
        let groups = u64::from(levels * (view_count + 2) * draw_sets);
        let commands = u64::from((crowd.commands_per_view * (view_count + 1) + levels) * draw_sets);
        let visible = slots * u64::from((1 + main_light_views + faces) * draw_sets);
        let units = CulledUnits {
            pipelines: &self.pipelines,
            characters,
            view_count,
            draw_sets,
            posed: self.posed.fit::<PosedUnitRecord>(frame.commands, "PosedUnits", slots)?,
            extras: self.extras.fit::<PosedUnitExtraRecord>(
                frame.commands,
                "PosedUnitExtras",
                slots,
            )?,
            face_masks: self.face_masks.fit::<u32>(frame.commands, "UnitFaceMasks", mask_words)?,
            groups: frame.zeroed::<u32>(&mut self.groups, "UnitGroups", groups)?,
            commands: self.commands.fit::<CommandRecord>(
                frame.commands,
                "UnitCommands",
                commands,
            )?,
            visible: self.visible.fit::<u32>(frame.commands, "VisibleUnits", visible)?,
            totals,
        };
        let features = [frame.lighting.culling_features()];
        let pose = self.pipelines.compute(device, shader!("unit_pose.comp"), &features)?;
        frame.dispatch(pose, groups_for(crowd.unit_count), &[&units, lights, occlusion, lods])?;
        units.write_commands(frame, Phase::Early, occlusion)?;
        Ok(Some(units))
    }
}

impl CulledUnits<'_> {
    /// Adds the draws of the units that the early phase deferred and that are not occluded.
    pub(crate) fn cull_late(&self, frame: &mut Frame, occlusion: &Occlusion) -> Result<()> {
        let count = self.pipelines.compute(frame.device, shader!("late_units.comp"), &[])?;
        frame.dispatch(count, groups_for(frame.constants.crowd.unit_count), &[self, occlusion])?;
        self.write_commands(frame, Phase::Late, occlusion)
    }

    /// The draws of a character in a view, one for each of its materials.
    pub(crate) fn draws(
        &self,
        entry: &CharacterEntry,
        view: u32,
        phase: Phase,
        is_fading: bool,
    ) -> impl Iterator<Item = IndirectDraw<'_>> {
        let view_slot = if phase == Phase::Late { self.view_count } else { view };
        let set = view_slot * self.draw_sets + u32::from(is_fading);
        let first = set * self.characters.commands_per_view + entry.first_command;
        let (lods, materials) = (entry.character.lod_count(), entry.character.materials.len());
        let firsts = (0..materials as u32).map(move |material| first + material * lods);
        firsts.map(move |first| self.draw(first..first + lods))
    }

    /// The draw of the shadow volumes of all characters' capsules.
    pub(crate) fn shadow_volumes(&self) -> IndirectDraw<'_> {
        let first = (self.view_count + 1) * self.draw_sets * self.characters.commands_per_view;
        self.draw(first..first + (self.characters.entries.len() * MAX_LODS) as u32 * self.draw_sets)
    }

    fn draw(&self, commands: Range<u32>) -> IndirectDraw<'_> {
        let count_offset = std::mem::offset_of!(TotalsRecord, all_commands) as u64;
        IndirectDraw { buffer: self.commands, commands, counts: self.totals, count_offset }
    }

    /// Turns the counts of a phase's groups into their commands and their lists of units.
    fn write_commands(&self, frame: &mut Frame, phase: Phase, occlusion: &Occlusion) -> Result<()> {
        let crowd = &frame.constants.crowd;
        let views = if phase == Phase::Early { self.view_count + 1 } else { 1 };
        let each_group =
            groups_for(views * self.draw_sets * MAX_LODS as u32).with_y(crowd.character_count);
        let command = self.pipelines.compute(frame.device, shader!("unit_commands.comp"), &[])?;
        frame.commands.push(command, &(phase as u32));
        frame.dispatch(command, each_group, &[self])?;

        let scatter = self.pipelines.compute(frame.device, shader!("unit_scatter.comp"), &[])?;
        frame.commands.push(scatter, &(phase as u32));
        frame.dispatch(scatter, groups_for(crowd.unit_count), &[self, occlusion])
    }
}

impl Resources for CulledUnits<'_> {
    fn find(&self, name: Name) -> Option<Resource<'_>> {
        let Self { posed, extras, face_masks, groups, commands, visible, .. } = *self;
        find_in(&[posed, extras, visible, face_masks, groups, commands], name)
    }
}
