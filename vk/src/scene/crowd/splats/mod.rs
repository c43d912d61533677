//! Fits *splats* to a character: a few ellipsoids that stand for it when it covers a few pixels.
//!
//! The triangles of the coarsest LOD are divided among the splats. In each pose, a splat has the
//! centre and the spread of its triangles. The splats are then sized, and coloured, so that from all
//! sides they cover as many pixels as the triangles do. They are made when a character is uploaded,
//! so files of any age and characters from code get them.

mod facets;
mod piece;
mod views;

use std::collections::BTreeSet;
use std::ops::Range;

use facets::{Facet, Gradient};
use farfield_core::ClipId;
use farfield_core::character::Character;
use glam::{Mat3, Vec3};
use half::f16;
use piece::{Ellipsoid, Piece};
use views::View;

use crate::scene::records::{SplatLookRecord, SplatShapeRecord};

/// The most splats of a character, and the most of those that stand for its common mesh.
const MAX_SPLATS: usize = 8;
const MAX_BODY_SPLATS: usize = 3;

/// A character whose coarsest LOD has more triangles than this is always drawn as a mesh.
const MAX_TRIANGLES: usize = 2048;

/// The most poses that splats have in a clip.
const MAX_CLIP_POSES: usize = 32;

/// Clips get fewer poses if posing them all would move more triangles and bones than this.
const MAX_WORK: usize = 1 << 21;

/// The number of poses and sides from which splats are fitted.
const VIEWS: usize = 32;

/// The main piece is sized to each clip, if it can have this many views of each...
const CLIP_VIEWS: Range<usize> = 8..64;
/// ...within this many in all.
const MAX_VIEWS: usize = 512;

/// Splats are taken to stray from the character by at least this share of its length.
const LEAST_ERROR: f32 = 0.1;

#[derive(Default)]
pub(super) struct CharacterSplats {
    /// The character's usual length, or zero if it has no splats.
    pub(super) size: f32,
    pub(super) error: f32,
    pub(super) looks: Vec<SplatLookRecord>,
    /// For each pose, a shape for each look.
    pub(super) shapes: Vec<SplatShapeRecord>,
    /// The poses of each clip.
    pub(super) clip_poses: Vec<Range<u32>>,
}

/// A triangle's corners, in one pose.
type Triangle = [Vec3; 3];

impl CharacterSplats {
    /// `None` if the character cannot be splatted.
    pub(super) fn fit(character: &Character) -> Option<Self> {
        let (lod, clips) = (character.mesh.lods.len() - 1, &character.clips);
        let facets = Facet::all(character, MAX_TRIANGLES)?;
        let pose = |clip: usize, share: f32| {
            let corners = character.skin(lod, ClipId(clip as u32), share * clips[clip].seconds);
            Vec::<Triangle>::from(corners.unwrap_or_default().as_chunks().0)
        };
        let views = Vec::from_iter((0..VIEWS).map(|index| {
            let place = (index as f32 + 0.5) * clips.len() as f32 / VIEWS as f32;
            View::new(index, pose(place as usize, place.fract()))
        }));
        let size = views.iter().map(View::length).sum::<f32>() / VIEWS as f32;
        let variants = BTreeSet::from_iter(facets.iter().map(|facet| facet.variant));
        let fit = |variant| {
            let most = if variant == 0 { MAX_BODY_SPLATS } else { 1 };
            Piece::fit(&facets, variant, &views, most)
        };
        let mut pieces = Vec::from_iter(variants.into_iter().filter_map(fit));
        pieces.sort_by(|a, b| b.area.total_cmp(&a.area));
        let clusters = pieces.iter().enumerate();
        let clusters =
            clusters.flat_map(|(at, piece)| piece.clusters.iter().map(move |it| (at, it)));
        let clusters = Vec::from_iter(clusters.take(MAX_SPLATS));
        if clusters.is_empty() || !size.is_normal() {
            return None;
        }

        let error = character.mesh.lods[lod].error.max(LEAST_ERROR * size);
        let looks = pieces.iter().flat_map(|piece| &piece.looks).take(MAX_SPLATS);
        let looks = looks.map(Gradient::record).collect();
        let mut splats = Self { size, error, looks, ..Self::default() };
        let affordable = MAX_WORK / (clips.len() * (facets.len() + character.bones as usize));
        let clip_views = (MAX_VIEWS / clips.len()).min(affordable / 4).min(CLIP_VIEWS.end);
        for (index, clip) in clips.iter().enumerate() {
            let mut stretches = Vec::from_iter(pieces.iter().map(|piece| piece.stretch));
            if clip_views >= CLIP_VIEWS.start {
                let view = |at| View::new(at, pose(index, (at as f32 + 0.5) / clip_views as f32));
                let views = Vec::from_iter((0..clip_views).map(view));
                stretches[0] = pieces[0].stretch_for(&facets, &views).unwrap_or(stretches[0]);
            }
            let count = (clip.frames as usize).min(MAX_CLIP_POSES).min(affordable).max(2);
            let first = (splats.shapes.len() / clusters.len()) as u32;
            splats.clip_poses.push(first..first + count as u32);
            for triangles in (0..count).map(|at| pose(index, at as f32 / (count - 1) as f32)) {
                splats.shapes.extend(clusters.iter().map(|&(piece, members)| {
                    let shape = Ellipsoid::of(members, &facets, &triangles);
                    let shape = shape.stretched(stretches[piece] / size);
                    shape_record(shape.centre / size, shape.spread, pieces[piece].variant)
                }));
            }
        }
        Some(splats)
    }
}

fn shape_record(centre: Vec3, spread: Mat3, variant: u8) -> SplatShapeRecord {
    let ([x, y, z], [xx, xy, xz, _, yy, yz, _, _, zz]) = (centre.into(), spread.to_cols_array());
    let mut halves = [x, y, z, xx, xy, xz, yy, yz, zz, 0.0].map(|it| f16::from_f32(it).to_bits());
    halves[9] = variant.into();
    SplatShapeRecord { halves: bytemuck::cast(halves) }
}
