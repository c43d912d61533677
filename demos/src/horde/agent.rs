//! One creature's state, and what it does in a step. It reads the others only through the grid,
//! which holds the step before, so agents can step in any order.

use std::time::Duration;

use farfield_core::glam::{Quat, Vec2, Vec3, vec2};

use super::breed::Breed;
use super::flow::FlowField;
use super::grid::{Body, Grid, Neighbours, REACH};
use super::team::Team;

pub(super) const STEP: Duration = Duration::from_millis(100);
pub(super) const STEP_SECONDS: f32 = STEP.as_secs_f32();

/// What all agents read during a step.
pub(super) struct StepContext {
    pub(super) flow: FlowField,
    pub(super) grid: Grid,
    /// The post of each agent.
    pub(super) posts: Vec<Post>,
    pub(super) step: u32,
}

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
/// A unit steers clear of an overlap at its side of up to this many metres. A deeper one shoves it.
const SQUEEZE: f32 = 0.1;
/// A blow reaches the middle of a wall's cell from this far beyond a body, in metres.
const ARM: f32 = 1.0;
/// A standing unit sets off if it is urged on at the second of these speeds, and a walking one halts
/// if it stays below the first. They are in metres a second.
const HALTING_SPEEDS: [f32; 2] = [0.1, 0.25];
/// The steps for which a unit stays slow before it halts.
const HALTING: u8 = 3;
/// How far an arrow flies, in metres.
const BOWSHOT: f32 = 40.0;
/// The speed of an archer who shoots, in metres a second.
const SHOOTING_SPEED: f32 = 1.2;
/// An archer looks for a target once in this many steps.
const LOOKING: usize = 16;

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
pub(super) enum Activity {
    Idle,
    /// Walking or running, at the agent's [`speed`](Agent::speed).
    Go,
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
    pub(super) team: Team,
    pub(super) position: Vec2,
    pub(super) facing: Vec2,
    /// The unit's regiment charges every `period` steps, first in step `turn`.
    pub(super) turn: u32,
    pub(super) period: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Agent {
    pub(super) position: Vec2,
    height: f32,
    facing: Vec2,
    /// The metres a second along `facing`. A unit may step back, but goes sideways only when it is
    /// shoved, so its feet can keep up with the ground.
    pub(super) speed: f32,
    /// The step in which a waiting unit will charge.
    due: u32,
    /// A random number from 0 to 1, which varies the unit's speed, size and timing within its
    /// breed.
    pub(super) variation: f32,
    pub(super) breed: Breed,
    pub(super) team: Team,
    pub(super) state: State,
    pub(super) health: u8,
    /// The steps since it entered its state, last saw a foe, or last moved briskly.
    timer: u8,
    pub(super) activity: Activity,
    pub(super) has_new_activity: bool,
    pub(super) travel: Travel,
    /// Whether an archer has a target, and so keeps shooting.
    pub(super) is_shooting: bool,
}

impl Agent {
    pub(super) fn new(breed: Breed, variation: f32, post: &Post, context: &StepContext) -> Self {
        Self {
            position: post.position,
            height: context.flow.at(post.position).height(),
            facing: post.facing,
            speed: 0.0,
            due: post.turn + context.step.saturating_sub(post.turn).next_multiple_of(post.period),
            variation,
            breed,
            team: post.team,
            state: if post.team == Team::Defenders { State::Moving } else { State::Waiting },
            health: breed.traits().health,
            timer: 0,
            activity: Activity::Idle,
            has_new_activity: true,
            travel: Travel::Teleported,
            is_shooting: false,
        }
    }

    /// The unit's collision circle, if it is moving or fighting. Waiting units have none, since
    /// their ranks are spaced already.
    #[inline]
    pub(super) fn body(&self) -> Option<Body> {
        let radius = self.breed.traits().radius;
        let signed_radius = if self.team == Team::Defenders { -radius } else { radius };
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
            State::Moving if self.is_shooting => "Shooting",
            State::Moving if self.team == Team::Defenders => "On guard",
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

    /// The first foe that an arrow would reach. It flies straight ahead, over friends but not over
    /// closed ground.
    pub(super) fn target(&self, context: &StepContext) -> Option<u32> {
        let body = self.body()?;
        let spacing = 1.5 * REACH;
        let points = (1..=(BOWSHOT / spacing) as u8)
            .map(|point| self.position + self.facing * spacing * f32::from(point));
        let mut open = points.take_while(|&point| context.flow.at(point).is_open());
        Some(open.find_map(|position| context.grid.nearest_foe(Body { position, ..body }))?.0)
    }

    #[inline]
    pub(super) fn step(&mut self, index: usize, context: &StepContext) {
        (self.has_new_activity, self.travel) = (false, Travel::Stayed);
        self.timer = self.timer.saturating_add(1);
        match (self.state, self.body()) {
            (_, Some(_)) if self.health == 0 => {
                self.enter(State::Dead);
                self.perform(Activity::Die);
            }
            (_, Some(body)) => self.live(index, body, context),
            (State::Dead, _) if self.timer <= LYING => {}
            (State::Dead, _) if self.timer <= LYING + SINKING => {
                self.lift(-0.6 / f32::from(SINKING));
            }
            (State::Dead, _) => {
                *self = Self::new(self.breed, self.variation, &context.posts[index], context);
                self.lift(-1.0);
                (self.state, self.travel) = (State::Rising, Travel::Teleported);
            }
            (State::Rising, _) if self.timer <= RISING => self.lift(f32::from(RISING).recip()),
            _ if self.team == Team::Defenders || self.should_charge(index, context) => {
                self.enter(State::Moving);
            }
            _ => self.state = State::Waiting,
        }
    }

    /// Whether a waiting unit's turn has come, or others run into it and sweep it along.
    fn should_charge(&self, index: usize, context: &StepContext) -> bool {
        let body = Body { position: self.position, signed_radius: self.breed.traits().radius };
        let looks = (context.step as usize + index).is_multiple_of(4);
        context.step >= self.due
            || looks && context.grid.neighbours(body, self.facing).push.length() > JOLT
    }

    fn enter(&mut self, state: State) {
        (self.state, self.timer, self.is_shooting) = (state, 0, false);
    }

    fn perform(&mut self, activity: Activity) {
        self.has_new_activity |= std::mem::replace(&mut self.activity, activity) != activity;
    }

    /// Raises the unit by a share of its own size.
    fn lift(&mut self, share: f32) {
        self.height += share * self.breed.traits().size;
        self.travel = Travel::Moved;
    }

    #[inline]
    fn live(&mut self, index: usize, body: Body, context: &StepContext) {
        let near = context.grid.neighbours(body, self.facing);
        let foe = if near.has_foes { context.grid.nearest_foe(body) } else { None };
        if let Some((_, position)) = foe {
            return self
                .strike(State::Fighting, (position - self.position).normalize_or(self.facing));
        }
        if self.state == State::Fighting && self.timer < PATIENCE {
            return;
        }
        let wall = self.way_to_wall(context);
        if let Some((way, _)) = wall.filter(|&(_, metres)| metres < body.signed_radius + ARM) {
            return self.strike(State::Battering, way);
        }
        self.state = State::Moving;
        if self.breed == Breed::Archer && (context.step as usize + index).is_multiple_of(LOOKING) {
            self.is_shooting = self.target(context).is_some();
        }
        let speed = if self.is_shooting { SHOOTING_SPEED } else { self.breed.traits().speed };
        let speed = speed * (0.88 + 0.24 * self.variation);
        if self.team == Team::Defenders {
            let post = &context.posts[index];
            let (way, distance) = (post.position - self.position).normalize_and_length();
            let (way, speed) =
                if distance > 1.0 { (way, speed.min(distance)) } else { (post.facing, 0.0) };
            self.go(way, speed, &near, context);
        } else if let Some((way, _)) = wall {
            self.go(way, 0.5 * speed, &near, context);
        } else {
            // Each unit weaves in its own time, or all would end up on the one shortest path.
            let swing = (self.variation * 64.0 + context.step as f32 * 0.004).fract();
            let way = context.flow.at(self.position).way();
            self.go(way + way.perp() * (1.4 * (swing - 0.5).abs() - 0.35), speed, &near, context);
        }
    }

    /// Stands firm, and strikes in a direction.
    fn strike(&mut self, state: State, way: Vec2) {
        self.enter(state);
        self.perform(Activity::Attack);
        self.speed = 0.0;
        self.turn_to(way);
    }

    /// Turns part of the way towards a direction, which need not be of unit length.
    #[inline]
    fn turn_to(&mut self, way: Vec2) {
        // Something straight behind gives no side to turn to, so the unit takes the nearer one.
        let side = self.facing.perp();
        let way = if way.dot(self.facing) < 0.0 { side * way.dot(side).signum() } else { way };
        let turned = self.facing.lerp(way.normalize_or(self.facing), 0.35).normalize();
        if turned.distance_squared(self.facing) > 1e-4 {
            (self.facing, self.travel) = (turned, Travel::Moved);
        }
    }

    /// The direction and the distance of a nearby building, if this unit is one of those that
    /// batter buildings.
    #[inline]
    fn way_to_wall(&self, context: &StepContext) -> Option<(Vec2, f32)> {
        let batters = (self.variation * 331.0).fract() < self.breed.traits().batters;
        let (_, wall) = batters.then(|| context.flow.nearest_wall(self.position))??;
        Some((wall - self.position).normalize_and_length())
    }

    /// Steers towards the sum of where the unit wants to go and where its neighbours push it.
    #[inline]
    fn go(&mut self, way: Vec2, speed: f32, near: &Neighbours, context: &StepContext) {
        let [stands, runs] = HEADWAYS;
        let freedom = ((near.headway - stands) / (runs - stands)).clamp(0.0, 1.0);
        let push = (near.push * STIFFNESS).clamp_length_max(FASTEST_PUSH);
        let urge = way * speed * freedom + push;
        // A unit that is pushed back keeps facing its way, and steps backwards.
        let goal = urge + way * (0.8 - urge.dot(way).min(0.0));

        let [halts, sets_off] = HALTING_SPEEDS;
        let least = if self.activity == Activity::Go { halts } else { sets_off };
        if urge.length_squared() > least * least {
            self.timer = 0;
        } else if self.activity != Activity::Go || self.timer >= HALTING {
            self.perform(Activity::Idle);
            self.speed = 0.0;
            return self.turn_to(way);
        }
        self.perform(Activity::Go);
        let before = self.facing;
        self.turn_to(goal);
        // The unit is seen to turn during the step, so it moves along the middle of that turn.
        let heading = (before + self.facing).normalize();
        self.speed += 0.5 * (urge.dot(heading) - self.speed);
        let wanted = heading * self.speed * STEP_SECONDS;
        let position = context.flow.slide(self.position, wanted);
        if position != self.position + wanted {
            // A wall is in the way, so the unit follows it.
            let (along, metres) = (position - self.position).normalize_and_length();
            self.facing = if metres > 0.0 { along * self.speed.signum() } else { self.facing };
            self.speed = (metres / STEP_SECONDS).copysign(self.speed);
        }
        let aside = near.push.dot(heading.perp());
        let shove = (0.5 * (aside - aside.clamp(-SQUEEZE, SQUEEZE))).clamp(-0.2, 0.2);
        let position = if shove == 0.0 {
            position
        } else {
            context.flow.slide(position, heading.perp() * shove)
        };
        (self.position, self.height) = (position, context.flow.at(position).height());
        self.travel = Travel::Moved;
    }
}
