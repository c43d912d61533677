#version 460
// Splats in the deferred path's geometry pass.
#extension GL_GOOGLE_include_directive : require
#include "splat_surface.glsl"
#include "lighting/store_surface.glsl"

void main() {
    store_surface(splat_surface());
}
