#version 460
// Lists each visible instance in the ranges that its commands were given.
#extension GL_GOOGLE_include_directive : require
#include "cull.glsl"

layout(set = 0, binding = 3, scalar) readonly buffer Items { ItemRecord items[]; };
layout(set = 0, binding = 7, scalar) writeonly buffer Visible { VisibleRecord visible[]; };
layout(push_constant) uniform Phase { bool is_late; };

void main() {
    uint item = gl_GlobalInvocationID.x;
    if (item >= frame.item_count) return;
    uint all_lists = items[item].draw_lists, first_list = is_late ? first_late_list() : 0;
    if (is_late) all_lists &= (all_lists & LATE) != 0 ? CAMERA_LISTS : 0;
    if (all_lists == 0) return;

    for (uint part = 0; part < items[item].part_count; part++) {
        uvec2 address = part_address(items[item].parts, part);
        uint slot = slot_of(Parts(address), 0);
        for (uint draw_lists = all_lists; draw_lists != 0; draw_lists &= draw_lists - 1) {
            uint place = atomicAdd(slots[(first_list + findLSB(draw_lists)) * frame.slot_count + slot].instances, 1);
            visible[place] = VisibleRecord(address, item);
        }
    }
}
