//! Finds each unit's neighbours through a hashed grid, which a counting sort rebuilds every step.

use farfield_core::glam::{Vec2, Vec4, vec2};

/// How far a unit feels others, centre to centre, in metres. It is also the side of a cell.
pub(super) const REACH: f32 = 1.6;
/// The number of cells from one row to the next in the hash table. Cells that share a bucket are
/// far apart.
const ROW: u32 = 1031;
/// Added to coordinates, so that truncation rounds them all down.
const OFFSET: f32 = 8192.0;
/// The cosine of the angle within which a neighbour is in the way.
const AHEAD: f32 = 0.75;
const LANES: usize = 4;

/// A unit's collision circle.
#[derive(Clone, Copy, Debug)]
pub(super) struct Body {
    pub(super) position: Vec2,
    /// The radius, which is negative for a defender.
    pub(super) signed_radius: f32,
}

/// How a unit's neighbours affect it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Neighbours {
    /// A push away from the units that it overlaps, by the sum of the overlaps.
    pub(super) push: Vec2,
    /// The gap to the nearest unit in its way, which is negative if they overlap.
    pub(super) headway: f32,
    pub(super) has_foes: bool,
}

/// Bodies as a structure of arrays, sorted by bucket, so that three cells of a row are one range.
#[derive(Default)]
pub(super) struct Grid {
    mask: u32,
    /// Where each bucket's bodies begin.
    starts: Vec<u32>,
    xs: Vec<f32>,
    zs: Vec<f32>,
    signed_radii: Vec<f32>,
    units: Vec<u32>,
    unsorted: Vec<Entry>,
}

/// A body that waits to be sorted into its cell's bucket.
#[derive(Clone, Copy)]
struct Entry {
    cell: u32,
    unit: u32,
    body: Body,
}

impl Grid {
    pub(super) fn rebuild(&mut self, bodies: impl Iterator<Item = (u32, Body)>) {
        self.unsorted.clear();
        self.unsorted.extend(bodies.map(|(unit, body)| Entry {
            cell: cell(body.position),
            unit,
            body,
        }));
        let count = self.unsorted.len();
        self.mask = (3 * count as u32).max(16 * ROW).next_power_of_two() - 1;
        self.starts.clear();
        self.starts.resize(self.mask as usize + 2, 0);
        for &Entry { cell, .. } in &self.unsorted {
            self.starts[(cell & self.mask) as usize] += 1;
        }
        let mut sum = 0;
        for start in &mut self.starts {
            sum += *start;
            *start = sum;
        }
        // A SIMD load may read past the last body, so the padding holds bodies that are out of
        // reach.
        for column in [&mut self.xs, &mut self.zs, &mut self.signed_radii] {
            column.resize(count + LANES, 0.0);
            column[count..].fill(OFFSET);
        }
        self.units.resize(count, 0);
        for &Entry { cell, unit, body } in &self.unsorted {
            let start = &mut self.starts[(cell & self.mask) as usize];
            *start -= 1;
            let at = *start as usize;
            (self.xs[at], self.zs[at]) = body.position.into();
            (self.signed_radii[at], self.units[at]) = (body.signed_radius, unit);
        }
    }

    /// Calls `visit` with index ranges that hold every body within [`REACH`] of a point, and others
    /// too.
    #[inline]
    fn near(&self, point: Vec2, mut visit: impl FnMut(usize, usize)) {
        let middle = cell(point) - 1;
        for row in [middle - ROW, middle, middle + ROW] {
            let (first, end) = ((row & self.mask) as usize, ((row + 2) & self.mask) as usize + 1);
            let wraps = end <= first;
            visit(if wraps { 0 } else { self.starts[first] as usize }, self.starts[end] as usize);
            if wraps {
                visit(self.starts[first] as usize, self.units.len());
            }
        }
    }

    /// Sums up the neighbours of a body that faces along `heading`. They are tested four at a time.
    #[inline]
    pub(super) fn neighbours(&self, body: Body, heading: Vec2) -> Neighbours {
        let (mut push_x, mut push_z, mut headway) = (Vec4::ZERO, Vec4::ZERO, Vec4::splat(REACH));
        let mut has_foes = false;
        self.near(body.position, |first, end| {
            for at in (first..end).step_by(LANES) {
                let load = |column: &[f32]| Vec4::from_slice(&column[at..]);
                let (x, z) = (load(&self.xs) - body.position.x, load(&self.zs) - body.position.y);
                let (distance, radii) = ((x * x + z * z).sqrt(), load(&self.signed_radii));
                let is_near = distance.cmplt(Vec4::splat(REACH)) & distance.cmpgt(Vec4::ZERO);
                let gap = distance - radii.abs() - body.signed_radius.abs();
                let push = Vec4::select(is_near, gap.min(Vec4::ZERO) / distance, Vec4::ZERO);
                (push_x, push_z) = (push_x + x * push, push_z + z * push);
                let is_ahead = (x * heading.x + z * heading.y).cmpgt(distance * AHEAD);
                headway = Vec4::select(is_near & is_ahead, headway.min(gap), headway);
                has_foes |= (is_near & (radii * body.signed_radius).cmplt(Vec4::ZERO)).any();
            }
        });
        let push = vec2(push_x.element_sum(), push_z.element_sum());
        Neighbours { push, headway: headway.min_element(), has_foes }
    }

    /// Shows `visit` each body of the other side that is within [`REACH`].
    pub(super) fn foes(&self, body: Body, mut visit: impl FnMut(u32, Vec2)) {
        self.near(body.position, |first, end| {
            for at in first..end {
                let position = vec2(self.xs[at], self.zs[at]);
                let is_foe = self.signed_radii[at] * body.signed_radius < 0.0;
                if is_foe && position.distance_squared(body.position) < REACH * REACH {
                    visit(self.units[at], position);
                }
            }
        });
    }

    pub(super) fn nearest_foe(&self, body: Body) -> Option<(u32, Vec2)> {
        let (mut nearest, distance) = (None, |to: Vec2| to.distance_squared(body.position));
        self.foes(body, |unit, position| {
            if nearest.is_none_or(|(_, other)| distance(position) < distance(other)) {
                nearest = Some((unit, position));
            }
        });
        nearest
    }
}

#[inline]
fn cell(point: Vec2) -> u32 {
    let cell = ((point + OFFSET) * REACH.recip()).as_ivec2().as_uvec2();
    cell.y * ROW + cell.x
}
