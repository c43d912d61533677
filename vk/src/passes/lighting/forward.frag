#version 460
// Lights a surface as it is drawn, at any tier of shading.
#extension GL_GOOGLE_include_directive : require
#include "frame.glsl"
#include "geometry/material.glsl"
#include "pixel_light.glsl"
#include "radiance.glsl"

void main() {
    Surface surface = evaluate_material();
    if (is_cut_out(surface.alpha)) discard;

    vec3 to_eye = -ray_to(world_position), from_main = vec3(0.0), from_others = vec3(0.0);
    if (SHADING <= DIFFUSE) from_main = main_light(surface, world_position, to_eye) * vec2(1.0);
    if (has(WITH_PIXEL_LIGHTS)) from_others = additional_lights(surface, world_position, to_eye, layers_rank.y) * vec2(1.0);
    if (SHADING == VERTEX_LIT || has(WITH_RANKS)) {
        float diffuse = surface.is_matte ? 1.0 : 1.0 - DIELECTRIC;
        from_others += surface.color * diffuse * (gl_FrontFacing ? front_light : back_light);
    }
    output_radiance(surface, from_main + from_others, maskable_luminance(surface, from_main));
}
