#version 460
// Brings exposed light into the display's range. Colours below the knee are shown unchanged.
// Colours above it keep their hue, and fade to white as they brighten.
#extension GL_GOOGLE_include_directive : require
#include "frame.glsl"
#include "apply_shadow_mask.glsl"

// True for a target whose format does not encode sRGB by itself.
layout(constant_id = 1) const bool ENCODE_SRGB = false;
layout(constant_id = 2) const bool HAS_SHADOW_MASK = false;
// False if a host wants linear HDR light, with no tone curve.
layout(constant_id = 3) const bool ROLL_OFF = true;

layout(BY_NAME) uniform sampler2D radiance;
layout(location = 0) in vec2 clip;
layout(location = 0) out vec4 display;

const float KNEE = 0.7;

void main() {
    vec2 uv = clip * 0.5 + 0.5;
    vec4 lit = textureLod(radiance, uv, 0.0);
    vec3 color = HAS_SHADOW_MASK ? apply_shadow_mask(lit, textureLod(shadow_mask, uv, 0.0).r) : lit.rgb;
    color = clamp(color, 0.0, 1e4);
    float peak = max(color.r, max(color.g, color.b));
    if (ROLL_OFF && peak > KNEE) {
        float excess = peak - KNEE;
        float shown = KNEE + (1.0 - KNEE) * excess / (excess + 1.0 - KNEE);
        float lost = peak - shown;
        color = mix(color * (shown / peak), vec3(shown), lost / (lost + 4.0));
    }
    if (ENCODE_SRGB) {
        color = mix(1.055 * pow(color, vec3(1.0 / 2.4)) - 0.055, color * 12.92, lessThanEqual(color, vec3(0.0031308)));
    }
    display = vec4(color, 1.0);
}
