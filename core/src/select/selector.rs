//! One selection: the top block on the calling thread, then the opened subtrees in parallel.

use std::mem;
use std::time::{Duration, Instant};

use farfield_jobs::Jobs;
use fearless_simd::Level;

use super::block::{LANES, SetBits};
use super::cut::{Frame, Part, Span};
use super::forest::Version;
use super::sight::Sight;
use super::walk::{Leg, Query, Walker};
use super::{Cut, CutStats, Forest, SelectError, SelectOptions, View};
use crate::Placement;

/// Waking a thread costs the caller some microseconds, and the thread arrives much later. With
/// fewer nodes than this for each, more threads are slower.
const NODES_PER_THREAD: usize = 40_000;

/// Finds the cut through one forest, frame after frame.
///
/// It remembers which nodes were open, for hysteresis. Use one for each placed forest and purpose.
/// Given another forest, it starts afresh.
#[derive(Debug)]
pub struct Selector {
    cut: Cut,
    /// The input that the cut was made for.
    settings: Option<(Version, Placement, SelectOptions)>,
    views: Vec<View>,
    sights: Vec<Sight>,
    walkers: Vec<Walker>,
    /// The mean number of nodes tested in a subtree, when there last were any.
    nodes_per_subtree: usize,
    pub(super) level: Level,
    /// The time that the last selection spent in its parallel loop.
    pub(super) parallel_time: Duration,
}

impl Selector {
    /// A selector whose cut is empty.
    pub fn new() -> Self {
        Self {
            cut: Cut::default(),
            settings: None,
            views: Vec::new(),
            sights: Vec::new(),
            walkers: Vec::new(),
            nodes_per_subtree: NODES_PER_THREAD,
            level: Level::new(),
            parallel_time: Duration::ZERO,
        }
    }

    /// Brings the cut up to date. If nothing has changed since it was made, this does no work.
    ///
    /// # Errors
    /// If a view, the placement or an option is degenerate. The cut then stays as it was.
    pub fn select(
        &mut self,
        jobs: &Jobs,
        forest: &Forest,
        placement: &Placement,
        views: &[View],
        options: &SelectOptions,
    ) -> Result<&Cut, SelectError> {
        let _span = tracing::info_span!("select").entered();
        self.cut.changed = false;
        Sight::prepare(&mut self.sights, placement, views, options)?;
        let settings = Some((forest.version, *placement, *options));
        if settings == self.settings
            && views.len() == self.views.len()
            && views.iter().zip(&self.views).all(|(now, then)| now.is_served_by(then, options))
        {
            return Ok(&self.cut);
        }
        if self.settings.is_none_or(|(version, ..)| version.forest != forest.version.forest) {
            self.cut = Cut { ids: forest.ids.clone(), ..Cut::default() };
        }
        self.settings = settings;
        views.clone_into(&mut self.views);
        self.traverse(jobs, forest, options);
        self.cut.changed = true;
        Ok(&self.cut)
    }

    /// The result of the last [`select`](Self::select).
    pub fn cut(&self) -> &Cut {
        &self.cut
    }

    /// The memory that it holds, which follows the size of the cut and not that of the forest.
    pub fn memory_bytes(&self) -> usize {
        let walkers: usize = self.walkers.iter().map(Walker::heap_bytes).sum();
        walkers + self.cut.now.heap_bytes() + self.cut.before.heap_bytes()
    }

    fn traverse(&mut self, jobs: &Jobs, forest: &Forest, options: &SelectOptions) {
        let query = Query { level: self.level, rule: options.rule(), sights: &self.sights };
        let Cut { now, before, stats, .. } = &mut self.cut;
        mem::swap(now, before);
        let (walkers, before) = (&mut self.walkers, &*before);
        let walker_count = jobs.threads().max(walkers.len());
        walkers.resize_with(walker_count, Walker::default);
        now.by_walker.resize_with(walker_count, Vec::new);

        walkers[0].begin(0, &mut now.top);
        walkers[0].walk(query, Leg { block: &forest.top, first_slot: 0, before: &before.top });
        let top_stats = walkers[0].end(&mut now.top);
        list_opened_subtrees(forest, now, before);

        for (index, (walker, visits)) in (0..).zip(walkers.iter_mut().zip(&mut now.by_walker)) {
            walker.begin(index, visits);
        }
        let start = Instant::now();
        let jobs = jobs.with_min_batch(NODES_PER_THREAD / self.nodes_per_subtree);
        jobs.for_each_with(&mut now.parts, walkers, |walker, _, part| {
            let subtree = &forest.subtrees[part.subtree as usize];
            let first_visit = walker.visits.len() as u32;
            if let Some(block) = &subtree.block {
                let before = before.at(&part.span);
                walker.walk(query, Leg { block, first_slot: subtree.first_slot, before });
            }
            part.span =
                Span { walker: walker.index, visits: first_visit..walker.visits.len() as u32 };
        });
        self.parallel_time = start.elapsed();

        let ends = walkers.iter_mut().zip(&mut now.by_walker).map(|(w, visits)| w.end(visits));
        let beneath = ends.fold(CutStats::default(), CutStats::plus);
        if let Some(mean) = (beneath.tested as usize).checked_div(now.parts.len()) {
            self.nodes_per_subtree = mean.max(1);
        }
        *stats = top_stats.plus(beneath);
    }
}

impl Default for Selector {
    fn default() -> Self {
        Self::new()
    }
}

/// Makes a part for each subtree whose root is open, pointing at its visits in the frame before.
fn list_opened_subtrees(forest: &Forest, now: &mut Frame, before: &Frame) {
    let mut earlier = before.parts.iter().peekable();
    now.parts.clear();
    for visit in &now.top {
        let portals = forest.portals[visit.slot as usize / LANES];
        for lane in SetBits(visit.opened & portals.lanes) {
            let subtree = portals.first_subtree + (portals.lanes & ((1 << lane) - 1)).count_ones();
            while earlier.next_if(|part| part.subtree < subtree).is_some() {}
            let same = earlier.next_if(|part| part.subtree == subtree);
            now.parts.push(same.cloned().unwrap_or(Part { subtree, span: Span::default() }));
        }
    }
}
