//! The crooked grid that divides a tile, and the lanes that follow it.

use farfield_core::glam::{IVec2, Vec2, ivec2, vec2};

use super::border::{self, CORNERS, PARCELS, STRAY, TownCorners};
use crate::city::noise::white;
use crate::city::outline::Outline;

/// The grid of parcels of one tile. Its nodes are numbered from the middle of the tile.
pub(super) struct Parcels {
    /// The side of the tile, in metres.
    pub side: f32,
    pub towns: TownCorners,
    pub seed: u64,
}

impl Parcels {
    pub(super) fn point(&self, node: IVec2) -> Vec2 {
        let inner = || {
            let stray = vec2(white(node, self.seed ^ 2), white(node, self.seed ^ 3)) * 2.0 - 1.0;
            node.as_vec2() / PARCELS as f32 + stray * STRAY
        };
        border::point(node, self.towns).unwrap_or_else(inner) * self.side
    }

    pub(super) fn outlines(&self) -> impl Iterator<Item = Outline> {
        let firsts = (0..PARCELS.pow(2)).map(|at| ivec2(at % PARCELS, at / PARCELS) - PARCELS / 2);
        firsts
            .map(|first| Outline(CORNERS.map(|corner| self.point(first + (corner + 1) / 2)).into()))
    }

    /// The stretches of lane from the middle of each edge, where the neighbour's ends, to `hub`.
    pub(super) fn lanes(&self, hub: IVec2) -> Vec<[Vec2; 2]> {
        let mut links = Vec::<[IVec2; 2]>::new();
        for outwards in [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y] {
            let (mut node, mut step) = (outwards * PARCELS / 2, -outwards);
            // A lane ends where it meets an earlier one.
            while node != hub && !links.iter().any(|link| link[0] == node) {
                links.push([node, node + step]);
                node += step;
                let ahead = (hub - node).signum();
                let goes_along_x = ahead.y == 0 || (ahead.x != 0 && white(node, self.seed) < 0.5);
                step = if goes_along_x { ahead.with_y(0) } else { ahead.with_x(0) };
            }
        }
        links.into_iter().map(|link| link.map(|node| self.point(node))).collect()
    }
}
