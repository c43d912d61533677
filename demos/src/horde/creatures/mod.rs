//! Generated creatures: skinned figures and their clips, baked as any other rig is.
//!
//! Each has the clips `idle`, `walk`, `run`, `attack` and `death`.

mod banner;
mod biped;
mod figure;
mod folk;
mod pose;
mod skeleton;
mod spider;
mod wolf;

use farfield_bake::{
    BakeError, Channel, CharacterOptions, InputError, Primitive, Rig, RigClip, RigMesh, RigNodeId,
    RigPrimitive, Transform, bake_character,
};
use farfield_core::asset::Material;
use farfield_core::character::Character;
use farfield_core::glam::Vec3;
use farfield_jobs::Jobs;

use self::banner::Banner;
use self::figure::Figure;
use self::pose::{Gait, Pose};
pub(crate) use self::skeleton::Skeleton;
use super::Breed;

/// The share of an attack that has gone by when the blow lands.
pub(super) const STRIKE: f32 = 0.5;
/// The joint that carries a banner.
pub(crate) const BACK: &str = "back";

const IDLE_SECONDS: f32 = 5.0;
const DEATH_SECONDS: f32 = 1.2;
const KEYS_PER_SECOND: f32 = 30.0;

const BONE: u32 = 0xe8dcc0;
const CRIMSON: u32 = 0xa82018;
const EMBER: u32 = 0xffc820;
const MAW: u32 = 0x501014;

/// A figure, and how it is posed as `time` goes from 0 to 1 through each clip.
trait Creature {
    fn figure(&self) -> &Figure;
    /// The walk, then the run.
    fn gaits(&self) -> [Gait; 2];
    fn attack_seconds(&self) -> f32;
    fn idle(&self, pose: &mut Pose, time: f32);
    /// Poses a walk or a run. `run_share` is 0 for the walk and 1 for the run.
    fn go(&self, pose: &mut Pose, time: f32, gait: Gait, run_share: f32);
    fn attack(&self, pose: &mut Pose, time: f32);
    fn die(&self, pose: &mut Pose, time: f32);
}

/// A clip to generate.
#[derive(Clone, Copy)]
struct Motion<'a> {
    name: &'a str,
    seconds: f32,
    /// Poses the figure at a time from 0 to 1 through the clip.
    posed: &'a dyn Fn(&mut Pose, f32),
}

impl Breed {
    /// Generates and bakes the breed's character. It stands on y = 0, faces +z, and is one or two
    /// units tall.
    pub(crate) fn character(self, jobs: &Jobs) -> Result<Character, BakeError> {
        let creature = self.creature();
        let [walk, run] = creature.gaits();
        let motions = [
            Motion {
                name: "idle",
                seconds: IDLE_SECONDS,
                posed: &|pose, time| creature.idle(pose, time),
            },
            Motion {
                name: "walk",
                seconds: walk.seconds,
                posed: &|pose, time| creature.go(pose, time, walk, 0.0),
            },
            Motion {
                name: "run",
                seconds: run.seconds,
                posed: &|pose, time| creature.go(pose, time, run, 1.0),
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
        bake(creature.figure(), &motions, jobs)
    }

    /// The speeds, in model space, at which its feet do not slip in the walk and in the run.
    pub(crate) fn gait_speeds(self) -> [f32; 2] {
        self.creature().gaits().map(Gait::speed)
    }

    fn creature(self) -> Box<dyn Creature> {
        match self {
            Self::Goblin => Box::new(folk::goblin()),
            Self::Orc => Box::new(folk::orc()),
            Self::Wolf => Box::new(wolf::Wolf::new()),
            Self::Spider => Box::new(spider::Spider::new()),
            Self::Ogre => Box::new(folk::ogre()),
            Self::Knight => Box::new(folk::knight()),
        }
    }
}

/// A banner that flutters, with the foot of its pole at the origin.
pub(super) fn banner(jobs: &Jobs) -> Result<Character, BakeError> {
    let banner = Banner::new();
    bake(
        &banner.figure,
        &[Motion {
            name: "flutter",
            seconds: 1.1,
            posed: &|pose, time| banner.flutter(pose, time),
        }],
        jobs,
    )
}

fn bake(figure: &Figure, motions: &[Motion], jobs: &Jobs) -> Result<Character, BakeError> {
    let mut rig = Rig::new();
    let mut nodes = Vec::new();
    for bone in &figure.bones {
        let offset = bone.origin - bone.parent.map_or(Vec3::ZERO, |parent| figure.origin(parent));
        let parent = bone.parent.map(|parent| nodes[parent.0]);
        nodes.push(rig.add_node(&bone.name, parent, Transform::at(offset))?);
    }
    add_skinned_mesh(&mut rig, figure, &nodes)?;
    for &motion in motions {
        rig.add_clip(clip(figure, &nodes, motion))?;
    }
    let mut options = CharacterOptions::default();
    options.max_frame_rate = 2 * KEYS_PER_SECOND as u32;
    bake_character(&rig, &options, jobs)
}

fn add_skinned_mesh(rig: &mut Rig, figure: &Figure, nodes: &[RigNodeId]) -> Result<(), InputError> {
    let mut material = Material::default();
    (material.metallic, material.roughness) = (0.0, 0.7);
    let material = rig.add_material(material)?;
    let corners = || figure.corners.iter();
    let positions = corners().map(|corner| corner.position).collect();
    let mut skin = Primitive::new(positions, (0..corners().len() as u32).collect(), material);
    skin.normals = corners().map(|corner| corner.normal).collect();
    skin.colors = corners().map(|corner| corner.color.extend(1.0)).collect();
    let weights = corners().map(|corner| {
        let mut weights = corner.joints.map(|joint| (nodes[joint.0], 1.0)).to_vec();
        weights.dedup();
        weights
    });
    rig.add_mesh(RigMesh::new("skin", vec![RigPrimitive::skinned(skin, weights.collect())]))
}

fn clip(figure: &Figure, nodes: &[RigNodeId], Motion { name, seconds, posed }: Motion) -> RigClip {
    let last = (seconds * KEYS_PER_SECOND).round();
    let keys = Vec::from_iter((0..=last as u32).map(|key| {
        let (mut pose, time) = (Pose::at_rest(figure), key as f32 / last);
        posed(&mut pose, time);
        (time * seconds, pose)
    }));
    let shifts = keys.iter().map(|(time, pose)| (*time, figure.bones[0].origin + pose.shift));
    let turns = nodes.iter().enumerate().map(|(joint, &node)| {
        Channel::rotation(node, keys.iter().map(|(time, pose)| (*time, pose.rotations[joint])))
    });
    RigClip::new(name, turns.chain([Channel::translation(nodes[0], shifts)]).collect())
}
