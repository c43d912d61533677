//! What is measured: the streamer, and a first-in-first-out baseline.

use std::collections::{BTreeSet, VecDeque};

use farfield_core::select::{Forest, Hysteresis, SelectOptions, Selector, View};
use farfield_core::stream::{Drawn, MemoryStore, Read, StreamEvent, StreamOptions, Streamer};
use farfield_core::{Camera, NodeId, Placement};
use farfield_jobs::Jobs;

use super::FRAME_SECONDS;
use super::disk::Disk;
use super::test_world::TestWorld;
use crate::bench::Samples;

/// What happened in one frame.
#[derive(Default)]
pub(super) struct FrameResult {
    pub(super) loaded: Vec<NodeId>,
    pub(super) evicted: Vec<NodeId>,
    /// Whether something in view had nothing to draw. It is `None` for the baseline, which has no
    /// data to draw.
    pub(super) has_hole: Option<bool>,
    /// Whether all around the camera is drawn in the detail that it asks for.
    pub(super) in_full_detail: bool,
    pub(super) peak_bytes: u64,
    pub(super) bytes_read: u64,
}

pub(super) trait Contender {
    /// Streams for one frame, and adds the work of the frame's thread to `times`.
    fn frame(
        &mut self,
        camera: &Camera,
        now: f64,
        times: &mut Samples,
    ) -> anyhow::Result<FrameResult>;
}

/// The real streamer, on real bytes.
pub(super) struct Streamed {
    jobs: Jobs,
    streamer: Streamer,
    store: MemoryStore,
    disk: Disk<Read>,
    /// One selector for what is in view, and one for all around the camera.
    selectors: [Selector; 2],
}

impl Streamed {
    pub(super) fn new(
        test_world: &TestWorld,
        options: StreamOptions,
        jobs: &Jobs,
    ) -> anyhow::Result<Self> {
        let (mut streamer, store) = (Streamer::new(jobs), MemoryStore::default());
        streamer.set_options(options, &store)?;
        streamer.add_world(test_world.world.clone(), Placement::default(), &store)?;
        Ok(Self {
            jobs: jobs.clone(),
            streamer,
            store,
            disk: Disk::new(),
            selectors: Default::default(),
        })
    }
}

impl Contender for Streamed {
    fn frame(
        &mut self,
        camera: &Camera,
        now: f64,
        times: &mut Samples,
    ) -> anyhow::Result<FrameResult> {
        let Self { jobs, streamer, store, disk, selectors: [in_view, around] } = self;
        // The reads are not timed, because a game runs them on background threads.
        let done: Vec<_> = disk.done(now, Read::source_bytes).into_iter().map(Read::run).collect();
        times.time(|| {
            done.into_iter().for_each(|completion| streamer.complete(completion));
            streamer.update(&[*camera], FRAME_SECONDS as f32, store)
        })?;
        streamer.take_reads().for_each(|read| disk.request(now, read));
        streamer.take_failures().try_for_each(Err)?;

        let (peak_bytes, bytes_read) = (streamer.stats().peak_bytes, disk.bytes_read);
        let mut outcome = FrameResult { peak_bytes, bytes_read, ..FrameResult::default() };
        for event in streamer.events() {
            match *event {
                StreamEvent::Loaded(_, node) => outcome.loaded.push(node),
                StreamEvent::Evicted(_, node) => outcome.evicted.push(node),
                _ => {}
            }
        }
        for world in streamer.worlds() {
            let (forest, placement, select) =
                (world.forest(), world.placement(), streamer.select_options());
            let seen = in_view.select(jobs, forest, placement, &[View::camera(camera)], select)?;
            outcome.has_hole = Some(world.drawn(seen).any(|drawn| drawn == Drawn::Hole));
            let all = around.select(jobs, forest, placement, &[View::around(camera)], select)?;
            outcome.in_full_detail =
                all.wanted().next().is_none() && streamer.stats().gap_nodes == 0;
        }
        Ok(outcome)
    }
}

/// Loads nodes in the order in which they were first wanted, as many at a time as the streamer,
/// and unloads each as it closes. It has no priority, hysteresis, budget or cancellation, and only
/// counts bytes.
pub(super) struct Fifo<'a> {
    jobs: Jobs,
    test_world: &'a TestWorld,
    forest: Forest,
    selector: Selector,
    /// The nodes that are waiting, loading or resident.
    asked: BTreeSet<NodeId>,
    resident: BTreeSet<NodeId>,
    waiting: VecDeque<NodeId>,
    disk: Disk<NodeId>,
    held_bytes: u64,
    peak_bytes: u64,
}

impl<'a> Fifo<'a> {
    pub(super) fn new(test_world: &'a TestWorld, jobs: &Jobs) -> anyhow::Result<Self> {
        Ok(Self {
            jobs: jobs.clone(),
            test_world,
            forest: test_world.forest(false)?,
            selector: Selector::new(),
            asked: BTreeSet::new(),
            resident: BTreeSet::new(),
            waiting: VecDeque::new(),
            disk: Disk::new(),
            held_bytes: 0,
            peak_bytes: 0,
        })
    }

    fn update(&mut self, camera: &Camera, now: f64) -> anyhow::Result<FrameResult> {
        let (mut outcome, bytes) =
            (FrameResult::default(), |node: &NodeId| self.test_world.detail_bytes[node.index()]);
        for node in self.disk.done(now, bytes) {
            self.forest.set_resident(node, true);
            self.resident.insert(node);
            outcome.loaded.push(node);
        }
        let mut select = SelectOptions::default();
        select.hysteresis = Hysteresis::Fraction(0.0);
        let views = [View::around(camera)];
        let cut = self.selector.select(
            &self.jobs,
            &self.forest,
            &Placement::default(),
            &views,
            &select,
        )?;

        let opened: BTreeSet<_> = cut.opened().collect();
        for node in self.resident.extract_if(.., |node| !opened.contains(node)) {
            self.forest.set_resident(node, false);
            self.asked.remove(&node);
            self.held_bytes -= bytes(&node);
            outcome.evicted.push(node);
        }
        self.waiting.extend(cut.wanted().filter(|&node| self.asked.insert(node)));
        let at_a_time = StreamOptions::default().max_loads as usize;
        while self.asked.len() - self.resident.len() - self.waiting.len() < at_a_time
            && let Some(node) = self.waiting.pop_front()
        {
            self.held_bytes += bytes(&node);
            self.disk.request(now, node);
        }
        self.peak_bytes = self.peak_bytes.max(self.held_bytes);
        let in_full_detail = cut.wanted().next().is_none();
        Ok(FrameResult {
            in_full_detail,
            peak_bytes: self.peak_bytes,
            bytes_read: self.disk.bytes_read,
            ..outcome
        })
    }
}

impl Contender for Fifo<'_> {
    fn frame(
        &mut self,
        camera: &Camera,
        now: f64,
        times: &mut Samples,
    ) -> anyhow::Result<FrameResult> {
        times.time(|| self.update(camera, now))
    }
}
