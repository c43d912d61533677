//! Draws the shadow maps of the main light's cascades and of local lights.

use std::ops::Range;
use std::sync::Arc;

use ash::vk::{self, Format};
use glam::UVec2;

use crate::error::Result;
use crate::gpu::attachments::{Attachment, Attachments, Load};
use crate::gpu::memory::{Image, ImageShape, Sampling};
use crate::gpu::name::Name;
use crate::gpu::pipeline::Depth;
use crate::gpu::pipelines::Pipelines;
use crate::gpu::resources::{Resource, Resources, find_in};
use crate::gpu::shader::shader;
use crate::gpu::tracking::{Access, Tracked};
use crate::gpu::{Device, Owned};
use crate::options::Shadows;
use crate::passes::crowd::records::UNIT_SHADOW_MAPS;
use crate::passes::culling::Phase;
use crate::passes::frame::Frame;
use crate::passes::geometry::{Geometry, SurfacePass};
use crate::passes::records::{CASCADES, FIRST_FACE_VIEW, WITH_LOCAL_SHADOWS};
use crate::passes::resources::sampled_target;
use crate::passes::technique::Stage;

/// Sixteen bits are enough: a cascade is as deep as it is wide, so one step of depth is a small
/// fraction of a texel.
const FORMAT: Format = Format::D16_UNORM;

#[derive(Default)]
pub(crate) struct ShadowMapPass {
    pipelines: Pipelines,
    cascades: Option<MapArray>,
    faces: Option<MapArray>,
}

pub(crate) struct ShadowMaps<'a> {
    cascades: &'a Tracked<Image>,
    faces: &'a Tracked<Image>,
}

impl ShadowMapPass {
    pub(crate) fn draw(
        &mut self,
        frame: &mut Frame,
        geometry: &Geometry,
    ) -> Result<ShadowMaps<'_>> {
        let Frame { device, options, constants, lighting, .. } = *frame;
        let has_cascades = options.shadows != Shadows::Off;
        let cascades = shape(has_cascades, options.shadow_map_size, CASCADES as u32);
        let cascades = MapArray::fit(&mut self.cascades, device, "cascade_maps", cascades)?;
        let has_faces = lighting.has(WITH_LOCAL_SHADOWS);
        let faces = shape(has_faces, options.local_shadow_size, options.local_shadow_maps);
        let faces = MapArray::fit(&mut self.faces, device, "face_maps", faces)?;

        let casters = SurfacePass {
            depth: Depth::Shadow(FORMAT),
            ..SurfacePass::new(geometry, &self.pipelines, Stage::Shadow, shader!("cutout.frag"))
        };
        if has_cascades {
            casters.compile_ahead(frame)?;
        }
        let with_units = constants.crowd.shadows as usize == UNIT_SHADOW_MAPS;
        cascades.draw(frame, &casters, 1..1 + constants.cascade_count, with_units)?;
        faces.draw(frame, &casters, FIRST_FACE_VIEW as u32..constants.view_count, true)?;
        Ok(ShadowMaps { cascades: &cascades.image, faces: &faces.image })
    }
}

impl Resources for ShadowMaps<'_> {
    fn find(&self, name: Name) -> Option<Resource<'_>> {
        find_in(&[self.cascades, self.faces], name)
    }
}

/// The shape of an array of shadow maps. Shaders declare both arrays, so an unused one still has a
/// single texel.
fn shape(is_used: bool, side: u32, count: u32) -> ImageShape {
    let (side, count) = if is_used { (side, count) } else { (1, 1) };
    let one_map = sampled_target(FORMAT, UVec2::splat(side));
    ImageShape { layers: Some(count), sampling: Sampling::Shadow, ..one_map }
}

/// Shadow maps as the layers of one image, with a view of each to draw into.
struct MapArray {
    layers: Vec<Owned<vk::ImageView>>,
    image: Tracked<Image>,
}

impl MapArray {
    fn fit<'a>(
        slot: &'a mut Option<Self>,
        device: &Arc<Device>,
        name: &'static str,
        shape: ImageShape,
    ) -> Result<&'a Self> {
        slot.take_if(|maps| maps.image.shape != shape);
        match slot {
            Some(maps) => Ok(maps),
            None => {
                let image = Image::new(device, name, shape)?;
                let view = |layer| shape.view(device, name, image.raw(), Some(layer));
                let layers = (0..shape.layers.unwrap_or(1)).map(view).collect::<Result<_>>()?;
                Ok(slot.insert(Self { layers, image: image.into() }))
            }
        }
    }

    /// Draws a range of the frame's views into consecutive layers.
    fn draw(
        &self,
        frame: &mut Frame,
        casters: &SurfacePass,
        views: Range<u32>,
        with_units: bool,
    ) -> Result<()> {
        if !views.is_empty() {
            // One barrier serves all layers, so that the GPU can draw them side by side.
            frame.commands.prepare([(self.image.tracker(), Access::DEPTH_TARGET)]);
        }
        for (view, layer) in views.zip(&self.layers) {
            let depth = Attachment::of_view(layer.raw, None, Load::Clear);
            frame.render(Attachments::new(self.image.shape.size, &[], Some(depth)), |frame| {
                casters.draw_objects(frame, view, Phase::Early, false)?;
                if with_units {
                    casters.draw_units(frame, view, Phase::Early, false)?;
                }
                Ok(())
            })?;
        }
        Ok(())
    }
}
