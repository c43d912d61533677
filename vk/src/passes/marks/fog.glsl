// Fog of war.
#include "geometry/color.glsl"

layout(BY_NAME) uniform sampler2D fog_map;

// Samples the fog with a cubic B-spline, since bilinear filtering would show its grid. Each bilinear
// read stands for two of the four texels along each axis.
vec4 smooth_fog_texel(vec2 uv) {
    vec2 size = vec2(textureSize(fog_map, 0)), texel = clamp(uv * size, vec2(-2.0), size + 2.0) - 0.5;
    vec2 t = fract(texel), u = 1.0 - t;
    vec2 first = u * u * u / 6.0, last = t * t * t / 6.0;
    vec2 second = 2.0 / 3.0 - t * t * (1.0 - 0.5 * t), after = 1.0 - first - second;
    vec2 low = floor(texel) + 0.5 - first / (first + second), high = floor(texel) + 1.5 + last / after;
    // The clamp keeps a texture that repeats from doing so.
    vec4 at = clamp(vec4(low, high), vec4(0.5), size.xyxy - 0.5) / size.xyxy;
    return mix(
        mix(textureLod(fog_map, at.xy, 0.0), textureLod(fog_map, at.zy, 0.0), after.x),
        mix(textureLod(fog_map, at.xw, 0.0), textureLod(fog_map, at.zw, 0.0), after.x),
        after.y);
}

// The fog's exposed colour at a position, and how much it covers.
vec4 fog_at(vec3 position) {
    if (!has(WITH_FOG)) return vec4(0.0);
    vec4 texel = smooth_fog_texel((position.xz - frame.marks.fog_corner) * frame.marks.fog_per_metre);
    return linear_color(frame.marks.fog_color) * (frame.marks.is_fog_opacity != 0 ? vec4(1.0, 1.0, 1.0, texel.r) : texel);
}
