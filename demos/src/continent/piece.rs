//! The worlds that the continent is put together from, and the size that they are made at.

use clap::value_parser;
use farfield_core::glam::IVec2;

use super::tile::{Farming, Tile};
use super::upland::Upland;
use crate::city::noise::white;

// How large a continent is. A doc comment would become the help of the commands that take it.
#[derive(clap::Args, Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Size {
    /// The width of the map with its sea, in tiles
    #[arg(long, value_name = "N", default_value_t = Size::default().tiles,
        value_parser = value_parser!(u32).range(24..=280))]
    pub tiles: u32,
    /// The width of a tile; smaller ones hold fewer objects, and bake sooner
    #[arg(long, value_name = "M", default_value_t = Size::default().tile_metres,
        value_parser = value_parser!(u32).range(400..=2000))]
    pub tile_metres: u32,
}

impl Default for Size {
    fn default() -> Self {
        Self { tiles: 140, tile_metres: 1400 }
    }
}

impl Size {
    /// The width of cities and mountain ranges, relative to their width in a continent of the
    /// default size.
    pub(super) fn share(self) -> f32 {
        (self.tiles as f32 / Self::default().tiles as f32).min(1.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    /// One level sheet under everything, painted with the shore and the sea.
    Ground,
    Upland(Upland),
    Tile(Tile),
    /// The sea beyond the map.
    Ocean,
}

/// One baked world.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Piece {
    pub kind: Kind,
    pub variant: u32,
}

impl Piece {
    /// Picks a variant of a kind at random, seeded by the place. A small land has fewer variants,
    /// so that it bakes sooner.
    pub(super) fn at(place: IVec2, kind: Kind, size: Size) -> Self {
        let variants = match kind {
            Kind::Tile(Tile::Farmland(Farming::Mixed)) => 4.0,
            Kind::Tile(Tile::Farmland(_)) => 3.0,
            Kind::Tile(Tile::Village | Tile::Outskirts(2)) => 2.0,
            Kind::Upland(Upland::Wood | Upland::Mountain) => 2.0,
            _ => 1.0,
        };
        Self { kind, variant: (white(place, 50) * (variants * size.share()).ceil()) as u32 }
    }

    /// The piece's name, such as `farmland-mixed-2`.
    pub(super) fn name(self) -> String {
        let kind = match self.kind {
            Kind::Tile(tile) => format!("{tile:?}"),
            Kind::Upland(upland) => format!("{upland:?}"),
            kind => format!("{kind:?}"),
        };
        format!("{}-{}", kind.to_lowercase().replace('(', "-").replace(')', ""), self.variant)
    }

    pub(super) fn seed(self) -> u64 {
        self.name()
            .bytes()
            .fold(0, |seed: u64, byte| seed.wrapping_mul(131).wrapping_add(byte.into()))
    }
}
