//! Surfaces that run across objects, such as tiled ground or the pieces of a cut mesh. They are
//! welded, and then simplified as a whole.

use ahash::AHashMap;
use glam::{Affine3A, Vec3};

use super::grain::Grain;
use crate::surface::{Bvh, Goal, Level, Palette, Surface};

/// Corners weld within this share of the error.
const WELD_SHARE: f32 = 1.0 / 128.0;

/// A patch is ground if its plan has this share of its area.
const MIN_UPWARD_SHARE: f32 = 0.7;

/// Ground keeps an outline of this many bends for each error in its size. One that has more is
/// so finely ragged that straightening it leaves no gap to see.
const MAX_BENDS_PER_ERROR: f32 = 16.0;

/// Welds the patches, and takes each connected part as far as `limit` allows: to a simpler patch,
/// or to a grain.
pub(super) fn reduce(
    patches: &[Level],
    limit: f32,
    palette: &Palette,
    grains: &mut Vec<Grain>,
) -> Vec<Level> {
    let (mut sheet, mut errors) = (Surface::default(), Vec::new());
    for patch in patches {
        sheet.append(&patch.surface, Affine3A::IDENTITY);
        errors.resize(sheet.corners.len(), patch.error);
    }
    let ids = snap(&mut sheet, limit * WELD_SHARE, &mut errors);
    let mut reduced = Vec::new();
    for triangles in sheet.components(&ids) {
        let error = triangles
            .as_flattened()
            .iter()
            .map(|&corner| errors[corner as usize])
            .fold(0.0, f32::max);
        let mut surface = sheet.subset(triangles);
        surface.heal_cuts();
        let small = !surface.is_cut() && surface.size() <= limit * super::grain::MAX_SIZE_PER_ERROR;
        match small
            .then(|| Grain::of(&surface, error, palette))
            .filter(|grain| grain.error() <= limit)
        {
            Some(grain) => grains.push(grain),
            None => reduced.push(simplify(Level { surface: surface.welded(), error }, limit)),
        }
    }
    reduced
}

/// Moves each corner to the first in its cell of a grid, and returns that one's index.
fn snap(sheet: &mut Surface, step: f32, errors: &mut [f32]) -> Vec<u32> {
    let mut firsts = AHashMap::new();
    let mut ids = Vec::with_capacity(sheet.corners.len());
    for (at, corner) in sheet.corners.iter_mut().enumerate() {
        // The offset keeps the round numbers at which tiles meet away from the cells' borders.
        let cell = (corner.position / step + 0.381_966).floor().as_i64vec3();
        let (first, position) =
            *firsts.entry((cell, corner.on_cut)).or_insert((at as u32, corner.position));
        errors[at] += corner.position.distance(position);
        corner.position = position;
        ids.push(first);
    }
    ids
}

/// The simplifier's own error is a mean, so its result is measured, and redone if it strays.
fn simplify(patch: Level, limit: f32) -> Level {
    let (finer, room) = (&patch.surface, limit - patch.error);
    if room <= 0.0 || finer.triangles.len() <= 2 {
        return patch;
    }
    let (bvh, held) = (Bvh::new(finer), outline(finer, limit));
    let attempt = |share: f32| {
        let (surface, estimate) =
            finer.simplified_around(&held, Goal { triangles: 0, error: room * share });
        let points = finer.corners.iter().map(|corner| corner.position);
        let distance =
            bvh.farthest(surface.landmarks(), Bvh::new(&surface).farthest(points, estimate));
        (distance <= room).then_some(Level { surface, error: patch.error + distance })
    };
    [1.0, 0.6, 0.35, 0.2, 0.05].into_iter().find_map(attempt).unwrap_or(patch)
}

/// The corners that keep ground from shrinking away from the tiles of the next proxy.
fn outline(patch: &Surface, limit: f32) -> Vec<u32> {
    let bends = (patch.share_facing(Vec3::Y) >= MIN_UPWARD_SHARE).then(|| patch.bends());
    let most = MAX_BENDS_PER_ERROR * patch.size() / limit;
    bends.filter(|bends| bends.len() as f32 <= most).unwrap_or_default()
}
