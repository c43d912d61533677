//! A part of the atlas.

use glam::UVec2;

use super::require;
use crate::error::Result;

/// A rectangle of [`Marks::atlas`](super::Marks::atlas), in texels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sprite {
    /// The top left texel.
    pub corner: UVec2,
    /// The width and the height.
    pub size: UVec2,
}

impl Sprite {
    /// The rectangle of this size whose top left texel is `corner`.
    pub fn new(corner: impl Into<UVec2>, size: impl Into<UVec2>) -> Self {
        Self { corner: corner.into(), size: size.into() }
    }

    pub(super) fn check(self) -> Result<()> {
        let end = self.corner.saturating_add(self.size);
        require(
            self.size.min_element() > 0 && end.max_element() <= u16::MAX.into(),
            "a sprite must have texels, and lie within 65,535 of the atlas's corner",
        )
    }

    pub(super) fn record(self) -> [u32; 2] {
        [self.corner, self.size].map(pack_pair)
    }
}

/// The low 16 bits of x, and then those of y.
pub(super) fn pack_pair(pair: UVec2) -> u32 {
    pair.x & 0xffff | pair.y << 16
}
