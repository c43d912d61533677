//! Farfield's own contenders.

use std::time::Duration;

use farfield_core::select::reference::parallel_time;
use farfield_core::select::{Cut, Forest, Selector};
use farfield_core::{NodeId, Placement};
use farfield_jobs::Jobs;

use super::lists::{Counts, Digests, Lists};
use super::replay::{Cameras, Contender};

/// Leaves the cut as bit masks.
pub(super) struct Fast<'a> {
    forest: &'a mut Forest,
    cameras: &'a Cameras,
    jobs: &'a Jobs,
    selector: Selector,
}

impl<'a> Fast<'a> {
    pub(super) fn new(forest: &'a mut Forest, cameras: &'a Cameras, jobs: &'a Jobs) -> Self {
        Self { forest, cameras, jobs, selector: Selector::new() }
    }
}

impl Contender for Fast<'_> {
    fn set_resident(&mut self, node: NodeId, resident: bool) {
        self.forest.set_resident(node, resident);
    }

    fn select(&mut self, frame: usize) -> anyhow::Result<()> {
        let (views, options) = (&self.cameras.views[frame..=frame], &self.cameras.options);
        self.selector.select(self.jobs, self.forest, &Placement::default(), views, options)?;
        Ok(())
    }

    fn counts(&self) -> Counts {
        Counts::of(self.selector.cut())
    }

    fn digests(&self) -> Digests {
        Digests::of(self.selector.cut())
    }

    fn parallel_time(&self) -> Duration {
        parallel_time(&self.selector)
    }
}

/// Also writes out every id of the cut, as the baselines do.
pub(super) struct Listed<'a> {
    fast: Fast<'a>,
    lists: Lists,
}

impl<'a> Listed<'a> {
    pub(super) fn new(fast: Fast<'a>) -> Self {
        Self { fast, lists: Lists::default() }
    }
}

impl Contender for Listed<'_> {
    fn set_resident(&mut self, node: NodeId, resident: bool) {
        self.fast.set_resident(node, resident);
    }

    fn select(&mut self, frame: usize) -> anyhow::Result<()> {
        self.fast.select(frame)?;
        let (cut, lists) = (self.fast.selector.cut(), &mut self.lists);
        lists.clear();
        lists.tested = cut.stats().tested as usize;
        cut.append_proxies(&mut lists.proxies);
        cut.append_opened(&mut lists.opened);
        if cut.stats().wanted > 0 {
            cut.wanted().for_each(|node| lists.wanted.push(node));
        }
        Ok(())
    }

    fn counts(&self) -> Counts {
        self.lists.counts()
    }

    fn digests(&self) -> Digests {
        self.lists.digests()
    }

    fn parallel_time(&self) -> Duration {
        self.fast.parallel_time()
    }
}

/// Each thread makes the whole selection alone. Nothing is shared, so this is as well as the
/// hardware scales on such work.
pub(super) struct Copies<'a> {
    forest: &'a mut Forest,
    cameras: &'a Cameras,
    jobs: &'a Jobs,
    selectors: Vec<Selector>,
    /// The copies take turns to be checked.
    checked: usize,
}

impl<'a> Copies<'a> {
    pub(super) fn new(forest: &'a mut Forest, cameras: &'a Cameras, jobs: &'a Jobs) -> Self {
        let selectors = (0..jobs.threads()).map(|_| Selector::new()).collect();
        Self { forest, cameras, jobs, selectors, checked: 0 }
    }

    fn cut(&self) -> &Cut {
        self.selectors[self.checked].cut()
    }
}

impl Contender for Copies<'_> {
    fn set_resident(&mut self, node: NodeId, resident: bool) {
        self.forest.set_resident(node, resident);
    }

    fn select(&mut self, frame: usize) -> anyhow::Result<()> {
        let (views, options) = (&self.cameras.views[frame..=frame], &self.cameras.options);
        let (alone, forest) = (self.jobs.with_max_threads(1), &*self.forest);
        // The recording had this input accepted, and a refusal would show in the counts.
        self.jobs.for_each_mut(&mut self.selectors, |_, selector| {
            _ = selector.select(&alone, forest, &Placement::default(), views, options);
        });
        self.checked = frame % self.selectors.len();
        Ok(())
    }

    fn counts(&self) -> Counts {
        Counts::of(self.cut())
    }

    fn digests(&self) -> Digests {
        Digests::of(self.cut())
    }
}
