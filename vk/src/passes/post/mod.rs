//! The passes that follow lighting, and that leave the picture in its target.

mod inspect;
pub(crate) mod records;
mod taa;
mod tone_map;

pub(crate) use inspect::InspectPass;
pub(crate) use taa::TaaPass;
pub(crate) use tone_map::ToneMapPass;
