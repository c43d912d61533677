//! A recorded flight, which every variant replays: the same cameras, loads and evictions.

use std::collections::VecDeque;

use farfield_core::select::reference::{FlatForest, RecursiveSelector};
use farfield_core::select::{Forest, Selector, View};
use farfield_core::{NodeId, Placement};
use farfield_jobs::Jobs;

use super::baselines::{Arena, Columns, FlatScan, Masked, Parallel, Plain};
use super::fast::{Copies, Fast};
use super::lists::{Counts, Digests};
use super::replay::{Cameras, Frame, Recording, Replay, Times, rewind};
use super::scenes::Scene;
use super::variant::{Entry, Variant};

/// The number of frames from a node being wanted to its being resident. A node that closes is
/// evicted at once.
const LOAD_FRAMES: usize = 3;

pub(super) struct Flight {
    forest: Forest,
    // The same nodes, as the baselines keep them.
    boxed: RecursiveSelector,
    arena: Arena,
    columns: Columns,
    cameras: Cameras,
    frames: Vec<Frame>,
    bytes_per_node: f64,
}

impl Flight {
    /// Records a flight, which starts with only those nodes resident that the first frame opens.
    pub(super) fn record(scene: Scene, frame_count: usize) -> anyhow::Result<Self> {
        let Scene { mut forest, route, options } = scene;
        let (jobs, placement, mut selector) = (Jobs::new(1), Placement::default(), Selector::new());
        let views =
            Vec::from_iter((0..frame_count).map(|frame| View::camera(&route.camera(frame))));
        let cut = selector.select(&jobs, &forest, &placement, &views[..1], &options)?;
        (0..forest.len() as u32).for_each(|node| forest.set_resident(NodeId(node), false));
        cut.opened().for_each(|node| forest.set_resident(node, true));

        let (mut frames, mut loading) = (Vec::new(), VecDeque::from(vec![vec![]; LOAD_FRAMES]));
        for &view in &views {
            loading.push_back(Vec::from_iter(selector.cut().wanted()));
            let loads = loading.pop_front().into_iter().flatten().map(|node| (node, true));
            let evictions = selector.cut().no_longer_opened().map(|node| (node, false));
            let mut residency = Vec::from_iter(loads.chain(evictions));
            residency.retain(|&(node, resident)| {
                let changes = forest.is_resident(node) != resident;
                forest.set_resident(node, resident);
                changes
            });
            let cut = selector.select(&jobs, &forest, &placement, &[view], &options)?;
            let (counts, digests) = (Counts::of(cut.stats()), Digests::of(cut));
            frames.push(Frame { residency, counts, digests });
        }
        let bytes_per_node =
            (forest.memory_bytes() + selector.memory_bytes()) as f64 / forest.len() as f64;
        rewind(&frames, |node, resident| forest.set_resident(node, resident));
        let (boxed, cameras) = (RecursiveSelector::new(&forest), Cameras { views, options });
        let flat = FlatForest::new(&boxed);
        let (arena, columns) = (Arena::new(&flat), Columns::new(&flat));
        Ok(Self { forest, boxed, arena, columns, cameras, frames, bytes_per_node })
    }
}

impl Recording for Flight {
    fn frames(&self) -> &[Frame] {
        &self.frames
    }

    fn nodes(&self) -> usize {
        self.forest.len()
    }

    fn bytes_per_node(&self) -> Option<f64> {
        Some(self.bytes_per_node)
    }

    fn replay(
        &mut self,
        entry: Entry<'_>,
        thorough: bool,
        times: &mut Times,
    ) -> anyhow::Result<()> {
        let Self { forest, boxed, arena, columns, cameras, frames, .. } = self;
        let replay = Replay { frames, pace: entry.pace, thorough };
        match entry.variant {
            Variant::Recursive => replay.run(Plain::new(boxed, cameras), times),
            Variant::Masked => replay.run(Masked::new(arena, cameras), times),
            // Inside its pool rayon is at its best: the caller works too, and hands nothing over.
            Variant::Rayon => {
                entry.threads.rayon.install(|| replay.run(Parallel::new(arena, cameras), times))
            }
            Variant::FlatScan => replay.run(FlatScan::new(columns, cameras), times),
            Variant::Fast | Variant::Listed | Variant::Coherent => {
                replay.run(Fast::new(forest, cameras, entry), times)
            }
            Variant::Copies => replay.run(Copies::new(Fast::new(forest, cameras, entry)), times),
        }
    }
}

#[cfg(test)]
mod tests {
    use farfield_core::select::{Hysteresis, SelectOptions};

    use super::super::scenes::{Field, octrees};
    use super::super::variant::Threads;
    use super::*;
    use crate::bench::Pace;

    fn two_threads() -> [Threads; 1] {
        let rayon = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
        [Threads { jobs: Jobs::new(2), rayon }]
    }

    fn back_to_back(threads: &[Threads]) -> impl Iterator<Item = Entry<'_>> {
        Entry::all(threads).into_iter().filter(|entry| entry.pace == Pace::BackToBack)
    }

    #[test]
    fn every_variant_gives_the_recorded_cuts_while_nodes_load_close_and_vanish() {
        let mut strict = Scene::city(20_000).unwrap();
        (strict.options.hysteresis, strict.options.cull_fraction) = (Hysteresis::Metres(9.0), 0.02);
        let mut vanishing = Scene::forest(60_000, 0, false).unwrap();
        vanishing.options.cull_fraction = 0.03;
        let Field { mut nodes, drive: route, scale, .. } = octrees(60_000, 0);
        nodes.iter_mut().step_by(7).for_each(|node| node.layers = 0);
        let mut options = SelectOptions::default();
        options.bias = scale as f32;
        let partly_hidden = Scene { forest: Forest::new(&nodes).unwrap(), route, options };
        let threads = two_threads();
        for scene in [Scene::drive(60_000).unwrap(), strict, vanishing, partly_hidden] {
            let mut flight = Flight::record(scene, 120).unwrap();
            let changes = || flight.frames.iter().flat_map(|frame| &frame.residency);
            assert!(changes().any(|change| change.1) && changes().any(|change| !change.1));
            // The second replay finds what the first left behind.
            for entry in back_to_back(&threads).flat_map(|entry| [entry; 2]) {
                flight.replay(entry, true, &mut Times::default()).unwrap();
            }
        }
    }

    #[test]
    fn every_variant_fails_on_ids_that_differ_from_the_recording() {
        for entry in back_to_back(&two_threads()) {
            let mut flight = Flight::record(Scene::forest(6000, 0, true).unwrap(), 6).unwrap();
            let one_more = Digests::of_lists([&[NodeId(7)], &[], &[]]);
            flight.frames[2].digests = flight.frames[2].digests.plus(one_more);
            let error = flight.replay(entry, true, &mut Times::default()).unwrap_err();
            assert!(format!("{error:#}").contains("another cut in frame 2"), "{error:#}");
        }
    }
}
