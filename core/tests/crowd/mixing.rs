//! Interrupted fades, changes of speed, blends, overlays and what a unit says that it plays.

use std::f32::consts::FRAC_PI_2;
use std::time::Duration;

use farfield_core::character::{Character, Clip, Joint};
use farfield_core::crowd::{CrowdError, Play, Repeat};
use farfield_core::{ClipId, JointId};
use glam::{Affine3A, Vec3};

use crate::slider::*;

#[test]
fn no_run_of_interruptions_makes_the_pose_jump() {
    let mut rng = fastrand::Rng::with_seed(2);
    let mut slider = Slider::playing(Play::looped(STILL));
    for round in 0..2000 {
        let before =
            slider.after(0.12 * rng.f64().powi(2) + if round % 4 == 0 { 0.5 } else { 0.0 });
        let kind = [Play::looped, Play::once, Play::held][rng.usize(..3)];
        let mut play = kind(ClipId(rng.u32(..3))).skipping(rng.f32()).fading(0.3);
        play.blend = (rng.u8(..4) == 0).then(|| (ClipId(rng.u32(..3)), rng.f32()));
        match rng.u8(..5) {
            0 => slider.unit().set_speed(3.0 * rng.f32() - 1.0).unwrap(),
            1 => slider.unit().set_blend(rng.f32(), 0.2).unwrap(),
            _ => slider.play(play),
        }
        let after = slider.after(0.0);
        assert!(after.distance(before) < 0.01, "round {round}: {before} to {after}");
    }
}

#[test]
fn an_interrupted_fade_leaves_its_pose_behind_at_the_new_fades_pace() {
    let mut slider = Slider::playing(Play::looped(STILL));
    slider.play(Play::held(ALONG_X).skipping(1.0).fading(0.4));
    assert_at(slider.after(0.3), [0.75 * 1.3, 0.0, 0.25]);
    slider.play(Play::held(ALONG_Y).fading(1.0));
    assert_at(slider.after(0.5), [0.5 * 0.75 * 1.8, 0.5 * 0.5, 0.5 * 0.25]);
    assert_at(slider.after(0.5), [0.0, 1.0, 0.0]);
}

#[test]
fn a_new_fade_in_every_frame_moves_no_faster_than_one_fade_does() {
    let mut slider = Slider::playing(Play::looped(STILL));
    for frame in 0..200 {
        let before = slider.after(1.0 / 60.0);
        slider.play(Play::held(ClipId(frame % 3)).skipping(frame as f32 * 0.37 % 1.0).fading(0.25));
        assert!(slider.after(0.0).distance(before) < 1.0 / 15.0, "frame {frame}");
    }
}

#[test]
fn speed_changes_in_place_also_during_a_fade_and_backwards() {
    let mut slider = Slider::playing(Play::looped(STILL));
    slider.play(Play::held(ALONG_X).fading(1.0));
    slider.after(0.25);
    slider.unit().set_speed(3.0).unwrap();
    assert_at(slider.after(0.25), [0.5 * 1.0, 0.0, 0.5]);
    assert_at(slider.after(5.0), [2.0, 0.0, 0.0]);
    slider.unit().set_speed(-0.5).unwrap();
    assert_at(slider.after(1.0), [1.5, 0.0, 0.0]);
    assert!(slider.unit().set_speed(f32::NAN).is_err());

    // After a clip that was played once, the speed is that of the clip returned to.
    slider.play(Play::looped(ALONG_X));
    slider.play(Play::once(ALONG_Y));
    assert_at(slider.after(1.25), [1.25, 0.0, 0.0]);
    slider.unit().set_speed(0.5).unwrap();
    assert_at(slider.after(1.0), [1.75, 0.0, 0.0]);
    assert!(slider.unit().clip() == ALONG_Y && slider.unit().playing().is_finished);
}

#[test]
fn a_speed_that_changes_in_every_frame_loses_and_repeats_no_event() {
    let (mut slider, mut rng) =
        (Slider::playing(Play::looped(ALONG_Y)), fastrand::Rng::with_seed(3));
    for tag in 0..16 {
        slider.crowd.add_event(slider.character, ALONG_Y, tag as f32 / 16.0, tag).unwrap();
    }
    let (mut tags, mut plays) = (Vec::new(), 0.0);
    for _ in 0..40_000 {
        let speed = 0.5 + rng.f32();
        slider.unit().set_speed(speed).unwrap();
        slider.crowd.advance(Duration::from_micros(200));
        plays += f64::from(speed) * 2e-4;
        tags.extend(slider.crowd.events().iter().map(|event| event.tag));
    }
    assert!((tags.len() as f64 - 16.0 * plays).abs() < 2.0, "{} in {plays} plays", tags.len());
    assert!((0..).zip(&tags).all(|(at, &tag)| tag == at % 16), "{tags:?}");
}

#[test]
fn clips_in_step_are_at_the_same_fraction_of_their_lengths() {
    // Half of each makes a play take 1.5 s.
    let mut slider = Slider::playing(Play::looped(ALONG_X).blending(ALONG_Y, 0.5));
    assert_at(slider.after(0.75), [0.5, 0.25, 0.0]);
    slider.unit().set_blend(1.0, 0.5).unwrap();
    assert_at(slider.after(0.25), [0.25 * 1.5, 0.75 * 0.75, 0.0]);

    let mut slider = Slider::playing(Play::looped(ALONG_X));
    slider.after(0.5);
    slider.play(Play::looped(ALONG_Y).in_step().fading(0.5));
    assert_at(slider.after(0.25), [0.5, 0.25, 0.0]);
    slider.unit().set_speed(2.0).unwrap();
    assert_at(slider.after(0.125), [0.25 * 1.5, 0.75 * 0.75, 0.0]);
}

#[test]
fn a_unit_says_what_it_plays_where_it_is_and_whether_it_has_finished() {
    let mut slider = Slider::playing(Play::looped(ALONG_X));
    let mut after = |play: Option<Play>, seconds| {
        play.into_iter().for_each(|play| slider.play(play));
        slider.after(seconds);
        let it = slider.crowd.playing(slider.unit).unwrap();
        let numbers = [it.seconds, it.speed, it.weight].map(|it| (it * 100.0).round() as i32);
        (it.clip, it.repeat, numbers, it.is_finished)
    };
    assert_eq!(after(None, 2.5), (ALONG_X, Repeat::Loop, [50, 100, 100], false));
    let once = Play::once(ALONG_Y).at_speed(2.0).fading(0.4);
    assert_eq!(after(Some(once), 0.1), (ALONG_Y, Repeat::Once, [20, 200, 25], false));
    assert_eq!(after(None, 0.6), (ALONG_X, Repeat::Loop, [120, 100, 50], true));
    let held = Play::held(ALONG_Y).at_speed(-1.0);
    assert_eq!(after(Some(held), 0.75), (ALONG_Y, Repeat::Hold, [25, -100, 100], false));
    assert_eq!(after(None, 9.0), (ALONG_Y, Repeat::Hold, [0, -100, 100], true));
}

const HIPS: JointId = JointId(0);
const HAND: JointId = JointId(1);
const WALK: ClipId = ClipId(0);
const REACH: ClipId = ClipId(1);

/// In `WALK`, the hips are 5 m up and turned by a quarter about Y, with the hand at them. In
/// `REACH`, the hips are at 7 along Z, and the hand goes from them to 1 along X in a second.
pub(crate) fn reacher() -> Character {
    let mut character = character();
    let walking = Affine3A::from_translation(Vec3::Y * 5.0) * Affine3A::from_rotation_y(FRAC_PI_2);
    let [hips, hand] = [0.0, 1.0].map(|x| Affine3A::from_translation(Vec3::new(x, 0.0, 7.0)));
    let poses = [walking, walking, walking, walking, hips, hips, hips, hand];
    (character.bones, character.poses) = (2, poses.map(Into::into).into());
    character.clips = vec![Clip::new("walk", 1.0, 0..2), Clip::new("reach", 1.0, 2..4)];
    character.joints =
        vec![Joint::new("hips", 0, Affine3A::IDENTITY), Joint::new("hand", 1, Affine3A::IDENTITY)];
    (character.joints[1].parent, character.bone_joints) =
        (Some(HIPS), vec![Some(HIPS), Some(HAND)]);
    character
}

#[test]
fn an_overlay_moves_its_joints_under_their_parent_with_events_and_gives_them_back() {
    let mut slider = Slider::of(reacher(), Play::looped(WALK));
    slider.crowd.add_event(slider.character, REACH, 0.7, 9).unwrap();
    slider.unit().play_over(HAND, Play::once(REACH).fading(0.5)).unwrap();
    let hand_after = |slider: &mut Slider, seconds| {
        assert_at(slider.after(seconds), [0.0, 5.0, 0.0]);
        slider.crowd.world_from_joint(slider.unit, HAND).unwrap().translation
    };
    assert_at(hand_after(&mut slider, 0.25), [0.0, 5.0, -0.5 * 0.25]);
    assert_at(hand_after(&mut slider, 0.5), [0.0, 5.0, -0.75]);
    assert_eq!(Vec::from_iter(slider.crowd.events().iter().map(|it| it.tag)), [9]);
    assert_eq!(slider.crowd.playing_over(slider.unit).unwrap().clip, REACH);
    assert_at(hand_after(&mut slider, 0.5), [0.0, 5.0, -0.5]);
    assert_eq!(slider.crowd.playing_over(slider.unit), None);

    slider.unit().play_over(HAND, Play::held(REACH).fading(1.0)).unwrap();
    assert_at(hand_after(&mut slider, 0.0), [0.0, 5.0, -0.5]);
    assert_at(hand_after(&mut slider, 2.0), [0.0, 5.0, -1.0]);
    slider.unit().stop_overlay(0.4);
    assert_at(hand_after(&mut slider, 0.1), [0.0, 5.0, -0.75]);
    let hand = slider.crowd.pose(slider.unit).unwrap().nth(1).unwrap();
    assert_at(hand.translation.as_dvec3(), [0.0, 5.0, -0.75]);
    assert_at(hand_after(&mut slider, 1e6), [0.0, 5.0, 0.0]);

    let refused = Slider::playing(Play::looped(STILL)).unit().play_over(JOINT, Play::once(STILL));
    assert!(matches!(refused, Err(CrowdError::BadCharacter(_))));
}
