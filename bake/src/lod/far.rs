//! Chains for what is too tangled for ordinary LODs to keep its [`Budget`], such as a diorama or a
//! ship's rigging. For each triangle count, the candidate whose pictures differ least is taken.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use glam::Vec3;

use super::reference::ReferenceMesh;
use super::shapes::{MAX_PAINTED_TRIANGLES, shapes};
use super::{Budget, ChainOptions, boxes, paint, saves};
use crate::surface::{Level, MaterialTable, Surface};

/// A chain is made anew if any of its errors would be understated by a larger factor.
pub(crate) const MAX_UNDERSTATEMENT: f32 = 1.5;

/// A mesh among others may have this many times its budget, since the whole world's proxy keeps the
/// scene's.
const SHARED_SCENE_SLACK: usize = 4;

/// Each level's error is at least this many times that of the one before it.
const MIN_ERROR_GROWTH: f32 = 1.2;

/// Makes a mesh's `levels`, after one of so many `triangles`, keep its budget. Returns whether that
/// took a far chain.
pub(super) fn keep_budget(
    levels: &mut Vec<Level>,
    triangles: usize,
    reference: &ReferenceMesh,
    chain_options: ChainOptions,
) -> bool {
    let budget = Budget::of(reference, chain_options.up.unwrap_or(Vec3::Y))
        .times(if chain_options.is_alone { 1 } else { SHARED_SCENE_SLACK });
    let is_tangled = !budget.is_in_reach(triangles, levels, MAX_UNDERSTATEMENT);
    if is_tangled {
        let rivals = std::mem::take(levels);
        *levels = far_chain(
            reference.source,
            budget,
            rivals,
            triangles,
            chain_options,
            reference.material_table,
        );
    }
    budget.enforce(triangles, levels);
    is_tangled
}

/// Makes a chain with a level for each of the budget's goals, after one of so many `triangles`. Those
/// of the `rivals` that are shown before the budget applies stay, and the rest compete with painted
/// shapes and clouds of boxes. New levels keep the source's owners.
pub(crate) fn far_chain(
    source: &Surface,
    budget: Budget,
    rivals: Vec<Level>,
    mut triangles: usize,
    chain_options: ChainOptions,
    material_table: &MaterialTable,
) -> Vec<Level> {
    let reference = ReferenceMesh::thorough(source, material_table);
    let (goals, outside) = (Vec::from_iter(budget.goals()), reference.outside());
    // Fewer rays are enough to judge a shape that is painted.
    let quick = ReferenceMesh::quick(outside.as_ref().unwrap_or(source), material_table);
    let resolution = ((2 * goals[0]).isqrt() as u32).clamp(32, 64);
    let families = LazyCell::new(|| shapes(&quick, Some(resolution)));
    let paint = |shape: &Surface| {
        let mut shape = shape.clone();
        let could_cover = reference.match_coverage(&mut shape, false);
        could_cover.then(|| paint::paint(&shape, &quick, chain_options.keep_materials))?
    };
    let (mut chain, rivals): (Vec<_>, Vec<_>) =
        rivals.into_iter().partition(|it| it.error < budget.least_error);
    let candidate = |level: Level| (reference.difference(&level.surface), level);

    // An ordinary level keeps more of the source, if its own error is not far off.
    let ordinary = |goal: usize| {
        let end = budget.max_error_after(goal);
        let is_in_time = |it: &&Level| end.is_finite() && it.error <= end && it.triangles() <= goal;
        rivals.iter().filter(is_in_time).max_by_key(|it| it.triangles())
    };
    // A blurred level differs least from point to point, so only rich ones compete if any can.
    let rich = |goal: usize| goal.min(MAX_PAINTED_TRIANGLES) / 2..=goal;
    let (mut candidates, mut tried) = (Vec::new(), BTreeSet::new());
    for &goal in goals.iter().filter(|&&goal| ordinary(goal).is_none()) {
        for (family, shapes) in families.iter().enumerate() {
            let fitting = shapes.iter().filter(|it| rich(goal).contains(&it.triangles.len()));
            let mut new = fitting.take_while(|it| tried.insert((family, it.triangles.len())));
            candidates.extend(new.find_map(paint).map(candidate));
        }
        candidates.push(candidate(boxes::cloud(&reference, goal)));
    }
    let first_rival = candidates.len();
    candidates.extend(rivals.iter().cloned().map(candidate));
    for goal in goals {
        let best_of = |triangles: RangeInclusive<usize>| {
            let fitting = (0..candidates.len())
                .filter(|&at| triangles.contains(&candidates[at].1.triangles()));
            fitting.min_by(|&a, &b| candidates[a].0.total_cmp(&candidates[b].0))
        };
        let level = |at: usize| match &candidates[at].1 {
            rival if at >= first_rival => rival.clone(),
            Level { surface, error } => {
                Level { surface: reference.with_owners(surface), error: *error }
            }
        };
        let best = || best_of(rich(goal)).or_else(|| best_of(1..=goal)).map(level);
        chain.extend(ordinary(goal).cloned().or_else(best));
    }
    let mut error = 0.0_f32;
    chain.retain_mut(|level| {
        let is_kept = saves(level, triangles);
        if is_kept {
            error = level.error.max(error * MIN_ERROR_GROWTH).min(reference.size);
            (level.error, triangles) = (error, level.triangles());
        }
        is_kept
    });
    chain
}
