//! One viewer's selection from call to call, and the parallel loop over many viewers.

use std::mem;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::time::{Duration, Instant};

use farfield_jobs::Jobs;
use fearless_simd::Level;

use super::SelectError;
use super::coherence;
use super::cut::PlacedCut;
use super::forest::new_identity;
use super::job::{ForestInstance, Job, JobContext};
use super::options::SelectOptions;
use super::placed_view::WorldView;
use super::placements::Version;
use super::plan::JobPlan;
use super::scene::Scene;
use super::stats::{CutStats, SelectionCost};
use super::stored_cut::{JobOutput, Numberings, SelectionKey};
use super::view::View;
use crate::file::MAX_NODES;

/// The assumed cost of a viewer that has not been measured yet.
const FIRST_GUESS: Duration = Duration::from_micros(20);

/// What a selection runs on: a single placed forest, or a scene of many placements.
#[derive(Clone, Copy)]
pub(super) enum SelectionTarget<'a> {
    One { placed: ForestInstance<'a>, version: Version, numberings: &'a Numberings },
    Many(Scene<'a>),
}

impl SelectionTarget<'_> {
    fn version(&self) -> (Version, &Numberings) {
        match self {
            Self::One { version, numberings, .. } => (*version, numberings),
            Self::Many(Scene { placements, .. }) => (placements.version, &placements.numberings),
        }
    }
}

/// What selection remembers from call to call, besides the cut.
#[derive(Debug)]
pub(super) struct SelectionState {
    /// The input that the cut was made for.
    pub(super) input: Option<(Version, SelectOptions)>,
    pub(super) views: Vec<View>,
    /// Whether the next call must select again, even if its input seems unchanged.
    is_stale: bool,
    /// Whether the last cut would have been too large.
    is_refused: bool,
    /// The prepared views of the current cut, then those of the previous cut.
    prepared: [Vec<WorldView>; 2],
    /// A running estimate of the time that a selection takes on one thread.
    cost: Option<Duration>,
    plan: JobPlan,
    pub(super) selection_cost: SelectionCost,
    pub(super) level: Level,
    /// If set, the number of threads to plan for, whatever the measured cost.
    pub(super) forced_threads: Option<usize>,
}

impl Default for SelectionState {
    fn default() -> Self {
        Self {
            input: None,
            views: Vec::new(),
            is_stale: false,
            is_refused: false,
            prepared: Default::default(),
            cost: None,
            plan: JobPlan::default(),
            selection_cost: SelectionCost::default(),
            level: Level::new(),
            forced_threads: None,
        }
    }
}

/// The input of one viewer's selection, which has been checked.
pub(super) struct Request<'a> {
    pub(super) jobs: &'a Jobs,
    pub(super) target: SelectionTarget<'a>,
    pub(super) views: &'a [View],
    pub(super) options: &'a SelectOptions,
}

impl SelectionState {
    pub(super) fn cost(&self) -> Duration {
        self.cost.unwrap_or(FIRST_GUESS)
    }

    /// Brings a cut up to date. `threads` gives the thread count for an expected cost, and is
    /// called only if there is work to do.
    pub(super) fn select(
        &mut self,
        cut: &mut PlacedCut,
        request: &Request<'_>,
        threads: impl FnOnce(Duration) -> usize,
    ) {
        let Request { target, views, options, .. } = *request;
        let (version, numberings) = target.version();
        (cut.changed, self.selection_cost) = (false, SelectionCost::default());
        if self.input == Some((version, *options))
            && !self.is_stale
            && views.len() == self.views.len()
            && views.iter().zip(&self.views).all(|(now, then)| now.can_reuse_cut_of(then, options))
        {
            return;
        }
        let began = Instant::now();
        let earlier = self.input.replace((version, *options));
        let earlier = earlier.filter(|(earlier, _)| earlier.identity == version.identity);
        match (earlier, target) {
            (None, _) => (*cut, self.cost) = Default::default(),
            (Some((earlier, _)), SelectionTarget::Many(many)) if earlier.sorts != version.sorts => {
                cut.now.reorder(|id| many.placements.slot_of(id));
            }
            _ => {}
        }
        views.clone_into(&mut self.views);
        self.prepared.swap(0, 1);
        self.prepared[0].clear();
        self.prepared[0].extend(views.iter().map(|view| WorldView::new(view, options)));
        let was_refused = mem::take(&mut self.is_refused);
        let is_coherent =
            options.coherence && !was_refused && earlier.is_some_and(|(_, then)| then == *options);

        mem::swap(&mut cut.now, &mut cut.before);
        let PlacedCut { now, before, .. } = cut;
        // Clone the `Arc` only when it changes, because viewers on other threads share its
        // reference count.
        if !now.numberings.as_ref().is_some_and(|known| Arc::ptr_eq(known, numberings)) {
            now.numberings = Some(numberings.clone());
        }
        let threads = self.forced_threads.unwrap_or_else(|| threads(self.cost()));
        self.plan = self.plan.revised(threads, self.cost());
        let reported = AtomicUsize::new(0);
        let query = JobContext {
            level: self.level,
            rule: options.rule(),
            views: &self.prepared[0],
            before,
            moved: match is_coherent {
                true => coherence::movement(&self.prepared[0], &self.prepared[1]),
                false => f32::INFINITY,
            },
            list_ids: options.list_ids,
            checkpoint_work: self.plan.divide(before, &mut now.starts),
            selection_id: (now.starts.len() > 1).then(new_identity),
            reported: &reported,
        };
        now.pool.resize_with(now.pool.len().max(now.starts.len()), JobOutput::default);
        let (starts, outputs) = (&now.starts, &mut now.pool[..now.starts.len()]);
        let seen_changes = earlier.map_or(0, |(earlier, _)| earlier.changes);
        let run = |index: usize, output: &mut JobOutput| {
            let (start, end) =
                (Instant::now(), starts.get(index + 1).copied().unwrap_or(SelectionKey::END));
            let mut job = Job::new(&query, starts[index]..end, output);
            match &target {
                _ if starts[index] == end => {}
                SelectionTarget::One { placed, .. } => job.walk(placed),
                SelectionTarget::Many(scene) => scene.run(&mut job, seen_changes),
            }
            output.selection_cost = SelectionCost::of_job(job.finish(), start.elapsed());
        };
        let stats;
        if let [output] = &mut *outputs {
            run(0, output);
            (stats, self.selection_cost) = (output.stats, output.selection_cost);
        } else {
            let start = Instant::now();
            request.jobs.with_max_threads(threads).for_each_mut(outputs, run);
            let in_loop = start.elapsed();
            stats = outputs.iter().map(|it| it.stats).fold(CutStats::default(), CutStats::plus);
            self.selection_cost = outputs
                .iter()
                .map(|it| it.selection_cost)
                .fold(SelectionCost::default(), SelectionCost::plus);
            self.selection_cost.in_loop = in_loop;
        }
        if stats.nodes() > MAX_NODES {
            // Keep the last cut. Its margins do not account for what has changed since, so the next
            // selection must not reuse its results.
            cut.now = mem::take(&mut cut.before);
            (self.is_stale, self.is_refused) = (true, true);
            return;
        }
        cut.stats = stats;
        // Limit how fast the estimate rises, so that one interrupted thread is not mistaken for a
        // lasting rise in cost.
        let alone = single_thread_time(outputs).unwrap_or(self.selection_cost.busy);
        self.cost =
            Some(self.cost.map_or(alone, |cost| alone.min((cost + alone.min(3 * cost)) / 2)));
        (cut.changed, self.is_stale, self.selection_cost.elapsed) = (true, false, began.elapsed());
    }

    fn outcome(&self) -> Result<SelectionCost, SelectError> {
        if self.is_refused { Err(SelectError::CutTooLarge) } else { Ok(self.selection_cost) }
    }

    pub(super) fn heap_bytes(&self) -> usize {
        self.views.capacity() * size_of::<View>()
            + self.prepared.iter().map(Vec::capacity).sum::<usize>() * size_of::<WorldView>()
    }
}

/// The time that this thread would have taken for all jobs, at the speed of those that it ran.
/// Other threads' times are left out because a woken worker has cold caches, and its slowness must
/// not become a reason to wake it again.
fn single_thread_time(outputs: &[JobOutput]) -> Option<Duration> {
    let own = outputs.iter().filter(|output| output.selection_cost.is_of_this_thread());
    let (time, work): (Duration, usize) =
        (own.clone().map(|it| it.selection_cost.busy).sum(), own.map(|it| it.work).sum());
    let all_work: usize = outputs.iter().map(|it| it.work).sum();
    (work > 0).then(|| time.mul_f32(all_work as f32 / work as f32))
}

/// One player, sensor or camera among many placements: its views, and its cut from call to call.
///
/// A viewer remembers which nodes were open, for hysteresis and coherence. Pass a slice of viewers
/// to [`PlacedForests::select`](super::PlacedForests::select) or
/// [`Streamer::select`](crate::stream::Streamer::select). When it is used with another set of
/// placements, a viewer starts afresh.
#[derive(Debug, Default)]
pub struct Viewer {
    views: Vec<View>,
    cut: PlacedCut,
    pub(super) state: SelectionState,
}

impl Viewer {
    /// A viewer that sees nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the views to use from the next selection on.
    ///
    /// # Errors
    /// If a view is degenerate. The viewer then keeps its old views.
    pub fn set_views(&mut self, views: &[View]) -> Result<(), SelectError> {
        views.iter().try_for_each(View::check)?;
        views.clone_into(&mut self.views);
        Ok(())
    }

    /// The result of the last selection.
    pub fn cut(&self) -> &PlacedCut {
        &self.cut
    }

    /// The bytes of memory that the viewer holds, which grow with the size of its cut.
    pub fn memory_bytes(&self) -> usize {
        self.views.capacity() * size_of::<View>() + self.state.heap_bytes() + self.cut.heap_bytes()
    }

    /// Makes the next selection compute a new cut, even if its input seems the same.
    pub(crate) fn mark_stale(&mut self) {
        self.state.is_stale = true;
    }
}

/// Brings every viewer's cut up to date.
///
/// The viewers are the items of one parallel loop. A viewer that costs more than one thread's share
/// is also divided into jobs.
pub(crate) fn select_viewers(
    jobs: &Jobs,
    scene: Scene<'_>,
    viewers: &mut [Viewer],
    options: &SelectOptions,
) -> Result<SelectionCost, SelectError> {
    let _span = tracing::info_span!("select").entered();
    options.check().inspect_err(|_| viewers.iter_mut().for_each(|it| it.cut.changed = false))?;
    let select = |viewer: &mut Viewer, threads: &dyn Fn(Duration) -> usize| {
        let Viewer { views, cut, state } = viewer;
        let request = Request { jobs, target: SelectionTarget::Many(scene), views, options };
        state.select(cut, &request, threads);
    };
    if let [viewer] = viewers {
        select(viewer, &|cost| jobs.threads_for(cost));
        return viewer.state.outcome();
    }
    let began = Instant::now();
    let total: Duration = viewers.iter().map(|viewer| viewer.state.cost()).sum();
    let threads = jobs.threads_for(total);
    let own_threads = |cost: Duration| {
        ((cost.div_duration_f32(total) * threads as f32).ceil() as usize).clamp(1, threads)
    };
    let start = Instant::now();
    jobs.with_max_threads(threads).for_each_mut(viewers, |_, viewer| select(viewer, &own_threads));
    let in_loop = start.elapsed();
    let mut outcomes = viewers.iter().map(|viewer| viewer.state.outcome());
    let mut selection_cost =
        outcomes.try_fold(SelectionCost::default(), |sum, next| next.map(|it| sum.plus(it)))?;
    (selection_cost.in_loop, selection_cost.elapsed) = (in_loop, began.elapsed());
    Ok(selection_cost)
}
