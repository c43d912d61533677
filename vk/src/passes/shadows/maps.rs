//! Draws the shadow maps of the main light's cascades and of local lights.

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
use crate::passes::records::{CASCADES, FIRST_FACE_VIEW, FIRST_KEPT, WITH_LOCAL_SHADOWS};
use crate::passes::resources::{PassImage, sampled_target};
use crate::passes::technique::Stage;

/// Sixteen bits are enough: a cascade is as deep as it is wide, so one step of depth is a small
/// fraction of a texel.
const FORMAT: Format = Format::D16_UNORM;

#[derive(Default)]
pub(crate) struct ShadowMapPass {
    pipelines: Pipelines,
    cascades: Option<MapArray>,
    faces: Option<MapArray>,
    /// The world's shadows in the cascades that can be kept, without those of what moves.
    world_shadows: PassImage,
    /// Whether the last frame drew units or dynamic objects on top of those.
    had_moving: bool,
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
        let mut cascades = shape(has_cascades, options.shadow_map_size, CASCADES as u32);
        let keeps = has_cascades && options.keep_far_shadows;
        let mut world_shadows =
            shape(keeps, options.shadow_map_size, (CASCADES - FIRST_KEPT) as u32);
        if keeps {
            cascades.usage |= vk::ImageUsageFlags::TRANSFER_SRC | vk::ImageUsageFlags::TRANSFER_DST;
            world_shadows.usage = cascades.usage;
        }
        let world_shadows =
            self.world_shadows.fit(frame.commands, "world shadows", world_shadows)?;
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
        let with_units =
            constants.crowd.shadows as usize == UNIT_SHADOW_MAPS && geometry.units.is_some();
        let (kept, stored) = (constants.kept_cascades, constants.stored_cascades);
        let layers = |mask: u32| (0..constants.cascade_count).filter(move |it| mask >> it & 1 != 0);
        let far = |cascade: u32| cascade - FIRST_KEPT as u32;
        let with_dynamic = constants.dynamic_lists > 0;
        if std::mem::replace(&mut self.had_moving, with_units || with_dynamic) && kept != 0 {
            let pairs = layers(kept).map(|layer| [far(layer), layer]);
            frame.commands.copy_layers(world_shadows, &cascades.image, pairs);
        }
        let maps = layers(!0).map(|layer| {
            let [is_kept, is_stored] = [kept, stored].map(|mask| mask >> layer & 1 != 0);
            let dynamic = with_dynamic && !is_stored && layer >= FIRST_KEPT as u32;
            Map {
                layer,
                view: 1 + layer,
                objects: !is_kept,
                dynamic,
                units: with_units && !is_stored,
            }
        });
        cascades.draw(frame, &casters, maps)?;
        if stored != 0 {
            let pairs = layers(stored).map(|layer| [layer, far(layer)]);
            frame.commands.copy_layers(&cascades.image, world_shadows, pairs);
            let (dynamic, units) = (with_dynamic, with_units);
            let moving = |layer| Map { layer, view: 1 + layer, objects: false, dynamic, units };
            cascades.draw(frame, &casters, layers(stored).map(moving))?;
        }
        let face = |(layer, view)| Map { layer, view, objects: true, dynamic: false, units: true };
        faces.draw(
            frame,
            &casters,
            (0..).zip(FIRST_FACE_VIEW as u32..constants.view_count).map(face),
        )?;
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

/// What is drawn into one layer. A map that gets no objects keeps what it has.
#[derive(Clone, Copy)]
struct Map {
    layer: u32,
    view: u32,
    objects: bool,
    /// Whether there is a draw list of dynamic objects alone. Otherwise they are among the objects.
    dynamic: bool,
    units: bool,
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

    fn draw(
        &self,
        frame: &mut Frame,
        casters: &SurfacePass,
        maps: impl Iterator<Item = Map> + Clone,
    ) -> Result<()> {
        let (keeps, drawn) = (
            maps.clone().any(|it| !it.objects),
            maps.filter(|it| it.objects || it.dynamic || it.units),
        );
        if drawn.clone().next().is_some() {
            // One barrier serves all layers, so that the GPU can draw them side by side.
            frame.commands.prepare([(self.image.tracker(), Access::DEPTH_TARGET.keeping(keeps))]);
        }
        for Map { layer, view, objects, dynamic, units } in drawn {
            let load = if objects { Load::Clear } else { Load::Keep };
            let depth = Attachment::of_view(self.layers[layer as usize].raw, None, load);
            frame.render(Attachments::new(self.image.shape.size, &[], Some(depth)), |frame| {
                if objects {
                    casters.draw_objects(frame, view, Phase::Early, false)?;
                }
                if dynamic {
                    casters.draw_objects(frame, view, Phase::Late, false)?;
                }
                if units {
                    casters.draw_units(frame, view, Phase::Early, false)?;
                }
                Ok(())
            })?;
        }
        Ok(())
    }
}
