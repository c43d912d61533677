//! Routes around groups of blocks. Traffic on them only turns right, so no two ever cross.

use std::collections::HashSet;

use farfield_core::glam::{IVec2, Vec2, ivec2};
use fastrand::Rng;

use super::Ground;
use super::plan::{Link, Plan, Way};

/// The width of the lane in which cars park, in metres.
const PARKING: f32 = 2.05;

/// The right-hand side of the roads around some blocks. Points are (x, z), in metres.
#[derive(Clone, Debug)]
pub struct Circuit {
    /// At each crossing in turn: the middle of the road, and the edge of the parking lane.
    edges: Vec<[Vec2; 2]>,
}

impl Circuit {
    /// Returns a closed line along the circuit. It is in the middle of the road if `share` is 0,
    /// and touches the parked cars if it is 1.
    pub fn line(&self, share: f32) -> Vec<Vec2> {
        self.edges.iter().map(|[middle, edge]| middle.lerp(*edge, share)).collect()
    }

    /// Makes the circuit around the cells from `min` up to the node `max`, if roads lead all the
    /// way.
    fn around(plan: &Plan, min: IVec2, max: IVec2) -> Option<Self> {
        let mut edges = Vec::new();
        let mut node = min;
        for (axis, step) in [(0, 1), (1, 1), (0, -1), (1, -1)] {
            while node[axis] != if step > 0 { max[axis] } else { min[axis] } {
                let link = Link::at(node, axis)[usize::from(step > 0)];
                let ways = [1, 0].map(|axis| Way::through(node, axis));
                let is_dry = ways[0] != Way::River
                    || axis == 0 && node.y % 3 == 0 && node.x != min.x && node.x != max.x;
                if !(is_dry && plan.has(link)) {
                    return None;
                }
                let inwards = Vec2::from(node.cmpeq(min)) - Vec2::from(node.cmpeq(max));
                let clear = Vec2::from(ways.map(|way| way.width() / 2.0 - PARKING));
                let middle = plan.position(node);
                edges.push([middle, middle + inwards * clear].map(|at| plan.shifted(at)));
                node[axis] += step;
            }
        }
        Some(Self { edges })
    }
}

impl Ground {
    /// Circuits that share no block, from the centre outwards. Where the town allows, the first
    /// comes up the main avenue towards +x, on its +z side.
    pub fn circuits(&self) -> Vec<Circuit> {
        let mut cells =
            Vec::from_iter(self.plan.cells().filter(|&it| self.plan.zone(it).is_town()));
        cells.sort_by_key(|cell| cell.length_squared());
        let mut rng = Rng::with_seed(self.seed);
        let central = [(-3, 5), (-2, 4), (-1, 2)].map(|(x, wide)| (ivec2(x, 0), ivec2(wide, 1)));
        let others = cells.iter().flat_map(|&cell| {
            let mut sizes = [ivec2(2, 3), ivec2(2, 1), ivec2(1, 2), IVec2::ONE];
            rng.shuffle(&mut sizes[1..3]);
            // Only a circuit from bridge to bridge can take in the river.
            let by_river = Way::through(cell + IVec2::X, 1) == Way::River;
            sizes.into_iter().skip(usize::from(!by_river)).map(move |size| (cell, size))
        });
        let (mut free, mut circuits) = (HashSet::<IVec2>::from_iter(cells.clone()), Vec::new());
        for (min, size) in central.into_iter().chain(others) {
            let inside =
                (0..size.element_product()).map(|at| min + ivec2(at % size.x, at / size.x));
            if inside.clone().all(|cell| free.contains(&cell))
                && let Some(circuit) = Circuit::around(&self.plan, min, min + size)
            {
                inside.for_each(|cell| _ = free.remove(&cell));
                circuits.push(circuit);
            }
        }
        circuits
    }
}
