//! The kinds of tile, and where each has town.

use farfield_core::glam::Vec2;

use super::border::{CORNERS, STRAY, TownCorners};
use super::farms::Farming;
use crate::city::layout::LandUse;
use crate::city::noise::smooth;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::continent) enum Tile {
    Centre,
    /// Terraced housing, which is densest towards -x.
    Terraces,
    /// Suburbs, which are densest towards -x and -z.
    Suburbs,
    Works,
    /// The edge of a city, which holds the first one, two or three corners.
    Outskirts(u8),
    /// A small town, whole, among its fields.
    MarketTown,
    Village,
    Farmland(Farming),
}

impl Tile {
    pub(in crate::continent) fn town_corners(self) -> TownCorners {
        match self {
            Self::Centre | Self::Terraces | Self::Suburbs | Self::Works => [true; 4],
            Self::Outskirts(corners) => [0, 1, 2, 3].map(|corner| corner < corners),
            Self::MarketTown | Self::Village | Self::Farmland(_) => [false; 4],
        }
    }

    pub(super) fn farming(self) -> Farming {
        if let Self::Farmland(farming) = self { farming } else { Farming::Mixed }
    }

    /// The land use at a point, which is given in tile sides from the middle. Each kind of tile
    /// shades into those that will lie beside it.
    pub(super) fn use_at(self, at: Vec2, seed: u64) -> LandUse {
        let patches = |size: f32, salt: u64| smooth(at / size + 0.5, seed ^ salt);
        let (lobes, ragged) = (patches(0.3, 11), patches(0.11, 12));
        let to_edge = 0.5 - at.abs().max_element();
        match self {
            Self::Centre => LandUse::Centre(0.05 + 0.75 * at.length() + 0.04 * lobes),
            Self::Terraces => {
                LandUse::Homes(0.6 + 0.24 * at.x + 0.2 * at.y * at.y + 0.09 * lobes + 0.05 * ragged)
            }
            Self::Works if 2.2 * to_edge + 0.5 * lobes + 0.2 * ragged > 0.42 => LandUse::Industry,
            Self::Suburbs | Self::Works => {
                LandUse::Homes(0.7 + 0.14 * (at.x + at.y) + 0.12 * lobes + 0.08 * ragged)
            }
            Self::Outskirts(corners) => {
                let pull = |corner: usize| (0.5 + at * CORNERS[corner].as_vec2()).element_product();
                let townness: f32 = (0..corners.into()).map(pull).sum();
                // The noise fades out at the edges, so the town's outline is the same there in
                // every variant and runs on into the next tile.
                let wander = (5.0 * to_edge).min(1.0) * (0.3 * lobes + 0.16 * ragged);
                match townness + wander {
                    ..0.45 => LandUse::Country,
                    ..0.7 if patches(0.2, 13) > 0.72 => LandUse::Industry,
                    townness => LandUse::Homes(1.05 - 0.42 * townness + 0.12 * ragged),
                }
            }
            Self::MarketTown => match at.length() / (0.3 + 0.1 * lobes + 0.06 * ragged) {
                out if out < 1.0 && to_edge > 2.0 * STRAY => LandUse::Homes(0.36 + 0.5 * out),
                _ => LandUse::Country,
            },
            Self::Village | Self::Farmland(_) => LandUse::Country,
        }
    }
}
