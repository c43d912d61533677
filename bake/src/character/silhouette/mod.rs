//! Small pictures of a character in many poses and from many sides. Far LODs and shadow proxies are
//! fitted to them, and every LOD is measured against them.

mod canvas;
mod mask;
mod poses;

use std::f32::consts::TAU;

use farfield_core::Bounds;
use farfield_jobs::Jobs;
use glam::{Affine3A, Mat3, Vec2, Vec3};

pub(super) use self::canvas::{CoverageBuffer, Shape};
pub(super) use self::mask::{Mask, SIDE, fill};
use super::body::{self, Deformation, SkinnedSurface};
use super::frames::Frames;
use super::morphs::{MorphTable, OffsetsId};
use super::reach::Reach;
use crate::scene::normal_matrix;
use crate::surface::{Appearance, MaterialTable};

/// The number of views. Any prefix of them is also spread over all directions and clips.
pub(super) const VIEWS: usize = 48;

/// The number of pixels that the longer side of the source takes. The margin shows what sticks out
/// of the source.
const FILLED: f32 = 54.0;

/// A surface with less opacity than this covers no pixel.
const MIN_OPACITY: f32 = 0.02;

/// One pose from one side, without perspective. Its space is in pixels, with +Z towards the viewer.
pub(super) struct View {
    /// The view's index among all views.
    pub(super) index: usize,
    /// Each bone's transform from bind space to the view's space.
    pub(super) view_from_bind: Vec<Affine3A>,
    /// The sum of each list of morph offsets, in bind space.
    morph_sums: Vec<Vec3>,
    /// The width of a pixel in model space.
    pub(super) pixel: f32,
    pub(super) source: Picture,
}

pub(super) struct Picture {
    pub(super) outline: Mask,
    /// The outline, eroded by two pixels.
    core: Mask,
    /// What each pixel shows, row by row.
    pub(super) pixels: Vec<Option<Fragment>>,
}

/// The spot of a body that a pixel shows.
#[derive(Clone, Copy)]
pub(super) struct Fragment {
    pub(super) triangle: [u32; 3],
    /// Barycentric coordinates.
    pub(super) barycentrics: Vec3,
    /// The position in the view's space. The normal of `look` is in that space too.
    pub(super) point: Vec3,
    pub(super) look: Appearance,
    /// The share of the colour that takes a unit's tint.
    pub(super) tinted: Vec3,
    pub(super) is_back: bool,
    /// The opacity of all layers in the pixel together.
    pub(super) opacity: f32,
}

/// What a pixel shows so far, while a body is rasterized.
#[derive(Clone, Copy)]
struct NearestLayer {
    /// Whether the layer is at least half opaque, and its Z. The greatest wins.
    rank: Option<(bool, f32)>,
    triangle: [u32; 3],
    barycentrics: Vec3,
    /// The share of light that passes through all layers in the pixel.
    clear: f32,
}

impl NearestLayer {
    const NONE: Self = Self { rank: None, triangle: [0; 3], barycentrics: Vec3::ZERO, clear: 1.0 };
}

pub(super) fn views(
    source: &SkinnedSurface,
    frames: &Frames,
    reach: &Reach,
    morphs: &MorphTable,
    material_table: &MaterialTable,
    jobs: &Jobs,
) -> Vec<View> {
    let poses = Vec::from_iter(poses::pick(frames, reach, VIEWS).into_iter().enumerate());
    jobs.map(&poses, |&(index, pose)| View::new(index, source, pose, morphs, material_table))
}

/// The direction towards the viewer of a view. Few are from below, since cameras and the sun are
/// seldom far beneath a unit.
fn direction(index: usize) -> Vec3 {
    // The steps of a sequence that fills a square evenly (Roberts 2018).
    let square = (Vec2::new(0.754_877_7, 0.569_840_3) * index as f32 + 0.5).fract();
    let height = 0.95 - 1.25 * square.x;
    let around = Vec2::from_angle(square.y * TAU) * (1.0 - height * height).sqrt();
    Vec3::new(around.x, height, around.y)
}

/// The source's largest extent in any view, in model space.
pub(super) fn width(views: &[View]) -> f32 {
    views.iter().map(|view| view.pixel * FILLED).fold(0.0, f32::max)
}

/// The mean width of a pixel in model space.
pub(super) fn model_pixel(views: &[View]) -> f32 {
    views.iter().map(|view| view.pixel).sum::<f32>() / views.len() as f32
}

/// The mean width of a pixel in a bone's bind space. It is zero if the bone is always scaled to
/// nothing.
pub(super) fn bind_pixel(views: &[View], bone: u16) -> f32 {
    let scale = |view: &View| view.view_from_bind[usize::from(bone)].transform_vector3(Vec3::ONE);
    let sum: f32 = views.iter().map(|view| scale(view).length() / 3.0_f32.sqrt()).sum();
    Some(views.len() as f32 / sum).filter(|pixel| pixel.is_finite()).unwrap_or(0.0)
}

impl View {
    fn new(
        index: usize,
        source: &SkinnedSurface,
        pose: &[Affine3A],
        morphs: &MorphTable,
        material_table: &MaterialTable,
    ) -> Self {
        let to_viewer = direction(index);
        let right = Vec3::Y.cross(to_viewer).normalize();
        let turn = Mat3::from_cols(right, to_viewer.cross(right), to_viewer).transpose();
        let morph_sums = morphs.sums(pose);
        let turned = |(point, Deformation { bones, morph })| {
            (turn * body::skin(point + morph_sums[morph.position.index()], bones, pose)).as_dvec3()
        };
        let bounds = Bounds::around(source.vertices().map(turned));
        let pixel = (bounds.size().truncate().max_element() as f32 / FILLED).max(1e-12);
        let view_from_model = Affine3A::from_translation(Vec3::splat(SIDE as f32 / 2.0))
            * Affine3A::from_scale(Vec3::splat(pixel.recip()))
            * Affine3A::from_mat3_translation(turn, -bounds.centre().as_vec3());
        let view_from_bind = pose.iter().map(|&bone| view_from_model * bone).collect();
        let blank = Picture { outline: Mask::EMPTY, core: Mask::EMPTY, pixels: Vec::new() };
        let view = Self { index, view_from_bind, morph_sums, pixel, source: blank };
        Self { source: view.draw(source, material_table), ..view }
    }

    /// What morph targets add to a position or a normal in the view's pose, in bind space.
    pub(super) fn morph_offset(&self, offsets: OffsetsId) -> Vec3 {
        self.morph_sums[offsets.index()] * offsets.sign()
    }

    /// Where a point of bind space is in the view's space.
    pub(super) fn place_point(
        &self,
        point: Vec3,
        Deformation { bones, morph }: Deformation,
    ) -> Vec3 {
        body::skin(point + self.morph_offset(morph.position), bones, &self.view_from_bind)
    }

    /// Where each corner of a body is in the view's space.
    pub(super) fn place(&self, body: &SkinnedSurface) -> Vec<Vec3> {
        body.vertices().map(|(point, deformation)| self.place_point(point, deformation)).collect()
    }

    /// Rasterizes a body as the renderer would show it. A pixel shows its nearest layer that is at
    /// least half opaque or, if there is none, its nearest layer.
    pub(super) fn draw(&self, body: &SkinnedSurface, material_table: &MaterialTable) -> Picture {
        let (points, mut outline) = (self.place(body), Mask::EMPTY);
        let mut nearest = vec![NearestLayer::NONE; SIDE * SIDE];
        for &triangle in &body.surface.triangles {
            let [a, b, c] = triangle.map(|corner| points[corner as usize]);
            let [along, across] = [b - a, c - a].map(Vec3::truncate);
            let area = along.perp_dot(across);
            if !(area > 0.0 || area < 0.0 && body.is_double_sided(triangle, material_table)) {
                continue;
            }
            fill([a, b, c].map(Vec3::truncate), |row, pixels| {
                for column in pixels.trailing_zeros()..u64::BITS - pixels.leading_zeros() {
                    let offset = Vec2::new(column as f32, row as f32) + 0.5 - a.truncate();
                    let later = Vec2::new(offset.perp_dot(across), along.perp_dot(offset)) / area;
                    let barycentrics = Vec3::new(1.0 - later.element_sum(), later.x, later.y);
                    let barycentrics = barycentrics.max(Vec3::ZERO).min(Vec3::ONE);
                    let opacity =
                        material_table.point_on(&body.surface, triangle, barycentrics).opacity();
                    if opacity >= MIN_OPACITY {
                        let rank =
                            Some((opacity >= 0.5, barycentrics.dot(Vec3::new(a.z, b.z, c.z))));
                        let pixel = &mut nearest[row * SIDE + column as usize];
                        if rank > pixel.rank {
                            *pixel = NearestLayer { rank, triangle, barycentrics, ..*pixel };
                        }
                        pixel.clear *= 1.0 - opacity;
                        outline.0[row] |= 1 << column;
                    }
                }
            });
        }
        let fragment = |NearestLayer { rank, triangle, barycentrics, clear }| {
            rank?;
            let [a, b, c] = triangle.map(|corner| points[corner as usize]);
            let mut look = material_table.point_on(&body.surface, triangle, barycentrics).look();
            for (corner, share) in triangle.into_iter().zip(barycentrics.to_array()) {
                look.normal +=
                    self.morph_offset(body.deformations[corner as usize].morph.normal) * share;
            }
            let bone = body.main_bone(triangle[barycentrics.max_position()]);
            let turn = normal_matrix(self.view_from_bind[usize::from(bone)].matrix3.into());
            let is_back = (b - a).cross(c - a).z < 0.0;
            look.normal =
                (turn * if is_back { -look.normal } else { look.normal }).normalize_or_zero();
            let point = Mat3::from_cols(a, b, c) * barycentrics;
            let (tinted, opacity) =
                (body.tinted_at(triangle, barycentrics, material_table), 1.0 - clear);
            Some(Fragment { triangle, barycentrics, point, look, tinted, is_back, opacity })
        };
        Picture {
            outline,
            core: outline.core(),
            pixels: nearest.into_iter().map(fragment).collect(),
        }
    }
}

impl Picture {
    /// Whether all that it shows takes a unit's whole tint.
    pub(super) fn is_wholly_tinted(&self) -> bool {
        self.fragments().all(|seen| seen.tinted == Vec3::ONE)
    }

    pub(super) fn fragments(&self) -> impl Iterator<Item = &Fragment> {
        self.pixels.iter().flatten()
    }
}
