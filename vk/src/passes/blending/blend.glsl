// The list of the nearest blended parts: see `mod.rs`.
#include "geometry/records.rs"
#include "records.rs"

layout(push_constant, scalar) uniform Sort { SortRecord sort; };
layout(BY_NAME, scalar) buffer BlendCounts {
    uint listed;
    uint parts_by_depth[BLEND_BUCKETS];
    // For each round of each batch.
    uint blend_command_counts[];
};
layout(BY_NAME, scalar) buffer BlendedParts { BlendRecord blended[]; };

// Gathering runs twice: to count parts by their depth, then to list those that fit.
layout(constant_id = 1) const bool LISTS = false;

// Whether an instance with so many blended parts is to be listed now.
bool has_room_for(uint parts, float depth) {
    uint bucket = uint(min(12.0 * log2(1.0 + max(depth - frame.near, 0.0)), BLEND_BUCKETS - 1)), as_near = 0;
    // A NaN converts to any number.
    bucket = min(bucket, BLEND_BUCKETS - 1);
    if (!LISTS) {
        atomicAdd(parts_by_depth[bucket], parts);
        return false;
    }
    for (uint nearer = 0; nearer <= bucket; nearer++) as_near += parts_by_depth[nearer];
    return as_near <= sort.capacity;
}

void list(BlendRecord part) {
    blended[atomicAdd(listed, 1)] = part;
}
