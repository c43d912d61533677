//! What the shaders that bin capsules share with Rust.

use crate::gpu::shared::shared_with_shaders;

shared_with_shaders! {
    /// The side of the tiles in which binned capsules are drawn, in pixels.
    const CAPSULE_TILE = 32;
    /// The sizes of bins. Each is four times as wide as the one before, and the first is a tile.
    const BIN_LEVELS = 2;
    /// Each bin has a linked list for each invocation of a tile's workgroup.
    const BIN_LISTS = 64;

    /// A posed capsule whose shadow lies within two by two bins of one level. 40 bytes.
    struct BinnedCapsuleRecord {
        start: vec3,
        /// The length of its shadow.
        reach: float,
        /// Four half floats, in units of `reach`: the vector to its second end, and its radius.
        axis_radius: uint[2],
        /// For each of the four bins, one more than the next capsule of its list, or zero.
        next: uint[4],
    }
}
