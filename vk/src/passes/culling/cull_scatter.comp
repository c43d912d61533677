#version 460
// Writes each visible instance into the ranges of the visible list that belong to its parts'
// commands.
#extension GL_GOOGLE_include_directive : require
#include "cull.glsl"
#include "visibility.glsl"

layout(BY_NAME, scalar) readonly buffer ObjectViewMasks { uint view_masks[]; };
layout(BY_NAME, scalar) writeonly buffer VisibleObjects { VisibleRecord visible[]; };
layout(push_constant) uniform Phase { bool is_late; };

// Lists an instance's parts in the draw lists of the mask `all_lists`, whose bit 0 is the list
// `first_list`.
void list_parts(uint cut_index, DrawnParts parts, uint all_lists, uint first_list) {
    for (uint part = 0; all_lists != 0 && part < parts.count; part++) {
        uvec2 address = drawn_part(parts, part);
        uint slot = slot_of(Parts(address));
        for (uint draw_lists = all_lists; draw_lists != 0; draw_lists &= draw_lists - 1) {
            uint index = atomicAdd(slots[first_slot_of(first_list + findLSB(draw_lists), parts.draw_set) + slot].instances, 1);
            visible[index] = VisibleRecord(address, cut_index);
        }
    }
}

void main() {
    uint cut_index = gl_GlobalInvocationID.x;
    if (cut_index >= frame.cut_instance_count) return;
    uint flags = culled[cut_index].flags;
    if (flags == 0 || is_late != ((flags & LATE) != 0)) return;
    DrawnParts parts = drawn_parts(cut_index);
    list_parts(cut_index, parts, flags & CAMERA_LISTS, is_late ? first_late_list() : 0);

    uint words = is_late ? 0 : view_mask_words(1);
    for (uint word = 0; word < words; word++) {
        uint mask = view_masks[cut_index * words + word], apart = dynamic_views(cut_index, word, mask);
        list_parts(cut_index, parts, mask - apart, FIRST_SHADOW_LIST + 32 * word);
        list_parts(cut_index, parts, apart >> FIRST_KEPT, first_dynamic_list());
    }
}
