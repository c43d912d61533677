//! Placed meshes.

use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, DVec3, Mat4};

use crate::{AssetId, ObjectId};

/// A mesh placed in a world: a source object or a proxy. 64 bytes.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Instance {
    /// The rows of the transform from the mesh's space to the list's origin.
    rows: [[f32; 4]; 3],
    mesh: AssetId,
    object: ObjectId,
    layers: u32,
    reserved: u32,
}

impl Instance {
    const NONE: u32 = u32::MAX;

    /// The placeholder for a child that has no proxy.
    pub(crate) const EMPTY: Self = Self {
        rows: [[0.0; 4]; 3],
        mesh: AssetId(Self::NONE),
        object: ObjectId(Self::NONE),
        layers: 0,
        reserved: 0,
    };

    pub(crate) fn new(
        origin_from_mesh: Affine3A,
        mesh: AssetId,
        object: Option<ObjectId>,
        layers: u32,
    ) -> Self {
        let [x, y, z, _] = Mat4::from(origin_from_mesh).transpose().to_cols_array_2d();
        let object = object.unwrap_or(ObjectId(Self::NONE));
        Self { rows: [x, y, z], mesh, object, layers, reserved: 0 }
    }

    /// The transform from the mesh's space to the [origin](InstanceList::origin) of the list.
    /// A negative determinant reverses the winding.
    pub fn origin_from_mesh(&self) -> Affine3A {
        let [x, y, z] = self.rows;
        Affine3A::from_mat4(Mat4::from_cols_array_2d(&[x, y, z, [0.0, 0.0, 0.0, 1.0]]).transpose())
    }

    /// The mesh to draw, or `None` for an empty proxy.
    pub fn mesh(&self) -> Option<AssetId> {
        (self.mesh.0 != Self::NONE).then_some(self.mesh)
    }

    /// The source object, or `None` for a proxy.
    pub fn object(&self) -> Option<ObjectId> {
        (self.object.0 != Self::NONE).then_some(self.object)
    }

    /// One bit for each layer that the instance is in.
    pub fn layers(&self) -> u32 {
        self.layers
    }
}

/// What replaces a node's proxy when the node opens: its own objects, then one proxy for each
/// child.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct InstanceList {
    /// The point in the world that the instances' transforms are relative to.
    pub origin: DVec3,
    /// How many of the instances are objects.
    pub object_count: u32,
    /// The objects, then the children's proxies in the children's order.
    pub instances: Vec<Instance>,
}

impl InstanceList {
    /// The node's own objects.
    pub fn objects(&self) -> &[Instance] {
        &self.instances[..self.object_count as usize]
    }

    /// The children's proxies, in the children's order.
    pub fn proxies(&self) -> &[Instance] {
        &self.instances[self.object_count as usize..]
    }
}
