//! What shaders are told about a frame's views and light.

use farfield_core::select::SelectOptions;
use farfield_core::{Camera, Environment, Projection};
use glam::{DVec3, Mat4, Vec3, Vec4};

use super::records::{FrameRecord, ViewRecord};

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
    let clip_from_world = Mat4::from_cols_array(&record.views[0].clip_from_world);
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

/// The view of a camera whose position in the frame's camera-relative space is `eye`.
///
/// Clip space has Y down, and a depth of 1 at the near plane that falls to 0 far away.
pub(crate) fn view(camera: &Camera, eye: Vec3) -> ViewRecord {
    let half_height = half_height(camera);
    let (depth, w) = match camera.projection {
        Projection::Perspective { near, .. } => (Vec4::W * near, Vec4::NEG_Z),
        Projection::Orthographic { near, far, .. } => {
            (Vec4::new(0.0, 0.0, 1.0, far) / (far - near), Vec4::W)
        }
    };
    let (x, y) = (Vec4::X / (half_height * camera.aspect()), Vec4::NEG_Y / half_height);
    let clip_from_view = Mat4::from_cols(x, y, depth, w).transpose();
    let clip_from_world = clip_from_view
        * Mat4::from_quat(camera.orientation.normalize().inverse())
        * Mat4::from_translation(-eye);
    let [x, y, depth, w] = [0, 1, 2, 3].map(|row| clip_from_world.row(row));
    ViewRecord {
        clip_from_world: clip_from_world.to_cols_array(),
        planes: [w + x, w - x, w + y, w - y, w - depth, depth].map(Into::into),
        layers: camera.layers,
    }
}
