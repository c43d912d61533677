//! How marks lie in GPU memory. A free slot is all zeros, and so in no layer.

use crate::gpu::shared::shared_with_shaders;

shared_with_shaders! {
    /// The flags of a decal or a billboard.
    const MARK_ON_UNIT = 1;
    const MARK_TURNS = 2;
    const MARK_LIT = 4;
    const MARK_DEPTH_TESTED = 8;
    /// The shapes, which are in the bits from `MARK_SHAPE_SHIFT` on.
    const MARK_SHAPE_SHIFT = 4;
    const MARK_RING = 0;
    const MARK_RECTANGLE = 1;
    const MARK_SPRITE = 2;
    const MARK_BAR = 3;

    /// An `Anchor`. 24 bytes.
    struct AnchorRecord {
        /// The rounded position in the world, or the offset from a unit.
        position: vec3,
        /// The bits of the three floats that `position` lacks, or else the unit's slot.
        rest: uint[3],
    }

    /// A `Decal`. 64 bytes.
    struct DecalRecord {
        anchor: AnchorRecord,
        layers: uint,
        receivers: uint,
        color: uint,
        half_size: vec2,
        /// Half the height as a half float, the steepest slope in degrees, and the flags.
        height_slope_flags: uint,
        /// A quaternion, in four signed 16-bit fractions.
        rotation: uint[2],
        /// A sprite's corner and size, in 16 bits a number, or else the bits of a ring's width.
        shape: uint[2],
    }

    /// A `Bar` or an `Icon`. 64 bytes.
    struct BillboardRecord {
        anchor: AnchorRecord,
        layers: uint,
        flags: uint,
        color: uint,
        background: uint,
        /// This and the offset are in pixels, with 16 bits for x and 16 for y.
        size: uint,
        offset: uint,
        max_distance: float,
        value: float,
        /// A sprite's corner and size, in 16 bits a number, or else the width of a bar's border.
        shape: uint[2],
    }
}
