//! Gathers the lights that are baked into worlds, transformed and culled for each placement.

use super::light_reach::local_lights;
use super::residency::Worlds;
use super::{StreamedWorld, WorldId};
use crate::light::{Light, LightKind};
use crate::select::{NearQuery, Placements, SelectError, SelectOptions, View};
use crate::{Camera, PlacementId};

/// The lights of a [`Streamer`](super::Streamer)'s worlds that some cameras need. Keep it between
/// frames, and fill it with [`gather_lights`](super::Streamer::gather_lights).
#[derive(Debug, Default)]
pub struct BakedLights {
    lights: Vec<Light>,
    /// The placements whose lights may be visible.
    lit: Vec<LitPlacement>,
}

#[derive(Debug)]
struct LitPlacement {
    id: PlacementId,
    /// The range of the placement's lights, divided by the shortest range that would be visible.
    screen_size: f32,
}

/// The inputs of [`BakedLights::gather`].
pub(super) struct LightQuery<'a> {
    pub(super) worlds: &'a Worlds,
    pub(super) placements: &'a Placements,
    pub(super) cameras: &'a [Camera],
    pub(super) bias: f32,
    pub(super) limit: usize,
}

impl BakedLights {
    /// The gathered lights, with their placements applied, so in the same space as the cameras.
    pub fn lights(&self) -> &[Light] {
        &self.lights
    }

    pub(super) fn gather(&mut self, query: &LightQuery<'_>) -> Result<(), SelectError> {
        let LightQuery { worlds, placements, cameras, .. } = *query;
        cameras.iter().try_for_each(Camera::check)?;
        let is_culled = |world: &StreamedWorld| {
            let has_first = placements.get(world.first_placement).is_some();
            placements.count_of(world.id.0) > usize::from(has_first)
        };
        self.lights.clear();
        for world in worlds.values().filter(|world| placements.count_of(world.id.0) > 0) {
            let lights = world.file.lights().iter();
            let kept = lights.filter(|it| it.kind == LightKind::Directional || !is_culled(world));
            self.lights.extend(kept.map(|light| light.placed(&world.placement)));
        }

        let (mut length, mut overhang) = (0.0_f32, 0.0_f32);
        for world in worlds.values().filter(|world| is_culled(world)) {
            let diagonal = world.file.info().bounds.size().length() as f32;
            length = length.max(world.light_reach.range / diagonal);
            overhang = overhang.max(world.light_reach.overhang / diagonal);
        }
        self.lit.clear();
        // A light is left out once its range on screen is no larger than the default screen error.
        let options = &SelectOptions { bias: query.bias, cull_fraction: 0.0, ..Default::default() };
        for view in cameras.iter().filter(|_| length > 0.0).map(View::camera) {
            placements.near(&NearQuery { view, options, length, overhang }, |entry, tolerance| {
                let world = &worlds[&WorldId(entry.forest)];
                let range = world.light_reach.range * entry.placement.scale;
                if range > tolerance && is_culled(world) {
                    self.lit.push(LitPlacement { id: entry.id, screen_size: range / tolerance });
                }
            });
        }
        self.lit
            .sort_unstable_by(|a, b| a.id.cmp(&b.id).then(b.screen_size.total_cmp(&a.screen_size)));
        self.lit.dedup_by_key(|lit| lit.id);
        self.lit
            .sort_unstable_by(|a, b| b.screen_size.total_cmp(&a.screen_size).then(a.id.cmp(&b.id)));
        self.add_lit(query);
        Ok(())
    }

    /// Adds the lights of each lit placement until the limit is reached. From the first placement
    /// whose lights do not all fit, it adds those nearest to a camera.
    fn add_lit(&mut self, query: &LightQuery<'_>) {
        let distance = |light: &Light| {
            let eyes = query.cameras.iter().map(|camera| camera.eye);
            eyes.map(|eye| eye.distance_squared(light.position)).fold(f64::MAX, f64::min)
        };
        for entry in self.lit.iter().filter_map(|lit| query.placements.get(lit.id)) {
            let first = self.lights.len();
            let Some(room @ 1..) = query.limit.checked_sub(first) else { return };
            let lights = local_lights(&query.worlds[&WorldId(entry.forest)].file);
            self.lights.extend(lights.map(|light| light.placed(&entry.placement)));
            if self.lights.len() > query.limit {
                let nearer = |a: &Light, b: &Light| distance(a).total_cmp(&distance(b));
                self.lights[first..].select_nth_unstable_by(room, nearer);
                self.lights.truncate(query.limit);
            }
        }
    }
}
