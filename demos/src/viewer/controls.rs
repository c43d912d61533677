//! Flying and orbiting with the keyboard and the mouse.

use std::collections::BTreeSet;

use farfield_core::glam::{DQuat, DVec2, DVec3, EulerRot};
use winit::event::{MouseButton, MouseScrollDelta, WindowEvent};
use winit::keyboard::{KeyCode, PhysicalKey};

use super::tour::{Framing, Pose};

const RADIANS_PER_PIXEL: f64 = 0.004;
const ZOOM_PER_LINE: f64 = 0.85;
const PIXELS_PER_LINE: f64 = 40.0;

/// Each key's direction in the camera's space. Keys go by their place, whatever the layout.
const FLYING_KEYS: [([KeyCode; 2], DVec3); 6] = [
    ([KeyCode::KeyW, KeyCode::ArrowUp], DVec3::NEG_Z),
    ([KeyCode::KeyS, KeyCode::ArrowDown], DVec3::Z),
    ([KeyCode::KeyA, KeyCode::ArrowLeft], DVec3::NEG_X),
    ([KeyCode::KeyD, KeyCode::ArrowRight], DVec3::X),
    ([KeyCode::KeyE, KeyCode::PageUp], DVec3::Y),
    ([KeyCode::KeyQ, KeyCode::PageDown], DVec3::NEG_Y),
];

/// What the user has done since the last frame, and what is still held.
#[derive(Debug, Default)]
pub(super) struct Controls {
    /// Whether the keys fly over the ground, and not along the line of sight.
    flies_level: bool,
    keys: BTreeSet<KeyCode>,
    button: Option<MouseButton>,
    cursor: Option<DVec2>,
    orbit: DVec2,
    look: DVec2,
    pan: DVec2,
    wheel_lines: f64,
}

impl Controls {
    pub(super) fn new(flies_level: bool) -> Self {
        Self { flies_level, ..Self::default() }
    }

    /// Takes in a window event. The left button has other uses too, so the caller says whether it
    /// `is_orbiting`.
    pub(super) fn handle(&mut self, event: &WindowEvent, is_orbiting: bool) {
        match *event {
            WindowEvent::KeyboardInput { ref event, .. } => match event.physical_key {
                PhysicalKey::Code(key) if event.state.is_pressed() => _ = self.keys.insert(key),
                PhysicalKey::Code(key) => _ = self.keys.remove(&key),
                PhysicalKey::Unidentified(_) => {}
            },
            WindowEvent::MouseInput { state, button, .. } => {
                self.button = state.is_pressed().then_some(button)
            }
            WindowEvent::CursorMoved { position, .. } => {
                let now = DVec2::new(position.x, position.y);
                let drag = (now - self.cursor.replace(now).unwrap_or(now)) * RADIANS_PER_PIXEL;
                match self.button {
                    Some(MouseButton::Left) if is_orbiting => self.orbit += drag,
                    Some(MouseButton::Right) => self.look += drag,
                    Some(MouseButton::Middle) => self.pan += drag,
                    _ => {}
                }
            }
            WindowEvent::MouseWheel { delta, .. } => {
                self.wheel_lines += match delta {
                    MouseScrollDelta::LineDelta(_, lines) => lines.into(),
                    MouseScrollDelta::PixelDelta(pixels) => pixels.y / PIXELS_PER_LINE,
                }
            }
            WindowEvent::Focused(false) => *self = Self::new(self.flies_level),
            _ => {}
        }
    }

    /// The pose after `seconds` of this input, or `None` if the user has done nothing.
    pub(super) fn steer(&mut self, pose: Pose, seconds: f64, framing: &Framing) -> Option<Pose> {
        let is_held = |keys: &[KeyCode]| keys.iter().any(|key| self.keys.contains(key));
        let flying: DVec3 =
            FLYING_KEYS.iter().filter(|(keys, _)| is_held(keys)).map(|(_, way)| way).sum();
        let boost = if is_held(&[KeyCode::ShiftLeft, KeyCode::ShiftRight]) { 5.0 } else { 1.0 };
        let [orbit, look, pan] =
            [&mut self.orbit, &mut self.look, &mut self.pan].map(std::mem::take);
        let wheel_lines = std::mem::take(&mut self.wheel_lines);
        if flying == DVec3::ZERO && [orbit, look, pan] == [DVec2::ZERO; 3] && wheel_lines == 0.0 {
            return None;
        }

        let (radius, back) = (framing.radius(), pose.eye - pose.target);
        let range =
            (back.length() * ZOOM_PER_LINE.powf(wheel_lines)).clamp(radius / 1e5, radius * 1e3);
        let angles = DVec2::new(back.x.atan2(back.z), -back.normalize().y.asin());
        let eye = pose.target + turned(angles - orbit) * DVec3::Z * range;
        let orientation = turned(angles - orbit - look);

        // The higher the camera, the faster it flies, so the ground goes by at one pace.
        let speed = boost * (pose.eye.y - framing.ground()).abs().max(f64::min(12.0, radius / 2.0));
        let course = if self.flies_level {
            turned((angles - orbit - look).with_y(0.0))
        } else {
            orientation
        };
        let level = course * flying.with_y(0.0) + DVec3::Y * flying.y;
        let eye = eye
            + level * speed * seconds
            + orientation * DVec3::new(-pan.x, pan.y, 0.0) * range * 0.4;
        Some(Pose { eye, target: eye + orientation * DVec3::NEG_Z * range })
    }
}

/// An upright orientation from its yaw and pitch. It stops short of the poles, where yaw is lost.
fn turned(angles: DVec2) -> DQuat {
    DQuat::from_euler(EulerRot::YXZ, angles.x, angles.y.clamp(-1.55, 1.55), 0.0)
}

#[cfg(test)]
mod tests {
    use std::f64::consts::FRAC_PI_2;

    use farfield_core::Bounds;

    use super::*;

    fn steered(mut controls: Controls) -> Option<Pose> {
        let framing = Framing::new(Bounds { min: DVec3::splat(-100.0), max: DVec3::splat(100.0) });
        controls.steer(Pose { eye: DVec3::new(0.0, 0.0, 10.0), target: DVec3::ZERO }, 0.5, &framing)
    }

    #[test]
    fn orbiting_keeps_the_target_looking_keeps_the_eye_and_flying_moves_both() {
        let quarter = DVec2::new(FRAC_PI_2, 0.0);
        for (controls, eye, target) in [
            (Controls { orbit: quarter, ..Controls::default() }, [-10.0, 0.0, 0.0], [0.0; 3]),
            (
                Controls { look: quarter, ..Controls::default() },
                [0.0, 0.0, 10.0],
                [10.0, 0.0, 10.0],
            ),
            (
                Controls { keys: [KeyCode::KeyW].into(), ..Controls::default() },
                [0.0, 0.0, 4.0],
                [0.0, 0.0, -6.0],
            ),
        ] {
            let pose = steered(controls).unwrap();
            assert!(
                pose.eye.abs_diff_eq(eye.into(), 1e-9)
                    && pose.target.abs_diff_eq(target.into(), 1e-9),
                "{pose:?}"
            );
        }
        assert_eq!(steered(Controls::default()), None);
    }
}
