//! The rules, with no GPU.

use std::sync::LazyLock;

use farfield_core::glam::{DVec3, dvec3};
use farfield_jobs::Jobs;

use super::content::{BANNER, GATE, valley};
use super::game::{Game, Level};
use super::state::{Kind, Obstacle, Outcome, State, Wall};

static JOBS: LazyLock<Jobs> = LazyLock::new(|| Jobs::new(2));
static LEVEL: LazyLock<Level> =
    LazyLock::new(|| Level::read(&valley(1, &JOBS).unwrap().1, &JOBS).unwrap());

/// A game with only these soldiers, and the first of them selected.
fn game(soldiers: &[(Kind, DVec3)]) -> Game {
    let mut state = State::new();
    let of_kind = |&(kind, position): &(Kind, DVec3)| {
        let mut soldier = *state.soldiers.iter().find(|it| it.kind == kind).unwrap();
        soldier.position = position;
        soldier
    };
    state.soldiers = soldiers.iter().map(of_kind).collect();
    let mut game = Game::resume(&LEVEL, state, [], &JOBS).unwrap();
    game.select(&[0]);
    game
}

/// Where the first soldier is after each step.
fn run(game: &mut Game, steps: u32) -> Vec<DVec3> {
    let step = |_| game.step(&JOBS).map(|()| game.state.soldiers[0].position).unwrap();
    (0..steps).map(step).collect()
}

#[test]
fn a_knight_finds_the_bridge_waits_at_the_gate_and_wins_once_it_is_open() {
    let mut game = game(&[(Kind::Knight, dvec3(-25.0, 0.0, 14.0))]);
    assert!(game.march(dvec3(30.0, 0.0, 6.0)).is_err(), "that is the middle of the river");
    assert!(game.work_gate().is_err());
    game.march(BANNER).unwrap();
    let trail = run(&mut game, 300);
    let over_water = Vec::from_iter(trail.iter().filter(|it| it.z.abs() < 4.0));
    assert!(over_water.len() > 20 && over_water.iter().all(|it| it.x.abs() < 2.9 && it.y > 1.3));
    let end = trail[299];
    assert!(end.z > GATE.z && end.distance(GATE) < 3.0, "{end}");
    assert_eq!(game.state.outcome, None);

    game.work_gate().unwrap();
    assert!(run(&mut game, 80)[79].distance(BANNER) < 1.5);
    assert!(matches!(game.state.outcome, Some((Outcome::Won, _))));
}

#[test]
fn a_wall_across_the_bridge_cuts_off_the_far_bank_and_one_in_the_open_is_walked_around() {
    for (z, arrives) in [(8.0, false), (15.0, true)] {
        let mut game = game(&[(Kind::Knight, dvec3(0.0, 0.0, 20.0))]);
        game.build(Wall { position: dvec3(0.0, 0.7, z), eighths: 0 }, &JOBS).unwrap();
        game.march(dvec3(0.0, 0.0, -14.0)).unwrap();
        let trail = run(&mut game, 150);
        assert_eq!(trail[149].z < -13.0, arrives);
        assert!(trail.iter().all(|it| it.x.abs() > 3.0 || (it.z - z).abs() > 0.25));
    }
}

#[test]
fn a_sentry_kills_a_knight_in_the_open_but_not_one_behind_a_wall() {
    let soldiers = [(Kind::Knight, dvec3(0.0, 0.0, -15.0)), (Kind::Sentry, dvec3(0.0, 0.0, -28.0))];
    let (mut exposed, mut sheltered) = (game(&soldiers), game(&soldiers));
    sheltered.build(Wall { position: dvec3(0.0, 0.0, -17.0), eighths: 0 }, &JOBS).unwrap();
    assert!(exposed.sees(exposed.state.soldiers[1].eyes()));
    assert!(!sheltered.sees(sheltered.state.soldiers[1].eyes()));
    for game in [&mut exposed, &mut sheltered] {
        run(game, 400);
    }
    assert!(matches!(exposed.state.outcome, Some((Outcome::Lost, _))));
    // One arrow in every two seconds.
    assert_eq!(Vec::from_iter(sheltered.state.hits), [(Obstacle::Wall, 20)]);
}
