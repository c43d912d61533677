// Applies a surface's material to the light pre-pass's light buffer.
#include "radiance.glsl"

layout(BY_NAME) uniform sampler2D light_buffer;
layout(BY_NAME) uniform sampler2D main_shares;

void apply_material(Surface surface) {
    vec4 light = texelFetch(light_buffer, ivec2(gl_FragCoord.xy), 0) / frame.exposure;
    // The light buffer has no specular colour, so highlights take the hue of the diffuse light.
    vec3 highlight = light.rgb * light.a / max(luminance(light.rgb), 1e-9) * specular_f0(surface) / DIELECTRIC;
    vec3 direct = light.rgb * surface.color * (1.0 - surface.metallic) + highlight;
    output_radiance(surface, direct, luminance(direct) * texelFetch(main_shares, ivec2(gl_FragCoord.xy), 0).r);
}
