//! Encodes a world's lights as a section of the top of its index, and decodes them.

use bytemuck::{Pod, Zeroable};
use glam::{DVec3, Quat, Vec3};

use super::FileError;
use super::codes::{code_of, from_code};
use super::error::require;
use super::sections::{SectionWriter, Sections};
use crate::light::{Importance, Light, LightKind};

const IMPORTANCES: [Importance; 3] =
    [Importance::Auto, Importance::Important, Importance::NotImportant];

/// A light, as the file stores it. 72 bytes.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct LightRecord {
    position: DVec3,
    orientation: [f32; 4],
    color: Vec3,
    range: f32,
    angles: [f32; 2],
    layers: u32,
    kind: u8,
    importance: u8,
    casts_shadows: u8,
    reserved: u8,
}

pub(super) fn encode(content: SectionWriter, lights: &[Light]) -> SectionWriter {
    let record = |light: &Light| {
        let (kind, angles) = match light.kind {
            LightKind::Directional => (0, [0.0; 2]),
            LightKind::Point => (1, [0.0; 2]),
            LightKind::Spot { inner_angle, outer_angle } => (2, [inner_angle, outer_angle]),
        };
        LightRecord {
            position: light.position,
            orientation: light.orientation.into(),
            color: light.color,
            range: light.range,
            angles,
            layers: light.layers,
            kind,
            importance: code_of(&IMPORTANCES, light.importance),
            casts_shadows: light.casts_shadows.into(),
            reserved: 0,
        }
    };
    content.list(b"LITE", &Vec::from_iter(lights.iter().map(record)))
}

pub(super) fn decode(content: Sections) -> Result<Vec<Light>, FileError> {
    let light = |record: LightRecord| {
        let [inner_angle, outer_angle] = record.angles;
        let spot = LightKind::Spot { inner_angle, outer_angle };
        let light = Light {
            kind: from_code(&[LightKind::Directional, LightKind::Point, spot], record.kind)?,
            orientation: Quat::from_array(record.orientation),
            importance: from_code(&IMPORTANCES, record.importance)?,
            layers: record.layers,
            casts_shadows: record.casts_shadows != 0,
            ..Light::point(record.position, record.color, record.range)
        };
        require(light.check().is_ok(), "a light is out of range")?;
        Ok(light)
    };
    let records = content.list(b"LITE")?;
    require(records.len() <= Light::MAX, "there are too many lights")?;
    records.into_iter().map(light).collect()
}
