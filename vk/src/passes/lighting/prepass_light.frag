#version 460
// Fills the light buffer with the light that a white dielectric would reflect to the eye: diffuse
// light in RGB, and the luminance of specular light in alpha.
#extension GL_GOOGLE_include_directive : require
#include "frame.glsl"
#include "geometry/brdf.glsl"
#include "gbuffer.glsl"
#include "pixel_light.glsl"

layout(location = 0) out vec4 light;
// The main light's share of the luminance, for the shadow mask.
layout(location = 1) out float main_share;

void main() {
    float depth = texelFetch(scene_depth, ivec2(gl_FragCoord.xy), 0).r;
    light = vec4(0.0);
    main_share = 0.0;
    if (depth == 0.0) return;
    Surface surface = read_g_buffer(ivec2(gl_FragCoord.xy), false);
    vec3 position = position_at(gl_FragCoord.xy, depth), to_eye = -ray_to(position);
    Reflected from_main = main_light(surface, position, to_eye);
    Reflected sum = from_main + additional_lights(surface, position, to_eye, NO_RANK);
    light = EXPOSED(vec4(sum[0], luminance(sum[1])));
    main_share = maskable_luminance(surface, from_main[0]) / max(luminance(sum[0]), 1e-9);
}
