#version 460
// Counts the objects that waited and are not hidden after all.
#extension GL_GOOGLE_include_directive : require
#include "cull.glsl"
#include "occlusion.glsl"

layout(BY_NAME, scalar) buffer Items { ItemRecord items[]; };

void main() {
    uint item = gl_GlobalInvocationID.x;
    uint draw_lists = item < frame.item_count ? retest_candidate(item) : 0;
    if (draw_lists == 0) return;
    items[item].flags |= draw_lists | LATE;
    count_parts(Parts(items[item].parts), items[item].part_count, draw_lists, first_late_list());
}
