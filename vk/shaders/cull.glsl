// The buffers of the three culling passes, which turn the cut into indirect commands.
#include "frame.glsl"
#include "pool.glsl"

layout(local_size_x = CULL_GROUP) in;

layout(set = 0, binding = 2, scalar) readonly buffer Bins { BinRecord bins[]; };
layout(set = 0, binding = 4, scalar) buffer Slots { SlotRecord slots[]; };

// The place of a part among the slots of the first lane. Each lane has `frame.slot_count`.
uint slot_of(Parts parts, uint part) {
    return bins[parts.at[part].bin].first_slot + parts.at[part].slot;
}

uvec2 part_address(uvec2 parts, uint part) {
    uint carry;
    uint low = uaddCarry(parts.x, part * PART_BYTES, carry);
    return uvec2(low, parts.y + carry);
}
