//! One selection: the top block on the calling thread, then the opened subtrees in parallel.

use std::mem;
use std::time::{Duration, Instant};

use farfield_jobs::Jobs;
use fearless_simd::Level;

use super::cut::{Frame, Part, Span, Visit};
use super::forest::Version;
use super::mask::{self, GROUP, Mask, SetBits};
use super::sight::Sight;
use super::walk::{Query, Tally, Walker};
use super::{Cut, Forest, SelectError, SelectOptions, View};
use crate::Placement;

/// Waking a thread costs the caller some tens of microseconds, and the thread arrives later still.
/// With less [`Tally::work`] than this for each, more threads are slower.
const WORK_PER_THREAD: usize = 2000;

/// A batch of this many subtrees hides most of the latency of its memory.
const MIN_BATCH: usize = 32;

/// Finds the cut through one forest, frame after frame.
///
/// It remembers which nodes were open, for hysteresis. Use one for each placed forest and purpose.
/// Given another forest, it starts afresh.
#[derive(Debug)]
pub struct Selector {
    cut: Cut,
    /// The input that the cut was made for.
    pub(super) settings: Option<(Version, Placement, SelectOptions)>,
    pub(super) views: Vec<View>,
    sights: Vec<Sight>,
    walkers: Vec<Walker>,
    /// The mean work of a subtree, when there last were any.
    work_per_subtree: usize,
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
            work_per_subtree: WORK_PER_THREAD,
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
        let Cut { now, before, stats, .. } = &mut self.cut;
        mem::swap(now, before);
        let (walkers, before) = (&mut self.walkers, &*before);
        let (level, rule, sights) = (self.level, options.rule(), &*self.sights);
        let query = Query { level, rule, sights, forest, before };
        let walker_count = jobs.threads().max(walkers.len());
        walkers.resize_with(walker_count, Walker::default);
        now.by_walker.resize_with(walker_count, Vec::new);

        walkers[0].begin(0, &mut now.top);
        walkers[0].walk_top(query);
        let top = walkers[0].end(&mut now.top);
        list_opened_subtrees(forest, now, before);

        for (index, (walker, visits)) in (0..).zip(walkers.iter_mut().zip(&mut now.by_walker)) {
            walker.begin(index, visits);
        }
        let start = Instant::now();
        let threads =
            (now.parts.len() * self.work_per_subtree / WORK_PER_THREAD).clamp(1, jobs.threads());
        let batch = MIN_BATCH.min(now.parts.len() / (4 * threads));
        let jobs = jobs.with_max_threads(threads).with_min_batch(batch);
        jobs.for_each_batch_with(&mut now.parts, walkers, |walker, _, parts| {
            walker.walk_subtrees(query, parts);
        });
        self.parallel_time = start.elapsed();

        let ends = walkers.iter_mut().zip(&mut now.by_walker).map(|(w, visits)| w.end(visits));
        let beneath = ends.fold(Tally::default(), Tally::plus);
        self.work_per_subtree =
            beneath.work.checked_div(now.parts.len()).unwrap_or(self.work_per_subtree);
        *stats = top.plus(beneath).stats;
    }
}

impl Default for Selector {
    fn default() -> Self {
        Self::new()
    }
}

/// Makes a part for each subtree whose root is open, pointing at its visits in the frame before.
fn list_opened_subtrees(forest: &Forest, now: &mut Frame, before: &Frame) {
    let portals = |visit: &Visit| forest.portals[visit.slot as usize / GROUP];
    let roots = |visit: &Visit| visit.opened & portals(visit).roots;
    let rank = |nodes: Mask, node| (nodes & mask::first(node)).count_ones();
    let (mut old_visits, mut old_parts) = (before.top.iter().peekable(), &before.parts[..]);
    now.parts.clear();
    for visit in &now.top {
        let (mut old_roots, mut old) = (0, &[][..]);
        while let Some(earlier) = old_visits.next_if(|earlier| earlier.slot <= visit.slot) {
            (old, old_parts) = old_parts.split_at(roots(earlier).count_ones() as usize);
            old_roots = if earlier.slot == visit.slot { roots(earlier) } else { 0 };
        }
        if roots(visit) == old_roots && old_roots != 0 {
            now.parts.extend_from_slice(old);
            continue;
        }
        now.parts.extend(SetBits(roots(visit)).map(|node| match old_roots >> node & 1 {
            1 => old[rank(old_roots, node) as usize].clone(),
            _ => {
                let subtree = portals(visit).first_subtree + rank(portals(visit).roots, node);
                Part { subtree, span: Span::default() }
            }
        }));
    }
}
