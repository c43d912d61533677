//! What a world is made of, as plain data in the layout that the GPU reads.
//!
//! An [`InstanceList`] places [`Mesh`]es, whose [`Material`]s refer to [`Texture`]s. Identical
//! assets are stored only once, and each is identified by an [`AssetId`](crate::AssetId).

mod decompress;
mod instance;
mod material;
mod mesh;
mod shading;
mod terrain_layer;
mod texture;
mod texture_array;

pub use instance::{Instance, InstanceList};
pub use material::{
    AlphaMode, Filter, LightmapEncoding, Material, MipmapMode, Sampler, TextureSlot, TextureUse,
    Wrap,
};
pub use mesh::{Lod, Mesh, Part, Tangent, Vertex, VertexFinish};
pub use shading::{ShaderPasses, ShaderVariant, Shading};
pub use terrain_layer::TerrainLayerFactors;
pub use texture::{Texture, TextureFormat, TextureShape};
pub use texture_array::TextureArray;

/// One unit of loading.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Asset {
    /// A source mesh with its LOD chain, or a proxy.
    Mesh(Mesh),
    /// An image with its mipmaps.
    Texture(Texture),
    /// What an opened node draws.
    Instances(InstanceList),
    /// Images of one shape, for a [terrain's layers](TerrainLayerFactors).
    TextureArray(TextureArray),
}

/// The memory that an asset needs, known before it is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Footprint {
    /// The sizes of a [`Mesh`].
    Mesh(MeshShape),
    /// The format and size of a [`Texture`].
    Texture(TextureShape),
    /// The number of instances in an [`InstanceList`].
    Instances(u32),
    /// The shape of each slice of a [`TextureArray`], and the number of slices.
    TextureArray(TextureShape, u32),
}

/// The sizes of a mesh's arrays.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct MeshShape {
    /// The bytes of all vertex streams together, and of a proxy's owners.
    pub vertex_bytes: u32,
    /// The number of indices.
    pub indices: u32,
    /// The number of parts, over all LODs.
    pub parts: u32,
    /// The number of materials.
    pub materials: u32,
}

impl Asset {
    /// The memory that this asset needs.
    pub fn footprint(&self) -> Footprint {
        match self {
            Self::Mesh(mesh) => Footprint::Mesh(mesh.shape()),
            Self::Texture(texture) => Footprint::Texture(texture.shape),
            Self::Instances(list) => Footprint::Instances(list.instances.len() as u32),
            Self::TextureArray(array) => {
                Footprint::TextureArray(array.shape(), array.slices().len() as u32)
            }
        }
    }

    /// A texture or an array of them in [another shape](Texture::converted). It is `None` for any
    /// other asset.
    pub(crate) fn converted(&self, shape: TextureShape) -> Option<Self> {
        match self {
            Self::Texture(texture) => Some(Self::Texture(texture.converted(shape))),
            Self::TextureArray(array) => Some(Self::TextureArray(array.converted(shape))),
            Self::Mesh(_) | Self::Instances(_) => None,
        }
    }
}

impl Footprint {
    /// The bytes of the asset's arrays, without any padding that a renderer adds.
    pub fn bytes(self) -> u64 {
        match self {
            Self::Mesh(shape) => u64::from(shape.vertex_bytes) + 4 * u64::from(shape.indices),
            Self::Texture(shape) => shape.bytes(),
            Self::Instances(count) => u64::from(count) * size_of::<Instance>() as u64,
            Self::TextureArray(shape, slices) => shape.bytes() * u64::from(slices),
        }
    }

    /// The shape of a texture, or of each slice of an array.
    pub(crate) fn texture_shape(self) -> Option<TextureShape> {
        match self {
            Self::Texture(shape) | Self::TextureArray(shape, _) => Some(shape),
            Self::Mesh(_) | Self::Instances(_) => None,
        }
    }

    /// The number of slices of an array, and otherwise one.
    pub(crate) fn slices(self) -> u32 {
        if let Self::TextureArray(_, slices) = self { slices } else { 1 }
    }

    /// The footprint of the same texture or array in another shape.
    pub(crate) fn with_texture_shape(self, shape: TextureShape) -> Self {
        match self {
            Self::Texture(_) => Self::Texture(shape),
            Self::TextureArray(_, slices) => Self::TextureArray(shape, slices),
            Self::Mesh(_) | Self::Instances(_) => self,
        }
    }
}
