#version 460
// The late phase of occlusion culling for objects. It retests the objects that the early phase
// deferred, and counts the visible ones in their parts' slots.
#extension GL_GOOGLE_include_directive : require
#include "cull.glsl"
#include "occlusion.glsl"

void main() {
    uint cut_index = gl_GlobalInvocationID.x;
    uint draw_lists = cut_index < frame.cut_instance_count ? retest_candidate(cut_index) : 0;
    if (draw_lists == 0) return;
    culled[cut_index].flags |= draw_lists | LATE;
    count_parts(drawn_parts(cut_index), draw_lists, first_late_list());
}
