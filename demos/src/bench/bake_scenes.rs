//! Generated scenes in which no mesh is placed twice, so that a bake's time follows their triangles.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use farfield_bake::{Image, InputError, MaterialId, Object, Primitive, Scene, SourceMesh};
use farfield_core::asset::{Material, TextureSlot, TextureUse};
use farfield_core::glam::{DAffine3, DQuat, DVec3, IVec2, Vec2, Vec3, Vec4};
use fastrand::Rng;

/// The storeys of the plant that [`parts`] fills.
const STOREYS: u32 = 4;

/// The metres between neighbouring parts.
const PART_SPACING: f64 = 2.5;

/// The metres between neighbouring vertices of a scan.
const SCAN_SPACING: f32 = 0.05;

/// A scene, and a copy of each of its meshes.
#[derive(Default)]
pub(super) struct Generated {
    pub(super) scene: Scene,
    pub(super) meshes: Vec<Primitive>,
}

impl Generated {
    fn place(&mut self, mesh: Primitive, world_from_mesh: DAffine3) -> Result<(), InputError> {
        let id = self.scene.add_mesh(SourceMesh::new("", vec![mesh.clone()]))?;
        self.meshes.push(mesh);
        self.scene.add_object(Object::new(id, world_from_mesh)).map(drop)
    }

    fn paint(&mut self, color: Vec3) -> Result<MaterialId, InputError> {
        let mut material = Material::default();
        (material.base_color, material.metallic) = (color.extend(1.0), 0.0);
        self.scene.add_material(material)
    }
}

/// A plant as CAD programs export it: small parts in a few colours, each with a mesh of its own.
pub(super) fn parts(count: u32) -> Result<Generated, InputError> {
    let (mut plant, mut rng) = (Generated::default(), Rng::with_seed(1));
    let colors = [[0.5, 0.5, 0.5], [0.7, 0.1, 0.05], [0.05, 0.2, 0.6], [0.8, 0.6, 0.05]];
    let paints = colors.map(|color| plant.paint(color.into()));
    let paints = paints.into_iter().collect::<Result<Vec<_>, _>>()?;
    let per_row = (count / STOREYS).isqrt().max(1);
    for index in 0..count {
        let plot = index / STOREYS;
        let cell = [plot % per_row, index % STOREYS, plot / per_row].map(f64::from);
        let place = DVec3::from(cell) + DVec3::new(rng.f64(), rng.f64(), rng.f64()) * 0.4;
        let turn = DQuat::from_axis_angle(DVec3::AXES[rng.usize(..3)], FRAC_PI_2.into());
        let paint = paints[rng.usize(..paints.len())];
        let mesh = part(&mut rng, paint);
        plant.place(mesh, DAffine3::from_rotation_translation(turn, place * PART_SPACING))?;
    }
    Ok(plant)
}

/// A pipe, a reducer, a beam or a gear of random proportions. It has 48 triangles and hard edges,
/// and is up to 2 m long.
pub(super) fn part(rng: &mut Rng, material: MaterialId) -> Primitive {
    const SIDES: u32 = 12;
    let (kind, radius, length) = (rng.u8(..4), 0.1 + rng.f32() * 0.4, 0.4 + rng.f32() * 1.6);
    let (is_round, narrow) = (kind < 2, 0.3 + rng.f32() * 0.4);
    let outline = |side: u32| match kind {
        // A cross of two bars.
        2 => {
            let corners = [Vec2::new(1.0, -narrow), Vec2::new(1.0, narrow), Vec2::splat(narrow)];
            Vec2::from_angle((side % SIDES / 3) as f32 * FRAC_PI_2)
                .rotate(corners[side as usize % 3])
        }
        _ => {
            let reach = if kind == 3 && side % 2 == 1 { 0.4 + narrow / 2.0 } else { 1.0 };
            Vec2::from_angle((side % SIDES) as f32 / SIDES as f32 * TAU) * reach
        }
    };
    let radii = [radius, if kind == 1 { radius * narrow } else { radius }];
    let point = |at: Vec2, end: usize| (at * radii[end]).extend((end as f32 - 0.5) * length);
    let mut mesh = Primitive::new(Vec::new(), Vec::new(), material);
    for side in 0..SIDES {
        let [from, to] = [side, side + 1].map(outline);
        let wall = [(from, 0), (to, 0), (to, 1), (from, 1)];
        let [a, b, c, d] = wall.map(|(at, end)| point(at, end));
        let flat = (b - a).cross(d - a).normalize();
        let round = |at: Vec2| (at * length).extend(radii[0] - radii[1]).normalize();
        let first = mesh.positions.len() as u32;
        mesh.positions.extend([a, b, c, d, point(Vec2::ZERO, 0), b, a, point(Vec2::ZERO, 1), d, c]);
        mesh.normals.extend(wall.map(|(at, _)| if is_round { round(at) } else { flat }));
        mesh.normals.extend([[Vec3::NEG_Z; 3], [Vec3::Z; 3]].as_flattened());
        mesh.indices.extend([0, 1, 2, 0, 2, 3, 4, 5, 6, 7, 8, 9].map(|at| first + at));
    }
    mesh
}

/// One mesh of about so many triangles, as a scanner gives it.
pub(super) fn scan(triangles: u32) -> Result<Generated, InputError> {
    let mut site = Generated::default();
    let white = site.paint(Vec3::ONE)?;
    site.place(scan_patch(IVec2::ZERO, (triangles / 2).isqrt().max(1), white), DAffine3::IDENTITY)?;
    Ok(site)
}

/// A square of rocky ground that is rough at every scale, with colours in its vertices. It has
/// `side` cells of two triangles along each side, and starts at cell `first` of an endless site.
pub(super) fn scan_patch(first: IVec2, side: u32, material: MaterialId) -> Primitive {
    let height = |cell: IVec2| {
        let octave = |octave: i32| {
            let cells = 3.0_f32.powi(octave);
            (noise(cell.as_vec2() / cells + 17.0 * octave as f32) - 0.5) * cells.powf(1.15)
        };
        (0..6).map(octave).sum::<f32>() * SCAN_SPACING * 0.25
    };
    let cells = |margin: i32| {
        let along = -margin..=side as i32 + margin;
        along.clone().flat_map(move |y| along.clone().map(move |x| IVec2::new(x, y)))
    };
    let heights = Vec::from_iter(cells(1).map(|cell| height(first + cell)));
    let height =
        |cell: IVec2| heights[(cell.y + 1) as usize * (side as usize + 3) + (cell.x + 1) as usize];
    let mut mesh = Primitive::new(Vec::new(), Vec::new(), material);
    for cell in cells(0) {
        let at = (first + cell).as_vec2();
        let [x, z] = [IVec2::X, IVec2::Y].map(|step| height(cell - step) - height(cell + step));
        let moss = ((noise(at / 90.0) + noise(at / 11.0) * 0.3 - 0.65) * 6.0).clamp(0.0, 1.0);
        let color = Vec3::new(0.42, 0.36, 0.3).lerp(Vec3::new(0.12, 0.22, 0.07), moss);
        if cell.max_element() < side as i32 {
            let (first, row) = (mesh.positions.len() as u32, side + 1);
            mesh.indices.extend([0, row, row + 1, 0, row + 1, 1].map(|step| first + step));
        }
        mesh.positions.push(Vec3::new(at.x * SCAN_SPACING, height(cell), at.y * SCAN_SPACING));
        mesh.normals.push(Vec3::new(x, 2.0 * SCAN_SPACING, z).normalize());
        mesh.colors.push(Vec4::from((color * (0.85 + 0.3 * noise(at / 2.0)), 1.0)));
    }
    mesh
}

/// Value noise from 0 to 1, with features one unit wide.
fn noise(point: Vec2) -> f32 {
    let (cell, within) = (point.floor().as_ivec2(), point.fract_gl());
    let blend = within * within * (3.0 - 2.0 * within);
    let value = |x: i32, y: i32| {
        let seed = u64::from((cell.x + x) as u32) << 32 | u64::from((cell.y + y) as u32);
        Rng::with_seed(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15)).f32()
    };
    let row = |y: i32| value(0, y) * (1.0 - blend.x) + value(1, y) * blend.x;
    row(0) * (1.0 - blend.y) + row(1) * blend.y
}

/// A field of boulders, no two of which share a mesh or a texture.
pub(super) fn boulders(count: u32, texture_side: u32) -> Result<Generated, InputError> {
    let (mut field, mut rng, per_row) = (Generated::default(), Rng::with_seed(1), count.isqrt());
    for index in 0..count {
        let mut material = Material::default();
        material.metallic = 0.0;
        material.set_texture(
            TextureSlot::BaseColor,
            TextureUse::new(field.scene.add_image(mottled(&mut rng, texture_side)?)),
        );
        let material = field.scene.add_material(material)?;
        let place = DVec3::new((index % per_row).into(), 0.0, (index / per_row).into()) * 12.0;
        field.place(boulder(&mut rng, material), DAffine3::from_translation(place))?;
    }
    Ok(field)
}

pub(super) fn boulder(rng: &mut Rng, material: MaterialId) -> Primitive {
    const SIDE: u32 = 24;
    let waves = [(); 4].map(|()| Vec3::new(rng.f32(), rng.f32(), rng.f32()) * 8.0 - 4.0);
    let mut mesh = Primitive::new(Vec::new(), Vec::new(), material);
    for (x, y) in (0..=SIDE).flat_map(|y| (0..=SIDE).map(move |x| (x, y))) {
        let uv = Vec2::new(x as f32, y as f32) / SIDE as f32;
        let around = Vec2::from_angle(uv.x.fract() * TAU) * (uv.y.fract() * PI).sin();
        let normal = Vec3::new(around.x, (uv.y * PI).cos(), around.y);
        let radius = 4.0 + waves.iter().map(|wave| wave.dot(normal).sin() * 0.3).sum::<f32>();
        mesh.positions.push(normal * radius);
        mesh.normals.push(normal);
        mesh.uvs[0].push(uv);
        if x < SIDE && y < SIDE {
            mesh.indices.extend(
                [0, 1, SIDE + 2, 0, SIDE + 2, SIDE + 1].map(|step| y * (SIDE + 1) + x + step),
            );
        }
    }
    mesh
}

/// A square image of one tint, with waves and grain.
pub(super) fn mottled(rng: &mut Rng, side: u32) -> Result<Image, InputError> {
    let (tint, phase) = ([(); 3].map(|()| rng.u8(60..160)), rng.f32() * TAU);
    let texel = |at: u32| {
        let [u, v] = [at % side, at / side].map(|along| along as f32 / side as f32 * TAU);
        let shade = ((u * 3.0 + phase).sin() * (v * 2.0).cos() * 35.0 + 35.0) as u8 + rng.u8(..16);
        [tint[0] + shade, tint[1] + shade, tint[2] + shade, 255]
    };
    Image::new(side, side, (0..side * side).map(texel).collect())
}
