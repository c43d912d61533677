#version 460
// Splats in the light pre-pass's first geometry pass.
#extension GL_GOOGLE_include_directive : require
#include "splat_surface.glsl"
#include "lighting/store_normals.glsl"

void main() {
    store_normals(splat_surface());
}
