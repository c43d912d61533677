//! Packs charts into an atlas, with gutters that hold at every mipmap.

use std::cmp::Reverse;

use glam::{UVec2, Vec2};

use super::Limits;
use super::chart::Chart;

/// The number of mipmaps in an atlas. A proxy is replaced by its parent's long before it needs
/// more.
pub(crate) const MIPS: u32 = 3;

/// The margin around each chart, in texels. It is one texel of the last mipmap, which is as far as
/// filtering reaches.
pub(super) const GUTTER: u32 = 1 << (MIPS - 1);

/// Charts fill whole cells, so that no compressed block of any mipmap holds two of them.
const CELL: u32 = 4 * GUTTER;

/// A rectangle of an atlas, in texels.
#[derive(Clone, Copy, Default)]
pub(super) struct Rect {
    pub(super) first: UVec2,
    pub(super) size: UVec2,
}

pub(super) struct Layout {
    pub(super) size: UVec2,
    /// The rectangle of each chart, gutters included.
    pub(super) places: Vec<Rect>,
    /// The side of a texel in metres, where the source has that much detail.
    pub(super) texel: f32,
}

impl Layout {
    /// Finds the smallest layout at the wanted texel size or, if that exceeds the longest side
    /// allowed, the finest layout that fits.
    pub(super) fn new(charts: &[Chart], limits: Limits) -> Option<Self> {
        let mut texel = limits.texel;
        while charts.len() <= (limits.max_side / CELL).pow(2) as usize && texel.is_finite() {
            let cells = |chart: &Chart| {
                let texels = (chart.metres / texel)
                    .min(chart.source_texels)
                    .ceil()
                    .min(Vec2::splat(1e6))
                    .as_uvec2();
                (texels + 2 * GUTTER).map(|side| side.next_multiple_of(CELL))
            };
            let sizes = Vec::from_iter(charts.iter().map(cells));
            let mut order = Vec::from_iter(0..sizes.len());
            order.sort_by_key(|&chart| Reverse((sizes[chart].y, sizes[chart].x)));
            for power in 2 * CELL.ilog2()..=2 * limits.max_side.ilog2() {
                if 1 << power > limits.max_texels {
                    return None;
                }
                let size = UVec2::new(1 << power.div_ceil(2), 1 << (power / 2));
                if let Some(places) = pack_shelves(&sizes, &order, size) {
                    return Some(Self { size, places, texel });
                }
            }
            texel *= 1.2;
        }
        None
    }

    /// The atlas's coordinates for a point of a chart.
    pub(super) fn uv(&self, chart: usize, fraction: Vec2) -> Vec2 {
        let Rect { first, size } = self.places[chart];
        ((first + GUTTER).as_vec2() + fraction * (size - 2 * GUTTER).as_vec2())
            / self.size.as_vec2()
    }
}

/// Packs rectangles into rows (shelf packing) in the given `order`. Returns `None` if they do not
/// fit.
fn pack_shelves(sizes: &[UVec2], order: &[usize], room: UVec2) -> Option<Vec<Rect>> {
    let (mut places, mut next, mut bottom) =
        (vec![Default::default(); sizes.len()], UVec2::ZERO, 0);
    for &chart in order {
        if next.x + sizes[chart].x > room.x {
            next = UVec2::new(0, bottom);
        }
        let end = Some(next + sizes[chart]).filter(|end| end.cmple(room).all())?;
        places[chart] = Rect { first: next, size: sizes[chart] };
        (next.x, bottom) = (end.x, bottom.max(end.y));
    }
    Some(places)
}
