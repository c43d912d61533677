//! Places the decals, and lists them for each tile of the picture, as `decal_tiles.glsl` describes.

use super::NoCrowd;
use super::records::PlacedDecalRecord;
use crate::error::Result;
use crate::gpu::name::Name;
use crate::gpu::pipelines::Pipelines;
use crate::gpu::resources::{Renamed, Resource, Resources};
use crate::gpu::shader::shader;
use crate::passes::frame::{Frame, groups_for};
use crate::passes::records::WITH_DECALS;
use crate::passes::resources::PassBuffer;
use crate::scene::records::MarksRecord;

const NAMES: [&str; 2] = ["PlacedDecals", "DecalTiles"];

#[derive(Default)]
pub(crate) struct DecalPass {
    pipelines: Pipelines,
    placed: PassBuffer,
    tiles: PassBuffer,
}

/// What surfaces read their decals from.
pub(crate) struct Decals<'a>([Renamed<'a>; 2]);

impl DecalPass {
    /// Adds the pass "decals", if the scene has ever had any.
    pub(crate) fn place<'a, 'b: 'a>(&'a mut self, frame: &mut Frame<'b>) -> Result<Decals<'a>> {
        // Vulkan requires a buffer even for a block that is not read.
        let mut buffers = [frame.constants_buffer; 2];
        if frame.lighting.has(WITH_DECALS) {
            let (marks, frame) = (frame.constants.marks, frame.pass("decals"));
            let count = marks.decal_count;
            let tiles = MarksRecord::tiles(frame.camera.viewport, marks.tile_shift);
            let words = tiles * u64::from(count.div_ceil(32 * 32) + count.div_ceil(32));
            buffers = [
                self.placed.fit::<PlacedDecalRecord>(frame.commands, NAMES[0], count.into())?,
                frame.zeroed::<u32>(&mut self.tiles, NAMES[1], words)?,
            ];
            let features = frame.scene.gpu_crowd.features() as u32;
            let place =
                self.pipelines.compute(frame.device, shader!("place_decals.comp"), &[features])?;
            if count == 0 && !frame.is_dry_run {
                // The frame with the first decal must not wait for it.
                place.compile()?;
            }
            let no_crowd = NoCrowd::if_needed(frame);
            frame.dispatch(place, groups_for(count), &[buffers[0], buffers[1], &no_crowd])?;
        }
        Ok(Decals([0, 1].map(|at| Renamed { name: Name::new(NAMES[at]), buffer: buffers[at] })))
    }
}

impl Resources for Decals<'_> {
    fn find(&self, name: Name) -> Option<Resource<'_>> {
        self.0.iter().find_map(|buffer| buffer.find(name))
    }
}
