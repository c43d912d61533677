//! Views as the traversal reads them: once in the world's space, then in each placement's.

use std::borrow::Borrow;

use glam::{DMat3, DVec3, Vec3, Vec4Swizzles};

use super::options::OpenFactors;
use super::view::Volume;
use super::{SelectError, SelectOptions, View};
use crate::Placement;

/// [`MAX_PLANES`](super::view::MAX_PLANES), rounded up to a vector.
pub(super) const PLANE_LANES: usize = 8;

/// A view in world space, with the selection options applied.
#[derive(Clone, Copy, Debug)]
pub(super) struct WorldView {
    pub(super) volume: Volume,
    /// The camera's LOD factors, or `None` for a shadow view.
    pub(super) detail: Option<OpenFactors>,
}

impl WorldView {
    /// The view and the options must have been checked.
    pub(super) fn new(view: &View, options: &SelectOptions) -> Self {
        Self {
            volume: view.volume(options.reevaluate_metres, options.reevaluate_radians),
            detail: view.as_camera().map(|camera| options.open_factors(camera)),
        }
    }
}

/// The inverse of a placement's rotation.
fn inverse_rotation(placement: &Placement) -> DMat3 {
    DMat3::from_quat(placement.rotation.as_dquat().normalize()).transpose()
}

/// A view in a forest's own space.
#[derive(Clone, Debug)]
pub(super) struct PlacedView {
    pub(super) origin: DVec3,
    /// The planes' x, y, z and w, with a plane in each lane. Spare lanes exclude nothing.
    pub(super) planes: [[f32; PLANE_LANES]; 4],
    /// For each plane, the box's corner that lies farthest along the normal, as three row indices
    /// into [`Packet::bounds`](super::block::Packet::bounds).
    pub(super) corners: [[u8; 3]; PLANE_LANES],
    pub(super) layers: u32,
    /// The camera's LOD factors, or `None` for a shadow view.
    pub(super) detail: Option<OpenFactors>,
}

impl PlacedView {
    /// Checks all input, then replaces `placed_views` with one for each view.
    pub(super) fn prepare(
        placed_views: &mut Vec<Self>,
        placement: &Placement,
        views: &[View],
        options: &SelectOptions,
    ) -> Result<(), SelectError> {
        placement.check()?;
        options.check()?;
        views.iter().try_for_each(View::check)?;
        Self::place(placed_views, placement, views.iter().map(|it| WorldView::new(it, options)));
        Ok(())
    }

    /// Replaces `placed_views` with one for each view.
    pub(super) fn place(
        placed_views: &mut Vec<Self>,
        placement: &Placement,
        views: impl Iterator<Item = impl Borrow<WorldView>>,
    ) {
        let inverse_rotation = inverse_rotation(placement);
        placed_views.clear();
        placed_views.extend(
            views.map(|view| Self::with_rotation(view.borrow(), placement, &inverse_rotation)),
        );
    }

    pub(super) fn new(view: &WorldView, placement: &Placement) -> Self {
        Self::with_rotation(view, placement, &inverse_rotation(placement))
    }

    #[inline(always)]
    fn with_rotation(
        WorldView { volume, detail }: &WorldView,
        placement: &Placement,
        inverse_rotation: &DMat3,
    ) -> Self {
        let (mut planes, mut corners) = ([[0.0; PLANE_LANES]; 4], [[0; 3]; PLANE_LANES]);
        for (lane, plane) in volume.bounding_planes().enumerate() {
            let normal = (inverse_rotation * plane.xyz().as_dvec3()).as_vec3();
            corners[lane] =
                [0, 1, 2].map(|axis| axis + if normal[usize::from(axis)] < 0.0 { 0 } else { 3 });
            let plane = normal.extend(plane.w / placement.scale);
            planes.iter_mut().zip(plane.to_array()).for_each(|(row, value)| row[lane] = value);
        }
        let origin = inverse_rotation * (volume.origin - placement.translation);
        let origin = origin / f64::from(placement.scale);
        let detail = detail.map(|detail| detail.at_scale(placement.scale));
        Self { origin, planes, corners, layers: volume.layers, detail }
    }

    /// The view's origin, relative to a block's origin.
    #[inline(always)]
    pub(super) fn eye(&self, block_origin: DVec3) -> Vec3 {
        (self.origin - block_origin).as_vec3()
    }

    #[inline(always)]
    pub(super) fn normal(&self, plane: usize) -> Vec3 {
        Vec3::new(self.planes[0][plane], self.planes[1][plane], self.planes[2][plane])
    }
}
