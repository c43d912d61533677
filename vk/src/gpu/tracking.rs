//! Derives barriers from what passes say they read and write.
//!
//! Each tracked resource remembers its last write and the reads since, from one frame to the next.

use std::cell::Cell;
use std::ops::Deref;

use ash::vk::{self, AccessFlags2 as Flags, ImageLayout as Layout, PipelineStageFlags2 as Stage};

use super::memory::{Buffer, Image};

/// One way of using a resource.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Access {
    stage: Stage,
    flags: Flags,
    /// The layout that an image must have. It is ignored for a buffer.
    pub(crate) layout: Layout,
    writes: bool,
    /// Whether an image's old texels matter. A pass that writes one usually draws all of it.
    keeps: bool,
}

impl Access {
    pub(crate) const COPY_FROM: Self =
        Self::read(Stage::TRANSFER, Flags::TRANSFER_READ, Layout::TRANSFER_SRC_OPTIMAL);
    pub(crate) const COPY_TO: Self =
        Self::write(Stage::TRANSFER, Flags::TRANSFER_WRITE, Layout::TRANSFER_DST_OPTIMAL);
    pub(crate) const HOST_READ: Self = Self::read(Stage::HOST, Flags::HOST_READ, Layout::GENERAL);
    pub(crate) const SHADER_READ: Self = Self::read(
        Stage::from_raw(
            Stage::COMPUTE_SHADER.as_raw()
                | Stage::VERTEX_SHADER.as_raw()
                | Stage::FRAGMENT_SHADER.as_raw(),
        ),
        Flags::SHADER_READ,
        Layout::GENERAL,
    );
    pub(crate) const COMPUTE_WRITE: Self = Self::write(
        Stage::COMPUTE_SHADER,
        union(Flags::SHADER_READ, Flags::SHADER_WRITE),
        Layout::GENERAL,
    );
    pub(crate) const INDIRECT: Self =
        Self::read(Stage::DRAW_INDIRECT, Flags::INDIRECT_COMMAND_READ, Layout::GENERAL);
    pub(crate) const SAMPLED: Self =
        Self::read(Stage::FRAGMENT_SHADER, Flags::SHADER_READ, Layout::SHADER_READ_ONLY_OPTIMAL);
    pub(crate) const COLOR_TARGET: Self = Self::write(
        Stage::COLOR_ATTACHMENT_OUTPUT,
        union(Flags::COLOR_ATTACHMENT_READ, Flags::COLOR_ATTACHMENT_WRITE),
        Layout::COLOR_ATTACHMENT_OPTIMAL,
    );
    pub(crate) const DEPTH_TARGET: Self = Self::write(
        Stage::from_raw(Stage::EARLY_FRAGMENT_TESTS.as_raw() | Stage::LATE_FRAGMENT_TESTS.as_raw()),
        union(Flags::DEPTH_STENCIL_ATTACHMENT_READ, Flags::DEPTH_STENCIL_ATTACHMENT_WRITE),
        Layout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL,
    );
    /// Depth is resolved in the stage and with the access of colour.
    pub(crate) const DEPTH_RESOLVE: Self = Self::write(
        Stage::from_raw(Self::DEPTH_TARGET.stage.as_raw() | Self::COLOR_TARGET.stage.as_raw()),
        union(Self::DEPTH_TARGET.flags, Self::COLOR_TARGET.flags),
        Self::DEPTH_TARGET.layout,
    );
    /// A depth image that is both tested against and sampled.
    pub(crate) const DEPTH_READ: Self = Self::read(
        Stage::from_raw(Self::DEPTH_TARGET.stage.as_raw() | Stage::FRAGMENT_SHADER.as_raw()),
        union(Flags::DEPTH_STENCIL_ATTACHMENT_READ, Flags::SHADER_READ),
        Layout::DEPTH_STENCIL_READ_ONLY_OPTIMAL,
    );
    /// Presenting a swapchain image. The stage is the one at which the swapchain's semaphores are
    /// waited for and signalled, so that the layout transitions before and after form a dependency
    /// chain with them.
    pub(crate) const PRESENT: Self =
        Self::read(Stage::COLOR_ATTACHMENT_OUTPUT, Flags::NONE, Layout::PRESENT_SRC_KHR);

    /// Any access at all, for whatever a host does next.
    pub(crate) const ANY: Self = Self::write(
        Stage::ALL_COMMANDS,
        union(Flags::MEMORY_READ, Flags::MEMORY_WRITE),
        Layout::GENERAL,
    );

    pub(super) const fn read(stage: Stage, flags: Flags, layout: Layout) -> Self {
        Self { stage, flags, layout, writes: false, keeps: true }
    }

    pub(super) const fn write(stage: Stage, flags: Flags, layout: Layout) -> Self {
        Self { stage, flags, layout, writes: true, keeps: false }
    }

    /// The same write access. If `keeps` is true, it preserves the image's existing contents.
    pub(crate) const fn keeping(self, keeps: bool) -> Self {
        Self { keeps, ..self }
    }
}

const fn union(a: Flags, b: Flags) -> Flags {
    Flags::from_raw(a.as_raw() | b.as_raw())
}

/// One side of a barrier: some pipeline stages, and their memory accesses.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Scope {
    stage: Stage,
    flags: Flags,
}

impl Scope {
    const NONE: Self = Self { stage: Stage::NONE, flags: Flags::NONE };
}

/// What the next use of a resource must wait for.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct AccessHistory {
    written: Scope,
    /// The reads since the last write, which have all waited for that write.
    read: Scope,
    layout: Layout,
    /// The epoch in which the resource was last used: see [`Barrier::add`].
    epoch: Option<u64>,
}

impl AccessHistory {
    /// The history of a resource to which anything may have happened.
    pub(crate) const UNKNOWN: Self = Self {
        written: Scope { stage: Stage::ALL_COMMANDS, flags: Flags::MEMORY_WRITE },
        read: Scope::NONE,
        layout: Layout::UNDEFINED,
        epoch: None,
    };

    /// The history of a resource that may still be being read as `read`, and whose contents may be
    /// discarded.
    pub(crate) const fn after(read: Access) -> Self {
        Self {
            written: Scope::NONE,
            read: Scope { stage: read.stage, flags: read.flags },
            ..Self::UNKNOWN
        }
    }

    /// Notes a use, and returns the stages and accesses that it must wait for, if any.
    fn advance(&mut self, next: Access, is_image: bool) -> Option<Scope> {
        let before = *self;
        let changes_layout = is_image && next.layout != self.layout;
        if next.writes || changes_layout {
            let (written, read) = match next.writes {
                true => (next.flags, Scope::NONE),
                false => (Flags::NONE, Scope { stage: next.stage, flags: next.flags }),
            };
            let written = Scope { stage: next.stage, flags: written };
            *self = Self { written, read, layout: next.layout, ..before };
            let wait = Scope { stage: before.written.stage | before.read.stage, ..before.written };
            return (changes_layout || !wait.stage.is_empty()).then_some(wait);
        }
        self.read.stage |= next.stage;
        self.read.flags |= next.flags;
        (self.read != before.read && !self.written.stage.is_empty()).then_some(self.written)
    }
}

/// A buffer or an image whose uses are tracked.
pub(crate) struct Tracked<T> {
    pub(crate) resource: T,
    history: Cell<AccessHistory>,
}

impl<T> From<T> for Tracked<T> {
    fn from(resource: T) -> Self {
        Self { resource, history: Cell::default() }
    }
}

impl<T> Deref for Tracked<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.resource
    }
}

/// The history of a resource, and what a barrier must know of it.
#[derive(Clone, Copy)]
pub(crate) struct Tracker<'a> {
    pub(crate) history: &'a Cell<AccessHistory>,
    /// `None` for a buffer, and for an image whose layout must stay as it is.
    pub(crate) image: Option<(vk::Image, vk::ImageSubresourceRange)>,
}

impl Tracked<Buffer> {
    pub(crate) fn tracker(&self) -> Tracker<'_> {
        Tracker { history: &self.history, image: None }
    }
}

impl Tracked<Image> {
    pub(crate) fn tracker(&self) -> Tracker<'_> {
        Tracker { history: &self.history, image: Some((self.raw(), self.shape.whole())) }
    }
}

impl Image {
    /// The layout in which the image is sampled or copied.
    ///
    /// An image that a second queue fills stays in the general layout. A change of layout would have
    /// to wait for every frame that samples the image; in that one, a layer is filled meanwhile.
    pub(crate) fn layout_for(&self, access: Access) -> Layout {
        let is_shared = self.shape.is_uploaded() && self.view.device.queues.are_separate;
        if is_shared { Layout::GENERAL } else { access.layout }
    }
}

/// An image that is sampled in frames, and that some copies read or write.
pub(crate) struct CopiedImage<'a> {
    pub(crate) image: &'a Image,
    /// [`Access::COPY_FROM`] or [`Access::COPY_TO`].
    pub(crate) access: Access,
    /// Whether the image has just been made, and so has no layout yet.
    pub(crate) is_new: bool,
}

impl<'a> CopiedImage<'a> {
    /// Adds an image to a list, unless it is there already.
    pub(crate) fn add_to(list: &mut Vec<Self>, image: &'a Image, access: Access) {
        if !list.iter().any(|known| known.image.id == image.id) {
            list.push(Self { image, access, is_new: false });
        }
    }
}

/// One barrier command, which collects what the next commands must wait for.
#[derive(Default)]
pub(crate) struct Barrier {
    pub(super) memory: vk::MemoryBarrier2<'static>,
    pub(super) images: Vec<vk::ImageMemoryBarrier2<'static>>,
}

impl Barrier {
    pub(super) fn clear(&mut self) {
        self.memory = vk::MemoryBarrier2::default();
        self.images.clear();
    }

    /// Makes it safe to use a resource in this way after the barrier.
    ///
    /// Commands that never run leave the histories of their resources wrong. The resources' owner
    /// then starts a new `epoch`, in which histories from earlier epochs are treated as unknown.
    pub(super) fn add(&mut self, Tracker { history, image }: Tracker, access: Access, epoch: u64) {
        let mut state = history.get();
        if state.epoch.is_some_and(|last| last != epoch) {
            state = AccessHistory::UNKNOWN;
        }
        state.epoch = Some(epoch);
        let layout = if access.keeps { state.layout } else { Layout::UNDEFINED };
        let wait = state.advance(access, image.is_some());
        history.set(state);
        let Some(Scope { stage, flags }) = wait else { return };
        let Some((image, range)) = image else {
            self.memory.src_stage_mask |= stage;
            self.memory.src_access_mask |= flags;
            self.memory.dst_stage_mask |= access.stage;
            self.memory.dst_access_mask |= access.flags;
            return;
        };
        // The barriers in one command have no order, so an image may have only one.
        match self.images.iter_mut().find(|barrier| barrier.image == image) {
            Some(barrier) => {
                debug_assert_eq!(barrier.new_layout, access.layout, "an image has one layout");
                barrier.dst_stage_mask |= access.stage;
                barrier.dst_access_mask |= access.flags;
            }
            None => self.push_image(image, range, Access::write(stage, flags, layout), access),
        }
    }

    /// The barriers before and after copies between the pools' images, or into them.
    ///
    /// Streamed data is not tracked: the queues' timelines order it against drawing.
    pub(super) fn around_copies(images: &[CopiedImage]) -> [Self; 2] {
        let (mut before, mut after) =
            (Self::between(Access::COPY_TO.stage, Access::COPY_TO.flags), Self::default());
        for &CopiedImage { image, access, is_new } in images {
            let (raw, range) = (image.raw(), image.shape.whole());
            // A transfer queue has no fragment stage, so the barriers name all commands instead.
            let sampled = Access { layout: image.layout_for(Access::SAMPLED), ..Access::ANY };
            let copied = Access { layout: image.layout_for(access), ..access };
            if is_new {
                let undefined = Access::read(copied.stage, Flags::NONE, Layout::UNDEFINED);
                before.push_image(raw, range, undefined, copied);
            }
            if copied.layout != sampled.layout {
                if !is_new {
                    before.push_image(raw, range, sampled, copied);
                }
                after.push_image(raw, range, copied, sampled);
            }
        }
        [before, after]
    }

    /// A barrier between all earlier commands and all later ones.
    pub(super) fn full() -> Self {
        Self::between(Access::ANY.stage, Access::ANY.flags)
    }

    fn between(stage: Stage, flags: Flags) -> Self {
        let memory = vk::MemoryBarrier2::default()
            .src_stage_mask(stage)
            .src_access_mask(flags)
            .dst_stage_mask(stage)
            .dst_access_mask(flags);
        Self { memory, images: Vec::new() }
    }

    fn push_image(
        &mut self,
        image: vk::Image,
        range: vk::ImageSubresourceRange,
        from: Access,
        to: Access,
    ) {
        let barrier = vk::ImageMemoryBarrier2::default()
            .image(image)
            .subresource_range(range)
            .src_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
            .dst_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
            .old_layout(from.layout)
            .src_stage_mask(from.stage)
            .src_access_mask(from.flags)
            .new_layout(to.layout)
            .dst_stage_mask(to.stage)
            .dst_access_mask(to.flags);
        self.images.push(barrier);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_read_waits_for_the_write_once_and_the_next_write_waits_for_every_read() {
        let mut buffer = AccessHistory::default();
        assert_eq!(buffer.advance(Access::COPY_TO, false), None);
        let copy = Some(Scope { stage: Stage::TRANSFER, flags: Flags::TRANSFER_WRITE });
        assert_eq!(buffer.advance(Access::SHADER_READ, false), copy);
        assert_eq!(buffer.advance(Access::SHADER_READ, false), None);
        assert_eq!(buffer.advance(Access::INDIRECT, false), copy);
        let stages = buffer.advance(Access::COPY_TO, false).unwrap().stage;
        assert!(stages.contains(Stage::VERTEX_SHADER | Stage::DRAW_INDIRECT));
    }
}
