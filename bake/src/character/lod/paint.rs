//! Colour in the vertices in place of materials, so that a far unit is one part with no texture.

use farfield_core::asset::{AlphaMode, Material};
use glam::{Vec3, Vec4};

use crate::character::body::Body;
use crate::character::sight::{Fragment, View};
use crate::surface::{Corner, Look, Palette};

/// Each round corrects the colours by what is still wrong, which sharpens them.
const ROUNDS: usize = 3;

/// A character that is less opaque than this is a ghost, and so is its paint.
const SOLID_OPACITY: f32 = 0.8;

/// The mean of all that is seen of a character.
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
        let mut material = self.look.skin().paint(self.look.finish.rounded(Self::FINISH_STEPS));
        if self.opacity < SOLID_OPACITY {
            (material.alpha_mode, material.base_color.w) = (AlphaMode::Blend, self.opacity);
        }
        material
    }

    /// The body welded across all seams, with the mean look around each vertex.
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
            let corner = sums[id].corner(body.surface.corners[id].position, self.look.skin());
            (Corner { finish: self.look.finish, ..corner }, body.influences[id])
        }))
    }

    /// Makes a bare shape of this paint's mean colour.
    pub(super) fn prime(self, body: &mut Body) {
        for corner in &mut body.surface.corners {
            let normal = corner.normal;
            *corner = Look { normal, ..self.look }.corner(corner.position, self.look.skin());
        }
    }

    /// Gives each corner the colour and normal that the source has in the pixels around it.
    pub(super) fn apply(self, body: &mut Body, views: &[View], palette: &Palette) {
        let mut samples = Vec::new();
        let mut shown = vec![0.0; body.influences.len()];
        let mut normals = Vec::from_iter(body.surface.corners.iter().map(|corner| corner.normal));
        for view in views {
            for (own, source) in
                view.draw(body, palette).pixels.into_iter().zip(&view.source.pixels)
            {
                let Some(Fragment { triangle, shares, .. }) = own else { continue };
                for (corner, share) in triangle.into_iter().zip(shares.to_array()) {
                    let bone = view.view_from_bind[usize::from(body.main_bone(corner))].matrix3;
                    let normal = source.map_or(Vec3::ZERO, |it| bone.transpose() * it.look.normal);
                    normals[corner as usize] += normal.normalize_or_zero() * share * share;
                    shown[corner as usize] += share;
                }
                samples.extend(source.map(|source| (triangle, shares, source.look.color)));
            }
        }
        let first = body.surface.corners.iter().map(|corner| Vec3::from_slice(&corner.color));
        let mut colors = Vec::from_iter(first);
        (0..ROUNDS).for_each(|_| correct(&mut colors, &samples));
        // What the shape leaves out, such as a sword, still tints a far crowd.
        let sum: Vec3 = colors.iter().zip(&shown).map(|(color, shown)| color * shown).sum();
        let gain = (self.look.color * shown.iter().sum::<f32>() + 1e-3) / (sum + 1e-3);
        for ((corner, color), normal) in body.surface.corners.iter_mut().zip(colors).zip(normals) {
            corner.color = (color * gain).min(Vec3::ONE).extend(1.0).into();
            corner.normal = normal.normalize_or(corner.normal);
        }
    }
}

/// One step towards the colours whose blends are nearest to the samples'.
fn correct(colors: &mut [Vec3], samples: &[([u32; 3], Vec3, Vec3)]) {
    let mut slips = vec![Vec4::W; colors.len()];
    for &(triangle, shares, wanted) in samples {
        let corners = triangle.map(|corner| corner as usize).into_iter().zip(shares.to_array());
        let slip = wanted - corners.clone().map(|(at, share)| colors[at] * share).sum::<Vec3>();
        corners.for_each(|(at, share)| slips[at] += slip.extend(1.0) * share);
    }
    for (color, slip) in colors.iter_mut().zip(slips) {
        *color = (*color + slip.truncate() / slip.w).clamp(Vec3::ZERO, Vec3::ONE);
    }
}
