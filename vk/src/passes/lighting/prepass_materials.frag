#version 460
// The light pre-pass's second geometry pass, which applies materials to the light buffer.
#extension GL_GOOGLE_include_directive : require
#include "frame.glsl"
#include "geometry/material.glsl"
#include "radiance.glsl"

layout(BY_NAME) uniform sampler2D light_buffer;
layout(BY_NAME) uniform sampler2D main_shares;

void main() {
    Surface surface = evaluate_material();
    if (is_cut_out(surface.alpha) || is_faded_out()) discard;
    vec4 light = texelFetch(light_buffer, ivec2(gl_FragCoord.xy), 0) / frame.exposure;
    // The light buffer has no specular colour, so highlights take the hue of the diffuse light.
    vec3 highlight = light.rgb * light.a / max(luminance(light.rgb), 1e-9) * specular_f0(surface) / DIELECTRIC;
    vec3 direct = light.rgb * surface.color * (1.0 - surface.metallic) + highlight;
    output_radiance(surface, direct, luminance(direct) * texelFetch(main_shares, ivec2(gl_FragCoord.xy), 0).r);
}
