//! The constants of a frame and its totals, which every shader may use.

use crate::gpu::shared::shared_with_shaders;
use crate::scene::records::{CrowdRecord, HARMONICS};

shared_with_shaders! {
    /// The main light's shadow maps.
    const CASCADES = 4;
    /// The views are the camera's, the cascades', then the *faces*: the shadow maps of local lights.
    const FIRST_FACE_VIEW = 1 + CASCADES;
    const MAX_FACES = 64;
    /// The planes that bound a view.
    const VIEW_PLANES = 6;
    /// The invocations in a workgroup of a compute shader that has one for each item of an array.
    const GROUP_SIZE = 64;
    /// The features that a pipeline is specialised for. The first six and the last two follow from the frame.
    const WITH_CLUSTERS = 1;
    const WITH_EVERY_LIGHT = 2;
    const WITH_COOKIES = 4;
    const WITH_LOCAL_SHADOWS = 8;
    const WITH_PROBES = 16;
    const WITH_RANKS = 32;
    const WITH_PIXEL_LIGHTS = 64;
    const WITH_LIGHTMAP = 128;
    const WITH_RECEIVING = 256;
    const WITH_HARMONICS = 512;
    const WITH_PICKING = 1024;
    const WITH_OCCLUSION = 2048;
    const WITH_LEVELS = 4096;

    /// A view that things are culled for and drawn from. World space has the camera at its origin.
    struct ViewRecord {
        clip_from_world: mat4,
        /// A point is inside where `dot(plane.xyz, point) + plane.w >= 0`.
        planes: vec4[VIEW_PLANES],
        /// Of a shadow view: what its light shines on.
        layers: uint,
    }

    /// A light. 116 bytes.
    struct LightRecord {
        /// The centre and the radius of a ball around all that it lights.
        sphere: vec4,
        position: vec3,
        inverse_range_squared: float,
        color: vec3,
        layers: uint,
        direction: vec3,
        kind: uint,
        /// The scale and the offset that take the cosine to its axis from 0 to 1 across its edge.
        cone: vec2,
        importance: uint,
        right: vec3,
        /// The width beneath the height, in texels. Zero without a cookie.
        cookie_size: uint,
        cookie_layer: uint,
        /// Tiles in a metre, or for a spot the cotangent of its outer angle.
        cookie_scale: float,
        shadow_view: uint,
        /// 0, 1 or 6.
        shadow_faces: uint,
        /// The side of a shadow texel, a metre away.
        shadow_texel: float,
        shadow_strength: float,
    }

    /// What is the same for all of a frame's additional and ambient light.
    struct LightsRecord {
        count: uint,
        /// Of the first tier of ranked lights, beside the main light's.
        pixel_places: uint,
        /// Zero in the vertex-lit path.
        has_tiers: uint,
        all_clustered: uint,
        /// Of the clusters, across and down.
        tiles: uint[2],
        /// Slice `i` begins at a depth of `nearest + (2^(i / slices_per_octave) - 1) * slice_unit`.
        nearest: float,
        slice_unit: float,
        slices_per_octave: float,
        sky: vec3[HARMONICS],
        first_probe: vec3,
        probes_per_metre: vec3,
    }

    /// What is the same throughout a frame.
    struct FrameRecord {
        /// Of the camera.
        world_from_clip: mat4,
        viewport: uint[2],
        /// The depth from the camera at which each cascade ends.
        cascade_ends: vec4,
        /// The depth from which each cascade fades into the next.
        cascade_fades: vec4,
        /// The side of each cascade's texels, in metres.
        cascade_texels: vec4,
        /// 0 without the main light's shadows.
        cascade_count: uint,
        /// The brightest directional light, which is black if there is none.
        main: LightRecord,
        to_main: vec3,
        lights: LightsRecord,
        /// Of the sky.
        to_sun: vec3,
        sun_color: vec3,
        haze_per_metre: float,
        zenith_color: vec3,
        exposure: float,
        horizon_color: vec3,
        /// A LOD is too coarse nearer than its error times this.
        lod_factor: float,
        ground_color: vec3,
        /// An object vanishes farther than its size times this.
        cull_factor: float,
        forward: vec3,
        perspective: uint,
        /// Where detail is chosen from, which is the origin unless selection is frozen.
        detail_eye: vec3,
        /// Zero if that is an orthographic view.
        detail_by_distance: uint,
        /// From the middle of the view to its right edge, a metre ahead.
        to_right_edge: vec3,
        layers: uint,
        /// Likewise, to its bottom edge.
        to_bottom_edge: vec3,
        /// 1 without shadows. With faces, it counts the cascades even if they see nothing.
        view_count: uint,
        span_count: uint,
        /// The instances in all spans.
        item_count: uint,
        /// The slots in all bins.
        slot_count: uint,
        bin_count: uint,
        clip_per_pixel: vec2,
        /// From the eye to a corner of the near plane.
        near_reach: float,
        near: float,
        crowd: CrowdRecord,
        /// Only those that are counted are uploaded.
        views: ViewRecord[FIRST_FACE_VIEW + MAX_FACES],
    }

    /// Vulkan's `VkDrawIndexedIndirectCommand`.
    struct CommandRecord {
        index_count: uint,
        instance_count: uint,
        first_index: uint,
        vertex_offset: uint,
        first_instance: uint,
    }

    /// Totals of a frame, which are read back as statistics.
    struct TotalsRecord {
        visible: uint,
        commands: uint,
        /// In the camera's view: the low word, then the high.
        triangles: uint[2],
        /// In all views, and in the camera's.
        listed_units: uint,
        visible_units: uint,
        /// The count of every draw of units: enough for the longest, and within any device's limit.
        /// Mesa 22.3's software driver gives a draw without a count that of the draw before.
        all_commands: uint,
    }
}

// Every device allows a uniform buffer of 16 KiB.
const _: () = assert!(size_of::<FrameRecord>() <= 16 << 10);
const _: () =
    assert!(size_of::<CommandRecord>() == size_of::<ash::vk::DrawIndexedIndirectCommand>());

impl FrameRecord {
    /// Its bytes, up to the end of the last view that it has.
    pub(crate) fn used_bytes(&self) -> &[u8] {
        let unused = size_of_val(&self.views[self.view_count as usize..]);
        &bytemuck::bytes_of(self)[..size_of::<Self>() - unused]
    }

    /// The number of objects, proxies and units' slots that the GPU culls.
    pub(crate) fn instance_count(&self) -> u64 {
        u64::from(self.item_count) + u64::from(self.crowd.unit_count)
    }

    /// The number of shadow maps of local lights.
    pub(crate) fn face_count(&self) -> u32 {
        self.view_count.saturating_sub(FIRST_FACE_VIEW as u32)
    }
}
