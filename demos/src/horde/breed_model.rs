//! Which character plays each breed, and how its unit shows what an agent does.

use farfield_core::JointId;
use farfield_core::character::{Character, RootMotion};
use farfield_core::crowd::{CharacterId, Crowd, CrowdError, Play, Spawn, UnitMut};
use farfield_core::glam::{Quat, Vec3};
use farfield_jobs::Jobs;

use super::Breed;
use super::agent::{Activity, Agent, STEP, Travel};
use super::clip_set::{ClipSet, TimedClip};
use super::creatures::{BACK, DRAWN, Gear, STRIKE};
use crate::crowd_grid::clip_bounds;

/// The tag of the clip event at which a blow lands.
pub(super) const BLOW: u32 = 0;
/// The tag of the clip event at which an arrow is loosed.
pub(super) const ARROW: u32 = 1;

const FADE_SECONDS: f32 = 0.25;
/// How fast a model that moves on the spot is taken to walk and to run, in its own sizes a second.
const USUAL_SPEEDS: [f32; 2] = [0.7, 1.9];

#[derive(Clone, Copy)]
pub(super) struct BreedModel {
    pub(super) character: CharacterId,
    /// The model's height, or half its length if that is more.
    size: f32,
    /// How far the model's feet are beneath its origin.
    lift: f32,
    clips: ClipSet,
    pub(super) back: Option<JointId>,
    /// The variant bit of each piece of [`Gear`], or zero if the character lacks it.
    gear_bits: [u32; Gear::ALL.len()],
    /// Whether a tint colours all of the model, and not only its cloth.
    is_wholly_tinted: bool,
}

impl BreedModel {
    /// Adds the generated creatures to a crowd, or else one model for all breeds.
    pub(super) fn add_all(
        crowd: &mut Crowd,
        model: Option<Character>,
        jobs: &Jobs,
    ) -> anyhow::Result<Vec<Self>> {
        if let Some(model) = model {
            return Ok(vec![Self::add(crowd, model)?; Breed::ALL.len()]);
        }
        let mut bodies = Breed::ALL.to_vec();
        bodies.dedup_by_key(|breed| breed.character_name());
        let mut models = Vec::new();
        for (body, character) in bodies.iter().zip(jobs.map(&bodies, |it| it.character(jobs))) {
            let model = Self::add(crowd, character?)?;
            let shares = |breed: &&Breed| breed.character_name() == body.character_name();
            models.extend(Breed::ALL.iter().filter(shares).map(|_| model));
        }
        Ok(models)
    }

    fn add(crowd: &mut Crowd, mut model: Character) -> anyhow::Result<Self> {
        let (clips, back) = (ClipSet::of(&model), model.joint_named(BACK));
        let at_rest = model.pose_bounds(clips.idle.id, 0.0).filter(|it| it.size().y > 0.0);
        let bounds = at_rest.or_else(|| clip_bounds(&model, clips.idle.id)).unwrap_or(model.bounds);
        let size = bounds.size().y.max(0.5 * bounds.size().max_element()) as f32;
        guess_strides(&mut model, clips.gaits, size);
        let gear_bits = Gear::ALL.map(|gear| model.variant_named(gear.name()).unwrap_or(0));
        let is_wholly_tinted =
            !model.has_tint_mask && model.styles.iter().all(|style| style.tinted == [255; 3]);

        let character = crowd.add_character(model)?;
        let shot = clips.shot.map(|(clip, _)| clip);
        for (clip, share, tag) in [(clips.attack, STRIKE, BLOW), (shot, DRAWN.end, ARROW)] {
            if let Some(TimedClip { id, seconds }) = clip {
                crowd.add_event(character, id, share * seconds, tag)?;
            }
        }
        let lift = -bounds.min.y as f32;
        Ok(Self { character, size, lift, clips, back, gear_bits, is_wholly_tinted })
    }

    /// Whether the character has an attack clip, which tells when its blows land.
    pub(super) fn has_attack(&self) -> bool {
        self.clips.attack.is_some()
    }

    /// Whether the character has a clip that tells when its arrows are loosed.
    pub(super) fn has_shot(&self) -> bool {
        self.clips.shot.is_some()
    }

    /// A unit for an agent, in a tint.
    pub(super) fn spawn(&self, agent: &Agent, tint: [u8; 3]) -> Spawn {
        let mut spawn = Spawn::new(self.character, Vec3::ZERO);
        (spawn.position, spawn.rotation) = self.transform(agent);
        (spawn.scale, spawn.variants) = (self.scale(agent), self.variants(agent, false));
        // A team's full colour would blot out a model's own.
        spawn.tint = tint.map(|it| if self.is_wholly_tinted { 170 + it / 3 } else { it });
        spawn.play = self.play(agent).fading(0.0);
        spawn
    }

    /// Makes a unit do what its agent has done in the last step.
    #[inline]
    pub(super) fn show(&self, agent: &Agent, unit: &mut UnitMut) -> Result<(), CrowdError> {
        if agent.has_new_activity {
            unit.play(self.play(agent))?;
        }
        match (agent.travel, agent.activity) {
            // A body staggers as its clip says, and sinks where it has come to rest.
            (Travel::Stayed, Activity::Die) => unit.move_by_root_motion(STEP),
            (Travel::Moved, Activity::Die) => {
                unit.move_to(unit.position().with_y(self.transform(agent).0.y), unit.rotation());
            }
            (Travel::Stayed, _) => {}
            (travel, _) => {
                let (position, rotation) = self.transform(agent);
                match travel {
                    Travel::Teleported => unit.teleport(position, rotation),
                    _ => unit.move_to(position, rotation),
                }
            }
        }
        if agent.activity == Activity::Go {
            unit.match_speed(agent.speed)?;
        }
        if agent.breed == Breed::Archer {
            self.show_archery(agent, unit)?;
        }
        Ok(())
    }

    fn show_archery(&self, agent: &Agent, unit: &mut UnitMut) -> Result<(), CrowdError> {
        let Some((shot, chest)) = self.clips.shot else { return Ok(()) };
        let playing = unit.playing_over();
        match (agent.is_shooting, playing) {
            (true, None) => {
                let skipped = phase(agent) * DRAWN.start * shot.seconds;
                let play = Play::looped(shot.id).at_speed(pace(agent)).skipping(skipped);
                unit.play_over(chest, play.fading(FADE_SECONDS))?;
            }
            (false, Some(_)) => unit.stop_overlay(FADE_SECONDS),
            _ => {}
        }
        // The variants hold until the next step, so they are those of this step's middle.
        let soon = |seconds: f32| (seconds + STEP.as_secs_f32() / 2.0) / shot.seconds;
        let is_drawn = playing.is_some_and(|it| DRAWN.contains(&soon(it.seconds)));
        let variants = self.variants(agent, agent.is_shooting && is_drawn);
        if variants != unit.variants() {
            unit.set_variants(variants);
        }
        Ok(())
    }

    /// The variants of an agent's unit. Those that are not [`Gear`] are always shown.
    fn variants(&self, agent: &Agent, is_drawn: bool) -> u32 {
        let worn: &[Gear] = match (agent.breed, agent.activity) {
            (Breed::Archer, Activity::Attack) => &[Gear::Hood, Gear::Sword],
            (Breed::Archer, _) if is_drawn => &[Gear::Hood, Gear::Bow, Gear::Arrow],
            (Breed::Archer, _) => &[Gear::Hood, Gear::Bow, Gear::SlackString],
            _ => &Gear::OF_KNIGHT,
        };
        let hidden = Gear::ALL.into_iter().filter(|gear| !worn.contains(gear));
        hidden.fold(!0, |bits, gear| bits & !self.gear_bits[gear as usize])
    }

    /// The scale from model space to metres.
    #[inline]
    fn scale(&self, agent: &Agent) -> f32 {
        agent.breed.traits().size / self.size * (0.9 + 0.2 * agent.variation)
    }

    #[inline]
    fn transform(&self, agent: &Agent) -> (Vec3, Quat) {
        let (position, rotation) = agent.transform();
        (position + Vec3::Y * self.lift * self.scale(agent), rotation)
    }

    fn play(&self, agent: &Agent) -> Play {
        let ClipSet { idle, gaits: [walk, run], attack, death, .. } = self.clips;
        let (pace, phase) = (pace(agent), phase(agent));
        let play = match (agent.activity, attack, death) {
            (Activity::Go, ..) => {
                let play = Play::looped(walk.id).skipping(phase * walk.seconds);
                if run == walk { play } else { play.blending(run.id, 0.0) }
            }
            (Activity::Attack, Some(TimedClip { id: clip, seconds }), _) => {
                Play::looped(clip).at_speed(pace).skipping(0.3 * phase * seconds)
            }
            (Activity::Die, _, Some(clip)) => Play::held(clip.id).at_speed(pace),
            (Activity::Die, ..) => Play::held(idle.id).at_speed(0.0),
            _ => Play::looped(idle.id).at_speed(pace).skipping(phase * idle.seconds),
        };
        // Feet slide for as long as a standing pose has a share in a moving unit's.
        play.fading(if agent.activity == Activity::Go { STEP.as_secs_f32() } else { FADE_SECONDS })
    }
}

/// The speed of an agent's clips. Larger creatures are slower.
fn pace(agent: &Agent) -> f32 {
    1.12 - 0.24 * agent.variation
}

/// A number from 0 to 1 that keeps an agent's clips out of step with its neighbours'.
fn phase(agent: &Agent) -> f32 {
    (agent.variation * 613.0).fract()
}

/// Gives a walk and a run that were made on the spot the usual strides for a model of this size.
fn guess_strides(model: &mut Character, gaits: [TimedClip; 2], size: f32) {
    let [walk, run] = USUAL_SPEEDS;
    let speeds = if gaits[0] == gaits[1] { [walk.midpoint(run); 2] } else { USUAL_SPEEDS };
    for (gait, speed) in gaits.into_iter().zip(speeds) {
        let motion = &mut model.clips[gait.id.index()].root_motion;
        if motion.is_empty() {
            let travel = Vec3::Z * speed * size * gait.seconds;
            *motion = vec![RootMotion::default(), RootMotion { travel, turn: 0.0 }];
        }
    }
}
