//! Colour in the vertices in place of materials, so that a far unit is one part with no texture.

use farfield_core::asset::{AlphaMode, Material};
use glam::{Mat3, Vec3, Vec4};

use crate::character::body::Body;
use crate::character::sight::{Fragment, View};
use crate::scene::normal_matrix;
use crate::surface::{Corner, Look, Palette};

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
    look: Look,
    opacity: f32,
}

impl Paint {
    /// Roughness and metalness are rounded to so many steps.
    pub(in crate::character) const FINISH_STEPS: f32 = 64.0;

    pub(in crate::character) fn new(views: &[View]) -> Self {
        let (mut sum, mut clear) = (Look::default(), 0.0);
        for seen in views.iter().flat_map(|view| view.source.fragments()) {
            sum += seen.look;
            clear += 1.0 - seen.opacity;
        }
        Self { look: sum.mean(), opacity: 1.0 - clear / sum.weight.max(1.0) }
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
    pub(super) fn strip(self, body: &Body, palette: &Palette) -> Body {
        let ids = body.weld_ids();
        let mut sums = vec![Look::default(); ids.len()];
        for &triangle in &body.surface.triangles {
            let area = body.surface.area_vector(triangle).length();
            for (corner, axis) in triangle.into_iter().zip(Vec3::AXES) {
                let spot = palette.spot(&body.surface, triangle, axis / 2.0 + 1.0 / 6.0);
                sums[ids[corner as usize] as usize] += spot.look() * area;
            }
        }
        Body::from_corners(body.surface.indices().iter().map(|&corner| {
            let id = ids[corner as usize] as usize;
            let corner =
                sums[id].corner(body.surface.corners[id].position, self.look.material_key());
            (Corner { finish: self.look.finish, ..corner }, body.influences[id])
        }))
    }

    /// Gives every corner of an uncoloured shape the character's mean colour.
    pub(super) fn prime(self, body: &mut Body) {
        for corner in &mut body.surface.corners {
            let normal = corner.normal;
            *corner =
                Look { normal, ..self.look }.corner(corner.position, self.look.material_key());
        }
    }

    /// Gives each corner the colour and normal that the source has in the pixels around it.
    pub(super) fn apply(self, body: &mut Body, views: &[View], palette: &Palette) {
        let mut shown = vec![0.0; body.influences.len()];
        let mut samples = |view: &View| {
            let pairs = view.draw(body, palette).pixels.into_iter().zip(&view.source.pixels);
            Vec::from_iter(pairs.filter_map(|(own, source)| {
                let Fragment { triangle, shares, .. } = own?;
                let corners = [0, 1, 2].map(|at| (triangle[at] as usize, shares[at]));
                corners.iter().for_each(|&(corner, share)| shown[corner] += share);
                let normal = source.map_or(MEAN_NORMAL, |source| source.look.normal);
                Some(Sample { corners, color: source.map(|source| source.look.color), normal })
            }))
        };
        let samples = Vec::from_iter(views.iter().map(&mut samples));
        let first = body.surface.corners.iter().map(|corner| Vec3::from_slice(&corner.color));
        let mut colors = Vec::from_iter(first);
        (0..COLOR_ROUNDS).for_each(|_| correct_colors(&mut colors, &samples));
        (0..NORMAL_ROUNDS).for_each(|_| correct_normals(body, views, &samples));
        // The colours are scaled to the source's mean, so that parts which the shape leaves out,
        // such as a sword, still tint a far crowd.
        let sum: Vec3 = colors.iter().zip(&shown).map(|(color, shown)| color * shown).sum();
        let gain = (self.look.color * shown.iter().sum::<f32>() + 1e-3) / (sum + 1e-3);
        for (corner, color) in body.surface.corners.iter_mut().zip(colors) {
            corner.color = (color * gain).min(Vec3::ONE).extend(1.0).into();
        }
    }
}

/// A pixel of a painted body, and what the source shows there.
struct Sample {
    /// The corners of the pixel's triangle, each with its barycentric weight.
    corners: [(usize, f32); 3],
    color: Option<Vec3>,
    /// The source's normal, in view space.
    normal: Vec3,
}

impl Sample {
    fn blend(&self, values: &[Vec3]) -> Vec3 {
        self.corners.iter().map(|&(corner, share)| values[corner] * share).sum()
    }

    /// Adds a residual to the weighted sum at each of the triangle's corners.
    fn spread(&self, slip: Vec3, sums: &mut [Vec4]) {
        self.corners.iter().for_each(|&(corner, share)| sums[corner] += slip.extend(1.0) * share);
    }
}

/// Moves the corners' normals one step towards those that interpolate to the samples' normals.
/// `samples` has a list for each view.
fn correct_normals(body: &mut Body, views: &[View], samples: &[Vec<Sample>]) {
    let mut slips = vec![Vec4::W; body.influences.len()];
    for (view, samples) in views.iter().zip(samples) {
        let bone = |corner: usize| {
            Mat3::from(view.view_from_bind[usize::from(body.main_bone(corner as u32))].matrix3)
        };
        let turned = |(at, corner): (usize, &Corner)| {
            (normal_matrix(bone(at)) * corner.normal).normalize_or_zero()
        };
        let normals = Vec::from_iter(body.surface.corners.iter().enumerate().map(turned));
        let mut sums = vec![Vec4::ZERO; slips.len()];
        for sample in samples {
            let shown = sample.blend(&normals).normalize_or_zero();
            sample.spread(sample.normal - shown * shown.dot(sample.normal), &mut sums);
        }
        for (at, (slip, sum)) in slips.iter_mut().zip(sums).enumerate() {
            let way = (bone(at).transpose() * sum.truncate()).normalize_or_zero();
            *slip += (way * sum.truncate().length()).extend(sum.w);
        }
    }
    for (corner, slip) in body.surface.corners.iter_mut().zip(slips) {
        corner.normal =
            (corner.normal + slip.truncate() * 1.5 / slip.w).normalize_or(corner.normal);
    }
}

/// Moves the corners' colours one step towards those that interpolate to the samples' colours.
fn correct_colors(colors: &mut [Vec3], samples: &[Vec<Sample>]) {
    let mut slips = vec![Vec4::W; colors.len()];
    for sample in samples.iter().flatten() {
        if let Some(wanted) = sample.color {
            sample.spread(wanted - sample.blend(colors), &mut slips);
        }
    }
    for (color, slip) in colors.iter_mut().zip(slips) {
        *color = (*color + slip.truncate() / slip.w).clamp(Vec3::ZERO, Vec3::ONE);
    }
}
