#version 460
// Lists each visible instance in the ranges that its commands were given.
#extension GL_GOOGLE_include_directive : require
#include "cull.glsl"
#include "visibility.glsl"

layout(BY_NAME, scalar) readonly buffer Items { ItemRecord items[]; };
layout(BY_NAME, scalar) readonly buffer ObjectViewMasks { uint view_masks[]; };
layout(BY_NAME, scalar) writeonly buffer VisibleObjects { VisibleRecord visible[]; };
layout(push_constant) uniform Phase { bool is_late; };

// Lists an item's parts in some draw lists, whose bits count from `first_list`.
void list_parts(uint item, uint all_lists, uint first_list) {
    for (uint part = 0; all_lists != 0 && part < items[item].part_count; part++) {
        uvec2 address = part_address(items[item].parts, part);
        uint slot = slot_of(Parts(address), 0);
        for (uint draw_lists = all_lists; draw_lists != 0; draw_lists &= draw_lists - 1) {
            uint place = atomicAdd(slots[(first_list + findLSB(draw_lists)) * frame.slot_count + slot].instances, 1);
            visible[place] = VisibleRecord(address, item);
        }
    }
}

void main() {
    uint item = gl_GlobalInvocationID.x;
    if (item >= frame.item_count) return;
    uint flags = items[item].flags;
    if (flags == 0 || is_late != ((flags & LATE) != 0)) return;
    list_parts(item, flags & CAMERA_LISTS, is_late ? first_late_list() : 0);

    uint words = is_late ? 0 : view_mask_words(1);
    for (uint word = 0; word < words; word++) {
        list_parts(item, view_masks[item * words + word], FIRST_SHADOW_LIST + 32 * word);
    }
}
