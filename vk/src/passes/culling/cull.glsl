// The buffers of the three culling passes, which turn the cut into indirect commands.
//
// A `cut_index` numbers the objects and proxies of all spans consecutively.
#include "frame.glsl"
#include "scene/pool.glsl"
#include "flags.glsl"

layout(local_size_x = GROUP_SIZE) in;

layout(BY_NAME, scalar) readonly buffer Bins { BinRecord bins[]; };
layout(BY_NAME, scalar) buffer Slots { SlotRecord slots[]; };

// The index of a part's slot within a draw list. Each draw list has `frame.slot_count` slots.
uint slot_of(Parts parts, uint part) {
    return bins[parts.at[part].bin].first_slot + parts.at[part].slot;
}

uvec2 part_address(uvec2 parts, uint part) {
    uint carry;
    uint low = uaddCarry(parts.x, part * PART_BYTES, carry);
    return uvec2(low, parts.y + carry);
}

// Counts one instance of each part in the draw lists of the mask `all_lists`, whose bit 0 is the
// list `first_list`.
void count_parts(Parts parts, uint part_count, uint all_lists, uint first_list) {
    for (uint part = 0; part < part_count && all_lists != 0; part++) {
        for (uint draw_lists = all_lists; draw_lists != 0; draw_lists &= draw_lists - 1) {
            uint slot = (first_list + findLSB(draw_lists)) * frame.slot_count + slot_of(parts, part);
            if (atomicAdd(slots[slot].instances, 1) == 0) {
                slots[slot].first_index = parts.at[part].first_index;
                slots[slot].index_count = parts.at[part].index_count;
            }
        }
    }
}

// The late phase has its own copy of the camera's two draw lists, after all other lists.
uint first_late_list() {
    return FIRST_SHADOW_LIST + frame.view_count - 1;
}
