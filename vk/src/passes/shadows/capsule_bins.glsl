// Bins of capsules, by where their shadows lie on the screen.
#include "records.rs"
#include "capsule.glsl"

uint bin_side(uint level) {
    return CAPSULE_TILE << 2 * level;
}

uvec2 bin_counts(uint level) {
    return (uvec2(frame.viewport[0], frame.viewport[1]) + bin_side(level) - 1) / bin_side(level);
}

// The index of the head of one of a bin's lists. The levels are interleaved.
uint list_head(uint level, uvec2 bin, uint list) {
    return ((bin.y * bin_counts(0).x + bin.x) * BIN_LEVELS + level) * BIN_LISTS + list;
}

// Which of a capsule's links belongs to a bin. It differs for any two bins that touch.
uint link_of(uvec2 bin) {
    return (bin.x & 1) + 2 * (bin.y & 1);
}

// The least and the greatest corner of the screen's rectangle around the shadow of a capsule, when
// that runs for `lengths` from each of its ends. It is huge if the shadow comes near the camera.
vec4 shadow_rectangle(vec3 start, vec3 axis, float radius, vec2 lengths) {
    mat4 clip_from_world = frame.views[0].clip_from_world;
    vec4 first = clip_from_world * vec4(start, 1.0), second = first + clip_from_world * vec4(axis, 0.0);
    vec4 away = clip_from_world * vec4(-frame.to_main, 0.0);
    mat4 corners = transpose(mat4(first, second, first + away * lengths.x, second + away * lengths.y));
    vec4 x = corners[0] / corners[3], y = corners[1] / corners[3];
    vec2 low = vec2(min(min(x.x, x.y), min(x.z, x.w)), min(min(y.x, y.y), min(y.z, y.w)));
    vec2 high = vec2(max(max(x.x, x.y), max(x.z, x.w)), max(max(y.x, y.y), max(y.z, y.w)));

    float reach = radius * (1.0 + PENUMBRA), is_perspective = float(frame.perspective);
    float nearest = min(min(corners[3].x, corners[3].y), min(corners[3].z, corners[3].w)) - is_perspective * reach;
    // Perspective stretches a sphere towards the edges of the view.
    vec2 aside = is_perspective * max(abs(low), abs(high)) / frame.clip_per_pixel;
    vec2 margin = reach / nearest * sqrt(frame.splats.pixels_per_metre * frame.splats.pixels_per_metre + aside * aside);
    return nearest > 0.0 ? (vec4(low, high) + 1.0) / frame.clip_per_pixel.xyxy + vec4(-margin, margin) : vec4(-1e9, -1e9, 1e9, 1e9);
}

float longer_side(vec4 rectangle) {
    return max(rectangle.z - rectangle.x, rectangle.w - rectangle.y);
}
