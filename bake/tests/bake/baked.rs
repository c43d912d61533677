//! A baked world in memory, and plain geometry to judge it by.

use std::collections::BTreeMap;

use farfield_bake::{BakeOptions, BakeReport, Scene, bake};
use farfield_core::AssetId;
use farfield_core::asset::{
    Asset, Instance, InstanceList, Material, Mesh, Texture, TextureArray, TextureFormat,
    TextureSlot,
};
use farfield_core::file::World;
use farfield_jobs::Jobs;
use glam::{DAffine3, DVec3, Vec2, Vec3, Vec4};

pub(crate) struct Baked {
    pub(crate) report: BakeReport,
    pub(crate) meshes: BTreeMap<AssetId, Mesh>,
    pub(crate) textures: BTreeMap<AssetId, Texture>,
    pub(crate) arrays: BTreeMap<AssetId, TextureArray>,
    /// The root's comes first.
    pub(crate) lists: Vec<InstanceList>,
    pub(crate) lights: Vec<farfield_core::light::Light>,
    pub(crate) file: Vec<u8>,
}

/// A triangle in the world, with counter-clockwise front.
pub(crate) struct Triangle<'a> {
    pub(crate) points: [DVec3; 3],
    /// Of its LOD.
    pub(crate) error: f64,
    pub(crate) mesh: &'a Mesh,
    pub(crate) corners: [usize; 3],
    pub(crate) material: &'a Material,
}

impl Baked {
    pub(crate) fn new(scene: &Scene, options: &BakeOptions) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("test.ffworld");
        let report = bake(scene, options, &Jobs::new(2), &path, |_| {}).unwrap();
        let (mut meshes, mut textures, mut lists) = (BTreeMap::new(), BTreeMap::new(), Vec::new());
        let mut arrays = BTreeMap::new();
        let keep = |id, asset| match asset {
            Asset::Mesh(mesh) => _ = meshes.insert(id, mesh),
            Asset::Texture(texture) => _ = textures.insert(id, texture),
            Asset::Instances(list) => lists.push(list),
            Asset::TextureArray(array) => _ = arrays.insert(id, array),
            _ => unreachable!(),
        };
        let world = World::open(&path).unwrap();
        world.read_assets(keep).unwrap();
        Self {
            report,
            meshes,
            textures,
            arrays,
            lists,
            lights: world.lights().into(),
            file: std::fs::read(path).unwrap(),
        }
    }

    /// The first object's mesh.
    pub(crate) fn source(&self) -> &Mesh {
        &self.meshes
            [&self.lists.iter().flat_map(InstanceList::objects).next().unwrap().mesh().unwrap()]
    }

    /// The lists of the nodes, but for a root that holds the whole world's proxy.
    fn lists_of_parts(&self) -> &[InstanceList] {
        &self.lists[usize::from(!self.report.whole_world.is_empty())..]
    }

    /// Each LOD of the whole world's proxy.
    pub(crate) fn whole_world(&self) -> Vec<Vec<Triangle<'_>>> {
        let (root, lods) = (&self.lists[0], self.report.whole_world.len());
        assert!(lods > 0 && root.proxies().len() == 1, "{:?}", self.report);
        (0..lods).map(|lod| self.triangles(root, &root.proxies()[0], lod)).collect()
    }

    /// What the highest nodes beneath the whole world's show while they are closed.
    pub(crate) fn coarsest(&self) -> Vec<Triangle<'_>> {
        let root = &self.lists_of_parts()[0];
        assert!(root.objects().is_empty(), "{} objects have no proxy", root.objects().len());
        root.proxies().iter().flat_map(|proxy| self.triangles(root, proxy, 0)).collect()
    }

    /// Each proxy but the whole world's.
    pub(crate) fn proxies(&self) -> Vec<Vec<Triangle<'_>>> {
        let of = |list| {
            InstanceList::proxies(list).iter().map(move |proxy| self.triangles(list, proxy, 0))
        };
        self.lists_of_parts().iter().flat_map(of).collect()
    }

    /// Each object, or piece of one, at a LOD or else its last.
    pub(crate) fn objects(&self, lod: usize) -> Vec<Vec<Triangle<'_>>> {
        let of = |list| {
            InstanceList::objects(list).iter().map(move |object| self.triangles(list, object, lod))
        };
        self.lists.iter().flat_map(of).collect()
    }

    fn triangles(&self, list: &InstanceList, instance: &Instance, lod: usize) -> Vec<Triangle<'_>> {
        let Some(mesh) = instance.mesh().map(|id| &self.meshes[&id]) else { return Vec::new() };
        let place =
            DAffine3::from_translation(list.origin) * instance.origin_from_mesh().as_daffine3();
        let (lod, mut triangles) = (&mesh.lods[lod.min(mesh.lods.len() - 1)], Vec::new());
        for part in &lod.parts {
            for &[a, b, c] in
                mesh.indices[part.first_index as usize..][..part.index_count as usize].as_chunks().0
            {
                let corners = if place.matrix3.determinant() < 0.0 { [a, c, b] } else { [a, b, c] }
                    .map(|at| at as usize);
                let points = corners
                    .map(|at| place.transform_point3(mesh.position(&mesh.vertices[at]).as_dvec3()));
                triangles.push(Triangle {
                    points,
                    error: lod.error.into(),
                    mesh,
                    corners,
                    material: &mesh.materials[part.material as usize],
                });
            }
        }
        triangles
    }

    /// An uncompressed texture's nearest texel at a point of a triangle, as linear numbers.
    pub(crate) fn texel(
        &self,
        triangle: &Triangle,
        shares: Vec3,
        slot: TextureSlot,
        mip: u32,
    ) -> Vec4 {
        let Some(used) = triangle.material.texture(slot) else { return Vec4::ONE };
        let uvs = triangle.corners.map(|at| triangle.mesh.uvs[usize::from(used.second_uv_set)][at]);
        let uv = uvs[0] * shares.x + uvs[1] * shares.y + uvs[2] * shares.z;
        let texture = &self.textures[&used.texture];
        let size = Vec2::from(texture.shape.mip_size(mip).map(|side| side as f32));
        let at = (uv.fract_gl() * size).floor();
        decode(mip_texels(texture, mip)[(at.y * size.x + at.x) as usize], texture.shape.srgb)
    }

    /// Linear, with factor, vertex colour and texture multiplied.
    pub(crate) fn color(&self, triangle: &Triangle, shares: Vec3) -> Vec4 {
        let [a, b, c] = triangle.corners.map(|at| decode(triangle.mesh.vertices[at].color(), true));
        (a * shares.x + b * shares.y + c * shares.z)
            * triangle.material.base_color
            * self.texel(triangle, shares, TextureSlot::BaseColor, 0)
    }
}

pub(crate) fn mip_texels(texture: &Texture, mip: u32) -> &[[u8; 4]] {
    assert_eq!(texture.shape.format, TextureFormat::Rgba8);
    let start: u64 = (0..mip).map(|finer| texture.shape.mip_bytes(finer)).sum();
    texture.texels[start as usize..][..texture.shape.mip_bytes(mip) as usize].as_chunks().0
}

pub(crate) fn decode(texel: [u8; 4], srgb: bool) -> Vec4 {
    let numbers = Vec4::from(texel.map(f32::from)) / 255.0;
    let linear = |x: f32| if x <= 0.04045 { x / 12.92 } else { ((x + 0.055) / 1.055).powf(2.4) };
    if srgb { numbers.map(linear).with_w(numbers.w) } else { numbers }
}

impl Triangle<'_> {
    /// Points out of the front, and is as long as the area.
    pub(crate) fn area(&self) -> DVec3 {
        let [a, b, c] = self.points;
        (b - a).cross(c - a) / 2.0
    }

    pub(crate) fn centre(&self) -> DVec3 {
        self.at(Vec3::splat(1.0 / 3.0))
    }

    pub(crate) fn at(&self, shares: Vec3) -> DVec3 {
        let [a, b, c] = self.points;
        a + (b - a) * f64::from(shares.y) + (c - a) * f64::from(shares.z)
    }

    /// Whether a line along `direction` through a point passes its front.
    pub(crate) fn stops(&self, point: DVec3, direction: DVec3) -> bool {
        let [a, b, c] = self.points.map(|corner| corner - point);
        let turns = [a.cross(b), b.cross(c), c.cross(a)].map(|turn| turn.dot(direction));
        self.area().dot(direction) < 0.0 && turns.iter().all(|&turn| turn <= 0.0)
    }

    pub(crate) fn distance_to(&self, point: DVec3) -> f64 {
        let ([a, b, c], normal) = (self.points, self.area().normalize_or_zero());
        let edges = [(a, b), (b, c), (c, a)];
        let to_edge = |(from, to): (DVec3, DVec3)| {
            let along = (point - from).dot(to - from) / to.distance_squared(from).max(1e-30);
            point.distance(from.lerp(to, along.clamp(0.0, 1.0)))
        };
        let above =
            edges.iter().all(|&(from, to)| (to - from).cross(point - from).dot(normal) > 0.0);
        if above {
            (point - a).dot(normal).abs()
        } else {
            edges.map(to_edge).into_iter().fold(f64::MAX, f64::min)
        }
    }
}

/// The edges that only one triangle has, seen from its side.
pub(crate) fn border(triangles: &[Triangle]) -> Vec<[DVec3; 2]> {
    let key = |edge: [DVec3; 2]| edge.map(|point| point.to_array().map(f64::to_bits));
    let edges = triangles
        .iter()
        .flat_map(|Triangle { points: [a, b, c], .. }| [[*a, *b], [*b, *c], [*c, *a]]);
    let all = std::collections::BTreeSet::from_iter(edges.clone().map(key));
    edges.filter(|&[a, b]| !all.contains(&key([b, a]))).collect()
}

/// Checks that each piece, LOD and proxy of a square of ground has, within the square, only border
/// edges that the finest pieces have too. Then any of them fit together.
pub(crate) fn assert_no_cracks(baked: &Baked, half_side: f64) {
    let inside =
        |edge: &[DVec3; 2]| edge.iter().any(|end| end.x.abs().max(end.z.abs()) < half_side * 0.999);
    let finest =
        Vec::from_iter(baked.objects(0).iter().flat_map(|piece| border(piece)).filter(inside));
    let is_finest = |[a, b]: [DVec3; 2]| {
        finest.iter().any(|[c, d]| a.distance(*c).max(b.distance(*d)) < half_side * 5e-4)
    };
    assert!(finest.len() > 50 && finest.iter().all(|&[a, b]| is_finest([b, a])));
    assert!(baked.report.levels.len() >= 2, "{:?}", baked.report);
    for surface in [1, 3, 7].into_iter().flat_map(|lod| baked.objects(lod)).chain(baked.proxies()) {
        for edge in border(&surface).into_iter().filter(inside) {
            assert!(is_finest(edge), "{edge:?} is open at an error of {}", surface[0].error);
        }
    }
}
