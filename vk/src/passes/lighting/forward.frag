#version 460
// The forward pass's surfaces.
#extension GL_GOOGLE_include_directive : require
#include "frame.glsl"
#include "geometry/material.glsl"
#include "forward.glsl"

void main() {
    Surface surface = evaluate_material();
    if (is_cut_out(surface.alpha) || is_faded_out()) discard;
    light_surface(surface, gl_FrontFacing ? front_light : back_light);
}
