//! Generated creatures: skinned figures and their clips, baked as any other rig is.
//!
//! Each has the clips `idle`, `walk`, `run`, `attack` and `death`, and the soldier also `shoot`.

mod archery;
mod banner;
mod biped;
mod figure;
mod folk;
mod pose;
mod rig;
mod skeleton;
mod spider;
mod wolf;

use std::ops::Range;

use farfield_bake::BakeError;
use farfield_core::character::Character;
use farfield_jobs::Jobs;

use self::banner::Banner;
use self::figure::{CLOTH, Figure};
use self::pose::{Gait, Pose};
use self::rig::{Motion, bake};
pub(crate) use self::skeleton::Skeleton;
use super::Breed;
use crate::cache;

/// The share of an attack that has gone by when the blow lands.
pub(super) const STRIKE: f32 = 0.5;
/// The shares of a shot between which the bow is drawn. The arrow is loosed at the end.
pub(super) const DRAWN: Range<f32> = 0.35..0.72;
/// The joint that carries a banner.
pub(crate) const BACK: &str = "back";

const IDLE_SECONDS: f32 = 5.0;
const DEATH_SECONDS: f32 = 1.2;
const SHOT_SECONDS: f32 = 2.0;
const KEYS_PER_SECOND: f32 = 30.0;

const BONE: u32 = 0xe8dcc0;
const EMBER: u32 = 0xffc820;
const MAW: u32 = 0x501014;

/// The soldier's variant meshes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Gear {
    Helmet,
    Hood,
    Sword,
    Shield,
    Bow,
    SlackString,
    /// An arrow on a drawn string.
    Arrow,
}

impl Gear {
    pub(super) const ALL: [Self; 7] = {
        use Gear::{Arrow, Bow, Helmet, Hood, Shield, SlackString, Sword};
        [Helmet, Hood, Sword, Shield, Bow, SlackString, Arrow]
    };
    pub(crate) const OF_KNIGHT: [Self; 3] = [Self::Helmet, Self::Sword, Self::Shield];

    pub(crate) fn name(self) -> &'static str {
        ["helmet", "hood", "sword", "shield", "bow", "slack string", "arrow"][self as usize]
    }
}

/// A figure, and how it is posed as `time` goes from 0 to 1 through each clip.
trait Creature {
    fn figure(&self) -> &Figure;
    /// The walk, then the run.
    fn gaits(&self) -> [Gait; 2];
    fn attack_seconds(&self) -> f32;
    fn idle(&self, pose: &mut Pose, time: f32);
    /// Poses a walk or a run on the spot. `run_share` is 0 for the walk and 1 for the run.
    fn go(&self, pose: &mut Pose, time: f32, gait: Gait, run_share: f32);
    fn attack(&self, pose: &mut Pose, time: f32);
    fn die(&self, pose: &mut Pose, time: f32);
}

impl Breed {
    /// The breed's character, which is baked unless it is in the cache. It stands on y = 0, faces
    /// +z, and is one or two units tall. Its cloth is white until a unit's tint colours it.
    pub(crate) fn character(self, jobs: &Jobs) -> Result<Character, BakeError> {
        cache::character(self.character_name(), || match self {
            Self::Knight | Self::Archer => {
                let soldier = folk::soldier();
                let posed = &|pose: &mut Pose, time| soldier.shoot(pose, time);
                bake_creature(
                    &soldier,
                    &[Motion { name: "shoot", seconds: SHOT_SECONDS, posed }],
                    jobs,
                )
            }
            _ => bake_creature(&*self.creature(), &[], jobs),
        })
    }

    /// Breeds that share a character have the same name for it, and are neighbours in
    /// [`ALL`](Self::ALL).
    pub(super) fn character_name(self) -> &'static str {
        ["goblin", "orc", "wolf", "spider", "ogre", "soldier", "soldier"][self as usize]
    }

    fn creature(self) -> Box<dyn Creature> {
        match self {
            Self::Goblin => Box::new(folk::goblin()),
            Self::Orc => Box::new(folk::orc()),
            Self::Wolf => Box::new(wolf::Wolf::new()),
            Self::Spider => Box::new(spider::Spider::new()),
            Self::Ogre => Box::new(folk::ogre()),
            Self::Knight | Self::Archer => Box::new(folk::soldier()),
        }
    }
}

/// Bakes the clips that all creatures have, and those of its own.
fn bake_creature(
    creature: &dyn Creature,
    own: &[Motion],
    jobs: &Jobs,
) -> Result<Character, BakeError> {
    let [walk, run] = creature.gaits();
    // The baker takes the travel out again, as root motion.
    let travel = |pose: &mut Pose, time: f32, gait: Gait, run_share: f32| {
        creature.go(pose, time, gait, run_share);
        pose.shift.z += gait.stride() * time;
    };
    let common = [
        Motion {
            name: "idle",
            seconds: IDLE_SECONDS,
            posed: &|pose, time| creature.idle(pose, time),
        },
        Motion {
            name: "walk",
            seconds: walk.seconds,
            posed: &|pose, time| travel(pose, time, walk, 0.0),
        },
        Motion {
            name: "run",
            seconds: run.seconds,
            posed: &|pose, time| travel(pose, time, run, 1.0),
        },
        Motion {
            name: "attack",
            seconds: creature.attack_seconds(),
            posed: &|pose, time| creature.attack(pose, time),
        },
        Motion {
            name: "death",
            seconds: DEATH_SECONDS,
            posed: &|pose, time| creature.die(pose, time),
        },
    ];
    bake(creature.figure(), &[&common, own].concat(), jobs)
}

/// A banner that flutters, with the foot of its pole at the origin.
pub(crate) fn banner(jobs: &Jobs) -> Result<Character, BakeError> {
    cache::character("banner", || {
        let banner = Banner::new();
        let posed = &|pose: &mut Pose, time| banner.flutter(pose, time);
        bake(&banner.figure, &[Motion { name: "flutter", seconds: 1.1, posed }], jobs)
    })
}
