//! Draws small shadows of capsules in compute, where a box around each would be mostly waste.
//!
//! ```text
//! unit_splat.comp ──► capsules, in linked lists by screen tile ──► capsule_tiles.comp ──► the mask
//! ```

use glam::UVec2;

use super::records::{BIN_LEVELS, BIN_LISTS, BinnedCapsuleRecord, CAPSULE_TILE};
use crate::error::Result;
use crate::gpu::memory::{Buffer, Image};
use crate::gpu::name::Name;
use crate::gpu::pipelines::Pipelines;
use crate::gpu::resources::{Resource, Resources, find_in};
use crate::gpu::shader::shader;
use crate::gpu::tracking::Tracked;
use crate::passes::frame::Frame;
use crate::passes::resources::PassBuffer;

#[derive(Default)]
pub(crate) struct CapsuleBinBuffers {
    pipelines: Pipelines,
    capsules: PassBuffer,
    heads: PassBuffer,
    shades: PassBuffer,
}

pub(crate) struct CapsuleBins<'a> {
    pipelines: &'a Pipelines,
    /// The tiles across and down the screen, or zero if the frame bins no capsules.
    tiles: UVec2,
    capsules: &'a Tracked<Buffer>,
    heads: &'a Tracked<Buffer>,
    shades: &'a Tracked<Buffer>,
}

impl CapsuleBinBuffers {
    pub(crate) fn clear(&mut self, frame: &mut Frame) -> Result<CapsuleBins<'_>> {
        let room = u64::from(frame.constants.splats.capsules);
        let tiles = frame.camera.viewport.map(|side| side.div_ceil(CAPSULE_TILE as u32));
        let tiles = tiles * u32::from(room > 0);
        let [heads, pixels] = [BIN_LEVELS * BIN_LISTS, CAPSULE_TILE * CAPSULE_TILE]
            .map(|each| u64::from(tiles.element_product()) * each as u64);
        let list = &*frame.commands;
        Ok(CapsuleBins {
            pipelines: &self.pipelines,
            tiles,
            capsules: self.capsules.fit::<BinnedCapsuleRecord>(list, "BinnedCapsules", room)?,
            heads: frame.zeroed::<u32>(&mut self.heads, "CapsuleBins", heads + heads.min(1))?,
            shades: frame.zeroed::<u8>(&mut self.shades, "CapsuleShades", pixels)?,
        })
    }
}

impl CapsuleBins<'_> {
    /// Replaces the mask with the shadows of the binned capsules, and returns whether it did.
    pub(super) fn draw(
        &self,
        frame: &mut Frame,
        depth: &Tracked<Image>,
        mask: &Tracked<Image>,
    ) -> Result<bool> {
        if !frame.options.unit_splats {
            return Ok(false);
        }
        let draw = self.pipelines.compute(frame.device, shader!("capsule_tiles.comp"), &[])?;
        let is_used = self.tiles != UVec2::ZERO;
        if is_used {
            frame.dispatch(draw, self.tiles, &[self, depth])?;
            frame.commands.copy_to_image(self.shades, self.tiles.x * CAPSULE_TILE as u32, mask);
        }
        Ok(is_used)
    }
}

impl Resources for CapsuleBins<'_> {
    fn find(&self, name: Name) -> Option<Resource<'_>> {
        find_in(&[self.capsules, self.heads, self.shades], name)
    }
}
