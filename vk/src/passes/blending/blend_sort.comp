#version 460
// Sorts the listed parts from far to near. Each counts those before it, which for so short a list
// takes one dispatch where a sorting network takes dozens.
#extension GL_GOOGLE_include_directive : require
#include "frame.glsl"
#include "blend.glsl"

layout(local_size_x = GROUP_SIZE) in;

// Ties are broken by what does not change from frame to frame. As bits, even a NaN has a place.
uvec4 key_of(uint at) {
    int bits = floatBitsToInt(blended[at].depth);
    uint nearness = ~uint(bits ^ (bits >> 31 | 1 << 31));
    return uvec4(nearness, blended[at].instance, blended[at].range.batch, blended[at].part.x);
}

void main() {
    uint me = gl_GlobalInvocationID.x, place = 0, count = listed;
    if (me >= count) return;
    uvec4 mine = key_of(me);
    for (uint other = 0; other < count; other++) {
        uvec4 key = key_of(other);
        bool is_before = key.x != mine.x ? key.x < mine.x : key.y != mine.y ? key.y < mine.y : key.z != mine.z ? key.z < mine.z : key.w < mine.w;
        place += is_before ? 1 : 0;
    }
    blended[me].place = place;
    blended[place].batch_in_this_place = mine.z;
}
