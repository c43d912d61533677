//! Farfield's own contenders, for one camera.

use farfield_core::select::{Cut, Forest, SelectOptions, SelectionCost, Selector, View};
use farfield_core::{NodeId, Placement};
use farfield_jobs::Jobs;

use super::lists::{Counts, Digests};
use super::replay::{Cameras, Contender};
use super::variant::Entry;

/// One selection, which all threads share.
pub(super) struct Fast<'a> {
    forest: &'a mut Forest,
    views: &'a [View],
    options: SelectOptions,
    jobs: &'a Jobs,
    selector: Selector,
}

impl<'a> Fast<'a> {
    pub(super) fn new(forest: &'a mut Forest, cameras: &'a Cameras, entry: Entry<'a>) -> Self {
        let (views, options) = (&cameras.views, entry.variant.options(cameras.options));
        Self { forest, views, options, jobs: &entry.threads.jobs, selector: Selector::new() }
    }
}

impl Contender for Fast<'_> {
    fn set_resident(&mut self, node: NodeId, resident: bool) {
        self.forest.set_resident(node, resident);
    }

    fn select(&mut self, frame: usize) -> anyhow::Result<()> {
        let (views, placement) = (&self.views[frame..=frame], Placement::default());
        self.selector.select(self.jobs, self.forest, &placement, views, &self.options)?;
        Ok(())
    }

    fn counts(&self) -> Counts {
        Counts::of(self.selector.cut().stats())
    }

    fn digests(&self) -> Digests {
        Digests::of(self.selector.cut())
    }

    fn selection_cost(&self) -> SelectionCost {
        self.selector.selection_cost()
    }
}

/// `fast-copies`: each thread makes the whole selection alone. Nothing is shared, so this shows the
/// best scaling that the hardware allows on such work.
pub(super) struct Copies<'a> {
    /// The forest, views and options. Its own selector is not used.
    input: Fast<'a>,
    selectors: Vec<Selector>,
    /// The index of the copy whose cut is checked. The copies take turns.
    checked: usize,
}

impl<'a> Copies<'a> {
    pub(super) fn new(input: Fast<'a>) -> Self {
        let selectors = (0..input.jobs.threads()).map(|_| Selector::new()).collect();
        Self { input, selectors, checked: 0 }
    }

    fn cut(&self) -> &Cut {
        self.selectors[self.checked].cut()
    }
}

impl Contender for Copies<'_> {
    fn set_resident(&mut self, node: NodeId, resident: bool) {
        self.input.set_resident(node, resident);
    }

    fn select(&mut self, frame: usize) -> anyhow::Result<()> {
        let Fast { forest, views, options, jobs, .. } = &self.input;
        let (alone, views) = (jobs.with_max_threads(1), &views[frame..=frame]);
        // Errors are ignored: the same input was accepted when it was recorded, and a failure would
        // show in the counts.
        jobs.for_each_mut(&mut self.selectors, |_, selector| {
            _ = selector.select(&alone, forest, &Placement::default(), views, options);
        });
        self.checked = frame % self.selectors.len();
        Ok(())
    }

    fn counts(&self) -> Counts {
        Counts::of(self.cut().stats())
    }

    fn digests(&self) -> Digests {
        Digests::of(self.cut())
    }
}
