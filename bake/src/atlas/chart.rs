//! Finds the rectangles of texture that a surface shows.

use std::collections::BTreeMap;

use ahash::AHashMap;
use farfield_core::asset::{AlphaMode, Filter, Material};
use glam::{Vec2, Vec3};

use crate::surface::{Appearance, Corner, Finish, MaterialKey, MaterialTable, Surface};

/// A UV island that is at most this many texels across gets vertex colours instead of a chart.
const PAINTED_TEXELS: f32 = 3.0;

/// A rectangle of one material's texture coordinates.
pub(super) struct Chart {
    pub(super) material: Material<usize>,
    pub(super) min: Vec2,
    pub(super) max: Vec2,
    /// The rectangle's size in the world, in metres.
    pub(super) metres: Vec2,
    /// The size of the rectangle in texels of the material's finest texture. A larger chart would
    /// add no detail.
    pub(super) source_texels: Vec2,
}

impl Chart {
    /// Where texture coordinates lie in the rectangle, from 0 to 1.
    pub(super) fn fraction(&self, uv: Vec2) -> Vec2 {
        (uv - self.min) / (self.max - self.min).max(Vec2::splat(f32::MIN_POSITIVE))
    }

    fn of(
        island: &Surface,
        material: Material<usize>,
        set: usize,
        material_table: &MaterialTable,
    ) -> Self {
        let uvs = island.corners.iter().map(|corner| corner.uvs[set]);
        let (min, max) =
            uvs.fold((Vec2::MAX, Vec2::MIN), |(min, max), uv| (min.min(uv), max.max(uv)));
        let (mut stretch, mut uv_area) = (Vec2::ZERO, 0.0);
        for &triangle in &island.triangles {
            let [a, b, c] = triangle.map(|at| &island.corners[at as usize]);
            let [(one, uv_one), (two, uv_two)] =
                [b, c].map(|to| (to.position - a.position, to.uvs[set] - a.uvs[set]));
            stretch += Vec2::new(
                (one * uv_two.y - two * uv_one.y).length(),
                (two * uv_one.x - one * uv_two.x).length(),
            );
            uv_area += uv_one.perp_dot(uv_two).abs();
        }
        // The islands of a palette texture are lines or points, so their stretch is NaN, which
        // `min` replaces.
        let metres = (stretch / uv_area * (max - min)).map(|side| side.min(island.size() * 4.0));
        let read = material
            .textures
            .iter()
            .flatten()
            .filter(|used| usize::from(used.second_uv_set) == set);
        let source_texels = read.fold(Vec2::ZERO, |most, used| {
            let (axes, size) =
                (used.uv_transform.matrix2, material_table.textures[used.texture].size());
            let texels = Vec2::new((axes.x_axis * size).length(), (axes.y_axis * size).length())
                * (max - min);
            // An atlas is filtered linearly, so the edges between sharp texels need a larger chart.
            let is_sharp = |texels| used.sampler.magnify == Filter::Nearest && texels > 1.0;
            most.max(texels.map(|texels| if is_sharp(texels) { f32::INFINITY } else { texels }))
        });
        Self { material, min, max, metres, source_texels }
    }
}

/// Returns the charts for one set of texture coordinates, and the index of each corner's chart.
///
/// If a `texel` size is given, islands that are too small for a chart of their own get vertex
/// colours.
pub(super) fn find(
    surface: &mut Surface,
    material_table: &MaterialTable,
    second_set: bool,
    texel: Option<f32>,
) -> (Vec<Chart>, Vec<usize>) {
    let set = usize::from(second_set);
    let (mut charts, mut chart_of) = (Vec::<Chart>::new(), vec![0; surface.corners.len()]);
    let mut known = BTreeMap::new();
    for triangles in surface.components(&island_ids(surface, set)) {
        let mut island = surface.subset(triangles.iter().copied());
        let own = material_table.material(island.corners[0].material_key);
        let is_tiny = texel.is_some_and(|texel| island.size() <= texel * PAINTED_TEXELS);
        let (material, finish) =
            match own.filter(|own| !is_tiny || own.alpha_mode != AlphaMode::Opaque) {
                Some(own) => (own.clone(), Finish::default()),
                None => paint(&mut island, material_table),
            };
        let chart = Chart::of(&island, material, set, material_table);
        let rectangle: [u32; 4] = bytemuck::cast([chart.min, chart.max]);
        let key = (island.corners[0].material_key, rectangle, bytemuck::bytes_of(&finish).to_vec());
        let place = *known.entry(key).or_insert(charts.len());
        match charts.get_mut(place) {
            Some(shared) => shared.metres = shared.metres.max(chart.metres),
            None => charts.push(chart),
        }
        for (&old, &new) in triangles.as_flattened().iter().zip(island.indices()) {
            (surface.corners[old as usize], chart_of[old as usize]) =
                (island.corners[new as usize], place);
        }
    }
    (charts, chart_of)
}

/// For each corner, the index of the first corner with the same position, material and texture
/// coordinates.
fn island_ids(surface: &Surface, set: usize) -> Vec<u32> {
    let mut firsts = AHashMap::new();
    let id = |((corner, position), at): ((&Corner, u32), u32)| {
        // Painted faces all share one chart, so they need no joining, and each must keep its own
        // finish.
        let position = if corner.material_key.material().is_some() { position } else { at };
        *firsts
            .entry((position, corner.material_key, corner.uvs[set].to_array().map(f32::to_bits)))
            .or_insert(at)
    };
    surface.corners.iter().zip(surface.position_ids()).zip(0..).map(id).collect()
}

/// Moves an island's colour into its corners. Returns the paint's material and its finish, which is
/// rounded so that similar islands share a chart.
fn paint(island: &mut Surface, material_table: &MaterialTable) -> (Material<usize>, Finish) {
    let (mut near, mut all) =
        (vec![Appearance::default(); island.corners.len()], Appearance::default());
    for &triangle in &island.triangles {
        let area = island.area_vector(triangle).length().max(1e-20);
        for (corner, towards) in triangle.into_iter().zip(Vec3::AXES) {
            let look =
                material_table.point_on(island, triangle, towards / 2.0 + 1.0 / 6.0).look() * area;
            near[corner as usize] += look;
            all += look;
        }
    }
    let (material_key, finish): (MaterialKey, _) =
        (all.material_key(), all.mean().finish.rounded(16.0));
    for (corner, near) in island
        .corners
        .iter_mut()
        .zip(near)
        .filter(|(corner, _)| corner.material_key.material().is_some())
    {
        *corner = Corner {
            normal: corner.normal,
            owners: corner.owners,
            on_seam: corner.on_seam,
            ..near.corner(corner.position, material_key)
        };
    }
    (material_key.paint(finish), finish)
}
