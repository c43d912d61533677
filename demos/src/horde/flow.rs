//! The flow field: from every square metre, the way to the middle of the town.

use farfield_core::glam::{Vec2, vec2};
use farfield_jobs::Jobs;

use super::fast_marching::{travel_times, update_times};
use super::ground::{CellGrid, Ground};

/// The cost of a metre, by the metres to the nearest obstacle. It keeps a horde out of alleys.
const COSTS: [f32; 5] = [f32::INFINITY, 3.5, 1.7, 1.2, 1.0];
/// Travel inside the defences is this cheap, so that every street into them is as good a goal.
const INNER_COST: f32 = 0.1;
/// The clearance of a cell that is far from any obstacle.
const CLEAR: u8 = COSTS.len() as u8 - 1;
/// Paths turn towards a fallen building's plot from this many metres around it.
const REROUTE_METRES: f32 = 16.0;
/// The step in which heights are stored, in metres. It is fine enough for a kerb, and 16 bits of it
/// reach the summits.
const HEIGHT_UNIT: f32 = 0.025;

/// All that a unit reads of the ground, in 4 bytes.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Cell {
    /// The direction of the flow, which is zero where no path leads.
    way: [i8; 2],
    /// The ground's height, in [`HEIGHT_UNIT`]s.
    height: i16,
}

impl Cell {
    fn new(ground: &Ground, times: &[f32], index: usize) -> Self {
        let height = (ground.height(index) / HEIGHT_UNIT).round() as i16;
        if !times[index].is_finite() {
            return Self { way: [0; 2], height };
        }
        let way = vec2(fall(times, index, 1), fall(times, index, ground.cell_grid.side()));
        Self { way: (way.normalize_or(Vec2::X) * 127.0).to_array().map(|part| part as i8), height }
    }

    #[inline]
    pub(super) fn is_open(self) -> bool {
        self.way != [0; 2]
    }

    /// The direction of the flow, with a length of about one.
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
    cell_grid: CellGrid,
    cells: Vec<Cell>,
    ground: Ground,
    /// The steps from each cell to a closed one, up to [`CLEAR`].
    clearances: Vec<u8>,
    times: Vec<f32>,
    defended: f32,
}

impl FlowField {
    /// Makes a field that leads to the origin, or to the nearest open ground along the x axis,
    /// through defences that are `defended` metres from it.
    pub(super) fn new(ground: Ground, defended: f32, jobs: &Jobs) -> Self {
        let (cell_grid, jobs) = (ground.cell_grid, jobs.with_min_batch(4096));
        let mut clearances = vec![0; cell_grid.len()];
        jobs.for_each_mut(&mut clearances, |index, it| {
            *it = CLEAR * u8::from(ground.is_open(index))
        });
        spread(
            &mut clearances,
            cell_grid.side(),
            cell_grid.side()..cell_grid.len() - cell_grid.side(),
        );
        let mut costs = vec![0.0; cell_grid.len()];
        jobs.for_each_mut(&mut costs, |index, it| {
            *it = cost(clearances[index], cell_grid.centre(index), defended);
        });
        let origin = cell_grid.index(Vec2::ZERO);
        let goal = (origin..cell_grid.len()).find(|&index| clearances[index] > 1);
        let times = travel_times(&costs, cell_grid.side(), goal.unwrap_or(origin));

        let mut cells = vec![Cell::default(); cell_grid.len()];
        jobs.for_each_mut(&mut cells, |index, cell| *cell = Cell::new(&ground, &times, index));
        Self { cell_grid, cells, ground, clearances, times, defended }
    }

    /// Takes a building away, and leads the paths around it over its plot and into any yard behind.
    pub(super) fn raze(&mut self, building: usize) {
        let Self { cell_grid, cells, ground, clearances, times, defended } = self;
        let ([least, most], side) = (ground.raze(building), cell_grid.side());
        let plot = cell_grid.within([least - f32::from(CLEAR), most + f32::from(CLEAR)]);
        plot.clone().for_each(|index| clearances[index] = CLEAR * u8::from(ground.is_open(index)));
        spread(clearances, side, plot.clone());
        let changed = update_times(times, side, plot.clone(), |index, time| {
            let at = cell_grid.centre(index);
            let is_far = (least - at).max(at - most).max_element() > REROUTE_METRES;
            if is_far && time.is_finite() {
                f32::INFINITY
            } else {
                cost(clearances[index], at, *defended)
            }
        });
        let around = changed.into_iter().flat_map(|at| [at, at - 1, at + 1, at - side, at + side]);
        plot.chain(around).for_each(|index| cells[index] = Cell::new(ground, times, index));
    }

    /// The building that is the nearest obstacle, if that is near, and the middle of its wall's cell.
    #[inline]
    pub(super) fn nearest_wall(&self, point: Vec2) -> Option<(usize, Vec2)> {
        let (mut at, side) = (self.cell_grid.index(point), self.cell_grid.side());
        let steps = Some(self.clearances[at]).filter(|&steps| steps < CLEAR)?;
        for left in (0..steps).rev() {
            let around = [at - 1, at + 1, at - side, at + side];
            at = around.into_iter().find(|&near| self.clearances[near] == left)?;
        }
        Some((self.ground.building(at)?, self.cell_grid.centre(at)))
    }

    #[inline]
    pub(super) fn at(&self, point: Vec2) -> Cell {
        self.cells[self.cell_grid.index(point)]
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

fn cost(clearance: u8, at: Vec2, defended: f32) -> f32 {
    let is_inner = at.length_squared() < defended * defended;
    COSTS[usize::from(clearance)] * if is_inner { INNER_COST } else { 1.0 }
}

/// A two-pass distance transform: lowers each of `cells`, which are in order, to one more than its
/// lowest neighbour.
fn spread(steps: &mut [u8], side: usize, cells: impl DoubleEndedIterator<Item = usize> + Clone) {
    for index in cells.clone() {
        steps[index] = steps[index].min(steps[index - 1].min(steps[index - side]) + 1);
    }
    for index in cells.rev() {
        steps[index] = steps[index].min(steps[index + 1].min(steps[index + side]) + 1);
    }
}

/// How much the time falls along an axis, signed by the side on which it falls most.
fn fall(times: &[f32], index: usize, stride: usize) -> f32 {
    let (before, after) = (times[index - stride], times[index + stride]);
    (times[index] - before.min(after)).max(0.0).copysign(if after < before { 1.0 } else { -1.0 })
}
