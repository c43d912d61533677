// The buffers of the three culling passes, which turn the cut into indirect commands.
//
// A `cut_index` numbers the objects and proxies of all spans consecutively.
#include "frame.glsl"
#include "scene/pool.glsl"
#include "flags.glsl"
#include "dynamic.glsl"

layout(local_size_x = GROUP_SIZE) in;

layout(BY_NAME, scalar) readonly buffer Bins { BinRecord bins[]; };
layout(BY_NAME, scalar) buffer Slots { SlotRecord slots[]; };
layout(BY_NAME, scalar) buffer CulledInstances { CulledInstanceRecord culled[]; };
layout(BY_NAME, scalar) buffer ObjectFades { ObjectFadeRecord fades[]; };

// The parts that an instance draws: those of one LOD, or those of two in a fade between them.
struct DrawnParts {
    uvec2 first;
    uint count;
    // The parts from this one on lie `skipped` parts further on in the mesh.
    uint fine_count;
    uint skipped;
    // 1 for a fading instance, and otherwise 0.
    uint draw_set;
};

DrawnParts drawn_parts(uint cut_index) {
    uint count = culled[cut_index].part_count;
    if ((culled[cut_index].flags & FADING) == 0) return DrawnParts(culled[cut_index].parts, count, count, 0, 0);
    return DrawnParts(culled[cut_index].parts, count, fades[cut_index].fine_parts, fades[cut_index].skipped_parts, 1);
}

uvec2 part_address(uvec2 parts, uint part) {
    uint carry;
    uint low = uaddCarry(parts.x, part * PART_BYTES, carry);
    return uvec2(low, parts.y + carry);
}

uvec2 drawn_part(DrawnParts parts, uint index) {
    return part_address(parts.first, index < parts.fine_count ? index : index + parts.skipped);
}

// The index of a part's slot within a set of draws. Each set has `frame.slot_count` slots.
uint slot_of(Parts part) {
    return bins[part.at[0].bin].first_slot + part.at[0].slot;
}

uint first_slot_of(uint draw_list, uint draw_set) {
    return (draw_list * frame.draw_sets + draw_set) * frame.slot_count;
}

// Counts one instance of each part in the draw lists of the mask `all_lists`, whose bit 0 is the
// list `first_list`.
void count_parts(DrawnParts parts, uint all_lists, uint first_list) {
    for (uint index = 0; index < parts.count && all_lists != 0; index++) {
        Parts part = Parts(drawn_part(parts, index));
        for (uint draw_lists = all_lists; draw_lists != 0; draw_lists &= draw_lists - 1) {
            uint slot = first_slot_of(first_list + findLSB(draw_lists), parts.draw_set) + slot_of(part);
            if (atomicAdd(slots[slot].instances, 1) == 0) {
                slots[slot].first_index = part.at[0].first_index;
                slots[slot].index_count = part.at[0].index_count;
            }
        }
    }
}

// A cascade that can be kept has a second draw list for the dynamic objects, which are drawn on top of
// the world's shadows and never stored with them.
uint first_dynamic_list() {
    return FIRST_SHADOW_LIST + frame.view_count - 1;
}

// The bits of a word of an instance's view mask that go to those lists.
uint dynamic_views(uint cut_index, uint word, uint mask) {
    return word == 0 && is_dynamic(cut_index) ? mask & ((1u << frame.dynamic_lists) - 1) << FIRST_KEPT : 0;
}

// The late phase has its own copy of the camera's two draw lists, after those.
uint first_late_list() {
    return first_dynamic_list() + frame.dynamic_lists;
}

// The objects that have moved have one more copy, in a frame with motion vectors.
uint first_moving_list() {
    return first_late_list() + FIRST_SHADOW_LIST;
}
