#version 460
// Writes each unit's index into the ranges of the visible list that belong to its groups.
#extension GL_GOOGLE_include_directive : require
#include "unit_cull.glsl"

layout(BY_NAME, scalar) readonly buffer PosedUnits { PosedUnitRecord posed[]; };
layout(BY_NAME, scalar) readonly buffer PosedUnitExtras { PosedUnitExtraRecord extras[]; };
layout(BY_NAME, scalar) writeonly buffer VisibleUnits { uint visible[]; };
layout(BY_NAME, scalar) readonly buffer OcclusionCandidates { OcclusionCandidateRecord candidates[]; };
layout(push_constant) uniform Phase { bool is_late; };

void main() {
    uint index = gl_GlobalInvocationID.x;
    if (index >= frame.crowd.unit_count) return;
    uint levels = posed[index].levels, character = posed[index].tint_character >> 24;
    if (is_late) {
        bool passed_retest = candidates[frame.cut_instance_count + index].draws != 0;
        if (passed_retest) visible[atomicAdd(groups[group_of(character, late_view(), level_in(levels, 0))], 1)] = index;
        return;
    }
    uint flags = extras[index].flags;
    for (uint view = 0; view <= frame.view_count; view++) {
        uint level = level_for(view, index, levels, flags);
        if (level != NOT_VISIBLE) visible[atomicAdd(groups[group_of(character, view, level)], 1)] = index;
    }
}
