// Reads a frame's motion vectors: see `motion/mod.rs`.
#include "reprojection.glsl"

layout(BY_NAME) uniform sampler2D scene_depth;
// Zero, or what `write_motion.glsl` wrote.
layout(BY_NAME) uniform sampler2D moving_surfaces;

struct Motion {
    // The vector from a pixel to where the last frame showed its surface, in pixels.
    vec2 vector;
    // The part of it that is due to the surface, and not to the camera.
    vec2 own;
    // The surface's point, as `clip_at` gives it.
    vec4 here;
};

Motion motion_at(ivec2 pixel) {
    vec4 here = clip_at(vec2(pixel) + 0.5, texelFetch(scene_depth, pixel, 0).r), drawn = texelFetch(moving_surfaces, pixel, 0);
    return Motion(drawn.zw != vec2(0.0) ? drawn.xy : camera_motion(here), drawn.zw, here);
}
