#version 460
// Gathers the blended parts of the objects that the camera sees.
#extension GL_GOOGLE_include_directive : require
#include "culling/cull.glsl"
#include "blend.glsl"

void main() {
    uint cut_index = gl_GlobalInvocationID.x;
    if (cut_index >= frame.cut_instance_count || (culled[cut_index].flags & CAMERA_LISTS) == 0) return;
    DrawnParts parts = drawn_parts(cut_index);
    for (uint index = 0; index < parts.count; index++) {
        uvec2 address = drawn_part(parts, index);
        Parts part = Parts(address);
        uint batch = bins[part.at[0].bin].batch, draw_list = findLSB(culled[cut_index].flags);
        if (batch == NO_BATCH) continue;
        RangeRecord range = RangeRecord(part.at[0].first_index, part.at[0].index_count, batch + draw_list);
        list(culled[cut_index].depth, cut_index, address, range);
    }
}
