//! One creature's state, and what it does in a step. It reads the others only through the grid,
//! which holds the step before, so agents can step in any order.

use std::time::Duration;

use farfield_core::glam::{Quat, Vec2, Vec3, vec2};

use super::breed::Breed;
use super::flow::FlowField;
use super::grid::{Body, Grid, Surroundings};

pub(super) const STEP: Duration = Duration::from_millis(100);
pub(super) const STEP_SECONDS: f32 = STEP.as_secs_f32();

/// What all agents read during a step.
pub(super) struct Surround {
    pub(super) flow: FlowField,
    pub(super) grid: Grid,
    /// The post of each agent.
    pub(super) posts: Vec<Post>,
    pub(super) step: u32,
}

/// The difference in speed between one gait and the next, in metres a second.
pub(super) const GAIT_STEP: f32 = 0.4;
/// The number of steps for which a body lies, then takes to sink, and then takes to rise at its
/// post.
const LYING: u8 = 45;
const SINKING: u8 = 15;
const RISING: u8 = 10;
/// The steps for which a fighter waits for another foe.
const PATIENCE: u8 = 6;
/// The gaps ahead, in metres, at which a unit stands still and at which it runs freely. Since those
/// behind stop pressing, a queue of any length keeps its spacing.
const HEADWAYS: [f32; 2] = [-0.12, 0.42];
/// The speed at which a metre of overlap is undone, and the most that a unit is pushed at.
const STIFFNESS: f32 = 4.0;
const FASTEST_PUSH: f32 = 1.6;
/// An overlap of this many metres makes a waiting unit start to move.
const JOLT: f32 = 0.3;
/// A blow reaches the middle of a wall's cell from this far beyond a body, in metres.
const ARM: f32 = 1.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum State {
    /// An attacker stands at its post until its regiment's turn.
    Waiting,
    /// An attacker follows the flow, and a defender keeps to its post.
    Moving,
    Fighting,
    /// An attacker strikes at a building.
    Battering,
    Dead,
    Rising,
}

/// What a unit is seen to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Act {
    Idle,
    /// Walking or running, at a speed of this many [`GAIT_STEP`]s.
    Go(u8),
    Attack,
    Die,
}

/// How a unit got to where it is, in the last step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Travel {
    Stayed,
    Moved,
    Teleported,
}

/// Where a unit starts, and rises again after dying. It never changes, and few steps read it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Post {
    pub(super) position: Vec2,
    pub(super) facing: Vec2,
    /// Its regiment charges every `period` steps, first in step `turn`.
    pub(super) turn: u32,
    pub(super) period: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Agent {
    pub(super) position: Vec2,
    height: f32,
    velocity: Vec2,
    facing: Vec2,
    /// The metres that the unit's feet have gone, which keep its stride continuous through a change
    /// of gait.
    pub(super) trodden: f32,
    /// The step in which a waiting unit will charge.
    due: u32,
    /// A random number from 0 to 1, which varies the unit's speed, size and timing within its
    /// breed.
    pub(super) quirk: f32,
    pub(super) breed: Breed,
    pub(super) state: State,
    health: u8,
    /// The steps since it entered its state, or last saw a foe.
    timer: u8,
    pub(super) act: Act,
    pub(super) has_new_act: bool,
    pub(super) travel: Travel,
}

impl Agent {
    pub(super) fn new(breed: Breed, quirk: f32, post: &Post, around: &Surround) -> Self {
        Self {
            position: post.position,
            height: around.flow.at(post.position).height(),
            velocity: Vec2::ZERO,
            facing: post.facing,
            trodden: quirk * 977.0 % 8.0,
            due: post.turn + around.step.saturating_sub(post.turn).next_multiple_of(post.period),
            quirk,
            breed,
            state: if breed == Breed::Knight { State::Moving } else { State::Waiting },
            health: breed.traits().health,
            timer: 0,
            act: Act::Idle,
            has_new_act: true,
            travel: Travel::Teleported,
        }
    }

    /// The unit's collision circle, if it is moving or fighting. Waiting units have none, since
    /// their ranks are spaced already.
    #[inline]
    pub(super) fn body(&self) -> Option<Body> {
        let radius = self.breed.traits().radius;
        let signed_radius = if self.breed == Breed::Knight { -radius } else { radius };
        matches!(self.state, State::Moving | State::Fighting | State::Battering)
            .then_some(Body { position: self.position, signed_radius })
    }

    #[inline]
    pub(super) fn transform(&self) -> (Vec3, Quat) {
        // Halfway between +z and the facing lies the half angle that a quaternion holds.
        let half = vec2(self.facing.x, self.facing.y + 1.0).normalize_or(Vec2::X);
        let position = Vec3::new(self.position.x, self.height, self.position.y);
        (position, Quat::from_xyzw(0.0, half.x, 0.0, half.y))
    }

    pub(super) fn describe(&self) -> String {
        let doing = match self.state {
            State::Waiting => "Waiting to charge",
            State::Moving if self.breed == Breed::Knight => "On guard",
            State::Moving => "Charging",
            State::Fighting => "Fighting",
            State::Battering => "Battering a building",
            State::Dead => return "Dead".into(),
            State::Rising => "Rising again",
        };
        format!("{doing}, health {} of {}", self.health, self.breed.traits().health)
    }

    pub(super) fn wound(&mut self, damage: u8) {
        self.health = self.health.saturating_sub(damage);
    }

    #[inline]
    pub(super) fn step(&mut self, index: usize, around: &Surround) {
        (self.has_new_act, self.travel) = (false, Travel::Stayed);
        self.timer = self.timer.saturating_add(1);
        match (self.state, self.body()) {
            (_, Some(_)) if self.health == 0 => {
                self.enter(State::Dead);
                self.perform(Act::Die);
            }
            (_, Some(body)) => self.live(index, body, around),
            (State::Dead, _) if self.timer <= LYING => {}
            (State::Dead, _) if self.timer <= LYING + SINKING => {
                self.lift(-0.6 / f32::from(SINKING));
            }
            (State::Dead, _) => {
                *self = Self::new(self.breed, self.quirk, &around.posts[index], around);
                self.lift(-1.0);
                (self.state, self.travel) = (State::Rising, Travel::Teleported);
            }
            (State::Rising, _) if self.timer <= RISING => self.lift(f32::from(RISING).recip()),
            _ if self.breed == Breed::Knight || self.is_called(index, around) => {
                self.enter(State::Moving);
            }
            _ => self.state = State::Waiting,
        }
    }

    /// Whether a waiting unit's turn has come, or others run into it and sweep it along.
    fn is_called(&self, index: usize, around: &Surround) -> bool {
        let body = Body { position: self.position, signed_radius: self.breed.traits().radius };
        let looks = (around.step as usize + index).is_multiple_of(4);
        around.step >= self.due
            || looks && around.grid.survey(body, self.facing).push.length() > JOLT
    }

    fn enter(&mut self, state: State) {
        (self.state, self.timer) = (state, 0);
    }

    fn perform(&mut self, act: Act) {
        self.has_new_act |= std::mem::replace(&mut self.act, act) != act;
    }

    /// Raises the unit by a share of its own size.
    fn lift(&mut self, share: f32) {
        self.height += share * self.breed.traits().size;
        self.travel = Travel::Moved;
    }

    #[inline]
    fn live(&mut self, index: usize, body: Body, around: &Surround) {
        let near = around.grid.survey(body, self.facing);
        let foe = if near.has_foes { around.grid.nearest_foe(body) } else { None };
        if let Some((_, position)) = foe {
            self.enter(State::Fighting);
            self.perform(Act::Attack);
            let way = (position - self.position).normalize_or(self.facing);
            return self.go(way, 0.6, &near, around);
        }
        if self.state == State::Fighting && self.timer < PATIENCE {
            return self.go(self.facing, 0.0, &near, around);
        }
        let wall = self.way_to_wall(around);
        if let Some((way, _)) = wall.filter(|&(_, metres)| metres < body.signed_radius + ARM) {
            self.enter(State::Battering);
            self.perform(Act::Attack);
            return self.go(way, 0.3, &near, around);
        }
        self.state = State::Moving;
        let speed = self.breed.traits().speed * (0.88 + 0.24 * self.quirk);
        if self.breed == Breed::Knight {
            let post = &around.posts[index];
            let (way, distance) = (post.position - self.position).normalize_and_length();
            let (way, speed) =
                if distance > 1.0 { (way, speed.min(distance)) } else { (post.facing, 0.0) };
            self.go(way, speed, &near, around);
        } else if let Some((way, _)) = wall {
            self.go(way, 0.5 * speed, &near, around);
        } else {
            // Each unit weaves in its own time, or all would end up on the one shortest path.
            let swing = (self.quirk * 64.0 + around.step as f32 * 0.004).fract();
            let way = around.flow.at(self.position).way();
            self.go(way + way.perp() * (1.4 * (swing - 0.5).abs() - 0.35), speed, &near, around);
        }
        if let Act::Go(gait) = self.act {
            self.trodden += f32::from(gait) * GAIT_STEP * STEP_SECONDS;
        }
        // Changing gait in every third step at most lets each cross-fade finish.
        if (around.step as usize + index).is_multiple_of(3) || self.act == Act::Attack {
            self.choose_gait();
        }
    }

    /// The direction and the distance of a nearby building, if this unit is one of those that
    /// batter buildings.
    #[inline]
    fn way_to_wall(&self, around: &Surround) -> Option<(Vec2, f32)> {
        let batters = (self.quirk * 331.0).fract() < self.breed.traits().batters;
        let (_, wall) = batters.then(|| around.flow.nearest_wall(self.position))??;
        Some((wall - self.position).normalize_and_length())
    }

    #[inline]
    fn go(&mut self, way: Vec2, speed: f32, near: &Surroundings, around: &Surround) {
        let [stands, runs] = HEADWAYS;
        let freedom = ((near.headway - stands) / (runs - stands)).clamp(0.0, 1.0);
        let push = (near.push * STIFFNESS).clamp_length_max(FASTEST_PUSH);
        let wanted = self.velocity.lerp(way * speed * freedom + push, 0.4);
        let turned = self.facing.lerp(way + wanted * 0.5, 0.25).normalize_or(way);
        if wanted.length_squared() < 0.004 && turned.distance_squared(self.facing) < 1e-4 {
            self.velocity = Vec2::ZERO;
            return;
        }
        let position = around.flow.slide(self.position, wanted * STEP_SECONDS);
        self.velocity = (position - self.position) * STEP_SECONDS.recip();
        (self.position, self.height) = (position, around.flow.at(position).height());
        (self.facing, self.travel) = (turned, Travel::Moved);
    }

    fn choose_gait(&mut self) {
        let gait = self.velocity.length() / GAIT_STEP;
        let shown = match self.act {
            Act::Idle => 0.0,
            Act::Go(shown) => f32::from(shown),
            Act::Attack | Act::Die => f32::INFINITY,
        };
        if (gait - shown).abs() > 0.8 {
            self.perform(if gait < 0.5 { Act::Idle } else { Act::Go((gait + 0.5) as u8) });
        }
    }
}
