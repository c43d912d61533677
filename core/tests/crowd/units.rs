//! Handles, attachments, refusals, and what is uploaded.

use farfield_core::crowd::mirror::{Extent, Mirror, Table, Version};
use farfield_core::crowd::{Crowd, CrowdError, Play, Spawn};
use farfield_core::{ClipId, JointId};
use farfield_jobs::Jobs;
use glam::{DVec3, Quat, Vec3};

use crate::mixing::reacher;
use crate::slider::*;

#[test]
fn a_stale_handle_finds_nothing_once_its_slot_is_reused() {
    let Slider { mut crowd, character, unit } = Slider::playing(Play::looped(STILL));
    assert!(crowd.remove(unit));
    let next = crowd.spawn(Spawn::new(character, Vec3::X)).unwrap();
    assert_eq!(next.index(), unit.index());
    assert!(crowd.unit_mut(unit).is_none() && !crowd.remove(unit));
    assert_eq!(crowd.unit(next).unwrap().position(), Vec3::X);

    assert!(crowd.remove_character(character) && crowd.is_empty());
    crowd.add_character(self::character()).unwrap();
    assert_eq!(crowd.spawn(Spawn::new(character, Vec3::X)), Err(CrowdError::UnknownCharacter));
}

#[test]
fn attachments_follow_their_joints_three_deep_and_go_with_their_carrier() {
    let mut slider = Slider::playing(Play::looped(ALONG_X));
    slider.crowd.origin = DVec3::X * 1e7;
    slider.crowd.unit_mut(slider.unit).unwrap().set_scale(2.0);
    let mut carried = Spawn::new(slider.character, Vec3::Y);
    carried.play = Play::looped(STILL);
    let mut last = slider.unit;
    for _ in 0..3 {
        carried.attachment = Some((last, JOINT));
        last = slider.crowd.spawn(carried).unwrap();
    }
    carried.attachment = Some((last, JOINT));
    assert!(matches!(slider.crowd.spawn(carried), Err(CrowdError::OutOfRange(_))));
    slider.after(0.5);
    assert_at(slider.crowd.world_from_unit(last).unwrap().translation, [1e7 + 1.0, 6.0, 4.0]);
    slider.crowd.remove(slider.unit);
    assert!(slider.crowd.is_empty());
}

#[test]
fn bad_units_clips_and_characters_are_refused() {
    let Slider { mut crowd, character, unit } = Slider::playing(Play::looped(STILL));
    let faults: [fn(&mut Spawn); 5] = [
        |spawn| spawn.position.y = f32::NAN,
        |spawn| spawn.rotation = Quat::from_xyzw(0.0, 0.0, 0.0, 0.0),
        |spawn| spawn.scale = 0.0,
        |spawn| spawn.play.speed = f32::INFINITY,
        |spawn| spawn.play.clip = ClipId(3),
    ];
    for fault in faults {
        let mut spawn = Spawn::new(character, Vec3::ZERO);
        fault(&mut spawn);
        assert!(crowd.spawn(spawn).is_err(), "{spawn:?}");
    }
    let mut spawn = Spawn::new(character, Vec3::ZERO);
    spawn.attachment = Some((unit, JointId(1)));
    assert_eq!(crowd.spawn(spawn), Err(CrowdError::UnknownJoint(JointId(1))));
    assert!(crowd.add_event(character, ALONG_Y, 1.1, 0).is_err());
    assert_eq!(crowd.len(), 1);

    let mut overrun = self::character();
    overrun.clips[2].frames = 3;
    assert!(matches!(crowd.add_character(overrun), Err(CrowdError::BadCharacter(_))));
    (1..256).for_each(|_| _ = crowd.add_character(self::character()).unwrap());
    assert_eq!(crowd.add_character(self::character()), Err(CrowdError::TooManyCharacters));
}

#[test]
fn a_copy_that_takes_only_the_changes_stays_equal_under_random_edits() {
    let Slider { mut crowd, character, unit } = Slider::of(reacher(), Play::looped(ClipId(0)));
    let (jobs, mut random, mut ids) = (Jobs::new(3), fastrand::Rng::with_seed(5), vec![unit]);
    ids.extend((0..20_000).map(|_| crowd.spawn(Spawn::new(character, Vec3::ZERO)).unwrap()));
    let (mut copies, mut version, mut ranges) = <([Vec<_>; 3], Version, _)>::default();
    let play = Play::once(ClipId(1)).fading(9.0).blending(ClipId(0), 0.5);
    for round in 0..300 {
        let (id, every, now) = (ids[random.usize(..ids.len())], random.usize(1..200), crowd.time());
        match random.u8(..8) {
            0 => ids.push(crowd.spawn(Spawn::new(character, Vec3::Z)).unwrap()),
            1 => _ = crowd.remove(id),
            2 => _ = crowd.unit_mut(id).map(|mut unit| unit.play(play)),
            6 => _ = crowd.unit_mut(id).map(|mut unit| unit.play_over(JOINT, play)),
            3 => crowd.begin_step(now..now + std::time::Duration::from_secs(1)),
            4 => crowd.advance(std::time::Duration::from_secs(random.u64(..20_000))),
            5 => crowd = Crowd::clone(&crowd),
            _ => crowd.write_all(&jobs, |unit| {
                if unit.id().index() % every == 0 {
                    unit.move_to(Vec3::splat(round as f32), Quat::IDENTITY);
                }
            }),
        }
        let mut mirror = Mirror(&mut crowd);
        mirror.take_changes(&mut version, &mut ranges);
        for ((table, copy), ranges) in Table::ALL.into_iter().zip(&mut copies).zip(&ranges) {
            let (mut whole, extent) = (vec![[0; 64]; mirror.len(table)], &mut Extent::default());
            copy.resize(whole.len(), [0; 64]);
            ranges
                .iter()
                .for_each(|it| mirror.copy(table, it.start, &mut copy[it.clone()], extent));
            mirror.copy(table, 0, &mut whole, extent);
            assert!(*copy == whole, "round {round}, {table:?}");
        }
        mirror.take_changes(&mut version, &mut ranges);
        assert!(ranges.iter().all(Vec::is_empty));
    }
}
