//! The town plan: a grid of ways, and a zone for each block between them.
//!
//! Rows run straight along x. Each is shifted sideways from the last, so the columns wind while
//! every block stays a parallelogram, which one instance of a tile covers exactly.
//!
//! Nodes count from the origin, and a cell has the index of its corner with the least x and z.

use std::collections::{HashMap, HashSet};

use farfield_core::glam::{Affine3A, IVec2, Mat3, Vec2, Vec3, ivec2, vec2, vec3};

use super::lot::Lot;
use crate::city::kit::{AVENUE_WIDTH, BLOCK, Kind, RIVER_WIDTH, STREET_WIDTH};
use crate::city::noise::{smooth, white};

const RIVER_COLUMN: i32 = 3;
/// The first and last cells of the great park, in a town that has room for it.
pub(super) const COMMON: [IVec2; 2] = [ivec2(-4, 0), ivec2(-3, 2)];
/// How far the country reaches, in town radii.
const COUNTRY: f32 = 2.1;
/// The town's blocks end at this many radii.
const OUTSKIRTS: f32 = 1.3;
/// The country reaches at least this many metres beyond the town's blocks.
const MIN_COUNTRY: f32 = 800.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Zone {
    Downtown,
    OldTown,
    Terraces,
    Estate,
    Suburb,
    Industry,
    Park,
    /// Part of the great park.
    Common,
    /// A square with one building on it.
    Landmark(Kind),
    Farmland,
    Woods,
}

impl Zone {
    /// The landmarks and gardens about the middle of a town, which are always in the same cells.
    pub(super) fn reserved(cell: IVec2) -> Option<Self> {
        match (cell.x, cell.y) {
            (0, -1) => Some(Self::Landmark(Kind::Skyscraper)),
            (-4, -1) => Some(Self::Landmark(Kind::TownHall)),
            (3, 0) => Some(Self::Landmark(Kind::Church)),
            (2, -5) => Some(Self::Landmark(Kind::TelevisionTower)),
            (-6, 5) => Some(Self::Landmark(Kind::Stadium)),
            (1..=2, -7..=-6) => Some(Self::Park),
            _ => None,
        }
    }

    pub(super) fn is_town(self) -> bool {
        !matches!(self, Self::Farmland | Self::Woods)
    }
}

/// What a row or a column of the grid carries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Way {
    Street,
    Avenue,
    River,
    /// Two streets side by side along the edge of a district, of which its neighbour has one.
    Border,
}

impl Way {
    /// The way through a node along an axis: 0 for x, 1 for z.
    pub(super) fn through(node: IVec2, axis: usize) -> Self {
        match node[1 - axis] {
            RIVER_COLUMN if axis == 1 => Self::River,
            index if index % 6 == 0 => Self::Avenue,
            _ => Self::Street,
        }
    }

    pub(super) fn width(self) -> f32 {
        match self {
            Self::Street => STREET_WIDTH,
            Self::Avenue => AVENUE_WIDTH,
            Self::River => RIVER_WIDTH,
            Self::Border => 2.0 * STREET_WIDTH,
        }
    }
}

/// The stretch of the grid from a node to the next along an axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Link {
    pub from: IVec2,
    pub axis: usize,
}

impl Link {
    pub(super) fn to(self) -> IVec2 {
        self.from + IVec2::AXES[self.axis]
    }

    /// The cells on either side.
    pub(super) fn cells(self) -> [IVec2; 2] {
        [self.from - IVec2::AXES[1 - self.axis], self.from]
    }

    /// The links that reach and leave a node along an axis.
    pub(super) fn at(node: IVec2, axis: usize) -> [Self; 2] {
        [node - IVec2::AXES[axis], node].map(|from| Self { from, axis })
    }
}

/// How far a point is from the middle of the river and of the nearer main road, in metres.
pub(super) struct Distances {
    pub river: f32,
    pub road: f32,
}

pub(super) struct Plan {
    radius: f32,
    seed: u64,
    /// The index of the last node. That of the first is its negative.
    last: IVec2,
    /// The x of each column and the z of each row.
    lines: [Vec<f32>; 2],
    /// Roads that exist only to turn a bend into a fork.
    spurs: HashSet<Link>,
    /// The zone of each cell, if this is a square district and not a whole town.
    district: Option<HashMap<IVec2, Zone>>,
}

impl Plan {
    pub(super) fn new(radius: f32, seed: u64) -> Self {
        let lines = [0, 1].map(|axis| Self::space_lines(axis, radius, seed));
        let last = ivec2(lines[0].len() as i32, lines[1].len() as i32) / 2;
        let mut plan = Self { radius, seed, last, lines, spurs: HashSet::new(), district: None };
        plan.straighten_bends();
        plan
    }

    /// A square of a larger town, with straight streets and no river. `zone` is given each cell
    /// and its middle.
    pub(super) fn district(side: f32, seed: u64, zone: impl Fn(IVec2, Vec2) -> Zone) -> Self {
        let last = (side / 2.0 / (BLOCK + STREET_WIDTH + 2.0)).round().as_ivec2();
        let lines = [0, 1].map(|axis| {
            let (last, pitch) = (last[axis], side / 2.0 / last[axis] as f32);
            let line = |index: i32| {
                let stray = 0.14 * (white(ivec2(index, axis as i32), seed) - 0.5);
                pitch * (index as f32 + if index % last == 0 { 0.0 } else { stray })
            };
            (-last..=last).map(line).collect()
        });
        let mut plan =
            Self { radius: side / 2.0, seed, last, lines, spurs: HashSet::new(), district: None };
        let middle = |cell| plan.position(cell).midpoint(plan.position(cell + 1));
        plan.district = Some(plan.cells().map(|cell| (cell, zone(cell, middle(cell)))).collect());
        plan
    }

    /// Returns the positions of the grid's lines along an axis. Blocks differ a little in size, and
    /// fields are larger.
    fn space_lines(axis: usize, radius: f32, seed: u64) -> Vec<f32> {
        let width = |index| Way::through(IVec2::splat(index), 1 - axis).width();
        let mut lines = vec![0.0];
        for index in 0.. {
            let reach: f32 = lines[lines.len() - 1];
            if reach > f32::max(COUNTRY * radius, OUTSKIRTS * radius + MIN_COUNTRY) {
                break;
            }
            let usual = if reach < OUTSKIRTS * radius { BLOCK[axis] } else { 170.0 };
            let gap = |index| {
                let block = usual * (0.9 + 0.25 * white(ivec2(index, axis as i32), seed));
                block + (width(index) + width(index + 1)) / 2.0
            };
            lines.insert(0, lines[0] - gap(-index - 1));
            lines.push(reach + gap(index));
        }
        // Both edges are equally far out.
        let last = lines.len() - 1;
        let edge = lines[last].max(-lines[0]);
        (lines[0], lines[last]) = (-edge, edge);
        lines
    }

    /// No tile fits the outside of a bend, so one road runs on and makes a fork of it.
    fn straighten_bends(&mut self) {
        let mut nodes = Vec::from_iter(self.nodes());
        while let Some(node) = nodes.pop() {
            let arms = [0, 1].map(|axis| Link::at(node, axis).map(|link| self.has(link)));
            if arms.iter().all(|[before, after]| before != after) {
                let spur = Link::at(node, 0)[usize::from(arms[0][0])];
                if self.contains(spur) && self.spurs.insert(spur) {
                    nodes.extend([spur.from, spur.to()]);
                }
            }
        }
    }

    /// Half the side of the largest square about the origin that tiles cover.
    pub(super) fn tiled_reach(&self) -> f32 {
        let edge = self.position(self.last);
        let shifts = self.lines[1].iter().map(|&z| self.shift(z).abs());
        edge.y.min(edge.x - shifts.fold(0.0, f32::max))
    }

    /// How far the farthest corner of a town block is from the origin.
    pub(super) fn town_reach(&self) -> f32 {
        let cells = self.cells().filter(|&cell| self.zone(cell).is_town());
        let corners = cells.flat_map(|cell| [0, 1, 2, 3].map(|at| cell + ivec2(at % 2, at / 2)));
        let shifted = corners.map(|node| self.position(node)).map(|at| self.shifted(at));
        shifted.map(Vec2::length).fold(0.0, f32::max)
    }

    /// A point's distances from the river and the main roads, which wind on beyond the tiles.
    pub(super) fn distances(&self, at: Vec2) -> Distances {
        let edge = self.position(self.last);
        let wander = |axis: usize, salt: u64| {
            let beyond = (at[axis].abs() - edge[axis]).max(0.0);
            beyond.min(900.0) * 0.45 * smooth(vec2(at[axis] / 520.0, 0.0), self.seed ^ salt)
        };
        let x = at.x - self.shift(at.y.clamp(-edge.y, edge.y)) - wander(1, 7);
        let river = self.position(ivec2(RIVER_COLUMN, 0)).x;
        Distances { river: (x - river).abs(), road: x.abs().min((at.y - wander(0, 8)).abs()) }
    }

    pub(super) fn nodes(&self) -> impl Iterator<Item = IVec2> {
        let last = self.last;
        (-last.y..=last.y).flat_map(move |z| (-last.x..=last.x).map(move |x| ivec2(x, z)))
    }

    pub(super) fn cells(&self) -> impl Iterator<Item = IVec2> {
        self.nodes().filter(|node| node.cmplt(self.last).all())
    }

    fn contains(&self, link: Link) -> bool {
        link.from.cmpge(-self.last).all() && link.to().cmple(self.last).all()
    }

    /// The kind of street that runs through a node along an axis.
    pub(super) fn way(&self, node: IVec2, axis: usize) -> Way {
        match node[1 - axis].abs() {
            _ if self.district.is_none() => Way::through(node, axis),
            0 => Way::Avenue,
            index if index == self.last[1 - axis] => Way::Border,
            _ => Way::Street,
        }
    }

    /// Whether a road or the river runs along a link.
    pub(super) fn has(&self, link: Link) -> bool {
        let way = self.way(link.from, link.axis);
        let leaves_town =
            self.district.is_none() && (link.from[1 - link.axis] == 0 || way == Way::River);

        let is_side_street = link.axis == 1 && way == Way::Street;
        let serves_block = || match link.cells().map(|cell| self.zone(cell)) {
            [Zone::Park, Zone::Park] | [Zone::Common, Zone::Common] => false,
            // Houses face the rows, so between them a footpath will often do.
            [Zone::Suburb, Zone::Suburb] if is_side_street => white(link.from, self.seed) < 0.55,
            zones => zones.iter().any(|zone| zone.is_town()),
        };
        self.contains(link) && (leaves_town || self.spurs.contains(&link) || serves_block())
    }

    /// Where a node is before its row is shifted.
    pub(super) fn position(&self, node: IVec2) -> Vec2 {
        let index = (node + self.last).as_usizevec2();
        vec2(self.lines[0][index.x], self.lines[1][index.y])
    }

    /// The cell that holds a point which is given before the shift.
    pub(super) fn cell_at(&self, at: Vec2) -> IVec2 {
        let lines_before =
            [0, 1].map(|axis| self.lines[axis].partition_point(|&line| line <= at[axis]) as i32);
        IVec2::from(lines_before) - 1 - self.last
    }

    /// Where a point is after the shift.
    pub(super) fn shifted(&self, at: Vec2) -> Vec2 {
        at.with_x(at.x + self.shift(at.y))
    }

    /// How far sideways the land at `z` is shifted. It is straight from row to row.
    fn shift(&self, z: f32) -> f32 {
        if self.district.is_some() {
            return 0.0;
        }
        let of_row = |z: f32| {
            // Nothing leans in the centre, where towers would show it and one tile spans three rows.
            let ease = ((z.abs() - 280.0) / 350.0).clamp(0.0, 1.0);
            let phase = white(IVec2::ZERO, self.seed);
            ease * (55.0 * (z / 210.0 + phase).sin()
                + 70.0 * smooth(vec2(z / 900.0, 0.0), self.seed))
        };
        let rows = &self.lines[1];
        let next = rows.partition_point(|&row| row < z).clamp(1, rows.len() - 1);
        let (before, after) = (rows[next - 1], rows[next]);
        of_row(before) + (of_row(after) - of_row(before)) * (z - before) / (after - before)
    }

    /// The land between two corners that are given before the shift. It ends at a district's edge.
    pub(super) fn lot(&self, min: Vec2, max: Vec2) -> Lot {
        let edge = if self.district.is_some() { self.position(self.last) } else { Vec2::MAX };
        let (min, max) = (min.max(-edge), max.min(edge));
        let (near, far) = (self.shift(min.y), self.shift(max.y));
        let (centre, size) = ((min + max) / 2.0, max - min);
        let lean = Mat3::from_cols(Vec3::X, Vec3::Y, vec3((far - near) / size.y, 0.0, 1.0));
        let origin = vec3(centre.x + (near + far) / 2.0, 0.0, centre.y);
        Lot { world_from_lot: Affine3A::from_mat3_translation(lean, origin), size }
    }

    /// The land from one cell to another. It ends `setback` short of the kerb, or reaches the next
    /// cell where no way runs between them.
    pub(super) fn block(&self, [first, last]: [IVec2; 2], setback: f32) -> Lot {
        let margin = |from, axis| {
            let reach = self.way(from, axis).width() / 2.0 + setback;
            if self.has(Link { from, axis }) { reach } else { 0.0 }
        };
        let min = self.position(first) + vec2(margin(first, 1), margin(first, 0));
        let far_margin = vec2(margin(last + IVec2::X, 1), margin(last + IVec2::Y, 0));
        self.lot(min, self.position(last + 1) - far_margin)
    }

    pub(super) fn zone(&self, cell: IVec2) -> Zone {
        if cell.cmplt(-self.last).any() || cell.cmpge(self.last).any() {
            return Zone::Farmland;
        }
        if let Some(zones) = &self.district {
            return zones[&cell];
        }
        let (min, max) = (self.position(cell), self.position(cell + 1));
        let at = (min + max) / 2.0;
        let patches = |metres: f32, salt: u64| smooth(at / metres, self.seed ^ salt);
        let random = white(cell, self.seed ^ 1);
        // The town has lobes, and reaches out along its main roads.
        let lobes = 0.26 * patches(0.45 * self.radius, 2) + 0.07 * patches(170.0, 3);
        let roads = 0.2 * (-at.abs().min_element() / (0.16 * self.radius)).exp();
        let out = at.length() / self.radius / (0.92 + lobes + roads);
        if self.radius > 500.0 && cell == cell.clamp(COMMON[0], COMMON[1]) {
            return Zone::Common;
        }
        if out > 1.0 || (max - min).max_element() > 140.0 {
            let is_wooded = patches(420.0, 4) + 0.45 * patches(150.0, 5) > 0.42;
            return if is_wooded { Zone::Woods } else { Zone::Farmland };
        }
        let is_downstream = at.y > 0.5 * self.radius
            && (cell.x - RIVER_COLUMN).abs() as f32 * 96.0 < 0.2 * self.radius;
        match (cell.x, cell.y) {
            (0, -1) if self.radius < 400.0 => Zone::Landmark(Kind::Church),
            _ if let Some(zone) = Zone::reserved(cell) => zone,
            _ if is_downstream => Zone::Industry,
            _ if out < 0.21 + 0.08 * random => Zone::Downtown,
            _ if random < 0.045 => Zone::Park,
            _ if random < 0.054 => Zone::Landmark(Kind::Church),
            _ if out < 0.46 => Zone::OldTown,
            _ if out < 0.7 && at.y.abs() > 160.0 && patches(200.0, 6) > 0.45 => Zone::Estate,
            _ if out < 0.5 + 0.1 * random + roads / 2.0 => Zone::Terraces,
            _ => Zone::Suburb,
        }
    }
}
