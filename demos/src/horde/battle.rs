//! The simulation: blows and arrows land, every agent moves, and the grid is sorted for the next step.

use farfield_jobs::Jobs;

use super::agent::{Agent, State, StepContext};
use super::grid::Body;
use super::siege::Siege;

/// The number of agents that one job steps at a time.
const SHARE: usize = 1024;

/// The state of the simulation. It knows nothing of how it is drawn, and gives the same result on
/// any number of threads.
pub(super) struct Battle {
    pub(super) agents: Vec<Agent>,
    pub(super) context: StepContext,
    pub(super) siege: Siege,
    /// The agents whose blows have landed since the last step.
    pub(super) blows: Vec<u32>,
    /// The archers who have loosed an arrow since the last step.
    pub(super) arrows: Vec<u32>,
    /// The bodies in each share of the agents. Most of a large horde waits and has none, so the
    /// jobs list them, and the grid's sort reads no agent.
    bodies: Vec<Vec<(u32, Body)>>,
}

impl Battle {
    pub(super) fn new(agents: Vec<Agent>, mut context: StepContext, siege: Siege) -> Self {
        context.grid.rebuild(bodies(0, &agents));
        let bodies = vec![Vec::new(); agents.len().div_ceil(SHARE)];
        Self { agents, context, siege, blows: Vec::new(), arrows: Vec::new(), bodies }
    }

    pub(super) fn step(&mut self, jobs: &Jobs) {
        self.land_arrows();
        self.land_blows();
        self.context.step += 1;
        let context = &self.context;
        let mut shares = Vec::from_iter(self.agents.chunks_mut(SHARE).zip(&mut self.bodies));
        jobs.for_each_mut(&mut shares, |share, (agents, own)| {
            let first = share * SHARE;
            (first..).zip(agents.iter_mut()).for_each(|(index, agent)| agent.step(index, context));
            own.clear();
            own.extend(bodies(first as u32, agents));
        });
        self.context.grid.rebuild(self.bodies.iter().flatten().copied());
    }

    /// Lands one blow a second for each agent. It is for when no attack clip times the blows.
    pub(super) fn strike_in_turn(&mut self) {
        self.blows.extend((self.context.step % 10..self.agents.len() as u32).step_by(10));
    }

    /// Looses an arrow every two seconds for each archer. It is for when no clip times the shots.
    pub(super) fn shoot_in_turn(&mut self) {
        self.arrows.extend((self.context.step % 20..self.agents.len() as u32).step_by(20));
    }

    fn land_arrows(&mut self) {
        for archer in self.arrows.drain(..) {
            let archer = self.agents[archer as usize];
            if archer.is_shooting
                && let Some(victim) = archer.target(&self.context)
            {
                self.agents[victim as usize].wound(archer.breed.traits().damage);
            }
        }
    }

    fn land_blows(&mut self) {
        let StepContext { grid, flow, .. } = &mut self.context;
        for striker in self.blows.drain(..) {
            let striker = self.agents[striker as usize];
            if striker.state == State::Battering
                && let Some((building, _)) = flow.nearest_wall(striker.position)
                && self.siege.batter(building, striker.breed.traits().damage)
            {
                flow.raze(building);
            }
            let Some(body) = striker.body().filter(|_| striker.state == State::Fighting) else {
                continue;
            };
            let Some((victim, position)) = grid.nearest_foe(body) else { continue };
            let traits = striker.breed.traits();
            let mut wound = |victim: u32| self.agents[victim as usize].wound(traits.damage);
            if traits.sweeps {
                grid.foes(Body { position, ..body }, |victim, _| wound(victim));
            } else {
                wound(victim);
            }
        }
    }
}

/// The bodies of some agents, each with its agent's index.
fn bodies(first: u32, agents: &[Agent]) -> impl Iterator<Item = (u32, Body)> {
    (first..).zip(agents).filter_map(|(unit, agent)| Some((unit, agent.body()?)))
}
