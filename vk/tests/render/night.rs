//! A studio with no sun and no sky, in which only the test's own lights shine.

use farfield_core::Camera;
use farfield_core::asset::{Lod, Material, Mesh, Part, Vertex};
use farfield_core::file::World;
use farfield_core::light::{Light, LightingPath};
use glam::{DAffine3, U16Vec3, Vec2, Vec3};

use crate::studio::{Picture, Studio, camera, validated};
use crate::worlds::{Builder, matt};

pub(crate) const PATHS: [LightingPath; 4] =
    [LightingPath::Forward, LightingPath::Deferred, LightingPath::PrePass, LightingPath::VertexLit];
pub(crate) const PIXEL_PATHS: [LightingPath; 3] = [PATHS[0], PATHS[1], PATHS[2]];

pub(crate) const BLACK: [u8; 3] = [0; 3];

pub(crate) fn night(world: World) -> Studio {
    night_on(&validated(), world)
}

pub(crate) fn night_on(options: &farfield_vk::GpuOptions, world: World) -> Studio {
    let mut studio = Studio::empty(options);
    studio.scene.add_world(world, farfield_core::Placement::default()).unwrap();
    let sky = &mut studio.scene.environment;
    [sky.sun_color, sky.zenith_color, sky.horizon_color, sky.ground_color] = [Vec3::ZERO; 4];
    studio
}

/// A level square of 16 m around the origin, with so many cells along each side. Both sets of
/// texture coordinates run along +X and +Z.
pub(crate) fn floor(cells: u16, material: Material) -> Mesh {
    let (mut mesh, side) = (Mesh::default(), u32::from(cells));
    (mesh.grid_origin, mesh.grid_step) = (Vec3::new(-8.0, 0.0, -8.0), 16.0 / f32::from(cells));
    for (x, z) in (0..=cells).flat_map(|z| (0..=cells).map(move |x| (x, z))) {
        let first = mesh.vertices.len() as u32;
        mesh.vertices.push(Vertex::new(U16Vec3::new(x, 0, z), Vec3::Y, [255; 4]));
        mesh.uvs.iter_mut().for_each(|set| set.push(Vec2::new(x.into(), z.into()) / side as f32));
        mesh.tangents.push(Vec3::X.extend(1.0).into());
        if x < cells && z < cells {
            mesh.indices.extend([0, side + 2, 1, 0, side + 1, side + 2].map(|step| first + step));
        }
    }
    let part = Part { material: 0, first_index: 0, index_count: mesh.indices.len() as u32 };
    (mesh.materials, mesh.lods) = (vec![material], vec![Lod { error: 0.0, parts: vec![part] }]);
    mesh
}

pub(crate) fn white_floor(cells: u16) -> Builder {
    Builder::new().with(floor(cells, matt([1.0; 3])), DAffine3::IDENTITY)
}

/// It sees the floor from -7.7 to 7.7 along X, and from -5.7 to 5.7 along Z.
pub(crate) fn overhead() -> Camera {
    camera([0.0, 10.0, 0.0], [0.0; 3])
}

pub(crate) fn lamp(position: [f64; 3], brightness: f32, range: f32) -> Light {
    Light::point(position.into(), Vec3::splat(brightness), range)
}

pub(crate) fn shoot_in(studio: &mut Studio, path: LightingPath, camera: &Camera) -> Picture {
    studio.set(|options| options.path = path);
    let picture = studio.shoot(camera);
    assert_eq!(picture.stats.path, path);
    picture
}

/// How a picture shows light that is below the knee of its tone map.
pub(crate) fn shown(light: Vec3) -> [u8; 3] {
    assert!(light.max_element() <= 0.7);
    let curve = |x: f32| if x <= 0.0031308 { 12.92 * x } else { 1.055 * x.powf(1.0 / 2.4) - 0.055 };
    light.to_array().map(|channel| (curve(channel) * 255.0).round() as u8)
}

/// The channels that are clearly lit.
pub(crate) fn lit_channels(pixel: [u8; 3]) -> [bool; 3] {
    pixel.map(|channel| channel > 40)
}
