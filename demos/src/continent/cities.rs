//! Where the cities are, and which tile goes where in them.
//!
//! A city is a set of the corners of tiles. A tile shows town at just those of its corners, so the
//! town runs on across every edge.

use std::collections::HashSet;
use std::f32::consts::FRAC_PI_2;

use farfield_core::glam::{IVec2, Vec2, ivec2};

use super::tile::Tile;
use super::tile::border::{CORNERS, TownCorners};
use crate::city::noise::{smooth, white};

/// A city on the map. Tiles are identified by their middles, which have whole-number coordinates.
#[derive(Clone, Copy)]
pub(super) struct City {
    pub centre: IVec2,
    /// The radius, in tiles.
    pub radius: f32,
}

impl City {
    /// The farthest that any of the city's tiles can be from its centre.
    pub(super) fn reach(self) -> f32 {
        1.4 * self.radius + 1.0
    }

    /// A point's relative distance from the centre: 0 there, and 1 at the city's edge, which has
    /// lobes.
    fn out(self, at: Vec2) -> f32 {
        at.distance(self.centre.as_vec2()) / (self.radius * (1.0 + 0.4 * smooth(at / 1.9, 60)))
    }
}

/// A tile, and the quarter turns that it is placed with.
pub(super) struct TurnedTile {
    pub tile: Tile,
    pub quarters: usize,
}

#[derive(Default)]
pub(super) struct Cities {
    pub all: Vec<City>,
    /// The tile corners that are in a town. Each is identified by the tile whose -x, -z corner it
    /// is.
    corners: HashSet<IVec2>,
}

impl Cities {
    /// Adds a city, which must lie apart from the others. Corners whose tiles are not `usable` are
    /// left out.
    pub(super) fn add(&mut self, city: City, usable: impl Fn(IVec2) -> bool) {
        let reach = city.reach() as i32 + 1;
        let around =
            (-reach..=reach).flat_map(|z| (-reach..=reach).map(move |x| city.centre + ivec2(x, z)));
        for corner in around.clone() {
            let at = corner.as_vec2() - 0.5;
            let is_town = city.out(at) < 1.0 || at.distance(city.centre.as_vec2()) < 1.0;
            if is_town && CORNERS.iter().all(|&towards| usable(corner + (towards - 1) / 2)) {
                self.corners.insert(corner);
            }
        }
        // No kind of tile has town at only two opposite corners, so the outer of such a pair is
        // removed.
        let is_split = |towns: TownCorners| {
            towns[0] == towns[2] && towns[1] == towns[3] && towns[0] != towns[1]
        };
        while let Some(tile) = around.clone().find(|&tile| is_split(self.town_corners(tile))) {
            let towns = corners_of(tile).into_iter().filter(|corner| self.corners.contains(corner));
            let outer =
                towns.max_by_key(|&corner| (2 * (corner - city.centre) - 1).length_squared());
            self.corners.remove(&outer.expect("a split tile has two"));
        }
        self.all.push(city);
    }

    /// Whether the corner nearest to a point is in a town.
    pub(super) fn is_at_corner(&self, at: Vec2) -> bool {
        self.corners.contains(&(at + 0.5).round().as_ivec2())
    }

    fn town_corners(&self, tile: IVec2) -> TownCorners {
        corners_of(tile).map(|corner| self.corners.contains(&corner))
    }

    /// The tile that goes at a place, or `None` if none of its corners is in a town.
    pub(super) fn tile(&self, at: IVec2) -> Option<TurnedTile> {
        let towns = self.town_corners(at);
        let count = towns.iter().filter(|&&is_town| is_town).count() as u8;
        if count < 4 {
            let first = (0..4).find(|&corner| towns[corner] && !towns[(corner + 3) % 4])?;
            return Some(TurnedTile { tile: Tile::Outskirts(count), quarters: first });
        }
        let city = self.all.iter().min_by_key(|city| city.centre.distance_squared(at))?;
        let outwards = at - city.centre;
        let tile = match outwards.length_squared() {
            0 if at == IVec2::ZERO || city.radius > 1.45 => Tile::Centre,
            // The works lie downwind of the centre.
            _ if outwards == IVec2::X => Tile::Works,
            0 | 1 => Tile::Terraces,
            _ => Tile::Suburbs,
        };
        // Each tile turns its densest side to the centre.
        let sparse_side = if tile == Tile::Terraces { Vec2::X } else { Vec2::ONE };
        let agreement = |quarters: usize| {
            Vec2::from_angle(-FRAC_PI_2 * quarters as f32)
                .rotate(sparse_side)
                .dot(outwards.as_vec2())
        };
        let quarters = match outwards {
            // The tour relies on the capital's centre not being turned.
            _ if at == IVec2::ZERO => 0,
            IVec2::ZERO => (4.0 * white(at, 62)) as usize,
            _ => (0..4).max_by(|&a, &b| agreement(a).total_cmp(&agreement(b)))?,
        };
        Some(TurnedTile { tile, quarters })
    }
}

fn corners_of(tile: IVec2) -> [IVec2; 4] {
    CORNERS.map(|corner| tile + (corner + 1) / 2)
}
