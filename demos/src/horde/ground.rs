//! The battlefield as square metres: how high each is, and whether a unit may stand on it.

use std::ops::Range;

use farfield_core::glam::{IVec2, Vec2, Vec3, Vec3Swizzles};
use farfield_jobs::Jobs;

/// What is in the way at these heights blocks a unit. Anything lower is a floor.
const BODY: Range<f32> = 0.4..1.6;
/// A floor that is this far below the roads is a river's bank.
const DEEPEST_FLOOR: f32 = -0.2;

/// A square of cells, a metre each, centred on the origin.
#[derive(Clone, Copy, Debug)]
pub(super) struct CellGrid {
    half_side: i32,
}

impl CellGrid {
    pub(super) fn new(reach: f32) -> Self {
        Self { half_side: reach.ceil() as i32 + 1 }
    }

    pub(super) fn side(self) -> usize {
        2 * self.half_side as usize
    }

    pub(super) fn len(self) -> usize {
        self.side().pow(2)
    }

    /// The cell under a point, or the nearest on the border.
    #[inline]
    pub(super) fn index(self, point: Vec2) -> usize {
        let last = Vec2::splat((self.side() - 1) as f32);
        let cell = (point + self.half_side as f32).clamp(Vec2::ZERO, last).as_ivec2();
        cell.y as usize * self.side() + cell.x as usize
    }

    pub(super) fn centre(self, index: usize) -> Vec2 {
        let cell = IVec2::new((index % self.side()) as i32, (index / self.side()) as i32);
        (cell - self.half_side).as_vec2() + 0.5
    }

    /// The cells of a rectangle that are within the border, row by row.
    pub(super) fn within(
        self,
        [least, most]: [Vec2; 2],
    ) -> impl DoubleEndedIterator<Item = usize> + Clone {
        let (inner, side) = (Vec2::splat(self.half_side as f32 - 1.5), self.side());
        let [first, last] = [least, most].map(|corner| self.index(corner.clamp(-inner, inner)));
        (first / side..=last / side)
            .flat_map(move |row| row * side + first % side..=row * side + last % side)
    }

    fn is_border(self, index: usize) -> bool {
        self.centre(index).abs().max_element() > (self.half_side - 1) as f32
    }
}

/// The owner of the wall on a cell: none, a building by its number, or something that never falls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Wall(u16);

impl Wall {
    const NONE: Self = Self(u16::MAX);
    const LASTING: Self = Self(u16::MAX - 1);
}

/// The cells that a building has changed.
#[derive(Debug, Default)]
struct Footprint {
    walls: Vec<u32>,
    /// The cells that its steps and drives raise, and their heights without those.
    floors: Vec<(u32, f32)>,
    /// The lowest and the highest corner of the box around `walls` and `floors`.
    corners: [Vec2; 2],
}

#[derive(Clone, Copy, Debug)]
struct GroundCell {
    height: f32,
    /// Whether a triangle or a hill gave the height, and not the bare basin.
    is_built: bool,
    is_wet: bool,
    wall: Wall,
}

/// The land, and what has been put on it. Its border is closed.
pub(super) struct Ground {
    pub(super) cell_grid: CellGrid,
    plots: Vec<GroundCell>,
    /// The footprint of each building. It is empty once the building has fallen.
    footprints: Vec<Footprint>,
}

impl Ground {
    pub(super) fn new(reach: f32, jobs: &Jobs, height: impl Fn(Vec2) -> f32 + Sync) -> Self {
        let cell_grid = CellGrid::new(reach);
        let bare = GroundCell { height: 0.0, is_built: false, is_wet: false, wall: Wall::NONE };
        let mut plots = vec![bare; cell_grid.len()];
        jobs.with_min_batch(4096).for_each_mut(&mut plots, |index, plot| {
            plot.height = height(cell_grid.centre(index));
            plot.is_built = plot.height > 0.0;
            plot.wall = if cell_grid.is_border(index) { Wall::LASTING } else { Wall::NONE };
        });
        Self { cell_grid, plots, footprints: Vec::new() }
    }

    /// Adds permanent triangles, each with whether it is water.
    pub(super) fn add(&mut self, triangles: impl IntoIterator<Item = ([Vec3; 3], bool)>) {
        let mut unused = Footprint::default();
        for (corners, is_water) in triangles {
            self.add_triangle(corners, is_water, Wall::LASTING, &mut unused);
        }
    }

    /// Adds a building, which gets the next number, and returns the square metres of its walls. Only
    /// its shell is closed, which is enough: no path leads inside.
    pub(super) fn add_building(&mut self, triangles: impl Iterator<Item = [Vec3; 3]>) -> usize {
        // Buildings beyond the numbers that a cell can hold never fall.
        let wall = Wall(self.footprints.len().min(Wall::LASTING.0.into()) as u16);
        let mut footprint = Footprint::default();
        triangles.for_each(|corners| self.add_triangle(corners, false, wall, &mut footprint));
        footprint.walls.sort_unstable();
        footprint.walls.dedup();
        let cells = footprint.walls.iter().chain(footprint.floors.iter().map(|(cell, _)| cell));
        footprint.corners = (cells.map(|&cell| self.cell_grid.centre(cell as usize)))
            .fold([Vec2::MAX, Vec2::MIN], |[least, most], at| [least.min(at), most.max(at)]);
        let walls = footprint.walls.len();
        self.footprints.push(footprint);
        walls
    }

    /// Takes a building away, and returns the corners of what has changed.
    pub(super) fn raze(&mut self, building: usize) -> [Vec2; 2] {
        let Footprint { walls, floors, corners } = std::mem::take(&mut self.footprints[building]);
        for (cell, height) in floors.into_iter().rev() {
            self.plots[cell as usize].height = height;
        }
        let touches = |other: &Footprint| {
            other.corners[0].cmple(corners[1]).all() && other.corners[1].cmpge(corners[0]).all()
        };
        let neighbours = (0..Wall::LASTING.0).zip(&self.footprints).filter(|(_, it)| touches(it));
        let neighbours = Vec::from_iter(neighbours);
        for cell in walls {
            let plot = &mut self.plots[cell as usize];
            if usize::from(plot.wall.0) == building {
                let shared =
                    neighbours.iter().find(|(_, it)| it.walls.binary_search(&cell).is_ok());
                plot.wall = shared.map_or(Wall::NONE, |&(number, _)| Wall(number));
            }
        }
        corners
    }

    /// The building whose wall stands on a cell.
    pub(super) fn building(&self, index: usize) -> Option<usize> {
        let Wall(number) = self.plots[index].wall;
        (number < Wall::LASTING.0).then_some(number.into())
    }

    fn add_triangle(&mut self, corners: [Vec3; 3], is_water: bool, wall: Wall, on: &mut Footprint) {
        if corners.iter().all(|corner| corner.y >= BODY.end) {
            return;
        }
        let [least, most] =
            [Vec3::min, Vec3::max].map(|pick| pick(pick(corners[0], corners[1]), corners[2]).xz());
        if least.max(-most).max_element() > (self.cell_grid.half_side - 1) as f32 {
            return;
        }
        let [low, middle, high] = {
            let mut sorted = corners;
            sorted.sort_by(|a, b| a.y.total_cmp(&b.y));
            sorted
        };
        if high.y < BODY.start {
            return self.add_floor(corners, is_water, on);
        }
        // The triangle is sliced at the knee, the waist and the head, or at its own height if it is
        // thin.
        for share in [0.0, 0.5, 1.0] {
            let y = (BODY.start + share * (BODY.end - BODY.start)).max(low.y).min(high.y);
            let along = |from: Vec3, to: Vec3| {
                from.lerp(to, (y - from.y) / (to.y - from.y).max(f32::EPSILON)).xz()
            };
            if y <= BODY.end {
                let across = if y < middle.y { along(low, middle) } else { along(middle, high) };
                self.add_wall(along(low, high), across, wall, on);
            }
        }
    }

    fn add_wall(&mut self, from: Vec2, to: Vec2, wall: Wall, on: &mut Footprint) {
        let samples = (from.distance(to) * 4.0).ceil().max(1.0);
        for sample in 0..=samples as u32 {
            let cell = self.cell_grid.index(from.lerp(to, sample as f32 / samples));
            let plot = &mut self.plots[cell];
            if plot.wall != Wall::LASTING {
                plot.wall = wall;
                on.walls.push(cell as u32);
            }
        }
    }

    /// Rasterizes a triangle as floor. The highest floor counts, so a bridge hides the river.
    fn add_floor(&mut self, corners: [Vec3; 3], is_water: bool, on: &mut Footprint) {
        let [a, b, c] = corners.map(Vec3::xz);
        let area = (c - a).perp_dot(b - a);
        if area <= 0.0 {
            return;
        }
        let [first, last] = [a.min(b).min(c), a.max(b).max(c)].map(|at| self.cell_grid.index(at));
        let side = self.cell_grid.side();
        for row in (first..=last).step_by(side) {
            let start = self.cell_grid.centre(row);
            for column in 0..=last % side - first % side {
                let at = start + Vec2::X * column as f32;
                let facing = |from: Vec2, to: Vec2| (at - from).perp_dot(to - from) / area;
                let weights = Vec3::new(facing(b, c), facing(c, a), facing(a, b));
                let height = weights.dot(corners.map(|corner| corner.y).into());
                let plot = &mut self.plots[row + column];
                if weights.min_element() > -1e-4 && (!plot.is_built || height > plot.height) {
                    let is_wet = is_water || height < DEEPEST_FLOOR;
                    on.floors.push(((row + column) as u32, plot.height));
                    *plot = GroundCell { height, is_built: true, is_wet, ..*plot };
                }
            }
        }
    }

    pub(super) fn height(&self, index: usize) -> f32 {
        self.plots[index].height
    }

    /// Whether a unit may stand on a cell. Floors are sampled at the cells' centres, so a cell
    /// beside water may be partly wet, and is closed too.
    pub(super) fn is_open(&self, index: usize) -> bool {
        let side = self.cell_grid.side();
        self.plots[index].wall == Wall::NONE
            && [index - side, index, index + side]
                .iter()
                .all(|row| self.plots[row - 1..=row + 1].iter().all(|plot| !plot.is_wet))
    }
}
