//! The outline of a tile, which fits that of any neighbour in any quarter turn.
//!
//! An edge between two corners of open country is a wave that is the same when turned about its
//! middle. So no straight line runs across the fields. An edge that ends in a town is straight.

use farfield_core::glam::{IVec2, Vec2, ivec2, vec2};

/// The number of parcels along a side of a tile.
pub(super) const PARCELS: i32 = 4;

/// How far the corners of parcels stray, as a share of the side. Parcels stay convex.
pub(in crate::continent) const STRAY: f32 = 0.055;

/// How far the border's wave strays, as a share of the side. A tile must fill over nine tenths of
/// its box, or its far LODs would be see-through paint, which is drawn over that of the forests on
/// it.
const WAVE: f32 = 0.018;

/// The corners of a tile, counter-clockwise from above, in halves of its side. A quarter turn of a
/// placement takes each to the next.
pub(in crate::continent) const CORNERS: [IVec2; 4] =
    [ivec2(-1, 1), ivec2(1, 1), ivec2(1, -1), ivec2(-1, -1)];

/// Which of the [`CORNERS`] lie in a town.
pub(in crate::continent) type TownCorners = [bool; 4];

/// The position of a node of the parcels' grid, in tile sides from the middle, or `None` if the
/// node is not on the border. Nodes are numbered from the middle too.
pub(super) fn point(node: IVec2, towns: TownCorners) -> Option<Vec2> {
    let half = PARCELS / 2;
    let outwards = |edge: usize| (CORNERS[edge] + CORNERS[(edge + 1) % 4]) / 2;
    let edge = (0..4).find(|&edge| node.dot(outwards(edge)) == half)?;
    let along = node.dot(outwards(edge).perp());
    let is_straight = towns[edge] || towns[(edge + 1) % 4] || along % half == 0;
    let wave = if is_straight { 0.0 } else { along.signum() as f32 * WAVE };
    Some(node.as_vec2() / PARCELS as f32 + outwards(edge).as_vec2().rotate(vec2(1.0, 0.4)) * wave)
}
