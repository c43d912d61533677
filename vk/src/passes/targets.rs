//! The colour and depth images of the camera's view, which many passes draw into in turn.

use std::cell::Cell;

use ash::vk::{Format, ImageUsageFlags, SampleCountFlags};

use super::frame::Frame;
use super::resources::{PassImage, sampled_target};
use crate::error::Result;
use crate::gpu::attachments::Load;
use crate::gpu::memory::{Image, ImageShape, Sampling};
use crate::gpu::name::Name;
use crate::gpu::resources::{Resource, Resources, find_in};
use crate::gpu::tracking::Tracked;

pub(crate) const RADIANCE_FORMAT: Format = Format::R16G16B16A16_SFLOAT;
pub(crate) const DEPTH_FORMAT: Format = Format::D32_SFLOAT;

#[derive(Default)]
pub(crate) struct TargetImages {
    radiance: PassImage,
    depth: PassImage,
    radiance_samples: PassImage,
    depth_samples: PassImage,
}

pub(crate) struct Targets<'a> {
    /// The picture as HDR light, before tone mapping.
    pub(crate) radiance: &'a Tracked<Image>,
    pub(crate) depth: &'a Tracked<Image>,
    /// The images that passes draw into. With multisampling they are resolved to `radiance` and
    /// `depth` at the end of the forward pass. Without it they are the same images as those.
    pub(crate) drawn_radiance: &'a Tracked<Image>,
    pub(crate) drawn_depth: &'a Tracked<Image>,
    pub(crate) samples: SampleCountFlags,
    /// Whether anything reads the depth after the forward pass.
    pub(crate) keeps_depth: bool,
    has_surfaces: Cell<bool>,
    /// Set by the forward pass unless `keeps_depth` is.
    pub(crate) is_depth_discarded: Cell<bool>,
}

/// How a pass loads its colour attachments and its depth attachment.
pub(crate) struct TargetLoads {
    pub(crate) color: Load,
    pub(crate) depth: Load,
}

impl TargetImages {
    /// `keeps_depth` says whether any pass reads the depth after the forward pass.
    pub(crate) fn fit(&mut self, frame: &Frame, keeps_depth: bool) -> Result<Targets<'_>> {
        let Frame { options, camera, .. } = *frame;
        let color = sampled_target(RADIANCE_FORMAT, camera.viewport);
        let filtered = ImageShape { sampling: Sampling::Bilinear, ..color };
        let radiance = self.radiance.fit(frame.commands, "radiance", filtered)?;
        let resolved = sampled_target(DEPTH_FORMAT, frame.size_if(!options.msaa || keeps_depth));
        let depth = self.depth.fit(frame.commands, "scene_depth", resolved)?;

        // Every device has four samples for these formats.
        let samples = SampleCountFlags::from_raw(if options.msaa { 4 } else { 1 });
        let (mut drawn_radiance, mut drawn_depth) = (radiance, depth);
        if options.msaa {
            let color = ImageShape { samples, usage: ImageUsageFlags::COLOR_ATTACHMENT, ..color };
            drawn_radiance =
                self.radiance_samples.fit(frame.commands, "sample_radiances", color)?;
            let depth = ImageShape { samples, size: camera.viewport, ..resolved };
            drawn_depth = self.depth_samples.fit(frame.commands, "sample_depths", depth)?;
        } else {
            self.radiance_samples.free(frame.commands);
            self.depth_samples.free(frame.commands);
        }
        let has_surfaces = Cell::new(false);
        Ok(Targets {
            radiance,
            depth,
            drawn_radiance,
            drawn_depth,
            samples,
            keeps_depth,
            has_surfaces,
            is_depth_discarded: Cell::new(false),
        })
    }
}

impl Targets<'_> {
    pub(crate) fn is_multisampled(&self) -> bool {
        self.samples != SampleCountFlags::TYPE_1
    }

    /// The load operations for the next pass that draws surfaces. The first such pass of a frame
    /// starts from empty images, and later ones keep what is there.
    pub(crate) fn next_loads(&self) -> TargetLoads {
        match self.has_surfaces.replace(true) {
            true => TargetLoads { color: Load::Keep, depth: Load::Keep },
            false => TargetLoads { color: Load::Discard, depth: Load::Clear },
        }
    }
}

impl Resources for Targets<'_> {
    fn find(&self, name: Name) -> Option<Resource<'_>> {
        let depth = find_in(&[self.depth, self.drawn_depth], name);
        let is_lost = depth.is_some() && self.is_depth_discarded.get();
        assert!(!is_lost, "the depth is read after the forward pass, so `keeps_depth` must be set");
        depth.or_else(|| self.radiance.find(name))
    }
}
