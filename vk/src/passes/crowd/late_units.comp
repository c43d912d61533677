#version 460
// The late phase of occlusion culling for units. It retests the units that the early phase
// deferred, and counts the visible ones in their buckets.
#extension GL_GOOGLE_include_directive : require
#include "unit_cull.glsl"
#include "culling/occlusion.glsl"

layout(BY_NAME, scalar) buffer PosedUnits { PosedUnitRecord posed[]; };
layout(BY_NAME, scalar) readonly buffer PosedUnitExtras { PosedUnitExtraRecord extras[]; };

void main() {
    uint index;
    uint draws = find_mesh_unit(index) ? retest_candidate(frame.cut_instance_count + index) : 0;
    if (draws == 0) return;
    posed[index].levels = posed[index].levels & ~NOT_VISIBLE | (draws - 1);
    count_unit(posed[index].tint_character >> 24, late_view(), draws - 1, level_in(extras[index].coarse_levels, 0));
}
