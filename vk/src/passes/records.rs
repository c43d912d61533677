//! The constants of a frame and its totals, which every shader may use.

use crate::gpu::shared::shared_with_shaders;
use crate::scene::dynamic::records::DynamicRecord;
use crate::scene::records::{CrowdRecord, HARMONICS, MarksRecord};

shared_with_shaders! {
    /// The number of the main light's shadow maps.
    const CASCADES = 4;
    /// The first cascade that can be kept.
    const FIRST_KEPT = 2;
    /// A frame's views are the camera, then the cascades, and then the *faces*, which are the
    /// shadow maps of local lights. This is the index of the first face.
    const FIRST_FACE_VIEW = 1 + CASCADES;
    const MAX_FACES = 64;
    /// The number of planes that bound a view.
    const VIEW_PLANES = 6;
    /// The workgroup size of the compute shaders that have one invocation for each element of an
    /// array.
    const GROUP_SIZE = 64;
    /// The `WITH_` bits are the features that a pipeline is specialised for. `frame/plan.rs` sets
    /// those that depend on the frame, and `technique.rs` those of a material and a pass. The
    /// bits of characters and crowds are in `scene/records.rs`.
    const WITH_CLUSTERS = 1;
    const WITH_EVERY_LIGHT = 2;
    const WITH_COOKIES = 4;
    const WITH_LOCAL_SHADOWS = 8;
    const WITH_PROBES = 16;
    const WITH_RANKS = 32;
    const WITH_PIXEL_LIGHTS = 64;
    const WITH_LIGHTMAP = 128;
    const WITH_RECEIVE_SHADOWS = 256;
    const WITH_HARMONICS = 512;
    const WITH_PICKING = 1024;
    const WITH_OCCLUSION = 2048;
    const WITH_LEVEL_COLORS = 4096;
    const WITH_CROSS_FADES = 8192;
    const WITH_DITHER = 16384;
    const WITH_SPLATS = 1 << 15;
    const WITH_CAPSULE_BINS = 1 << 16;
    const WITH_SURFACE_FACTORS = 1 << 27;
    /// For a frame, that it makes motion vectors. For a pipeline, that it is part of making them.
    const WITH_MOTION = 1 << 28;
    const WITH_DECALS = 1 << 29;
    const WITH_FOG = 1 << 30;
    /// The number of dither thresholds. A *dither range* has the first threshold at which a surface
    /// is drawn in its low 16 bits, and the end of those thresholds in its high 16 bits.
    const DITHER_LEVELS = 256;
    /// The dither range of a surface that is not fading.
    const UNDITHERED = DITHER_LEVELS << 16;

    /// A view that things are culled for and drawn from. World space has the camera at its origin.
    struct ViewRecord {
        clip_from_world: mat4,
        /// A point is inside where `dot(plane.xyz, point) + plane.w >= 0`.
        planes: vec4[VIEW_PLANES],
        /// For a shadow view, the layers that its light shines on.
        layers: uint,
    }

    /// A light. 116 bytes.
    struct LightRecord {
        /// The centre and the radius of a sphere around everything that the light reaches.
        sphere: vec4,
        position: vec3,
        inverse_range_squared: float,
        color: vec3,
        layers: uint,
        direction: vec3,
        /// `DIRECTIONAL`, `POINT` or `SPOT`.
        kind: uint,
        /// A scale and an offset that map the cosine of the angle to a spot's axis to 0 at its
        /// outer angle and 1 at its inner angle.
        cone: vec2,
        importance: uint,
        /// The light's local X axis, which orients its cookie.
        right: vec3,
        /// The cookie's width in the low 16 bits and its height in the high 16 bits, in texels.
        /// Zero without a cookie.
        cookie_size: uint,
        /// The image layer of the first face of the cookie.
        cookie_layer: uint,
        /// For a directional light, the cookie's repeats per metre. For a spot light, the cotangent
        /// of its outer angle.
        cookie_scale: float,
        /// The index in `FrameRecord::views` of the light's first shadow map.
        shadow_view: uint,
        /// The number of the light's shadow maps: 0, 1 or 6.
        shadow_faces: uint,
        /// The side of a shadow texel at one metre from the light, in metres.
        shadow_texel: float,
        /// From 0 to 1. It fades the shadow out as the light is about to lose its shadow maps.
        shadow_strength: float,
    }

    /// The constants of a frame's ambient light and of all its lights except the main one.
    struct LightsRecord {
        count: uint,
        /// The most ranked lights in the per-pixel tier, not counting the main light.
        pixel_light_slots: uint,
        /// Whether ranked lights are split into tiers. It is zero in the vertex-lit path.
        has_tiers: uint,
        /// Whether every surface that can takes its lights from the clusters.
        all_clustered: uint,
        /// Whether an object that is larger than a light's reach may take its lights from them.
        large_clustered: uint,
        /// The number of cluster tiles across and down the screen.
        tiles: uint[2],
        /// Slice `i` begins at a depth of `nearest + (2^(i / slices_per_octave) - 1) * slice_unit`.
        nearest: float,
        slice_unit: float,
        slices_per_octave: float,
        /// The sky's ambient light, as spherical harmonics.
        sky: vec3[HARMONICS],
        /// The position of the probe grid's first probe.
        first_probe: vec3,
        probes_per_metre: vec3,
    }

    /// Where a frame's splats go: see `splats/mod.rs`.
    struct SplatsRecord {
        /// A bit for the camera, and for each cascade, if it takes splats.
        views: uint,
        /// For each of those views, the index of its first key and of its first tile.
        first_keys: uint[FIRST_FACE_VIEW],
        first_tiles: uint[FIRST_FACE_VIEW],
        /// The number of keys and of tiles in all views.
        keys: uint,
        tiles: uint,
        /// The camera's samples in a pixel.
        samples: uint,
        /// The side of a cascade, in texels.
        map_side: uint,
        /// The camera's pixels in a metre, at a depth of one metre.
        pixels_per_metre: float,
        /// A camera's key has a splat's index in its lowest bits, the unit's slot from `slot_shift`
        /// on, and a code for the depth from `depth_shift` on.
        slot_shift: uint,
        depth_shift: uint,
        /// The code falls by `codes_per_octave` whenever `depth - nearest + depth_unit` doubles.
        nearest: float,
        depth_unit: float,
        codes_per_octave: float,
        /// The number of capsules that the bins have room for. It is zero if none are binned.
        capsules: uint,
    }

    /// What a game's own shaders are told about a frame.
    struct GameRecord {
        /// The camera's position, relative to the origin of those shaders.
        eye: vec3,
        time: float,
        /// The time in the renderer's last frame.
        last_time: float,
        /// The farthest that they move a vertex, in metres.
        reach: float,
    }

    /// The constants of a frame, which shaders know as `frame`.
    struct FrameRecord {
        /// The inverse of the camera's `clip_from_world`.
        world_from_clip: mat4,
        viewport: uint[2],
        /// The depth from the camera at which each cascade ends.
        cascade_ends: vec4,
        /// The depth from which each cascade fades into the next.
        cascade_fades: vec4,
        /// The side of each cascade's texels, in metres.
        cascade_texels: vec4,
        /// The number of cascades, which is 0 if the main light casts no shadows.
        cascade_count: uint,
        /// The brightest directional light, which is black if there is none.
        main: LightRecord,
        /// The direction to the main light.
        to_main: vec3,
        lights: LightsRecord,
        /// The direction to the sun that is drawn in the sky, which need not be the main light.
        to_sun: vec3,
        sun_color: vec3,
        haze_per_metre: float,
        zenith_color: vec3,
        exposure: float,
        horizon_color: vec3,
        /// A LOD is too coarse at distances less than its error times this factor.
        lod_factor: float,
        ground_color: vec3,
        /// An object is culled at distances greater than its size times this factor.
        cull_factor: float,
        forward: vec3,
        /// Zero if the camera is orthographic.
        perspective: uint,
        /// The position from which detail is chosen. It is the origin unless selection is frozen.
        detail_eye: vec3,
        /// Whether detail depends on distance. It is zero if the selecting camera is orthographic.
        detail_by_distance: uint,
        /// The vector from the middle of the view to its right edge, one metre ahead.
        to_right_edge: vec3,
        layers: uint,
        /// The vector from the middle of the view to its bottom edge, one metre ahead.
        to_bottom_edge: vec3,
        /// The number of views, which is 1 without shadows. If there are faces, the count includes
        /// the cascades even when those are unused.
        view_count: uint,
        span_count: uint,
        /// The number of objects and proxies in all spans.
        cut_instance_count: uint,
        /// The number of slots in all bins.
        slot_count: uint,
        bin_count: uint,
        /// The share of a cross-fade that has passed since the last frame. With 1, nothing fades.
        fade_step: float,
        /// The number of sets of draws in each view: one for what is not fading and, in a frame in
        /// which anything may fade, a second for what is.
        draw_sets: uint,
        /// The size of a pixel in clip space, which is 2 divided by the viewport.
        clip_per_pixel: vec2,
        /// How far the picture is shifted, in clip space. The camera's matrices include it.
        jitter: vec2,
        /// What is added to each pixel's rank in the dither pattern.
        dither_shift: uint,
        /// What is added to the mipmap level of materials' textures.
        mip_bias: float,
        /// The distance from the eye to a corner of the near plane.
        near_corner_distance: float,
        near: float,
        /// A bit for each cascade that keeps the world's shadows of an earlier frame.
        kept_cascades: uint,
        /// A bit for each cascade whose world's shadows are drawn, and stored for later frames.
        stored_cascades: uint,
        /// The number of cascades, from `FIRST_KEPT` on, with a draw list for dynamic objects alone.
        dynamic_lists: uint,
        /// The least and the greatest corner around the pixels that the frame picks, or zeros.
        picked_pixels: vec4,
        /// Whether a pick looks through some layers, so that what they occlude must be drawn.
        picks_through: uint,
        marks: MarksRecord,
        crowd: CrowdRecord,
        dynamic: DynamicRecord,
        splats: SplatsRecord,
        game: GameRecord,
        /// Only the first `view_count` views are uploaded.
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
        /// The number of entries in the visible list of objects, for all views.
        visible: uint,
        /// The number of indirect commands that draw anything.
        commands: uint,
        /// The number of triangles in the camera's view, as a low word and a high word.
        triangles: uint[2],
        /// The number of entries in the visible list of units, for all views.
        listed_units: uint,
        /// The number of units in the camera's view, for each set of draws. A fading unit counts
        /// twice.
        visible_units: uint[2],
        /// The number of units that were splatted for the camera, which those do not count.
        splatted_units: uint,
        /// The draw count that every indirect draw of units uses. It covers the longest draw, and
        /// is within any device's limit. The draws need a count because Mesa 22.3's software driver
        /// gives a draw without one the count of the draw before.
        all_commands: uint,
    }
}

// Every device allows a uniform buffer of 16 KiB.
const _: () = assert!(size_of::<FrameRecord>() <= 16 << 10);
const _: () =
    assert!(size_of::<CommandRecord>() == size_of::<ash::vk::DrawIndexedIndirectCommand>());

impl FrameRecord {
    /// Zeroes all but the views of faces, which are most of it and are written before they are used.
    pub(crate) fn clear(&mut self) {
        let faces = size_of_val(&self.views[FIRST_FACE_VIEW..]);
        bytemuck::bytes_of_mut(self)[..size_of::<Self>() - faces].fill(0);
    }

    /// The record's bytes, up to the end of the last view that is in use.
    pub(crate) fn used_bytes(&self) -> &[u8] {
        let unused = size_of_val(&self.views[self.view_count as usize..]);
        &bytemuck::bytes_of(self)[..size_of::<Self>() - unused]
    }

    /// The number of objects, proxies and unit slots that the GPU culls.
    pub(crate) fn instance_count(&self) -> u64 {
        u64::from(self.cut_instance_count) + u64::from(self.crowd.unit_count)
    }

    /// The number of shadow maps of local lights.
    pub(crate) fn face_count(&self) -> u32 {
        self.view_count.saturating_sub(FIRST_FACE_VIEW as u32)
    }
}
