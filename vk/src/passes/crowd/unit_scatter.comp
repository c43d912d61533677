#version 460
// Writes each unit's index into the ranges of the visible list that belong to its buckets.
#extension GL_GOOGLE_include_directive : require
#include "unit_cull.glsl"

layout(BY_NAME, scalar) readonly buffer PosedUnits { PosedUnitRecord posed[]; };
layout(BY_NAME, scalar) readonly buffer PosedUnitExtras { PosedUnitExtraRecord extras[]; };
layout(BY_NAME, scalar) writeonly buffer VisibleUnits { uint visible[]; };
layout(BY_NAME, scalar) readonly buffer OcclusionCandidates { OcclusionCandidateRecord candidates[]; };
layout(push_constant) uniform Phase { bool is_late; };

void list_unit(uint index, uint character, uint view, uint level, uint coarse_level) {
    bool is_fading = level != coarse_level;
    visible[claim_in(bucket_of(character, view, uint(is_fading), level))] = index;
    if (is_fading) visible[atomicAdd(buckets[bucket_of(character, view, 1, coarse_level)], 1)] = index | COARSE;
}

void main() {
    uint index;
    if (!find_mesh_unit(index)) return;
    uint levels = posed[index].levels, character = posed[index].tint_character >> 24;
    uint coarse_levels = extras[index].coarse_levels;
    if (is_late) {
        bool passed_retest = candidates[frame.cut_instance_count + index].draws != 0;
        if (passed_retest) list_unit(index, character, late_view(), level_in(levels, 0), level_in(coarse_levels, 0));
        return;
    }
    uint flags = extras[index].flags;
    for (uint view = 0; view <= frame.view_count; view++) {
        uint level = level_for(view, index, levels, flags);
        if (level != NOT_VISIBLE) list_unit(index, character, view, level, coarse_level_for(view, coarse_levels));
    }
}
