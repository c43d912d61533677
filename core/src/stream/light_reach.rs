//! How far a world's own lights shine.

use crate::file::World;
use crate::light::{Light, LightKind};

/// How far a world's spot and point lights reach, in the world's own units.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct LightReach {
    /// The longest range of any light.
    pub(super) range: f32,
    /// An upper bound on how far any light shines beyond the world's bounding box.
    pub(super) overhang: f32,
}

impl LightReach {
    pub(super) fn of(world: &World) -> Self {
        local_lights(world).fold(Self::default(), |most, light| {
            let outside = world.info().bounds.distance_to(light.position) as f32;
            Self {
                range: most.range.max(light.range),
                overhang: most.overhang.max(outside + light.range),
            }
        })
    }
}

pub(super) fn local_lights(world: &World) -> impl Iterator<Item = &Light> {
    world.lights().iter().filter(|light| light.kind != LightKind::Directional)
}
