// Darkens the picture where units shade it, under `Shadows::Screen`.
#include "lights/ambient.glsl"

layout(BY_NAME) uniform sampler2D shadow_mask;

// Removes the main light where units shadow it. Alpha holds only that light's luminance, so its
// share of each channel is estimated as for level ground, where the estimate is exact.
vec3 apply_shadow_mask(vec4 lit, float shade) {
    vec3 ambient = sky_light(vec3(0, 1, 0));
    vec3 sun = frame.main.color * lit.a / max(luminance(frame.main.color), 1e-9);
    vec3 rest = ambient * max(luminance(lit.rgb) - lit.a, 0.0) / max(luminance(ambient), 1e-9);
    return lit.rgb * (1.0 - shade * sun / max(sun + rest, 1e-9));
}
