//! The workload `viewers`: many independent cameras over many placements of the baked city.

use std::f64::consts::TAU;

use farfield_core::file::World;
use farfield_core::glam::{DVec3, UVec2};
use farfield_core::select::{
    Forest, PlacedForests, SelectOptions, SelectionCost, Selector, View, Viewer,
};
use farfield_core::{Camera, NodeId, Placement};
use farfield_jobs::Jobs;

use super::lists::{Counts, Digests};
use super::replay::{Contender, Frame, Recording, Replay, Times};
use super::scenes::{DRIVE_DEGREES_A_SECOND, DRIVE_METRES_A_SECOND, FRAMES_A_SECOND};
use super::variant::{Entry, Variant};
use crate::viewer::Grid;

const VIEWERS: usize = 256;

/// The viewers' eyes are between these heights above the streets, in metres.
const HEIGHTS: [f64; 2] = [2.0, 150.0];

pub(super) struct ManyViewers {
    world: World,
    placements: Vec<Placement>,
    /// Every viewer's view, for each frame.
    views: Vec<Vec<View>>,
    frames: Vec<Frame>,
    nodes: usize,
    /// One set of placed forests for each thread of `fast-copies`. The other variants use the
    /// first.
    placed_forests: Vec<PlacedForests>,
}

impl ManyViewers {
    /// Places a world so often that there are about `nodes` nodes, all resident. The cuts are
    /// recorded one viewer and one placement at a time, each by a [`Selector`] of its own.
    pub(super) fn record(world: World, nodes: usize, frame_count: usize) -> anyhow::Result<Self> {
        let forest = Forest::read(&world)?;
        let side = (nodes as f64 / forest.len() as f64).sqrt().round().clamp(1.0, 1024.0) as u32;
        let grid = Grid { side, world: world.info().bounds };
        let placements = Vec::from_iter([Placement::default()].into_iter().chain(grid.others()));
        let mut rng = fastrand::Rng::with_seed(1);
        let drives = Vec::from_iter((0..VIEWERS).map(|_| Drive::new(grid, &mut rng)));
        let views_at = |frame| Vec::from_iter(drives.iter().map(|drive| drive.view(frame)));
        let views = Vec::from_iter((0..frame_count).map(views_at));

        let (jobs, options) = (Jobs::new(1), SelectOptions::default());
        let mut frames = Vec::from_iter(views.iter().map(|_| Frame::default()));
        for viewer in 0..VIEWERS {
            for (place, placement) in placements.iter().enumerate() {
                let mut selector = Selector::new();
                for (frame, views) in frames.iter_mut().zip(&views) {
                    let views = &views[viewer..=viewer];
                    let cut = selector.select(&jobs, &forest, placement, views, &options)?;
                    let counts = Counts { tested: 0, ..Counts::of(cut.stats()) };
                    frame.counts = frame.counts.plus(counts);
                    frame.digests = frame.digests.plus(Digests::of(cut).salted(viewer, place));
                }
            }
        }
        let nodes = forest.len() * placements.len();
        let mut recording =
            Self { world, placements, views, frames, nodes, placed_forests: Vec::new() };
        recording.count_tested()?;
        Ok(recording)
    }

    /// Fills in each frame's count of tested nodes. A placement that is culled by its box has no
    /// node tested, which the lone selectors of the recording cannot know.
    fn count_tested(&mut self) -> anyhow::Result<()> {
        self.make_placed_forests(1)?;
        let jobs = Jobs::new(1);
        let mut all =
            AllViewers::new(&mut self.placed_forests[0], &self.views, Variant::Fast, &jobs);
        for (index, frame) in self.frames.iter_mut().enumerate() {
            all.select(index)?;
            frame.counts.tested = all.counts().tested;
        }
        Ok(())
    }

    fn make_placed_forests(&mut self, count: usize) -> anyhow::Result<()> {
        while self.placed_forests.len() < count {
            let mut placed = PlacedForests::new();
            let forest = placed.add_forest(Forest::read(&self.world)?);
            for &placement in &self.placements {
                placed.add_placement(forest, placement)?;
            }
            self.placed_forests.push(placed);
        }
        Ok(())
    }
}

impl Recording for ManyViewers {
    fn frames(&self) -> &[Frame] {
        &self.frames
    }

    fn nodes(&self) -> usize {
        self.nodes
    }

    fn has(&self, variant: Variant) -> bool {
        !variant.is_baseline()
    }

    fn replay(
        &mut self,
        entry: Entry<'_>,
        thorough: bool,
        times: &mut Times,
    ) -> anyhow::Result<()> {
        let (variant, jobs) = (entry.variant, &entry.threads.jobs);
        self.make_placed_forests(if variant == Variant::Copies { jobs.threads() } else { 1 })?;
        let replay = Replay { frames: &self.frames, pace: entry.pace, thorough };
        if variant != Variant::Copies {
            return replay.run(
                AllViewers::new(&mut self.placed_forests[0], &self.views, variant, jobs),
                times,
            );
        }
        let alone = jobs.with_max_threads(1);
        let placed_forests = self.placed_forests.iter_mut().take(jobs.threads());
        let copies = placed_forests
            .map(|placed| AllViewers::new(placed, &self.views, variant, &alone))
            .collect();
        replay.run(Copies { copies, jobs }, times)
    }
}

/// A camera that moves and turns as that of `forest-drive` does.
struct Drive {
    centre: DVec3,
    heading: f64,
}

impl Drive {
    fn new(grid: Grid, rng: &mut fastrand::Rng) -> Self {
        let (placed, [low, high]) = (grid.bounds(), HEIGHTS);
        let centre = placed.min + placed.size() * DVec3::new(rng.f64(), 0.0, rng.f64());
        Self { centre: centre.with_y(low + (high - low) * rng.f64()), heading: TAU * rng.f64() }
    }

    fn view(&self, frame: usize) -> View {
        let turn = DRIVE_DEGREES_A_SECOND.to_radians();
        let (sin, cos) = (self.heading + turn * frame as f64 / FRAMES_A_SECOND).sin_cos();
        let eye = self.centre - DVec3::new(cos, 0.0, sin) * DRIVE_METRES_A_SECOND / turn;
        let ahead = eye + DVec3::new(sin, -0.1, -cos);
        View::camera(&Camera::looking_at(eye, ahead, UVec2::new(1920, 1080)))
    }
}

/// Selects for all viewers in one call.
struct AllViewers<'a> {
    placed: &'a mut PlacedForests,
    views: &'a [Vec<View>],
    options: SelectOptions,
    jobs: &'a Jobs,
    viewers: Vec<Viewer>,
    selection_cost: SelectionCost,
}

impl<'a> AllViewers<'a> {
    fn new(
        placed: &'a mut PlacedForests,
        views: &'a [Vec<View>],
        variant: Variant,
        jobs: &'a Jobs,
    ) -> Self {
        let viewers = (0..VIEWERS).map(|_| Viewer::new()).collect();
        let options = variant.options(SelectOptions::default());
        Self { placed, views, options, jobs, viewers, selection_cost: SelectionCost::default() }
    }
}

impl Contender for AllViewers<'_> {
    fn set_resident(&mut self, _: NodeId, _: bool) {
        unreachable!("this workload loads and evicts nothing");
    }

    fn select(&mut self, frame: usize) -> anyhow::Result<()> {
        for (viewer, view) in self.viewers.iter_mut().zip(&self.views[frame]) {
            viewer.set_views(std::slice::from_ref(view))?;
        }
        self.selection_cost = self.placed.select(self.jobs, &mut self.viewers, &self.options)?;
        Ok(())
    }

    fn counts(&self) -> Counts {
        let counts = self.viewers.iter().map(|viewer| Counts::of(viewer.cut().stats()));
        counts.fold(Counts::default(), Counts::plus)
    }

    fn digests(&self) -> Digests {
        let viewers = self.viewers.iter().enumerate();
        let digests = viewers.map(|(index, viewer)| Digests::of_placed(viewer.cut(), index));
        digests.fold(Digests::default(), Digests::plus)
    }

    fn selection_cost(&self) -> SelectionCost {
        self.selection_cost
    }
}

/// Each thread selects for all viewers alone.
struct Copies<'a> {
    copies: Vec<AllViewers<'a>>,
    jobs: &'a Jobs,
}

impl Contender for Copies<'_> {
    fn set_resident(&mut self, node: NodeId, resident: bool) {
        self.copies.iter_mut().for_each(|copy| copy.set_resident(node, resident));
    }

    fn select(&mut self, frame: usize) -> anyhow::Result<()> {
        // Errors are ignored: the same input was accepted when it was recorded, and a failure would
        // show in the counts.
        self.jobs.for_each_mut(&mut self.copies, |_, copy| _ = copy.select(frame));
        Ok(())
    }

    fn counts(&self) -> Counts {
        self.copies[self.copies.len() - 1].counts()
    }

    fn digests(&self) -> Digests {
        self.copies[self.copies.len() - 1].digests()
    }
}
