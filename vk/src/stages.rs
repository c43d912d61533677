//! The CPU's time in each stage of a frame.

use std::time::{Duration, Instant};

/// The CPU's time in each stage of a frame and of its scene's last update, without waiting for the
/// GPU. Stages overlap where threads allow, so their sum may exceed the frame's time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct StageTimes {
    /// Selecting for the streamer and for the frame, and turning the cut into runs of instances.
    pub select: Duration,
    /// Ranking, loading and evicting nodes, and copying their assets to staging memory.
    pub stream: Duration,
    /// The game's step in [`Scene::update_with`](crate::Scene::update_with), and copying the units
    /// that have changed to staging memory.
    pub crowd: Duration,
    /// Gathering, culling and sorting lights.
    pub lights: Duration,
    /// Submitting the uploads, and writing the frame's own input.
    pub upload: Duration,
    /// Planning the passes, and recording their commands.
    pub record: Duration,
}

impl StageTimes {
    /// Each stage's time, with the name of its field.
    pub fn iter(&self) -> impl Iterator<Item = (&'static str, Duration)> + use<> {
        [
            ("select", self.select),
            ("stream", self.stream),
            ("crowd", self.crowd),
            ("lights", self.lights),
            ("upload", self.upload),
            ("record", self.record),
        ]
        .into_iter()
    }
}

/// Adds the time that `work` takes to `total`.
pub(crate) fn timed<R>(total: &mut Duration, work: impl FnOnce() -> R) -> R {
    let start = Instant::now();
    let result = work();
    *total += start.elapsed();
    result
}
