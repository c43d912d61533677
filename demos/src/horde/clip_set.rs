//! Which of a character's clips shows each activity, going by their names.

use farfield_core::character::Character;
use farfield_core::{ClipId, JointId};

/// A clip, and its length in seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct TimedClip {
    pub(super) id: ClipId,
    pub(super) seconds: f32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct ClipSet {
    pub(super) idle: TimedClip,
    /// The walk and the run.
    pub(super) gaits: [TimedClip; 2],
    pub(super) attack: Option<TimedClip>,
    pub(super) death: Option<TimedClip>,
    /// A shot, and the joint from which it plays over the other clips.
    pub(super) shot: Option<(TimedClip, JointId)>,
}

impl ClipSet {
    pub(super) fn of(character: &Character) -> Self {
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
            shot: find(&["shoot"]).zip(chest(character)),
        }
    }
}

/// The joint that carries the upper body, if the character can play an overlay.
fn chest(character: &Character) -> Option<JointId> {
    let named = |word| character.joints.iter().position(|joint| has_word(&joint.name, word));
    let index = named("chest").or_else(|| named("spine"))?;
    (!character.bone_joints.is_empty()).then_some(JointId(index as u32))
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

#[test]
fn clips_are_chosen_by_the_plainest_name_and_missing_ones_borrow() {
    let of = |names: &[&str]| {
        let mut model = Character::default();
        let clip = |name: &&str| farfield_core::character::Clip::new(*name, 1.0, 0..2);
        model.clips = names.iter().map(clip).collect();
        let ClipSet { idle, gaits: [walk, run], attack, death, .. } = ClipSet::of(&model);
        [Some(idle), Some(walk), Some(run), attack, death].map(|clip| clip.map(|it| it.id.0))
    };
    let kit = ["Soldier_Drunk", "Running_Back", "Running", "Rig|IDLE", "1H_MeleeAttack", "OrcDie"];
    assert_eq!(of(&kit), [3, 2, 2, 4, 5].map(Some));
    assert_eq!(of(&["", "Soldier"]), [Some(0), Some(0), Some(0), None, None]);
}
