#version 460
// Counts the objects that waited and are not hidden after all.
#extension GL_GOOGLE_include_directive : require
#include "cull.glsl"
#include "occlusion.glsl"

layout(set = 0, binding = 3, scalar) buffer Items { ItemRecord items[]; };

void main() {
    uint item = gl_GlobalInvocationID.x;
    uint lanes = item < frame.item_count ? settle_doubt(item) : 0;
    if (lanes == 0) return;
    items[item].lanes |= lanes | LATE;
    count_parts(Parts(items[item].parts), items[item].part_count, lanes, first_late_lane());
}
