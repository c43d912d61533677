// The buffers of the three passes that turn units into indirect commands.
#include "crowd.glsl"
#include "culling/visibility.glsl"

layout(local_size_x = GROUP_SIZE) in;

POOL Ranges { RangeRecord at[]; };

// For each group, this first holds the number of its units, and later the next free index in its
// range of the visible list.
layout(BY_NAME, scalar) buffer UnitGroups { uint groups[]; };
// For each unit, a mask of the local lights' shadow views that see it.
layout(BY_NAME, scalar) buffer UnitFaceMasks { uint face_masks[]; };

// The index of a group. Units have two more views than the frame has: one for their shadow proxies,
// and one for the camera in the late phase of occlusion culling.
uint group_of(uint character, uint view, uint draw_set, uint level) {
    return ((character * (frame.view_count + 2) + view) * frame.draw_sets + draw_set) * MAX_LODS + level;
}

// Counts a unit in a view: in one group, or in two if it is fading between two levels there.
void count_unit(uint character, uint view, uint level, uint coarse_level) {
    bool is_fading = level != coarse_level;
    atomicAdd(groups[group_of(character, view, uint(is_fading), level)], 1);
    if (is_fading) atomicAdd(groups[group_of(character, view, 1, coarse_level)], 1);
}

uint late_view() {
    return frame.view_count + 1;
}

// Extracts from `PosedUnitExtraRecord.coarse_levels` the level for a view that sees the unit.
uint coarse_level_for(uint view, uint coarse_levels) {
    return level_in(coarse_levels, view == frame.view_count ? PROXY_LEVEL : view < FIRST_FACE_VIEW ? view : PROXY_LEVEL + 1);
}

// The level at which a view draws a unit, or `NOT_VISIBLE`. `flags` comes from the unit's
// `PosedUnitExtraRecord`.
uint level_for(uint view, uint unit, uint levels, uint flags) {
    if (view == frame.view_count) return level_in(levels, PROXY_LEVEL);
    if (view < FIRST_FACE_VIEW) return level_in(levels, view);
    uint level = level_in(flags, 0), face = view - FIRST_FACE_VIEW;
    if (level == NOT_VISIBLE) return NOT_VISIBLE;
    return (face_masks[unit * view_mask_words(FIRST_FACE_VIEW) + face / 32] >> (face % 32) & 1) != 0 ? level : NOT_VISIBLE;
}
