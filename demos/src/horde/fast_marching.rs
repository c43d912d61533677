//! Travel times across a square of cells, which solve the eikonal equation by fast marching, so
//! that paths run at any angle.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The resolution of the ring of buckets that stands in for a heap when the whole square is solved.
const BUCKETS_PER_METRE: f32 = 2.0;
/// The number of buckets, which span more than the highest cost of a cell.
const BUCKETS: usize = 16;
/// A time is lowered only by more than this share of its cell's cost.
const LEAST_GAIN: f32 = 0.01;

/// The time from each cell to the goal. The border's costs must be infinite.
pub(super) fn travel_times(costs: &[f32], side: usize, goal: usize) -> Vec<f32> {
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
                let time = arrival(&times, near, side, costs[near]);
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

/// Lowers the times from `seeds` outwards, where costs have fallen, and returns the cells that it
/// changed. `cost` returns infinity where the update is to stop. Wherever it stops, times still
/// fall all the way to the goal.
pub(super) fn update_times(
    times: &mut [f32],
    side: usize,
    seeds: impl Iterator<Item = usize>,
    cost: impl Fn(usize, f32) -> f32,
) -> Vec<usize> {
    let (mut front, mut changed) = (BinaryHeap::new(), Vec::new());
    let mut next = Vec::from_iter(seeds);
    loop {
        for cell in next.drain(..) {
            let cost = cost(cell, times[cell]);
            let time = if cost.is_finite() { arrival(times, cell, side, cost) } else { cost };
            if time + LEAST_GAIN * cost < times[cell] {
                times[cell] = time;
                // The bits of positive floats sort in the same order as their values.
                front.push(Reverse((time.to_bits(), cell)));
            }
        }
        let Some(Reverse((bits, cell))) = front.pop() else { return changed };
        if bits == times[cell].to_bits() {
            changed.push(cell);
            next.extend([cell - 1, cell + 1, cell - side, cell + side]);
        }
    }
}

/// When a straight front reaches a cell, given when it reached the neighbours.
#[inline]
fn arrival(times: &[f32], cell: usize, side: usize, cost: f32) -> f32 {
    let earliest = |stride: usize| times[cell - stride].min(times[cell + stride]);
    let (along_x, along_z) = (earliest(1), earliest(side));
    let lead = (along_x - along_z).abs();
    if lead >= cost {
        along_x.min(along_z) + cost
    } else {
        (along_x + along_z + (2.0 * cost * cost - lead * lead).sqrt()) / 2.0
    }
}
