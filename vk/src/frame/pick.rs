//! Asks a renderer what its next frame shows.

use glam::UVec2;

use super::Renderer;
use crate::passes::picking::{Area, PickId, Picked, Query};
use crate::scene::Scene;

impl Renderer {
    /// Asks what the next frame shows at a pixel of the camera's viewport, from its top left
    /// corner.
    ///
    /// The answer comes from [`take_picks`](Self::take_picks). That frame takes longer, since it
    /// transforms what is in view a second time.
    pub fn pick(&mut self, pixel: UVec2) -> PickId {
        self.pick_in_layers(pixel, !0)
    }

    /// Like [`pick`](Self::pick), but it looks through whatever is in none of `layers`, as an order
    /// to move looks through the troops at the ground. It finds only what the camera's own layers
    /// show. A distant proxy is in the layers of all the objects that it stands for.
    pub fn pick_in_layers(&mut self, pixel: UVec2, layers: u32) -> PickId {
        self.passes.picking.ask(Query { area: Area::Pixel(pixel), layers })
    }

    /// Asks which units have their centre in a rectangle of the next frame, whether or not
    /// something is in front of them. The two pixels are opposite corners, and are included in the
    /// rectangle.
    pub fn pick_units(&mut self, corner: UVec2, opposite: UVec2) -> PickId {
        self.pick_units_in_layers(corner, opposite, !0)
    }

    /// Like [`pick_units`](Self::pick_units), for only the units that are in one of `layers`.
    pub fn pick_units_in_layers(&mut self, corner: UVec2, opposite: UVec2, layers: u32) -> PickId {
        let area = Area::Rectangle { first: corner.min(opposite), last: corner.max(opposite) };
        self.passes.picking.ask(Query { area, layers })
    }

    /// Takes the answers that have arrived, in the order in which they were asked for. It never
    /// waits.
    ///
    /// A frame's answers arrive when that frame becomes the [`last_finished`](Self::last_finished).
    /// `scene` must be the scene that the frame drew.
    pub fn take_picks(&mut self, scene: &Scene) -> Vec<(PickId, Picked)> {
        let finished = self.last_finished().map(|stats| stats.frame);
        finished.map_or_else(Vec::new, |frame| self.passes.picking.answers_until(frame, scene))
    }
}
