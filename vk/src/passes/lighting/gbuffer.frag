#version 460
// The deferred path's geometry pass. It writes the G-buffer, and all light except direct light.
#extension GL_GOOGLE_include_directive : require
#include "frame.glsl"
#include "geometry/material.glsl"
#include "gbuffer.glsl"
#include "radiance.glsl"

layout(location = 1) out vec4 colors;
layout(location = 2) out uvec2 normals;
layout(location = 3) out uint layers;

void main() {
    Surface surface = evaluate_material();
    if (is_cut_out(surface.alpha) || is_faded_out()) discard;
    output_radiance(surface, vec3(0.0), 0.0);
    colors = vec4(surface.color, surface.metallic);
    normals = pack_normals(surface);
    layers = surface.layers;
}
