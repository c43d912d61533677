//! Which character plays each breed, and which of its clips shows each activity.

use farfield_core::character::Character;
use farfield_core::crowd::{CharacterId, Crowd, Play};
use farfield_core::glam::{Quat, Vec3};
use farfield_core::{ClipId, JointId};
use farfield_jobs::Jobs;

use super::Breed;
use super::agent::{Activity, Agent, GAIT_STEP};
use super::creatures::{BACK, STRIKE};
use crate::crowd_grid::clip_bounds;

const FADE_SECONDS: f32 = 0.25;
/// How fast a model of unknown stride is taken to walk and to run, in its own sizes a second.
const USUAL_SPEEDS: [f32; 2] = [0.7, 1.9];

/// A clip, and its length in seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
struct TimedClip {
    id: ClipId,
    seconds: f32,
}

/// The clips of a character, chosen by their names.
#[derive(Clone, Copy, Debug, PartialEq)]
struct ClipSet {
    idle: TimedClip,
    /// The walk and the run.
    gaits: [TimedClip; 2],
    attack: Option<TimedClip>,
    death: Option<TimedClip>,
}

impl ClipSet {
    fn of(character: &Character) -> Self {
        let timed = |index: usize| TimedClip {
            id: ClipId(index as u32),
            seconds: character.clips[index].seconds,
        };
        // The shortest name is the plainest: "Run" rather than "Run_Backwards".
        let find = |words: &[&str]| {
            words.iter().find_map(|word| {
                let clips = character.clips.iter().enumerate();
                let named = clips.filter(|(_, it)| it.seconds > 0.0 && has_word(&it.name, word));
                named.min_by_key(|(_, clip)| clip.name.len()).map(|(index, _)| timed(index))
            })
        };
        let idle = find(&["idle", "stand", "survey"]).unwrap_or(timed(0));
        let (walk, run) = (find(&["walk"]), find(&["run", "sprint", "gallop", "fly"]));
        Self {
            idle,
            gaits: [walk.or(run), run.or(walk)].map(|gait| gait.unwrap_or(idle)),
            attack: find(&["attack", "melee", "slash", "punch", "bite", "kick"]),
            death: find(&["death", "die", "dying", "dead"]),
        }
    }
}

/// Whether a word of `name` begins with `word`: "die" is in `Orc_die2` and `OrcDie`, but not in
/// `Soldier`.
fn has_word(name: &str, word: &str) -> bool {
    let (name, word) = (name.as_bytes(), word.as_bytes());
    name.windows(word.len()).enumerate().any(|(at, part)| {
        let begins = at == 0 || !name[at - 1].is_ascii_alphabetic() || part[0].is_ascii_uppercase();
        begins && part.eq_ignore_ascii_case(word)
    })
}

pub(super) struct BreedModel {
    pub(super) character: CharacterId,
    /// The scale from model space to metres, for a unit of average size.
    scale: f32,
    /// How far the model's feet are beneath its origin.
    lift: f32,
    clips: ClipSet,
    /// The speed of each gait, in model space.
    speeds: [f32; 2],
    pub(super) back: Option<JointId>,
}

impl BreedModel {
    /// Adds the generated creatures to a crowd, or else one model for all breeds.
    pub(super) fn add_all(
        crowd: &mut Crowd,
        model: Option<Character>,
        jobs: &Jobs,
    ) -> anyhow::Result<Vec<Self>> {
        if let Some(model) = model {
            let (breed_model, size) = Self::add(crowd, model)?;
            let speeds = USUAL_SPEEDS.map(|speed| speed * size);
            let is_lone_gait = breed_model.clips.gaits[0] == breed_model.clips.gaits[1];
            let speeds = if is_lone_gait { [(speeds[0] + speeds[1]) / 2.0; 2] } else { speeds };
            let sized =
                |breed: Breed| Self { scale: breed.traits().size / size, speeds, ..breed_model };
            return Ok(Breed::ALL.map(sized).into());
        }
        let characters = jobs.map(&Breed::ALL, |breed| breed.character(jobs));
        let generated = |(breed, character): (Breed, Result<_, _>)| {
            let (breed_model, size) = Self::add(crowd, character?)?;
            Ok(Self {
                scale: breed.traits().size / size,
                speeds: breed.gait_speeds(),
                ..breed_model
            })
        };
        Breed::ALL.into_iter().zip(characters).map(generated).collect()
    }

    /// Adds a model to a crowd. Returns it at a scale of one, and its size.
    fn add(crowd: &mut Crowd, model: Character) -> anyhow::Result<(Self, f32)> {
        let (clips, back) = (ClipSet::of(&model), model.joint_named(BACK));
        let at_rest = model.pose_bounds(clips.idle.id, 0.0).filter(|it| it.size().y > 0.0);
        let bounds = at_rest.or_else(|| clip_bounds(&model, clips.idle.id)).unwrap_or(model.bounds);
        let size = bounds.size().y.max(0.5 * bounds.size().max_element()) as f32;
        let character = crowd.add_character(model)?;
        if let Some(TimedClip { id: attack, seconds }) = clips.attack {
            crowd.add_event(character, attack, STRIKE * seconds, 0)?;
        }
        let lift = -bounds.min.y as f32;
        Ok((Self { character, scale: 1.0, lift, clips, speeds: [1.0; 2], back }, size))
    }

    /// Whether the character has an attack clip, which tells when its blows land.
    pub(super) fn has_attack(&self) -> bool {
        self.clips.attack.is_some()
    }

    pub(super) fn scale(&self, agent: &Agent) -> f32 {
        self.scale * (0.9 + 0.2 * agent.variation)
    }

    #[inline]
    pub(super) fn transform(&self, agent: &Agent) -> (Vec3, Quat) {
        let (position, rotation) = agent.transform();
        (position + Vec3::Y * self.lift * self.scale(agent), rotation)
    }

    pub(super) fn play(&self, agent: &Agent) -> Play {
        let ClipSet { idle, gaits, attack, death } = self.clips;
        let (pace, phase) = (1.12 - 0.24 * agent.variation, (agent.variation * 613.0).fract());
        let play = match (agent.activity, attack, death) {
            (Activity::Go(gait), ..) => {
                let speed = f32::from(gait) * GAIT_STEP / self.scale(agent);
                let gait = usize::from(speed * speed > self.speeds[0] * self.speeds[1]);
                let skip = agent.metres_walked / self.scale(agent) / self.speeds[gait];
                Play::looped(gaits[gait].id).at_speed(speed / self.speeds[gait]).skipping(skip)
            }
            (Activity::Attack, Some(TimedClip { id: clip, seconds }), _) => {
                Play::looped(clip).at_speed(pace).skipping(0.3 * phase * seconds)
            }
            (Activity::Die, _, Some(clip)) => Play::held(clip.id).at_speed(pace),
            (Activity::Die, ..) => Play::held(idle.id).at_speed(0.0),
            _ => Play::looped(idle.id).at_speed(pace).skipping(phase * idle.seconds),
        };
        play.fading(FADE_SECONDS)
    }
}

#[test]
fn clips_are_chosen_by_the_plainest_name_and_missing_ones_borrow() {
    let of = |names: &[&str]| {
        let mut model = Character::default();
        let clip = |name: &&str| farfield_core::character::Clip::new(*name, 1.0, 0..2);
        model.clips = names.iter().map(clip).collect();
        let ClipSet { idle, gaits: [walk, run], attack, death } = ClipSet::of(&model);
        [Some(idle), Some(walk), Some(run), attack, death].map(|clip| clip.map(|it| it.id.0))
    };
    let kit = ["Soldier_Drunk", "Running_Back", "Running", "Rig|IDLE", "1H_MeleeAttack", "OrcDie"];
    assert_eq!(of(&kit), [3, 2, 2, 4, 5].map(Some));
    assert_eq!(of(&["", "Soldier"]), [Some(0), Some(0), Some(0), None, None]);
}
