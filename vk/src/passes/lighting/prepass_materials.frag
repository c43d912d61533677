#version 460
// The light pre-pass's second geometry pass.
#extension GL_GOOGLE_include_directive : require
#include "frame.glsl"
#include "geometry/material.glsl"
#include "apply_material.glsl"

void main() {
    Surface surface = evaluate_material();
    if (is_cut_out(surface.alpha) || is_faded_out()) discard;
    apply_material(surface);
}
