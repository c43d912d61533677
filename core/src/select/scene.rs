//! Selection among many placements: which to skip, which get their forest's coarsest cut, and
//! which to walk.

use super::bvh::{BvhHit, BvhQuery};
use super::forest::Forest;
use super::job::{ForestInstance, Job};
use super::placements::{Entry, Placements};
use crate::PlacementId;

/// Which placements a selection covers.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Scope<'a> {
    All,
    /// All placements, except that those which are far enough for the coarsest cut may be left out.
    Near,
    /// Only these placements, which must be in the order of [`Placements::iter`].
    Only(&'a [PlacementId]),
}

/// Gives access to the forests that some placements refer to.
pub(crate) trait Forests: Sync {
    /// The forest with the index that [`Placements::add_forest`] returned.
    fn forest(&self, index: u32) -> &Forest;
}

/// Placements together with their forests.
#[derive(Clone, Copy)]
pub(crate) struct Scene<'a> {
    pub(crate) placements: &'a Placements,
    pub(crate) forests: &'a dyn Forests,
    pub(crate) scope: Scope<'a>,
}

impl Scene<'_> {
    /// Runs a job over the placements in its range of keys. `seen_changes` is the placements'
    /// change count at the time of the previous cut.
    pub(super) fn run(&self, job: &mut Job<'_>, seen_changes: u64) {
        let (placements, query, keys) = (self.placements, job.query, job.keys.clone());
        let placed = |slot| {
            let Entry { id, forest, ref placement, moved_at } = *placements.entry(slot);
            let (forest_index, forest) = (forest, self.forests.forest(forest));
            ForestInstance {
                slot,
                id,
                forest_index,
                forest,
                placement,
                has_moved: moved_at > seen_changes,
            }
        };
        let slots = u64::from(keys.start.slot())..u64::from(keys.end.slot()) + 1;
        if let Scope::Only(ids) = self.scope {
            let only = ids.iter().filter_map(|&id| placements.slot_of(id));
            return only
                .filter(|&it| slots.contains(&it.into()))
                .for_each(|it| job.walk(&placed(it)));
        }
        let details = query.views.iter().filter_map(|view| view.detail);
        let overhang = details.map(|detail| detail.overhang / detail.factor).fold(0.0, f32::max);
        let (rule, is_near_only) = (query.rule, self.scope == Scope::Near);
        let least_length = is_near_only.then(|| placements.relative_lengths.under(rule, overhang));
        let search =
            BvhQuery { level: query.level, views: query.views, overhang: 0.0, least_length };
        placements.tree.search(&search, slots, &mut |found: BvhHit| {
            let entry = placements.entry(found.slot);
            let (coarsest, scale) = (placements.coarsest(entry.forest), entry.placement.scale);
            let is_far = coarsest.lengths.under(rule, overhang) * scale < found.tolerance;
            if is_far && is_near_only || job.has_overflowed() {
                return;
            }
            let is_coarsest = is_far
                && coarsest.is_within(found.inside_layers)
                && coarsest.smallest_root * scale >= found.never_culled_side
                && job.has_all_of(found.slot);
            match is_coarsest {
                true => job.copy(&placed(found.slot), &coarsest.cut),
                false => job.walk(&placed(found.slot)),
            }
        });
    }
}
