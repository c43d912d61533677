#version 460
// Sorts the listed parts from far to near. Each invocation counts the parts that come before its
// own. For so short a list that takes one dispatch, where a sorting network takes dozens.
#extension GL_GOOGLE_include_directive : require
#include "frame.glsl"
#include "blend.glsl"

layout(local_size_x = GROUP_SIZE) in;

// A part's sort key. Ties are broken by values that do not change from frame to frame. Depths are
// compared as bits, so that even a NaN sorts consistently.
uvec4 key_of(uint at) {
    int bits = floatBitsToInt(blended[at].depth);
    uint nearness = ~uint(bits ^ (bits >> 31 | 1 << 31));
    return uvec4(nearness, blended[at].instance, blended[at].range.batch, blended[at].part.x);
}

void main() {
    uint invocation = gl_GlobalInvocationID.x, sorted_index = 0, count = listed;
    if (invocation >= count) return;
    uvec4 mine = key_of(invocation);
    for (uint other = 0; other < count; other++) {
        uvec4 key = key_of(other);
        bool is_before = key.x != mine.x ? key.x < mine.x : key.y != mine.y ? key.y < mine.y : key.z != mine.z ? key.z < mine.z : key.w < mine.w;
        sorted_index += is_before ? 1 : 0;
    }
    blended[invocation].sorted_index = sorted_index;
    blended[sorted_index].sorted_batch = mine.z;
}
