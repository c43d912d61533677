//! The ways in which a frame can be lit.

use std::fmt;

/// How a frame is lit. A renderer that cannot use a path falls back to the next, in the order
/// listed here.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum LightingPath {
    /// Surfaces go into a G-buffer, which is then lit by any number of lights for each pixel.
    Deferred,
    /// Normals and gloss are drawn and lit, and a second geometry pass applies the materials.
    PrePass,
    /// Each object is lit as it is drawn: by its brightest lights for each pixel, by the next for
    /// each vertex, and by the rest as spherical harmonics.
    #[default]
    Forward,
    /// Up to eight lights for each vertex, with no shadows, normal maps or cookies.
    VertexLit,
}

impl fmt::Display for LightingPath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Deferred => "deferred",
            Self::PrePass => "prepass",
            Self::Forward => "forward",
            Self::VertexLit => "vertex-lit",
        })
    }
}
