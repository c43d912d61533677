#version 460
// Copies one of the crowd's tables, for the next frame to compare with.
#extension GL_GOOGLE_include_directive : require
#include "frame.glsl"
#include "scene/pool.glsl"
#include "records.rs"

// A record is four vectors. Neighbouring invocations copy neighbouring vectors.
const uint RECORD_VECTORS = 4;

// A workgroup copies as many records as it has invocations.
layout(local_size_x = GROUP_SIZE) in;

POOL Table { uvec4 at[]; };
layout(BY_NAME, scalar) writeonly buffer KeptTable { uvec4 kept[]; };
layout(push_constant, scalar) uniform Keep { KeepRecord keep; };

void main() {
    for (uint turn = 0; turn < RECORD_VECTORS; turn++) {
        uint vector = (gl_WorkGroupID.x * RECORD_VECTORS + turn) * GROUP_SIZE + gl_LocalInvocationID.x;
        if (vector / RECORD_VECTORS < keep.count) kept[vector] = Table(keep.table).at[vector];
    }
}
