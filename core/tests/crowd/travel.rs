//! Root motion, and units far from the origin.

use std::f32::consts::{FRAC_PI_2, PI};
use std::time::Duration;

use farfield_core::character::{Character, RootMotion};
use farfield_core::crowd::{Play, Spawn};
use glam::{DVec3, Quat, Vec3};

use crate::slider::*;

/// `ALONG_X` travels 2 along Z in its 2 s, and `ALONG_Y` 3 in its second.
fn walker() -> Character {
    let mut character = character();
    for (clip, metres) in character.clips.iter_mut().zip([2.0, 3.0]) {
        clip.root_motion =
            vec![RootMotion::default(), RootMotion { travel: Vec3::Z * metres, turn: 0.0 }];
    }
    character
}

fn walk(slider: &mut Slider, seconds: f64, steps: u32) -> DVec3 {
    for span in (0..steps).map(|_| Duration::from_secs_f64(seconds) / steps) {
        slider.unit().move_by_root_motion(span);
        slider.crowd.advance(span);
    }
    slider.unit().precise_position()
}

#[test]
fn a_unit_moves_by_its_clips_through_loops_fades_and_ends_at_any_frame_rate() {
    for steps in [1, 7, 300] {
        let mut slider = Slider::of(walker(), Play::looped(ALONG_X));
        slider.unit().set_scale(2.0);
        slider.unit().teleport(Vec3::ZERO, Quat::from_rotation_y(FRAC_PI_2));
        assert_at(walk(&mut slider, 5.0, steps), [10.0, 0.0, 0.0]);
        slider.play(Play::held(ALONG_Y).fading(0.5));
        // The fade's mean speed is 2, and the rest of the clip travels 1.5.
        assert_at(walk(&mut slider, 3.0, steps), [15.0, 0.0, 0.0]);
        slider.play(Play::looped(ALONG_Y).at_speed(-1.0));
        assert_at(walk(&mut slider, 2.5, steps), [0.0; 3]);
    }
}

#[test]
fn a_clip_that_turns_leads_round_a_square() {
    let mut character = walker();
    character.clips[1].root_motion[1].turn = FRAC_PI_2;
    for steps in [1, 50] {
        let mut slider = Slider::of(character.clone(), Play::looped(ALONG_Y));
        assert_at(walk(&mut slider, 6.0, steps), [3.0, 0.0, 3.0]);
        assert!(slider.unit().rotation().angle_between(Quat::from_rotation_y(PI)) < 2e-3);
    }
}

#[test]
fn a_matched_speed_is_covered_by_the_nearest_blend() {
    let mut slider = Slider::of(walker(), Play::looped(ALONG_X).blending(ALONG_Y, 0.0));
    slider.unit().set_scale(2.0);
    // At half of each, 2.5 is covered in 1.5 s.
    for (speed, share, playback) in [(1.0, 0.0, 0.5), (10.0 / 3.0, 0.5, 1.0), (9.0, 1.0, 1.5)] {
        slider.unit().match_speed(speed).unwrap();
        slider.after(1.0);
        let playing = slider.unit().playing();
        assert!((playing.blend.unwrap().1 - share).abs() < 1e-3, "{playing:?}");
        assert!((playing.speed - playback).abs() < 1e-3, "{playing:?}");
        let travel = slider.unit().root_motion(Duration::from_secs(1)).travel;
        assert!((2.0 * travel.z - speed).abs() < 1e-3, "{travel}");
    }
    slider.play(Play::looped(STILL));
    slider.unit().match_speed(5.0).unwrap();
    assert_at(slider.after(1.0), [0.0, 0.0, 2.0]);
}

#[test]
fn a_matched_speed_leaves_an_idle_its_own_pace_and_clips_on_the_spot_their_blend() {
    let mut character = walker();
    character.clips[ALONG_Y.index()].root_motion.clear();
    let mut slider = Slider::of(character, Play::looped(ALONG_Y).blending(ALONG_X, 0.0));
    for speed in [5.0, 0.0] {
        slider.unit().match_speed(speed).unwrap();
        slider.after(1.0);
    }
    let idle = slider.unit().playing();
    assert!(idle.blend.unwrap().1 == 0.0 && (idle.speed - 1.0).abs() < 1e-3, "{idle:?}");

    let mut slider = Slider::playing(Play::looped(ALONG_X).blending(ALONG_Y, 0.7));
    slider.unit().match_speed(5.0).unwrap();
    slider.after(1.0);
    assert!((slider.unit().playing().blend.unwrap().1 - 0.7).abs() < 1e-3);
}

#[test]
fn small_steps_add_up_anywhere_on_a_continent() {
    for kilometres in [0.0, 25.0, -50.0, 120.0] {
        let mut slider = Slider::playing(Play::looped(STILL));
        let start = DVec3::new(kilometres * 1e3 + 0.123, 900.0, kilometres * -1e3);
        slider.unit = slider.crowd.spawn(Spawn::precise(slider.character, start)).unwrap();
        for _ in 0..60 {
            let now = slider.crowd.time();
            slider.crowd.begin_step(now..now + Duration::from_millis(20));
            let mut unit = slider.unit();
            unit.move_to_precise(unit.precise_position() + 0.1 / 60.0, Quat::IDENTITY);
            slider.after(0.02);
        }
        let walked = slider.crowd.world_from_unit(slider.unit).unwrap().translation - start;
        assert!(walked.abs_diff_eq(DVec3::splat(0.1), 3e-4), "{walked} at {kilometres} km");
    }
}
