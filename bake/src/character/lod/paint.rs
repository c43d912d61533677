//! Colour in the vertices in place of materials, so that a far unit is one part with no texture.

use farfield_core::asset::{AlphaMode, Material};
use glam::{Mat3, Vec3, Vec4};

use crate::character::body::{SkinnedCorner, SkinnedSurface};
use crate::character::silhouette::{Fragment, View};
use crate::scene::normal_matrix;
use crate::surface::{Appearance, Corner, Finish, MaterialKey, MaterialTable};

/// The number of rounds that correct the corners by their remaining error. More would sharpen
/// colours into halos.
const COLOR_ROUNDS: usize = 3;
const NORMAL_ROUNDS: usize = 6;

/// The mean normal of the visible half of a sphere, in view space. It stands in where the source
/// covers no pixel.
const MEAN_NORMAL: Vec3 = Vec3::new(0.0, 0.0, 2.0 / 3.0);

/// If a character's mean opacity is less than this, its paint is alpha-blended.
const SOLID_OPACITY: f32 = 0.8;

/// The mean appearance of a character over all views, from which its painted levels get their
/// material.
#[derive(Clone, Copy)]
pub(in crate::character) struct Paint {
    look: Appearance,
    opacity: f32,
    /// The part of the mean colour that takes a unit's tint, unless all of it does.
    tinted_color: Option<Vec3>,
}

impl Paint {
    /// Roughness and metalness are rounded to so many steps.
    pub(in crate::character) const FINISH_STEPS: f32 = 64.0;

    pub(in crate::character) fn new(views: &[View]) -> Self {
        let (mut sum, mut clear, mut tinted) = (Appearance::default(), 0.0, Vec3::ZERO);
        for seen in views.iter().flat_map(|view| view.source.fragments()) {
            sum += seen.look;
            clear += 1.0 - seen.opacity;
            tinted += seen.look.color * seen.tinted;
        }
        let is_wholly_tinted = views.iter().all(|view| view.source.is_wholly_tinted());
        let tinted_color = (!is_wholly_tinted).then(|| tinted / sum.weight.max(1.0));
        Self { look: sum.mean(), opacity: 1.0 - clear / sum.weight.max(1.0), tinted_color }
    }

    /// A key that is the same for paints which can share a material. Their colours and finishes may
    /// differ, since vertices hold those.
    pub(in crate::character) fn kind(self) -> MaterialKey {
        let finish = Finish { emission: Vec3::ZERO, metallic: 0.0, ..self.look.finish };
        let key = Appearance { finish, ..self.look }.material_key();
        if self.opacity < SOLID_OPACITY { key.see_through() } else { key }
    }

    pub(in crate::character) fn material(self) -> Material {
        let mut material =
            self.look.material_key().paint(self.look.finish.rounded(Self::FINISH_STEPS));
        if self.opacity < SOLID_OPACITY {
            (material.alpha_mode, material.base_color.w) = (AlphaMode::Blend, self.opacity);
        }
        material
    }

    /// Returns the body welded across all attribute seams, with the mean appearance around each
    /// vertex as its colour.
    pub(super) fn without_materials(
        self,
        body: &SkinnedSurface,
        material_table: &MaterialTable,
    ) -> SkinnedSurface {
        let ids = body.weld_ids();
        let mut sums = vec![Appearance::default(); ids.len()];
        let mut untinted_colors = vec![Vec3::ZERO; ids.len()];
        for &triangle in &body.surface.triangles {
            let area = body.surface.area_vector(triangle).length();
            for (corner, axis) in triangle.into_iter().zip(Vec3::AXES) {
                let (id, near_corner) = (ids[corner as usize] as usize, axis / 2.0 + 1.0 / 6.0);
                let look =
                    material_table.point_on(&body.surface, triangle, near_corner).look() * area;
                sums[id] += look;
                untinted_colors[id] +=
                    look.color * (1.0 - body.tinted_at(triangle, near_corner, material_table));
            }
        }
        SkinnedSurface::from_corners(body.surface.indices().iter().map(|&corner| {
            let id = ids[corner as usize] as usize;
            let corner =
                sums[id].corner(body.surface.corners[id].position, self.look.material_key());
            SkinnedCorner {
                corner: Corner { finish: self.look.finish, ..corner },
                deformation: body.deformations[id],
                tinted: 1.0 - share_of(untinted_colors[id], sums[id].color),
            }
        }))
    }

    /// Gives every corner of an uncoloured shape the character's mean colour.
    pub(super) fn fill_with_mean_color(self, body: &mut SkinnedSurface) {
        for corner in &mut body.surface.corners {
            let normal = corner.normal;
            *corner = Appearance { normal, ..self.look }
                .corner(corner.position, self.look.material_key());
        }
        body.tinted.fill(self.tinted_color.map_or(Vec3::ONE, |it| share_of(it, self.look.color)));
    }

    /// Gives each corner the colour, finish, tint and normal that the source has in the pixels around it.
    pub(super) fn apply(
        self,
        body: &mut SkinnedSurface,
        views: &[View],
        material_table: &MaterialTable,
    ) {
        let mut shown = vec![0.0; body.tinted.len()];
        let mut samples = |view: &View| {
            let pairs = view.draw(body, material_table).pixels.into_iter().zip(&view.source.pixels);
            Vec::from_iter(pairs.filter_map(|(own, source)| {
                let Fragment { triangle, barycentrics, .. } = own?;
                let corners = [0, 1, 2].map(|at| (triangle[at] as usize, barycentrics[at]));
                corners.iter().for_each(|&(corner, share)| shown[corner] += share);
                let normal = source.map_or(MEAN_NORMAL, |source| source.look.normal);
                let shade = source
                    .map(|it| Shade { look: it.look, tinted_color: it.look.color * it.tinted });
                Some(Sample { corners, shade, normal })
            }))
        };
        let samples = Vec::from_iter(views.iter().map(&mut samples));
        (0..NORMAL_ROUNDS).for_each(|_| correct_normals(body, views, &samples));
        // Values are scaled to the source's mean, so that parts which the shape leaves out, such as
        // a sword, still tint a far crowd.
        let mean =
            Shade { look: self.look, tinted_color: self.tinted_color.unwrap_or(self.look.color) };
        let fitted = |value: fn(Shade) -> Vec3, start: &dyn Fn(usize) -> Vec3, most: f32| {
            let mut values = Vec::from_iter((0..shown.len()).map(start));
            (0..COLOR_ROUNDS).for_each(|_| correct(&mut values, &samples, value, most));
            let sum: Vec3 = values.iter().zip(&shown).map(|(value, shown)| value * shown).sum();
            let gain = (value(mean) * shown.iter().sum::<f32>() + 1e-3) / (sum + 1e-3);
            Vec::from_iter(values.into_iter().map(|value| (value * gain).min(Vec3::splat(most))))
        };
        let reflection =
            |it: Shade| Vec3::new(it.look.finish.metallic, it.look.finish.roughness, 0.0);
        let color = |at: usize| Vec3::from_slice(&body.surface.corners[at].color);
        let colors = fitted(|it| it.look.color, &color, 1.0);
        let emissions = fitted(|it| it.look.finish.emission, &|_| Vec3::ZERO, f32::MAX);
        let reflections = fitted(reflection, &|_| reflection(mean), 1.0);
        body.tinted = if self.tinted_color.is_some() {
            let tinted = fitted(|it| it.tinted_color, &|at| color(at) * body.tinted[at], 1.0);
            tinted.into_iter().zip(&colors).map(|(part, &whole)| share_of(part, whole)).collect()
        } else {
            vec![Vec3::ONE; colors.len()]
        };
        for (at, corner) in body.surface.corners.iter_mut().enumerate() {
            corner.color = colors[at].extend(1.0).into();
            let [metallic, roughness, _] = reflections[at].to_array();
            corner.finish =
                Finish { emission: emissions[at], metallic, roughness, ..corner.finish };
        }
    }
}

/// The share of each channel of a colour that a part of it makes up. It is zero for a black channel.
fn share_of(part: Vec3, whole: Vec3) -> Vec3 {
    (part / whole.max(Vec3::splat(f32::MIN_POSITIVE))).clamp(Vec3::ZERO, Vec3::ONE)
}

/// The values that paint is fitted to.
#[derive(Clone, Copy)]
struct Shade {
    look: Appearance,
    /// The part of the colour that takes a unit's tint.
    tinted_color: Vec3,
}

/// A pixel of a painted body, and what the source shows there.
struct Sample {
    /// The corners of the pixel's triangle, each with its barycentric weight.
    corners: [(usize, f32); 3],
    shade: Option<Shade>,
    /// The source's normal, in view space.
    normal: Vec3,
}

impl Sample {
    fn blend(&self, values: &[Vec3]) -> Vec3 {
        self.corners.iter().map(|&(corner, share)| values[corner] * share).sum()
    }

    /// Adds a residual to the weighted sum at each of the triangle's corners.
    fn spread(&self, residual: Vec3, sums: &mut [Vec4]) {
        self.corners
            .iter()
            .for_each(|&(corner, share)| sums[corner] += residual.extend(1.0) * share);
    }
}

/// Moves the corners' normals one step towards those that interpolate to the samples' normals.
/// `samples` has a list for each view.
fn correct_normals(body: &mut SkinnedSurface, views: &[View], samples: &[Vec<Sample>]) {
    let mut residuals = vec![Vec4::W; body.tinted.len()];
    for (view, samples) in views.iter().zip(samples) {
        let bone = |corner: usize| {
            Mat3::from(view.view_from_bind[usize::from(body.main_bone(corner as u32))].matrix3)
        };
        let turned = |(at, corner): (usize, &Corner)| {
            let normal = corner.normal + view.morph_offset(body.deformations[at].morph.normal);
            (normal_matrix(bone(at)) * normal).normalize_or_zero()
        };
        let normals = Vec::from_iter(body.surface.corners.iter().enumerate().map(turned));
        let mut sums = vec![Vec4::ZERO; residuals.len()];
        for sample in samples {
            let shown = sample.blend(&normals).normalize_or_zero();
            sample.spread(sample.normal - shown * shown.dot(sample.normal), &mut sums);
        }
        for (at, (residual, sum)) in residuals.iter_mut().zip(sums).enumerate() {
            let way = (bone(at).transpose() * sum.truncate()).normalize_or_zero();
            *residual += (way * sum.truncate().length()).extend(sum.w);
        }
    }
    for (corner, residual) in body.surface.corners.iter_mut().zip(residuals) {
        corner.normal =
            (corner.normal + residual.truncate() * 1.5 / residual.w).normalize_or(corner.normal);
    }
}

/// Moves the corners' values, from 0 to `most`, one step towards those that interpolate to the
/// `value` of the samples' shade.
fn correct(values: &mut [Vec3], samples: &[Vec<Sample>], value: fn(Shade) -> Vec3, most: f32) {
    let mut residuals = vec![Vec4::W; values.len()];
    for sample in samples.iter().flatten() {
        if let Some(wanted) = sample.shade {
            sample.spread(value(wanted) - sample.blend(values), &mut residuals);
        }
    }
    for (value, residual) in values.iter_mut().zip(residuals) {
        *value = (*value + residual.truncate() / residual.w).clamp(Vec3::ZERO, Vec3::splat(most));
    }
}
