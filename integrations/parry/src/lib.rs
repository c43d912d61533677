//! Turns a region of a Farfield collision scene into parry shapes, which rapier's colliders are
//! made of too: `ColliderBuilder::new(part.shape).position(part.pose)`.

#![forbid(unsafe_code)]

use std::collections::HashMap;

use farfield_core::Bounds;
use farfield_core::collision::{CollisionScene, PlacedShape, Target};
use farfield_core::glam::{DMat3, DQuat, DVec3};
use parry3d::math::{Pose, Rotation, Vector};
use parry3d::shape::SharedShape;

/// Instances share a mesh if their stretches agree to within this share.
const STRETCH_TOLERANCE: f64 = 1.0 / (1 << 20) as f64;

/// A triangle mesh at a place.
pub struct Part {
    /// It is relative to the origin that [`parts_within`] was given.
    pub pose: Pose,
    /// The mesh, which other parts may share.
    pub shape: SharedShape,
    /// The object or the body that the part belongs to.
    pub target: Target,
}

/// The shapes of a region, relative to `origin`, since parry works in single precision.
///
/// A pose only turns and moves. Whatever else an instance's transform does is applied to a copy of
/// the vertices, which all instances with the same scale, shear and mirroring share.
pub fn parts_within(
    scene: &CollisionScene,
    region: Bounds,
    layers: u32,
    origin: DVec3,
) -> Vec<Part> {
    let mut meshes = HashMap::new();
    let part = |PlacedShape { shape, transform, target, .. }| {
        let rotation = rotation_of(transform.matrix3);
        let stretch = DMat3::from_quat(rotation.inverse()) * transform.matrix3;
        let size = (stretch.abs() * DVec3::ONE).max_element().log2().round();
        let rounded =
            stretch.to_cols_array().map(|it| (it / size.exp2() / STRETCH_TOLERANCE).round() as i32);
        let mesh = meshes.entry((shape, size as i32, rounded)).or_insert_with(|| {
            let (vertices, mut triangles) = shape.to_triangles();
            if stretch.determinant() < 0.0 {
                triangles.iter_mut().for_each(|triangle| triangle.swap(1, 2));
            }
            let vertices = vertices.iter().map(|vertex| to_parry(stretch * vertex.as_dvec3()));
            SharedShape::trimesh(vertices.collect(), triangles).ok()
        });
        let rotation = Rotation::from_array(rotation.as_quat().to_array());
        let pose = Pose::from_parts(to_parry(transform.translation - origin), rotation);
        Some(Part { pose, shape: mesh.clone()?, target })
    };
    scene.shapes_within(region, layers).into_iter().filter_map(part).collect()
}

/// Parry has its own version of `glam`.
pub fn to_parry(vector: DVec3) -> Vector {
    Vector::from_array(vector.as_vec3().to_array())
}

/// The rotation that takes X and the plane of X and Y where a transform takes them.
fn rotation_of(linear: DMat3) -> DQuat {
    let x = linear.x_axis.normalize();
    let z = x.cross(linear.y_axis).normalize();
    DQuat::from_mat3(&DMat3::from_cols(x, z.cross(x), z)).normalize()
}
