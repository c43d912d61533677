#version 460
// Lists each unit in the ranges that its groups were given.
#extension GL_GOOGLE_include_directive : require
#include "unit_cull.glsl"

layout(set = 0, binding = 8, scalar) readonly buffer Posed { PosedRecord posed[]; };
layout(set = 0, binding = 12, scalar) readonly buffer Rests { PosedRestRecord rests[]; };
layout(set = 0, binding = 11, scalar) writeonly buffer Visible { uint visible[]; };
layout(set = 0, binding = 21, scalar) readonly buffer OcclusionCandidates { OcclusionCandidateRecord candidates[]; };
layout(push_constant) uniform Phase { bool is_late; };

void main() {
    uint index = gl_GlobalInvocationID.x;
    if (index >= frame.crowd.unit_count) return;
    uint levels = posed[index].levels, character = posed[index].tint_character >> 24;
    if (is_late) {
        bool is_cleared = candidates[frame.item_count + index].draws != 0;
        if (is_cleared) visible[atomicAdd(groups[group_of(character, late_view(), level_in(levels, 0))], 1)] = index;
        return;
    }
    uint faces = rests[index].faces;
    for (uint view = 0; view <= frame.view_count; view++) {
        uint level = level_for(view, levels, faces);
        if (level != UNSEEN) visible[atomicAdd(groups[group_of(character, view, level)], 1)] = index;
    }
}
