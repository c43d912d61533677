//! Which piece goes where: first the capital and the mountains, then the other cities, the forests,
//! and farmland in all that is left. Points are (x, z) in tiles.

use std::collections::{BTreeMap, HashSet};
use std::f32::consts::{FRAC_PI_2, TAU};

use farfield_core::Placement;
use farfield_core::glam::{DVec3, IVec2, Quat, Vec2, ivec2, vec2};

use super::cities::{Cities, City, TurnedTile};
use super::map::Map;
use super::piece::{Kind, Piece, Size};
use super::tile::border::STRAY;
use super::tile::{Farming, Tile};
use super::upland::{Upland, UplandTerrain};
use crate::city::noise::white;

/// The points along the side of a tile at which its land is examined.
const PROBES: i32 = 6;
/// Tiles and trees keep this far [inland](Map::inland), behind the beach.
pub(super) const SHORE: f32 = 0.012;
const CAPITAL_RADIUS: f32 = 2.15;
/// The y of the ground sheet in metres: just under the fields. The ocean is far enough under it for
/// the depth buffer at any distance.
const GROUND_LEVEL: f64 = -0.5;
const OCEAN_LEVEL: f64 = -80.0;

pub(super) struct Layout {
    pub size: Size,
    pub map: Map,
    pub placements: BTreeMap<Piece, Vec<Placement>>,
    /// The tiles that are clear of the beach.
    pub dry: HashSet<IVec2>,
    /// The tiles that are left out because uplands hide them.
    pub hidden: HashSet<IVec2>,
    cities: Cities,
    /// The probes that lie under an upland.
    covered: HashSet<IVec2>,
    terrains: BTreeMap<Piece, UplandTerrain>,
}

impl Layout {
    pub(super) fn new(size: Size) -> Self {
        let (placements, hidden, cities, covered, terrains) = Default::default();
        let map = Map::new(size.tiles);
        let tiles = square(map.reach).map(|by| map.middle.as_ivec2() + by);
        let dry = tiles.filter(|&tile| is_dry(&map, tile)).collect();
        let mut layout = Self { size, map, dry, placements, hidden, cities, covered, terrains };
        layout.lay_ground();
        let capital = City { centre: IVec2::ZERO, radius: CAPITAL_RADIUS * size.share().sqrt() };
        layout.add_city(capital);
        layout.raise_mountains();
        layout.add_cities();
        layout.plant_forests();
        layout.lay_tiles();
        layout
    }

    fn lay_ground(&mut self) {
        let middle = self.map.middle.as_dvec2() * f64::from(self.size.tile_metres);
        for (kind, level) in [(Kind::Ground, GROUND_LEVEL), (Kind::Ocean, OCEAN_LEVEL)] {
            let translation = DVec3::new(middle.x, level, middle.y);
            let placement = Placement { translation, ..Placement::default() };
            self.placements.insert(Piece { kind, variant: 0 }, vec![placement]);
        }
    }

    /// The share of a tile that uplands hide.
    fn cover(&self, tile: IVec2) -> f32 {
        let covered = probes(tile).filter(|probe| self.covered.contains(probe));
        covered.count() as f32 / (PROBES + 1).pow(2) as f32
    }

    /// Returns a point in each cell of a grid over the map. `stray` is the share of a cell, about
    /// its middle, in which the point may lie.
    fn scatter(&self, spacing: f32, stray: f32, salt: u64) -> Vec<Spot> {
        let spot = |cell: IVec2| {
            let offset = vec2(white(cell, salt), white(cell, salt ^ 1)) - 0.5;
            // Every other row is shifted, which packs round things closer.
            let on_grid = cell.as_vec2() + offset * stray + Vec2::X * 0.5 * (cell.y & 1) as f32;
            Spot { at: self.map.middle + on_grid * spacing, cell, salt }
        };
        square((self.map.reach as f32 / spacing) as i32).map(spot).collect()
    }

    fn place(&mut self, piece: Piece, at: Vec2, angle: f32, scale: f32) {
        let at = at.as_dvec2() * f64::from(self.size.tile_metres);
        let (translation, rotation) = (DVec3::new(at.x, 0.0, at.y), Quat::from_rotation_y(angle));
        self.placements.entry(piece).or_default().push(Placement { translation, rotation, scale });
    }

    fn add_city(&mut self, city: City) {
        let mut cities = std::mem::take(&mut self.cities);
        cities.add(city, |tile| self.dry.contains(&tile) && self.cover(tile) == 0.0);
        self.cities = cities;
    }

    /// Places an upland, unless it would bury a town or stand in the sea.
    fn raise(&mut self, upland: Upland, spot: Spot, scale: f32) {
        let (piece, metres) =
            (Piece::at(spot.cell, Kind::Upland(upland), self.size), self.size.tile_metres as f32);
        let terrain = self
            .terrains
            .entry(piece)
            .or_insert_with(|| UplandTerrain::new(upland, metres, piece.seed()));
        let angle = TAU * spot.random(2);
        let middle = (spot.at * PROBES as f32).round().as_ivec2();
        let around =
            square((upland.tiles() * scale * 0.6 * PROBES as f32) as i32 + 1).map(|by| middle + by);
        let height = |probe| {
            terrain
                .grid
                .height(Vec2::from_angle(angle).rotate(point(probe) - spot.at) * metres / scale)
        };
        let under = Vec::from_iter(around.filter(|&probe| height(probe) > -3.0));
        let is_free = |&probe: &IVec2| {
            // Outskirts are fields, but for the quarters at the town's corners and a margin.
            let near_town = square(1).any(|by| self.cities.is_at_corner(point(probe + by)));
            !near_town && self.map.inland(point(probe)) > SHORE
        };
        if under.iter().all(is_free) {
            self.covered.extend(under.into_iter().filter(|&probe| height(probe) > 0.0));
            self.place(piece, spot.at, angle, scale);
        }
    }

    fn raise_mountains(&mut self) {
        let share = self.size.share().sqrt();
        for spot in self.scatter(3.6 * share, 0.9, 10) {
            let scale = share * (0.8 + 0.4 * spot.random(3));
            match self.map.distance_to_ranges(spot.at) {
                off @ ..0.04 => {
                    self.raise(Upland::Mountain, spot, scale * (1.35 - 7.0 * off.max(0.0)))
                }
                ..0.08 => self.raise(Upland::Fell, spot, scale),
                _ => {}
            }
        }
    }

    fn add_cities(&mut self) {
        for spot in self.scatter(9.0, 1.0, 20) {
            let city = City {
                centre: spot.at.round().as_ivec2(),
                radius: 1.0 + 1.9 * spot.random(2).powi(2),
            };
            let is_apart = |other: &City| {
                (other.centre - city.centre).as_vec2().length() > other.reach() + city.reach() + 3.0
            };
            let has_room = square(1).all(|by| {
                self.dry.contains(&(city.centre + by)) && self.cover(city.centre + by) == 0.0
            });
            if has_room && self.map.forest(spot.at) < 0.0 && self.cities.all.iter().all(is_apart) {
                self.add_city(city);
            }
        }
    }

    fn plant_forests(&mut self) {
        let mountains = self.covered.clone();
        let is_lowland = |at: Vec2| {
            let probe = (at * PROBES as f32).round().as_ivec2();
            !square(1).all(|by| mountains.contains(&(probe + 3 * by)))
        };
        for spot in self.scatter(1.18, 0.45, 30) {
            if self.map.forest(spot.at) > 0.0 && is_lowland(spot.at) {
                let is_high = self.map.distance_to_ranges(spot.at)
                    + 0.25 * spot.random(4)
                    + 0.3 * self.map.dryness(spot.at)
                    < 0.24;
                let hill = if is_high { Upland::ConiferHill } else { Upland::BroadleafHill };
                self.raise(hill, spot, 0.9 + 0.3 * spot.random(3));
            }
        }
        for spot in self.scatter(1.0, 1.0, 40) {
            // Small woods fray the edges of forests.
            let odds = (0.6 + 1.2 * self.map.forest(spot.at)).clamp(0.14, 0.7);
            let is_open = !self.covered.contains(&(spot.at * PROBES as f32).round().as_ivec2());
            if spot.random(4) < odds && is_open {
                self.raise(Upland::Wood, spot, 0.75 + 0.5 * spot.random(3));
            }
        }
    }

    fn lay_tiles(&mut self) {
        let middle = self.map.middle.as_ivec2();
        for at in square(self.map.reach).map(|by| middle + by) {
            if !self.dry.contains(&at) {
                continue;
            }
            if self.cover(at) == 1.0 {
                self.hidden.insert(at);
                continue;
            }
            let TurnedTile { tile, quarters } =
                self.cities.tile(at).unwrap_or_else(|| self.country(at));
            let piece = Piece::at(at, Kind::Tile(tile), self.size);
            self.place(piece, at.as_vec2(), quarters as f32 * FRAC_PI_2, 1.0);
        }
    }

    fn country(&self, at: IVec2) -> TurnedTile {
        let is_clear = |reach| square(reach).all(|by| !self.covered.contains(&(at * PROBES + by)));
        let dryness = self.map.dryness(at.as_vec2()) + 0.3 * (white(at, 51) - 0.5);
        let tile = match white(at, 52) {
            ..0.03 if is_clear(3) => Tile::MarketTown,
            ..0.24 if is_clear(2) => Tile::Village,
            _ if dryness < -0.05 => Tile::Farmland(Farming::Pasture),
            _ if dryness < 0.4 => Tile::Farmland(Farming::Mixed),
            _ => Tile::Farmland(Farming::Arable),
        };
        TurnedTile { tile, quarters: (4.0 * white(at, 53)) as usize }
    }
}

/// A place that is offered to an upland or a city.
#[derive(Clone, Copy)]
struct Spot {
    at: Vec2,
    cell: IVec2,
    salt: u64,
}

impl Spot {
    /// A random number from 0 to 1, which is different for each `stream`. Streams start from 2.
    fn random(self, stream: u64) -> f32 {
        white(self.cell, self.salt ^ (stream << 8))
    }
}

/// The whole points within `reach` of the origin along both axes.
pub(super) fn square(reach: i32) -> impl Iterator<Item = IVec2> {
    (-reach..=reach).flat_map(move |z| (-reach..=reach).map(move |x| ivec2(x, z)))
}

fn is_dry(map: &Map, tile: IVec2) -> bool {
    // The wave of a tile's border reaches a little beyond its square.
    let stretched = |probe| tile.as_vec2().lerp(point(probe), 1.0 + 2.0 * STRAY);
    probes(tile).all(|probe| map.inland(stretched(probe)) > SHORE)
}

fn probes(tile: IVec2) -> impl Iterator<Item = IVec2> {
    square(PROBES / 2).map(move |by| tile * PROBES + by)
}

fn point(probe: IVec2) -> Vec2 {
    probe.as_vec2() / PROBES as f32
}
