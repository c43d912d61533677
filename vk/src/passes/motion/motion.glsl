// Reads a frame's motion vectors: see `motion/mod.rs`.
#include "reprojection.glsl"

layout(BY_NAME) uniform sampler2D scene_depth;
layout(BY_NAME) uniform sampler2D own_motion;

// The vector from a pixel to where the last frame showed its surface, in pixels.
vec2 motion_at(ivec2 pixel) {
    vec4 here = clip_at(vec2(pixel) + 0.5, texelFetch(scene_depth, pixel, 0).r);
    return camera_motion(here) + texelFetch(own_motion, pixel, 0).xy;
}
