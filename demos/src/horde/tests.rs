//! The horde in small hand-built towns.

use farfield_bake::{Object, Primitive, SourceMesh};
use farfield_core::file::World;
use farfield_core::glam::{Vec2, vec2, vec3};
use fastrand::Rng;

use super::agent::{Post, State};
use super::grid::{Body, REACH};
use super::*;
use crate::city::Hour;

/// The triangles of walls between pairs of points.
fn walls(ends: &[[(f32, f32); 2]]) -> impl Iterator<Item = [Vec3; 3]> {
    let at = |(x, z), y| vec3(x, y, z);
    ends.iter().flat_map(move |&[from, to]| {
        [[at(from, 0.0), at(to, 0.0), at(to, 3.0)], [at(from, 0.0), at(to, 3.0), at(from, 3.0)]]
    })
}

/// Level land, 40 m each way, with walls that last.
pub(super) fn walled(ends: &[[(f32, f32); 2]]) -> Ground {
    let mut ground = Ground::new(40.0, &Jobs::new(1), |_| 0.0);
    ground.add(walls(ends).map(|corners| (corners, false)));
    ground
}

/// Adds a house of 3 m between two corners.
fn build(siege: &mut Siege, ground: &mut Ground, id: u32, [(x0, z0), (x1, z1)]: [(f32, f32); 2]) {
    let corners = [(x0, z0), (x1, z0), (x1, z1), (x0, z1)];
    siege.add(
        ObjectId(id),
        walls(&[0, 1, 2, 3].map(|at| [corners[at], corners[(at + 1) % 4]])),
        ground,
    );
}

pub(super) fn flow(ground: Ground) -> FlowField {
    FlowField::new(ground, 0.0, &Jobs::new(1))
}

/// The points of the way from a place to the origin, half a metre apart.
fn path(flow: &FlowField, from: Vec2) -> Vec<Vec2> {
    let points =
        std::iter::successors(Some(from), |&at| Some(flow.slide(at, flow.at(at).way() / 2.0)));
    points.take(1000).take_while(|at| at.length() > 1.5).collect()
}

/// A battle in which only knights defend.
pub(super) fn battle(flow: FlowField, posts: impl IntoIterator<Item = (Breed, Vec2)>) -> Battle {
    let post = |(breed, position)| {
        let team = if breed == Breed::Knight { Team::Defenders } else { Team::Attackers };
        (breed, Post { team, position, facing: Vec2::X, turn: 0, period: 500 })
    };
    let (breeds, posts): (Vec<_>, _) = posts.into_iter().map(post).unzip();
    let (context, mut rng) =
        (StepContext { flow, grid: Grid::default(), posts, step: 0 }, Rng::with_seed(3));
    let agents = breeds.into_iter().zip(&context.posts);
    let agents = agents.map(|(it, post)| Agent::new(it, rng.f32(), post, &context)).collect();
    Battle::new(agents, context, Siege::default())
}

#[test]
fn paths_are_straight_in_the_open_go_round_a_wall_and_never_leave_a_yard() {
    let yard = [(20.0, 20.0), (30.0, 20.0), (25.0, 30.0)];
    let walls = [[0, 1], [1, 2], [2, 0]].map(|ends| ends.map(|end| yard[end]));
    let flow = flow(walled(&[&walls[..], &[[(-15.0, -45.0), (-15.0, 15.0)]]].concat()));
    let metres = |from| path(&flow, from).len() as f32 / 2.0 + 1.5;
    assert!((metres(vec2(30.0, -16.0)) - 34.0).abs() < 1.5);
    // The way round the wall's end is twice 21.2 m, and a little more to keep clear.
    assert!((42.4..50.0).contains(&metres(vec2(-30.0, 0.0))));
    assert!(!flow.at(vec2(25.0, 23.0)).is_open());
}

#[test]
fn a_river_is_crossed_on_top_of_its_bridge() {
    let mut ground = walled(&[]);
    let mut floor = |(west, east), (north, south), y, is_water| {
        let [a, b, c, d] = [(west, north), (west, south), (east, south), (east, north)]
            .map(|(x, z)| vec3(x, y, z));
        ground.add([([a, b, c], is_water), ([a, c, d], is_water)]);
    };
    floor((10.0, 20.0), (20.0, 28.0), 0.25, false);
    floor((10.0, 20.0), (-45.0, 45.0), -2.0, true);
    let flow = flow(ground);
    let path = path(&flow, vec2(30.0, 0.0));
    let crossing = Vec::from_iter(path.iter().filter(|at| (10.0..20.0).contains(&at.x)));
    assert!(path.len() < 200 && crossing.len() >= 20);
    assert!(
        crossing.iter().all(|&&at| (20.0..28.0).contains(&at.y) && flow.at(at).height() == 0.25)
    );
}

#[test]
fn the_grid_finds_what_comparing_every_pair_does() {
    let mut rng = Rng::with_seed(1);
    // The strip is long enough to wrap around the table.
    let bodies = Vec::from_iter((0..3000).map(|_| Body {
        position: (vec2(rng.f32(), rng.f32()) - 0.5) * vec2(20.0, 120.0),
        signed_radius: if rng.u8(..8) == 0 { -0.45 } else { 0.6 },
    }));
    let mut grid = Grid::default();
    grid.rebuild((0..).zip(bodies.iter().copied()));
    for &body in bodies.iter().step_by(5) {
        let away = |other: &Body| body.position - other.position;
        let near = (0..).zip(&bodies).filter(|(_, it)| (1e-9..REACH).contains(&away(it).length()));
        let overlap =
            |it: &Body| it.signed_radius.abs() + body.signed_radius.abs() - away(it).length();
        let push: Vec2 =
            near.clone().map(|(_, it)| away(it).normalize() * overlap(it).max(0.0)).sum();
        let foes = near.filter(|(_, it)| it.signed_radius != body.signed_radius);
        let foe = foes.min_by(|a, b| away(a.1).length().total_cmp(&away(b.1).length()));

        let found = grid.neighbours(body, Vec2::X);
        assert!(found.push.abs_diff_eq(push, 1e-4), "{found:?} {push}");
        assert_eq!(found.has_foes, foe.is_some());
        assert_eq!(grid.nearest_foe(body).map(|it| it.0), foe.map(|it| it.0));
    }
}

#[test]
fn a_throng_keeps_its_distance_at_a_gate_and_moves_alike_on_any_number_of_threads() {
    let [one, three] = [1, 3].map(|threads| {
        let ground = walled(&[[(-8.0, -45.0), (-8.0, -4.0)], [(-8.0, 4.0), (-8.0, 45.0)]]);
        let posts = (0..2100).map(|at| vec2(-10.0 - (at % 30) as f32, (at / 30 - 35) as f32));
        let (mut battle, jobs) =
            (battle(flow(ground), posts.map(|at| (Breed::Goblin, at))), Jobs::new(threads));
        for _ in 0..150 {
            battle.step(&jobs);
            assert!(battle.agents.iter().all(|it| battle.context.flow.at(it.position).is_open()));
        }
        battle.agents
    });
    assert!(one == three);
    assert!(one.iter().filter(|it| it.position.x > -7.0).count() > 60);
    let radius = Breed::Goblin.traits().radius;
    let near = |it: &Agent| {
        one.iter().filter(|other| other.position.distance(it.position) < radius).count()
    };
    assert_eq!(one.iter().filter(|it| near(it) > 1).count(), 0);
}

#[test]
fn only_blows_wound_and_the_fallen_rise_again_at_their_posts() {
    let (jobs, home) = (Jobs::new(1), vec2(-20.0, 0.5));
    let posts = [(Breed::Orc, home), (Breed::Knight, vec2(-1.0, 0.5))];
    let mut battle = battle(flow(walled(&[])), posts);
    let mut state_after = |steps, blows: &[u32]| {
        battle.blows.extend(blows);
        (0..steps).for_each(|_| battle.step(&jobs));
        (battle.agents[0].state, battle.agents[0].position == home)
    };
    assert_eq!(state_after(200, &[]), (State::Fighting, false));
    // An orc has five points of health, and a knight takes three.
    assert_eq!(state_after(1, &[1]), (State::Fighting, false));
    assert_eq!(state_after(1, &[1]), (State::Dead, false));
    assert_eq!(state_after(100, &[]), (State::Waiting, true));
    assert_eq!(state_after(210, &[]), (State::Moving, false));
}

#[test]
fn an_archer_slows_to_shoot_at_a_foe_in_range_unless_a_house_is_between() {
    for has_house in [false, true] {
        let (jobs, mut ground) = (Jobs::new(1), walled(&[]));
        if has_house {
            build(&mut Siege::default(), &mut ground, 0, [(4.5, -20.0), (10.5, 20.0)]);
        }
        // The knights stand in a line, since the archer weaves.
        let knights = (-15..15).map(|z| (Breed::Knight, vec2(14.0, z as f32)));
        let posts = [(Breed::Archer, vec2(-38.0, 0.0))].into_iter().chain(knights);
        let mut battle = battle(flow(ground), posts);
        let mut after = |steps| {
            (0..steps).for_each(|_| battle.step(&jobs));
            battle.arrows.push(0);
            battle.step(&jobs);
            let wounded = battle.agents.iter().filter(|it| it.describe().ends_with("13 of 14"));
            (wounded.count(), battle.agents[0].speed < 1.5)
        };
        // At about 3 m/s, the knights are 46 m away after two seconds, and within 40 m after five.
        assert_eq!(after(20), (0, false));
        assert_eq!(after(60), (usize::from(!has_house), !has_house));
    }
}

#[test]
fn a_razed_house_opens_its_plot_and_the_yard_behind_but_not_its_neighbours_wall() {
    // Two houses share a wall, and close off all the land to their west.
    let (mut ground, mut siege) = (walled(&[]), Siege::default());
    build(&mut siege, &mut ground, 0, [(-12.5, 4.5), (-6.5, 39.9)]);
    build(&mut siege, &mut ground, 1, [(-12.5, -39.9), (-6.5, 4.5)]);
    let (mut flow, far) = (flow(ground), vec2(-38.0, 30.0));
    let is_open = |flow: &FlowField| {
        [far, vec2(-9.5, 0.5), vec2(-9.5, 4.5), vec2(-9.5, 9.5)].map(|at| flow.at(at).is_open())
    };
    assert_eq!(is_open(&flow), [false; 4]);
    assert_eq!(flow.nearest_wall(vec2(-4.2, 0.5)), Some((1, vec2(-6.5, 0.5))));
    assert_eq!(flow.nearest_wall(vec2(-1.5, 0.5)), None);

    flow.raze(1);
    assert_eq!(is_open(&flow), [true, true, false, false]);
    assert_eq!(flow.nearest_wall(vec2(-9.5, 2.5)), Some((0, vec2(-9.5, 4.5))));
    // The way round the corner of the standing house is 36 m and then 13 m.
    assert!((49.0..58.0).contains(&(path(&flow, far).len() as f32 / 2.0 + 1.5)));
}

#[test]
fn ogres_batter_down_the_house_that_they_reach_and_cross_its_plot_on_any_number_of_threads() {
    let [one, three] = [1, 3].map(|threads| {
        let (mut ground, mut siege) = (walled(&[]), Siege::default());
        build(&mut siege, &mut ground, 7, [(-14.0, -12.0), (-8.0, 12.0)]);
        build(&mut siege, &mut ground, 9, [(20.0, -12.0), (26.0, 12.0)]);
        let posts = [-3.0, 0.5, 3.0].map(|z| (Breed::Ogre, vec2(-16.5, z)));
        let (mut battle, jobs) = (battle(flow(ground), posts), Jobs::new(threads));
        battle.siege = siege;
        (0..30).for_each(|_| battle.step(&jobs));
        assert!(battle.agents.iter().all(|it| it.state == State::Battering));
        assert_eq!(battle.siege.fallen, []);
        let mut has_crossed = false;
        for _ in 0..100 {
            battle.strike_in_turn();
            battle.step(&jobs);
            has_crossed |= battle.agents[1].position.distance(vec2(-11.0, 0.0)) < 2.0;
        }
        assert!(has_crossed);
        (battle.siege, battle.agents)
    });
    assert_eq!(one.0.fallen, [ObjectId(7)]);
    assert_eq!(one.0.building(ObjectId(9)).unwrap().damage, 0);
    assert!(one == three);
}

#[test]
fn the_deployment_has_exactly_the_units_asked_for_or_none() {
    let flow = FlowField::new(Ground::new(330.0, &Jobs::new(1), |_| 0.0), 0.0, &Jobs::new(1));
    let count = |units| {
        let recruits = Deployment::new(units, 200.0).recruit(&flow, |_| true)?;
        Some(recruits.iter().map(|it| 1 + u32::from(it.has_banner)).sum::<u32>())
    };
    for units in [0, 1, 63, 64, 65, 10_000] {
        assert_eq!(count(units), Some(units));
    }
    assert_eq!(count(500_000), None);
}

#[test]
fn the_scene_hides_what_has_fallen_even_if_it_is_shown_again() {
    let (jobs, town) = (Jobs::default(), Town::new(Hour::Day, 1, 1));
    let (mut houses, file) = (farfield_bake::Scene::new(), tempfile::NamedTempFile::new().unwrap());
    let material = houses.add_material(Default::default()).unwrap();
    let wall = Primitive::new(vec![Vec3::ZERO, Vec3::X, Vec3::Y], vec![0, 1, 2], material);
    let mesh = houses.add_mesh(SourceMesh::new("wall", vec![wall])).unwrap();
    let ids = [(); 2].map(|()| houses.add_object(Object::new(mesh, Default::default())).unwrap());
    farfield_bake::bake(&houses, &Default::default(), &jobs, file.path(), |_| {}).unwrap();
    let gpu = farfield_vk::Gpu::new(&Default::default()).unwrap();
    let mut scene = Scene::new(&gpu, &jobs).unwrap();
    let world = scene.add_world(World::open(file.path()).unwrap(), Default::default()).unwrap();

    let model = creatures::banner(&jobs).unwrap();
    let mut horde = Horde::new(0, Some(model), &town, |_| 0.0, &jobs).unwrap();
    horde.begin(&mut scene, &gpu).unwrap();
    horde.battle.siege.fallen.push(ids[1]);
    for _ in 0..2 {
        scene.update_with(&[], 0.0, |state| horde.advance(state, STEP, &jobs)).unwrap();
        assert_eq!(ids.map(|id| scene.is_hidden(world, id)), [false, true]);
        scene.set_hidden(world, ids[1], false).unwrap();
    }
    assert_eq!(horde.take_notice().unwrap().unwrap(), "A building has fallen: 1 so far.");
    assert!(horde.take_notice().is_none());
}
