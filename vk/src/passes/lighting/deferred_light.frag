#version 460
// Adds direct light to the picture, from the G-buffer.
#extension GL_GOOGLE_include_directive : require
#include "frame.glsl"
#include "geometry/brdf.glsl"
#include "gbuffer.glsl"
#include "atmosphere.glsl"
#include "pixel_light.glsl"
#include "marks/fog.glsl"

layout(location = 0) out vec4 radiance;

void main() {
    float depth = texelFetch(scene_depth, ivec2(gl_FragCoord.xy), 0).r;
    radiance = vec4(0.0);
    if (depth == 0.0) return;
    Surface surface = read_g_buffer(ivec2(gl_FragCoord.xy), true);
    vec3 position = position_at(gl_FragCoord.xy, depth), to_eye = -ray_to(position);
    vec3 from_main = main_light(surface, position, to_eye) * vec2(1.0);
    vec3 from_others = additional_lights(surface, position, to_eye, NO_RANK) * vec2(1.0);
    float seen = transmittance(distance_to(position)) * (1.0 - fog_at(position).a);
    radiance = EXPOSED(vec4(from_main + from_others, maskable_luminance(surface, from_main)) * seen);
}
