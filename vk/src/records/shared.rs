// The limits and records that Rust and the shaders share, in GLSL's types and scalar block layout.
// `vk/shader-compiler` includes this file too. Each `uvec2` is a device address.
shared_with_shaders! {
    /// The main light's shadow maps.
    const CASCADES = 4;
    /// The views are the camera's, the cascades', then the faces: the shadow maps of local lights.
    const FIRST_FACE_VIEW = 1 + CASCADES;
    const MAX_FACES = 24;
    /// Draws are sorted into draw lists: the camera's, the camera's mirrored instances, and one for each
    /// other view.
    const FIRST_SHADOW_LIST = 2;
    /// The planes that bound a view.
    const VIEW_PLANES = 6;
    const MAX_LODS = 8;
    const TEXTURE_SLOTS = 6;
    /// The invocations in a workgroup of each culling pass.
    const CULL_GROUP = 64;
    /// The layer of a texture slot that is empty.
    const NO_LAYER = 0xffff;
    /// The size of a `PartRecord`.
    const PART_BYTES = 80;
    /// How units cast shadows, if at all.
    const UNIT_SHADOW_MAPS = 1;
    const UNIT_SHADOW_MASK = 2;
    /// Of the bone texture, which then fits in the 4,096 texels a side that every device allows.
    const MATRICES_PER_ROW = 1024;
    const BOX_INDICES = 36;
    /// The lights that share one box, which culls them together.
    const CHUNK_LIGHTS = 16;
    /// Of depth, in the light clusters.
    const SLICES = 32;
    /// The most ranked lights of an instance that are computed for each pixel, and for each vertex.
    const PIXEL_LIGHTS = 8;
    const VERTEX_LIGHTS = 4;
    const HARMONICS = 9;
    /// The kinds of light, and their importance beside 0 for automatic.
    const DIRECTIONAL = 0;
    const POINT = 1;
    const SPOT = 2;
    const IMPORTANT = 1;
    const NOT_IMPORTANT = 2;
    /// How often the batches of blended parts are gone through, and the steps of depth by which
    /// the nearest parts are found.
    const BLEND_ROUNDS = 8;
    const BLEND_BUCKETS = 256;
    const NO_BATCH = 0xffffffff;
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
    ---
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

    /// The box around `CHUNK_LIGHTS` lights.
    struct ChunkRecord {
        centre: vec3,
        half_size: vec3,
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

    /// The lights of an instance that the camera sees. Objects' come first, then units'. 108 bytes.
    struct RankRecord {
        /// From the lowest byte: the lights in the first tier, and those in both.
        counts: uint,
        /// Each is an index above a 16-bit weight.
        lights: uint[PIXEL_LIGHTS + VERTEX_LIGHTS],
        /// The rest of the light, as half floats.
        harmonics: uint[14],
    }

    /// What is the same for all of a frame's units.
    struct CrowdRecord {
        origin: vec3,
        /// The slots, free ones included.
        unit_count: uint,
        character_count: uint,
        commands_per_view: uint,
        /// The low bits of the clock, in ticks.
        now: uint,
        /// The share of the simulation's step that is still to go.
        lag: float,
        shadows: uint,
        /// How far beneath a unit's feet its screen-space shadow reaches.
        shadow_drop: float,
    }

    /// What is the same throughout a frame.
    struct FrameRecord {
        /// Of the camera.
        world_from_clip: mat4,
        /// Of the frame that made the depth pyramid, if there is one.
        earlier_clip_from_world: mat4,
        has_pyramid: uint,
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
        /// The most blended parts that are sorted.
        blend_capacity: uint,
        /// The batches of blended objects, after which come those of units.
        object_batches: uint,
        crowd: CrowdRecord,
        /// Only those that are counted are uploaded.
        views: ViewRecord[FIRST_FACE_VIEW + MAX_FACES],
    }

    /// A run of instances that the cut draws: a node's objects, or one proxy. 84 bytes.
    struct SpanRecord {
        /// The rows of the transform from the instance list's origin to the world.
        rows: vec4[3],
        instances: uvec2,
        /// The number of instances in earlier spans.
        first_item: uint,
        /// For a proxy, its mesh, which may be dropped and come back elsewhere. Zero for objects.
        proxy_mesh: uvec2,
        /// A bit for each of the world's first `hidden_count` objects.
        hidden: uvec2,
        hidden_count: uint,
        /// Of its level, in sRGB.
        color: uint,
    }

    /// A placed mesh, in the data pool. 64 bytes.
    struct InstanceRecord {
        /// The rows of the transform from the mesh's space to the list's origin.
        rows: vec4[3],
        mesh: uvec2,
        /// None for an empty proxy.
        layers: uint,
        object: uint,
    }

    /// The start of a mesh in the data pool. 128 bytes.
    ///
    /// ```text
    /// MeshRecord │ PartRecord × parts │ MaterialRecord × materials │ vertices │ UVs │ UVs │ tangents
    /// │ owners' indices │ owners
    /// ```
    struct MeshRecord {
        grid_origin: vec3,
        grid_step: float,
        centre: vec3,
        lod_count: uint,
        half_size: vec3,
        lod_errors: float[MAX_LODS],
        /// Where each LOD's parts start, and the last one's end.
        lod_parts: uint[MAX_LODS + 1],
        parts: uvec2,
        padding: uint[2],
    }

    /// What one indirect command draws. A stream that the mesh lacks has address zero. 80 bytes.
    struct PartRecord {
        vertices: uvec2,
        material: uvec2,
        uvs: uvec2[2],
        tangents: uvec2,
        owner_indices: uvec2,
        owners: uvec2,
        /// In its bin's index page.
        first_index: uint,
        index_count: uint,
        bin: uint,
        /// Its place among the bin's commands.
        slot: uint,
        padding: uint[2],
    }

    /// How a material reads a texture from the page that is bound for the slot. 32 bytes.
    struct TextureRecord {
        /// The columns of the transform of coordinates.
        u_axis: vec2,
        v_axis: vec2,
        offset: vec2,
        layer: uint,
        uv_set: uint,
    }

    /// A metallic-roughness material. 256 bytes.
    struct MaterialRecord {
        base_color: vec4,
        emission: vec3,
        roughness: float,
        metallic: float,
        alpha_cutoff: float,
        normal_scale: float,
        occlusion_strength: float,
        /// The light is a texel's colour, times its alpha to this power, times the scale.
        lightmap_exponent: float,
        lightmap_scale: float,
        padding: uint[2],
        textures: TextureRecord[TEXTURE_SLOTS],
    }

    /// A bin's range of each draw list's slots.
    struct BinRecord {
        first_slot: uint,
        slot_count: uint,
        /// If it is blended, the first of its two batches: one for each of the camera's draw lists.
        batch: uint,
    }

    /// What culling found for one instance of the cut. 76 bytes.
    struct ItemRecord {
        /// The rows of the transform from the mesh's grid to the world.
        rows: vec4[3],
        /// The parts of its LOD.
        parts: uvec2,
        part_count: uint,
        /// A bit for each draw list that draws it. With none, the rest is not written.
        draw_lists: uint,
        layers: uint,
        /// Of its centre.
        depth: float,
        span: uint,
    }

    /// An instance that waits for the second phase of occlusion culling. Objects come first, then units.
    struct OcclusionCandidateRecord {
        /// The first and the last that it may touch, each as X beneath Y.
        pixels: uint[2],
        depth: float,
        /// An object's draw lists, or one more than a unit's level. Zero if it does not wait.
        draws: uint,
    }

    /// One part in one draw list.
    struct SlotRecord {
        /// First the number of its instances, then where the next goes in the visible list.
        instances: uint,
        first_index: uint,
        index_count: uint,
    }

    /// Vulkan's `VkDrawIndexedIndirectCommand`.
    struct CommandRecord {
        index_count: uint,
        instance_count: uint,
        first_index: uint,
        vertex_offset: uint,
        first_instance: uint,
    }

    /// One instance of an indirect command.
    struct VisibleRecord {
        part: uvec2,
        item: uint,
    }

    /// Totals of a frame, which are read back as statistics. The bins' command counts follow them.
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

    /// A `farfield_core::crowd::Unit`, which describes the fields. 64 bytes.
    struct UnitRecord {
        position: vec3,
        /// From the lowest byte: the character, the flags, and two of fade.
        bits: uint,
        rotation: uint[2],
        glide_scale: uint[2],
        turn: uint,
        tint: uint,
        layers: uint,
        start: uint,
        /// A clip with its flags and phase, then its rate.
        current: uint[2],
        previous: uint[2],
    }

    /// What culling found for one unit. Its body and its shadow proxy are both drawn from this. 64 bytes.
    struct PosedRecord {
        /// The rows of the transform from model space to the world.
        rows: vec4[3],
        /// As in `Pose` of `crowd.glsl`.
        frames: uint[2],
        /// Four bits each for its level in the camera, the cascades and the shadow mask, beneath the
        /// pose's weight. If no view sees it, the rest is not written.
        levels: uint,
        tint_character: uint,
    }

    /// The rest of a `PosedRecord`, kept apart so that the most units fit in one binding.
    struct PosedRestRecord {
        /// A bit for each face that sees it, beneath their level.
        faces: uint,
        layers: uint,
        /// The height that its screen-space shadow drops from: its origin's, or its carrier's.
        feet: float,
    }

    /// A character, for culling.
    struct CharacterRecord {
        clips: uvec2,
        joints: uvec2,
        /// For each material, a range for each LOD.
        ranges: uvec2,
        centre: vec3,
        half_size: vec3,
        bones: uint,
        /// In the bone texture.
        first_matrix: uint,
        /// In each view's commands.
        first_command: uint,
        /// Among the units' batches of blended parts.
        first_batch: uint,
        casts_shadows: uint,
        material_count: uint,
        lod_count: uint,
        lod_errors: float[MAX_LODS],
        proxy_errors: float[MAX_LODS],
        /// Where each shadow proxy's capsules start, and the last one's end.
        proxy_capsules: uint[MAX_LODS + 1],
    }

    struct ClipRecord {
        /// From its character's first.
        first_matrix: uint,
        frames: uint,
    }

    struct JointRecord {
        /// The rows of the transform from the joint's space to bind space.
        rows: vec4[3],
        bone: uint,
    }

    /// The indices of one material in one LOD.
    struct RangeRecord {
        first_index: uint,
        index_count: uint,
        /// If it is blended and has triangles. In a character, it counts from the character's first.
        batch: uint,
    }

    /// A blended part in the sorted list.
    struct BlendRecord {
        depth: float,
        /// An item, or after those a unit.
        instance: uint,
        range: RangeRecord,
        /// Of an object.
        part: uvec2,
        /// From the farthest.
        place: uint,
        batch_in_this_place: uint,
    }

    struct CapsuleRecord {
        ends: vec3[2],
        radius: float,
        end_bones: uint[2],
        /// Of its character.
        bones: uint,
    }

    /// The push constants of a search for the units in a rectangle.
    struct RectangleRecord {
        /// In pixels: left, top, right and bottom.
        edges: vec4,
        /// A bit for each slot.
        found: uvec2,
    }

    /// The push constants of a draw of units. The world's draws push only the first two. 60 bytes.
    struct DrawRecord {
        view: uint,
        /// Whether its instances are in the sorted list of blended parts.
        sorted: uint,
        bones: uint,
        part: uvec2,
        vertices: uvec2,
        influences: uvec2,
        /// Of a unit that the CPU has posed.
        palette: uvec2,
        grid_origin: vec3,
        grid_step: float,
    }
}
