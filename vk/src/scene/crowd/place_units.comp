#version 460
// Moves the units that have changed from their staging buffer to their slots.
#extension GL_GOOGLE_include_directive : require
#include "frame.glsl"

// A unit is four vectors. Neighbouring invocations read neighbouring vectors, because the staging
// buffer may be on the far side of a bus.
const uint UNIT_VECTORS = 4;

// A workgroup moves as many units as it has invocations.
layout(local_size_x = 64) in;

layout(BY_NAME, scalar) readonly buffer StagedUnits { uvec4 staged[]; };
layout(BY_NAME, scalar) readonly buffer StagedSlots { uint slots[]; };
layout(BY_NAME, scalar) writeonly buffer Units { uvec4 units[]; };
layout(push_constant) uniform Changes { uint unit_count; };

void main() {
    for (uint turn = 0; turn < UNIT_VECTORS; turn++) {
        uint vector = (gl_WorkGroupID.x * UNIT_VECTORS + turn) * gl_WorkGroupSize.x + gl_LocalInvocationID.x;
        uint unit = vector / UNIT_VECTORS;
        if (unit < unit_count) units[slots[unit] * UNIT_VECTORS + vector % UNIT_VECTORS] = staged[vector];
    }
}
