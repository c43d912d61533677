//! Temporal anti-aliasing: averages each pixel's jittered samples over the last frames.
//!
//! ```text
//! follow the motion vector ─► read the history ─► drop it if another surface was there
//!                          ─► clip it to the colours around the pixel ─► blend the new sample in
//! ```
//!
//! Clipping removes what is out of date, such as a shadow that has moved on. It would also remove
//! detail that is thinner than a pixel, in each frame whose samples miss it. So a pixel keeps an
//! average of the thin detail that it has seen, its *slack*, and its history may differ by that much.

use ash::vk::Format;
use glam::UVec2;

use super::records::TaaRecord;
use crate::error::Result;
use crate::gpu::attachments::{Attachment, Attachments, Load};
use crate::gpu::memory::{Image, ImageShape, Sampling};
use crate::gpu::name::Name;
use crate::gpu::pipeline::Graphics;
use crate::gpu::pipelines::Pipelines;
use crate::gpu::resources::{Resource, Resources};
use crate::gpu::shader::shader;
use crate::gpu::tracking::Tracked;
use crate::options::Shadows;
use crate::passes::frame::{Frame, SCREEN};
use crate::passes::motion::Motion;
use crate::passes::resources::{PassImage, sampled_target};
use crate::passes::targets::{RADIANCE_FORMAT, Targets};

/// The formats of the two images that `taa.frag` describes.
const FORMATS: [Format; 2] = [RADIANCE_FORMAT, Format::R16G16B16A16_SFLOAT];

#[derive(Default)]
pub(crate) struct TaaPass {
    pipelines: Pipelines,
    /// Frames write these in turn.
    histories: [History; 2],
    /// The size and the exposure of the last frame, if it left a history.
    last: Option<(UVec2, f32)>,
}

#[derive(Default)]
struct History {
    light: PassImage,
    surfaces: PassImage,
}

/// A history's images, under the names that the next frame reads them by.
struct HistoryImages<'a> {
    light: &'a Tracked<Image>,
    surfaces: &'a Tracked<Image>,
}

/// The anti-aliased picture, with the units' shadow mask applied. Shaders know it as `radiance`.
pub(crate) struct Resolved<'a>(&'a Tracked<Image>);

impl TaaPass {
    /// Returns the anti-aliased picture, if the frame asks for one.
    pub(crate) fn resolve(
        &mut self,
        frame: &mut Frame,
        targets: &Targets,
        shadow_mask: &Tracked<Image>,
        motion: &Option<Motion>,
    ) -> Result<Option<Resolved<'_>>> {
        let Some(motion) = motion.as_ref().filter(|_| frame.options.taa) else {
            (self.histories, self.last) = Default::default();
            return Ok(None);
        };
        let (size, exposure) = (frame.camera.viewport, frame.constants.exposure);
        let history_scale = match self.last.replace((size, exposure)) {
            Some((last_size, last_exposure)) if motion.is_continued && last_size == size => {
                (exposure / last_exposure).min(1e4)
            }
            _ => 0.0,
        };
        self.histories.reverse();
        let [current, last] = &mut self.histories;
        let (current, last) = (current.fit(frame)?, last.fit(frame)?);

        let resolve = Graphics {
            fragment: Some(shader!("taa.frag")),
            constants: &[0, (frame.options.shadows == Shadows::Screen).into()],
            colors: &FORMATS,
            ..SCREEN
        };
        let resolve = self.pipelines.graphics(frame.device, resolve)?;
        let colors = [current.light, current.surfaces].map(|it| Attachment::new(it, Load::Discard));
        frame.pass("taa").render(Attachments::new(size, &colors, None), |frame| {
            let resources: &[&dyn Resources] =
                &[targets, shadow_mask, motion, last.light, last.surfaces];
            frame.bind_resources(resolve, resources)?;
            frame.commands.push(resolve, &TaaRecord { history_scale });
            frame.draw_screen(resolve, resources)
        })?;
        Ok(Some(Resolved(current.light)))
    }
}

const LIGHT: &str = "last_history";

impl History {
    fn fit(&mut self, frame: &Frame) -> Result<HistoryImages<'_>> {
        let [light, surfaces] = FORMATS.map(|format| ImageShape {
            sampling: Sampling::Bilinear,
            ..sampled_target(format, frame.camera.viewport)
        });
        Ok(HistoryImages {
            light: self.light.fit(frame.commands, LIGHT, light)?,
            surfaces: self.surfaces.fit(frame.commands, "last_surfaces", surfaces)?,
        })
    }
}

impl Resources for Resolved<'_> {
    fn find(&self, name: Name) -> Option<Resource<'_>> {
        self.0.find(const { Name::new(LIGHT) }).filter(|_| name == const { Name::new("radiance") })
    }
}
