//! Chains for what is too tangled for ordinary LODs to keep its [`Budget`], such as a diorama or a
//! ship's rigging. For each triangle count, the candidate whose pictures differ least is taken.

use glam::Vec3;

use super::reference::ReferenceMesh;
use super::{Budget, ChainOptions, MAX_PAINTED_TRIANGLES, boxes, paint, saves, shapes};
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
    let quick = ReferenceMesh::new(outside.as_ref().unwrap_or(source), material_table, 1);
    let mut candidates = Vec::new();
    let resolution = ((2 * goals[0]).isqrt() as u32).clamp(32, 64);
    for mut shape in
        shapes(&quick, Some(resolution)).into_iter().filter(|it| it.triangles.len() <= goals[0])
    {
        reference.match_coverage(&mut shape, false);
        candidates.extend(paint::paint(&shape, &quick, chain_options.keep_materials));
    }
    candidates.extend(goals.iter().map(|&goal| boxes::cloud(&reference, goal)));
    candidates.iter_mut().for_each(|level| level.surface = reference.with_owners(&level.surface));

    let (mut chain, rivals): (Vec<_>, Vec<_>) =
        rivals.into_iter().partition(|it| it.error < budget.least_error);
    let first_rival = candidates.len();
    candidates.extend(rivals);
    let differences = Vec::from_iter(candidates.iter().map(|it| reference.difference(&it.surface)));
    for goal in goals {
        // A blurred level differs least from point to point, so only rich ones compete if any can.
        let best_from = |least: usize| {
            let fitting = (0..candidates.len())
                .filter(|&at| (least..=goal).contains(&candidates[at].triangles()));
            fitting.min_by(|&a, &b| differences[a].total_cmp(&differences[b]))
        };
        // An ordinary level keeps more of the source, if its own error is not far off.
        let end = budget.max_error_after(goal);
        let is_in_time = |&at: &usize| {
            end.is_finite() && candidates[at].error <= end && candidates[at].triangles() <= goal
        };
        let ordinary = (first_rival..candidates.len())
            .filter(is_in_time)
            .max_by_key(|&at| candidates[at].triangles());
        let best = ordinary
            .or_else(|| best_from(goal.min(MAX_PAINTED_TRIANGLES) / 2))
            .or_else(|| best_from(1));
        chain.extend(best.map(|at| candidates[at].clone()));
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
