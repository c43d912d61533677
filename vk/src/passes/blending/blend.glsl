// The list of the nearest blended parts: see `blending/mod.rs`.
#include "geometry/records.rs"
#include "records.rs"

layout(push_constant, scalar) uniform Sort { SortRecord sort; };
layout(BY_NAME, scalar) buffer BlendCounts {
    uint listed;
    uint parts_by_depth[BLEND_BUCKETS];
    // The number of commands in each round of each batch.
    uint blend_command_counts[];
};
layout(BY_NAME, scalar) buffer BlendedParts { BlendRecord blended[]; };

// Gathering runs twice: first to count parts by their depth, and then, with this set, to list those
// that fit.
layout(constant_id = 1) const bool IS_LISTING = false;

// In the counting run, adds an instance's blended parts to the depth histogram and returns false.
// In the listing run, returns whether those parts fit in the list.
bool has_room_for(uint parts, float depth) {
    uint bucket = uint(min(12.0 * log2(1.0 + max(depth - frame.near, 0.0)), BLEND_BUCKETS - 1)), as_near = 0;
    // The bucket is clamped again as an integer, because a NaN may convert to any number.
    bucket = min(bucket, BLEND_BUCKETS - 1);
    if (!IS_LISTING) {
        atomicAdd(parts_by_depth[bucket], parts);
        return false;
    }
    for (uint nearer = 0; nearer <= bucket; nearer++) as_near += parts_by_depth[nearer];
    return as_near <= sort.capacity;
}

void list(BlendRecord part) {
    blended[atomicAdd(listed, 1)] = part;
}
