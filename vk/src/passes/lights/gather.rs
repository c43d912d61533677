//! A frame's lights as shaders read them: relative to the camera, in chunks, with their clusters.

use std::f32::consts::FRAC_PI_4;
use std::ops::Range;

use farfield_core::light::{Importance, Light, LightKind, luminance};
use farfield_core::{Camera, Projection};
use glam::{DVec3, UVec2, Vec3, Vec4, Vec4Swizzles};

use super::records::*;
use crate::passes::records::{FrameRecord, LightRecord, LightsRecord};
use crate::scene::Scene;

/// The radius of a directional light's bounding sphere. Its square is still finite.
const DIRECTIONAL_RADIUS: f32 = 1e15;

/// Cluster tiles are this many pixels wide, or wider if there would be more than `MAX_TILES`.
const TILE_PIXELS: u32 = 24;
const MAX_TILES: UVec2 = UVec2::new(40, 24);

/// A frame's lights on the CPU, in the form in which they are uploaded.
#[derive(Default)]
pub(crate) struct FrameLights {
    /// The brightest directional light that may be computed for each pixel.
    pub(crate) main: Option<Light>,
    /// Every light except the main one.
    pub(crate) records: Vec<LightRecord>,
    pub(crate) chunks: Vec<ChunkRecord>,
    pub(crate) shadow_casters: Vec<ShadowCaster>,
    /// Whether there were any, before those out of view were removed.
    pub(crate) has_shadow_casters: bool,
}

/// A spot or a point light that asks for shadows.
#[derive(Clone, Copy)]
pub(crate) struct ShadowCaster {
    /// The light's index in [`FrameLights::records`].
    pub(crate) index: usize,
    /// The outer angle from the light's axis, in radians. It is π for a point light.
    pub(crate) angle: f32,
}

impl FrameLights {
    pub(crate) fn gather(&mut self, scene: &Scene, eye: DVec3, main_only: bool) {
        let environment = &scene.environment;
        let sun = Light::directional(-environment.to_sun.normalize(), environment.sun_color);
        let sun = Some(&sun).filter(|sun| sun.color.max_element() > 0.0);
        let all = sun.into_iter().chain(scene.gpu_lights.iter());
        let directional = all.clone().take_while(|light| light.kind == LightKind::Directional);
        let eligible = directional.filter(|light| light.importance != Importance::NotImportant);
        let main = eligible.reduce(|best, light| {
            if luminance(light.color) > luminance(best.color) { light } else { best }
        });
        self.main = main.cloned();

        self.records.clear();
        self.shadow_casters.clear();
        for light in all.filter(|&it| !main_only && main.is_none_or(|main| !std::ptr::eq(main, it)))
        {
            let angle = match light.kind {
                LightKind::Spot { outer_angle, .. } => Some(outer_angle),
                LightKind::Point => Some(std::f32::consts::PI),
                _ => None,
            };
            let caster = angle.map(|angle| ShadowCaster { index: self.records.len(), angle });
            self.shadow_casters.extend(caster.filter(|_| light.casts_shadows));
            self.records.push(record(light, scene, eye));
        }
        self.has_shadow_casters = !self.shadow_casters.is_empty();
        self.chunks.clear();
        self.chunks.extend(self.records.chunks(CHUNK_LIGHTS).map(chunk));
    }

    pub(crate) fn has_cookies(&self) -> bool {
        self.main.as_ref().is_some_and(|main| main.cookie.is_some())
            || self.records.iter().any(|light| light.cookie_size != 0)
    }

    /// Fills in the frame's main light and its `LightsRecord`, except for the fields that control
    /// ranking.
    pub(crate) fn describe(&self, frame: &mut FrameRecord, scene: &Scene, camera: &Camera) {
        frame.main = self.main.as_ref().map(|it| record(it, scene, camera.eye)).unwrap_or_default();
        frame.to_main = self.main.as_ref().map_or(Vec3::Y, |main| -main.direction()).into();

        let Range { start: nearest, end: farthest } =
            self.depths(camera.forward().normalize(), frame.near);
        // With perspective, slices get deeper with distance, as tiles get wider. In an orthographic
        // view they are nearly equal.
        let slice_unit = match camera.projection {
            Projection::Perspective { .. } => nearest.max(((farthest - nearest) / 64.0).min(32.0)),
            Projection::Orthographic { .. } => 16.0 * (farthest - nearest),
        };
        let octaves = (1.0 + (farthest - nearest) / slice_unit).log2().max(1e-4);
        let tiles = camera.viewport.map(|side| side.div_ceil(TILE_PIXELS)).min(MAX_TILES);
        let probes = scene.gpu_lights.probes.as_ref();
        frame.lights = LightsRecord {
            count: self.records.len() as u32,
            tiles: tiles.into(),
            nearest,
            slice_unit,
            // The last slice also covers everything beyond it, so it is placed to hold only
            // directional lights.
            slices_per_octave: (SLICES as f32 - 1.01) / octaves,
            sky: scene.environment.ambient().0.map(Into::into),
            first_probe: probes.map_or(DVec3::ZERO, |it| it.first() - camera.eye).as_vec3().into(),
            probes_per_metre: probes.map_or(Vec3::ZERO, |it| it.spacing().recip()).into(),
            ..LightsRecord::default()
        };
    }

    /// The range of depths in front of the camera that spot and point lights reach.
    fn depths(&self, forward: Vec3, near: f32) -> Range<f32> {
        let spheres = self.records.iter().filter(|light| light.kind as usize != DIRECTIONAL);
        let spans = spheres.map(|light| {
            let sphere = Vec4::from(light.sphere);
            (sphere.xyz().dot(forward) - sphere.w, sphere.xyz().dot(forward) + sphere.w)
        });
        let ahead = spans.filter(|&(_, far)| far > near);
        let (nearest, farthest) =
            ahead.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or((near, near));
        let nearest = nearest.max(near);
        nearest..farthest.max(nearest + 1e-3 * nearest.abs().max(1.0))
    }
}

fn record(light: &Light, scene: &Scene, eye: DVec3) -> LightRecord {
    let (position, direction) = ((light.position - eye).as_vec3(), light.direction());
    let right = light.orientation.normalize() * Vec3::X;
    let mut record = LightRecord {
        sphere: position.extend(light.range).into(),
        position: position.into(),
        inverse_range_squared: light.range.powi(-2),
        color: light.color.into(),
        layers: light.layers,
        direction: direction.into(),
        kind: POINT as u32,
        cone: [0.0, 1.0],
        importance: match light.importance {
            Importance::Auto => 0,
            Importance::Important => IMPORTANT as u32,
            Importance::NotImportant => NOT_IMPORTANT as u32,
        },
        right: right.into(),
        ..LightRecord::default()
    };
    if let Some(cookie) = &light.cookie {
        record.cookie_size = cookie.size().x | cookie.size().y << 16;
        record.cookie_layer = scene.gpu_lights.cookies.layer(cookie);
    }
    if let LightKind::Spot { inner_angle, outer_angle } = light.kind {
        let (sine, cosine) = outer_angle.sin_cos();
        let scale = (inner_angle.cos() - cosine).max(1e-4).recip();
        (record.kind, record.cone) = (SPOT as u32, [scale, -cosine * scale]);
        record.cookie_scale = outer_angle.min(1.5).tan().recip();
        // The smallest sphere around a wide cone passes through its rim. Around a narrow cone, it
        // passes through the apex too.
        let (along, radius) =
            if outer_angle > FRAC_PI_4 { (cosine, sine) } else { (0.5 / cosine, 0.5 / cosine) };
        record.sphere =
            (position + direction * along * light.range).extend(radius * light.range).into();
    } else if light.kind == LightKind::Directional {
        (record.kind, record.sphere) = (DIRECTIONAL as u32, [0.0, 0.0, 0.0, DIRECTIONAL_RADIUS]);
        record.cookie_scale = light.cookie_metres.recip();
        // The cookie repeats, so its origin is moved by whole tiles towards the camera, which keeps
        // its precision.
        let corner = [right, right.cross(direction)].map(|axis| {
            let along = (light.position - eye).dot(axis.as_dvec3());
            axis * (along % f64::from(light.cookie_metres)) as f32
        });
        record.position = (corner[0] + corner[1]).into();
    }
    record
}

fn chunk(lights: &[LightRecord]) -> ChunkRecord {
    let (min, max) =
        lights.iter().fold((Vec3::INFINITY, Vec3::NEG_INFINITY), |(min, max), light| {
            let sphere = Vec4::from(light.sphere);
            (min.min(sphere.xyz() - sphere.w), max.max(sphere.xyz() + sphere.w))
        });
    ChunkRecord { centre: min.midpoint(max).into(), half_size: ((max - min) / 2.0).into() }
}
