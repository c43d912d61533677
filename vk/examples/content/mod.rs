//! A world and a character made of boxes, so that the examples need no files. A game would make its
//! own files with `farfield bake` and `farfield bake-character`, and open those.

use std::error::Error;
use std::f32::consts::TAU;
use std::io::Cursor;

use farfield_core::ObjectId;
use farfield_core::asset::{Asset, Lod, Material, Mesh, Part, Vertex};
use farfield_core::character::{BoneMatrix, Capsule, Character, Clip, Influences, ShadowProxy};
use farfield_core::file::{
    Hierarchy, HierarchyNode, ObjectInfo, PackedAsset, PlacedMesh, Role, World, WorldWriter,
};
use farfield_core::glam::{Affine3A, DAffine3, DVec3, Vec3};

/// A lawn with a row of houses on each side of the Z axis.
pub(crate) fn street() -> Result<World, Box<dyn Error>> {
    let mut file = Cursor::new(Vec::new());
    let mut writer = WorldWriter::new(&mut file)?;
    let mut cube = |color| {
        let mesh = boxes(&[Cuboid { centre: Vec3::new(0.0, 0.5, 0.0), size: Vec3::ONE }], color);
        writer.add(PackedAsset::new(&Asset::Mesh(mesh))?, Role::Source)
    };
    let (grass, plaster) = (cube([0.16, 0.26, 0.09])?, cube([0.7, 0.6, 0.45])?);
    let houses = (0..16).map(|index| {
        let place = DVec3::new([-11.0, 11.0][index % 2], 0.0, -10.0 * (index / 2) as f64);
        (plaster, place, DVec3::new(6.0, 4.0 + (index * 2 % 5) as f64, 6.0))
    });
    let (mut hierarchy, mut root) = (Hierarchy::default(), HierarchyNode::default());
    let lawn = (grass, DVec3::NEG_Y, DVec3::new(400.0, 1.0, 400.0));
    for (id, (mesh, place, size)) in (0..).zip(houses.chain([lawn])) {
        let transform = DAffine3::from_translation(place) * DAffine3::from_scale(size);
        root.objects.push((ObjectId(id), PlacedMesh::new(mesh, transform)));
        hierarchy.objects.push(ObjectInfo::default());
    }
    hierarchy.nodes.push(root);
    writer.finish(&hierarchy)?;
    Ok(World::from_source(file.into_inner())?)
}

/// A figure that faces +Z, with a clip called "Walk".
pub(crate) fn walker() -> Character {
    let leg = |x| Cuboid { centre: Vec3::new(x, 0.45, 0.0), size: Vec3::new(0.18, 0.9, 0.2) };
    let body = Cuboid { centre: Vec3::Y * 1.2, size: Vec3::new(0.5, 0.6, 0.28) };
    let head = Cuboid { centre: Vec3::Y * 1.66, size: Vec3::splat(0.24) };
    let parts = [leg(-0.14), leg(0.14), body, head];
    let mut walker = Character::default();
    (walker.mesh, walker.bones) = (boxes(&parts, [0.8; 3]), parts.len() as u32);
    let bones = (0..walker.mesh.vertices.len() as u16).map(|vertex| vertex / 24);
    walker.influences = bones.filter_map(|bone| Influences::new([(bone, 1.0)])).collect();

    let hip = Affine3A::from_translation(Vec3::Y * 0.9);
    let angles = (0..=16).flat_map(|frame| {
        [0.5, -0.5, 0.0, 0.0].map(|most| most * (frame as f32 / 16.0 * TAU).sin())
    });
    let swung = |angle| BoneMatrix::from(hip * Affine3A::from_rotation_x(angle) * hip.inverse());
    (walker.poses, walker.clips) =
        (angles.map(swung).collect(), vec![Clip::new("Walk", 1.0, 0..17)]);
    let whole = Capsule { ends: [Vec3::Y * 0.3, Vec3::Y * 1.5], radius: 0.25, bones: [2; 2] };
    walker.shadow_proxies = vec![ShadowProxy { error: 0.0, capsules: vec![whole] }];
    walker.bounds = walker.mesh.bounds();
    (walker.bounds.min.z, walker.bounds.max.z) = (-0.6, 0.6);
    walker
}

struct Cuboid {
    centre: Vec3,
    size: Vec3,
}

/// One matt mesh of boxes, with 24 vertices for each.
fn boxes(boxes: &[Cuboid], color: [f32; 3]) -> Mesh {
    let (mut mesh, mut material) = (Mesh::default(), Material::default());
    (mesh.grid_origin, mesh.grid_step) = (Vec3::NEG_ONE, 0.01);
    for &Cuboid { centre, size } in boxes {
        for normal in Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]) {
            let up = Vec3::new(normal.y, normal.z, normal.x);
            let (right, first) = (up.cross(normal), mesh.vertices.len() as u32);
            for corner in [-right - up, right - up, right + up, up - right] {
                let position = centre + (normal + corner) * size / 2.0;
                let cell = ((position - mesh.grid_origin) / mesh.grid_step).round();
                mesh.vertices.push(Vertex::new(cell.as_u16vec3(), normal, [255; 4]));
            }
            mesh.indices.extend([0, 1, 2, 0, 2, 3].map(|corner| first + corner));
        }
    }
    (material.base_color, material.metallic) = (Vec3::from(color).extend(1.0), 0.0);
    let part = Part { material: 0, first_index: 0, index_count: mesh.indices.len() as u32 };
    (mesh.materials, mesh.lods) = (vec![material], vec![Lod { error: 0.0, parts: vec![part] }]);
    mesh
}
