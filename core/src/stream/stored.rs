//! The form in which resources are kept in a store. Only a texture's can differ from its file's: it
//! may be decompressed, and may lack its largest mipmaps.

use super::Store;
use crate::asset::{Footprint, TextureShape};
use crate::file::Resource;

/// Mipmaps with sides up to this are always kept, since they take next to nothing.
const KEPT_SIDE: u32 = 64;

/// How much of a texture a node first loads is a guess, because the meshes that tell have yet to be
/// read. All its textures together get this many texels for each pixel of a square around it.
const TEXELS_PER_PIXEL: f32 = 16.0;

/// How textures are to be stored.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct StoredForm {
    decompresses: bool,
    /// If mipmaps are streamed, the longest side of the largest one that is loaded at first.
    max_side: Option<u32>,
}

impl StoredForm {
    /// Textures with all their mipmaps, for good.
    pub(super) fn whole(store: &dyn Store) -> Self {
        Self { decompresses: !store.accepts_compressed_textures(), max_side: None }
    }

    /// Streamed mipmaps, for a node with these resources that is `pixels` wide on screen.
    pub(super) fn streamed(
        self,
        resources: impl Iterator<Item = Resource> + Clone,
        pixels: f32,
    ) -> Self {
        let texels = |side| {
            let loaded = |footprint: Footprint| {
                let whole = footprint.texture_shape()?;
                let shape = whole.starting_at(first_mip_within(whole, side));
                Some((shape.width * shape.height * footprint.slices()) as f32)
            };
            resources.clone().filter_map(|resource| loaded(resource.footprint()?)).sum::<f32>()
        };
        let mut side = TextureShape::MAX_SIDE;
        while side > KEPT_SIDE && texels(side) > TEXELS_PER_PIXEL * pixels * pixels {
            side /= 2;
        }
        Self { max_side: Some(side), ..self }
    }

    pub(super) fn of(self, resource: Resource) -> StoredResource {
        let Some(shape) = texture_shape(&resource) else {
            return StoredResource {
                resource,
                footprint: resource.footprint(),
                is_streamed: false,
            };
        };
        let is_streamed = self.max_side.is_some() && last_first_mip(shape) > 0;
        let shape = shape.starting_at(self.max_side.map_or(0, |it| first_mip_within(shape, it)));
        let shape = if self.decompresses { shape.decompressed() } else { shape };
        let footprint = resource.footprint().map(|whole| whole.with_texture_shape(shape));
        StoredResource { resource, footprint, is_streamed }
    }
}

/// A resource, and what it is in the store.
#[derive(Clone, Copy, Debug)]
pub(super) struct StoredResource {
    pub(super) resource: Resource,
    /// `None` for a subtree, which is not kept in the store.
    pub(super) footprint: Option<Footprint>,
    /// Whether it is a texture whose largest mipmaps come and go.
    pub(super) is_streamed: bool,
}

impl StoredResource {
    pub(super) fn bytes(&self) -> u64 {
        self.footprint.map_or(0, Footprint::bytes)
    }

    /// Whether the store gets it in another form than the file's.
    pub(super) fn is_converted(&self) -> bool {
        self.footprint != self.resource.footprint()
    }

    /// The most memory that reading the resource takes, with its conversion for the store.
    pub(super) fn in_flight_bytes(&self) -> u64 {
        self.resource.in_flight_bytes() + if self.is_converted() { self.bytes() } else { 0 }
    }

    /// The mipmaps of a streamed texture.
    pub(super) fn mipmaps(&self) -> Option<Mipmaps> {
        let stored = self.footprint?.texture_shape().filter(|_| self.is_streamed)?;
        let whole = TextureShape { format: stored.format, ..texture_shape(&self.resource)? };
        Some(Mipmaps { whole, first: whole.mips - stored.mips })
    }

    /// The same streamed texture, from another mipmap on.
    pub(super) fn starting_at(self, first: u32) -> Self {
        let shape = self.mipmaps().expect("the texture is streamed").whole.starting_at(first);
        Self { footprint: self.footprint.map(|stored| stored.with_texture_shape(shape)), ..self }
    }
}

/// Which mipmaps of a streamed texture are stored.
#[derive(Clone, Copy, Debug)]
pub(super) struct Mipmaps {
    /// The texture's shape in the store, if it had all its mipmaps.
    pub(super) whole: TextureShape,
    /// The largest mipmap that is stored.
    pub(super) first: u32,
}

/// The first of the mipmaps that are always kept.
pub(super) fn last_first_mip(shape: TextureShape) -> u32 {
    first_mip_within(shape, KEPT_SIDE)
}

/// The largest mipmap with no side longer than `side`, or else the smallest.
fn first_mip_within(shape: TextureShape, side: u32) -> u32 {
    // Only a palette has sides that are not powers of two, and its texels must stay apart.
    let last = if shape.is_power_of_two() { shape.mips - 1 } else { 0 };
    (shape.width.max(shape.height) / side).checked_ilog2().unwrap_or(0).min(last)
}

fn texture_shape(resource: &Resource) -> Option<TextureShape> {
    resource.footprint()?.texture_shape()
}
