//! Picks the poses that a character is looked at in.

use farfield_core::Bounds;
use glam::{Affine3A, Vec3A};

use crate::character::frames::Frames;
use crate::character::reach::{Reach, TargetReach};

/// About so many frames are considered.
const CANDIDATES: usize = 480;

struct Candidate<'a> {
    pose: &'a [Affine3A],
    /// The centre of each bone's vertices, relative to the centre of the whole character, and then
    /// how far each morph target has moved.
    places: Vec<Vec3A>,
    size: f64,
}

/// Poses spread over all clips. Every third is the least like those before it, so that an arm which
/// only one clip raises is seen.
pub(super) fn pick<'a>(frames: &'a Frames, reach: &Reach, count: usize) -> Vec<&'a [Affine3A]> {
    let candidates = candidates(frames, reach);
    let mut gaps = vec![f32::MAX; candidates.len()];
    let pick = |index: usize| {
        let picked = &candidates[match index % 3 {
            2 => (0..gaps.len()).max_by(|&a, &b| gaps[a].total_cmp(&gaps[b])).unwrap_or(0),
            _ => ((index as f64 * 0.618_033_989 + 0.5).fract() * gaps.len() as f64) as usize,
        }];
        for (gap, other) in gaps.iter_mut().zip(&candidates) {
            let pairs = picked.places.iter().zip(&other.places);
            *gap = gap.min(pairs.map(|(a, b)| a.distance_squared(*b)).sum());
        }
        picked.pose
    };
    (0..count).map(pick).collect()
}

/// Takes the same number of frames from each clip, and drops those in which the character is under
/// half or over twice its usual size.
fn candidates<'a>(frames: &'a Frames, reach: &Reach) -> Vec<Candidate<'a>> {
    let (poses, each) = (Vec::from_iter(frames.poses()), CANDIDATES.div_ceil(frames.clips.len()));
    let spread = frames.clips.iter().flat_map(|clip| {
        let frame = move |at: usize| (2 * at + 1) * clip.frames as usize / (2 * each);
        (0..each).map(move |at| clip.first_frame as usize + frame(at))
    });
    let mut all = Vec::from_iter(spread.map(|frame| Candidate::new(poses[frame], reach)));
    let mut sizes = Vec::from_iter(all.iter().map(|it| it.size).filter(|&size| size > 0.0));
    sizes.sort_by(f64::total_cmp);
    if let Some(&usual) = sizes.get(sizes.len() / 2) {
        all.retain(|it| (usual / 2.0..=usual * 2.0).contains(&it.size));
    }
    all
}

impl<'a> Candidate<'a> {
    fn new(pose: &'a [Affine3A], reach: &Reach) -> Self {
        let boxes = reach.boxes(pose);
        let all = boxes.clone().fold(Bounds::EMPTY, Bounds::union);
        let places = boxes.map(|own| (own.centre() - all.centre()).as_vec3a());
        let morphed = |target: &TargetReach| Vec3A::X * target.weight(pose) * target.length(pose);
        let places = places.chain(reach.targets.iter().map(morphed)).collect();
        Self { pose, places, size: all.size().length() }
    }
}
