#version 460
// A vertex of a visible unit, skinned in the same way for every pass. With `WITH_LEAN_VERTICES` it
// has one bone, and its material comes in the push constants.
#extension GL_GOOGLE_include_directive : require
#include "crowd/crowd.glsl"
#include "crowd/pose_lists.glsl"
#include "fading/dither.glsl"
#include "motion/records.rs"
#include "sorted_parts.glsl"
#include "surface.glsl"

layout(BY_NAME, scalar) readonly buffer PosedUnits { PosedUnitRecord posed[]; };
layout(BY_NAME, scalar) readonly buffer VisibleUnits { uint visible[]; };
layout(BY_NAME, scalar) readonly buffer PosedUnitExtras { PosedUnitExtraRecord extras[]; };
layout(BY_NAME, scalar) readonly buffer Characters { CharacterRecord characters[]; };
layout(BY_NAME, scalar) readonly buffer LastPoses { LastPoseRecord last_poses[]; };
layout(push_constant, scalar) uniform Draw { DrawRecord draw; };

// For each vertex, and then for the end, the index of the first word of its `MorphOffset`s.
POOL Morphs { uint words[]; };
POOL Styles { uint at[]; };

Rows skin(Pose pose, uint list, uvec3 influences) {
    if (has(WITH_LEAN_VERTICES)) return posed_bone(pose, influences.x & 0xffff, draw.bones);
    BoneSum sum = NO_BONES;
    do {
        add_bone(sum, pose, list, influences.x & 0xffff, draw.bones, float(influences.z & 0xff) / 255.0);
        influences = uvec3(influences.x >> 16 | influences.y << 16, influences.y >> 16, influences.z >> 8);
    } while (influences.z != 0);
    return finish_bones(sum, list);
}

// Adds a vertex's morph targets to its position in bind space, and to its packed normal.
void morph(Pose pose, uint list, uint vertex_index, inout vec3 position, inout uint packed_normal) {
    Morphs morphs = Morphs(draw.morphs);
    vec3 normal = normalize(octahedral_decode(unpackSnorm2x16(packed_normal)));
    for (uint at = morphs.words[vertex_index]; at < morphs.words[vertex_index + 1]; at += MORPH_WORDS) {
        uint last = morphs.words[at + 4];
        BoneSum sum = NO_BONES;
        add_bone(sum, pose, list, last >> 16, draw.bones, 1.0);
        float weight = sum.main[0].w + sum.overlay[0].w;
        position += weight * uintBitsToFloat(uvec3(morphs.words[at], morphs.words[at + 1], morphs.words[at + 2]));
        normal += 2.0 * weight * vec3(unpackSnorm2x16(morphs.words[at + 3]), unpackSnorm2x16(last).x);
    }
    if (dot(normal, normal) > 1e-12) packed_normal = packSnorm2x16(octahedral_encode(normal));
}

// A vertex of a unit with this transform and pose. `local` gets its position in bind space.
Vertex posed_vertex(uint vertex_index, vec4 unit_rows[3], Pose pose, uint list, out vec3 local) {
    Rows rows = compose(to_rows(unit_rows), skin(pose, list, Influences(draw.influences).at[vertex_index]));
    uvec4 words = Vertices(draw.vertices).at[vertex_index];
    local = draw.grid_origin + quantized_position(words) * draw.grid_step;
    if (has(WITH_MORPHS)) morph(pose, list, vertex_index, local, words.z);
    return Vertex(Parts(draw.part), vec4[3](rows[0], rows[1], rows[2]), vertex_index, words, vec4(local, 1.0) * rows);
}

#ifdef GAME_CODE
GameInputs game_inputs(vec3 local, vec4 unit_rows[3], PosedUnitRecord unit, uint index) {
    return GameInputs(local, vec4(0, 0, 0, 1) * to_rows(unit_rows), vec4(linear_color(unit.tint_character).rgb, index), false);
}
#endif

// The vector to where a vertex was in the last frame.
vec3 way_to_last(Vertex vertex, vec3 local, PosedUnitRecord unit, uint index) {
    LastPoseRecord then = last_poses[index];
    vec3 last_local;
    Vertex last = posed_vertex(vertex.index, then.rows, Pose(uvec2(then.frames[0], then.frames[1]), then.weight), then.pose_list, last_local);
    vec3 way = last.world_position - vertex.world_position;
#ifdef GAME_VERTEX
    way += game_motion(last, game_inputs(last_local, then.rows, unit, index), vertex, game_inputs(local, unit.rows, unit, index));
#endif
    return way;
}

vec4 skinned_vertex(uint vertex_index, uint index, PosedUnitRecord unit, Pose pose, bool is_coarse) {
    uint style = has(WITH_STYLES) ? Styles(draw.styles).at[vertex_index] : 0xffffff, variant = style >> 24;
    if (has(WITH_STYLES) && variant != 0 && (extras[index].hidden_variants >> (variant - 1) & 1) != 0) return CLIPPED_POSITION;
    if (has(WITH_PICKING) && (extras[index].layers & draw.pick_layers) == 0) return CLIPPED_POSITION;
    uint list = has(WITH_SIDE_TABLES) ? extras[index].pose_list : 0;
    vec3 local;
    Vertex vertex = posed_vertex(vertex_index, unit.rows, pose, list, local);
    vec3 to_last = has(WITH_MOTION) ? way_to_last(vertex, local, unit, index) : vec3(0.0);
#ifdef GAME_CODE
    run_game_code(vertex, game_inputs(local, unit.rows, unit, index));
#endif
    vec3 position = vertex.world_position;
    if (!IS_DEPTH_ONLY) {
        vec3 unit_tint = mix(vec3(1.0), linear_color(unit.tint_character).rgb, unpackUnorm4x8(style).rgb);
        if (has(WITH_TINT_MASK)) {
            masked_tint = unit_tint;
            unit_tint = vec3(1.0);
        }
        uint layers = extras[index].layers, rank = frame.cut_instance_count + index;
        if (has(WITH_LEAN_VERTICES)) {
            Factors factors = Factors(vec4(draw.base_color, 1.0), draw.emission, draw.metallic_roughness, draw.finishes);
            output_plain_surface(vertex, factors, unit_tint, layers, rank);
        } else {
            output_surface(vertex, unit_tint, layers, rank);
        }
    }
    if (has(WITH_MOTION)) to_last_position = to_last;
    if ((IS_DEPTH_ONLY || ALPHA == MASK) && draw.view != 0 && draw.view < FIRST_FACE_VIEW) {
        // A cascade's coarser LOD would shadow the LOD that the camera sees wherever it sticks out,
        // so it is pushed away from the light.
        uint level = level_in(is_coarse ? extras[index].coarse_levels : unit.levels, draw.view);
        float error = characters[unit.tint_character >> 24].lod_errors[level];
        position -= frame.to_main * 0.5 * error * length(unit.rows[0].xyz);
    }
    return clip_position(draw.view, position);
}

void main() {
    uint vertex_index = gl_VertexIndex;
    uint entry = is_sorted() ? blended[find_sorted_part(draw.pulled_indices, vertex_index)].part.x : visible[gl_InstanceIndex];
    uint index = entry & ~COARSE;
    bool is_coarse = has(WITH_DITHER) && entry >= COARSE;
    if (has(WITH_DITHER)) dither_range = lod_range(UNDITHERED, extras[index].splits & 0xffff, is_coarse);
    PosedUnitRecord unit = posed[index];
    Pose pose = Pose(uvec2(unit.frames[0], unit.frames[1]), unit.levels >> 24);
    gl_Position = skinned_vertex(vertex_index, index, unit, pose, is_coarse);
    if (has(WITH_PICKING)) picked = uvec2(0, index);
}
