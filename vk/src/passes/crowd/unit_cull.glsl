// The buffers of the passes that turn the units that need their meshes into indirect commands.
#include "atomics.glsl"
#include "crowd.glsl"
#include "culling/visibility.glsl"

layout(local_size_x = GROUP_SIZE) in;

POOL Ranges { RangeRecord at[]; };

// An entry is a unit's slot. Its top byte has a bit for each view that may need its mesh, in the order
// of `PosedUnitRecord.levels`.
layout(BY_NAME, scalar) readonly buffer MeshUnits { uint mesh_workgroups[3]; uint mesh_count; uint mesh_units[]; };
// For each bucket, this first holds the number of its units, and later the next free index in its
// range of the visible list.
layout(BY_NAME, scalar) buffer UnitBuckets { uint buckets[]; };
// For each unit, a mask of the local lights' shadow views that see it.
layout(BY_NAME, scalar) buffer UnitFaceMasks { uint face_masks[]; };

// Finds the unit of an invocation that was dispatched over `MeshUnits`, if it has one.
bool find_mesh_unit(out uint slot) {
    if (gl_GlobalInvocationID.x >= mesh_count) return false;
    slot = mesh_units[gl_GlobalInvocationID.x] & 0xffffff;
    return true;
}

// The index of a bucket. Units have two more views than the frame has: one for their shadow proxies,
// and one for the camera in the late phase of occlusion culling.
uint bucket_of(uint character, uint view, uint draw_set, uint level) {
    return ((character * (frame.view_count + 2) + view) * frame.draw_sets + draw_set) * MAX_LODS + level;
}

// Adds one to a bucket, and returns its value before that. Neighbouring units mostly share buckets.
uint claim_in(uint bucket) {
    uint place = 0;
    bool is_waiting = true;
    // All invocations leave the loop together: Mesa 22 loses the results of those that leave early.
    while (subgroupBallot(is_waiting) != uvec4(0)) {
        if (!is_waiting) continue;
        if (bucket == subgroupBroadcastFirst(bucket)) {
            CLAIM(buckets[bucket], true, place)
            is_waiting = false;
        }
    }
    return place;
}

// Counts a unit in a view: in one bucket, or in two if it is fading between two levels there.
void count_unit(uint character, uint view, uint level, uint coarse_level) {
    bool is_fading = level != coarse_level;
    claim_in(bucket_of(character, view, uint(is_fading), level));
    if (is_fading) atomicAdd(buckets[bucket_of(character, view, 1, coarse_level)], 1);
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
