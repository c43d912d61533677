#version 460
// Splats in the forward pass. They take their additional lights from the clusters.
#extension GL_GOOGLE_include_directive : require
#include "splat_surface.glsl"
#include "lighting/forward.glsl"

void main() {
    Surface surface = splat_surface();
    vec3 light = vec3(0.0);
    if (SHADING == VERTEX_LIT) {
        float cosine = (frame.main.layers & surface.layers) != 0 ? max(dot(surface.normal, frame.to_main), 0.0) : 0.0;
        light = frame.main.color * cosine + ambient_light(world_position, surface.normal);
    }
    light_surface(surface, light);
}
