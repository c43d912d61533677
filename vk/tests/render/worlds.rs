//! Worlds made of boxes.

use std::io::Cursor;
use std::sync::{Arc, Mutex};

use farfield_core::asset::*;
use farfield_core::file::*;
use farfield_core::{AssetId, ObjectId};
use glam::{DAffine3, DVec3, Vec2, Vec3};

pub(crate) fn matt(color: [f32; 3]) -> Material {
    let mut material = Material::default();
    (material.base_color, material.metallic) = (Vec3::from(color).extend(1.0), 0.0);
    material
}

pub(crate) fn unlit(color: [f32; 3]) -> Material {
    let mut material = matt(color);
    material.unlit = true;
    material
}

/// A cube of side 1 around the origin. On its +Z face, U runs along +X and V along -Y.
pub(crate) fn cube(material: Material) -> Mesh {
    let mut mesh = Mesh::default();
    (mesh.grid_origin, mesh.grid_step) = (Vec3::splat(-0.5), 1.0);
    for normal in [Vec3::Z, Vec3::NEG_Z, Vec3::X, Vec3::NEG_X, Vec3::Y, Vec3::NEG_Y] {
        let up = if normal.y == 0.0 { Vec3::Y } else { Vec3::NEG_Z };
        let (right, first) = (up.cross(normal), mesh.vertices.len() as u32);
        for uv in [Vec2::ZERO, Vec2::Y, Vec2::ONE, Vec2::X] {
            let corner = normal * 0.5 + right * (uv.x - 0.5) + up * (0.5 - uv.y) + 0.5;
            mesh.vertices.push(Vertex::new(corner.as_u16vec3(), normal, [255; 4]));
            mesh.uvs[0].push(uv);
            mesh.tangents.push(right.extend(1.0).into());
        }
        mesh.indices.extend([0, 1, 2, 0, 2, 3].map(|corner| first + corner));
    }
    mesh.materials = vec![material];
    mesh.lods = vec![Lod {
        error: 0.0,
        parts: vec![Part { material: 0, first_index: 0, index_count: 36 }],
    }];
    mesh
}

/// The transform that makes the cube a box of this size around this point.
pub(crate) fn boxed(centre: [f64; 3], size: [f64; 3]) -> DAffine3 {
    DAffine3::from_translation(centre.into()) * DAffine3::from_scale(size.into())
}

/// A square sRGB texture with one mipmap.
pub(crate) fn texture(side: u32, texel: impl Fn(u32, u32) -> [u8; 4]) -> Texture {
    let shape = TextureShape {
        format: TextureFormat::Rgba8,
        srgb: true,
        width: side,
        height: side,
        mips: 1,
    };
    Texture { shape, texels: (0..side * side).flat_map(|at| texel(at % side, at / side)).collect() }
}

/// A file in memory that stays within reach while a writer has it.
#[derive(Clone, Default)]
struct Shared(Arc<Mutex<Cursor<Vec<u8>>>>);

impl std::io::Write for Shared {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

impl std::io::Seek for Shared {
    fn seek(&mut self, to: std::io::SeekFrom) -> std::io::Result<u64> {
        self.0.lock().unwrap().seek(to)
    }
}

pub(crate) struct Builder {
    file: Shared,
    writer: WorldWriter<Shared>,
    hierarchy: Hierarchy,
}

impl Builder {
    pub(crate) fn new() -> Self {
        let (file, mut hierarchy) = (Shared::default(), Hierarchy::default());
        hierarchy.nodes.push(HierarchyNode::default());
        Self { writer: WorldWriter::new(file.clone()).unwrap(), file, hierarchy }
    }

    pub(crate) fn asset(&mut self, asset: Asset) -> AssetId {
        self.writer.add(PackedAsset::new(&asset).unwrap(), Role::Source).unwrap()
    }

    pub(crate) fn mesh(&mut self, mesh: Mesh) -> AssetId {
        self.asset(Asset::Mesh(mesh))
    }

    /// The material with a texture in one slot, magnified as sharp squares.
    pub(crate) fn textured(
        &mut self,
        mut material: Material,
        slot: TextureSlot,
        texture: Texture,
    ) -> Material {
        let mut used = TextureUse::new(self.asset(Asset::Texture(texture)));
        (used.sampler.wrap, used.sampler.magnify) = ([Wrap::Clamp; 2], Filter::Nearest);
        material.set_texture(slot, used);
        material
    }

    pub(crate) fn place(&mut self, node: usize, placed: PlacedMesh) {
        let id = ObjectId(self.hierarchy.objects.len() as u32);
        self.hierarchy.objects.push(ObjectInfo::default());
        self.hierarchy.nodes[node].objects.push((id, placed));
    }

    /// Gives the root an object.
    pub(crate) fn with(mut self, mesh: Mesh, transform: DAffine3) -> Self {
        let mesh = self.mesh(mesh);
        self.place(0, PlacedMesh::new(mesh, transform));
        self
    }

    pub(crate) fn light(mut self, light: farfield_core::light::Light) -> Self {
        self.writer.add_light(light).unwrap();
        self
    }

    pub(crate) fn node(&mut self, parent: usize, proxy: PlacedMesh, error: f32) -> usize {
        let (mut node, index) = (HierarchyNode::default(), self.hierarchy.nodes.len());
        (node.proxy, node.error) = (Some(proxy), error);
        self.hierarchy.nodes.push(node);
        self.hierarchy.nodes[parent].children.push(index);
        index
    }

    pub(crate) fn finish(self) -> World {
        self.writer.finish(&self.hierarchy).unwrap();
        World::from_source(self.file.0.lock().unwrap().get_ref().clone()).unwrap()
    }
}

pub(crate) const TILE_METRES: f64 = 10.0;
pub(crate) const PROXY_COLOR: [f32; 3] = [0.0, 0.0, 0.5];

/// Square tiles that cover the ground around the origin, in a quadtree of `levels` with blue
/// proxies. `material` gives the one at a tile's centre.
pub(crate) fn tiles(
    levels: u32,
    mut material: impl FnMut(&mut Builder, DVec3) -> Material,
) -> World {
    let mut world = Builder::new();

    let slab = |centre: DVec3, side| boxed((centre - DVec3::Y * 0.5).into(), [side, 1.0, side]);
    let mut open = vec![(0, DVec3::ZERO, TILE_METRES * f64::from(1 << levels))];
    while let Some((node, centre, side)) = open.pop() {
        if side == TILE_METRES {
            let material = material(&mut world, centre);
            let mesh = world.mesh(cube(material));
            world.place(node, PlacedMesh::new(mesh, slab(centre, side)));
            continue;
        }
        for [x, z] in [[-1.0, -1.0], [-1.0, 1.0], [1.0, -1.0], [1.0, 1.0]] {
            let (centre, side) = (centre + DVec3::new(x, 0.0, z) * side / 4.0, side / 2.0);
            // Unlit surfaces ignore roughness, so the proxies differ and look alike.
            let mut blue = unlit(PROXY_COLOR);
            blue.roughness = world.hierarchy.nodes.len() as f32;
            let proxy = world.mesh(cube(blue));
            let child =
                world.node(node, PlacedMesh::new(proxy, slab(centre, side)), side as f32 / 30.0);
            open.push((child, centre, side));
        }
    }
    world.finish()
}

/// The box of each object in [`terrace`].
pub(crate) fn house(index: u32) -> DAffine3 {
    boxed([f64::from(index) * 2.0 - 3.0, 0.5, 0.0], [1.0; 3])
}

/// Four red houses in a row along X, objects 0 to 3, under a blue proxy with an error of `error`
/// in which the last two share their triangles. Object 4 is a white floor.
pub(crate) fn terrace(error: f32) -> World {
    let (mut world, mut proxy) = (Builder::new(), cube(matt([0.0, 0.0, 1.0])));
    let one = proxy.clone();
    (proxy.vertices, proxy.indices, proxy.uvs[0], proxy.tangents) = Default::default();
    for (index, owners) in (0..).zip([[0; 4], [1; 4], [2, 3, 2, 2]]) {
        let width = if index == 2 { 3 } else { 1 };
        proxy.indices.extend(one.indices.iter().map(|at| at + 24 * index));
        proxy.vertices.extend(one.vertices.iter().map(|vertex| {
            let cell = vertex.cell().with_x(vertex.cell().x * width + 2 * index as u16);
            Vertex::new(cell, vertex.normal(), [255; 4])
        }));
        proxy.owner_indices.extend([index; 24]);
        proxy.owners.push(owners.map(ObjectId));
    }
    proxy.lods[0].parts[0].index_count *= 3;
    let [proxy, red, white] =
        [proxy, cube(matt([1.0, 0.0, 0.0])), cube(matt([1.0; 3]))].map(|mesh| world.mesh(mesh));
    let node = world.node(0, PlacedMesh::new(proxy, house(0)), error);
    (0..4).for_each(|index| world.place(node, PlacedMesh::new(red, house(index))));
    world.place(0, PlacedMesh::new(white, boxed([0.0, -0.5, 0.0], [40.0, 1.0, 40.0])));
    world.finish()
}

/// Errors for a [`terrace`] whose proxy is drawn from 8 m, and for one whose houses are.
pub(crate) const AS_PROXY: f32 = 0.01;
pub(crate) const AS_OBJECTS: f32 = 1.0;
