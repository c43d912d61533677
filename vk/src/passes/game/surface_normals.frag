#version 460
// Writes the normals that a game's passes read.
#extension GL_GOOGLE_include_directive : require
#include "frame.glsl"
#include "geometry/material.glsl"

layout(location = 0) out vec4 stored_normal;

void main() {
    Surface surface = evaluate_material();
    if (is_cut_out(surface.alpha) || is_faded_out()) discard;
    stored_normal = vec4(surface.normal, 0.0);
}
