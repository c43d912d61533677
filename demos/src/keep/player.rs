//! Turns the mouse and the keys into commands.

use farfield_core::Camera;
use farfield_core::glam::{DVec2, DVec3};
use winit::keyboard::KeyCode;

use super::Command;
use super::content::GROUND;
use super::game::Game;
use super::state::Wall;
use crate::viewer::Input;

pub(crate) const GOAL: &str =
    "Cross the bridge, open the gate, and drive the enemy from the banner.";

pub(crate) const INPUTS: &[(&str, &str)] = &[
    ("Click, left drag", "Select soldiers; Space selects all"),
    ("Right click", "Send them there"),
    ("R, Z", "Plan a wall, turn it; a click builds it"),
    ("X", "Fell the tree under the cursor, for timber"),
    ("O", "Open or close the gate, from beside it"),
    ("F3", "Show paths and rays"),
    ("F5, F9, F2", "Save, load, start again"),
];

/// A click selects the nearest soldier within this many pixels.
const CLICK_REACH: f64 = 24.0;

#[derive(Default)]
pub(super) struct Player {
    cursor: DVec2,
    is_building: bool,
    /// The turn of the next wall.
    eighths: u8,
}

impl Player {
    /// The command that an input gives, if any.
    pub(super) fn command(
        &mut self,
        input: Input,
        camera: &Camera,
        game: &Game,
    ) -> Option<Command> {
        let soldiers = game.state.soldiers.iter().enumerate();
        let troops = soldiers.filter(|(_, it)| it.is_alive() && it.kind.is_ours());
        let on_screen =
            troops.filter_map(|(index, it)| Some((index, camera.pixel_of(it.chest())?)));
        match input {
            Input::Cursor(pixel) => self.cursor = pixel,
            Input::Click if self.is_building => return self.plan(camera, game).map(Command::Build),
            Input::Click => {
                let gaps = on_screen.map(|(index, pixel)| (index, pixel.distance(self.cursor)));
                let nearest =
                    gaps.filter(|it| it.1 < CLICK_REACH).min_by(|a, b| a.1.total_cmp(&b.1));
                return Some(Command::Select(Vec::from_iter(nearest.map(|it| it.0))));
            }
            Input::Rectangle(from, to) => {
                let inside =
                    on_screen.filter(|&(_, it)| it == it.clamp(from.min(to), from.max(to)));
                return Some(Command::Select(inside.map(|it| it.0).collect()));
            }
            Input::RightClick if self.is_building => self.is_building = false,
            Input::RightClick => return self.pointed_ground(camera, game).map(Command::March),
            Input::Key(KeyCode::KeyR) => self.is_building ^= true,
            Input::Key(KeyCode::KeyZ) => self.eighths = (self.eighths + 1) % 4,
            Input::Key(key) => {
                return Some(match key {
                    KeyCode::Space => Command::Select((0..game.state.soldiers.len()).collect()),
                    KeyCode::KeyX => Command::Fell(camera.ray_through(self.cursor)),
                    KeyCode::KeyO => Command::WorkGate,
                    KeyCode::F2 => Command::Restart,
                    KeyCode::F3 => Command::ToggleLines,
                    KeyCode::F5 => Command::Save,
                    KeyCode::F9 => Command::Load,
                    _ => return None,
                });
            }
        }
        None
    }

    /// The wall that a click would build.
    pub(super) fn plan(&self, camera: &Camera, game: &Game) -> Option<Wall> {
        let position = self.pointed_ground(camera, game).filter(|_| self.is_building)?;
        Some(Wall { position, eighths: self.eighths })
    }

    fn pointed_ground(&self, camera: &Camera, game: &Game) -> Option<DVec3> {
        Some(game.collision.cast(&camera.ray_through(self.cursor).in_layers(GROUND))?.position)
    }
}
