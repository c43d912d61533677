#version 460
// A bar or an icon.
#extension GL_GOOGLE_include_directive : require
#include "overlay.glsl"
#include "scene/marks/records.rs"
#include "sprite.glsl"
#define VARYING in
#include "billboard_varyings.glsl"

// The pixel at the end of the full part is partly covered, so that small changes of the value show.
vec4 bar_color(vec2 pixel, vec2 size) {
    float border = float(shape_flags.x);
    vec2 inner = pixel - border, room = size - 2.0 * border;
    bool is_inside = all(greaterThan(inner, vec2(0.0))) && all(lessThan(inner, room));
    float full = is_inside ? clamp(depth_value.y * room.x - inner.x + 0.5, 0.0, 1.0) : 0.0;
    vec4 sum = mix(vec4(background.rgb, 1.0) * background.a, vec4(color.rgb, 1.0) * color.a, full);
    return vec4(sum.rgb / max(sum.a, 1e-6), sum.a);
}

vec4 icon_color(vec2 pixel, vec2 size) {
    vec2 texels = vec2(unpack_pair(shape_flags.y)) / size;
    return color * read_sprite(uint[](shape_flags.x, shape_flags.y), pixel / size, max(texels.x, texels.y));
}

void main() {
    vec2 pixel = floor(place) + 0.5, size = corner_size.zw;
    if ((shape_flags.z & MARK_DEPTH_TESTED) != 0 && is_hidden(corner_size.xy + pixel, depth_value.x)) discard;
    output_color(shape_flags.z >> MARK_SHAPE_SHIFT == MARK_BAR ? bar_color(pixel, size) : icon_color(pixel, size));
}
