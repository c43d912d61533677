#version 460
// Gathers the blended parts of the objects that the camera sees.
#extension GL_GOOGLE_include_directive : require
#include "culling/cull.glsl"
#include "blend.glsl"

layout(BY_NAME, scalar) buffer CulledInstances { CulledInstanceRecord culled[]; };

void main() {
    uint cut_index = gl_GlobalInvocationID.x;
    if (cut_index >= frame.cut_instance_count || (culled[cut_index].flags & CAMERA_LISTS) == 0) return;
    Parts parts = Parts(culled[cut_index].parts);
    uint part_count = culled[cut_index].part_count, count = 0;
    for (uint part = 0; part < part_count; part++) count += bins[parts.at[part].bin].batch != NO_BATCH ? 1 : 0;
    if (count == 0 || !has_room_for(count, culled[cut_index].depth)) return;

    for (uint part = 0; part < part_count; part++) {
        uint batch = bins[parts.at[part].bin].batch, draw_list = findLSB(culled[cut_index].flags);
        if (batch == NO_BATCH) continue;
        RangeRecord range = RangeRecord(parts.at[part].first_index, parts.at[part].index_count, batch + draw_list);
        list(BlendRecord(culled[cut_index].depth, cut_index, range, part_address(culled[cut_index].parts, part), 0, 0));
    }
    culled[cut_index].flags |= SORTED;
}
