//! Turns the nodes that selection chose into indirect draws of the objects that each view sees.

mod objects;
mod occlusion;
pub(crate) mod records;
mod spans;

pub(crate) use objects::{CulledObjects, ObjectCulling};
pub(crate) use occlusion::{Occlusion, OcclusionCulling, Phase};
pub(crate) use spans::{SpanList, Spans};
