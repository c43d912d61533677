//! How large the pools' pages are.

use super::PageKind;

/// Every device allows at least this many layers.
pub(super) const MAX_LAYERS: u64 = 256;

/// Few textures share a size that is not a power of two, so a larger page for each such size would
/// stay nearly empty.
const MAX_LAYERS_OF_RARE_SIZE: u64 = 4;

/// The inputs that decide how large new pages are. Larger pages mean fewer draws, and smaller ones
/// waste less memory.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::scene) struct PageSizes {
    pub(in crate::scene) budget_bytes: u64,
    /// The sizes of the meshes and of the textures in all worlds' files. Small worlds get small
    /// pages, whatever the budget.
    pub(in crate::scene) mesh_bytes: u64,
    pub(in crate::scene) texture_bytes: u64,
}

impl PageSizes {
    /// The range of the pages of models. The first of indices takes 1 MiB, and others 256 KiB or less.
    pub(super) const SMALL: Self = Self { budget_bytes: 16 << 20, mesh_bytes: 1, texture_bytes: 0 };
    pub(super) const LARGEST: Self =
        Self { budget_bytes: 1 << 32, mesh_bytes: 1 << 32, texture_bytes: 1 << 32 };

    /// The capacity of a new page, when memory is not short.
    pub(super) fn capacity(&self, kind: PageKind) -> u64 {
        let bytes = |share: u64, enough: u64, most: u64| {
            (self.budget_bytes / share).min(enough.max(1 << 20)).min(most) & !15
        };
        // Generous guesses at what all of the worlds would take, unpacked.
        let (meshes, textures) =
            (self.mesh_bytes.saturating_mul(3), self.texture_bytes.saturating_mul(8));
        match kind {
            PageKind::Records => bytes(512, meshes, 4 << 20).max(4096),
            PageKind::Data => bytes(64, meshes, 32 << 20),
            // Each further page of indices repeats every draw, so one page should be enough.
            // Indices are about a quarter of a mesh, and meshes share the budget with textures.
            PageKind::Indices => {
                let all = self.mesh_bytes.saturating_add(self.texture_bytes / 2);
                bytes((all.saturating_mul(4) / self.mesh_bytes.max(1)).max(4), meshes, 256 << 20)
            }
            PageKind::Textures(shape) => {
                let most =
                    if shape.is_power_of_two() { MAX_LAYERS } else { MAX_LAYERS_OF_RARE_SIZE };
                (bytes(64, textures, 64 << 20) / shape.bytes()).min(most)
            }
        }
    }
}
