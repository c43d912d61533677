//! Adds back faces to a painted LOD. Paint is single-sided, so a cape needs triangles for its other
//! side.

use crate::character::body::SkinnedSurface;
use crate::character::silhouette::View;
use crate::surface::MaterialTable;

/// A back face is kept if it covers at least this many of the source's back-facing pixels, over all
/// views.
const MIN_PIXELS: u32 = 8;

/// Returns the body with a reversed copy of each triangle whose back is visible in the source.
pub(super) fn with_backs(
    body: &SkinnedSurface,
    views: &[View],
    material_table: &MaterialTable,
) -> SkinnedSurface {
    let views =
        Vec::from_iter(views.iter().filter(|it| it.source.fragments().any(|it| it.is_back)));
    let corner = |at: u32, is_back: bool| {
        let mut skinned = body.corner(at);
        if is_back {
            skinned.corner.normal *= -1.0;
            skinned.deformation.morph.normal = skinned.deformation.morph.normal.negated();
        }
        skinned
    };
    let fronts = body.surface.indices().iter().map(|&at| corner(at, false));
    let backs =
        body.surface.triangles.iter().map(|&[a, b, c]| [a, c, b].map(|at| corner(at, true)));
    let both = SkinnedSurface::from_corners(fronts.clone().chain(backs.clone().flatten()));
    let mut pixels = ahash::AHashMap::<[u32; 3], u32>::new();
    for view in views {
        for pair in view.draw(&both, material_table).pixels.iter().zip(&view.source.pixels) {
            if let (Some(own), Some(source)) = pair {
                *pixels.entry(own.triangle).or_default() += u32::from(source.is_back);
            }
        }
    }
    let is_seen = |(_, triangle): &(_, &[u32; 3])| pixels.get(*triangle) >= Some(&MIN_PIXELS);
    let seen = backs.zip(&both.surface.triangles[body.triangles()..]).filter(is_seen);
    SkinnedSurface::from_corners(fronts.chain(seen.flat_map(|(back, _)| back)))
}
