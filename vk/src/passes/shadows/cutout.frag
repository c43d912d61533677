#version 460
// Keeps cut-out texels, and the faded-out part of a fading surface, from casting shadows.
#extension GL_GOOGLE_include_directive : require
#include "frame.glsl"
#include "geometry/material.glsl"

void main() {
    if (is_cut_out(material_alpha()) || is_faded_out()) discard;
}
