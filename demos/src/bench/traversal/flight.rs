//! A recorded flight, which every variant replays: the same cameras, loads and evictions.

use std::collections::VecDeque;
use std::time::Instant;

use anyhow::ensure;
use farfield_core::select::reference::{RecursiveSelector, parallel_time};
use farfield_core::select::{Cut, Forest, SelectOptions, Selector, View};
use farfield_core::{NodeId, Placement};
use farfield_jobs::Jobs;

use super::scenes::Scene;
use crate::bench::{Pace, Samples};

/// The frames from a node's being wanted to its being resident. Closing evicts it at once.
const LOAD_FRAMES: usize = 3;

/// Buffers grow in the first frames, which are not timed.
pub(super) const WARM_UP_FRAMES: usize = 4;

/// What selects the cut.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Variant {
    Recursive,
    Fast,
    /// Also writes out every id of the cut, as the recursion does.
    Listed,
    /// Each thread makes the whole selection alone. Nothing is shared, so this is as well as the
    /// hardware scales on such work.
    Copies,
}

impl Variant {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Recursive => "recursive",
            Self::Fast => "fast",
            Self::Listed => "fast-listed",
            Self::Copies => "fast-copies",
        }
    }
}

#[derive(Clone, Default)]
pub(super) struct Times {
    pub(super) frame: Samples,
    /// The part that no other thread could share.
    pub(super) serial: Samples,
}

/// The numbers of nodes tested, shown as proxies, opened and wanted.
type Counts = [usize; 4];

struct Frame {
    view: View,
    /// What is loaded or evicted just before it.
    residency: Vec<(NodeId, bool)>,
    counts: Counts,
    digests: [u64; 3],
}

pub(super) struct Flight {
    forest: Forest,
    recursive: RecursiveSelector,
    options: SelectOptions,
    frames: Vec<Frame>,
    /// Of the forest and a selector together.
    pub(super) bytes_per_node: f64,
}

impl Flight {
    /// Starts with just the nodes resident that the first frame opens.
    pub(super) fn record(scene: Scene, frame_count: usize) -> anyhow::Result<Self> {
        let Scene { mut forest, route, options } = scene;
        let (jobs, placement, mut selector) = (Jobs::new(1), Placement::default(), Selector::new());
        let view = |frame| View::camera(&route.camera(frame));
        let cut = selector.select(&jobs, &forest, &placement, &[view(0)], &options)?;
        (0..forest.len() as u32).for_each(|node| forest.set_resident(NodeId(node), false));
        cut.opened().for_each(|node| forest.set_resident(node, true));

        let (mut frames, mut loading) = (Vec::new(), VecDeque::from(vec![vec![]; LOAD_FRAMES]));
        for view in (0..frame_count).map(view) {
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
            frames.push(Frame { view, residency, counts: counts(cut), digests: digests(cut) });
        }
        let bytes_per_node =
            (forest.memory_bytes() + selector.memory_bytes()) as f64 / forest.len() as f64;
        rewind(&frames, |node, resident| forest.set_resident(node, resident));
        let recursive = RecursiveSelector::new(&forest);
        Ok(Self { forest, recursive, options, frames, bytes_per_node })
    }

    pub(super) fn forest(&self) -> &Forest {
        &self.forest
    }

    /// The medians of the nodes tested, of the proxies selected, and of the loads and evictions.
    pub(super) fn medians(&self) -> [usize; 3] {
        let counters: [fn(&Frame) -> usize; 3] =
            [|frame| frame.counts[0], |frame| frame.counts[1], |frame| frame.residency.len()];
        counters.map(|counter| {
            let mut values = Vec::from_iter(self.frames.iter().map(counter));
            values.sort_unstable();
            values[values.len() / 2]
        })
    }

    /// Plays all frames and checks their counts. Reading every id between frames would spoil the
    /// caches and let workers fall asleep, so only the last frame's are checked unless `thorough`.
    pub(super) fn replay(
        &mut self,
        (variant, pace, jobs): (Variant, Pace, &Jobs),
        thorough: bool,
        times: &mut Times,
    ) -> anyhow::Result<()> {
        let Self { forest, recursive, options, frames, .. } = self;
        let (placement, alone) = (Placement::default(), jobs.with_max_threads(1));
        let mut lists = Default::default();
        let copies = if variant == Variant::Copies { jobs.threads() } else { 1 };
        let mut selectors = Vec::from_iter((0..copies).map(|_| Selector::new()));
        let set_resident =
            |forest: &mut Forest, recursive: &mut RecursiveSelector, node, to| match variant {
                Variant::Recursive => recursive.set_resident(node, to),
                _ => forest.set_resident(node, to),
            };
        recursive.forget();
        for (index, frame) in frames.iter().enumerate() {
            for &(node, resident) in &frame.residency {
                set_resident(forest, recursive, node, resident);
            }
            let (views, read_ids) = ([frame.view], thorough || index + 1 == frames.len());
            let start = Instant::now();
            let (time, counts, digests) = if variant == Variant::Recursive {
                let cut = recursive.select(&placement, &views, options)?;
                let (time, lists) = (start.elapsed(), [&cut.proxies, &cut.opened, &cut.wanted]);
                let [proxies, opened, wanted] = lists.map(Vec::len);
                let digests = read_ids.then(|| digests_of_lists(lists));
                (time, [cut.tested as usize, proxies, opened, wanted], digests)
            } else {
                let team = if copies == 1 { jobs } else { &alone };
                // The recording had this input accepted, and a refusal would show in the counts.
                jobs.for_each_mut(&mut selectors, |_, selector| {
                    _ = selector.select(team, forest, &placement, &views, options);
                });
                let cut = selectors[index % copies].cut();
                if variant == Variant::Listed {
                    list(cut, &mut lists);
                }
                let time = start.elapsed();
                let digests = read_ids.then(|| match variant {
                    Variant::Listed => digests_of_lists(lists.each_ref()),
                    _ => digests(cut),
                });
                (time, counts(cut), digests)
            };
            ensure!(
                counts == frame.counts && digests.is_none_or(|digests| digests == frame.digests),
                "{} gave another cut in frame {index}, which is a bug in Farfield",
                variant.name()
            );
            if index >= WARM_UP_FRAMES {
                times.frame.extend([time]);
                times.serial.extend([time.saturating_sub(parallel_time(&selectors[0]))]);
            }
            pace.wait(start);
        }
        rewind(frames, |node, resident| set_resident(forest, recursive, node, resident));
        Ok(())
    }
}

fn rewind(frames: &[Frame], mut set_resident: impl FnMut(NodeId, bool)) {
    let changes = frames.iter().flat_map(|frame| &frame.residency);
    changes.rev().for_each(|&(node, resident)| set_resident(node, !resident));
}

fn list(cut: &Cut, lists: &mut [Vec<NodeId>; 3]) {
    lists.iter_mut().for_each(Vec::clear);
    let [proxies, opened, wanted] = lists;
    cut.append_proxies(proxies);
    cut.append_opened(opened);
    if cut.stats().wanted > 0 {
        cut.wanted().for_each(|node| wanted.push(node));
    }
}

fn counts(cut: &Cut) -> Counts {
    let stats = cut.stats();
    [stats.tested, stats.proxies, stats.opened, stats.wanted].map(|count| count as usize)
}

fn digests(cut: &Cut) -> [u64; 3] {
    [digest(cut.proxies()), digest(cut.opened()), digest(cut.wanted())]
}

fn digests_of_lists(lists: [&Vec<NodeId>; 3]) -> [u64; 3] {
    lists.map(|list| digest(list.iter().copied()))
}

/// A hash that does not depend on the order.
fn digest(nodes: impl Iterator<Item = NodeId>) -> u64 {
    nodes.map(|node| fastrand::Rng::with_seed(node.0.into()).u64(..)).fold(0, u64::wrapping_add)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_variant_fails_on_ids_that_differ_from_the_recording() {
        let (jobs, mut times) = (Jobs::new(2), Times::default());
        for variant in [Variant::Recursive, Variant::Fast, Variant::Listed, Variant::Copies] {
            let mut flight = Flight::record(Scene::forest(6000, 0, true).unwrap(), 6).unwrap();
            let entry = (variant, Pace::BackToBack, &jobs);
            flight.replay(entry, true, &mut times).unwrap();
            flight.frames[2].digests[0] ^= 1;
            let error = flight.replay(entry, true, &mut times).unwrap_err();
            assert!(error.to_string().contains("another cut in frame 2"), "{error}");
        }
    }
}
