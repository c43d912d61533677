//! Fog of war.

use glam::DVec2;

use super::require;
use crate::error::Result;
use crate::gpu::texture::GpuTexture;

/// A texture that lies over a rectangle of the world, and covers every surface in it at any height.
/// Start with [`new`](Self::new), and set the fields.
///
/// It only changes colours. To hide a unit with its shadow and its marks, give it
/// [layers](farfield_core::crowd::UnitMut::set_layers) that the camera does not see.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FogOfWar {
    /// How much the fog covers, from 0 for clear to 255. That is a texture's only channel, or else
    /// its alpha, and then its colour multiplies the fog's. Columns run along +X and rows along +Z.
    /// It is sampled smoothly, and outside the rectangle its edges go on.
    pub texture: GpuTexture,
    /// The least X and Z of the rectangle, which is the outer corner of the first texel.
    pub min: DVec2,
    /// The greatest X and Z of the rectangle.
    pub max: DVec2,
    /// The fog's colour, and its opacity where it covers fully. Default: opaque black.
    pub color: [u8; 4],
    /// The fog is seen by the cameras that see any of these layers. Default: all.
    pub layers: u32,
}

impl FogOfWar {
    /// Black fog over the rectangle from `min` to `max`, in X and Z.
    pub fn new(texture: GpuTexture, min: DVec2, max: DVec2) -> Self {
        Self { texture, min, max, color: [0, 0, 0, 255], layers: !0 }
    }

    pub(super) fn check(&self) -> Result<()> {
        let is_finite = self.min.as_vec2().is_finite() && self.max.as_vec2().is_finite();
        require(
            is_finite && (self.max - self.min).min_element() >= 1e-3,
            "the fog's rectangle must be finite, and at least a millimetre along each side",
        )
    }
}
