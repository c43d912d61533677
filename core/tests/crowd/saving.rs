//! Saved crowds, and the changes that a game's own readers are told.

use std::collections::BTreeMap;
use std::time::Duration;

use farfield_core::crowd::{ChangeCursor, Crowd, Play, RestoreError, Spawn, UnitChange, UnitId};
use farfield_core::file::FileError;
use farfield_core::{ClipId, JointId};
use fastrand::Rng;
use glam::{DVec3, Quat};

use crate::mixing::reacher;
use crate::slider::*;

/// A crowd whose only character is the second that was added.
fn started() -> Crowd {
    let mut crowd = Crowd::new();
    crowd.origin = DVec3::X * 1e6;
    let [gone, kept] = [character(), reacher()].map(|it| crowd.add_character(it).unwrap());
    crowd.remove_character(gone);
    crowd.add_event(kept, ClipId(1), 0.0, 1).unwrap();
    crowd.add_event(kept, ClipId(1), 0.6, 2).unwrap();
    crowd
}

fn edit(crowd: &mut Crowd, rng: &mut Rng) {
    let (id, now) = (crowd.units().nth(rng.usize(..=crowd.len())).map(|it| it.0), crowd.time());
    let kind = [Play::looped, Play::once, Play::held][rng.usize(..3)];
    let play = kind(ClipId(rng.u32(..2))).fading(rng.f32());
    let mut spawn = Spawn::precise(crowd.characters().next().unwrap().0, DVec3::splat(rng.f64()));
    let (choice, joint) = (rng.u8(..12), JointId(rng.u32(..2)));
    spawn.attachment = id.filter(|_| choice == 0).zip(Some(joint));
    match (choice, id.and_then(|id| crowd.unit_mut(id))) {
        (3, Some(mut unit)) => unit.play(play.blending(ClipId(0), 0.3)).unwrap(),
        (4, Some(mut unit)) => unit.play_over(joint, play).unwrap(),
        (5, Some(mut unit)) => unit.set_variants(rng.u32(..)),
        (6, Some(mut unit)) => unit.set_speed(rng.f32()).unwrap(),
        (7, Some(mut unit)) => unit.move_to_precise(DVec3::X * rng.f64() * 9e4, Quat::IDENTITY),
        (8, Some(_)) => _ = crowd.remove(id.unwrap()),
        (9, _) => crowd.begin_step(now..now + Duration::from_millis(300)),
        (10.., _) => crowd.advance(Duration::from_millis(rng.u64(..200))),
        _ => _ = crowd.spawn(spawn),
    }
}

fn edited(edits: usize) -> Crowd {
    let (mut crowd, mut rng) = (started(), Rng::with_seed(4));
    (0..edits).for_each(|_| edit(&mut crowd, &mut rng));
    crowd
}

fn hands(crowd: &Crowd, hand: JointId) -> Vec<(UnitId, DVec3, Option<u32>)> {
    let at =
        |id| (id, crowd.world_from_joint(id, hand).unwrap().translation, crowd.variants_of(id));
    crowd.units().map(|(id, _)| at(id)).collect()
}

#[test]
fn a_restored_crowd_goes_on_exactly_as_the_saved_one() {
    let (mut crowd, mut rng) = (edited(900), Rng::with_seed(5));
    let mut events = 0;
    for _ in 0..30 {
        let mut restored = Crowd::restore(&crowd.to_bytes().unwrap(), [reacher()]).unwrap();
        for _ in 0..20 {
            let before = crowd.time();
            edit(&mut restored, &mut rng.clone());
            edit(&mut crowd, &mut rng);
            assert_eq!(hands(&restored, JointId(1)), hands(&crowd, JointId(1)));
            if crowd.time() != before {
                assert_eq!(restored.events(), crowd.events());
                events += crowd.events().len();
            }
        }
        assert!(restored.to_bytes().unwrap() == crowd.to_bytes().unwrap());
    }
    assert!(events > 100 && crowd.len() > 64, "{events} events of {} units", crowd.len());
    let last = crowd.units().last().unwrap().0;
    assert_eq!(UnitId::from_bits(last.to_bits()), last);
}

#[test]
fn clips_are_found_by_name_in_a_character_that_was_baked_again() {
    let (crowd, mut changed) = (edited(300), reacher());
    let bytes = crowd.to_bytes().unwrap();
    changed.clips.reverse();
    let restored = Crowd::restore(&bytes, [changed.clone()]).unwrap();
    assert_eq!(hands(&restored, JointId(1)), hands(&crowd, JointId(1)));

    changed.clips[0].name = "stretch".into();
    let refusal = |characters| Crowd::restore(&bytes, characters).unwrap_err().to_string();
    assert!(refusal(vec![changed]).contains("no clip named \"reach\""));
    assert!(refusal(vec![]).contains("it had 1, and was given 0"));
}

#[test]
fn a_clip_that_has_faded_out_may_be_gone_and_a_new_variant_is_not_shown() {
    let mut character = reacher();
    character.variants = vec!["helmet".into(), "sword".into()];
    let mut slider = Slider::of(character.clone(), Play::looped(ClipId(0)));
    slider.unit().set_variants(!1);
    slider.play(Play::looped(ClipId(1)).fading(0.5));
    slider.unit().play_over(JointId(1), Play::once(ClipId(0))).unwrap();
    character.clips[0].name = "stroll".into();
    character.variants.push("cape".into());
    let restore = |crowd: &Crowd| Crowd::restore(&crowd.to_bytes().unwrap(), [character.clone()]);
    assert!(restore(&slider.crowd).is_err());
    slider.after(2.25);
    let restored = restore(&slider.crowd).unwrap();
    assert_eq!(restored.variants_of(slider.unit), Some(2));
    assert_at(hands(&restored, JointId(1))[0].1, [0.25, 0.0, 7.0]);
}

#[test]
fn a_damaged_save_and_another_kind_of_file_are_refused() {
    let bytes = edited(40).to_bytes().unwrap();
    // Bytes 12 to 15 are reserved.
    for at in (0..12).chain(16..bytes.len()) {
        let mut changed = bytes.clone();
        changed[at] ^= 0x08;
        assert!(Crowd::restore(&changed, [reacher()]).is_err(), "byte {at}");
        assert!(Crowd::restore(&bytes[..at].to_vec(), [reacher()]).is_err(), "byte {at}");
    }
    let refusal = Crowd::restore(&reacher().to_bytes().unwrap(), [reacher()]);
    assert!(matches!(refusal, Err(RestoreError::File(FileError::NotACrowd))));
}

#[test]
fn readers_that_ask_at_their_own_rates_each_keep_a_true_copy() {
    let (mut crowd, mut rng, mut changes) = (started(), Rng::with_seed(6), Vec::new());
    let mut readers = [1, 7].map(|every| (every, ChangeCursor::default(), BTreeMap::new()));
    for round in 0..700 {
        edit(&mut crowd, &mut rng);
        if round == 400 {
            crowd = edited(100);
        }
        for (_, cursor, copy) in readers.iter_mut().filter(|reader| round % reader.0 == 0) {
            crowd.changes_since(cursor, &mut changes);
            let state = |id| (*crowd.unit(id).unwrap(), crowd.variants_of(id));
            for &change in &changes {
                match change {
                    UnitChange::Spawned(id) => assert!(copy.insert(id, state(id)).is_none()),
                    UnitChange::Changed(id) => assert!(copy.insert(id, state(id)).is_some()),
                    UnitChange::Removed(id) => assert!(copy.remove(&id).is_some()),
                    _ => unreachable!(),
                }
            }
            assert!(*copy == crowd.units().map(|(id, _)| (id, state(id))).collect());
            crowd.advance(Duration::from_millis(16));
            crowd.changes_since(cursor, &mut changes);
            assert_eq!(changes, []);
        }
    }
}
