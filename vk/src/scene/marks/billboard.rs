//! Bars and icons, which face the camera and keep their size in pixels.

use glam::{IVec2, UVec2};

use super::list::{Mark, Stored};
use super::records::*;
use super::sprite::pack_pair;
use super::{Anchor, Sprite, require};
use crate::error::Result;

/// A bar that fills from the left, such as a unit's health. Start with [`new`](Self::new), and set
/// the fields.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Bar {
    /// The middle of the bar.
    pub anchor: Anchor,
    /// How full the bar is. A value outside 0 to 1 is shown as empty or full.
    pub value: f32,
    /// The width and the height with the border, in the target's pixels. Default: 32 by 6.
    pub size: UVec2,
    /// Moves the bar right and down, in pixels. Default: zero.
    pub offset: IVec2,
    /// The colour of the full part. Default: green.
    pub color: [u8; 4],
    /// The colour of the empty part and of the border. Default: translucent black.
    pub background: [u8; 4],
    /// The width of the border, in pixels. Default: 1.
    pub border: u8,
    /// The distance from the camera at which the bar has faded out, in metres. It starts to fade at
    /// nine tenths of that. Default: infinite.
    pub max_distance: f32,
    /// Whether the bar shows through solid surfaces that are in front of its anchor. Default: on.
    pub on_top: bool,
    /// The bar is seen by the cameras that see any of these layers. Default: all.
    pub layers: u32,
}

impl Bar {
    /// A green bar that is filled to `value`, from 0 to 1.
    pub fn new(anchor: impl Into<Anchor>, value: f32) -> Self {
        Self {
            anchor: anchor.into(),
            value,
            size: UVec2::new(32, 6),
            offset: IVec2::ZERO,
            color: [70, 220, 70, 255],
            background: [0, 0, 0, 220],
            border: 1,
            max_distance: f32::INFINITY,
            on_top: true,
            layers: !0,
        }
    }

    fn billboard(&self) -> Billboard {
        let Self { anchor, size, offset, color, max_distance, on_top, layers, .. } = *self;
        Billboard { anchor, size, offset, color, max_distance, on_top, layers }
    }
}

/// A sprite that faces the camera. Start with [`new`](Self::new), and set the fields.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Icon {
    /// The middle of the icon.
    pub anchor: Anchor,
    /// What the icon shows.
    pub sprite: Sprite,
    /// The width and the height, in the target's pixels. Default: the sprite's size.
    pub size: UVec2,
    /// Moves the icon right and down, in pixels. Default: zero.
    pub offset: IVec2,
    /// The colour by which the sprite's is multiplied. Default: white.
    pub color: [u8; 4],
    /// As [`Bar::max_distance`].
    pub max_distance: f32,
    /// As [`Bar::on_top`].
    pub on_top: bool,
    /// As [`Bar::layers`].
    pub layers: u32,
}

impl Icon {
    /// An icon that shows each texel of a sprite as one pixel.
    pub fn new(anchor: impl Into<Anchor>, sprite: Sprite) -> Self {
        Self {
            anchor: anchor.into(),
            sprite,
            size: sprite.size,
            offset: IVec2::ZERO,
            color: [255; 4],
            max_distance: f32::INFINITY,
            on_top: true,
            layers: !0,
        }
    }

    fn billboard(&self) -> Billboard {
        let Self { anchor, size, offset, color, max_distance, on_top, layers, .. } = *self;
        Billboard { anchor, size, offset, color, max_distance, on_top, layers }
    }
}

/// What bars and icons have in common.
struct Billboard {
    anchor: Anchor,
    size: UVec2,
    offset: IVec2,
    color: [u8; 4],
    max_distance: f32,
    on_top: bool,
    layers: u32,
}

impl Billboard {
    fn check(&self) -> Result<()> {
        self.anchor.check()?;
        require(
            self.size.min_element() > 0 && self.size.max_element() <= 4096,
            "each side of a bar or an icon must be from 1 to 4,096 pixels",
        )?;
        require(
            self.offset.to_array().iter().all(|pixels| (-4096..=4096).contains(pixels)),
            "the offset of a bar or an icon may be at most 4,096 pixels",
        )?;
        require(self.max_distance > 0.0, "the distance limit of a bar or an icon must be positive")
    }

    fn record(&self, kind: usize) -> BillboardRecord {
        let depth_test = if self.on_top { 0 } else { MARK_DEPTH_TESTED };
        BillboardRecord {
            anchor: self.anchor.record(),
            layers: self.layers,
            flags: (self.anchor.flags() | depth_test | kind << MARK_SHAPE_SHIFT) as u32,
            color: u32::from_le_bytes(self.color),
            size: pack_pair(self.size),
            offset: pack_pair(self.offset.as_uvec2()),
            // Shaders need not handle infinities.
            max_distance: self.max_distance.min(1e30),
            ..BillboardRecord::default()
        }
    }
}

impl Mark for Bar {
    const MAX: usize = 1 << 20;
}

impl Stored for Bar {
    const PLURAL: &str = "bars";

    fn anchor(&self) -> Anchor {
        self.anchor
    }

    fn is_depth_tested(&self) -> bool {
        !self.on_top
    }

    fn check(&self) -> Result<()> {
        require(!self.value.is_nan(), "a bar's value must be a number")?;
        self.billboard().check()
    }

    fn record(&self) -> [u8; 64] {
        bytemuck::cast(BillboardRecord {
            background: u32::from_le_bytes(self.background),
            value: self.value.clamp(0.0, 1.0),
            shape: [self.border.into(), 0],
            ..self.billboard().record(MARK_BAR)
        })
    }
}

impl Mark for Icon {
    const MAX: usize = Bar::MAX;
}

impl Stored for Icon {
    const PLURAL: &str = "icons";

    fn anchor(&self) -> Anchor {
        self.anchor
    }

    fn is_depth_tested(&self) -> bool {
        !self.on_top
    }

    fn check(&self) -> Result<()> {
        self.sprite.check()?;
        self.billboard().check()
    }

    fn record(&self) -> [u8; 64] {
        let plain = self.billboard().record(MARK_SPRITE);
        bytemuck::cast(BillboardRecord { shape: self.sprite.record(), ..plain })
    }
}
