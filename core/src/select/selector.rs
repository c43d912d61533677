//! Selection in a single placed forest.

use std::sync::Arc;

use farfield_jobs::Jobs;

use super::SelectError;
use super::cut::Cut;
use super::forest::{self, Forest};
use super::job::{self, ForestInstance};
use super::options::SelectOptions;
use super::placements::Version;
use super::stats::SelectionCost;
use super::stored_cut::Numberings;
use super::view::View;
use super::viewer::{Request, SelectionState, SelectionTarget};
use crate::{Placement, PlacementId};

/// Finds the cut through one placed forest, frame after frame.
///
/// A selector remembers which nodes were open, for hysteresis, so use a separate one for each
/// purpose. When it is given another forest, it starts afresh. For many placements or many viewers,
/// see [`PlacedForests`](super::PlacedForests).
#[derive(Debug, Default)]
pub struct Selector {
    cut: Cut,
    pub(super) state: SelectionState,
    /// The forest's version and the placement that the cut was selected for.
    pub(super) target: Option<(forest::Version, Placement)>,
    changes: u64,
    numberings: Numberings,
}

impl Selector {
    /// A selector whose cut is empty.
    pub fn new() -> Self {
        Self::default()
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
        (self.cut.0.changed, self.state.selection_cost) = Default::default();
        placement.check()?;
        options.check()?;
        views.iter().try_for_each(View::check)?;

        let earlier = self.target.replace((forest.version, *placement));
        self.changes += u64::from(earlier != self.target);
        if earlier.is_none_or(|(earlier, _)| earlier.identity != forest.version.identity) {
            self.numberings = Arc::new(forest.ids.iter().map(|ids| (0, ids.clone())).collect());
        }
        let has_moved = earlier.is_none_or(|(_, earlier)| earlier != *placement);
        let id = PlacementId::STANDALONE;
        let target = SelectionTarget::One {
            placed: ForestInstance { slot: 0, id, forest_index: 0, forest, placement, has_moved },
            version: Version { identity: forest.version.identity, changes: self.changes, sorts: 0 },
            numberings: &self.numberings,
        };
        let request = Request { jobs, target, views, options };
        self.state.select(&mut self.cut.0, &request, |cost| jobs.threads_for(cost));
        Ok(&self.cut)
    }

    /// The result of the last [`select`](Self::select).
    pub fn cut(&self) -> &Cut {
        &self.cut
    }

    /// The cost of the last [`select`](Self::select).
    pub fn selection_cost(&self) -> SelectionCost {
        self.state.selection_cost
    }

    /// The bytes of memory that the selector holds, which grow with the size of the cut and not
    /// with that of the forest. They include the scratch memory that all selections on this thread
    /// share.
    pub fn memory_bytes(&self) -> usize {
        self.state.heap_bytes() + self.cut.0.heap_bytes() + job::scratch_bytes()
    }
}
