//! Shares the budget of shadow maps among spot and point lights, and gives each map its view.

use farfield_core::{Bounds, Camera, Projection};
use glam::{DVec3, UVec2, Vec3, Vec4, Vec4Swizzles};

use crate::options::RenderOptions;
use crate::passes::lights::{FrameLights, ShadowCaster};
use crate::passes::records::{FIRST_FACE_VIEW, FrameRecord, LightRecord, VIEW_PLANES};
use crate::passes::views;

/// A spot light wider than this angle from its axis needs six shadow maps, as a point light does.
const WIDEST_SPOT: f32 = 70.0 * std::f32::consts::PI / 180.0;

/// Filtering and the normal offset reach this many texels beyond what a map must cover.
const MARGIN_TEXELS: f32 = 3.0;

/// A shadow map's near plane, as a fraction of its light's range. Nothing nearer is shadowed. With
/// a smaller fraction, 16 bits of depth would be too coarse at the far end.
const NEAR_SHARE: f32 = 1.0 / 64.0;

/// A light's shadows fade out as its size on screen comes within this fraction of the largest light
/// that got no shadow map.
const FADE: f32 = 0.1;

/// The directions of a cube's faces, in the order of `cube_face` in `lights.glsl`.
const CUBE: [Vec3; 6] = [Vec3::X, Vec3::NEG_X, Vec3::Y, Vec3::NEG_Y, Vec3::Z, Vec3::NEG_Z];

/// The result of assigning shadow maps to spot and point lights.
#[derive(Default)]
pub(crate) struct LocalShadows {
    /// The number of lights that got shadow maps.
    pub(crate) lights: u32,
    /// The planes around everything that can cast a shadow from those lights.
    pub(crate) casters: Option<[Vec4; VIEW_PLANES]>,
}

/// Gives shadow maps to the lights that are largest on screen, and adds their views to a frame.
pub(crate) fn assign(
    lights: &mut FrameLights,
    frame: &mut FrameRecord,
    options: &RenderOptions,
) -> LocalShadows {
    let FrameLights { records, shadow_casters, .. } = lights;
    let is_seen = |sphere: Vec4| {
        let mut planes = frame.views[0].planes.into_iter().map(Vec4::from);
        planes.all(|it| it.dot(sphere.with_w(1.0)) + sphere.w * it.xyz().length() >= 0.0)
    };
    let faces_of = |angle: f32| if angle > WIDEST_SPOT { 6 } else { 1 };
    shadow_casters.retain(|&ShadowCaster { index, angle }| {
        is_seen(records[index].sphere.into()) && faces_of(angle) <= options.local_shadow_maps
    });
    // The light with the lowest remoteness is the largest on screen.
    let remoteness =
        |light: &LightRecord| 1.0 + Vec4::from(light.sphere).xyz().length() / light.sphere[3];
    shadow_casters.sort_unstable_by(|a, b| {
        remoteness(&records[a.index])
            .total_cmp(&remoteness(&records[b.index]))
            .then(a.index.cmp(&b.index))
    });
    let mut asked = 0;
    let served = shadow_casters.iter().take_while(|caster| {
        asked += faces_of(caster.angle);
        asked <= options.local_shadow_maps
    });
    let (served, refused) = shadow_casters.split_at(served.count());
    let best_refused = refused.first().map_or(f32::INFINITY, |it| remoteness(&records[it.index]));

    let mut bounds = Bounds::EMPTY;
    for &ShadowCaster { index, angle } in served {
        let light = &mut records[index];
        light.shadow_strength = ((1.0 - remoteness(light) / best_refused) / FADE).min(1.0);
        add_views(light, angle, frame, options.local_shadow_size as f32);
        let (centre, radius) = (Vec4::from(light.sphere).xyz(), light.sphere[3]);
        let corners = [centre - radius, centre + radius, light.position.into()];
        bounds = bounds.union(Bounds::around(corners.map(Vec3::as_dvec3)));
    }
    let side = |normal: Vec3| {
        let corner = if normal.max_element() > 0.0 { bounds.min } else { bounds.max };
        normal.extend(-normal.dot(corner.as_vec3()))
    };
    LocalShadows { lights: served.len() as u32, casters: bounds.is_valid().then(|| CUBE.map(side)) }
}

fn add_views(light: &mut LightRecord, angle: f32, frame: &mut FrameRecord, side: f32) {
    let (directions, slope) = match angle > WIDEST_SPOT {
        true => (&CUBE[..], 1.0),
        false => (&[light.direction.into()][..], angle.tan()),
    };
    let slope = slope * side / (side - 2.0 * MARGIN_TEXELS);
    let (position, range) =
        (Vec3::from(light.position), light.inverse_range_squared.sqrt().recip());
    frame.view_count = frame.view_count.max(FIRST_FACE_VIEW as u32);
    (light.shadow_view, light.shadow_faces) = (frame.view_count, directions.len() as u32);
    light.shadow_texel = 2.0 * slope / side;
    for direction in directions {
        let mut camera = Camera::looking_at(DVec3::ZERO, direction.as_dvec3(), UVec2::ONE);
        camera.projection =
            Projection::Perspective { fov_y: 2.0 * slope.atan(), near: range * NEAR_SHARE };
        camera.layers = light.layers;
        let mut view = views::view(&camera, position);
        // Cull from the light's own position to its range. An object in front of the near plane
        // still casts a shadow, and one beyond the range need not.
        let ahead = direction.extend(-direction.dot(position));
        view.planes[4..].copy_from_slice(&[ahead.into(), (Vec4::W * range - ahead).into()]);
        frame.views[frame.view_count as usize] = view;
        frame.view_count += 1;
    }
}
