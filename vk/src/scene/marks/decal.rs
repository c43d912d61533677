//! Shapes and sprites that are projected on the world.

use std::f32::consts::PI;

use glam::{Quat, Vec2, Vec4};
use half::f16;

use super::list::{Mark, Stored};
use super::records::*;
use super::{Anchor, Sprite, require};
use crate::error::Result;

/// What a [`Decal`] shows within its rectangle.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum DecalShape {
    /// The rim of the largest circle or ellipse that fits.
    Ring {
        /// The rim's width in metres. It is drawn at least a pixel wide, so that it shows from afar.
        width: f32,
    },
    /// That whole circle or ellipse.
    Disc,
    /// The whole rectangle.
    Rectangle,
    /// A part of the atlas, whose top is towards -Z.
    Sprite(Sprite),
}

/// A shape that is projected down on the objects and terrain within a box. Units are never painted.
///
/// Start with [`new`](Self::new) or [`ring`](Self::ring), and set the fields.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Decal {
    /// The middle of the box.
    pub anchor: Anchor,
    /// The sides of the box along X and Z, in metres.
    pub size: Vec2,
    /// The height of the box. The decal fades out near its top and its bottom. Default: a quarter
    /// more than the longer side, which is enough for a slope of 45°.
    pub height: f32,
    /// Turns the box, and with it the direction of the projection. Default: none.
    pub rotation: Quat,
    /// Whether the box and its offset also turn with the anchor's unit. Default: off.
    pub turns_with_unit: bool,
    /// What the decal shows.
    pub shape: DecalShape,
    /// The shape's colour, by which a sprite's is multiplied. Default: white.
    pub color: [u8; 4],
    /// Whether the decal is paint, which takes the surface's light and shadow. Otherwise it is as
    /// bright in any light, and lies over all lit decals. Default: on, and off for a
    /// [`ring`](Self::ring).
    pub is_lit: bool,
    /// The angle in radians between a surface's normal and the box's +Y at which the decal has faded
    /// out. It starts to fade at three quarters of that. Default: 70°.
    pub max_slope: f32,
    /// The layers of the objects that the decal paints. Default: all.
    pub receivers: u32,
    /// The decal is seen by the cameras that see any of these layers. Default: all.
    pub layers: u32,
}

impl Decal {
    /// A lit, white decal whose sides along X and Z are `size`.
    pub fn new(anchor: impl Into<Anchor>, size: Vec2, shape: DecalShape) -> Self {
        Self {
            anchor: anchor.into(),
            size,
            height: 1.25 * size.max_element(),
            rotation: Quat::IDENTITY,
            turns_with_unit: false,
            shape,
            color: [255; 4],
            is_lit: true,
            max_slope: 70_f32.to_radians(),
            receivers: !0,
            layers: !0,
        }
    }

    /// A selection ring with this outer radius. It is unlit, and a sixth of the radius wide.
    pub fn ring(anchor: impl Into<Anchor>, radius: f32, color: [u8; 4]) -> Self {
        let shape = DecalShape::Ring { width: radius / 6.0 };
        Self { color, is_lit: false, ..Self::new(anchor, Vec2::splat(2.0 * radius), shape) }
    }
}

impl Mark for Decal {
    const MAX: usize = 1 << 15;
}

impl Stored for Decal {
    const PLURAL: &str = "decals";

    fn anchor(&self) -> Anchor {
        self.anchor
    }

    fn check(&self) -> Result<()> {
        self.anchor.check()?;
        let sides = [self.size.x, self.size.y, self.height];
        require(
            sides.iter().all(|side| (1e-3..=1e5).contains(side)),
            "a decal's size and height must be from 0.001 to 100,000 metres",
        )?;
        require(self.rotation.is_normalized(), "a decal's rotation must be of unit length")?;
        require(
            (1_f32.to_radians()..=PI).contains(&self.max_slope),
            "a decal's steepest slope is in radians, and must be from 1° to 180°",
        )?;
        match self.shape {
            DecalShape::Ring { width } => require(width > 0.0, "a ring's width must be positive"),
            DecalShape::Sprite(sprite) => sprite.check(),
            DecalShape::Disc | DecalShape::Rectangle => Ok(()),
        }
    }

    fn record(&self) -> [u8; 64] {
        let ring = |width: f32| (MARK_RING, [width.min(self.size.max_element()).to_bits(), 0]);
        let (kind, shape) = match self.shape {
            DecalShape::Ring { width } => ring(width),
            DecalShape::Disc => ring(f32::INFINITY),
            DecalShape::Rectangle => (MARK_RECTANGLE, [0; 2]),
            DecalShape::Sprite(sprite) => (MARK_SPRITE, sprite.record()),
        };
        let flags = self.anchor.flags()
            | if self.turns_with_unit { MARK_TURNS } else { 0 }
            | if self.is_lit { MARK_LIT } else { 0 }
            | kind << MARK_SHAPE_SHIFT;
        let [low, high] = f16::from_f32(self.height / 2.0).to_le_bytes();
        let degrees = self.max_slope.to_degrees().round() as u8;
        let rotation = (Vec4::from(self.rotation) * f32::from(i16::MAX)).round().as_i16vec4();
        bytemuck::cast(DecalRecord {
            anchor: self.anchor.record(),
            layers: self.layers,
            receivers: self.receivers,
            color: u32::from_le_bytes(self.color),
            half_size: (self.size / 2.0).into(),
            height_slope_flags: u32::from_le_bytes([low, high, degrees, flags as u8]),
            rotation: bytemuck::cast(rotation.to_array()),
            shape,
        })
    }
}
