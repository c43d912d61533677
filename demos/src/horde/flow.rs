//! The flow field: from every square metre, the way to the middle of the town.
//!
//! Travel times solve the eikonal equation by fast marching, so that paths run at any angle. A
//! ring of buckets stands in for the heap.

use farfield_core::glam::{Vec2, vec2};
use farfield_jobs::Jobs;

use super::ground::{Ground, Lattice};

/// The cost of a metre, by the metres to the nearest obstacle. It keeps a horde out of alleys.
const COSTS: [f32; 5] = [f32::INFINITY, 3.5, 1.7, 1.2, 1.0];
/// Travel inside the defences is this cheap, so that every street into them is as good a goal.
const INNER_COST: f32 = 0.1;
const BUCKETS_PER_METRE: f32 = 2.0;
/// More than the highest cost spans.
const BUCKETS: usize = 16;
/// In metres. It is fine enough for a kerb, and 16 bits of it reach the summits.
const HEIGHT_UNIT: f32 = 0.025;

/// All that a unit reads of the ground. 4 bytes.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Cell {
    /// Zero where no path leads.
    way: [i8; 2],
    /// In [`HEIGHT_UNIT`]s.
    height: i16,
}

impl Cell {
    #[inline]
    pub(super) fn is_open(self) -> bool {
        self.way != [0; 2]
    }

    /// Of about unit length.
    #[inline]
    pub(super) fn way(self) -> Vec2 {
        Vec2::from(self.way.map(f32::from)) * 127_f32.recip()
    }

    #[inline]
    pub(super) fn height(self) -> f32 {
        f32::from(self.height) * HEIGHT_UNIT
    }
}

pub(super) struct FlowField {
    lattice: Lattice,
    cells: Vec<Cell>,
}

impl FlowField {
    /// Leads to the origin, or to the nearest open ground along the x axis, through defences that
    /// are `defended` metres from it.
    pub(super) fn new(ground: &Ground, defended: f32, jobs: &Jobs) -> Self {
        let (lattice, jobs) = (ground.lattice, jobs.with_min_batch(4096));
        let clearances = clearances(ground, &jobs);
        let mut costs = vec![0.0; lattice.len()];
        jobs.for_each_mut(&mut costs, |index, cost| {
            let is_inner = lattice.centre(index).length_squared() < defended * defended;
            *cost = COSTS[usize::from(clearances[index])] * if is_inner { INNER_COST } else { 1.0 };
        });
        let origin = lattice.index(Vec2::ZERO);
        let goal = (origin..lattice.len()).find(|&index| clearances[index] > 1);
        let times = march(&costs, lattice.side(), goal.unwrap_or(origin));

        let mut cells = vec![Cell::default(); lattice.len()];
        jobs.for_each_mut(&mut cells, |index, cell| {
            cell.height = (ground.height(index) / HEIGHT_UNIT).round() as i16;
            if times[index].is_finite() {
                let way = vec2(fall(&times, index, 1), fall(&times, index, lattice.side()));
                cell.way = (way.normalize_or(Vec2::X) * 127.0).to_array().map(|part| part as i8);
            }
        });
        Self { lattice, cells }
    }

    #[inline]
    pub(super) fn at(&self, point: Vec2) -> Cell {
        self.cells[self.lattice.index(point)]
    }

    /// Where a move of less than a metre ends. It goes one axis at a time, which slides along walls
    /// and cuts no corner.
    #[inline]
    pub(super) fn slide(&self, from: Vec2, by: Vec2) -> Vec2 {
        let step = |from: Vec2, to: Vec2| if self.at(to).is_open() { to } else { from };
        let across = step(from, from.with_x(from.x + by.x));
        step(across, across.with_y(from.y + by.y))
    }
}

/// The steps from each cell to a closed one, up to the last of the [`COSTS`].
fn clearances(ground: &Ground, jobs: &Jobs) -> Vec<u8> {
    let (side, mut steps) = (ground.lattice.side(), vec![0; ground.lattice.len()]);
    jobs.for_each_mut(&mut steps, |index, steps| {
        *steps = if ground.is_open(index) { COSTS.len() as u8 - 1 } else { 0 };
    });
    for index in side..steps.len() {
        steps[index] = steps[index].min(steps[index - 1].min(steps[index - side]) + 1);
    }
    for index in (0..steps.len() - side).rev() {
        steps[index] = steps[index].min(steps[index + 1].min(steps[index + side]) + 1);
    }
    steps
}

/// The time from each cell to the goal. The border's costs must be infinite.
fn march(costs: &[f32], side: usize, goal: usize) -> Vec<f32> {
    let mut times = vec![f32::INFINITY; costs.len()];
    let mut is_final = Vec::from_iter(costs.iter().map(|cost| cost.is_infinite()));
    let mut buckets: [Vec<u32>; BUCKETS] = Default::default();
    (times[goal], is_final[goal], buckets[0]) = (0.0, false, vec![goal as u32]);
    for now in 0.. {
        let mut next = 0;
        while let Some(cell) = buckets[now % BUCKETS].get(next).map(|&cell| cell as usize) {
            next += 1;
            if std::mem::replace(&mut is_final[cell], true) {
                continue;
            }
            for near in [cell - 1, cell + 1, cell - side, cell + side] {
                if is_final[near] {
                    continue;
                }
                let earliest = |stride: usize| times[near - stride].min(times[near + stride]);
                let time = arrival(earliest(1), earliest(side), costs[near]);
                if time < times[near] {
                    times[near] = time;
                    let bucket = ((time * BUCKETS_PER_METRE) as usize).max(now);
                    buckets[bucket % BUCKETS].push(near as u32);
                }
            }
        }
        buckets[now % BUCKETS].clear();
        if buckets.iter().all(Vec::is_empty) {
            break;
        }
    }
    times
}

/// When a straight front reaches a cell, given when it reached a neighbour along each axis.
fn arrival(along_x: f32, along_z: f32, cost: f32) -> f32 {
    let lead = (along_x - along_z).abs();
    if lead >= cost {
        along_x.min(along_z) + cost
    } else {
        (along_x + along_z + (2.0 * cost * cost - lead * lead).sqrt()) / 2.0
    }
}

/// How much the time falls along an axis, signed by the side on which it falls most.
fn fall(times: &[f32], index: usize, stride: usize) -> f32 {
    let (before, after) = (times[index - stride], times[index + stride]);
    (times[index] - before.min(after)).max(0.0).copysign(if after < before { 1.0 } else { -1.0 })
}
