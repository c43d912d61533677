//! The simulation: blows land, every agent moves, and the grid is sorted for the next step.

use farfield_jobs::Jobs;

use super::agent::{Agent, State, StepContext};
use super::grid::Body;
use super::siege::Siege;

/// The state of the simulation. It knows nothing of how it is drawn, and gives the same result on
/// any number of threads.
pub(super) struct Battle {
    pub(super) agents: Vec<Agent>,
    pub(super) context: StepContext,
    pub(super) siege: Siege,
    /// The agents whose blows have landed since the last step.
    pub(super) blows: Vec<u32>,
}

impl Battle {
    pub(super) fn new(agents: Vec<Agent>, context: StepContext, siege: Siege) -> Self {
        let mut battle = Self { agents, context, siege, blows: Vec::new() };
        battle.sort();
        battle
    }

    pub(super) fn step(&mut self, jobs: &Jobs) {
        self.land_blows();
        self.context.step += 1;
        let context = &self.context;
        jobs.with_min_batch(1024).for_each_mut(&mut self.agents, |index, agent| {
            agent.step(index, context);
        });
        self.sort();
    }

    /// Lands one blow a second for each agent. It is for characters with no attack clip to time the
    /// blows.
    pub(super) fn strike_in_turn(&mut self) {
        self.blows.extend((self.context.step % 10..self.agents.len() as u32).step_by(10));
    }

    fn sort(&mut self) {
        let bodies =
            (0..).zip(&self.agents).filter_map(|(unit, agent)| Some((unit, agent.body()?)));
        self.context.grid.rebuild(bodies);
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
