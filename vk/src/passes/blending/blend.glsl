// The list of blended parts, and the draws that share it out: see `blending/mod.rs`.
#include "geometry/records.rs"
#include "records.rs"

layout(push_constant, scalar) uniform Sort { SortRecord sort; };
layout(BY_NAME, scalar) buffer BlendedCount { uint listed; };
layout(BY_NAME, scalar) buffer BlendedParts { BlendRecord blended[]; };
// `BLEND_ROUNDS` draws for each batch.
layout(BY_NAME, scalar) buffer BlendDraws { BlendDrawRecord draws[]; };

// Depths are compared as integers, so that even a NaN sorts consistently.
uint nearness_of(float depth) {
    int bits = floatBitsToInt(depth);
    return max(~uint(bits ^ (bits >> 31 | 1 << 31)), 1);
}

// Adds a part to the list, as a sorted run of its own.
void list(float depth, uint instance, uvec2 part, RangeRecord range) {
    blended[atomicAdd(listed, 1)] = BlendRecord(range.batch, nearness_of(depth), instance, part, range.first_index, range.index_count, 0);
}
