#version 460
// Stretches the picture's depth over a host's attachment.
#extension GL_GOOGLE_include_directive : require
#include "frame.glsl"

// Whether the colour has lost its jitter, so that the depth must too.
layout(constant_id = 1) const bool REMOVES_JITTER = false;

layout(BY_NAME) uniform sampler2D scene_depth;
layout(location = 0) in vec2 clip;

float depth_at(vec2 uv) {
    return textureLod(scene_depth, uv, 0.0).r;
}

// The depth's change over one pixel. Of the steps to both sides it takes the smaller, since the other
// may cross an edge.
float slope_at(vec2 uv, vec2 to_next) {
    float before = depth_at(uv) - depth_at(uv - to_next), after = depth_at(uv + to_next) - depth_at(uv);
    return before * after <= 0.0 ? 0.0 : abs(before) < abs(after) ? before : after;
}

void main() {
    vec2 uv = clip * 0.5 + 0.5, texel = 0.5 * frame.clip_per_pixel;
    float depth = depth_at(uv);
    if (REMOVES_JITTER) {
        // A plane's depth is linear on the screen, so this is exact within it.
        vec2 slopes = vec2(slope_at(uv, vec2(texel.x, 0.0)), slope_at(uv, vec2(0.0, texel.y)));
        depth = clamp(depth + dot(slopes, frame.jitter / frame.clip_per_pixel), 0.0, 1.0);
    }
    gl_FragDepth = depth;
}
