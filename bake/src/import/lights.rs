//! The lights of `KHR_lights_punctual`.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_4, PI};

use farfield_core::light::{Light, LightKind};
use glam::{DAffine3, DVec3, Vec3};
use serde::Deserialize;

use super::Reader;
use super::items::{extension, label, lookup};
use super::nodes::node_label;
use crate::{InputError, Scene};

/// A light that states no range gets the range at which its brightness has fallen to this.
const FAINTEST: f32 = 1.0 / 1024.0;

#[derive(Default, Deserialize)]
struct Lights {
    #[serde(default)]
    lights: Vec<Source>,
}

#[derive(Deserialize)]
struct Source {
    name: Option<String>,
    #[serde(rename = "type")]
    kind: String,
    color: Option<[f32; 3]>,
    intensity: Option<f32>,
    range: Option<f32>,
    #[serde(default)]
    spot: Cone,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Cone {
    inner_cone_angle: Option<f32>,
    outer_cone_angle: Option<f32>,
}

/// Adds a light for each drawn node of the scene that has one.
pub(super) fn add(reader: &Reader, scene: &mut Scene) -> Result<(), InputError> {
    let Reader { document, graph, visibility, .. } = reader;
    let Lights { lights } =
        extension(document.extensions.as_ref(), "KHR_lights_punctual")?.unwrap_or_default();
    for index in graph.scene_nodes(document).filter(|&node| visibility.draws(node)) {
        let Some(light) = document.nodes[index].light() else { continue };
        let mut add = || {
            let source = lookup(&lights, "light", light)?;
            let placed = source.placed(graph.world_from_nodes[index]);
            (placed.and_then(|placed| scene.add_light(placed)))
                .map_err(|error| error.within(label("light", light, source.name.as_deref())))
        };
        add().map_err(|error| error.within(node_label(&document.nodes, index)))?;
    }
    Ok(())
}

impl Source {
    /// Converts the light at a node's transform. The node's scale changes neither the brightness
    /// nor the range.
    fn placed(&self, world_from_node: DAffine3) -> Result<Light, InputError> {
        let color = self.color.map_or(Vec3::ONE, Vec3::from) * self.intensity.unwrap_or(1.0) / PI;
        // Some exporters write a range of zero for none.
        let range = self.range.filter(|&range| range != 0.0);
        let range = range.unwrap_or((color.max_element() / FAINTEST).sqrt().clamp(1e-3, 1e6));
        let direction = (-world_from_node.matrix3.z_axis).normalize_or(DVec3::NEG_Z).as_vec3();
        let position = world_from_node.translation;
        // Written in decimals, a right angle may come out a little wider.
        let outer_angle = self.spot.outer_cone_angle.unwrap_or(FRAC_PI_4).min(FRAC_PI_2);
        let inner_angle = self.spot.inner_cone_angle.unwrap_or(0.0).min(outer_angle);
        match &*self.kind {
            "directional" => Ok(Light::directional(direction, color)),
            "point" => Ok(Light::point(position, color, range)),
            "spot" => {
                let mut light = Light::spot(position, direction, color, range, outer_angle);
                light.kind = LightKind::Spot { inner_angle, outer_angle };
                Ok(light)
            }
            other => Err(InputError::new("type", format!("{other:?} is no kind of light"))),
        }
    }
}
