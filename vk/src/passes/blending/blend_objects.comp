#version 460
// Gathers the blended parts of the objects that the camera sees.
#extension GL_GOOGLE_include_directive : require
#include "culling/cull.glsl"
#include "blend.glsl"

layout(BY_NAME, scalar) buffer Items { ItemRecord items[]; };

void main() {
    uint item = gl_GlobalInvocationID.x;
    if (item >= frame.item_count || (items[item].flags & CAMERA_LISTS) == 0) return;
    Parts parts = Parts(items[item].parts);
    uint part_count = items[item].part_count, count = 0;
    for (uint part = 0; part < part_count; part++) count += bins[parts.at[part].bin].batch != NO_BATCH ? 1 : 0;
    if (count == 0 || !has_room_for(count, items[item].depth)) return;

    for (uint part = 0; part < part_count; part++) {
        uint batch = bins[parts.at[part].bin].batch, draw_list = findLSB(items[item].flags);
        if (batch == NO_BATCH) continue;
        RangeRecord range = RangeRecord(parts.at[part].first_index, parts.at[part].index_count, batch + draw_list);
        list(BlendRecord(items[item].depth, item, range, part_address(items[item].parts, part), 0, 0));
    }
    items[item].flags |= SORTED;
}
