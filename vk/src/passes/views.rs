//! What shaders are told about a frame's views and light.

use farfield_core::select::SelectOptions;
use farfield_core::{Camera, Environment, Projection};
use glam::{DVec3, Mat4, Vec2, Vec3, Vec4};

use super::records::{DITHER_LEVELS, FrameRecord, ViewRecord};

/// Starts the frame's record afresh, without its detail, its lights, its shadows and the counts of what there is
/// to cull.
pub(crate) fn begin_record(record: &mut FrameRecord, camera: &Camera, environment: &Environment) {
    let (half_height, near) = match camera.projection {
        Projection::Perspective { fov_y, near } => ((fov_y / 2.0).tan(), near),
        Projection::Orthographic { near, .. } => (0.0, near),
    };
    record.clear();
    record.to_sun = environment.to_sun.normalize().into();
    record.sun_color = environment.sun_color.into();
    record.zenith_color = environment.zenith_color.into();
    record.horizon_color = environment.horizon_color.into();
    record.ground_color = environment.ground_color.into();
    record.haze_per_metre = environment.haze_per_metre;
    // Shaders need not handle infinities.
    record.exposure = environment.exposure.clamp(1e-20, 1e20);
    record.perspective = matches!(camera.projection, Projection::Perspective { .. }).into();
    record.forward = camera.forward().normalize().into();
    record.to_right_edge = (camera.orientation * Vec3::X * half_height * camera.aspect()).into();
    record.to_bottom_edge = (camera.orientation * Vec3::NEG_Y * half_height).into();
    record.layers = camera.layers;
    record.clip_per_pixel = (2.0 / camera.viewport.as_vec2()).into();
    record.near_corner_distance =
        near * Vec3::new(half_height * camera.aspect(), half_height, 1.0).length();
    record.near = near;
    record.viewport = camera.viewport.into();
    record.view_count = 1;
    record.views[0] = view(camera, Vec3::ZERO);
    set_projection(record, clip_from_world(camera, Vec3::ZERO));
}

/// Shifts the picture of the frame with this number by some pixels, and gives it a dither pattern of
/// its own. The view's planes stay, since no sample moves out of its pixel.
pub(crate) fn add_jitter(record: &mut FrameRecord, camera: &Camera, pixels: Vec2, number: u64) {
    /// About the golden ratio of a pattern's thresholds, so that the frames of any short run are
    /// spread evenly over them.
    const DITHER_STEP: u64 = 39;
    record.jitter = (2.0 * pixels / camera.viewport.as_vec2()).into();
    record.dither_shift = (number * DITHER_STEP % (DITHER_LEVELS as u64 / 4)) as u32;
    set_projection(record, clip_shift(camera, pixels) * clip_from_world(camera, Vec3::ZERO));
}

/// The transform of clip space that shifts a camera's picture by some pixels.
pub(crate) fn clip_shift(camera: &Camera, pixels: Vec2) -> Mat4 {
    Mat4::from_translation((2.0 * pixels / camera.viewport.as_vec2()).extend(0.0))
}

fn set_projection(record: &mut FrameRecord, clip_from_world: Mat4) {
    record.views[0].clip_from_world = clip_from_world.to_cols_array();
    record.world_from_clip = clip_from_world.as_dmat4().inverse().as_mat4().to_cols_array();
}

/// Sets the camera for which the GPU culls and chooses detail. The frame itself is seen from `eye`,
/// which differs from that camera's position while selection is frozen.
pub(crate) fn add_detail(
    record: &mut FrameRecord,
    camera: &Camera,
    eye: DVec3,
    options: &SelectOptions,
) {
    let (detail, offset) = (options.object_detail(camera), (camera.eye - eye).as_vec3());
    record.lod_factor = detail.lod_factor.min(1e30);
    record.cull_factor = detail.cull_factor.min(1e30);
    (record.detail_eye, record.detail_by_distance) = (offset.into(), detail.by_distance.into());
    record.views[0].planes = view(camera, offset).planes;
}

/// Half the height of a camera's view in metres, at a depth of one metre.
pub(crate) fn half_height(camera: &Camera) -> f32 {
    match camera.projection {
        Projection::Perspective { fov_y, .. } => (fov_y / 2.0).tan(),
        Projection::Orthographic { height, .. } => height / 2.0,
    }
}

/// The projection of a camera whose position in the frame's camera-relative space is `eye`.
///
/// Clip space has Y down, and a depth of 1 at the near plane that falls to 0 far away.
pub(crate) fn clip_from_world(camera: &Camera, eye: Vec3) -> Mat4 {
    let half_height = half_height(camera);
    let (depth, w) = match camera.projection {
        Projection::Perspective { near, .. } => (Vec4::W * near, Vec4::NEG_Z),
        Projection::Orthographic { near, far, .. } => {
            (Vec4::new(0.0, 0.0, 1.0, far) / (far - near), Vec4::W)
        }
    };
    let (x, y) = (Vec4::X / (half_height * camera.aspect()), Vec4::NEG_Y / half_height);
    let clip_from_view = Mat4::from_cols(x, y, depth, w).transpose();
    clip_from_view
        * Mat4::from_quat(camera.orientation.normalize().inverse())
        * Mat4::from_translation(-eye)
}

/// The view of a camera whose position in the frame's camera-relative space is `eye`.
pub(crate) fn view(camera: &Camera, eye: Vec3) -> ViewRecord {
    let clip_from_world = clip_from_world(camera, eye);
    let [x, y, depth, w] = [0, 1, 2, 3].map(|row| clip_from_world.row(row));
    ViewRecord {
        clip_from_world: clip_from_world.to_cols_array(),
        planes: [w + x, w - x, w + y, w - y, w - depth, depth].map(Into::into),
        layers: camera.layers,
    }
}
