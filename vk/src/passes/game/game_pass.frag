#version 460
// A game's own pass. Without a game's code, it copies the picture.
#extension GL_GOOGLE_include_directive : require
#include "frame.glsl"

// Whether it writes the lit picture, whose alpha is the main light's luminance.
layout(constant_id = 1) const bool WRITES_LIGHT = false;
layout(constant_id = 2) const bool IS_BEFORE_LIGHTING = false;
// Whether nothing has written the picture yet.
layout(constant_id = 3) const bool IS_WHITE = false;

layout(BY_NAME) uniform sampler2D picture_so_far;
layout(location = 0) in vec2 screen_position;
layout(location = 0) out vec4 pass_result;

#ifdef GAME_CODE
layout(BY_NAME) uniform sampler2D scene_depth;
layout(BY_NAME) uniform sampler2D surface_normals;

#define FRAGMENT_STAGE
#include "interface.glsl"

vec4 color_at(vec2 uv) {
    vec4 color = IS_WHITE ? vec4(1.0) : textureLod(picture_so_far, uv, 0.0);
    return IS_BEFORE_LIGHTING ? color : vec4(color.rgb, 1.0);
}

// The middle of the pixel at a point, since depths and normals cannot be blended across an edge.
vec2 nearest_pixel(vec2 uv) {
    vec2 size = 2.0 / frame.clip_per_pixel;
    return clamp(floor(uv * size), vec2(0.0), size - 1.0) + 0.5;
}

float stored_depth_at(vec2 uv) {
    return texelFetch(scene_depth, ivec2(nearest_pixel(uv)), 0).r;
}

float depth_at(vec2 uv) {
    float depth = stored_depth_at(uv);
    return depth > 0.0 ? dot(position_at(nearest_pixel(uv), depth), frame.forward) : SKY_DEPTH;
}

vec3 world_position_at(vec2 uv) {
    return frame.game.eye + position_at(nearest_pixel(uv), stored_depth_at(uv));
}

vec3 normal_at(vec2 uv) {
    return texelFetch(surface_normals, ivec2(nearest_pixel(uv)), 0).xyz;
}

#include "the game's code"
#endif

void main() {
    vec2 uv = screen_position * 0.5 + 0.5;
#ifdef GAME_CODE
    pass_result = clamp(shade_pixel(PassPixel(uv, 0.5 * frame.clip_per_pixel, frame.game.eye, frame.game.time)), -6e4, 6e4);
    if (WRITES_LIGHT) {
        vec4 before = textureLod(picture_so_far, uv, 0.0);
        pass_result.rgb = max(pass_result.rgb, 0.0);
        pass_result.a = luminance(pass_result.rgb) * min(before.a / max(luminance(before.rgb), 1e-9), 1.0);
    }
#else
    pass_result = texelFetch(picture_so_far, ivec2(gl_FragCoord.xy), 0);
#endif
}
