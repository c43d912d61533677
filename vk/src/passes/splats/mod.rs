//! Draws units of a few pixels, or of a few shadow texels, without triangles.
//!
//! ```text
//! unit_splat.comp ──► a key for each sample ──► splat_resolve.comp ──► a surface for each pixel
//!                                                                  ──► one draw over the marked tiles
//! ```
//!
//! A far unit is a few [ellipsoids](crate::scene::crowd::splats), its *splats*. Culling writes a
//! 32-bit key into each sample that one covers, and the greatest wins. For the camera, the key has a
//! coarse depth, the unit and the splat, from which follow the exact depth, the normal and the
//! colour. The fragment shader lights these as a mesh's does, so no lighting path has a special case.
//! For a cascade, the key is the depth.

pub(crate) mod records;

use ash::vk::{CullModeFlags, FrontFace};
use farfield_core::asset::Material;
use farfield_core::{Bounds, Camera, Projection};
use glam::UVec2;
use records::{SMALL_UNIT_TEXELS, SPLAT_PIXELS, SPLAT_TILE, SplatDrawRecord};

use super::frame::Frame;
use super::geometry::SurfacePass;
use super::records::{FIRST_FACE_VIEW, FrameRecord, SplatsRecord, WITH_LEVEL_COLORS, WITH_MOTION};
use super::resources::PassBuffer;
use super::technique::{Lighting, Stage, Technique};
use super::views::half_height;
use crate::error::Result;
use crate::gpu::memory::Buffer;
use crate::gpu::name::Name;
use crate::gpu::pipeline::{Blend, Graphics};
use crate::gpu::pipelines::{Pipeline, Pipelines};
use crate::gpu::resources::{Resource, Resources, find_in};
use crate::gpu::shader::shader;
use crate::gpu::tracking::Tracked;
use crate::options::RenderOptions;
use crate::passes::crowd::records::{UNIT_SHADOW_MAPS, UNIT_SHADOW_MASK};
use crate::scene::Scene;
use crate::scene::variant::Variant;

/// The most memory for the keys of all views. A view that does not fit draws meshes.
const MAX_KEY_BYTES: u32 = 256 << 20;

/// What `splat_resolve.comp` writes for a pixel.
const SURFACE_BYTES: u64 = 16;

/// The most capsules that can be binned beside one for each unit. Any more are drawn as volumes.
const FURTHER_CAPSULES: u32 = 1 << 19;

/// The largest ratio between the farthest depth that keys tell apart and the nearest.
const MAX_DEPTH_RANGE: f64 = 256.0;

/// Decides which of a frame's views take splats, and lays their keys out. The frame's record must
/// have its crowd and its cascades.
pub(crate) fn plan(
    frame: &FrameRecord,
    scene: &Scene,
    camera: &Camera,
    options: &RenderOptions,
    lighting: Lighting,
) -> SplatsRecord {
    let (crowd, units) = (&scene.gpu_crowd, frame.crowd.unit_count);
    let Some(characters) = crowd.drawn_characters().filter(|_| options.unit_splats) else {
        return SplatsRecord::default();
    };
    let bits = |count: u32| count.next_power_of_two().ilog2();
    let slot_shift = bits(characters.most_splats);
    let mut record = SplatsRecord {
        samples: if options.msaa { 4 } else { 1 },
        map_side: options.shadow_map_size,
        pixels_per_metre: camera.viewport.y as f32 / (2.0 * half_height(camera)),
        slot_shift,
        depth_shift: slot_shift + bits(units),
        ..SplatsRecord::default()
    };
    let farthest = set_depth_codes(&mut record, crowd.bounds, camera);
    if frame.crowd.shadows as usize == UNIT_SHADOW_MASK {
        record.capsules =
            units + FURTHER_CAPSULES.min(units * (characters.most_capsules.max(1) - 1));
    }

    let limit = scene.store.device.adapter.limits.max_storage_buffer_range.min(MAX_KEY_BYTES);
    // The farthest cascades gain most.
    for view in [0].into_iter().chain((1..FIRST_FACE_VIEW).rev()) {
        let longest = match view.checked_sub(1) {
            None if frame.perspective == 0 => SPLAT_PIXELS as f32 / record.pixels_per_metre,
            None => SPLAT_PIXELS as f32 * farthest / record.pixels_per_metre,
            // A cascade that shades nothing has planes with no normal.
            Some(_) if frame.views[view].planes[0][..3] == [0.0; 3] => 0.0,
            Some(_) if frame.crowd.shadows as usize != UNIT_SHADOW_MAPS => 0.0,
            Some(cascade) => SMALL_UNIT_TEXELS as f32 * frame.cascade_texels[cascade],
        };
        let size = view_size(view as u32, camera, options);
        let copies = u32::from(lighting.has(WITH_MOTION));
        let each = if view == 0 { record.samples + copies } else { 1 };
        let keys = u64::from(record.keys) + size.as_u64vec2().element_product() * u64::from(each);
        let surfaces =
            if view == 0 { SURFACE_BYTES * size.as_u64vec2().element_product() } else { 0 };
        if crowd.least_splat_metres < longest && surfaces.max(4 * keys) <= limit.into() {
            (record.first_keys[view], record.first_tiles[view]) = (record.keys, record.tiles);
            (record.keys, record.tiles) =
                (keys as u32, record.tiles + tiles_of(size).element_product());
            record.views |= 1 << view;
        }
    }
    record
}

/// Spreads the depth codes over the crowd's bounds, and returns their farthest depth.
fn set_depth_codes(record: &mut SplatsRecord, bounds: Bounds, camera: &Camera) -> f32 {
    let forward = camera.forward().as_dvec3();
    let (middle, reach) =
        ((bounds.centre() - camera.eye).dot(forward), bounds.size().dot(forward.abs()) / 2.0);
    let farthest = middle + reach;
    let (nearest, unit) = match camera.projection {
        Projection::Perspective { .. } => {
            let nearest = (middle - reach).max(farthest / MAX_DEPTH_RANGE);
            (nearest, nearest)
        }
        Projection::Orthographic { .. } => (middle - reach, 2.0 * reach),
    };
    let octaves = (1.0 + (farthest - nearest) / unit).log2();
    let codes = f64::from((u32::MAX >> record.depth_shift).min(1 << 22));
    (record.nearest, record.depth_unit) = (nearest as f32, unit as f32);
    record.codes_per_octave = (codes / octaves) as f32;
    farthest as f32
}

fn view_size(view: u32, camera: &Camera, options: &RenderOptions) -> UVec2 {
    if view == 0 { camera.viewport } else { UVec2::splat(options.shadow_map_size) }
}

/// The tiles across and down a view.
fn tiles_of(size: UVec2) -> UVec2 {
    size.map(|side| side.div_ceil(SPLAT_TILE as u32))
}

#[derive(Default)]
pub(crate) struct SplatBuffers {
    pipelines: Pipelines,
    keys: PassBuffer,
    surfaces: PassBuffer,
    tiles: PassBuffer,
}

/// The keys of all views, a mark for each tile that has any, and the camera's surfaces.
pub(crate) struct Splats<'a> {
    pipelines: &'a Pipelines,
    keys: &'a Tracked<Buffer>,
    surfaces: &'a Tracked<Buffer>,
    tiles: &'a Tracked<Buffer>,
}

impl SplatBuffers {
    pub(crate) fn clear(&mut self, frame: &mut Frame) -> Result<Splats<'_>> {
        let SplatsRecord { keys, tiles, views, .. } = frame.constants.splats;
        let pixels = frame.camera.viewport.as_u64vec2().element_product() * u64::from(views & 1);
        Ok(Splats {
            pipelines: &self.pipelines,
            surfaces: self.surfaces.fit::<u8>(
                frame.commands,
                "SplatSurfaces",
                SURFACE_BYTES * pixels,
            )?,
            keys: frame.zeroed::<u32>(&mut self.keys, "Splats", keys.into())?,
            tiles: frame.zeroed::<u32>(&mut self.tiles, "SplatTiles", tiles.into())?,
        })
    }
}

impl Splats<'_> {
    /// Turns the camera's keys into surfaces, once all units have been splatted.
    pub(crate) fn resolve(&self, frame: &mut Frame) -> Result<()> {
        if !frame.options.unit_splats {
            return Ok(());
        }
        let of_frame = frame.lighting.features & (WITH_LEVEL_COLORS | WITH_MOTION);
        let features = [(frame.scene.gpu_crowd.features() | of_frame) as u32];
        let resolve =
            self.pipelines.compute(frame.device, shader!("splat_resolve.comp"), &features)?;
        if frame.constants.splats.views & 1 == 0 {
            return Ok(());
        }
        frame.dispatch(resolve, tiles_of(frame.camera.viewport), &[self])
    }

    /// Draws a view's splats, if it has any, within the rendering of a pass.
    pub(crate) fn draw(&self, frame: &mut Frame, pass: &SurfacePass, view: u32) -> Result<()> {
        if frame.constants.splats.views.unbounded_shr(view) & 1 == 0 {
            return Ok(());
        }
        let Some(pipeline) = Self::pipeline(frame, pass)? else { return Ok(()) };
        frame.commands.bind_graphics(pipeline, CullModeFlags::NONE, FrontFace::COUNTER_CLOCKWISE);
        frame.bind_resources(pipeline, &[self, pass.geometry, &pass.resources])?;
        frame.commands.push(pipeline, &SplatDrawRecord { view });
        let tiles = tiles_of(view_size(view, frame.camera, frame.options));
        frame.commands.draw(6 * tiles.element_product());
        Ok(())
    }

    /// `None` if the pass draws no splats. They go wherever a default material does.
    pub(crate) fn pipeline<'a>(
        frame: &Frame,
        pass: &SurfacePass<'a>,
    ) -> Result<Option<Pipeline<'a>>> {
        let SurfacePass { stage, colors, depth, samples, pipelines, .. } = *pass;
        let fragment = match stage {
            Stage::Shadow => shader!("splat_shadow.frag"),
            Stage::GBuffer => shader!("splat_gbuffer.frag"),
            Stage::Normals => shader!("splat_normals.frag"),
            Stage::Materials => shader!("splat_materials.frag"),
            Stage::Forward => shader!("splat_forward.frag"),
            Stage::Surfaces => shader!("splat_surface_normals.frag"),
            Stage::Motion => shader!("splat_motion.frag"),
            // Units near a picked pixel are drawn as meshes.
            Stage::Pick => return Ok(None),
        };
        let technique = frame.lighting.technique(&Variant::of(&Material::<()>::default()), stage);
        let Some(Technique { tier, features, .. }) = technique else { return Ok(None) };
        let features = features | pass.geometry.game.features(stage);
        let of_crowd = if stage == Stage::Motion { frame.scene.gpu_crowd.features() } else { 0 };
        let constants = &[(features | of_crowd) as u32, 0, 0, 0, tier as u32];
        let (vertex, fragment, blend) =
            (shader!("splat_tiles.vert"), Some(fragment), Blend::Replace);
        let graphics = Graphics { vertex, fragment, constants, colors, depth, blend, samples };
        pipelines.graphics(frame.device, graphics).map(Some)
    }
}

impl Resources for Splats<'_> {
    fn find(&self, name: Name) -> Option<Resource<'_>> {
        find_in(&[self.keys, self.surfaces, self.tiles], name)
    }
}
