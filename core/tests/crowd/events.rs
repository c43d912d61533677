//! Clip events.

use farfield_core::crowd::{Play, Spawn};
use glam::Vec3;

use crate::slider::*;

/// Tags 1 and 2 are at 0 s and 1.5 s along X, and 3 and 4 at 0.25 s and the end along Y.
fn marked(play: Play) -> Slider {
    let mut slider = Slider::playing(play);
    for (clip, seconds, tag) in
        [(ALONG_X, 1.5, 2), (ALONG_X, 0.0, 1), (ALONG_Y, 0.25, 3), (ALONG_Y, 1.0, 4)]
    {
        slider.crowd.add_event(slider.character, clip, seconds, tag).unwrap();
    }
    slider
}

fn tags(slider: &mut Slider, seconds: f64) -> Vec<u32> {
    slider.after(seconds);
    slider.crowd.events().iter().map(|event| event.tag).collect()
}

#[test]
fn each_passing_is_reported_once_whatever_the_frame_rate() {
    for frames in [13, 61, 6100] {
        let mut slider = marked(Play::looped(ALONG_X));
        let all = (0..frames).flat_map(|_| tags(&mut slider, 6.1 / f64::from(frames)));
        assert_eq!(Vec::from_iter(all), [1, 2, 1, 2, 1, 2, 1]);
    }
}

#[test]
fn events_follow_speed_direction_and_the_return_from_a_clip_played_once() {
    let mut slider = marked(Play::looped(ALONG_X).skipping(0.1));
    slider.play(Play::once(ALONG_Y).at_speed(2.0));
    assert_eq!(tags(&mut slider, 0.12), []);
    assert_eq!(tags(&mut slider, 0.01), [3]);
    assert_eq!(tags(&mut slider, 1.5), [4, 2]);
    slider.play(Play::held(ALONG_Y).at_speed(-1.0));
    assert_eq!(tags(&mut slider, 0.7), [4]);
    assert_eq!(tags(&mut slider, 100.0), [3]);
}

#[test]
fn a_long_pause_does_not_report_every_loop() {
    let mut slider = marked(Play::looped(ALONG_X).skipping(0.1));
    assert_eq!(tags(&mut slider, 1e6).len(), 3);
    let next: Vec<_> = (0..20).flat_map(|_| tags(&mut slider, 0.1)).collect();
    assert_eq!(next.len(), 2);
}

#[test]
fn a_removed_unit_reports_nothing_and_its_slot_starts_afresh() {
    let mut slider = marked(Play::held(ALONG_Y));
    slider.after(0.2);
    slider.crowd.remove(slider.unit);
    let mut spawn = Spawn::new(slider.character, Vec3::ZERO);
    spawn.play = Play::held(ALONG_Y);
    slider.unit = slider.crowd.spawn(spawn).unwrap();
    assert_eq!(tags(&mut slider, 0.2), []);
    assert_eq!(tags(&mut slider, 0.1), [3]);
    assert_eq!(slider.crowd.events()[0].unit, slider.unit);
    slider.crowd.remove_character(slider.character);
    slider.crowd.advance(std::time::Duration::from_secs(5));
    assert_eq!(slider.crowd.events(), []);
}
