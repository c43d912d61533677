//! The settings of a bake.

use farfield_core::asset::TextureShape;
use serde::{Deserialize, Serialize};

use crate::{BakeError, PartitionOptions};

/// What a proxy does with the materials of its objects.
///
/// With every batcher, things that would be only a few pixels wide become boxes with vertex
/// colours.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Batcher {
    /// Uses whichever is cheapest for the same look: vertex colours where no texture's detail would
    /// show, or else the objects' own materials, or an atlas if their textures are much larger than
    /// one.
    #[default]
    Auto,
    /// Copies the materials into small textures of the proxy's own, so that one material is enough.
    Atlas,
    /// Keeps the materials, with one part for each and no new textures.
    Materials,
}

/// How textures are stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Compression {
    /// BC1, with BC3 where alpha counts and BC5 for normals. Palettes and pixel art are not
    /// compressed.
    #[default]
    Compact,
    /// Like `Compact`, with BC7 in place of BC1 and BC3: finer, slower to make, and up to twice as
    /// large.
    Fine,
    /// Uncompressed, at four bytes a texel.
    None,
}

/// Lets steps hold a [`Batcher`] without making serde a part of the API.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Batcher")]
pub(crate) enum BatcherFields {
    Auto,
    Atlas,
    Materials,
}

/// The same for [`Compression`].
#[derive(Serialize, Deserialize)]
#[serde(remote = "Compression")]
pub(crate) enum CompressionFields {
    Compact,
    Fine,
    None,
}

/// The settings of [`bake`](crate::bake). The defaults suit scenes of any scale.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct BakeOptions {
    /// How objects are sorted into nodes.
    pub partition: PartitionOptions,
    /// Makes proxies for only this many levels from the leaves, leaving a forest. The default is all.
    pub merged_levels: Option<u32>,
    /// Objects whose longest side is shorter than this are left out of proxies, and their absence
    /// counts as error. The default is zero.
    pub min_object_metres: f64,
    /// Objects whose longest side is longer than this are never merged into proxies. The default is
    /// infinity.
    pub max_object_metres: f64,
    /// A proxy aims at an error of at most its longest side divided by this. Larger values give
    /// finer proxies, which are shown from nearer. From 4 to 512; the default is 48.
    pub proxy_resolution: u32,
    /// Objects may share a proxy's triangles once their longest side is at most this many times the
    /// proxy's error. A hidden object then stays visible until its neighbours are hidden too, so
    /// raise this only for a world that hides nothing: 4 gives the fewest triangles. From 1, which
    /// is the default, to 64.
    pub shared_errors: f32,
    /// What proxies do with their objects' materials. The default is [`Batcher::Auto`].
    pub batcher: Batcher,
    /// A mesh that is placed once and has over four times this many triangles is split into pieces
    /// of at most this many. From 64 to 1,048,576; the default is 16,384.
    pub piece_triangles: usize,
    /// How textures are stored. The default is [`Compression::Compact`].
    pub compression: Compression,
    /// The longest side of a texture. Larger images are scaled down. A power of two up to 4,096,
    /// which is the default.
    pub max_texture_side: u32,
    /// The longest side of an atlas. A power of two from 64 to 4,096; the default is 1,024.
    pub max_atlas_side: u32,
    /// Makes the proxy that stands for the whole world, which keeps distant placements of it cheap.
    /// Any change to the scene makes it anew, so a bake with a cache is much quicker without it.
    /// The default is on.
    pub whole_world: bool,
}

impl Default for BakeOptions {
    fn default() -> Self {
        Self {
            partition: PartitionOptions::default(),
            merged_levels: None,
            min_object_metres: 0.0,
            max_object_metres: f64::INFINITY,
            proxy_resolution: 48,
            shared_errors: 1.0,
            batcher: Batcher::default(),
            piece_triangles: 1 << 14,
            compression: Compression::default(),
            max_texture_side: TextureShape::MAX_SIDE,
            max_atlas_side: 1024,
            whole_world: true,
        }
    }
}

impl BakeOptions {
    /// The most triangles that are ever left in one piece.
    pub(crate) const MAX_PIECE_TRIANGLES: usize = 1 << 20;

    /// Checks the options, as [`bake`](crate::bake) does.
    ///
    /// # Errors
    /// Describes the first option that is out of range.
    pub fn check(&self) -> Result<(), BakeError> {
        let require = |holds: bool, range| holds.then_some(()).ok_or(BakeError::Options(range));
        let is_side = |side: u32| side.is_power_of_two() && side <= TextureShape::MAX_SIDE;
        require(self.partition.cell_objects > 0, "a cell must hold at least one object")?;
        require(self.partition.cell_metres > 0.0, "the size of a cell must be above zero")?;
        require(
            (0.0..=self.max_object_metres).contains(&self.min_object_metres),
            "the minimum object size must be from zero to the maximum",
        )?;
        require(
            (4..=512).contains(&self.proxy_resolution),
            "the proxy resolution must be from 4 to 512",
        )?;
        require((1.0..=64.0).contains(&self.shared_errors), "shared errors must be from 1 to 64")?;
        require(
            (64..=Self::MAX_PIECE_TRIANGLES).contains(&self.piece_triangles),
            "the triangles of a piece must be from 64 to 1048576",
        )?;
        require(
            is_side(self.max_texture_side),
            "a texture's side must be a power of two up to 4096",
        )?;
        require(
            is_side(self.max_atlas_side) && self.max_atlas_side >= 64,
            "an atlas's side must be a power of two from 64 to 4096",
        )
    }
}
