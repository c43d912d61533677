//! All that changes in a match, apart from the hidden objects. It is plain data, so it can be saved.

use std::collections::BTreeMap;
use std::time::Duration;

use farfield_core::glam::{DAffine3, DQuat, DVec3, dvec3};
use serde::{Deserialize, Serialize};

use super::content::{BANNER, CAMP, GATE, LAIRS};
use super::save::exact;

pub(super) const STEP: Duration = Duration::from_millis(100);
pub(super) const STEP_SECONDS: f64 = STEP.as_secs_f64();

#[derive(Default, Serialize, Deserialize)]
pub(super) struct State {
    pub step: u32,
    /// The dead stay in the list, so a soldier's index never changes.
    pub soldiers: Vec<Soldier>,
    /// The arrows in the air or stuck in something, by the order in which they were shot.
    pub arrows: BTreeMap<u32, Arrow>,
    pub arrows_shot: u32,
    /// How many arrows each kind of thing has stopped.
    pub hits: BTreeMap<Obstacle, u32>,
    pub walls: Vec<Wall>,
    /// A felled tree gives one, and a wall takes one.
    pub timber: u32,
    pub gate: Gate,
    /// How the match ended, and in which step.
    pub outcome: Option<(Outcome, u32)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Outcome {
    Won,
    Lost,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Soldier {
    pub kind: Kind,
    #[serde(with = "exact")]
    pub position: DVec3,
    #[serde(with = "exact")]
    pub facing: DVec3,
    pub health: u8,
    pub activity: Activity,
    /// The steps since the present blow or shot began.
    pub windup: u8,
    pub order: Option<Order>,
    /// The step from which a raider hunts the player's soldiers.
    pub raids_from: Option<u32>,
    pub is_selected: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum Activity {
    Stand,
    Run,
    Attack,
    Dead,
}

/// A group marches to one `rally` point, around which each soldier has a `post`.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Order {
    #[serde(with = "exact")]
    pub rally: DVec3,
    #[serde(with = "exact")]
    pub post: DVec3,
}

/// The player has knights and archers.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum Kind {
    Knight,
    Archer,
    Orc,
    Goblin,
    /// An archer who never leaves his post, and shoots even at those who are behind cover.
    Sentry,
}

pub(super) struct Traits {
    pub health: u8,
    pub damage: u8,
    /// In metres a second.
    pub speed: f64,
    /// How far a blow or an arrow reaches, in metres.
    pub reach: f64,
    /// The steps of one blow or shot, as long as its animation, and the step in which it lands.
    pub attack_steps: u8,
    pub strike_step: u8,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Arrow {
    /// The kind of soldier who shot it.
    pub shooter: Kind,
    /// Where it was before the last step.
    #[serde(with = "exact")]
    pub from: DVec3,
    #[serde(with = "exact")]
    pub position: DVec3,
    #[serde(with = "exact")]
    pub velocity: DVec3,
    pub is_stuck: bool,
    pub steps_left: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Obstacle {
    Soldier,
    Wall,
    Gate,
    Ground,
    /// The keep, a parapet or a tree.
    Scenery,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Wall {
    #[serde(with = "exact")]
    pub position: DVec3,
    /// Its turn about Y, in eighths of a circle.
    pub eighths: u8,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Gate {
    pub is_opening: bool,
    pub degrees: u8,
}

impl State {
    /// The start of a match. The soldiers have yet to be stood on the ground.
    pub(super) fn new() -> Self {
        let mut state = Self { timber: 2, ..Self::default() };
        for (kind, count, middle, raids_from) in [
            (Kind::Knight, 10, CAMP + dvec3(2.0, 0.0, -3.0), None),
            (Kind::Archer, 8, CAMP + dvec3(0.0, 0.0, 3.0), None),
            (Kind::Orc, 7, BANNER + dvec3(0.0, 0.0, 3.0), None),
            (Kind::Goblin, 10, LAIRS[0], Some(150)),
            (Kind::Goblin, 12, LAIRS[1], Some(450)),
            (Kind::Sentry, 1, GATE + dvec3(-4.6, 7.0, 1.2), None),
            (Kind::Sentry, 1, GATE + dvec3(4.6, 7.0, 1.2), None),
            (Kind::Sentry, 1, BANNER + dvec3(0.0, 0.0, -4.0), None),
        ] {
            state.soldiers.extend(formation(middle).take(count).map(|position| Soldier {
                kind,
                position,
                facing: if kind.is_ours() { DVec3::NEG_Z } else { DVec3::Z },
                health: kind.traits().health,
                activity: Activity::Stand,
                windup: 0,
                order: None,
                raids_from,
                is_selected: false,
            }));
        }
        state
    }

    /// The player's living soldiers.
    pub(super) fn troops(&self) -> impl Iterator<Item = &Soldier> {
        self.soldiers.iter().filter(|it| it.is_alive() && it.kind.is_ours())
    }

    pub(super) fn enemies(&self) -> impl Iterator<Item = &Soldier> {
        self.soldiers.iter().filter(|it| it.is_alive() && !it.kind.is_ours())
    }
}

/// Evenly spaced points in a spiral, from the middle outwards.
pub(super) fn formation(middle: DVec3) -> impl Iterator<Item = DVec3> {
    const GOLDEN_ANGLE: f64 = 2.4;
    let spoke = |turn: f64| DQuat::from_rotation_y(turn * GOLDEN_ANGLE) * DVec3::X;
    (0..100).map(f64::from).map(move |index| middle + spoke(index) * index.sqrt() * 0.95)
}

impl Soldier {
    pub(super) fn is_alive(&self) -> bool {
        self.health > 0
    }

    pub(super) fn chest(&self) -> DVec3 {
        self.position + DVec3::Y
    }

    pub(super) fn eyes(&self) -> DVec3 {
        self.position + 1.7 * DVec3::Y
    }

    pub(super) fn wound(&mut self, attacker: Kind) {
        self.health = self.health.saturating_sub(attacker.traits().damage);
        if !self.is_alive() {
            (self.activity, self.order, self.is_selected) = (Activity::Dead, None, false);
        }
    }
}

impl Kind {
    pub(super) fn is_ours(self) -> bool {
        matches!(self, Self::Knight | Self::Archer)
    }

    pub(super) fn shoots(self) -> bool {
        matches!(self, Self::Archer | Self::Sentry)
    }

    pub(super) fn traits(self) -> Traits {
        let (health, damage, speed, reach, attack_steps, strike_step) = match self {
            Self::Knight => (36, 4, 3.4, 1.7, 10, 5),
            Self::Archer => (14, 3, 3.4, 22.0, 20, 14),
            Self::Orc => (36, 5, 3.2, 1.8, 12, 6),
            Self::Goblin => (10, 2, 4.0, 1.4, 8, 4),
            Self::Sentry => (18, 4, 0.0, 27.0, 20, 14),
        };
        Traits { health, damage, speed, reach, attack_steps, strike_step }
    }
}

impl Wall {
    pub(super) fn transform(self) -> DAffine3 {
        let turn = DQuat::from_rotation_y((45.0 * f64::from(self.eighths)).to_radians());
        DAffine3::from_rotation_translation(turn, self.position)
    }
}

impl Gate {
    pub(super) fn after_step(self) -> Self {
        let (opened, closed) =
            (self.degrees.saturating_add(3).min(90), self.degrees.saturating_sub(3));
        Self { degrees: if self.is_opening { opened } else { closed }, ..self }
    }

    /// The transform of a leaf that has swung inwards about its hinge.
    pub(super) fn swung(closed: DAffine3, degrees: f64) -> DAffine3 {
        closed * DAffine3::from_rotation_y(degrees.to_radians())
    }
}
