//! The progress of a running bake, and the report of a finished one.

use std::fmt;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use farfield_core::file::WorldInfo;

use crate::workspace::locked;

/// A step of a bake. They run in this order, except that the survey comes first. They compare in
/// the order in which they run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Stage {
    /// Filtering and compressing the source's images.
    Textures,
    /// Making a LOD chain for each distinct mesh.
    Meshes,
    /// Merging and simplifying the nodes' contents.
    Proxies,
    /// Writing the file.
    Index,
    /// Looking at each mesh and splitting the huge ones, to plan the rest. Its total grows.
    Survey = -1,
}

impl fmt::Display for Stage {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Survey => "survey",
            Self::Textures => "textures",
            Self::Meshes => "meshes",
            Self::Proxies => "proxies",
            Self::Index => "index",
        })
    }
}

/// How far a bake has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The stage that is running.
    pub stage: Stage,
    /// The number of items of this stage that are finished.
    pub done: u64,
    /// The number of items in this stage.
    pub total: u64,
    /// About how long the textures, meshes and proxies will still take, once that can be told.
    pub time_left: Option<Duration>,
}

/// What a bake made.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct BakeReport {
    /// The counts and sizes of the world that was written.
    pub info: WorldInfo,
    /// The proxies by their height above the objects, the finest first.
    pub levels: Vec<LevelReport>,
    /// The LODs of the proxy that stands for the whole world, the finest first. Its node is the last
    /// of the `levels`. Empty if the world has no such node.
    pub whole_world: Vec<LodReport>,
    /// The number of tasks that the bake consists of.
    pub tasks: u64,
    /// How many of them this process ran. It found the others in the cache.
    pub tasks_run: u64,
    /// The number of a tileset's tiles whose own content became a proxy.
    pub kept_tiles: u64,
    /// The tiles whose content was not sound enough for that, in one sentence for each reason. The
    /// baker has made its own proxies there.
    pub dropped_tiles: Vec<String>,
}

/// One LOD of a proxy.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct LodReport {
    /// The number of triangles in all parts of the LOD.
    pub triangles: u64,
    /// The number of materials, one for each part.
    pub materials: u32,
    /// How far the LOD strays from the source, in metres.
    pub error: f32,
}

/// One level of proxies.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct LevelReport {
    /// The number of nodes in the level.
    pub nodes: u32,
    /// The number of nodes whose proxy has an atlas.
    pub atlases: u32,
    /// The number of triangles in all proxies of the level, at their finest LODs.
    pub triangles: u64,
    /// The compressed size of the level's meshes and atlases, before identical ones are shared.
    pub bytes: u64,
    /// The largest error of any proxy in the level, in metres.
    pub max_error: f32,
}

/// The time left is told once this share of the work is done.
const MIN_SHARE_FOR_ESTIMATE: f64 = 0.005;

/// Counts finished items from any thread, and reports them in order.
pub(crate) struct ProgressCounter<'a> {
    state: Mutex<Counts>,
    report: &'a (dyn Fn(Progress) + Sync),
}

struct Counts {
    progress: Progress,
    /// When the work began, how much of it there is and how much is done, as estimates of its time.
    started: Instant,
    work: u64,
    work_done: u64,
}

impl<'a> ProgressCounter<'a> {
    pub(crate) fn new(report: &'a (dyn Fn(Progress) + Sync)) -> Self {
        let progress = Progress { stage: Stage::Survey, done: 0, total: 0, time_left: None };
        let counts = Counts { progress, started: Instant::now(), work: 0, work_done: 0 };
        Self { state: Mutex::new(counts), report }
    }

    /// Starts the clock for so much work.
    pub(crate) fn expect(&self, work: u64) {
        let counts = &mut *locked(&self.state);
        (counts.started, counts.work, counts.work_done) = (Instant::now(), work, 0);
    }

    /// Starts a stage of so many items, or adds them to it if it is running.
    pub(crate) fn enter(&self, stage: Stage, items: usize) {
        let progress = &mut locked(&self.state).progress;
        if progress.stage != stage {
            (progress.stage, progress.done, progress.total) = (stage, 0, 0);
        }
        progress.total += items as u64;
        (self.report)(*progress);
    }

    pub(crate) fn advance(&self, items: usize, work: u64) {
        let counts = &mut *locked(&self.state);
        counts.progress.done += items as u64;
        counts.work_done += work;
        let share = counts.work_done as f64 / counts.work as f64;
        let is_known = (Stage::Textures..Stage::Index).contains(&counts.progress.stage)
            && share >= MIN_SHARE_FOR_ESTIMATE;
        counts.progress.time_left =
            is_known.then(|| counts.started.elapsed().mul_f64((1.0 - share).max(0.0) / share));
        (self.report)(counts.progress);
    }
}
