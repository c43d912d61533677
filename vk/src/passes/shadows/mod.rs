//! Shadows: maps for the main light and for local lights, and a screen-sized mask for units.

mod cascades;
pub(crate) mod local_lights;
mod maps;
mod mask;

pub(crate) use cascades::Cascades;
pub(crate) use maps::{ShadowMapPass, ShadowMaps};
pub(crate) use mask::ShadowMaskPass;
