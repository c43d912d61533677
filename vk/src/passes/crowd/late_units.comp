#version 460
// Counts the units that waited and are not hidden after all.
#extension GL_GOOGLE_include_directive : require
#include "unit_cull.glsl"
#include "culling/occlusion.glsl"

layout(BY_NAME, scalar) buffer PosedUnits { PosedRecord posed[]; };

void main() {
    uint index = gl_GlobalInvocationID.x;
    uint draws = index < frame.crowd.unit_count ? retest_candidate(frame.item_count + index) : 0;
    if (draws == 0) return;
    posed[index].levels = posed[index].levels & ~UNSEEN | (draws - 1);
    atomicAdd(groups[group_of(posed[index].tint_character >> 24, late_view(), draws - 1)], 1);
}
