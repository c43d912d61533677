//! A first guess at capsules: one for the visible points of each main bone, split further where one
//! capsule fits badly.

use std::collections::BTreeMap;

use farfield_core::character::Capsule;
use glam::{Mat3, Vec3};

use crate::character::body::SkinnedSurface;
use crate::character::silhouette::{self, View};

/// The most bones that get a piece, and the most pieces.
const MAX_BONES: usize = 22;
const MAX_PIECES: usize = 26;

/// Only every so many pixels of the views becomes a point.
const STRIDE: usize = 5;

/// A piece with fewer points than this is not split.
const MIN_POINTS: usize = 24;

/// Points in bind space that follow one bone, and a capsule for them.
struct Piece {
    points: Vec<Vec3>,
    bone: u16,
    ends: [Vec3; 2],
    radius: f32,
    /// The sum of the points' squared distances from the capsule's surface.
    misfit: f32,
}

pub(super) fn capsules(source: &SkinnedSurface, views: &[View]) -> Vec<Capsule> {
    let by_bone = seen_points(source, views).into_iter();
    let mut pieces = Vec::from_iter(by_bone.map(|(bone, points)| Piece::new(points, bone)));
    pieces.sort_by_key(|piece| std::cmp::Reverse(piece.points.len()));
    pieces.truncate(MAX_BONES);
    let pixels = |piece: &Piece| silhouette::bind_pixel(views, piece.bone).max(1e-12).recip();
    while pieces.len() < MAX_PIECES.min(source.triangles() / 2) {
        let misfit = |at: usize| pieces[at].misfit * pixels(&pieces[at]).powi(2);
        let large = (0..pieces.len()).filter(|&at| pieces[at].points.len() >= MIN_POINTS);
        let Some(worst) = large.max_by(|&a, &b| misfit(a).total_cmp(&misfit(b))) else { break };
        let halves = pieces.swap_remove(worst).halves();
        pieces.extend(halves);
    }
    let pixel = silhouette::model_pixel(views);
    let capsule = |piece: &Piece| Capsule {
        ends: piece.ends,
        radius: (piece.radius * pixels(piece)).clamp(0.25, silhouette::SIDE as f32) * pixel,
        bones: [piece.bone; 2],
    };
    pieces.iter().map(capsule).collect()
}

fn seen_points(source: &SkinnedSurface, views: &[View]) -> BTreeMap<u16, Vec<Vec3>> {
    let mut by_bone = BTreeMap::<u16, Vec<Vec3>>::new();
    let all = views.iter().flat_map(|view| view.source.fragments().map(move |seen| (view, seen)));
    for (view, seen) in all.step_by(STRIDE) {
        let [a, b, c] = seen.triangle.map(|at| at as usize).map(|at| {
            let offset = view.morph_offset(source.deformations[at].morph.position);
            source.surface.corners[at].position + offset
        });
        let bone = source.main_bone(seen.triangle[seen.barycentrics.max_position()]);
        by_bone.entry(bone).or_default().push(Mat3::from_cols(a, b, c) * seen.barycentrics);
    }
    if by_bone.is_empty() {
        by_bone.insert(source.main_bone(0), vec![source.surface.corners[0].position]);
    }
    by_bone
}

impl Piece {
    fn new(points: Vec<Vec3>, bone: u16) -> Self {
        let count = points.len() as f32;
        let Line { middle, axis } = main_axis(&points);
        let across = |point: &Vec3| (*point - middle).reject_from_normalized(axis).length();
        let radius = points.iter().map(across).sum::<f32>() / count;
        let along = points.iter().map(|point| (*point - middle).dot(axis));
        let (low, high) = along.fold((0.0, 0.0), |(low, high), at| (at.min(low), at.max(high)));
        let inset = radius.min((high - low) / 2.0);
        let ends = [low + inset, high - inset].map(|at| middle + axis * at);
        let gap = |point: &Vec3| {
            let at = (*point - middle).dot(axis).max(low + inset).min(high - inset);
            point.distance(middle + axis * at) - radius
        };
        let misfit = points.iter().map(|point| gap(point).powi(2)).sum();
        Self { points, bone, ends, radius, misfit }
    }

    /// Splits the piece in two at the best of a few planes across and along its axis.
    fn halves(self) -> [Self; 2] {
        let Line { middle, axis } = main_axis(&self.points);
        let flat = |point: &Vec3| (*point - middle).reject_from_normalized(axis);
        let second = main_axis(&Vec::from_iter(self.points.iter().map(flat))).axis;
        let splits = [axis, second].into_iter().flat_map(|normal| {
            let mut points = self.points.clone();
            points.sort_by(|a, b| a.dot(normal).total_cmp(&b.dot(normal)));
            (1..6).map(move |sixths| {
                let (below, above) = points.split_at(points.len() * sixths / 6);
                [below, above].map(|half| Self::new(half.to_vec(), self.bone))
            })
        });
        let misfit = |[below, above]: &[Self; 2]| below.misfit + above.misfit;
        splits.min_by(|a, b| misfit(a).total_cmp(&misfit(b))).expect("there are cuts")
    }
}

/// A line through `middle` along the unit vector `axis`.
struct Line {
    middle: Vec3,
    axis: Vec3,
}

/// The line through the points' mean along which they spread most, found by power iteration.
fn main_axis(points: &[Vec3]) -> Line {
    let middle = points.iter().sum::<Vec3>() / points.len() as f32;
    let square = |it: Vec3| Mat3::from_cols(it * it.x, it * it.y, it * it.z);
    let spread: Mat3 = points.iter().map(|&point| square(point - middle)).sum();
    let start = Vec3::new(0.48, 0.8, 0.36);
    Line { middle, axis: (0..24).fold(start, |axis, _| (spread * axis).normalize_or(axis)) }
}
