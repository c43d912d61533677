//! Shadows: maps for the main light and for local lights, and a screen-sized mask for units.

mod capsule_bins;
mod cascades;
pub(crate) mod kept;
pub(crate) mod local_lights;
mod maps;
mod mask;
mod records;

pub(crate) use capsule_bins::{CapsuleBinBuffers, CapsuleBins};
pub(crate) use cascades::Cascades;
pub(crate) use maps::{ShadowMapPass, ShadowMaps};
pub(crate) use mask::ShadowMaskPass;
