//! Arrows fly in arcs. Each step of a flight is a ray, and what that hits first stops the arrow.

use farfield_core::collision::{Hit, Ray};
use farfield_core::glam::{DVec3, dvec3};
use farfield_jobs::Jobs;

use super::content::GROUND;
use super::game::{Game, side_layer};
use super::state::{Activity, Arrow, Obstacle, STEP_SECONDS, Soldier};

/// In metres a second.
const SPEED: f64 = 24.0;
const GRAVITY: DVec3 = dvec3(0.0, -9.8, 0.0);
/// The most by which an archer misses along each axis, as a share of the distance.
const SCATTER: f64 = 0.03;
/// How long an arrow lasts, in the air and then again where it sticks.
const LIFE_STEPS: u8 = 80;

impl Game {
    /// Looses an arrow at where a soldier will be when it arrives.
    pub(super) fn shoot(&mut self, archer: Soldier, victim: usize) {
        let (state, position) = (&mut self.state, archer.eyes());
        let victim = state.soldiers[victim];
        let distance = position.distance(victim.chest());
        let seconds = (distance / SPEED).max(STEP_SECONDS);
        let pace = if victim.activity == Activity::Run { victim.kind.traits().speed } else { 0.0 };
        // The seed comes from the state, so a loaded game misses as the saved one would have.
        let mut rng = fastrand::Rng::with_seed(state.arrows_shot.into());
        let miss = (dvec3(rng.f64(), rng.f64(), rng.f64()) * 2.0 - 1.0) * SCATTER * distance;
        let aim = victim.chest() + victim.facing * pace * seconds + miss;
        let velocity = (aim - position) / seconds - GRAVITY * seconds / 2.0;
        let (shooter, from, steps_left) = (archer.kind, position, LIFE_STEPS);
        let arrow = Arrow { shooter, from, position, velocity, is_stuck: false, steps_left };
        state.arrows.insert(state.arrows_shot, arrow);
        state.arrows_shot += 1;
    }

    pub(super) fn fly_arrows(&mut self, jobs: &Jobs) {
        let mut arrows = std::mem::take(&mut self.state.arrows);
        arrows.retain(|_, arrow| arrow.steps_left > 0);
        let (mut rays, mut hits) = (Vec::new(), Vec::new());
        for arrow in arrows.values_mut() {
            (arrow.from, arrow.steps_left) = (arrow.position, arrow.steps_left - 1);
            if !arrow.is_stuck {
                arrow.position += (arrow.velocity + GRAVITY * STEP_SECONDS / 2.0) * STEP_SECONDS;
                arrow.velocity += GRAVITY * STEP_SECONDS;
                let all_but_friends = !side_layer(arrow.shooter.is_ours());
                rays.push(Ray::between(arrow.from, arrow.position).in_layers(all_but_friends));
            }
        }
        self.collision.cast_all(jobs, &rays, &mut hits);

        for (arrow, hit) in arrows.values_mut().filter(|it| !it.is_stuck).zip(hits) {
            let Some(hit) = hit else { continue };
            let obstacle = self.strike(arrow, hit);
            *self.state.hits.entry(obstacle).or_default() += 1;
            // An arrow would hang in the air once a soldier or the gate had moved on.
            let moves = matches!(obstacle, Obstacle::Soldier | Obstacle::Gate);
            arrow.steps_left = if moves { 0 } else { LIFE_STEPS };
            (arrow.position, arrow.is_stuck) = (hit.position, true);
        }
        self.state.arrows = arrows;
    }

    /// Says what an arrow has hit, and wounds it if it is a soldier.
    fn strike(&mut self, arrow: &Arrow, hit: Hit) -> Obstacle {
        let Some(body) = hit.body() else {
            return if hit.layers & GROUND != 0 { Obstacle::Ground } else { Obstacle::Scenery };
        };
        if let Some(victim) = self.soldier_bodies.iter().position(|&it| it == body) {
            self.state.soldiers[victim].wound(arrow.shooter);
            return Obstacle::Soldier;
        }
        let is_gate = self.gate_bodies.iter().any(|&(leaf, _)| leaf == body);
        if is_gate { Obstacle::Gate } else { Obstacle::Wall }
    }
}
