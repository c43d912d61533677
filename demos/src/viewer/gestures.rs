//! Tells what the buttons mean: a click, a rectangle, or a turn of the camera.

use farfield_core::glam::DVec2;
use winit::event::{MouseButton, WindowEvent};

/// A click may slip by this many pixels.
const SLIP: f64 = 4.0;

/// A finished gesture, in pixels. A rectangle's corners may lie outside the window.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Gesture {
    Click(DVec2),
    RightClick,
    Rectangle(DVec2, DVec2),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Button {
    #[default]
    Up,
    /// The button went down at this point, and the cursor has not moved far since.
    Down(DVec2),
    Selecting(DVec2),
    Orbiting,
}

#[derive(Debug, Default)]
pub(super) struct Gestures {
    /// Whether a plain drag selects and a drag with Ctrl orbits. Otherwise it is the reverse.
    drags_select: bool,
    has_ctrl: bool,
    cursor: DVec2,
    button: Button,
    /// Where the right button went down, while the cursor has not moved far since.
    right_press: Option<DVec2>,
}

impl Gestures {
    pub(super) fn new(drags_select: bool) -> Self {
        Self { drags_select, ..Self::default() }
    }

    /// The gesture that an event ends, if any.
    pub(super) fn handle(&mut self, event: &WindowEvent) -> Option<Gesture> {
        match *event {
            WindowEvent::ModifiersChanged(held) => self.has_ctrl = held.state().control_key(),
            WindowEvent::Focused(false) => self.button = Button::Up,
            WindowEvent::CursorMoved { position, .. } => {
                self.cursor = DVec2::new(position.x, position.y);
                self.right_press.take_if(|start| start.distance(self.cursor) > SLIP);
                if let Button::Down(start) = self.button
                    && start.distance(self.cursor) > SLIP
                {
                    let selects = self.drags_select != self.has_ctrl;
                    self.button = if selects { Button::Selecting(start) } else { Button::Orbiting };
                }
            }
            WindowEvent::MouseInput { state, button: MouseButton::Left, .. } => {
                let now = if state.is_pressed() { Button::Down(self.cursor) } else { Button::Up };
                match (std::mem::replace(&mut self.button, now), now) {
                    (Button::Down(at), Button::Up) => return Some(Gesture::Click(at)),
                    (Button::Selecting(start), Button::Up) => {
                        return Some(Gesture::Rectangle(start, self.cursor));
                    }
                    _ => {}
                }
            }
            WindowEvent::MouseInput { state, button: MouseButton::Right, .. } => {
                let now = state.is_pressed().then_some(self.cursor);
                if std::mem::replace(&mut self.right_press, now).is_some() && now.is_none() {
                    return Some(Gesture::RightClick);
                }
            }
            _ => {}
        }
        None
    }

    pub(super) fn is_orbiting(&self) -> bool {
        self.button == Button::Orbiting
    }

    /// The corners of the rectangle that is being dragged.
    pub(super) fn selection_rect(&self) -> Option<[DVec2; 2]> {
        if let Button::Selecting(start) = self.button { Some([start, self.cursor]) } else { None }
    }
}
