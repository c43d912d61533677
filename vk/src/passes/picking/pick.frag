#version 460
// Writes the id and the depth of what a pixel shows: see `picking/mod.rs`.
#extension GL_GOOGLE_include_directive : require
#include "frame.glsl"
#include "geometry/material.glsl"

// A pick passes through a blended surface only where its alpha is below this.
const float MIN_ALPHA = 0.1;

layout(location = 0) out uvec4 texel;

void main() {
    float alpha = material_alpha();
    if (is_cut_out(alpha) || (ALPHA == BLEND && alpha < MIN_ALPHA)) discard;
    // In a cross-fade, all pixels find the level of detail that most of them show.
    if (has(WITH_DITHER) && !range_has(dither_range, DITHER_LEVELS / 2)) discard;
    texel = uvec4(picked, floatBitsToUint(gl_FragCoord.z), 1);
}
