//! Shader LOD: the ways in which a material can be shaded, from the finest to the cheapest.

use std::ops::BitOr;

/// How much of a material is computed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Shading {
    /// The full material, including its normal texture.
    NormalMapped,
    /// Everything but the normal texture.
    Plain,
    /// Base colour, emission and lightmap, with no highlights or reflections.
    Diffuse,
    /// Like [`Diffuse`](Self::Diffuse), but light is computed at the vertices, so there are no
    /// shadows or cookies.
    VertexLit,
}

/// The passes that a [`ShaderVariant`] takes part in. Join them with `|`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ShaderPasses(pub(crate) u8);

impl ShaderPasses {
    /// The variant is drawn in every path, with no lighting. This overrides the other passes that
    /// give colour.
    pub const ALWAYS: Self = Self(1);
    /// Forward, with the main light for each pixel and all others for each vertex or as harmonics.
    pub const FORWARD: Self = Self(2);
    /// Forward, with additional lights for each pixel too.
    pub const FORWARD_LIGHTS: Self = Self(4 | Self::FORWARD.0);
    /// The G-buffer.
    pub const DEFERRED: Self = Self(8);
    /// Both geometry passes of the light pre-pass.
    pub const PRE_PASS: Self = Self(16);
    /// The vertex-lit path.
    pub const VERTEX_LIT: Self = Self(32);
    /// Shadow maps.
    pub const SHADOW_CASTER: Self = Self(64);
    /// Every pass but [`ALWAYS`](Self::ALWAYS).
    pub const LIT: Self = Self(126);

    /// Whether this set includes all of `passes`.
    pub const fn contains(self, passes: Self) -> bool {
        self.0 & passes.0 == passes.0
    }
}

impl BitOr for ShaderPasses {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// One way to shade a material. The renderer uses the first variant whose LOD is at or under both
/// its own maximum and the material's, or else the last variant. Distance plays no part.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ShaderVariant {
    /// The variant's cost, on a scale of the game's choosing.
    pub lod: u16,
    /// How much of the material the variant computes.
    pub shading: Shading,
    /// The passes that the variant is drawn in. If it has no pass for the current lighting path, it
    /// is drawn afterwards in a forward pass, or failing that in a vertex-lit pass.
    pub passes: ShaderPasses,
}

impl ShaderVariant {
    /// The most variants that a material may have.
    pub const MAX: usize = 4;

    /// The variants that are used for a material that lists none.
    pub const STANDARD: &[Self] = &[
        Self { lod: 400, shading: Shading::NormalMapped, passes: ShaderPasses::LIT },
        Self { lod: 300, shading: Shading::Plain, passes: ShaderPasses::LIT },
        Self { lod: 200, shading: Shading::Diffuse, passes: ShaderPasses::LIT },
        Self {
            lod: 100,
            shading: Shading::VertexLit,
            passes: ShaderPasses(ShaderPasses::VERTEX_LIT.0 | ShaderPasses::SHADOW_CASTER.0),
        },
    ];
}
