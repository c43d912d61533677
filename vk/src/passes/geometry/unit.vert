#version 460
// A vertex of a visible unit, skinned in the same way for every pass.
#extension GL_GOOGLE_include_directive : require
#include "crowd/crowd.glsl"
#include "fading/dither.glsl"
#include "sorted_parts.glsl"
#include "surface.glsl"

layout(BY_NAME, scalar) readonly buffer PosedUnits { PosedUnitRecord posed[]; };
layout(BY_NAME, scalar) readonly buffer VisibleUnits { uint visible[]; };
layout(BY_NAME, scalar) readonly buffer PosedUnitExtras { PosedUnitExtraRecord extras[]; };
layout(BY_NAME, scalar) readonly buffer Characters { CharacterRecord characters[]; };
layout(push_constant, scalar) uniform Draw { DrawRecord draw; };

Rows skin(Pose pose, uvec3 influences) {
    Rows sum = Rows(0.0);
    do {
        sum += posed_bone(pose, influences.x & 0xffff, draw.bones) * (float(influences.z & 0xff) / 255.0);
        influences = uvec3(influences.x >> 16 | influences.y << 16, influences.y >> 16, influences.z >> 8);
    } while (influences.z != 0);
    return sum;
}

vec4 skinned_vertex(uint vertex_index, uint index, PosedUnitRecord unit, Pose pose, bool is_coarse) {
    Rows rows = compose(to_rows(unit.rows), skin(pose, Influences(draw.influences).at[vertex_index]));
    uvec4 words = Vertices(draw.vertices).at[vertex_index];
    vec3 position = vec4(draw.grid_origin + quantized_position(words) * draw.grid_step, 1.0) * rows;
    if (!IS_DEPTH_ONLY) {
        Vertex vertex = Vertex(Parts(draw.part), vec4[3](rows[0], rows[1], rows[2]), vertex_index, words, position);
        output_surface(vertex, linear_color(unit.tint_character).rgb, extras[index].layers, frame.cut_instance_count + index);
    }
    if ((IS_DEPTH_ONLY || ALPHA == MASK) && draw.view != 0 && draw.view < FIRST_FACE_VIEW) {
        // A cascade's coarser LOD would shadow the LOD that the camera sees wherever it sticks out,
        // so it is pushed away from the light.
        uint level = level_in(is_coarse ? extras[index].coarse_levels : unit.levels, draw.view);
        float error = characters[unit.tint_character >> 24].lod_errors[level];
        position -= frame.to_main * 0.5 * error * length(unit.rows[0].xyz);
    }
    return frame.views[draw.view].clip_from_world * vec4(position, 1.0);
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
