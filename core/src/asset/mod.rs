//! What a world is made of, as plain data in the layout that the GPU reads.
//!
//! An [`InstanceList`] places [`Mesh`]es, whose [`Material`]s refer to [`Texture`]s. Identical
//! assets are stored only once, and each is identified by an [`AssetId`](crate::AssetId).

mod decompress;
mod instance;
mod material;
mod mesh;
mod shading;
mod texture;

pub use instance::{Instance, InstanceList};
pub use material::{
    AlphaMode, Filter, LightmapEncoding, Material, MipmapMode, Sampler, TextureSlot, TextureUse,
    Wrap,
};
pub use mesh::{Lod, Mesh, Part, Tangent, Vertex, VertexFinish};
pub use shading::{ShaderPasses, ShaderVariant, Shading};
pub use texture::{Texture, TextureFormat, TextureShape};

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
        }
    }
}
