//! The match that is played when there is no window. It gives the commands that a player would.

use farfield_core::collision::Ray;
use farfield_core::glam::{DVec3, dvec3};

use super::Command::{
    self, Build, Fell, Load, March, Preview, Save, Select, ToggleLines, WorkGate,
};
use super::content::{BANNER, LONE_TREE};
use super::state::{Kind, State, Wall};

/// The script has won by then.
pub(crate) const MATCH_SECONDS: u32 = 80;

/// The commands to give before the state's next step.
pub(super) fn commands(state: &State) -> Vec<Command> {
    let all = |kind| {
        let indices = 0..state.soldiers.len();
        Select(indices.filter(|&it| state.soldiers[it].kind == kind).collect())
    };
    let at = |x, z| dvec3(x, 0.0, z);
    let wall = |x| Wall { position: at(x, -17.0), eighths: 0 };
    match state.step {
        0 => vec![Fell(Ray::new(LONE_TREE + 30.0 * DVec3::Y, DVec3::NEG_Y))],
        // Over the bridge, with the knights in front.
        5 => vec![all(Kind::Knight), March(at(0.0, -13.0)), ToggleLines],
        20 => vec![all(Kind::Archer), March(at(0.0, -7.0))],
        // Walls give cover from the towers while the first raid is beaten off.
        100 => vec![ToggleLines, Preview(Some(wall(0.0)))],
        120 => vec![Build(wall(0.0)), Build(wall(6.0)), Build(wall(-6.0)), Preview(None)],
        150 => vec![all(Kind::Knight), March(at(0.0, -14.5))],
        300 => vec![Save, Load],
        // Around the walls. The knights get no farther than the gate until it is opened.
        320 => vec![all(Kind::Archer), March(at(0.0, -22.0)), all(Kind::Knight), March(BANNER)],
        480 => vec![WorkGate],
        560 => vec![all(Kind::Archer), March(BANNER + at(0.0, 8.0))],
        _ => Vec::new(),
    }
}
