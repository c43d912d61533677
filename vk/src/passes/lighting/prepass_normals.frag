#version 460
// The light pre-pass's first geometry pass.
#extension GL_GOOGLE_include_directive : require
#include "frame.glsl"
#include "geometry/material.glsl"
#include "store_normals.glsl"

void main() {
    Surface surface = evaluate_material();
    if (is_cut_out(surface.alpha) || is_faded_out()) discard;
    store_normals(surface);
}
