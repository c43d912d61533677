#version 460
// Splats in the light pre-pass's second geometry pass.
#extension GL_GOOGLE_include_directive : require
#include "splat_surface.glsl"
#include "lighting/apply_material.glsl"

void main() {
    apply_material(splat_surface());
    // Another shader wrote the depth, and may have rounded it differently.
    gl_FragDepth *= 1.00001;
}
