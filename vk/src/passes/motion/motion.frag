#version 460
// The motion of a surface that the picture shows: see `motion/mod.rs`.
#extension GL_GOOGLE_include_directive : require
#include "frame.glsl"
#include "geometry/material.glsl"
#include "write_motion.glsl"

// A blended surface gives a pixel its motion where its alpha is at least this.
const float MIN_ALPHA = 0.5;

void main() {
    float alpha = ALPHA == OPAQUE ? 1.0 : material_alpha();
    if (is_cut_out(alpha) || (ALPHA == BLEND && alpha < MIN_ALPHA) || is_faded_out()) discard;
    write_motion(gl_FragCoord.z, to_last_position);
}
