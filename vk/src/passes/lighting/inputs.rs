//! What the passes of every lighting path work from.

use crate::gpu::memory::Buffer;
use crate::gpu::name::Name;
use crate::gpu::resources::{Resource, Resources, find_in};
use crate::gpu::tracking::Tracked;
use crate::passes::geometry::Geometry;
use crate::passes::shadows::ShadowMaps;
use crate::passes::targets::Targets;

/// The surfaces to draw, the light on them, and the images to draw them into.
pub(crate) struct LightingInputs<'a> {
    pub(crate) geometry: &'a Geometry<'a>,
    pub(crate) clusters: &'a Tracked<Buffer>,
    pub(crate) shadow_maps: ShadowMaps<'a>,
    pub(crate) targets: &'a Targets<'a>,
}

impl Resources for LightingInputs<'_> {
    fn find(&self, name: Name) -> Option<Resource<'_>> {
        find_in(&[&self.geometry.lights, self.clusters, &self.shadow_maps, self.targets], name)
    }
}
