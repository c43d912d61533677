#version 460
// Brings radiance into the display's range. Colours below the knee are shown as they are; above it
// they keep their hue, and fade to white as they brighten.
#extension GL_GOOGLE_include_directive : require
#include "frame.glsl"

// For a target whose format does not encode by itself.
layout(constant_id = 0) const bool ENCODE_SRGB = false;

layout(set = 0, binding = 9) uniform sampler2D radiance;
layout(location = 0) in vec2 clip;
layout(location = 0) out vec4 display;

const float KNEE = 0.7;

void main() {
    vec3 color = clamp(textureLod(radiance, clip * 0.5 + 0.5, 0.0).rgb * frame.exposure, 0.0, 1e4);
    float peak = max(color.r, max(color.g, color.b));
    if (peak > KNEE) {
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
