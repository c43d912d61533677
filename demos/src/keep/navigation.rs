//! Where soldiers can walk, and the way to each place that they are sent to.
//!
//! The map is a grid of square metres that is surveyed with collision queries. It knows nothing of
//! bridges, gates or walls, and need not be saved.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

use farfield_core::collision::{CollisionScene, Ray, Walkable};
use farfield_core::glam::{DVec3, IVec2, Vec3Swizzles, dvec3, ivec2};
use farfield_jobs::Jobs;

use super::content::{BUILDINGS, GROUND, TREES, WATER_LEVEL};

/// The side of the map, which is centred on the origin.
pub(super) const SIDE: i32 = 128;
/// How far the middle of an open cell is from any obstacle. Over half a cell, so no wall is too thin.
const CLEARANCE: f64 = 0.6;
/// A way may lead through blocked cells, which count this many times. If it must, it ends at the thinnest
/// obstacle, so soldiers who are sent into the closed keep wait at its gate.
const BLOCKED_COST: u32 = 10_000;

pub(super) struct Navigation {
    is_open: Vec<bool>,
    /// For each goal's cell, the next cell on the way there from every other.
    ways: BTreeMap<usize, Vec<usize>>,
}

/// The ground at a point, which on the bridge is its deck.
pub(super) fn ground(collision: &CollisionScene, point: DVec3) -> Option<DVec3> {
    let mut walkable = Walkable::default();
    (walkable.layers, walkable.max_slope) = (GROUND, 35_f32.to_radians());
    Some(collision.ground_below(point.with_y(100.0), &walkable)?.position)
}

impl Navigation {
    pub(super) fn new(collision: &CollisionScene, jobs: &Jobs) -> Self {
        let mut map = Self { is_open: vec![false; (SIDE * SIDE) as usize], ways: BTreeMap::new() };
        map.survey(collision, DVec3::ZERO, SIDE / 2, jobs);
        map
    }

    /// Looks again at the cells within `reach` metres of something that has changed.
    pub(super) fn survey(
        &mut self,
        collision: &CollisionScene,
        at: DVec3,
        reach: i32,
        jobs: &Jobs,
    ) {
        let cells = Vec::from_iter(cells_around(coordinates(at), reach));
        let found = jobs.map(&cells, |&cell| {
            let dry = ground(collision, middle(cell)).filter(|foot| foot.y > WATER_LEVEL + 0.2);
            let body = |waist| Ray::between(waist, waist).with_radius(CLEARANCE);
            dry.is_some_and(|it| {
                !collision.is_blocked(&body(it + 0.8 * DVec3::Y).in_layers(BUILDINGS | TREES))
            })
        });
        for (cell, is_open) in cells.into_iter().zip(found) {
            if std::mem::replace(&mut self.is_open[cell], is_open) != is_open {
                self.ways.clear();
            }
        }
    }

    pub(super) fn is_open(&self, point: DVec3) -> bool {
        cell_at(coordinates(point)).is_some_and(|cell| self.is_open[cell])
    }

    /// Whether a soldier can walk straight from one point to another.
    pub(super) fn is_clear(&self, from: DVec3, to: DVec3) -> bool {
        let samples = (from.distance(to) * 3.0) as u32 + 1;
        (1..=samples).all(|it| self.is_open(from.lerp(to, f64::from(it) / f64::from(samples))))
    }

    /// The nearest open spot within a few metres.
    pub(super) fn nearest_open(&self, point: DVec3) -> Option<DVec3> {
        let open = cells_around(coordinates(point), 3).filter(|&cell| self.is_open[cell]);
        let spots = open.map(|cell| middle(cell).with_y(point.y));
        spots.min_by(|a, b| a.distance(point).total_cmp(&b.distance(point)))
    }

    /// Finds the ways to these goals, in parallel, and forgets all others.
    pub(super) fn plan(&mut self, goals: impl Iterator<Item = DVec3>, jobs: &Jobs) {
        let goals = BTreeSet::from_iter(goals.filter_map(|goal| cell_at(coordinates(goal))));
        self.ways.retain(|goal, _| goals.contains(goal));
        let missing = Vec::from_iter(goals.into_iter().filter(|it| !self.ways.contains_key(it)));
        let ways = jobs.map(&missing, |&goal| (goal, self.ways_to(goal)));
        self.ways.extend(ways);
    }

    /// The points on the way to a [planned](Self::plan) goal, as far as it is open. Their Y is zero.
    pub(super) fn path(&self, from: DVec3, goal: DVec3) -> impl Iterator<Item = DVec3> {
        let ways = cell_at(coordinates(goal)).and_then(|goal| self.ways.get(&goal));
        let next =
            move |&cell: &usize| Some(ways?[cell]).filter(|&it| it != cell && self.is_open[it]);
        std::iter::successors(cell_at(coordinates(from)), next).skip(1).map(middle)
    }

    /// Dijkstra's search, outwards from the goal.
    fn ways_to(&self, goal: usize) -> Vec<usize> {
        let (mut ways, mut costs) =
            (vec![goal; self.is_open.len()], vec![u32::MAX; self.is_open.len()]);
        let mut frontier = BinaryHeap::from([Reverse((0, goal))]);
        costs[goal] = 0;
        while let Some(Reverse((cost, cell))) = frontier.pop() {
            if cost > costs[cell] {
                continue;
            }
            let at = coordinates_of(cell);
            for next in cells_around(at, 1) {
                let to = coordinates_of(next);
                // A diagonal step must not cut a corner.
                let passed = [to, ivec2(at.x, to.y), ivec2(to.x, at.y)];
                let is_open =
                    passed.iter().all(|&it| cell_at(it).is_some_and(|it| self.is_open[it]));
                let length = if at.x == to.x || at.y == to.y { 10 } else { 14 };
                let total = cost + length * if is_open { 1 } else { BLOCKED_COST };
                if total < costs[next] {
                    (ways[next], costs[next]) = (cell, total);
                    frontier.push(Reverse((total, next)));
                }
            }
        }
        ways
    }
}

fn coordinates(point: DVec3) -> IVec2 {
    (point.xz() + f64::from(SIDE / 2)).floor().as_ivec2()
}

fn coordinates_of(cell: usize) -> IVec2 {
    ivec2(cell as i32 % SIDE, cell as i32 / SIDE)
}

fn cell_at(IVec2 { x, y }: IVec2) -> Option<usize> {
    ((0..SIDE).contains(&x) && (0..SIDE).contains(&y)).then(|| (y * SIDE + x) as usize)
}

fn cells_around(at: IVec2, reach: i32) -> impl Iterator<Item = usize> {
    let row = move |y| (-reach..=reach).filter_map(move |x| cell_at(at + ivec2(x, y)));
    (-reach..=reach).flat_map(row)
}

fn middle(cell: usize) -> DVec3 {
    let at = (coordinates_of(cell) - SIDE / 2).as_dvec2() + 0.5;
    dvec3(at.x, 0.0, at.y)
}
