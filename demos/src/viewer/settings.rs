//! All that the keys and the overlay can change in a run.

use farfield_core::Camera;
use farfield_core::select::SelectOptions;
use farfield_core::stream::StreamOptions;
use farfield_vk::RenderOptions;

use super::run::Run;

/// A copy of a run's settings. It is made afresh for each change, so a change that is refused
/// leaves no trace.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Settings {
    pub(super) render: RenderOptions,
    pub(super) select: SelectOptions,
    pub(super) stream: StreamOptions,
    pub(super) is_frozen: bool,
}

impl Settings {
    pub(super) fn of(run: &Run) -> Self {
        let streamer = run.scene.streamer();
        Self {
            render: *run.renderer.options(),
            select: *streamer.select_options(),
            stream: *streamer.options(),
            is_frozen: run.frozen.is_some(),
        }
    }

    /// Applies the settings to a run. If the selection is to freeze, it freezes at `camera`.
    pub(super) fn apply(self, run: &mut Run, camera: &Camera) -> anyhow::Result<()> {
        if self == Self::of(run) {
            return Ok(());
        }
        self.select.check()?;
        run.scene.set_stream_options(self.stream)?;
        run.renderer.set_options(self.render)?;
        run.scene.set_select_options(self.select)?;
        run.frozen = self.is_frozen.then(|| run.frozen.unwrap_or(*camera));
        Ok(())
    }
}
