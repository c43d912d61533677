//! What a unit shows as time passes.

use std::time::Duration;

use farfield_core::crowd::Play;
use glam::{Quat, Vec3};

use crate::slider::*;

#[test]
fn a_loop_wraps_and_a_held_clip_stays() {
    let mut slider = Slider::playing(Play::looped(ALONG_X));
    assert_at(slider.after(0.5), [0.5, 0.0, 0.0]);
    assert_at(slider.after(4.75), [1.25, 0.0, 0.0]);
    slider.play(Play::held(ALONG_Y).at_speed(2.0).skipping(0.25));
    assert_at(slider.after(0.125), [0.0, 0.5, 0.0]);
    assert_at(slider.after(9.0), [0.0, 1.0, 0.0]);
    slider.play(Play::held(ALONG_X).at_speed(-1.0));
    assert_at(slider.after(0.5), [1.5, 0.0, 0.0]);
    assert_at(slider.after(9.0), [0.0; 3]);
    slider.play(Play::looped(ALONG_X).at_speed(0.0).skipping(-0.5));
    assert_at(slider.after(9.0), [1.5, 0.0, 0.0]);
    slider.play(Play::looped(STILL));
    assert_at(slider.after(9.0), [0.0, 0.0, 1.0]);
}

#[test]
fn both_clips_run_through_a_cross_fade() {
    let mut slider = Slider::playing(Play::looped(ALONG_X));
    slider.after(1.0);
    slider.play(Play::looped(ALONG_Y).fading(0.8));
    assert_at(slider.after(0.0), [1.0, 0.0, 0.0]);
    assert_at(slider.after(0.2), [0.75 * 1.2, 0.25 * 0.2, 0.0]);
    assert_at(slider.after(0.7), [0.0, 0.9, 0.0]);
}

#[test]
fn a_clip_played_once_returns_to_the_loop_that_ran_on_beneath_it() {
    let mut slider = Slider::playing(Play::looped(ALONG_X));
    slider.play(Play::once(ALONG_Y));
    assert_at(slider.after(0.25), [0.0, 0.25, 0.0]);
    slider.play(Play::once(ALONG_Y).fading(0.2));
    assert_at(slider.after(1.1), [0.5 * 1.35, 0.5, 0.0]);
    assert_at(slider.after(1.0), [0.35, 0.0, 0.0]);

    let mut alone = Slider::playing(Play::once(ALONG_X).skipping(1.0));
    assert_at(alone.after(0.5), [1.5, 0.0, 0.0]);
    assert_at(alone.after(1.0), [0.0; 3]);
}

#[test]
fn animation_is_as_smooth_after_a_month_and_a_held_clip_never_replays() {
    let (mut looped, mut held) =
        (Slider::playing(Play::looped(ALONG_X)), Slider::playing(Play::held(ALONG_Y)));
    let wrap_seconds = f64::from(u32::MAX) / 1e4;
    for seconds in [wrap_seconds + 0.5, 2e6].into_iter().chain([3600.0; 300]) {
        assert_at(held.after(seconds), [0.0, 1.0, 0.0]);
        let (before, after) = (looped.after(seconds).x, looped.after(0.001).x);
        assert!(((after - before).rem_euclid(2.0) - 0.001).abs() < 1.1e-4, "{before} to {after}");
    }
}

#[test]
fn no_frame_jumps_while_start_times_are_renewed() {
    let mut slider = Slider::playing(Play::looped(ALONG_X));
    let before = slider.after(f64::from(1 << 30) / 1e4 - 0.05).x;
    assert!(((slider.after(0.1).x - before).rem_euclid(2.0) - 0.1).abs() < 2e-4);
}

#[test]
fn a_unit_glides_over_a_step_and_stays_if_the_next_step_leaves_it() {
    let mut slider = Slider::playing(Play::looped(STILL));
    let step = |slider: &mut Slider| {
        let now = slider.crowd.time();
        slider.crowd.begin_step(now..now + Duration::from_millis(100));
    };
    step(&mut slider);
    let mut unit = slider.crowd.unit_mut(slider.unit).unwrap();
    unit.move_to(Vec3::X * 50.0, Quat::IDENTITY);
    unit.move_to(Vec3::Y * 2.0, Quat::from_rotation_y(std::f32::consts::FRAC_PI_2));
    assert!(slider.after(0.0).abs_diff_eq([0.0, 0.0, 1.0].into(), 4e-3));
    assert_at(slider.after(0.05), [0.5_f64.sqrt(), 1.0, 0.5_f64.sqrt()]);
    assert_at(slider.after(0.2), [1.0, 2.0, 0.0]);
    step(&mut slider);
    assert_at(slider.after(0.01), [1.0, 2.0, 0.0]);
    slider.crowd.unit_mut(slider.unit).unwrap().teleport(Vec3::X * 9.0, Quat::IDENTITY);
    assert_at(slider.after(0.0), [9.0, 0.0, 1.0]);
}
