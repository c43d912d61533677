//! Culls whole groups of units, before any unit is read.
//!
//! A group is 64 consecutive slots, so it is small in space if the game spawns neighbours together.
//! Its box is measured on the GPU, and again only in a frame after one of its units has changed.

use farfield_core::crowd::mirror::GROUP_UNITS;

use super::records::GroupBoundsRecord;
use crate::error::Result;
use crate::gpu::memory::Buffer;
use crate::gpu::pipelines::Pipelines;
use crate::gpu::shader::shader;
use crate::gpu::tracking::Tracked;
use crate::passes::frame::{Frame, groups_for};
use crate::passes::records::GROUP_SIZE;
use crate::passes::resources::PassBuffer;

// A workgroup takes one group.
const _: () = assert!(GROUP_UNITS == GROUP_SIZE);

#[derive(Default)]
pub(super) struct GroupCulling {
    pipelines: Pipelines,
    bounds: PassBuffer,
    stale: PassBuffer,
    visible: PassBuffer,
    stale_words: Vec<u32>,
    measured: Option<Measured>,
}

/// What the boxes were last measured from.
struct Measured {
    frame: u64,
    groups: u32,
    /// The scene's stamps at that time.
    replaced: u64,
    latest: u64,
}

impl GroupCulling {
    /// Returns the list of the groups that a view may see, which starts as the arguments of a
    /// dispatch with a workgroup for each.
    pub(super) fn cull(&mut self, frame: &mut Frame) -> Result<&Tracked<Buffer>> {
        let (number, stamps) = (frame.number, frame.scene.gpu_crowd.group_stamps());
        let groups = frame.constants.crowd.unit_count.div_ceil(GROUP_UNITS as u32);
        let (replaced, latest) = (stamps.replaced, stamps.latest);
        // A frame that never ran leaves its number to the next. More groups may need a new buffer.
        let last = (self.measured.replace(Measured { frame: number, groups, replaced, latest }))
            .filter(|it| (it.frame + 1, it.groups, it.replaced) == (number, groups, replaced));
        self.stale_words.clear();
        if let Some(last) = last.as_ref().filter(|last| last.latest != latest) {
            let word = |stamps: &[u64]| {
                stamps.iter().rfold(0, |word, &stamp| word << 1 | u32::from(stamp > last.latest))
            };
            self.stale_words.extend(stamps.of_groups.chunks(32).map(word));
        }

        let bounds =
            self.bounds.fit::<GroupBoundsRecord>(frame.commands, "GroupBounds", groups.into())?;
        let stale = frame.uploaded(&mut self.stale, "StaleGroups", &self.stale_words)?;
        let visible = frame.list(&mut self.visible, "VisibleGroups", 3, groups.into())?;
        let cull = self.pipelines.compute(frame.device, shader!("unit_groups.comp"), &[])?;
        frame.commands.push(cull, &[last.is_none().into(), self.stale_words.len() as u32]);
        frame.dispatch(cull, groups_for(groups), &[bounds, stale, visible])?;
        Ok(visible)
    }
}
