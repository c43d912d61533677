//! How a scene lies in GPU memory. A `uvec2` is a device address, unless it says otherwise.

use crate::gpu::shared::shared_with_shaders;

shared_with_shaders! {
    const MAX_LODS = 8;
    /// The frames along each side of an impostor's atlas.
    const IMPOSTOR_FRAMES = 8;
    /// A material's texture slots, which are also the binding numbers of descriptor set 1.
    const BASE_COLOR = 0;
    const METALLIC_ROUGHNESS = 1;
    const NORMAL = 2;
    const OCCLUSION = 3;
    const EMISSION = 4;
    const LIGHTMAP = 5;
    const TEXTURE_SLOTS = 6;
    /// The layer of a texture slot that is empty.
    const NO_LAYER = 0xffff;
    /// The size of a `PartRecord`.
    const PART_BYTES = 80;
    /// The width of the bone texture in matrices. It then fits in the 4,096 texels that every
    /// device allows.
    const MATRICES_PER_ROW = 1024;
    /// The number of indices in the box that is drawn around a shadow capsule.
    const BOX_INDICES = 36;
    /// The number of spherical harmonics in ambient light.
    const HARMONICS = 9;
    /// The batch of a part that is not blended.
    const NO_BATCH = 0xffffffff;
    /// The `WITH_` bits that a character's material needs in its pipelines.
    const WITH_MORPHS = 1 << 17;
    const WITH_STYLES = 1 << 18;
    const WITH_TINT_MASK = 1 << 19;
    const WITH_LEAN_VERTICES = 1 << 20;
    /// The `WITH_` bits that depend on what a crowd's units use.
    const WITH_SIDE_TABLES = 1 << 21;
    const WITH_ATTACHMENTS = 1 << 22;
    /// The number of frozen poses in a `MixRecord`.
    const FROZEN_POSES = 6;
    /// The size of a `farfield_core::character::MorphOffset`.
    const MORPH_WORDS = 5;
    /// The parent's bone of a joint that has no parent.
    const NO_BONE = 0xffffffff;
    /// The flags of a `SplatLookRecord`.
    const SPLAT_UNLIT = 1 << 16;
    const SPLAT_RECEIVES_SHADOWS = 1 << 17;

    /// A placed mesh, in the data pool. 64 bytes.
    struct InstanceRecord {
        /// The rows of the transform from the mesh's space to the list's origin.
        rows: vec4[3],
        mesh: uvec2,
        /// The instance's layer mask. It is zero for an empty proxy, which is then never drawn.
        layers: uint,
        /// The object's id, or all ones for a proxy.
        object: uint,
    }

    /// The start of a mesh's records. Its streams are in another page. 128 bytes.
    ///
    /// ```text
    /// MeshRecord │ PartRecord × parts │ MaterialRecord × materials
    /// vertices │ UVs │ UVs │ tangents │ finishes │ owners' indices │ owners
    /// ```
    struct MeshRecord {
        /// A vertex's position is `grid_origin` plus its quantized position times `grid_step`.
        grid_origin: vec3,
        grid_step: float,
        centre: vec3,
        lod_count: uint,
        half_size: vec3,
        lod_errors: float[MAX_LODS],
        /// The index of each LOD's first part, followed by the end of the last LOD's parts.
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
        finishes: uvec2,
        owner_indices: uvec2,
        owners: uvec2,
        /// The part's first index within its bin's index page.
        first_index: uint,
        index_count: uint,
        bin: uint,
        /// The part's slot within its bin.
        slot: uint,
    }

    /// How a material reads a texture from the page that is bound for the slot. 32 bytes.
    struct TextureRecord {
        /// The columns of the affine transform of texture coordinates.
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
        /// A lightmap's light is a texel's colour, times its alpha to this power, times
        /// `lightmap_scale`.
        lightmap_exponent: float,
        lightmap_scale: float,
        /// For an impostor, the grid cell at the middle of its mesh, packed as a vertex's is.
        /// Otherwise zero.
        impostor_centre: uvec2,
        textures: TextureRecord[TEXTURE_SLOTS],
    }

    /// A bin's range of each draw list's slots.
    struct BinRecord {
        first_slot: uint,
        slot_count: uint,
        /// For a blended bin, the first of its two batches, one for each of the camera's draw
        /// lists. Otherwise `NO_BATCH`.
        batch: uint,
    }

    /// The constants that all of a frame's units share.
    struct CrowdRecord {
        /// The crowd's origin, relative to the camera.
        origin: vec3,
        /// What `origin` lacks of the exact value.
        origin_remainder: vec3,
        /// The side tables, or zero for one that no unit has needed.
        details: uvec2,
        overlays: uvec2,
        /// The number of entries that the frame's pose lists have room for.
        pose_entries: uint,
        /// The number of unit slots, including free ones.
        unit_count: uint,
        character_count: uint,
        commands_per_view: uint,
        /// The low bits of the clock, in ticks.
        now: uint,
        /// The fraction of the current simulation step that has yet to elapse.
        lag: float,
        /// `UNIT_SHADOW_MAPS`, `UNIT_SHADOW_MASK`, or zero if units cast no shadows from the main
        /// light.
        shadows: uint,
        /// How far below a unit's feet its screen-space shadow reaches, in metres.
        shadow_drop: float,
    }

    /// What a frame's shaders know of the scene's marks.
    struct MarksRecord {
        /// The camera's position in the world, and what that lacks of the exact value.
        eye: vec3,
        eye_remainder: vec3,
        decals: uvec2,
        /// The number of slots of decals, including free ones.
        decal_count: uint,
        /// The tiles for which decals are listed are two to this power of pixels wide.
        tile_shift: uint,
        /// The least X and Z of the fog, relative to the camera.
        fog_corner: vec2,
        fog_per_metre: vec2,
        /// The fog's sRGB colour and opacity, which is zero if the camera does not see it.
        fog_color: uint,
        /// Whether the fog's texture, and the atlas, have only one channel.
        is_fog_opacity: uint,
        is_atlas_opacity: uint,
    }

    /// A `farfield_core::crowd::Unit`, which describes the fields. 64 bytes.
    struct UnitRecord {
        position: vec3,
        /// What the position lacks in the low 24 bits, and the flags in the top byte.
        remainder_flags: uint,
        /// Three 16-bit numbers for the rotation, and then the fade time in milliseconds.
        rotation_fade: uint[2],
        /// Four half floats: the offset to where the unit was when the step began, and then its
        /// scale. For an attached unit, the low 16 bits of the first word are the joint instead.
        offset_to_start_scale: uint[2],
        /// The rotation back to the unit's orientation when the step began. For an attached unit,
        /// this is the carrier's slot instead.
        rotation_to_start: uint,
        /// The sRGB tint in the low three bytes, and the character in the top byte.
        tint_character: uint,
        layers: uint,
        /// The low bits of the tick at which the current clip began.
        start: uint,
        /// The playback of the current clip. Word 0 holds the clip, its flags and its phase, and
        /// word 1 its rate.
        current: uint[2],
        /// The playback of the previous clip, in the same form.
        previous: uint[2],
    }

    /// What a track has beyond two plain clips, as `Mix` in `farfield_core::crowd` describes it.
    struct MixRecord {
        frozen: uint[FROZEN_POSES],
        /// Each has one more than a clip, and then its share, in 16 bits each.
        partners: uint[2],
        /// The share from which the first partner's shifts, and the milliseconds that this takes.
        share_shift: uint,
        /// The milliseconds that had faded at the start time, and the weight that was frozen.
        faded_frozen: uint,
    }

    /// A unit's record in the table of overlays. 64 bytes.
    struct TrackRecord {
        start: uint,
        /// The fade time in milliseconds, and then the overlay's joint, in 16 bits each.
        fade_joint: uint,
        current: uint[2],
        previous: uint[2],
        mix: MixRecord,
    }

    /// A unit's record in the table of details. 64 bytes.
    struct UnitDetailRecord {
        mix: MixRecord,
        hidden_variants: uint,
        reserved: uint[5],
    }

    /// A character, for culling.
    struct CharacterRecord {
        clips: uvec2,
        joints: uvec2,
        /// For each material, a range for each LOD.
        ranges: uvec2,
        /// For each bone, the place of its joint in a depth-first walk of the skeleton.
        bone_ranks: uvec2,
        /// For each of the splats' poses, a shape for each splat.
        splat_shapes: uvec2,
        splat_looks: uvec2,
        splat_count: uint,
        /// The character's usual length, or zero if it cannot be splatted.
        splat_size: float,
        /// How far its splats stray from it.
        splat_error: float,
        centre: vec3,
        half_size: vec3,
        /// The length of `half_size`.
        radius: float,
        /// How far the bounding sphere reaches from the character's origin.
        reach: float,
        bones: uint,
        /// The index of the character's first matrix in the bone texture.
        first_matrix: uint,
        /// The index of the character's first command within each view's commands.
        first_command: uint,
        /// The index of the character's first batch among the units' batches of blended parts.
        first_batch: uint,
        casts_shadows: uint,
        material_count: uint,
        lod_count: uint,
        /// The LODs from this one on are drawn with the lean vertex shader. It is never zero.
        first_lean_lod: uint,
        lod_errors: float[MAX_LODS],
        proxy_errors: float[MAX_LODS],
        /// The index of each shadow proxy's first capsule, followed by the end of the last proxy's
        /// capsules.
        proxy_capsules: uint[MAX_LODS + 1],
    }

    /// An animation clip, whose frames are consecutive in the bone texture.
    struct ClipRecord {
        /// The index of the clip's first matrix, relative to its character's `first_matrix`.
        first_matrix: uint,
        frames: uint,
        /// The range of the splats' poses, which are evenly spaced through the clip.
        first_splat_pose: uint,
        splat_poses: uint,
    }

    /// An ellipsoid in model space, with `splat_size` as its unit of length. 20 bytes.
    struct SplatShapeRecord {
        /// Nine half floats: its centre, and the XX, XY, XZ, YY, YZ and ZZ of its spread. The last
        /// 16 bits are as `VertexStyle::variant`.
        halves: uint[5],
    }

    /// The appearance of a splat. Colours are stored as their square roots, in a byte each, for its
    /// bottom and for its top.
    struct SplatLookRecord {
        /// The part of the colour that takes no tint, and the metalness.
        color_metallic: uint[2],
        /// The part that a unit's tint multiplies, and the roughness.
        tinted_roughness: uint[2],
        /// Three half floats, and then the `SPLAT_` flags.
        emission_flags: uint[2],
    }

    /// A point of a skeleton to which other units can be attached.
    struct JointRecord {
        /// The rows of the transform from the joint's space to bind space.
        rows: vec4[3],
        bone: uint,
        /// The bone of the joint's parent, or `NO_BONE`.
        parent_bone: uint,
        /// The first rank of the bones that the joint moves, and the end of their ranks, in 16 bits
        /// each: see `CharacterRecord::bone_ranks`.
        covered: uint,
    }

    /// The indices of one material in one LOD.
    struct RangeRecord {
        first_index: uint,
        index_count: uint,
        /// The batch of a blended range that has triangles, and otherwise `NO_BATCH`. In a
        /// character's table it is relative to the character's `first_batch`.
        batch: uint,
    }

    /// One capsule of a shadow proxy. Each of its two ends follows one bone.
    struct CapsuleRecord {
        ends: vec3[2],
        radius: float,
        end_bones: uint[2],
        /// The number of bones in the capsule's character.
        bones: uint,
    }

    /// The push constants of a draw of units. Draws of objects read only the first three fields. 116
    /// bytes.
    struct DrawRecord {
        view: uint,
        /// The index buffer, for a draw of blended parts that pulls its indices. Otherwise zero.
        pulled_indices: uvec2,
        /// The layers that a pick looks for.
        pick_layers: uint,
        bones: uint,
        part: uvec2,
        vertices: uvec2,
        influences: uvec2,
        styles: uvec2,
        morphs: uvec2,
        grid_origin: vec3,
        grid_step: float,
        /// This and the fields below repeat the part's and its material's, for the lean vertex shader.
        finishes: uvec2,
        base_color: vec3,
        emission: vec3,
        metallic_roughness: vec2,
    }
}

const _: () = {
    use farfield_core::asset::{Instance, Mesh, TextureSlot};
    assert!(MAX_LODS == Mesh::MAX_LODS && TEXTURE_SLOTS == TextureSlot::ALL.len());
    assert!(size_of::<[u32; 4]>() == size_of::<[farfield_core::ObjectId; Mesh::OWNERS]>());
    assert!(size_of::<InstanceRecord>() == size_of::<Instance>());
    assert!(4 * MORPH_WORDS == size_of::<farfield_core::character::MorphOffset>());
    assert!(size_of::<PartRecord>() == PART_BYTES);
    assert!(size_of::<UnitRecord>() == size_of::<farfield_core::crowd::Unit>());
    assert!(
        BASE_COLOR == TextureSlot::BaseColor as usize && NORMAL == TextureSlot::Normal as usize
    );
    assert!(METALLIC_ROUGHNESS == TextureSlot::MetallicRoughness as usize);
    assert!(
        OCCLUSION == TextureSlot::Occlusion as usize && EMISSION == TextureSlot::Emission as usize
    );
    assert!(LIGHTMAP == TextureSlot::Lightmap as usize);
};
