#version 460
// Writes the depth of a cascade's splats into its shadow map.
#extension GL_GOOGLE_include_directive : require
#include "frame.glsl"

layout(BY_NAME, scalar) readonly buffer Splats { uint splat_keys[]; };
layout(location = 0) flat in uint first_key;

void main() {
    uvec2 texel = min(uvec2(gl_FragCoord.xy), frame.splats.map_side - 1);
    uint key = splat_keys[first_key + texel.y * frame.splats.map_side + texel.x];
    if (key == 0) discard;
    gl_FragDepth = uintBitsToFloat(key);
}
