//! The progress of a running bake, and the report of a finished one.

use std::fmt;
use std::sync::Mutex;

use farfield_core::file::WorldInfo;

/// A step of a bake. They run in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Stage {
    /// Filtering and compressing the source's images.
    Textures,
    /// Making a LOD chain for each distinct mesh.
    Meshes,
    /// Merging and simplifying the nodes' contents.
    Proxies,
    /// Writing the instances and the index.
    Index,
}

impl fmt::Display for Stage {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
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

/// Counts the finished items of one stage from any thread, and reports them in order.
pub(crate) struct ProgressCounter<'a> {
    state: Mutex<Progress>,
    report: &'a (dyn Fn(Progress) + Sync),
}

impl<'a> ProgressCounter<'a> {
    pub(crate) fn start(stage: Stage, total: usize, report: &'a (dyn Fn(Progress) + Sync)) -> Self {
        let state = Progress { stage, done: 0, total: total as u64 };
        report(state);
        Self { state: Mutex::new(state), report }
    }

    /// Counts an item, and hands its result on.
    pub(crate) fn count<T>(&self, result: T) -> T {
        if let Ok(mut state) = self.state.lock() {
            state.done += 1;
            (self.report)(*state);
        }
        result
    }
}
