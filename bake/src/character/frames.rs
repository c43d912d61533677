//! Samples clips into evenly spaced frames, as few as keep the blends between them near the source.

use farfield_core::Bounds;
use farfield_core::character::{Character, Clip, RootMotion};
use farfield_jobs::Jobs;
use glam::{Affine3A, DVec3};

use super::reach::{Reach, TargetReach};
use super::skeleton::Skeleton;
use super::{RigClip, root_motion};
use crate::InputError;

/// How far a blend of two frames may stray from the source, as a share of the model's diagonal.
const TOLERANCE: f64 = 0.004;

/// The first rate to try for a clip whose keys are not evenly spaced, in frames a second.
const PLAIN_RATE: f64 = 30.0;

/// Root motion is measured at least so many times a second, unless that takes over so many intervals.
const ROOT_RATE: f32 = 60.0;
const MAX_ROOT_SPANS: usize = 4096;

/// How far from the origin a pose may reach.
const MAX_REACH: f64 = 1e9;

/// The sampled clips of a character.
pub(super) struct Frames {
    pub(super) clips: Vec<Clip>,
    /// Every clip's frames in turn, each with one matrix for each bone.
    pub(super) matrices: Vec<Affine3A>,
    pub(super) bones: usize,
}

impl Frames {
    /// Samples every clip. The motion of its roots, if it has any, is taken out of the poses.
    pub(super) fn sample<'a>(
        skeleton: &Skeleton,
        clips: &[&RigClip],
        reach: &Reach,
        roots_of: impl Fn(&RigClip) -> &'a [usize] + Sync,
        max_rate: u32,
        jobs: &Jobs,
    ) -> Result<Self, InputError> {
        let (bones, max_rate) = (skeleton.bone_count(), f64::from(max_rate));
        let plans = jobs.map(clips, |&clip| (clip, first_spans(clip, max_rate)));
        let least = plans.iter().map(|(_, spans)| spans + 1.0).sum::<f64>() * bones as f64;
        let room = Character::MAX_MATRICES as f64 / least;
        if room < 1.0 {
            let cause = format!(
                "they need {least:.0} bone matrices, and the limit is {}; choose fewer clips or a lower frame rate",
                Character::MAX_MATRICES
            );
            return Err(InputError::new("the clips", cause));
        }
        let sampled = jobs.map(&plans, |&(clip, spans)| {
            let most = (f64::from(clip.seconds) * max_rate * 1.001).min(spans * room);
            let mut sampler = Sampler { skeleton, clip, reach, root_motion: Vec::new() };
            let roots = roots_of(clip);
            if !roots.is_empty() {
                sampler.take_out_motion_of(roots, spans as usize);
            }
            (sampler.refine(spans as usize, most as usize), sampler.root_motion)
        });
        let mut frames = Self { clips: Vec::new(), matrices: Vec::new(), bones };
        for (clip, (poses, root_motion)) in clips.iter().zip(sampled) {
            let is_near = |pose: &Vec<Affine3A>| {
                let far = |it: Bounds| it.min.abs().max(it.max.abs()).max_element();
                let moved = |it: &TargetReach| f64::from(it.weight(pose).abs() * it.length(pose));
                let distances = reach.boxes(pose).map(far).chain(reach.targets.iter().map(moved));
                pose.iter().all(Affine3A::is_finite) && { distances }.all(|it| it < MAX_REACH)
            };
            if !poses.iter().all(is_near) {
                let cause =
                    format!("it takes a vertex over {MAX_REACH:e} units away; check its scales");
                return Err(InputError::new(format_args!("clip {:?}", clip.name), cause));
            }
            let first = (frames.matrices.len() / bones) as u32;
            let mut clip = Clip::new(&clip.name, clip.seconds, first..first + poses.len() as u32);
            clip.root_motion = root_motion;
            frames.clips.push(clip);
            frames.matrices.extend(poses.into_iter().flatten());
        }
        Ok(frames)
    }

    pub(super) fn poses(&self) -> impl Iterator<Item = &[Affine3A]> {
        self.matrices.chunks_exact(self.bones)
    }
}

/// The times of a clip's keys, in order and without repeats.
fn key_times(clip: &RigClip) -> Vec<f32> {
    let keys = clip.channels.iter().flat_map(|channel| &channel.keys);
    let mut times = Vec::from_iter(keys.map(|key| key.0.clamp(0.0, clip.seconds)));
    times.sort_by(f32::total_cmp);
    times.dedup_by(|later, earlier| *later - *earlier < 1e-4);
    times
}

/// The number of intervals between frames to try first. If the keys lie on an even grid, it is that
/// grid's.
fn first_spans(clip: &RigClip, max_rate: f64) -> f64 {
    let (times, seconds) = (key_times(clip), f64::from(clip.seconds));
    let gaps = times.windows(2).map(|pair| f64::from(pair[1] - pair[0]));
    let spans = (seconds / gaps.fold(seconds, f64::min)).round();
    let is_on_grid = |&time: &f32| {
        let place = f64::from(time) / seconds * spans;
        (place - place.round()).abs() < 0.02
    };
    let fits = spans <= seconds * max_rate * 1.001 && times.iter().all(is_on_grid);
    if fits { spans } else { (seconds * PLAIN_RATE.min(max_rate)).round() }.max(1.0)
}

struct Sampler<'a> {
    skeleton: &'a Skeleton<'a>,
    clip: &'a RigClip,
    reach: &'a Reach,
    /// The motion that the poses lack.
    root_motion: Vec<RootMotion>,
}

impl Sampler<'_> {
    /// Measures root motion on a grid that includes the clip's `spans`, and so its keys.
    fn take_out_motion_of(&mut self, roots: &[usize], mut spans: usize) {
        while (spans as f32) < self.clip.seconds * ROOT_RATE * 0.999 && spans * 2 <= MAX_ROOT_SPANS
        {
            spans *= 2;
        }
        let sizes = [0.0, 0.5, 1.0].map(|progress| self.reach.size(&self.exact(progress)) as f32);
        let size = sizes.into_iter().fold(0.0, f32::max);
        self.root_motion = root_motion::extract(self.skeleton, roots, self.clip, spans, size);
    }

    /// Doubles the number of frame intervals until blending is accurate enough, or doubling would
    /// exceed `most`.
    fn refine(&self, mut spans: usize, most: usize) -> Vec<Vec<Affine3A>> {
        let keys = key_times(self.clip);
        loop {
            let poses = Vec::from_iter((0..=spans).map(|at| self.exact(at as f64 / spans as f64)));
            if spans * 2 > most || self.is_enough(&poses, &keys) {
                return poses;
            }
            spans *= 2;
        }
    }

    fn exact(&self, progress: f64) -> Vec<Affine3A> {
        let seconds = (progress * f64::from(self.clip.seconds)) as f32;
        self.skeleton.pose(self.clip, seconds, root_motion::undone(&self.root_motion, progress))
    }

    /// Whether blending the frames stays within the tolerance. It is tested at the keys, where
    /// motion has its kinks, and at the thirds of each interval, because at the middle of an eased
    /// interval a blend is right by chance.
    fn is_enough(&self, poses: &[Vec<Affine3A>], keys: &[f32]) -> bool {
        let spans = poses.len() - 1;
        let tolerance =
            TOLERANCE * poses.iter().map(|pose| self.reach.size(pose)).fold(0.0, f64::max);
        let thirds =
            (0..spans * 3).filter(|at| at % 3 > 0).map(|at| at as f64 / (spans * 3) as f64);
        thirds.chain(keys.iter().map(|key| f64::from(key / self.clip.seconds))).all(|progress| {
            let place = progress * spans as f64;
            let frame = (place as usize).min(spans - 1);
            let (share, exact) = ((place - frame as f64) as f32, self.exact(progress));
            let morphs_fit = self.reach.targets.iter().all(|target| {
                let [before, after] = [frame, frame + 1].map(|frame| target.weight(&poses[frame]));
                let residual = before + (after - before) * share - target.weight(&exact);
                f64::from(residual.abs() * target.length(&exact)) <= tolerance
            });
            morphs_fit
                && self.reach.bones.iter().enumerate().all(|(bone, reach)| {
                    let [before, after] = [frame, frame + 1].map(|frame| poses[frame][bone]);
                    let residual = Affine3A {
                        matrix3: before.matrix3 * (1.0 - share) + after.matrix3 * share
                            - exact[bone].matrix3,
                        translation: before.translation.lerp(after.translation, share)
                            - exact[bone].translation,
                    };
                    reach.is_none_or(|reach| {
                        let Bounds { min, max } = reach.transformed(residual.as_daffine3());
                        min.abs().max(max.abs()).cmple(DVec3::splat(tolerance)).all()
                    })
                })
        })
    }
}
