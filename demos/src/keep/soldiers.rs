//! What soldiers do in a step. Each decides from the state before it, so all can decide at once.

use farfield_core::glam::{DAffine3, DVec3};
use farfield_jobs::Jobs;

use super::game::{Game, side_layer};
use super::navigation::ground;
use super::state::{Activity, Kind, Order, STEP_SECONDS, Soldier};

/// A soldier with no bow charges at foes within this many metres.
const CHARGE: f64 = 11.0;
/// Soldiers who are nearer than this push each other apart.
const ELBOW_ROOM: f64 = 1.0;
/// Raiders look for the player's soldiers once in this many steps.
const RAID_STEPS: u32 = 50;

impl Game {
    pub(super) fn move_soldiers(&mut self, jobs: &Jobs) -> anyhow::Result<()> {
        self.send_raiders();
        let goals = self.state.soldiers.iter().filter_map(|it| Some(it.order?.rally));
        self.navigation.plan(goals, jobs);

        let decisions = jobs.map(&self.state.soldiers, |&soldier| self.decide(soldier));
        let victims: Vec<_>;
        (self.state.soldiers, victims) = decisions.into_iter().unzip();
        for (index, victim) in victims.into_iter().enumerate() {
            let attacker = self.state.soldiers[index];
            match victim {
                Some(victim) if attacker.kind.shoots() => self.shoot(attacker, victim),
                Some(victim) => self.state.soldiers[victim].wound(attacker.kind),
                None => {}
            }
        }
        self.place_bodies()
    }

    /// Puts each soldier's body where he is. Nothing hits the dead.
    pub(super) fn place_bodies(&mut self) -> anyhow::Result<()> {
        let bodies = self.collision.bodies_mut();
        for (soldier, &body) in self.state.soldiers.iter().zip(&self.soldier_bodies) {
            let layers = if soldier.is_alive() { side_layer(soldier.kind.is_ours()) } else { 0 };
            bodies.set_transform(body, DAffine3::from_translation(soldier.position))?;
            bodies.set_layers(body, layers)?;
        }
        Ok(())
    }

    fn send_raiders(&mut self) {
        let (step, prey) = (self.state.step, self.state.troops().next().map(|it| it.position));
        for raider in &mut self.state.soldiers {
            if step % RAID_STEPS == 0
                && raider.is_alive()
                && raider.raids_from.is_some_and(|it| it <= step)
            {
                raider.order = prey.map(|rally| Order { rally, post: rally });
            }
        }
    }

    /// The soldier after this step, and the index of whom he strikes or shoots at.
    fn decide(&self, mut soldier: Soldier) -> (Soldier, Option<usize>) {
        if !soldier.is_alive() {
            return (soldier, None);
        }
        let (traits, start) = (soldier.kind.traits(), soldier.position);
        let foe = self.nearest_foe(&soldier);
        if let Some((index, position)) = foe.filter(|it| it.1.distance(start) <= traits.reach) {
            soldier.facing = (position - start).with_y(0.0).normalize_or(soldier.facing);
            soldier.windup = soldier.windup % traits.attack_steps + 1;
            soldier.activity = Activity::Attack;
            return (soldier, (soldier.windup == traits.strike_step).then_some(index));
        }

        soldier.order.take_if(|order| (order.post - start).with_y(0.0).length() < 0.4);
        let aim = foe.map(|it| it.1).or_else(|| self.waypoint(start, soldier.order?));
        let heading = aim.map_or(DVec3::ZERO, |aim| (aim - start).with_y(0.0).normalize_or_zero());
        let stride = traits.speed * STEP_SECONDS;
        if soldier.kind != Kind::Sentry {
            let step = (heading + self.jostle(start)).clamp_length_max(1.0) * stride;
            soldier.position = self.walk(start, step);
        }
        let is_running = (soldier.position - start).dot(heading) > 0.3 * stride;
        soldier.activity = if is_running { Activity::Run } else { Activity::Stand };
        soldier.facing = (soldier.facing + 1.5 * heading).normalize_or(soldier.facing);
        soldier.windup = 0;
        (soldier, None)
    }

    /// The index and the position of the nearest foe that a soldier can shoot at or run to.
    fn nearest_foe(&self, soldier: &Soldier) -> Option<(usize, DVec3)> {
        let Soldier { kind, position, order, activity, .. } = *soldier;
        let is_marching = order.is_some() && activity == Activity::Run;
        let range = match kind {
            // On the march, knights fight only those in their way.
            Kind::Archer if is_marching => return None,
            Kind::Knight if is_marching => kind.traits().reach,
            _ => kind.traits().reach.max(CHARGE),
        };
        let distance = |foe: &Soldier| foe.position.distance(position);
        let is_foe = |foe: &Soldier| foe.is_alive() && foe.kind.is_ours() != kind.is_ours();
        let can_attack = |foe: &Soldier| match kind {
            Kind::Sentry => true,
            Kind::Archer => self.has_line_of_sight(soldier.eyes(), foe.eyes()),
            _ => {
                (foe.position.y - position.y).abs() < 3.0
                    && self.navigation.is_clear(position, foe.position)
            }
        };
        let soldiers = self.state.soldiers.iter().enumerate();
        let foes = soldiers.filter(|(_, it)| is_foe(it) && distance(it) <= range && can_attack(it));
        let (index, foe) = foes.min_by(|a, b| distance(a.1).total_cmp(&distance(b.1)))?;
        Some((index, foe.position))
    }

    /// The post if the way there is straight, or else the farthest point of the path to which it is.
    fn waypoint(&self, from: DVec3, order: Order) -> Option<DVec3> {
        let is_clear = |to: &DVec3| self.navigation.is_clear(from, *to);
        let mut path = self.navigation.path(from, order.rally).take(6);
        let (next, later) = (path.next(), path.take_while(is_clear));
        Some(order.post).filter(is_clear).or_else(|| later.last()).or(next)
    }

    /// The push of the soldiers around a position.
    fn jostle(&self, position: DVec3) -> DVec3 {
        let living = self.state.soldiers.iter().filter(|it| it.is_alive());
        let gaps = living.map(|it| position - it.position).filter(|it| it.length() < ELBOW_ROOM);
        gaps.map(|gap| 2.0 * (gap.normalize_or_zero() * ELBOW_ROOM - gap).with_y(0.0)).sum()
    }

    /// Where a step ends. It slides along obstacles, and the swinging gate shoves soldiers aside.
    fn walk(&self, from: DVec3, step: DVec3) -> DVec3 {
        let to = if self.navigation.is_open(from) {
            let ends = [step, step.with_x(0.0), step.with_z(0.0)].map(|step| from + step);
            ends.into_iter().find(|&to| self.navigation.is_open(to))
        } else {
            self.navigation.nearest_open(from).map(|open| from.move_towards(open, 0.5))
        };
        to.and_then(|to| ground(&self.collision, to)).unwrap_or(from)
    }
}
