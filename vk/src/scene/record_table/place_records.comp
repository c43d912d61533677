#version 460
// Moves the records that have changed from their staging buffer to their slots.
#extension GL_GOOGLE_include_directive : require
#include "frame.glsl"

// A record is four vectors. Neighbouring invocations read neighbouring vectors, because the staging
// buffer may be on the far side of a bus.
const uint RECORD_VECTORS = 4;

// A workgroup moves as many records as it has invocations.
layout(local_size_x = 64) in;

layout(BY_NAME, scalar) readonly buffer StagedRecords { uvec4 staged[]; };
layout(BY_NAME, scalar) readonly buffer StagedSlots { uint slots[]; };
layout(BY_NAME, scalar) writeonly buffer Records { uvec4 records[]; };
layout(push_constant) uniform Changes { uint record_count; };

void main() {
    for (uint turn = 0; turn < RECORD_VECTORS; turn++) {
        uint vector = (gl_WorkGroupID.x * RECORD_VECTORS + turn) * gl_WorkGroupSize.x + gl_LocalInvocationID.x;
        uint record = vector / RECORD_VECTORS;
        if (record < record_count) records[slots[record] * RECORD_VECTORS + vector % RECORD_VECTORS] = staged[vector];
    }
}
