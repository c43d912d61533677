//! How the crowd shows a battle, with the generated creatures.

use std::sync::Mutex;

use farfield_core::glam::{DVec3, vec2};

use super::agent::State;
use super::tests::{battle, flow, walled};
use super::*;
use crate::city::Hour;

/// A small horde, and its crowd.
fn siege() -> (Horde, Crowd) {
    // The first test bakes the creatures, and the others then find them in the cache.
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let (town, _turn) = (Town::new(Hour::Day, 40, 1), ONE_AT_A_TIME.lock());
    let mut horde = Horde::new(2000, None, &town, |_| 0.0, &Jobs::default()).unwrap();
    let crowd = std::mem::take(&mut horde.crowd);
    (horde, crowd)
}

/// Where a unit's joint is in the world, if it has one of that name.
fn joint(horde: &Horde, crowd: &Crowd, unit: UnitId, name: &str) -> Option<DVec3> {
    let breed = horde.battle.agents.get(unit.index())?.breed;
    let character = crowd.character(horde.breed_models[breed as usize].character)?;
    Some(crowd.world_from_joint(unit, character.joint_named(name)?)?.translation)
}

#[test]
fn in_a_siege_clips_loop_events_kill_units_glide_and_banners_follow() {
    let (jobs, (mut horde, mut crowd)) = (Jobs::default(), siege());
    assert_eq!(crowd.len(), 2000);
    for (breed, breed_model) in Breed::ALL.into_iter().zip(&horde.breed_models) {
        let character = crowd.character(breed_model.character).unwrap();
        let pose = |name, seconds| {
            character.skin(0, character.clip_named(name).unwrap(), seconds).unwrap()
        };
        for name in ["idle", "walk", "run", "attack"] {
            let jump =
                pose(name, 0.0).into_iter().zip(pose(name, 99.0)).map(|(a, b)| a.distance(b));
            assert!(jump.fold(0.0, f32::max) < 0.01, "{breed:?} {name}");
        }
        let lowest = pose("idle", 0.0).iter().fold(f32::MAX, |y, corner| y.min(corner.y));
        assert!(lowest.abs() < 0.05, "{breed:?} stands at {lowest}");
        assert!(horde.battle.agents.iter().any(|agent| agent.breed == breed), "no {breed:?}");
        assert_eq!(character.mesh.lods[0].parts.len(), 1, "{breed:?}");
    }
    assert!(horde.battle.agents.iter().any(|agent| agent.state == State::Dead));

    let units = Vec::from_iter(crowd.units().map(|(id, _)| id));
    let mut places_after = |milliseconds| {
        horde.fight(&mut crowd, Duration::from_millis(milliseconds), &jobs);
        Vec::from_iter(units.iter().map(|&id| crowd.world_from_unit(id).unwrap().translation))
    };
    let [early, middle, late] = [20, 30, 30].map(&mut places_after);
    let (creatures, banners) = middle.split_at(horde.battle.agents.len());
    assert!((0..creatures.len()).filter(|&at| early[at].distance(late[at]) > 0.1).count() > 100);
    assert!(
        (0..creatures.len()).all(|at| early[at].midpoint(late[at]).distance(middle[at]) < 1e-3)
    );
    assert!(!banners.is_empty());
    assert!(banners.iter().all(|banner| creatures.iter().any(|it| it.distance(*banner) < 1.6)));
}

#[test]
fn a_planted_foot_stays_put_while_the_body_moves() {
    let (jobs, (mut horde, mut crowd)) = (Jobs::new(1), siege());
    let units = Vec::from_iter(crowd.units().map(|(id, _)| id));
    let mut speeds = Vec::new();
    for _ in 0..20 {
        let [early, late, _] = [45, 10, 45].map(|milliseconds| {
            horde.fight(&mut crowd, Duration::from_millis(milliseconds), &jobs);
            Vec::from_iter(units.iter().map(|&id| {
                let foot = joint(&horde, &crowd, id, "left leg 2")?;
                let is_alive = horde.battle.agents[id.index()].state != State::Dead;
                let body = crowd.world_from_unit(id).filter(|_| is_alive)?;
                // A biped's ankle is 0.11 above its sole.
                (body.inverse().transform_point3(foot).y < 0.12).then_some([foot, body.translation])
            }))
        });
        for (early, late) in early.into_iter().zip(late).filter_map(|(early, late)| early.zip(late))
        {
            let [foot, body] = [0, 1].map(|at| (late[at] - early[at]).with_y(0.0).length() / 0.01);
            speeds.extend((body > 0.05).then_some([foot, body]));
        }
    }
    speeds.sort_by(|a, b| a[0].total_cmp(&b[0]));
    let count = speeds.len();
    let [foot, body] = [0, 1].map(|at| speeds.iter().map(|it| it[at]).sum::<f64>() / count as f64);
    let median = speeds[count / 2][0];
    assert!(count > 1000 && body > 1.0, "{count} samples at {body} m/s");
    assert!(foot < 0.1 * body && median < 0.1, "{foot} m/s, with a median of {median}");
}

#[test]
fn one_soldier_serves_both_teams_with_only_its_cloth_tinted() {
    let (horde, mut crowd) = siege();
    let [knight, archer] = [Breed::Knight, Breed::Archer].map(|it| horde.breed_models[it as usize]);
    assert_eq!(knight.character, archer.character);
    let soldier = crowd.character(knight.character).unwrap().clone();
    let tinted = soldier.styles.iter().filter(|style| style.tinted[0] > 127).count();
    assert!(tinted > soldier.styles.len() / 20 && tinted < soldier.styles.len() / 2, "{tinted}");

    let mut kinds = std::collections::BTreeSet::new();
    for id in Vec::from_iter(crowd.units().map(|(id, _)| id)) {
        let Some(agent) = horde.battle.agents.get(id.index()) else { continue };
        let unit = crowd.unit_mut(id).unwrap();
        let [red, _, blue] = unit.tint();
        assert!(if agent.team == Team::Attackers { red / 4 > blue } else { blue / 4 > red });
        if matches!(agent.breed, Breed::Knight | Breed::Archer) && agent.state == State::Moving {
            let shows = |name| unit.variants() & soldier.variant_named(name).unwrap() != 0;
            let is_knight = agent.breed == Breed::Knight;
            assert_eq!(["helmet", "sword", "shield"].map(shows), [is_knight; 3]);
            assert_eq!(["hood", "bow"].map(shows), [!is_knight; 2]);
            kinds.insert((is_knight, red > blue));
        }
    }
    assert_eq!(kinds.len(), 4);
}

#[test]
fn an_archer_walks_with_the_bow_raised_and_each_release_wounds_a_foe() {
    let (jobs, (mut horde, mut crowd)) = (Jobs::new(1), siege());
    Vec::from_iter(crowd.units().map(|(id, _)| id)).into_iter().for_each(|id| _ = crowd.remove(id));
    let knights = (-15..15).map(|z| (Breed::Knight, vec2(4.0, z as f32)));
    let posts = [(Breed::Archer, vec2(-30.0, 0.0))].into_iter().chain(knights);
    horde.battle = battle(flow(walled(&[])), posts);
    let body = horde.breed_models[Breed::Archer as usize].spawn(&horde.battle.agents[0], [0; 3]);
    // Slots are reused in no promised order, and the archer's unit must be in the first.
    let spawned = Vec::from_iter((0..2000).map(|_| crowd.spawn(body).unwrap()));
    spawned.iter().filter(|id| id.index() > 0).for_each(|&id| _ = crowd.remove(id));
    let archer = crowd.units().next().unwrap().0;

    horde.fight(&mut crowd, Duration::from_secs(2), &jobs);
    let wounds =
        |horde: &Horde| horde.battle.agents[1..].iter().map(|it| 14 - it.health).sum::<u8>();
    let (wounds_before, start) = (wounds(&horde), horde.battle.agents[0].position);
    let (mut releases, mut drawn, mut steps, mut leading_foot) = (0, 0, 0, false);
    for _ in 0..60 {
        horde.fight(&mut crowd, STEP, &jobs);
        releases += crowd.events().len() as u8;
        let own = crowd.world_from_unit(archer).unwrap().inverse();
        let [bow, string, left, right] = ["left arm 2", "right arm 2", "left leg 2", "right leg 2"]
            .map(|name| own.transform_point3(joint(&horde, &crowd, archer, name).unwrap()));
        // The shoulders are 1.5 above the ground.
        drawn += u32::from(bow.y > 1.3 && string.y > 1.3 && bow.z - string.z > 0.5);
        steps += u32::from(std::mem::replace(&mut leading_foot, left.z > right.z) != leading_foot);
    }
    horde.battle.step(&jobs);
    // Six seconds hold about three shots of two seconds, and 7 m of steps of about 0.7 m.
    assert!((2..=4).contains(&releases) && drawn > 15, "{releases} releases, {drawn} drawn");
    assert_eq!(wounds(&horde) - wounds_before, releases);
    assert!(start.distance(horde.battle.agents[0].position) > 6.0 && steps >= 8, "{steps} steps");
}
