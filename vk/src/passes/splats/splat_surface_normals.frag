#version 460
// Splats in the normals that a game's passes read.
#extension GL_GOOGLE_include_directive : require
#include "splat_surface.glsl"

layout(location = 0) out vec4 stored_normal;

void main() {
    stored_normal = vec4(splat_surface().normal, 0.0);
}
