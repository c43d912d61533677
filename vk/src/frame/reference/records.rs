//! What the baseline's vertex shader shares with Rust.

use crate::gpu::shared::shared_with_shaders;
use crate::scene::records::DrawRecord;

shared_with_shaders! {
    /// The push constants of the draw of one unit.
    struct PosedDrawRecord {
        draw: DrawRecord,
        /// The device address of the unit's bone matrices.
        palette: uvec2,
    }
}
