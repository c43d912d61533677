//! Meshes, images and scenes with known properties.

use std::f32::consts::{PI, TAU};

use farfield_bake::{
    BakeOptions, Image, ImageId, MaterialId, MeshId, Object, Primitive, Scene, SourceMesh,
};
use farfield_core::asset::{Material, TextureSlot, TextureUse};
use glam::{DAffine3, DVec3, Vec2, Vec3};

pub(crate) fn options(change: impl FnOnce(&mut BakeOptions)) -> BakeOptions {
    let mut options = BakeOptions::default();
    change(&mut options);
    options
}

pub(crate) fn material(
    scene: &mut Scene,
    change: impl FnOnce(&mut Material<ImageId>),
) -> MaterialId {
    let mut material = Material::default();
    material.metallic = 0.0;
    change(&mut material);
    scene.add_material(material).unwrap()
}

pub(crate) fn colored(scene: &mut Scene, color: Vec3) -> MaterialId {
    material(scene, |material| material.base_color = color.extend(1.0))
}

pub(crate) fn painted(side: u32, texel: impl Fn(u32, u32) -> [u8; 4]) -> Image {
    let texels = (0..side * side).map(|at| texel(at % side, at / side)).collect();
    Image::new(side, side, texels).unwrap()
}

pub(crate) fn image(
    scene: &mut Scene,
    side: u32,
    texel: impl Fn(u32, u32) -> [u8; 4],
) -> TextureUse<ImageId> {
    TextureUse::new(scene.add_image(painted(side, texel)))
}

pub(crate) fn textured(
    scene: &mut Scene,
    side: u32,
    texel: impl Fn(u32, u32) -> [u8; 4],
) -> MaterialId {
    let used = image(scene, side, texel);
    material(scene, |material| material.set_texture(TextureSlot::BaseColor, used))
}

/// A grid of `cells` by `cells` quads over the unit square, without normals.
pub(crate) fn grid(cells: u32, material: MaterialId, position: impl Fn(Vec2) -> Vec3) -> Primitive {
    let mut mesh = Primitive::new(Vec::new(), Vec::new(), material);
    for (x, y) in (0..=cells).flat_map(|y| (0..=cells).map(move |x| (x, y))) {
        let uv = Vec2::new(x as f32, y as f32) / cells as f32;
        mesh.positions.push(position(uv));
        mesh.uvs[0].push(uv);
        if x < cells && y < cells {
            mesh.indices.extend(
                [0, cells + 2, 1, 0, cells + 1, cells + 2].map(|step| y * (cells + 1) + x + step),
            );
        }
    }
    mesh
}

/// A square that faces up, from the origin to `side` along X and Z.
pub(crate) fn square(side: f32, material: MaterialId) -> Primitive {
    grid(1, material, |uv| Vec3::new(uv.x, 0.0, uv.y) * side)
}

/// A flat-shaded ball around the origin, of `2 × cells²` triangles.
pub(crate) fn ball(radius: f32, cells: u32, material: MaterialId) -> Primitive {
    grid(cells, material, |uv| {
        let around = Vec2::from_angle(uv.x.fract() * TAU) * (uv.y.fract() * PI).sin();
        Vec3::new(around.y, (uv.y * PI).cos(), around.x) * radius
    })
}

pub(crate) fn mesh(scene: &mut Scene, primitive: Primitive) -> MeshId {
    scene.add_mesh(SourceMesh::new("", vec![primitive])).unwrap()
}

pub(crate) fn place(scene: &mut Scene, mesh: MeshId, at: DVec3) {
    scene.add_object(Object::new(mesh, DAffine3::from_translation(at))).unwrap();
}

/// The points of a square lattice on the ground.
pub(crate) fn lattice(per_side: u32, spacing: f64) -> impl Iterator<Item = DVec3> {
    (0..per_side * per_side)
        .map(move |at| DVec3::new((at % per_side).into(), 0.0, (at / per_side).into()) * spacing)
}

/// Green balls of radius 1, 4 m apart.
pub(crate) fn orchard(per_side: u32, offset: DVec3) -> Scene {
    let mut scene = Scene::new();
    let green = colored(&mut scene, Vec3::new(0.1, 0.5, 0.2));
    let tree = mesh(&mut scene, ball(1.0, 12, green));
    lattice(per_side, 4.0).for_each(|at| place(&mut scene, tree, at + offset));
    scene
}

/// A number that looks random.
pub(crate) fn hash(x: u32, y: u32) -> u32 {
    let mixed = (x ^ y.wrapping_mul(0x85eb_ca6b)).wrapping_mul(0x9e37_79b9);
    (mixed ^ mixed >> 15).wrapping_mul(0xc2b2_ae35) >> 8
}
