#version 460
// The light pre-pass's first geometry pass: normals, gloss and layers.
#extension GL_GOOGLE_include_directive : require
#include "frame.glsl"
#include "geometry/material.glsl"
#include "gbuffer.glsl"

layout(location = 0) out uvec2 normals;
layout(location = 1) out uint layers;

void main() {
    Surface surface = evaluate_material();
    if (is_cut_out(surface.alpha) || is_faded_out()) discard;
    normals = pack_normals(surface);
    layers = surface.layers;
}
