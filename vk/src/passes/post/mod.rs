//! The passes that follow lighting, and that leave the picture in its target.

mod inspect;
mod tone_map;

pub(crate) use inspect::InspectPass;
pub(crate) use tone_map::ToneMapPass;
