#version 460
// The deferred path's geometry pass.
#extension GL_GOOGLE_include_directive : require
#include "frame.glsl"
#include "geometry/material.glsl"
#include "store_surface.glsl"

void main() {
    Surface surface = evaluate_material();
    if (is_cut_out(surface.alpha) || is_faded_out()) discard;
    store_surface(surface);
}
