//! Generated creatures, and their siege of the generated town.
//!
//! ```text
//! town ─► ground ─► flow ─► deploy ─► battle ── moves and acts, 10 times a second ──► crowd
//!           ▲                          │  ▲                                            │
//!           └──── buildings fall ──────┘  └────── blows and arrows, as clip events ────┘
//! ```

mod agent;
mod battle;
mod breed;
mod breed_model;
mod clip_set;
mod creatures;
#[cfg(test)]
mod crowd_tests;
mod deployment;
mod fast_marching;
mod flow;
mod grid;
mod ground;
mod siege;
mod team;
#[cfg(test)]
mod tests;
mod tour;

use std::time::Duration;

use anyhow::Context;
use farfield_core::character::Character;
use farfield_core::crowd::{Crowd, Spawn, UnitId};
use farfield_core::glam::{Vec2, Vec3};
use farfield_core::{Bounds, ObjectId, PlacementId};
use farfield_jobs::Jobs;
use farfield_vk::{Gpu, Scene, SimulationState};

use self::agent::{Agent, STEP, StepContext};
use self::battle::Battle;
pub(crate) use self::breed::Breed;
use self::breed_model::{ARROW, BreedModel};
pub(crate) use self::creatures::{BACK, Gear, Skeleton, banner};
use self::deployment::{Deployment, Recruit};
use self::flow::FlowField;
use self::grid::Grid;
use self::ground::Ground;
use self::siege::{Building, Siege};
pub(crate) use self::team::Team;
use crate::city::Town;
use crate::viewer::{Framing, Simulation};

/// The size of the horde that the demo shows unless told otherwise.
pub(crate) const DEFAULT_UNITS: u32 = 100_000;

/// The battle's first steps are taken without the crowd, which is quicker.
const UNSEEN_STEPS: u32 = 128;
/// The crowd then takes part for this long before it is first seen, so that every clip is under way.
const OPENING: Duration = Duration::from_millis(1200);
/// The knights stand at this share of the distance to the town's farthest corner.
const LINE: f32 = 0.8;
/// Paths may lead this many metres beyond the outermost places.
const MARGIN: f32 = 20.0;

/// A battle, and the crowd that shows it.
pub(crate) struct Horde {
    /// The camera's framing of the whole horde, which is the same for any horde up to the default
    /// size.
    pub framing: Framing,
    /// While this is set, everyone plays their clip where they are.
    pub is_frozen: bool,
    /// The crowd, until a scene takes it. Its first slots are the agents, and the rest their
    /// banners.
    crowd: Crowd,
    battle: Battle,
    /// The character and clips of each breed.
    breed_models: Vec<BreedModel>,
    /// The time of the next step, on the crowd's clock.
    next_step: Duration,
    /// How many of the fallen buildings the user has been told of.
    announced: usize,
    /// The town's placement in the scene, once the simulation has begun.
    town: Option<PlacementId>,
}

impl Horde {
    /// Exactly `units` units, of which about one in a hundred is a banner, around a town. `land`
    /// is the height of its bare ground. A `model` takes the place of all the generated creatures.
    pub(crate) fn new(
        units: u32,
        model: Option<Character>,
        town: &Town,
        land: impl Fn(Vec2) -> f32 + Sync,
        jobs: &Jobs,
    ) -> anyhow::Result<Self> {
        let line = (LINE * town.ground.town_radius()).max(200.0);
        let mut deployment = Deployment::new(units, line);
        let mut ground = Ground::new(deployment.reach() + MARGIN, jobs, &land);
        let siege = Siege::lay(town, &mut ground);
        let flow = FlowField::new(ground, line, jobs);

        let mut crowd = Crowd::new();
        let breed_models = BreedModel::add_all(&mut crowd, model, jobs)?;
        let recruits =
            deployment.recruit(&flow, |breed| breed_models[breed as usize].back.is_some());
        let recruits = recruits.with_context(|| {
            format!(
                "there is no room for {units} units around this town; try fewer, or another --seed"
            )
        })?;
        let posts = Vec::from_iter(recruits.iter().map(|recruit| recruit.post));
        let usual = Deployment::new(DEFAULT_UNITS, line);
        let outline = usual.usual_outline().chain(deployment.outline());
        let framing = tour::framing(outline, line, land);

        let context = StepContext { flow, grid: Grid::default(), posts, step: 0 };
        let agent = |it: &Recruit| Agent::new(it.breed, it.variation, &it.post, &context);
        let mut battle = Battle::new(recruits.iter().map(agent).collect(), context, siege);
        for _ in 0..UNSEEN_STEPS {
            battle.strike_in_turn();
            battle.shoot_in_turn();
            battle.step(jobs);
        }
        spawn(&mut crowd, &recruits, &battle.agents, &breed_models, jobs)?;
        let next_step = Duration::ZERO;
        let mut horde = Self {
            framing,
            is_frozen: false,
            crowd: Crowd::new(),
            battle,
            breed_models,
            next_step,
            announced: 0,
            town: None,
        };
        horde.fight(&mut crowd, OPENING, jobs);
        Ok(Self { crowd, ..horde })
    }

    /// Moves the crowd's clock on, and takes each step that begins on the way.
    fn fight(&mut self, crowd: &mut Crowd, by: Duration, jobs: &Jobs) {
        let end = crowd.time() + by;
        while crowd.time() < end {
            if crowd.time() >= self.next_step {
                self.step(crowd, jobs);
            }
            crowd.advance(end.min(self.next_step) - crowd.time());
            for event in crowd.events() {
                let Battle { arrows, blows, .. } = &mut self.battle;
                if event.tag == ARROW { arrows } else { blows }.push(event.unit.index() as u32);
            }
        }
    }

    fn step(&mut self, crowd: &mut Crowd, jobs: &Jobs) {
        if !self.breed_models.iter().all(BreedModel::has_attack) {
            self.battle.strike_in_turn();
        }
        if !self.breed_models[Breed::Archer as usize].has_shot() {
            self.battle.shoot_in_turn();
        }
        self.battle.step(jobs);
        self.next_step = crowd.time() + STEP;
        crowd.begin_step(crowd.time()..self.next_step);
        crowd.write_all(jobs, |unit| {
            let Some(agent) = self.battle.agents.get(unit.id().index()) else { return };
            let shown = self.breed_models[agent.breed as usize].show(agent, unit);
            shown.expect(
                "a breed's clips and joints are its own character's, and speeds are finite",
            );
        });
    }
}

impl Simulation for Horde {
    fn begin(&mut self, scene: &mut Scene, gpu: &Gpu) -> anyhow::Result<()> {
        self.town = scene.streamer().worlds().next().map(|world| world.first_placement());
        self.crowd.begin(scene, gpu)
    }

    fn advance(&mut self, state: &mut SimulationState<'_>, by: Duration, jobs: &Jobs) {
        if self.is_frozen {
            state.crowd.advance(by);
        } else {
            self.fight(state.crowd, by, jobs);
        }
        let Some(town) = self.town else { return };
        // Every fallen building is hidden in every frame, since the user may have shown one again.
        self.battle.siege.fallen.iter().for_each(|&object| state.set_hidden(town, object, true));
    }

    fn take_notice(&mut self) -> Option<anyhow::Result<String>> {
        let fallen = self.battle.siege.fallen.len();
        (std::mem::replace(&mut self.announced, fallen) < fallen)
            .then(|| Ok(format!("A building has fallen: {fallen} so far.")))
    }

    fn unit_kind(&self, unit: UnitId) -> Option<&'static str> {
        Some(self.battle.agents.get(unit.index()).map_or("Banner", |agent| agent.breed.name()))
    }

    fn unit_state(&self, unit: UnitId) -> Option<String> {
        Some(self.battle.agents.get(unit.index())?.describe())
    }

    fn object_state(&self, object: ObjectId) -> Option<String> {
        let &Building { strength, damage, .. } = self.battle.siege.building(object)?;
        Some(match strength - damage {
            0 => "Fallen".into(),
            left => format!("Standing, strength {left} of {strength}"),
        })
    }

    fn object_bounds(&self, object: ObjectId) -> Option<Bounds> {
        Some(self.battle.siege.building(object)?.bounds)
    }
}

/// Adds a unit for each agent in turn, and then their banners.
fn spawn(
    crowd: &mut Crowd,
    recruits: &[Recruit],
    agents: &[Agent],
    breed_models: &[BreedModel],
    jobs: &Jobs,
) -> anyhow::Result<()> {
    let (banner, mut banners) = (crowd.add_character(creatures::banner(jobs)?)?, Vec::new());
    for (recruit, agent) in recruits.iter().zip(agents) {
        let breed_model = &breed_models[agent.breed as usize];
        let body = breed_model.spawn(agent, recruit.tint);
        let bearer = crowd.spawn(body)?;
        banners.extend(breed_model.back.filter(|_| recruit.has_banner).map(|back| {
            let mut flag = Spawn::new(banner, Vec3::ZERO);
            // An attachment takes its carrier's scale, but all banners are of one size.
            (flag.attachment, flag.scale, flag.tint) =
                (Some((bearer, back)), body.scale.recip(), agent.team.color());
            flag.play = flag.play.skipping(agent.variation * 97.0);
            flag
        }));
    }
    Ok(banners.into_iter().try_for_each(|flag| crowd.spawn(flag).map(drop))?)
}
